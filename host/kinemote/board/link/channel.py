"""Hearing a board's lines, over the cable or the radio, through disconnections."""

import contextlib
import time
from collections.abc import Callable, Generator
from typing import NamedTuple, Protocol

from kinemote.board.link.ports import Port, find_port
from kinemote.board.link.protocol import Line, LineReader
from kinemote.support.errors import KinemoteError
lazy from kinemote.board.link.ble import BleChannel

_RETRY_S = 0.2
_IDLE_S = 3.0
_WAKES = 3  # The first try at waking a board may only end a command that was cut off.


class Channel(Protocol):
    """A stream of bytes from a board. Its methods raise OSError once the board has gone."""

    name: str

    def take(self) -> bytes:
        """What has arrived. If nothing has, wait a moment."""

    def close(self) -> None: ...


class Notice(NamedTuple):
    """Something for the user to read."""

    text: str


class Listener:
    """`absence` says why the board cannot be reached, for as long as it cannot.

    With `ble`, `port` is the board's Bluetooth name, and `samples_hz` asks it for its samples.
    """

    def __init__(self, port: str | None, *, ble: bool = False, samples_hz: int = 0) -> None:
        self.reader = LineReader()
        self.absence: str | None = None
        self._name = port
        self._samples_hz = samples_hz
        self._open: Callable[[], Channel] = self._open_radio if ble else self._open_cable

    def listen(self) -> Generator[Line | Notice | None]:
        """Gives None now and then, so that the caller can watch the time."""
        channel = self._open()
        while True:
            with contextlib.suppress(OSError), contextlib.closing(channel):
                yield from self._read(channel)
            self.absence = f"Lost {channel.name}."
            yield Notice(f"Lost {channel.name}; waiting for it to come back.")
            while self.absence:
                time.sleep(_RETRY_S)
                try:
                    channel, self.absence = self._open(), None
                except KinemoteError as error:
                    self.absence = str(error)
                    yield None
            try:
                yield Notice(f"Reconnected on {channel.name}.")
            except BaseException:
                channel.close()
                raise

    def _open_cable(self) -> Channel:
        return Port(find_port(self._name))

    def _open_radio(self) -> Channel:
        channel = BleChannel(self._name)
        self._name = channel.name  # Come back to this board, and no other that is in range.
        if self._samples_hz:
            with contextlib.suppress(OSError):  # Reading then fails too, and reconnects.
                channel.request_samples(self._samples_hz)
        return channel

    def _read(self, channel: Channel) -> Generator[Line | None]:
        waker = _Waker(channel) if isinstance(channel, Port) else None
        while True:
            lines = self.reader.feed(channel.take())
            if waker:
                waker.heard(lines)
            yield from lines
            yield None


class _Waker:
    """Starts main.py on a board that was left at its prompt, or streaming to a killed `record`."""

    def __init__(self, port: Port) -> None:
        self._port = port
        self._tries = _WAKES
        self._due_at = time.monotonic() + _IDLE_S
        self._interrupted = False

    def heard(self, lines: list[Line]) -> None:
        if any(line.kind == "samples" for line in lines):
            if not self._interrupted:
                self._interrupted, self._tries = True, _WAKES
                self._port.restart()
        elif any(line.kind not in ("sensor", "gap") for line in lines):
            self._tries = 0
        elif self._tries and time.monotonic() > self._due_at:
            self._tries -= 1
            self._due_at = time.monotonic() + _IDLE_S
            self._port.start_main()
