"""Writing a board's files into a folder."""

from collections.abc import Mapping
from pathlib import Path

from kinemote.board import layout
from kinemote.board.firmware import (
    app_sources,
    compile_all,
    is_stale,
    refuse_shadows,
    uses_kinemote,
)
from kinemote.board.link.ble_keys import OWNER_ONLY, remember
from kinemote.board.link.ble_setup import identity_file, identity_for
from kinemote.support.boards.description import Board
from kinemote.support.boards.loading import as_board
from kinemote.support.errors import KinemoteError
from kinemote.support.files import write_atomically
lazy from kinemote.model.model import Model


def build(
    model: Model,
    board: Board | str,
    out_dir: Path | str,
    source_dir: Path | str | None = None,
    *,
    battery: bool = False,
    ble: bool = False,
) -> dict[str, int]:
    """Write the files that go on the board, and return their sizes by path.

    `source_dir` receives the same modules as readable source. An earlier build is replaced, but
    a main.py that the user wrote never is. With `battery` the board light-sleeps between reads of
    the sensor; with `ble` it sends its lines over Bluetooth too.
    """
    board, out = as_board(board), Path(out_dir)
    sources = app_sources(model, board, board.arch, battery=battery, ble=ble)
    compiled = compile_all(sources, board.arch)
    folders = {out: compiled}
    if source_dir is not None:
        if Path(source_dir).resolve().is_relative_to(out.resolve()):
            raise KinemoteError(
                f"{out} is for the files that go on the board, where source would hide the "
                "compiled modules. Give --source a folder outside it."
            )
        folders[Path(source_dir)] = {path: text.encode() for path, text in sources.items()}
    try:
        if ble:
            compiled[layout.BLE_IDENTITY] = _ble_identity(board, out)
        refuse_shadows(compiled, [path for path in sources if (out / path).exists()], out)
        plans = {folder: _sparing_main(folder, files) for folder, files in folders.items()}
        for folder, files in plans.items():
            _write(folder, files)
        if ble:
            (out / layout.BLE_IDENTITY).chmod(OWNER_ONLY)
    except OSError as error:
        raise KinemoteError(f"Cannot use {error.filename}: {error.strerror}.") from error
    return {path: len(content) for path, content in plans[out].items()}


def _ble_identity(board: Board, out: Path) -> bytes:
    earlier = out / layout.BLE_IDENTITY
    stored = earlier.read_bytes() if earlier.exists() else b""
    identity = identity_for(board, stored)
    remember(identity)
    return identity_file(identity, board)


def _sparing_main(folder: Path, files: Mapping[str, bytes]) -> Mapping[str, bytes]:
    main = folder / layout.MAIN
    if not main.exists():
        return files
    if not uses_kinemote(content := main.read_bytes()):
        raise KinemoteError(
            f"{main} is not Kinemote's and would be overwritten. Choose another folder, or add "
            "`import kinemote; kinemote.start()` to it."
        )
    return {**files, layout.MAIN: content}


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for path, content in files.items():
        write_atomically(folder / path, content)
    for file in (folder / layout.APP).iterdir():
        if file.is_file() and is_stale(file.relative_to(folder).as_posix(), files):
            file.unlink()
