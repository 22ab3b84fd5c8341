"""Limits on a model's tables, time and heap."""

import math
from typing import NamedTuple

from kinemote.model.program import Program


class Cost(NamedTuple):
    """Also a limit, in which infinity means none."""

    table_bytes: float = math.inf
    cycles: float = math.inf
    heap_bytes: float = math.inf

    @classmethod
    def of(cls, program: Program) -> Cost:
        return cls(program.plan.table_bytes, program.cycles, program.heap_bytes)

    def shares(self, limit: Cost) -> Cost:
        return Cost(*(own / most for own, most in zip(self, limit, strict=True)))

    def within(self, limit: Cost) -> bool:
        return max(self.shares(limit)) <= 1


FAULT_CHECK_CYCLES, FAULT_CHECK_BYTES = 1650, 1000
"""The time and heap of the check for a stuck sensor, which every model gains once it is fitted."""

HEAP_MARGIN = 130
"""What an import takes varies by about this much with the strings that a board already holds."""

DEFAULT = Cost(4096, 270_000 - FAULT_CHECK_CYCLES, 16 * 1024 - FAULT_CHECK_BYTES - HEAP_MARGIN)
"""2.16 ms on a Pico is a thirtieth of what emlearn-micropython's example takes."""

HEADROOM = 1.5
"""Where the smallest useful model exceeds a default limit, that becomes this times its cost."""


def budget(asked: Cost, smallest_useful: Cost, default: Cost) -> Cost:
    """What the user `asked`, and elsewhere the `default`.

    That gives way to the `smallest_useful` model of the chosen kind. Someone who sets a limit is
    not held to the default heap.
    """

    def limit(given: float, usual: float, needed: float) -> float:
        if given < math.inf:
            return given
        return usual if needed <= usual else HEADROOM * needed

    if asked != Cost():
        default = default._replace(heap_bytes=math.inf)
    return Cost(*map(limit, asked, default, smallest_useful, strict=True))
