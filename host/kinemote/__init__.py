"""Turn an ESP32 or RP2040 with an IMU into an activity-recognising wearable.

Names are imported on first use, so that the command line starts without the numerical libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kinemote.data import ReadOptions, read
    from kinemote.errors import KinemoteError
    from kinemote.estimators import (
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
    from kinemote.evaluation import evaluate
    from kinemote.model import Model, load
    from kinemote.prediction import predict
    from kinemote.recording import Recording, Span
    from kinemote.training import train

__all__ = [
    "AdaBoostM1Classifier",
    "CFSSelector",
    "ELMClassifier",
    "ForwardSelector",
    "KinemoteError",
    "Model",
    "NCASelector",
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
]

_HOMES = {
    "KinemoteError": "errors",
    "Model": "model",
    "ReadOptions": "data",
    "Recording": "recording",
    "Span": "recording",
    "evaluate": "evaluation",
    "load": "model",
    "predict": "prediction",
    "read": "data",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'estimators')}"), name)


def __dir__() -> list[str]:
    return __all__
