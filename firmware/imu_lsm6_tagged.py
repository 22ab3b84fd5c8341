"""The FIFO of ST's later chips: tagged entries, with one sensor in each."""

import micropython
from micropython import const

from .imu import BURST, overflow
from .imu_lsm6 import Lsm6

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # Viper turns any buffer that is passed for a pointer into one.
    ptr8: Any
    ptr32: Any

_FIFO_CTRL3 = const(0x09)
_FIFO_CTRL4 = const(0x0A)
_FIFO_DATA_OUT_TAG = const(0x78)

_ENTRY = const(7)
_GYRO = const(1)
_ACCEL = const(2)


class TaggedLsm6(Lsm6):
    FIFO_STATUS1 = 0

    def start_fifo(self, rate_code: int) -> None:
        """Collect the samples of the sensors that are on."""
        self._status = bytearray(2)
        self._tags = _GYRO | _ACCEL if self.gyro_lsb else _ACCEL
        self._entries = self.reserve(_ENTRY, 2 * BURST if self.gyro_lsb else BURST)
        self.buffer = bytearray(12 * BURST)
        self._half = bytearray(13)  # A frame in the making, then the tags that it has.
        self.put(_FIFO_CTRL3, rate_code << 4 | rate_code if self.gyro_lsb else rate_code)
        self.put(_FIFO_CTRL4, 0x06)  # continuous

    def poll(self) -> int:
        status = self._status
        self.read(self.address, self.FIFO_STATUS1, status)
        if status[1] & 0x68:  # overrun, full, or overrun since the last look
            raise overflow()
        count = self.burst(_FIFO_DATA_OUT_TAG, (status[1] & 0x03) << 8 | status[0])
        return _pair_up(self._entries, self.buffer, self._half, count, self._tags)


@micropython.viper
def _pair_up(entry: ptr8, to: ptr8, half: ptr8, count: int, whole: int) -> int:
    """Join `count` entries into frames, and return how many. `whole` has the tags of a frame.

    A read can end between the two halves of one.
    """
    out = int(to)
    end = int(entry) + count * _ENTRY
    tags = half[12]
    frames = 0
    while int(entry) - end:
        tag = entry[0] >> 3
        if tag >= _GYRO and tag <= _ACCEL:
            to = ptr8(6 * (tag - 1) + int(half))
            to[0] = entry[1]
            to[1] = entry[2]
            to[2] = entry[3]
            to[3] = entry[4]
            to[4] = entry[5]
            to[5] = entry[6]
            tags |= tag
            if tags == whole:
                to = ptr8(12 * frames + out)
                ptr32(to)[0] = ptr32(half)[0]
                ptr32(to)[1] = ptr32(half)[1]
                ptr32(to)[2] = ptr32(half)[2]
                tags = 0
                frames += 1
        entry = ptr8(int(entry) + _ENTRY)
    half[12] = tags
    return frames
