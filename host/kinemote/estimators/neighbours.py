"""Nearest neighbours by Manhattan distance, several times faster than through SciPy."""

from collections.abc import Iterator

import numpy as np
from sklearn.utils import gen_batches

BLOCK_BYTES = 210_000  # three such blocks stay in the L2 cache
LANES = 16  # float32 values in a cache line


def manhattan(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Distances shaped (len(a), len(b)) between float32 rows.

    `|x - y|` is `2 max(x, y) - x - y`, so a pair costs one maximum and one BLAS sum. NumPy is
    fastest on two arrays of one shape, so a block of `a` slides round `b`, a diagonal at a time.
    """
    count = len(b)
    ring = _aligned(b[np.arange(count + len(a)) % count])
    twos = np.full(ring.shape[1], 2, np.float32)
    shifts = count // 2 + 1 if a is b else count  # symmetry gives the other half
    distances = np.zeros((len(a), count), np.float32)
    for block in _blocks(a):
        part, maxima = _aligned(a[block]), _aligned(a[block])
        size = len(part)
        diagonals = np.zeros((count, size), np.float32)
        for start, sums in enumerate(diagonals[:shifts], block.start):
            np.maximum(part, ring[start : start + size], out=maxima).dot(twos, out=sums)
        for row, sums in enumerate(diagonals.T, block.start):
            turn = row % count
            distances[row, turn:], distances[row, :turn] = (
                sums[: count - turn],
                sums[count - turn :],
            )
    if a is b:
        distances = np.where(distances == 0, distances.T, distances)
    distances -= a.sum(axis=1)[:, None]
    distances -= b.sum(axis=1)
    return distances


def mean_gap(rows: np.ndarray, others: np.ndarray, distances: np.ndarray, k: int) -> np.ndarray:
    """Each column's mean absolute difference between a row and its `k` nearest `others`.

    If `others` is `rows`, no row is its own neighbour.
    """
    itself = int(others is rows)  # a row is nearest to itself, and adds nothing to the sum
    count = min(k + itself, len(others))
    total = np.zeros(rows.shape[1])
    for block in _blocks(rows):
        nearest = np.argpartition(np.ascontiguousarray(distances[block]), count - 1)[:, :count]
        ones = np.ones(len(nearest), np.float32)
        for neighbours in nearest.T:
            gaps = others[neighbours]
            gaps -= rows[block]
            total += ones @ np.abs(gaps, out=gaps)
    return total / (max(1, count - itself) * len(rows))


def _blocks(rows: np.ndarray) -> Iterator[slice]:
    """Slices of near-equal size, since a short last block would cost as many calls as the rest."""
    pieces = max(rows.nbytes // BLOCK_BYTES, len(rows) // 1024) + 1
    return gen_batches(len(rows), -(-len(rows) // pieces))


def _aligned(rows: np.ndarray) -> np.ndarray:
    """A copy padded with zero columns, so that each row starts on a cache line."""
    width = rows.shape[1] + -rows.shape[1] % LANES
    memory = np.zeros(len(rows) * width + LANES, np.float32)
    skip = -memory.ctypes.data // memory.itemsize % LANES
    copy = memory[skip : skip - LANES].reshape(-1, width)
    copy[:, : rows.shape[1]] = rows
    return copy
