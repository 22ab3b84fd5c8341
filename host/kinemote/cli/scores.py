"""Printing scores for a person."""

from kinemote.cli.count_scores import show_counts
from kinemote.cli.event_scores import show_events
from kinemote.cli.output import print_table, say
lazy from kinemote.evaluation.metrics import Confusion
lazy from kinemote.evaluation.scores import Evaluation
lazy from kinemote.model.power import estimated_draw
lazy from kinemote.training.summary import TrainedModel

MAX_MATRIX_CLASSES = 40
RUNNERS_UP = 6
UNLABELLED_SHOWN = 4


def show_evaluation(evaluation: Evaluation) -> None:
    if evaluation.events:
        show_events(evaluation.events)
        say()
    if evaluation.counts:
        show_counts(evaluation.counts)
        say()
    if evaluation.on_training_data:
        say("These scores are on the model's own training data. Expect less of new data.")
    if not evaluation.events_only:
        _show_windows(evaluation)


def _show_windows(evaluation: Evaluation) -> None:
    say(
        f"Accuracy {evaluation.accuracy:.1%}, macro-F1 {evaluation.macro_f1:.3f}, "
        f"over {evaluation.windows} windows."
    )
    if fitted := evaluation.fitted:
        say(f"Apart, on {fitted.windows} windows that it was fitted to: {fitted.accuracy:.1%}.")
    if spread := evaluation.wearer_range:
        say(f"The {len(evaluation.wearers)} wearers range from {spread[0]:.1%} to {spread[1]:.1%}.")
    say()
    say("Confusion matrix (rows are the truth, columns the prediction):")
    _show_confusion(evaluation.confusion)
    if stream := evaluation.streaming:
        say()
        say(
            f"As worn, with smoothing and rejection: {stream.accuracy:.1%} right, "
            f"{stream.unknown:.1%} unknown, calibration error {stream.calibration_error:.3f}."
        )
        say(
            f"False changes of activity: {stream.false_changes} ({stream.raw_false_changes} "
            f"unsmoothed), for a median added delay of {stream.added_delay_s:.2f} s. "
            f"Spans recognised: {stream.spans_caught} of {stream.spans}."
        )
        if stream.foreign_rejected is not None:
            say(f"Windows of other labels called unknown: {stream.foreign_rejected:.1%}.")
        if stream.unlabelled_shown:
            commonest = list(stream.unlabelled_shown.items())[:UNLABELLED_SHOWN]
            shares = ", ".join(f"{label} {share:.0%}" for label, share in commonest)
            say(f"Shown during {stream.unlabelled_s:.0f} s of unlabelled time: {shares}.")


def _show_confusion(confusion: Confusion) -> None:
    labels, scores = confusion.labels, confusion.classes
    columns = len(labels) if len(labels) <= MAX_MATRIX_CLASSES else 0
    rows = []
    for number, (label, counts) in enumerate(zip(labels, confusion.counts, strict=True), 1):
        row = [f"{number} {label}", *(str(count or ".") for count in counts[:columns])]
        if label in scores:
            row += [f"{scores[label].recall:.1%}", f"{scores[label].f1:.2f}"]
        rows.append(row)
    print_table(["", *map(str, range(1, columns + 1)), "recall", "F1"], rows)


def show_training(model: TrainedModel) -> None:
    summary = model.summary
    say(summary.method)
    show_evaluation(summary.evaluation)
    say()
    rows = [
        [
            f"{'*' if t.chosen else ' '} {t.recipe}",
            f"{t.accuracy:.1%}",
            str(t.table_bytes),
            f"{t.milliseconds:.2f}",
        ]
        for place, t in enumerate(summary.trials)
        if place < RUNNERS_UP or t.chosen
    ]
    headings = ["Best candidates (* chosen), by cross-validation", "accuracy", "bytes", "ms"]
    shown = len(headings) if model.deployable else -1
    print_table(headings[:shown], [row[:shown] for row in rows])
    if not summary.trials[0].chosen:
        say("A candidate replaces the default only if it gains more than chance could give.")
    say()
    say(f"Model: {summary.recipe}.")
    if model.deployable:
        say(
            f"{model.table_bytes} bytes of tables. Estimated on the {summary.board.title}: "
            f"{model.milliseconds(summary.board):.2f} ms a window, "
            f"{model.ram_bytes / 1024:.1f} KB of heap."
        )
        draw = estimated_draw(model, summary.board)
        say(
            f"Estimated current of the processor and the IMU: {draw.awake_ma:.1f} mA, or "
            f"{draw.battery_ma:.1f} mA with flash --battery."
        )
    for line in filter(None, [model.gyro_advice(), *summary.advice]):
        say(line)
