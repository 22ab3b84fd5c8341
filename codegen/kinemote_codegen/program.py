"""A program is the operations that some values need. Here it is listed, proved and run."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from kinemote_codegen.op import Ints, Op, Value, require
from kinemote_codegen.ops import Samples


def needed(values: Iterable[Value], done: Iterable[Op] = ()) -> list[Op]:
    """The operations behind `values`, each once and after its sources, short of those `done`."""
    seen, order = set(done), []
    stack = [(value.op, False) for value in values][::-1]
    while stack:
        op, expanded = stack.pop()
        if expanded:
            order.append(op)
        elif op not in seen:
            seen.add(op)
            stack += [(op, True), *((source, False) for source in reversed(op.sources))]
    return order


def prove(values: Iterable[Value]) -> None:
    """Raise ProgramError unless no samples at all can make a 32-bit word overflow."""
    values = list(values)
    ops = needed(values)
    require(sum(isinstance(op, Samples) for op in ops) == 1, "a program has one input")
    for op in ops:
        require(len(op.proven_peaks) == op.size, f"{type(op).__name__} has no range")
    require(all(value.peak >= 0 for value in values), "a value has no range")


def run(values: Sequence[Value], given: Mapping[Op, Ints]) -> Ints:
    """Compute `values`, stacked, from the outputs of the `given` operations."""
    results = dict(given)

    def gather(wanted: Sequence[Value]) -> Ints:
        parts = [results[op][start : start + length] for op, start, length in wanted]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    for op, spent in _schedule(tuple(values), tuple(given)):
        results[op] = op.run(*(gather(group) for group in op.inputs if group))
        for source in spent:
            del results[source]
    return gather(values)


@lru_cache(16)
def _schedule(values: tuple[Value, ...], given: tuple[Op, ...]) -> list[tuple[Op, list[Op]]]:
    """Each operation in turn, with those whose outputs nothing reads after it."""
    spent: dict[Op, list[Op]] = {op: [] for op in needed(values, given)}
    last_readers = {source: op for op in spent for source in op.sources}
    wanted = {value.op for value in values}
    for source, reader in last_readers.items():
        if source not in wanted:
            spent[reader].append(source)
    return list(spent.items())
