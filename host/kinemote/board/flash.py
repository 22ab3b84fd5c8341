"""Installing a model on a board, and proving that it computes there what it does here."""

from collections.abc import Callable
from dataclasses import dataclass

from kinemote.board import layout
from kinemote.board.choice import Choice, as_choice
from kinemote.board.firmware import app_files, radio_files
from kinemote.board.install import Update
from kinemote.board.link.ble_keys import Identity, remember
from kinemote.board.link.ble_setup import identity_file, identity_for
from kinemote.board.link.protocol import Line
from kinemote.board.link.session import Link
from kinemote.board.self_test import self_test
from kinemote.board.survey import Runtime, survey
from kinemote.support.boards.current import Current, estimate_current
from kinemote.support.boards.description import Board
from kinemote.support.errors import KinemoteError
from kinemote.support.progress import Progress, silent
lazy from kinemote.model.model import Model

FIRMWARE_RAM = 72 * 1024  # Besides the model and its window, with a screen and room to read ahead.
BLE_RAM = 24 * 1024  # The queue, and a second sampler for recording.
_GREETING_S = 30


@dataclass(frozen=True)
class Flashed:
    """`milliseconds` (the slowest known window) and `ram_bytes` were measured on the board.

    `greeted` is false only if the board's own main.py uses the model without Kinemote's loop.
    """

    board: Board
    runtime: Runtime
    windows_checked: int
    events_checked: int
    repetitions_checked: int
    milliseconds: float
    ram_bytes: int
    current: Current
    greeted: bool
    backup: str | None
    disarmed: bool
    ble_name: str | None = None


@dataclass(frozen=True)
class RadioFlashed:
    """A board that has no model, and records over Bluetooth."""

    board: Board
    backup: str | None
    disarmed: bool
    ble_name: str


def flash(
    model: Model,
    board: Choice | Board | str | None = None,
    port: str | None = None,
    progress: Progress = silent,
    *,
    battery: bool = False,
    ble: bool = False,
) -> Flashed:
    """Nothing on the board is replaced until the new model has passed its self-test there."""
    model.require_device()
    with Link(port) as link:
        runtime, board = survey(link, as_choice(board))
        files = app_files(model, board, runtime.arch, battery=battery, ble=ble)
        needed = model.ram_bytes + 2 * model.sensor.window * model.sensor.channels + FIRMWARE_RAM
        identity = None
        if ble:
            identity = _ble_identity(link, board)
            files[layout.BLE_IDENTITY] = identity_file(identity, board)
            needed += BLE_RAM
        if needed > runtime.free_ram:
            raise KinemoteError(
                f"The board has {runtime.free_ram // 1024} KB of RAM free, and this model needs "
                f"{needed // 1024} KB with the firmware. Train with a lower --max-bytes."
            )
        update = Update(link, board, files)
        update.stage(progress)
        tested = self_test(link, model)
        disarmed = _start(link, update, identity)
        if greeted := update.starts_kinemote:
            _await_greeting(link, lambda line: line.fields.get("model") == model.hash)
    sensor = model.sensor
    # A virtual board computes at its host's speed.
    model_ms = tested.milliseconds if runtime.arch != "x64" else model.milliseconds(board)
    current = estimate_current(
        board, sensor.channels, sensor.rate_hz, sensor.hop, model_ms, light_sleep=battery
    )
    return Flashed(
        board=board,
        runtime=runtime,
        windows_checked=tested.windows,
        events_checked=tested.events,
        repetitions_checked=tested.repetitions,
        milliseconds=tested.milliseconds,
        current=current,
        ram_bytes=tested.ram_bytes,
        greeted=greeted,
        backup=update.backup,
        disarmed=disarmed,
        ble_name=identity.name if identity else None,
    )


def flash_radio(
    board: Choice | Board | str | None = None,
    port: str | None = None,
    progress: Progress = silent,
) -> RadioFlashed:
    """Prepare a board that has no model yet for `record --ble`."""
    with Link(port) as link:
        runtime, board = survey(link, as_choice(board))
        files = radio_files(board, runtime.arch)
        identity = _ble_identity(link, board)
        update = Update(link, board, files | {layout.BLE_IDENTITY: identity_file(identity, board)})
        if layout.MODEL in update.present:
            raise KinemoteError(
                "The board has a model, which would stop working. Name its file, or another: "
                "kinemote flash MODEL --ble. The board can then record over Bluetooth too."
            )
        update.stage(progress)
        disarmed = _start(link, update, identity)
        _await_greeting(link, lambda line: line.fields.get("text", "").startswith("no model"))
    return RadioFlashed(board, update.backup, disarmed, identity.name)


def _ble_identity(link: Link, board: Board) -> Identity:
    size = link.call("listing").get(layout.BLE_IDENTITY)
    stored = link.read(layout.BLE_IDENTITY, size) if size else b""
    return identity_for(board, stored)


def _start(link: Link, update: Update, identity: Identity | None) -> bool:
    """Commit the update and restart the board. Return whether it had been armed to record."""
    if identity:
        remember(identity.model_copy(update={"port": link.port.name}))
    if armed := layout.PLAN in update.present:
        link.call("remove", [layout.PLAN])
    update.commit()
    link.restart()
    return armed


def _await_greeting(link: Link, is_greeting: Callable[[Line], bool]) -> None:
    for line in link.lines(_GREETING_S):
        if line.kind == "error" and line["text"].startswith("Bluetooth did not start"):
            raise KinemoteError(
                f"The firmware is installed, but {line['text']}. Check --board, and that the "
                "board has the MicroPython that micropython.org offers for it."
            )
        if is_greeting(line):
            return
    raise KinemoteError(
        "The firmware is installed, but the board did not start it. Check that boot.py returns and "
        f"that main.py reaches kinemote.start(). It printed: {link.reader.last_words()}"
    )
