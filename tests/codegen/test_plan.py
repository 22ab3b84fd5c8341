"""The order of operations, the layout of the state, and what the estimates count."""

import pytest
from codegen.cases import CLASSIFIER, Case, channels, shape
from codegen.test_parity import SCRIPT, module
from ports import ARM, X64

from kinemote_codegen.op import ProgramError
from kinemote_codegen.ops import Dot, Log2, Moments
from kinemote_codegen.plan import Plan
from kinemote_codegen.runner import code_bytes
from kinemote_codegen.viper import emit


def test_the_state_begins_with_the_stages_values_in_order():
    plan = CLASSIFIER.plan
    assert [plan.addresses[op] for op in plan.kept] == [0, 32, 36, 39, 40]


def test_signals_that_are_done_with_make_room_for_the_next():
    shapes = [shape(axis) for axis in channels(100, 6)]
    lags = [Dot(s.part(0, 90), s.part(lag, 90), 8).all for lag in (1, 2, 3) for s in shapes]
    assert Plan(lags).state_words < 250


def test_signals_that_meet_in_pairs_are_made_pair_by_pair():
    shapes = [shape(axis) for axis in channels(100, 6)]
    own = [Dot(signal, signal, 8).all for signal in shapes]
    pairs = [Dot(shapes[index], shapes[index + 3], 8).all for index in range(3)]
    assert Plan(own + pairs).state_words < 250


def test_a_later_stage_can_be_run_again():
    x, y = channels(16, 2)
    case = Case("", [[Log2(x.part(0)).all, Log2(y.part(0)).all], [Dot(shape(x), shape(y), 0).all]])
    source = module(case, "x64") + "    " + emit(case.plan, "x64", {}).stages[1]
    files = {"program.py": source, "windows": case.windows.tobytes()}
    printed = X64.run(SCRIPT.format(size=32, words=3), files)
    assert printed.splitlines() == [str(row) for row in case.host().tolist()]


def test_a_program_too_large_to_address_is_refused():
    with pytest.raises(ProgramError, match="over 64 KB"):
        emit(Plan(channels(6000)), "armv6m", {})


def test_a_board_cannot_read_the_samples_directly():
    (x,) = channels(8, 1)
    with pytest.raises(ProgramError, match="through a Channel"):
        emit(Plan([Moments(x.op.samples).all]), "armv6m", {})


def test_the_heap_estimate_covers_what_a_32_bit_port_takes():
    script = """
import gc
gc.collect()
before = gc.mem_alloc()
import program
gc.collect()
print(gc.mem_alloc() - before)
"""
    taken = int(ARM.run(script, {"program.py": module(CLASSIFIER, ARM.arch)}))
    # This port keeps machine code outside the heap.
    estimate = CLASSIFIER.plan.heap_bytes - code_bytes(CLASSIFIER.plan.ops)
    assert estimate == pytest.approx(taken, rel=0.1)
