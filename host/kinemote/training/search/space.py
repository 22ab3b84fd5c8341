"""The recipes that the search may try, as points of the unit cube."""

import math
from collections.abc import Mapping
from copy import copy
from dataclasses import replace

import numpy as np

from kinemote.training.classifiers import CLASSIFIERS, classifier
from kinemote.training.options import AUTO, TrainOptions
from kinemote.training.recipe import Recipe
from kinemote.training.selectors import CHEAPEST, SELECTORS, selector


def _shares(weights: Mapping[str, float]) -> dict[str, float]:
    total = math.fsum(weights.values())
    return {name: weight / total for name, weight in weights.items() if weight}


# Each choice's share of its axis. The middle of the cube is the default recipe.
_CHOICES = {
    "selector": _shares({name: selector(name).search_share for name in SELECTORS}),
    "classifier": _shares({name: classifier(name).search_share for name in CLASSIFIERS}),
    "kernel": {"linear": 0.08, "polynomial": 0.08, "rbf": 0.7, "wavelet": 0.07, "sigmoid": 0.07},
    "projection": {"none": 0.15, "lda": 0.85},
}
AXES = (*_CHOICES, "features", "size", "sharpness", "penalty", "shrinkage")
_PAPERS = (("relieff", "rkelm"), ("nca", "scn"), ("cfs", "adaboost"), ("forward", "scn"))

BOARD_FEATURES, TABLE_FEATURES = (40, 160), (48, 320)
"""The fewest and most features to search. The default is the most that the budget allows."""

TABLE_SCALE = 3
"""How many times more nodes or trees a model may have if it need not fit a board."""


class Space:
    """`width` features are on offer, and a classifier's size suits the `classes`, or more `groups`.

    A model of a table, with no device to fit, may be larger.
    """

    def __init__(
        self, options: TrainOptions, classes: int, width: int, device: bool, groups: int = 0
    ) -> None:
        self.fixed = {name: getattr(options, name) for name in _CHOICES}
        if options.classifier == AUTO and (options.sets_kernel or options.projection == "nca"):
            self.fixed["classifier"] = next(n for n in CLASSIFIERS if classifier(n).has_kernel)
        self.centres, self.classes, self.groups = options.centres, classes, groups or classes
        count = width if options.selector == "none" else options.features
        usual = BOARD_FEATURES if device else TABLE_FEATURES
        self.features = (count, count) if count else (min(usual[0], width), min(usual[1], width))
        self.sharpness = 1.0
        self.least_features = count or 1
        self.scale = 1 if device else TABLE_SCALE

    def recipe(self, position: np.ndarray) -> Recipe:
        at = dict(zip(AXES, position.round(2).tolist(), strict=True))
        chosen = {
            name: _pick(shares, at[name]) if self.fixed[name] == AUTO else self.fixed[name]
            for name, shares in _CHOICES.items()
        }
        method = classifier(chosen["classifier"])
        sizes = method.sizes(self.groups, self.scale)
        if not method.takes_projection:
            chosen["projection"] = "none"
        if not method.has_kernel:
            chosen["kernel"] = "rbf"
        return Recipe(
            **chosen,
            centres=self.centres,
            features=round(_between(*self.features, min(2 * at["features"], 1))),
            size=round(_between(*sizes, at["size"])),
            sharpness=self.sharpness * _between(0.25, 4, at["sharpness"]),
            penalty=_between(1e-6, 1e-2, at["penalty"]),
            shrinkage=_between(0.005, 0.5, at["shrinkage"]),
            refined=False,
        )

    def with_default(self, *choices: str) -> Space:
        """The space in which these choices are no longer searched."""
        narrowed = copy(self)
        narrowed.fixed = self.fixed | {name: getattr(self.default, name) for name in choices}
        return narrowed

    def softened(self, factor: float) -> Space:
        """The same space, with every recipe's sharpness times `factor`."""
        softer = copy(self)
        softer.sharpness *= factor
        return softer

    def within(self, width: int) -> Space:
        """The same space, with at most `width` features."""
        narrowed = copy(self)
        narrowed.features = min(self.features[0], width), min(self.features[1], width)
        return narrowed

    @property
    def default(self) -> Recipe:
        return self.recipe(self.point())

    @property
    def smallest_useful(self) -> Recipe:
        """The least that is worth having: default limits make room for it."""
        return self.recipe(self.point(features=0, size=0))

    def least(self, recipe: Recipe) -> Recipe:
        size = self.classes if classifier(recipe.classifier).has_kernel else 1
        return replace(recipe, features=self.least_features, size=size)

    @property
    def smallest(self) -> Recipe:
        """The cheapest recipe that the user's choices allow."""
        recipe = self.least(self.default)
        if self.least_features == 1:
            recipe = replace(recipe, selector=CHEAPEST)
        if classifier(recipe.classifier).has_kernel and self.fixed["kernel"] == AUTO:
            recipe = replace(recipe, kernel="linear")
            if self.fixed["projection"] == AUTO:
                recipe = replace(recipe, projection="none")
        return recipe

    def starts(self) -> np.ndarray:
        """The default, its neighbours, and each paper's own pair of methods."""
        points = [self.point(), self.point(features=0.2), self.point(kernel=0, projection=0)]
        points += [self.point(size=1)]
        points += [
            self.point(selector=_place("selector", first), classifier=_place("classifier", second))
            for first, second in _PAPERS
        ]
        return np.array(points)

    @staticmethod
    def point(**moved: float) -> np.ndarray:
        return np.array([moved.get(axis, 0.5) for axis in AXES], float)


def _between(low: float, high: float, share: float) -> float:
    return float(low * (high / low) ** share)


def _pick(shares: Mapping[str, float], at: float) -> str:
    ends = np.cumsum(list(shares.values()))
    return list(shares)[min(int(ends.searchsorted(at)), len(shares) - 1)]


def _place(axis: str, choice: str) -> float:
    shares = list(_CHOICES[axis].values())
    index = list(_CHOICES[axis]).index(choice)
    return sum(shares[:index]) + shares[index] / 2
