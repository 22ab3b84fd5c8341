"""The interpolator alone, which has a short way out for samples in the model's units and axes."""

import json

import numpy as np
import pytest
from ports import PORTS

from kinemote.board.firmware import source_of

SCRIPT = """
import struct
from resampler import Resampler, append, convert, zeros

class Chip:
    rate_hz, frame, accel_at, gyro_at, big_endian = 51, 12, 0, 6, True
    buffer = bytearray(b"".join(struct.pack(">6h", *frame) for frame in {frames}))

count = len(Chip.buffer) // Chip.frame
resampler = Resampler(Chip, 50, [1] * 6, {axes}, 0)
samples = zeros("h", 6 * count)
append(Chip.buffer, resampler.frames, resampler.state, count)
reached = convert(resampler.frames, 0, resampler.state, samples, count)
print(list(samples[: 6 * reached]))
"""


def resample(port, frames, axes=(1, 2, 3)):
    files = {"resampler.py": source_of("resampler").replace("from .imu import Imu", "")}
    printed = port.run(SCRIPT.format(frames=frames.tolist(), axes=axes), files)
    return np.reshape(json.loads(printed), (-1, 6))


@pytest.mark.parametrize("port", PORTS, ids=str)
def test_turning_the_axes_changes_no_value(port):
    frames = np.random.default_rng(0).integers(-15_000, 15_000, (60, 6))
    plain = resample(port, frames)
    assert len(plain) > 50
    turned = plain[:, [1, 2, 0, 4, 5, 3]] * [-1, 1, -1, -1, 1, -1]
    assert resample(port, frames, (-2, 3, -1)).tolist() == turned.tolist()


@pytest.mark.parametrize("port", PORTS, ids=str)
@pytest.mark.parametrize("limit", [-32768, 32767])
def test_an_overshoot_in_any_channel_is_clipped(port, limit):
    frames = np.zeros((66, 6), int)
    for channel in range(6):
        frames[6 + 9 * channel : 10 + 9 * channel, channel] = limit
    shares = resample(port, frames) / limit
    assert shares.max(axis=0).tolist() == [1] * 6
    assert shares.min() > -0.2
