"""Commands that look at a board."""

import contextlib
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from kinemote.cli import board_options as opt
from kinemote.cli import firmware_commands, record_commands, virtual_board_command
from kinemote.cli.board_options import BoardChoice
from kinemote.cli.options import Json
from kinemote.cli.output import note, print_json
from kinemote.support.errors import KinemoteError
from kinemote.support.text import printable
lazy from kinemote.board.doctor import doctor
lazy from kinemote.board.link.channel import Notice
lazy from kinemote.board.link.monitor import WINDOW_KINDS, Tally, monitor
lazy from kinemote.board.link.monitor_log import MonitorLog
lazy from kinemote.cli.monitor_view import report_view
lazy from kinemote.support.boards.loading import board_names, load_board

app = typer.Typer()
app.add_typer(firmware_commands.app)
app.add_typer(record_commands.app)
app.add_typer(virtual_board_command.app)


@app.command("monitor")
def monitor_command(
    port: opt.PortName = None,
    ble: opt.OverBle = False,
    count: Annotated[int | None, Option(min=1, help="Stop after this many predictions.")] = None,
    events: Annotated[
        bool,
        Option("--events", help="Leave out activities; --count then counts events and sets."),
    ] = False,
    log: Annotated[
        Path | None, Option("--log", "--csv", metavar="FILE", help="Add predictions to a CSV file.")
    ] = None,
    timeout: Annotated[
        float | None, Option(min=0.1, help="Give up after this many seconds without a prediction.")
    ] = None,
    json: Json = False,
) -> None:
    """Watch a board's activities, events and counts. Ctrl-C ends it."""
    opt.end_as_on_ctrl_c()
    tally, kept, counted = Tally(), log and MonitorLog(log), 0
    counted_kinds = ("event", "set") if events else WINDOW_KINDS
    with (
        report_view(tally, json=json, activities=not events) as show,
        contextlib.suppress(KeyboardInterrupt),
        contextlib.closing(monitor(port, tally, timeout, ble=ble)) as reports,
    ):
        for report in reports:
            if isinstance(report, Notice):
                note(report.text)
                continue
            if events and tally.only_activities:
                raise KinemoteError(
                    "The board's model has no events and counts nothing. Leave out --events, or "
                    "train with --events or --count."
                )
            time = datetime.now().astimezone().isoformat(timespec="milliseconds")
            if kept and not (events and report.kind == "activity"):
                kept.add(time, report)
            show(time, report)
            if report.kind in counted_kinds and (counted := counted + 1) == count:
                break
    if tally.lost_lines:
        note(f"{tally.lost_lines} of the board's lines were lost on the way.")


@app.command("doctor")
@opt.with_board
def doctor_command(choice: BoardChoice, port: opt.PortName = None, json: Json = False) -> None:
    """Check a board, from the port to the sensor. Lay it still first."""
    opt.end_as_on_ctrl_c()
    checks = []
    facts: dict[str, object] = {}
    for check in doctor(choice, port, facts):
        checks.append(check._asdict())
        if not json:
            detail = printable(check.detail.replace("\n", " "))
            print(f"{'ok' if check.ok else 'FAIL':<5}{check.name:<13}{detail}", flush=True)
    if json:
        print_json({"ok": check.ok, "checks": checks, **facts})
    sys.exit(0 if check.ok else 1)


@app.command()
def boards(json: Json = False) -> None:
    """List the built-in boards and their wiring."""
    known = [load_board(name) for name in board_names()]
    if json:
        print_json({"boards": [board.model_dump() | {"arch": board.arch} for board in known]})
        return
    row = "{:<35}{:<10}{:<10}{:<5}{:<5}{:<5}{}".format
    print(row("Board", "MCU", "IMU", "SDA", "SCL", "LED", "Button"))
    for board in known:
        pins = (board.sda, board.scl, board.led, board.button)
        print(
            row(board.name, board.mcu, board.sensor.title, *("-" if p is None else p for p in pins))
        )
    print()
    for board in known:
        if board.note:
            print(f"{board.name}: {board.note}")
