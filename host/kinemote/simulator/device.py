"""What a simulated board may carry besides its IMU: a screen, a power chip, a radio."""

import errno
from typing import NamedTuple

lazy from kinemote.simulator.bench import Bench

Reply = tuple[int, bytes]
"""A status, which is minus an errno on failure, and the bytes that were asked for."""


class Spi(NamedTuple):
    """How the firmware set up the bus that it writes to. The pins are GPIO numbers."""

    bus: int
    baudrate: int
    polarity: int
    phase: int
    sck: int
    mosi: int


class Device:
    """The bench tells every device of all that happens. Each overrides what concerns it."""

    address: int | None = None
    """Where it answers on the board's internal I2C bus."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench

    def i2c_read(self, register: int, count: int) -> bytes:
        return bytes(count)

    def i2c_write(self, data: bytes) -> None:
        """A register's address, then values."""

    def spi_write(self, spi: Spi, data: bytes) -> None:
        """The levels of the chip-select and other pins are in `bench.levels`."""

    def pin_changed(self, pin: int, level: int) -> None:
        """The firmware has driven a pin to a new level."""

    def call(self, a: int, b: int, data: bytes, count: int) -> Reply:
        """Answer a stand-in module's CALL request. ENODEV passes it on to the next device."""
        return -errno.ENODEV, b""

    def reset(self) -> None:
        """The processor has stopped, or is starting afresh."""

    def close(self) -> None:
        """The simulation is over."""
