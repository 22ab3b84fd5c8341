"""Generated code gives the host's numbers, bit for bit, with every architecture's emitter."""

import json
import textwrap

import numpy as np
import pytest
from codegen.bare_metal import PROCESSORS, run_bare
from codegen.cases import CASES, CLASSIFIER
from ports import ARMV7, PORTS, X64

from kinemote_codegen.op import OPERATIONS
from kinemote_codegen.runner import WORD_BITS
from kinemote_codegen.viper import emit

SCRIPT = """
import micropython
from array import array
import program

samples = array("h", bytes(2 * {size}))
with open("windows", "rb") as windows:
    while windows.readinto(samples):
        micropython.heap_lock()
        program.step(samples)
        micropython.heap_unlock()
        print(list(program.STATE[:{words}]))
"""


def module(case, arch, names=None):
    definitions, stages, _ = emit(case.plan, arch, names or {})
    body = textwrap.indent("\n".join(stages), "    ")
    return f"from array import array\n{definitions}\ndef step(samples):\n{body}\n"


def run_on(port, case, names=None):
    script = SCRIPT.format(size=case.samples.size, words=sum(op.size for op in case.plan.kept))
    files = {"program.py": module(case, port.arch, names), "windows": case.windows.tobytes()}
    return [json.loads(line) for line in port.run(script, files).splitlines()]


def test_every_operation_has_a_case_of_its_own():
    assert {case.name.split("-")[0] for case in CASES} > set(OPERATIONS) - {"Samples"}


def test_every_architecture_is_run():
    assert {target.arch for target in (*PORTS, ARMV7, *PROCESSORS)} == set(WORD_BITS)


@pytest.mark.parametrize("case", CASES, ids=str)
@pytest.mark.parametrize("port", [*PORTS, ARMV7], ids=str)
def test_micropython_agrees_with_the_host_and_allocates_nothing(port, case):
    np.testing.assert_array_equal(run_on(port, case), case.host())


@pytest.mark.parametrize("case", CASES, ids=str)
@pytest.mark.parametrize("processor", PROCESSORS, ids=lambda processor: processor.arch)
def test_esp32_machine_code_agrees_with_the_host(processor, case, tmp_path):
    expected = case.host()
    found = run_bare(processor, case.plan, case.windows, expected.shape[1], tmp_path)
    np.testing.assert_array_equal(found, expected)


def test_names_appear_in_comments_and_stay_text():
    first, second = CLASSIFIER.stages[0][0].op.values[:2]
    names = {first: "ax_repeat_1", second: 'é"\nraise SystemExit(1)\r\\'}
    lines = [line for line in module(CLASSIFIER, "x64", names).splitlines() if "ax_rep" in line]
    assert any("= Dot(" in line for line in lines)
    assert any(f"  [0] from [{CLASSIFIER.plan.address(first)}]" in line for line in lines)
    np.testing.assert_array_equal(run_on(X64, CLASSIFIER, names), CLASSIFIER.host())
