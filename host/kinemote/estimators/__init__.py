"""Feature selectors, classifiers and a parameter search, as scikit-learn estimators."""

from .adaboost import AdaBoostM1Classifier
from .cfs import CFSSelector
from .elm import ELMClassifier
from .forward import ForwardSelector
from .nca import NCASelector
from .relieff import ReliefFSelector
from .rkelm import RKELMClassifier
from .scn import SCNClassifier
from .search import QPSOSearchCV

__all__ = [
    "AdaBoostM1Classifier",
    "CFSSelector",
    "ELMClassifier",
    "ForwardSelector",
    "NCASelector",
    "QPSOSearchCV",
    "RKELMClassifier",
    "ReliefFSelector",
    "SCNClassifier",
]
