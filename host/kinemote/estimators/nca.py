"""Neighbourhood component analysis, as feature weights and as a projection."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .base import Seed, Selector, check_choice, check_count, check_positive, mean_and_range, rescale
from .folds import check_groups, make_folds

PENALTIES = (3e-3, 1e-3, 3e-4, 1e-4)  # the first wins a tie
FOLDS = 3
ANCHORS, REFERENCES = 32, 256  # rows sampled for one step
RATE = 0.1  # of a parameter's size at the start
KEPT_WEIGHT = 0.1  # of the largest
MIN_AXES = 6  # rows of A behind a ranking; two classes may differ along several
SHRINKAGE = 0.03  # of the mean variance; it keeps whitening from inflating rounding noise
REBUILD_RIDGE = 0.2  # of the mean variance
FAR = np.float32(1e30)

# Given parameters, anchors and references: the distances (anchors, references), and a function
# from the objective's slope in each distance to its gradient in the parameters. Leading axes of
# the parameters hold separate models, and lead the distances too.
Distances = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]
Metric = Callable[[np.ndarray, np.ndarray, np.ndarray], Distances]


class NCASelector(Selector):
    """Learn the distance under which a row's soft nearest neighbour most often shares its class.

    `mode="weights"` learns `sum(w² |a - b|)` and keeps the `n_features` columns of largest
    weight, by default those above a tenth of the largest. The other modes learn `|A (a - b)|²`.
    "columns" keeps the `n_features` from which `A x` is best rebuilt, which passes over
    near-duplicates; by default as many as have a column of A longer than the mean.
    "projection" transforms rows by A, which has `n_features` rows, by default one for each class.

    The objective is the mean chance of a right neighbour, less `penalty` times the squared
    parameters; "auto" chooses it by cross-validation. Given `groups`, such as wearers, folds hold
    out whole groups, and a row's neighbours come from other groups. Each of the `n_steps` steps
    of gradient ascent sees a sample of the rows, so a long table takes no longer.

    Fitted: `penalty_`; `scores_` (features,), each column's weight; `selected_`, the kept columns
    from the best down; A as `components_` (axes, features), for `(X - offset_) / scale_`.

    >>> from sklearn.datasets import load_iris
    >>> NCASelector(2).fit(*load_iris(return_X_y=True)).get_support(indices=True).tolist()
    [2, 3]
    """

    def __init__(
        self,
        n_features: int | None = None,
        *,
        mode: str = "columns",
        penalty: float | str = "auto",
        n_steps: int = 120,
        random_state: Seed = 0,
    ) -> None:
        self.n_features = n_features
        self.mode = mode
        self.penalty = penalty
        self.n_steps = n_steps
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        self._check_n_features()
        check_choice("mode", self.mode, ("weights", "columns", "projection"))
        check_count("n_steps", self.n_steps)
        if self.penalty != "auto":
            check_positive("penalty, unless it is 'auto',", self.penalty, or_zero=True)
        rows, codes = self._training_rows(X, y)
        owners = check_groups(groups, len(rows))
        self.offset_, self.scale_ = mean_and_range(rows)
        inputs = rescale(rows, self.offset_, self.scale_)
        width = rows.shape[1]
        if self.mode == "weights":
            start = np.full(width, np.sqrt(40 / width))
            self.scores_ = np.abs(self._learn(weighted_l1, start, inputs, codes, owners))
            self._keep_best(KEPT_WEIGHT * self.scores_.max())
            return self
        projecting = self.mode == "projection"
        count = (
            (self.n_features or len(self.classes_))
            if projecting
            else max(len(self.classes_), MIN_AXES)
        )
        whitening = _whitening(inputs)
        white = inputs @ whitening
        start = _class_axes(white, codes, count)
        self.components_ = self._learn(projected, start, white, codes, owners) @ whitening.T
        self.scores_ = np.linalg.norm(self.components_, axis=0)
        if projecting:
            self.selected_ = np.argsort(-self.scores_, kind="stable")
        else:
            self._keep_best(self.scores_.mean())
            self.selected_ = _rebuilding(inputs, self.components_, len(self.selected_))
        return self

    def _learn(
        self,
        metric: Metric,
        start: np.ndarray,
        inputs: np.ndarray,
        codes: np.ndarray,
        owners: np.ndarray | None,
    ) -> np.ndarray:
        """Set `penalty_`, and return the parameters learned with it from all rows."""
        penalties = np.array(PENALTIES if self.penalty == "auto" else [self.penalty])
        folds = make_folds(FOLDS, codes, owners) if self.penalty == "auto" else []
        seen = np.ones((1 + len(folds), len(inputs)), bool)  # the first models see every row
        for mask, (_, held_out) in zip(seen[1:], folds, strict=True):
            mask[held_out] = False
        rng = check_random_state(self.random_state)
        strangers = _strangers(owners, codes)
        problem = _Problem(metric, inputs.astype(np.float32), codes, strangers, seen, rng)
        models = problem.ascend(start.astype(np.float32), penalties, self.n_steps)
        best = problem.validate(models, self.n_steps // 3 + 1).argmax() if folds else 0
        self.penalty_ = float(penalties[best])
        return models[0, best].astype(np.float64)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The kept columns, or the projected rows."""
        if self.mode != "projection":
            return super().transform(X)
        return rescale(self._new_rows(X), self.offset_, self.scale_) @ self.components_.T

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        check_is_fitted(self)
        names = super().get_feature_names_out(input_features)
        if self.mode != "projection":
            return names
        return np.array([f"nca{i}" for i in range(len(self.components_))], dtype=object)

    @available_if(lambda self: self.mode != "projection")
    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """The kept columns in their old places, with zeros between."""
        return super().inverse_transform(X)


