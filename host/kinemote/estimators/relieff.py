"""Multi-class ReliefF (Kononenko, 1994)."""

from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from .base import Seed, Selector, check_count, mean_and_range, rescale
from .neighbours import manhattan, mean_gap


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
        inputs = rescale(rows, *mean_and_range(rows)).astype(np.float32)
        priors = np.bincount(codes) / len(codes)
        classes = [self._sample(inputs[codes == code], share) for code, share in enumerate(priors)]

        self.scores_ = np.zeros(rows.shape[1])
        for a, b in combinations_with_replacement(range(len(classes)), 2):
            distances = manhattan(classes[a], classes[b])
            for own, other in {(a, b), (b, a)}:
                between = distances if own == a else distances.T
                gap = mean_gap(classes[own], classes[other], between, self.n_neighbors)
                share = -1 if own == other else priors[other] / (1 - priors[own])
                self.scores_ += priors[own] * share * gap
        self._keep_best(floor=0)
        return self

    def _sample(self, members: np.ndarray, prior: float) -> np.ndarray:
        """A class's share of `max_rows`, and enough rows for a rare class to have neighbours."""
        count = max(round(prior * self.max_rows), self.n_neighbors + 1)
        if count >= len(members):
            return members
        return members[check_random_state(self.random_state).permutation(len(members))[:count]]
