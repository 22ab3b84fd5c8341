"""What a wearer sees: unknown, smoothing and confidence."""

from dataclasses import replace

import numpy as np
import pytest
import synthetic
from scipy.spatial.transform import Rotation

import kinemote
from kinemote import Recording, Span
from kinemote.data import Dataset
from kinemote.demo.watch import watch_recordings
from kinemote.evaluation import metrics
from kinemote.support.boards.loading import load_board
from kinemote.support.progress import silent
from kinemote.training.decisions import HeldOut, Scorer, novelty_threshold, tune
from kinemote.training.novelty import TOO_QUIET_NOVELTY
from kinemote.training.options import TrainOptions
from kinemote.training.preparation import prepare
from kinemote.training.search.fitting import design
from kinemote_codegen.ops import Dense
from kinemote_codegen.program import run

FOREIGN = [Recording("odd", 50, synthetic.motion(9, 20, subject="z"))]


def test_unfamiliar_motion_is_unknown_unless_raw(model):
    assert {(p.label, p.confidence) for p in kinemote.predict(model, FOREIGN)} == {("unknown", 0)}
    assert {p.label for p in kinemote.predict(model, FOREIGN, raw=True)} <= set(model.labels)
    assert kinemote.evaluate(model, synthetic.sessions("xyz")).streaming.unknown <= 0.03


@pytest.mark.parametrize("name", ["Other", "unknown"])
def test_a_users_own_catch_all_class_takes_unfamiliar_motion(model, name):
    renamed = replace(model, labels=("rest", name, "wave"))
    assert {p.label for p in kinemote.predict(renamed, FOREIGN)} == {name}


def test_evaluate_counts_other_labels_apart(model):
    scores = kinemote.evaluate(model, [synthetic.session("z", (*synthetic.LABELS, "swim"))])
    assert scores.windows == 3 * 14 and "'swim'" in scores.notes[0]
    assert scores.streaming.foreign_rejected > 0.9


def test_another_day_on_another_chip(model):
    stranger = synthetic.session("z")
    turn = np.kron(np.eye(2), Rotation.from_euler("x", 20, degrees=True).as_matrix())
    signal = (1.03 * stranger.signal @ turn + [0, 0, 0, 5, -5, 5]).astype("f4")
    stream = kinemote.evaluate(model, [replace(stranger, signal=signal, rate_hz=51.5)]).streaming
    assert stream.accuracy >= 0.95


@pytest.mark.parametrize("level", [0.5, 2])
def test_rest_is_still_rest_on_a_quieter_or_noisier_sensor(model, level):
    signal = synthetic.motion(0, 20, subject="z")
    signal = (signal - signal.mean(0)) * level + signal.mean(0)
    assert {p.label for p in kinemote.predict(model, [Recording("", 50, signal)])} == {"rest"}


def noisy(seed):
    """Scores for long spans of classes 0 and 1, with one-window gestures of class 2 between."""
    runs = [(0, 20), (2, 1), (1, 20), (2, 1)] * 60
    truth = np.repeat(*np.transpose(runs))
    spans = np.repeat(np.arange(len(runs)), [length for _, length in runs])
    noise = np.random.default_rng(seed).normal(0, [[380], [380], [60]], (3, len(truth)))
    scores = (1024 * np.eye(3)[:, truth] + noise).astype(np.int32)
    return HeldOut(scores, np.full(len(truth), 100, np.int32), truth, spans)


def test_tuning_halves_flicker_keeps_gestures_and_calibrates(model):
    own = model.program
    scorer = Scorer(3, [], own["features"], own["scores"], own["novelty"])
    program = tune(scorer, noisy(0), np.array([True, True, False]), 1000).assemble(scorer)
    new = noisy(1)
    given = {scorer.scores.op: new.scores, scorer.novelty.op: new.novelty[None]}
    wanted = [program[name] for name in ("choice", "raw_confidence", "decision", "confidence")]
    raw, raw_percent, shown, percent = run(wanted, given)
    assert 2 * metrics.false_changes(new.spans, shown) < metrics.false_changes(new.spans, raw)
    assert metrics.added_delay(new.spans, raw == new.truth, shown == new.truth) <= 1
    assert np.sum(shown[new.truth == 2] == 2) >= 0.97 * np.sum(raw[new.truth == 2] == 2)
    assert metrics.calibration_error(raw_percent, raw == new.truth) < 0.02
    assert metrics.calibration_error(percent, shown == new.truth) < 0.02


def test_the_metrics_on_known_answers():
    spans, truth = np.array([0, 0, 0, 1, 1, 1]), np.array([0, 0, 0, 1, 1, 1])
    shown = np.array([0, 1, 0, 0, 0, 1])
    assert metrics.false_changes(spans, shown) == 3
    assert metrics.added_delay(spans, truth == truth, shown == truth) == 1
    assert metrics.calibration_error(np.full(6, 90), shown == truth) == pytest.approx(0.4)
    confusion = metrics.Confusion.of(("a", "b", "absent"), truth, shown)
    assert confusion.accuracy == 0.5
    assert confusion.macro_f1 == pytest.approx((4 / 7 + 2 / 5) / 2)


