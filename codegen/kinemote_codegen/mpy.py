"""Compiling MicroPython source with mpy-cross."""

import subprocess
import tempfile
from pathlib import Path

import mpy_cross


class CompileError(Exception):
    """mpy-cross refused the source."""


def compile_mpy(source: str, name: str, arch: str) -> bytes:
    """Compile `source` for `arch`. Tracebacks on the board call it `name`."""
    with tempfile.TemporaryDirectory() as folder:
        text, compiled = Path(folder, "module.py"), Path(folder, "module.mpy")
        text.write_text(source, encoding="utf-8")
        process = mpy_cross.run(
            f"-march={arch}",
            *("-X", "heapsize=16000000", "-s", name, "-o", str(compiled), str(text)),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        output, _ = process.communicate()
        # Some emitters print their error and still exit with success.
        if process.returncode or output:
            raise CompileError(f"{name} for {arch}: {output.decode(errors='replace').strip()}")
        return compiled.read_bytes()
