"""Made-up windows of nobody's activities: rest, aimless motion, and rhythms at random."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from kinemote.data.sensor import SensorSpec
from kinemote.model.augmentation import Augmentation, is_still
from kinemote.model.windows import Windows

WINDOWS_PER_KIND = 400

STILL_SHARE = 0.05
"""A class is still if more than this share of its windows are."""

# Each window draws its own value from these ranges, evenly on a log scale.
_NOISE_G, _NOISE_DPS = (0.0005, 0.015), (0.03, 1.0)
_TREMOR_G, _TREMOR_DEGREES = (0.0001, 0.01), (0.01, 1.0)
_AIMLESS_G, _AIMLESS_DEGREES = (0.01, 0.5), (1.0, 40.0)
_SMOOTHNESS_S = (0.05, 0.6)
_SWAY_G, _SWAY_DEGREES = (0.01, 0.2), (1.0, 20.0)
_TEMPO_HZ, _RHYTHM_G, _HARMONIC_DECAY = (0.3, 3.0), (0.025, 0.5), (0.3, 1.0)

_HARMONICS = 5
_DPS_PER_G = 150
"""About how fast a limb turns, for each g by which it accelerates."""

_LOOKED_AT = 2000
"""The windows that it takes to tell which classes are still."""


def made_up_background(
    windows: Windows, classes: int, sensor: SensorSpec, has_gravity: bool
) -> NDArray[np.int16]:
    """Aimless motion and, unless one of the `classes` of `windows` is still, stillness."""
    rng = np.random.default_rng(0)
    kinds = [(_AIMLESS_G, _AIMLESS_DEGREES)]
    if not still_classes(windows, classes, sensor).any():
        kinds.append((_TREMOR_G, _TREMOR_DEGREES))
    signals = [_wandering(sensor, has_gravity, WINDOWS_PER_KIND, *kind, rng) for kind in kinds]
    return sensor.counts(np.concatenate(signals))


@lru_cache(4)
def made_up_rhythms(
    sensor: SensorSpec, has_gravity: bool, count: int, seed: int
) -> NDArray[np.int16]:
    """Repeated motion in any orientation, of any tempo, strength and shape."""
    rng = np.random.default_rng(seed)
    signal = _wandering(sensor, has_gravity, count, _SWAY_G, _SWAY_DEGREES, rng)
    seconds = np.arange(sensor.window)[:, None] / sensor.rate_hz
    angles = 2 * np.pi * _sizes(_TEMPO_HZ, count, rng) * seconds
    strength = _sizes(_RHYTHM_G, count, rng) * np.repeat([1, _DPS_PER_G], 3)
    decay, shape = _sizes(_HARMONIC_DECAY, count, rng), (count, 1, 6)
    for harmonic in range(_HARMONICS):
        wave = np.sin(((harmonic + 1) * angles + rng.uniform(0, 2 * np.pi, shape)).astype("f4"))
        signal += strength * decay**harmonic * rng.normal(size=shape) * wave
    return sensor.counts(signal)


def still_classes(windows: Windows, classes: int, sensor: SensorSpec) -> np.ndarray:
    """Whether each class is often still."""
    members = (windows[windows.codes == code] for code in range(classes))
    sampled = (own[:: 1 + len(own) * classes // _LOOKED_AT] for own in members)
    return np.array([is_still(own.samples(), sensor).mean() > STILL_SHARE for own in sampled])


def _wandering(
    sensor: SensorSpec,
    has_gravity: bool,
    count: int,
    push_g: tuple[float, float],
    turn_degrees: tuple[float, float],
    rng: np.random.Generator,
) -> np.ndarray:
    """Windows in any orientation, smoothly pushed and turned at random, as a chip reads them."""
    shape = count, sensor.window, 3
    widths = _sizes(_SMOOTHNESS_S, count, rng).ravel() * sensor.rate_hz
    noise = rng.normal(size=(count, sensor.window, 6))
    smooth = np.array(
        [gaussian_filter1d(own, width, axis=0) for own, width in zip(noise, widths, strict=True)]
    )
    smooth /= np.sqrt(np.mean(smooth**2, axis=(1, 2), keepdims=True))
    turns = smooth[..., 3:] * _sizes(turn_degrees, count, rng)
    signal = np.empty((count, sensor.window, 6))
    signal[..., :3] = smooth[..., :3] * _sizes(push_g, count, rng) + rng.normal(
        size=shape
    ) * _sizes(_NOISE_G, count, rng)
    if has_gravity:
        up = rng.normal(size=(count, 3))
        up /= np.linalg.norm(up, axis=1, keepdims=True)
        rotations = Rotation.from_rotvec(turns.reshape(-1, 3), degrees=True)
        signal[..., :3] += rotations.apply(up.repeat(sensor.window, 0), True).reshape(shape)
    signal[..., 3:] = np.gradient(turns, axis=1) * sensor.rate_hz
    signal[..., 3:] += rng.normal(size=shape) * _sizes(_NOISE_DPS, count, rng)
    signal[..., 3:] += rng.uniform(-1, 1, (count, 1, 3)) * Augmentation.bias_dps
    return signal


def _sizes(limits: tuple[float, float], count: int, rng: np.random.Generator) -> np.ndarray:
    low, high = np.log(limits)
    return np.exp(rng.uniform(low, high, (count, 1, 1)))
