"""Feature selectors, classifiers and a parameter search, as scikit-learn estimators."""

from .adaboost import AdaBoostM1Classifier
from .cfs import CFSSelector
from .elm import ELMClassifier
from .nca import NCASelector
from .relieff import ReliefFSelector
from .rkelm import RKELMClassifier
from .scn import SCNClassifier

__all__ = [
    "AdaBoostM1Classifier",
    "CFSSelector",
    "ELMClassifier",
    "NCASelector",
    "RKELMClassifier",
    "ReliefFSelector",
    "SCNClassifier",
]
