"""A board's live samples, over the cable or the radio."""

import contextlib
import time
from collections.abc import Callable, Generator
from typing import NamedTuple

from pydantic import ValidationError

from kinemote.board import layout
from kinemote.board.firmware import sensor_settings, tool_files
from kinemote.board.install import Update
from kinemote.board.link.channel import Listener, Notice
from kinemote.board.link.protocol import Line
from kinemote.board.link.session import Link
from kinemote.board.link.takes import Run, Sampling
from kinemote.data.sensor import SensorSpec
from kinemote.support.boards.description import Board
from kinemote.support.errors import KinemoteError

RATE_HZ = 50
_WIDEST_RANGES = 16, 2000  # g, degrees per second
_SILENCE_S = 15
_OUT_OF_RANGE_S = 100  # The board goes on numbering its samples for 120 s.

Tell = Callable[[str], None]
"""Called with a sentence for the user."""


class Block(NamedTuple):
    """Samples, how they were taken, and the chip's measured and nominal rates."""

    run: Run
    sensor: Sampling
    chip_hz: float
    nominal_hz: float


def ignore(text: str) -> None:
    """Tell nobody."""


def sampling(board: Board, rate_hz: int = RATE_HZ) -> Sampling:
    """The widest ranges, so that nothing clips. Training chooses the model's own."""
    spec = SensorSpec(rate_hz, board.sensor.channels, 1, 1, *_WIDEST_RANGES)
    return Sampling(**sensor_settings(spec))


def over_cable(
    link: Link, board: Board, arch: str, rate_hz: int = RATE_HZ, tell: Tell = ignore
) -> Generator[Block]:
    """Install the recording tools, which leaves main.py and any model alone, and sample."""
    sensor, files = sampling(board, rate_hz), tool_files(board, arch)
    del files[layout.MAIN]
    update = Update(link, board, files)
    update.stage()
    update.commit()
    link.start(f"from {layout.TOOLS} import stream; stream.run({sensor.model_dump()})")
    fault, heard_at = "", time.monotonic()
    while time.monotonic() - heard_at < _SILENCE_S:
        for line in link.lines(0.5):
            if block := _block(line, sensor):
                yield block
                fault, heard_at = "", time.monotonic()
            elif (said := _fault(line)) and said != fault:
                tell(f"The board reports: {said}.")
                fault = said
    raise KinemoteError(
        f"The board sends no samples: {fault or link.reader.last_words()}. "
        "Check the sensor's wires, and run kinemote doctor."
    )


def over_radio(name: str | None, rate_hz: int, tell: Tell = ignore) -> Generator[Block]:
    """Sample a board that was flashed with --ble. Time out of range shows in the numbers."""
    listener = Listener(name, ble=True, samples_hz=rate_hz)
    sensor, fault, numbering = None, "", _Numbering(rate_hz)
    with contextlib.closing(listener.listen()) as hearing:
        heard_at = None
        for heard in hearing:
            heard_at = heard_at or time.monotonic()  # Finding the board does not count.
            if isinstance(heard, Notice):
                tell(heard.text)
                heard_at = time.monotonic()
            elif heard and heard.kind == "sensor":
                sensor = _announced(heard, rate_hz, sensor)
            elif heard and sensor and (block := _block(heard, sensor)):
                yield block._replace(run=numbering.continued(block.run))
                fault, heard_at = "", time.monotonic()
            elif heard and (said := _fault(heard)) and said != fault:
                tell(f"The board reports: {said}.")
                fault = said
            silence_s = time.monotonic() - heard_at
            if listener.absence and silence_s > _OUT_OF_RANGE_S:
                raise KinemoteError(f"The board did not come back. {listener.absence}")
            if not listener.absence and silence_s > _SILENCE_S:
                raise KinemoteError(
                    f"The board sends no samples{': ' + fault if fault else ''}. "
                    "Plug it in, and run kinemote doctor."
                )


class _Numbering:
    """Keeps sample numbers rising when the board starts again, by this computer's clock."""

    def __init__(self, rate_hz: int) -> None:
        self._rate_hz = rate_hz
        self._offset = self._end = 0
        self._heard_at = time.monotonic()

    def continued(self, run: Run) -> Run:
        now = time.monotonic()
        if run.first + self._offset < self._end:
            missed = max(1, round((now - self._heard_at) * self._rate_hz))
            self._offset = self._end + missed - run.first
        run = run._replace(first=run.first + self._offset)
        self._end, self._heard_at = run.end, now
        return run


def _announced(line: Line, rate_hz: int, before: Sampling | None) -> Sampling:
    """How the board says that it samples, which must not change within a take."""
    scales = {"accel_lsb": line["accel_mlsb"] / 1000, "gyro_lsb": line["gyro_mlsb"] / 1000}
    with contextlib.suppress(ValidationError):
        sensor = Sampling.model_validate(line.fields | scales)
        if sensor.rate_hz == rate_hz and before in (None, sensor):
            return sensor
    raise KinemoteError(
        f"The board does not sample as it was asked to, at {rate_hz} Hz with one sensor. "
        "Run kinemote flash --ble again."
    )


def _block(line: Line, sensor: Sampling) -> Block | None:
    if line.kind != "samples" or not line["counts"] or len(line["counts"]) % sensor.channels:
        return None
    run = Run(line["sample"], sensor.signal(line["counts"]))
    return Block(run, sensor, line["chip_mhz"] / 1000, line["nominal_mhz"] / 1000)


def _fault(line: Line) -> str:
    if line.kind == "error":
        return str(line["text"])
    return str(line["cause"]) if line.kind == "gap" else ""
