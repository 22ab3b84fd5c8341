"""Tables of features computed elsewhere, and how to tell them from recordings."""

import re

import numpy as np
from numpy.typing import NDArray

from kinemote.data.dataset import FeatureTable
from kinemote.data.labels.names import Spellings, subject_key
from kinemote.data.labels.patterns import Renaming
from kinemote.data.options import NONE, ReadOptions
from kinemote.data.problems import BadFeatureTable, Counted, merge_notes, some
from kinemote.data.signals.clocks import rises
from kinemote.data.text.cells import CLOCK, MISSING, NUMBER, Names
from kinemote.data.text.columns import Plan, plan_table
from kinemote.data.text.headings import name_statistics
from kinemote.data.text.tables import Rows, Table
from kinemote.support.errors import KinemoteError

_NOT_FEATURES = ("id", "time", "take", "subject", "label", "file", "start", "stop")
_FEWEST_WITHOUT_LABELS = 8
_MOST_BESIDE_TIME = 12
_FEWEST_TICKS = 10  # Fewer values may rise by chance.
_SMOOTH = 0.6  # Independent rows differ by 1.13 deviations; a signal's samples by far less.
_NINES = (999, 9999, 99999, 999999, 9999999)  # What other programs write for a missing value.
_FAR_NINES, _FAR_OTHERS = 10, 100  # Times the spread of the middle 80%, and of the middle 98%.
_FEWEST_FOR_SPREAD = 20
_LONGEST_NAME = 200


def holds_features(table: Table, options: ReadOptions) -> bool:
    """Tell a table of features from a recording whose columns have unknown names."""
    plan = _plan(table, options)
    has_labels = "label" in plan.texts
    if name_statistics(plan.headings) or (has_labels and options.roles.get("time") == NONE):
        return True
    if plan.times:
        return has_labels and table.width > _MOST_BESIDE_TIME
    if table.width <= _MOST_BESIDE_TIME and _is_smooth(table.values[:, candidates(plan)]):
        return False
    wide = table.width >= _FEWEST_WITHOUT_LABELS
    if has_labels:
        return bool(table.header) or table.width > 2
    return bool(table.header) and (wide or table.width not in (1, 2, 3, 6))


def _is_smooth(values: NDArray[np.float64]) -> bool:
    """Whether three columns or more change from row to row as signals do, or one as a clock."""
    values = values[:, np.isfinite(values).all(axis=0)]
    if len(values) < _FEWEST_TICKS or values.shape[1] < 3:
        return False
    steps = np.diff(values, axis=0)
    is_clock = rises(values[:, 0]) and steps[:, 0].std() < steps[:, 0].mean() != 1
    return bool(is_clock or np.sum(abs(steps).mean(axis=0) < _SMOOTH * values.std(axis=0)) >= 3)


def read_csv_features(table: Table, options: ReadOptions) -> FeatureTable:
    plan = _plan(table, options)
    wanted = [column for column in candidates(plan) if not _is_text(table, column)]
    texts = [plan.texts[role] for role in ("label", "subject") if role in plan.texts]
    try:
        rows = table.read(doubles=wanted, names=texts, strict=True)
    except KinemoteError as error:
        raise BadFeatureTable(str(error)) from error
    if rows.overlong.any():
        line = rows.first_line + int(rows.overlong.argmax())
        raise BadFeatureTable(
            f"{table.name}, line {line}: the row has more than {table.width} cells. Correct it."
        )
    return build_table(table.name, plan, wanted, rows)


def join_tables(tables: dict[str, FeatureTable], options: ReadOptions) -> FeatureTable:
    """Stack tables of the same features. Files named train and test make an official split."""
    (first_name, first), *_ = tables.items()
    for name, table in tables.items():
        alike = (table.labels is None, table.subjects is None) == (
            first.labels is None,
            first.subjects is None,
        )
        if table.names != first.names or not alike:
            raise KinemoteError(
                f"{name} and {first_name} are tables with different columns. Name one of them."
            )
    parts = list(tables.values())
    tested = [bool(re.search(r"(?<![a-z])test", name.lower())) for name in tables]
    labels = _joined([table.labels for table in parts])
    if labels is not None:
        spelling = Spellings(Renaming(options.relabel))
        labels = np.array([spelling(label) for label in labels.tolist()])
        spelling.check()
    joined = FeatureTable(
        np.concatenate([table.values for table in parts]),
        first.names,
        labels,
        _joined([table.subjects for table in parts]),
        np.repeat(tested, [len(t.values) for t in parts]) if len(set(tested)) == 2 else None,
        [note for table in parts for note in table.notes],
    )
    return joined if labels is None or "" not in labels else joined.subset(labels != "")


