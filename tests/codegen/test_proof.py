"""The range proof: what it accepts stays in range, and what could overflow is refused."""

import numpy as np
import pytest
from codegen.cases import CASES, channels, elements, features, shape

from kinemote_codegen import fixed_point, ops
from kinemote_codegen.op import ProgramError
from kinemote_codegen.plan import Plan
from kinemote_codegen.program import needed, prove, run
from kinemote_codegen.viper import emit

X, Y, Z = channels(64)
PRODUCT = ops.Dot(X.part(0), Y.part(0), 0).all
"""Up to 2 ** 30."""
LARGE = ops.Dot(X.part(0), Y.part(0), 6).all


def repeated(value, count):
    return ops.Combine((value,) * count, (value,) * count, np.zeros(count, int)).all


@pytest.mark.parametrize("case", CASES, ids=str)
def test_proven_peaks_hold_on_extreme_input(case):
    given = {case.samples: case.windows.T.astype(np.int64)}
    for op in case.plan.ops:
        given[op] = run([op.all], given)
        assert (np.abs(given[op]).max(axis=1) <= op.proven_peaks).all(), op
    np.testing.assert_array_equal(case.host(np.int32), case.host(np.int64))


@pytest.mark.parametrize(
    "op",
    [
        ops.Dot(X.part(0, 2), Y.part(0, 2), 20),
        ops.Dot(shape(X, 11), shape(Y, 11), 8),
        ops.PositiveSums(X, 20),
        ops.Halve(X),
        ops.Mix((X, Y, Z), elements(X)[:3]),
        ops.Magnitude((PRODUCT,) * 3, elements(X)[:3]),
        ops.Moments(repeated(LARGE, 4)),
        ops.Moments(channels(2100, 1)[0]),
        ops.Spread(repeated(LARGE, 4)),
        ops.Spread(channels(2000, 1)[0]),
        ops.Extreme(PRODUCT, 1),
        ops.Combine((PRODUCT,), (PRODUCT,), np.array([1])),
        ops.Dense(repeated(LARGE, 2), np.full((1, 2), 127), np.zeros(1, int), 20, 8),
        ops.Lookup(PRODUCT, (PRODUCT,), np.arange(2), 0),
        ops.Lookup(X, (), np.array([-32768, 32767], np.int16), 16),
        ops.Best(repeated(ops.Dot(X.part(0), Y.part(0), 1).all, 2)),
        ops.Smooth((PRODUCT,), np.array([1])),
        ops.RowDistance(X, ops.Best(X.part(0, 2))[0], *np.ones((2, 2, 64), int)),
    ],
    ids=lambda op: type(op).__name__,
)
def test_a_program_that_could_overflow_is_neither_proved_nor_written(op):
    with pytest.raises(ProgramError, match=f"^{type(op).__name__}: .* overflows 32 bits"):
        prove([op.all])
    with pytest.raises(ProgramError, match="overflows 32 bits"):
        emit(Plan([op.all]), "x64", {})


def test_the_proof_draws_the_line_where_overflow_begins():
    lowest = {X.op.samples.op: np.full((192, 1), -32768, np.int64)}
    prove([PRODUCT])
    assert run([PRODUCT], lowest) < 2**31 == run([ops.Dot(*[X.part(0, 2)] * 2, 0).all], lowest)


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        (X.part(60, 5), "no outputs 60 to 65"),
        (ops.Dot(shape(X), shape(Y).part(1, 63), 0).all, "differ in length"),
        (ops.Dot(shape(X), shape(Y), 32).all, "shift by 32"),
        (ops.Dot(X.part(0), channels(9)[0].part(0), 0).all, "one input"),
        (ops.Standardise(X, ops.Moments(Y).all, 8).all, "another signal's"),
        (ops.Standardise(X, ops.Spread(X).all.part(0, 2), 8).all, "another signal's"),
        (ops.Extreme(X, 2).all, "0 or 1"),
        (ops.Channel(X.op.samples, 3).all, "no channel 3"),
        (ops.Dense(X, np.full((1, 64), 0.5), np.zeros(1, int), 0, 8).all, "not integers"),
        (ops.Dense(X, np.full((1, 64), 128), np.zeros(1, int), 0, 8).all, "leaves -128 to 127"),
        (ops.Forest(features(2), np.array([[0, 1]]), np.array([[0, 5, 1]]), 2).all, "no such node"),
        (ops.Forest(features(2), np.array([[0, 1]]), np.array([[2, 0, 0]]), 2).all, "such element"),
    ],
)
def test_a_malformed_program_is_refused(value, problem):
    with pytest.raises(ProgramError, match=problem):
        prove([value])


def test_equal_operations_are_computed_once():
    weights = np.ones((2, 64), np.int8)
    twins = [
        ops.Dense(shape(X).part(start, 64), table, np.zeros(2, int), start, 8).all
        for start, table in ((0, weights), (np.int64(0), weights.astype(int)))
    ]
    kinds = [type(op).__name__ for op in needed(twins)]
    assert kinds == ["Samples", "Channel", "Spread", "Standardise", "Dense"]


def test_logarithms_and_powers_are_as_exact_as_stated():
    values = np.unique(np.geomspace(1, 2**31 - 1, 50_000).astype(np.int64))
    assert np.abs(fixed_point.log2(values) - 1024 * np.log2(values)).max() <= 4
    parts = np.arange(1024)
    assert np.abs(fixed_point.exp2_mantissa(parts) - 2048 * 2 ** (parts / 1024)).max() <= 2


@pytest.mark.parametrize("length", [8, 50, 64, 250])
@pytest.mark.parametrize("spread", [5, 300, 9000])
@pytest.mark.parametrize("kind", [ops.Moments, ops.Spread])
def test_moments_and_shapes_match_floating_point_from_faint_to_violent(kind, length, spread):
    (signal,) = channels(length, 1)
    samples = np.random.default_rng(0).normal(-8000, spread, (length, 200)).clip(-32768, 32767)
    samples = samples.astype(np.int32)
    values = [kind(signal)[index] for index in (kind.MEAN, kind.LOG_DEVIATION, kind.DEVIATION)]
    found = run([*values, shape(signal, 8, kind)], {signal.op.samples.op: samples})
    mean, logarithm, deviation = found[:3]
    exact = np.sqrt(((samples - mean) ** 2).mean(axis=0) + 2)
    np.testing.assert_allclose(mean, samples.mean(axis=0), atol=0.51)
    np.testing.assert_allclose(logarithm, 1024 * np.log2(exact), atol=4)
    np.testing.assert_allclose(deviation, exact, rtol=0.004, atol=1.1)
    np.testing.assert_allclose(found[3:], 256 * (samples - mean) / exact, rtol=0.004, atol=1.1)


def test_extremes_are_the_least_and_greatest_values():
    samples = np.random.default_rng(0).integers(-32768, 32768, (192, 50))
    moments = ops.Moments(X)
    values = [moments[moments.MINIMUM], moments[moments.MAXIMUM]]
    values += [ops.Extreme(X, 0).all, ops.Extreme(X, 1).all]
    expected = [samples[::3].min(axis=0), samples[::3].max(axis=0)] * 2
    np.testing.assert_array_equal(run(values, {X.op.samples.op: samples}), expected)
