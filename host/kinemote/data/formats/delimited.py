"""Recordings in delimited text: CSV files and captures of a serial port."""

import io
import re
import statistics
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kinemote.data.dataset import FeatureTable
from kinemote.data.formats.feature_tables import holds_features, read_csv_features
from kinemote.data.formats.planning import (
    find_device_column,
    note_unused_words,
    plan_or_ask,
    unnamed_texts,
)
from kinemote.data.labels.spans import Mark, read_spans, span_columns
from kinemote.data.options import ReadOptions
from kinemote.data.problems import Counted, NotMotion, UnknownColumns, some
from kinemote.data.signals.clocks import set_time
from kinemote.data.signals.logs import Log, make_log
from kinemote.data.sources import Source
from kinemote.data.text.cells import CLOCK, DATE, NUMBER, TIME_OF_DAY, clock_seconds, day_starts
from kinemote.data.text.columns import Plan
from kinemote.data.text.headings import TIME_UNITS
from kinemote.data.text.serial_text import named_values, strip_arrivals, without_wrapping
from kinemote.data.text.tables import Rows, Table, open_table
from kinemote.support.errors import KinemoteError

_SHORTEST_TAKE = 10  # Empty lines closer together than this are spacing, not breaks.
_SPARSE = 0.1  # A sensor that is absent from this share of the rows has a rate of its own.
_FEW_DAMAGED, _MOST_DAMAGED = 5, 0.25
_JOINED = re.compile(r"(?:[-+\d.eE ]+[,;\t]){2}.*")
_STATED_RATE = re.compile(
    r"(cut.?off|filter|pass|bandwidth)?\W?(?:rate|freq[a-z]*|odr|fs|sampling"
    r"|(?:sampled|recorded|logged|acquired|date format \S+) at)"
    r"(?:\W{1,5}([\d.]{1,9})\W{0,2}hz|\W{1,2}hz\W{1,4}([\d.]{1,9}))",
    re.IGNORECASE,
)


def read_text(source: Source, options: ReadOptions) -> Log | FeatureTable | list[Mark]:
    """Read a recording, a table of spans or a table of features, whichever the file is."""
    data, arrivals = strip_arrivals(source.text())
    data, names = named_values(without_wrapping(data))
    table = open_table(source.name, data)
    del data
    if names:
        table.name_columns(names)
    if span_columns(table):
        return read_spans(table)
    try:
        return _read_recording(table, options, arrivals)
    except UnknownColumns:
        if not holds_features(table, options):
            raise
    return read_csv_features(table, options)


def _read_recording(table: Table, options: ReadOptions, arrivals: pd.Series | None) -> Log:
    """`arrivals` holds the time at which a serial monitor received each line."""
    if not any(table.holds(NUMBER, column) for column in range(table.width)):
        if table.width == 1 and table.holds(_JOINED, 0):
            raise KinemoteError(
                f"{table.name}, line {table.first_line}: each row is one quoted cell. Remove the "
                "quotation marks, or split the text into columns in the spreadsheet."
            )
        raise NotMotion(f"{table.name} has no rows of numbers.")
    plan = plan_or_ask(table.name, table.header, table.values, options, unnamed_texts(table))
    find_device_column(table, plan)
    note_unused_words(table, plan, options)
    time = _choose_time(table, plan)
    signals = [axis.column for axes in plan.sensors.values() for axis in axes]
    dates = _date_columns(table, plan, time)
    rows = table.read(signals, [] if time is None else [time], [*plan.texts.values(), *dates])
    if time is not None and dates:
        rows.columns[time] += day_starts(rows.columns.pop(dates[0]))
    textual, damaged = _sort_rows(table, plan, rows, time)
    for column in signals:
        rows.columns[column][damaged] = np.nan
    for column in plan.texts.values():
        rows.columns[column].codes[textual | rows.overlong] = -1
    table.data = b""  # A large file's text need not stay in memory beside its numbers.
    lines: range | NDArray[np.intp] = range(rows.first_line, rows.first_line + len(textual))
    if textual.any():
        lines = np.flatnonzero(~textual) + rows.first_line
        rows.columns = {column: _keep(cells, ~textual) for column, cells in rows.columns.items()}
    log = make_log(table.name, plan, rows.columns, lines)
    log.notes += rows.notes
    if not log.streams:
        raise NotMotion(f"{table.name} has no complete row of numbers.")
    log.rate_hz = log.rate_hz or _stated_rate(table.title)
    if time is not None:
        unit = TIME_UNITS.get(plan.headings[time].unit, plan.layout.time_unit)
        unit = 1.0 if table.holds(CLOCK, time) else unit
        set_time(log, rows.columns[time], plan.names[time], unit, options.rate or log.rate_hz)
    elif arrivals is not None and options.rate is None:
        stamps = clock_seconds(arrivals.reindex(np.asarray(lines) - 1))
        set_time(log, stamps, "serial monitor", 1.0, None)
        log.notes.append("timed by when the serial monitor received it; --rate is more exact")
    if (log.time is None or time is None) and plan.layout.rate_hz is None:
        _split_takes(log, textual)
    return log


def _stated_rate(title: list[str]) -> float | None:
    """Return the sample rate that the lines above the header state, if they state just one."""
    found = [a or b for is_filter, a, b in _STATED_RATE.findall(" ".join(title)) if not is_filter]
    rates = {float(rate) for rate in found if re.fullmatch(r"[1-9]\d*\.?\d*", rate)}
    return rates.pop() if len(rates) == 1 else None


