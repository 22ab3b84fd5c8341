"""What a model is trained on. Recordings and feature tables differ only behind this interface."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any, ClassVar, Self

import numpy as np

from kinemote.data import Dataset, FeatureTable
from kinemote.data.sensor import SensorSpec
from kinemote.evaluation.runs import RecordingRun, Run, TableRun
from kinemote.model.augmentation import Augmentation
from kinemote.model.columns import TableSpec
from kinemote.model.features import Bank, Feature, feature_bank
from kinemote.model.model import Model
from kinemote.model.program import run_windows
from kinemote.model.windows import UNLABELLED, Windows
from kinemote.support.errors import KinemoteError
from kinemote.support.progress import Progress
from kinemote.training.background import made_up_background, made_up_rhythms
from kinemote.training.decisions import HeldOut, Scorer, Tuning, novelty_threshold, tune
from kinemote.training.decoys import MADE_UP_ORIGIN, decoy_windows
from kinemote.training.examples import Examples
from kinemote.training.search.budget import DEFAULT, Cost
from kinemote.training.sensing import gravity_directions
from kinemote.training.splits import Split, deal, split_recordings, too_little
from kinemote.training.window_examples import MadeUp, in_content_order, window_examples
from kinemote_codegen.ops import Channel, Samples

USUAL_STEPS = 64
"""The default budget's time and heap are for windows of this many working steps, and grow."""

USUAL_CLASSES, HEAP_PER_CLASS, MAX_FURTHER_HEAP = 7, 350, 2560
"""Each class past the usual number adds to the default heap, up to 18.5 KB in all."""

BACKGROUND_ROOM = 1.25
"""How much the default tables and time grow when unlabelled time is learnt, as for counting."""

HEAP_BESIDE_COUNTER = {3: 16_600, 6: 15_500}
"""By channels, what a counter and the fault check leave of 24 KB."""

MAX_REPLAY = 8000
"""Windows replayed per fold. Past that many, they are sampled in runs of `REPLAY_RUN`."""

REPLAY_RUN = 400

REPLAYED_RHYTHMS = 400
"""Made-up rhythms that are replayed too. They are drawn apart from the decoys."""

MIN_STREAMED_SHARE = 0.25
"""If a stream has fewer labelled windows than this share of training's, those are replayed."""

Stream = tuple[Windows, Iterator[np.ndarray]]
"""Consecutive windows, and their samples in blocks."""


@dataclass(frozen=True, eq=False)
class TrainingSet[DataT: (Dataset, FeatureTable)](ABC):
    """Items (recordings or rows) and the `labels` to learn from them."""

    data: DataT
    labels: tuple[str, ...]

    for_board: ClassVar[bool]
    """Whether the model reads a sensor, and so is held to a board's budget."""

    def __getitem__(self, keep: np.ndarray) -> Self:
        return replace(self, data=self.data.subset(keep))

    @property
    @abstractmethod
    def windows(self) -> Windows:
        """The windows that show one of the `labels`."""

    @property
    @abstractmethod
    def bank(self) -> Bank:
        """The features to choose from."""

    @property
    @abstractmethod
    def steady(self) -> np.ndarray:
        """Which classes last long enough to be smoothed."""

    @abstractmethod
    def split(self, rng: np.random.Generator) -> tuple[Self, Split]:
        """The same data, perhaps cut into more items, and those dealt into parts."""

    @abstractmethod
    def examples(self, seed: int, progress: Progress) -> Examples:
        """Every feature of every window to learn from."""

    @abstractmethod
    def stream(self, rng: np.random.Generator | None) -> Stream:
        """Windows as a board would meet them, altered as on another day if there is an `rng`."""

    @abstractmethod
    def expectations(self) -> dict[str, Any]:
        """The fields of a `Model` that follow from the data."""

    @abstractmethod
    def run(self, model: Model, rng: np.random.Generator | None) -> Run[DataT]:
        """`model` on this data, which is altered as on another day if there is an `rng`."""

    def samples(self, windows: Windows, rng: np.random.Generator | None) -> Iterator[np.ndarray]:
        """The windows' samples in blocks, altered as on another day if there is an `rng`."""
        return (block.samples() for block in windows.blocks())

    @property
    def has_background(self) -> bool:
        """Whether motion that is none of the classes is learnt too."""
        return False

    @property
    def default_cost(self) -> Cost:
        """The limits that hold for a board unless the user sets others."""
        stretch = max(1, Channel(self.bank.samples.all, 0).size / USUAL_STEPS)
        further = min(HEAP_PER_CLASS * max(len(self.labels) - USUAL_CLASSES, 0), MAX_FURTHER_HEAP)
        heap_bytes = (DEFAULT.heap_bytes + further) * stretch
        return Cost(DEFAULT.table_bytes, DEFAULT.cycles * stretch, heap_bytes)

    @property
    def untuned(self) -> Tuning:
        """A tuning that costs as much as the one that `tune` will give."""
        return Tuning()

    def tune(self, split: Split, scorers: Sequence[Scorer], seed: int) -> Tuning:
        """Set rejection, smoothing and confidence. Each scorer lacked one of `split.usable`."""
        held = self.held_out(split, scorers, seed)
        wearers = len(set(self.data.wearers)) if split.kind == "wearers" else 1
        threshold = novelty_threshold(scorers[0], held, self.steady, wearers)
        return tune(scorers[0], held, self.steady, threshold)

    def held_out(self, split: Split, scorers: Sequence[Scorer], seed: int) -> HeldOut:
        """Replay each part through the scorer that did not see it."""
        rng = None if split.kind == "wearers" else np.random.default_rng(seed)
        results, truths, spans = [], [], []
        for number, (part, scorer) in enumerate(zip(split.usable, scorers, strict=True)):
            windows, blocks = self[split.parts == part].stream(rng)
            values = [scorer.scores, scorer.novelty]
            results += [run_windows(values, self.bank.samples, block) for block in blocks]
            truths.append(windows.codes)
            spans.append(windows.cuts["span"] * len(scorers) + number)
        both = np.hstack(results)
        return HeldOut(both[:-1], both[-1], np.concatenate(truths), np.concatenate(spans))


