"""The activity log on flash: two files of lines, the older of which is dropped in turn."""

import os

from micropython import const

from . import settings
from .lines import Console, Lines

_PATH = "/kinemote_data/log.txt"
_OLD_PATH = "/kinemote_data/log.old.txt"
_SAVE_S = const(60)  # Each save erases a block of flash.


class Log(Lines):
    """Notes each change of activity. If the flash is full or faulty, it says so and stops."""

    def __init__(self, console: Console, size: int, rate_hz: int) -> None:
        super().__init__(size)
        self._console = console
        self._rate_hz = rate_hz
        self._label = b""
        self._sample = self._saved_at = 0
        self._open = False
        try:
            self._open_file(b"boot")
        except OSError as error:
            self._give_up(error)

    def note(self, sample: int, label: bytes) -> None:
        """Take note of each window's quoted label. An empty one means a gap."""
        self._sample = sample
        if not self._open:
            return
        try:
            due = abs(sample - self._saved_at) > _SAVE_S * self._rate_hz
            if due or label is not self._label:
                self._label = label
                self._entry()
            if due:
                self._saved_at = sample
                self._file.flush()
        except OSError as error:
            self._give_up(error)

    def close(self) -> None:
        self.note(self._sample, b"")
        self._close_file()

    def write(self, buffer: bytearray, length: int) -> None:
        self._file.write(buffer, length)
        self._bytes += length

    def _entry(self) -> None:
        if self._bytes > settings.LOG_BYTES - 2 * self._size:
            self._close_file()
            os.rename(_PATH, _OLD_PATH)
            self._open_file(b"continued")
        self.begin(b"doing" if self._label else b"stop")
        self.number(b" sample=", self._sample)
        if self._label:
            self.add(b" label=")
            self.add(self._label)
        self.end()

    def _open_file(self, kind: bytes) -> None:
        if "kinemote_data" not in os.listdir("/"):
            os.mkdir("/kinemote_data")
        self._file = open(_PATH, "ab")
        self._open = True
        self._bytes: int = os.stat(_PATH)[6]
        self.begin(kind)
        self.number(b" version=1 rate_hz=", self._rate_hz)
        self.text(b" model=", settings.HASH)
        self.end()

    def _close_file(self) -> None:
        if self._open:
            self._open = False
            try:
                self._file.close()
            except OSError:
                pass  # The failure that led here has been reported.

    def _give_up(self, error: OSError) -> None:
        self._close_file()
        self._console.error("the activity log has stopped: flash error %s" % error)
