"""Other libraries' models, with the settings that every side uses."""

import os
from collections.abc import Callable
from typing import Any

import lightgbm
import xgboost
import ydf
from sklearn.ensemble import RandomForestClassifier
from tables import Array, Table, cached

THREADS = len(os.sched_getaffinity(0))
FOREST_TREES, FOREST_DEPTH, FOREST_LEAF, FOREST_FEATURES = 100, 16, 5, 5
BOOST_TREES, BOOST_DEPTH, BOOST_BINS, BOOST_RATE = 200, 6, 255, 0.1

SCIKIT_FOREST = {
    "n_estimators": FOREST_TREES,
    "max_depth": FOREST_DEPTH,
    "min_samples_leaf": FOREST_LEAF,
    "max_features": FOREST_FEATURES,
    "n_jobs": THREADS,
    "random_state": 0,
}

Fit = Callable[[Table], Any]

ydf.verbose(0)


def kept(fit: Fit, table: Table) -> Any:
    """The model that `fit` gives, made once."""
    return cached(f"{table.name}-{fit.__name__}", lambda: fit(table))


def as_columns(features: Array) -> dict[str, Array]:
    return {f"x{index}": column.copy() for index, column in enumerate(features.T)}


def scikit_forest(table: Table) -> Any:
    """Fitted once and kept: it is the reference for accuracy, and ten times too slow to race."""
    return cached(
        f"{table.name}-scikit-forest",
        lambda: RandomForestClassifier(**SCIKIT_FOREST).fit(table.features, table.labels),
    )


def fit_onedal_forest(table: Table) -> Any:
    from sklearnex.ensemble import RandomForestClassifier as Forest

    return Forest(**SCIKIT_FOREST).fit(table.features, table.labels)


def fit_xgboost_forest(table: Table) -> Any:
    """Square loss on 0 and 1, so that leaves hold shares and weights count rows."""
    settings = {
        "num_parallel_tree": FOREST_TREES,
        "max_depth": FOREST_DEPTH,
        "min_child_weight": FOREST_LEAF,
        "colsample_bynode": (FOREST_FEATURES + 0.01) / table.features.shape[1],
        "subsample": 0.632,
        "learning_rate": 1,
        "lambda": 0,
    }
    return xgboost.train(settings, xgboost.QuantileDMatrix(table.features, table.labels), 1)


def fit_ydf_forest(table: Table) -> Any:
    learner = ydf.RandomForestLearner(
        label="y",
        num_trees=FOREST_TREES,
        max_depth=FOREST_DEPTH + 1,
        min_examples=FOREST_LEAF,
        num_candidate_attributes=FOREST_FEATURES,
        winner_take_all=False,
        compute_oob_performances=False,
        discretize_numerical_columns=True,
        num_threads=THREADS,
    )
    return learner.train(as_columns(table.features) | {"y": table.labels.astype(int)})


def fit_lightgbm(table: Table) -> Any:
    settings = {
        "objective": "binary",
        "max_depth": BOOST_DEPTH,
        "num_leaves": 2**BOOST_DEPTH,
        "max_bin": BOOST_BINS,
        "learning_rate": BOOST_RATE,
        "verbose": -1,
    }
    return lightgbm.train(settings, lightgbm.Dataset(table.features, table.labels), BOOST_TREES)


def fit_xgboost(table: Table) -> Any:
    settings = {"objective": "binary:logistic", "max_depth": BOOST_DEPTH, "eta": BOOST_RATE}
    data = xgboost.QuantileDMatrix(table.features, table.labels, max_bin=BOOST_BINS)
    return xgboost.train(settings | {"max_bin": BOOST_BINS}, data, BOOST_TREES)


def fit_onedal_boost(table: Table) -> Any:
    import daal4py

    training = daal4py.gbt_classification_training(
        nClasses=2,
        fptype="float",
        maxIterations=BOOST_TREES,
        maxTreeDepth=BOOST_DEPTH,
        maxBins=BOOST_BINS,
        shrinkage=BOOST_RATE,
    )
    return training.compute(table.features, table.labels.reshape(-1, 1)).model


def fit_ydf_boost(table: Table) -> Any:
    learner = ydf.GradientBoostedTreesLearner(
        label="y",
        num_trees=BOOST_TREES,
        max_depth=BOOST_DEPTH + 1,
        shrinkage=BOOST_RATE,
        validation_ratio=0.0,
        discretize_numerical_columns=True,
        num_threads=THREADS,
    )
    return learner.train(as_columns(table.features) | {"y": table.labels.astype(int)})
