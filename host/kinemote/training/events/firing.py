"""When an event fires: the threshold, patience and quiet time that replayed streams favour."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from kinemote.evaluation.event_matching import GRACE_S, Tally, TrueEvent
from kinemote.evaluation.event_threshold import SURE_STRENGTH
from kinemote.model.program import Program
from kinemote.training.classifiers.base import SCORE_UNIT
from kinemote.training.decisions import Scorer, Tuning
from kinemote.training.novelty import USUAL_NOVELTY
from kinemote_codegen.op import Ints, Value
from kinemote_codegen.ops import Combine, Lookup, Samples
from kinemote_codegen.ops.events import MAX_QUIET, Fire
from kinemote_codegen.program import run

THRESHOLDS = np.arange(15, 96, 5) / 100
USUAL_THRESHOLD, THRESHOLD_PULL = 0.4, 4
"""Each 0.1 that a threshold is from the usual must put right a tenth of this many events."""

PATIENCES = (1, 2)
QUIET_SHARES = (0.5, 0.25, 0.8)
"""Quiet times to try, in shares of a class's length. Among equals the earlier is taken."""

PROMPT_S, F1_PER_SECOND = 0.4, 0.3
"""Each second by which the median delay passes `PROMPT_S` is as bad as this much F1."""

TRIAL_ALARM_WEIGHT, TRIAL_THRESHOLD = 2, 0.65
"""Falls are far rarer in life than in recordings, so each false alarm counts this many times,
and the usual threshold is higher."""

FAMILIAR_SHARE, FAMILIAR_RATIO, ONE_WEARER_RATIO = 0.75, 1.6, 3.0
"""Motion is familiar up to this many times the novelty of this share of held-out events.
One wearer's takes are all alike, so they get more room."""

_RAMP_POINTS = 17
_BLUR = 1.3  # in steps of THRESHOLDS
_STRENGTH_SHIFT = 7
_STRENGTHS = np.arange(21) << _STRENGTH_SHIFT


class Replayed(NamedTuple):
    """A held-out stream: each window's event scores, novelty and end, and the truth.

    `of_trials` says that events come in long trials, as falls do. Each comes `rounds` times.
    """

    scores: Ints
    novelty: Ints
    ends_s: np.ndarray
    truth: list[TrueEvent]
    of_trials: bool
    of_one_wearer: bool
    rounds: int


