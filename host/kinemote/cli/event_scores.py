"""Printing the scores of events for a person."""

from kinemote.cli.output import print_table, say
lazy from kinemote.evaluation.events import EventScores, Totals


def show_events(scores: EventScores) -> None:
    overall = scores.overall
    say(
        f"Events: {overall.found} of {overall.events} found, {overall.missed} missed, "
        f"{overall.wrong} wrong, {overall.doubled} doubled. F1 {overall.f1:.3f}."
    )
    say(
        f"False alarms: {overall.false_alarms} in {60 * scores.hours:.1f} minutes, or "
        f"{overall.false_alarms_per_hour:.1f} an hour."
    )
    if overall.delay_s is not None:
        side = "before" if overall.delay_s < 0 else "after"
        say(f"Median delay: {abs(overall.delay_s):.2f} s {side} {scores.delay_from}.")
    if len(scores.classes) > 1:
        say()
        print_table(
            ["", "events", "found", "missed", "wrong", "doubled", "false alarms", "taken for"],
            [
                [label, *map(str, own[:-1]), own.mostly_taken_for or ""]
                for label, own in scores.classes.items()
            ],
        )
    say()
    print_table(
        ["threshold", "F1", "found", "missed", "wrong", "doubled", "false alarms an hour"],
        [_curve_row(totals, totals == overall) for totals in scores.curve],
    )
    say("* is this model's. `kinemote threshold` writes a copy with another.")


def _curve_row(totals: Totals, is_own: bool) -> list[str]:
    return [
        f"{totals.threshold:g} *" if is_own else f"{totals.threshold:g}",
        f"{totals.f1:.3f}",
        *map(str, (totals.found, totals.missed, totals.wrong, totals.doubled)),
        f"{totals.false_alarms_per_hour:.1f}",
    ]
