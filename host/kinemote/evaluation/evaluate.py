"""`evaluate`: choosing what of some data is fair to score, and scoring it."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from kinemote.data import Dataset, FeatureTable, ReadKeywords, ReadOptions
from kinemote.data.inputs import Data, Names, worn_by
from kinemote.evaluation.copies import without_copies
from kinemote.evaluation.fingerprint import fitted_on
from kinemote.evaluation.runs import Run, open_run, read_for
from kinemote.evaluation.scores import Evaluation, score
from kinemote.model.model import Model, as_model
from kinemote.support.progress import Progress, silent
from kinemote.support.signatures import keywords_of

_ALL_FITTED = (
    "The model was fitted to all of this data, so the score says nothing of new data. "
    "Record more, or train with --test-subjects."
)
_NO_FINGERPRINT = (
    "This model does not record what it was fitted to. If that includes this data, the score is "
    "too high; training again lets `evaluate` tell."
)


@keywords_of(ReadOptions)
def evaluate(
    model: Model | str | Path,
    data: Data,
    *,
    subjects: Names | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadKeywords],
) -> Evaluation:
    """Score a model on the labelled parts of `data`.

    Copies count once, and what the model was fitted to is scored apart.

    Args:
        model: A model, or the path of its file.
        data: A path, a `Recording`, a list of either, or what `read` gives.
        subjects: Score only these wearers. Otherwise, if the data's layout sets some of it aside
            for testing, only that is scored.
        progress: Called with the task, the steps done and the steps in all.
        reading: The fields of `ReadOptions`, such as `rate=100`.

    Example:
        scores = kinemote.evaluate("model.json", "recordings", subjects=["ann"])
        print(scores.accuracy, scores.streaming.false_changes)
    """
    model, options = as_model(model), ReadOptions(**reading)
    found = without_copies(_chosen(read_for(model, data, options, progress), subjects))
    run = open_run(model, found, options, progress)
    if not model.fingerprint:
        return _scored(run, _NO_FINGERPRINT)
    fitted = run.whole_files(fitted_on(model.fingerprint, found))
    if not fitted.any():
        return _scored(run)
    windows = run.labelled()
    recordings = windows[windows.codes >= 0].cuts["recording"]
    fitted_windows = fitted[recordings]
    if fitted_windows.all():
        return replace(_scored(run, _ALL_FITTED), on_training_data=True)
    if not fitted_windows.any():
        return _scored(run.subset(~fitted))
    apart = replace(score([run.subset(fitted)], []), on_training_data=True)
    note = f"The model was fitted to {apart.windows} of the windows, which are scored apart."
    return replace(_scored(run.subset(~fitted), note), fitted=apart)


def _chosen(data: Dataset | FeatureTable, subjects: Names | None) -> Any:
    if subjects is not None:
        return data.subset(worn_by(data, subjects))
    if data.set_aside.any():
        notes = [*data.notes, "Scored on what the data sets aside for testing."]
        return replace(data.subset(data.set_aside), notes=notes)
    return data


def _scored(run: Run[Any], *notes: str) -> Evaluation:
    scores = score([run], notes)
    return replace(scores, notes=run.notes() + scores.notes)
