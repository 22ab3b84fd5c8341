"""The single-hidden-layer classifier that ELM, RKELM and SCN all are."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.utils import gen_batches

from .base import BLOCK_ROWS, ScoringClassifier, moments, rescale


def sigmoid(x: np.ndarray) -> np.ndarray:
    """The logistic function, in place. NumPy's tanh is several times faster than `expit`."""
    x *= 0.5
    np.tanh(x, out=x)
    x *= 0.5
    x += 0.5
    return x


class NetworkClassifier(ScoringClassifier):
    """Scores are `hidden((X - offset_) / scale_) @ coef_`, fitted to targets of 0 and 1."""

    standardise: bool
    coef_: np.ndarray

    def _hidden(self, inputs: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _score_block(self, X: np.ndarray) -> np.ndarray:
        return self._hidden(rescale(X, self.offset_, self.scale_)) @ self.coef_

    def _training_inputs(
        self, X: ArrayLike, y: ArrayLike, length: float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Set `offset_` and `scale_`; return the scaled rows and their class indices.

        Standardised columns have a deviation of one or, given `length`, the deviation that makes
        it the root-mean-square length of a row.
        """
        rows, codes = self._training_rows(X, y)
        width = rows.shape[1]
        if self.standardise:
            self.offset_, self.scale_ = moments(rows)
            self.scale_ *= np.sqrt(width) / length if length else 1
        else:
            self.offset_, self.scale_ = np.zeros(width), np.ones(width)
        return rescale(rows, self.offset_, self.scale_), codes

    def _ridge(
        self, hidden: Callable[[slice], np.ndarray], codes: np.ndarray, penalty: float
    ) -> np.ndarray:
        """Solve `(H'WH + penalty I) coef = H'WT`; `hidden` makes H a block of rows at a time."""
        roots = np.sqrt(self._row_weights(codes))[:, None]
        targets = np.eye(len(self.classes_))[codes] * roots
        gram: np.ndarray = np.zeros(())
        moment: np.ndarray = np.zeros(())
        for block in gen_batches(len(codes), BLOCK_ROWS):
            layer = hidden(block) * roots[block]
            gram = gram + layer.T @ layer
            moment = moment + layer.T @ targets[block]
        return solve_penalised(gram, penalty, moment)


def solve_penalised(matrix: np.ndarray, penalty: float, right: np.ndarray) -> np.ndarray:
    """Solve `(matrix + penalty I) x = right` for a symmetric matrix, which is overwritten."""
    matrix[np.diag_indices_from(matrix)] += penalty
    try:
        return linalg.cho_solve(linalg.cho_factor(matrix), right)
    except linalg.LinAlgError:  # an indefinite kernel, or a penalty lost in rounding
        return linalg.lstsq(matrix, right, cond=1e-14, lapack_driver="gelsy")[0]
