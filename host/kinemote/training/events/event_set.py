"""Recordings with events in them, as a training set."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed

from kinemote.evaluation.event_matching import TrueEvent
from kinemote.model.features import Bank
from kinemote.model.features.events import event_bank
from kinemote.model.program import BLOCK_VALUES, run_windows
from kinemote.model.windows import Windows
from kinemote.support.progress import Progress
from kinemote.training.decisions import Scorer, Tuning
from kinemote.training.events.bursts import burst_seconds
from kinemote.training.events.firing import EventTuning, Firing, Replayed, best_firing, calibrated
from kinemote.training.events.sampling import Sampler
from kinemote.training.events.splits import split_in_time
from kinemote.training.events.stream import Stream
from kinemote.training.examples import Examples
from kinemote.training.novelty import USUAL_NOVELTY
from kinemote.training.search.budget import Cost
from kinemote.training.splits import PARTS, Split, deal
from kinemote.training.training_set import RecordingSet
from kinemote.training.window_examples import outside_classes

ROWS_PER_SPAN, MIN_ROWS, MAX_ROWS = 50, 2000, 11_000
"""The windows that are drawn for each labelled span, and their bounds."""

MIN_EVENT_WEIGHT = 0.2
"""However many steady classes and kinds of background there are, events weigh this share."""

MAX_BACKGROUND_WEIGHT = 3
"""All background weighs as much as this many events. More would blur one event with another."""

TRIAL_SHARPNESS = 0.5
"""No two falls are alike, so their kernel is wider than a gesture's."""

STREAM_SAMPLES, MAX_ROUNDS = 400_000, 5
"""Few recordings are joined in several orders, with other filler, up to this many samples."""

MAX_REPLAY_S = 3600
"""The most recorded time that is replayed for each fold."""

TAIL_S = 0.4
"""In tuning, a take ends this long after its motion, however loosely it was cut."""

TRIAL_QUIET_S = 8.0
"""The length, for its quiet time, of an event that comes in long trials."""

HEAP_BYTES, TABLE_BYTES = 22_800, 12_000
"""With the check for a stuck sensor, the heap stays under 24 KB."""

CYCLES_PER_SECOND, CYCLES_PER_HOP = 2_000_000, 60_000
"""Of a Pico's 2%, what the firmware leaves for the model, and what it takes for each hop."""

COUNTER_CYCLES, COUNTER_BYTES = 130_000, 6500
"""What is left free for a counter of repetitions."""


