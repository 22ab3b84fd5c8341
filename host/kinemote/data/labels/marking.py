"""Finding the file and the rows that each span of a table means."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path, PurePosixPath

import numpy as np

from kinemote.data.formats.workbooks import read_workbook
from kinemote.data.labels.names import label_key, subject_key
from kinemote.data.labels.patterns import CONTAINER
from kinemote.data.labels.spans import Mark, read_spans
from kinemote.data.problems import Counted, Note, some
from kinemote.data.recording import TrueCount
from kinemote.data.signals.clocks import DAY_S, epoch_unit
from kinemote.data.signals.logs import Log
from kinemote.data.signals.takes import Take
from kinemote.data.sources import Source, file_source
from kinemote.data.text.cells import Names
from kinemote.data.text.tables import open_table
from kinemote.support.errors import KinemoteError

_UNMARKED, _CLASH = -1, -2
_ROUNDING_S = 1e-6
_FAR_TOO_LONG = 20  # Spans that end this many lengths of the file late are not in seconds.
_EARLY_SHARE = 0.1  # A span on the file's clock may start this much of it, or a second, too early.


def find_marks(
    takes: list[Take], found: dict[Source, list[Mark]], spans: str | Path | None
) -> tuple[dict[Take, list[Mark]], list[tuple[str, Note]]]:
    """Return each take's marks: from `--spans`, or else from the tables `found` in the data."""
    tables = sorted(found.items(), key=lambda item: "structured" in item[0].name)
    if spans:
        given = file_source(Path(spans), str(spans))
        content = read_workbook(given)[0] if CONTAINER.search(given.path.suffix) else given
        tables = [(given, read_spans(open_table(given.name, content.text())))]
        if not tables[0][1]:
            raise KinemoteError(f"{given.name} has no labelled spans. Fill in its label column.")
    marks: dict[Take, list[Mark]] = {}
    notes = []
    for source, listed in tables:
        owners, note = _assign(listed, takes, None if spans else source.path.parent)
        notes.append((source.name, note))
        marks |= owners
    return marks, notes


def _assign(
    marks: list[Mark], takes: list[Take], folder: PurePosixPath | None
) -> tuple[dict[Take, list[Mark]], Note]:
    """Find the take of each mark of one table, which lies in `folder` if it is part of the data."""
    if folder is not None:
        takes = [
            take for take in takes if PurePosixPath(take.main.name).is_relative_to(folder)
        ] or takes
    by_name: dict[str, list[Take]] = defaultdict(list)
    for take in takes:
        paths = ["/".join(take.place), *(log.name for log in take.logs)]
        paths += [re.sub(r"\.[^./]*$", "", path) for path in paths[1:]]
        for key in {key for path in paths for key in _tails(path)}:
            by_name[key].append(take)
    groups: dict[tuple[str | None, str | None], list[Mark]] = defaultdict(list)
    for mark in marks:
        groups[mark.file, None if mark.file or len(takes) == 1 else mark.subject].append(mark)
    found: dict[Take, list[Mark]] = defaultdict(list)
    lost = []
    for (file, subject), group in groups.items():
        owners = takes
        dated = all(mark.clock == "date" or epoch_unit(mark.start) == 1 for mark in group)
        if file:
            owners = next((by_name[tail] for tail in _tails(file) if tail in by_name), [])
        elif subject and not (dated and not any(take.subject for take in takes)):
            owners = [t for t in takes if subject_key(t.subject or "") == subject_key(subject)]
        if len(owners) > 1 and not dated:
            raise KinemoteError(
                f"{group[0].origin} could mean any of {some([t.main.name for t in owners])}. "
                "Give the table a column 'file' with each recording's path."
            )
        lost += [] if owners else [file or subject]
        for take in owners:
            found[take] += group
    return found, Counted("has labels for {} not found", len(lost), "recording", some(lost))


def _tails(path: str) -> list[str]:
    """Return every way to write the end of a path, the longest first."""
    parts = label_key(path).replace("\\", "/").split("/")
    return ["/".join(parts[at:]) for at in range(len(parts))]


