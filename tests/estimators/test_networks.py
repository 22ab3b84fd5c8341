"""ELM, RKELM and SCN against their formulas, solved by other means."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.datasets import make_blobs, make_classification, make_moons
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import pairwise_kernels

from kinemote.estimators import ELMClassifier, RKELMClassifier, SCNClassifier
from kinemote.estimators.kmeans import class_kmeans
from kinemote.estimators.scn import GrowingRidge, _configure

X, y = make_classification(2500, 6, n_informative=4, n_classes=3, random_state=0)
TARGETS = np.eye(3)[y]
CLASS_WEIGHT = {0: 3.0, 1: 1.0, 2: 0.5}
WEIGHTS = np.array([3.0, 1.0, 0.5])[y]


def ridge(hidden, alpha):
    model = Ridge(alpha, fit_intercept=False, solver="svd")
    return model.fit(hidden, TARGETS, WEIGHTS / WEIGHTS.mean()).predict(hidden)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "polynomial", "sigmoid", "wavelet"])
def test_rkelm_is_ridge_on_its_kernel(kernel):
    settings = {"gamma": 0.1, "degree": 3, "coef0": 0.5}
    model = RKELMClassifier(
        kernel, C=5, centres=X[:20], frequency=2, standardise=False, class_weight=CLASS_WEIGHT
    )
    if kernel == "wavelet":
        distances = cdist(X, X[:20])
        hidden = np.cos(2 * np.sqrt(0.1) * distances) * np.exp(-0.1 * distances**2)
    else:
        hidden = pairwise_kernels(X, X[:20], kernel, filter_params=True, **settings)
    scores = model.set_params(**settings).fit(X, y).class_scores(X)
    np.testing.assert_allclose(scores, ridge(hidden, 1 / 5), atol=1e-6)


@pytest.mark.filterwarnings("ignore:Singular matrix")
@pytest.mark.parametrize("kernel", ["rbf", "sigmoid"])
def test_all_rows_as_centres_is_kernel_ridge(kernel):
    model = RKELMClassifier(
        kernel, gamma=0.1, C=5, centres="all", standardise=False, class_weight=CLASS_WEIGHT
    )
    weights = WEIGHTS[:200] / WEIGHTS[:200].mean()
    expected = KernelRidge(1 / 5, kernel=kernel, gamma=0.1).fit(X[:200], TARGETS[:200], weights)
    scores = model.fit(X[:200], y[:200]).class_scores(X)
    np.testing.assert_allclose(scores, expected.predict(X), atol=1e-6)


@pytest.mark.parametrize("centres", ["kmeans", "random"])
@pytest.mark.parametrize(("n_centres", "count"), [(0.1, 30), (7, 7), (1.0, 300), (999, 300)])
def test_centre_counts(centres, n_centres, count):
    model = RKELMClassifier(centres=centres, n_centres=n_centres).fit(X[:300], y[:300] > 0)
    assert model.centres_.shape == (count, 6)
    assert model.coef_.shape == (count, 2)


def test_given_centres_are_in_the_units_of_the_table():
    model = RKELMClassifier(centres=X[:9]).fit(X, y)
    np.testing.assert_allclose(model.centres_ * model.scale_ + model.offset_, X[:9])


def test_too_many_centres_are_refused():
    with pytest.raises(ValueError, match="25000 centres"):
        RKELMClassifier(centres="all").fit(np.tile(X, (10, 1)), np.tile(y, 10))


def test_kmeans_finds_the_clusters_and_covers_a_rare_class():
    means = np.array([[0, 0], [0, 9], [9, 0], [30, 30]]) + 1e6
    rows, cluster = make_blobs([300, 300, 300, 2], centers=means, cluster_std=0.1, random_state=0)
    assert cdist(means, class_kmeans(rows, cluster == 3, 4)).min(axis=1).max() < 0.2


def test_elm_is_ridge_on_its_nodes():
    model = ELMClassifier(30, C=5, class_weight=CLASS_WEIGHT).fit(X, y)
    hidden = expit((X - model.offset_) / model.scale_ @ model.weights_ + model.biases_)
    np.testing.assert_allclose(model.class_scores(X), ridge(hidden, 1 / 5), atol=1e-8)


@pytest.mark.parametrize("alpha", [0, 2**-6, 10])
def test_scn_updates_equal_solving_afresh(alpha):
    model = SCNClassifier(40, alpha=alpha, standardise=False, class_weight=CLASS_WEIGHT).fit(X, y)
    expected = ridge(expit(X @ model.weights_ + model.biases_), alpha)
    np.testing.assert_allclose(model.class_scores(X), expected, atol=1e-4)
    squares = ((expected - TARGETS) ** 2).mean(axis=1)
    assert model.rmse_[-1] == pytest.approx(np.average(squares, weights=WEIGHTS) ** 0.5, rel=1e-4)


@pytest.mark.parametrize("alpha", [0, 1e-12])
def test_scn_stays_accurate_when_its_nodes_are_nearly_dependent(alpha):
    rows, labels = make_moons(1000, noise=0.2, random_state=0)
    model = SCNClassifier(alpha=alpha).fit(rows[::2], labels[::2])
    errors = model.class_scores(rows[::2]) - np.eye(2)[labels[::2]]
    assert model.rmse_[-1] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.02)
    assert model.rmse_[-1] <= model.tol


def test_scn_stops_at_its_tolerance():
    errors = SCNClassifier(tol=0.36).fit(X, y).rmse_
    assert errors[-1] <= 0.36 < errors[-2]


def test_a_spanned_column_is_not_added():
    solver = GrowingRidge(TARGETS.T, 0, 3)
    assert [solver.add(c) for c in (X[:, 0], X[:, 1], X[:, 0] - X[:, 1])] == [True, True, False]


def test_a_node_must_help_every_output():
    residual = np.eye(3)[:2]
    one_sided = np.array([["first"], ["second"]]), np.eye(3)[:2]
    wider = np.array([["first"], ["weakly both"]]), np.array([[1, 0, 0], [0.1, 0.1, 1]])
    node, _ = _configure([iter([one_sided]), iter([wider]), iter([])], residual, 1)
    assert node == "weakly both"
