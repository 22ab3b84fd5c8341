"""Which column of a file is which: from the names, the file's name and `--columns`."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from kinemote.data.formats.layouts import KINEMOTE, Layout, find_layout
from kinemote.data.options import NONE, PLACES, ReadOptions
from kinemote.data.problems import NotMotion, UnknownColumns, Unsettled, some
from kinemote.data.sensor import AXES
from kinemote.data.text.headings import (
    SENSOR_WORDS,
    WORN_DEVICE,
    Heading,
    parse_heading,
    sensor_named,
    spaced_stem,
    squash,
)
from kinemote.support.errors import KinemoteError

MOTION = ("accel", "linear", "gravity", "gyro")
TEXT_ROLES = ("label", "subject", "count", "take", "kind")
"""`kind` names each row's sensor."""
_PREFERRED = re.compile("gyrorotation|accelerometeracceleration|totalacceleration|.*(wr|gyro)cal")
"""Of several sensors of one kind: the unfiltered one, or Shimmer's wide range in real units."""
_OTHER_CLOCK = re.compile("location|gps|gyro|magnet|altim|pedom|batter|zone|delta|diff")


class Axis(NamedTuple):
    column: int
    sign: int = 1


@dataclass(eq=False)
class Plan:
    """The columns to read. `times` lists those that may hold the time, the likeliest first."""

    layout: Layout
    names: list[str]
    headings: list[Heading]
    sensors: dict[str, list[Axis]] = field(default_factory=dict)
    times: list[int] = field(default_factory=list)
    texts: dict[str, int] = field(default_factory=dict)
    """The column of each of `TEXT_ROLES` that the file has."""
    own_signs: bool = False
    notes: list[str] = field(default_factory=list)


def plan_columns(
    file: str,
    header: list[str] | None,
    width: int,
    first_rises: bool,
    options: ReadOptions,
    texts: dict[str, int],
) -> Plan:
    """Choose the columns to read.

    For a file with no header, `texts` gives the columns that hold its label and wearer, and
    `first_rises` tells whether the first of the others could be a time.
    """
    names = header or [str(index + 1) for index in range(width)]
    layout = find_layout(PurePosixPath(file).name, header)
    plan = Plan(layout, names, list(map(parse_heading, names)), texts=dict(texts))
    in_name = _sensor_in_name(file, layout)
    width -= len(texts)
    if header is None and options.roles.get("ax", "ax").lstrip("+-") in AXES:
        if first_rises and width in (4, 7):
            _by_position(plan, in_name, has_time=True)
        elif width in (3, 6):
            _by_position(plan, in_name, has_time=False)
    doubts = _by_name(plan, in_name)
    _by_option(plan, file, in_name, options.roles)
    for sensor, doubt in doubts.items():
        needed = options.reads_gyro if sensor == "gyro" else "accel" not in plan.sensors
        if needed and sensor not in plan.sensors:
            raise Unsettled(f"{file} {doubt}")
    if not plan.sensors:
        raise UnknownColumns(f"{file} has no columns named as acceleration ({some(names, 8)})")
    if not options.reads_gyro and set(plan.sensors) == {"gyro"}:
        raise NotMotion(f"{file} holds only a gyroscope, which is not used.")
    if "gyro" in options.roles:
        plan.sensors.pop("gyro", None)
    elif "gyro" not in plan.sensors and len(left := [n for n in names if "gyr" in n.lower()]) >= 3:
        remedy = options.columns_with(**dict(zip(AXES[3:], left, strict=False)))
        plan.notes.append(f"not read as a gyroscope's x, y and z: {some(left)}. If so: {remedy}")
    return plan


def plan_table(file: str, names: list[str], options: ReadOptions) -> Plan:
    """Choose the columns of a table that holds no signals."""
    plan = Plan(find_layout("", None), names, [parse_heading(name) for name in names])
    _by_name(plan, None)
    _other_roles_by_option(plan, file, options.roles)
    return plan


