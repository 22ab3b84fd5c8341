"""The examples, the choice between recipes, and the refinement of the chosen one."""

from dataclasses import replace

import numpy as np
import pytest
import synthetic

from kinemote.data import Dataset
from kinemote.estimators.refinement import refine
from kinemote.support.boards.loading import load_board
from kinemote.support.progress import silent
from kinemote.training.decoys import MADE_UP_ORIGIN
from kinemote.training.options import TrainOptions
from kinemote.training.preparation import prepare
from kinemote.training.search.prices import feature_cycles
from kinemote.training.search.swarm import MIN_GAIN, Candidate
from kinemote_codegen.program import needed

SESSIONS = synthetic.sessions("abc", seconds=8, channels=3)


def training_set(recordings=SESSIONS):
    return prepare(Dataset(recordings), TrainOptions(), load_board("pico"))[0]


def test_examples_depend_on_neither_the_seed_nor_the_order_of_files():
    first = training_set().examples(0, silent)
    second = training_set(SESSIONS[::-1]).examples(1, silent)
    np.testing.assert_array_equal(first.values, second.values)
    np.testing.assert_array_equal(first.origins, 2 - second.origins)


@pytest.mark.parametrize(("label", "has_stillness"), [("walk", True), ("rest", False)])
def test_one_class_is_learnt_against_made_up_motion_that_is_not_its_own(label, has_stillness):
    whole = training_set()
    examples = replace(whole, labels=(label,), shortest=whole.shortest[:1]).examples(0, silent)
    made_up = examples[examples.origins == MADE_UP_ORIGIN]
    assert examples.outputs == 2 and (made_up.targets == 1).all()
    assert (len(made_up) > 600) == has_stillness


def test_a_subset_drops_the_clusters_that_it_lacks():
    whole = training_set()
    examples = replace(whole, labels=("walk",), shortest=whole.shortest[:1]).examples(0, silent)
    subset = examples[examples.codes != 2]
    assert subset.clusters == examples.clusters - 1 and subset.classes == 1
    assert np.bincount(subset.codes).min() > 0 and subset.codes.max() == subset.clusters


@pytest.mark.parametrize(
    ("scores", "wins"),
    [
        ([0.92, 0.82, 0.91, 0.87], True),
        ([0.99, 0.78, 0.92, 0.84], False),  # a higher mean, from one lucky fold
        ([0.901, 0.801, 0.901, 0.851], False),  # a steady gain that does not matter
        ([0.99, 0.99], False),  # not tried on every fold
    ],
)
def test_only_a_clear_gain_replaces_the_default(scores, wins):
    default = Candidate(None, None, None, [0.9, 0.8, 0.9, 0.85], 0.8625)
    challenger = Candidate(None, None, None, scores, np.mean(scores))
    assert (challenger.assured_gain(default) >= MIN_GAIN) == wins


def test_features_pay_once_for_the_operations_that_they_share():
    bank = training_set().bank
    columns = [bank.columns[name] for name in ("ax_tone_3", "ax_sd", "dm_skew", "ax_ay_corr")]
    total = sum(op.cycles() for op in needed(bank.features[column].value for column in columns))
    cycles = feature_cycles(bank)
    running = cycles.running_total(columns)
    assert running[-1] == total and running[1] == running[0]
    assert cycles.added(columns[:3])[columns[3]] == running[3] - running[2]


def test_refinement_turns_a_poor_projection_towards_the_classes():
    rng = np.random.default_rng(0)
    codes = np.arange(2000) % 2
    rows = rng.normal(size=(2000, 2)).astype(np.float32)
    rows[:, 0] += 4 * codes - 2
    start, centres = np.array([[0.5], [0.5]]), np.array([[-1.0], [1.0]])
    projection, _ = refine(rows, np.eye(2), np.eye(2)[codes], np.ones(2000), start, centres, 0.3)
    assert projection[0, 0] > 4 * abs(projection[1, 0])
