"""The command line: a thin layer over the public API.

Commands import the rest lazily, so that `--help` loads no numerical library.
"""

import atexit
import errno
import gc
import io
import os
import sys
import tempfile

import typer

from kinemote.cli import board_commands, data_commands, demo_command, event_commands, model_commands
from kinemote.support.errors import KinemoteError
from kinemote.support.text import printable

COLLECT_AFTER = 100_000
"""New objects between collections. At Python's usual 2,000, importing spends long on them."""

app = typer.Typer(
    help="Turn an ESP32 or RP2040 with an IMU into an activity-recognising wearable.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (model_commands, event_commands, demo_command, data_commands, board_commands):
    app.add_typer(group.app)


def main() -> None:
    gc.set_threshold(COLLECT_AFTER)
    atexit.register(gc.freeze)  # A last collection of the libraries' objects takes 0.3 s.
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a redirected table in its code page, which lacks most letters.
        encoding = None if sys.stdout.isatty() or os.getenv("PYTHONIOENCODING") else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        try:
            app(prog_name="kinemote")
        finally:
            sys.stdout.flush()  # A full disk must show here, not as the interpreter ends.
    except (KinemoteError, MemoryError, OSError) as error:
        lines = _explained(error).split("\n")
        sys.exit("Error: " + "\n".join(map(printable, lines)))


def _explained(error: Exception) -> str:
    number = getattr(error, "errno", None)
    if isinstance(error, MemoryError) or number == errno.ENOMEM:
        paths = [argument for argument in sys.argv[2:] if os.path.exists(argument)]  # noqa: PTH110
        return (
            f"The memory ran out while working on {' and '.join(paths) or 'this command'}. "
            "Close other programs, or give less data (--exclude leaves files out)."
        )
    if number == errno.ENOSPC:
        # What standard output still holds cannot be written, and would fail again at exit.
        sys.stdout = io.StringIO()
        path = getattr(error, "filename", None) or f"standard output or {tempfile.gettempdir()}"
        return f"Cannot write to {path}: the disk is full. Free some space, and try again."
    return str(error)
