"""Turn an ESP32 or RP2040 with an IMU into an activity-recognising wearable.

Names are imported on first use, so that the command line starts without the numerical libraries.
"""

lazy from kinemote.data import ReadOptions, read
lazy from kinemote.data.recording import Recording, Span
lazy from kinemote.estimators import (
    AdaBoostM1Classifier,
    CFSSelector,
    ELMClassifier,
    ForwardSelector,
    NCASelector,
    QPSOSearchCV,
    ReliefFSelector,
    RKELMClassifier,
    SCNClassifier,
)
lazy from kinemote.evaluation.evaluate import evaluate
lazy from kinemote.evaluation.event_threshold import with_threshold
lazy from kinemote.evaluation.prediction import predict
lazy from kinemote.model.model import Model, load
lazy from kinemote.model.prediction import Prediction
lazy from kinemote.support.errors import KinemoteError
lazy from kinemote.training.pipeline import train

__all__ = [
    "AdaBoostM1Classifier",
    "CFSSelector",
    "ELMClassifier",
    "ForwardSelector",
    "KinemoteError",
    "Model",
    "NCASelector",
    "Prediction",
    "QPSOSearchCV",
    "RKELMClassifier",
    "ReadOptions",
    "Recording",
    "ReliefFSelector",
    "SCNClassifier",
    "Span",
    "evaluate",
    "load",
    "predict",
    "read",
    "train",
    "with_threshold",
]