def _plan(table: Table, options: ReadOptions) -> Plan:
    plan = plan_table(table.name, table.names, options)
    last = table.width - 1
    named = plan.headings[last].stem == "y" or plan.names[last].lower() == "y"
    free = "label" not in options.roles and last not in plan.texts.values()
    if free and table.cells(last) and (_is_text(table, last) or (named and table.width > 3)):
        plan.texts.setdefault("label", last)
    return plan


def _is_text(table: Table, column: int) -> bool:
    cells = [cell for cell in table.cells(column) if not MISSING.fullmatch(cell)]
    words = [cell for cell in cells if any(map(str.isalpha, cell)) and not NUMBER.fullmatch(cell)]
    return 2 * len(words) > len(cells) or table.holds(CLOCK, column)


def candidates(plan: Plan) -> list[int]:
    def is_feature(column: int) -> bool:
        role, stem = plan.headings[column][:2]
        clock = re.fullmatch(r"t|ts|date|epoch|(date)?time(stamp)?|secondselapsed", stem)
        named = role in _NOT_FEATURES and (role != "time" or clock)
        return bool(plan.names[column]) and not named and column not in plan.texts.values()

    return list(filter(is_feature, range(len(plan.names))))


def build_table(name: str, plan: Plan, wanted: list[int], rows: Rows) -> FeatureTable:
    if not wanted:
        raise BadFeatureTable(f"{name} has no columns of numbers. Give a table of features.")
    values = np.column_stack([rows.columns[column] for column in wanted])
    labels, subjects = (rows.columns.get(plan.texts.get(r, -1)) for r in ("label", "subject"))
    labels = labels if labels and labels.names else None
    filled = ~np.isnan(values).all(axis=1)
    labelled = labels.codes >= 0 if labels else filled
    if not (kept := filled & labelled).any():
        raise BadFeatureTable(f"{name} has no rows of features. Export it again.")
    absurd = np.column_stack([_is_absurd(column) for column in values.T])
    values[absurd] = np.nan
    notes = [*rows.notes, Counted("{} missing", int(np.isnan(values[kept]).sum()), "value")]
    for text, marked in (
        ("skipped {} with no label or no values", filled != labelled),
        ("took an absurd value in {} as missing", absurd.any(axis=1)),
    ):
        lines = (np.flatnonzero(marked) + rows.first_line).tolist()
        notes.append(Counted(text, len(lines), example=f"line {some(lines)}"))
    used = {*wanted, *(plan.texts.get(role) for role in ("label", "subject"))}
    if others := [text for column, text in enumerate(plan.names) if column not in used and text]:
        notes.append(f"not used as features: {some(others, 8)}")
    return FeatureTable(
        values[kept],
        [plan.names[column] for column in wanted],
        _spelt(labels, labels.names)[kept] if labels else None,
        _spelt(subjects, [subject_key(n) for n in subjects.names])[kept] if subjects else None,
        notes=merge_notes((name, note) for note in notes),
    )


def _is_absurd(column: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark the values so far from all the others that they would flatten the column's scale."""
    known = np.sort(column[np.isfinite(column)])
    if len(known) < _FEWEST_FOR_SPREAD:
        return np.zeros(len(column), bool)
    distance = abs(column - known[len(known) // 2])
    narrow, wide = (np.ptp(known[cut:-cut]) for cut in (len(known) // 10, len(known) // 100 + 1))
    nines = np.isin(np.floor(abs(column)), _NINES) & (distance > _FAR_NINES * narrow)
    return np.asarray(nines | (distance > (_FAR_OTHERS * wide or np.inf)))


def _spelt(column: Names, names: list[str]) -> NDArray[np.str_]:
    return np.array([name[:_LONGEST_NAME] for name in [*names, ""]])[column.codes]


def _joined(columns: list[NDArray[np.str_] | None]) -> NDArray[np.str_] | None:
    """One column of text from each table's, if they have one."""
    present = [column for column in columns if column is not None]
    return np.concatenate(present) if present else None
