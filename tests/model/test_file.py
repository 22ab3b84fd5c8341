import json
import pickle
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import synthetic
from hypothesis import given, settings
from hypothesis import strategies as st
from training import gestures, workouts

import kinemote
from kinemote import KinemoteError
from kinemote.model import file as model_file

FIXTURES = Path(__file__).parent / "fixtures"
VERSION_1 = FIXTURES / "model-v1.json"


def test_a_saved_model_is_the_same_model(model, model_path):
    loaded, windows = kinemote.load(model_path), model.known_windows()
    assert loaded.to_bytes() == model_path.read_bytes()
    assert np.array_equal(loaded.trace(windows), model.trace(windows))
    assert loaded.source("armv6m") == model.source("armv6m")


def test_format_1_still_opens_and_gives_the_same_numbers():
    model = kinemote.load(VERSION_1)
    steps = np.arange(model.sensor.window * 6).reshape(1, -1, 6)
    scores = model.trace((steps**2 % 4001 - 2000).astype(np.int16))[0, -3:]
    assert (model.hash, scores.tolist()) == ("01bea4f4", [855, 9, 158])
    assert kinemote.evaluate(model, [synthetic.session("z")]).streaming.accuracy > 0.95


def test_format_2_still_opens_and_counts():
    model = kinemote.load(FIXTURES / "model-v2-counts.json")
    sets = kinemote.predict(model, workouts.workout("z", [("curl", 7), ("row", 12)]), sets=True)
    assert model.hash == "6f67fdce"
    assert [(row.label, row.count) for row in sets] == [("curl", 7), ("row", 12)]


def test_format_2_still_opens_and_fires():
    model = kinemote.load(FIXTURES / "model-v2-events.json")
    events = kinemote.predict(model, gestures.stream(["loop", "flick", "swipe"]), events=True)
    assert model.hash == "d22eaeb5"
    assert [row.label for row in events] == ["loop", "flick", "swipe"]
    assert [row.time_s for row in events] == pytest.approx([5.44, 8.64, 11.84])


def test_a_reformatted_file_is_the_same_model(tmp_path):
    text = json.dumps(json.loads(VERSION_1.read_bytes()), indent=1, sort_keys=True)
    (tmp_path / "m").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert kinemote.load(tmp_path / "m").hash == kinemote.load(VERSION_1).hash


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.replace(b'"version":1', b'"version":99'), "Upgrade Kinemote"),
        (lambda data: data.replace(b"walk", b"talk"), "checksum"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: b"", "damaged"),
        (lambda data: b"[" * 100_000, "damaged"),
        (lambda data: pickle.dumps({"format": "kinemote-model"}), "not a Kinemote model"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, change, message):
    (tmp_path / "m").write_bytes(change(VERSION_1.read_bytes()))
    with pytest.raises(KinemoteError, match=message):
        kinemote.load(tmp_path / "m")


def test_a_failed_save_keeps_the_old_file(model, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "m").write_bytes(old := VERSION_1.read_bytes())
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(KinemoteError, match="No space"):
        model.save(tmp_path / "m")
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("m", old)]


VALUES = (
    st.sampled_from([None, "x", "\ud800", [], {}, [[]], 0.5, 1e30, True])
    | st.integers(-70000, 70000)
    | st.integers(-2, 9)
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.data())
def test_an_edited_file_with_a_fresh_checksum_works_or_is_refused(tmp_path_factory, data):
    document = json.loads(VERSION_1.read_bytes())
    parent, key = document, "model"
    if data.draw(st.booleans()):
        parent, key = document["model"]["program"], "operations"
    while (
        isinstance(child := parent[key], dict | list) and child and data.draw(st.integers(0, 9)) < 9
    ):
        keys = list(child) if isinstance(child, dict) else range(len(child))
        parent, key = child, data.draw(st.sampled_from(keys))
    parent[key] = data.draw(VALUES)
    document["sha256"] = model_file.checksum(document["model"])
    path = tmp_path_factory.getbasetemp() / "edited.json"
    path.write_text(json.dumps(document))
    with suppress(KinemoteError):
        model = kinemote.load(path)
        decisions, _ = model.decide(model.known_windows())
        assert decisions.min() >= -1 and decisions.max() < len(model.labels)
        assert "def classify" in model.source("armv6m")
