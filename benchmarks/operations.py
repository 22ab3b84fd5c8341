"""Each operation's declared cycles beside the emulated Pico's count.

    python benchmarks/operations.py --emulator DIR --image RPI_PICO.uf2 [NAME ...]

Run it after changing a kernel. Every probe is a stage of its own in one program, so that picking
its kernel costs what it does in a full model, and is timed on the slowest of a few windows.
"""

import argparse
import textwrap
from collections.abc import Iterator

import numpy as np
from pico import ARCH, CLOCK_MHZ, Pico

from kinemote_codegen import ops
from kinemote_codegen.mpy import compile_mpy
from kinemote_codegen.op import Op, Value
from kinemote_codegen.plan import Plan
from kinemote_codegen.viper import emit

STEPS = 128
REPEATS = 25

SCRIPT = f"""
import json, time
from array import array
import program

def time_stage(stage, samples):
    start = time.ticks_us()
    for _ in range({REPEATS}):
        stage(samples)
    return time.ticks_diff(time.ticks_us(), start) * {CLOCK_MHZ // REPEATS}

samples = array("h", bytes(2 * program.SIZE))
with open("windows", "rb") as windows:
    while windows.readinto(samples):
        program.STAGES[0](samples)
        cycles = [time_stage(stage, samples) for stage in program.STAGES[1:]]
        print(json.dumps({{"cycles": cycles}}))
"""


def probes(samples: ops.Samples) -> Iterator[tuple[str, Op]]:
    rng = np.random.default_rng(0)
    axes = [ops.Channel(samples.all, index).all for index in range(3)]
    yield f"{samples.halvings} halvings", ops.Channel(samples.all, 5)
    shapes = [ops.Standardise(axis, ops.Spread(axis).all, 7).all for axis in axes]
    three = tuple(shapes[0].part(index) for index in range(3))

    def elements(value: Value) -> tuple[Value, ...]:
        return tuple(value.part(index) for index in range(value.length))

    for n in (8, 15, 64):
        size = f"{n} elements"
        raw, (x, y, z) = axes[0].part(0, n), (shape.part(0, n) for shape in shapes)
        best = ops.Best(y.part(0, 6))[ops.Best.INDEX]
        yield size, ops.Moments(axes[1].part(0, n))
        yield size, ops.Spread(axes[1].part(0, n))
        yield size, ops.Extreme(x, 1)
        yield size, ops.Standardise(raw, ops.Spread(raw).all, 8)
        yield size, ops.Dot(x, y, 4)
        yield size, ops.PositiveSums(x, 4)
        yield size, ops.Halve(x)
        yield size, ops.HalfDifference(x, y)
        yield size, ops.Absolute(x)
        yield size, ops.SquaredLength((x, y, z))
        yield size, ops.CountAbove(x, np.array([0]))
        yield size, ops.Tone(x.part(0, n - n % 2), 400, 4, 1)
        yield size, ops.Mix((x, y, z), three)
        yield size, ops.Magnitude((x, y, z), three)
        yield size, ops.Combine(elements(x), elements(y), np.full(n, -1))
        yield size, ops.Rescale(elements(x), np.full(n, -200), np.full(n, 400))
        yield size, ops.Lookup(x, (), rng.integers(0, 999, 9), 5)
        yield size, ops.Best(x)
        yield size, ops.RowDistance(x, best, *rng.integers(0, 256, (2, 6, n)))
        yield size, ops.Smooth(elements(x), np.full(n, 100))
        for rows in 2, 20:
            weights = rng.integers(-128, 128, (rows, n))
            yield f"{rows} x {n}", ops.Dense(x, weights, np.zeros(rows, int), 8, 12)
        for depth, outputs in (1, 2), (6, 12):
            # Every walk goes down the whole chain, since no element exceeds 255.
            nodes = np.array([[0, 255, 1]] * depth + [[1, 0, 0]])
            yield f"{n} x {depth} deep", ops.Forest(x, np.array([[0, 9]] * n), nodes, outputs)
    yield "", ops.Log2(shapes[0].part(0))


def measure(pico: Pico, samples: ops.Samples, timed: list[Op]) -> np.ndarray:
    others = [op for _, op in probes(samples)]
    kinds = {type(op): op for op in others if type(op) not in map(type, timed)}
    ready = [value for op in timed for values in op.inputs for value in values]
    first = [value for value in ready if value.op != samples] + [op.all for op in kinds.values()]
    definitions, stages, _ = emit(Plan(first, [], *([op.all] for op in timed)), ARCH, {})
    source = ["from array import array", f"SIZE = {samples.size}", "STAGES = []", definitions]
    for stage in stages:
        source += ["@STAGES.append", "def stage(samples):", textwrap.indent(stage, "    ")]
    rng = np.random.default_rng(0)
    shape = samples.length, samples.channels
    walks = [rng.normal(0, step, shape).cumsum(0) for step in (0, 30, 1000)]
    files = {
        "program.mpy": compile_mpy("\n".join(source), "program.py", ARCH),
        "windows": np.clip(walks, -32768, 32767).astype("<i2").tobytes(),
    }
    cycles = np.array([record["cycles"] for record in pico.records(SCRIPT, files)])
    return (cycles[:, 1:] - cycles[:, :1]).max(axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    Pico.add_arguments(parser)
    parser.add_argument("names", nargs="*", help="the operations to time; all by default")
    arguments = parser.parse_args()
    pico = Pico.from_arguments(arguments)
    print(f"{'operation':<14}{'size':<14}{'declared':>9}{'measured':>9}{'ratio':>7}")
    for halvings in range(5):
        samples = ops.Samples(STEPS << halvings, 6, halvings)
        chosen = [
            (size, op)
            for size, op in sorted(probes(samples), key=lambda probe: type(probe[1]).__name__)
            if (not halvings or isinstance(op, ops.Channel))
            and (not arguments.names or type(op).__name__ in arguments.names)
        ]
        if chosen:
            measured = measure(pico, samples, [op for _, op in chosen])
            for (size, op), cycles in zip(chosen, measured, strict=True):
                ratio = op.cycles() / cycles
                print(f"{type(op).__name__:<14}{size:<14}{op.cycles():>9}{cycles:>9}{ratio:>7.2f}")


if __name__ == "__main__":
    main()
