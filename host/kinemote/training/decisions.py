"""From class scores to what a wearer sees: rejection, smoothing and confidence."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from kinemote.evaluation import metrics
from kinemote.model.program import Program
from kinemote.training.classifiers.base import SCORE_UNIT
from kinemote.training.novelty import USUAL_NOVELTY, best_class
from kinemote_codegen.op import Ints, Value
from kinemote_codegen.ops import Best, Combine, Lookup, Smooth
from kinemote_codegen.ops.decisions import smooth
from kinemote_codegen.program import run

MIN_REJECTED, MAX_REJECTED, FEW_WEARERS_ALLOWANCE = 0.015, 0.05, 1
"""The share of replayed windows that may be shown as unknown.

It grows by the allowance over the square of the number of wearers. Among a few, one odd wearer
would set the threshold, and the replayed models lack much that the final one will learn.
"""

BEYOND_UNAVOIDABLE = 0.004
"""Where even the highest threshold rejects more than is allowed, this much more may be."""

THRESHOLDS = np.geomspace(2, 9, 22)
"""The thresholds for unknown motion that are tried, in usual novelties."""

ACCEPTED_FOREIGN, ACCEPTED_TURNED, MAX_THRESHOLD = 0.01, 0.25, 9
"""Where made-up rhythms and turned windows are both far off, the threshold rises until it lets
this share of either through."""

RISE, FALL = 0.5, 8
"""The score that unknown gains per threshold's worth of novelty above it, and loses below it."""

