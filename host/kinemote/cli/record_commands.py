"""Commands that get data from a board: record and pull."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from kinemote.cli import board_options as opt
from kinemote.cli.board_options import BoardChoice
from kinemote.cli.options import Json
from kinemote.cli.output import note, print_json, progress_bars
from kinemote.support.errors import KinemoteError
from kinemote.support.text import printable
lazy from kinemote.board.link import arming, cutting
lazy from kinemote.board.link.arming import Armed
lazy from kinemote.board.link.pull import pull
lazy from kinemote.board.link.record import Recorded, record
lazy from kinemote.board.survey import remarks
lazy from kinemote.cli.board_views import signal_view, workout_lines

app = typer.Typer()

_RECORDINGS = Path("recordings")
_CONTENTS = {
    "sets": "each set, with its count",
    "events": "each event, with its time",
    "raw": "not wholly understood, so copied as it is",
}
_RESTFUL = ("rest", "idle", "still", "sit", "stand", "lay", "lying", "none", "other")


@app.command("record")
@opt.with_board
def record_command(
    *,
    label: Annotated[
        list[str], Option(help="The activity. With --gestures or --arm, a list: walk,run,rest")
    ],
    subject: Annotated[str, Option(help="Who is wearing the board.")],
    out: Annotated[Path, Option("-o", "--out", help="A folder, or a new .csv file.")] = _RECORDINGS,
    seconds: Annotated[
        float | None, Option(help="A take's length. Without it, Ctrl-C or the button ends it.")
    ] = None,
    gestures: Annotated[
        int | None,
        Option(metavar="N", help="Ask for each label N times, and cut out each gesture."),
    ] = None,
    count: Annotated[
        str | None,
        Option(metavar="N", help="The repetitions or steps that you will do. With --arm, a list."),
    ] = None,
    countdown: Annotated[int, Option(min=0, max=600, help="Seconds before it starts.")] = 3,
    ble: opt.OverBle = False,
    arm: Annotated[
        bool, Option("--arm", help="Record to the board's flash, off the cable.")
    ] = False,
    timer: Annotated[
        bool, Option("--timer", help="As --arm, with takes started by a timer, not the button.")
    ] = False,
    pause: Annotated[
        float | None,
        Option(help="Seconds before each timed take (20), or of stillness after a gesture (0.7)."),
    ] = None,
    rate: Annotated[int, Option(help="Samples per second.")] = 50,
    choice: BoardChoice,
    port: opt.PortName = None,
    json: Json = False,
) -> None:
    """Record labelled motion from a board. It needs no model."""
    opt.end_as_on_ctrl_c()
    labels, counts = label, _counts(count)
    if arm or timer or gestures:
        labels = [name.strip() for names in label for name in names.split(",")]
    elif "," in labels[0]:
        note(f"{labels[0]!r} is one label. Commas part labels only with --arm or --gestures.")
    if arm or timer:
        if ble or gestures is not None:
            raise KinemoteError("An armed board records alone. Leave out --ble and --gestures.")
        pause = arming.TIMER_PAUSE_S if pause is None else pause
        armed = arming.arm(
            labels,
            subject,
            seconds=seconds,
            counts=counts,
            timer=timer,
            pause_s=pause,
            rate_hz=rate,
            board=choice,
            port=port,
        )
        _tell_armed(armed, labels, pause, json)
        _ask_for_rest(labels, counted=any(counts))
        return
    if len(counts) > 1:
        raise KinemoteError("A take has one --count. For a list, add --arm.")
    true_count = counts[0] if counts else None
    with signal_view(*_instructions(labels[0], seconds, true_count, gestures)) as view:
        done = record(
            labels,
            subject,
            out,
            seconds=seconds,
            count=true_count,
            gestures=gestures,
            pause_s=cutting.PAUSE_S if pause is None else pause,
            countdown_s=countdown,
            rate_hz=rate,
            board=choice,
            port=port,
            ble=ble,
            show=view.show,
            prompt=view.prompt,
            tell=note,
        )
    _tell_recorded(done, labels, true_count, json)
    if not gestures:
        earlier = [path.name for path in done.path.parent.glob("*.csv")]
        _ask_for_rest([*labels, *earlier], counted=any(counts))


@app.command("pull")
def pull_command(
    out: Annotated[
        Path, Option("-o", "--out", metavar="DIR", help="The folder for recordings.")
    ] = _RECORDINGS,
    logs: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder for activity logs. By default, logs beside DIR."),
    ] = None,
    delete: Annotated[
        bool, Option("--delete", help="Delete each file from the board once its copy is verified.")
    ] = False,
    port: opt.PortName = None,
    json: Json = False,
) -> None:
    """Fetch recordings and the activity log from a board, and sum up the log."""
    opt.end_as_on_ctrl_c()
    with progress_bars() as progress:
        pulled = pull(out, logs or out.parent / "logs", port, delete=delete, progress=progress)
    for text in (*pulled.notes, *pulled.damage):
        note(text)
    summary = pulled.log.summary()
    if json:
        files = [file._asdict() | {"path": str(file.path)} for file in pulled.files]
        print_json({"files": files, "damage": pulled.damage, "workout": summary})
        return
    for path, kind, label, seconds in pulled.files:
        content = f"{seconds:.0f} s of {label or 'activity log'}" if seconds else _CONTENTS[kind]
        print(printable(f"{path}: {content}"))
    if lines := workout_lines(summary):
        print("\nIn the log:", *lines, sep="\n")
    if not pulled.files:
        print("The board holds no recordings and no activity log.")


def _counts(text: str | None) -> list[int | None]:
    """The numbers of --count, with None for a take that is not counted."""
    try:
        return [] if text is None else [int(number) or None for number in text.split(",")]
    except ValueError:
        raise KinemoteError(f"--count takes whole numbers, not {text!r}.") from None


def _instructions(
    label: str, seconds: float | None, count: int | None, gestures: int | None
) -> tuple[str, str]:
    """What to do during the countdown, and after it."""
    if gestures:
        return "Hold still", "Hold still"
    if count:
        ending = f"within {seconds:g} s" if seconds else "and then press Ctrl-C"
        return "Get into position, and wait", f"Do {count} of {label} now, {ending}"
    ending = f"for {seconds:g} s" if seconds else "until Ctrl-C"
    return f"Start {label} now", f"Recording {label} {ending}"


def _tell_recorded(done: Recorded, labels: list[str], count: int | None, json: bool) -> None:
    content = f"{done.seconds:.1f} s of {labels[0]}"
    if done.gestures is not None:
        content = f"{done.gestures} gestures ({', '.join(labels)}) in {done.seconds:.1f} s"
    elif count:
        content += f", with its count of {count}," if done.count else ", without its count,"
    saved = f"Saved {content} to {done.path}."
    if done.lost_samples:
        note(f"{done.lost_samples} samples were lost on the way; the recording shows the gaps.")
    if done.cut_short:
        raise KinemoteError(f"{done.cut_short}\n{saved}")
    if json:
        figures = ("seconds", "lost_samples", "gestures", "count")
        print_json({"path": str(done.path)} | {name: getattr(done, name) for name in figures})
    else:
        print(printable(saved))


def _tell_armed(armed: Armed, labels: list[str], pause: float, json: bool) -> None:
    for remark in remarks(armed.board):
        note(remark)
    if armed.backup:
        note(f"The board's own main.py is now {armed.backup}.")
    if json:
        print_json({"labels": labels, "timer": armed.timer, "room_minutes": armed.room_minutes})
        return
    print(f"The board is armed, with room for {armed.room_minutes:.0f} minutes. Put it on battery.")
    for number, name in enumerate(labels, 1):
        print(printable(f"  take {number}: {name}"))
    if armed.timer:
        print(f"Each take starts after {pause:g} s; the first counts from now or from power-up.")
    else:
        button = "BOOTSEL" if armed.board.button == "BOOTSEL" else "the button"
        print(f"Press {button} to start a take, and again to end it.")
    if armed.board.screen:
        print("The screen shows the next label, and the time left.")
    elif armed.board.led is not None:
        print("The LED blinks the number of the next take, and stays lit during one.")
    print("Afterwards, run kinemote pull.")


def _ask_for_rest(names: list[str], *, counted: bool) -> None:
    if not any(name.lower().startswith(_RESTFUL) for name in names):
        label = "other" if counted else "rest"  # train --count all leaves that class out.
        note(
            f"Record rest as well (--label {label}), so that doing nothing has a class of its own."
        )
