"""STMicroelectronics' LSM6 family and LIS3DH."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from kinemote.simulator.chips.chip import Chip, bits, counts
from kinemote.simulator.motion import Signal


class _Lsm6(Chip):
    address = 0x6A
    settling_s = 0.08

    @property
    def rate_hz(self) -> float:
        code = bits(self.registers[0x10], 7, 4)
        return 0 if code == 0 else 12.5 if code == 1 else 26 << code - 2

    @property
    def increments(self) -> bool:
        return bool(self.registers[0x12] & 0x04)

    def gyro_then_accel(self, signal: Signal) -> NDArray[np.int16]:
        """Shaped (samples, 2, 3). A gyroscope that is off or at another rate gives zeros."""
        mg = (0.061, 0.488, 0.122, 0.244)[bits(self.registers[0x10], 3, 2)]
        mdps = 4.375 if self.registers[0x11] & 2 else 8.75 * 2 ** bits(self.registers[0x11], 3, 2)
        in_step = self.registers[0x11] >> 4 == self.registers[0x10] >> 4
        return counts(signal, 1000 / mg, 1000 / mdps * in_step, "<").reshape(-1, 2, 3)[:, ::-1]

    def put(self, register: int, value: int) -> None:
        if register == 0x12 and value & 0x01:
            self.power_cycle()
            return
        if register == 0x0A and bits(value, 2, 0) == 0:
            self.clear_fifo()
        super().put(register, value)


class Lsm6ds3(_Lsm6):
    defaults: ClassVar = {0x0F: 0x69, 0x12: 0x04}
    fifo_register = 0x3E
    fifo_bytes = 8192

    @property
    def collecting(self) -> bool:
        control = self.registers[0x0A]
        in_step = bits(control, 6, 3) == self.registers[0x10] >> 4
        return bits(control, 2, 0) == 6 and in_step and self.registers[0x08] == 0b001001

    def encode(self, signal: Signal) -> bytes:
        return self.gyro_then_accel(signal).tobytes()

    def get(self, register: int) -> int:
        words = len(self.fifo) // 2
        count = words % (self.fifo_bytes // 2)  # The field is one bit too narrow for a full FIFO.
        if register == 0x3A:
            return count & 0xFF
        if register == 0x3B:
            return count >> 8 | self.overflowed << 6 | (words != count) << 5 | (words == 0) << 4
        if register == 0x3C:
            return -words % 6
        return super().get(register)


class Lsm6ds3trc(Lsm6ds3):
    defaults: ClassVar = {0x0F: 0x6A, 0x12: 0x04}
    fifo_bytes = 4096


class Lsm6dsox(_Lsm6):
    defaults: ClassVar = {0x0F: 0x6C, 0x12: 0x04, 0x18: 0xE0}
    fifo_register = 0x78
    fifo_bytes = 416 * 7
    _slot = 0

    @property
    def collecting(self) -> bool:
        in_step = self.registers[0x09] == (self.registers[0x10] >> 4) * 0x11
        return bits(self.registers[0x0A], 2, 0) == 6 and in_step

    def encode(self, signal: Signal) -> bytes:
        """The two halves come in either order, with now and then a temperature between them."""
        data = bytearray()
        for gyro, accel in self.gyro_then_accel(signal):
            self._slot += 1
            entries = [(1, gyro.tobytes()), (2, accel.tobytes())][:: 1 if self._slot % 3 else -1]
            if self._slot % 50 == 0:
                entries.insert(1, (3, b"\x55" * 6))
            for sensor, values in entries:
                tag = sensor << 3 | self._slot % 4 << 1
                data += bytes([tag | tag.bit_count() & 1]) + values
        return bytes(data)

    def get(self, register: int) -> int:
        entries = len(self.fifo) // 7
        if register == 0x3A:
            return entries & 0xFF
        if register == 0x3B:
            return entries >> 8 | 0x68 * self.overflowed
        return super().get(register)


class Lis3dh(Chip):
    address = 0x18
    defaults: ClassVar = {0x0F: 0x33, 0x20: 0x07}
    fifo_register = 0x28 | 0x80  # Without bit 7 a burst repeats one register.
    fifo_bytes = 32 * 6
    settling_s = 0.015

    @property
    def rate_hz(self) -> float:
        return (0, 1, 10, 25, 50, 100, 200, 400)[bits(self.registers[0x20], 6, 4)]

    @property
    def collecting(self) -> bool:
        return bool(self.registers[0x24] & 0x40) and bits(self.registers[0x2E], 7, 6) == 2

    @property
    def increments(self) -> bool:
        return False

    def encode(self, signal: Signal) -> bytes:
        control = self.registers[0x23]
        unused = 8 if self.registers[0x20] & 0x08 else 4 if control & 0x08 else 6
        per_g = 16_000 / (1, 2, 4, 12)[bits(control, 5, 4)]
        steps = counts(signal, per_g / 2**unused, 0, "<")[:, :3]
        steps = steps.clip(-32768 >> unused, 32767 >> unused)
        return (steps << unused).astype(">i2" if control & 0x40 else "<i2").tobytes()

    def get(self, register: int) -> int:
        if register == 0x2F:
            stored = len(self.fifo) // 6
            return min(stored, 31) | (stored == 0) << 5 | (stored == 32) << 6
        return super().get(register)

    def put(self, register: int, value: int) -> None:
        if register == 0x2E and bits(value, 7, 6) == 0:
            self.clear_fifo()
        super().put(register, value)
