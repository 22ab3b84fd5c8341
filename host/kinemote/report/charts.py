"""The geometry of the report's charts."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kinemote.data.sensor import SensorSpec
from kinemote.evaluation.replay import Replay

TIMELINES, TIMELINE_WINDOWS = 4, 300
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")


def colour(code: int) -> str:
    """Colours that colour-blind readers tell apart, then steps of the golden angle."""
    if code < 0:
        return "#8a8f98"
    return _COLOURS[code] if code < len(_COLOURS) else f"hsl({code * 137.5 % 360:.0f} 55% 40%)"


class Axis:
    """Maps `values` onto pixels `start` to `end`, with a few round `ticks`."""

    def __init__(
        self, values: Iterable[float], start: float, end: float, least_step: float
    ) -> None:
        low, high = min(found := list(values)), max(found)
        rough = max((high - low) / 4, least_step)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= rough)
        last = math.ceil(high / step - 1e-9)
        first = min(math.floor(low / step + 1e-9), last - 1)
        self.ticks = [round(step * number, 9) for number in range(first, last + 1)]
        self.start, self.end = start, end

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


class Run(NamedTuple):
    """`length` consecutive windows with one class."""

    start: int
    length: int
    code: int


class Timeline(NamedTuple):
    windows: int
    seconds: float
    rows: dict[str, list[Run]]


def timelines(played: Replay, sensor: SensorSpec) -> list[Timeline]:
    """A few stretches, evenly spread through the held-out recordings laid end to end."""
    starts = np.arange(0, len(played.cuts), TIMELINE_WINDOWS)
    picked = starts[np.linspace(0, len(starts) - 1, min(TIMELINES, len(starts)), dtype=int)]
    found = []
    for start in picked.tolist():
        part = slice(start, start + TIMELINE_WINDOWS)
        truth = played.cuts["code"][part]
        rows = {
            "Truth": [run for run in _runs(truth) if run.code >= 0],
            "Shown": _runs(played.shown[part]),
            "Raw": _runs(played.outputs["choice"][part]),
        }
        found.append(Timeline(len(truth), len(truth) * sensor.hop / sensor.rate_hz, rows))
    return found


def _runs(codes: np.ndarray) -> list[Run]:
    starts = np.flatnonzero(np.diff(codes, prepend=codes[0] + 1))
    lengths = np.diff(starts, append=len(codes))
    return list(map(Run, starts.tolist(), lengths.tolist(), codes[starts].tolist(), strict=True))
