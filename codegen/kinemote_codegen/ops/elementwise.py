"""Operations that make a signal from others, each step on its own."""

import numpy as np

from kinemote_codegen.op import Ints, Job, Op, Value, fits, operation, require, shifted


@operation
class HalfDifference(Op):
    """Half of `left - right`, which is no larger than they are."""

    left: Value
    right: Value

    unroll = 4
    template = """
        v = {{ field(0) }} + state
        {% call(k) sweep([("v", "int", 4), ("out", "ptr32", 4)]) %}
        out[{{ k }}] = ({{ load("p[%d]" % k) }} + 0 - {{ load("ptr32(v)[%d]" % k) }}) >> 1
        {% endcall %}
        """

    @property
    def size(self) -> int:
        return self.left.length

    def run(self, left: Ints, right: Ints) -> Ints:
        return (left - right) >> 1

    def peaks(self) -> list[int]:
        require(self.right.length == self.size, "the signals differ in length")
        return [shifted(self.left.peak + self.right.peak, 1)] * self.size

    def cycles(self) -> int:
        return 120 + self.sweep_cycles(17, 20)

    def jobs(self) -> list[Job]:
        return [[self.all, self.left, self.right]]


@operation
class Absolute(Op):
    """A signal without its sign."""

    signal: Value

    in_place = True
    unroll = 2
    template = """
        {% call(k) sweep([("out", "ptr32", 4)]) %}
        v = {{ load("p[%d]" % k) }}
        out[{{ k }}] = ((v >> 31) | 1) * v
        {% endcall %}
        """

    @property
    def size(self) -> int:
        return self.signal.length

    def run(self, signal: Ints) -> Ints:
        return np.abs(signal)

    def peaks(self) -> list[int]:
        return [fits(self.signal.peak)] * self.size

    def cycles(self) -> int:
        return 100 + self.sweep_cycles(17, 14)

    def jobs(self) -> list[Job]:
        return [[self.all, self.signal]]


@operation
class SquaredLength(Op):
    """The summed squares of three signals, each square over 2 ** 14."""

    signals: tuple[Value, ...]

    in_place = True
    template = """
        v = state
        to_y = {{ field(0) }} + v - int(p)
        to_z = {{ field(1) }} + v - int(p)
        to_out = int(out) - int(p)
        {% call(k) sweep() %}
        v = {{ load("p[0]") }}
        total = ({{ square("v") }}) >> 14
        v = {{ load("ptr32(to_y + int(p))[0]") }}
        total = (({{ square("v") }}) >> 14) + total
        v = {{ load("ptr32(to_z + int(p))[0]") }}
        v = (({{ square("v") }}) >> 14) + total
        ptr32(to_out + int(p))[0] = v
        {% endcall %}
        """

    @property
    def size(self) -> int:
        return self.signals[0].length

    def run(self, signals: Ints) -> Ints:
        return ((signals * signals) >> 14).reshape(3, self.size, -1).sum(0, dtype=signals.dtype)

    def peaks(self) -> list[int]:
        require([value.length for value in self.signals] == [self.size] * 3, "need three signals")
        return [sum(shifted(value.peak**2, 14) for value in self.signals)] * self.size

    def cycles(self) -> int:
        return 120 + 71 * self.count

    def jobs(self) -> list[Job]:
        return [[self.all, *self.signals]]
