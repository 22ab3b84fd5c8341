"""From labelled windows to examples: sampled, altered and measured."""

from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from kinemote.data.sensor import SensorSpec
from kinemote.model.augmentation import Augmentation
from kinemote.model.features import feature_bank
from kinemote.model.program import run_windows
from kinemote.model.windows import Windows
from kinemote.support.progress import Progress
from kinemote.training.decoys import MADE_UP_ORIGIN
from kinemote.training.examples import Examples, class_columns, spread
from kinemote.training.postures import turned_postures

MAX_WINDOWS = 10_000
"""Past this many, the largest classes are sampled: more cost time and barely change the model."""

MIN_COPIES, MAX_COPIES = 2, 16
WANTED_ROWS = 1000
"""A class with few windows gets more altered copies of each, to approach this many rows."""

CLASS_BULK = 0.99
"""A made-up window is dropped if it is nearer to a class than this share of the class's own."""

_SORTING_STEPS = 4


class MadeUp(NamedTuple):
    """Windows' `samples` to learn as the last class, whose number is `code`."""

    samples: NDArray[np.int16]
    code: int


def window_examples(
    windows: Windows,
    sensor: SensorSpec,
    augmentation: Augmentation,
    progress: Progress,
    made_up: MadeUp | None = None,
) -> Examples:
    """The features of the windows, of copies altered by `augmentation`, and of any `made_up` ones.

    The copies are drawn the same way every time.
    """
    bank = feature_bank(sensor)
    values = [feature.value for feature in bank.features]
    sizes = np.bincount(windows.codes)
    real = windows[spread(windows.codes, MAX_WINDOWS)]
    wanted = min(WANTED_ROWS, MAX_WINDOWS // len(sizes))
    copies = (wanted // sizes).clip(MIN_COPIES, MAX_COPIES)
    altered = real[np.repeat(np.arange(len(real)), copies[real.codes])]
    first = augmentation if augmentation.any_orientation else None
    blocks = [(b, first) for b in real.blocks()] + [(b, augmentation) for b in altered.blocks()]

    def measure(number: int, block: Windows, change: Augmentation | None) -> np.ndarray:
        rng = np.random.default_rng(number)
        samples = change.apply(block, sensor, rng) if change else block.samples()
        return run_windows(values, bank.samples, samples)

    jobs = (delayed(measure)(number, *block) for number, block in enumerate(blocks))
    parts = []
    for part in Parallel(-1, prefer="threads", return_as="generator")(jobs):
        parts.append(part)
        progress("Computing features", len(parts), len(blocks))
    postures, posture_cuts = turned_postures(real, sensor, augmentation)
    raw = np.hstack([*parts, run_windows(values, bank.samples, postures)])
    cuts = np.concatenate([real.cuts, altered.cuts, posture_cuts])
    codes, origins = cuts["code"], cuts["recording"]
    if made_up:
        extra = run_windows(values, bank.samples, made_up.samples)
        extra = extra[:, outside_classes(extra, raw, codes, made_up.code)]
        raw = np.hstack([raw, extra])
        codes = np.append(codes, np.full(extra.shape[1], made_up.code))
        origins = np.append(origins, np.full(extra.shape[1], MADE_UP_ORIGIN))
        sizes = np.append(sizes, [0] * (made_up.code + 1 - len(sizes))).astype(int)
        sizes[made_up.code] += int(np.median(sizes[: made_up.code]))
    return Examples.scaled(bank, raw, codes, origins, sizes)


def in_content_order(windows: Windows) -> Windows:
    """The windows by class, and then by a weighted sum of a few of their samples.

    Which of many near-equal features get selected turns on small things, so examples must depend
    on the windows alone: not on the order of the files.
    """
    few = windows.samples(np.linspace(0, windows.size - 1, _SORTING_STEPS, dtype=int))
    few = few.reshape(len(windows), -1)
    keys = (few * np.sqrt(np.arange(few.shape[1]) + 2)).sum(axis=1)
    return windows[np.lexsort([keys, windows.codes])]


def outside_classes(
    candidates: np.ndarray, raw: np.ndarray, codes: np.ndarray, classes: int
) -> np.ndarray:
    """Which columns of `candidates` are further from every class than nearly all of its own."""
    outside = np.ones(candidates.shape[1], bool)
    for own in class_columns(raw, codes, classes):
        mean, deviation = own.mean(1, keepdims=True), own.std(1, keepdims=True) + 1
        usual, found = (np.abs((x - mean) / deviation).mean(0) for x in (own, candidates))
        outside &= found > np.quantile(usual, CLASS_BULK)
    return outside
