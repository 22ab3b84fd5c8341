"""Forward selection by class overlap."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.utils.class_weight import compute_sample_weight

from .base import ClassWeight, Selector, check_positive, mean_and_range, rescale
from .discriminant import ClassMoments

DEFAULT_FEATURES = 48
REACH = 8.0  # which makes the overlap the Bhattacharyya coefficient
COLUMNS_PER_STEP = 20  # of the whole covariance, that cost as much as one on its own
MAX_PAIRS = 64  # with more pairs of classes than this, the closest decide each step


class ForwardSelector(Selector):
    """Add, one at a time, the feature that most lowers the overlap between classes.

    Two classes overlap by `exp(-d²/8)`, d being the Mahalanobis distance between their means
    under the shrunk within-class covariance. A near-duplicate of a chosen feature adds no
    distance, so it is passed over, which a ranking cannot do. By default it keeps half the
    features, and at most 48.

    Fitted: `selected_`, the columns in the order chosen; `scores_` (features,), the share of the
    remaining overlap that each removed.

    >>> from sklearn.datasets import load_iris
    >>> ForwardSelector(2).fit(*load_iris(return_X_y=True)).selected_.tolist()
    [3, 2]
    """

    def __init__(
        self,
        n_features: int | None = None,
        *,
        shrinkage: float = 0.02,
        class_weight: ClassWeight = None,
    ) -> None:
        self.n_features = n_features
        self.shrinkage = shrinkage
        self.class_weight = class_weight

    def fit(
        self, X: ArrayLike, y: ArrayLike, prices: Callable[[list[int]], np.ndarray] | None = None
    ) -> Self:
        """`prices`, given the columns chosen so far, tells what adding each column would cost.

        The choice then goes by gain per price.
        """
        self._check_n_features()
        check_positive("shrinkage", self.shrinkage)
        rows, codes = self._training_rows(X, y)
        width = rows.shape[1]
        count = min(self.n_features or min(DEFAULT_FEATURES, (width + 1) // 2), width)
        weights = compute_sample_weight(self.class_weight, self.classes_[codes])
        inputs = rescale(rows, *mean_and_range(rows)).astype(np.float32)
        moments = ClassMoments(inputs, codes, weights)
        self.selected_, self.scores_ = select_forward(moments, count, self.shrinkage, prices)
        return self


def select_forward(
    moments: ClassMoments,
    count: int,
    shrinkage: float,
    prices: Callable[[list[int]], np.ndarray] | None,
    reach: float = REACH,
    pair_groups: Sequence[tuple[np.ndarray, float]] = (),
    growth: float = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """`ForwardSelector`'s `selected_` and `scores_`, from rows that are already checked.

    Two classes overlap by `exp(-d² / reach)`. A longer reach spreads the choice over more pairs.
    It grows to `growth` times the closest pair's d².
    Each of `pair_groups` is a (classes, classes) mask, and the share of every step's gain that
    those pairs decide however little they overlap. Pairs in no group then count for nothing.
    """
    classes, width = moments.means.shape
    first, second = np.triu_indices(classes, 1)
    importance = np.log(moments.shares[first] * moments.shares[second]) / 2
    squares = np.zeros(len(first))
    # What the chosen features leave unexplained of each column's class means and variance.
    means = (moments.means - moments.centre).astype(np.float32)
    least = (shrinkage * moments.total).astype(np.float32)
    variances = moments.within.astype(np.float32) + least
    factor = np.zeros((count, width), np.float32)  # rows of the covariance's Cholesky factor
    residuals = moments.residuals
    whole = moments.covariance if width <= COLUMNS_PER_STEP * count else None
    chosen: list[int] = []
    scores = np.zeros(width)
    for step in range(count):
        reach = max(reach, growth * float(squares.min()))
        log_overlaps = importance - squares / reach
        if pair_groups:
            grouped = np.full(len(first), -np.inf)
            for mask, share in pair_groups:
                own = mask[first, second]
                grouped[own] = log_softmax(log_overlaps[own]) + np.log(share)
            log_overlaps = grouped
        pairs = np.argsort(-log_overlaps, kind="stable")[:MAX_PAIRS]
        overlaps = np.exp(log_overlaps[pairs] - log_overlaps.max())
        exponents = (means[first[pairs]] - means[second[pairs]]) ** 2 / (-reach * variances)
        gains = (overlaps / -overlaps.sum()).astype(np.float32) @ np.expm1(exponents)
        worth = gains / (prices(chosen) if prices else 1)
        worth[chosen] = -1
        best = int(worth.argmax())
        chosen.append(best)
        scores[best] = gains[best]

        deviation = np.sqrt(variances[best])
        covariances = residuals[:, best] @ residuals if whole is None else whole[best]
        factor[step] = (covariances - factor[:step, best] @ factor[:step]) / deviation
        explained = means[:, best] / deviation
        squares += (explained[first] - explained[second]) ** 2
        means -= np.outer(explained, factor[step])
        variances = np.maximum(variances - factor[step] ** 2, least)
    return np.array(chosen), scores
