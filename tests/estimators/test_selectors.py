"""ReliefF, CFS and NCA against their definitions, written out plainly."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, load_wine, make_classification
from sklearn.metrics import normalized_mutual_info_score
from sklearn.neighbors import KNeighborsClassifier

from kinemote.estimators import CFSSelector, NCASelector, ReliefFSelector, nca
from kinemote.estimators.discretise import discretise
from kinemote.estimators.neighbours import manhattan


def xor_among_noise(rows=600):
    X = np.random.default_rng(0).uniform(-1, 1, (rows, 12))
    return X, X[:, 3] * X[:, 7] > 0


def plain_relieff(X, y, k):
    X = X / np.ptp(X, axis=0)
    priors, scores = np.bincount(y) / len(y), np.zeros(X.shape[1])
    for i, row in enumerate(X):
        order = np.abs(X - row).sum(axis=1).argsort()[1:]
        for label, prior in enumerate(priors):
            nearest = order[y[order] == label][:k]
            if len(nearest):
                share = -1 if label == y[i] else prior / (1 - priors[y[i]])
                scores += share * np.abs(X[nearest] - row).mean(axis=0) / len(X)
    return scores


def test_relieff_follows_its_definition_with_classes_of_any_size():
    X, y = make_classification(200, 9, n_informative=4, n_classes=3, random_state=0)
    y[:4], y[4] = 3, 4
    expected = plain_relieff(X, y, 10)
    selector = ReliefFSelector().fit(X, y)
    np.testing.assert_allclose(selector.scores_, expected, atol=1e-6)
    np.testing.assert_array_equal(selector.get_support(), expected > 0)


@pytest.mark.parametrize(("rows", "others", "width"), [(1, 1, 1), (301, 7, 500), (8, 300, 17)])
def test_manhattan(rows, others, width):
    a, b = np.split(np.random.default_rng(0).random((rows + others, width), np.float32), [rows])
    for left, right in ((a, b), (a, a), (b, b)):
        np.testing.assert_allclose(
            manhattan(left, right), cdist(left, right, "cityblock"), atol=1e-3
        )


@pytest.mark.parametrize(
    "selector", [ReliefFSelector(2), ReliefFSelector(2, max_rows=300), NCASelector(2)], ids=repr
)
def test_features_that_matter_only_together_are_found(selector):
    assert selector.fit(*xor_among_noise()).get_support(indices=True).tolist() == [3, 7]


@pytest.mark.parametrize("mode", ["weights", "columns"])
def test_nca_drops_noise_by_default(mode):
    assert sorted(NCASelector(mode=mode).fit(*xor_among_noise()).selected_) == [3, 7]


def test_nca_keeps_a_column_that_cancels_noise_in_another():
    rng = np.random.default_rng(0)
    y, X = np.arange(600) % 2, rng.normal(size=(600, 12))
    X[:, 5] = X[:, 2] + 0.5 * y
    assert sorted(NCASelector(2).fit(X, y).selected_) == [2, 5]


def test_nca_with_groups_ignores_what_only_identifies_a_recording():
    rng = np.random.default_rng(0)
    recording = np.repeat(np.arange(8), 60)
    y = recording % 2
    X = np.column_stack([recording, y + rng.normal(0, 0.5, len(y))])
    assert NCASelector(1, mode="weights").fit(X, y).selected_ == [0]
    assert NCASelector(1, mode="weights").fit(X, y, groups=recording).selected_ == [1]


def test_nca_with_groups_learns_a_class_that_one_wearer_recorded():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], 120)
    wearers = np.where(y == 2, 0, np.arange(360) % 3)
    X = rng.normal(0, 0.2, (360, 6))
    X[:, 1] += y == 1
    X[:, 4] += y == 2
    assert sorted(NCASelector(2).fit(X, y, groups=wearers).selected_) == [1, 4]


def test_nca_passes_over_a_penalty_that_does_worse_on_held_out_rows(monkeypatch):
    monkeypatch.setattr(nca, "PENALTIES", (10.0, 1e-3, 3.0))
    X, y = xor_among_noise()
    chosen = NCASelector().fit(X, y)
    assert chosen.penalty_ == 1e-3
    np.testing.assert_allclose(
        chosen.scores_[[3, 7]], NCASelector(penalty=1e-3).fit(X, y).scores_[[3, 7]], rtol=0.01
    )


def test_nca_projection_finds_an_oblique_plane():
    X, y = xor_among_noise()
    X = X @ np.linalg.qr(np.random.default_rng(1).normal(size=(12, 12)))[0]
    model = NCASelector(4, mode="projection").fit(X[::2], y[::2])
    assert model.get_feature_names_out().tolist() == ["nca0", "nca1", "nca2", "nca3"]
    before, after = (
        KNeighborsClassifier().fit(Z[::2], y[::2]).score(Z[1::2], y[1::2])
        for Z in (X, model.transform(X))
    )
    assert after > max(0.88, before + 0.1)


@pytest.mark.parametrize(("metric", "shape"), [(nca.weighted_l1, (4,)), (nca.projected, (2, 4))])
def test_nca_gradients(metric, shape):
    rng = np.random.default_rng(0)
    start, anchors, others, slopes = (rng.normal(size=s) for s in (shape, (3, 4), (5, 4), (3, 5)))

    def total(flat):
        return (metric(flat.reshape(shape), anchors, others)[0] * slopes).sum()

    gradient = metric(start, anchors, others)[1](slopes)
    np.testing.assert_allclose(gradient.ravel(), approx_fprime(start.ravel(), total), atol=1e-4)


def test_iris_is_cut_where_weka_cuts_it():
    """The cuts are those of `weka.filters.supervised.attribute.Discretize -E`, in Weka 3.6."""
    X, y = load_iris(return_X_y=True)
    cuts = [(5.55, 6.15, 7.05), (2.95, 3.35), (2.45, 4.75, 5.15), (0.8, 1.75)]
    expected = [np.digitize(column, edges) for column, edges in zip(X.T, cuts, strict=True)]
    np.testing.assert_array_equal(discretise(X, y), expected)


def test_cfs_finds_the_subset_of_highest_merit():
    X, y = load_wine(return_X_y=True)
    columns = [*discretise(X[:, :8], y), y]
    su = np.array([[normalized_mutual_info_score(a, b) for a in columns] for b in columns])
    merits = {
        subset: su[-1, subset].sum() / np.sqrt(su[np.ix_(subset, subset)].sum())
        for size in range(1, 9)
        for subset in combinations(range(8), size)
    }
    selector = CFSSelector(locally_predictive=False).fit(X[:, :8], y)
    assert tuple(sorted(selector.selected_)) == max(merits, key=merits.get)
    assert selector.merit_ == pytest.approx(max(merits.values()))


def test_cfs_drops_copies_and_keeps_the_mark_of_a_rare_class():
    y = np.repeat([0, 1, 2], [200, 200, 10])
    X = np.column_stack([y == 1, y == 1, np.random.default_rng(0).random(len(y)), y == 2])
    assert CFSSelector().fit(X, y).selected_.tolist() == [0, 3]
    assert CFSSelector(locally_predictive=False).fit(X, y).selected_.tolist() == [0]
    assert CFSSelector(1).fit(X, y).selected_.tolist() == [0]
