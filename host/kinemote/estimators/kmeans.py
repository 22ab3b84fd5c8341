"""K-means inside each class, which leaves no class without centres."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_random_state

from .base import Seed

MAX_STEPS = 10
ROWS_PER_CENTRE = 64  # more rows than this cost time and barely move a centre


def class_kmeans(X: ArrayLike, y: ArrayLike, n_centres: int, random_state: Seed = 0) -> np.ndarray:
    """Centres shaped (centres, features), class after class in the order of `np.unique(y)`.

    Each class gets one, and the rest go by the square root of class size. So there are
    `n_centres` in all, but no fewer than classes and no more than rows.
    """
    rng = check_random_state(random_state)
    rows = np.asarray(X, dtype=np.float64)
    _, codes, sizes = np.unique(np.asarray(y), return_inverse=True, return_counts=True)
    shares = np.ones_like(sizes)
    for _ in range(min(n_centres, len(rows)) - len(sizes)):
        shares[np.argmax((shares < sizes) * np.sqrt(sizes) / (shares + 0.5))] += 1
    centres = []
    for code, share in enumerate(shares.tolist()):
        members = rng.permutation(np.flatnonzero(codes == code))[: share * ROWS_PER_CENTRE]
        centres.append(_kmeans(rows[members], share, rng))
    return np.vstack(centres)


def _kmeans(rows: np.ndarray, count: int, rng: np.random.RandomState) -> np.ndarray:
    """Lloyd's steps from a k-means++ start.

    scikit-learn's `KMeans` sums in an order that depends on its threads, so one seed would not
    always give the same centres.
    """
    mean = rows.mean(axis=0)
    points = (rows - mean).astype(np.float32)
    centres = _spread_out(points, count, rng)
    ones, starts = np.ones(len(points), np.float32), np.arange(len(points) + 1)
    nearest = None
    for _ in range(MAX_STEPS):
        previous = nearest
        nearest = (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        if previous is not None and np.array_equal(previous, nearest):
            break
        sums = sparse.csc_array((ones, nearest, starts), shape=(count, len(points))) @ points
        sizes = np.bincount(nearest, minlength=count)[:, None]
        np.divide(sums, sizes, out=centres, where=sizes > 0)
    return centres + mean


def _spread_out(points: np.ndarray, count: int, rng: np.random.RandomState) -> np.ndarray:
    """The k-means++ start: each point is drawn by its squared distance from those drawn before.

    scikit-learn's checks of its arguments take longer than this whole function.
    """
    chosen = [rng.randint(len(points))]
    nearest = np.full(len(points), np.inf)
    while len(chosen) < count:
        nearest = np.minimum(nearest, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        totals = np.cumsum(nearest)
        chosen.append(int(totals.searchsorted(rng.random_sample() * totals[-1])))
    return points[chosen]
