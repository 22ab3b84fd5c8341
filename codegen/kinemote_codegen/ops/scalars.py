"""Operations that work on single values."""

import numpy as np

from kinemote_codegen.fixed_point import ONE, log2
from kinemote_codegen.op import Ints, Job, Op, Value, fits, operation, require

LIMIT = 1024
"""`Rescale` gives values from -LIMIT to LIMIT - 1."""


def require_scalars(values: tuple[Value, ...], count: int) -> None:
    require([value.length for value in values] == [1] * count, f"need {count} single values")


def require_table(table: Ints, shape: tuple[int, ...], low: int, high: int) -> None:
    require(table.dtype.kind == "i", f"a table holds {table.dtype}, not integers")
    require(table.shape == shape and table.size > 0, f"a table is {table.shape}, not {shape}")
    require(low <= table.min() and table.max() <= high, f"a table leaves {low} to {high}")


@operation
class Combine(Op):
    """Output i is `left[i] + factors[i] * right[i]`, with factors from -2 to 1."""

    left: tuple[Value, ...]
    right: tuple[Value, ...]
    factors: Ints

    template = """
        v = int(rest)
        {% call(k) sweep([("v", "int", 6)]) %}
        p[0] = (ptr16(v)[2] - 2) * {{ scalar("ptr16(v)[1]") }} + {{ scalar("ptr16(v)[0]") }}
        {% endcall %}
        rest = ptr16(v)
        """

    @property
    def size(self) -> int:
        return len(self.left)

    def run(self, left: Ints, right: Ints) -> Ints:
        return left + self.factors[:, None].astype(right.dtype) * right

    def peaks(self) -> list[int]:
        require_scalars(self.left, self.size)
        require_scalars(self.right, self.size)
        require_table(self.factors, (self.size,), -2, 1)
        fits(2 * max(value.peak for value in self.right))
        return [
            fits(a.peak * abs(1 + factor) if a == b else a.peak + abs(factor) * b.peak)
            for a, b, factor in self._terms()
        ]

    def _terms(self) -> list[tuple[Value, Value, int]]:
        return list(zip(self.left, self.right, self.factors.tolist(), strict=True))

    def cycles(self) -> int:
        return 105 + 62 * self.size

    def jobs(self) -> list[Job]:
        rows: list[Job] = [[a, b, factor + 2] for a, b, factor in self._terms()]
        return [[self.all, self.all], *rows]


@operation
class Log2(Op):
    """1024 times the base-2 logarithm of a value, taken as at least 1."""

    value: Value

    template = """
        v = {{ load("p[0]") }}
        if v < 1:
            v = 1
        {{ log2() }}
        out[0] = v
        """

    def run(self, value: Ints) -> Ints:
        return log2(np.maximum(value, 1))

    def peaks(self) -> list[int]:
        require_scalars((self.value,), 1)
        return [self.value.peak.bit_length() * ONE]

    def cycles(self) -> int:
        return 365

    def jobs(self) -> list[Job]:
        return [[self.all, self.value]]


@operation
class Rescale(Op):
    """Gather values, clip each to its own range and stretch that range to 11 bits."""

    values: tuple[Value, ...]
    lows: Ints
    spans: Ints

    template = """
        # p goes through the rows: where a value is, its low end, its span and its gain.
        stop = ((stop - int(p)) << 1) + int(rest)
        p = ptr32(rest)
        {% call(k) sweep([("out", "ptr32", 4)], words=2) %}
        v = state
        v = {{ scalar("ptr16(p)[0]", "v") }} + 32768 - ptr16(p)[1]
        v = ((v >> 31) + 1) * v - ptr16(p)[2]
        out[0] = (((((v >> 31) & v) + ptr16(p)[2]) * ptr16(p)[3]) >> 8) - 1024
        {% endcall %}
        rest = ptr16(p)
        """

    MIN_SPAN = 8

    @property
    def size(self) -> int:
        return len(self.values)

    @property
    def gains(self) -> Ints:
        return ((2 * LIMIT - 1) << 8) // self.spans

    def run(self, values: Ints) -> Ints:
        lows, spans, gains = np.array([self.lows, self.spans, self.gains], values.dtype)[..., None]
        return ((np.clip(values - lows, 0, spans) * gains) >> 8) - LIMIT

    def peaks(self) -> list[int]:
        require_scalars(self.values, self.size)
        require_table(self.lows, (self.size,), -(2**15), 2**15 - 1)
        require_table(self.spans, (self.size,), self.MIN_SPAN, 2**16 - 1)
        fits(max(value.peak for value in self.values) + 2**16)
        return [LIMIT] * self.size

    def cycles(self) -> int:
        return 115 + 72 * self.size

    def table_bytes(self) -> int:
        return 6 * self.size

    def jobs(self) -> list[Job]:
        rows = np.column_stack([self.lows + 2**15, self.spans, self.gains]).tolist()
        return [
            [self.all, self.all],
            *([v, *row] for v, row in zip(self.values, rows, strict=True)),
        ]
