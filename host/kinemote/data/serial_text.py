"""Turning what a serial monitor shows into a plain table, line for line."""

import re
from collections import Counter

import pandas as pd

from kinemote.data.headings import parse_heading

_ARRIVAL = re.compile(rb"^(?:\xef\xbb\xbf)?\[?(\d\d:\d\d:\d\d[.:]\d{3})(?:\]| -?>) ?", re.MULTILINE)
_PAIR = re.compile(
    rb"(?<![\w/^])([A-Za-z][\w .\[\]()/^]{0,40}?)\"? ?[:=]\s{0,9}"
    rb"([-+]?\d+\.?\d*(?:[eE][-+]?\d+)?)(?![\d:])"
    rb"( ?(?:m/s\^?2|rad/s|deg/s|dps|g)\b)?"
)
_HEAD = 8192


def strip_arrivals(data: bytes) -> tuple[bytes, pd.Series | None]:
    """Take `12:00:01.250 -> ` off each line, and return those times by line index."""
    if len(_ARRIVAL.findall(data, 0, _HEAD)) < 3:
        return data, None
    stamps = [match[1].decode() if (match := _ARRIVAL.match(t)) else "" for t in data.splitlines()]
    return _ARRIVAL.sub(b"", data), pd.Series(stamps)


def named_values(data: bytes) -> tuple[bytes, list[str] | None]:
    """Rewrite lines like `aX:0.1,aY:0.2,aZ:1.0` as bare numbers, and return their names."""
    head = data[:_HEAD]
    if head.count(b":") + head.count(b"=") < 9:
        return data, None
    lines = [line for line in head.splitlines()[:60] if line.strip()]
    shapes = Counter(tuple((key, unit) for key, _, unit in _PAIR.findall(t)) for t in lines)
    shape, count = shapes.most_common(1)[0]
    if len(shape) < 3 or 2 * count < len(lines):
        return data, None
    keys = [key for key, _ in shape]

    def bare(line: bytes) -> bytes:
        pairs = _PAIR.findall(line)
        if [pair[0] for pair in pairs] == keys:
            return b",".join(pair[1] for pair in pairs)
        return b"text" if line.strip() else b""

    return b"\n".join(map(bare, data.splitlines())) + b"\n" * data.endswith(b"\n"), _names(shape)


def _names(shape: tuple[tuple[bytes, bytes], ...]) -> list[str]:
    """In `Accel X: 1, Y: 2, Z: 3 m/s^2` the sensor and the unit hold for all three."""
    names, sensor = [], ""
    for key, unit in shape:
        name = key.decode().strip()
        heading = parse_heading(name)
        if heading.role == "bare":
            name = f"{sensor} {name}".strip()
        elif heading.axis is not None:
            sensor = heading.stem
        names.append(f"{name} ({unit.decode().strip()})" if unit else name)
    return names