def _sensor_in_name(file: str, layout: Layout) -> str | None:
    path = PurePosixPath(file)
    if squash(path.stem) in layout.sensors:
        return layout.sensors[squash(path.stem)]
    if worn := WORN_DEVICE.search(path.stem):
        return sensor_named(worn[0])
    found = {sensor_named(word) for word in SENSOR_WORDS.findall(spaced_stem(path.stem))}
    if not found and SENSOR_WORDS.fullmatch(path.parent.name):
        found = {sensor_named(path.parent.name)}
    return found.pop() if len(found) == 1 else None


def _by_position(plan: Plan, in_name: str | None, has_time: bool) -> None:
    columns = [column for column in range(len(plan.names)) if column not in plan.texts.values()]
    plan.times = [columns.pop(0)] if has_time else []
    axes = [Axis(column) for column in columns]
    if len(axes) == 6:
        plan.sensors = {"accel": axes[:3], "gyro": axes[3:]}
    elif in_name != "other":
        plan.sensors = {in_name or "accel": axes}
    if plan.layout.rate_hz is None:
        order = ", ".join(f"{sensor} x y z" for sensor in plan.sensors)
        order = f"time, {order}" if has_time else order
        order += "".join(f", with the {role} in column {c + 1}" for role, c in plan.texts.items())
        plan.notes.append(f"no header, so the columns are taken as {order}")


def _by_name(plan: Plan, in_name: str | None) -> dict[str, str]:
    """Fill in the plan, and return what is wrong with the sensors that could not be chosen."""
    found: dict[str, dict[str, list[int]]] = {}
    for column, heading in enumerate(plan.headings):
        role = heading.role
        if heading.axis is not None:
            role = plan.layout.sensors.get(heading.stem, role)
            found.setdefault(role or "", {}).setdefault(heading.stem, []).append(column)
        elif role == "time":
            plan.times.append(column)
    for role in TEXT_ROLES:
        columns = [c for c, heading in enumerate(plan.headings) if heading.role == role]
        # Other loggers count samples or steps in a column of that name.
        if columns and (role != "count" or plan.layout is KINEMOTE):
            plan.texts[role] = min(columns, key=lambda c: _text_rank(plan.headings[c].stem, role))
    plan.times.sort(key=lambda column: _time_rank(plan.headings[column].stem))
    if "bare" in found and not found.keys() & {"accel", "linear"}:
        found.setdefault((None if "gyro" in found else in_name) or "accel", found["bare"])
    else:
        plan.texts.pop("kind", None)
    doubts = {}
    for sensor in (sensor for sensor in MOTION if sensor in found):
        whole = {
            stem: sorted(columns, key=lambda column: plan.headings[column].axis or 0)
            for stem, columns in found[sensor].items()
            if sorted(plan.headings[column].axis or 0 for column in columns) == [0, 1, 2]
        }
        plain = [stem for stem in whole if all(stem in other for other in whole)]
        plain = plain or list(filter(_PREFERRED.fullmatch, whole))
        listed = some([plan.names[c] for columns in found[sensor].values() for c in columns], 9)
        if plain:
            plan.sensors[sensor] = [Axis(column) for column in whole[plain[0]]]
        elif whole:
            doubts[sensor] = f"has several sensors of one kind ({listed})"
        elif sensor != "gravity" and any(len(columns) > 1 for columns in found[sensor].values()):
            doubts[sensor] = f"needs one column each for x, y and z, but has {listed}"
    return doubts


def _text_rank(stem: str, role: str) -> tuple[bool, bool]:
    return stem.endswith(("id", "code")), role not in stem


def _time_rank(stem: str) -> tuple[bool, ...]:
    """The accelerometer's own clock comes first, then one that other files share."""
    is_own = re.search("acc|sensor|device|imu", stem)
    is_shared = re.fullmatch("epoch?|time|timestamp", stem)
    return bool(_OTHER_CLOCK.search(stem)), not is_own, not is_shared


