"""A model with data that it can take. Recordings and tables differ only behind `Run`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from kinemote.data import Dataset, FeatureTable, ReadOptions
from kinemote.data.inputs import Data, at_rate, opened, quoted
from kinemote.data.sensor import SensorSpec
from kinemote.evaluation.replay import Replay, replay
from kinemote.model.augmentation import Augmentation
from kinemote.model.columns import TableSpec
from kinemote.model.model import Model
from kinemote.model.prediction import Prediction
from kinemote.model.windows import Windows
from kinemote.support.errors import KinemoteError
from kinemote.support.progress import Progress


@dataclass(frozen=True, eq=False)
class Run[DataT: (Dataset, FeatureTable)](ABC):
    model: Model
    data: DataT

    def subset(self, keep: np.ndarray) -> Self:
        """The same model on some of the recordings or rows."""
        return replace(self, data=self.data.subset(keep))

    def whole_files(self, marked: np.ndarray) -> np.ndarray:
        """The `marked` items, and any others that come from the same recorded file."""
        return marked

    @abstractmethod
    def labelled(self) -> Windows:
        """The windows that have one label throughout, of the model's or not."""

    @abstractmethod
    def predictions(self, raw: bool) -> Iterator[Prediction]:
        """One for each window. With `raw`, nothing is smoothed or rejected."""

    def samples(self, windows: Windows) -> np.ndarray:
        """What the model is given for these windows."""
        return windows.samples()

    def notes(self) -> list[str]:
        """What a user must know of the data, once the model has been run over it."""
        return list(self.data.notes)

    def as_worn(self) -> Replay | None:
        """What a board would say of `samples` throughout, if it could meet such data."""
        return None


@dataclass(frozen=True, eq=False)
class RecordingRun(Run[Dataset]):
    """The recordings are at the model's rate. With an `rng`, they are altered as on another day."""

    rng: np.random.Generator | None = None

    @classmethod
    def open(cls, model: Model, data: Data, options: ReadOptions, progress: Progress) -> Self:
        """Read data, check that the model can take it, and bring it to the model's rate."""
        sensor = model.sensor
        found = read_for(model, data, options, progress)
        if not isinstance(found, Dataset):
            raise KinemoteError(
                "The data is a table of features, and the model takes sensor recordings. "
                "Give recordings, or train a model on the table."
            )
        for recording in found.recordings:
            model.check(recording)
        recordings, notes = at_rate(found.recordings, sensor.rate_hz), list(found.notes)
        short = dict.fromkeys(r.source for r in recordings if len(r.signal) < min(model.shortest))
        if short:
            notes.append(f"Too short for a window, wholly or between gaps: {quoted(short, 5)}.")
        return cls(model, Dataset(recordings, list(dict.fromkeys(notes))))

    def whole_files(self, marked: np.ndarray) -> np.ndarray:
        sources = np.array([recording.source for recording in self.data.recordings])
        return np.isin(sources, sources[marked])

    def labelled(self) -> Windows:
        model = self.model
        return Windows.labelled(self.data.recordings, model.sensor, model.labels, model.shortest)

    def samples(self, windows: Windows) -> np.ndarray:
        if self.rng is None:
            return windows.samples()
        return Augmentation().apply(windows, self.model.sensor, self.rng)

    @cached_property
    def replay(self) -> Replay:
        """What a board would say throughout the unaltered recordings."""
        return replay(self.model, self.data.recordings)

    def notes(self) -> list[str]:
        faults = np.flatnonzero(self.replay.outputs.get("fault", 0))
        faulty = self.replay.cuts["recording"][faults]
        if not faulty.size:
            return super().notes()
        files = dict.fromkeys(self.data.recordings[number].source for number in faulty)
        note = f"The sensor was stuck or saturated in {faulty.size} windows, of {quoted(files, 5)}."
        return [*super().notes(), note]

    def as_worn(self) -> Replay:
        if self.rng is None:
            return self.replay
        return replay(self.model, self.data.recordings, self.samples)

    def predictions(self, raw: bool) -> Iterator[Prediction]:
        played, sensor = self.replay, self.model.sensor
        cuts = played.cuts
        bounds = [cuts["start"], cuts["start"] + sensor.window]
        starts, ends = (np.clip(bounds, cuts["low"], cuts["high"]) - cuts["low"]) / sensor.rate_hz
        labels, percents = self.model.shown_labels(played.outputs), played.confidence
        if raw:
            labels = [self.model.labels[code] for code in played.outputs["choice"]]
            percents = played.outputs["raw_confidence"]
        columns = (part.tolist() for part in (cuts["recording"], starts, ends, percents))
        for label, number, start, end, percent in zip(labels, *columns, strict=True):
            recording = self.data.recordings[number]
            start_s, end_s = recording.start_s + start, recording.start_s + end
            yield Prediction(recording.source, start_s, end_s, label, percent / 100)


@dataclass(frozen=True, eq=False)
class TableRun(Run[FeatureTable]):
    spec: TableSpec

    def labelled(self) -> Windows:
        return Windows.of_table(self.data, self.spec, self.model.labels)

    def predictions(self, raw: bool) -> Iterator[Prediction]:
        rows = self.spec.counts(self.data)[:, None]
        codes, percents = self.model.program.run(["choice", "raw_confidence"], [rows]).values()
        for row, (code, percent) in enumerate(zip(codes.tolist(), percents.tolist(), strict=True)):
            yield Prediction("", row, row + 1, self.model.labels[code], percent / 100)


def read_for(
    model: Model, data: Data, options: ReadOptions, progress: Progress
) -> Dataset | FeatureTable:
    """Read `data`, leaving out a gyroscope that the model does not use."""
    if isinstance(model.input, SensorSpec) and model.input.channels == 3:
        options = replace(options, gyro=False)
    return opened(data, options, progress)


def open_run(model: Model, data: Data, options: ReadOptions, progress: Progress) -> Run[Any]:
    """Read `data` as the kind that the model was trained on."""
    if not isinstance(model.input, TableSpec):
        return RecordingRun.open(model, data, options, progress)
    found = opened(data, options, progress)
    if not isinstance(found, FeatureTable):
        raise KinemoteError(
            "The data is sensor recordings. The model was trained on a table of features that "
            "another program computed, and takes only such tables. Give one, or train on the "
            "recordings."
        )
    return TableRun(model, found, model.input)
