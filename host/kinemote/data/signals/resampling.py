"""Changing the sample rate."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
lazy from scipy.ndimage import map_coordinates

from kinemote.data import limits
from kinemote.data.recording import Recording, Span
from kinemote.support.errors import KinemoteError

_FILTER_PERIODS = 12  # Half the filter's length, in samples at the lower rate.
_CUTOFF, _KAISER_BETA = 0.88, 5.8  # Flat to 0.36 of the new rate; 60 dB down from 0.52 of it.
_SPLINE_MARGIN = 8
SAME_RATE = 1.02
"""Rates within this ratio need no low-pass filter between them."""


def resample(recording: Recording, rate_hz: float) -> Recording:
    """Return the recording at `rate_hz`, with its spans.

    If the two clocks part by less than half a sample over the whole recording, the samples are
    the very same. Otherwise they come from a cubic spline, after a low-pass filter when going down.
    """
    samples = len(recording.signal)
    step = recording.rate_hz / rate_hz
    if abs(step - 1) * samples < 0.5 or not samples:
        return replace(recording, rate_hz=rate_hz)
    count = max(1, round(samples / step))
    if count > limits.SAMPLES:
        raise KinemoteError(
            f"{recording.source} would have {count:,} samples at {rate_hz:g} Hz; the limit is "
            f"{limits.SAMPLES:,}. Check its rate of {recording.rate_hz:g} Hz, or split it."
        )
    spans = (
        Span(label, round(start / step), min(round(stop / step), count))
        for label, start, stop in recording.spans
    )
    return replace(
        recording,
        rate_hz=rate_hz,
        signal=sample_at(recording.signal, np.arange(count, dtype=np.float64) * step, step),
        spans=tuple(span for span in spans if span.stop > span.start),
    )


def sample_at(
    signal: NDArray[np.float32], positions: NDArray[np.float64], step: float
) -> NDArray[np.float32]:
    """Evaluate an evenly sampled signal at fractional row `positions`, about `step` apart."""
    taps = _low_pass(step) if step > SAME_RATE else np.ones(1)
    margin = len(taps) // 2 + _SPLINE_MARGIN
    coordinates = (positions.clip(0, len(signal) - 1) + _SPLINE_MARGIN)[None]
    result = np.empty((len(positions), signal.shape[1]), np.float32)
    for channel, column in enumerate(signal.T):
        # Mirroring through the end points continues level and slope, so the edges do not droop.
        padded = np.pad(column.astype(np.float64), margin, "reflect", reflect_type="odd")
        smooth = np.convolve(padded, taps, "valid")
        result[:, channel] = map_coordinates(smooth, coordinates, order=3, mode="mirror")
    return result


def reach(step: float) -> int:
    """Return how many rows to each side of a position bear on the value there."""
    return math.ceil(_FILTER_PERIODS * step) + _SPLINE_MARGIN


def _low_pass(step: float) -> NDArray[np.float64]:
    half = math.ceil(_FILTER_PERIODS * step)
    taps = np.sinc(_CUTOFF * np.arange(-half, half + 1) / step) * np.kaiser(
        2 * half + 1, _KAISER_BETA
    )
    return taps / taps.sum()
