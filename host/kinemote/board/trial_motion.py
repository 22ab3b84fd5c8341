"""Made-up motion on which a model fires an event or counts a set, for the self-test.

A model keeps none of its training data, so the motion is searched for: a posture and a few
harmonics on each channel are varied until the model takes them for one of the wanted classes.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

lazy from kinemote.model.model import Model

Counts = NDArray[np.int16]
Genes = NDArray[np.float64]
"""A row per motion: its posture, the logarithms of its period and size, and its harmonics."""

_PERIOD, _SIZE, _WAVES = 3, 4, 5
_HARMONICS = 4
_USUAL_PERIOD_S = 1.6
_SWING = (0.2,) * 3 + (40.0,) * 3  # in g and degrees per second
_NOISE = (0.004,) * 3 + (0.2,) * 3
_POPULATION, _PARENTS, _GENERATIONS = 160, 16, 25
_CLEAR_LEAD = 700  # A sure class scores about 1024.
_TRIES = 4  # of the best motions, in each generation that is tried
_TRY_EVERY = 5
_HELD_WINDOWS = 8  # for a score to peak, and to fire
_ENOUGH_REPETITIONS = 5
_SET_S, _REST_S = 24, 30  # The rest is cut where the set ends.


def firing_windows(model: Model) -> Counts | None:
    """Windows, one after another, in which an event fires. None if the search finds none."""
    for genes in _candidates(model, model.events):
        best = _samples(model, genes[None], model.sensor.window)[0]
        still = _samples(model, _at_rest(genes), model.sensor.window)[0]
        windows = np.repeat([best, still], _HELD_WINDOWS, axis=0)
        if model.outputs(windows)["event"].any():
            return windows
    return None


def counted_set(model: Model) -> Counts | None:
    """Samples in which a count rises and its set ends. None if the search finds none."""
    sensor = model.sensor
    best, most = None, 0
    for genes in _candidates(model, model.counted):
        moving = _samples(model, genes[None], sensor.window + _SET_S * sensor.rate_hz)[0]
        resting = _samples(model, _at_rest(genes), _REST_S * sensor.rate_hz)[0]
        samples = np.concatenate([moving, resting])
        outputs = model.outputs(model.windows(samples))
        totals = np.where(outputs["set_done"], outputs["set_count"], 0)
        if totals.max() > most:
            best = samples[: sensor.window + (totals.argmax() + 1) * sensor.hop]
            most = int(totals.max())
        if most >= _ENOUGH_REPETITIONS:
            break
    return best


def _candidates(model: Model, classes: Sequence[int]) -> Iterator[Genes]:
    """The best motions so far, as an evolution strategy raises the lead of one of `classes`."""
    rng = np.random.default_rng(0)
    genes = rng.normal(size=(_POPULATION, _WAVES + 2 * _HARMONICS * model.sensor.channels))
    genes[:, _PERIOD:_WAVES] *= 0.6
    if model.gravity:
        genes[:, :3] = 3 * rng.choice(model.gravity, _POPULATION) + 0.3 * genes[:, :3]
    for generation in range(1, _GENERATIONS + 1):
        windows = _samples(model, genes, model.sensor.window)
        results = model.program.run(["scores", "novelty"], [windows])
        rivals = np.delete(results["scores"], classes, axis=0)
        lead = results["scores"][list(classes)].max(0) - (rivals.max(0) if len(rivals) else 0)
        # Among motions with a clear lead, the most familiar are the best.
        parents = genes[np.lexsort([results["novelty"], -np.minimum(lead, _CLEAR_LEAD)])[:_PARENTS]]
        if generation % _TRY_EVERY == 0:
            yield from parents[:_TRIES]
        steps = rng.normal(size=genes.shape) * rng.uniform(0.05, 0.5, (_POPULATION, 1))
        steps[:, _PERIOD:_WAVES] *= 0.3
        steps[:_PARENTS] = 0
        genes = np.resize(parents, genes.shape) + steps


def _at_rest(genes: Genes) -> Genes:
    resting = genes.copy()
    resting[_WAVES:] = 0
    return resting[None]


def _samples(model: Model, genes: Genes, length: int) -> Counts:
    """Counts shaped (motions, length, channels)."""
    sensor, channels = model.sensor, model.sensor.channels
    order = np.arange(1, _HARMONICS + 1)
    periods = _USUAL_PERIOD_S * np.exp(genes[:, _PERIOD])
    turns = np.arange(length) / sensor.rate_hz / periods[:, None]
    angles = 2 * np.pi * turns[..., None] * order
    waves = np.concatenate([np.sin(angles) / order, np.cos(angles) / order], axis=2)
    signal = waves @ genes[:, _WAVES:].reshape(len(genes), -1, channels)
    signal *= np.exp(genes[:, _SIZE, None, None]) * _SWING[:channels]
    signal[..., :3] += (genes[:, :3] / np.linalg.norm(genes[:, :3], axis=1, keepdims=True))[:, None]
    signal += np.random.default_rng(0).normal(0, _NOISE[:channels], (length, channels))
    return sensor.counts(signal)
