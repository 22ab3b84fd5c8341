"""An order of operations that holds few signals in the state at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kinemote_codegen.op import Op

SIGNAL_WORDS = 9
"""An output of this size is a signal. Smaller ones are computed as soon as they can be."""

MAX_BEAM = 64
SEARCH_EFFORT = 15_000
"""The beam's width times the square of the number of signals, which time is proportional to."""


def frugal_order(ops: Sequence[Op]) -> list[Op]:
    """Reorder `ops`, each of which is listed after its sources, by a beam search over signals."""
    signals = _Signals(ops)
    count = len(signals.ops)
    width = min(max(SEARCH_EFFORT // max(count, 1) ** 2, 1), MAX_BEAM)
    beam = [_Partial(peak=0, held=0, made=0, order=())]
    for _ in range(count):
        best: dict[int, _Partial] = {}
        for longer in sorted(found for partial in beam for found in signals.extend(partial)):
            best.setdefault(longer.made, longer)
        beam = list(best.values())[:width]
    turns = {signals.ops[number]: turn for turn, number in enumerate(beam[0].order, 1)}
    for op in ops:
        if op not in turns:
            turns[op] = max((turns.get(source, 0) for source in op.sources), default=0)
    return sorted(ops, key=turns.__getitem__)


class _Partial(NamedTuple):
    """The start of an order: the most words that it held, those it holds now, and its signals."""

    peak: int
    held: int
    made: int
    order: tuple[int, ...]


class _Signals:
    """When each signal can be made and forgotten. A set of signals is an integer's bits."""

    def __init__(self, ops: Sequence[Op]) -> None:
        self.ops = [op for op in ops if op.size >= SIGNAL_WORDS]
        bits = {op: 1 << number for number, op in enumerate(self.ops)}
        needs: dict[Op, int] = {}
        readers: dict[Op, list[Op]] = {op: [] for op in self.ops}
        for op in ops:
            needs[op] = bits.get(op, 0)
            for source in op.sources:
                needs[op] |= needs.get(source, 0)
                if source in readers:
                    readers[source].append(op)

        def made_before(wanted: Sequence[Op]) -> int:
            union = 0
            for op in wanted:
                union |= needs[op]
            return union

        # For each signal: its size, and the signals that are made by the time it is last read.
        ends = [(op.size, made_before([op, *readers[op]])) for op in self.ops]
        self._sizes = [op.size for op in self.ops]
        self._needs = [needs[op] for op in self.ops]
        self._ends = [[(size, end) for size, end in ends if end & bits[op]] for op in self.ops]
        # For each input that a signal could overwrite: what its other readers wait for.
        self._overwrites = [
            [
                made_before([reader for reader in readers[source] if reader != op])
                for source in op.sources
                if op.in_place and source in readers and source.size == op.size
            ]
            for op in self.ops
        ]

    def extend(self, partial: _Partial) -> Iterator[_Partial]:
        """`partial` followed by each signal that can come next."""
        missing = ~partial.made
        for number, needs in enumerate(self._needs):
            bit = 1 << number
            if needs & missing != bit:
                continue
            busiest = held = partial.held + self._sizes[number]
            for others in self._overwrites[number]:
                if not others & missing:
                    busiest = partial.held
            for size, end in self._ends[number]:
                if end & missing == bit:
                    held -= size
            order = (*partial.order, number)
            yield _Partial(max(partial.peak, busiest), held, partial.made | bit, order)
