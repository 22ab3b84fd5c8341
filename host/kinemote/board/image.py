"""Installing MicroPython itself: a UF2 copy on the RP chips, esptool on the ESP32s."""

import contextlib
import importlib.util
import shutil
import string
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from kinemote.board.link.ports import Port, Socket, find_port
from kinemote.board.link.session import Link
from kinemote.support.boards.description import Board
from kinemote.support.errors import KinemoteError

_LARGEST = 32 * 2**20
_UF2_MAGIC = b"UF2\nWQ]\x9e"
_ESP_MAGIC = 0xE9
_ESP_CHIP_IDS = {"esp32": 0, "esp32c3": 5, "esp32s3": 9, "esp32c6": 13}
_SERIAL_JTAG = 0x303A, 0x1001  # the USB vendor and product of the chips' built-in serial port
_WATCHDOG_RESETS = ("esp32c3", "esp32s3")  # esptool avoids one on the C6, whose port it can lose.
_DRIVE_IDS = {"rp2040": "RPI-RP2", "rp2350": "RP2350"}
_WAIT_S = 30
_ESPTOOL_S = 600


def install_image(
    image: Path,
    board: Board,
    port: str | None,
    confirm: Callable[[str], bool],
    *,
    erase: bool = False,
) -> str:
    """Ask `confirm`, install, and return the port on which MicroPython then answers.

    The board's files are erased only with `erase`.
    """
    content = _checked(image, board)
    esptool = _esptool() if board.processor.port == "esp32" else None
    # In its bootloader an RP chip has no port, so any that is found then is another board's.
    in_bootloader = not esptool and any(_is_bootloader(drive, board) for drive in drives())
    if not in_bootloader:
        port = find_port(port) if esptool else _port_if_any(port)
        if port and not erase:
            _refuse_other_variant(image, content if esptool else _uf2_payload(content), port)
    question = f"Replace the firmware of the {board.title or board.name} with {image.name}"
    if not confirm(question + (", and erase every file on it?" if erase else "?")):
        raise KinemoteError("Nothing was installed.")
    socket = Socket(port)
    if esptool:
        _write_esp32(esptool, image, board, socket, erase)
    else:
        _copy_uf2(content, board, port)
    try:
        name = _wait_for(lambda: _answering(socket))
    except KinemoteError as error:
        raise KinemoteError(
            f"{image.name} was written, but the board has not started it. Press RESET or replug "
            f"it, without holding BOOT, and run flash again without --image.\n{error}"
        ) from error
    with Link(name) as link:
        block_bytes, _ = link.call("free_flash")
        if not block_bytes:
            raise KinemoteError(
                "MicroPython is installed, but finds no file system: the flash holds what other "
                "firmware left there. Add --erase to wipe it."
            )
        if erase and not esptool:  # A UF2 leaves the file system alone.
            link.call("remove", [path for path in link.call("listing") if "/" not in path])
    return name


def _refuse_other_variant(image: Path, firmware: bytes, port: str) -> None:
    """Another variant's image can place the file system elsewhere, and then formats it anew.

    Every MicroPython image holds the name that it gives its board.
    """
    try:
        with Link(port) as link:
            facts, files = link.call("facts"), link.call("listing").keys() - {"boot.py"}
    except KinemoteError:
        return  # With no MicroPython answering, there is nothing to compare.
    is_real = facts["platform"] in ("rp2", "esp32")
    if is_real and files and facts["machine"].encode() not in firmware:
        raise KinemoteError(
            f"The board runs MicroPython for {facts['machine']}, and {image.name} is for another "
            "variant, which can wipe its files. Copy them with kinemote pull and mpremote cp, "
            "then add --erase."
        )


def _port_if_any(given: str | None) -> str | None:
    with contextlib.suppress(KinemoteError):
        return find_port(given)
    return None


def _answering(socket: Socket) -> str:
    name = socket.name()
    with Link(name):
        return name


def drives() -> list[Path]:
    """Where removable drives are mounted."""
    if sys.platform == "win32":
        return [Path(f"{letter}:/") for letter in string.ascii_uppercase[2:]]
    places = ("media/*", "media/*/*", "run/media/*/*", "mnt/*", "Volumes/*")
    return [drive for place in places for drive in Path("/").glob(place)]


def _checked(image: Path, board: Board) -> bytes:
    try:
        with image.open("rb") as file:
            content = file.read(_LARGEST + 1)
    except OSError as error:
        raise KinemoteError(f"Cannot read {image}: {error.strerror}.") from error
    if board.processor.port == "rp2":
        kind = "a whole .uf2"
        suits = len(content) % 512 == 0 and _uf2_is_whole(content, board.processor.install)
    else:
        kind = "a .bin"
        chip = _ESP_CHIP_IDS.get(board.mcu)
        suits = len(content) > 24 and (content[0], content[12]) == (_ESP_MAGIC, chip)
        # An image of the application alone starts alike, but lacks the partition table.
        suits &= content[0x8000 - board.processor.install :].startswith(b"\xaa\x50")
    if not suits or len(content) > _LARGEST:
        raise KinemoteError(
            f"{image} is not {kind} image for the {board.mcu}. "
            f"Get one from https://micropython.org/download/{board.image}"
        )
    return content


