"""Operations that sum over a signal."""

import math

import numpy as np

from kinemote_codegen.fixed_point import ONE, bit_length, exp2_mantissa, log2
from kinemote_codegen.op import Ints, Job, Op, Value, fits, operation, require, shifted


@operation
class Moments(Op):
    """Mean, minimum, maximum, log2 of the deviation, and deviation.

    The centred signal is scaled down by a power of two, chosen per window, before it is squared:
    violent motion cannot overflow, and faint motion keeps every bit.
    """

    signal: Value

    MEAN, MINIMUM, MAXIMUM, LOG_DEVIATION, DEVIATION = range(5)

    unroll = 4
    template = """
        total = 0
        low = {{ load("p[0]") }}
        high = low
        {% call(k) sweep() %}
        v = {{ load("p[%d]" % k) }}
        total += v
        if not (low - v) >> 31:
            low = v
        if (high - v) >> 31:
            high = v
        {% endcall %}
        # Divide by n: multiply by its reciprocal, then once more for what that left over.
        p = ptr32(job)
        n = ptr16(p)[4]
        shift = ptr16(p)[5]
        gain = ptr16(p)[6]
        v = ((total >> shift) * gain) >> 11
        mean = (((((((0 - v) * n + total) * gain) >> shift) >> 10) + 1) >> 1) + v
        shift = 0
        v = (high - low) >> 10
        while v:
            v >>= 1
            shift += 1
        p = first
        total = n << 1
        {% call(k) sweep() %}
        v = {{ load("p[%d]" % k) }}
        v = (mean - v) >> shift
        total = v * v + total
        {% endcall %}
        v = total
        {{ log2() }}
        v = ((v - {{ field(3) }}) >> 1) + (shift << 10)
        p = out
        p[0] = mean
        p[1] = low
        p[2] = high
        p[3] = v
        whole = v >> 10
        {{ exp2_mantissa() }}
        p[4] = (v << whole) >> 11
        """

    @property
    def size(self) -> int:
        return 5

    @property
    def count(self) -> int:
        return self.signal.length

    def _constants(self) -> tuple[int, int, int]:
        """The bits of the length, its reciprocal in 11 bits more, and its logarithm."""
        bits = (self.count - 1).bit_length()
        return bits, round(2 ** (bits + 11) / self.count), int(log2(np.array(self.count)))

    def run(self, signal: Ints) -> Ints:
        bits, reciprocal, log_count = self._constants()
        total, low, high = signal.sum(0, dtype=signal.dtype), signal.min(0), signal.max(0)
        mean = ((total >> bits) * reciprocal) >> 11
        mean += ((((total - mean * self.count) * reciprocal) >> (bits + 10)) + 1) >> 1
        shift = bit_length((high - low) >> 10)
        centred = (mean - signal) >> shift
        # The added variance of 2 keeps a constant signal's logarithm positive.
        energy = np.einsum("tn,tn->n", centred, centred) + 2 * self.count
        logarithm = ((log2(energy) - log_count) >> 1) + (shift << 10)
        deviation = (exp2_mantissa(logarithm) << (logarithm >> 10)) >> 11
        return np.stack([mean, low, high, logarithm, deviation])

    def peaks(self) -> list[int]:
        peak = self.signal.peak
        _, reciprocal, _ = self._constants()
        fits(peak * self.count)
        fits((peak + 1) * reciprocal)
        fits(((peak >> 11) + 4) * self.count * reciprocal)
        fits(self.count * (1025**2 + 2))
        doublings = (peak + 2).bit_length() + 1
        fits(4095 << (doublings - 1))
        return [peak + 1, peak, peak, doublings * ONE, 2**doublings]

    def cycles(self) -> int:
        return 575 + self.sweep_cycles(58, 27)

    def jobs(self) -> list[Job]:
        return [[self.all, self.signal, self.count, *self._constants()]]


