"""Gestures and falls, from the takes to the rows and scores that a user sees."""

import json
from dataclasses import replace

import numpy as np
import pytest
import synthetic
from scipy.ndimage import gaussian_filter1d
from training import gestures
from training.gestures import GESTURES, RATE, recording

import kinemote
from kinemote import KinemoteError
from kinemote.evaluation.event_matching import Tally, TrueEvent
from kinemote.report import write_report
from kinemote.training.events import event_classes
from kinemote.training.events.bursts import burst, trial_bursts
from kinemote.training.events.splits import split_in_time

ORDER = [GESTURES[index] for index in (0, 1, 2, 2, 2, 1, 0, 0, 1, 2)]


@pytest.fixture(scope="module")
def wand():
    return kinemote.train(gestures.takes())


@pytest.fixture(scope="module")
def wand_path(wand, tmp_path_factory):
    path = tmp_path_factory.mktemp("wand") / "wand.json"
    wand.save(path)
    return path


def fired(model, data):
    return [row.label for row in kinemote.predict(model, data, events=True)]


def test_each_gesture_of_a_stream_fires_once_and_promptly(wand):
    assert wand.events == (0, 1, 2)
    for pause_s in (2.0, 0.8):
        stream = gestures.stream(ORDER, pause_s=pause_s)
        assert fired(wand, stream) == ORDER
        assert -0.5 < kinemote.evaluate(wand, stream).events.overall.delay_s <= 0.5


def test_rows_are_what_the_program_gives_window_by_window(wand):
    stream = gestures.stream(ORDER)
    outputs = wand.outputs(wand.windows(wand.counts(stream)))
    windows = np.flatnonzero(outputs["event"])
    rows = kinemote.predict(wand, stream, events=True)
    ends_s = (windows * wand.sensor.hop + wand.sensor.window) / RATE
    assert [row.time_s for row in rows] == pytest.approx(ends_s)
    assert [round(100 * row.confidence) for row in rows] == list(
        outputs["event_confidence"][windows]
    )


def test_a_tightly_cut_take_fires_on_its_own(wand):
    assert fired(wand, gestures.takes(count=1, seed=5)) == list(GESTURES)


def test_stillness_and_aimless_motion_do_not_fire_without_an_idle_class(wand):
    rng = np.random.default_rng(2)
    signal = gestures.still(120, rng)
    sway = gaussian_filter1d(rng.normal(size=(60 * RATE, 6)), 0.3 * RATE, axis=0)
    signal[60 * RATE :] += sway / sway.std() * ([0.15] * 3 + [25] * 3)
    assert fired(wand, recording("idle.csv", signal)) == []


def test_the_model_is_within_two_percent_of_a_pico_and_24_kb(wand):
    assert wand.milliseconds() + 0.35 <= 17.7 * wand.sensor.hop / RATE
    assert wand.ram_bytes <= 24_000


def test_the_board_fires_as_the_host_does(wand_path, cli, tmp_path):
    path = synthetic.write_csv(tmp_path / "stream.csv", gestures.stream(ORDER))
    assert f"Events fired: {len(ORDER)}" in cli("simulate", wand_path, path)


def test_commands_lead_with_events(wand_path, cli, tmp_path):
    path = synthetic.write_csv(tmp_path / "stream.csv", gestures.stream(ORDER))
    assert cli("evaluate", wand_path, path).startswith("Events: 10 of 10 found, 0 missed")
    scores = json.loads(cli("evaluate", wand_path, path, "--json"))["events"]
    assert (scores["f1"], scores["classes"]["swipe"]["found"]) == (1, 4)
    assert len(scores["curve"]) >= 8
    heading, *rows = cli("predict", wand_path, path, "--events").splitlines()
    assert heading == "file,time_s,label,confidence"
    assert [row.split(",")[2] for row in rows] == ORDER


def test_the_report_leads_with_events_and_keeps_labels_as_text(wand, tmp_path):
    scores = wand.summary.evaluation.events
    marked = replace(scores, classes={"<b>": scores.classes["flick"]})
    evaluation = replace(wand.summary.evaluation, events=marked)
    model = replace(wand, summary=replace(wand.summary, evaluation=evaluation))
    write_report(model, tmp_path / "wand.html")
    text = (tmp_path / "wand.html").read_text(encoding="utf-8")
    assert text.index("<h2>") == text.index("<h2>Events")
    assert "<td>&lt;b&gt;</td>" in text


def test_another_threshold_fires_as_the_curve_says(wand, wand_path, cli, tmp_path):
    stream = gestures.stream(ORDER)
    noise = np.random.default_rng(0).normal(0, [0.2] * 3 + [35] * 3, stream.signal.shape)
    noise *= np.linspace(0, 1, len(noise))[:, None]  # so that some gestures are doubtful
    stream = replace(stream, signal=(stream.signal + noise).astype(np.float32))
    curve = {point.threshold: point for point in kinemote.evaluate(wand, stream).events.curve}
    assert curve[0.9].found < curve[0.2].found
    for threshold in (0.2, 0.9):
        cli("threshold", wand_path, threshold, "-o", "copy.json")
        copy = kinemote.load(tmp_path / "copy.json")
        assert kinemote.evaluate(copy, stream).events.overall == curve[threshold]
        assert len(fired(copy, stream)) == curve[threshold].found + curve[threshold].false_firings


