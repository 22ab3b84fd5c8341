"""The score that `train` prints must hold for wearers and days that it has not seen."""

import zlib
from dataclasses import replace

import numpy as np
import pytest
import synthetic

import kinemote
from kinemote import Recording, Span
from kinemote.data import Dataset
from kinemote.support.boards.loading import load_board
from kinemote.support.progress import silent
from kinemote.training.options import TrainOptions
from kinemote.training.preparation import prepare
from kinemote.training.validation import plan_validation


def planned(recordings):
    data, test = prepare(Dataset(recordings), TrainOptions(), load_board("pico"))
    return plan_validation(data, test, 0, silent)


@pytest.mark.parametrize(
    ("people", "folds", "scored"), [(2, 2, 2), (11, 11, 11), (13, 4, 13), (48, 2, 24)]
)
def test_no_fold_is_fitted_to_a_wearer_that_it_scores(people, folds, scored):
    validation = planned(synthetic.sessions(list(map(str, range(people))), seconds=6))
    wearers = np.array(validation.final.data.data.wearers)
    tested = [set(fold.test.data.wearers) for fold in validation.folds]
    assert (len(tested), len(set().union(*tested))) == (folds, scored)
    for training, _ in validation.folds:
        data, examples = training.data, training.examples
        own = tested.pop(0)
        assert own.isdisjoint(data.data.wearers)
        assert own.isdisjoint(wearers[examples.origins[examples.origins >= 0]])


def test_wearers_who_each_did_one_class_are_still_held_out():
    def wearer(name, number):
        signal = synthetic.motion(number, 10, subject=name)
        return Recording(name, 50, signal, (Span(synthetic.LABELS[number], 0, 500),), name)

    validation = planned([wearer(name, place % 2) for place, name in enumerate("abcd")])
    assert validation.kind == "wearers" and len(validation.folds) == 4


def test_the_range_shows_the_wearer_whom_the_others_do_not_predict():
    odd = synthetic.session("odd", labels=("wave", "rest", "walk"), seconds=10)
    model = kinemote.train([*synthetic.sessions("abcd", seconds=10), odd], selector="forward")
    scores = model.summary.evaluation
    assert scores.wearers["odd"].accuracy < 0.1
    best = max(scores.wearers[name].accuracy for name in "abcd")
    assert scores.wearer_range == (scores.wearers["odd"].accuracy, best) and best > 0.8
    assert 0.5 < scores.accuracy <= 0.82


def test_what_a_layout_sets_aside_is_scored_and_never_trained_on():
    test = replace(synthetic.session("t", labels=("wave", "rest", "walk")), is_test=True)
    own = synthetic.sessions("ab", seconds=10)
    model = kinemote.train([*own, test], selector="forward")
    assert list(model.summary.evaluation.wearers) == ["t"]
    assert model.summary.evaluation.accuracy < 0.1
    assert list(kinemote.evaluate(model, [*own, test]).wearers) == ["t"]


def test_random_labels_with_copies_score_as_chance():
    takes = []
    for number in range(32):
        signal = synthetic.motion(number + 1, 6)
        take = Recording(f"{number}", 50, signal, (Span("xy"[number % 2], 0, 300),))
        takes += [take, replace(take, source=f"{number} Copy")]
    takes = [replace(take, subject=f"{zlib.crc32(take.source.encode()) % 4}") for take in takes]
    summary = kinemote.train(takes, selector="forward").summary
    assert summary.evaluation.windows == 32 * 3
    assert summary.evaluation.accuracy < 0.75


def test_test_data_from_known_wearers_is_not_called_strangers():
    again = replace(synthetic.session("a", seconds=6, take=1), is_test=True)
    method = planned([*synthetic.sessions("ab", seconds=6), again]).method
    assert "Scored on the test data" in method and "training data has 'a' too" in method