@operation
class Standardise(Op):
    """The signal with its mean removed, scaled to a deviation of 2 ** `bits`."""

    signal: Value
    moments: Value
    bits: int

    in_place = True
    unroll = 4
    template = """
        q = {{ at(field(0)) }}
        v = 0 - q[3]
        shift = 11 - (v >> 10) - {{ field(1) }}
        {{ exp2_mantissa() }}
        offset = {{ load("q[0]") }} * v
        {% call(k) sweep([("out", "ptr32", 4)]) %}
        out[{{ k }}] = ({{ load("p[%d]" % k) }} * v - offset) >> shift
        {% endcall %}
        """

    @property
    def size(self) -> int:
        return self.signal.length

    def run(self, signal: Ints, moments: Ints) -> Ints:
        inverse = -moments[Moments.LOG_DEVIATION]
        scaled = (signal - moments[Moments.MEAN]) * exp2_mantissa(inverse)
        return scaled >> (11 - (inverse >> 10) - self.bits)

    def peaks(self) -> list[int]:
        require(self.moments == Moments(self.signal).all, "these are another signal's moments")
        require(0 <= self.bits <= 11, "the deviation has 0 to 11 bits")
        fits((self.signal.peak + self.moments.part(Moments.MEAN).peak) * 4095)
        # No value exceeds the root of the summed squares. The margin covers rounding in Moments.
        return [math.ceil(1.02 * math.sqrt(self.size) * 2**self.bits) + 1] * self.size

    def cycles(self) -> int:
        return 185 + self.sweep_cycles(17, 21)

    def jobs(self) -> list[Job]:
        return [[self.all, self.signal, self.moments, self.bits]]


@operation
class Dot(Op):
    """The dot product of two signals, shifted right."""

    left: Value
    right: Value
    shift: int

    unroll = 8
    template = """
        q = {{ at(field(0)) }}
        v = 0
        {# Adding 0 moves the first load aside, for less than viper pays to spill it. #}
        {% call(k) sweep([("q", "ptr32", 4)]) %}
        v = ({{ load("q[%d]" % k) }} + 0) * {{ load("p[%d]" % k) }} + v
        {% endcall %}
        out[0] = v >> {{ field(1) }}
        """

    @property
    def count(self) -> int:
        return self.left.length

    def run(self, left: Ints, right: Ints) -> Ints:
        return np.einsum("tn,tn->n", left, right)[None] >> self.shift

    def peaks(self) -> list[int]:
        require(self.right.length == self.count, "the signals differ in length")
        return [shifted(self.count * self.left.peak * self.right.peak, self.shift)]

    def cycles(self) -> int:
        return 120 + self.sweep_cycles(13, 21)

    def jobs(self) -> list[Job]:
        return [[self.all, self.left, self.right, self.shift]]


@operation
class PositiveSums(Op):
    """The sum of a signal's positive values, and the sum of their squares, shifted right."""

    signal: Value
    shift: int

    unroll = 2
    template = """
        total = 0
        squares = 0
        {% call(k) sweep() %}
        v = {{ load("p[%d]" % k) }}
        v = ((v >> 31) + 1) * v
        total += v
        squares = v * v + squares
        {% endcall %}
        p = out
        p[0] = total
        p[1] = squares >> {{ field(0) }}
        """

    @property
    def size(self) -> int:
        return 2

    @property
    def count(self) -> int:
        return self.signal.length

    def run(self, signal: Ints) -> Ints:
        positive = np.maximum(signal, 0)
        squares = np.einsum("tn,tn->n", positive, positive)
        return np.stack([positive.sum(0, dtype=signal.dtype), squares >> self.shift])

    def peaks(self) -> list[int]:
        peak = self.signal.peak
        return [fits(self.count * peak), shifted(self.count * peak**2, self.shift)]

    def cycles(self) -> int:
        return 135 + self.sweep_cycles(28, 14)

    def jobs(self) -> list[Job]:
        return [[self.all, self.signal, self.shift]]
