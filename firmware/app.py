"""The wearable's loop: sample, classify, report. In its steady state it allocates nothing."""

import kinemote_model as model
import micropython
from micropython import const

from . import settings
from .lines import Console
from .log import Log
from .resampler import slide, zeros
from .sampler import Sampler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_STATUS_EVERY = const(4)  # windows
_NOTHING = const(-2)


def run(on_change: "Callable[[str, int], None] | None" = None) -> None:
    longest = max(len(label) for label in settings.QUOTED_LABELS)
    console = Console(256 + longest)
    if model.HASH != settings.HASH:
        console.error("kinemote_model is not the model that was flashed; run kinemote flash")
        return
    console.begin(b"hello")
    console.add(settings.HELLO)
    console.end()
    log = Log(console, 128 + longest, model.RATE_HZ)
    try:
        _classify(Sampler(console, **settings.SENSOR), console, log, on_change)
    finally:
        log.close()


def _classify(
    sampler: Sampler, console: Console, log: Log, on_change: "Callable[[str, int], None] | None"
) -> None:
    window = zeros("h", model.WINDOW * model.CHANNELS)
    names = tuple(model.LABELS) + ("unknown",)
    current = _NOTHING
    kept = until_status = last_sample = 0
    model.reset()
    while True:
        if not sampler.fill(window, kept, model.WINDOW):
            model.reset()
            log.note(last_sample, b"")
            kept = 0
            continue
        index = model.decide(window)
        if not until_status:
            _print_status(console, sampler, window)
        until_status = (until_status - 1) % _STATUS_EVERY
        last_sample = sampler.number
        _print_activity(console, last_sample, index)
        log.note(last_sample, settings.QUOTED_LABELS[index])
        if index != current and on_change:
            try:
                on_change(names[index], model.confidence())
            except Exception as error:  # Ctrl-C is not an Exception, so it gets through.
                console.error("on_change raised %r" % error)
        current = index
        slide(window, model.HOP * model.CHANNELS, len(window))
        kept = model.WINDOW - model.HOP


def _print_status(console: Console, sampler: Sampler, window: object) -> None:
    """Gravity goes out beside the nearest direction that it had in training."""
    x, y, z = _mean_mg(window, 0), _mean_mg(window, 1), _mean_mg(window, 2)
    console.begin(b"status")
    console.add(settings.HELLO)
    console.number(b" chip_mhz=", sampler.chip_mhz)
    console.vector(b" gravity_mg=[", x, y, z)
    if seen := settings.GRAVITY:
        at = _nearest(seen, len(seen), x, y, z)
        console.vector(b" trained_pct=[", seen[at] - 100, seen[at + 1] - 100, seen[at + 2] - 100)
    console.end()


def _print_activity(console: Console, sample: int, index: int) -> None:
    console.begin(b"activity label=")
    console.add(settings.QUOTED_LABELS[index])
    console.number(b" confidence=", model.confidence())
    console.number(b" sample=", sample)
    console.end()


@micropython.viper
def _mean_mg(window: object, at: int) -> int:
    """The mean of one axis of acceleration."""
    counts = ptr16(window)  # type: ignore[arg-type]
    channels = int(model.CHANNELS)
    samples = int(model.WINDOW)
    stop = samples * channels
    total = 0
    while at < stop:
        total += counts[at] ^ 0x8000
        at += channels
    return (total // samples - 0x8000) * 1000 // int(model.ACCEL_LSB_PER_G)


@micropython.viper
def _nearest(directions: object, length: int, x: int, y: int, z: int) -> int:
    """Where the direction closest to (x, y, z) starts. Each part is in percent, plus 100."""
    parts = ptr8(directions)  # type: ignore[arg-type]
    best = 0
    closest = -100_000_000
    for at in range(0, length, 3):
        along = x * parts[at] + y * parts[at + 1] + z * parts[at + 2]
        if along > closest:
            best = at
            closest = along
    return best
