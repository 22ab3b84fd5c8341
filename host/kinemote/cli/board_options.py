"""What the board commands share."""

import signal
from typing import Annotated

from typer import Option

from kinemote.cli.option_groups import option_group
lazy from kinemote.board.choice import Choice

type BoardChoice = Choice
"""For a command's parameter. Reading its signature would load the class, but not an alias."""

PortName = Annotated[
    str | None,
    Option(
        "--port",
        metavar="PORT",
        envvar="KINEMOTE_PORT",
        help="The serial port, if there are several.",
    ),
]
OverBle = Annotated[
    bool, Option("--ble", help="Use Bluetooth. --port is then the board's name, if needed.")
]
ClockError = Annotated[float, Option(help="The error of the simulated IMU's clock, in percent.")]


def _choice(
    board: Annotated[
        str | None,
        Option(
            "--board",
            metavar="NAME",
            help="A name from `kinemote boards`, or a TOML file. A board remembers it.",
        ),
    ] = None,
    imu: Annotated[
        str | None, Option(metavar="CHIP", help="Another IMU than the board's usual one.")
    ] = None,
    sda: Annotated[
        int | None, Option(metavar="GPIO", help="Another pin for the IMU's SDA.")
    ] = None,
    scl: Annotated[
        int | None, Option(metavar="GPIO", help="Another pin for the IMU's SCL.")
    ] = None,
    axes: Annotated[
        str | None,
        Option(
            metavar="X,Y,Z", help="The board's axes that lie along the model's x, y and z: y,-x,z"
        ),
    ] = None,
) -> BoardChoice:
    return Choice(board, imu, sda, scl, axes)


with_board = option_group("choice", _choice)
"""Gives a command the options that describe a board, in place of its parameter `choice`."""


def end_as_on_ctrl_c() -> None:
    """When killed, or when the terminal closes, a command still saves and restarts the board."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP, and nohup ignores it.
        if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):
            signal.signal(number, signal.default_int_handler)