def mark_rows(marks: list[Mark], log: Log, time: np.ndarray) -> list[TrueCount]:
    """Give the rows of `log` the labels and wearers of its marks, and return its counted sets.

    A table with counts adds to the file's own labels, and any other table replaces them. Each set
    runs from the `time` of its first row to that of its last.
    """
    if not marks:
        return _sets_in_column(log, time)
    own = log.labels if marks[0].repetitions is not None else None
    if log.labels and log.labels.names and not own:
        log.notes.append("the table of spans replaces the label column")
    names = {name: code for code, name in enumerate(own.names if own else [])}
    codes, owners = np.full((2, len(time)), _UNMARKED, np.int32)
    sets, outside = [], []
    for number, (mark, rows) in enumerate(zip(marks, _rows(marks, log, time), strict=True)):
        if own and mark.stop == np.inf:
            same = [label_key(name) == label_key(mark.label) for name in own.names]
            if any(same):
                codes_here = own.codes[rows]
                is_same = np.array([*same, False])[codes_here]
                rows = rows[is_same]
        code = names.setdefault(mark.label, len(names)) if mark.label else _UNMARKED
        codes[rows] = np.where((codes[rows] == _UNMARKED) | (codes[rows] == code), code, _CLASH)
        owners[rows] = number if mark.subject else _UNMARKED
        outside += [] if len(rows) else [mark.origin]
        if mark.repetitions and len(rows):
            sets.append(_counted_set(mark.origin, mark.label, time[rows], mark.repetitions))
    if (clashes := np.count_nonzero(codes == _CLASH)) > len(marks):
        log.notes.append(Counted("left {} unlabelled where spans overlap", int(clashes)))
    if outside and (len(outside) == len(marks) or not epoch_unit(marks[0].start)):
        log.notes.append(Counted("has no rows in {}", len(outside), "span", outside[0]))
    codes = np.where(codes == _UNMARKED, own.codes, codes) if own else codes
    log.labels = Names(np.maximum(codes, _UNMARKED), list(names))
    if len(worn := np.flatnonzero(owners != _UNMARKED)):
        # Time between two spans goes to the wearer of the one before.
        latest = (np.searchsorted(worn, np.arange(len(time)), "right") - 1).clip(0)
        log.subjects = Names(owners[worn[latest]], [mark.subject or "" for mark in marks])
    return sets


def _rows(marks: list[Mark], log: Log, time: np.ndarray) -> list[np.ndarray]:
    known = np.flatnonzero(np.isfinite(time))
    order = known[np.argsort(time[known], kind="stable")]
    bounds = np.array([(mark.start, mark.stop) for mark in marks])
    timed = np.array([mark.clock != "rows" for mark in marks])
    if timed.any() and len(order):
        clock = marks[int(timed.argmax())].clock
        seconds = _on_clock(bounds[timed], clock, time[order[0]], time[order[-1]], log.time_unit)
        bounds[timed] = np.searchsorted(time[order], seconds - _ROUNDING_S)
    edges = zip(timed, bounds.clip(0, len(time)).astype(int), strict=True)
    return [order[slice(*ends)] if is_timed else np.arange(*ends) for is_timed, ends in edges]


def _on_clock(bounds: np.ndarray, clock: str, first: float, last: float, unit: float) -> np.ndarray:
    """Spans are on the file's own clock if they lie within it, and else count from its first row.

    Bare numbers are seconds, unless they only make sense in the unit of the file's time column.
    """
    length = last - first
    too_long = bounds.max() > _FAR_TOO_LONG * length and not first <= bounds.mean() <= last
    if clock == "plain" and too_long:
        bounds = bounds / unit
    if clock == "date" and 2 * length < bounds.max() < DAY_S < first:
        return bounds + first // DAY_S * DAY_S
    if clock == "date" and first < DAY_S < bounds.min() and np.ptp(bounds // DAY_S) == 0:
        return bounds % DAY_S
    within = bounds.min() >= first - min(1.0, _EARLY_SHARE * length)
    return bounds if within or bounds.max() > max(first, 2 * length) else bounds + first


def _sets_in_column(log: Log, time: np.ndarray) -> list[TrueCount]:
    """A set is a stretch of rows with one label and one count. An empty cell starts no new set."""
    if log.counts is None or log.labels is None:
        return []
    sets = []
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(log.labels.codes)) + 1), len(time)]):
        filled = start + np.flatnonzero(log.counts.codes[start:stop] >= 0)
        changes = filled[1:][np.diff(log.counts.codes[filled]) != 0]
        if (label := log.labels.at(start)) and len(filled):
            for row, ends in zip(
                [filled[0], *changes], pairwise([start, *changes, stop]), strict=True
            ):
                origin = f"{log.name}, line {log.lines[row]}"
                sets.append(_counted_set(origin, label, time[slice(*ends)], log.counts.at(row)))
    return sets


def _counted_set(origin: str, label: str, times: np.ndarray, cell: str) -> TrueCount:
    if not (number := re.fullmatch(r"([0-9]{1,9})([.,]0{1,2})?", cell)):
        raise KinemoteError(f"{origin}: the count is '{cell:.40}'. Give a whole number, or none.")
    return TrueCount(
        label, float(np.fmin.reduce(times)), float(np.fmax.reduce(times)), int(number[1])
    )