def _uf2_payload(content: bytes) -> bytes:
    blocks = struct.iter_unpack("<16xI12x476s4x", content)
    return b"".join(data[:length] for length, data in blocks)


def _uf2_is_whole(content: bytes, family: int) -> bool:
    headers = struct.iter_unpack("<8s16xII480x", content)
    totals = [total for magic, total, its in headers if (magic, its) == (_UF2_MAGIC, family)]
    return bool(totals) and len(totals) >= totals[0]


def _copy_uf2(content: bytes, board: Board, port: str | None) -> None:
    try:
        drive = _bootloader_drive(board)
    except KinemoteError:
        with contextlib.suppress(KinemoteError), Link(port) as link:
            link.start("import machine; machine.bootloader()")
        drive = _wait_for(lambda: _bootloader_drive(board))
    try:
        (drive / "micropython.uf2").write_bytes(content)
    except OSError as error:
        # The board restarts on the last block, and can take the drive away before it is closed.
        if _is_bootloader(drive, board):
            raise KinemoteError(f"Cannot copy the image to {drive}: {error.strerror}.") from error


def _bootloader_drive(board: Board) -> Path:
    found = [drive for drive in drives() if _is_bootloader(drive, board)]
    if len(found) != 1:
        raise KinemoteError(
            f"Found {len(found)} {_DRIVE_IDS[board.mcu]} drives. Hold BOOTSEL while plugging in "
            "one board, mount the drive that appears, and try again."
        )
    return found[0]


def _is_bootloader(drive: Path, board: Board) -> bool:
    try:
        return (
            f"Board-ID: {_DRIVE_IDS[board.mcu]}".encode() in (drive / "INFO_UF2.TXT").read_bytes()
        )
    except OSError:
        return False


def _esptool() -> list[str]:
    if program := shutil.which("esptool") or shutil.which("esptool.py"):
        return [program]
    if importlib.util.find_spec("esptool"):
        return [sys.executable, "-m", "esptool"]
    raise KinemoteError("Installing an image on an ESP32 takes esptool: pip install esptool")


def _write_esp32(
    esptool: list[str], image: Path, board: Board, socket: Socket, erase: bool
) -> None:
    # esptool 5 prefers hyphens, but 4 knows only underscores.
    writing = ["write_flash", "--erase-all"] if erase else ["write_flash"]
    writing += [hex(board.processor.install), str(image.resolve())]
    usb = (socket.original.vid, socket.original.pid) if socket.original else None
    if usb == _SERIAL_JTAG and board.mcu in _WATCHDOG_RESETS:
        # Through this port the usual reset does not read BOOT again, so a chip that was started
        # with BOOT held would stay in its bootloader.
        writing = ["--after", "watchdog_reset", *writing]

    def attempt() -> str | None:
        return _failure([*esptool, "--chip", board.mcu, "--port", socket.name(), *writing])

    def in_bootloader() -> None:
        device = socket.device()
        if not device or (device.vid, device.pid) != _SERIAL_JTAG:
            raise KinemoteError("The board has not entered its bootloader.")
        Port(device.device).close()

    failure = attempt()
    if failure and usb and usb[0] == _SERIAL_JTAG[0] and usb != _SERIAL_JTAG:
        # esptool's reset made an S3's firmware enter the bootloader, which is another USB device.
        with contextlib.suppress(KinemoteError):
            _wait_for(in_bootloader)
            failure = attempt()
    if failure:
        remedy = "Hold the board's BOOT button as you plug it in, and try again."
        if "watchdog_reset" in failure:
            remedy = "This board needs esptool 4.9 or later: pip install --upgrade esptool"
        raise KinemoteError(f"esptool failed: {failure}\n{remedy}")


def _failure(command: list[str]) -> str | None:
    """Run esptool. If it fails, return the end of what it printed."""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_ESPTOOL_S
        )
    except subprocess.TimeoutExpired:
        return "it did not finish"
    if not done.returncode:
        return None
    return (done.stdout + done.stderr).decode(errors="replace").strip()[-300:] or "it said nothing"


def _wait_for[Found](attempt: Callable[[], Found]) -> Found:
    end = time.monotonic() + _WAIT_S
    while time.monotonic() < end:
        with contextlib.suppress(KinemoteError):
            return attempt()
        time.sleep(0.25)
    return attempt()
