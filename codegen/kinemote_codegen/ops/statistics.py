"""Operations that sum over a signal."""

import math
from typing import ClassVar

import numpy as np

from kinemote_codegen.fixed_point import ONE, bit_length, exp2_mantissa, log2
from kinemote_codegen.op import Ints, Job, Op, Value, fits, operation, require, shifted

_ADDED_VARIANCE = 2
"""It keeps the logarithm of a constant signal's deviation positive."""


class _Deviation(Op):
    """A signal's mean, which is the first output, its deviation and log2 of that."""

    signal: Value

    MEAN = 0
    LOG_DEVIATION: ClassVar[int]
    DEVIATION: ClassVar[int]

    unroll = 4

    @property
    def size(self) -> int:
        return self.DEVIATION + 1

    @property
    def count(self) -> int:
        return self.signal.length

    def _constants(self) -> tuple[int, int, int]:
        """The bits of the length, its reciprocal in 11 bits more, and its logarithm."""
        bits = (self.count - 1).bit_length()
        return bits, round(2 ** (bits + 11) / self.count), int(log2(np.array(self.count)))

    def _mean(self, total: Ints) -> Ints:
        bits, reciprocal, _ = self._constants()
        mean = ((total >> bits) * reciprocal) >> 11
        return mean + (((((total - mean * self.count) * reciprocal) >> (bits + 10)) + 1) >> 1)

    def _deviation(self, energy: Ints, shift: Ints) -> tuple[Ints, Ints]:
        """The deviation's logarithm and itself, from the summed squares over 4 ** `shift`."""
        _, _, log_count = self._constants()
        logarithm = ((log2(energy) - log_count) >> 1) + (shift << 10)
        return logarithm, (exp2_mantissa(logarithm) << (logarithm >> 10)) >> 11

    def _peaks(self) -> tuple[int, int, int]:
        """Bounds on the mean, the deviation's logarithm and the deviation."""
        peak = self.signal.peak
        _, reciprocal, _ = self._constants()
        fits(peak * self.count)
        fits((peak + 1) * reciprocal)
        fits(((peak >> 11) + 4) * self.count * reciprocal)
        doublings = (peak + 2).bit_length() + 1
        fits(4095 << (doublings - 1))
        return peak + 1, doublings * ONE, 2**doublings

    def jobs(self) -> list[Job]:
        return [[self.all, self.signal, self.count, *self._constants()]]


@operation
class Moments(_Deviation):
    """Mean, minimum, maximum, log2 of the deviation, and deviation.

    The centred signal is scaled down by a power of two, chosen per window, before it is squared:
    violent motion cannot overflow, and faint motion keeps every bit. `Spread` is cheaper.
    """

    signal: Value

    MINIMUM, MAXIMUM, LOG_DEVIATION, DEVIATION = range(1, 5)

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
        {{ mean() }}
        mean = v
        out[{{ op.MINIMUM }}] = low
        out[{{ op.MAXIMUM }}] = high
        shift = 0
        v = (high - low) >> 10
        while v:
            v >>= 1
            shift += 1
        total = ptr16(p)[4] << 1
        p = first
        {% call(k) sweep() %}
        v = {{ load("p[%d]" % k) }}
        v = (mean - v) >> shift
        total = {{ square("v") }} + total
        {% endcall %}
        v = total
        p = ptr32(job)
        {{ deviation() }}
        """

    def run(self, signal: Ints) -> Ints:
        mean, low, high = (
            self._mean(signal.sum(0, dtype=signal.dtype)),
            signal.min(0),
            signal.max(0),
        )
        shift = bit_length((high - low) >> 10)
        centred = (mean - signal) >> shift
        energy = np.einsum("tn,tn->n", centred, centred) + _ADDED_VARIANCE * self.count
        return np.stack([mean, low, high, *self._deviation(energy, shift)])

    def peaks(self) -> list[int]:
        mean, *deviation = self._peaks()
        fits(self.count * (1025**2 + _ADDED_VARIANCE))
        return [mean, self.signal.peak, self.signal.peak, *deviation]

    def cycles(self) -> int:
        return 575 + self.sweep_cycles(56, 27)


@operation
class Spread(_Deviation):
    """Mean, log2 of the deviation, and deviation, from exact sums.

    The summed squares need more than 32 bits. The kernel lets one sum wrap around, which leaves
    its low bits right, and keeps a rough sum of the high bits that says how often it did.
    """

    signal: Value

    LOG_DEVIATION, DEVIATION = 1, 2

    template = """
        total = 0
        low = 0
        high = 0
        {% call(count) blocks() %}
        v = low
        {% for k in range(count) %}
        v = {{ square(load("p[%d]" % k)) }} + v
        {% endfor %}
        low = v
        {% for k in range(count) %}
        v = ({{ load("p[%d]" % k) }} >> 6) * {{ load("p[%d]" % k) }}{{ " + v" if k }}
        {% endfor %}
        high = int(uint(v) >> 10) + high
        v = total
        total = {{ load("p[0]") }} + v
        {%- for k in range(1, count) %} + {{ load("p[%d]" % k) }}{% endfor +%}
        {% endcall %}
        {{ mean() }}
        # high counts in 65,536s. It dropped 6 bits of one factor, which are 32 on average.
        high = (total >> 11) + high
        # Centring takes mean * (2 * total - length * mean) from both sums.
        total = (0 - v) * ptr16(p)[4] + total + total
        high = ((((((total & 8191) * v) >> 13) + (total >> 13) * v) >> 3) ^ -1) + high
        low = (ptr16(p)[4] << 1) + low - total * v
        # What low has beyond high is less than 2 ** 31 either way, so it corrects high exactly.
        v = high
        v = (((0 - v << 16) + low) >> 16) + v
        shift = 8
        if not v >> 15:
            v = low
            shift = 0
        {{ deviation() }}
        """

    def run(self, signal: Ints) -> Ints:
        total = signal.sum(0, dtype=signal.dtype)
        mean = self._mean(total)
        squares = np.einsum("tn,tn->n", signal, signal, dtype=np.int64)
        centring = mean * (2 * total.astype(np.int64) - self.count * mean)
        energy = squares - centring + _ADDED_VARIANCE * self.count
        shift = np.where(energy < 2**31, 0, 8).astype(signal.dtype)
        energy = (energy >> 2 * shift).astype(signal.dtype)
        return np.stack([mean, *self._deviation(energy, shift)])

    def peaks(self) -> list[int]:
        peak = self.signal.peak + 1
        # One turn of the loop fits an unsigned word.
        fits(self.unroll * ((peak >> 6) + 1) * peak // 2)
        # The rough sum is off by less than half the range of the one that wraps.
        fits(self.count * (32 * peak + 2**16) + 2**18)
        # The two halves of the centring.
        fits(8191 * peak)
        fits((((peak + 4) * self.count >> 13) + 2) * peak)
        return list(self._peaks())

    def cycles(self) -> int:
        return 575 + self.sweep_cycles(26, 35)


@operation
class Extreme(Op):
    """A signal's maximum if `highest` is 1, and its minimum if that is 0."""

    signal: Value
    highest: int

    unroll = 4
    template = """
        # All ones turn the comparison round.
        step = 0 - {{ field(0) }}
        v = {{ load("p[0]") }}
        {% call(k) sweep() %}
        if (({{ load("p[%d]" % k) }} - v) ^ step) >> 31:
            v = {{ load("p[%d]" % k) }}
        {% endcall %}
        out[0] = v
        """

    @property
    def count(self) -> int:
        return self.signal.length

    def run(self, signal: Ints) -> Ints:
        return signal.max(0, keepdims=True) if self.highest else signal.min(0, keepdims=True)

    def peaks(self) -> list[int]:
        require(self.highest in (0, 1), "highest is 0 or 1")
        fits(2 * self.signal.peak)
        return [self.signal.peak]

    def cycles(self) -> int:
        return 120 + self.sweep_cycles(17, 12)

    def jobs(self) -> list[Job]:
        return [[self.all, self.signal, self.highest]]


