"""What commands share when they write to a terminal, a pipe or a CSV file."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

lazy import rich.progress as bars
lazy from rich.console import Console
lazy from rich.table import Table

from kinemote.support.progress import Progress
from kinemote.support.text import printable


def console(*, stderr: bool = False) -> Console:
    """A console that takes text literally: no markup, emoji codes or highlighting."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False), flush=True)


def say(text: str = "") -> None:
    print(printable(text))


def print_table(headings: list[str], rows: list[list[str]]) -> None:
    """The first column is text and the others are numbers. A wide table is never cut."""
    table = Table(*headings, box=None, pad_edge=False)
    for column in table.columns[1:]:
        column.justify = "right"
    for row in rows:
        table.add_row(*map(printable, row))
    screen = console()
    screen.width = 1000
    screen.print(table)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show one bar per task on standard error, when that is a terminal."""
    screen = console(stderr=True)
    tasks: dict[str, bars.TaskID] = {}
    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=screen,
        transient=True,
        disable=not screen.is_terminal,
    ) as display:

        def report(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = display.add_task(printable(task))
            display.update(tasks[task], completed=done, total=total)

        yield report
