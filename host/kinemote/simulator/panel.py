"""A colour panel on SPI: its controller, its glass and its backlight.

It shares no constant with the firmware's driver. Where the glass lies in the controller's memory,
and whether it inverts, come from the board's description.
"""

import io
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from matplotlib.image import imsave

from kinemote.simulator.chips.power import Axp192, Lp5562
from kinemote.simulator.device import Device, Spi
from kinemote.support.boards.screens import Screen
lazy from kinemote.simulator.bench import Bench


class _Controller(NamedTuple):
    """Without the commands in `needs`, which must first be unlocked, the glass stays blank."""

    columns: int
    rows: int
    fastest_hz: float
    needs: frozenset[int] = frozenset()


_CONTROLLERS = {
    "st7735s": _Controller(132, 162, 15e6),
    "st7789": _Controller(240, 320, 62.5e6),
    "gc9a01": _Controller(240, 240, 100e6, frozenset({0x62, 0x63, 0x64, 0x66, 0x67, 0xC3, 0xE8})),
    "gc9107": _Controller(128, 160, 50e6, frozenset({0xB0, 0xB2, 0xB3, 0xB8, 0xE8, 0xE9, 0xEA})),
}

_SWRESET, _SLPIN, _SLPOUT, _INVOFF, _INVON, _DISPOFF, _DISPON = (
    1,
    0x10,
    0x11,
    0x20,
    0x21,
    0x28,
    0x29,
)
_CASET, _RASET, _RAMWR, _MADCTL, _COLMOD, _DISPLAY_FUNCTION = 0x2A, 0x2B, 0x2C, 0x36, 0x3A, 0xB6
_UNLOCK = (0xFE, 0xEF)
_BUSY_S = 0.005  # after a reset, and after going into or out of sleep
_RESET_TO_WAKE_S = 0.12
_BLANK = 128  # the grey of lit glass that is not driven


