"""Making a recipe small enough for a budget."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinemote.training.classifiers import classifier
from kinemote.training.decisions import Scorer
from kinemote.training.recipe import Recipe
from kinemote.training.search.budget import Cost
from kinemote.training.search.prices import FeatureCycles
from kinemote_codegen.ops import Dense
from kinemote_codegen.program import needed

_WORTH_A_PROBE = 3
"""Room for fewer features than this is left unused."""

TABLE_BYTES_PER_FEATURE, HEAP_BYTES_PER_FEATURE = 6, 48
"""About what dropping a feature saves, besides its weights."""


class Fit(NamedTuple):
    recipe: Recipe
    scorer: Scorer
    cost: Cost


def shrunk_by_probes(
    recipe: Recipe,
    order: list[int],
    probed: Callable[[Recipe], Fit],
    cycles: FeatureCycles,
    limit: Cost,
    least: Recipe,
) -> Recipe:
    """About the most of `recipe` that is within `limit`, by the costs of the shapes `probed`.

    `order` is the columns as its selector ranks them.
    """
    totals = cycles.running_total(order[: recipe.features])
    computable = max(int(totals.searchsorted(limit.cycles)), recipe.size, least.features)
    first = replace(recipe.shape, features=min(recipe.features, computable))
    probe, over = probed(first), None
    while not probe.cost.within(limit):
        shape = shrunk(probe, cycles, limit, least)
        if shape == probe.recipe:
            return replace(recipe, features=shape.features, size=shape.size)
        probe, over = probed(shape), probe
    # The last step may have gone too far, since a feature can take a signal or a kernel along.
    while over and (room := _room(probe, over, limit)) >= _WORTH_A_PROBE:
        between = probed(replace(probe.recipe, features=probe.recipe.features + room))
        probe, over = (between, over) if between.cost.within(limit) else (probe, between)
    return replace(recipe, features=probe.recipe.features, size=probe.recipe.size)


def shrunk(fit: Fit, cycles: FeatureCycles, limit: Cost, least: Recipe) -> Recipe:
    """A smaller recipe than the fit's, which is over the limit.

    Features go first, since they take most of the time and heap. The classifier shrinks too
    once they are few, or at once if it is a forest that takes too many bytes.
    """
    recipe, shares = fit.recipe, fit.cost.shares(limit)
    excess = max(shares)
    size = max(math.floor(recipe.size / excess), min(least.size, recipe.size))
    is_forest = classifier(recipe.classifier).cost_depends_on_data
    if is_forest and shares.table_bytes == excess and size < recipe.size:
        return replace(recipe, size=size)
    each = _reading_cycles(fit.scorer) / recipe.features
    totals = cycles.running_total(fit.scorer.columns)
    totals += each * np.arange(1, recipe.features + 1)
    affordable = totals.searchsorted(totals[-1] - (fit.cost.cycles - limit.cycles), "right")
    by_bytes = recipe.features - _features_over(fit, limit)
    # A smaller classifier may yet make room, so never drop most of the features at once.
    features = max(math.floor(min(by_bytes, affordable)), recipe.features // 2)
    features = max(features, min(least.features, recipe.features))
    if features < recipe.features and features > recipe.size:
        size = recipe.size
    return replace(recipe, features=features, size=size)


def _reading_layers(scorer: Scorer) -> list[Dense]:
    """The layers that weigh every feature."""
    ops = needed([scorer.scores, scorer.novelty], [scorer.features.op])
    return [op for op in ops if isinstance(op, Dense) and op.vector == scorer.features]


def _features_over(fit: Fit, limit: Cost) -> float:
    """About how many features must go for the tables and the heap to be within `limit`."""
    weights = sum(op.size for op in _reading_layers(fit.scorer))
    tables = (fit.cost.table_bytes - limit.table_bytes) / (weights + TABLE_BYTES_PER_FEATURE)
    heap = (fit.cost.heap_bytes - limit.heap_bytes) / (weights + HEAP_BYTES_PER_FEATURE)
    return max(tables, heap, 0)


def _room(within: Fit, over: Fit, limit: Cost) -> int:
    """How many features `within` could gain, if costs rose evenly from it to `over`."""
    shares = zip(within.cost.shares(limit), over.cost.shares(limit), strict=True)
    way = min((1 - low) / (high - low) for low, high in shares if high > 1)
    return math.floor(way * (over.recipe.features - within.recipe.features))


def _reading_cycles(scorer: Scorer) -> int:
    """The cycles that grow with the number of features: to gather them, and to weigh them all."""
    return scorer.features.op.cycles() + sum(op.cycles() for op in _reading_layers(scorer))
