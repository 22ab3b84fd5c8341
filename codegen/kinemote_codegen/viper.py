"""Writing a plan as MicroPython source: the runner, and lists of jobs for it."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kinemote_codegen.op import Job, Op, Value, require
from kinemote_codegen.ops import Channel, Dot, Rescale, Samples
from kinemote_codegen.plan import Plan
from kinemote_codegen.program import needed, prove
from kinemote_codegen.runner import END, kernel_numbers, runner

_LAST_JOB = struct.pack("<4H", END, 0, 0, 0)


class Source(NamedTuple):
    """Module-level `definitions`, and for each stage the statements that run it on `samples`."""

    definitions: str
    stages: list[str]


def emit(plan: Plan, arch: str, names: Mapping[Value, str]) -> Source:
    """Prove the program safe and write it. Comments say which of `names` each line serves."""
    prove(op.all for op in plan.kept)
    image, notes = Image(plan), _Notes(plan, names)
    tables = [
        line
        for op, table in image.tables.items()
        for line in (f"# {type(op).__name__}", *map(_literal, _pieces(table, 22)))
    ]
    definitions = [
        f'STATE = array("i", bytes({4 * plan.state_words}))\n'
        + f"_TABLES = {_bracketed(tables) if tables else 0}",
        runner(plan.ops, arch),
    ]
    stages = []
    for ops in plan.stages:
        samples = "samples" if any(_reads_samples(op) for op in ops) else "0"
        jobs = [
            f"{_literal(row)}  # {note}"
            for op in ops
            for row, note in zip(image.rows(op), notes.rows(op), strict=True)
        ]
        arguments = [f"STATE, 0, {samples}, _TABLES,", *jobs, _literal(_LAST_JOB)]
        stages.append("_run" + _bracketed(arguments))
    return Source("\n\n\n".join(definitions), stages)


class Image:
    """The bytes that the runner reads."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._numbers = kernel_numbers(plan.ops)
        self.tables: dict[Op, bytes] = {}
        self._table_words: dict[Op, list[int]] = {}
        words = 0
        for op in plan.ops:
            if table := op.table():
                self.tables[op] = table + bytes(-len(table) % 4)
                self._table_words[op] = [words]
                words += len(self.tables[op]) // 4

    def jobs(self, ops: Sequence[Op]) -> bytes:
        return b"".join(row for op in ops for row in self.rows(op)) + _LAST_JOB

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


def _reads_samples(op: Op) -> bool:
    return any(isinstance(source, Samples) for source in op.sources)


def _pieces(data: bytes, length: int) -> list[bytes]:
    return [data[start : start + length] for start in range(0, len(data), length)]


def _literal(data: bytes) -> str:
    return 'b"' + "".join(f"\\x{byte:02x}" for byte in data) + '"'


def _bracketed(lines: Sequence[str]) -> str:
    return "(\n" + "".join(f"    {line}\n" for line in lines) + ")"
