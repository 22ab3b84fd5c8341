"""The status line, from which the host checks the sensor's rate and how the board is worn."""

from array import array

import kinemote_model as model
import micropython

from . import settings
from .lines import Console

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # Viper turns any buffer that is passed for a pointer into one.
    ptr8: Any
    ptr16: Any
    ptr32: Any

_MEANS_MG = array("i", (0, 0, 0))


@micropython.native
def print_status(console: Console, chip_mhz: int, window: object) -> None:
    """Gravity goes out beside the nearest direction that it had in training."""
    _average(window, _MEANS_MG, model.WINDOW, model.CHANNELS, model.ACCEL_LSB_PER_G)
    x, y, z = _MEANS_MG
    console.put(True, b" status$ chip_mhz=%", settings.HELLO, chip_mhz, 0, 0)
    console.put(False, b" gravity_mg=[%,%,%]", b"", x, y, z)
    if seen := settings.GRAVITY:
        at = _nearest(seen, len(seen), x, y, z)
        x, y, z = seen[at] - 100, seen[at + 1] - 100, seen[at + 2] - 100
        console.put(False, b" trained_pct=[%,%,%]", b"", x, y, z)
    console.end()


@micropython.viper
def _average(at: ptr16, means: ptr32, samples: int, channels: int, lsb_per_g: int) -> int:
    """Write the mean of each axis of a window's acceleration to `means`, in thousandths of g."""
    step = 2 * channels
    end = int(at) + samples * step
    means[0] = means[1] = means[2] = 0
    while int(at) - end:
        means[0] = (at[0] ^ 0x8000) + means[0]
        means[1] = (at[1] ^ 0x8000) + means[1]
        means[2] = (at[2] ^ 0x8000) + means[2]
        at = ptr16(int(at) + step)
    for axis in range(3):
        means[axis] = (means[axis] // samples - 0x8000) * 1000 // lsb_per_g
    return samples


@micropython.viper
def _nearest(directions: object, length: int, x: int, y: int, z: int) -> int:
    """Where the direction closest to (x, y, z) starts. Each part is in percent, plus 100."""
    parts = ptr8(directions)
    best = 0
    closest = -100_000_000
    for at in range(0, length, 3):
        along = x * parts[at] + y * parts[at + 1] + z * parts[at + 2]
        if along > closest:
            best = at
            closest = along
    return best
