"""Everything that is decided without the test data: the recipe, the tuning and the fit."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from joblib import Parallel, delayed

from kinemote.model.features import Feature
from kinemote.model.model import Model
from kinemote.support.boards.loading import as_board
from kinemote.support.errors import KinemoteError
from kinemote.support.progress import Progress
from kinemote.training.decisions import Tuning
from kinemote.training.decoys import MADE_UP_ORIGIN
from kinemote.training.examples import MAX_CLUSTERS, Examples
from kinemote.training.options import TrainOptions
from kinemote.training.search.budget import Cost, budget
from kinemote.training.search.learner import FINAL, SEARCHING, Learner, RowLimits
from kinemote.training.search.shrinking import Fit
from kinemote.training.search.space import Space
from kinemote.training.search.swarm import BRIEF, THOROUGH, Fold, Outcome, attempt, search
from kinemote.training.splits import Split
from kinemote.training.training_set import TrainingSet
from kinemote.training.validation import Source

MIN_OVERHEAD, MAX_OVERHEAD = 600, 10_000
"""The cycles that selection charges for each feature, on top of the operations that it adds."""

MAX_EVENT_OVERHEAD = 20_000
"""An event model runs out of heap before time, so a costly feature is hardly worse."""

FEATURES_PER_BUDGET = 50
"""Within those bounds, that charge is the time budget over this many features."""

FEW_WINDOWS = 1000
"""With fewer, cross-validation cannot tell recipes apart, and the search is brief."""

SITTING_SHARPNESS = 0.4
"""One sitting's classes are tight, and the next day's windows would fall outside narrow kernels."""

SITTING_FEATURES = 80
SITTING_WINDOWS_PER_FEATURE, SITTING_FEATURES_PER_CLASS = 4, 6
"""One sitting gets the largest of these counts. More features learn what is special to the day."""

GROUPS_BESIDE_BACKGROUND = 2
"""Background lies close around the classes, so each class and cluster needs this many centres."""

FINAL_GROWTH = 1.25
"""A final fit selects afresh, and the budget may hold this many times the search's features."""

MAX_HELD_ROWS = 4000
MAX_KELM_ROWS = 400
_SHORTEST_MS = 0.001

Reserved = tuple[int, int]
"""The cycles and table bytes of what will be added to a model once it is fitted."""


@dataclass(frozen=True, eq=False)
class Task:
    """What a training set and the options fix, before any search."""

    options: TrainOptions
    space: Space
    untuned: Tuning
    reserved: Reserved

    @classmethod
    def of(cls, training_set: TrainingSet[Any], options: TrainOptions, reserved: Reserved) -> Self:
        width = len(training_set.bank.features)
        if options.features and options.features > width:
            raise KinemoteError(
                f"--features is {options.features}, but there are only {width}. Ask for fewer."
            )
        if options.selector == "none":
            width = training_set.bank.basic or width  # all of them would not fit a board's heap
        groups = classes = len(training_set.labels)
        if training_set.has_background:
            groups = GROUPS_BESIDE_BACKGROUND * (classes + MAX_CLUSTERS)
        space = Space(options, classes, width, training_set.for_board, groups)
        return cls(options, space, training_set.untuned, reserved)

    @cached_property
    def asked(self) -> Cost:
        """The limits that the user set, less what is reserved."""
        cycles = (self.options.max_ms or math.inf) * as_board(self.options.board).clock_mhz * 1000
        table_bytes = self.options.max_bytes or math.inf
        return Cost(max(table_bytes - self.reserved[1], 1), max(cycles - self.reserved[0], 1))

    def learner(self, examples: Examples, most: int, rows: RowLimits) -> Learner:
        if self.options.centres == "all":
            rows = rows._replace(kernel=MAX_KELM_ROWS)
        most_overhead = MAX_EVENT_OVERHEAD if examples.events else MAX_OVERHEAD
        # The tighter the time, the more a feature's own cycles count against it.
        overhead = min(max(self.asked.cycles / FEATURES_PER_BUDGET, MIN_OVERHEAD), most_overhead)
        return Learner(examples, most, overhead, rows, self.options.seed, self.untuned)

    def folds(self, split: Split, examples: Examples) -> list[Fold]:
        """Each usable part held out in turn."""
        folds = []
        for part in split.usable:
            held = (split.parts[examples.origins] == part) & (examples.origins != MADE_UP_ORIGIN)
            learner = self.learner(examples[~held], self.space.features[1], SEARCHING)
            folds.append(Fold(learner, examples[held].sample(MAX_HELD_ROWS)))
        return folds

    def smallest(self, examples: Examples) -> Fit:
        """The cheapest model that the options allow, whatever the budget."""
        tightest = replace(self, options=replace(self.options, max_ms=_SHORTEST_MS))
        learner = tightest.learner(examples, self.space.least_features, FINAL)
        return learner.measure(self.space.smallest)


