"""Stand-ins for `machine`, `time`, `neopixel` and `rp2` on the unix port.

Each operation is a request to the host, which keeps the clock, the chips and the flash. Like the
real modules, the calls of the firmware's steady loop allocate nothing.
"""

import sys
import time as host_time
from array import array

from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# kinemote.simulator.bench has the other end of these.
_SLEEP = const(0)
_TICKS = const(1)
_I2C_OPEN = const(2)
_I2C_WRITE = const(3)
_I2C_READ = const(4)
_PIN = const(5)
_RESET = const(6)
_FLASH_READ = const(7)
_FLASH_WRITE = const(8)
_FLASH_ERASE = const(9)
REPORT = const(10)

_INTERRUPTED = const(-1000)
_PERIOD = const(1 << 29)  # Half the range of ticks on a board.
_NAMED_PINS = {"LED": 100, "BOOTSEL": 101}

_line = open(int(sys.argv[1]), "r+b")
_request = array("i", (0, 0, 0, 0, 0))
_reply = array("i", (0,))


def ask(operation: int, a: int = 0, b: int = 0, send: "Any" = b"", into: "Any" = b"") -> int:
    _request[0] = operation
    _request[1] = a
    _request[2] = b
    _request[3] = len(send)
    _request[4] = len(into)
    _line.write(_request)
    if send:
        _line.write(send)
    if not _line.readinto(_reply):
        raise SystemExit  # The host has gone.
    if _reply[0] < 0:
        raise KeyboardInterrupt if _reply[0] == _INTERRUPTED else OSError(-_reply[0])
    if into:
        _line.readinto(into)
    return _reply[0]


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


class I2C:
    def __init__(self, bus: int, *, sda: "Any", scl: "Any", freq: int = 400_000) -> None:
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


class Flash:
    """A block device for littlefs."""

    def __init__(self, blocks: int) -> None:
        self._blocks = blocks

    def readblocks(self, block: int, buffer: bytearray, offset: int = 0) -> None:
        ask(_FLASH_READ, block, offset, b"", buffer)

    def writeblocks(self, block: int, buffer: bytes, offset: int = 0) -> None:
        ask(_FLASH_WRITE, block, offset, buffer)

    def ioctl(self, operation: int, block: int) -> int:
        if operation == 6:
            return ask(_FLASH_ERASE, block)
        return self._blocks if operation == 4 else 4096 if operation == 5 else 0


class Machine:
    Pin = Pin
    I2C = I2C

    def reset(self) -> None:
        ask(_RESET)

    soft_reset = reset


class Time:
    """ticks_ms() and sleeps follow the host's clock. The rest is real, for timing code."""

    def __getattr__(self, name: str) -> "Any":
        return getattr(host_time, name)

    def sleep_ms(self, ms: int) -> None:
        ask(_SLEEP, ms)

    def sleep(self, seconds: float) -> None:
        ask(_SLEEP, int(1000 * seconds))

    def ticks_ms(self) -> int:
        return ask(_TICKS)

    def ticks_us(self) -> int:
        return host_time.ticks_us() & 0x3FFFFFFF

    def ticks_add(self, ticks: int, delta: int) -> int:
        return ticks + delta & 0x3FFFFFFF

    def ticks_diff(self, later: int, earlier: int) -> int:
        return ((later - earlier & 0x3FFFFFFF) ^ _PERIOD) - _PERIOD


class Others:
    NeoPixel = NeoPixel

    def bootsel_button(self) -> int:
        return 1 - ask(_PIN, _NAMED_PINS["BOOTSEL"], -1)


def install() -> None:
    modules: Any = sys.modules
    modules.update(machine=Machine(), time=Time(), neopixel=Others(), rp2=Others())
