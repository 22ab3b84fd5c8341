"""Operations that give a signal: one value per time step."""

import numpy as np

from kinemote_codegen.op import Ints, Job, Op, Value, fits, operation, require, shifted


@operation
class Samples(Op):
    """The program's input: `length` steps of `channels` interleaved 16-bit counts.

    Every `Channel` averages 2 ** `halvings` consecutive steps into one.
    """

    length: int
    channels: int
    halvings: int

    @staticmethod
    def behind(value: Value) -> Samples:
        """The input that `value` is the whole of. Any other value is refused."""
        layout = value.op
        require(isinstance(layout, Samples) and value == layout.all, "no samples to read")
        assert isinstance(layout, Samples)
        return layout

    @property
    def size(self) -> int:
        return self.length * self.channels

    def peaks(self) -> list[int]:
        require(self.length > 0 and 0 < self.size <= 2**15, "the input is empty or too long")
        require(0 <= self.halvings <= 4, "at most 16 steps can be averaged")
        return [2**15] * self.size

    def cycles(self) -> int:
        return 0


@operation
class Channel(Op):
    """One channel of the samples, at their reduced rate."""

    samples: Value
    index: int

    template = """
        {% set steps, channels = 2 ** op.layout.halvings, op.layout.channels %}
        v = {{ field(0) }} + int(samples)
        {% call(k) sweep([("v", "int", 2 * steps * channels)]) %}
        p[{{ k }}] = (
        {%- for step in range(steps) -%}
        {{ " + " if step }}{{ signed16("ptr16(v)[%d]" % ((k * steps + step) * channels)) }}
        {%- endfor -%}
        ){{ " >> %d" % op.layout.halvings if steps > 1 }}
        {% endcall %}
        """

    @property
    def layout(self) -> Samples:
        return Samples.behind(self.samples)

    @property
    def unroll(self) -> int:  # type: ignore[override]
        return max(1, 4 >> self.layout.halvings)

    @property
    def size(self) -> int:
        return self.layout.length >> self.layout.halvings

    def run(self, samples: Ints) -> Ints:
        halvings = self.layout.halvings
        own = samples[self.index :: self.layout.channels][: self.size << halvings]
        return own.reshape(self.size, 1 << halvings, -1).sum(1, dtype=own.dtype) >> halvings

    def peaks(self) -> list[int]:
        require(0 <= self.index < self.layout.channels, f"there is no channel {self.index}")
        return [self.samples.peak] * self.size

    def cycles(self) -> int:
        steps = 1 << self.layout.halvings
        far = sum(
            step * self.layout.channels > 31 for step in range(steps)
        )  # beyond a load's reach
        return 110 + self.sweep_cycles(13 * steps + 2 * far - (1 if steps > 1 else 3), 17)

    def jobs(self) -> list[Job]:
        return [[self.all, self.all, 2 * self.index]]


class _ThreeSignals(Op):
    """A signal made step by step from three signals and a scalar for each."""

    signals: tuple[Value, ...]
    scalars: tuple[Value, ...]

    in_place = True

    @property
    def size(self) -> int:
        return self.signals[0].length

    def pairs(self) -> list[tuple[int, int]]:
        require([value.length for value in self.signals] == [self.size] * 3, "need three signals")
        require([value.length for value in self.scalars] == [1] * 3, "need three scalars")
        return [(x.peak, s.peak) for x, s in zip(self.signals, self.scalars, strict=True)]

    def jobs(self) -> list[Job]:
        return [[self.all, *self.signals, *self.scalars]]


_THREE_SIGNALS = """
        {# Offsets from p cost less than three more pointers to advance. #}
        to_out = int(out) - int(p)
        v = state
        to_y = {{ field(0) }} + v - int(p)
        to_z = {{ field(1) }} + v - int(p)
        a = {{ scalar(field(2), "v") }}
        b = {{ scalar(field(3), "v") }}
        c = {{ scalar(field(4), "v") }}"""


@operation
class Mix(_ThreeSignals):
    """The sum of three signals, each times its scalar over 512."""

    signals: tuple[Value, ...]
    scalars: tuple[Value, ...]

    unroll = 2
    template = (
        _THREE_SIGNALS
        + """
        {% call(k) sweep() %}
        v = a
        v = {{ load("p[%d]" % k) }} * v
        v = ({{ load("ptr32(to_y + int(p))[%d]" % k) }} + 0) * b + v
        v = (({{ load("ptr32(to_z + int(p))[%d]" % k) }} + 0) * c + v) >> 9
        ptr32(to_out + int(p))[{{ k }}] = v
        {% endcall %}
        """
    )

    def run(self, signals: Ints, scalars: Ints) -> Ints:
        return np.einsum("ctn,cn->tn", signals.reshape(3, self.size, -1), scalars) >> 9

    def peaks(self) -> list[int]:
        return [shifted(sum(x * weight for x, weight in self.pairs()), 9)] * self.size

    def cycles(self) -> int:
        return 170 + self.sweep_cycles(49, 12)


@operation
class Magnitude(_ThreeSignals):
    """The summed distances of three signals from their scalars."""

    signals: tuple[Value, ...]
    scalars: tuple[Value, ...]

    template = (
        _THREE_SIGNALS
        + """
        {% call(k) sweep() %}
        v = a
        v = {{ load("p[0]") }} - v
        total = ((v >> 31) | 1) * v
        v = {{ load("ptr32(to_y + int(p))[0]") }} + 0 - b
        total = ((v >> 31) | 1) * v + total
        v = {{ load("ptr32(to_z + int(p))[0]") }} + 0 - c
        v = ((v >> 31) | 1) * v + total
        ptr32(to_out + int(p))[0] = v
        {% endcall %}
        """
    )

    def run(self, signals: Ints, scalars: Ints) -> Ints:
        distances = np.abs(signals.reshape(3, self.size, -1) - scalars[:, None])
        return distances.sum(0, dtype=signals.dtype)

    def peaks(self) -> list[int]:
        return [fits(sum(x + centre for x, centre in self.pairs()))] * self.size

    def cycles(self) -> int:
        return 160 + 90 * self.count


@operation
class Halve(Op):
    """A Haar step: the means of pairs, then the summed squares of the pairs' differences."""

    signal: Value

    unroll = 2
    template = """
        total = 0
        {% call(k) sweep([("out", "ptr32", 4)], words=2) %}
        v = {{ load("p[%d]" % (2 * k)) }}
        out[{{ k }}] = ({{ load("p[%d]" % (2 * k + 1)) }} + v) >> 1
        v = {{ load("p[%d]" % (2 * k + 1)) }} - v
        total = {{ square("v") }} + total
        {% endcall %}
        v = total
        out[0] = v
        """

    @property
    def count(self) -> int:
        return self.signal.length // 2

    @property
    def size(self) -> int:
        return self.count + 1

    @property
    def means(self) -> Value:
        return Value(self, 0, self.count)

    @property
    def energy(self) -> Value:
        return self[self.count]

    def run(self, signal: Ints) -> Ints:
        even, odd = signal[: 2 * self.count : 2], signal[1::2]
        detail = odd - even
        return np.vstack([(even + odd) >> 1, np.einsum("tn,tn->n", detail, detail)])

    def peaks(self) -> list[int]:
        require(self.count > 0, "there is no pair")
        peak = self.signal.peak
        return [peak] * self.count + [fits(self.count * (2 * peak) ** 2)]

    def cycles(self) -> int:
        return 115 + self.sweep_cycles(30, 20)

    def jobs(self) -> list[Job]:
        return [[self.all, self.signal.part(0, 2 * self.count)]]
