"""Scores of predictions against the truth."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

CALIBRATION_BINS = 10


class ClassScore(NamedTuple):
    windows: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, eq=False)
class Confusion:
    """`counts[i, j]` windows of class i were taken for class j."""

    labels: tuple[str, ...]
    counts: np.ndarray

    @classmethod
    def of(cls, labels: tuple[str, ...], truth: np.ndarray, predicted: np.ndarray) -> Confusion:
        size = len(labels)
        return cls(
            labels, np.bincount(truth * size + predicted, minlength=size**2).reshape(size, -1)
        )

    @property
    def windows(self) -> int:
        return int(self.counts.sum())

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.windows)

    @property
    def classes(self) -> dict[str, ClassScore]:
        """The scores of each class that occurs in the truth."""
        totals = self.counts.sum(1).tolist(), self.counts.sum(0).tolist()
        rows = zip(self.labels, self.counts.diagonal().tolist(), *totals, strict=True)
        return {
            label: ClassScore(true, right / max(said, 1), right / true, 2 * right / (true + said))
            for label, right, true, said in rows
            if true
        }

    @property
    def macro_f1(self) -> float:
        return float(np.mean([score.f1 for score in self.classes.values()]))


def calibration_error(percent: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over equal bins of confidence."""
    bins = np.minimum(percent * CALIBRATION_BINS // 100, CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, percent / 100 - right)).sum() / len(right))


def false_changes(spans: np.ndarray, shown: np.ndarray) -> int:
    """How often the label changes between two windows of one span."""
    return int(np.count_nonzero((np.diff(spans) == 0) & (np.diff(shown) != 0)))


def first_right(spans: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each span, the number of its first right window, or infinity."""
    starts = np.flatnonzero(np.diff(spans, prepend=-1))
    return np.minimum.reduceat(np.where(right, np.arange(len(right)), np.inf), starts) - starts


def added_delay(spans: np.ndarray, raw_right: np.ndarray, right: np.ndarray) -> float:
    """The median hops by which smoothing puts off a span's first right label."""
    before, after = first_right(spans, raw_right), first_right(spans, right)
    caught = np.isfinite(before) & np.isfinite(after)
    delays = after[caught] - before[caught]
    return float(np.median(delays)) if delays.size else 0.0
