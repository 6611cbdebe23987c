"""Estimators and a splitter for scikit-learn.

The estimators take arrays and data frames as they are, with missing values, categories and text.
A parameter that is None has the library's default, and `settings` holds any other that
`holdback train --set` takes. After `fit`, `model_` is the `holdback.Model` and `result_` what
`holdback.train` returned.
"""

import datetime
import numbers
import os
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from holdback._arguments import Column
from holdback._cells import spell
from holdback._model import Model
from holdback._native import DataError
from holdback._result import Result
from holdback._run import call

__all__ = [
    "AutoClassifier",
    "AutoRegressor",
    "BoostClassifier",
    "BoostRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "Splitter",
]


def _seed(random_state: Any) -> int:
    if isinstance(random_state, numbers.Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


class _Estimator(BaseEstimator):
    _learner: ClassVar[str]
    _options: ClassVar[tuple[str, ...]]  # parameters that are keywords of `train`, not settings
    settings: Mapping[str, object] | None
    random_state: Any
    n_jobs: int | None
    _columns: tuple[str, ...]  # of the frame that it was fitted to; empty for an array

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _threads(self) -> int:
        if self.n_jobs is None or self.n_jobs >= 0:
            return self.n_jobs or 0
        return max(len(os.sched_getaffinity(0)) + 1 + self.n_jobs, 1)

    def _checked(self, X: Any, *, reset: bool) -> Any:
        if not hasattr(X, "columns"):
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        # What was fitted to an array takes a frame's columns in order.
        return X if reset or self._columns else np.asarray(X)

    def _names(self) -> tuple[str, ...]:
        """For the columns of an array."""
        return self._columns or tuple(f"c{i + 1}" for i in range(self.n_features_in_))

    def _train(self, X: Any, y: NDArray[Any], sample_weight: Any, task: str) -> None:
        check_consistent_length(X, y)
        if len(y) == 1:
            raise DataError("cannot learn from 1 sample")
        if sample_weight is not None:
            sample_weight = column_or_1d(sample_weight, dtype=np.float64)
            if not sample_weight.any():
                raise DataError("every sample weight is zero")
        self._columns = tuple(map(str, getattr(X, "column_names", getattr(X, "columns", ()))))
        parameters = self.get_params()
        options = {name: parameters.pop(name) for name in self._options}
        general = ("settings", "random_state", "n_jobs")
        settings = {n: v for n, v in parameters.items() if v is not None and n not in general}
        options |= {
            "data": X,
            "label": y,
            "weight": sample_weight,
            "learner": self._learner,
            "task": task,
            "set": {**settings, **(self.settings or {})},
            "seed": _seed(self.random_state),
            "threads": self._threads(),
        }
        self.result_: Result = call("train", options, self._names())
        self.result_._warn(depth=2)
        self.model_: Model = self.result_.model

    def _fitted(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    def _score(self, X: Any) -> NDArray[np.float64]:
        model = self._fitted()
        return model._score(self._checked(X, reset=False), False, self._threads(), self._names())


class _Classifier(ClassifierMixin, _Estimator):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X = self._checked(X, reset=True)
        y = column_or_1d(_given(self, y), warn=True)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self._train(X, codes, sample_weight, "binary" if len(self.classes_) < 3 else "multiclass")
        # A class whose rows all have weight 0 is not among the model's.
        self._learnt = [int(code) for code in self.model_.classes]
        names = tuple(spell(self.classes_[code]) for code in self._learnt)
        if list(names) != self.model_.classes:
            self.model_ = self.result_._model = Model(self.model_._native.with_classes(names))
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        scores = self._score(X)
        probabilities = np.zeros((len(scores), len(self.classes_)))
        if scores.ndim == 1:
            probabilities[:, self._learnt[0]] = 1 - scores
            probabilities[:, self._learnt[1]] = scores
        else:
            probabilities[:, self._learnt] = scores
        return probabilities

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class _Regressor(RegressorMixin, _Estimator):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X = self._checked(X, reset=True)
        y = column_or_1d(_given(self, y), warn=True, dtype=np.float64)
        self._train(X, y, sample_weight, "regression")
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        return self._score(X)


def _given(estimator: object, y: Any) -> Any:
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None"
        )
    return check_array(y, ensure_2d=False, dtype=None, input_name="y")


class _Forest(_Estimator):
    _learner = "forest"
    _options = ("fit_only",)

    def __init__(
        self,
        *,
        trees: int | None = None,
        max_depth: int | None = None,
        min_leaf: float | None = None,
        split_features: int | None = None,
        settings: Mapping[str, object] | None = None,
        fit_only: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.trees = trees
        self.max_depth = max_depth
        self.min_leaf = min_leaf
        self.split_features = split_features
        self.settings = settings
        self.fit_only = fit_only
        self.random_state = random_state
        self.n_jobs = n_jobs


class _Boost(_Estimator):
    _learner = "boost"
    _options = ("fit_only",)

    def __init__(
        self,
        *,
        trees: int | None = None,
        learning_rate: float | None = None,
        max_depth: int | None = None,
        min_leaf: float | None = None,
        l1: float | None = None,
        l2: float | None = None,
        row_share: float | None = None,
        column_share: float | None = None,
        settings: Mapping[str, object] | None = None,
        fit_only: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.trees = trees
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_leaf = min_leaf
        self.l1 = l1
        self.l2 = l2
        self.row_share = row_share
        self.column_share = column_share
        self.settings = settings
        self.fit_only = fit_only
        self.random_state = random_state
        self.n_jobs = n_jobs


class _Auto(_Estimator):
    _learner = "auto"
    _options = ("tune",)

    def __init__(
        self,
        *,
        tune: int | None = None,
        settings: Mapping[str, object] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.tune = tune
        self.settings = settings
        self.random_state = random_state
        self.n_jobs = n_jobs


class ForestClassifier(_Classifier, _Forest):
    """A random forest. `fit_only=False` also calibrates and tests it."""


class ForestRegressor(_Regressor, _Forest):
    """A random forest. `fit_only=False` also tests it."""


class BoostClassifier(_Classifier, _Boost):
    """Gradient-boosted trees. `fit_only=False` also stops early, calibrates and tests."""


class BoostRegressor(_Regressor, _Boost):
    """Gradient-boosted trees. `fit_only=False` also stops early and tests."""


class AutoClassifier(_Classifier, _Auto):
    """What `holdback train` does by default: choose, test, and refit on every row."""


class AutoRegressor(_Regressor, _Auto):
    """What `holdback train` does by default: choose, test, and refit on every row."""


class Splitter(BaseCrossValidator):
    """The folds of `holdback split`, for `cv=`.

    Args:
        folds: how many.
        time: a column of X, or its values. Each fold then trains only on earlier rows.
        gap: how much time to leave out before the held-out rows.
        group: a column of X, or its values, in place of `groups`. No group is on both sides.
        stratify: give each fold its share of each label.
        seed: the same seed gives the same folds.
    """

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self,
        folds: int = 5,
        *,
        time: Column | None = None,
        gap: str | float | datetime.timedelta | None = None,
        group: Column | None = None,
        stratify: bool = True,
        seed: int = 0,
    ) -> None:
        self.folds = folds
        self.time = time
        self.gap = gap
        self.group = group
        self.stratify = stratify
        self.seed = seed

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.folds

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        if groups is not None and self.group is not None:
            raise ValueError("give either the splitter's group or groups, not both")
        roles = {
            "time": self.time,
            "group": self.group if groups is None else groups,
            "label": y if self.stratify and np.ndim(y) == 1 else None,
        }
        # Unless a role names one of its columns, X need not be a table at all.
        if not any(isinstance(column, str) for column in roles.values()):
            X = {"row": np.arange(X.shape[0] if hasattr(X, "shape") else len(X))}
        options = {"folds": self.folds, "gap": self.gap, "seed": self.seed, "sides_only": True}
        result = call("split", {"data": X, **roles, **options})
        result._warn(depth=1)
        for fold in range(1, self.folds + 1):
            sides = result.rows[f"fold_{fold}"]
            yield np.flatnonzero(sides == "train"), np.flatnonzero(sides == "test")
