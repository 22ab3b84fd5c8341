"""Learning how a class repeats, from its spans and from any true counts."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.signal import fftconvolve, periodogram

from kinemote.data import label_key
from kinemote.data.recording import Recording

DPS_PER_G = 128
"""A difference in rotation of this many degrees a second weighs as much as one of 1 g."""

NOISE_G = 0.005
"""Differences below this, summed over the channels, are the sensor's own."""

WORKING_RATE_HZ = 25
SHORTEST_PERIOD_S, LONGEST_PERIOD_S = 0.25, 10.0
LONGEST_STRETCH_S = 40
"""Of a longer span only the middle is used, since a tempo drifts."""

LONGEST_LAG_SHARE = 0.6
"""Of a stretch, so that one of two repetitions shows its period."""

MOST_STRETCHES = 60
"""More of one class than this barely move a median."""

NEARLY_AS_GOOD = 0.2
"""A shorter period is preferred to the best if its mismatch is at most this much higher."""

CLEARLY_BETTER, POOR_ALONE = 0.04, 0.75
"""Repetitions go in pairs if two periods have a mismatch that is CLEARLY_BETTER than one, and they
are as quick as steps or their own mismatch is over POOR_ALONE, as for lunges to either side."""

ALIKE = 0.85
"""A cycle's halves are alike if the mismatch at half a cycle is under this."""

NO_RHYTHM = 0.95
"""The mismatch of rest, stillness and aimless motion is above this, and that of exercise below."""

GAIT = re.compile(r"(?<![a-z])(walk|run|jog|step|hik|march)|stair")
"""Without true counts only its name tells a walk from, say, jumping jacks: both bounce twice in
each swing of the arm."""

STEPS_HZ = 1.2, 3.5
"""From a stroll to a sprint."""

ENOUGH_COUNTS = 10
"""With fewer true counts, the spans that have none also give their tempo."""

IDLE_FACTOR = 1.15
"""How much longer than its repetitions a counted stretch usually is."""


class Tempo(NamedTuple):
    """A class's motion comes round again every `cycle_s`, with `repetitions` in each cycle.

    A stride is a cycle of two steps. `halves_alike` says whether a cycle's halves resemble each
    other, as steps do at the waist but not at the wrist. A class `repeats` if it has true counts,
    or if its motion shows a rhythm.
    """

    cycle_s: float
    repetitions: int
    halves_alike: bool
    repeats: bool


