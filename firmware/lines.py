"""Text lines with a sequence number and a checksum, as docs/firmware.md describes them."""

import sys
from array import array
from builtins import len  # A global is found sooner than a built-in.
from time import ticks_diff, ticks_ms

import micropython
from micropython import const

from .usb import host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # Viper turns any buffer that is passed for a pointer into one.
    ptr8: Any
    ptr32: Any

_LAST_SEQUENCE = const(99_999)
_HEX = b"0123456789ABCDEF"
_HEAD = b"km "
_HEAD_BYTES = const(3)
_TAIL = const(8)  # " *", four digits, CR and LF
_NUMBERS_BYTES = const(35)  # a sequence number, and three more with their signs
_NUMBER_MARK = const(0x25)  # %. The mark for text, $, differs in its lowest bit alone.
_CRC_START = const(0xFFFF)
_MINUS = const(0x2D)
_DIGIT_0 = const(0x30)
_BLOCKED_MS = const(150)
_QUIET_MS = const(5000)

# The cells of a line's state.
_LENGTH = const(0)
_SIZE = const(1)
_SEQUENCE = const(2)


class Lines:
    """Builds one line at a time in a fixed buffer. Only text() allocates.

    In a template, $ stands for `text`, and each % for the next of `a`, `b` and `c`. One that starts
    a line follows the sequence number, so it starts with a space.

    Methods that pass many arguments are native: as bytecode, each call would search the heap for a
    frame, which takes longer than the work.
    """

    def __init__(self, size: int) -> None:
        self._buffer = bytearray(size + _TAIL)
        self._buffer[:_HEAD_BYTES] = _HEAD
        self._state = array("i", (0, size, 0))
        self._write = self.write  # Bound once, it is found sooner.

    @micropython.native
    def send(self, template: bytes, text: bytes, a: int, b: int = 0, c: int = 0) -> None:
        """Write a whole line."""
        buffer, state = self._buffer, self._state
        _put(buffer, template, len(template), state, True, text, a, b, c)
        self._write(buffer, _seal(buffer, _CRC_START, state))

    @micropython.native
    def put(self, new_line: bool, template: bytes, text: bytes, a: int, b: int, c: int) -> None:
        """Start a line, or add to the one that has been started."""
        _put(self._buffer, template, len(template), self._state, new_line, text, a, b, c)

    def begin(self, kind: bytes) -> None:
        self.put(True, b" $", kind, 0, 0, 0)

    def add(self, data: bytes) -> None:
        self.put(False, b"$", data, 0, 0, 0)

    @micropython.native
    def number(self, prefix: bytes, value: int) -> None:
        self.put(False, b"$%", prefix, value, 0, 0)

    def text(self, prefix: bytes, text: str) -> None:
        """Add a message in quotes, without the characters that would need escaping."""
        plain = "".join(c if " " <= c <= "~" and c not in '"\\' else "?" for c in text[:150])
        self.add(prefix + ('"%s"' % plain).encode())

    def end(self) -> None:
        self._write(self._buffer, _seal(self._buffer, _CRC_START, self._state))

    def write(self, buffer: bytearray, length: int) -> None:
        raise NotImplementedError


class Console(Lines):
    """Lines on the serial port, each in one write. Each of `listeners` gets them too."""

    def __init__(self, size: int = 256) -> None:
        super().__init__(size)
        self.listeners: tuple[Any, ...] = ()
        self._write_to_port = sys.stdout.buffer.write
        self._host_attached = host.attached
        self._blocked_at: Any = None

    @micropython.native
    def write(self, buffer: bytearray, length: int) -> None:
        if self.listeners:  # Even an empty loop takes time.
            for listener in self.listeners:
                listener(buffer, length)
        # If the cable is pulled while the port is open, a write that finds the buffer full never
        # returns on MicroPython 1.24 to 1.26.0, and takes half a second on later versions.
        if not self._host_attached() and host.seen:
            return
        # A USB port that is open but unread blocks each write for up to half a second. After one
        # such write, lines are dropped for a while; their numbers show it.
        before = ticks_ms()
        if self._blocked_at is not None:
            if 0 <= ticks_diff(before, self._blocked_at) < _QUIET_MS:
                return
            self._blocked_at = None
        self._write_to_port(buffer, length)
        after = ticks_ms()
        if ticks_diff(after, before) > _BLOCKED_MS:
            self._blocked_at = after

    def error(self, message: str) -> None:
        self.begin(b"error")
        self.text(b" text=", message)
        self.end()


@micropython.viper
def _put(
    to: ptr8,
    template: ptr8,
    count: int,
    state: ptr32,
    new_line: bool,
    text: object,
    a: int,
    b: int,
    c: int,
) -> int:
    """Append a template of `count` bytes, with its marks filled in, unless it might not fit."""
    line = int(to)
    end = int(template) + count
    mark = number = 0
    if new_line:
        mark = _NUMBER_MARK
        number = state[_SEQUENCE]
        state[_SEQUENCE] = number + 1 if number < _LAST_SEQUENCE else 0
        state[_LENGTH] = _HEAD_BYTES
    text_bytes = int(len(text))  # type: ignore[arg-type]
    if state[_LENGTH] + count + text_bytes + _NUMBERS_BYTES > state[_SIZE]:
        return 0
    to = ptr8(line + state[_LENGTH])
    while True:
        if mark == _NUMBER_MARK:
            if number < 0:
                to[0] = _MINUS
                to = ptr8(int(to) + 1)
                number = 0 - number
            digits = 1
            limit = 10
            while number >= limit and digits < 9:
                digits += 1
                limit *= 10
            stop = int(to) + digits
            while digits := digits - 1:
                rest = number // 10
                to[digits] = _DIGIT_0 + number - 10 * rest
                number = rest
            to[0] = _DIGIT_0 + number
            to = ptr8(stop)
        elif mark:  # the one for text
            distance = int(ptr8(text)) - int(to)
            stop = int(to) + text_bytes
            while int(to) - stop:
                to[0] = ptr8(int(to) + distance)[0]
                to = ptr8(int(to) + 1)
        while int(template) - end and (template[0] | 1) - _NUMBER_MARK:
            to[0] = template[0]
            to = ptr8(int(to) + 1)
            template = ptr8(int(template) + 1)
        if int(template) == end:
            break
        mark = template[0]
        template = ptr8(int(template) + 1)
        if mark == _NUMBER_MARK:
            number = a
            a = b
            b = c
    state[_LENGTH] = int(to) - line
    return count


@micropython.viper
def _seal(at: ptr8, crc: int, state: ptr32) -> int:
    """Append the CRC-16/CCITT-FALSE and the line end. Return the length.

    The CRC's first value is an argument, as that keeps it in a register.
    """
    end = int(at) + state[_LENGTH]
    while int(at) - end:
        low = crc << 8
        crc = (crc >> 8 ^ at[0]) & 0xFF
        crc = crc >> 4 ^ crc
        crc = (crc << 7 ^ crc) << 5 ^ crc ^ low
        at = ptr8(int(at) + 1)
    digits = ptr8(_HEX)
    at[0] = 0x20  # a space
    at[1] = 0x2A  # an asterisk
    for digit in range(4):
        at[2 + digit] = digits[crc >> 12 - 4 * digit & 15]
    at[6] = 0x0D
    at[7] = 0x0A
    return state[_LENGTH] + _TAIL
