"""Correlation-based feature selection (Hall, 1999)."""

import heapq
from collections.abc import Callable
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .base import Selector, check_count
from .discretise import count_log_table, discretise

MIN_IMPROVEMENT = 1e-5

Correlations = Callable[[int], np.ndarray]  # one feature's, with every feature


class CFSSelector(Selector):
    """Find features that correlate with the class and little with each other.

    Correlation is symmetrical uncertainty between MDL-discretised columns. A forward best-first
    search ends after `patience` expansions without a better merit. With `locally_predictive`,
    features that correlate more with the class than with any chosen feature are then added.
    CFS finds the number of features by itself; `n_features` caps it.

    Fitted: `selected_`, the columns in the order chosen; `merit_`, the search's best merit;
    `scores_` (features,), each column's correlation with the class.

    >>> from sklearn.datasets import load_iris
    >>> CFSSelector().fit(*load_iris(return_X_y=True)).selected_.tolist()
    [3, 2]
    """

    def __init__(
        self, n_features: int | None = None, *, patience: int = 5, locally_predictive: bool = True
    ) -> None:
        self.n_features = n_features
        self.patience = patience
        self.locally_predictive = locally_predictive

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._check_n_features()
        check_count("patience", self.patience)
        rows, codes = self._training_rows(X, y)
        bins = discretise(rows, codes)
        uncertainty = SymmetricalUncertainty(bins)
        self.scores_ = uncertainty(codes)
        correlations = cache(lambda feature: uncertainty(bins[feature]))
        limit = self.n_features or rows.shape[1]
        chosen, self.merit_ = _best_first(self.scores_, correlations, self.patience, limit)
        if self.locally_predictive:
            redundancy = np.max([correlations(feature) for feature in chosen], axis=0)
            for feature in np.argsort(-self.scores_, kind="stable"):
                if len(chosen) < limit and self.scores_[feature] > redundancy[feature] + 1e-12:
                    chosen.append(feature)
                    redundancy = np.maximum(redundancy, correlations(feature))
        self.selected_ = np.array(chosen)
        return self


class SymmetricalUncertainty:
    """`2 I(a; b) / (H(a) + H(b))` between any column a and each b of `bins` (features, rows)."""

    def __init__(self, bins: np.ndarray) -> None:
        self._bins = bins
        self._table = count_log_table(bins.shape[1])
        self._bits = np.array([self._information(column) for column in bins])

    def __call__(self, column: np.ndarray) -> np.ndarray:
        shifted = column * (self._bins.max() + 1)
        joint = np.array([self._information(shifted + other) for other in self._bins])
        apart = self._bits + self._information(column)
        return np.divide(2 * (apart - joint), apart, out=np.zeros_like(apart), where=apart > 0)

    def _information(self, column: np.ndarray) -> float:
        return self._table[-1] - self._table[np.bincount(column)].sum()


def _best_first(
    relevance: np.ndarray, correlations: Correlations, patience: int, limit: int
) -> tuple[list[int], float]:
    """The subset of highest merit, `sum(relevance) / sqrt(sum(correlations))`, and that merit."""
    best, best_merit = [int(relevance.argmax())], 0.0
    frontier: list[tuple[float, list[int]]] = [(0.0, [])]
    expanded: set[frozenset[int]] = set()
    stale = 0
    while frontier and stale < patience:
        _, subset = heapq.heappop(frontier)
        if len(subset) >= limit or frozenset(subset) in expanded:
            continue
        expanded.add(frozenset(subset))
        shared = sum((correlations(feature) for feature in subset), np.zeros_like(relevance))
        overlap = shared[subset].sum() + 2 * shared + 1
        merits = (relevance[subset].sum() + relevance) / np.sqrt(overlap)
        merits[subset] = -np.inf
        merits[relevance <= 0] = -np.inf
        children = [int(f) for f in np.argsort(-merits, kind="stable") if merits[f] > -np.inf]
        for feature in children:
            heapq.heappush(frontier, (-merits[feature], [*subset, feature]))
        stale += 1
        if children and merits[children[0]] > best_merit + MIN_IMPROVEMENT:
            best, best_merit, stale = [*subset, children[0]], float(merits[children[0]]), 0
    return best, best_merit
