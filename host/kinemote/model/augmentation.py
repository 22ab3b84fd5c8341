"""Another day, another chip: the same motion as a re-mounted, imperfect sensor would see it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from kinemote.data.sensor import SensorSpec
from kinemote.model.windows import Windows

STILL_G = 0.04
"""A window is still if its acceleration spreads less than this."""


def is_still(counts: np.ndarray, sensor: SensorSpec) -> np.ndarray:
    """Whether each of the windows, shaped (windows, steps, channels), is still."""
    return counts[..., :3].var(axis=1).sum(axis=1) < (STILL_G * sensor.accel_lsb_per_g) ** 2


def random_turns(count: int, least: float, most: float, rng: np.random.Generator) -> Rotation:
    """Turns about any axis, by `least` to `most` degrees."""
    axes = rng.normal(size=(count, 3))
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    return Rotation.from_rotvec(axes * rng.uniform(least, most, (count, 1)), degrees=True)


def turned(windows: NDArray[np.float32], turns: Rotation) -> NDArray[np.float32]:
    """Windows shaped (windows, steps, channels), each with its sensors turned by its own turn."""
    vectors = windows.reshape(len(windows), -1, 3)
    return (vectors @ turns.as_matrix().astype(np.float32)).reshape(windows.shape)


def rounded_counts(signal: np.ndarray) -> NDArray[np.int16]:
    return np.rint(signal).clip(-32768, 32767).astype(np.int16)


@dataclass(frozen=True)
class Augmentation:
    """The largest error of each kind. Each window draws its own errors, up to these."""

    tilt_degrees: float = 28.0
    bias_dps: float = 6.0
    gain: float = 0.04
    clock: float = 0.12
    """A chip's clock is within a few percent, but a wearer's tempo changes too."""
    noise: float = 3.0
    """The factor by which another sensor may be quieter or noisier. It shows in still windows."""
    any_orientation: bool = False

    def apply(
        self, windows: Windows, sensor: SensorSpec, rng: np.random.Generator
    ) -> NDArray[np.int16]:
        """One altered copy of each window, also moved in time by up to half a hop."""
        count = len(windows)

        def errors(limit: float, *shape: int) -> NDArray[np.float32]:
            return rng.uniform(-limit, limit, (count, *shape)).astype(np.float32)

        cuts = windows.cuts[:, None]
        # A take with little room around it may still come at any time. Others stay in their room.
        spare = cuts["high"] - cuts["low"] - sensor.window
        free = (cuts["brief"] > 0) & (spare < sensor.hop)
        to_low = cuts["low"] - cuts["start"]
        earliest = np.where(free, -sensor.hop, to_low)
        latest = np.where(free, sensor.hop, earliest + spare.clip(0))
        middle = (sensor.window - 1) / 2
        steps = (np.arange(sensor.window) - middle) * (1 + errors(self.clock, 1)) + middle
        steps += errors(sensor.hop / 2, 1).clip(earliest, latest)
        before = np.floor(steps).astype(np.int64)
        signal = windows.samples(before).astype(np.float32)
        signal += (windows.samples(before + 1) - signal) * (steps - before).astype("f4")[..., None]

        # Half of the still windows keep their level, which also tells one posture from another.
        still = is_still(signal, sensor) & (rng.random(count) < 0.5)
        levels = (self.noise ** errors(1, 1, sensor.channels // 3)).repeat(3, axis=2)[still]
        mean = signal[still].mean(axis=1, keepdims=True)
        signal[still] = (signal[still] - mean) * levels + mean

        signal = turned(signal, self._turns(count, rng))
        signal *= 1 + errors(self.gain, 1, sensor.channels)
        signal[..., 3:] += errors(self.bias_dps * sensor.gyro_lsb_per_dps, 1, sensor.channels - 3)
        return rounded_counts(signal)

    def _turns(self, count: int, rng: np.random.Generator) -> Rotation:
        if self.any_orientation:
            return Rotation.from_quat(rng.normal(size=(count, 4)))
        return random_turns(count, 0, self.tilt_degrees, rng)
