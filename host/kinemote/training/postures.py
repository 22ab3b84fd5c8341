"""Room around a posture that no other is near.

Someone who lay on one side today may lie on the other tomorrow, which is far more than a change of
mounting. Sitting and standing, a few degrees apart, can be given no such room.
"""

import numpy as np
from numpy.typing import NDArray

from kinemote.data.sensor import SensorSpec
from kinemote.model.augmentation import Augmentation, is_still, random_turns, rounded_counts, turned
from kinemote.model.windows import Windows
from kinemote.training.background import STILL_SHARE

TURN_DEGREES = (0, 80)

MAX_ANGLE_RATIO = 0.65
"""A turned copy is kept if its class's nearest posture is within this share of any other's."""

MAX_POSTURES, TRIES = 2000, 3000
"""The most windows that are looked at, and the turned copies that are tried."""


def turned_postures(
    windows: Windows, sensor: SensorSpec, augmentation: Augmentation
) -> tuple[NDArray[np.int16], np.ndarray]:
    """The samples and the cuts of far-turned copies of the still classes' still `windows`."""
    windows = windows[:: 1 + len(windows) // MAX_POSTURES]
    samples = windows.samples()
    still = is_still(samples, sensor)
    shares = np.bincount(windows.codes, still) / np.bincount(windows.codes).clip(1)
    still &= shares[windows.codes] > STILL_SHARE  # A pause in an exercise is no posture.
    if not still.any():
        return samples[:0], windows.cuts[:0]
    windows, postures = windows[still], _gravity(samples[still])
    rng = np.random.default_rng(0)
    chosen = windows[rng.integers(len(windows), size=round(TRIES * still.mean()))]
    copies = augmentation.apply(chosen, sensor, rng).astype(np.float32)
    copies = turned(copies, random_turns(len(copies), *TURN_DEGREES, rng))
    angles = np.arccos((_gravity(copies) @ postures.T).clip(-1, 1))
    is_own = chosen.codes[:, None] == windows.codes
    nearest_own = angles.min(axis=1, where=is_own, initial=np.pi)
    nearest_other = angles.min(axis=1, where=~is_own, initial=np.pi)
    kept = nearest_own < MAX_ANGLE_RATIO * nearest_other
    return rounded_counts(copies[kept]), chosen.cuts[kept]


def _gravity(samples: np.ndarray) -> np.ndarray:
    means = samples[..., :3].mean(axis=1)
    return means / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1)
