"""Scoring a model on labelled data: window by window, and as a wearer would see it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from kinemote.data import label_key
from kinemote.data.inputs import natural, quoted
from kinemote.evaluation import metrics
from kinemote.evaluation.counts import CountScores, score_counts
from kinemote.evaluation.events import EventScores, score_events
from kinemote.evaluation.metrics import Confusion
from kinemote.evaluation.replay import Replay
from kinemote.evaluation.runs import RecordingRun, Run
from kinemote.model.model import Model
from kinemote.model.prediction import UNKNOWN
from kinemote.model.windows import UNLABELLED, class_codes
from kinemote.support.errors import KinemoteError


@dataclass(frozen=True)
class Streaming:
    """Whole recordings, with smoothing and rejection, scored on the windows inside labelled spans.

    `raw_` figures are those of each window's best class. `foreign_rejected` is the share called
    unknown among windows whose label is none of the model's classes, if there are any.
    `unlabelled_shown` gives the share of `unlabelled_s` for which each label was shown.
    """

    windows: int
    accuracy: float
    unknown: float
    calibration_error: float
    false_changes: int
    raw_false_changes: int
    added_delay_s: float
    spans: int
    spans_caught: int
    raw_spans_caught: int
    foreign_rejected: float | None
    unlabelled_s: float
    unlabelled_shown: dict[str, float]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`accuracy`, `macro_f1` and `windows` are per window, before smoothing or rejection.

    Data that the model was fitted to is scored apart, in `fitted`. If there is no other, these are
    its scores, and `on_training_data` is true.
    """

    confusion: Confusion
    wearers: dict[str, Confusion]
    calibration_error: float
    streaming: Streaming | None
    events: EventScores | None
    events_only: bool
    counts: CountScores | None
    notes: list[str]
    replay: Replay | None = field(repr=False)
    fitted: Evaluation | None = None
    on_training_data: bool = False

    @property
    def accuracy(self) -> float:
        return self.confusion.accuracy

    @property
    def macro_f1(self) -> float:
        return self.confusion.macro_f1

    @property
    def windows(self) -> int:
        return self.confusion.windows

    @property
    def wearer_range(self) -> tuple[float, float] | None:
        """The lowest and highest accuracy of a wearer, if several were scored."""
        scores = [own.accuracy for own in self.wearers.values()]
        return (min(scores), max(scores)) if len(scores) > 1 else None

    def as_dict(self) -> dict[str, Any]:
        return {
            "events": self.events.as_dict() if self.events else None,
            "accuracy": self.accuracy,
            "macro_f1": self.macro_f1,
            "windows": self.windows,
            "calibration_error": self.calibration_error,
            "labels": self.confusion.labels,
            "confusion": self.confusion.counts.tolist(),
            "classes": {label: score._asdict() for label, score in self.confusion.classes.items()},
            "wearers": {wearer: own.accuracy for wearer, own in self.wearers.items()},
            "wearer_range": self.wearer_range,
            "streaming": asdict(self.streaming) if self.streaming else None,
            "counts": self.counts.as_dict() if self.counts else None,
            "on_training_data": self.on_training_data,
            "fitted": self.fitted.as_dict() if self.fitted else None,
            "notes": self.notes,
        }


def score(runs: Sequence[Run[Any]], notes: Sequence[str]) -> Evaluation:
    """Pool the runs, whose models have the same classes and window, into one evaluation."""
    model, notes = runs[0].model, list(notes)
    present = dict.fromkeys(label for run in runs for label in run.data.classes)
    if foreign := _foreign(model, list(present)):
        notes.append(
            f"Left out of the scores, as they are not the model's classes: {quoted(foreign)}."
        )
    parts = zip(*map(_classified, runs), strict=True)
    truth, predicted, percent, worn = map(np.concatenate, parts)
    if not len(truth):
        raise KinemoteError(
            "No labelled span of the model's classes is as long as its window of "
            f"{model.sensor.window / model.sensor.rate_hz:g} s. Give longer recordings."
        )
    # A model of events alone has no activity to show between them.
    steady = len(model.events) < len(model.labels)
    replays = [played for run in runs if steady and (played := run.as_worn())]
    played = Replay.joined(replays) if replays else None
    recording_runs = [run for run in runs if isinstance(run, RecordingRun)]
    return Evaluation(
        confusion=Confusion.of(model.labels, truth, predicted),
        wearers={
            name: Confusion.of(model.labels, truth[worn == name], predicted[worn == name])
            for name in sorted(set(filter(None, worn.tolist())), key=natural)
        },
        calibration_error=metrics.calibration_error(percent, predicted == truth),
        streaming=_streaming(played, model) if played else None,
        events=score_events(recording_runs) if recording_runs else None,
        events_only=not steady,
        counts=score_counts(recording_runs) if recording_runs else None,
        notes=notes,
        replay=played,
    )


def _classified(run: Run[Any]) -> tuple[np.ndarray, ...]:
    """The truth, best class, percent and wearer of each window of the model's classes."""
    windows = run.labelled()
    windows = windows[windows.codes >= 0]
    outputs = run.model.program.run(
        ["choice", "raw_confidence"], map(run.samples, windows.blocks())
    )
    return windows.codes, *outputs.values(), np.array(run.data.wearers)[windows.cuts["recording"]]


def _foreign(model: Model, present: Sequence[str]) -> list[str]:
    """The labels that are none of the model's classes. At least one label must be a class."""
    if not present:
        raise KinemoteError(
            "The data has no labels, so there is nothing to score against. Add a label column, "
            "or use `kinemote predict`."
        )
    codes = class_codes(model.labels)
    foreign = [label for label in present if codes[label_key(label)] < 0]
    if len(foreign) == len(present):
        raise KinemoteError(
            f"None of the data's labels ({quoted(present)}) is one of the model's "
            f"({quoted(model.labels)}). Rename them, or use `kinemote predict`."
        )
    return foreign


def _streaming(played: Replay, model: Model) -> Streaming | None:
    cuts, hop_s = played.cuts, model.sensor.hop / model.sensor.rate_hz
    rejected = played.outputs["decision"] == len(model.labels)
    known, foreign = cuts["code"] >= 0, (cuts["code"] < 0) & (cuts["span"] >= 0)
    if not known.any():
        return None
    truth, spans = cuts["code"][known], cuts["span"][known]
    raw, decided = played.outputs["choice"][known], played.shown[known]
    caught, raw_caught = (
        np.isfinite(metrics.first_right(spans, shown == truth)) for shown in (decided, raw)
    )
    names = (*model.labels, UNKNOWN)
    unlabelled = played.shown[cuts["span"] == UNLABELLED].tolist()
    return Streaming(
        windows=len(truth),
        accuracy=float(np.mean(decided == truth)),
        unknown=float(rejected[known].mean()),
        calibration_error=metrics.calibration_error(played.confidence[known], decided == truth),
        false_changes=metrics.false_changes(spans, decided),
        raw_false_changes=metrics.false_changes(spans, raw),
        added_delay_s=hop_s * metrics.added_delay(spans, raw == truth, decided == truth),
        spans=len(caught),
        spans_caught=int(caught.sum()),
        raw_spans_caught=int(raw_caught.sum()),
        foreign_rejected=float(rejected[foreign].mean()) if foreign.any() else None,
        unlabelled_s=hop_s * len(unlabelled),
        unlabelled_shown={
            names[code]: count / len(unlabelled)
            for code, count in Counter(unlabelled).most_common()
        },
    )
