"""Which signals a window gives, and which families of features are measured on each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, combinations_with_replacement, permutations, product

import numpy as np

from kinemote.data.sensor import AXES, SensorSpec
from kinemote.model.features import couplings, statistics
from kinemote.model.features.signal import Feature, Signal, changes, difference
from kinemote_codegen.op import Value
from kinemote_codegen.ops import (
    Channel,
    Combine,
    Dot,
    Magnitude,
    Mix,
    Samples,
    Spread,
    SquaredLength,
    Standardise,
)

MIN_WINDOW, MAX_WINDOW = 8, 1024
WORKING_RATE_HZ = 22
"""Samples are averaged in pairs while that leaves this rate: bodies move well below half of it."""

_MIN_STEPS, _MAX_STEPS = 16, 256
_MAX_HALVINGS = 4

_BASIC_FAMILIES = (statistics.levels, statistics.asymmetry, statistics.repeats, statistics.bands)
"""Measured on every signal."""

_FURTHER_FAMILIES = (
    statistics.ends,
    statistics.outline,
    statistics.distribution,
    statistics.slow_repeats,
    statistics.tones,
    statistics.slopes,
)
"""Measured on the main signals: the axes, and each sensor's vertical and overall motion."""

_LEAD_LAGS = (2, 4)
_CORRELATION_LAGS = (1, 2, 4, 8)


@dataclass(frozen=True, eq=False)
class Bank:
    """The `features` of the `samples`. A table's columns have no `counts_per_g`.

    If there is a `basic` count, that many come first that share a few signals and cost little.
    """

    samples: Samples
    features: tuple[Feature, ...]
    counts_per_g: int = 0
    basic: int | None = None

    @cached_property
    def columns(self) -> dict[str, int]:
        """Each feature's place, by name."""
        return {feature.name: place for place, feature in enumerate(self.features)}


@cache
def feature_bank(sensor: SensorSpec) -> Bank:
    samples = Samples(sensor.window, sensor.channels, _halvings(sensor))
    step_s = 2**samples.halvings / sensor.rate_hz
    axes = [
        Signal(name, axis_title(name), Channel(samples.all, index).all, step_s)
        for index, name in enumerate(AXES[: sensor.channels])
    ]
    up = _direction([axis.mean for axis in axes[:3]])
    acceleration = _main_signals(axes[:3], "acceleration", up)
    rotation = _main_signals(axes[3:], "rotation", up) if axes[3:] else []
    main = acceleration + rotation
    basic = (
        *_posture(up),
        *_shares(axes[:3]),
        *(_shares(axes[3:]) if axes[3:] else ()),
        *_basic_features(main),
    )
    further = (*_further_features(main), *_acceleration_features(acceleration, up))
    return Bank(samples, basic + further, sensor.accel_lsb_per_g, len(basic))


def _halvings(sensor: SensorSpec) -> int:
    halvings = 0
    while sensor.window >> halvings > _MAX_STEPS or (
        halvings < _MAX_HALVINGS
        and sensor.rate_hz >> (halvings + 1) >= WORKING_RATE_HZ
        and sensor.window >> (halvings + 1) >= _MIN_STEPS
    ):
        halvings += 1
    return halvings


def axis_title(name: str) -> str:
    sensor, axis = name[0], name[1]
    return f"acceleration along {axis}" if sensor == "a" else f"rotation about {axis}"


def _main_signals(three: list[Signal], kind: str, up: tuple[Value, ...]) -> list[Signal]:
    """One sensor's axes, their part along gravity, and their distance from their means."""
    x, letter = three[0], three[0].name[0]
    values = tuple(axis.value for axis in three)
    overall = Magnitude(values, tuple(axis.mean for axis in three))
    return [
        *three,
        x.derived(f"{letter}v", f"vertical {kind}", Mix(values, up).all),
        x.derived(f"{letter}m", f"overall {kind}", overall.all),
    ]


def _basic_features(signals: list[Signal]) -> Iterator[Feature]:
    for signal, family in product(signals, _BASIC_FAMILIES):
        yield from family(signal)
    for first, second in combinations(signals, 2):
        yield from couplings.correlation(first, second)
        yield from couplings.leads(first, second, _LEAD_LAGS)


def _further_features(signals: list[Signal]) -> Iterator[Feature]:
    for signal, family in product(signals, _FURTHER_FAMILIES):
        yield from family(signal)
    for first, second in permutations(signals, 2):
        yield from couplings.delayed_correlations(first, second, _CORRELATION_LAGS)
        yield from couplings.swings(first, second)


def _acceleration_features(main: list[Signal], up: tuple[Value, ...]) -> Iterator[Feature]:
    """Features of the `main` signals' changes, and of other views of the three axes."""
    jerks = [s.derived(f"d{s.name}", f"change in {s.title}", changes(s.value, 1)) for s in main]
    x, values = main[0], tuple(axis.value for axis in main[:3])
    zero = difference(x.mean, x.mean)
    overall_jerk = Magnitude(tuple(jerk.value for jerk in jerks[:3]), (zero,) * 3)
    jerks.append(x.derived("dm", "overall jerk", overall_jerk.all))
    views = [x.derived("an", "squared acceleration", SquaredLength(values).all)]
    for index, axis in enumerate("xyz"):
        # The cross product of up with the axis is level, however the sensor is tilted.
        across = np.roll(np.arange(3), index)
        parts = zero, up[(index + 2) % 3], difference(zero, up[(index + 1) % 3])
        level = Mix(values, tuple(parts[place] for place in across))
        views.append(x.derived(f"ah{axis}", f"horizontal acceleration across {axis}", level.all))
    for signal, family in product(jerks + views, _BASIC_FAMILIES):
        yield from family(signal)
    for first, second in combinations(jerks, 2):
        yield from couplings.correlation(first, second)
        yield from couplings.leads(first, second, (1,))
    for first, second in product(views, main):
        yield from couplings.correlation(first, second)
        yield from couplings.leads(first, second, _LEAD_LAGS)


def _direction(vector: list[Value]) -> tuple[Value, ...]:
    """`vector` at a length of 512.

    Its elements, their negatives and two zeros have no mean, and a deviation of half its length.
    """
    terms = (*vector, *vector, *vector[:2])
    mirrored = Combine(terms, terms, np.array([0, 0, 0, -2, -2, -2, -1, -1])).all
    unit = Standardise(mirrored, Spread(mirrored).all, 8)
    return unit[0], unit[1], unit[2]


def _posture(up: tuple[Value, ...]) -> Iterator[Feature]:
    named = list(zip("xyz", up, strict=True))
    for axis, part in named:
        yield Feature(f"up_{axis}", f"How far the {axis} axis points up", part)
    for (a, first), (b, second) in combinations_with_replacement(named, 2):
        description = f"Tilt of the {a} axis times tilt of the {b} axis"
        yield Feature(f"up_{a}{b}", description, Dot(first, second, 6).all)


def _shares(three: list[Signal]) -> Iterator[Feature]:
    """How the motion divides between the axes, however vigorous it is."""
    shares = _direction([axis.spread[Spread.DEVIATION] for axis in three])
    for axis, share in zip(three, shares, strict=True):
        yield axis.feature("share", "Share of {} among the three axes", share)
        yield axis.feature("power", "Share of {} in the power", Dot(share, share, 6).all)