@dataclass(frozen=True, eq=False)
class RecordingSet(TrainingSet[Dataset]):
    """Recordings at the sensor's rate. Spans of other labels than `labels` are not learnt.

    With `unlabelled_is_background`, time outside all spans is learnt as none of the classes. So
    are made-up stillness and aimless motion, then and when there is only one class.
    """

    spec: SensorSpec
    shortest: tuple[int, ...]
    augmentation: Augmentation
    unlabelled_is_background: bool = False

    for_board = True

    @cached_property
    def windows(self) -> Windows:
        cut = Windows.labelled(self.data.recordings, self.spec, self.labels, self.shortest)
        return cut[cut.codes >= 0]

    @property
    def bank(self) -> Bank:
        return feature_bank(self.spec)

    @property
    def has_background(self) -> bool:
        return self.unlabelled_is_background or len(self.labels) == 1

    @property
    def default_cost(self) -> Cost:
        usual = super().default_cost
        if not self.unlabelled_is_background:
            return usual
        heap_bytes = min(usual.heap_bytes, HEAP_BESIDE_COUNTER[self.spec.channels])
        return Cost(BACKGROUND_ROOM * usual.table_bytes, BACKGROUND_ROOM * usual.cycles, heap_bytes)

    @property
    def has_gravity(self) -> bool:
        return self.data.recordings[0].has_gravity

    @property
    def steady(self) -> np.ndarray:
        return np.array(self.shortest) == self.spec.window

    def split(self, rng: np.random.Generator) -> tuple[Self, Split]:
        sizes = np.bincount(self.windows.codes, minlength=len(self.labels))
        if sizes.min() < 2:
            raise too_little(self.labels[sizes.argmin()], self.spec.window / self.spec.rate_hz)
        shortest = dict(zip(self.labels, self.shortest, strict=True))
        pieces, split = split_recordings(self.data.recordings, shortest, self.spec.window, rng)
        return replace(self, data=replace(self.data, recordings=pieces)), split

    def examples(self, seed: int, progress: Progress) -> Examples:
        windows = self.windows
        if self.unlabelled_is_background:
            windows = windows.with_unlabelled(self.data.recordings, len(self.labels))
        windows, made_up, classes = in_content_order(windows), None, len(self.labels)
        if self.has_background:
            samples = made_up_background(windows, classes, self.spec, self.has_gravity)
            made_up = MadeUp(samples, classes)
        examples = window_examples(windows, self.spec, self.augmentation, progress, made_up)
        known = windows[windows.codes < classes]
        decoys = decoy_windows(known, self.spec, self.augmentation, self.has_gravity)
        examples = examples.with_decoys(decoys)
        return examples.with_last_as_background() if made_up else examples

    def stream(self, rng: np.random.Generator | None) -> Stream:
        windows = Windows.streamed(self.data.recordings, self.spec, self.labels, self.shortest)
        if len(windows) > MAX_REPLAY:
            runs = np.arange(len(windows)) // REPLAY_RUN
            windows = windows[runs % ceil(len(windows) / MAX_REPLAY) == 0]
        labelled = np.count_nonzero(windows.codes >= 0)
        if labelled < MIN_STREAMED_SHARE * min(len(self.windows), MAX_REPLAY):
            windows = self.windows[:MAX_REPLAY]
        if self.unlabelled_is_background:
            cuts = windows.cuts.copy()
            cuts["code"][cuts["span"] == UNLABELLED] = len(self.labels)
            windows = replace(windows, cuts=cuts)
        return windows, self.samples(windows, rng)

    def held_out(self, split: Split, scorers: Sequence[Scorer], seed: int) -> HeldOut:
        novelties = [scorer.novelty for scorer in scorers]
        rhythms = made_up_rhythms(self.spec, self.has_gravity, REPLAYED_RHYTHMS, seed=1)
        foreign = run_windows(novelties, self.bank.samples, rhythms)
        held = super().held_out(split, scorers, seed)._replace(foreign=foreign)
        if self.has_background:
            return held
        samples, origins = decoy_windows(
            self.windows, self.spec, self.augmentation, self.has_gravity
        )
        parts = np.where(origins == MADE_UP_ORIGIN, -1, split.parts[origins])
        turned = [
            run_windows([novelty], self.bank.samples, samples[parts == part])
            for part, novelty in zip(split.usable, novelties, strict=True)
        ]
        return held._replace(turned=np.hstack(turned))

    def samples(self, windows: Windows, rng: np.random.Generator | None) -> Iterator[np.ndarray]:
        if rng is None:
            return super().samples(windows, rng)
        return (self.augmentation.apply(block, self.spec, rng) for block in windows.blocks())

    def expectations(self) -> dict[str, Any]:
        oriented = self.has_gravity and not self.augmentation.any_orientation
        return {
            "input": self.spec,
            "has_gravity": self.has_gravity,
            "gravity": gravity_directions(self.windows) if oriented else (),
            "shortest": self.shortest,
        }

    def run(self, model: Model, rng: np.random.Generator | None) -> RecordingRun:
        return RecordingRun(model, self.data, rng)


