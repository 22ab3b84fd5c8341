"""The files that go on a board, as source and compiled."""

import functools
import math
import re
from collections.abc import Container, Iterable, Mapping
from importlib.resources import files
from typing import Any

from kinemote.board import layout
from kinemote.board.link.protocol import quote
from kinemote.board.parts import fitted
from kinemote.data.sensor import SensorSpec
from kinemote.support.boards.blobs import BLOBS
from kinemote.support.boards.description import Board
from kinemote.support.boards.settings import power_settings
from kinemote.support.errors import KinemoteError
from kinemote_codegen.mpy import compile_mpy
lazy from kinemote.model.model import Model

LOG_BYTES = 64 * 1024
LABEL_BYTES = 1000

_NATIVE = "@micropython.native"
_EVERY_WINDOW_S = 0.5  # At a shorter hop, the activity is printed and logged about once a second.
# The register that shows the number of the latest USB frame, and the lowest bit of that number.
_USB_FRAME = {
    "rp2040": (0x50110048, 0),
    "rp2350": (0x50110048, 0),
    "esp32s3": (0x60080808, 8),
    "esp32c3": (0x60043024, 0),
    "esp32c6": (0x6000F024, 0),
}
# The last hardware timer of an ESP32, as programs tend to take the first. Others have virtual ones.
_TIMER = {"esp32": 3, "esp32s3": 3, "esp32c3": 1, "esp32c6": 1}

_compile = functools.lru_cache(256)(compile_mpy)


def app_sources(
    model: Model,
    board: Board,
    arch: str,
    log_bytes: int = LOG_BYTES,
    *,
    battery: bool = False,
    ble: bool = False,
) -> dict[str, str]:
    """The classifier's source, by path on the board."""
    model.require_device()
    sensor = model.sensor
    if sensor.channels > board.sensor.channels:
        raise KinemoteError(
            f"The model uses a gyroscope, and the {board.sensor.title} has none. "
            "Train with --columns gyro=none."
        )
    labels = tuple(quote(label).encode() for label in (*model.labels, "unknown"))
    check_labels(model.labels)
    hello = (
        f" model={quote(model.hash)} rate_hz={sensor.rate_hz}"
        f" window={sensor.window} hop={sensor.hop}"
        f" report={windows_per_line(sensor) * sensor.hop}"
        f" events={len(model.events)} counted={len(model.counted)}"
    )
    settings = {
        "HASH": model.hash,
        "SENSOR": sensor_settings(sensor),
        "HELLO": hello.encode(),
        "QUOTED_LABELS": labels,
        "GRAVITY": bytes(100 + round(100 * part) for way in model.gravity for part in way),
        "LOG_BYTES": log_bytes,
        "USB_DRIVE": board.usb_drive,
        "WINDOWS_PER_LINE": windows_per_line(sensor),
        "BATTERY": battery,
    }
    entries = ["app", "controls"]
    if battery:
        entries.append("battery")
    if ble:
        entries.append("ble_record")
    parts = fitted(board, (*model.labels, "unknown"), battery=battery, ble=ble)
    return {
        **_launcher(),
        "kinemote_model.py": model.source(arch),
        **_package(layout.APP, entries, board, parts, settings),
    }


def app_files(
    model: Model,
    board: Board,
    arch: str,
    log_bytes: int = LOG_BYTES,
    *,
    battery: bool = False,
    ble: bool = False,
) -> dict[str, bytes]:
    return compile_all(app_sources(model, board, arch, log_bytes, battery=battery, ble=ble), arch)


def windows_per_line(sensor: SensorSpec) -> int:
    """How many windows apart the board prints its activity lines."""
    if sensor.hop >= _EVERY_WINDOW_S * sensor.rate_hz:
        return 1
    return math.ceil(sensor.rate_hz / sensor.hop)


def is_stale(path: str, installed: Container[str]) -> bool:
    """Whether a file in one of Kinemote's packages is left over from another build."""
    stem = path.rpartition("/")[2].partition(".")[0]
    ours = stem.startswith("imu_") or (files("kinemote_firmware") / f"{stem}.py").is_file()
    return ours and path not in installed


def check_labels(labels: Iterable[str]) -> None:
    for label in labels:
        if len(quote(label).encode()) > LABEL_BYTES:
            raise KinemoteError(
                f"The label that starts {label[:30]!r} is longer than the {LABEL_BYTES} bytes "
                "that a board can print. Use a shorter one."
            )


