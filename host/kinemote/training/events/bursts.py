"""Finding where in its labelled span an event happens."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import median

import numpy as np
from scipy.ndimage import uniform_filter1d
lazy from scipy.signal import convolve

from kinemote.data.recording import Recording, Span
from kinemote.evaluation.event_matching import TRIAL_S

SMOOTHING_S = 0.1
NOISE_SHARE = 0.15
"""Motion below this share of a take's 90th percentile is not part of its event."""

TRIMMED_SHARE = 0.02
"""The share of a take's motion that its burst leaves out at either end."""

TRIAL_SHARE = 0.7
"""A trial's event lasts as long as it typically takes to gather this share of the energy."""

MIN_TRIAL_BURST_S, MAX_TRIAL_BURST_S = 1.5, 6.0


def liveliness(signal: np.ndarray, rate_hz: float) -> np.ndarray:
    """How fast the acceleration changes at each sample, in g a second.

    A turn about the vertical changes nothing, so it counts as half of a tilt at the same speed.
    """
    size = max(1, round(SMOOTHING_S * rate_hz))
    smooth = uniform_filter1d(signal, size, axis=0, mode="nearest")
    changes = np.diff(smooth[:, :3], axis=0, prepend=smooth[:1, :3]) * rate_hz
    turning = np.radians(np.linalg.norm(smooth[:, 3:], axis=1))
    return np.maximum(np.linalg.norm(changes, axis=1), turning / 2)


def trial_bursts(recordings: Sequence[Recording], labels: Collection[str]) -> dict[str, float]:
    """For each of the classes that comes in long trials, the seconds that its event lasts."""
    takes = defaultdict(list)
    for recording in recordings:
        for label, start, stop in recording.spans:
            if label in labels:
                takes[label].append((recording.signal[start:stop], recording.rate_hz))
    lengths = {}
    for label, own in takes.items():
        if median(len(signal) / rate for signal, rate in own) > TRIAL_S:
            usual = median(_gathering_time(signal, rate) for signal, rate in own)
            lengths[label] = float(np.clip(usual, MIN_TRIAL_BURST_S, MAX_TRIAL_BURST_S))
    return lengths


def burst(recording: Recording, span: Span, trial_burst_s: float | None) -> tuple[int, int]:
    """The first and last sample of the event in `span`.

    In a take, that is all but the stillness at its ends. In a trial, it is the most violent
    stretch of `trial_burst_s`.
    """
    motion = liveliness(recording.signal[span.start : span.stop], recording.rate_hz)
    if trial_burst_s is not None:
        half = max(1, round(trial_burst_s * recording.rate_hz / 2))
        middle = int(convolve(motion**2, np.hanning(2 * half + 1), "same").argmax())
        first, last = max(middle - half, 0), min(middle + half, len(motion) - 1)
    else:
        total = np.cumsum((motion - NOISE_SHARE * np.quantile(motion, 0.9)).clip(1e-9))
        first, last = total.searchsorted(total[-1] * np.array([TRIMMED_SHARE, 1 - TRIMMED_SHARE]))
    return span.start + int(first), span.start + int(last)


def burst_seconds(
    recordings: Sequence[Recording], events: Mapping[str, float | None]
) -> dict[str, list[float]]:
    """How long each event lasts, by class. `events` has each class's `trial_burst_s`."""
    seconds = defaultdict(list)
    for recording in recordings:
        for span in recording.spans:
            if span.label in events:
                first, last = burst(recording, span, events[span.label])
                seconds[span.label].append((last - first + 1) / recording.rate_hz)
    return seconds


def _gathering_time(signal: np.ndarray, rate_hz: float) -> float:
    """The seconds of the shortest stretch that holds `TRIAL_SHARE` of the energy."""
    total = np.cumsum(liveliness(signal, rate_hz) ** 2 + 1e-9, dtype=float)
    ends = total.searchsorted(total + TRIAL_SHARE * total[-1])
    lengths = (ends - np.arange(len(total)))[ends < len(total)]
    return float(lengths.min() if lengths.size else len(total)) / rate_hz