def _keep(cells: Any, rows: NDArray[np.bool_]) -> Any:
    return cells[rows] if isinstance(cells, np.ndarray) else cells._replace(codes=cells.codes[rows])


def _choose_time(table: Table, plan: Plan) -> int | None:
    """Return the likeliest of the time columns that tell the most rows apart."""
    usable = [c for c in plan.times if table.holds(NUMBER, c) or table.holds(CLOCK, c)]
    if not usable and (unread := [plan.names[c] for c in plan.times if table.cells(c)]):
        plan.notes.append(f"cannot read the column '{unread[0]}' as a time, so it is not used")
    distinct = {column: len(set(table.cells(column))) for column in usable}
    return next((c for c in usable if 2 * distinct[c] > max(distinct.values())), None)


def _date_columns(table: Table, plan: Plan, time: int | None) -> list[int]:
    """Return the column of dates, if the time column has only the time of day."""
    if time is None or not table.holds(TIME_OF_DAY, time):
        return []
    others = (column for column in plan.times if column != time)
    return [column for column in others if table.holds(DATE, column)][:1]


def _sort_rows(
    table: Table, plan: Plan, rows: Rows, time: int | None
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Mark the lines that are no samples and the samples that are damaged, and say so."""
    filled = [
        sum(np.isfinite(rows.columns[axis.column]).view(np.int8) for axis in axes)
        for axes in plan.sensors.values()
    ]
    timed = np.isfinite(rows.columns[time]) if time is not None else None
    textual = np.sum(filled, axis=0) == 0
    if timed is not None:
        textual &= ~timed
    damaged = rows.overlong.copy() if timed is None else rows.overlong | ~timed
    samples = int((~textual).sum())
    for count in filled:
        # Sensors at different rates leave whole cells empty on many rows; that is no damage.
        sparse = np.count_nonzero(np.equal(count, 0) & ~textual) > _SPARSE * samples
        damaged |= np.not_equal(count, 3) & (np.not_equal(count, 0) | (not sparse))
    damaged &= ~textual
    text = _lines_of_text(table, textual)
    if len(damaged) and _is_cut(table, plan):
        last = rows.first_line + len(damaged) - 1
        rows.notes.append(Counted("cut short: skipped {}", 1, "unfinished line", f"line {last}"))
        textual[-1], damaged[-1] = True, False
    bad = np.flatnonzero(damaged) + rows.first_line
    if len(bad) > max(_FEW_DAMAGED, _MOST_DAMAGED * samples):
        raise _mostly_damaged(table, rows, bad)
    idle = np.count_nonzero(np.equal(sum(filled), 0) & ~textual & ~damaged)
    where = f"line {some(bad[:3].tolist(), total=len(bad))}"
    rows.notes += [
        Counted("skipped {} with a missing, extra or unreadable value", len(bad), "row", where),
        Counted("skipped {} with a time but no motion", int(idle)),
        Counted("skipped {} with no numbers", len(text), "line", f"line {some(text)}"),
    ]
    return textual, damaged


def _lines_of_text(table: Table, textual: NDArray[np.bool_]) -> list[int]:
    """Return the numbers of the marked lines that hold words, and not just blanks or dashes."""
    if not textual.any():
        return []
    stream = io.BytesIO(table.data)
    stream.seek(table.start)
    lines = compress(enumerate(io.TextIOWrapper(stream, "utf-8"), table.first_line), textual)
    return [number for number, line in lines if any(map(str.isalnum, line))]


def _is_cut(table: Table, plan: Plan) -> bool:
    """Whether a last line with no line end stops before the lines above it do."""
    if table.data.endswith((b"\n", b"\r")):
        return False
    rows = [row for row in table.last_rows() if any(row)]
    if len(rows) < 2:
        return False
    *above, last = rows
    if len(last) != len(above[-1]):
        return len(last) < statistics.mode(map(len, above))
    before, cell = above[-1][-1], last[-1]
    if len(last) - 1 in plan.texts.values() or not NUMBER.fullmatch(before):
        return cell != before and before.startswith(cell)
    fractions = {len(row[-1].partition(table.decimal)[2]) for row in above}
    return len(fractions) == 1 and len(cell.partition(table.decimal)[2]) < min(fractions)


def _mostly_damaged(table: Table, rows: Rows, lines: NDArray[np.intp]) -> KinemoteError:
    line = int(lines[0])
    if rows.overlong[line - rows.first_line]:
        cause = f"has more than {table.width} cells"
        remedy = "Give every column a name, and do not use commas both in and between numbers."
    else:
        cause = "lacks a number where the time or a sensor's value should be"
        remedy = "Fill in or remove those rows, or name other columns with --columns."
    return KinemoteError(
        f"{table.name}, line {line}: '{table.line(line)}' {cause}, and so do "
        f"{len(lines) - 1:,} more rows. {remedy}"
    )


def _split_takes(log: Log, textual: NDArray[np.bool_]) -> None:
    """With no clock to show a pause, an empty line or a message parts two takes."""
    lines = np.flatnonzero(~textual)
    steps = np.diff(lines, prepend=-np.inf)
    starts = np.flatnonzero(steps > np.median(steps))  # Some captures are double-spaced.
    sizes = np.diff(starts, append=len(lines))
    breaks = starts[1:][(sizes[1:] > 2) & (sizes[:-1] > 2)]
    if len(breaks) and np.median(sizes) >= _SHORTEST_TAKE:
        takes = np.searchsorted(breaks, np.arange(len(lines)), "right")
        log.parts = takes if log.parts is None else takes * (len(lines) + 1) + log.parts
