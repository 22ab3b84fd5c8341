import contextlib
import signal
import sys

import pytest
import synthetic

from kinemote.board.boards import load_board, with_changes
from kinemote.board.firmware import app_files
from kinemote.board.link import Link
from kinemote.cli import main
from kinemote.simulator.bench import Bench
from kinemote.simulator.motion import replay
from kinemote.simulator.virtual_board import VirtualBoard


class Plugged(VirtualBoard):
    def files(self):
        """Everything in the root and in Kinemote's folders."""
        with Link(self.port) as link:
            sizes = link.call("listing")
            return {path: link.read(path, size) for path, size in sizes.items() if size >= 0}


@pytest.fixture
def plug():
    """Starts a virtual board, which runs `model` if given. Other keywords change the board."""
    with contextlib.ExitStack() as stack:

        def start(board="pico", *, model=None, files=(), motion=None, speed=30, **changes):
            clock_error, blocks = changes.pop("clock_error", 0), changes.pop("blocks", 128)
            serve = changes.pop("serve", True)
            board = with_changes(load_board(board), **changes)
            bench = Bench(board, motion or replay([synthetic.session()]), clock_error, blocks)
            stored = (app_files(model, board, "x64") if model else {}) | dict(files)
            virtual = stack.enter_context(Plugged(bench, speed, stored))
            if serve:
                stack.enter_context(virtual.running())
            return virtual

        yield start


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs a command in a fresh folder. Gives its output, or its message if it `fails`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # The handlers stay pytest's.

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["kinemote", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, run.notes = capsys.readouterr()
        assert bool(stop.value.code) == fails, f"{stop.value.code}\n{out}{run.notes}"
        return f"{out}{stop.value.code}" if fails else out

    return run
