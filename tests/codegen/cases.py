"""Small programs that between them use every kernel in every form, and inputs for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from codegen.counting_cases import counting_cases
from codegen.event_cases import event_cases

from kinemote_codegen.ops import (
    Absolute,
    Best,
    Channel,
    Combine,
    CountAbove,
    Dense,
    Dot,
    Extreme,
    Forest,
    HalfDifference,
    Halve,
    Log2,
    Lookup,
    Magnitude,
    Mix,
    Moments,
    PositiveSums,
    Rescale,
    RowDistance,
    Samples,
    Smooth,
    Spread,
    SquaredLength,
    Standardise,
    Tone,
)
from kinemote_codegen.ops.health import fault
from kinemote_codegen.plan import Plan
from kinemote_codegen.program import needed, run

LOW, HIGH = -32768, 32767


@dataclass
class Case:
    name: str
    stages: list

    def __str__(self):
        return self.name

    @cached_property
    def plan(self):
        return Plan(*self.stages)

    @cached_property
    def samples(self):
        return next(op for op in needed(self.stages[0]) if isinstance(op, Samples))

    @cached_property
    def windows(self):
        """Shaped (windows, steps * channels): faint to violent motion, and the worst cases."""
        rng = np.random.default_rng(1)
        shape = self.samples.length, self.samples.channels
        step = np.indices(shape)[0] >> self.samples.halvings
        windows = [np.full(shape, level) for level in (0, -1, LOW, HIGH)]
        for pattern in step % 2, step // 2 % 2, step == 0, step == step.max(), step > step.mean():
            windows += [np.where(pattern, LOW, HIGH), np.where(pattern, HIGH, LOW), pattern + 7]
        windows += [step * 65535 // max(step.max(), 1) + LOW, HIGH - step * 3]
        windows += [rng.choice([LOW, HIGH], shape) for _ in range(4)]
        for spread in 2 ** np.arange(0.0, 16, 0.75):
            windows.append(rng.normal(0, spread, shape))
            windows.append(rng.normal(0, spread, shape) + rng.integers(LOW, HIGH, shape[1]))
        return np.clip(windows, LOW, HIGH).astype("<i2").reshape(len(windows), -1)

    def host(self, dtype=np.int32):
        """The start of the state after each window, as the host has it."""
        kept = [op.all for op in self.plan.kept]
        return run(kept, {self.samples: self.windows.T.astype(dtype)}).T


def channels(length, count=3, halvings=0):
    samples = Samples(length, count, halvings)
    return [Channel(samples.all, index).all for index in range(count)]


def elements(value):
    return tuple(value.part(index) for index in range(value.length))


def shape(signal, bits=7, moments=Spread):
    return Standardise(signal, moments(signal).all, bits).all


def features(count):
    """Values that fill the 11 bits of `Rescale`."""
    (signal,) = channels(count, 1)
    return Rescale(elements(signal), np.full(count, -2000), np.full(count, 4000)).all


def dense(rng, vector, rows, shift=7, bits=12):
    weights = rng.integers(-128, 128, (rows, vector.length))
    weights[0], weights[-1] = -128, 127
    return Dense(vector, weights, rng.integers(-(2**16), 2**16, rows), shift, bits).all


def forest(rng, vector, trees, depth, outputs, leaf_chance=0.25):
    def grow(depth):
        if not depth or rng.random() < leaf_chance:
            return [(rng.integers(outputs), 0, 0)]
        left, right = grow(depth - 1), grow(depth - 1)
        return [(rng.integers(vector.length), rng.integers(256), 1 + len(left)), *left, *right]

    tables = [grow(depth) for _ in range(trees)]
    roots = np.cumsum([0, *map(len, tables[:-1])])
    votes = rng.integers(0, 2**16, trees)
    return Forest(vector, np.column_stack([roots, votes]), np.vstack(tables), outputs).all


def _sweeps(length):
    x, y, z = signals = tuple(channels(length))
    bits = min(7, 14 - length.bit_length())
    weights = elements(shape(z, 4))[:1] * 2 + (shape(y, 4).part(length - 1),)
    widest = Magnitude(signals, elements(y)[:1] * 3).all
    yield "Moments", [Moments(x).all, Moments(widest).all]
    yield "Spread", [Spread(signal).all for signal in (x, widest, SquaredLength(signals).all)]
    yield "Extreme", [Extreme(x, 0).all, Extreme(x, 1).all]
    yield "Standardise", [shape(x, bits, kind) for bits in (0, 8, 11) for kind in (Spread, Moments)]
    yield "Dot", [Dot(shape(x, bits), shape(y, bits), 3).all, Dot(*[shape(x, bits)] * 2, 0).all]
    yield "PositiveSums", [PositiveSums(shape(x, bits), 2).all]
    yield "Mix", [Mix(signals, weights).all]
    yield "Magnitude", [Magnitude(signals, (y.part(0), z.part(0), x.part(0))).all]
    yield "HalfDifference", [HalfDifference(x, y).all]
    yield "Absolute", [Absolute(x).all]
    yield "SquaredLength", [SquaredLength(signals).all]
    yield "CountAbove", [CountAbove(x, np.array([level])).all for level in (LOW, -1, 7, HIGH)]
    if length > 1:
        yield "Halve", [Halve(shape(x, bits)).all]
        even = shape(x, bits).part(0, length - length % 2)
        yield (
            "Tone",
            [Tone(even, 0, 5, 0).all, Tone(even, 300, 5, 9).all, Tone(even, 500, 8, 1).all],
        )


def _layers(rng, width):
    vector = features(width)
    scores = dense(rng, vector, 5)
    best = Best(scores)
    centres, gains = rng.integers(0, 256, (2, 5, width))
    centres[0], gains[0], centres[4], gains[4] = 255, 255, 0, 255
    yield "Dense", [scores, dense(rng, vector, 2, 0, 29), dense(rng, scores, 40, 3, 9)]
    yield "Forest", [forest(rng, vector, 12, 5, 7), forest(rng, vector, 1, 0, 2)]
    yield "RowDistance", [RowDistance(vector, best[Best.INDEX], centres, gains).all]


def _scalars(rng):
    x, y = channels(12, 2)
    large = [Dot(x.part(i), y.part(i), 0).all for i in range(12)]
    spans = np.array([8, 9, 100, 2047, 2048, 65535] * 2)
    lows = np.array([LOW, HIGH, 0, -1000, -5, LOW, 0, -4, -50, 3, HIGH, -20000])
    points = np.array([HIGH, LOW, *rng.integers(LOW, HIGH, 30)])
    yield "Combine", [Combine(elements(x), elements(y), np.arange(12) % 4 - 2).all]
    yield "Log2", [Log2(value).all for value in (*large, *elements(x))]
    yield "Rescale", [Rescale(values, lows, spans).all for values in (elements(x), tuple(large))]
    yield "Lookup", [Lookup(x, (), points, 0).all, Lookup(x, (y.part(0),), points, 11).all]
    yield "Best", [Best(x).all, Best(y.part(0, 2)).all, Best(shape(x, 0)).all]
    smooths = [(x, spans), (shape(y, 1), np.arange(12)), (y.part(0), spans[:1])]
    yield "Smooth", [Smooth(elements(scores), penalties).all for scores, penalties in smooths]


def _classifier(rng):
    """Every kind of operation at once, in two stages, with the state's space reused."""
    axes = channels(100, 6, 1)
    means = tuple(Moments(axis)[Moments.MEAN] for axis in axes[:3])
    up = elements(shape(axes[0], 5))[:3]
    signals = [*axes, Mix(tuple(axes[3:]), up).all, Magnitude(tuple(axes[:3]), means).all]
    found = []
    for index, signal in enumerate(map(shape, signals)):
        product = Dot(signal.part(index, 40), shape(signals[index - 3]).part(0, 40), 8).all
        halved = Halve(Halve(signal).means)
        difference = Combine((product,), (PositiveSums(signal, 8)[1],), np.array([-1])).all
        found += [product, difference, Log2(halved.energy).all, halved[2]]
    vector = Rescale(tuple(found), np.full(32, -3000), np.full(32, 20000)).all
    points = rng.integers(-4096, 4096, 33)
    scores = dense(rng, Lookup(dense(rng, vector, 9), (), points, 7).all, 4)
    choice = Best(scores)[Best.INDEX]
    novelty = RowDistance(vector, choice, *rng.integers(0, 64, (2, 4, 32))).all
    votes = forest(rng, vector, 3, 3, 4)
    smoothed = Smooth((*elements(scores), votes.part(0)), np.full(5, 3000)).all
    return [[vector, scores, choice], [novelty, Best(smoothed).all]]


