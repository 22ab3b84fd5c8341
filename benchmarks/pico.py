"""Running scripts on an emulated Raspberry Pi Pico that counts cycles.

    python benchmarks/pico.py --emulator DIR --image RPI_PICO.uf2 script.py [FILE_OR_FOLDER ...]

DIR holds the emulator's `run` program, which takes the image from PICO_UF2 and is called as
`run FILES... -- SCRIPT`. The board's clock advances by executed cycles alone, so `time.ticks_us`
gives the same figure however busy the host is. Flash cache misses and bus time are not modelled.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

CLOCK_MHZ = 125
ARCH = "armv6m"

Files = Mapping[str, bytes | str]
"""Contents by path on the board, such as "lib/driver.mpy"."""


class PicoError(Exception):
    """The emulator did not start, or the script raised an exception."""


@dataclass(frozen=True)
class Pico:
    emulator: Path
    image: Path

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--emulator", type=Path, required=True, help="the emulator's folder")
        parser.add_argument("--image", type=Path, required=True, help="an RPI_PICO .uf2 file")

    @classmethod
    def from_arguments(cls, arguments: argparse.Namespace) -> Self:
        return cls(arguments.emulator, arguments.image)

    def run(self, script: str, files: Files | None = None, timeout: int = 600) -> str:
        """Copy `files` to a fresh board, run `script` there and return what it printed."""
        with tempfile.TemporaryDirectory() as folder:
            flash, program = Path(folder, "flash"), Path(folder, "script.py")
            program.write_text(script, encoding="utf-8")
            for name, content in (files or {}).items():
                (flash / name).parent.mkdir(parents=True, exist_ok=True)
                (flash / name).write_bytes(
                    content.encode() if isinstance(content, str) else content
                )
            done = subprocess.run(
                [self.emulator / "run", *sorted(flash.glob("*")), "--", program],
                env=os.environ | {"PICO_UF2": str(self.image), "PICO_TIMEOUT": str(timeout)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
            )
        if done.returncode:
            raise PicoError(f"exit status {done.returncode}\n{done.stdout}{done.stderr}")
        return done.stdout

    def records(self, script: str, files: Files | None = None, timeout: int = 600) -> list[Any]:
        """Like `run`, for a script that prints one JSON object per line."""
        lines = self.run(script, files, timeout).splitlines()
        return [json.loads(line) for line in lines if line.startswith("{")]


def read_files(*paths: Path) -> dict[str, bytes]:
    """Files, and the contents of folders, as they would lie in the board's root."""
    files = {path.name: path.read_bytes() for path in paths if not path.is_dir()}
    for folder in paths:
        inside = (path for path in folder.rglob("*") if path.is_file())
        files |= {path.relative_to(folder).as_posix(): path.read_bytes() for path in inside}
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description="Run a script on an emulated Pico.")
    Pico.add_arguments(parser)
    parser.add_argument("script", type=Path)
    parser.add_argument("files", type=Path, nargs="*", help="copied to the board first")
    arguments = parser.parse_args()
    script = arguments.script.read_text(encoding="utf-8")
    print(Pico.from_arguments(arguments).run(script, read_files(*arguments.files)), end="")


if __name__ == "__main__":
    main()
