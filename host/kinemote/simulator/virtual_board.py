"""A simulated board behind a serial port, for the real mpremote and pyserial to talk to."""

import contextlib
import os
import re
import select
import signal
import socket
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
lazy import tty

from kinemote.board.layout import BOARD_FILE
from kinemote.simulator.bench import Bench, Request
from kinemote.simulator.device import Reply
from kinemote.simulator.processor import Processor
from kinemote.simulator.radio import Radio
from kinemote.simulator.radio_port import RadioPort
from kinemote.support.boards.loading import to_stored

_CTRL_A, _CTRL_C = b"\x01", b"\x03"
_INTERRUPTED = -1000
_BUSY_S = 2.0
_READER_S = 2.0
_AWAKE_S = 0.003  # about how long a real board listens between two light sleeps
_BOOT_TEXT = b"\xe0\x80\xffrst:0x1 (POWERON_RESET),boot:0x13\r\n"


class VirtualBoard(Processor):
    """`port` is a pseudo-terminal. The bench's clock runs at `speed` times real time at most."""

    def __init__(
        self,
        bench: Bench,
        speed: float = 1.0,
        preload: Mapping[str, bytes] | None = None,
        command: Sequence[str | Path] = (),
    ) -> None:
        super().__init__(bench, {BOARD_FILE: to_stored(bench.board), **(preload or {})}, command)
        self.speed = speed
        self._ctrl_c_at: float | None = None
        self._patience_s = _READER_S
        self._served_at = self._awake_at = 0.0
        self._pressed = threading.Event()
        self._deaf = False  # A UART takes nothing in during light sleep.
        self._radio_port = RadioPort(bench.device(Radio)) if bench.board.ble else None
        self._plug_in()

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        if self._radio_port:
            self._radio_port.close()
        self._unplug()

    def serve(self, stop: threading.Event) -> None:
        """Run until `stop` is set."""
        self._stop = stop
        if not self._process:
            self.power_on(prompt=True)
        while not stop.is_set():
            self.step(0.1, [self._master])
            self._take_input(0)
            self._interrupt_busy_loop()

    @contextlib.contextmanager
    def running(self) -> Iterator[str]:
        """Serve from a thread, and give the port."""
        stop = threading.Event()
        thread = threading.Thread(target=self.serve, args=[stop])
        thread.start()
        try:
            yield self.port
        finally:
            stop.set()
            thread.join()

    def press_button(self) -> None:
        """Press the board's button briefly. Any thread may call this."""
        self._pressed.set()

    def replug(self) -> None:
        """Pull the cable and put it back, while not serving. The port may get another name."""
        self.power_off()
        self._unplug()
        self._plug_in()

    def on_output(self, data: bytes) -> None:
        self.output = (self.output + data)[-400:]
        data = re.sub(rb"(?<!\r)\n", b"\r\n", data)
        # As on a board, a slow reader is waited for, and what nobody reads is lost.
        while data and select.select([], [self._master], [], self._patience_s)[1]:
            with contextlib.suppress(BlockingIOError):
                data = data[os.write(self._master, data) :]
        self._patience_s = 0 if data else _READER_S

    def on_request(self, request: int, a: int, b: int, data: bytes, count: int) -> Reply:
        if self._pressed.is_set():
            self._pressed.clear()
            self.bench.press_button(self.bench.now)
        start = self.bench.now
        reply = super().on_request(request, a, b, data, count)
        if request == Request.SLEEP:
            self._sleep((self.bench.now - start) / self.speed)
        elif request == Request.LIGHT_SLEEP:
            self._deaf = self.bench.board.usb == "uart"
            self._sleep((self.bench.now - start) / self.speed)
            self._deaf = False
            self._take_input(_AWAKE_S)
        self._served_at = time.monotonic()
        if request < Request.CALL and self._take_ctrl_c():
            return _INTERRUPTED, b""
        return reply

    def on_exit(self) -> None:
        """The unix port exits where a board resets."""
        self.power_off()
        if self.output.endswith(b"OK\r\n"):  # Ctrl-D in the raw REPL, which then skips main.py.
            self.on_output(b"MPY: soft reboot\r\n")
            self._console.sendall(_CTRL_A + self._unread(consume=True))
            self.power_on("boot", prompt=True, soft=True)
        else:
            at_prompt = self.output.rstrip().endswith(b">>>")
            self.on_output(b"MPY: soft reboot\r\n" if at_prompt else _BOOT_TEXT)
            self.power_on(prompt=True, soft=at_prompt)

    def _plug_in(self) -> None:
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.port = os.ttyname(self._slave)

    def _unplug(self) -> None:
        os.close(self._master)
        os.close(self._slave)

    def _sleep(self, seconds: float) -> None:
        # Time spent awake comes off the sleep, but a long stall is not made up for.
        self._awake_at = max(self._awake_at, time.monotonic() - 0.02) + seconds
        while (left := self._awake_at - time.monotonic()) > 0:
            if self._stop.is_set() or (self._ctrl_c_at and _CTRL_C in self._unread()):
                self._awake_at = 0
            else:
                self._take_input(min(left, 0.1))

    def _take_input(self, timeout_s: float) -> None:
        if select.select([self._master], [], [], timeout_s)[0]:
            with contextlib.suppress(BlockingIOError):
                data = os.read(self._master, 4096)
                if self._deaf or not self.bench.usb.connected:
                    return
                if _CTRL_C in data:
                    self._ctrl_c_at = time.monotonic()
                self._console.send(data, socket.MSG_DONTWAIT)

    def _unread(self, *, consume: bool = False, count: int = 1 << 20) -> bytes:
        try:
            flags = socket.MSG_DONTWAIT | (0 if consume else socket.MSG_PEEK)
            return self._far_console.recv(count, flags)
        except BlockingIOError:
            return b""

    def _take_ctrl_c(self) -> bool:
        """A Ctrl-C that the REPL has not read is meant for the running program."""
        if self._ctrl_c_at is None:
            return False
        self._ctrl_c_at = None
        count = self._unread().rfind(_CTRL_C) + 1
        return bool(count and self._unread(consume=True, count=count))

    def _interrupt_busy_loop(self) -> None:
        """A program that never uses the hardware can only be reached by a signal."""
        since = max(self._ctrl_c_at or time.monotonic(), self._served_at)
        if time.monotonic() - since > _BUSY_S and self._take_ctrl_c() and self._process:
            self._process.send_signal(signal.SIGINT)
