"""Cross-validation folds that keep each wearer on one side."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import GroupKFold, StratifiedKFold, check_cv

from .base import check_count

Fold = tuple[np.ndarray, np.ndarray]


def check_groups(groups: ArrayLike | None, rows: int) -> np.ndarray | None:
    """Each row's group as a number, or None unless there are several groups."""
    if groups is None:
        return None
    if np.shape(groups) != (rows,):
        raise ValueError(f"groups has shape {np.shape(groups)}, but X has {rows} rows.")
    names, numbers = np.unique(np.asarray(groups), return_inverse=True)
    return numbers if len(names) > 1 else None


def make_folds(cv: Any, y: np.ndarray, groups: np.ndarray | None) -> list[Fold]:
    """(training, validation) row numbers, for a scikit-learn splitter or at most `cv` folds.

    Counted folds hold out whole groups if there are any. Otherwise they hold out unshuffled
    stretches of each class, which keeps overlapping windows together.
    """
    if not isinstance(cv, int | np.integer):
        return list(check_cv(cv, y, classifier=True).split(y, y, groups))
    check_count("cv", cv, least=2)
    if groups is not None:
        return list(GroupKFold(min(cv, len(np.unique(groups)))).split(y, y, groups))
    sizes = np.unique(y, return_counts=True)[1]
    return list(StratifiedKFold(min(cv, max(2, sizes.min()))).split(y, y))
