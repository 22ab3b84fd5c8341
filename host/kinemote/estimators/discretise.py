"""Supervised discretisation by minimum description length (Fayyad and Irani, 1993)."""

import math

import numpy as np
from scipy.special import xlogy


def count_log_table(rows: int) -> np.ndarray:
    """`n log2 n` for n up to `rows`. Counts c that sum to n hold `t[n] - t[c].sum()` bits."""
    counts = np.arange(rows + 1)
    return xlogy(counts, counts) / np.log(2)


def discretise(X: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each value's bin number, shaped (features, rows). Missing values get a bin of their own."""
    table = count_log_table(len(X))
    classes = np.arange(codes.max() + 1)[:, None]
    bins = np.empty(X.shape[::-1], np.intp)
    for column, numbers in zip(np.ascontiguousarray(X.T), bins, strict=True):
        order = np.argsort(column)
        known = order[: len(order) - np.count_nonzero(np.isnan(column))]
        cuts = _cuts(column[known], codes[known] == classes, table)
        numbers[:] = len(cuts) + 1
        numbers[known] = np.repeat(np.arange(len(cuts) + 1), np.diff([0, *cuts, len(known)]))
    return bins


def _cuts(values: np.ndarray, is_class: np.ndarray, table: np.ndarray) -> list[int]:
    """The positions in sorted `values` at which a new bin starts."""
    if len(values) < 2:
        return []
    ends = np.append(np.flatnonzero(values[1:] != values[:-1]), len(values) - 1)
    totals = np.insert(is_class.cumsum(axis=1)[:, ends], 0, 0, axis=1)  # (classes, positions)
    positions = np.insert(ends + 1, 0, 0)
    cuts, spans = [], [(0, len(ends))]
    while spans:
        low, high = spans.pop()
        whole = totals[:, high] - totals[:, low]
        present = np.flatnonzero(whole)
        if high - low < 2 or len(present) < 2:
            continue
        whole, rows = whole[present], positions[high] - positions[low]
        below = totals[present, low + 1 : high] - totals[present, low, None]
        above = whole[:, None] - below
        sizes = positions[low + 1 : high] - positions[low]
        bits_below = table[sizes] - table[below].sum(axis=0)
        bits_above = table[rows - sizes] - table[above].sum(axis=0)
        best = int(np.argmin(bits_below + bits_above))
        bits = table[rows] - table[whole].sum()
        cost = (
            np.log2(high - low - 1)  # the possible cuts, as Weka's CFS counts them
            + math.log2(3 ** len(present) - 2)
            - len(present) * bits / rows
            + np.count_nonzero(below[:, best]) * bits_below[best] / sizes[best]
            + np.count_nonzero(above[:, best]) * bits_above[best] / (rows - sizes[best])
        )
        if bits - bits_below[best] - bits_above[best] > max(cost, 0):
            middle = low + 1 + best
            cuts.append(positions[middle])
            spans += [(low, middle), (middle, high)]
    return sorted(cuts)
