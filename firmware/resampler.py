"""From a chip's frames to the model's rate, units and axes, without allocating.

Viper keeps only a function's first two variables in registers, and an attribute takes it long to
look up. So the kernels here take their two busiest pointers first, and find all else in one array.
Its loads are unsigned, so frames and gains are kept with _ZERO added. Loops test a difference, such
as `end - at`, which is quicker in viper than a comparison. Frames keep the chip's order of axes.
"""

import math
from array import array

import micropython
from micropython import const

from .imu import Imu

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # Viper turns any buffer that is passed for a pointer into one.
    ptr8: Any
    ptr16: Any
    ptr32: Any

_ZERO = const(0x8000)
_UNITY = const(0x4000)  # Weights and gains have 14 fractional bits, positions 16.
_LOBES = const(3)
_FILTERING_RATIO = 1.2  # For a chip this much faster, the kernel widens into a low-pass filter.
_STRIDE = const(6)  # Each frame has room for six channels, so that convert() has constant offsets.

# The cells of a resampler's state.
_FILLED = const(0)  # frames held
_POSITION = const(1)  # of the next sample among them
_STEP = const(2)  # frames per sample
_TAPS = const(3)
_PHASE_SHIFT = const(4)  # from a position's fraction to its row of weights
_CHANNELS = const(5)
_FRAME_BYTES = const(6)
_BIG_ENDIAN = const(7)
_MOST_HELD = const(8)  # frames not yet used, beside which those of one more poll still fit
_ADJUSTED = const(9)  # whether the chip's units or axes differ from the model's
_OFFSETS = const(10)  # where the acceleration and the rotation start in the chip's frame
_SUMS = const(12)
_GAINS = const(18)
_PLACES = const(24)  # where each of the chip's channels goes in a sample, in bytes
_WEIGHTS = const(30)


def zeros(kind: str, count: int) -> "array[int]":
    """An array of 16-bit zeros."""
    return array(kind, bytes(2 * count))


@micropython.viper
def slide(to: ptr16, start: int, stop: int) -> int:
    """Move the 16-bit values from index `start` up to `stop` to the front."""
    end = int(to) + 2 * (stop - start)
    start = int(to) + 2 * start  # From here on it is an address.
    while end - int(to) >= 12:
        to[0] = ptr16(start)[0]
        to[1] = ptr16(start)[1]
        to[2] = ptr16(start)[2]
        to[3] = ptr16(start)[3]
        to[4] = ptr16(start)[4]
        to[5] = ptr16(start)[5]
        to = ptr16(int(to) + 12)
        start += 12
    while int(to) != end:
        to[0] = ptr16(start)[0]
        to = ptr16(int(to) + 2)
        start += 2
    return stop


