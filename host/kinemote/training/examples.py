"""The table that learning works on: every feature of the bank, for every training window."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from kinemote.estimators.discriminant import ClassMoments
from kinemote.estimators.kmeans import class_kmeans
from kinemote.model.features import Bank
from kinemote.model.program import BLOCK_VALUES, run_windows
from kinemote.training.decoys import MADE_UP_ORIGIN, DecoyWindows
from kinemote_codegen.ops import Rescale
from kinemote_codegen.ops.scalars import LIMIT

RANGE_DEVIATIONS = 3
"""A feature's range reaches this many deviations past the outermost classes' means."""

DECOY_WEIGHT = 0.1
"""What the decoys weigh, as a share of what all the classes do."""

MAX_CLUSTERS, ROWS_PER_CLUSTER = 8, 100
"""Background is too varied to be one class for selection and projection, so it is clustered."""

_ROWS_FOR_SPREAD = 1000


class Decoys(NamedTuple):
    """Rows and their origins, as in `Examples`, of motion that is none of the classes."""

    values: NDArray[np.int16]
    origins: np.ndarray

    def foreign(self, columns: list[int]) -> np.ndarray:
        """These columns' means, over the rows that owe nothing to the recordings."""
        return self.values[np.ix_(self.origins == MADE_UP_ORIGIN, columns)].mean(axis=0)


