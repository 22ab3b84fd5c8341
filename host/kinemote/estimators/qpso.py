"""Quantum-behaved particle swarm optimisation (Sun, Feng and Xu, 2004)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from .base import Seed, check_count


@dataclass(frozen=True)
class SwarmResult:
    """The best position found, its loss, and the best loss after each iteration."""

    position: np.ndarray
    loss: float
    history: np.ndarray


def qpso(
    objective: Callable[[np.ndarray], ArrayLike],
    bounds: ArrayLike,
    *,
    particles: int = 20,
    iterations: int = 50,
    random_state: Seed = 0,
    start: ArrayLike | None = None,
) -> SwarmResult:
    """Minimise `objective` inside `bounds`, one (low, high) pair per dimension.

    `objective` takes the swarm, shaped (particles, dimensions), and returns one loss per
    particle; NaN counts as infinite. It is called `iterations` times, first on a uniformly random
    swarm whose leading rows are `start`. Among equal losses the earliest wins.

    >>> result = qpso(lambda swarm: ((swarm - 3) ** 2).sum(axis=1), [(-10, 10)] * 2)
    >>> result.position.round(2).tolist()
    [3.0, 3.0]
    """
    check_count("particles", particles)
    check_count("iterations", iterations)
    box = np.asarray(bounds, dtype=float)
    if box.ndim != 2 or box.shape[1] != 2 or not np.isfinite(box).all() or (np.diff(box) < 0).any():
        raise ValueError(f"bounds must be finite (low, high) pairs with low <= high: {bounds!r}.")
    low, high = box.T
    rng = check_random_state(random_state)
    swarm = rng.uniform(low, high, (particles, len(box)))
    if start is not None:
        given = np.reshape(start, (-1, len(box)))[:particles]
        swarm[: len(given)] = np.clip(given, low, high)

    bests, best_losses = swarm.copy(), np.full(particles, np.inf)
    leader, history = 0, []
    for contraction in np.linspace(1.0, 0.5, iterations):
        losses = np.asarray(objective(swarm), dtype=float)
        if losses.shape != (particles,):
            raise ValueError(f"objective gave shape {losses.shape} for {particles} particles.")
        improved = losses < best_losses
        bests[improved], best_losses[improved] = swarm[improved], losses[improved]
        if best_losses.min() < best_losses[leader]:
            leader = int(best_losses.argmin())
        history.append(best_losses[leader])

        blend = rng.uniform(size=swarm.shape)
        attractors = blend * bests + (1 - blend) * bests[leader]
        reach = contraction * np.abs(bests.mean(axis=0) - swarm)
        # A Laplace variate is the paper's ln(1/u) with a random sign.
        swarm = np.clip(attractors + reach * rng.laplace(size=swarm.shape), low, high)
    return SwarmResult(bests[leader], float(best_losses[leader]), np.array(history))
