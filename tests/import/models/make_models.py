"""Fits a small model with the installed XGBoost or LightGBM, and keeps it beside its own scores.

Usage: make_models.py xgboost|lightgbm, in an environment that has the version to be kept.
"""

import importlib
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
NAMES = ["amount", "kind", "second"]


def table(rows, seed):
    random = np.random.RandomState(seed)
    columns = random.normal(size=rows), random.randint(0, 6, rows), random.randint(0, 999, rows)
    values = np.column_stack(columns).round(3) + np.array([0, 0, 1.7e9])
    labels = (values[:, 0] > 0.3) * 1 + np.isin(values[:, 1], [1, 4])
    labels = np.where(values[:, 2] > 1.7e9 + 800, 0, labels)
    labels = np.where(random.rand(rows) < 0.3, random.randint(0, 3, rows), labels)
    values[random.rand(rows, 3) < 0.1] = np.nan
    return values, labels


def fit_xgboost(xgboost, stem, rows):
    def matrix(values, labels=None):
        types = ["q", "c", "q"]
        return xgboost.DMatrix(
            values, labels, feature_names=NAMES, feature_types=types, enable_categorical=True
        )

    settings = {"objective": "multi:softprob", "num_class": 3, "max_depth": 2, "eta": 1.8}
    model = xgboost.train(
        {**settings, "tree_method": "hist", "booster": "dart", "rate_drop": 0.3},
        matrix(*table(300, 0)),
        evals=[(matrix(*table(99, 1)), "validation")],
        early_stopping_rounds=1,
    )
    assert model.best_iteration + 1 < model.num_boosted_rounds()
    model.save_model(f"{stem}.json")
    model.save_model(f"{stem}.ubj")
    return model.predict(matrix(rows), iteration_range=(0, model.best_iteration + 1))


def fit_lightgbm(lightgbm, stem, rows):
    settings = {"objective": "multiclass", "num_class": 3, "num_leaves": 4, "min_data_per_group": 9}
    training = lightgbm.Dataset(*table(300, 0), feature_name=NAMES, categorical_feature=[1])
    model = lightgbm.train(settings, training, 2)
    model.save_model(f"{stem}.txt")
    return model.predict(rows)


def main(name):
    library = importlib.import_module(name)
    stem = HERE / f"{name}-{library.__version__}"
    rows = table(40, 2)[0]
    scores = {"xgboost": fit_xgboost, "lightgbm": fit_lightgbm}[name](library, stem, rows)
    header = ",".join([*NAMES, "p_0", "p_1", "p_2"])
    np.savetxt(f"{stem}.csv", np.hstack([rows, scores]), "%.10g", ",", header=header, comments="")


if __name__ == "__main__":
    main(sys.argv[1])
