"""Everything around the processor: the clock, the buses, pins, USB and flash."""

import errno
import heapq
from collections.abc import Callable
from enum import IntEnum

from kinemote.simulator.chips import Chip, make_chip
from kinemote.simulator.device import Device, Reply, Spi
from kinemote.simulator.devices import fitted
from kinemote.simulator.motion import Motion, at_rest
from kinemote.simulator.usb import Usb
from kinemote.support.boards.description import Board
from kinemote.support.errors import KinemoteError

BLOCK = 4096
_BYTE_S = 22.5e-6  # on a 400 kHz bus
_CALL_S = 10e-6  # so that a loop which only watches the clock comes to an end
_ERASE_S = 0.045
_NAMED_PINS = {"LED": 100, "BOOTSEL": 101}
_DEFAULT_TIMEOUT_US = 50_000  # of an I2C transfer
_RTOS_TICK_US = 10_000
_WAKING_S = 0.001
_PRESS_S = 0.15
_TIMERS = {"esp32": range(4), "esp32s3": range(4), "esp32c3": range(2), "esp32c6": range(2)}


class Request(IntEnum):
    """What firmware/virtual/virtual_hardware.py asks for."""

    SLEEP = 0
    TICKS = 1
    I2C_OPEN = 2
    I2C_WRITE = 3
    I2C_READ = 4
    PIN = 5
    SPI_WRITE = 6
    LIGHT_SLEEP = 7
    REGISTER = 8
    CALL = 9
    RESET = 10
    FLASH_READ = 11
    FLASH_WRITE = 12
    FLASH_ERASE = 13
    REPORT = 14
    TIMER = 15


