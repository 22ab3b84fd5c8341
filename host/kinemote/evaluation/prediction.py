"""`predict`: what a board would say of some data."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Unpack, overload

from kinemote.data import Dataset, ReadKeywords, ReadOptions
from kinemote.data.inputs import Data
from kinemote.evaluation.counts import CountedSet
from kinemote.evaluation.counts import sets as counted_sets
from kinemote.evaluation.events import Firing, firings
from kinemote.evaluation.runs import RecordingRun, open_run
from kinemote.model.model import Model, as_model
from kinemote.model.prediction import Prediction
from kinemote.support.errors import KinemoteError
from kinemote.support.progress import Progress, silent
from kinemote.support.signatures import keywords_of


class Rows[Row](list[Row]):
    """A list, with the reader's `notes` on the data that it came from."""

    def __init__(self, rows: Iterable[Row], notes: list[str]) -> None:
        super().__init__(rows)
        self.notes = notes


class Kind(NamedTuple):
    """One kind of row that `predict` can give. `name` is its key in JSON."""

    name: str
    columns: tuple[str, ...]
    open: Callable[[Model, Data, ReadOptions, Progress], Any]
    rows: Callable[[Any], Iterable[Any]]


_WINDOWS = Kind("predictions", Prediction._fields, open_run, lambda run: run.predictions(raw=False))
_KINDS = {
    "raw": _WINDOWS._replace(rows=lambda run: run.predictions(raw=True)),
    "events": Kind("events", Firing._fields, RecordingRun.open, firings),
    "sets": Kind("sets", CountedSet._fields, RecordingRun.open, counted_sets),
}


def chosen_kind(**flags: bool) -> Kind:
    """The kind of row that the one flag which is set asks for; with none, smoothed windows."""
    chosen = [name for name, is_set in flags.items() if is_set]
    if len(chosen) > 1:
        raise KinemoteError(f"--{chosen[0]} and --{chosen[1]} give different rows. Choose one.")
    return _KINDS[chosen[0]] if chosen else _WINDOWS


def open_for(model: Model, data: Data, options: ReadOptions, progress: Progress) -> Dataset:
    """Read recordings, check that the model can take them, and bring them to its rate.

    Their labels are not used, so they need not be settled.
    """
    return RecordingRun.open(model, data, replace(options, needs_labels=False), progress).data


@overload
def predict(
    model: Model | str | Path,
    data: Data,
    *,
    events: Literal[True],
    progress: Progress = ...,
    **reading: Unpack[ReadKeywords],
) -> Rows[Firing]: ...


@overload
def predict(
    model: Model | str | Path,
    data: Data,
    *,
    sets: Literal[True],
    progress: Progress = ...,
    **reading: Unpack[ReadKeywords],
) -> Rows[CountedSet]: ...


@overload
def predict(
    model: Model | str | Path,
    data: Data,
    *,
    raw: bool = ...,
    progress: Progress = ...,
    **reading: Unpack[ReadKeywords],
) -> Rows[Prediction]: ...


@keywords_of(ReadOptions)
def predict(
    model: Model | str | Path,
    data: Data,
    *,
    raw: bool = False,
    events: bool = False,
    sets: bool = False,
    progress: Progress = silent,
    **reading: Unpack[ReadKeywords],
) -> Rows[Any]:
    """Give a `(file, start_s, end_s, label, confidence)` for each window of `data`.

    Args:
        model: A model, or the path of its file.
        data: A path, a `Recording`, a list of either, or what `read` gives. It needs no labels.
        raw: Give each window's best class, with no smoothing and no `unknown`.
        events: Give a `(file, time_s, label, confidence)` for each event that fires instead.
        sets: Give a `(file, start_s, end_s, label, count)` for each counted set instead.
        progress: Called with the task, the steps done and the steps in all.
        reading: The fields of `ReadOptions`, such as `rate=100`.

    Returns:
        A list. Its `notes` say what the reader left out or changed.

    Example:
        rows = kinemote.predict("model.json", "walk.csv")
        print(rows[0].label, rows.notes)
    """
    return predicted(
        chosen_kind(raw=raw, events=events, sets=sets),
        model,
        data,
        ReadOptions(**reading),
        progress,
    )


def predicted(
    kind: Kind, model: Model | str | Path, data: Data, options: ReadOptions, progress: Progress
) -> Rows[Any]:
    run = kind.open(as_model(model), data, replace(options, needs_labels=False), progress)
    return Rows(kind.rows(run), run.notes())
