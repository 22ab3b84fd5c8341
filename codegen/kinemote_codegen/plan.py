"""How a program runs on a board: the order of its operations, its memory and its cost."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from kinemote_codegen.op import Op, Value, require
from kinemote_codegen.ops import Samples
from kinemote_codegen.program import needed
from kinemote_codegen.runner import code_bytes

CALL_CYCLES = 1500
"""What it costs to start a stage from bytecode."""
OBJECT_BYTES = 300
"""The objects that hold the runner, the state, the tables and the jobs."""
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
        return [_frugal_order(ops) for ops in self._wanted]

    @cached_property
    def addresses(self) -> dict[Op, int]:
        """Where each operation's outputs start in the state, in words."""
        order = [op for stage in self.stages for op in stage]
        spans = {op: [step, step] for step, op in enumerate(order)}
        for stage in self.stages:
            own = set(stage)
            for op in stage:
                for source in spans.keys() & op.sources:
                    # A later stage can be run again, so what it reads must outlive it.
                    spans[source][1] = spans[op][0] if source in own else len(order)
        lasting = dict.fromkeys([*self.kept, *(op for op in order if op.stateful)])
        spans |= {op: [0, len(order)] for op in lasting}

        # Signals go before scalars, which can then fill the gaps.
        addresses: dict[Op, int] = {}
        for op in dict.fromkeys([*lasting, *sorted(order, key=lambda op: -op.size)]):
            born, dies = spans[op]
            free = 0
            for start, size in sorted(
                (start, other.size)
                for other, start in addresses.items()
                if spans[other][0] <= dies and born <= spans[other][1]
            ):
                if start - free >= op.size:
                    break
                free = max(free, start + size)
            require(free + op.size <= MAX_STATE_WORDS, "the program needs over 64 KB of state")
            addresses[op] = free
        return addresses

    def address(self, value: Value) -> int:
        require(not isinstance(value.op, Samples), "a board reads samples only through a Channel")
        return self.addresses[value.op] + value.start

    @property
    def state_words(self) -> int:
        return max(address + op.size for op, address in self.addresses.items())

    @property
    def cycles(self) -> int:
        return CALL_CYCLES * len(self._wanted) + sum(op.cycles() for op in self.ops)

    @property
    def table_bytes(self) -> int:
        return sum(op.table_bytes() for op in self.ops)

    @property
    def heap_bytes(self) -> int:
        """Kernels, jobs, tables and state, with MicroPython's overhead for each object."""
        jobs = sum(4 + 2 * sum(map(len, op.jobs())) for op in self.ops)
        tables = sum(len(table) + 5 for op in self.ops if (table := op.table()))
        return OBJECT_BYTES + code_bytes(self.ops) + jobs + tables + 4 * self.state_words


def _frugal_order(ops: Sequence[Op]) -> list[Op]:
    """Order operations so that few signals are held at once.

    Of those that are ready, the one that adds least to the state goes first, so a signal is
    summed up in every way before the next is made. Then go those that use what is already held.
    """
    users: dict[Op, list[Op]] = {op: [] for op in ops}
    sources = {op: [source for source in op.sources if source in users] for op in ops}
    for op in ops:
        for source in sources[op]:
            users[source].append(op)
    waiting = Counter({op: len(sources[op]) for op in ops})
    unread = Counter({op: len(users[op]) for op in ops})
    ready = [op for op in ops if not waiting[op]]
    order = []

    def burden(op: Op) -> tuple[int, int]:
        freed = sum(source.size for source in sources[op] if unread[source] == 1)
        helped = {s for user in [op, *users[op]] for s in sources[user] if s in held}
        return op.size - freed, -sum(source.size for source in helped)

    held: set[Op] = set()
    while ready:
        op = min(ready, key=burden)
        ready.remove(op)
        order.append(op)
        held.add(op)
        unread.subtract(sources[op])
        waiting.subtract(users[op])
        ready += [user for user in users[op] if not waiting[user]]
    return order
