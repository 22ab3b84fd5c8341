"""Fitting recipes to one set of training rows."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from threading import Lock
from typing import NamedTuple

import numpy as np

from kinemote.model.features import Bank
from kinemote.training.classifiers import classifier
from kinemote.training.classifiers.base import Layer
from kinemote.training.decisions import Scorer, Tuning
from kinemote.training.examples import Examples
from kinemote.training.novelty import MIN_FEATURES, novelty, spread_columns
from kinemote.training.recipe import Recipe
from kinemote.training.search.budget import Cost
from kinemote.training.search.prices import feature_cycles
from kinemote.training.search.shrinking import Fit, shrunk, shrunk_by_probes
from kinemote.training.selectors import selector
from kinemote.training.selectors.base import Request
from kinemote_codegen.op import Value
from kinemote_codegen.ops import Combine
from kinemote_codegen.program import needed, run

_PROBE_ROWS = 200
"""A network's cost depends on its shape alone, which a fit to this many rows gives."""

ROWS_PER_DECOY = 4
"""A step that looks at few rows gets few decoys too."""


class RowLimits(NamedTuple):
    """The most rows that each kind of step looks at."""

    forward: int
    ranking: int
    kernel: int
    other: int


SEARCHING = RowLimits(forward=8000, ranking=800, kernel=4000, other=2500)
FINAL = RowLimits(forward=30_000, ranking=4000, kernel=30_000, other=12_000)


class Learner:
    """Each selector runs once, for `most` features; a recipe takes the first of them.

    Forward selection goes by gain per cycle, where each feature costs `overhead` cycles on top of
    the operations that it adds. A fit's cost is that of the program that `untuned` assembles.
    """

    def __init__(
        self,
        examples: Examples,
        most: int,
        overhead: float,
        row_limits: RowLimits,
        seed: int,
        untuned: Tuning,
    ) -> None:
        self.examples, self.most, self.overhead = examples, most, overhead
        self.row_limits, self.seed = row_limits, seed
        self.untuned = untuned
        self._cycles = feature_cycles(examples.bank)
        self._sample = cache(self._sampled)
        self._probe = cache(lambda shape: self.measure(shape, _PROBE_ROWS))
        self._orders: dict[str, list[int]] = {}
        self._locks: defaultdict[str, Lock] = defaultdict(Lock)

    def _sampled(self, rows: int, with_decoys: bool) -> Examples:
        """About that many rows, and perhaps decoys. A few features have none to spare for them."""
        examples = self.examples.sample(rows)
        if with_decoys and self.most >= MIN_FEATURES:
            return examples.with_decoys_as_background(max(rows // ROWS_PER_DECOY, 1))
        return examples

    def order(self, name: str) -> list[int]:
        """The bank's columns as the selector of that name ranks them."""
        with self._locks[name]:
            if name not in self._orders:
                self._orders[name] = self._select(name).tolist()
        return self._orders[name]

    def _select(self, name: str) -> np.ndarray:
        def prices(chosen: list[int]) -> np.ndarray:
            return self.overhead + self._cycles.added(chosen + spread_columns(self.examples.bank))

        method, limits = selector(name), self.row_limits
        most_rows = limits.ranking if method.compares_rows else limits.forward
        rows = self._sampled(most_rows, with_decoys=not method.compares_rows)
        bank = rows.bank
        if method.compares_rows and bank.basic and self.most <= bank.basic:
            # Blind to cost, it would spend the budget on a few features of many different signals.
            rows = rows.for_bank(Bank(bank.samples, bank.features[: bank.basic]))
        return method.select(Request(rows, self.most, prices, self.seed))

    def fit(self, recipe: Recipe, rows: int | None = None) -> Scorer:
        method = classifier(recipe.classifier)
        usual = self.row_limits.kernel if method.has_kernel else self.row_limits.other
        examples = self._sample(rows or usual, method.learns_decoys)
        columns = self.order(recipe.selector)[: recipe.features]
        features = Layer(examples.gather(columns), examples.columns(columns))
        scores = method.fit(recipe, features, examples, self.seed)
        projected = None
        if recipe.projection != "none":
            readers = (op for op in needed([scores], [features.op]) if features.op in op.sources)
            projected = features.then(next(readers))
        decoy = None
        if examples.decoyed:
            scores, decoy = _copied(scores.part(0, examples.classes)), scores.part(examples.classes)
        distance = novelty(columns, features, projected, scores, examples, decoy)
        return Scorer(examples.classes, columns, features.op.all, scores, distance)

    def measure(self, recipe: Recipe, rows: int | None = None) -> Fit:
        scorer = self.fit(recipe, rows)
        recipe = replace(recipe, features=len(scorer.columns))
        return Fit(recipe, scorer, Cost.of(self.untuned.assemble(scorer)))

    def fit_within(self, recipe: Recipe, limit: Cost, least: Recipe) -> Fit:
        """Fit the recipe, shrunk until it is within `limit` or as small as `least`."""
        if limit != Cost() and not classifier(recipe.classifier).cost_depends_on_data:
            order = self.order(recipe.selector)
            recipe = shrunk_by_probes(recipe, order, self._probe, self._cycles, limit, least)
        while not (fit := self.measure(recipe)).cost.within(limit):
            recipe = shrunk(fit, self._cycles, limit, least)
            if recipe == fit.recipe:
                break
        return fit


def _copied(vector: Value) -> Value:
    """The same numbers as the whole of an operation, which is what a program's output must be."""
    elements = tuple(map(vector.part, range(vector.length)))
    return Combine(elements, elements, np.zeros(vector.length, int)).all


def class_scores(scorer: Scorer, examples: Examples) -> np.ndarray:
    return run([scorer.scores], {scorer.features.op: examples.columns(scorer.columns)})
