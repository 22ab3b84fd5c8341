"""Printing the scores of counted sets for a person."""

from kinemote.cli.output import print_table, say
lazy from kinemote.evaluation.counts import CountScores, SetScores


def show_counts(scores: CountScores) -> None:
    overall = scores.overall
    if overall.with_true_counts:
        say(
            f"Counts: {_percent(overall.within_one)} of {overall.with_true_counts} sets within "
            f"one, {_percent(overall.exact)} exact, mean error {_percent(overall.mean_error)}."
        )
    else:
        say("The data has no true counts, so check the seconds that each repetition takes.")
    say(
        f"Sets: {overall.found} of {overall.sets} found, {_percent(overall.named_right)} named "
        f"right, {overall.split} split, {scores.false_sets} found outside them."
    )
    headings = ["", "sets", "found", "named right", "counted", "s each", "within one", "mean error"]
    shown = len(headings) if overall.with_true_counts else headings.index("within one")
    rows = [[label, *_cells(own)][:shown] for label, own in scores.classes.items()]
    if rows:
        print_table(headings[:shown], rows)


def _cells(scores: SetScores) -> list[str]:
    return [
        str(scores.sets),
        str(scores.found),
        _percent(scores.named_right),
        str(scores.counted),
        "-" if scores.seconds_each is None else f"{scores.seconds_each:.2f}",
        _percent(scores.within_one),
        _percent(scores.mean_error),
    ]


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
