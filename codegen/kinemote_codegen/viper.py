"""Writing a plan as MicroPython source: the runner, and lists of jobs for it."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kinemote_codegen.op import Job, Op, Value, require
from kinemote_codegen.ops import Channel, Dot, Rescale
from kinemote_codegen.plan import Plan
from kinemote_codegen.program import needed, prove
from kinemote_codegen.runner import END, kernel_numbers, runner

_END_JOB = struct.pack("<2B3H", END, 8, 0, 0, 0)


class Source(NamedTuple):
    """Module-level `definitions`, and calls that run each stage, or the `whole`, on `samples`."""

    definitions: str
    stages: list[str]
    whole: str


def emit(plan: Plan, arch: str, names: Mapping[Value, str]) -> Source:
    """Prove the program safe and write it. Comments say which of `names` each line serves."""
    prove(op.all for op in plan.kept)
    image, notes = Image(plan), _Notes(plan, names)
    lines = []
    for op, table in image.tables.items():
        lines += [f"# The table of a {type(op).__name__}", *map(_literal, _pieces(table, 22))]
    for ops, start in zip(plan.stages, image.starts, strict=True):
        lines.append(f"# The stage that starts at byte {start}")
        for op in ops:
            for row, note in zip(image.rows(op), notes.rows(op), strict=True):
                lines.append(f"{_literal(row)}  # {note}")
        lines.append(_literal(_END_JOB))
    definitions = [
        f'STATE = array("i", bytes({4 * plan.state_words}))\n_PROGRAM = const{_bracketed(lines)}',
        runner(plan.ops, arch),
    ]

    def call(start: int, stages: int) -> str:
        return f"_run(STATE, {start}, samples, _PROGRAM, {stages})"

    singly = [call(start, 1) for start in image.starts]
    return Source("\n\n\n".join(definitions), singly, call(image.starts[0], len(plan.stages)))


class Image:
    """The `program` that the runner reads: the tables, then each stage's jobs from its `starts`."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._numbers = kernel_numbers(plan.ops)
        self.tables: dict[Op, bytes] = {}
        self._table_words: dict[Op, list[int]] = {}
        self.program = bytearray()
        for op in plan.ops:
            if table := op.table():
                self.tables[op] = table + bytes(-len(table) % 4)
                self._table_words[op] = [len(self.program) // 4]
                self.program += self.tables[op]
        self.starts = []
        for ops in plan.stages:
            self.starts.append(len(self.program))
            self.program += b"".join(row for op in ops for row in self.rows(op)) + _END_JOB

    def rows(self, op: Op) -> list[bytes]:
        (out, swept, *own), *rows = op.jobs()
        assert isinstance(swept, Value)
        job = [out, swept, swept.part(swept.length), *own, *self._table_words.get(op, [])]
        if isinstance(op, Dot):
            head = op.shift << 8
        else:
            head = self._numbers[type(op)] | (2 + 2 * len(job)) << 8
        return [self._packed(row) for row in ([head, *job], *rows)]

    def _packed(self, row: Job) -> bytes:
        fields = [4 * self._plan.address(f) if isinstance(f, Value) else f for f in row]
        require(all(0 <= field < 2**16 for field in fields), "a job's field exceeds 16 bits")
        return struct.pack(f"<{len(fields)}H", *fields)


class _Notes:
    """Comments on jobs: what they write and read in the state, and which names that serves."""

    def __init__(self, plan: Plan, names: Mapping[Value, str]) -> None:
        self._plan = plan
        self._names = {value: ascii(name)[1:-1] for value, name in names.items()}
        self._served: dict[Op, list[str]] = {}
        for value, name in self._names.items():
            for op in needed([value]):
                self._served.setdefault(op, []).append(name)

    def rows(self, op: Op) -> Iterator[str]:
        job, *rows = op.jobs()
        served = self._served.get(op, [])
        if op.all in self._names:
            purpose = f": {self._names[op.all]}"
        elif len(served) > 1:
            purpose = f", for {served[0]} and {len(served) - 1} more"
        else:
            purpose = f", for {served[0]}" if served else ""
        yield f"{self._cell(op.all)} = {type(op).__name__}({self._cells(op, job)}){purpose}"
        for index, row in enumerate(rows):
            note = f"  {self._cell(op[index])} from {self._cells(op, row)}"
            # Rescale passes a feature on, so its row goes by the name of what it reads.
            value = op.values[index] if isinstance(op, Rescale) else op[index]
            yield f"{note}: {self._names[value]}" if value in self._names else note

    def _cell(self, value: Value) -> str:
        start = self._plan.address(value)
        return f"[{start}]" if value.length == 1 else f"[{start}:{start + value.length}]"

    def _cells(self, op: Op, row: Job) -> str:
        if isinstance(op, Channel):
            return str(op.index)
        return ", ".join(self._cell(f) for f in row if isinstance(f, Value) and f.op != op)


def _pieces(data: bytes, length: int) -> list[bytes]:
    return [data[start : start + length] for start in range(0, len(data), length)]


def _literal(data: bytes) -> str:
    return 'b"' + "".join(f"\\x{byte:02x}" for byte in data) + '"'


def _bracketed(lines: Sequence[str]) -> str:
    return "(\n" + "".join(f"    {line}\n" for line in lines) + ")"