@operation
class Standardise(Op):
    """The signal with its mean removed, scaled to a deviation of 2 ** `bits`.

    `moments` is the whole of the signal's `Spread` or `Moments`.
    """

    signal: Value
    moments: Value
    bits: int

    in_place = True
    unroll = 4
    template = """
        v = state
        offset = {{ scalar(field(0), "v") }}
        v = {{ scalar(field(1), "v") }} * -1
        shift = 11 - (v >> 10) - {{ field(2) }}
        {{ exp2_mantissa() }}
        offset *= v
        {% call(k) sweep([("out", "ptr32", 4)]) %}
        out[{{ k }}] = ({{ load("p[%d]" % k) }} * v - offset) >> shift
        {% endcall %}
        """

    @property
    def size(self) -> int:
        return self.signal.length

    @property
    def source(self) -> _Deviation:
        source = self.moments.op
        is_own = isinstance(source, _Deviation) and source.signal == self.signal
        require(is_own and self.moments == source.all, "these are another signal's moments")
        assert isinstance(source, _Deviation)
        return source

    def run(self, signal: Ints, moments: Ints) -> Ints:
        inverse = -moments[self.source.LOG_DEVIATION]
        scaled = (signal - moments[self.source.MEAN]) * exp2_mantissa(inverse)
        return scaled >> (11 - (inverse >> 10) - self.bits)

    def peaks(self) -> list[int]:
        mean = self.source[self.source.MEAN]
        require(0 <= self.bits <= 11, "the deviation has 0 to 11 bits")
        fits((self.signal.peak + mean.peak) * 4095)
        # No value exceeds the root of the summed squares. The margin covers their rounding.
        return [math.ceil(1.02 * math.sqrt(self.size) * 2**self.bits) + 1] * self.size

    def cycles(self) -> int:
        return 180 + self.sweep_cycles(17, 20)

    def jobs(self) -> list[Job]:
        source = self.source
        return [
            [self.all, self.signal, source[source.MEAN], source[source.LOG_DEVIATION], self.bits]
        ]


@operation
class Dot(Op):
    """The dot product of two signals, shifted right."""

    left: Value
    right: Value
    shift: int

    unroll = 8
    # templates/runner.py.j2 reads this job itself: it points q at `right`, and shifts and stores v.
    template = """
        v = 0
        {% call(k) sweep([("q", "ptr32", 4)]) %}
        v = ({{ load("q[%d]" % k) }} + 0) * {{ load("p[%d]" % k) }} + v
        {% endcall %}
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
        return 65 + self.sweep_cycles(13, 21)

    def jobs(self) -> list[Job]:
        return [[self.all, self.left, self.right]]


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
        squares = {{ square("v") }} + squares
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
        return 125 + self.sweep_cycles(27, 14)

    def jobs(self) -> list[Job]:
        return [[self.all, self.signal, self.shift]]