@pytest.mark.parametrize("threshold", [0, 50, float("nan")])
def test_a_threshold_out_of_range_is_refused(wand, threshold):
    with pytest.raises(KinemoteError, match=r"from 0\.1 to 1"):
        kinemote.with_threshold(wand, threshold)


def test_a_model_without_events_says_so(model, stranger):
    with pytest.raises(KinemoteError, match="no events"):
        kinemote.predict(model, stranger, events=True)
    with pytest.raises(KinemoteError, match="no events"):
        kinemote.with_threshold(model, 0.5)


def test_one_class_in_one_stream_is_enough():
    model = kinemote.train(gestures.stream(["loop"] * 10, seed=3))
    assert model.summary.evaluation.events.overall.f1 == 1
    assert fired(model, gestures.stream(["loop"] * 5)) == ["loop"] * 5


def test_a_fall_in_a_long_trial_fires_once_beside_steady_activities():
    rng = np.random.default_rng(0)
    data = [recording(f"fall_{n}.csv", ("fall", gestures.fall(rng)[0])) for n in range(8)]
    for number, label in enumerate(synthetic.LABELS):
        data += [
            recording(f"{label}_{n}.csv", (label, gestures.activity(number, 12, n)))
            for n in range(4)
        ]
    model = kinemote.train(data, events="fall")
    signal, impact_s = gestures.fall(rng)
    steady = [(label, gestures.activity(n, 20, 9)) for n, label in enumerate(synthetic.LABELS)]
    day = recording("day.csv", *steady, ("fall", signal))
    (row,) = kinemote.predict(model, day, events=True)
    assert 0 < row.time_s - 60 - impact_s < 4
    scores = kinemote.evaluate(model, day).events
    assert scores.delay_from == "the impact"
    assert scores.overall.delay_s == pytest.approx(row.time_s - 60 - impact_s)
    shown = kinemote.predict(model, day)
    for start, label in zip((0, 20, 40), synthetic.LABELS, strict=True):
        assert {p.label for p in shown if start + 2 <= p.start_s and p.end_s <= start + 20} == {
            label
        }


def mixed_classes():
    rng = np.random.default_rng(0)
    data = gestures.takes(("flick", "loop"), count=3)
    for number in range(3):
        parts = {
            "sit": gestures.still(2, rng),
            "walk": gestures.activity(1, 4, number),
            "run": gestures.activity(2, 30, number),
            "idle": gestures.gesture("swipe", rng),
        }
        data += [recording(f"{label}{number}", (label, signal)) for label, signal in parts.items()]
    return [*data, recording("once", ("rare", gestures.gesture("swipe", rng)))]


LABELS = ("flick", "loop", "sit", "walk", "run", "idle", "rare")


@pytest.mark.parametrize(
    ("requested", "counted", "expected"),
    [(None, (), (0, 1)), (None, (1,), (0,)), ("none", (), ()), ("RUN, flick", (), (0, 4))],
)
def test_short_takes_of_a_motion_that_starts_and_ends_are_events(requested, counted, expected):
    assert event_classes(mixed_classes(), LABELS, requested, counted) == expected


def test_all_leaves_out_idle_still_and_counted_classes():
    assert event_classes(mixed_classes(), LABELS[:-1], "all", (3,)) == (0, 1, 4)


@pytest.mark.parametrize(
    ("requested", "cause"),
    [("flik", "names 'flik'"), ("walk", "both name"), ("rare", "3 takes"), ("", "no event")],
)
def test_impossible_events_are_refused(requested, cause):
    with pytest.raises(KinemoteError, match=cause):
        event_classes(mixed_classes(), LABELS, requested, (3,))


def test_the_event_is_found_in_a_loose_take_and_in_a_trial():
    rng = np.random.default_rng(0)
    motion = gestures.gesture("flick", rng)
    loose = np.concatenate([gestures.still(3, rng), motion, gestures.still(1, rng)])
    take = recording("take", ("flick", loose))
    assert burst(take, take.spans[0], None) == pytest.approx((75, 75 + len(motion)), abs=6)
    signal, impact_s = gestures.fall(rng)
    trial = recording("trial", ("fall", signal))
    (seconds,) = trial_bursts([take, trial], ["flick", "fall"]).values()
    assert np.mean(burst(trial, trial.spans[0], seconds)) / RATE == pytest.approx(impact_s, abs=0.2)


def test_a_split_in_time_keeps_every_sample_and_every_event_whole():
    stream = gestures.stream(GESTURES * 8)
    pieces, parts = split_in_time([stream], GESTURES, 40)
    assert list(parts) == [0, 1, 2, 3]
    np.testing.assert_array_equal(np.concatenate([piece.signal for piece in pieces]), stream.signal)
    lengths = [span.stop - span.start for piece in pieces for span in piece.spans]
    assert lengths == [span.stop - span.start for span in stream.spans]


def test_each_firing_is_found_doubled_wrong_or_a_false_alarm():
    truth = [TrueEvent(10, 11, 0, 11), TrueEvent(12, 13, 0, 13), TrueEvent(20, 21, 1, 21)]
    firings = [(9.9, 0), (12.5, 0), (13.0, 0), (15.0, 0), (21.5, 0), (23.1, 1)]
    tally = Tally().add(truth, firings)
    assert (tally.found, tally.doubled) == ({0: 2}, {0: 1})
    assert (tally.wrong, tally.false_alarms) == ({(1, 0): 1}, {0: 1, 1: 1})
    assert tally.delays == [1.5, 0]
    assert tally.f1 == pytest.approx(2 * 2 / (2 * 2 + 4 + 1))