@pytest.mark.parametrize("labels", [("walk",), ("walk", "wave")])
def test_unlabelled_time_can_be_learnt_as_background(labels):
    def unlabel(recording):
        return replace(recording, spans=tuple(s for s in recording.spans if s.label in labels))

    options, rng = TrainOptions(), np.random.default_rng(0)
    whole, _ = prepare(Dataset(synthetic.sessions("abc")), options, load_board("pico"))
    own = replace(
        whole,
        data=Dataset(list(map(unlabel, whole.data.recordings))),
        labels=labels,
        shortest=whole.shortest[: len(labels)],
        unlabelled_is_background=True,
    )
    own, split = own.split(rng)
    examples = own.examples(0, silent)
    model, _ = design(own, split, examples, options, silent).fit(own, examples)
    assert model.program["scores"].length == len(labels) + 1
    for number, expected in enumerate(["unknown", *labels]):
        take = Recording("", 50, synthetic.motion(number, 10, subject="z"))
        assert {p.label for p in kinemote.predict(model, take)} == {expected}


@pytest.fixture(scope="module")
def movers():
    """A model with no still class."""
    return kinemote.train(synthetic.sessions("ab", seconds=12), classes="walk,wave", keep_gyro=True)


@pytest.mark.parametrize("noise_g", [0.002, 0.02])
def test_stillness_is_unknown_in_any_orientation_when_no_class_is_still(movers, noise_g):
    rng = np.random.default_rng(0)
    walking_up = synthetic.motion(1, 20)[:, :3].mean(axis=0)
    for up in (walking_up, *Rotation.random(5, rng).apply([0, 0, 1])):
        signal = rng.normal([*up, 0, 0, 0], [noise_g] * 3 + [0.2] * 3, (400, 6)).astype("f4")
        assert {p.label for p in kinemote.predict(movers, Recording("", 50, signal))} == {"unknown"}
        window = movers.sensor.counts(signal[None, :128])
        assert movers.outputs(window)["novelty"][0] > TOO_QUIET_NOVELTY / 2


def test_exercises_that_were_not_learnt_are_mostly_unknown():
    recordings = watch_recordings()
    learnt = ["abduction", "forward elevation", "pendulum", "trapezius"]
    training = [r for r in recordings if r.subject in ("1", "2", "4", "5")]
    model = kinemote.train(training, classes=learnt, keep_gyro=True)
    stream = kinemote.evaluate(model, [r for r in recordings if r.subject in ("7", "8")]).streaming
    assert stream.foreign_rejected > 0.7 and stream.unknown < 0.03
    assert model.program["scores"].length == len(learnt)


def test_lying_on_the_other_side_is_still_lying():
    rng = np.random.default_rng(0)

    def posture(up):
        up = np.array(up) / np.linalg.norm(up)
        return rng.normal([*up, 0, 0, 0], [0.005] * 3 + [0.3] * 3, (1500, 6)).astype("f4")

    ups = {"standing": [1, -0.3, -0.3], "sitting": [1, 0.1, 0.3], "lying": [0.2, 0.6, 0.8]}
    spans = tuple(Span(label, 1500 * i, 1500 * (i + 1)) for i, label in enumerate(ups))
    model = kinemote.train([Recording("", 50, np.vstack(list(map(posture, ups.values()))), spans)])
    for label, up in (*ups.items(), ("lying", [0.1, -0.5, 0.85])):
        assert {p.label for p in kinemote.predict(model, Recording("", 50, posture(up)))} == {label}


def fitted(model):
    own = model.program
    return Scorer(3, [], own["features"], own["scores"], own["novelty"])


def test_the_threshold_passes_held_out_windows_and_uses_the_room_that_foreign_motion_leaves(model):
    held, steady = noisy(0), np.ones(3, bool)

    def threshold(novelty, foreign, turned=9999):
        changed = held._replace(novelty=0 * held.novelty + novelty, foreign=np.full(9, foreign))
        changed = changed._replace(turned=np.full(9, turned))
        return novelty_threshold(fitted(model), changed, steady, wearers=20)

    assert 0.8 * 900 < threshold(900, foreign=0) < 1.1 * 900
    assert threshold(100, foreign=0) < 600
    assert threshold(100, foreign=1200) == 1200
    assert threshold(100, foreign=1200, turned=800) == 800


def test_plentiful_background_does_not_win_every_doubt(movers):
    """A class that the background outscores a little, as when a table misses some sets."""
    scores = Dense(movers.program["features"], np.ones((3, 1), int), np.zeros(3, int), 0, 13).all
    scorer = Scorer(2, [], movers.program["features"], scores, movers.program["novelty"])
    truth = np.repeat([0, 2, 1, 2] * 5, 20)
    table = np.array([[450, 0, 550], [0, 1000, 0], [0, 0, 1000]], np.int32)
    held = HeldOut(table[truth].T, np.full(400, 100, np.int32), truth, np.arange(400) // 20)
    program = tune(scorer, held, np.ones(2, bool), 1000).assemble(scorer)
    given = {scores.op: held.scores, scorer.novelty.op: held.novelty[None]}
    assert np.mean(run([program["decision"]], given)[0] == truth) > 0.9