def weighted_l1(weights: np.ndarray, anchors: np.ndarray, references: np.ndarray) -> Distances:
    """`sum(w² |a - b|)`. All models share the gaps, which are most of the work."""
    width = anchors.shape[1]
    gaps = (anchors[:, None] - references).reshape(-1, width)
    np.abs(gaps, out=gaps)
    distances = weights.reshape(-1, width) ** 2 @ gaps.T

    def gradient(slopes: np.ndarray) -> np.ndarray:
        return 2 * weights * (slopes.reshape(-1, len(gaps)) @ gaps).reshape(weights.shape)

    return distances.reshape(*weights.shape[:-1], len(anchors), -1), gradient


def projected(matrix: np.ndarray, anchors: np.ndarray, references: np.ndarray) -> Distances:
    """`|A (a - b)|²`."""
    rows = np.vstack([anchors, references])
    images = (matrix.reshape(-1, rows.shape[1]) @ rows.T).reshape(*matrix.shape[:-1], -1)
    a, b = np.split(images, [len(anchors)], axis=-1)
    distances = (a**2).sum(axis=-2)[..., None] + (b**2).sum(axis=-2)[..., None, :] - 2 * a.mT @ b

    def gradient(slopes: np.ndarray) -> np.ndarray:
        at_anchors = a * slopes.sum(axis=-1)[..., None, :] - b @ slopes.mT
        at_references = b * slopes.sum(axis=-2)[..., None, :] - a @ slopes
        pulls = np.concatenate([at_anchors, at_references], axis=-1)
        return 2 * (pulls.reshape(-1, len(rows)) @ rows).reshape(matrix.shape)

    return distances, gradient


def _whitening(inputs: np.ndarray) -> np.ndarray:
    """A matrix that decorrelates the columns, without which ascent misses the faint directions.

    They come out with a deviation of a fifth, about that of a column scaled by its range.
    """
    variances, axes = np.linalg.eigh(inputs.T @ inputs / len(inputs))
    return axes / np.sqrt(variances + (SHRINKAGE * variances.mean() or 1)) / 5