@dataclass(frozen=True, eq=False)
class EventSet(RecordingSet):
    """`events` maps each event class to the seconds of its burst, if it comes in long trials."""

    events: Mapping[str, float | None] = field(default_factory=dict)
    max_rows: int = MAX_ROWS

    @property
    def codes(self) -> tuple[int, ...]:
        """The event classes, as indices into `labels`."""
        return tuple(code for code, label in enumerate(self.labels) if label in self.events)

    @property
    def bank(self) -> Bank:
        return event_bank(self.spec)

    @property
    def has_background(self) -> bool:
        return True

    @property
    def steady(self) -> np.ndarray:
        return super().steady & ~np.isin(np.arange(len(self.labels)), self.codes)

    @property
    def default_cost(self) -> Cost:
        cycles = CYCLES_PER_SECOND * self.spec.hop / self.spec.rate_hz - CYCLES_PER_HOP
        if self.unlabelled_is_background:  # which says that some classes are counted
            return Cost(TABLE_BYTES, cycles - COUNTER_CYCLES, HEAP_BYTES - COUNTER_BYTES)
        return Cost(TABLE_BYTES, cycles, HEAP_BYTES)

    @property
    def untuned(self) -> Tuning:
        return EventTuning(firing=Firing(self.codes, None if self.has_trials else USUAL_NOVELTY))

    @property
    def has_trials(self) -> bool:
        return any(self.events.values())

    @property
    def has_few_wearers(self) -> bool:
        """Whether a model that lacks one wearer says little of the model that has them all."""
        return len(set(self.data.wearers)) < PARTS

    def expectations(self) -> dict[str, Any]:
        return super().expectations() | {"events": self.codes}

    def split(self, rng: np.random.Generator) -> tuple[Self, Split]:
        """As for activities, but the search divides few wearers' recordings in time."""
        whole, split = super().split(rng)
        if split.kind == "recordings" or (not self.has_few_wearers and split.kind == "wearers"):
            return whole, split
        pieces, parts = split_in_time(self.data.recordings, self.events, self.spec.window)
        classes = [{span.label for span in piece.spans} & set(self.labels) for piece in pieces]
        divided = deal(split.kind, parts.tolist(), classes, rng)
        if not divided.usable:
            return whole, split
        return replace(self, data=replace(self.data, recordings=pieces)), divided

    def examples(self, seed: int, progress: Progress) -> Examples:
        rng, classes = np.random.default_rng(seed), len(self.labels)
        samples = sum(len(recording.signal) for recording in self.data.recordings)
        rounds = int(np.clip(STREAM_SAMPLES // samples, 1, MAX_ROUNDS))
        stream = Stream.of(self.data.recordings, self.labels, self.events, rounds, rng)
        brief = np.flatnonzero(np.array(self.shortest) < self.spec.window)
        sampler = Sampler(stream, self.spec, classes, tuple(brief.tolist()))
        spans = sum(len(recording.spans) for recording in self.data.recordings)
        rows = max(ROWS_PER_SPAN * spans, samples // self.spec.hop, MIN_ROWS)
        draws = sampler.draw(min(rows, self.max_rows), rng)
        raw = self._features(sampler, draws, seed, progress)
        kept = self._unlike_steady_classes(draws, raw)
        codes, origins = draws["code"][kept], sampler.owners(draws[kept])
        examples = Examples.scaled(self.bank, raw[:, kept], codes, origins, np.bincount(codes))
        sharpness = TRIAL_SHARPNESS if self.has_trials else 1
        examples = replace(examples, events=self.codes, sharpness=sharpness)
        return _weighted(examples.with_last_as_background())

    def tune(self, split: Split, scorers: Sequence[Scorer], seed: int) -> Tuning:
        streams = self.replayed(split, scorers, seed)
        firing, _ = best_firing(self.codes, self.lengths, streams)
        tuning = super().tune(split, scorers, seed)
        return EventTuning(**vars(tuning), firing=calibrated(firing, streams))

    def replayed(
        self, split: Split, scorers: Sequence[Scorer], seed: int, seconds: float = MAX_REPLAY_S
    ) -> list[Replayed]:
        """Up to `seconds` of each usable part, through the scorer that did not see it."""
        jobs = (
            delayed(self._replay)(split.parts == part, scorer, seed, seconds)
            for part, scorer in zip(split.usable, scorers, strict=True)
        )
        return Parallel(-1, prefer="threads")(jobs)

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each event class's usual length, in hops."""
        bursts = burst_seconds(self.data.recordings, self.events)
        seconds = [
            TRIAL_QUIET_S if self.events[label] else np.median(bursts[label])
            for label in self.labels
            if label in self.events
        ]
        return np.array(seconds) * self.spec.rate_hz / self.spec.hop

    def _replay(self, held: np.ndarray, scorer: Scorer, seed: int, seconds: float) -> Replayed:
        rng, rate = np.random.default_rng(seed), self.spec.rate_hz
        recordings = self.data.subset(held).recordings
        recorded = sum(recording.seconds for recording in recordings)
        count = min(len(recordings), math.ceil(len(recordings) * seconds / recorded))
        chosen = [recordings[number] for number in rng.permutation(len(recordings))[:count]]
        # Few takes are replayed several times, with other filler, for a steadier choice.
        rounds = int(np.clip(seconds // (6 * recorded), 1, MAX_ROUNDS))
        stream = Stream.of(chosen, self.labels, self.events, rounds, rng)
        windows = Windows.consecutive(self.spec.counts(stream.signal), self.spec, self.spec.window)
        values = [*map(scorer.scores.part, self.codes), scorer.novelty]
        blocks = self.samples(windows, rng if self.has_few_wearers else None)
        rows = np.hstack([run_windows(values, self.bank.samples, block) for block in blocks])
        events = stream.events
        tails = events["last"] + TAIL_S * rate
        tight = np.minimum(events["stop"], tails)
        ends_s = np.where(events["trial"], events["stop"], tight) / rate
        truth = map(
            TrueEvent, events["start"] / rate, ends_s, events["code"].tolist(), ends_s, strict=True
        )
        times_s = (windows.cuts["start"] + windows.size) / rate
        alone = len(set(self.data.wearers)) == 1
        return Replayed(rows[:-1], rows[-1], times_s, list(truth), self.has_trials, alone, rounds)

    def _features(
        self, sampler: Sampler, draws: np.ndarray, seed: int, progress: Progress
    ) -> np.ndarray:
        """The whole bank for the drawn windows, shaped (features, windows)."""
        bank = self.bank
        values = [feature.value for feature in bank.features]
        blocks = np.array_split(draws, math.ceil(len(draws) * bank.samples.size / BLOCK_VALUES))

        def measure(number: int, block: np.ndarray) -> np.ndarray:
            rng = np.random.default_rng([seed, number])
            return run_windows(values, bank.samples, sampler.samples(block, self.augmentation, rng))

        jobs = (delayed(measure)(number, block) for number, block in enumerate(blocks))
        parts = []
        for part in Parallel(-1, prefer="threads", return_as="generator")(jobs):
            parts.append(part)
            progress("Computing features", len(parts), len(blocks))
        return np.hstack(parts)

    def _unlike_steady_classes(self, draws: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """Which windows to keep: background must not compete with a class that looks the same."""
        steady = np.setdiff1d(np.arange(len(self.labels)), self.codes)
        kept = np.ones(len(draws), bool)
        if steady.size:
            own = np.isin(draws["code"], steady)
            doubtful = (draws["code"] == len(self.labels)) & ~draws["near"]
            codes = steady.searchsorted(draws["code"][own])
            kept[doubtful] = outside_classes(raw[:, doubtful], raw[:, own], codes, len(steady))
        return kept


def _weighted(examples: Examples) -> Examples:
    """The examples with sizes that favour the events. A class weighs by the root of its size."""
    is_event = np.isin(np.arange(len(examples.sizes)), examples.events)
    roots = np.sqrt(examples.sizes)
    wanted = roots[~is_event].sum() * MIN_EVENT_WEIGHT / (1 - MIN_EVENT_WEIGHT)
    roots[is_event] *= max(1, wanted / roots[is_event].sum())
    background = roots[examples.classes :]
    background *= min(1, MAX_BACKGROUND_WEIGHT * roots[is_event].mean() / background.sum())
    return replace(examples, sizes=roots**2)
