"""Finding or installing the unix port of MicroPython."""

import asyncio
import functools
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import platformdirs
lazy import rattler

from kinemote.support.errors import KinemoteError

VERSION = "1.29"
_X64_MPY = 0x0B06  # .mpy version 6.3 with x64 machine code
# The unix port has a raw REPL from 1.27 on.
_PROBE = (
    "import sys, vfs; vfs.VfsLfs2; assert sys.implementation.version >= (1, 27)\n"
    "print(sys.implementation._mpy & 0x3FFF)"
)


class NoSimulatorError(KinemoteError):
    """There is no MicroPython that can run the firmware on this kind of computer."""


@functools.cache
def micropython() -> Path:
    """A `micropython` that can run the firmware: the one on PATH, else one in the cache."""
    on_path = shutil.which("micropython")
    if on_path and _suitable(Path(on_path)):
        return Path(on_path)
    subdir = _conda_platform()
    home = platformdirs.user_cache_path("kinemote") / f"micropython-{VERSION}"
    program = home / "bin" / "micropython"
    if not program.exists():
        _install(home, subdir)
    if not _suitable(program):
        raise KinemoteError(f"{program} does not run. Delete {home} and try again.")
    return program


def _suitable(program: Path) -> bool:
    try:
        probe = subprocess.run(
            [program, "-c", _PROBE], capture_output=True, stdin=subprocess.DEVNULL, timeout=60
        )
    except OSError, subprocess.TimeoutExpired:
        return False
    return probe.stdout.strip() == b"%d" % _X64_MPY


def _conda_platform() -> str:
    """MicroPython has no machine-code emitter for 64-bit ARM. Macs run the x64 build in Rosetta."""
    system, machine = platform.system(), platform.machine()
    if system == "Darwin":
        return "osx-64"
    if (system, machine) == ("Linux", "x86_64"):
        return "linux-64"
    remedy = "Run it under WSL." if system == "Windows" else "Use an x64 computer, or a real board."
    raise NoSimulatorError(
        f"The simulator needs MicroPython for x64 Linux or macOS, and this is {system} on "
        f"{machine}. {remedy}"
    )


def _install(home: Path, subdir: Any) -> None:
    """Install beside `home` and rename, so that of two racing processes one wins whole."""

    async def fetch(prefix: Path) -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"micropython {VERSION}.*"],
            platforms=[subdir, "noarch"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, show_progress=False)

    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
            draft = Path(scratch, "prefix")
            asyncio.run(fetch(draft))
            draft.rename(home)
    except Exception as error:  # py-rattler's exceptions share no other base class
        if not (home / "bin" / "micropython").exists():
            raise KinemoteError(
                f"Cannot install MicroPython {VERSION} from conda-forge: {error}. Check the "
                "network, or put an x64 `micropython` 1.27 or later on PATH."
            ) from error
