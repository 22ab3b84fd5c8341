"""Finding the best recipe by QPSO, on cross-validation of integer models within the budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from kinemote.estimators.qpso import qpso
from kinemote.support.progress import Progress
from kinemote.training.classifiers import describe
from kinemote.training.decisions import Scorer
from kinemote.training.examples import Examples
from kinemote.training.recipe import Recipe
from kinemote.training.search.budget import Cost
from kinemote.training.search.learner import Learner, class_scores
from kinemote.training.search.space import AXES, Space


class Effort(NamedTuple):
    particles: int
    iterations: int


THOROUGH, BRIEF = Effort(8, 3), Effort(2, 2)

MIN_GAIN, STANDARD_ERRORS = 0.003, 2
"""To replace the default, a recipe must gain this accuracy, plus this many of the gain's errors.

Among recipes that are about as good, the winner of a cross-validation is mostly the luckiest.
"""

PRUNING_GAP = 0.01
"""A candidate that has lost this much to the default, summed over folds, is spared the rest."""


class Fold(NamedTuple):
    learner: Learner
    held: Examples

    def accuracy(self, scorer: Scorer) -> float:
        right = class_scores(scorer, self.held).argmax(axis=0) == self.held.targets
        return float(np.average(right, weights=self.held.weights))


@dataclass(frozen=True, eq=False)
class Candidate:
    """`recipe` is `requested` shrunk to the budget. There is a score for each fold that was tried.

    `accuracy` is their mean or, after some folds only, the default's plus the gain on those.
    """

    requested: Recipe
    recipe: Recipe
    cost: Cost
    scores: list[float]
    accuracy: float

    def assured_gain(self, default: Candidate) -> float:
        """Its mean gain on `default`, fold by fold, less a margin for chance."""
        if len(self.scores) < max(len(default.scores), 2):
            return -np.inf
        gains = np.subtract(self.scores, default.scores)
        return gains.mean() - STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains))


@dataclass(frozen=True, eq=False)
class Outcome:
    """`candidates` go from the most accurate down. `history` is each iteration's best accuracy."""

    chosen: Candidate
    candidates: list[Candidate]
    history: list[float]


def attempt(
    folds: Sequence[Fold], requested: Recipe, limit: Cost, least: Recipe, rival: Candidate | None
) -> Candidate:
    """Cross-validate a recipe within `limit`, for as long as it may yet beat the `rival`."""
    recipe, scorer, cost = folds[0].learner.fit_within(requested, limit, least)
    scores, gains = [], np.zeros(1)
    for number, fold in enumerate(folds):
        scores.append(fold.accuracy(fold.learner.fit(recipe) if number else scorer))
        if rival:
            gains = np.subtract(scores, rival.scores[: len(scores)])
            if gains.sum() < -PRUNING_GAP or not cost.within(limit):
                break
    accuracy = rival.accuracy + gains.mean() if rival else np.mean(scores)
    return Candidate(requested, recipe, cost, scores, float(accuracy))


def search(
    folds: list[Fold], space: Space, limit: Cost, effort: Effort, seed: int, progress: Progress
) -> Outcome:
    """The default recipe, unless the swarm finds one that is clearly better within `limit`."""
    progress("Searching", 0, 1)
    default = attempt(folds, space.default, limit, space.least(space.default), None)
    tried = {default.requested: default}
    if default.accuracy > 1 - MIN_GAIN and default.cost.within(limit):
        effort = BRIEF  # nothing can replace it, so the others are only there to compare with
    if effort == BRIEF:
        space = space.with_default("selector")

    def losses(swarm: np.ndarray) -> list[float]:
        recipes = [space.recipe(position) for position in swarm]
        new = [recipe for recipe in dict.fromkeys(recipes) if recipe not in tried]
        jobs = (delayed(attempt)(folds, r, limit, space.least(r), default) for r in new)
        for candidate in parallel(jobs):
            tried[candidate.requested] = candidate
            progress("Searching", len(tried), effort.particles * effort.iterations)
        return [-tried[r].accuracy if tried[r].cost.within(limit) else 0 for r in recipes]

    with Parallel(-1, prefer="threads", return_as="generator") as parallel:
        swarm = qpso(
            losses,
            [(0, 1)] * len(AXES),
            particles=effort.particles,
            iterations=effort.iterations,
            random_state=seed,
            start=space.starts(),
        )
    progress("Searching", 1, 1)
    affordable = [candidate for candidate in tried.values() if candidate.cost.within(limit)]
    if default in affordable:
        best = max(affordable, key=lambda candidate: candidate.assured_gain(default))
        chosen = best if best.assured_gain(default) >= MIN_GAIN else default
    elif affordable:
        chosen = max(affordable, key=lambda candidate: candidate.accuracy)
    else:
        chosen = attempt(folds, space.smallest, limit, space.smallest, None)
    # Of candidates that differ only in their hyperparameters, the best stands for all.
    rising = [*sorted(affordable, key=lambda candidate: candidate.accuracy), chosen]
    distinct = {describe(candidate.recipe): candidate for candidate in rising}
    ranked = sorted(distinct.values(), key=lambda candidate: -candidate.accuracy)
    return Outcome(chosen, ranked, (-swarm.history).clip(0).tolist())
