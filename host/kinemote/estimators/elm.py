"""The plain extreme learning machine, as a baseline for the kernel ones."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from .base import ClassWeight, Seed, check_count, check_positive
from .network import NetworkClassifier, sigmoid


class ELMClassifier(NetworkClassifier):
    """`n_nodes` sigmoid nodes drawn from [-1, 1], and ridge output weights with penalty `1 / C`.

    Fitted: `weights_` (features, nodes), `biases_` (nodes,), `coef_` (nodes, classes).

    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> ELMClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        n_nodes: int = 1000,
        *,
        C: float = 10.0,
        standardise: bool = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_nodes = n_nodes
        self.C = C
        self.standardise = standardise
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_count("n_nodes", self.n_nodes)
        check_positive("C", self.C)
        inputs, codes = self._training_inputs(X, y)
        rng = check_random_state(self.random_state)
        self.weights_ = rng.uniform(-1, 1, (inputs.shape[1], self.n_nodes))
        self.biases_ = rng.uniform(-1, 1, self.n_nodes)
        self.coef_ = self._ridge(lambda block: self._hidden(inputs[block]), codes, 1 / self.C)
        return self

    def search_space(self, X: np.ndarray) -> dict[str, Any]:
        """What `QPSOSearchCV` tunes by default."""
        return {"C": (1e-2, 1e5)}

    def _hidden(self, inputs: np.ndarray) -> np.ndarray:
        return sigmoid(inputs @ self.weights_ + self.biases_)
