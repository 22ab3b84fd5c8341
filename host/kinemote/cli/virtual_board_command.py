"""The command that stands in for a board: its port, its button and its screen."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from kinemote.cli import board_options as opt
from kinemote.cli.board_options import BoardChoice
from kinemote.cli.options import Reading, with_reading
from kinemote.cli.output import note
from kinemote.support.errors import KinemoteError
from kinemote.support.files import write_atomically
lazy from kinemote.data import read_recordings
lazy from kinemote.simulator import motion
lazy from kinemote.simulator.bench import Bench
lazy from kinemote.simulator.panel import Panel
lazy from kinemote.simulator.rests import with_rests
lazy from kinemote.simulator.virtual_board import VirtualBoard

app = typer.Typer()

_POLL_S = 0.2


@app.command("virtual-board")
@opt.with_board
@with_reading
def virtual_board(
    *,
    choice: BoardChoice,
    replay: Annotated[
        Path | None, Option(metavar="DATA", help="Motion to feel, in a loop. Without it, rest.")
    ] = None,
    rest: Annotated[
        float, Option(min=0, max=600, help="Seconds of stillness after each replayed recording.")
    ] = 0,
    screen: Annotated[
        Path | None, Option(metavar="FILE.png", help="A picture that follows the board's screen.")
    ] = None,
    clock_error: opt.ClockError = 0,
    speed: Annotated[float, Option(min=0.1, max=1000, help="Its time against real time.")] = 1,
    reading: Reading,
) -> None:
    """Serve a simulated board (a Pico, by default) on a serial port, and print the port's name."""
    board = choice.board(default="pico")
    if screen and not board.screen:
        raise KinemoteError(f"{board.name} has no screen. Choose a --board such as m5stickc-plus2.")
    if screen and screen.suffix.lower() != ".png":
        raise KinemoteError(f"--screen writes a PNG picture, so {screen} should end in .png.")
    feels: motion.Motion = motion.at_rest
    if replay:
        dataset = read_recordings(replay, replace(reading, needs_labels=False))
        feels = motion.replay(with_rests(dataset.recordings, rest))
    bench = Bench(board, feels, clock_error / 100, noisy=True)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    picture = _following(bench.device(Panel), screen) if screen else contextlib.nullcontext()
    with VirtualBoard(bench, speed) as virtual, picture:
        signal.signal(signal.SIGUSR1, lambda *_: virtual.press_button())
        # A background job that reads its terminal would be stopped. Now the read just fails.
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
        threading.Thread(target=_on_each_line, args=[virtual.press_button], daemon=True).start()
        print(virtual.port, flush=True)
        if sys.stderr.isatty():
            note(f"For other commands, in another terminal: export KINEMOTE_PORT={virtual.port}")
            if board.button is not None:
                note(f"Enter presses the button, and so does: kill -USR1 {os.getpid()}")
        virtual.serve(stop)


@contextlib.contextmanager
def _following(panel: Panel, path: Path) -> Iterator[None]:
    """Keep the picture at `path` up to date, from a thread."""
    saved = panel.changes
    write_atomically(path, panel.png())
    stop = threading.Event()

    def follow() -> None:
        nonlocal saved
        stopping = False
        while not stopping:
            stopping = stop.wait(_POLL_S)
            if (changes := panel.changes) != saved:
                saved = changes
                try:
                    write_atomically(path, panel.png())
                except KinemoteError as error:
                    note(str(error))

    thread = threading.Thread(target=follow)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _on_each_line(press: Callable[[], None]) -> None:
    """Call `press` whenever a line arrives on standard input, until that ends."""
    while True:
        try:
            # sys.stdin would hold its lock at exit, which Python takes for a fatal error.
            typed = os.read(0, 1)
        except OSError:
            time.sleep(_POLL_S)
            continue
        if not typed:
            return
        if typed == b"\n":
            press()