@dataclass(frozen=True, eq=False)
class TableSet(TrainingSet[FeatureTable]):
    """A table's rows, all with one of the `labels`."""

    spec: TableSpec

    for_board = False

    @cached_property
    def windows(self) -> Windows:
        return Windows.of_table(self.data, self.spec, self.labels)

    @property
    def bank(self) -> Bank:
        samples = Samples(1, len(self.spec.names), 0)
        columns = enumerate(self.spec.names)
        return Bank(samples, tuple(Feature(name, name, samples[i]) for i, name in columns))

    @property
    def steady(self) -> np.ndarray:
        return np.zeros(len(self.labels), bool)

    def split(self, rng: np.random.Generator) -> tuple[Self, Split]:
        names = [self.labels[code] for code in self.windows.codes]
        sizes = Counter(names)
        if sizes[rarest := min(self.labels, key=sizes.__getitem__)] < 2:
            raise KinemoteError(
                f"There are too few rows of {rarest!r} to train on and still score: each class "
                "needs three. Add rows, or leave it out with --classes."
            )
        classes = [{name} for name in names]
        split = deal("wearers", self.data.wearers, classes, rng)
        return self, split if split.usable else deal("rows", range(len(names)), classes, rng)

    def examples(self, seed: int, progress: Progress) -> Examples:
        raw, codes = self.windows.counts.T.astype(np.int32), self.windows.codes
        return Examples.scaled(self.bank, raw, codes, np.arange(len(codes)), np.bincount(codes))

    def stream(self, rng: np.random.Generator | None) -> Stream:
        windows = self.windows[:: 1 + len(self.windows) // MAX_REPLAY]
        return windows, self.samples(windows, rng)

    def expectations(self) -> dict[str, Any]:
        return {"input": self.spec}

    def run(self, model: Model, rng: np.random.Generator | None) -> TableRun:
        return TableRun(model, self.data, self.spec)
