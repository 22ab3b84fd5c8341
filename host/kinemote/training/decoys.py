"""Motion that is nearly one of the classes, but is not: learnt so that the unrecorded is rejected.

A classifier that knows only the user's classes splits all possible motion among them. Decoys give
it somewhere else to put an exercise that moves like a known one, but in another direction.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinemote.data.sensor import SensorSpec
from kinemote.model.augmentation import Augmentation, is_still, random_turns, rounded_counts, turned
from kinemote.model.windows import Windows
from kinemote.training.background import made_up_rhythms

MADE_UP_ORIGIN = -1
"""Made-up windows come from no recording, so they are never held out."""

DECOYS_PER_KIND = 500

TURN_DEGREES = (50, 180)
"""Well past the tilt that a class is trained to bear."""


class DecoyWindows(NamedTuple):
    """`origins` number the recordings that the `samples` were made from."""

    samples: NDArray[np.int16]
    origins: np.ndarray


def decoy_windows(
    windows: Windows, sensor: SensorSpec, augmentation: Augmentation, has_gravity: bool
) -> DecoyWindows:
    """Made-up rhythms, and `windows` that are turned as a whole or only in their motion."""
    rng = np.random.default_rng(0)
    chosen = windows[rng.integers(len(windows), size=2 * DECOYS_PER_KIND)]
    samples = augmentation.apply(chosen, sensor, rng).astype(np.float32)
    # Turning a window about its mean leaves gravity where it was.
    keeps_gravity = np.arange(len(samples)) % 2 == 0
    pivots = samples.mean(axis=1, keepdims=True) * keeps_gravity[:, None, None]
    moved = turned(samples - pivots, random_turns(len(samples), *TURN_DEGREES, rng)) + pivots
    differs = ~is_still(samples, sensor)
    if augmentation.any_orientation:
        differs &= keeps_gravity & has_gravity
    rhythms = made_up_rhythms(sensor, has_gravity, DECOYS_PER_KIND, seed=0).astype(np.float32)
    if sensor.channels > 3:
        # Otherwise the gyroscope's strength alone would give the rhythms away.
        wanted, made = _rotation_per_acceleration(samples), _rotation_per_acceleration(rhythms)
        rhythms[..., 3:] *= wanted / made
    origins = np.append(np.full(len(rhythms), MADE_UP_ORIGIN), chosen.cuts["recording"][differs])
    return DecoyWindows(rounded_counts(np.concatenate([rhythms, moved[differs]])), origins)


def _rotation_per_acceleration(windows: np.ndarray) -> float:
    spreads = windows.std(axis=1)
    return float(spreads[:, 3:].mean() / max(spreads[:, :3].mean(), 1))
