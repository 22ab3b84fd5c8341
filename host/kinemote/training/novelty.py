"""How unlike its best class a window is, as integer operations."""

from collections.abc import Iterator

import numpy as np

from kinemote.model.features import Bank
from kinemote.training.classifiers.base import Layer
from kinemote.training.classifiers.quantise import dense
from kinemote.training.examples import Examples
from kinemote_codegen.op import Ints, Value
from kinemote_codegen.ops import Best, Combine, Lookup, Rescale, RowDistance
from kinemote_codegen.ops.layers import coarse

USUAL_NOVELTY = 256
"""The novelty within which lie about `USUAL_SHARE` of each class's training windows."""

USUAL_SHARE = 0.9

NOVELTY_BYTES = 640
"""The room for each class's means and spreads."""

MIN_FEATURES, MAX_FEATURES = 8, 40
"""The first features selected count. Later ones add more noise than information."""

PROJECTION_WEIGHT = 0.25
"""The share of novelty that is distance after the projection, where classes are most distinct."""

POOLED_SHARE, TOTAL_SHARE = 0.1, 0.005
"""A class's variances take in these shares of all classes' own, and of the whole data's."""

FOREIGN_WEIGHT = 1.0
"""The usual novelties that each deviation of the data towards foreign motion adds."""

FOREIGN_TOTAL_SHARE, FOREIGN_SHRINKAGE = 0.3, 0.1
"""That direction avoids the spread between classes by the first, and is shrunk by the second."""

STILL_SPREAD_G = 0.05
"""A class is still if `QUIET_SHARE` of its windows spread less than this, summed over the axes."""

QUIET_SHARE = 0.05

QUIET_RATIO, MAX_QUIET_G = 0.55, 0.25
"""Any other class cannot be this much quieter than those windows, and below this spread."""

TOO_QUIET_NOVELTY = 2**15 - 1

_AXIS_SPREADS = ("ax_sd", "ay_sd", "az_sd")
_ROWS_PER_CLASS = 800
_FOREIGN_BITS = 10
"""Foreignness stops at four usual novelties, so that alone it seldom rejects a window."""


def best_class(scores: Value, classes: int) -> Best:
    """The best of the user's classes. A lone class is compared with the background."""
    return Best(scores.part(0, max(classes, 2)))


