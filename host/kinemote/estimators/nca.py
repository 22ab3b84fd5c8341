"""Neighbourhood component analysis, as feature weights and as a projection."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils import check_random_state

from .base import Seed, Selector, mean_and_range, rescale

PENALTIES = (3e-3, 1e-3, 3e-4, 1e-4)
ANCHORS, REFERENCES = 32, 256
RATE = 0.05

# Given parameters, anchors and references: the distances, and a function from the objective's
# slope in each distance to its gradient in the parameters.
Metric = Callable[
    [np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]
]


class NCASelector(Selector):
    """Learn the distance under which a row's soft nearest neighbour most often shares its class."""

    def __init__(
        self,
        n_features: int | None = None,
        *,
        mode: str = "weights",
        penalty: float | str = "auto",
        n_steps: int = 300,
        random_state: Seed = 0,
    ) -> None:
        self.n_features = n_features
        self.mode = mode
        self.penalty = penalty
        self.n_steps = n_steps
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        self._check_n_features()
        rows, codes = self._training_rows(X, y)
        self.offset_, self.scale_ = mean_and_range(rows)
        inputs = rescale(rows, self.offset_, self.scale_).astype(np.float32)
        owners = (
            np.arange(len(rows)) if groups is None else np.unique(groups, return_inverse=True)[1]
        )
        self.penalty_ = 1e-3 if self.penalty == "auto" else self.penalty
        start = np.full(rows.shape[1], np.sqrt(40 / rows.shape[1]), np.float32)
        self.scores_ = np.abs(
            self._ascend(_weighted_l1, start, inputs, codes, owners, self.penalty_)
        )
        self._keep_best(0.05 * self.scores_.max())
        return self

    def _ascend(self, metric, start, inputs, codes, owners, penalty):
        rng = check_random_state(self.random_state)
        parameters, mean, square = start.copy(), np.zeros_like(start), np.zeros_like(start)
        for step in range(1, self.n_steps + 1):
            anchors = rng.randint(len(inputs), size=ANCHORS)
            references = rng.randint(len(inputs), size=REFERENCES)
            distances, gradient_of = metric(parameters, inputs[anchors], inputs[references])
            apart = owners[anchors, None] != owners[references]
            chances = softmax(np.where(apart, -distances, -1e30), axis=1) * apart
            same = codes[anchors, None] == codes[references]
            right = (chances * same).sum(axis=1, keepdims=True)
            gradient = gradient_of(chances * (right - same) / ANCHORS) - 2 * penalty * parameters
            mean += 0.1 * (gradient - mean)
            square += max(0.01, 1 / step) * (gradient**2 - square)
            parameters += RATE * (1 - step / (self.n_steps + 1)) * mean / (np.sqrt(square) + 1e-8)
        return parameters


def _weighted_l1(weights, anchors, references):
    gaps = (anchors[:, None] - references).reshape(-1, len(weights))
    np.abs(gaps, out=gaps)
    distances = (gaps @ weights**2).reshape(len(anchors), -1)
    return distances, lambda slopes: 2 * weights * (slopes.ravel() @ gaps)
