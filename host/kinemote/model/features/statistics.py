"""Families of features of one signal."""

import math
from collections.abc import Iterator

import numpy as np

from kinemote.model.features.signal import Feature, Signal, changes, difference, lagged_product
from kinemote_codegen.ops import CountAbove, Extreme, Log2, PositiveSums, Spread, Tone

_LAGS = (1, 2, 3, 4, 6, 8, 12, 16, 24)
_LONG_LAGS = (10, 14, 18, 20, 22, 26, 28, 30, 32, 36, 40)
_LONGEST_LAG_SHARE = 0.7
_SLOPE_LAGS = (1, 3, 6)
_LEVELS = {"very_low": -1.2, "low": -0.6, "mean": 0, "high": 0.6, "very_high": 1.2}
"""In deviations from the mean."""

_CYCLES = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 24, 28, 34, 40, 48)
"""The frequencies of tones, in cycles per window."""

_STEPS_PER_CYCLE, _TONE_STEPS = 4, 32
"""A tone is measured on the coarsest halving that keeps this many steps per cycle, and in all."""

_TONE_FLOOR = 0.04
"""Tones fainter than this share of the signal's deviation look alike."""

_TONE_SUM_BITS = 14


def levels(signal: Signal) -> Iterator[Feature]:
    spread = signal.spread
    yield signal.feature("mean", "Mean {}", signal.mean)
    yield signal.feature("sd", "Spread of {}", spread[Spread.DEVIATION])
    yield signal.feature("log_sd", "Spread of {}, on a log scale", spread[Spread.LOG_DEVIATION])
    peak = difference(Extreme(signal.value, highest=1).all, signal.mean)
    dip = difference(signal.mean, Extreme(signal.value, highest=0).all)
    for name, description, value in (
        ("peak", "Highest {} above its mean", peak),
        ("dip", "Lowest {} below its mean", dip),
    ):
        yield signal.feature(name, description, value)
        yield signal.feature(f"log_{name}", f"{description}, on a log scale", Log2(value).all)


def ends(signal: Signal) -> Iterator[Feature]:
    quarter = signal.steps // 4
    for end, start in (("start", 0), ("end", signal.steps - quarter)):
        part = Spread(signal.value.part(start, quarter))
        change = difference(part[Spread.MEAN], signal.mean)
        yield signal.feature(end, f"Offset of {{}} at the window's {end}", change)
        spread = part[Spread.LOG_DEVIATION]
        yield signal.feature(f"{end}_log_sd", f"Spread of {{}} at the window's {end}", spread)


def asymmetry(signal: Signal) -> Iterator[Feature]:
    positive = PositiveSums(signal.shape, signal.shift)
    yield signal.feature("evenness", "How even, rather than spiky, {} is", positive[0])
    yield signal.feature("skew", "How lopsided {} is", positive[1])


def distribution(signal: Signal) -> Iterator[Feature]:
    """The share of time above each of a few levels, which says what quantiles would."""
    for name, level in _LEVELS.items():
        count = CountAbove(signal.shape, np.array([round(level * signal.deviation)])).all
        place = f"mean {level:+g} deviations" if level else "mean"
        yield signal.feature(f"above_{name}", f"Time that {{}} is above its {place}", count)


def repeats(signal: Signal) -> Iterator[Feature]:
    for lag in _LAGS:
        if 2 * lag <= signal.steps:
            description = f"How closely {{}} repeats after {signal.seconds(lag)}"
            yield signal.feature(f"repeat_{lag}", description, signal.product(signal, lag))


def slow_repeats(signal: Signal) -> Iterator[Feature]:
    """Repetition at the lags of a stride, measured at half the rate for half the time."""
    halved = signal.halvings[0].means
    for lag in _LONG_LAGS:
        if lag <= _LONGEST_LAG_SHARE * signal.steps:
            description = f"How closely {{}} repeats after {signal.seconds(lag)}"
            product = lagged_product(halved, halved, lag // 2, signal.shift - 1)
            yield signal.feature(f"repeat_{lag}", description, product)


def bands(signal: Signal) -> Iterator[Feature]:
    """Haar band energies."""
    for level, halved in enumerate(signal.halvings, 1):
        description = f"Share of {{}} near {0.75 / signal.step_s / 2**level:.2g} Hz"
        yield signal.feature(f"band_{level}", description, Log2(halved.energy).all)


def outline(signal: Signal) -> Iterator[Feature]:
    """What is left when the fast bands are gone: four to seven means."""
    for halved in signal.halvings[-2:-1]:
        for part in range(halved.count):
            description = f"Outline of {{}}: part {part + 1} of {halved.count}"
            yield signal.feature(f"outline_{part + 1}", description, halved[part])


def tones(signal: Signal) -> Iterator[Feature]:
    """Narrow bands, which tell one cadence from another."""
    for cycles in _CYCLES:
        if cycles * _STEPS_PER_CYCLE > signal.steps:
            break
        needed = max(cycles * _STEPS_PER_CYCLE, min(_TONE_STEPS, signal.halvings[0].count))
        coarser = [halved.means for halved in signal.halvings if halved.count >= needed]
        steps = [signal.shape, *coarser][-1]
        cosine = round(Tone.ONE * math.cos(2 * math.pi * cycles / steps.length))
        steps = steps.part(0, steps.length - steps.length % 2)
        shift = max(Tone.reach(steps, cosine).bit_length() - _TONE_SUM_BITS, 0)
        floor = round((_TONE_FLOOR * signal.deviation * steps.length / 2**shift) ** 2)
        power = Log2(Tone(steps, cosine, shift, floor).all).all
        description = f"Strength of {{}} at {cycles / signal.steps / signal.step_s:.2g} Hz"
        yield signal.feature(f"tone_{cycles}", description, power)


def slopes(signal: Signal) -> Iterator[Feature]:
    """How often, how far and how sharply the signal rises, which sets rise against fall."""
    for lag in _SLOPE_LAGS:
        if 2 * lag <= signal.steps:
            change, over = changes(signal.shape, lag), f"over {signal.seconds(lag)}"
            rising, rises = CountAbove(change, np.array([0])), PositiveSums(change, signal.shift)
            yield signal.feature(f"rising_{lag}", f"How often {{}} rises {over}", rising.all)
            yield signal.feature(f"rise_{lag}", f"How far {{}} rises {over}", Log2(rises[0]).all)
            yield signal.feature(f"surge_{lag}", f"How sharply {{}} rises {over}", rises[1])
