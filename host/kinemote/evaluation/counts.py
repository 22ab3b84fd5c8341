"""The sets that a model counts, and how they compare with the true ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

from kinemote.data import label_key
from kinemote.data.recording import Recording
from kinemote.evaluation.runs import RecordingRun
from kinemote.support.errors import KinemoteError

WHOLE_SHARE = 0.95
"""A true count is scored only if the recordings hold this much of its time."""


class CountedSet(NamedTuple):
    """A set of repetitions, or a walk's steps. Times are from the start of the file."""

    file: str
    start_s: float
    end_s: float
    label: str
    count: int  # type: ignore[assignment]  # hides tuple.count, as the column must have this name


@dataclass(frozen=True)
class Match:
    """A labelled set, its `repetitions` if the data gives them, and the sets `found` in it.

    The one that overlaps it most comes first.
    """

    label: str
    repetitions: int | None
    found: list[CountedSet]

    @property
    def error(self) -> int:
        """By how much the first set found is over the true count."""
        return (self.found[0].count if self.found else 0) - (self.repetitions or 0)

    @property
    def total(self) -> int:
        return sum(found.count for found in self.found)


@dataclass(frozen=True)
class SetScores:
    """How some labelled sets were found, named and counted. Shares are None without sets to score.

    A set is `split` if several were found in it. `exact` and `within_one` judge the main one of
    those, and `mean_error` their sum, as a share of the true count. All three are over the sets
    `with_true_counts`, and a missed set counts as zero. `seconds_each` is the median time of a
    counted repetition.
    """

    sets: int
    found: int
    split: int
    named_right: float | None
    counted: int
    seconds_each: float | None
    with_true_counts: int
    exact: float | None
    within_one: float | None
    mean_error: float | None

    @classmethod
    def of(cls, matches: Sequence[Match]) -> SetScores:
        known = [(match, match.repetitions) for match in matches if match.repetitions is not None]
        main = [match.found[0] for match in matches if match.found]
        paces = [(found.end_s - found.start_s) / found.count for found in main]
        return cls(
            sets=len(matches),
            found=len(main),
            split=sum(len(match.found) > 1 for match in matches),
            named_right=_mean([bool(m.found) and m.found[0].label == m.label for m in matches]),
            counted=sum(match.total for match in matches),
            seconds_each=median(paces) if paces else None,
            with_true_counts=len(known),
            exact=_mean([match.error == 0 for match, _ in known]),
            within_one=_mean([abs(match.error) <= 1 for match, _ in known]),
            mean_error=_mean([abs(match.total - true) / true for match, true in known if true]),
        )


@dataclass(frozen=True)
class CountScores:
    """Scores over all sets and by class. `false_sets` overlap no span of a counted class."""

    overall: SetScores
    classes: dict[str, SetScores]
    false_sets: int
    matches: list[Match]

    def as_dict(self) -> dict[str, Any]:
        classes = {label: asdict(scores) for label, scores in self.classes.items()}
        return asdict(self.overall) | {"false_sets": self.false_sets, "classes": classes}


def sets(run: RecordingRun) -> Iterator[CountedSet]:
    """The sets that a board would report. One that is open when its recording ends, ends there."""
    model, sensor = run.model, run.model.sensor
    if not model.counted:
        raise KinemoteError("This model counts nothing. Train one with --count to get sets.")
    cuts, outputs = run.replay.cuts, run.replay.outputs
    is_last = np.diff(cuts["recording"], append=-1) != 0
    for window in np.flatnonzero(
        (outputs["set_label"] > 0) & (is_last | (outputs["set_done"] > 0))
    ):
        recording = run.data.recordings[cuts["recording"][window]]
        now = cuts["start"][window] - cuts["low"][window] + sensor.window
        start_s, end_s = (
            recording.start_s + int(now - outputs[name][window]) / sensor.rate_hz
            for name in ("set_start", "set_end")
        )
        label = model.labels[outputs["set_label"][window] - 1]
        yield CountedSet(recording.source, start_s, end_s, label, int(outputs["set_count"][window]))


def score_counts(runs: Sequence[RecordingRun]) -> CountScores | None:
    """Pool the runs' sets into one score, or give None if their models count nothing."""
    model = runs[0].model
    if not model.counted:
        return None
    codes = sorted({code for run in runs for code in run.model.counted})
    labels = {label_key(model.labels[code]): model.labels[code] for code in codes}
    matches, false_sets = [], 0
    for run in runs:
        files, found = defaultdict(list), defaultdict(list)
        for recording in run.data.recordings:
            files[recording.source].append(recording)
        for counted in sets(run):
            found[counted.file].append(counted)
        for source, recordings in files.items():
            own, unmatched = _matched(_true_sets(recordings, labels), found[source])
            matches += own
            false_sets += unmatched
    by_class = {label: [m for m in matches if m.label == label] for label in labels.values()}
    classes = {label: SetScores.of(own) for label, own in by_class.items() if own}
    return CountScores(SetScores.of(matches), classes, false_sets, matches)


class _TrueSet(NamedTuple):
    start_s: float
    end_s: float
    label: str
    repetitions: int | None


def _true_sets(recordings: Sequence[Recording], labels: dict[str, str]) -> list[_TrueSet]:
    """One file's true counts of the counted classes, and their spans that have none."""
    held = np.array([(r.start_s, r.start_s + r.seconds) for r in recordings])
    counts = [
        _TrueSet(start_s, end_s, labels[label_key(label)], repetitions)
        for label, start_s, end_s, repetitions in sorted(
            {c for r in recordings for c in r.true_counts}
        )
        if label_key(label) in labels
        and _overlaps(held, start_s, end_s).sum() >= WHOLE_SHARE * (end_s - start_s)
    ]
    bounds = _bounds(counts)
    spans = [
        _TrueSet(r.start_s + start / r.rate_hz, r.start_s + stop / r.rate_hz, labels[key], None)
        for r in recordings
        for label, start, stop in r.spans
        if (key := label_key(label)) in labels
    ]
    return counts + [
        span
        for span in spans
        if _overlaps(bounds, span.start_s, span.end_s).sum() < (span.end_s - span.start_s) / 2
    ]


def _matched(truth: list[_TrueSet], found: list[CountedSet]) -> tuple[list[Match], int]:
    """Give each set found to the true set that it overlaps most, and count those left over."""
    bounds, unmatched = _bounds(truth), 0
    given: list[list[tuple[float, CountedSet]]] = [[] for _ in truth]
    for counted in found:
        overlaps = _overlaps(bounds, counted.start_s, counted.end_s)
        if overlaps.any():
            given[int(overlaps.argmax())].append((overlaps.max(), counted))
        else:
            unmatched += 1
    return [
        Match(true.label, true.repetitions, [counted for _, counted in sorted(own, reverse=True)])
        for true, own in zip(truth, given, strict=True)
    ], unmatched


def _bounds(truth: Sequence[_TrueSet]) -> np.ndarray:
    return np.array([(true.start_s, true.end_s) for true in truth]).reshape(-1, 2)


def _overlaps(bounds: np.ndarray, start_s: float, end_s: float) -> np.ndarray:
    """The seconds that each row of (start, end) shares with this stretch."""
    starts, ends = bounds[:, 0], bounds[:, 1]
    overlaps = np.minimum(ends, end_s) - np.maximum(starts, start_s)
    return overlaps.clip(0)


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
