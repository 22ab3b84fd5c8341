"""The Bluetooth boards that this computer knows, in a folder that only its user can open."""

import contextlib
import secrets
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import BaseModel, Field, ValidationError

from kinemote.support.errors import KinemoteError
from kinemote.support.files import write_atomically

OWNER_ONLY = 0o600

_PRIVATE_FOLDER = 0o700
_KEY_BYTES = 9  # In hexadecimal and with a line end, it fits the 20 bytes that any write carries.


class Identity(BaseModel):
    """What a board advertises, and the key that admits a listener.

    `port` is the serial port that the board was last flashed on.
    """

    version: Literal[1] = 1
    name: str = Field(pattern=r"^Kinemote-[0-9A-F]{6}$")
    key: str = Field(pattern=r"^[0-9a-f]{18}$", repr=False)
    encrypted: bool
    port: str | None = None

    @classmethod
    def new(cls, *, encrypted: bool) -> Identity:
        name = f"Kinemote-{secrets.token_hex(3).upper()}"
        return cls(name=name, key=secrets.token_hex(_KEY_BYTES), encrypted=encrypted)


def folder() -> Path:
    return platformdirs.user_data_path("kinemote", appauthor=False) / "bluetooth"


def remember(identity: Identity) -> None:
    path = _private_folder() / f"{identity.name}.json"
    write_atomically(path, identity.model_dump_json(indent=1).encode())
    path.chmod(OWNER_ONLY)


def known() -> list[Identity]:
    """A damaged file is passed over: flashing the board again writes it anew."""
    identities = []
    for path in sorted(folder().glob("*.json")):
        with contextlib.suppress(OSError, ValidationError):
            identities.append(Identity.model_validate_json(path.read_bytes()))
    return identities


@contextlib.contextmanager
def virtual_radio() -> Iterator[socket.socket]:
    """A listening socket that `virtual_radios` lists while it is open."""
    # A socket's path may have only about 100 bytes, so the folder holds a link to it.
    with (
        tempfile.TemporaryDirectory(prefix="kinemote-") as scratch,
        socket.create_server(f"{scratch}/radio", family=socket.AF_UNIX) as server,
    ):
        link = _private_folder() / f"{Path(scratch).name}.radio"
        link.symlink_to(server.getsockname())
        try:
            yield server
        finally:
            link.unlink(missing_ok=True)


def virtual_radios() -> list[str]:
    """The sockets of the virtual boards that are running."""
    running = []
    for link in sorted(folder().glob("*.radio")):
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            try:
                probe.connect(path := str(link.resolve()))
            except FileNotFoundError, ConnectionRefusedError:
                link.unlink(missing_ok=True)  # Its board was killed.
                continue
            except BlockingIOError:
                pass  # Its board has the radio off, and others are waiting already.
        running.append(path)
    return running


def _private_folder() -> Path:
    path = folder()
    try:
        path.mkdir(_PRIVATE_FOLDER, parents=True, exist_ok=True)
        path.chmod(_PRIVATE_FOLDER)
    except OSError as error:
        raise KinemoteError(
            f"Cannot keep Bluetooth keys in {path}: {error.strerror}. Make that folder writable."
        ) from error
    return path
