"""Hyperparameter search by QPSO on cross-validated scores."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from .base import Seed, TableEstimator
from .folds import Fold, check_groups, make_folds
from .qpso import qpso
from .rkelm import RKELMClassifier

Parameters = dict[str, Any]


@dataclass(frozen=True)
class Dimension:
    """One parameter's values, laid along [0, 1]: a list of choices or a (low, high) range."""

    name: str
    values: Any

    def __post_init__(self) -> None:
        if isinstance(self.values, list) and self.values:
            return
        ends = self.values if isinstance(self.values, tuple) else ()
        if len(ends) != 2 or not all(isinstance(e, Real) for e in ends) or not ends[0] < ends[1]:
            raise ValueError(
                f"{self.name} needs a (low, high) tuple or a list of choices, not {self.values!r}."
            )

    def value(self, position: float) -> Any:
        if isinstance(self.values, list):
            return self.values[min(int(position * len(self.values)), len(self.values) - 1)]
        low, high = self.values
        value = low * (high / low) ** position if low > 0 else low + (high - low) * position
        whole = isinstance(low, Integral) and isinstance(high, Integral)
        return round(value) if whole else float(np.clip(value, low, high))

    def position(self, value: Any) -> float:
        """Where `value` lies; the middle if it is of another kind."""
        if isinstance(self.values, list):
            known = value in self.values
            return (self.values.index(value) + 0.5) / len(self.values) if known else 0.5
        if not isinstance(value, Real):
            return 0.5
        points = np.array([*self.values, np.clip(float(value), *self.values)], dtype=float)
        low, high, point = np.log(points) if points[0] > 0 else points
        return (point - low) / (high - low)


def _estimator_has(method: str) -> Callable[[QPSOSearchCV], bool]:
    return lambda search: hasattr(search._template(), method)


