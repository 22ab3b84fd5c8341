"""Commands that turn a model into firmware: build, simulate and flash."""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from kinemote.cli import board_options as opt
from kinemote.cli.board_options import BoardChoice
from kinemote.cli.options import Data, Json, ModelFile, Reading, with_reading
from kinemote.cli.output import note, print_json, progress_bars
from kinemote.support.errors import KinemoteError
from kinemote.support.text import printable
lazy from kinemote.board import layout
lazy from kinemote.board.build import build
lazy from kinemote.board.flash import Flashed, RadioFlashed, flash, flash_radio
lazy from kinemote.board.image import install_image
lazy from kinemote.board.link.ble_setup import encrypts
lazy from kinemote.board.parts import fitted
lazy from kinemote.board.survey import remapping
lazy from kinemote.data import Dataset
lazy from kinemote.evaluation.prediction import open_for
lazy from kinemote.model.model import load
lazy from kinemote.simulator import simulate
lazy from kinemote.support.boards.description import Board

app = typer.Typer()

Battery = Annotated[
    bool, Option("--battery", help="Light-sleep between readings while no computer is attached.")
]
Ble = Annotated[bool, Option("--ble", help="Send lines and samples over Bluetooth too.")]


@app.command("build")
@opt.with_board
def build_command(
    model_file: ModelFile,
    *,
    choice: BoardChoice,
    out: Annotated[Path, Option("-o", "--out", metavar="DIR", help="The folder to write.")],
    source: Annotated[
        Path | None, Option(metavar="DIR", help="Also write readable source, here.")
    ] = None,
    battery: Battery = False,
    ble: Ble = False,
    json: Json = False,
) -> None:
    """Write the files that go on a board."""
    target = choice.board()
    model = load(model_file)
    sizes = build(model, target, out, source, battery=battery, ble=ble)
    if ble:
        note(f"{out / layout.BLE_IDENTITY} holds the board's Bluetooth key. Keep it private.")
    radio = _radio_facts(target) if ble else {}
    if json:
        print_json(
            {"board": target.name, "arch": target.arch, "model": model.hash, "files": sizes} | radio
        )
        return
    for path, size in sorted(sizes.items()):
        print(f"{size:>7,}  {path}")
    print(printable(f"{sum(sizes.values()):>7,}  bytes for {target.name} ({target.arch}) in {out}"))


@app.command("simulate")
@opt.with_board
@with_reading
def simulate_command(
    model_file: ModelFile,
    data: Data,
    *,
    choice: BoardChoice,
    clock_error: opt.ClockError = 0,
    reading: Reading,
    json: Json = False,
) -> None:
    """Run the firmware on recordings, and compare each window with the host."""
    target = choice.board(default="pico")
    model = load(model_file)
    model.require_device()
    with progress_bars() as progress:
        dataset = open_for(model, data, replace(reading, needs_labels=False), progress)
        assert isinstance(dataset, Dataset)  # A model for a device takes nothing else.
        for text in dataset.notes:
            note(text)
        result = simulate(
            model, dataset.recordings, target, clock_error=clock_error / 100, progress=progress
        )
    labels = Counter(prediction.label for prediction in result.predictions)
    if json:
        figures: tuple[str, ...] = (
            "windows",
            "mismatches",
            "heap_bytes_per_window",
            "agreement",
            "exact",
        )
        figures += ("events", "repetitions")
        print_json({name: getattr(result, name) for name in figures} | {"labels": labels})
    else:
        print(
            printable(f"Ran the firmware for {target.name} on a simulated {target.sensor.title}.")
        )
        print(f"Windows: {result.windows:,}")
        print(f"Windows that differ from the host: {result.mismatches:,}")
        print(f"Heap allocated per window: {result.heap_bytes_per_window} B")
        if not result.exact:
            print(f"Same label as predict, after the chip's rate and scale: {result.agreement:.1%}")
        for label, count in labels.most_common():
            print(f"{count:>9,}  {printable(label)}")
        if model.events:
            print(f"Events fired: {result.events.total():,}")
        if model.counted:
            print(f"Repetitions counted: {result.repetitions.total():,}")
    if result.mismatches:
        raise KinemoteError("The firmware and the host disagree. Please report this as a bug.")


