"""What record and pull show, and what monitor's view shares with them."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from rich.console import Group
from rich.live import Live
from rich.text import Text

from kinemote.cli.output import console, note
from kinemote.support.text import printable
lazy from kinemote.simulator.motion import Signal

COLOURS = ("green", "dodger_blue1", "yellow", "magenta", "cyan", "red", "dark_orange", "purple")
_LEVELS = "▁▂▃▄▅▆▇█"
_READING_WIDTH = 16
# For each kind of axis: its letter, unit and decimals, and the least range that a trace spans.
_ACCEL, _GYRO = ("a", "g", 2, 0.5), ("g", "°/s", 0, 50.0)
_LISTED_SETS = 12


class SignalView:
    """The countdown, then what to do, the time and a trace of each axis, on standard error."""

    def __init__(self, live: Live, before: str, during: str) -> None:
        self._live = live
        self._before = before
        self._during = during
        self._said = ""
        self._history: deque[list[float]] = deque(
            maxlen=max(live.console.width - _READING_WIDTH, 1)
        )

    def prompt(self, text: str) -> None:
        self._during = text

    def show(self, time_s: float, signal: Signal) -> None:
        if time_s < 0:
            state = heading = f"{self._before}; recording begins in {math.ceil(-time_s)}"
        else:
            state, heading = self._during, f"{self._during}: {time_s:.1f} s"
        if self._live.console.is_terminal:
            self._history.append(signal[-1].tolist())
            self._live.update(Group(Text(printable(heading), "bold"), *_traces(self._history)))
        elif state != self._said:
            self._said = state
            note(state)


@contextmanager
def signal_view(before: str, during: str) -> Iterator[SignalView]:
    """`before` and `during` say what to do in the countdown and in the take."""
    with Live(console=console(stderr=True), transient=True, refresh_per_second=10) as live:
        yield SignalView(live, before, during)


def workout_lines(summary: dict[str, Any]) -> list[str]:
    """A line for each activity, counted class, event and fault in the summary of a log."""
    rows = [(duration(seconds), label) for label, seconds in summary["seconds"].items()]
    rows += [(str(sum(n)), f"{label}, in {set_counts(n)}") for label, n in summary["sets"].items()]
    for label, times in summary["events"].items():
        rows.append((str(times), f"{label}, {'event' if times == 1 else 'events'}"))
    for cause, seconds in summary["fault_seconds"].items():
        rows.append((duration(seconds), f"with the sensor {cause}"))
    return [printable(f"{amount:>9}  {what}") for amount, what in rows]


def set_counts(counts: list[int]) -> str:
    """As in "3 sets: 10, 10, 8". Of many sets, only the latest are listed."""
    listed = ", ".join(map(str, counts[-_LISTED_SETS:]))
    if len(counts) > _LISTED_SETS:
        listed = "..., " + listed
    return "1 set" if len(counts) == 1 else f"{len(counts)} sets: {listed}"


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def level(fraction: float) -> str:
    """A bar, one character wide, of this height."""
    return _LEVELS[min(max(int(fraction * len(_LEVELS)), 0), len(_LEVELS) - 1)]


def _traces(history: deque[list[float]]) -> Iterator[Text]:
    for axis, values in enumerate(zip(*history, strict=True)):
        letter, unit, decimals, least = _ACCEL if axis < 3 else _GYRO
        middle, spread = (max(values) + min(values)) / 2, max(max(values) - min(values), least)
        bars = "".join(level(0.5 + (value - middle) / spread) for value in values)
        reading = f"{letter}{'xyz'[axis % 3]} {values[-1]:>7.{decimals}f} {unit:<4}"
        yield Text.assemble(reading, (bars, COLOURS[axis % 3]))
