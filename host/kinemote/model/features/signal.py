"""A signal of one window, and the forms of it that its features share."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from kinemote_codegen.op import Value
from kinemote_codegen.ops import Absolute, Combine, Dot, HalfDifference, Halve, Spread, Standardise

CORRELATION_BITS = 12
"""A correlation of 1 is about 2 to this power."""

_UNROLLED_FROM = 32
"""A longer product is cut to whole turns of its unrolled loop, since the rest costs double."""


class Feature(NamedTuple):
    name: str
    description: str
    value: Value


class Signal:
    """One value every `step_s` seconds. Its `shape` is the same, standardised to `deviation`."""

    def __init__(self, name: str, title: str, value: Value, step_s: float) -> None:
        self.name, self.title, self.value, self.step_s = name, title, value, step_s
        self.steps = value.length
        self.spread = Spread(value)
        self.mean = self.spread[Spread.MEAN]
        length_bits = (self.steps - 1).bit_length()
        bits = min(8, 14 - length_bits)  # so that no sum of products overflows
        self.deviation = 2**bits
        self.shape = Standardise(value, self.spread.all, bits).all
        self.shift = length_bits + 2 * bits - CORRELATION_BITS

    def feature(self, name: str, description: str, value: Value) -> Feature:
        """A feature of this signal, whose title takes the place of `{}` in the description."""
        return Feature(f"{self.name}_{name}", description.format(self.title), value)

    def derived(self, name: str, title: str, value: Value) -> Signal:
        """Another signal at this one's rate."""
        return Signal(name, title, value, self.step_s)

    def seconds(self, steps: int) -> str:
        return f"{steps * self.step_s:.2g} s"

    @cached_property
    def halvings(self) -> list[Halve]:
        """The shape averaged in pairs, again and again, down to two or three steps."""
        halvings = [Halve(self.shape)]
        while halvings[-1].count >= 4:
            halvings.append(Halve(halvings[-1].means))
        return halvings

    @cached_property
    def swing(self) -> Value:
        """How far the shape is from its mean, either way."""
        return Absolute(self.shape).all

    def product(self, other: Signal, lag: int) -> Value:
        """The correlation of this signal with `other`, `lag` steps later."""
        return lagged_product(self.shape, other.shape, lag, self.shift)


def lagged_product(first: Value, second: Value, lag: int, shift: int) -> Value:
    count = first.length - lag
    if count >= _UNROLLED_FROM:
        count -= count % Dot.unroll
    return Dot(first.part(0, count), second.part(lag, count), shift).all


def changes(value: Value, lag: int) -> Value:
    """Half of each change over `lag` steps."""
    count = value.length - lag
    if count >= _UNROLLED_FROM:
        count -= count % HalfDifference.unroll
    return HalfDifference(value.part(lag, count), value.part(0, count)).all


def difference(left: Value, right: Value) -> Value:
    """`left - right`, of two single values."""
    return Combine((left,), (right,), np.array([-1])).all
