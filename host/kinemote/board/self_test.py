"""Proving that a model computes on a board what it computes here."""

import base64
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kinemote.board import layout
from kinemote.board.link.session import Link
from kinemote.board.trial_motion import Counts, counted_set, firing_windows
from kinemote.support.errors import KinemoteError
lazy from kinemote.model.model import Model

_BYTES_PER_CALL = 3072  # besides one window


class SelfTest(NamedTuple):
    """`milliseconds` is the slowest window of a sound sensor, and `ram_bytes` the model's heap.

    `events` and `repetitions` are how many fired and were counted in the test's windows.
    """

    windows: int
    milliseconds: float
    ram_bytes: int
    events: int
    repetitions: int


class _Stream(NamedTuple):
    """Samples whose windows start `step` apart. The model is reset before the first."""

    samples: Counts
    step: int


def self_test(link: Link, model: Model) -> SelfTest:
    """Compare every feature, score and output of the staged model, window by window."""
    loaded, ram_bytes = link.call("load_model", layout.STAGING)
    sound_us: list[int] = []
    checked = events = repetitions = 0
    for stream in _streams(model):
        windows = sliding_window_view(stream.samples, model.sensor.window, axis=0)[:: stream.step]
        windows = windows.transpose(0, 2, 1)
        outputs = model.outputs(windows)
        rows = np.column_stack([*model.shown(outputs), model.trace(windows), *outputs.values()])
        none = np.zeros(len(windows), int)
        answers = _answers(link, stream, model.sensor.window)
        for row, fault, (taken_us, checksum) in zip(
            rows, outputs.get("fault", none), answers, strict=True
        ):
            checked += 1
            if loaded != model.hash or checksum != zlib.crc32(row.astype("<i4").tobytes()):
                raise KinemoteError(
                    "Self-test failed: the board and this computer disagree on test window "
                    f"{checked}. The board keeps what it had. Please report this with the output "
                    "of kinemote doctor."
                )
            if not fault:
                sound_us.append(taken_us)
        events += int(np.count_nonzero(outputs.get("event", none)))
        repetitions += int(outputs.get("set_count", none).max())
    return SelfTest(checked, max(sound_us) / 1000, ram_bytes, events, repetitions)


def _streams(model: Model) -> Iterator[_Stream]:
    sensor = model.sensor
    yield _Stream(np.concatenate(model.known_windows()), sensor.window)
    if model.events and (windows := firing_windows(model)) is not None:
        yield _Stream(np.concatenate(windows), sensor.window)
    if model.counted and (samples := counted_set(model)) is not None:
        yield _Stream(samples, sensor.hop)


def _answers(link: Link, stream: _Stream, window: int) -> Iterator[list[int]]:
    """The board's time and checksum for each window. Overlapping windows are sent together."""
    samples, step = stream
    per_call = 1 + _BYTES_PER_CALL // (step * samples[0].nbytes)
    for start in range(0, len(samples) - window + 1, per_call * step):
        part = samples[start : start + window + (per_call - 1) * step]
        text = base64.b64encode(part.astype("<i2").tobytes()).decode()
        yield from link.call("try_windows", text, step, start == 0)