class _Curve:
    """A stretch's mismatch with itself at each lag: what `Mismatch` gives, over all of it."""

    def __init__(self, signal: np.ndarray, rate_hz: float) -> None:
        width = max(1, int(rate_hz // WORKING_RATE_HZ))
        spare = max(0, len(signal) - round(LONGEST_STRETCH_S * rate_hz)) // 2
        middle = signal[spare : len(signal) - spare] * channel_weights(signal.shape[1])
        steps = len(middle) // width
        points = middle[: steps * width].reshape(steps, width, signal.shape[1]).mean(axis=1)
        lags = np.arange(1, int(LONGEST_LAG_SHARE * steps))
        self.step_s = width / rate_hz
        self.lags_s = lags * self.step_s
        self.values = np.ones(len(lags))
        if len(lags):
            distances = _distances(points - points.mean(axis=0), lags) + NOISE_G
            self.values = distances * lags / distances.cumsum()

    def period_s(self) -> float | None:
        """The shortest lag at which the stretch matches itself nearly as well as at any."""
        inner = self.values[1:-1]
        dips = 1 + np.flatnonzero((inner < self.values[:-2]) & (inner <= self.values[2:]))
        seconds = self.lags_s[dips]
        dips = dips[(seconds >= SHORTEST_PERIOD_S) & (seconds <= LONGEST_PERIOD_S)]
        if not len(dips):
            return None
        lowest = self.values[dips].min()
        good = self.values[dips] <= lowest + min(NEARLY_AS_GOOD, abs(1 - lowest) / 2)
        return float(self.lags_s[dips[good][0]])

    def near(self, lag_s: float) -> float:
        """The lowest mismatch within a tenth of this lag, or 1 if the stretch is too short."""
        near = np.abs(self.lags_s - lag_s) <= max(lag_s / 10, self.step_s / 2)
        return float(self.values[near].min()) if near.any() else 1.0


_Stretch = tuple[_Curve, float]
"""A stretch's curve, and the seconds that one repetition takes in it."""


def channel_weights(channels: int) -> np.ndarray:
    """What brings g and degrees a second to one scale."""
    return np.repeat([1, 1 / DPS_PER_G], 3)[:channels]


def learn_tempo(recordings: Sequence[Recording], label: str, channels: int) -> Tempo | None:
    """The class's usual tempo, or None if no span is long enough to show one.

    True counts say only which of the motion's periods is a repetition. Their sizes are not kept.
    """
    counted = list(_counted(recordings, label, channels))
    found = list(counted)
    if len(counted) < ENOUGH_COUNTS:
        plain = list(_plain(recordings, label, channels))
        found += _in_octave_of(counted, plain) if counted else _in_one_octave(plain)
    if not found:
        return None

    def usual_mismatch(periods: float) -> float:
        return float(np.median([curve.near(periods * period_s) for curve, period_s in found]))

    usual_s = float(np.median([period_s for _, period_s in found]))
    may_pair = usual_s < 1 / STEPS_HZ[0] or usual_mismatch(1) > POOR_ALONE
    repetitions = 2 if may_pair and usual_mismatch(2) < usual_mismatch(1) - CLEARLY_BETTER else 1
    return Tempo(
        cycle_s=repetitions * usual_s,
        repetitions=repetitions,
        halves_alike=usual_mismatch(repetitions / 2) < ALIKE,
        repeats=bool(counted) or usual_mismatch(repetitions) < NO_RHYTHM,
    )


def _plain(recordings: Sequence[Recording], label: str, channels: int) -> Iterator[_Stretch]:
    """Each of the class's spans that shows a period."""
    is_gait = bool(GAIT.search(label.casefold()))
    spans = [(r, span) for r in recordings for span in r.spans if span.label == label]
    for recording, span in spans[:: 1 + len(spans) // MOST_STRETCHES]:
        signal = recording.signal[span.start : span.stop, :channels]
        curve = _Curve(signal, recording.rate_hz)
        if period_s := curve.period_s():
            strides = is_gait and _is_stride(period_s, signal, recording.rate_hz)
            yield curve, period_s / 2 if strides else period_s


def _is_stride(period_s: float, signal: np.ndarray, rate_hz: float) -> bool:
    """Whether the acceleration's magnitude, which rises at each step, does so twice a period."""
    hertz, power = periodogram(np.linalg.norm(signal[:, :3], axis=1), rate_hz)
    power[(hertz < STEPS_HZ[0]) | (hertz > STEPS_HZ[1])] = 0
    return bool(round(hertz[power.argmax()] * period_s) == 2)


def _in_one_octave(found: list[_Stretch]) -> list[_Stretch]:
    """Where some spans show steps and others strides, take steps wherever they can be seen."""
    if not found:
        return found
    short_s = np.quantile([period_s for _, period_s in found], 0.25)
    folded = []
    for curve, period_s in found:
        double = period_s > np.sqrt(2) * short_s and curve.near(period_s / 2) < 1
        folded.append((curve, period_s / 2 if double else period_s))
    return folded


def _in_octave_of(counted: list[_Stretch], plain: list[_Stretch]) -> list[_Stretch]:
    """`plain`, with each period halved or doubled until it is nearest to the counted ones."""
    usual_s = np.median([period_s for _, period_s in counted])
    return [
        (curve, period_s * 2.0 ** round(np.log2(usual_s / period_s))) for curve, period_s in plain
    ]


def _counted(recordings: Sequence[Recording], label: str, channels: int) -> Iterator[_Stretch]:
    """Each stretch that has a true count. That picks the octave of the period that it shows."""
    key = label_key(label)
    counts = [(r, c) for r in recordings for c in r.true_counts if label_key(c.label) == key]
    for recording, count in counts[:: 1 + len(counts) // MOST_STRETCHES]:
        bounds = np.array([count.start_s, count.end_s]) - recording.start_s
        start, stop = np.rint(bounds * recording.rate_hz).astype(int).clip(0)
        curve = _Curve(recording.signal[start:stop, :channels], recording.rate_hz)
        if count.repetitions and (seen_s := curve.period_s()):
            stated_s = (count.end_s - count.start_s) / count.repetitions
            octaves = round(np.log2(stated_s / IDLE_FACTOR / seen_s))
            period_s = seen_s * 2.0**octaves if abs(octaves) <= 1 else stated_s
            yield curve, float(np.clip(period_s, SHORTEST_PERIOD_S, LONGEST_PERIOD_S))


def _distances(points: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """The root mean square distance between points that are each of `lags` apart."""
    steps = len(points)
    products = fftconvolve(points, points[::-1], axes=0).sum(axis=1)[steps - 1 + lags]
    energy = np.concatenate([[0], np.cumsum((points**2).sum(axis=1))])
    squares = energy[steps - lags] + energy[steps] - energy[lags] - 2 * products
    return np.sqrt(squares.clip(0) / (steps - lags))
