"""What the IMU drivers share: identification, and register access that allocates nothing."""

from struct import unpack_from

from machine import I2C
from micropython import const

BURST = const(72)  # The most frames that one poll() returns: a usual hop, and some to spare.
ACCEL_RANGES = (2, 4, 8, 16)
GYRO_RANGES = (250, 500, 1000, 2000)
_FAST_ENOUGH = 0.95  # A chip may run at this share of the rate that is asked for.


class SensorError(Exception):
    """The sensor is missing or has lost samples."""


class Imu:
    """A driver reads frames, one per sample, from the chip's FIFO into `buffer`."""

    NAME = ""
    ADDRESSES: tuple[int, ...] = ()
    ID_REGISTER = 0
    IDS: tuple[int, ...] = ()

    # The frame's length, and where its acceleration and rotation start, in bytes. All are even,
    # and start() may change them.
    frame = 12
    accel_at = 0
    gyro_at = 6
    big_endian = False

    # Set by start().
    rate_hz = 0.0
    accel_lsb = 0.0
    gyro_lsb = 0.0  # 0 while the gyroscope is off
    poll_frames = 0  # How many frames may gather between polls, with room for a fast clock.

    backlog = False  # Whether the last poll() left frames in the FIFO.

    def __init__(self, i2c: I2C) -> None:
        """Find the chip by its ID. Addresses are shared, so nothing is written before that."""
        self.i2c = i2c
        self.read = i2c.readfrom_mem_into
        # MicroPython finds a method much sooner on the instance than on a base class.
        self.get, self.put, self.burst = self.get, self.put, self.burst  # type: ignore[method-assign]
        self._byte = bytearray(1)
        self._pair = bytearray(2)
        seen = {}
        # A transfer that timed out can make the next one fail too, so each address is asked twice.
        for address in sorted(self.ADDRESSES * 2):
            self.address = address
            try:
                self.id = self.get(self.ID_REGISTER)
            except OSError:
                seen[address] = "no answer at 0x%02X" % address
                continue
            if self.id in self.IDS:
                return
            seen[address] = "ID 0x%02X at 0x%02X" % (self.id, address)
        raise SensorError("no %s: %s" % (self.NAME, ", ".join(sorted(seen.values()))))

    def start(self, rate_hz: int, accel_g: int, gyro_dps: int) -> None:
        """Reset the chip, set it up, let it settle, and start its FIFO empty.

        A `gyro_dps` of 0 leaves the gyroscope off.
        """
        raise NotImplementedError

    def poll(self) -> int:
        """Read waiting frames into `buffer` and return how many. Raise if any were lost."""
        raise NotImplementedError

    def sample(self, index: int) -> list[float]:
        """Frame `index` of the last poll() in g and, with the gyroscope on, degrees per second."""
        layout = ">3h" if self.big_endian else "<3h"
        at = index * self.frame
        values = [n / self.accel_lsb for n in unpack_from(layout, self.buffer, at + self.accel_at)]
        if self.gyro_lsb:
            values += [
                n / self.gyro_lsb for n in unpack_from(layout, self.buffer, at + self.gyro_at)
            ]
        return values

    def get(self, register: int) -> int:
        self.read(self.address, register, self._byte)
        return self._byte[0]

    def put(self, register: int, value: int) -> None:
        self._pair[0] = register
        self._pair[1] = value
        self.i2c.writeto(self.address, self._pair)  # writeto_mem() would allocate.

    def reserve(self, size: int, most: int = BURST, start: int = 0) -> bytearray:
        """Make the buffer into which burst() reads up to `most` entries of `size` bytes."""
        buffer = bytearray(start + size * most)
        whole = memoryview(buffer)
        self._views = [whole[start : start + size * count] for count in range(most + 1)]
        self.buffer = buffer
        self._most = most
        return buffer

    def burst(self, register: int, waiting: int) -> int:
        """Read as many of the waiting entries as fit, and return how many that is."""
        self.backlog = backlog = waiting > self._most
        if backlog:
            waiting = self._most
        if waiting:
            self.read(self.address, register, self._views[waiting])
        return waiting


def slowest(rates: tuple[float, ...], rate_hz: float) -> int:
    """The index of the first of the rising `rates` that is about as fast as `rate_hz`."""
    for index, rate in enumerate(rates):
        if rate >= _FAST_ENOUGH * rate_hz:
            return index
    return len(rates) - 1


def overflow() -> SensorError:
    return SensorError("FIFO overflow")
