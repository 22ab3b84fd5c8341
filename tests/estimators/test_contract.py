"""What every estimator promises."""

import doctest
import sys

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_wine, make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

from kinemote import estimators

DEFAULTS = [getattr(estimators, name)() for name in estimators.__all__]
QUICK = {"particles": 2, "iterations": 2, "cv": 2, "n_estimators": 10, "max_nodes": 30}
QUICK |= {"n_nodes": 50, "n_steps": 10}
VARIANTS = [estimators.NCASelector(mode=mode) for mode in ("weights", "projection")]
VARIANTS += [estimators.RKELMClassifier(centres="all")]

every_estimator = pytest.mark.parametrize("estimator", DEFAULTS, ids=repr)


def quick(estimator):
    known = estimator.get_params()
    return clone(estimator).set_params(**{k: v for k, v in QUICK.items() if k in known})


def classifier_of(estimator):
    if is_classifier(estimator):
        return clone(estimator)
    return make_pipeline(clone(estimator), SimpleImputer(), LinearDiscriminantAnalysis())


def output(estimator, X, y):
    fitted = clone(estimator).fit(X, y)
    return fitted.decision_function(X) if is_classifier(fitted) else fitted.transform(X)


@parametrize_with_checks([quick(estimator) for estimator in DEFAULTS + VARIANTS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@every_estimator
def test_docstring_examples_hold(estimator):
    assert doctest.testmod(sys.modules[type(estimator).__module__]).failed == 0


@every_estimator
def test_defaults_cope_with_any_column_scale(estimator):
    X, y = load_wine(return_X_y=True)
    X = X * np.logspace(-12, 12, X.shape[1]) + np.logspace(-6, 18, X.shape[1])
    X = np.column_stack([np.full(len(X), 0.1), X])
    names = np.array(["walk", "läuft", 'sit "still"'])[y]
    assert classifier_of(estimator).fit(X[::2], names[::2]).score(X[1::2], names[1::2]) > 0.88


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "estimator", [e for e in DEFAULTS if get_tags(e).input_tags.allow_nan], ids=repr
)
def test_missing_values(estimator):
    X, y = load_wine(return_X_y=True)
    X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    X = np.column_stack([np.full(len(X), np.nan), X])
    assert classifier_of(estimator).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.85


@every_estimator
def test_two_fits_give_the_same_bits(estimator):
    X, y = make_classification(200, 8, n_informative=4, n_classes=3, random_state=0)
    np.testing.assert_array_equal(output(quick(estimator), X, y), output(quick(estimator), X, y))


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:The least populated class")
@every_estimator
def test_constant_table_with_a_class_of_one_row(estimator):
    assert np.isfinite(output(quick(estimator), np.ones((9, 3)), [0] * 4 + [1] * 4 + [2])).all()


@every_estimator
def test_one_class_is_refused(estimator):
    with pytest.raises(ValueError, match="class"):
        clone(estimator).fit(np.arange(20.0).reshape(10, 2), ["walk"] * 10)


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("AdaBoostM1Classifier", "n_estimators", 0),
        ("AdaBoostM1Classifier", "class_weight", {0: -1}),
        ("AdaBoostM1Classifier", "splitter", "first"),
        ("CFSSelector", "n_features", 0),
        ("ELMClassifier", "C", np.nan),
        ("NCASelector", "mode", "rotation"),
        ("NCASelector", "penalty", -1),
        ("QPSOSearchCV", "cv", 1),
        ("QPSOSearchCV", "particles", 0),
        ("RKELMClassifier", "centres", "medoids"),
        ("RKELMClassifier", "centres", [[1.0, 2.0]]),
        ("RKELMClassifier", "gamma", "auto"),
        ("RKELMClassifier", "kernel", "gaussian"),
        ("RKELMClassifier", "n_centres", 2.5),
        ("ReliefFSelector", "n_features", 0.5),
        ("SCNClassifier", "alpha", -1),
        ("SCNClassifier", "scales", ()),
    ],
)
def test_a_bad_parameter_is_named(name, parameter, value):
    with pytest.raises(ValueError, match=parameter):
        getattr(estimators, name)(**{parameter: value}).fit(*load_wine(return_X_y=True))