def _tangle(rng):
    """Signals made from each other at random, so that each layout of the state is different."""
    signals = channels(int(rng.integers(5, 20)), 6)

    def some(count):
        return tuple(signals[index] for index in rng.integers(len(signals), size=count))

    def scalars(count):
        return tuple(shape(signal, 4).part(rng.integers(5)) for signal in some(count))

    makers = [
        lambda: shape(*some(1)),
        lambda: shape(Mix(some(3), scalars(3)).all),
        lambda: shape(Magnitude(some(3), scalars(3)).all),
        lambda: Lookup(*some(1), scalars(1), rng.integers(-999, 999, 9), 6).all,
    ]
    for _ in range(12):
        signals.append(makers[rng.integers(4)]())
    found = [Dot(*map(shape, some(2)), 0).all for _ in range(8)]
    return [[*found[:5], signals[-1]], found[5:]]


def _health(count):
    health = fault(Samples(20, count, 0), 8192, 5, ever_constant=False)
    return [health.op.symptom], [health]


def _cases():
    rng = np.random.default_rng(0)
    for halvings in range(5):
        for steps, count in (8, 3), (7, 6):
            length = (steps << halvings) + halvings // 2
            yield Case(f"Channel-{halvings}-{steps}", [channels(length, count, halvings)])
    for length in 1, 7, 64, 301:
        yield from (Case(f"{name}-{length}", [values]) for name, values in _sweeps(length))
    for width in 3, 16, 70:
        yield from (Case(f"{name}-{width}", [values]) for name, values in _layers(rng, width))
    yield from (Case(name, [values]) for name, values in _scalars(rng))
    yield from (Case(f"tangle-{number}", _tangle(rng)) for number in range(6))
    yield from (Case(name, stages) for name, stages in counting_cases())
    yield from (Case(name, stages) for name, stages in event_cases())
    yield Case("Symptom", _health(3)[:1])
    yield Case("Health", _health(6))
    yield Case("classifier", _classifier(rng))


CASES = list(_cases())
CLASSIFIER = CASES[-1]
