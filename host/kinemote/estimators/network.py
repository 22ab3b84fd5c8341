"""The single-hidden-layer classifier that ELM, RKELM and SCN all are."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.utils import gen_batches

from .base import BLOCK_ROWS, ScoringClassifier, mean_and_range, rescale

ROW_LENGTH = 2.0  # sigmoids with weights in [-1, 1] are then neither linear nor saturated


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
    offset_: np.ndarray
    scale_: np.ndarray
    coef_: np.ndarray

    def _hidden(self, inputs: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _score_block(self, X: np.ndarray) -> np.ndarray:
        return self._hidden(rescale(X, self.offset_, self.scale_)) @ self.coef_

    def _training_inputs(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        rows, codes = self._training_rows(X, y)
        return self._standardised(rows), codes

    def _standardised(self, rows: np.ndarray) -> np.ndarray:
        """Set `offset_` and `scale_`, and apply them.

        They centre the columns and give them all one range, that at which a row's
        root-mean-square length is `ROW_LENGTH`.
        """
        width = rows.shape[1]
        self.offset_, self.scale_ = (
            mean_and_range(rows) if self.standardise else (np.zeros(width), np.ones(width))
        )
        inputs = rescale(rows, self.offset_, self.scale_)
        if self.standardise:
            excess = np.linalg.norm(inputs) / np.sqrt(len(rows)) / ROW_LENGTH or 1.0
            inputs /= excess
            self.scale_ *= excess
        return inputs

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
