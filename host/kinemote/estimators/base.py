"""What the estimators share: input checks, column scaling, and the two base classes."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

Seed = int | np.random.RandomState | None
ClassWeight = dict[Any, float] | str | None

BLOCK_ROWS = 2048  # rows handled at once, so that memory does not grow with the table


def check_count(name: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_positive(name: str, value: Any, *, or_zero: bool = False) -> None:
    if not isinstance(value, Real) or not (0 < float(value) < np.inf or (or_zero and value == 0)):
        wanted = "zero or a positive number" if or_zero else "a positive number"
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def mean_and_range(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and range, NaN aside. A constant column's range is 1."""
    low, high = np.nan_to_num(np.fmin.reduce(X)), np.nan_to_num(np.fmax.reduce(X))
    known = ~np.isnan(X)
    mean = X.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
    return mean.clip(low, high), np.where(high > low, high - low, 1.0)


def rescale(X: np.ndarray, offset: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """`(X - offset) / scale`, in which a missing value becomes zero."""
    scaled = X - offset
    scaled /= scale
    scaled[np.isnan(scaled)] = 0
    return scaled


class TableEstimator(BaseEstimator):
    """An estimator of labelled rows, in which NaN marks a missing value."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Set `classes_`; return the rows and each one's index into `classes_`."""
        rows, labels = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y holds one class, {labels[0]}; at least two are needed.")
        return rows, codes

    def _new_rows(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan")


class ScoringClassifier(ClassifierMixin, TableEstimator):
    """A classifier that gives each class a score and predicts the first of the highest."""

    class_weight: ClassWeight

    def _score_block(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _row_weights(self, codes: np.ndarray) -> np.ndarray:
        """Each row's class weight, scaled to a mean of one."""
        labels = self.classes_[codes]
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=labels)[codes]
        if not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
            raise ValueError(f"class_weight must hold positive weights, not {self.class_weight}.")
        return weights / weights.mean()

    def class_scores(self, X: ArrayLike) -> np.ndarray:
        """Scores shaped (rows, classes), for two classes as well."""
        rows = self._new_rows(X)
        return np.vstack([self._score_block(rows[b]) for b in gen_batches(len(rows), BLOCK_ROWS)])

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """`class_scores`, or with two classes the second one's lead, shaped (rows,)."""
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]


class Selector(SelectorMixin, TableEstimator):
    """A selector that scores each column in `scores_` and lists those it keeps in `selected_`."""

    n_features: int | None
    scores_: np.ndarray

    def _keep_best(self, floor: float) -> None:
        """Keep the `n_features` highest scores or, by default, those above `floor`."""
        wanted = self.n_features or max(1, np.count_nonzero(self.scores_ > floor))
        self.selected_ = np.argsort(-self.scores_, kind="stable")[:wanted]

    def _check_n_features(self) -> None:
        if self.n_features is not None:
            check_count("n_features", self.n_features)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)
