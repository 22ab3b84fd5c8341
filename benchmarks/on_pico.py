"""The time and heap that a model's board module takes on the emulated Pico."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from pico import ARCH, Files, Pico

from kinemote import Model, Recording
from kinemote_codegen.mpy import compile_mpy

MODULE = "kinemote_model"

# `load` gives the function to time. The file at `path` holds windows of `size` 16-bit values.
_SCRIPT = """
import gc, json, time
from array import array

def held():
    gc.collect()
    return gc.mem_alloc()

def measure(name, load, path, size, prepare=lambda samples: samples):
    before = held()
    function = load()
    resident = held() - before
    samples, rows = array("h", bytes(2 * size)), []
    with open(path, "rb") as windows:
        while windows.readinto(samples):
            argument = prepare(samples)
            before = held()
            gc.disable()
            start = time.ticks_us()
            answer = function(argument)
            spent = time.ticks_diff(time.ticks_us(), start)
            allocated = gc.mem_alloc() - before
            gc.enable()
            rows.append((spent, allocated, answer))
    print(json.dumps({{"name": name, "resident": resident, "rows": rows}}))

measure("decide", lambda: __import__("{module}").decide, "windows", {size})
measure("classify", lambda: __import__("{module}").classify, "windows", {size})
"""


class Measured(NamedTuple):
    """`resident` is the heap that loading took. The rest have one entry per window."""

    resident: int
    milliseconds: np.ndarray
    allocated: np.ndarray
    answers: np.ndarray


def measure(
    pico: Pico, model: Model, windows: np.ndarray, script: str = "", files: Files | None = None
) -> Mapping[str, Measured]:
    """Time `decide` and `classify` on a fresh board, then whatever `script` passes to `measure`.

    The board's answers must be the host's. Importing the module counts towards `decide`.
    """
    own = {
        f"{MODULE}.mpy": compile_mpy(model.source(ARCH), f"{MODULE}.py", ARCH),
        "windows": windows.astype("<i2").tobytes(),
    }
    script = _SCRIPT.format(module=MODULE, size=windows[0].size) + script
    results = {}
    for record in pico.records(script, {**own, **(files or {})}):
        spent, allocated, answers = np.transpose(record["rows"])
        results[record["name"]] = Measured(record["resident"], spent / 1000, allocated, answers)
    np.testing.assert_array_equal(results["classify"].answers, model.classify(windows))
    np.testing.assert_array_equal(results["decide"].answers, model.decide(windows)[0])
    return results


def moments(recordings: list[Recording], count: int) -> list[tuple[Recording, float]]:
    """`count` starts of labelled stretches, in seconds, taking the labels in turn."""
    by_label: dict[str, list[tuple[Recording, float]]] = {}
    for recording in recordings:
        for label, start, stop in recording.spans:
            if stop - start > 5 * recording.rate_hz:
                by_label.setdefault(label, []).append((recording, start / recording.rate_hz))
    return [start for turn in zip(*by_label.values(), strict=False) for start in turn][:count]


def windows_at(model: Model, starts: list[tuple[Recording, float]]) -> np.ndarray:
    rate, size = model.sensor.rate_hz, model.sensor.window
    return np.array([model.counts(found)[round(at * rate) :][:size] for found, at in starts])
