"""Stands in for `machine`, `neopixel` and `rp2`."""

from micropython import const
from virtual_hardware import ask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_I2C_OPEN = const(2)
_I2C_WRITE = const(3)
_I2C_READ = const(4)
_PIN = const(5)
_RESET = const(6)
_NAMED_PINS = {"LED": 100, "BOOTSEL": 101}


class Pin:
    IN, OUT, OPEN_DRAIN, PULL_UP, PULL_DOWN = 0, 1, 2, 1, 2

    def __init__(self, name: "Any", mode: int = -1, pull: int = -1, value: int = -1) -> None:
        self.number = _NAMED_PINS.get(name, name)
        if value >= 0:
            self.value(value)

    def value(self, level: int = -1) -> int:
        return ask(_PIN, self.number, int(level))

    def on(self) -> None:
        self.value(1)

    def off(self) -> None:
        self.value(0)

    def toggle(self) -> None:
        self.value(not self.value())


class I2C:
    def __init__(
        self, bus: int, *, sda: "Any", scl: "Any", freq: int = 0, timeout: int = 0
    ) -> None:
        ask(_I2C_OPEN, getattr(sda, "number", sda), getattr(scl, "number", scl))

    def writeto(self, address: int, data: bytes) -> int:
        return ask(_I2C_WRITE, address, 0, data)

    def writeto_mem(self, address: int, register: int, data: bytes) -> None:
        self.writeto(address, bytes([register]) + data)

    def readfrom_mem_into(self, address: int, register: int, buffer: bytearray) -> None:
        ask(_I2C_READ, address, register, b"", buffer)

    def readfrom_mem(self, address: int, register: int, count: int) -> bytes:
        buffer = bytearray(count)
        self.readfrom_mem_into(address, register, buffer)
        return bytes(buffer)

    def scan(self) -> list[int]:
        found = []
        for address in range(0x08, 0x78):
            try:
                self.writeto(address, b"")
                found.append(address)
            except OSError:
                pass
        return found


class NeoPixel:
    def __init__(self, pin: Pin, count: int) -> None:
        self._pin = pin
        self._lit = False

    def fill(self, colour: tuple[int, ...]) -> None:
        self._lit = any(colour)

    def write(self) -> None:
        self._pin.value(self._lit)


def reset() -> None:
    ask(_RESET)


soft_reset = reset


def bootsel_button() -> int:
    return 1 - ask(_PIN, _NAMED_PINS["BOOTSEL"], -1)
