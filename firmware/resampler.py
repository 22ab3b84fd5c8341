"""From a chip's frames to the model's rate, units and axes, without allocating.

Viper loads are unsigned, so signed numbers are kept with _ZERO added.
"""

import math
from array import array

import micropython
from micropython import const

from .imu import BURST, Imu

_ZERO = const(0x8000)
_UNITY = const(0x4000)  # Weights and gains have 14 fractional bits, positions 16.
_LOBES = const(3)
_STRIDE = const(6)  # Each frame has room for six channels, so that convert() has constant offsets.


def zeros(kind: str, count: int) -> "array[int]":
    """An array of 16-bit zeros."""
    return array(kind, bytes(2 * count))


@micropython.viper
def slide(values: object, start: int, stop: int) -> int:
    """Move `values[start:stop]`, which are 16 bits wide, to the front."""
    words = ptr16(values)  # type: ignore[arg-type]
    for at in range(start, stop):
        words[at - start] = words[at]
    return stop - start


class Resampler:
    """A Lanczos interpolator. At a step of exactly one frame it changes no sample.

    `step` is the number of frames per output sample.
    """

    def __init__(self, imu: Imu, rate_hz: int, gains: list[float], axes: tuple[int, ...]) -> None:
        """`gains` has one entry per channel. `axes` names the chip's axis for x, y and z."""
        ratio = imu.rate_hz / rate_hz
        stretch = ratio if ratio > 1.2 else 1  # Going well down, it is the low-pass filter too.
        self.step = round(ratio * 0x10000)
        self._channels = len(gains)
        self._taps = 2 * _LOBES * math.ceil(stretch)
        self._phase_shift = 10 + min(int(math.log(stretch, 2) + 0.01), 5)
        self._weights = _weights(self._taps, 0x10000 >> self._phase_shift, stretch)
        self._frames = zeros("H", (self._taps + BURST) * _STRIDE)
        self._frame_bytes = imu.frame
        self._high_bytes = bytearray(self._channels)
        self._gains = zeros("H", self._channels)
        for channel, gain in enumerate(gains):
            axis = axes[channel % 3]
            start = imu.accel_at if channel < 3 else imu.gyro_at
            self._high_bytes[channel] = start + 2 * (abs(axis) - 1) + (not imu.big_endian)
            self._gains[channel] = _ZERO + round(gain * _UNITY) * (1 if axis > 0 else -1)
        self.clear()

    def clear(self) -> None:
        self._filled = 0
        self._position = 0

    def pending(self, latest: int) -> int:
        """How many unconverted samples the frames taken in stand for, but for the `latest`."""
        ahead = (self._filled - latest - self._taps // 2 + 1 << 16) - self._position
        return (ahead + self.step // 2) // self.step if self._filled else 0

    def push(self, buffer: bytearray, count: int) -> None:
        """Take in `count` frames. Call it only once convert() has run dry."""
        if self._filled:
            used = self._position >> 16
            slide(self._frames, used * _STRIDE, self._filled * _STRIDE)
            self._filled -= used
            self._position &= 0xFFFF
        else:
            for _ in range(self._taps // 2 - 1):  # The first frame stands in for its past.
                self._decode(buffer, 1)
        self._decode(buffer, count)

    @micropython.viper
    def _decode(self, buffer: object, count: int) -> int:
        raw = ptr8(buffer)  # type: ignore[arg-type]
        frames = ptr16(self._frames)
        high_bytes = ptr8(self._high_bytes)
        channels = int(self._channels)
        frame_bytes = int(self._frame_bytes)
        filled = int(self._filled)
        stop = (filled + count) * _STRIDE
        for channel in range(channels):
            high = high_bytes[channel]
            at = filled * _STRIDE + channel
            while at < stop:
                frames[at] = (raw[high] << 8 | raw[high ^ 1]) ^ _ZERO
                high += frame_bytes
                at += _STRIDE
        self._filled = filled + count
        return count

    @micropython.viper
    def convert(self, samples: object, start: int, stop: int) -> int:
        """Write samples from index `start` up to `stop` while frames last. Return the next."""
        out = ptr16(samples)  # type: ignore[arg-type]
        frames = int(ptr16(self._frames))  # These two are addresses.
        weights = int(ptr16(self._weights))
        gains = ptr16(self._gains)
        channels = int(self._channels)
        taps = int(self._taps)
        phase_shift = int(self._phase_shift)
        position = int(self._position)
        step = int(self.step)
        last = int(self._filled) - taps
        while start < stop and position >> 16 <= last:
            first_weight = weights + 2 * taps * ((position & 0xFFFF) >> phase_shift)
            end_weight = first_weight + 2 * taps
            first_frame = frames + 2 * _STRIDE * (position >> 16)
            for channel in range(channels):
                frame = first_frame + 2 * channel
                weight = first_weight
                total = _UNITY >> 1
                while weight != end_weight:
                    w = ptr16(weight)
                    x = ptr16(frame)
                    total += (w[0] - _ZERO) * x[0] + (w[1] - _ZERO) * x[_STRIDE]
                    total += (w[2] - _ZERO) * x[2 * _STRIDE] + (w[3] - _ZERO) * x[3 * _STRIDE]
                    total += (w[4] - _ZERO) * x[4 * _STRIDE] + (w[5] - _ZERO) * x[5 * _STRIDE]
                    weight += 12
                    frame += 12 * _STRIDE
                total = ((total >> 14) - _ZERO) * (gains[channel] - _ZERO) + (_UNITY >> 1) >> 14
                if total > 32767:
                    total = 32767
                elif total < -32768:
                    total = -32768
                out[start * channels + channel] = total
            position += step
            start += 1
        self._position = position
        return start


def _weights(taps: int, phases: int, stretch: float) -> "array[int]":
    """One row of weights per phase. Each sums to _UNITY exactly, so a constant stays one."""
    table = zeros("H", taps * phases)
    for phase in range(phases):
        centre = taps // 2 - 1 + phase / phases
        shape = [_lanczos((tap - centre) / stretch) for tap in range(taps)]
        scale = _UNITY / sum(shape)
        row = [round(weight * scale) for weight in shape]
        row[round(centre)] += _UNITY - sum(row)
        for tap, weight in enumerate(row):
            table[phase * taps + tap] = _ZERO + weight
    return table


def _lanczos(x: float) -> float:
    if abs(x) >= _LOBES:
        return 0
    x *= math.pi
    return _LOBES * math.sin(x) * math.sin(x / _LOBES) / (x * x) if x else 1
