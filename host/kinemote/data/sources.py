"""The files of DATA, be it one file, a folder or a zip."""

import fnmatch
import io
import lzma
import os
import re
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath

lazy from bs4 import UnicodeDammit

from kinemote.data import limits
from kinemote.support.errors import KinemoteError

_ZIP_DEPTH = 2
_SMALL_ZIP_BYTES = 2**24  # Up to this size, a zip may expand by any factor.
_DIGITS = 20
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


@dataclass(frozen=True, eq=False)
class Source:
    """A file and its name within DATA. A zip inside DATA counts as a folder."""

    name: str
    size: int
    load: Callable[[], bytes]

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    def read(self) -> bytes:
        if self.size > limits.FILE_BYTES:
            raise KinemoteError(
                f"{self.name} holds {self.size:,} bytes; the limit for one file is "
                f"{limits.FILE_BYTES:,}. Split it into several files."
            )
        try:
            return self.load()
        except _DAMAGE as error:
            raise _unreadable(self.name, error) from error

    def text(self) -> bytes:
        """Return the file as UTF-8, be it that, UTF-16 or Windows-1252."""
        data = self.read()
        data = data.rstrip(b"\xff").ljust(len(data), b"\0")  # Erased flash was never written.
        if data.isascii():
            return data
        text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
        return (text.unicode_markup or "").encode(errors="replace")

    def member(self, name: str, data: bytes) -> Source:
        """Return a part of this file, such as a sheet, as a file inside a folder."""
        return Source(f"{self.name}/{name.replace('/', '_')}", len(data), lambda: data)


def find_sources(data: Path) -> list[Source]:
    """List the files in natural order (take2 before take10), without hidden ones."""
    sources = []
    try:
        for source in _walk(data):
            sources.append(source)
            if len(sources) > limits.FILES:
                raise KinemoteError(
                    f"{data} holds more than {limits.FILES:,} files. "
                    "Name the folder that holds just the recordings."
                )
    except OSError as error:
        raise _unreadable(error.filename or str(data), error) from error
    return sorted(sources, key=lambda source: (natural_order(source.name), source.name))


def file_source(path: Path, name: str) -> Source:
    try:
        return Source(name, path.stat().st_size, path.read_bytes)
    except OSError as error:
        raise _unreadable(str(path), error) from error


def matching(sources: Sequence[Source], glob: str) -> set[Source]:
    """Return the files whose name, path or folder matches, whatever the case."""
    pattern = glob.replace("\\", "/").removeprefix("./").strip("/").casefold()
    depth = pattern.count("/") + 1

    def matches(source: Source) -> bool:
        parts = source.name.casefold().split("/")
        runs = ("/".join(parts[at : at + depth]) for at in range(len(parts)))
        return any(fnmatch.fnmatchcase(text, pattern) for text in (*runs, "/".join(parts)))

    return set(filter(matches, sources))


def check_expansion(name: str, packed: int, members: list[zipfile.ZipInfo]) -> None:
    size = sum(member.file_size for member in members)
    if size > min(limits.ZIP_BYTES, max(packed * limits.ZIP_EXPANSION, _SMALL_ZIP_BYTES)):
        raise KinemoteError(
            f"{name} expands from {packed:,} to {size:,} bytes; the limits are "
            f"{limits.ZIP_EXPANSION} times and {limits.ZIP_BYTES:,} bytes. "
            "If you trust it, unpack it and name the folder."
        )


def natural_order(text: str) -> list[str]:
    return [part.zfill(_DIGITS) if part.isdigit() else part for part in re.split(r"(\d+)", text)]


class _Archives:
    """Keeps the zip in use open, and no other: a folder may hold thousands."""

    def __init__(self) -> None:
        self.open = lru_cache(maxsize=1)(zipfile.ZipFile)
        self.lock = threading.Lock()

    def extract(self, file: Path | io.BytesIO, member: zipfile.ZipInfo) -> bytes:
        with self.lock, self.open(file).open(member) as stream:
            return stream.read(member.file_size)


def _walk(data: Path) -> Iterator[Source]:
    archives = _Archives()
    if not data.is_dir():
        source = file_source(data, data.name)
        yield from _unzip(archives, data, data.name, "", 1) if _is_zip(data.name) else [source]
        return
    visited = {data.resolve()}
    for folder, folders, files in os.walk(data, onerror=_raise, followlinks=True):
        # Links to folders are followed, each folder once, so that a loop ends.
        targets = {Path(folder, name).resolve(): name for name in sorted(folders, reverse=True)}
        folders[:] = sorted(n for t, n in targets.items() if t not in visited and not _hidden(n))
        visited.update(targets)
        for path in (Path(folder, name) for name in files if not _hidden(name)):
            name = path.relative_to(data).as_posix()
            if _is_zip(name):
                yield from _unzip(archives, path, name, name + "/", 1)
            elif path.is_file() or not path.exists():
                yield file_source(path, name)


def _unzip(
    archives: _Archives, file: Path | io.BytesIO, name: str, prefix: str, depth: int
) -> Iterator[Source]:
    try:
        members = archives.open(file).infolist()
    except _DAMAGE as error:
        raise _unreadable(name, error) from error
    packed = file.stat().st_size if isinstance(file, Path) else file.getbuffer().nbytes
    check_expansion(name, packed, members)
    for member in members:
        parts = member.filename.replace("\\", "/").split("/")
        if not parts[-1] or any(_hidden(part) for part in parts if part != "."):
            continue
        inner = prefix + "/".join(part for part in parts if part not in ("", "."))
        source = Source(inner, member.file_size, partial(archives.extract, file, member))
        if _is_zip(inner) and depth < _ZIP_DEPTH:
            yield from _unzip(archives, io.BytesIO(source.read()), inner, inner + "/", depth + 1)
        else:
            yield source


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "__pycache__")


def _raise(error: OSError) -> None:
    raise error


def _unreadable(name: str, error: Exception) -> KinemoteError:
    if isinstance(error, OSError) and error.strerror:
        return KinemoteError(f"Cannot read {name}: {error.strerror}. Check the path.")
    return KinemoteError(f"Cannot read {name}: {error}. Export or download it again.")
