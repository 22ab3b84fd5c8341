"""QPSO beside random search, with the same number of evaluations.

    python benchmarks/qpso.py [--uci-har UCI_HAR] [--seeds 20]

Each line gives the median of the lowest loss found, and on how many seeds each search found the
lower one. On UCI HAR the loss is an RKELM's cross-validated error on the training wearers.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from papers import load, official

from kinemote.estimators import QPSOSearchCV, RKELMClassifier
from kinemote.estimators.qpso import qpso

DIMENSIONS = 5
FUNCTIONS = {  # each has a minimum of zero, away from the middle of the box
    "Sphere": lambda x: ((x - 1) ** 2).sum(axis=1),
    "Rosenbrock": lambda x: (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(
        axis=1
    ),
    "Rastrigin": lambda x: ((x - 1) ** 2 + 10 * (1 - np.cos(2 * np.pi * x))).sum(axis=1),
}

Search = Callable[[int, int, int], float]  # particles, iterations and seed, to the lowest loss


def compare(name: str, search: Search, particles: int, iterations: int, seeds: int) -> None:
    """A swarm that never moves is a random search, with the same box, start and cost."""
    swarm = np.array([search(particles, iterations, seed) for seed in range(seeds)])
    random = np.array([search(particles * iterations, 1, seed) for seed in range(seeds)])
    print(
        f"| {name} | {particles * iterations} | {np.median(swarm):.3g} | {np.median(random):.3g} "
        f"| {np.sum(swarm < random)} : {np.sum(random < swarm)} |",
        flush=True,
    )


def on_function(function: Callable[[np.ndarray], np.ndarray]) -> Search:
    def search(particles: int, iterations: int, seed: int) -> float:
        box = [(-5, 5)] * DIMENSIONS
        return qpso(
            function, box, particles=particles, iterations=iterations, random_state=seed
        ).loss

    return search


def on_uci_har(path: Path) -> Iterator[tuple[str, Search]]:
    table = load(path)
    [(train, _)] = official(table)
    for kernel in ("rbf", "wavelet"):

        def search(particles: int, iterations: int, seed: int, kernel: str = kernel) -> float:
            tuner = QPSOSearchCV(
                RKELMClassifier(kernel, n_centres=100, random_state=seed),
                particles=particles,
                iterations=iterations,
                cv=3,
                random_state=seed,
            ).fit(table.X[train], table.y[train], table.wearers[train])
            return 100 * (1 - tuner.best_score_)

        yield f"UCI HAR error (%), {kernel} kernel, 100 centres", search


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--uci-har", type=Path, help="the UCI HAR folder or zip")
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    print(f"| Loss | Evaluations | QPSO | Random | Seeds won |\n{'|---' * 5}|")
    for name, function in FUNCTIONS.items():
        for particles, iterations in ((6, 6), (20, 50)):
            title = f"{name}, {DIMENSIONS} dimensions"
            compare(title, on_function(function), particles, iterations, options.seeds)
    if options.uci_har:
        for name, search in on_uci_har(options.uci_har):
            compare(name, search, 6, 6, options.seeds)


if __name__ == "__main__":
    main()
