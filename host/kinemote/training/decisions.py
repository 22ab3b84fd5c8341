"""From class scores to what a wearer sees: rejection, smoothing and confidence."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from kinemote import metrics
from kinemote.program import Program
from kinemote.training.networks import SCORE_UNIT, Layer
from kinemote_codegen.op import Ints, Value
from kinemote_codegen.ops import Best, Combine, Lookup, RowDistance, Smooth
from kinemote_codegen.ops.decisions import smooth
from kinemote_codegen.ops.layers import coarse
from kinemote_codegen.program import run

NOVELTY_BYTES = 512
"""The room for each class's mean and spread of the first features."""

PENALTIES = (0.9, 0.75, 1.05, 0.6, 1.2, 0.45, 0.3)
"""What a change of activity may cost, in sure windows. Among equals the earlier is taken."""

_MARGIN_SHIFT = 8
_MARGINS = np.arange(11) << _MARGIN_SHIFT
_RAMP_POINTS = 17


class Scorer(NamedTuple):
    """A fitted classifier of some `columns` of the bank."""

    columns: list[int]
    features: Value
    scores: Value
    novelty: Value


class HeldOut(NamedTuple):
    """What models gave for consecutive windows that they had not seen. Unlabelled is -1."""

    scores: Ints
    novelty: Ints
    truth: np.ndarray
    spans: np.ndarray


@dataclass(frozen=True, eq=False)
class Tuning:
    """The defaults have the size and cost of any tuned values. `steady` classes are smoothed."""

    threshold: int = 1024
    penalty: int = 0
    steady: np.ndarray | bool = True
    raw_percent: np.ndarray = field(default_factory=lambda: 0 * _MARGINS)
    percent: np.ndarray = field(default_factory=lambda: 0 * _MARGINS)


def novelty(features: Layer, scores: Value, codes: np.ndarray) -> Value:
    """The squared distance from the chosen class, in its own deviations, over the first features."""
    classes = scores.length
    count = min(features.op.size, int(np.clip(NOVELTY_BYTES // (2 * classes), 12, 32)))
    values = coarse(features.outputs[:count]).T
    members = [values[codes == code] for code in range(classes)]
    means, variances = np.array([(m.mean(0), m.var(0)) for m in members]).transpose(1, 0, 2)
    deviations = np.sqrt(0.9 * variances + 0.1 * variances.mean(0) + 1)
    gains = np.rint(256 / deviations).clip(1, 255).astype(int)
    vector, best = features.op.all.part(0, count), Best(scores)[Best.INDEX]
    return RowDistance(vector, best, np.rint(means).astype(int), gains).all


def assemble(scorer: Scorer, tuning: Tuning) -> Program:
    raw = Best(scorer.scores)
    smoothed = Smooth(_choices(scorer, tuning.threshold), _penalties(scorer, tuning))
    decided = Best(smoothed.all)
    return Program(
        features=scorer.features,
        scores=scorer.scores,
        choice=raw[Best.INDEX],
        novelty=scorer.novelty,
        raw_confidence=Lookup(raw[Best.MARGIN], (), tuning.raw_percent, _MARGIN_SHIFT).all,
        decision=decided[Best.INDEX],
        confidence=Lookup(decided[Best.MARGIN], (), tuning.percent, _MARGIN_SHIFT).all,
    )


def _choices(scorer: Scorer, threshold: int) -> tuple[Value, ...]:
    """The class scores, and one for unknown that passes the best of them at the threshold."""
    shift = (threshold // (_RAMP_POINTS // 2)).bit_length()
    excess = (np.arange(_RAMP_POINTS) << shift) / threshold - 1
    lead = np.rint(3 * SCORE_UNIT * excess).clip(-2 * SCORE_UNIT, 3 * SCORE_UNIT).astype(int)
    ramp = Lookup(scorer.novelty, (), lead, shift).all
    unknown = Combine((Best(scorer.scores)[Best.TOP],), (ramp,), np.array([1])).all
    return (*map(scorer.scores.part, range(scorer.scores.length)), unknown)


def _penalties(scorer: Scorer, tuning: Tuning) -> np.ndarray:
    steady = np.broadcast_to(tuning.steady, scorer.scores.length)
    return tuning.penalty * np.append(steady, steady.any())


def tune(scorer: Scorer, held: HeldOut, steady: np.ndarray, threshold: int) -> Tuning:
    """Choose the smoothing by replaying `held`, and calibrate the confidences on it."""
    known = held.truth >= 0
    truth, spans = held.truth[known], held.spans[known]
    given = {scorer.scores.op: held.scores, scorer.novelty.op: held.novelty[None]}
    choices = run(_choices(scorer, threshold), given)
    options = [Tuning(threshold, round(share * SCORE_UNIT), steady) for share in PENALTIES]
    penalties = np.array([_penalties(scorer, option) for option in options], np.int32)
    totals = smooth(choices, penalties)[:, :, known]
    raw = held.scores[:, known]

    def faults(option: int) -> tuple[bool, int]:
        shown = totals[option].argmax(0)
        late = metrics.added_delay(spans, raw.argmax(0) == truth, shown == truth) > 1
        return late, np.count_nonzero(shown != truth) + 2 * metrics.false_changes(spans, shown)

    best = min(range(len(options)), key=faults)
    accepted = totals[best].argmax(0) < len(steady)
    return replace(
        options[best],
        raw_percent=_calibrated(raw, truth),
        percent=_calibrated(totals[best][:, accepted], truth[accepted]),
    )


def _calibrated(scores: Ints, truth: np.ndarray) -> np.ndarray:
    """The percent of right choices at each of `_MARGINS`, by logistic regression."""
    second, top = np.partition(scores, -2, axis=0)[-2:]
    # A few made-up windows keep the fit sane if no real one was wrong: a tie is a coin toss.
    margins = np.concatenate([top - second, [0, 0, SCORE_UNIT, SCORE_UNIT]])
    right = np.concatenate([scores.argmax(0) == truth, [False, True, False, True]])
    weights = np.concatenate([np.ones(len(truth)), [2, 2, 0.2, 2]])
    fit = LogisticRegression(C=1e3).fit(margins[:, None] / SCORE_UNIT, right, weights)
    chances = expit(max(fit.coef_[0, 0], 0) * _MARGINS / SCORE_UNIT + fit.intercept_[0])
    return np.rint(100 * chances).astype(int)
