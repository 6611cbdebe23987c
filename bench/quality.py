"""Default models on public data, beside CatBoost's and scikit-learn's: five folds, row i in fold
i mod 5. Loss is log loss with probabilities clipped at 1e-6, or RMSE."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any

import catboost
import holdback
import numpy as np
import pandas as pd
from tables import PUBLIC_DATA, Array

FOLDS = 5


@dataclass(frozen=True)
class DataSet:
    file: str
    label: str
    # Measured with every peer at its defaults: the best of CatBoost 1.2, LightGBM 4.7,
    # XGBoost 3.4 and scikit-learn, and scikit-learn's forest.
    best_peer: float
    scikit_forest: float
    left_out: str | None = None

    @property
    def is_regression(self) -> bool:
        return self.file.startswith("regression")

    def read(self) -> pd.DataFrame:
        frame = pd.read_csv(
            PUBLIC_DATA / self.file,
            sep=";" if self.file.startswith("bank") else ",",
            names=[f"c{i + 1}" for i in range(15)] if self.file.endswith(".data") else None,
            skipinitialspace=True,
        )
        return frame.drop(columns=self.left_out or [])


DATA_SETS = [
    DataSet("churn/mlc_churn.csv", "churn", 0.1481, 0.1988),
    DataSet("churn/Telco-Customer-Churn.csv", "Churn", 0.4148, 0.4723, "customerID"),
    DataSet("bank/bank-full.csv", "y", 0.2825, 0.3306, "duration"),
    DataSet("adult/adult.data", "c15", 0.2767, 0.3384),
    DataSet("fraud/creditcard_sample.csv", "Class", 0.0598, 0.0763),
    DataSet("multiclass/letterdata.csv", "letter", 0.1102, 0.2752),
    DataSet("regression/housing.csv", "median_house_value", 45690, 48776),
]

# A learner fits a training table, and returns a function from a test table to its values, or to
# its probabilities with the classes in sorted order.
Predictor = Callable[[pd.DataFrame], Array]
Learner = Callable[[DataSet, pd.DataFrame], Predictor]


def holdback_learner(**options: Any) -> Learner:
    def fit(data: DataSet, training: pd.DataFrame) -> Predictor:
        model = holdback.train(training, label=data.label, **options).model

        def predict(test: pd.DataFrame) -> Array:
            rows = holdback.predict(model, test).to_pandas()
            if data.is_regression:
                return np.asarray(rows["score"])
            if len(model.classes) == 2:
                return np.c_[1 - rows["score"], rows["score"]][:, np.argsort(model.classes)]
            return np.asarray(rows[[f"p_{name}" for name in sorted(model.classes)]])

        return predict

    return fit


def fit_catboost(data: DataSet, training: pd.DataFrame) -> Predictor:
    features = training.drop(columns=data.label)
    kind = catboost.CatBoostRegressor if data.is_regression else catboost.CatBoostClassifier
    model = kind(verbose=False, allow_writing_files=False)
    model.fit(features, training[data.label], list(features.select_dtypes(exclude="number")))
    predict = model.predict if data.is_regression else model.predict_proba
    return lambda test: np.asarray(predict(test[features.columns]))


def timed_fit(data: DataSet, learner: Learner, fold: int) -> tuple[Predictor, float]:
    frame = data.read()
    training = frame[np.arange(len(frame)) % FOLDS != fold]
    start = time.perf_counter()
    return learner(data, training), time.perf_counter() - start


def cross_validate(data: DataSet, learner: Learner) -> tuple[float, float]:
    """The loss over all rows, and the mean seconds of a fit."""
    frame = data.read()
    truth = frame[data.label].to_numpy()
    classes = np.unique(truth, return_inverse=True)[1]
    losses, seconds = np.empty(len(frame)), 0.0
    for fold in range(FOLDS):
        held_out = np.arange(len(frame)) % FOLDS == fold
        predict, spent = timed_fit(data, learner, fold)
        seconds += spent / FOLDS
        predicted = predict(frame[held_out])
        if data.is_regression:
            losses[held_out] = (predicted - truth[held_out]) ** 2
        else:
            of_truth = predicted[np.arange(len(predicted)), classes[held_out]]
            losses[held_out] = -np.log(np.clip(of_truth, 1e-6, 1 - 1e-6))
    return float(losses.mean() ** (0.5 if data.is_regression else 1)), seconds


def main() -> None:
    warnings.simplefilter("ignore")
    print(
        "| data | default | to the best peer | a fit | CatBoost's fit | forest "
        "| to scikit-learn's |\n" + "| --- " * 7 + "|"
    )
    figures = []
    for data in DATA_SETS:
        loss, seconds = cross_validate(data, holdback_learner())
        theirs = timed_fit(data, fit_catboost, 0)[1]
        forest = cross_validate(data, holdback_learner(learner="forest", fit_only=True))[0]
        figures.append((loss / data.best_peer, forest / data.scikit_forest, seconds, theirs))
        print(
            f"| {data.file} | {loss:.5g} | {figures[-1][0]:.3f} | {seconds:.1f} s | {theirs:.1f} s "
            f"| {forest:.5g} | {figures[-1][1]:.3f} |",
            flush=True,
        )
    default, forests, ours, others = zip(*figures, strict=True)
    print(
        f"| geometric mean; sum | | {geometric_mean(default):.3f} | {sum(ours):.1f} s "
        f"| {sum(others):.1f} s | | {geometric_mean(forests):.3f} |"
    )


if __name__ == "__main__":
    main()
