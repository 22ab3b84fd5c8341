"""The activity log on flash: two files of lines, the older of which is dropped in turn."""

import os

import micropython
from micropython import const

from . import settings
from .lines import Console, Lines
from .usb import host

_PATH = "/kinemote_data/log.txt"
_OLD_PATH = "/kinemote_data/log.old.txt"
_SAVE_S = const(60)  # Each save erases a block of flash.


class Log(Lines):
    """Notes each change of activity, event and set. If it cannot go on, it says so and stops."""

    def __init__(self, console: Console, size: int, rate_hz: int) -> None:
        super().__init__(size)
        self._console = console
        self._most_bytes = settings.LOG_BYTES - 2 * size
        self._rate_hz = rate_hz
        self._save_after = _SAVE_S * rate_hz
        self._text = b""
        self._saved_at = 0
        self._open = False
        try:
            if not self._drive_is_shared():
                self._open_file(b"boot")
        except OSError as error:
            self._give_up(error)

    @micropython.native
    def note(self, sample: int, text: bytes, faulty: bool = False) -> None:
        """Note the activity's quoted label, or the cause of a fault. Empty text means a gap."""
        due = not 0 <= sample - self._saved_at <= self._save_after
        if (due or text is not self._text) and self._open:
            self._text = text
            if faulty:
                self.record(b" fault cause=$ sample=%", text, sample)
            elif text:
                self.record(b" doing label=$ sample=%", text, sample)
            else:
                self.record(b" stop sample=%", b"", sample)
            if due:
                self._saved_at = sample
                self._save()

    def record(self, template: bytes, text: bytes, a: int, b: int = 0, c: int = 0) -> None:
        """Add a line, given as for send(). The next save takes it along."""
        try:
            if self._open and self._make_room():
                self.send(template, text, a, b, c)
        except OSError as error:
            self._give_up(error)

    def close(self) -> None:
        if self._open and not self._drive_is_shared():
            self._close_file()

    def write(self, buffer: bytearray, length: int) -> None:
        self._file.write(buffer, length)
        self._bytes += length

    def _save(self) -> None:
        try:
            if self._open:
                self._file.flush()
        except OSError as error:
            self._give_up(error)

    def _make_room(self) -> bool:
        """Start a new file if this one is full. Return whether a line may be written."""
        if self._drive_is_shared():
            return False
        if self._bytes > self._most_bytes:
            self._close_file()
            os.rename(_PATH, _OLD_PATH)
            self._open_file(b"continued")
        return True

    def _drive_is_shared(self) -> bool:
        """Stop for good once a computer may have mounted the flash as a drive.

        Each side keeps its own copy of the allocation table, so a second writer corrupts it. For
        the same reason the file is not closed: that would write.
        """
        if not (settings.USB_DRIVE and (host.attached() or host.seen)):
            return False
        self._open = False
        self._console.error("the activity log is off, as a computer may be using the USB drive")
        return True

    def _open_file(self, kind: bytes) -> None:
        if "kinemote_data" not in os.listdir("/"):
            os.mkdir("/kinemote_data")
        self._file = open(_PATH, "ab")
        self._open = True
        self._bytes: int = os.stat(_PATH)[6]
        self.begin(kind)
        self.number(b" version=2 rate_hz=", self._rate_hz)
        self.text(b" model=", settings.HASH)
        self.end()
        if settings.USB_DRIVE:
            self._file.flush()  # before a computer that is powering the board has mounted it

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
