"""Operations that measure how much of a signal is at one level or one frequency."""

import math

import numpy as np

from kinemote_codegen.op import Ints, Job, Op, Value, fits, operation, require, shifted
from kinemote_codegen.ops.scalars import require_table


@operation
class CountAbove(Op):
    """How many of a signal's values exceed a level.

    `level` is a table of one number, because a program's plain numbers have no sign.
    """

    signal: Value
    level: Ints

    unroll = 4
    template = """
        high = {{ field(0) }} - 32767
        v = {{ field(1) }}
        {% call(k) sweep() %}
        v = (({{ load("p[%d]" % k) }} - high) >> 31) + v
        {% endcall %}
        out[0] = v
        """

    @property
    def count(self) -> int:
        return self.signal.length

    def run(self, signal: Ints) -> Ints:
        return (signal > int(self.level[0])).sum(0, dtype=signal.dtype, keepdims=True)

    def peaks(self) -> list[int]:
        require_table(self.level, (1,), -(2**15), 2**15 - 1)
        fits(self.signal.peak + 2**15)
        return [self.count]

    def cycles(self) -> int:
        return 130 + self.sweep_cycles(13, 16)

    def jobs(self) -> list[Job]:
        return [[self.all, self.signal, int(self.level[0]) + 2**15, self.count]]


@operation
class Tone(Op):
    """A signal's power at one frequency, over 4 ** `shift`, plus `floor`: Goertzel's algorithm.

    `cosine` is `ONE` times the cosine of the angle per step, which is at most a right angle.
    The signal has an even length.
    """

    signal: Value
    cosine: int
    shift: int
    floor: int

    ONE = 512

    template = """
        gain = {{ field(0) }}
        v = 0
        total = 0
        {# The two latest sums take turns in v and total. #}
        {% call(k) sweep(words=2) %}
        total = ((v * gain) >> 8) - total + {{ load("p[0]") }}
        v = ((total * gain) >> 8) - v + {{ load("p[1]") }}
        {% endcall %}
        shift = {{ field(1) }}
        v >>= shift
        total >>= shift
        v = (v - ((total * gain) >> 8)) * v + total * total + {{ field(2) }}
        out[0] = v
        """

    @property
    def count(self) -> int:
        return self.signal.length // 2

    @classmethod
    def reach(cls, signal: Value, cosine: int) -> int:
        """A bound on the running sums: each step adds a value and a rounding, over the sine."""
        require(0 <= cosine < cls.ONE, f"the cosine is from 0 to {cls.ONE - 1}")
        sine = math.isqrt(cls.ONE**2 - cosine**2)
        return (signal.peak + 1) * signal.length * cls.ONE // sine + 1

    def run(self, signal: Ints) -> Ints:
        latest = before = np.zeros_like(signal[0])
        for step in signal:
            following = latest * self.cosine
            following >>= 8
            following -= before
            following += step
            latest, before = following, latest
        latest, before = latest >> self.shift, before >> self.shift
        power = (latest - ((before * self.cosine) >> 8)) * latest + before * before
        return power[None] + self.floor

    def peaks(self) -> list[int]:
        require(self.signal.length % 2 == 0, "the signal has an odd length")
        reach = self.reach(self.signal, self.cosine)
        fits(reach * self.ONE)
        return [fits(4 * shifted(reach, self.shift) ** 2 + self.floor)]

    def cycles(self) -> int:
        return 185 + 48 * self.count

    def jobs(self) -> list[Job]:
        return [[self.all, self.signal, self.cosine, self.shift, self.floor]]