@dataclass(frozen=True, eq=False)
class Firing:
    """The settings of `Fire` for the classes `codes`. The defaults cost as much as any.

    Windows whose novelty is past `familiar`, if that is set, are less likely to fire.
    """

    codes: tuple[int, ...]
    familiar: int | None
    quiet: np.ndarray | int = 0
    threshold: float = USUAL_THRESHOLD
    patience: int = 1
    percent: np.ndarray = field(default_factory=lambda: 0 * _STRENGTHS)

    def operation(self, scores: tuple[Value, ...], novelty: Value) -> Fire:
        """`Fire` on the classes' scores, less a whole score at 1.5 times `familiar`."""
        if self.familiar is not None:
            shift = (2 * self.familiar // (_RAMP_POINTS - 1)).bit_length()
            excess = (np.arange(_RAMP_POINTS) * 2**shift / self.familiar - 1).clip(0) * 2
            penalty = Lookup(novelty, (), np.rint(SCORE_UNIT * excess).astype(int), shift).all
            lowered = Combine(scores, (penalty,) * len(scores), np.full(len(scores), -1))
            scores = tuple(lowered[row] for row in range(len(scores)))
        return Fire(
            scores,
            np.array(self.codes) + 1,
            np.broadcast_to(self.quiet, len(self.codes)),
            round(self.threshold * SURE_STRENGTH),
            self.patience,
        )

    def fired(self, stream: Replayed) -> list[tuple[float, int, int]]:
        """The time, class and strength of each firing."""
        given = Samples(1, len(self.codes) + 1, 0)
        *scores, novelty = (given[row] for row in range(given.size))
        fire = self.operation(tuple(scores), novelty)
        rows = np.vstack([stream.scores, stream.novelty])
        event, strength = run([fire[Fire.EVENT], fire[Fire.STRENGTH]], {given: rows})
        columns = (stream.ends_s, event - 1, strength)
        return list(zip(*(column[event > 0].tolist() for column in columns), strict=True))

    def merit(self, streams: Sequence[Replayed]) -> float:
        """F1, less a charge for being late."""
        tally = Tally()
        for stream in streams:
            tally.add(stream.truth, (firing[:2] for firing in self.fired(stream)))
        if streams[0].of_trials:
            for code in tally.false_alarms:
                tally.false_alarms[code] *= TRIAL_ALARM_WEIGHT
        return tally.f1 - F1_PER_SECOND * max(0, (tally.delay_s or 0) - PROMPT_S)


@dataclass(frozen=True, eq=False, kw_only=True)
class EventTuning(Tuning):
    firing: Firing

    def assemble(self, scorer: Scorer) -> Program:
        fire = self.firing.operation(
            tuple(map(scorer.scores.part, self.firing.codes)), scorer.novelty
        )
        confidence = Lookup(fire[Fire.STRENGTH], (), self.firing.percent, _STRENGTH_SHIFT)
        program = super().assemble(scorer)
        return program.with_outputs(event=fire[Fire.EVENT], event_confidence=confidence.all)


def best_firing(
    codes: tuple[int, ...],
    lengths: np.ndarray,
    streams: Sequence[Replayed],
    quiet_shares: Sequence[float] = QUIET_SHARES,
) -> tuple[Firing, float]:
    """The settings that do best on `streams`, and their merit. `lengths` are in hops.

    Merit is averaged over neighbouring thresholds, so that the choice is not at a cliff's edge.
    """
    found = []
    familiar = _familiar_novelty(codes, streams)
    usual = TRIAL_THRESHOLD if streams[0].of_trials else USUAL_THRESHOLD
    events = max(1, sum(len(stream.truth) / stream.rounds for stream in streams))
    for patience, share in product(PATIENCES, quiet_shares):
        quiet = np.rint(share * lengths).clip(1, MAX_QUIET).astype(int)
        options = [
            Firing(codes, familiar, quiet, threshold, patience) for threshold in THRESHOLDS.tolist()
        ]
        merits = gaussian_filter1d(
            [option.merit(streams) for option in options], _BLUR, mode="nearest"
        )
        merits -= THRESHOLD_PULL / events * np.abs(THRESHOLDS - usual)
        found.append((options[merits.argmax()], float(merits.max())))
    return max(found, key=lambda pair: pair[1])


def _familiar_novelty(codes: tuple[int, ...], streams: Sequence[Replayed]) -> int | None:
    """The novelty that true events stay within. Trials have none: an odd fall must fire."""
    if streams[0].of_trials:
        return None
    found = [USUAL_NOVELTY]
    for stream in streams:
        for event in stream.truth:
            first, last = stream.ends_s.searchsorted([event.start_s, event.end_s + GRACE_S])
            own = stream.scores[codes.index(event.code), first:last]
            found += stream.novelty[first:last][own == own.max(initial=1)].tolist()
    ratio = ONE_WEARER_RATIO if streams[0].of_one_wearer else FAMILIAR_RATIO
    return round(ratio * max(np.quantile(found, FAMILIAR_SHARE), USUAL_NOVELTY))


def calibrated(firing: Firing, streams: Sequence[Replayed]) -> Firing:
    """The settings with the percent of right firings at each strength, by logistic regression."""
    # A few made-up firings keep the fit sane if no real one was false.
    strengths, right = [0.2, 0.2, 0.5, 0.5, 1.0, 1.0], [False, False, False, True, True, True]
    eager = replace(firing, threshold=float(THRESHOLDS[0] + firing.threshold) / 2)
    for stream in streams:
        starts, ends, codes, _ = np.array(stream.truth).reshape(-1, len(TrueEvent._fields)).T
        for time_s, code, strength in eager.fired(stream):
            strengths.append(strength / SURE_STRENGTH)
            right.append(bool(code in codes[(starts <= time_s) & (time_s <= ends + GRACE_S)]))
    fit = LogisticRegression(alpha=1e-3).fit(np.array(strengths)[:, None], right)
    chances = expit(max(fit.coef_[0, 0], 0) * _STRENGTHS / SURE_STRENGTH + fit.intercept_[0])
    percent = np.rint(100 * chances).clip(1, 99).astype(int)
    percent[0] = 0  # Nothing has fired.
    return replace(firing, percent=percent)