class QPSOSearchCV(ClassifierMixin, MetaEstimatorMixin, TableEstimator):
    """Tune a classifier or a pipeline, by default an RKELM, and refit the best on all rows.

    `search_space` maps a parameter's name to a list of choices or to a (low, high) tuple, which
    is searched on a log scale if low is positive and in whole numbers if both are ints.
    Kinemote's classifiers bring a default one. One particle starts at the estimator's own values.
    `cv` is a scikit-learn splitter or a number of folds, which keep each of `groups` on one side.

    Fitted: `best_estimator_`, `best_params_`, `best_score_`; `history_`, the best score after
    each iteration; `cv_results_`, with each trial's "params" and "mean_test_score".

    >>> from sklearn.datasets import load_wine
    >>> search = QPSOSearchCV().fit(*load_wine(return_X_y=True))
    >>> sorted(search.best_params_), search.best_score_ > 0.95
    (['C', 'gamma'], True)
    """

    def __init__(
        self,
        estimator: Any = None,
        search_space: Parameters | None = None,
        *,
        particles: int = 6,
        iterations: int = 6,
        cv: Any = 5,
        scoring: Any = None,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.estimator = estimator
        self.search_space = search_space
        self.particles = particles
        self.iterations = iterations
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = get_tags(self._template()).input_tags.allow_nan
        return tags

    def _template(self) -> Any:
        if self.estimator is None:
            return RKELMClassifier(random_state=self.random_state)
        return self.estimator

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        rows, codes = self._training_rows(X, y)
        labels, owners = self.classes_[codes], check_groups(groups, len(rows))
        template = self._template()
        space = self.search_space or _default_space(template, rows, labels, owners)
        dimensions = [Dimension(name, values) for name, values in space.items()]
        current = template.get_params()
        if unknown := sorted(space.keys() - current.keys()):
            raise ValueError(f"{unknown[0]} is not among the parameters: {', '.join(current)}.")

        def parameters_at(position: np.ndarray) -> Parameters:
            return {d.name: d.value(p) for d, p in zip(dimensions, position.tolist(), strict=True)}

        tried: dict[str, tuple[Parameters, float]] = {}
        with Parallel(self.n_jobs, require="sharedmem") as parallel:
            scorers = parallel(
                delayed(fold_scorer)(template, space, self.scoring, rows, labels, owners, fold)
                for fold in make_folds(self.cv, labels, owners)
            )

            def loss(parameters: Parameters) -> float:
                if (key := repr(parameters)) not in tried:
                    scores = parallel(delayed(scorer)(parameters) for scorer in scorers)
                    tried[key] = parameters, float(np.mean(scores))
                return -tried[key][1]

            result = qpso(
                lambda swarm: [loss(parameters_at(position)) for position in swarm],
                [(0, 1)] * len(dimensions),
                particles=self.particles,
                iterations=self.iterations,
                random_state=self.random_state,
                start=[d.position(current[d.name]) for d in dimensions],
            )
        self.best_params_, self.best_score_ = parameters_at(result.position), -result.loss
        self.history_ = -result.history
        self.cv_results_ = {
            "params": [parameters for parameters, _ in tried.values()],
            "mean_test_score": np.array([score for _, score in tried.values()]),
        }
        self.best_estimator_ = _fit(template, self.best_params_, rows, labels, owners)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._ask("predict", X)

    @available_if(_estimator_has("decision_function"))
    def decision_function(self, X: ArrayLike) -> np.ndarray:
        return self._ask("decision_function", X)

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return self._ask("predict_proba", X)

    def _ask(self, method: str, X: ArrayLike) -> np.ndarray:
        rows = self._new_rows(X)
        return getattr(self.best_estimator_, method)(rows)


def fold_scorer(
    estimator: Any,
    names: Collection[str],
    scoring: Any,
    X: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray | None,
    fold: Fold,
) -> Callable[[Parameters], float]:
    """A function from values for the parameters in `names` to the score on one fold.

    What those parameters cannot change is computed once: the transformers of a pipeline, and an
    RKELM's centres and distances.
    """
    train, held_out = fold
    fitting, scored = X[train], X[held_out]
    owners = None if groups is None else groups[train]
    prefix = f"{estimator.steps[-1][0]}__" if isinstance(estimator, Pipeline) else ""
    if not all(name.startswith(prefix) for name in names):
        prefix = ""
    elif prefix:
        if len(estimator) > 1:
            front = _fit(estimator[:-1], {}, fitting, y[train], owners)
            fitting, scored = front.transform(fitting), front.transform(scored)
        estimator = estimator[-1]
    scorer = check_scoring(estimator, scoring)
    reusable = {prefix + name for name in RKELMClassifier.REFIT_PARAMETERS}
    refit = None
    if isinstance(estimator, RKELMClassifier) and reusable.issuperset(names):
        refit = clone(estimator).refitter(fitting, y[train])

    def score(parameters: Parameters) -> float:
        own = {name.removeprefix(prefix): value for name, value in parameters.items()}
        model = refit(own) if refit else _fit(estimator, own, fitting, y[train], owners)
        return scorer(model, scored, y[held_out])

    return score


def _fit(
    template: Any, parameters: Parameters, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None
) -> Any:
    """A fitted copy of `template`. Each step of a pipeline that takes `groups` gets them."""
    model = clone(template).set_params(**clone(parameters, safe=False))
    steps = model.steps if isinstance(model, Pipeline) and groups is not None else []
    takers = [
        name for name, step in steps if hasattr(step, "fit") and has_fit_parameter(step, "groups")
    ]
    return model.fit(X, y, **{f"{name}__groups": groups for name in takers})


def _default_space(
    estimator: Any, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None
) -> Parameters:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        if len(estimator) > 1 and not getattr(last, "standardise", True):  # gamma's range needs X
            X = _fit(estimator[:-1], {}, X, y, groups).transform(X)
        return {
            f"{name}__{key}": value for key, value in _default_space(last, X, y, groups).items()
        }
    if not hasattr(estimator, "search_space"):
        raise ValueError(
            f"{type(estimator).__name__} has no default search space; "
            "pass one, such as search_space={'C': (0.01, 100.0)}."
        )
    return estimator.search_space(X)
