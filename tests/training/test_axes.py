"""`train` leaves the gyroscope off if, and only if, the accelerometer alone is as good."""

from dataclasses import replace

import numpy as np
import synthetic

import kinemote
from kinemote.demo.watch import watch_recordings


def test_a_gyroscope_that_adds_nothing_is_dropped(model):
    lean = kinemote.train(synthetic.sessions("abcd"))
    assert lean.sensor.channels == 3 and lean.summary.axes.gyro_dropped
    assert "--keep-gyro" in lean.gyro_advice()
    assert lean.as_dict()["estimated_battery_ma"] < model.as_dict()["estimated_battery_ma"] / 2
    assert kinemote.evaluate(lean, synthetic.session("z", channels=3)).accuracy > 0.95
    assert model.sensor.channels == 6


def test_classes_that_differ_only_in_rotation_keep_it():
    def turning_only(recording, seed):
        noise = np.random.default_rng(seed).normal([0, 0, 1], 0.1, (len(recording.signal), 3))
        return replace(recording, signal=np.hstack([noise, recording.signal[:, 3:]], dtype="f4"))

    model = kinemote.train(
        list(map(turning_only, synthetic.sessions("abc", seconds=10), range(3), strict=True))
    )
    assert model.sensor.channels == 6
    assert model.summary.axes.three_axes < 0.6 < 0.9 < model.summary.axes.six_axes
    assert "gyro=none" in model.gyro_advice()


def test_a_dead_gyroscope_is_dropped_though_few_wearers_score_imperfectly():
    recordings = [r for r in watch_recordings() if r.subject in ("1", "2", "4")]
    recordings = [r for r in recordings if "left" in r.source]
    dead = [replace(r, signal=r.signal * np.float32([1, 1, 1, 0, 0, 0])) for r in recordings]
    model = kinemote.train(dead)
    assert model.summary.axes.three_axes < 0.99 and model.sensor.channels == 3


def test_one_sitting_keeps_a_gyroscope_that_tells_classes_apart_and_drops_one_that_does_not():
    sitting, rng = synthetic.session("a", seconds=30), np.random.default_rng(0)
    signal = sitting.signal.copy()
    signal[:, :3] += rng.normal(0, 0.1, (len(signal), 3))
    model = kinemote.train([replace(sitting, signal=signal.copy())])
    assert model.summary.axes.three_axes == 1 and model.sensor.channels == 6
    signal[:, 3:] = rng.normal(0, 1, (len(signal), 3))
    assert kinemote.train([replace(sitting, signal=signal)]).sensor.channels == 3
