"""Which classes are events."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

import numpy as np
lazy from scipy.signal import correlate, find_peaks

from kinemote.data import label_key
from kinemote.data.inputs import Names, listed, quoted
from kinemote.data.recording import Recording
from kinemote.evaluation.event_matching import TRIAL_S
from kinemote.model.model import CATCH_ALL_LABELS
from kinemote.support.errors import KinemoteError
from kinemote.training.events.bursts import liveliness

ALL, NONE = "all", "none"
IDLE_LABELS = (
    *CATCH_ALL_LABELS,
    *("idle", "rest", "still", "none", "nothing", "null", "noise", "background", "negative"),
)
"""Names that people give to the time in which nothing happens."""

SHORT_TAKE_S = 6.0
MIN_TAKES = 3

STILL_SWING = (0.2,) * 3 + (40,) * 3
"""A take is still if no axis swings further than this, in g and in degrees a second."""

ONGOING_S, END_S, END_SHARE, REPEAT = 2.0, 0.4, 0.6, 0.4
"""A take is a piece of a longer activity if it lasts `ONGOING_S`, has `END_SHARE` of its mean
motion within `END_S` of either end, and has an autocorrelation that peaks above `REPEAT`."""

Take = tuple[np.ndarray, float]
"""A span's signal, and its rate."""


def event_classes(
    recordings: Sequence[Recording],
    labels: Sequence[str],
    requested: Names | None,
    counted: Sequence[int],
) -> tuple[int, ...]:
    """The indices into `labels` of the classes that `--events` names, or that look like events."""
    takes: dict[str, list[Take]] = defaultdict(list)
    for recording in recordings:
        for label, start, stop in recording.spans:
            takes[label_key(label)].append((recording.signal[start:stop], recording.rate_hz))
    keys = [label_key(label) for label in labels]
    free = [
        code
        for code, key in enumerate(keys)
        if key not in IDLE_LABELS and code not in counted and not _are_still(takes[key])
    ]
    if requested is None:
        short = [code for code in free if _are_events(takes[keys[code]], SHORT_TAKE_S)]
        if 2 * len(short) > len(free):  # Among gestures, a slower one is a gesture too.
            short = [code for code in free if _are_events(takes[keys[code]], TRIAL_S)]
        return tuple(short)
    names = {label_key(name): name for name in listed(requested)}
    if list(names) == [NONE]:
        return ()
    if list(names) == [ALL] and ALL not in keys:
        codes = tuple(free)
    elif missing := [name for key, name in names.items() if key not in keys]:
        raise KinemoteError(
            f"--events names {quoted(missing)}, and the classes are {quoted(labels)}. "
            "Name some of those, or give all or none."
        )
    else:
        codes = tuple(code for code, key in enumerate(keys) if key in names)
    if not codes:
        raise KinemoteError(
            f"--events leaves no event among {quoted(labels)}. Name the classes, or give none."
        )
    if both := [labels[code] for code in codes if code in counted]:
        raise KinemoteError(
            f"--events and --count both name {quoted(both)}. A class fires once or is counted in "
            "sets: leave it out of one."
        )
    if few := [labels[code] for code in codes if len(takes[keys[code]]) < MIN_TAKES]:
        raise KinemoteError(
            f"An event needs {MIN_TAKES} takes or labelled spans, with one event in each, and "
            f"there are fewer of {quoted(few)}. Record more; ten is better."
        )
    return codes


def _are_still(takes: list[Take]) -> bool:
    swings = (np.ptp(signal, axis=0) / STILL_SWING[: signal.shape[1]] for signal, _ in takes)
    return median(float(swing.max()) for swing in swings) < 1


def _are_events(takes: list[Take], longest_s: float) -> bool:
    """Whether the takes are short, and typically show a motion that starts and ends in them."""
    if len(takes) < MIN_TAKES:
        return False
    seconds = median(len(signal) / rate for signal, rate in takes)
    if seconds >= longest_s:
        return False
    return seconds < ONGOING_S or median(_is_ongoing(*take) for take in takes) < 0.5


def _is_ongoing(signal: np.ndarray, rate_hz: float) -> bool:
    """Whether a take is rhythmic from its first sample to its last."""
    motion, end = liveliness(signal, rate_hz), max(1, round(END_S * rate_hz))
    if min(motion[:end].mean(), motion[-end:].mean()) < END_SHARE * motion.mean():
        return False
    centred = signal[:, :3] - signal[:, :3].mean(axis=0)
    both_ways = np.sum([correlate(axis, axis) for axis in centred.T], axis=0)
    products = both_ways[len(signal) - 1 :]
    peaks, _ = find_peaks(
        products[: len(signal) // 2], height=REPEAT * products[0], prominence=REPEAT * products[0]
    )
    return bool(peaks.size)
