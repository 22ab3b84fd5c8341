"""Commands that look at data."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
lazy from rich.table import Table

from kinemote.cli import options
from kinemote.cli.options import Reading
from kinemote.cli.output import console, note, print_json, progress_bars
from kinemote.support.text import printable
lazy from kinemote.data import Dataset
lazy from kinemote.data.inspection.plots import plot_takes
lazy from kinemote.data.inspection.summary import summarise
lazy from kinemote.data.problems import Unsettled, counted, some
lazy from kinemote.data.reader import survey
lazy from kinemote.data.sources import natural_order
lazy from kinemote.evaluation.confounds import confounds
lazy from kinemote.evaluation.copies import without_copies

app = typer.Typer()

_SENSOR_NAMES = {"accel": "acceleration", "linear": "less gravity", "gyro": "gyroscope"}
_TIME_UNITS = {1.0: "s", 1e3: "ms", 1e6: "us", 1e9: "ns"}


@app.command()
@options.with_reading
def inspect(
    data: options.Data,
    *,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the signals to a PNG, SVG or PDF.")
    ] = None,
    reading: Reading,
    json: options.Json = False,
) -> None:
    """Show what is understood of some data, and what more to record."""
    with progress_bars() as progress:
        found = survey(data, reading, progress)
    if not (found.takes or found.table or isinstance(found.problems[0], Unsettled)):
        raise found.problems[0]
    if plot:
        note(f"Drew {plot_takes(found.takes, plot)} of {len(found.takes)} files in {plot}.")
    summary = summarise(found)
    if not found.problems:
        whole = found.table or Dataset([r for take in found.takes for r in take.recordings])
        once = without_copies(whole)
        summary["notes"] = [*found.notes, *once.notes[len(whole.notes) :], *confounds(once)]
    if json:
        print_json(summary)
        return
    screen = console()
    for line in (*_signals(summary), *_features(summary["table"])):
        screen.print(printable(line))
    for table in _shares(summary["classes"]):
        screen.print()
        screen.print(table)
    for title, texts in (
        ("Notes", summary["notes"]),
        ("To settle before training", summary["problems"]),
        ("What to record next", summary["advice"]),
    ):
        if texts:
            screen.print(f"\n{title}", style="bold")
            screen.print("\n".join(f"- {text}" for text in map(_printable_lines, texts)))


def _printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def _duration(seconds: list[float | None]) -> str:
    if None in seconds:
        return "unknown"
    total = sum(filter(None, seconds))
    return f"{total:.1f} s" if total < 60 else f"{total / 60:.1f} min"


def _range(values: list[float | None], unit: str) -> str:
    known = [value for value in values if value is not None]
    if not known:
        return "unknown"
    return " to ".join(dict.fromkeys(f"{value:.4g}" for value in (min(known), max(known)))) + unit


def _signals(summary: dict[str, Any]) -> Iterator[str]:
    """A paragraph for each set of files that were read in the same way."""
    alike = defaultdict(list)
    for file in summary["files"]:
        alike[str([file[key] for key in ("layout", "time", "columns", "units")])].append(file)
    for files in alike.values():
        first, leaders = files[0], {file["file"] for file in files}
        names = [name for file in files for name in file["files"]]
        recordings = [entry for entry in summary["recordings"] if entry["file"] in leaders]
        gaps = [gap for file in files for gap in file["gaps_s"]]
        clipped, samples = (
            sum(r[key] for r in recordings) for key in ("clipped_samples", "samples")
        )
        unit = _TIME_UNITS.get(first["time_per_second"], "ticks")
        facts = {
            "layout": first["layout"],
            "time": f"{first['time']}, in {unit}" if first["time"] else "by row",
        }
        for sensor, columns in first["columns"].items():
            unit = first["units"][sensor] or "an unknown unit"
            facts[_SENSOR_NAMES.get(sensor, sensor)] = f"{', '.join(columns)}, in {unit}"
        facts |= {
            "rate": _range([entry["rate_hz"] for entry in recordings], " Hz"),
            "recordings": f"{len(recordings):,}, with {counted(samples, 'sample')}",
            "length": _duration([entry["seconds"] for entry in recordings]),
            "median size": _range([entry["median_accel_g"] for entry in recordings], " g"),
            "gaps": f"{len(gaps):,}, {_duration(gaps)} in all" if gaps else "none",
            "clipping": f"{counted(clipped, 'sample')} ({clipped / samples:.1%})"
            if clipped
            else "none",
        }
        yield f"{counted(len(names), 'file')}: {some(names, 2)}"
        yield from (f"  {name:<13} {fact}" for name, fact in facts.items())


def _features(table: dict[str, Any] | None) -> Iterator[str]:
    if table is None:
        return
    yield f"A table of {table['rows']:,} rows and {len(table['features']):,} features"
    yield f"  wearers: {table['subjects']}; rows set aside for testing: {table['test_rows'] or 0:,}"
    yield from (f"  {rows:>8,}  {label}" for label, rows in table["rows_per_class"].items())


def _shares(classes: list[dict[str, Any]]) -> Iterator[Any]:
    """Time and takes by class, then by wearer."""
    for key, other, titles in (
        ("label", "subject", ("Class", "Wearers")),
        ("subject", "label", ("Wearer", "Classes")),
    ):
        groups = defaultdict(list)
        for entry in classes:
            groups[entry[key]].append(entry)
        if not groups.keys() - {None}:
            continue
        table = Table(box=None, pad_edge=False)
        table.add_column(titles[0], overflow="fold")
        for title in ("Time", "Takes", titles[1]):
            table.add_column(title, justify="right")
        for name in sorted(groups, key=lambda name: natural_order(name or "")):
            entries = groups[name]
            table.add_row(
                printable(name or "(not named)"),
                _duration([entry["seconds"] for entry in entries]),
                str(sum(entry["takes"] for entry in entries)),
                str(sum(entry[other] is not None for entry in entries) or "-"),
            )
        yield table