@app.command("flash")
@opt.with_board
def flash_command(
    model_file: Annotated[
        Path | None,
        Argument(metavar="MODEL", help="A model file. With --ble, none prepares for record --ble."),
    ] = None,
    *,
    choice: BoardChoice,
    port: opt.PortName = None,
    battery: Battery = False,
    ble: Ble = False,
    image: Annotated[
        Path | None, Option(metavar="FILE", help="Install this MicroPython .uf2 or .bin first.")
    ] = None,
    erase: Annotated[
        bool, Option("--erase", help="With --image, also erase every file on the board.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="Install the image without asking.")] = False,
    json: Json = False,
) -> None:
    """Install a model on a board, test it there, and start it."""
    opt.end_as_on_ctrl_c()
    if not (model_file or (ble and not battery)):
        raise KinemoteError(
            "Name the model to install: kinemote flash MODEL. Only --ble, without --battery, "
            "needs none."
        )
    named = choice.named()
    if model := load(model_file) if model_file else None:
        model.require_device()
    if named:
        fitted(named, battery=battery, ble=ble)  # It refuses before anything is installed.
    if erase and not image:
        raise KinemoteError("--erase needs --image.")
    if image:
        if not named:
            raise KinemoteError("--image needs --board.")
        port = install_image(image, named, port, lambda ask: yes or _confirm(ask), erase=erase)
    if not model:
        _flash_radio(choice, port, json)
        return
    with progress_bars() as progress:
        done = flash(model, choice, port, progress, battery=battery, ble=ble)
    _note_changes(done)
    if not done.greeted:
        note("The board's own main.py imports kinemote_model, and has been left in charge.")
    radio = _radio_facts(done.board) if ble else {}
    if json:
        figures: tuple[str, ...]
        figures = ("windows_checked", "milliseconds", "ram_bytes", "greeted", "backup")
        figures += ("events_checked", "repetitions_checked", "ble_name")
        print_json(
            {"model": model.hash, "board": done.board.name, "imu": done.board.imu}
            | {"micropython": done.runtime.version, "arch": done.runtime.arch}
            | {"battery": battery, "estimated_ma": round(done.current.total_ma, 2)}
            | {name: getattr(done, name) for name in figures}
            | radio
        )
        return
    print(
        printable(
            f"Model {model.hash} is {'running' if done.greeted else 'installed'} on "
            f"{done.board.name} ({done.board.sensor.title}, MicroPython {done.runtime.version}, "
            f"{done.runtime.arch})."
        )
    )
    print(f"Self-test: all {done.windows_checked} windows match the host.")
    if model.events:
        print(f"Events that fired in them: {done.events_checked}.")
    if model.counted:
        print(f"Repetitions counted in them: {done.repetitions_checked}.")
    print(f"Measured: {done.milliseconds:.2f} ms per window, {done.ram_bytes:,} bytes of RAM.")
    print(
        f"Estimated current{' off the cable' if battery else ''}: {done.current.total_ma:.1f} mA "
        f"(processor {done.current.processor_ma:.1f}, IMU {done.current.imu_ma:.1f})."
    )
    if battery:
        print("To get back in, plug it in and reset it: it then stays awake for 30 s.")
    if done.ble_name:
        print("That leaves out the radio, which can draw more than all the rest.")
        print(f"On Bluetooth the board is {done.ble_name}. Try kinemote monitor --ble.")


def _flash_radio(choice: BoardChoice, port: str | None, json: bool) -> None:
    with progress_bars() as progress:
        done = flash_radio(choice, port, progress)
    _note_changes(done)
    radio = _radio_facts(done.board)
    if json:
        print_json(
            {"board": done.board.name, "backup": done.backup, "ble_name": done.ble_name} | radio
        )
    else:
        print(f"On Bluetooth the board is {done.ble_name}. It is ready for kinemote record --ble.")


def _radio_facts(board: Board) -> dict[str, bool]:
    """What --json says of the radio. A board that cannot encrypt gets a note too."""
    if not encrypts(board):
        note(
            f"MicroPython for {board.name} cannot encrypt, so someone who listens in with a "
            "Bluetooth sniffer can read the lines and the key. ESP32 boards can encrypt."
        )
    return {"encrypted": encrypts(board)}


def _note_changes(done: Flashed | RadioFlashed) -> None:
    if done.backup:
        note(f"The board's own main.py is now {done.backup}.")
    if remark := remapping(done.board):
        note(remark)
    if done.board.usb_drive:
        note("Replug the board before you open its USB drive: this computer's view of it is stale.")
    if done.disarmed:
        note("The board was armed to record, and no longer is. Its takes are still on it.")


def _confirm(question: str) -> bool:
    try:
        return typer.confirm(printable(question), err=True)
    except typer.Abort:
        if sys.stdin.isatty():
            raise
        raise KinemoteError("Nobody confirmed installing the image. Add --yes.") from None