@dataclass(frozen=True, eq=False)
class Examples:
    """`values` (rows, features) are in 11 bits, as `Rescale` gives them with `lows` and `spans`.

    Each row has its class's code and the number of the recording or table row that it came from.
    `sizes` counts each class's real windows, which altered copies do not add to. The last
    `clusters` of the codes are kinds of background: motion that is none of the user's classes.
    `decoys` stand for the activities that were not recorded. They are among the rows, as the only
    cluster, if the examples are `decoyed`.
    `events` are the codes of the classes that fire once. `sharpness` scales a kernel's.
    """

    bank: Bank
    lows: np.ndarray
    spans: np.ndarray
    values: NDArray[np.int16]
    codes: np.ndarray
    origins: np.ndarray
    sizes: np.ndarray
    clusters: int = 0
    decoys: Decoys | None = None
    decoyed: bool = False
    events: tuple[int, ...] = ()
    sharpness: float = 1

    @classmethod
    def scaled(
        cls, bank: Bank, raw: np.ndarray, codes: np.ndarray, origins: np.ndarray, sizes: np.ndarray
    ) -> Self:
        """Fit each feature's range so that it holds the bulk of every class."""
        members = class_columns(raw, codes, len(sizes))
        means, deviations = np.array([(m.mean(1), m.std(1)) for m in members]).transpose(1, 0, 2)
        low = np.maximum((means - RANGE_DEVIATIONS * deviations).min(0), raw.min(1))
        high = np.minimum((means + RANGE_DEVIATIONS * deviations).max(0), raw.max(1))
        margin = (high - low) / 8
        lows = np.floor(low - margin).clip(-(2**15), 2**15 - 1).astype(int)
        spans = np.ceil(high + margin - lows).clip(Rescale.MIN_SPAN, 2**16 - 1).astype(int)
        rescale = Rescale(tuple(feature.value for feature in bank.features), lows, spans)
        values = np.empty(raw.shape[::-1], np.int16)
        for rows in gen_batches(len(values), max(1, BLOCK_VALUES // len(raw))):
            values[rows] = rescale.run(raw[:, rows]).T
        return cls(bank, lows, spans, values, codes, origins, sizes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: np.ndarray) -> Self:
        """These rows. A cluster of background that has none among them is dropped."""
        codes = self.codes[rows]
        kept = np.bincount(codes, minlength=len(self.sizes)) > 0
        kept[: self.classes] = True
        return replace(
            self,
            values=self.values[rows],
            codes=(np.cumsum(kept) - 1)[codes],
            origins=self.origins[rows],
            sizes=self.sizes[kept],
            clusters=int(kept[self.classes :].sum()),
        )

    def with_decoys(self, windows: DecoyWindows) -> Self:
        every = self.gather(range(len(self.bank.features))).all
        values = run_windows([every], self.bank.samples, windows.samples).T.astype(np.int16)
        return replace(self, decoys=Decoys(values, windows.origins))

    def with_decoys_as_background(self, most: int) -> Self:
        """These and the `most` decoys of their recordings, unless they have a background."""
        if self.clusters or not self.decoys:
            return self
        own = np.flatnonzero(np.isin(self.decoys.origins, np.append(self.origins, MADE_UP_ORIGIN)))
        own = own[:: math.ceil(len(own) / most)]
        return replace(
            self,
            values=np.vstack([self.values, self.decoys.values[own]]),
            codes=np.append(self.codes, np.full(len(own), len(self.sizes))),
            origins=np.append(self.origins, self.decoys.origins[own]),
            sizes=np.append(self.sizes, (DECOY_WEIGHT * np.sqrt(self.sizes).sum()) ** 2),
            clusters=1,
            decoyed=True,
        )

    def for_bank(self, bank: Bank) -> Self:
        """The same rows, with only the features of a smaller `bank`."""
        columns = [self.bank.columns[feature.name] for feature in bank.features]
        lows, spans, values = self.lows[columns], self.spans[columns], self.values.take(columns, 1)
        decoys = self.decoys and self.decoys._replace(values=self.decoys.values.take(columns, 1))
        return replace(self, bank=bank, lows=lows, spans=spans, values=values, decoys=decoys)

    def sample(self, rows: int) -> Self:
        """About that many rows at most, evenly spread, and taken from the largest classes."""
        return self if len(self) <= rows else self[spread(self.codes, rows)]

    def columns(self, columns: Sequence[int]) -> np.ndarray:
        """These columns as an operation's outputs: a row for each, and a column per example."""
        return self.values.take(columns, axis=1).T.astype(np.int32, order="C")

    def unscaled(self, columns: list[int]) -> np.ndarray:
        """Like `columns`, in the features' own units. Values stay clipped to their ranges."""
        shares = (self.columns(columns) + LIMIT) / (2 * LIMIT)
        return self.lows[columns, None] + shares * self.spans[columns, None]

    @property
    def classes(self) -> int:
        """How many classes the user has."""
        return len(self.sizes) - self.clusters

    @property
    def outputs(self) -> int:
        """How many scores a classifier gives: one per class, and one for any background."""
        return self.classes + min(self.clusters, 1)

    @property
    def targets(self) -> np.ndarray:
        """Each row's right output. All the background clusters share the last."""
        return np.minimum(self.codes, self.classes)

    @property
    def is_decoy(self) -> np.ndarray:
        return self.decoyed & (self.codes == self.classes)

    def moments(self, rows: np.ndarray) -> ClassMoments:
        """Of `rows`, one for each example. The decoys' scatter would drown the classes' own."""
        return ClassMoments(rows, self.codes, self.weights, self.is_decoy)

    def with_last_as_background(self) -> Self:
        """These examples, with their last class divided into clusters of background."""
        last = len(self.sizes) - 1
        rows = np.flatnonzero(self.codes == last)
        count = int(np.clip(len(rows) // ROWS_PER_CLUSTER, 1, MAX_CLUSTERS))
        background = self.values[rows].astype(np.float32)
        centres = class_kmeans(background, np.zeros(len(rows)), count).astype(np.float32)
        found = (background @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        _, clusters, members = np.unique(found, return_inverse=True, return_counts=True)
        codes = self.codes.copy()
        codes[rows] = last + clusters
        sizes = np.concatenate([self.sizes[:last], self.sizes[last] * members / len(rows)])
        return replace(self, codes=codes, sizes=sizes, clusters=len(members))

    @property
    def target_weights(self) -> dict[int, float]:
        """`class_weights` by output. The background's is the mean over its rows."""
        weights = {code: self.class_weights[code] for code in range(self.classes)}
        if self.clusters:
            weights[self.classes] = float(self.weights[self.codes >= self.classes].mean())
        return weights

    @cached_property
    def class_weights(self) -> dict[int, float]:
        """Per row. A class weighs by the root of its size, so a rare one is not ignored."""
        rows = np.bincount(self.codes, minlength=len(self.sizes))
        weights = np.sqrt(self.sizes) / np.maximum(rows, 1)
        return dict(enumerate((weights * len(self) / (weights @ rows)).tolist()))

    @property
    def weights(self) -> np.ndarray:
        return np.array(list(self.class_weights.values()))[self.codes]

    def gather(self, columns: Sequence[int]) -> Rescale:
        """The operation that gives these columns of `values`."""
        features = tuple(self.bank.features[column].value for column in columns)
        return Rescale(features, self.lows[list(columns)], self.spans[list(columns)])


def spread(codes: np.ndarray, rows: int) -> np.ndarray:
    """The indices of about `rows` rows, with one cap for every class."""
    sizes = np.sort(np.bincount(codes))
    caps = (rows - np.cumsum(sizes) + sizes) / np.arange(len(sizes), 0, -1)
    cap = max(int(caps.max()), 8)
    members = (np.flatnonzero(codes == code) for code in np.unique(codes))
    chosen = [own[np.linspace(0, len(own) - 1, min(cap, len(own)), dtype=int)] for own in members]
    return np.sort(np.concatenate(chosen))


def class_columns(raw: np.ndarray, codes: np.ndarray, classes: int) -> Iterator[np.ndarray]:
    """For each class, enough of its columns of `raw` to give their mean and spread."""
    for code in range(classes):
        own = np.flatnonzero(codes == code)
        yield raw[:, own[:: 1 + len(own) // _ROWS_FOR_SPREAD]].astype(np.float32)
