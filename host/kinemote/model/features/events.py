"""Further features for events, where it matters when in the window something happens."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np

from kinemote.data.sensor import AXES, SensorSpec
from kinemote.model.features.bank import Bank, axis_title, feature_bank
from kinemote.model.features.signal import Feature, Signal, changes, difference
from kinemote_codegen.op import Value
from kinemote_codegen.ops import (
    Absolute,
    Channel,
    Combine,
    Extreme,
    Log2,
    Magnitude,
    Spread,
    SquaredLength,
)

PARTS = 5
"""An odd number, so that one part holds the impact of a centred fall."""


@cache
def event_bank(sensor: SensorSpec) -> Bank:
    """The usual bank, then statistics of each part of the window, and the turns between parts."""
    bank = feature_bank(sensor)
    step_s = 2**bank.samples.halvings / sensor.rate_hz
    axes = [
        Signal(name, axis_title(name), Channel(bank.samples.all, index).all, step_s)
        for index, name in enumerate(AXES[: sensor.channels])
    ]
    sizes = _sizes(axes)
    features = (
        *(feature for signal in axes + sizes for feature in _levels(signal)),
        *(feature for signal in sizes for feature in _log_levels(signal)),
        *_turns(axes[:3]),
    )
    return replace(bank, features=bank.features + features)


def _sizes(axes: list[Signal]) -> list[Signal]:
    """Signals that say how violent the motion is, whichever way it goes."""
    x, values = axes[0], tuple(axis.value for axis in axes)
    zeros = (difference(x.mean, x.mean),) * 3
    jerks = tuple(changes(value, 1) for value in values[:3])
    sizes = [
        x.derived("an", "squared acceleration", SquaredLength(values[:3]).all),
        x.derived("dm", "overall jerk", Magnitude(jerks, zeros).all),
    ]
    if values[3:]:
        sizes.append(x.derived("gn", "speed of rotation", Magnitude(values[3:], zeros).all))
    return sizes


def _parts(signal: Signal) -> dict[int, Value]:
    """The signal's parts, numbered from 1."""
    length = signal.steps // PARTS
    starts = np.linspace(0, signal.steps - length, PARTS).round().astype(int).tolist()
    return {n: signal.value.part(start, length) for n, start in enumerate(starts, 1)}


def _mean(steps: Value) -> Value:
    return Spread(steps)[Spread.MEAN]


def _mean_and_extremes(steps: Value) -> Iterator[tuple[str, str, Value]]:
    """Each with its name, and the word that starts its description."""
    yield "mean", "Mean", _mean(steps)
    yield "max", "Highest", Extreme(steps, highest=1).all
    yield "min", "Lowest", Extreme(steps, highest=0).all


def _levels(signal: Signal) -> Iterator[Feature]:
    for part, steps in _parts(signal).items():
        where = f"in part {part} of {PARTS}"
        for name, word, level in _mean_and_extremes(steps):
            yield signal.feature(f"part_{part}_{name}", f"{word} {{}} {where}", level)
        spread = Spread(steps)[Spread.LOG_DEVIATION]
        yield signal.feature(f"part_{part}_log_sd", f"Spread of {{}} {where}", spread)


def _log_levels(signal: Signal) -> Iterator[Feature]:
    for part, steps in _parts(signal).items():
        for name, word, level in _mean_and_extremes(steps):
            description = f"{word} {{}} in part {part} of {PARTS}, on a log scale"
            yield signal.feature(f"part_{part}_log_{name}", description, Log2(level).all)


def _turns(axes: list[Signal]) -> Iterator[Feature]:
    parts = [_parts(axis) for axis in axes]
    means = {part: tuple(_mean(own[part]) for own in parts) for part in parts[0]}
    for first, second in combinations(means, 2):
        moved = Absolute(Combine(means[second], means[first], np.full(3, -1)).all)
        description = f"Change of posture from part {first} to part {second} of {PARTS}"
        yield Feature(f"turn_{first}_{second}", description, _mean(moved.all))
