"""The stochastic configuration network with ridge output weights (L2-SCN)."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.utils import check_random_state

from .base import ClassWeight, Seed, check_count, check_positive
from .network import NetworkClassifier, sigmoid

SLACKS = 10.0 ** -np.arange(1, 7)  # 1 - r, as r is relaxed from 0.9 to 0.999999
BATCH_VALUES = 2**21  # candidates' outputs computed by one matrix product

Candidates = tuple[np.ndarray, np.ndarray]  # (weights then bias, outputs), one row for each


class GrowingRidge:
    """Ridge regression that takes one more column at the cost of two matrix-vector products.

    It keeps the Cholesky factor L of `H'H + alpha I` and the basis `Q = H inv(L')`, in which the
    fit is `Q Q' T`. Arrays hold columns as rows: `targets` and `residual` are (outputs, rows).
    """

    def __init__(self, targets: np.ndarray, alpha: float, capacity: int) -> None:
        self.alpha = alpha
        self.residual = targets.copy()
        self.size = 0
        self._basis = np.empty((capacity, targets.shape[1]))
        self._factor = np.zeros((capacity, capacity))
        self._projections = np.empty((capacity, len(targets)))
        self._targets = targets

    def add(self, column: np.ndarray) -> bool:
        """Add a column, unless those already there span it."""
        size, basis = self.size, self._basis[: self.size]
        column = column.astype(np.float64)
        shared = basis @ column
        energy = column @ column
        pivot = energy + self.alpha - shared @ shared
        if pivot <= 1e-9 * energy:
            return False
        self._factor[size, :size], self._factor[size, size] = shared, np.sqrt(pivot)
        self._basis[size] = (column - shared @ basis) / np.sqrt(pivot)
        self._projections[size] = self._targets @ self._basis[size]
        self.residual -= np.outer(self._projections[size], self._basis[size])
        self.size += 1
        return True

    def solution(self) -> np.ndarray:
        """The coefficients, shaped (columns, outputs)."""
        factor = self._factor[: self.size, : self.size]
        return linalg.solve_triangular(factor.T, self._projections[: self.size])


class SCNClassifier(NetworkClassifier):
    """Sigmoid nodes added one at a time, each the best of `n_candidates` random ones.

    Candidates come from [-scale, scale], for each of `scales` in turn, until one meets the
    supervisory inequality for every class. Growth ends at `max_nodes` or at a root-mean-square
    error of `tol`. `alpha` is the ridge penalty; zero gives the plain SCN.

    Fitted: `weights_` (features, nodes) and `biases_` (nodes,), for `(X - offset_) / scale_`;
    `coef_` (nodes, classes); `rmse_` (nodes,), the training error after each node.

    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> SCNClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        max_nodes: int = 500,
        *,
        alpha: float = 2**-6,
        scales: Sequence[float] = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10),
        n_candidates: int = 20,
        tol: float = 0.05,
        standardise: bool = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
    ) -> None:
        self.max_nodes = max_nodes
        self.alpha = alpha
        self.scales = scales
        self.n_candidates = n_candidates
        self.tol = tol
        self.standardise = standardise
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_count("max_nodes", self.max_nodes)
        check_count("n_candidates", self.n_candidates)
        check_positive("alpha", self.alpha, or_zero=True)
        check_positive("tol", self.tol, or_zero=True)
        check_positive("the least of scales", min(self.scales, default=None))
        inputs, codes = self._training_inputs(X, y)
        roots = np.sqrt(self._row_weights(codes))
        ridge = self._solver(np.eye(len(self.classes_))[:, codes] * roots)
        columns = np.vstack([inputs.T, np.ones(len(inputs))], dtype=np.float32)
        rng = check_random_state(self.random_state)
        streams = [self._candidates(columns, roots, scale, rng) for scale in self.scales]
        nodes: list[np.ndarray] = []
        errors: list[float] = []
        while len(nodes) < self.max_nodes and not (errors and errors[-1] <= self.tol):
            node, output = _configure(streams, ridge.residual, len(nodes) + 1)
            if not ridge.add(output):
                break
            nodes.append(node)
            errors.append(np.sqrt(np.mean(ridge.residual**2)))
        layer = np.array(nodes, dtype=np.float64).T
        self.weights_, self.biases_ = layer[:-1], layer[-1]
        self.coef_, self.rmse_ = ridge.solution(), np.array(errors)
        return self

    def search_space(self, X: np.ndarray) -> dict[str, Any]:
        """What `QPSOSearchCV` tunes by default."""
        return {"alpha": (1e-5, 10.0)}

    def _solver(self, targets: np.ndarray) -> GrowingRidge:
        return GrowingRidge(targets, self.alpha, self.max_nodes)

    def _candidates(
        self, columns: np.ndarray, roots: np.ndarray, scale: float, rng: np.random.RandomState
    ) -> Iterator[Candidates]:
        """Endless sets of candidates. They do not depend on the residual, so come in bulk."""
        sets = np.clip(BATCH_VALUES // (self.n_candidates * len(roots)), 1, 10)
        roots = roots.astype(np.float32)
        while True:
            nodes = rng.uniform(-scale, scale, (sets * self.n_candidates, len(columns)))
            nodes = nodes.astype(np.float32)
            for part, sums in zip(
                np.split(nodes, sets), np.split(nodes @ columns, sets), strict=True
            ):
                outputs = sigmoid(sums)
                outputs *= roots
                yield part, outputs

    def _hidden(self, inputs: np.ndarray) -> np.ndarray:
        return sigmoid(inputs @ self.weights_ + self.biases_)


def _configure(
    streams: list[Iterator[Candidates]], residual: np.ndarray, number: int
) -> Candidates:
    """Choose node `number`: the admitted candidate that explains most of the residual.

    Output q admits h if `(e_q h)² / (h h) >= (1 - r - mu) (e_q e_q)`, where
    `mu = (1 - r) / (number + 1)`. If the loosest r admits nothing at any scale, the best of the
    last candidates is taken.
    """
    errors = residual.astype(np.float32)
    energies = np.vecdot(errors, errors)
    for stream in streams:
        nodes, outputs = next(stream)
        gains = (outputs @ errors.T) ** 2 / (np.vecdot(outputs, outputs)[:, None] + 1e-20)
        needed = SLACKS[:, None, None] * number / (number + 1) * energies
        strictness = (gains >= needed).all(axis=2).sum(axis=0)  # how many values of r admit each
        if strictness.any():
            break
    best = np.lexsort((gains.sum(axis=1), strictness))[-1]
    return nodes[best], outputs[best]