class Panel(Device):
    """`faults` lists the rules that the firmware broke. What broke one had no effect.

    `changes` differs from before whenever the picture may.
    """

    def __init__(self, bench: Bench, screen: Screen) -> None:
        super().__init__(bench)
        self.screen = screen
        self.faults: set[str] = set()
        self.pixels_written = 0
        self._events = 0
        self._controller = _CONTROLLERS[screen.controller]
        shape = self._controller.rows, self._controller.columns, 3
        self._memory = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        self._reset()
        self._reset_at = -math.inf

    @property
    def changes(self) -> tuple[int, bool]:
        return self._events, self.lit

    @property
    def lit(self) -> bool:
        """Whether the backlight is on. A pin that is not driven counts as on."""
        match self.screen.backlight:
            case "axp192":
                return self.bench.device(Axp192).lit
            case "lp5562":
                return self.bench.device(Lp5562).lit
            case int(pin):
                return bool(self.bench.levels.get(pin, 1))
        return True

    @property
    def awake(self) -> bool:
        return self._awake and self._powered

    @property
    def _powered(self) -> bool:
        return self.screen.backlight != "axp192" or self.bench.device(Axp192).powers_panel

    def picture(self) -> NDArray[np.uint8]:
        """What a person sees, as rows of red, green and blue."""
        screen = self.screen
        memory = self._memory
        if screen.controller == "gc9a01" and not self._parameter(_DISPLAY_FUNCTION, 1) & 0x20:
            memory = memory[:, ::-1]  # The round glass is wired from right to left.
        glass = memory[screen.y_offset :, screen.x_offset :][: screen.height, : screen.width].copy()
        if self._inverting != screen.inverted:
            glass = 255 - glass
        if not (self.awake and self._on and self._controller.needs <= self._parameters.keys()):
            glass[:] = _BLANK
        if not self.lit:
            glass[:] = 0
        return np.rot90(glass, screen.quarter_turns)

    def png(self) -> bytes:
        """The picture. The corners of a round screen are transparent."""
        picture = self.picture()
        opacity = np.full(picture.shape[:2], 255, np.uint8)
        if self.screen.round:
            y, x = np.linspace(-1, 1, len(picture)), np.linspace(-1, 1, picture.shape[1])
            opacity[np.hypot(y[:, None], x) > 1] = 0
        file = io.BytesIO()
        imsave(file, np.dstack([picture, opacity]), format="png")
        return file.getvalue()

    def pin_changed(self, pin: int, level: int) -> None:
        if pin == self.screen.reset:
            self._reset()
            self._events += 1

    def spi_write(self, spi: Spi, data: bytes) -> None:
        screen, levels = self.screen, self.bench.levels
        if (spi.sck, spi.mosi) != (screen.sck, screen.mosi) or levels.get(screen.cs, 1):
            return
        if fault := self._broken_rule(spi):
            self.faults.add(fault)
            return
        self._events += 1
        if not levels.get(screen.dc, 1):
            for command in data:
                self._begin(command)
        elif self._command == _RAMWR:
            self._write_pixels(data)
        elif self._command in self._parameters:
            self._parameters[self._command] += data

    def _broken_rule(self, spi: Spi) -> str:
        if not self._powered or not self.bench.levels.get(self.screen.reset, 1):
            return "written to without power, or in reset"
        if spi.baudrate > self._controller.fastest_hz:
            return "clocked too fast"
        if spi.polarity != spi.phase:
            return "data sampled on the falling edge"
        if self.bench.now < max(self._reset_at, self._sleep_changed_at) + _BUSY_S:
            return "written to while busy"
        return ""

    def _reset(self) -> None:
        self._reset_at = self.bench.now
        self._sleep_changed_at = -math.inf
        self._awake = self._on = self._inverting = False
        self._command = 0
        self._parameters: dict[int, bytes] = {}

    def _parameter(self, command: int, index: int = 0) -> int:
        return self._parameters.get(command, b"").ljust(index + 1, b"\0")[index]

    def _begin(self, command: int) -> None:
        self._command = command
        locked = not all(unlock in self._parameters for unlock in _UNLOCK)
        if command == _SWRESET:
            self._reset()
        elif command == _SLPOUT and self.bench.now < self._reset_at + _RESET_TO_WAKE_S:
            self.faults.add("woken too soon after a reset")
        elif command in (_SLPIN, _SLPOUT):
            self._awake = command == _SLPOUT
            self._sleep_changed_at = self.bench.now
        elif command in (_INVOFF, _INVON):
            self._inverting = command == _INVON
        elif command in (_DISPOFF, _DISPON):
            self._on = command == _DISPON
        elif command == _RAMWR:
            self._position, self._partial = 0, b""
        elif command in self._controller.needs and locked:
            self.faults.add("a locked register was written")
        else:
            self._parameters[command] = b""

    def _write_pixels(self, data: bytes) -> None:
        """Pixels have 18 bits in three bytes, unless 16 in two were chosen."""
        size = 2 if self._parameter(_COLMOD) & 0x07 == 0x05 else 3
        data = self._partial + data
        count = len(data) // size
        self._partial = data[count * size :]
        if size == 2:
            words = np.frombuffer(data, ">u2", count)[:, None]
            most = np.array([31, 63, 31])
            colours = (words >> np.array([11, 5, 0]) & most) * 255 // most
        else:
            colours = np.frombuffer(data, np.uint8, 3 * count).reshape(-1, 3)
        if addresses := self._addresses(self._position + np.arange(count)):
            self._memory[addresses] = colours
        self._position += count
        self.pixels_written += count

    def _addresses(self, positions: NDArray[np.intp]) -> tuple[NDArray[np.intp], ...]:
        """The rows and columns of memory for these positions in the window, or nothing."""
        spans = self._parameters.get(_CASET, b"") + self._parameters.get(_RASET, b"")
        if len(spans) != 8:
            self.faults.add("pixels without a window")
            return ()
        left, right, top, bottom = np.frombuffer(spans, ">u2").tolist()
        scan = self._parameter(_MADCTL)
        exchanged = scan & 0x20
        last_column, last_row = (bottom, right) if exchanged else (right, bottom)
        columns, rows = self._controller[:2]
        if left > right or top > bottom or last_column >= columns or last_row >= rows:
            self.faults.add("a window outside the memory")
            return ()
        down, across = np.divmod(positions, right - left + 1)
        if (down > bottom - top).any():
            self.faults.add("more pixels than the window holds")
            return ()
        column, row = (top + down, left + across) if exchanged else (left + across, top + down)
        if scan & 0x40:
            column = columns - 1 - column
        if scan & 0x80:
            row = rows - 1 - row
        return row, column