@dataclass(frozen=True, eq=False)
class Design:
    """What the search settled, from which a model can be fitted to any training set."""

    task: Task
    split: Split
    limit: Cost
    outcome: Outcome
    tuning: Tuning

    def fit(self, training_set: TrainingSet[Any], examples: Examples) -> tuple[Model, Fit]:
        task, chosen = replace(self.task, untuned=self.tuning), self.outcome.chosen
        most = min(chosen.requested.features, math.ceil(FINAL_GROWTH * chosen.recipe.features))
        recipe = replace(chosen.requested, features=most)
        learner = task.learner(examples, recipe.features, FINAL)
        least = task.space.least(recipe)
        fit = learner.fit_within(replace(recipe, refined=True), self.limit, least)
        if not fit.cost.within(task.asked):
            fit = task.smallest(examples)
        features = [examples.bank.features[column] for column in fit.scorer.columns]
        model = Model(
            labels=training_set.labels,
            feature_names=tuple(feature.name for feature in features),
            feature_descriptions=tuple(feature.description for feature in features),
            selector=fit.recipe.selector,
            classifier=fit.recipe.classifier,
            program=self.tuning.assemble(fit.scorer),
            **training_set.expectations(),
        )
        return model, fit

    def leading(self, examples: Examples, count: int) -> list[Feature]:
        """The first features that the chosen selector takes for the classes alone."""
        learner = self.task.learner(replace(examples, decoys=None), count, SEARCHING)
        columns = learner.order(self.outcome.chosen.recipe.selector)[:count]
        return [examples.bank.features[column] for column in columns]

    def compare(self, examples: Examples) -> tuple[float, float]:
        """The chosen recipe's cross-validated accuracy, and the same on other features.

        `examples` has the rows that were searched. If it is clearly worse, folds are skipped.
        """
        chosen, width = self.outcome.chosen, len(examples.bank.features)
        task = replace(self.task, space=self.task.space.within(width))
        recipe = replace(chosen.requested, features=min(chosen.requested.features, width))
        folds = task.folds(self.split, examples)
        other = attempt(folds, recipe, self.limit, task.space.least(recipe), chosen)
        return chosen.accuracy, other.accuracy


def design(
    training_set: TrainingSet[Any],
    split: Split,
    examples: Examples,
    options: TrainOptions,
    progress: Progress,
    reserved: Reserved = (0, 0),
) -> Design:
    """Search and tune by holding out each usable part of `split` in turn."""
    task = Task.of(training_set, options, reserved)
    space, limit, folds = task.space, task.asked, task.folds(split, examples)
    one_sitting = split.kind in ("recordings", "stretches")
    if one_sitting:
        # Within one sitting every method scores alike, and a lucky winner does worse next day.
        space = space.with_default("selector", "classifier", "projection")
        if not examples.events:
            space = space.softened(SITTING_SHARPNESS)
        if not options.features and options.selector != "none":
            by_windows = int(examples.sizes.sum()) // SITTING_WINDOWS_PER_FEATURE
            by_classes = SITTING_FEATURES_PER_CLASS * len(examples.sizes)
            space = space.within(max(SITTING_FEATURES, by_windows, by_classes))
    if examples.events:
        # Methods that get as many windows right can differ widely in how cleanly they fire.
        space = space.with_default("selector", "classifier", "kernel", "projection")
    progress("Selecting features", 0, 1)
    side_by_side = Parallel(-1, prefer="threads")
    side_by_side(delayed(fold.learner.order)(space.default.selector) for fold in folds)
    progress("Selecting features", 1, 1)
    if training_set.for_board:
        smallest_useful = folds[0].learner.measure(space.smallest_useful).cost
        limit = budget(limit, smallest_useful, training_set.default_cost)
    effort = (
        BRIEF if one_sitting or examples.events or examples.sizes.sum() < FEW_WINDOWS else THOROUGH
    )
    outcome = search(folds, space, limit, effort, options.seed, progress)
    recipe = replace(outcome.chosen.recipe, refined=True)
    scorers = side_by_side(delayed(fold.learner.fit)(recipe) for fold in folds)
    return Design(task, split, limit, outcome, training_set.tune(split, scorers, options.seed))


def require_possible(
    training_set: TrainingSet[Any],
    final: Source,
    options: TrainOptions,
    reserved: Reserved = (0, 0),
) -> None:
    """Refuse a budget unless some model of `final` is within it."""
    task, board = Task.of(training_set, options, reserved), as_board(options.board)
    if task.asked == Cost():
        return
    least = task.smallest(final.examples).cost
    nearest = []
    if least.table_bytes > task.asked.table_bytes:
        nearest.append(f"--max-bytes {least.table_bytes + reserved[1]:.0f}")
    if least.cycles > task.asked.cycles:
        microseconds = (least.cycles + reserved[0]) / board.clock_mhz
        nearest.append(f"--max-ms {math.floor(microseconds / 10 + 1) / 100:g}")
    if nearest:
        raise KinemoteError(
            f"No such model fits that budget on the {board.title or board.name}. The nearest "
            f"possible budget is {' '.join(nearest)}; a useful model needs several times that."
        )
