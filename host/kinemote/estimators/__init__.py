"""Feature selectors, classifiers and a parameter search, as scikit-learn estimators."""

from .adaboost import AdaBoostM1Classifier
from .elm import ELMClassifier
from .rkelm import RKELMClassifier
from .scn import SCNClassifier

__all__ = ["AdaBoostM1Classifier", "ELMClassifier", "RKELMClassifier", "SCNClassifier"]
