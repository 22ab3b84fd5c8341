"""Running a model over whole recordings, as a board would."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kinemote.data.recording import Recording
from kinemote.model.model import Model
from kinemote.model.windows import Windows
from kinemote.support.errors import KinemoteError
from kinemote_codegen.op import Ints

Sampler = Callable[[Windows], np.ndarray]
"""Gives the samples of some windows, as they are or altered."""


@dataclass(frozen=True, eq=False)
class Replay:
    """Every single-number output of the program, by name, for each of `cuts` (see `Windows`).

    `shown` is the class that a board shows (-1 is unknown), and `confidence` its percent.
    """

    cuts: np.ndarray
    outputs: dict[str, Ints]
    shown: Ints
    confidence: Ints

    @classmethod
    def joined(cls, replays: Sequence[Replay]) -> Replay:
        """The replays end to end. Their spans and recordings keep different numbers."""
        parts = [replay.cuts.copy() for replay in replays]
        for name in ("span", "recording"):
            taken = 0
            for cuts in parts:
                cuts[name][cuts[name] >= 0] += taken
                taken = max(taken, cuts[name].max() + 1)
        names = replays[0].outputs
        return cls(
            np.concatenate(parts),
            {name: np.concatenate([replay.outputs[name] for replay in replays]) for name in names},
            np.concatenate([replay.shown for replay in replays]),
            np.concatenate([replay.confidence for replay in replays]),
        )


def replay(
    model: Model, recordings: Sequence[Recording], sampler: Sampler = Windows.samples
) -> Replay:
    """Run over recordings at the model's rate. The state is reset at the start of each."""
    windows = Windows.streamed(recordings, model.sensor, model.labels, model.shortest)
    if not len(windows):
        longest = max(recording.seconds for recording in recordings)
        raise KinemoteError(
            f"The longest unbroken stretch of the data is {longest:.2f} s, and the model's window "
            f"is {model.sensor.window / model.sensor.rate_hz:g} s. Give a longer recording."
        )
    resets = np.flatnonzero(np.diff(windows.cuts["recording"])) + 1
    names = [*model.program.decided, "raw_confidence"]
    outputs = model.program.run(names, map(sampler, windows.blocks()), resets.tolist())
    return Replay(windows.cuts, outputs, *model.shown(outputs))