def starts_kinemote(main: bytes) -> bool:
    """Whether this main.py imports the launcher."""
    return _imports(main, b"kinemote")


def uses_kinemote(main: bytes) -> bool:
    """Whether this main.py imports the launcher or, as firmware of its own, just the model."""
    return _imports(main, b"kinemote(_model)?")


def refuse_shadows(paths: Iterable[str], present: Container[str], place: object) -> None:
    """MicroPython prefers a .py to the .mpy of the same name."""
    for path in paths:
        if path.endswith(".mpy") and (twin := path.removesuffix(".mpy") + ".py") in present:
            raise KinemoteError(
                f"{twin} in {place} would hide the compiled {path}. Move or delete it first."
            )


def _imports(main: bytes, module: bytes) -> bool:
    return bool(re.search(rb"(?m)^[^#\n]*\b(import|from)\b[^#\n]*\b%s\b" % module, main))


def tool_files(board: Board, arch: str) -> dict[str, bytes]:
    """What records without a model. It is a package of its own, so it never disturbs one."""
    package = _package(
        layout.TOOLS, ["recorder", "stream"], board, fitted(board), {"BATTERY": False}
    )
    return compile_all(_launcher() | package, arch)


def radio_files(board: Board, arch: str) -> dict[str, bytes]:
    """What records over Bluetooth while there is no model. A model's files replace it."""
    parts = fitted(board, ble=True)
    package = _package(layout.APP, ["ble_record", "controls"], board, parts, {"BATTERY": False})
    return compile_all(_launcher() | package, arch)


def compile_all(sources: Mapping[str, str], arch: str) -> dict[str, bytes]:
    """Compile everything but main.py, which a board starts only as source."""
    compiled = {}
    for path, source in sources.items():
        if path == layout.MAIN:
            compiled[path] = source.encode()
        else:
            compiled[path.removesuffix(".py") + ".mpy"] = _compile(source, path, arch)
    return compiled


def sensor_settings(sensor: SensorSpec) -> dict[str, Any]:
    """The arguments of the firmware's Sampler."""
    return {
        "rate_hz": sensor.rate_hz,
        "channels": sensor.channels,
        "accel_g": sensor.accel_range_g,
        "gyro_dps": sensor.gyro_range_dps,
        "accel_lsb": sensor.accel_lsb_per_g,
        "gyro_lsb": sensor.gyro_lsb_per_dps,
    }


def source_of(module: str) -> str:
    return (files("kinemote_firmware") / f"{module}.py").read_text(encoding="utf-8")


def _launcher() -> dict[str, str]:
    return {layout.MAIN: source_of("main"), "kinemote.py": source_of("kinemote")}


def _wiring(board: Board) -> dict[str, Any]:
    return {
        "BUS": board.bus,
        "SDA": board.sda,
        "SCL": board.scl,
        "AXES": board.axis_map,
        "LED": board.led,
        "LED_KIND": board.led_kind,
        "BUTTON": board.button,
        **power_settings(board),
        "USB_FRAME": None if board.usb == "uart" else _USB_FRAME.get(board.mcu),
        "TIMER": _TIMER.get(board.mcu, -1),
    }


def _package(
    name: str,
    entries: list[str],
    board: Board,
    parts: Mapping[str, Mapping[str, Any]],
    more: Mapping[str, Any],
) -> dict[str, str]:
    """The settings, the `entries`, the `parts`, and whatever they import."""
    settings = {**_wiring(board), "PARTS": tuple(parts), **more}
    for part_settings in parts.values():
        settings |= part_settings
    text = f"from .{board.sensor.driver} import Driver\n\n"
    text += "".join(f"{key} = {value!r}\n" for key, value in settings.items())
    modules = {"settings": text}
    wanted = [board.sensor.driver, *entries, *parts]
    for module in wanted:
        if module not in modules:
            modules[module] = BLOBS[module]() if module in BLOBS else source_of(module)
            wanted += re.findall(r"^from \.(\w+) import", modules[module], re.MULTILINE)
    if board.processor.port == "esp32":
        # Machine code takes its scarce instruction RAM, and bytecode is quick enough at its clock.
        modules = {module: text.replace(_NATIVE, "") for module, text in modules.items()}
    return {f"{name}/{module}.py": source for module, source in modules.items()}