HANDICAPS, REJECTION_WEIGHT = range(0, SCORE_UNIT, SCORE_UNIT // 8), 3
"""What may come off the background's score, and how much worse a known window rejected is than a
background one accepted, share for share. Plentiful background would otherwise win every doubt.
"""

PENALTIES = (0.75, 0.6, 0.9, 0.45, 1.05, 0.3)
"""What a change of activity may cost, in sure windows. Among equals the earlier is taken."""

MAX_PENALTY = 1.5
FLICKER_WEIGHT = 3
"""A false change of activity is as bad as this many wrong windows."""

_REFINEMENTS = 3
_MARGIN_SHIFT = 8
_MARGINS = np.arange(11) << _MARGIN_SHIFT
_RAMP_POINTS, _RAMP_THRESHOLDS = 33, 3
_REPLAY_RUN = 200
_NO_BACKGROUND = 8 * SCORE_UNIT


class Scorer(NamedTuple):
    """A fitted classifier of some `columns` of the bank.

    `scores` has one for each of the `classes`, then one for the background if that was learnt.
    """

    classes: int
    columns: list[int]
    features: Value
    scores: Value
    novelty: Value


class HeldOut(NamedTuple):
    """What models gave for consecutive windows that they had not seen.

    A `truth` is a class, one past the last for background, or else -1. `foreign` is the novelty
    that they gave made-up rhythms, and `turned` that which they gave turned windows.
    """

    scores: Ints
    novelty: Ints
    truth: np.ndarray
    spans: np.ndarray
    foreign: Ints | None = None
    turned: Ints | None = None


@dataclass(frozen=True, eq=False)
class Tuning:
    """The defaults have the size and cost of any tuned values."""

    threshold: int = 1024
    penalties: np.ndarray | int = 0
    raw_percent: np.ndarray = field(default_factory=lambda: 0 * _MARGINS)
    percent: np.ndarray = field(default_factory=lambda: 0 * _MARGINS)
    handicap: int = 0

    def assemble(self, scorer: Scorer) -> Program:
        """The whole program, from a classifier's scores to what a wearer sees."""
        raw = best_class(scorer.scores, scorer.classes)
        choice = raw[Best.INDEX]
        if scorer.classes == 1:
            choice = Lookup(choice, (), np.zeros(2, int), 0).all  # always the one class
        choices = _choices(scorer, self.threshold, self.handicap)
        decided = Best(Smooth(choices, np.broadcast_to(self.penalties, len(choices))).all)
        return Program(
            {
                "features": scorer.features,
                "scores": scorer.scores,
                "choice": choice,
                "novelty": scorer.novelty,
                "raw_confidence": Lookup(raw[Best.MARGIN], (), self.raw_percent, _MARGIN_SHIFT).all,
                "decision": decided[Best.INDEX],
                "confidence": Lookup(decided[Best.MARGIN], (), self.percent, _MARGIN_SHIFT).all,
            }
        )


def _choices(scorer: Scorer, threshold: int, handicap: int) -> tuple[Value, ...]:
    """The class scores, and one for unknown that passes the best of them at the threshold.

    It rises gently, so that one odd window does not count, and falls steeply, so that unknown
    ends with the first familiar window. It is at least the background's score less `handicap`.
    """
    shift = (threshold // (_RAMP_POINTS // _RAMP_THRESHOLDS)).bit_length()
    excess = (np.arange(_RAMP_POINTS) << shift) / threshold - 1
    lead = np.rint(SCORE_UNIT * excess * np.where(excess > 0, RISE, FALL)).astype(int)
    ramp = Lookup(scorer.novelty, (), lead, shift).all
    top = best_class(scorer.scores, scorer.classes)[Best.TOP]
    if scorer.scores.length > scorer.classes:
        background = scorer.scores.part(scorer.classes)
        constant = Lookup(scorer.novelty, (), np.full(2, handicap), 0).all
        both = Combine((top, background), (ramp, constant), np.array([1, -1]))
        unknown = Best(both.all)[Best.TOP]
    else:
        unknown = Combine((top,), (ramp,), np.array([1])).all
    return (*map(scorer.scores.part, range(scorer.classes)), unknown)


def _held_choices(scorer: Scorer, held: HeldOut, threshold: int, handicap: int) -> Ints:
    given = {scorer.scores.op: held.scores, scorer.novelty.op: held.novelty[None]}
    return run(_choices(scorer, threshold, handicap), given)


def _replayed(choices: Ints, penalties: np.ndarray) -> Ints:
    """Smoothed totals (choices, windows, trials), of scores (choices, windows, trials or 1).

    `penalties` (choices, trials or 1) are in sure windows. For speed, the windows are cut into
    runs that are smoothed side by side.
    """
    count, windows, _ = choices.shape
    padded = np.pad(choices, [(0, 0), (0, -windows % _REPLAY_RUN), (0, 0)])
    runs = padded.reshape(count, -1, _REPLAY_RUN, choices.shape[2]).swapaxes(1, 2)
    totals = smooth(runs, np.rint(SCORE_UNIT * penalties[:, None]).astype(np.int32))
    return totals.swapaxes(1, 2).reshape(count, padded.shape[1], -1)[:, :windows]


def _smoothed(steady: np.ndarray) -> np.ndarray:
    """Which choices are smoothed: the `steady` classes, and unknown if any class is."""
    return np.append(steady, steady.any())


def _shown_unknown(choices: list[Ints], steady: np.ndarray) -> np.ndarray:
    """For each window and each of these trials' choices, whether unknown would be shown."""
    totals = _replayed(np.stack(choices, -1), PENALTIES[0] * _smoothed(steady)[:, None])
    return totals.argmax(0) == len(steady)


def _handicap(scorer: Scorer, held: HeldOut, steady: np.ndarray, threshold: int) -> int:
    background = held.truth == scorer.classes
    known = (held.truth >= 0) & ~background
    if not (background.any() and known.any()):
        return 0
    trials = [_held_choices(scorer, held, threshold, handicap) for handicap in HANDICAPS]
    unknown = _shown_unknown(trials, steady)
    faults = REJECTION_WEIGHT * unknown[known].mean(0) - unknown[background].mean(0)
    return HANDICAPS[int(faults.argmin())]


def novelty_threshold(scorer: Scorer, held: HeldOut, steady: np.ndarray, wearers: int) -> int:
    """A novelty at which few of the `held` windows, and most foreign ones, would be unknown.

    They are of that many `wearers`. One wearer's were altered, as on another day.
    """
    thresholds = np.rint(USUAL_NOVELTY * THRESHOLDS).astype(int).tolist()
    trials = [_held_choices(scorer, held, threshold, _NO_BACKGROUND) for threshold in thresholds]
    known = (held.truth >= 0) & (held.truth < scorer.classes)
    rejected = _shown_unknown(trials, steady)[known].mean(axis=0)
    allowed = min(MIN_REJECTED + FEW_WEARERS_ALLOWANCE / wearers**2, MAX_REJECTED)
    allowed = max(allowed, rejected[-1] + BEYOND_UNAVOIDABLE)
    threshold = thresholds[int(np.argmax(rejected <= allowed))]
    if held.foreign is None:
        return threshold
    harmless = min(np.quantile(held.foreign, ACCEPTED_FOREIGN), MAX_THRESHOLD * USUAL_NOVELTY)
    if held.turned is not None and held.turned.size:
        harmless = min(harmless, np.quantile(held.turned, ACCEPTED_TURNED))
    return max(threshold, round(harmless))


def tune(scorer: Scorer, held: HeldOut, steady: np.ndarray, threshold: int) -> Tuning:
    """Choose the smoothing by replaying `held`, and calibrate the confidences on it.

    All `steady` classes start with one penalty. Those that flicker most then get their own.
    """
    known = held.truth >= 0
    truth, spans = held.truth[known], held.spans[known]
    raw = held.scores[: max(scorer.classes, 2), known]
    handicap = _handicap(scorer, held, steady, threshold)
    choices = _held_choices(scorer, held, threshold, handicap)[..., None]
    raw_right = raw.argmax(0) == truth

    def faults(shown: np.ndarray) -> tuple[bool, int]:
        late = metrics.added_delay(spans, raw_right, shown == truth) > 1
        changes = metrics.false_changes(spans, shown)
        return late, int(np.sum(shown != truth)) + FLICKER_WEIGHT * changes

    def best(options: list[np.ndarray]) -> tuple[np.ndarray, Ints]:
        totals = _replayed(choices, np.transpose(options))[:, known]
        shown = totals.argmax(0).T.copy()
        place = min(range(len(options)), key=lambda option: faults(shown[option]))
        return options[place], totals[..., place]

    smoothed = _smoothed(steady)
    # Unknown keeps the penalty that its threshold was chosen with.
    tuned, fixed = np.append(steady, False), np.append(0 * steady, PENALTIES[0]) * smoothed
    penalties, totals = best([share * tuned + fixed for share in PENALTIES])
    for _ in range(_REFINEMENTS if steady.any() else 0):
        shown = totals.argmax(0)
        wrong = np.concatenate([shown[shown != truth], truth[shown != truth]])
        worst = np.argsort(-np.bincount(wrong, minlength=len(tuned)) * tuned, kind="stable")
        # A change costs the lesser penalty of its two classes, so they move in pairs too.
        groups = [*combinations(worst[:4], 1), *combinations(worst[:4], 2)]
        moves = [np.isin(np.arange(len(tuned)), group) * tuned for group in groups]
        steps = [penalties + step * move for move in moves for step in (0.3, -0.3)]
        previous = penalties
        penalties, totals = best([penalties, *np.clip(steps, 0, MAX_PENALTY)])
        if penalties is previous:
            break
    accepted = totals.argmax(0) < len(steady)
    return Tuning(
        threshold=threshold,
        handicap=handicap,
        penalties=np.rint(SCORE_UNIT * penalties).astype(int),
        raw_percent=_calibrated(raw, truth),
        percent=_calibrated(totals[:, accepted], truth[accepted]),
    )


def _calibrated(scores: Ints, truth: np.ndarray) -> np.ndarray:
    """The percent of right choices at each of `_MARGINS`, by logistic regression."""
    second, top = np.partition(scores, -2, axis=0)[-2:]
    # A few made-up windows keep the fit sane if no real one was wrong: a tie is a coin toss.
    margins = np.concatenate([top - second, [0, 0, SCORE_UNIT, SCORE_UNIT]])
    right = np.concatenate([scores.argmax(0) == truth, [False, True, False, True]])
    weights = np.concatenate([np.ones(len(truth)), [2, 2, 0.2, 2]])
    fit = LogisticRegression(alpha=1e-3).fit(margins[:, None] / SCORE_UNIT, right, weights)
    chances = expit(max(fit.coef_[0, 0], 0) * _MARGINS / SCORE_UNIT + fit.intercept_[0])
    return np.rint(100 * chances).astype(int)
