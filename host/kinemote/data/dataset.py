"""What reading gives: recordings or a feature table. Both are lists of items with a wearer."""

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kinemote.data.recording import Recording


@dataclass(frozen=True, eq=False)
class Dataset:
    """Recordings, and what the user must be told about reading them."""

    recordings: list[Recording]
    notes: list[str] = field(default_factory=list)

    @property
    def wearers(self) -> list[str]:
        """Who each recording is from; empty where the data does not say."""
        return [recording.subject or "" for recording in self.recordings]

    @property
    def classes(self) -> list[str]:
        """The labels that occur, in order of appearance."""
        return list(dict.fromkeys(s.label for r in self.recordings for s in r.spans))

    @property
    def set_aside(self) -> NDArray[np.bool_]:
        """Which recordings the layout marks as test data."""
        return np.array([recording.is_test for recording in self.recordings], bool)

    def subset(self, keep: NDArray[np.bool_]) -> Self:
        return replace(self, recordings=list(compress(self.recordings, keep)))


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """Features computed elsewhere: `values` has shape (rows, names), with NaN where missing.

    `is_test` marks the test rows of a layout that has an official split.
    """

    values: NDArray[np.float64]
    names: list[str]
    labels: NDArray[np.str_] | None = None
    subjects: NDArray[np.str_] | None = None
    is_test: NDArray[np.bool_] | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def wearers(self) -> list[str]:
        """Who each row is from; empty where the table does not say."""
        return [""] * len(self.values) if self.subjects is None else self.subjects.tolist()

    @property
    def classes(self) -> list[str]:
        """The labels that occur, in order of appearance."""
        if self.labels is None:
            return []
        return [label for label in dict.fromkeys(self.labels.tolist()) if label]

    @property
    def set_aside(self) -> NDArray[np.bool_]:
        """Which rows the layout marks as test data."""
        return np.zeros(len(self.values), bool) if self.is_test is None else self.is_test

    def subset(self, keep: NDArray[np.bool_]) -> Self:
        names = ("values", "labels", "subjects", "is_test")
        columns = {name: getattr(self, name) for name in names}
        return replace(self, **{name: c[keep] for name, c in columns.items() if c is not None})
