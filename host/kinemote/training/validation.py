"""Choosing what is held out, and fitting the models that are scored on it."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kinemote.data.inputs import natural, quoted
from kinemote.support.progress import Progress, silent
from kinemote.training.examples import Examples
from kinemote.training.splits import PARTS, Kind, Split, deal
from kinemote.training.training_set import TrainingSet

FEW_WEARERS = 12
"""Below this many, each wearer is held out alone. With more, they are held out in quarters."""

ENOUGH_WEARERS = 24
"""Once this many are scored, further quarters would cost time and barely change the score."""

_HELD_OUT = {
    "recordings": "whole recordings",
    "stretches": "separated stretches of time",
    "rows": "randomly chosen rows",
}


@dataclass(frozen=True, eq=False)
class Source:
    """Data to fit a model to. Its examples are those of `pool`, or the `rows` of it.

    `made` gives the pool, and waits for it if it is still being computed.
    """

    data: TrainingSet[Any]
    made: Callable[[], Examples]
    rows: np.ndarray | None = None

    @property
    def pool(self) -> Examples:
        return self.made()

    @property
    def examples(self) -> Examples:
        """They are copied out at each use, so that the folds do not all hold theirs at once."""
        return self.pool if self.rows is None else self.pool[self.rows]


class Fold(NamedTuple):
    """A model is fitted to `training`, and scored on `test`."""

    training: Source
    test: TrainingSet[Any]


@dataclass(frozen=True, eq=False)
class Validation:
    """The search works on `searched`, divided by `split`. The saved model is fitted to `final`.

    `kind` is what the `folds` hold out, and `method` says so in sentences.
    """

    searched: Source
    split: Split
    folds: list[Fold]
    final: Source
    kind: Kind
    method: str


def plan_validation(
    data: TrainingSet[Any], test: TrainingSet[Any] | None, seed: int, progress: Progress
) -> Validation:
    """Score on `test` if the user gave it, else on every wearer in turn, else on a quarter."""
    rng = np.random.default_rng(seed)

    def source(part: TrainingSet[Any]) -> Source:
        pool = part.examples(seed, progress)
        return Source(part, lambda: pool)

    def searched_and_whole(pieces: TrainingSet[Any]) -> tuple[Source, Source]:
        """The search leaves a core idle, on which the whole's features are computed."""
        searched, aside = source(pieces), ThreadPoolExecutor(1)
        pool = aside.submit(data.examples, seed, silent)
        aside.shutdown(wait=False)
        return searched, Source(data, pool.result)

    if test is not None:
        pieces, split = data.split(rng)
        if split.kind == "stretches":  # They leave samples out, which the final fit can use.
            searched, whole = searched_and_whole(pieces)
        else:
            searched = whole = source(pieces)
        kind: Kind = "wearers"
        return Validation(searched, split, [Fold(whole, test)], whole, kind, _tested(data, test))

    pieces, outer = data.split(rng)
    if outer.kind == "wearers":
        whole = source(pieces)
        folds = list(_wearer_folds(whole, rng))
        return Validation(whole, outer, folds, whole, "wearers", _cross_validated(data, folds))

    held = outer.parts == outer.usable[0]
    rest, split = pieces[~held].split(rng)
    searched, whole = searched_and_whole(rest)
    method = (
        f"Scored on {_HELD_OUT[outer.kind]}, which took no part in selection, tuning or fitting."
    )
    if data.for_board:
        method += " No wearer could be held out, so their windows were altered, as on another day."
    method += " The saved model was then fitted to all the data."
    return Validation(searched, split, [Fold(searched, pieces[held])], whole, outer.kind, method)


def _wearer_folds(whole: Source, rng: np.random.Generator) -> Iterator[Fold]:
    """Hold out each wearer, or each quarter of them, unless a class would go with them."""
    data, examples = whole.data, whole.examples
    wearers = np.array(data.data.wearers)
    classes: list[set[str]] = [set() for _ in wearers]
    for item, code in set(data.windows.cuts[["recording", "code"]].tolist()):
        classes[item].add(data.labels[code])
    people = len(set(wearers))
    split = deal(
        "wearers", wearers.tolist(), classes, rng, people if people < FEW_WEARERS else PARTS
    )
    scored = 0
    for part in split.usable:
        held = split.parts == part
        rows = ~np.isin(examples.origins, np.flatnonzero(held))
        yield Fold(Source(data[~held], whole.made, rows), data[held])
        scored += len(set(wearers[held]))
        if scored >= ENOUGH_WEARERS:
            return


def _tested(data: TrainingSet[Any], test: TrainingSet[Any]) -> str:
    names = sorted(set(filter(None, test.data.wearers)), key=natural)
    known = [name for name in names if name in data.data.wearers]
    what = f"wearers {quoted(names)}" if names and not known else "the test data"
    method = f"Scored on {what}, which took no part in selection, tuning or fitting."
    if known:
        method += f" The training data has {quoted(known)} too, so a stranger will score less."
    return method


def _cross_validated(data: TrainingSet[Any], folds: list[Fold]) -> str:
    everyone = set(data.data.wearers)
    scored = {wearer for fold in folds for wearer in fold.test.data.wearers}
    who = f"{len(scored)} of the {len(everyone)}" if scored < everyone else f"the {len(everyone)}"
    return (
        f"Each of {who} wearers was scored by a model whose features and weights were fitted "
        "without them; the recipe and thresholds were chosen once, for all. "
        "The saved model was then fitted to all the data."
    )