class Resampler:
    """A Lanczos interpolator. At a step of exactly one frame it changes no sample."""

    def __init__(
        self, imu: Imu, rate_hz: int, gains: list[float], axes: tuple[int, ...], spare: int
    ) -> None:
        """`gains` has one entry per channel. `axes` names the chip's axis for x, y and z.

        There is room for `spare` frames besides those of one poll.
        """
        ratio = imu.rate_hz / rate_hz
        stretch = ratio if ratio > _FILTERING_RATIO else 1
        taps = 2 * _LOBES * math.ceil(stretch)
        phase_shift = 10 + min(int(math.log(stretch, 2) + 0.01), 5)
        self.state = state = array("i", [0] * _WEIGHTS)
        state[_STEP] = round(ratio * 0x10000)
        state[_TAPS] = taps
        state[_PHASE_SHIFT] = phase_shift
        state[_CHANNELS] = len(gains)
        state[_FRAME_BYTES] = imu.frame
        state[_BIG_ENDIAN] = int(imu.big_endian)
        state[_OFFSETS] = imu.accel_at
        state[_OFFSETS + 1] = imu.gyro_at
        for channel, gain in enumerate(gains):
            axis = axes[channel % 3]
            source = channel // 3 * 3 + abs(axis) - 1
            factor = round(gain * _UNITY) * (1 if axis > 0 else -1)
            state[_GAINS + source] = _ZERO + factor
            state[_PLACES + source] = 2 * channel
            if source != channel or factor != _UNITY:
                state[_ADJUSTED] = 1
        state.extend(_weights(taps, 0x10000 >> phase_shift, stretch))
        state[_MOST_HELD] = taps + spare
        self.frames = zeros("H", (taps + spare + len(imu.buffer) // imu.frame) * _STRIDE)

    def set_step(self, step: int) -> None:
        """Set the number of frames per sample, with 16 fractional bits."""
        self.state[_STEP] = step

    def clear(self) -> None:
        self.state[_FILLED] = self.state[_POSITION] = 0

    def pending(self, latest: int) -> int:
        """How many unconverted samples the frames taken in stand for, but for the `latest`."""
        state = self.state
        if not state[_FILLED]:
            return 0
        ahead = (state[_FILLED] - latest - state[_TAPS] // 2 + 1 << 16) - state[_POSITION]
        return (ahead + state[_STEP] // 2) // state[_STEP]

    def prime(self, buffer: bytearray) -> None:
        """Before the first append(), let the first frame stand in for its own past."""
        for _ in range(self.state[_TAPS] // 2 - 1):
            append(buffer, self.frames, self.state, 1)


@micropython.viper
def frames_wanted(state: ptr32, samples: int) -> int:
    """How many more frames it takes to convert `samples` samples.

    It is zero or less if there are enough, or if there is no room for more.
    """
    if state[_FILLED] - (state[_POSITION] >> 16) > state[_MOST_HELD]:
        return 0
    # The step is split so that the product fits in 32 bits.
    whole = (samples - 1) * (state[_STEP] >> 16)
    fraction = (samples - 1) * (state[_STEP] & 0xFFFF)
    return whole + (state[_POSITION] + fraction >> 16) + state[_TAPS] - state[_FILLED]


@micropython.viper
def append(raw: ptr8, to: ptr16, state: ptr32, count: int) -> int:
    """Drop the frames that have been used, and decode `count` more."""
    buffer = int(raw)
    frames = int(to)
    used = state[_POSITION] >> 16
    filled = state[_FILLED] - used
    state[_POSITION] = state[_POSITION] & 0xFFFF
    state[_FILLED] = filled + count
    end = frames + 2 * _STRIDE * filled
    if used:
        raw = ptr8(frames + 2 * _STRIDE * used)
        while int(to) - end:
            ptr32(to)[0] = ptr32(raw)[0]
            ptr32(to)[1] = ptr32(raw)[1]
            ptr32(to)[2] = ptr32(raw)[2]
            to = ptr16(int(to) + 2 * _STRIDE)
            raw = ptr8(int(raw) + 2 * _STRIDE)
    frame_bytes = state[_FRAME_BYTES]
    for sensor in range(state[_CHANNELS] // 3):
        raw = ptr8(buffer + state[_OFFSETS + sensor])
        to = ptr16(end + 6 * sensor)
        stop = int(to) + 2 * _STRIDE * count
        if state[_BIG_ENDIAN]:
            while int(to) - stop:
                to[0] = (raw[0] ^ 0x80) << 8 | raw[1]
                to[1] = (raw[2] ^ 0x80) << 8 | raw[3]
                to[2] = (raw[4] ^ 0x80) << 8 | raw[5]
                raw = ptr8(int(raw) + frame_bytes)
                to = ptr16(int(to) + 2 * _STRIDE)
        else:
            while int(to) - stop:
                to[0] = ptr16(raw)[0] ^ _ZERO
                to[1] = ptr16(raw)[1] ^ _ZERO
                to[2] = ptr16(raw)[2] ^ _ZERO
                raw = ptr8(int(raw) + frame_bytes)
                to = ptr16(int(to) + 2 * _STRIDE)
    return count


@micropython.viper
def convert(x: ptr16, v: int, state: ptr32, samples: ptr16, stop: int) -> int:
    """Write samples from index `v` up to `stop`, given a resampler's frames as `x`.

    It stops early if the frames run out, and returns the index that it reached.
    """
    # Plain numbers here that name arrays are addresses.
    frames = int(x)
    sample_bytes = 2 * state[_CHANNELS]
    out = int(samples) + sample_bytes * v
    left = stop - v
    weights = int(state) + 4 * _WEIGHTS
    sums = int(state) + 4 * _SUMS
    end_sums = sums + 4 * state[_CHANNELS]
    has_gyro = state[_CHANNELS] - 3
    adjusted = state[_ADJUSTED]
    row_bytes = 4 * state[_TAPS]
    span_bytes = 2 * _STRIDE * state[_TAPS]
    phase_shift = state[_PHASE_SHIFT]
    step = state[_STEP]
    position = state[_POSITION]
    end = state[_FILLED] - state[_TAPS] + 1 << 16
    while left and position - end >> 31:
        v = position
        position = v + step
        row = ptr32(((v & 0xFFFF) >> phase_shift) * row_bytes + weights)
        x = ptr16((v >> 16) * (2 * _STRIDE) + frames)
        end_span = int(x) + span_bytes
        ax = ay = az = gx = gy = gz = _UNITY >> 1  # The sums are rounded.
        while int(x) - end_span:  # Three taps at a time. Without a gyroscope, its cells hold zeros.
            v = row[0]
            ax = x[0] * v + ax
            ay = x[1] * v + ay
            az = x[2] * v + az
            gx = x[3] * v + gx
            gy = x[4] * v + gy
            gz = x[5] * v + gz
            v = row[1]
            ax = x[6] * v + ax
            ay = x[7] * v + ay
            az = x[8] * v + az
            gx = x[9] * v + gx
            gy = x[10] * v + gy
            gz = x[11] * v + gz
            v = row[2]
            ax = x[12] * v + ax
            ay = x[13] * v + ay
            az = x[14] * v + az
            gx = x[15] * v + gx
            gy = x[16] * v + gy
            gz = x[17] * v + gz
            x = ptr16(int(x) + 6 * _STRIDE)
            row = ptr32(int(row) + 12)
        # A sum that overshoots 16 bits, either way, has one of the two bits above them set.
        if (ax | ay | az | gx | gy | gz) >> 30 & 3 | adjusted:
            # Storing cuts the sums to 32 bits, where words have 64 and weights load unsigned.
            x = ptr16(sums)
            v = _ZERO * _UNITY  # With this, none is negative.
            ptr32(x)[0] = ax + v
            ptr32(x)[1] = ay + v
            ptr32(x)[2] = az + v
            ptr32(x)[3] = gx + v
            ptr32(x)[4] = gy + v
            ptr32(x)[5] = gz + v
            while int(x) - end_sums:
                v = (ptr32(x)[0] >> 14) - 2 * _ZERO
                v = (ptr32(x)[_GAINS - _SUMS] - _ZERO) * v + (_UNITY >> 1) >> 14
                if v + _ZERO >> 16:  # It does not fit in 16 bits.
                    v = 32767 if v > 0 else -32768
                ptr16(ptr32(x)[_PLACES - _SUMS] + out)[0] = v
                x = ptr16(int(x) + 4)
        else:
            x = ptr16(out)
            v = _ZERO
            x[0] = (ax >> 14) - v
            x[1] = (ay >> 14) - v
            x[2] = (az >> 14) - v
            if has_gyro:
                x[3] = (gx >> 14) - v
                x[4] = (gy >> 14) - v
                x[5] = (gz >> 14) - v
        out += sample_bytes
        left -= 1
    state[_POSITION] = position
    return stop - left


def _weights(taps: int, phases: int, stretch: float) -> "array[int]":
    """One row of weights per phase. Each sums to _UNITY exactly, so a constant stays one."""
    table = array("i")
    for phase in range(phases):
        centre = taps // 2 - 1 + phase / phases
        shape = [_lanczos((tap - centre) / stretch) for tap in range(taps)]
        scale = _UNITY / sum(shape)
        row = [round(weight * scale) for weight in shape]
        row[round(centre)] += _UNITY - sum(row)
        table.extend(array("i", row))
    return table


def _lanczos(x: float) -> float:
    if abs(x) >= _LOBES:
        return 0
    x *= math.pi
    return _LOBES * math.sin(x) * math.sin(x / _LOBES) / (x * x) if x else 1