def _by_option(plan: Plan, file: str, in_name: str | None, roles: dict[str, str]) -> None:
    """Apply `--columns`. In the file of one sensor, what it says of the other is passed over."""
    named = [roles.get(axis, "").lstrip("+-") for axis in AXES]
    holds_both = in_name == "accel" and len(plan.names) >= len(AXES) and named[:3] != named[3:]
    for names, sensors in ((AXES[:3], MOTION[:3]), (AXES[3:], MOTION[3:])):
        given = [roles.get(name, name) for name in names]
        bare = [column.lstrip("+-").strip() for column in given]
        signs = [-1 if column.startswith("-") else 1 for column in given]
        elsewhere = in_name is not None and in_name not in sensors and not holds_both
        if elsewhere or not roles.keys() & set(names):
            continue
        known = [sensor for sensor in sensors if sensor in plan.sensors]
        if sorted(bare) == list(names) and known:
            for sensor in known:
                old = [plan.sensors[sensor][names.index(name)].column for name in bare]
                plan.sensors[sensor] = list(map(Axis, old, signs, strict=True))
            continue
        columns = [_find(plan, name) for name in bare]
        for axis, name in enumerate(bare):
            if columns[axis] is None and name in names and known:
                columns[axis] = plan.sensors[known[0]][names.index(name)].column
        if all(column is None for column in columns) and not known:
            continue
        chosen = [column for column in columns if column is not None]
        if len(chosen) < 3:
            raise _missing(plan, file, bare[columns.index(None)])
        if len(set(chosen)) < 3:
            raise KinemoteError(f"--columns names one column of {file} for two axes. Name three.")
        same = [s for s in known if {axis.column for axis in plan.sensors[s]} == set(chosen)]
        plan.sensors = {
            sensor: axes
            for sensor, axes in plan.sensors.items()
            if sensor not in sensors and not {axis.column for axis in axes} & set(chosen)
        }
        plan.sensors[same[0] if same else sensors[0]] = list(map(Axis, chosen, signs, strict=True))
        plan.own_signs |= "accel" in sensors and -1 in signs
    if plan.sensors:
        _other_roles_by_option(plan, file, roles)


def _other_roles_by_option(plan: Plan, file: str, roles: dict[str, str]) -> None:
    for role in ("time", "label", "subject", "take"):
        if role not in roles:
            continue
        column = None
        if roles[role] not in (NONE, *PLACES):
            column = _find(plan, roles[role])
            if column is None:
                raise _missing(plan, file, roles[role])
        if role == "time":
            plan.times = [] if column is None else [column]
        elif column is None:
            plan.texts.pop(role, None)
        else:
            plan.texts[role] = column
    used = {axis.column for axes in plan.sensors.values() for axis in axes}
    if any(plan.texts.get(role) in used for role in roles):
        raise KinemoteError(f"--columns gives an axis of {file} a second role. Name another.")
    plan.texts = {role: column for role, column in plan.texts.items() if column not in used}
    used |= set(plan.texts.values())
    plan.times = [column for column in plan.times if column not in used]


def _find(plan: Plan, name: str) -> int | None:
    """Find a column by its name, by its name less the unit, or by its number."""
    for key in (str, squash, lambda text: squash(re.sub(r"[(\[].*", "", text))):
        keys = [key(column) for column in plan.names]
        if key(name) and key(name) in keys:
            return keys.index(key(name))
    if re.fullmatch("[0-9]{1,6}", name) and 1 <= int(name) <= len(plan.names):
        return int(name) - 1
    return None


def _missing(plan: Plan, file: str, name: str) -> KinemoteError:
    return KinemoteError(
        f"{file} has no column '{name}'. Give --columns a number, or one of {some(plan.names, 12)}."
    )
