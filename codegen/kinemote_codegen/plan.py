"""How a program runs on a board: the order of its operations, its memory and its cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from kinemote_codegen.op import Op, Value, require
from kinemote_codegen.ops import Samples
from kinemote_codegen.order import frugal_order
from kinemote_codegen.program import needed
from kinemote_codegen.runner import code_bytes

CALL_CYCLES = 2300
"""What it costs to call the runner from bytecode."""
MARGIN = 1.01
"""Kernels branch on their data, and interrupts come when they will."""
OBJECT_BYTES = 300
"""The objects that hold the runner, the state and the program."""
MAX_STATE_WORDS = 2**14 - 1
"""Jobs address the state by 16-bit byte offsets."""


class Plan:
    """Each stage's operations compute its values, and may use those of earlier stages.

    All values live in one array of words, the state. It begins with the outputs of the stages'
    values, in order; other space is reused once nothing will read it again.
    """

    def __init__(self, *stages: Sequence[Value]) -> None:
        self.kept = list(dict.fromkeys(value.op for stage in stages for value in stage))
        self.ops: list[Op] = []
        self._wanted: list[list[Op]] = []
        for stage in stages:
            self._wanted.append([o for o in needed(stage, self.ops) if not isinstance(o, Samples)])
            self.ops += self._wanted[-1]

    @cached_property
    def stages(self) -> list[list[Op]]:
        """Each stage's operations, in the order in which they run."""
        return [frugal_order(ops) for ops in self._wanted]

    @cached_property
    def addresses(self) -> dict[Op, int]:
        """Where each operation's outputs start in the state, in words."""
        blocks = self._blocks()
        # The kept values come first. Signals go before scalars, which can then fill the gaps.
        placed: dict[_Block, int] = {}
        for op in self.kept:
            require(op in blocks, "the samples are not a result")
            placed[blocks[op]] = sum(block.size for block in placed)
        for block in sorted(blocks.values(), key=lambda block: -block.size):
            if block not in placed:
                placed[block] = block.first_gap(placed)
        words = max(start + block.size for block, start in placed.items())
        require(words <= MAX_STATE_WORDS, "the program needs over 64 KB of state")
        return {op: placed[block] for op, block in blocks.items()}

    def _blocks(self) -> dict[Op, _Block]:
        order = [op for stage in self.stages for op in stage]
        steps, end = {op: step for step, op in enumerate(order)}, len(order)
        last_read = dict(steps)
        for stage in self.stages:
            own = set(stage)
            for op in stage:
                # A later stage can be run again, so what it reads must outlive it.
                last_read |= {source: steps[op] if source in own else end for source in op.sources}
        lasting = {*self.kept, *(op for op in order if op.stateful)}
        blocks: dict[Op, _Block] = {}
        for op, step in steps.items():
            if op in lasting:
                # The first stage can be run alone, and must leave the later ones' values be.
                fresh = step < len(self.stages[0]) and not op.stateful
                blocks[op] = _Block(op.size, step if fresh else 0, end)
                continue
            spent = (blocks[s] for s in op.sources if op.in_place and s in blocks)
            block = next((b for b in spent if (b.size, b.last) == (op.size, step)), None)
            blocks[op] = block or _Block(op.size, step, step)
            blocks[op].last = last_read[op]
        return blocks

    def address(self, value: Value) -> int:
        require(value.op in self.addresses, "a board reads samples only through a Channel")
        return self.addresses[value.op] + value.start

    @property
    def state_words(self) -> int:
        return max(address + op.size for op, address in self.addresses.items())

    @cached_property
    def cycles(self) -> int:
        kernels = sum(op.cycles() for op in self.ops)
        return CALL_CYCLES + round(MARGIN * kernels)

    @property
    def table_bytes(self) -> int:
        return sum(op.table_bytes() for op in self.ops)

    @cached_property
    def heap_bytes(self) -> int:
        """Kernels, jobs, tables and state, with MicroPython's overhead for each object."""
        jobs = sum(4 + 2 * sum(map(len, op.jobs())) for op in self.ops)
        # A table is padded to whole words, and its job has a field for it.
        tables = sum(2 + (len(table) + 3) // 4 * 4 for op in self.ops if (table := op.table()))
        return OBJECT_BYTES + code_bytes(self.ops) + jobs + tables + 4 * self.state_words


@dataclass(eq=False)
class _Block:
    """Words of the state that are taken from step `first` to step `last`."""

    size: int
    first: int
    last: int

    def first_gap(self, placed: Mapping[_Block, int]) -> int:
        free = 0
        for start, size in sorted(
            (start, other.size)
            for other, start in placed.items()
            if other.first <= self.last and self.first <= other.last
        ):
            if start - free >= self.size:
                break
            free = max(free, start + size)
        return free
