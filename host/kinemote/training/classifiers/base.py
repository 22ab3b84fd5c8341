"""What training needs to know of a classifier."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinemote.training.examples import Examples
from kinemote.training.recipe import Recipe
from kinemote_codegen.op import Ints, Op, Value
from kinemote_codegen.program import run

SCORE_UNIT = 1024
"""A sure class scores about this much, and the others about nothing."""


class Layer(NamedTuple):
    """An operation, and its outputs for the training rows, shaped (size, rows)."""

    op: Op
    outputs: Ints

    def then(self, op: Op) -> Layer:
        return Layer(op, run([op.all], {self.op: self.outputs}))

    @property
    def rows(self) -> np.ndarray:
        return self.outputs.T.astype(float)


def network_sizes(classes: int, scale: int) -> tuple[int, int]:
    """The fewest and most hidden nodes to search. `scale` is over 1 where size matters less."""
    return max(classes // 2, 12), scale * max(2 * classes, 48)


@dataclass(frozen=True)
class Classifier:
    """`fit` turns the selected features into a score for each of `Examples.targets`.

    A recipe's size counts `unit`, and is searched over `sizes(classes, scale)`. `search_share` is
    the classifier's share of the search; with none, it is used only when asked for.
    """

    fit: Callable[[Recipe, Layer, Examples, int], Value]
    unit: str
    search_share: float = 0
    sizes: Callable[[int, int], tuple[int, int]] = network_sizes
    takes_projection: bool = True
    has_kernel: bool = False
    """Whether it has a kernel and centres. It then needs a centre for each class."""
    learns_decoys: bool = True
    """Whether it can score decoys too, at no cost to its choice among the classes."""
    cost_depends_on_data: bool = False
    """Whether its cost, and how many features it reads, are known only from a full fit."""

    def describe(self, recipe: Recipe) -> str:
        """The recipe in a few words, such as `forward + rkelm (rbf, lda), 80 features, ...`."""
        details = [recipe.kernel] if self.has_kernel else []
        if recipe.projection != "none":
            details.append(recipe.projection)
        text = f"{recipe.selector} + {recipe.classifier}"
        if details:
            text += f" ({', '.join(details)})"
        text += f", {recipe.features} features"
        if recipe.kernel != "linear" and recipe.centres != "all":
            text += f", {recipe.size} {self.unit}"
        return text
