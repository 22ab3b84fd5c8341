"""Commands that make and use a model."""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import kinemote
from kinemote.cli.options import Data, Json, ModelFile, Reading, with_reading
from kinemote.cli.output import note, print_json, progress_bars, say
from kinemote.cli.scores import show_evaluation, show_training
from kinemote.support.text import csv_cell
from kinemote.training.classifiers import CLASSIFIERS
from kinemote.training.recipe import CENTRES, KERNELS, PROJECTIONS
from kinemote.training.selectors import SELECTORS
lazy from kinemote.evaluation import prediction
lazy from kinemote.model.file import check_model_destination
lazy from kinemote.report import report_path, write_report
lazy from kinemote.training.options import TrainOptions

app = typer.Typer()


def _one_of(*names: str) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}."


@app.command()
@with_reading
def train(
    data: Data,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file.")],
    board: Annotated[str, Option(help="The board that --max-ms is for.")] = "pico",
    classifier: Annotated[str, Option(help=_one_of("auto", *CLASSIFIERS))] = "auto",
    selector: Annotated[str, Option(help=_one_of("auto", *SELECTORS))] = "auto",
    kernel: Annotated[str, Option(help="RKELM's: " + _one_of("auto", *KERNELS))] = "auto",
    centres: Annotated[str, Option(help="RKELM's: " + _one_of(*CENTRES))] = "kmeans",
    projection: Annotated[
        str, Option(help="Before a network: " + _one_of("auto", *PROJECTIONS))
    ] = "auto",
    features: Annotated[int | None, Option(help="How many features to select.")] = None,
    max_bytes: Annotated[int | None, Option(help="The most bytes of tables.")] = None,
    max_ms: Annotated[float | None, Option(help="The most milliseconds a window.")] = None,
    window: Annotated[float | None, Option(help="Window length in seconds.")] = None,
    model_rate: Annotated[int | None, Option(help="The model's sample rate in Hz.")] = None,
    classes: Annotated[str | None, Option(metavar="A,B", help="Learn only these labels.")] = None,
    events: Annotated[
        str | None,
        Option(metavar="A,B|all|none", help="Classes that fire once. Default: short takes."),
    ] = None,
    count: Annotated[
        str | None, Option(metavar="A,B|all", help="Count these classes' repetitions or steps.")
    ] = None,
    test_subjects: Annotated[
        str | None, Option(metavar="A,B", help="Score on these wearers, and never train on them.")
    ] = None,
    any_orientation: Annotated[
        bool, Option("--any-orientation", help="For a sensor that may be worn any way up.")
    ] = False,
    keep_gyro: Annotated[
        bool, Option("--keep-gyro", help="Use it even if the accelerometer alone is as good.")
    ] = False,
    seed: Annotated[int, Option(help="The same seed and data give the same model.")] = 0,
    *,
    reading: Reading,
    json: Json = False,
) -> None:
    """Train a model on labelled data, and write a report beside it."""
    options = vars(TrainOptions.among(locals()))
    check_model_destination(output)
    with progress_bars() as progress:
        model = kinemote.train(data, progress=progress, **options, **reading.keywords())
    model.save(output)
    write_report(model, report := report_path(output))
    for line in model.summary.evaluation.notes:
        note(line)
    if json:
        for line in (model.summary.method, *model.summary.advice):
            note(line)
        print_json(model.as_dict() | {"report": str(report)})
    else:
        show_training(model)
        say(f"Saved {output} and {report}.")


@app.command()
@with_reading
def evaluate(
    model: ModelFile,
    data: Data,
    subjects: Annotated[str | None, Option(metavar="A,B", help="Score these wearers only.")] = None,
    *,
    reading: Reading,
    json: Json = False,
) -> None:
    """Score a model on labelled data, per window and as worn."""
    with progress_bars() as progress:
        evaluation = kinemote.evaluate(
            model, data, subjects=subjects, progress=progress, **reading.keywords()
        )
    for line in evaluation.notes:
        note(line)
    if json:
        print_json(evaluation.as_dict())
    else:
        show_evaluation(evaluation)


@app.command()
@with_reading
def predict(
    model: ModelFile,
    data: Data,
    raw: Annotated[
        bool, Option("--raw", help="Each window's best class, with no smoothing or rejection.")
    ] = False,
    events: Annotated[bool, Option("--events", help="Each event, not each window.")] = False,
    sets: Annotated[bool, Option("--sets", help="Each counted set, not each window.")] = False,
    *,
    reading: Reading,
    json: Json = False,
) -> None:
    """Print, as CSV, what a board would say for each window."""
    kind = prediction.chosen_kind(raw=raw, events=events, sets=sets)
    with progress_bars() as progress:
        rows = prediction.predicted(kind, model, data, reading, progress)
    for line in rows.notes:
        note(line)
    if json:
        print_json({kind.name: [row._asdict() for row in rows]})
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(kind.columns)
    # The rows of a feature table do not name their file.
    writer.writerows(_cells(row._replace(file=row.file or str(data))) for row in rows)


def _cells(row: Any) -> Iterator[object]:
    for column, value in zip(row._fields, row, strict=True):
        if isinstance(value, str):
            yield csv_cell(value)
        elif column.endswith("_s"):
            yield f"{value:.3f}"
        else:
            yield f"{value:.2f}" if column == "confidence" else value
