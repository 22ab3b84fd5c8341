"""Board descriptions: the built-in TOML files, or a user's own."""

import difflib
import re
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from kinemote.board.chips import IMUS, MCUS, Imu, Mcu
from kinemote.errors import KinemoteError


class Board(BaseModel):
    """One board with its IMU. docs/boards.md describes the fields."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    name: str
    title: str = ""
    mcu: str
    image: str = ""
    imu: str
    sda: int = Field(ge=0)
    scl: int = Field(ge=0)
    axes: str = "x,y,z"
    led: int | Literal["LED"] | None = None
    led_kind: Literal["high", "low", "rgb"] = "high"
    button: int | Literal["BOOTSEL"] | None = None
    power_hold: int | None = None
    note: str = ""

    @property
    def processor(self) -> Mcu:
        return MCUS[self.mcu]

    @property
    def sensor(self) -> Imu:
        return IMUS[self.imu]

    @property
    def arch(self) -> str:
        return self.processor.arch

    @property
    def clock_mhz(self) -> int:
        return self.processor.clock_mhz

    @property
    def bus(self) -> int:
        """The I2C controller. On the RP chips the pins decide it."""
        return self.sda >> 1 & 1 if self.processor.port == "rp2" else 0

    @property
    def axis_map(self) -> tuple[int, ...]:
        """For the model's x, y and z: the chip's axis, counted from 1, negative if reversed."""
        return _axis_map(self.axes)

    @field_validator("mcu", "imu")
    @classmethod
    def _known_chip(cls, value: str, field: Any) -> str:
        known = MCUS if field.field_name == "mcu" else IMUS
        key = re.sub(r"[ _-]", "", value.lower())
        if key not in known:
            raise ValueError(f"{value!r} is not one of {', '.join(known)}")
        return key

    @field_validator("axes")
    @classmethod
    def _rotation(cls, value: str) -> str:
        axes = re.sub(r"[ +]", "", value.lower())
        if not re.fullmatch(r"-?[xyz](,-?[xyz]){2}", axes) or not set(axes) >= set("xyz"):
            raise ValueError(f"{value!r} must name x, y and z once each, as in y,-x,z")
        x, y, z = _axis_map(axes)
        cyclic = (abs(y) - abs(x)) % 3 == 1
        if cyclic != (x * y * z > 0):
            raise ValueError(
                f"{value!r} is a mirror image, which no way of mounting gives; "
                "reverse one axis more or one fewer"
            )
        return axes

    @model_validator(mode="after")
    def _usable_pins(self) -> Self:
        used: dict[int, str] = {}
        for role in ("sda", "scl", "led", "button", "power_hold"):
            pin = getattr(self, role)
            if isinstance(pin, int):
                if not 0 <= pin < self.processor.pins:
                    raise ValueError(f"{role} = {pin}, but the {self.mcu} has no GPIO {pin}")
                if used.setdefault(pin, role) != role:
                    raise ValueError(f"{used[pin]} and {role} are both on GPIO {pin}")
        if self.processor.port == "rp2":
            if (self.sda % 4, self.scl % 4) != (2 * self.bus, 2 * self.bus + 1):
                raise ValueError(
                    f"the {self.mcu} has no I2C bus on sda = {self.sda}, "
                    f"scl = {self.scl}; bus 0 has SDA on GPIO 0, 4, 8, ... and bus 1 on 2, 6, "
                    "10, ..., with SCL one higher"
                )
        elif self.button == "BOOTSEL":
            raise ValueError(f"the {self.mcu} has no BOOTSEL button; give a GPIO number")
        if self.mcu == "esp32" and max(self.sda, self.scl) >= 34:
            raise ValueError("GPIO 34 to 39 of the esp32 are inputs only and cannot carry I2C")
        return self


def _axis_map(axes: str) -> tuple[int, ...]:
    return tuple(("xyz".index(a[-1]) + 1) * (-1 if "-" in a else 1) for a in axes.split(","))


def board_names() -> list[str]:
    entries = (entry.name for entry in files("kinemote_boards").iterdir())
    return sorted(name.removesuffix(".toml") for name in entries if name.endswith(".toml"))


class _Stored(BaseModel):
    """What a board remembers about itself."""

    version: Literal[1] = 1
    board: Board


def to_stored(board: Board) -> bytes:
    return _Stored(board=board).model_dump_json().encode()


def from_stored(content: bytes) -> Board:
    return _Stored.model_validate_json(content).board


def load_board(name_or_path: str | Path) -> Board:
    """Load a built-in board or a TOML file."""
    name, text = _board_text(str(name_or_path))
    try:
        return _validated({"name": name, **tomllib.loads(text)}, name_or_path)
    except tomllib.TOMLDecodeError as error:
        raise KinemoteError(f"{name_or_path} is not valid TOML: {error}.") from error


def with_changes(board: Board, **changes: str | int | None) -> Board:
    """The board with other pins, IMU or axes. A change of None is no change."""
    given = {key: value for key, value in changes.items() if value is not None}
    return _validated(board.model_dump() | given, board.name)


def _validated(fields: dict[str, Any], origin: str | Path) -> Board:
    try:
        return Board.model_validate(fields)
    except ValidationError as error:
        faults = (
            ": ".join([*map(str, fault["loc"][:1]), fault["msg"].removeprefix("Value error, ")])
            for fault in error.errors()
        )
        raise KinemoteError(f"Board {origin}: {'; '.join(faults)}.") from error


def _board_text(given: str) -> tuple[str, str]:
    names = board_names()
    if (name := given.strip().lower()) in names:
        return name, (files("kinemote_boards") / f"{name}.toml").read_text(encoding="utf-8")
    path = Path(given)
    try:
        if path.suffix.lower() == ".toml" or path.is_file():
            return path.stem, path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise KinemoteError(f"Cannot read the board file {given}: {error.strerror}.") from error
    close = difflib.get_close_matches(name, names, n=1)
    raise KinemoteError(
        f"There is no board named {given!r}."
        + (f" Did you mean {close[0]}?" if close else "")
        + f" Give a TOML file or one of: {', '.join(names)}."
    )


def as_board(board: Board | str | Path) -> Board:
    return board if isinstance(board, Board) else load_board(board)
