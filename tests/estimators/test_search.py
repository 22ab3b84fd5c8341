import numpy as np
import pytest
from sklearn.datasets import make_classification, make_moons
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from kinemote.estimators import (
    AdaBoostM1Classifier,
    ELMClassifier,
    NCASelector,
    QPSOSearchCV,
    ReliefFSelector,
    RKELMClassifier,
    SCNClassifier,
)
from kinemote.estimators.rkelm import KERNELS

X, y = make_classification(180, 8, n_informative=4, n_classes=3, random_state=0)
GROUPS = np.array(["ann", "bo", "cy"])[np.arange(180) % 3]
SMALL = {"particles": 3, "iterations": 2}


@pytest.mark.parametrize(
    ("estimator", "space"),
    [
        *((RKELMClassifier(kernel), None) for kernel in KERNELS),
        (RKELMClassifier(), {"n_centres": (3, 30), "kernel": ["rbf", "linear"]}),
        (make_pipeline(ReliefFSelector(4), RKELMClassifier(standardise=False)), None),
        (make_pipeline(ReliefFSelector(), SVC()), {"relieffselector__n_features": (1, 8)}),
        (make_pipeline(ELMClassifier(20)), None),
        (SCNClassifier(10), None),
        (AdaBoostM1Classifier(2), None),
    ],
)
def test_scores_equal_plain_grouped_cross_validation(estimator, space):
    search = QPSOSearchCV(estimator, space, scoring="f1_macro", n_jobs=2, **SMALL).fit(X, y, GROUPS)
    results = search.cv_results_
    for parameters, score in zip(results["params"], results["mean_test_score"], strict=True):
        model = estimator.set_params(**parameters)
        plain = cross_val_score(model, X, y, groups=GROUPS, cv=GroupKFold(3), scoring="f1_macro")
        assert score == pytest.approx(plain.mean())
    assert search.best_score_ == results["mean_test_score"].max()
    best = estimator.set_params(**search.best_params_).fit(X, y)
    np.testing.assert_array_equal(search.decision_function(X), best.decision_function(X))


def test_search_repairs_bad_parameters():
    rows, labels = make_moons(600, noise=0.15, random_state=0)
    bad = RKELMClassifier(gamma=0.005, C=0.1)
    assert bad.fit(rows[::2], labels[::2]).score(rows[1::2], labels[1::2]) < 0.9
    assert QPSOSearchCV(bad).fit(rows[::2], labels[::2]).score(rows[1::2], labels[1::2]) > 0.96


def test_the_first_trial_is_the_estimator_as_given():
    space = {"n_neighbors": (1, 50), "weights": ["distance", "uniform"]}
    search = QPSOSearchCV(KNeighborsClassifier(7), space, **SMALL).fit(X, y)
    assert search.cv_results_["params"][0] == {"n_neighbors": 7, "weights": "uniform"}


def test_groups_reach_a_selector_that_takes_them():
    selector = NCASelector(3, penalty=1e-3, n_steps=5)
    search = QPSOSearchCV(make_pipeline(selector, RKELMClassifier()), **SMALL).fit(X, y, GROUPS)
    expected = selector.fit(X, y, GROUPS).scores_
    np.testing.assert_array_equal(search.best_estimator_[0].scores_, expected)
    assert not np.array_equal(selector.fit(X, y).scores_, expected)


@pytest.mark.parametrize(
    ("search", "groups", "message"),
    [
        (QPSOSearchCV(SVC()), None, "SVC has no default search space"),
        (QPSOSearchCV(search_space={"sigma": (1, 2)}), None, "sigma is not among"),
        (QPSOSearchCV(search_space={"C": (2, 1)}), None, "C needs a"),
        (QPSOSearchCV(), GROUPS[:5], "180 rows"),
    ],
)
def test_mistakes_are_named(search, groups, message):
    with pytest.raises(ValueError, match=message):
        search.fit(X, y, groups)
