"""The motion that a simulated chip feels."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
lazy from scipy.interpolate import make_interp_spline

from kinemote.data.recording import Recording
from kinemote.support.errors import KinemoteError
lazy from kinemote.data import resample

Signal = NDArray[np.float64]
Motion = Callable[[Signal], Signal]
"""From times in seconds to rows of acceleration in g and rotation in degrees per second."""


def at_rest(times: Signal) -> Signal:
    return np.tile([0.0, 0, 1, 0, 0, 0], (len(times), 1))


def through(signal: Signal, rate_hz: float, *, loop: bool) -> Motion:
    """A smooth curve through every row of `signal`, which then repeats or stays at its end."""
    rows = np.pad(signal, [(0, 0), (0, 6 - signal.shape[1])])
    rows = np.pad(rows, [(0, 3), (0, 0)], "wrap" if loop else "edge")
    curve = make_interp_spline(np.arange(len(rows)), rows)

    def motion(times: Signal) -> Signal:
        positions = times * rate_hz
        return curve(positions % len(signal) if loop else positions.clip(0, len(signal) - 1))

    return motion


def replay(recordings: Sequence[Recording]) -> Motion:
    """The recordings one after another, in a loop."""
    if not all(recording.has_gravity for recording in recordings):
        raise KinemoteError(
            "These recordings have gravity removed, and a sensor feels it. "
            "Replay recordings of total acceleration."
        )
    rate_hz = min(max(recording.rate_hz for recording in recordings), 200)
    signals = (resample(recording, rate_hz).signal for recording in recordings)
    rows = [np.pad(signal, [(0, 0), (0, 6 - signal.shape[1])]) for signal in signals]
    return through(np.concatenate(rows, dtype=np.float64), rate_hz, loop=True)
