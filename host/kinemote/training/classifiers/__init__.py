"""The classifiers that a model can use. Each is a module here that defines `CLASSIFIER`."""

from importlib import import_module

lazy from kinemote.training.classifiers.base import Classifier
lazy from kinemote.training.recipe import Recipe

CLASSIFIERS = (
    "adaboost",
    "rkelm",
    "scn",
    "elm",
)


def classifier(name: str) -> Classifier:
    """The classifier of that name. It is imported now, so that listing the names is quick."""
    if name not in CLASSIFIERS:
        raise ValueError(f"{name!r} is not one of the classifiers {CLASSIFIERS}")
    return import_module(f"{__name__}.{name}").CLASSIFIER


def describe(recipe: Recipe) -> str:
    """The recipe in a few words."""
    return classifier(recipe.classifier).describe(recipe)