class Bench:
    """Time passes only as the firmware sleeps or uses the hardware, so every run is repeatable.

    To inject faults, change the attributes, now or through `at`.
    """

    def __init__(
        self,
        board: Board,
        motion: Motion = at_rest,
        clock_error: float = 0.0,
        blocks: int = 352,
        *,
        noisy: bool = False,
    ) -> None:
        if not abs(clock_error) <= 0.5:
            raise KinemoteError(f"A clock error of {clock_error:.0%} is beyond any chip's.")
        self.board = board
        self.chip: Chip = make_chip(board, motion, clock_error, noisy=noisy)
        self.flash = bytearray(b"\xff" * BLOCK * blocks)
        self.now = 0.0
        self.ticks_start_ms = 0
        self.plugged_in = True
        self.bus_errors = 0  # How many of the next transfers fail halfway.
        self.sda_stuck = 0  # How many clock pulses it takes to free the bus.
        self.button_down = False
        self.levels: dict[int, int] = {}
        self.usb = Usb(board)
        self.asleep_s = 0.0  # in light sleep, all told
        self.interrupted = False  # Whether the firmware has yet to be told of an interrupt.
        self._bus_pins = (-1, -1)
        self._timeout_us = _DEFAULT_TIMEOUT_US
        self._events: list[tuple[float, int, Callable[[], object]]] = []
        self._scheduled = 0  # Events that are due together run in the order given.
        self.devices = fitted(self)

    @property
    def led_lit(self) -> bool:
        level = self.levels.get(_pin_number(self.board.led))
        return level == (0 if self.board.led_kind == "low" else 1)

    @property
    def ticks_ms(self) -> int:
        return self.ticks_start_ms + int(1000 * self.now) & 0x3FFFFFFF

    def at(self, time_s: float, action: Callable[[], object]) -> None:
        self._scheduled += 1
        heapq.heappush(self._events, (time_s, self._scheduled, action))

    def device[AnyDevice: Device](self, kind: type[AnyDevice]) -> AnyDevice:
        """The board's device of this class."""
        return next(device for device in self.devices if isinstance(device, kind))

    def interrupt(self) -> None:
        """End the firmware's sleep, and have it run its interrupt handlers."""
        self.interrupted = True

    def press_button(self, time_s: float) -> None:
        self.at(time_s, lambda: self._set_button(down=True))
        self.at(time_s + _PRESS_S, lambda: self._set_button(down=False))

    def hard_reset(self) -> None:
        """Forget what a soft reset would keep."""
        self.usb.reset()
        self._timeout_us = _DEFAULT_TIMEOUT_US

    def unplug_sensor(self, seconds: float) -> None:
        self.plugged_in = False
        self.chip.power_cycle()
        self.at(self.now + seconds, lambda: setattr(self, "plugged_in", True))

    def wait(self, seconds: float, *, until_interrupt: bool = False) -> float:
        """Let time pass. Return the seconds that were left when an interrupt ended it."""
        end = self.now + seconds
        while not (until_interrupt and self.interrupted):
            if not self._events or self._events[0][0] > end:
                self.now = max(self.now, end)
                break
            time_s, _, action = heapq.heappop(self._events)
            self.now = max(self.now, time_s)
            action()
        return max(end - self.now, 0)

    def serve(self, request: int, a: int, b: int, data: bytes, count: int) -> Reply:
        """Do what the firmware asks. `count` is the number of bytes that it wants back."""
        match request:
            case Request.I2C_READ | Request.I2C_WRITE:
                return self._transfer(a, b, data, count)
            case Request.SLEEP:
                return round(1000 * self.wait(a / 1000 or _CALL_S, until_interrupt=True)), b""
            case Request.LIGHT_SLEEP:
                self._light_sleep(a / 1000)
            case Request.TICKS:
                self.wait(_CALL_S)
            case Request.I2C_OPEN:
                self._open_bus(a, b, int.from_bytes(data, "little", signed=True))
            case Request.SPI_WRITE:
                self._spi_write(a, b, data)
            case Request.REGISTER:
                value = self.usb.register(a, self.now)
                return -errno.EFAULT if value is None else value, b""
            case Request.TIMER:
                return self._timer(a, b), b""
            case Request.CALL:
                replies = (device.call(a, b, data, count) for device in self.devices)
                answers = (reply for reply in replies if reply[0] != -errno.ENODEV)
                return next(answers, (-errno.ENODEV, b""))
            case Request.PIN:
                return self._pin(a, b), b""
            case Request.FLASH_READ:
                return 0, bytes(self.flash[a * BLOCK + b : a * BLOCK + b + count])
            case Request.FLASH_WRITE:
                self.program(a * BLOCK + b, data)
            case Request.FLASH_ERASE:
                self.program(a * BLOCK, b"\xff" * BLOCK)
                if not b:  # What is preloaded was there before the clock started.
                    self.wait(_ERASE_S)
        return 0, b""

    def program(self, at: int, data: bytes) -> None:
        self.flash[at : at + len(data)] = data

    def _set_button(self, *, down: bool) -> None:
        self.button_down = down
        self.interrupt()

    def _light_sleep(self, seconds: float) -> None:
        """Any interrupt wakes an RP chip. An ESP32 sleeps on."""
        self.usb.light_sleep()
        start = self.now
        self.wait(seconds, until_interrupt=self.board.processor.port != "esp32")
        self.asleep_s += self.now - start
        self.wait(_WAKING_S)

    def _timer(self, number: int, period_ms: int) -> int:
        """Interrupt after a period, if one is given. Return 1 if the port has no such timer."""
        if period_ms >= 0:
            self.at(self.now + period_ms / 1000 + _CALL_S, self.interrupt)
        return int(number not in _TIMERS.get(self.board.mcu, [-1]))

    def _spi_write(self, baudrate: int, wiring: int, data: bytes) -> None:
        bus, sck, mosi, mode = wiring.to_bytes(4, "big")
        for device in self.devices:
            device.spi_write(Spi(bus, baudrate, mode >> 1, mode & 1, sck, mosi), data)
        self.wait(_CALL_S + 8 * len(data) / baudrate)

    def _open_bus(self, sda: int, scl: int, timeout_us: int) -> None:
        """Given no timeout, an ESP32 keeps the one that it had."""
        self._bus_pins = sda, scl
        if timeout_us >= 0:
            self._timeout_us = timeout_us
        elif self.board.processor.port != "esp32":
            self._timeout_us = _DEFAULT_TIMEOUT_US

    def _times_out(self, count: int) -> bool:
        allowed_us = self._timeout_us
        if self.board.processor.port == "esp32":
            # MicroPython 1.29 rounds it down to whole ticks, and the first may end at once.
            allowed_us = (allowed_us // _RTOS_TICK_US - 1) * _RTOS_TICK_US
        return (3 + count) * _BYTE_S > allowed_us / 1e6

    def _transfer(self, address: int, register: int, data: bytes, count: int) -> Reply:
        self.wait(3 * _BYTE_S)
        if self._times_out(count + len(data)):
            return -errno.ETIMEDOUT, b""
        for device in self.devices:
            if self._bus_pins == self.board.internal_bus and address == device.address:
                if count:
                    return 0, device.i2c_read(register, count)
                device.i2c_write(data)
                return 0, b""
        wired = self._bus_pins == (self.board.sda, self.board.scl) and not self.sda_stuck
        if not (wired and self.plugged_in and address == self.chip.address):
            return -(errno.ENODEV if self.board.processor.port == "esp32" else errno.EIO), b""
        self.chip.advance(self.now)
        if self.bus_errors:
            self.bus_errors -= 1
            self.chip.read(register, count // 2)
            return -errno.ETIMEDOUT, b""
        reply = b""
        if count:
            reply = self.chip.read(register, count)
        else:
            self.chip.write(data)
        self.wait(count * _BYTE_S)
        return 0, reply

    def _pin(self, pin: int, level: int) -> int:
        if level >= 0:
            if pin == self.board.scl and level > self.levels.get(pin, 1):
                self.sda_stuck = max(0, self.sda_stuck - 1)
            before, self.levels[pin] = self.levels.get(pin), level
            if level != before:
                for device in self.devices:
                    device.pin_changed(pin, level)
        if pin == self.board.sda:
            return not self.sda_stuck
        if pin == _pin_number(self.board.button):
            return not self.button_down
        return self.levels.get(pin, 1)


def _pin_number(pin: int | str | None) -> int:
    return _NAMED_PINS[pin] if isinstance(pin, str) else -1 if pin is None else pin