def _class_axes(inputs: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
    """The directions between class means, then principal axes, sized to leave neighbours soft."""
    means = np.array([inputs[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
    spread = inputs.T @ inputs / len(inputs)
    axes = np.linalg.eigh(means.T @ means + spread / 100)[1].T[::-1][:count]
    return axes * np.sqrt(5 / (np.sum(axes @ spread * axes) or 1))


def _rebuilding(inputs: np.ndarray, matrix: np.ndarray, count: int) -> np.ndarray:
    """Greedily, the columns from which ridge regression best gives `inputs @ matrix.T`."""
    gram = inputs.T @ inputs
    unexplained = gram @ matrix.T
    gram[np.diag_indices_from(gram)] += REBUILD_RIDGE * gram.diagonal().mean() or 1
    variances, factor = gram.diagonal().copy(), np.zeros((count, len(gram)))
    chosen: list[int] = []
    for step in range(count):
        best = int(((unexplained**2).sum(axis=1) / variances - np.isinf(variances)).argmax())
        chosen.append(best)
        deviation = np.sqrt(variances[best])
        factor[step] = (gram[best] - factor[:step, best] @ factor[:step]) / deviation
        unexplained -= np.outer(factor[step], unexplained[best] / deviation)
        variances -= factor[step] ** 2
        variances[best] = np.inf
    return np.array(chosen)


def _strangers(owners: np.ndarray | None, codes: np.ndarray) -> np.ndarray:
    """A number for each row, such that only rows with different numbers may be neighbours.

    A class that a single group holds has to find its neighbours inside that group.
    """
    alone = -1 - np.arange(len(codes))
    if owners is None:
        return alone
    holders = np.bincount(np.unique([codes, owners], axis=1)[0])
    return np.where(holders[codes] > 1, owners, alone)


@dataclass(frozen=True)
class _Problem:
    """One model for each mask of `seen` (masks, rows) and each penalty, all on the same samples."""

    metric: Metric
    inputs: np.ndarray
    codes: np.ndarray
    owners: np.ndarray
    seen: np.ndarray
    rng: np.random.RandomState

    def ascend(self, start: np.ndarray, penalties: np.ndarray, steps: int) -> np.ndarray:
        """Parameters shaped (masks, penalties, *start.shape), by Adam at a falling rate."""
        models = np.tile(start, (len(self.seen), len(penalties), *[1] * start.ndim))
        decay = 2 * penalties.astype(np.float32).reshape(-1, *[1] * start.ndim)
        shares = (self.seen / (ANCHORS * self.seen.mean(axis=1, keepdims=True))).astype(np.float32)
        mean, square = np.zeros_like(models), np.zeros_like(models)
        rate = RATE * float(np.sqrt(np.mean(start**2)))
        for step in range(1, steps + 1):
            anchors, chances, same, gradient_of = self._sample(models)
            right = np.vecdot(chances, same)[..., None]
            slopes = chances * (right - same) * shares[:, None, anchors, None]
            gradient = gradient_of(slopes) - decay * models
            mean += 0.1 * (gradient - mean)
            square += max(0.01, 1 / step) * (gradient**2 - square)
            models += rate * (1 - step / (steps + 1)) * mean / (np.sqrt(square) + 1e-8)
        return models

    def validate(self, models: np.ndarray, steps: int) -> np.ndarray:
        """For each penalty, how many held-out anchors have a nearest neighbour of their class."""
        totals = np.zeros(models.shape[1])
        for _ in range(steps):
            anchors, chances, same, _ = self._sample(models)
            right = same[np.arange(ANCHORS), chances.argmax(axis=-1)]
            totals += (right * ~self.seen[:, None, anchors]).sum(axis=(0, 2))
        return totals

    def _sample(
        self, models: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        """Anchors, their chances of picking each reference, which are right, and the gradient."""
        anchors = self.rng.randint(len(self.inputs), size=ANCHORS)
        references = np.unique(self.rng.randint(len(self.inputs), size=REFERENCES))
        distances, gradient_of = self.metric(models, self.inputs[anchors], self.inputs[references])
        allowed = self.owners[anchors, None] != self.owners[references]
        allowed = allowed & self.seen[:, None, None, references]
        distances += FAR * ~allowed
        # The floor keeps clear of subnormal numbers, which are many times slower.
        chances = np.exp(np.maximum(distances.min(axis=-1, keepdims=True) - distances, -30))
        chances *= allowed / chances.sum(axis=-1, keepdims=True)
        same = self.codes[anchors, None] == self.codes[references]
        return anchors, chances, same.astype(np.float32), gradient_of
