"""Programs survive JSON, and damage to one gives either ProgramError or a sound program."""

import itertools
import json
import random
import tracemalloc

import numpy as np
import pytest
from codegen.cases import CASES

from kinemote_codegen.op import ProgramError
from kinemote_codegen.ops import Samples
from kinemote_codegen.plan import Plan
from kinemote_codegen.program import needed, run
from kinemote_codegen.storage import MAX_OPERATIONS, from_plain, to_plain
from kinemote_codegen.viper import emit

SAMPLES = {"op": "Samples", "length": 32768, "channels": 1, "halvings": 0}
CHANNEL = {"op": "Channel", "samples": [0, 0, 32768], "index": 0}
JUNK = [None, True, -1, 0, 1, 2, 31, 64, 65535, 2**31, 2**70, 1.0, float("nan"), "", "Dot", "op"]
JUNK += [[], [[]], [0], [0, 0, 1], [1, 0, 1], [[1, 0, 1]], [[1], [1, 2]], {}, {"op": "Log2"}]


def outputs_of(case):
    return {str(number): value for number, value in enumerate(itertools.chain(*case.stages))}


def program(*operations):
    return {"operations": [SAMPLES, CHANNEL, *operations], "outputs": {"last": [1, 0, 1]}}


def chain(length):
    return [{"op": "Log2", "value": [number, 0, 1]} for number in range(1, length + 1)]


def places(plain, depth=0):
    """Every (container, key), but only the first entries of tables and lists of values."""
    keys = list(plain) if isinstance(plain, dict) else range(len(plain))
    for key in keys if depth < 3 else keys[:3]:
        yield plain, key
        if isinstance(plain[key], dict | list):
            yield from places(plain[key], depth + 1)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_program_survives_json(case):
    outputs = outputs_of(case)
    restored = from_plain(json.loads(json.dumps(to_plain(outputs))))
    assert restored == outputs
    kept = [op.all for op in Plan(list(restored.values())).kept]
    found = run(kept, {case.samples: case.windows.T.astype(np.int32)})
    np.testing.assert_array_equal(found.T, case.host())


def test_damage_gives_program_error_or_a_program_that_still_runs():
    rng, sound = random.Random(0), 0
    small = [case for case in CASES if len(case.plan.ops) < 30 and case.samples.size < 100]
    texts = [json.dumps(to_plain(outputs_of(case))) for case in small]
    for _ in range(2500):
        plain = json.loads(rng.choice(texts))
        container, key = rng.choice(list(places(plain)))
        if rng.random() < 0.1:
            del container[key]
        elif isinstance(container[key], int) and rng.random() < 0.5:
            container[key] += rng.choice([-1, 1])
        else:
            container[key] = rng.choice(JUNK)
        try:
            values = list(from_plain(plain).values())
            emit(Plan(values), "armv6m", {})
        except ProgramError:
            continue
        samples = next(op for op in needed(values) if isinstance(op, Samples))
        signs = np.random.default_rng(0).choice([-32768, 32767], (samples.size, 3))
        wide, narrow = (run(values, {samples: signs.astype(t)}) for t in (np.int64, np.int32))
        np.testing.assert_array_equal(narrow, wide)
        sound += 1
    assert 100 < sound < 1500


def nested(depth):
    rows = [1]
    for _ in range(depth):
        rows = [rows]
    return rows


def curve(points):
    return {"op": "Lookup", "vector": [1, 0, 1], "offset": [], "points": points, "shift": 0}


@pytest.mark.parametrize(
    ("plain", "problem"),
    [
        (None, "damaged"),
        ({"operations": "text", "outputs": {}}, "damaged"),
        ({"operations": [], "outputs": {}}, "one input"),
        (program({"op": "__import__"}), "not an operation"),
        (program({"op": "Log2", "value": [1, 0, 1], "template": "print()"}), "Log2 takes value"),
        (program({"op": "Log2", "value": [2, 0, 1]}), "before it is listed"),
        (program({"op": "Log2", "value": [-1, 0, 1]}), "out of place"),
        (program({"op": "Log2", "value": ["x" * 10**6, 0, 1]}), "out of place"),
        (program(*chain(MAX_OPERATIONS)), "too many operations"),
        (program(*[CHANNEL] * 1900), "too large"),
        (program(SAMPLES | {"length": 65535, "channels": 65535}), "too large"),
        (program({"op": "Smooth", "scores": [[1, 0, 32768]] * 10**5, "penalties": [0]}), "large"),
        (program(curve(["x" * 10**5, *range(10**5)])), "holds integers"),
        (program(curve(nested(900))), "holds integers|damaged"),
        (program(curve([2**70, 0])), "damaged"),
    ],
    ids=lambda argument: argument if isinstance(argument, str) else "",
)
def test_hostile_data_is_refused_briefly_and_in_little_memory(plain, problem):
    tracemalloc.start()
    try:
        with pytest.raises(ProgramError, match=problem) as refusal:
            from_plain(plain)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
    assert len(str(refusal.value)) < 120


def test_the_longest_chain_allowed_loads_runs_and_is_written():
    length = MAX_OPERATIONS - 2
    plain = program(*chain(length)) | {"outputs": {"last": [length + 1, 0, 1]}}
    plain["operations"][:2] = SAMPLES | {"length": 1}, CHANNEL | {"samples": [0, 0, 1]}
    (last,) = from_plain(plain).values()
    # 1024 log2(x) = x near 14,116.
    assert abs(run([last], {Samples(1, 1, 0): np.array([[5]])}).item() - 14116) < 5
    assert emit(Plan([last]), "armv6m", {}).definitions.count("= Log2(") == length
