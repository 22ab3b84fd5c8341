"""The integer program of a model: its named outputs, how the host runs it, and what it costs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinemote_codegen.op import Ints, Op, Value
from kinemote_codegen.ops import Samples
from kinemote_codegen.plan import Plan
from kinemote_codegen.program import needed, run

BLOCK_VALUES = 2**20
"""Input values handled at once: enough to hide Python's overhead, few enough for the cache."""

WRAPPER_CYCLES, WRAPPER_BYTES = 3700, 1030
"""What the board module adds around the kernels: its functions, names and constants."""

BYTES_PER_LABEL, BYTES_PER_OUTPUT = 48, 56
"""The module's string for a label, and its function for an output."""

REQUIRED = ("features", "scores", "choice", "novelty", "raw_confidence", "decision", "confidence")
"""The outputs that every program has, in the order in which its file lists their operations."""

VECTORS = ("features", "scores")
"""Every other output is one number per window."""


def run_windows(values: Sequence[Value], samples: Op, windows: np.ndarray) -> Ints:
    """`values`, stacked as (values, windows), for windows shaped (windows, steps, channels)."""
    block = max(1, BLOCK_VALUES // samples.size)
    results = np.empty((sum(value.length for value in values), len(windows)), np.int32)
    for start in range(0, len(windows), block):
        columns = windows[start : start + block].reshape(-1, samples.size).T
        given = {samples: np.ascontiguousarray(columns, np.int32)}
        results[:, start : start + block] = run(values, given)
    return results


@dataclass(frozen=True, eq=False)
class Program:
    """What a model computes for each window, by name. docs/models.md lists the outputs.

    `scores` has a score per class, then one for the background if that was learnt. `choice` is
    the index of the best class, and `novelty` the distance of the `features` from that class.
    `decision` is the choice after smoothing, where one past the last class means that the motion
    is unknown. Confidences are in percent.
    """

    outputs: Mapping[str, Value]

    def __post_init__(self) -> None:
        # One order, so that equal programs have equal files and hashes.
        names = [*REQUIRED, *sorted(self.outputs.keys() - REQUIRED)]
        object.__setattr__(self, "outputs", {name: self.outputs[name] for name in names})

    def __getitem__(self, name: str) -> Value:
        return self.outputs[name]

    def __contains__(self, name: str) -> bool:
        return name in self.outputs

    def with_outputs(self, **outputs: Value) -> Program:
        """This program with further outputs, or with some replaced."""
        return Program({**self.outputs, **outputs})

    @property
    def decided(self) -> tuple[str, ...]:
        """The names of the single numbers that a board computes."""
        return tuple(name for name in self.outputs if name not in (*VECTORS, "raw_confidence"))

    @cached_property
    def samples(self) -> Samples:
        return next(op for op in needed([self["features"]]) if isinstance(op, Samples))

    @cached_property
    def plan(self) -> Plan:
        """On a board, `classify` runs the first stage and `decide` both."""
        first = [self[name] for name in (*VECTORS, "choice")]
        return Plan(first, [self[name] for name in self.decided if name != "choice"])

    @property
    def cycles(self) -> int:
        return self.plan.cycles + WRAPPER_CYCLES

    @property
    def heap_bytes(self) -> int:
        labels = self["choice"].peak + 1
        wrapper = WRAPPER_BYTES + BYTES_PER_LABEL * labels + BYTES_PER_OUTPUT * len(self.decided)
        return self.plan.heap_bytes + wrapper

    def run(
        self, names: Sequence[str], blocks: Iterable[np.ndarray], resets: Sequence[int] = ()
    ) -> dict[str, Ints]:
        """The named outputs for consecutive windows, as a board gives them.

        `blocks` are the windows in order, each shaped (windows, steps, channels). The state is
        reset before the first window, and before those numbered in `resets`. Each of `VECTORS`
        comes shaped (values, windows), and every other output (windows,).
        """
        values = [self[name] for name in names]
        stateless = _last_stateless(values)
        wholes = [op.all for op in stateless]
        none = np.empty((sum(op.size for op in stateless), 0), np.int32)
        computed = np.hstack([none, *(run_windows(wholes, self.samples, b) for b in blocks)])
        results = np.empty((sum(value.length for value in values), computed.shape[1]), np.int32)
        for start, stop in zip([0, *resets], [*resets, computed.shape[1]], strict=True):
            if start < stop:
                parts = _unstacked(computed[:, start:stop], wholes)
                results[:, start:stop] = run(values, dict(zip(stateless, parts, strict=True)))
        return {
            name: rows if name in VECTORS else rows[0]
            for name, rows in zip(names, _unstacked(results, values), strict=True)
        }


def _last_stateless(values: Sequence[Value]) -> list[Op]:
    """The operations that depend on no earlier window, and feed `values` or one that does.

    Up to these, which is nearly all the work, windows can be computed in any grouping.
    """
    sequential: dict[Op, None] = {}
    for op in needed(values):
        if op.stateful or any(source in sequential for source in op.sources):
            sequential[op] = None
    read = [*(value.op for value in values), *(s for op in sequential for s in op.sources)]
    return [op for op in dict.fromkeys(read) if op not in sequential]


def _unstacked(rows: Ints, values: Sequence[Value]) -> list[Ints]:
    return np.split(rows, np.cumsum([value.length for value in values])[:-1])
