"""Setting up the operations that follow a rhythm, for a sensor and some classes' tempos.

The settings were chosen by cross-validation on training wearers of workouts and walks, as they are
and with pauses, shorter sets, no rests and other tempos. docs/counting.md has the method.
"""

from collections.abc import Sequence

import numpy as np

from kinemote.data.sensor import SensorSpec
from kinemote.training.classifiers.base import SCORE_UNIT
from kinemote.training.counting.tempo import NOISE_G, Tempo, channel_weights
from kinemote_codegen.op import Ints, Value
from kinemote_codegen.ops import Best, Lookup, Samples, Smooth, Spread
from kinemote_codegen.ops.counting_history import USUAL, Decimate, History, Mismatch
from kinemote_codegen.ops.counting_rhythm import REPETITION, Rhythm

FASTEST, EASY, SLOWEST = 0.4, 1.32, 1.87
"""A cycle may take from FASTEST to SLOWEST times the class's usual time. Past EASY it needs more
evidence, since two cycles match as well as one."""

FASTEST_PAIR = 0.58
"""Two repetitions may not be as quick as one usually is, or each would be counted twice."""

POINTS_PER_CYCLE, FEWEST_POINTS_PER_CYCLE, MOST_POINTS = 20, 6, 160
"""The history's rate suits the fastest class, as far as the slowest one's cycle still fits."""

SHORTEST_PERIOD = 2
LAG_RATIO = 1.04

SHORTEST_SPAN_S, LONGEST_SPAN_S = 0.64, 2.56
"""The newest motion, which is compared with its past, is a hop long within these limits."""

UNMATCHED_CYCLE, UNMATCHED_SPAN = 0.2, 0.55
"""How much of a cycle and of that span have usually passed when a set first matches itself."""

UNITS_PER_G = 512

FAVOUR = ((0.0, -0.1), (0.25, 0.125), (0.5, 0.2), (0.8, 0.4))
"""From the counted classes' share of the scores to the strength that a rhythm gains each second.
A perfect match gains 0.5 on top, and no match loses 0.2."""

JUMP, DROP = 0.12, 3.0
"""In strength: what a change to the next period costs, and the fall that ends a set."""

LEADER_PENALTY_S = 0.3
"""The seconds of sure evidence after which another class's tempo applies."""

MAX_FIELD = 2**16 - 1


def per_hop(seconds: float, unit: int, sensor: SensorSpec) -> int:
    """What a sum reaches in these seconds, if it gains `unit` at each window."""
    return int(np.clip(round(seconds * unit * sensor.rate_hz / sensor.hop), 1, MAX_FIELD))


def follow_rhythm(
    samples: Samples, sensor: SensorSpec, scores: Value, tempos: Sequence[Tempo]
) -> Rhythm:
    """The rhythm of the samples. `scores` has a value for each of `tempos`."""
    cycles_in_hops = np.array([tempo.cycle_s for tempo in tempos]) * sensor.rate_hz / sensor.hop
    step = _points_per_hop(cycles_in_hops, sensor)
    cycles = cycles_in_hops * step
    lags = _lags(max(SHORTEST_PERIOD, SLOWEST * cycles.max()))
    periods = lags[lags >= max(SHORTEST_PERIOD, FASTEST * cycles.min())]
    rates = np.rint(REPETITION * step / periods).astype(int)
    mismatch = _mismatch(samples, sensor, step, lags)
    unmatched = UNMATCHED_SPAN * mismatch.span / sensor.channels / periods + UNMATCHED_CYCLE
    fresh = np.rint(REPETITION * unmatched).astype(int)
    # No set begins before the first window does.
    ages = np.minimum(unmatched * periods * sensor.hop / step, sensor.window - sensor.hop).astype(
        int
    )
    classes = [_class_row(periods, *pair) for pair in zip(cycles, tempos, strict=True)]
    # A choice needs two scores, so a lone class is its own rival.
    rivals = list(range(len(tempos))) if len(tempos) > 1 else [0, 0]
    penalties = np.full(len(rivals), per_hop(LEADER_PENALTY_S, SCORE_UNIT, sensor))
    leader = Best(Smooth(tuple(map(scores.part, rivals)), penalties).all)[Best.INDEX]
    return Rhythm(
        mismatch.all,
        _favour(scores),
        leader,
        periods=np.column_stack([*lags.searchsorted([periods, periods / 2]), rates, fresh, ages]),
        classes=np.array(classes, int)[rivals],
        hop=sensor.hop,
        jump=per_hop(JUMP, USUAL, sensor),
        drop=per_hop(DROP, USUAL, sensor),
        longest=min(MAX_FIELD, 2**29 // int(rates.max())),  # so that the repetitions fit a word
    )


def _class_row(periods: Ints, cycle: float, tempo: Tempo) -> list[int]:
    """A row of `Rhythm.classes`. The `periods` and the class's usual `cycle` are in points."""
    fastest = FASTEST if tempo.repetitions == 1 else FASTEST_PAIR
    bounds = periods.searchsorted(np.array([fastest, EASY, SLOWEST]) * cycle)
    return [*bounds.tolist(), tempo.repetitions, int(tempo.halves_alike)]


def _points_per_hop(cycles_in_hops: np.ndarray, sensor: SensorSpec) -> int:
    fastest, slowest = cycles_in_hops.min(), cycles_in_hops.max()
    points = min(POINTS_PER_CYCLE / fastest, MOST_POINTS / (SLOWEST * slowest))
    return int(np.clip(round(max(points, FEWEST_POINTS_PER_CYCLE / fastest)), 1, sensor.hop))


def _lags(longest: float) -> Ints:
    """Whole numbers from 1 to `longest`, each at least about `LAG_RATIO` times the last."""
    count = int(np.log(longest) / np.log(LAG_RATIO)) + 2
    return np.unique(np.rint(np.geomspace(1, longest, count))).astype(int)


def _mismatch(samples: Samples, sensor: SensorSpec, step: int, lags: Ints) -> Mismatch:
    """The mismatch at `lags`, in a history that gains `step` points a hop."""
    channels, width, hop_s = sensor.channels, sensor.hop // step, sensor.hop / sensor.rate_hz
    stops = sensor.window - np.arange(sensor.window) * sensor.hop // step
    starts = stops[stops >= width][::-1] - width
    gains = 2**16 * UNITS_PER_G * channel_weights(channels) / sensor.counts_per_unit / width
    latest = Decimate(samples.all, starts, width, np.rint(gains).astype(int))
    span = max(1, round(np.clip(hop_s, SHORTEST_SPAN_S, LONGEST_SPAN_S) * step / hop_s))
    length = max(channels * (span + int(lags[-1])), latest.size)
    history = History(latest.all, channels * step, length + length % 2)
    floor = max(1, round(NOISE_G * UNITS_PER_G * span / 4))
    return Mismatch(history.all, lags, channels, channels * span, floor)


def _favour(scores: Value) -> Value:
    """What the counted classes' `scores` add to a rhythm's strength, by `FAVOUR`."""
    mean = Spread(scores)[Spread.MEAN] if scores.length > 1 else scores
    sure = SCORE_UNIT // scores.length
    shift = max(0, sure.bit_length() - 4)  # a curve of 8 to 16 pieces
    shares = np.arange(0, sure + 2**shift, 2**shift) / sure
    points = np.rint(USUAL * np.interp(shares, *np.transpose(FAVOUR))).astype(int)
    return Lookup(mean, (), points, shift).all