def novelty(
    columns: list[int],
    features: Layer,
    projected: Layer | None,
    scores: Value,
    examples: Examples,
    decoy: Value | None,
) -> Value:
    """The squared distance from the chosen class, in its own deviations, and further terms.

    Each class is scaled to `USUAL_NOVELTY`, so one threshold serves all. `features` gives the
    `columns` of the examples, and `projected` their projection if the classifier has one. If it
    learnt decoys, their score is one of the terms: a sure `decoy` adds four usual novelties.
    """
    best = best_class(scores, examples.classes)
    targets = examples.targets
    members = [np.flatnonzero(targets == code) for code in range(best.scores.length)]
    members = [own[:: 1 + len(own) // _ROWS_PER_CLASS] for own in members]
    terms = [
        *_distances(features, projected, members, best),
        *_foreignness(columns, features, examples, members, best),
        *_too_quiet(examples, members, best),
    ]
    if decoy:
        terms.append(decoy)
    total = terms[0]
    for term in terms[1:]:
        total = Combine((total,), (term,), np.array([1])).all
    return total


def _distances(
    features: Layer, projected: Layer | None, members: list[np.ndarray], best: Best
) -> Iterator[Value]:
    room, weight = NOVELTY_BYTES // (2 * len(members)), 1.0
    if projected and room >= 2 * MIN_FEATURES:
        rescaled = _rescaled(projected, min(projected.op.size, room // 3))
        yield _distance(rescaled.op.all, rescaled.outputs, members, best, PROJECTION_WEIGHT)
        room, weight = room - rescaled.op.size, 1 - PROJECTION_WEIGHT
    count = min(features.op.size, max(room, MIN_FEATURES), MAX_FEATURES)
    yield _distance(features.op.all.part(0, count), features.outputs[:count], members, best, weight)


def _rescaled(layer: Layer, count: int) -> Layer:
    """The first `count` of a layer's outputs, in the 11 bits that `RowDistance` takes."""
    low, high = layer.outputs[:count].min(axis=1), layer.outputs[:count].max(axis=1)
    margin = (high - low) // 4 + Rescale.MIN_SPAN
    values = tuple(layer.op[index] for index in range(count))
    return layer.then(Rescale(values, low - margin, high - low + 2 * margin))


def _distance(
    vector: Value, outputs: Ints, members: list[np.ndarray], best: Best, weight: float
) -> Value:
    """The distance of `vector` from its best class, scaled to `weight` of the usual novelty."""
    classes = [coarse(outputs[:, own]).astype(np.float32) for own in members]
    means, variances = np.array([(own.mean(1), own.var(1)) for own in classes]).transpose(1, 0, 2)
    pooled = variances.mean(axis=0)
    variances += POOLED_SHARE * (pooled - variances) + TOTAL_SHARE * (pooled + means.var(0)) + 1
    for own, mean, variance in zip(classes, means, variances, strict=True):
        usual = np.quantile((own.T - mean) ** 2 @ (1 / variance), USUAL_SHARE)
        variance *= max(usual, len(mean)) / (weight * USUAL_NOVELTY)
    gains = np.rint(256 / np.sqrt(variances)).clip(1, 255).astype(int)
    return RowDistance(vector, best[Best.INDEX], np.rint(means).astype(int), gains).all


def _foreignness(
    columns: list[int], features: Layer, examples: Examples, members: list[np.ndarray], best: Best
) -> Iterator[Value]:
    """How far a window lies along the direction that best parts the classes from foreign motion.

    Distance alone lets a varied class take in much that is nothing like it.
    """
    if examples.decoys is None or len(columns) < MIN_FEATURES:
        return
    classes = [features.outputs[:, own].astype(np.float32) for own in members[: examples.classes]]
    rows = np.hstack(classes)
    within = np.hstack([own - own.mean(axis=1, keepdims=True) for own in classes])
    total = np.cov(rows, dtype=np.float32)
    scatter = within @ within.T / rows.shape[1] + FOREIGN_TOTAL_SHARE * total
    scatter += np.diag(FOREIGN_SHRINKAGE * total.diagonal() + 1)
    mean = rows.mean(axis=1)
    direction = np.linalg.solve(scatter, examples.decoys.foreign(columns) - mean)
    direction *= FOREIGN_WEIGHT * USUAL_NOVELTY / max((direction @ rows).std(), 1e-9)
    weights = direction[None]
    yield dense(features.op.all, rows.astype(int), weights, -weights @ mean, _FOREIGN_BITS).all
    # A class that itself lies that way is let off by as much as it stands out.
    far = [np.quantile(direction @ own, USUAL_SHARE) for own in (*classes, rows)]
    reach = np.minimum(far - direction @ mean, 2**_FOREIGN_BITS)
    excess = np.maximum(reach[:-1] - reach[-1], 0)
    yield _by_class(best, -excess)


def _by_class(best: Best, values: np.ndarray) -> Value:
    """The value for the best class, or 0 for the background."""
    # A curve stops short of its last point, so there is one to spare.
    points = np.pad(np.rint(values).astype(int), (0, best.scores.length + 1 - len(values)))
    return Lookup(best[Best.INDEX], (), points, 0).all


def spread_columns(bank: Bank) -> list[int]:
    """The features that every model of a sensor computes, to tell whether it is still."""
    return [bank.columns[name] for name in _AXIS_SPREADS] if bank.counts_per_g else []


def _too_quiet(examples: Examples, members: list[np.ndarray], best: Best) -> Iterator[Value]:
    """A huge novelty for a window that is far stiller than its class ever is, else none.

    Distance alone misses this: a sensor at rest is no further than a wearer with an odd style.
    """
    bank = examples.bank
    if not (columns := spread_columns(bank)):
        return
    spreads = examples.unscaled(columns).sum(axis=0) / bank.counts_per_g
    quiet = np.array([np.quantile(spreads[own], QUIET_SHARE) for own in members])
    floors = np.where(quiet < STILL_SPREAD_G, 0, np.minimum(QUIET_RATIO * quiet, MAX_QUIET_G))
    floor = _by_class(best, floors * bank.counts_per_g)
    x, y, z = (bank.features[column].value for column in columns)
    halves = Combine((x, z), (y, floor), np.array([1, -1]))
    yield Lookup(halves[0], (halves[1],), np.array([TOO_QUIET_NOVELTY, 0, 0]), 0).all
