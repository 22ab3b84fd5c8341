"""Multi-class ReliefF (Kononenko, 1994)."""

from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state, gen_batches

from .base import Seed, Selector, check_count, moments, rescale

CACHE_VALUES = 2**16  # float32 values in a block, so that two blocks stay in the L2 cache


class ReliefFSelector(Selector):
    """Rank features by how much more they differ to nearest misses than to nearest hits.

    Each row meets its `n_neighbors` nearest rows of every class, by Manhattan distance with each
    column scaled by its range; misses are weighted by class prior. It keeps the best
    `n_features`, or by default every feature with a positive score. A table of more than
    `max_rows` rows is sampled.

    Fitted: `scores_` (features,), and `selected_`, the kept columns from the best down.

    >>> from sklearn.datasets import load_iris
    >>> ReliefFSelector(2).fit(*load_iris(return_X_y=True)).selected_.tolist()
    [3, 2]
    """

    def __init__(
        self,
        n_features: int | None = None,
        *,
        n_neighbors: int = 10,
        max_rows: int = 10_000,
        random_state: Seed = 0,
    ) -> None:
        self.n_features = n_features
        self.n_neighbors = n_neighbors
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._check_n_features()
        check_count("n_neighbors", self.n_neighbors)
        check_count("max_rows", self.max_rows)
        rows, codes = self._training_rows(X, y)
        span = np.fmax.reduce(rows) - np.fmin.reduce(rows)
        inputs = rescale(rows, moments(rows)[0], np.where(span > 0, span, 1)).astype(np.float32)
        priors = np.bincount(codes) / len(codes)
        classes = [self._sample(inputs[codes == code], share) for code, share in enumerate(priors)]

        self.scores_ = np.zeros(rows.shape[1])
        for a, b in combinations_with_replacement(range(len(classes)), 2):
            distances = manhattan(classes[a], classes[b])
            if a == b:
                np.fill_diagonal(distances, np.inf)
                hits = min(self.n_neighbors, len(distances) - 1)
                self.scores_ -= priors[a] * _mean_gap(classes[a], classes[a], distances, hits)
                continue
            for own, other, between in ((a, b, distances), (b, a, distances.T)):
                misses = min(self.n_neighbors, len(classes[other]))
                gap = _mean_gap(classes[own], classes[other], between, misses)
                self.scores_ += priors[own] * priors[other] / (1 - priors[own]) * gap
        self._keep_best(floor=0)
        return self

    def _sample(self, members: np.ndarray, prior: float) -> np.ndarray:
        """A class's share of `max_rows`, and enough rows for a rare class to have neighbours."""
        count = max(round(prior * self.max_rows), self.n_neighbors + 1)
        if count >= len(members):
            return members
        return members[check_random_state(self.random_state).permutation(len(members))[:count]]


def manhattan(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Distances shaped (len(a), len(b)), from `|x - y| = 2 max(x, y) - x - y`.

    That is one vectorised pass and one BLAS sum over blocks that stay in cache.
    """
    maxima = np.empty((len(a), len(b)), np.float32)
    twos = np.full(a.shape[1], 2, np.float32)
    for block in gen_batches(len(b), max(1, CACHE_VALUES // a.shape[1])):
        part = b[block]
        scratch = np.empty_like(part)
        for index in range(block.stop if a is b else len(a)):
            np.dot(np.maximum(part, a[index], out=scratch), twos, out=maxima[index, block])
        if a is b:
            maxima[block, : block.start] = maxima[: block.start, block].T
    maxima -= a.sum(axis=1)[:, None]
    maxima -= b.sum(axis=1)
    return maxima


def _mean_gap(rows: np.ndarray, others: np.ndarray, distances: np.ndarray, k: int) -> np.ndarray:
    """Each feature's mean absolute difference between a row and its `k` nearest `others`."""
    total = np.zeros(rows.shape[1])
    if k == 0:
        return total
    for block in gen_batches(len(rows), max(1, CACHE_VALUES // rows.shape[1])):
        nearest = np.argpartition(distances[block], k - 1, axis=1)[:, :k]
        gaps = others[nearest]
        gaps -= rows[block, None]
        total += np.abs(gaps, out=gaps).sum(axis=1).sum(axis=0)
    return total / (k * len(rows))
