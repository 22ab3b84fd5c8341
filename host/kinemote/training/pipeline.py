"""Training from end to end: hold out, search, fit, and score."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from kinemote.data import ReadKeywords, ReadOptions
from kinemote.data.inputs import Data, Names, opened
from kinemote.evaluation.copies import without_copies
from kinemote.evaluation.fingerprint import fingerprint
from kinemote.evaluation.scores import score
from kinemote.model.model import Model
from kinemote.support.boards.description import Board
from kinemote.support.boards.loading import as_board
from kinemote.support.errors import KinemoteError
from kinemote.support.progress import Progress, silent
from kinemote.support.signatures import keywords_of
from kinemote.training.advice import data_advice, score_advice
from kinemote.training.axes import compare_axes, without_gyro
from kinemote.training.classifiers import describe
from kinemote.training.comparison import baselines
from kinemote.training.extras import Extras, extras_for
from kinemote.training.options import AUTO, TrainOptions
from kinemote.training.preparation import held_for_testing, prepare
from kinemote.training.search.fitting import Design, Reserved, design, require_possible
from kinemote.training.search.shrinking import Fit
from kinemote.training.search.swarm import Outcome
from kinemote.training.summary import Summary, TrainedModel, Trial
from kinemote.training.training_set import TrainingSet
from kinemote.training.validation import Source, Validation, plan_validation
from kinemote_codegen.op import ProgramError
from kinemote_codegen.program import prove


@keywords_of(ReadOptions)
def train(
    data: Data,
    *,
    classes: Names | None = None,
    events: Names | None = None,
    count: Names | None = None,
    test_subjects: Names | None = None,
    window: float | None = None,
    model_rate: int | None = None,
    any_orientation: bool = False,
    keep_gyro: bool = False,
    board: Board | str = "pico",
    max_bytes: int | None = None,
    max_ms: float | None = None,
    selector: str = AUTO,
    features: int | None = None,
    classifier: str = AUTO,
    kernel: str = AUTO,
    centres: str = "kmeans",
    projection: str = AUTO,
    seed: int = 0,
    progress: Progress = silent,
    **reading: Unpack[ReadKeywords],
) -> TrainedModel:
    """Train a model on labelled data. The keywords are the options of `kinemote train`.

    Args:
        data: A path, a `Recording`, a list of either, or what `read` gives.
        classes: Learn only these labels.
        events: The classes that fire once, or "all" or "none". By default, those in short takes.
        count: Count the repetitions or steps of these classes, or of "all".
        test_subjects: Score on these wearers, and never train on them.
        window: The window's length in seconds.
        model_rate: The rate in Hz that the data and the sensor are converted to.
        any_orientation: For a sensor that may be worn any way up.
        keep_gyro: Use the gyroscope even if the accelerometer alone is as good.
        board: The board that `max_ms` is for.
        max_bytes: The most bytes of tables.
        max_ms: The most milliseconds a window.
        selector: How features are chosen. With "auto", as below, the search decides.
        features: How many features to select.
        classifier: The kind of classifier.
        kernel: RKELM's kernel.
        centres: How RKELM's centres are placed.
        projection: What the features pass through before a network.
        seed: The same seed and data give the same model.
        progress: Called with the task, the steps done and the steps in all.
        reading: The fields of `ReadOptions`, such as `rate=100`.

    Returns:
        The model. Its `summary` holds its scores on data that it was not fitted to.

    Example:
        model = kinemote.train("recordings", test_subjects=["ann"], max_ms=1.2)
        print(model.summary.evaluation.accuracy)
        model.save("model.json")
    """
    asked = TrainOptions.among(locals())
    board = as_board(asked.board)
    asked = replace(asked, board=board)  # a board file is read once
    found = opened(data, ReadOptions(**reading), progress)
    found = without_copies(found, held_for_testing(found, asked))
    with threadpool_limits(1):
        training_set, test = prepare(found, asked, board, progress)
    advice = data_advice(found, training_set.labels)
    fitted_to = fingerprint(found.subset(~held_for_testing(found, asked)))
    del found  # Only the resampled copy is needed from here on.
    # Candidates run side by side, and sums must not depend on the number of cores.
    with threadpool_limits(1):
        try:
            model = _train(training_set, test, asked, advice, progress)
        except ProgramError as error:
            raise KinemoteError(
                f"That model is too large for 32-bit arithmetic ({error}). Use fewer --features."
            ) from error
    return replace(model, fingerprint=fitted_to)


def _train(
    data: TrainingSet[Any],
    test: TrainingSet[Any] | None,
    options: TrainOptions,
    advice: list[str],
    progress: Progress,
) -> TrainedModel:
    board, seed = as_board(options.board), options.seed
    reserved = extras_for(data, options).cost()
    validation = plan_validation(data, test, seed, progress)
    settled = _designed(validation, options, reserved, progress)
    axes = compare_axes(validation, settled, options)
    if axes and axes.gyro_dropped:
        validation = without_gyro(validation)
        settled = _designed(validation, options, reserved, progress)
    folds, final = validation.folds, validation.final
    extras = extras_for(final.data, options)
    with ThreadPoolExecutor(1) as aside:
        plain = aside.submit(baselines, folds, validation.kind != "wearers", seed)
        sources = [final, *(fold.training for fold in folds if fold.training is not final)]
        fits = _fitted(settled, extras, sources, progress)
    (model, fit), runs = fits[0], []
    prove(op.all for op in model.program.plan.kept)
    for fold, (fold_model, _) in zip(folds, fits[-len(folds) :], strict=True):
        altering = None if validation.kind == "wearers" else np.random.default_rng(seed)
        runs.append(fold.test.run(fold_model, altering))
    evaluation = score(runs, data.data.notes)
    summary = Summary(
        evaluation=evaluation,
        held_out=validation.kind,
        method=validation.method,
        board=board,
        recipe=describe(fit.recipe),
        trials=_trials(settled.outcome, board),
        history=settled.outcome.history,
        baselines=plain.result(),
        axes=axes,
        advice=[*advice, *score_advice(data, evaluation, model.events), *extras.advice()],
    )
    return TrainedModel(**model.fields(), summary=summary)


def _designed(
    validation: Validation, options: TrainOptions, reserved: Reserved, progress: Progress
) -> Design:
    data, examples = validation.searched.data, validation.searched.examples
    require_possible(data, validation.final, options, reserved)
    return design(data, validation.split, examples, options, progress, reserved)


def _fitted(
    settled: Design, extras: Extras, sources: list[Source], progress: Progress
) -> list[tuple[Model, Fit]]:
    def fitted(source: Source) -> tuple[Model, Fit]:
        model, fit = settled.fit(source.data, source.examples)
        return extras.added_to(model, source.data.data), fit

    jobs = map(delayed(fitted), sources)
    fits: list[tuple[Model, Fit]] = []
    progress("Fitting", 0, len(sources))
    for fit in Parallel(-1, prefer="threads", return_as="generator")(jobs):
        fits.append(fit)
        progress("Fitting", len(fits), len(sources))
    return fits


def _trials(outcome: Outcome, board: Board) -> list[Trial]:
    return [
        Trial(
            recipe=describe(candidate.recipe),
            accuracy=max(0, candidate.accuracy),
            table_bytes=int(candidate.cost.table_bytes),
            milliseconds=candidate.cost.cycles / board.clock_mhz / 1000,
            folds=len(candidate.scores),
            chosen=candidate is outcome.chosen,
        )
        for candidate in outcome.candidates
    ]
