"""What the IMU drivers share: identification, and register access that allocates nothing."""

from machine import I2C
from micropython import const

BURST = const(32)  # The most frames that one poll() returns.


class SensorError(Exception):
    """The sensor is missing or has lost samples."""


class Imu:
    """A driver reads frames, one per sample, from the chip's FIFO into `buffer`."""

    NAME = ""
    ADDRESSES: tuple[int, ...] = ()
    ID_REGISTER = 0
    IDS: tuple[int, ...] = ()

    # The frame's length, and where its acceleration and rotation start, in bytes.
    frame = 12
    accel_at = 0
    gyro_at = 6
    big_endian = False

    # Set by start().
    rate_hz = 0.0
    accel_lsb = 0.0
    gyro_lsb = 0.0
    poll_frames = 0  # How many frames may gather between polls, with room for a fast clock.

    backlog = False  # Whether the last poll() left frames in the FIFO.

    def __init__(self, i2c: I2C) -> None:
        """Find the chip by its ID. Addresses are shared, so nothing is written before that."""
        self.i2c = i2c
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
        """Reset the chip, set it up, let it settle, and start its FIFO empty."""
        raise NotImplementedError

    def poll(self) -> int:
        """Read waiting frames into `buffer` and return how many. Raise if any were lost."""
        raise NotImplementedError

    def get(self, register: int) -> int:
        self.i2c.readfrom_mem_into(self.address, register, self._byte)
        return self._byte[0]

    def put(self, register: int, value: int) -> None:
        self._pair[0] = register
        self._pair[1] = value
        self.i2c.writeto(self.address, self._pair)  # writeto_mem() would allocate.

    def reserve(self, size: int, most: int = BURST) -> bytearray:
        """Make the buffer into which burst() reads up to `most` entries of `size` bytes."""
        buffer = bytearray(size * most)
        self._views = [memoryview(buffer)[: size * count] for count in range(most + 1)]
        self.buffer = buffer
        self._most = most
        return buffer

    def burst(self, register: int, waiting: int) -> int:
        """Read as many of the waiting entries as fit, and return how many that is."""
        self.backlog = backlog = waiting > self._most
        count = self._most if backlog else waiting
        if count:
            self.i2c.readfrom_mem_into(self.address, register, self._views[count])
        return count


def slowest(rates: tuple[float, ...], rate_hz: float) -> int:
    """The index of the first of the rising `rates` that is about as fast as `rate_hz`."""
    return min(sum(rate < 0.95 * rate_hz for rate in rates), len(rates) - 1)


def overflow() -> SensorError:
    return SensorError("FIFO overflow")
