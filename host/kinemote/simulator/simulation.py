"""Running the firmware on recordings, and comparing each of its windows with the host."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from joblib import Parallel, cpu_count, delayed
from numpy.typing import NDArray

from kinemote.board.firmware import app_files
from kinemote.board.link.protocol import LineReader, quote
from kinemote.data import resample
from kinemote.data.recording import Recording
from kinemote.evaluation.events import padded_take
from kinemote.model.model import Model
from kinemote.model.prediction import Prediction
from kinemote.simulator.bench import BLOCK, Bench
from kinemote.simulator.expected import KINDS, Said, expected_lines
from kinemote.simulator.motion import at_rest, through
from kinemote.simulator.observer import Observer
from kinemote.simulator.runtime import micropython
from kinemote.support.boards.description import Board
from kinemote.support.boards.loading import as_board
from kinemote.support.errors import KinemoteError
from kinemote.support.progress import Progress, silent

_BATCH_WINDOWS = 1000  # Enough to make up for booting a board,
_WORKER_WINDOWS = 3000  # and for starting a process.
_RESTART_WINDOWS = 6  # What it costs to go from one recording to the next.


class _Take(NamedTuple):
    source: str
    start_s: float
    counts: NDArray[np.int16]
    cost: int  # in windows


@dataclass
class Simulation:
    """`mismatches` counts windows unlike the host's in a sample, feature, output or line.

    A chip that lacks the model's rate or scale is not `exact`: the firmware converts its samples,
    and the comparison starts from the converted ones. `agreeing` counts the windows that are given
    the label that `predict` gives. `events` and `repetitions` add up the board's lines, by label.
    """

    exact: bool = True
    mismatches: int = 0
    agreeing: int = 0
    heap_bytes: int = 0
    predictions: list[Prediction] = field(default_factory=list)
    events: Counter[str] = field(default_factory=Counter)
    repetitions: Counter[str] = field(default_factory=Counter)

    @property
    def windows(self) -> int:
        return len(self.predictions)

    @property
    def agreement(self) -> float:
        return self.agreeing / self.windows

    @property
    def heap_bytes_per_window(self) -> int:
        return -(-self.heap_bytes // max(self.windows, 1))


def simulate(
    model: Model,
    recordings: Sequence[Recording],
    board: Board | str = "pico",
    *,
    clock_error: float = 0.0,
    progress: Progress = silent,
) -> Simulation:
    """Play the recordings to a model of the board's IMU, read by the firmware on the unix port."""
    # Recordings are in the model's axes already, and reversing one twice would change -32768.
    board = as_board(board).model_copy(update={"axes": "x,y,z", "chip_axes": "x,y,z"})
    model.require_device()
    sensor = model.sensor
    takes = list(_takes(model, recordings))
    if not takes:
        raise KinemoteError(
            f"No recording is as long as the model's window of "
            f"{sensor.window / sensor.rate_hz:g} s. Give longer ones."
        )
    batches = list(_batches(takes))
    # Opening a file allocates, so the activity log gets room never to need a second one.
    longest = max(len(quote(label).encode()) for label in model.labels)
    entry_bytes = (80 + longest) * (2 if model.events or model.counted else 1)
    log_bytes = entry_bytes * max(sum(take.cost for take in batch) for batch in batches)
    files = app_files(model, board, "x64", log_bytes + BLOCK)
    blocks, program = 128 + 2 * log_bytes // BLOCK, str(micropython())
    bare = Model(**model.fields())
    jobs = (
        delayed(_run)(bare, batch, Bench(board, at_rest, clock_error, blocks), files, program)
        for batch in batches
    )
    workers = min(cpu_count(), max(sum(take.cost for take in takes) // _WORKER_WINDOWS, 1))
    result = Simulation()
    progress("Simulating", 0, len(batches))
    for done, part in enumerate(Parallel(workers, return_as="generator", max_nbytes=None)(jobs), 1):
        result.exact = part.exact
        result.mismatches += part.mismatches
        result.agreeing += part.agreeing
        result.heap_bytes += part.heap_bytes
        result.predictions += part.predictions
        result.events += part.events
        result.repetitions += part.repetitions
        progress("Simulating", done, len(batches))
    return result


def _takes(model: Model, recordings: Sequence[Recording]) -> Iterator[_Take]:
    """The recordings that hold a window. For events, a short one is padded as in `predict`."""
    sensor = model.sensor
    for recording in recordings:
        played, lead = recording, 0
        if model.events:
            played, lead = padded_take(resample(recording, sensor.rate_hz), sensor)
        counts = model.counts(played)
        if windows := len(model.windows(counts)):
            start_s = recording.start_s - lead / sensor.rate_hz
            yield _Take(recording.source, start_s, counts, windows + _RESTART_WINDOWS)


def _batches(takes: Sequence[_Take]) -> Iterator[list[_Take]]:
    """Each gets a board of its own, so the result does not depend on the number of cores."""
    start = cost = 0
    for stop, take in enumerate(takes, 1):
        cost += take.cost
        if cost >= _BATCH_WINDOWS or stop == len(takes):
            yield list(takes[start:stop])
            start, cost = stop, 0


def _run(
    model: Model, takes: Sequence[_Take], bench: Bench, files: dict[str, bytes], program: str
) -> Simulation:
    result = Simulation()
    with Observer(bench, files, [program]) as firmware:
        firmware.power_on("observe")
        for take in takes:
            _compare(model, take, firmware, result)
            bench.bus_errors = 1  # After a gap the firmware starts afresh.
    return result


def _compare(model: Model, take: _Take, firmware: Observer, result: Simulation) -> None:
    sensor, chip = model.sensor, firmware.bench.chip
    expected = model.windows(take.counts)
    count = len(expected)
    printed = _play(model, take.counts, count, firmware)
    windows = np.frombuffer(b"".join(firmware.windows[:count]), "<i2").reshape(expected.shape)
    states = np.frombuffer(b"".join(firmware.states[:count]), "<i4").reshape(count, -1)

    outputs = model.outputs(windows)
    differs = (states != np.column_stack([model.trace(windows), *outputs.values()])).any(axis=1)
    first = printed[0][0][1]["sample"] if printed[0] else 0
    right = expected_lines(model, outputs, first)
    differs |= [said != wanted for said, wanted in zip(printed, right, strict=True)]
    same_units = firmware.bench.board.sensor.driver == "imu_mpu"
    result.exact = same_units and chip.rate_hz == sensor.rate_hz and not chip.clock_error
    if result.exact:
        differs |= (windows != expected).any(axis=(1, 2))
    result.mismatches += int(differs.sum())
    result.heap_bytes += firmware.allocated[-1] - firmware.allocated[0]

    on_board = dict(zip(outputs, states[:, -len(outputs) :].T, strict=True))
    labels, percents = model.shown_labels(on_board), model.shown(on_board)[1].tolist()
    same_windows = np.array_equal(windows, expected)
    predicted = model.shown_labels(outputs if same_windows else model.outputs(expected))
    result.agreeing += sum(a == b for a, b in zip(labels, predicted, strict=True))
    for number, (label, percent) in enumerate(zip(labels, percents, strict=True)):
        start_s = take.start_s + number * sensor.hop / sensor.rate_hz
        end_s = start_s + sensor.window / sensor.rate_hz
        result.predictions.append(Prediction(take.source, start_s, end_s, label, percent / 100))
    _add_up(itertools.chain.from_iterable(printed), result)


def _add_up(lines: Iterable[Said], result: Simulation) -> None:
    """A set that is still open at the end of a recording has its running count."""
    running = None
    for kind, fields in lines:
        if kind == "event":
            result.events[fields["label"]] += 1
        elif kind == "count":
            running = fields
        elif kind == "set":
            result.repetitions[fields["label"]] += fields["count"]
            running = None
    if running:
        result.repetitions[running["label"]] += running["count"]


def _play(
    model: Model, counts: NDArray[np.int16], windows: int, firmware: Observer
) -> list[list[Said]]:
    """Start the motion with the FIFO's next first sample. Return the lines of each window."""
    sensor, bench = model.sensor, firmware.bench
    motion = through(counts / sensor.counts_per_unit, sensor.rate_hz, loop=False)
    bench.chip.motion = lambda times: motion(times - bench.chip.first_sample_at)
    start = bench.now
    deadline = start + 10 + 1.2 * (len(counts) + sensor.hop) / sensor.rate_hz
    firmware.run(lambda: bench.chip.first_sample_at > start or bench.now > deadline)
    firmware.forget()
    firmware.output.clear()
    firmware.run(lambda: len(firmware.printed) > windows or bench.now > deadline)
    if len(firmware.printed) <= windows:
        raise KinemoteError(
            f"The firmware stopped after {len(firmware.printed)} of {windows} windows. "
            f"It printed: {firmware.last_words()}"
        )
    reader = LineReader()
    spans = itertools.pairwise(firmware.printed[: windows + 1])
    heard = (reader.feed(firmware.output[begin:end]) for begin, end in spans)
    return [[(line.kind, line.fields) for line in lines if line.kind in KINDS] for lines in heard]
