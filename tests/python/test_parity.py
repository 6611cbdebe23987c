"""Imported models score and explain as the libraries that fitted them do."""

import functools

import holdback
import lightgbm
import numpy as np
import pandas as pd
import pytest
import shap
import xgboost
from sklearn import ensemble, linear_model, tree
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

pytestmark = [
    pytest.mark.filterwarnings("ignore::holdback.HoldbackWarning"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]

# File, label, whether it is a class, and how pandas reads it.
FLOAT32_STEP = 2.0**-23

SETS = {
    "churn": ("churn/mlc_churn.csv", "churn", True, {}),
    "telco": ("churn/Telco-Customer-Churn.csv", "Churn", True, {"na_values": " ", "index_col": 0}),
    "bank": ("bank/bank-full.csv", "y", True, {"sep": ";"}),
    "adult": ("adult/adult.data", "14", True, {"header": None}),
    "fraud": ("fraud/creditcard_sample.csv", "Class", True, {}),
    "letters": ("multiclass/letterdata.csv", "letter", True, {}),
    "skin": ("multiclass/dermatology.data", "Classification", True, {"na_values": "?"}),
    "housing": ("regression/housing.csv", "median_house_value", False, {}),
    "flights": ("large/flights.csv.gz", "distance", False, {"nrows": 20_000}),
}
TRAINING_ROWS = 2000


@functools.cache
def read(folder, name):
    """Training rows, their labels, and the rows to score: all of them, with holes punched in."""
    path, label, is_class, options = SETS[name]
    frame = pd.read_csv(folder / path, **options).rename(columns=str).reset_index(drop=True)
    labels = frame.pop(label)
    labels = pd.Series(pd.factorize(labels)[0]) if is_class else labels
    if "time_hour" in frame:  # seconds since 1970 are too large for float32 to hold exactly
        seconds = pd.to_datetime(frame.time_hour, utc=True).dt.as_unit("s").astype("int64")
        frame = frame.drop(columns="tailnum").assign(time_hour=seconds + frame.index % 3600)
    frame = frame.astype({c: "category" if frame[c].dtype.kind == "O" else float for c in frame})
    random = np.random.default_rng(0)
    chosen = random.permutation(len(frame))[:TRAINING_ROWS]
    return frame.iloc[chosen], labels.iloc[chosen], frame.mask(random.random(frame.shape) < 0.03)


def categories(frame):
    return list(frame.select_dtypes("category"))


def as_codes(frame):
    return frame.assign(**{c: frame[c].cat.codes.replace(-1, np.nan) for c in categories(frame)})


def with_unseen(frame):
    every_ninth = np.arange(len(frame)) % 9 == 0
    changed = {
        c: frame[c].cat.add_categories("new").mask(every_ninth, "new") for c in categories(frame)
    }
    return frame.assign(**changed)


def at_thresholds(frame, splits):
    """Adds rows at, and as close as can be to either side of, some (column, threshold) pairs."""
    splits = [(c, t) for c, t in splits if c not in categories(frame) and abs(t) < 1e30][:150]
    added = frame.sample(len(splits) * 14, replace=True, random_state=0).reset_index(drop=True)
    columns = {column: added[column].to_numpy(copy=True) for column, _ in splits}
    for index, (column, threshold) in enumerate(splits):
        narrow = np.float32(threshold)
        halves = [
            (float(narrow) + float(np.nextafter(narrow, end))) / 2
            for end in np.float32([-np.inf, np.inf])
        ]
        values = [
            np.nextafter(v, end) for v in (threshold, *halves) for end in (-np.inf, v, np.inf)
        ]
        values += [float(narrow), 0.0, 1e-36, -1e-36, float(np.float32(-1e-35))]
        columns[column][index * 14 : (index + 1) * 14] = values
    return pd.concat([frame, added.assign(**columns)], ignore_index=True)


def splits_of(estimator, columns):
    if isinstance(estimator, xgboost.XGBModel):
        nodes = estimator.get_booster()[:3].trees_to_dataframe().dropna(subset="Split")
        return list(zip(nodes.Feature, nodes.Split.astype(np.float32).astype(float), strict=True))
    if isinstance(estimator, lightgbm.LGBMModel):
        nodes = estimator.booster_.trees_to_dataframe().query("decision_type == '<='")
        named = dict(zip(estimator.feature_name_, columns, strict=True))
        return list(zip(nodes.split_feature.map(named), nodes.threshold, strict=True))
    if hasattr(estimator, "_predictors"):
        nodes = estimator._predictors[0][0].nodes
        nodes = nodes[nodes["is_leaf"] == 0]
        if estimator.is_categorical_ is not None:
            columns = columns[np.argsort(~estimator.is_categorical_, kind="stable")]
        return list(zip(columns[nodes["feature_idx"]], nodes["num_threshold"], strict=True))
    first = np.ravel(np.array(list(getattr(estimator, "estimators_", [estimator]))))[0].tree_
    inner = first.children_left >= 0
    return list(zip(columns[first.feature[inner]], first.threshold[inner], strict=True))


def assert_same_scores(estimator, rows, their_rows=None, model=None):
    their_rows = rows if their_rows is None else their_rows
    ours = (model or holdback.Model.from_estimator(estimator)).score(rows)
    if hasattr(estimator, "predict_proba"):
        theirs = estimator.predict_proba(their_rows)
        np.testing.assert_allclose(ours, theirs[:, 1] if ours.ndim == 1 else theirs, 0, 1e-6)
        return
    theirs = estimator.predict(their_rows)
    # XGBoost's float32 sum carries the rounding of its largest terms, however near 0 it ends.
    rounding = FLOAT32_STEP * abs(theirs).mean() if isinstance(estimator, xgboost.XGBModel) else 0
    np.testing.assert_allclose(ours, theirs, 1e-6, 8 * rounding)


def assert_same_shap(estimator, rows, theirs):
    """`theirs` is rows by features and then the base, or rows by classes by those."""
    model = holdback.Model.from_estimator(estimator)
    parts = []
    for name in model.classes if model.task == "multiclass" else [None]:
        ours = holdback.explain(model, rows, all=True, raw=True, class_=name).to_shap()
        parts.append(np.column_stack([ours.values, ours.base_values]))
    joined = np.stack(parts, axis=1)
    # Past 2,048, neighbouring float32 values are more than 2e-4 apart.
    rounding = FLOAT32_STEP * abs(theirs).max() if theirs.dtype == np.float32 else 0
    np.testing.assert_allclose(joined, theirs.reshape(joined.shape), 0, max(1e-4, 8 * rounding))


def boosted(library, name, **settings):
    is_class = SETS[name][2]
    settings = {"n_estimators": 6 if name == "letters" else 30, "n_jobs": 1, **settings}
    if library is xgboost:
        kind = xgboost.XGBClassifier if is_class else xgboost.XGBRegressor
        return kind(enable_categorical=True, **settings)
    return (lightgbm.LGBMClassifier if is_class else lightgbm.LGBMRegressor)(verbose=-1, **settings)


def xgboost_shap(estimator, rows):
    matrix = xgboost.DMatrix(rows, enable_categorical=True, nthread=1)
    return estimator.get_booster().predict(matrix, pred_contribs=True)


@pytest.mark.parametrize("name", SETS)
def test_xgboost(public_data, name):
    training, labels, rows = read(public_data, name)
    estimator = boosted(xgboost, name).fit(training, labels)
    rows = at_thresholds(rows, splits_of(estimator, rows.columns))
    # XGBoost refuses a category that it has not seen; here it is missing.
    unseen = with_unseen(rows)
    known = unseen.assign(**{c: unseen[c].cat.remove_categories("new") for c in categories(rows)})
    assert_same_scores(estimator, unseen, known)
    from_json = holdback.Model.from_bytes(estimator.get_booster().save_raw("json"))
    assert from_json.to_bytes() == holdback.Model.from_estimator(estimator).to_bytes()
    assert_same_shap(estimator, rows[-150:], xgboost_shap(estimator, rows[-150:]))


@pytest.mark.parametrize("name", SETS)
def test_lightgbm(public_data, name):
    training, labels, rows = read(public_data, name)
    estimator = boosted(lightgbm, name).fit(training, labels)
    rows = with_unseen(at_thresholds(rows, splits_of(estimator, rows.columns)))
    assert_same_scores(estimator, rows)
    assert_same_shap(estimator, rows[-150:], estimator.predict(rows[-150:], pred_contrib=True))


@pytest.mark.parametrize("library", [xgboost, lightgbm])
def test_categories_given_as_codes(public_data, library):
    training, labels, rows = read(public_data, "adult")
    coded = [column in categories(rows) for column in rows]
    training, rows = as_codes(training).to_numpy(float), as_codes(rows).to_numpy(float, copy=True)
    if library is xgboost:
        types = ["c" if is_code else "q" for is_code in coded]
        estimator = boosted(xgboost, "adult", feature_types=types).fit(training, labels)
    else:
        estimator = boosted(lightgbm, "adult")
        estimator.fit(training, labels, categorical_feature=np.flatnonzero(coded).tolist())
    for start, code in enumerate([-1, -7, 2.5, 63, 1000, 3e9]):
        rows[start::20, coded] = code
    assert_same_scores(estimator, rows)


@pytest.mark.parametrize(
    ("library", "name", "settings"),
    [
        (xgboost, "telco", {"booster": "dart", "rate_drop": 0.3, "n_estimators": 10}),
        (xgboost, "telco", {"num_parallel_tree": 4, "subsample": 0.6, "n_estimators": 3}),
        (xgboost, "telco", {"base_score": 0.2}),
        (xgboost, "fraud", {"tree_method": "exact", "gamma": 3, "n_estimators": 5}),
        (xgboost, "fraud", {"booster": "gblinear"}),
        (xgboost, "skin", {"booster": "gblinear"}),
        (xgboost, "skin", {"multi_strategy": "multi_output_tree"}),
        (xgboost, "housing", {"objective": "reg:absoluteerror"}),
        (xgboost, "housing", {"objective": "reg:quantileerror", "quantile_alpha": 0.9}),
        (lightgbm, "telco", {"boosting_type": "dart"}),
        (lightgbm, "telco", {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}),
        (lightgbm, "skin", {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}),
        (lightgbm, "telco", {"sigmoid": 0.7}),
        (lightgbm, "telco", {"objective": "cross_entropy"}),
        (lightgbm, "skin", {"zero_as_missing": True}),
        (lightgbm, "housing", {"use_missing": False}),
        (lightgbm, "housing", {"objective": "poisson"}),
        (lightgbm, "housing", {"objective": "tweedie"}),
        (lightgbm, "housing", {"objective": "quantile"}),
        (lightgbm, "housing", {"min_child_samples": 5000}),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_modes_and_objectives(public_data, library, name, settings):
    training, labels, rows = read(public_data, name)
    estimator = boosted(library, name, **settings)
    if settings.get("booster") == "gblinear" or settings.get("tree_method") == "exact":
        estimator.set_params(enable_categorical=False)
    assert_same_scores(estimator.fit(training, labels), rows[:3000])


@pytest.mark.parametrize("objective", ["count:poisson", "reg:gamma", "reg:tweedie", "reg:logistic"])
def test_base_score_goes_through_the_link(public_data, objective):
    training, labels, rows = read(public_data, "housing")
    estimator = boosted(xgboost, "housing", objective=objective).fit(training, labels / 6e5)
    assert_same_scores(estimator, rows)


@pytest.mark.parametrize("name", ["telco", "skin"])
def test_early_stopping(public_data, name, tmp_path):
    training, labels, rows = read(public_data, name)
    half = len(labels) // 2
    fitting, held_out = (training[:half], labels[:half]), (training[half:], labels[half:])
    settings = {"n_estimators": 200, "learning_rate": 0.9}
    ours = boosted(xgboost, name, early_stopping_rounds=4, num_parallel_tree=2, **settings)
    ours.fit(*fitting, eval_set=[held_out], verbose=False).save_model(tmp_path / "model.json")
    assert ours.best_iteration + 1 < ours.get_booster().num_boosted_rounds()
    assert_same_scores(ours, rows, model=holdback.Model.load(tmp_path / "model.json"))

    stop = lightgbm.early_stopping(4, verbose=False)
    other = boosted(lightgbm, name, **settings)
    other.fit(*fitting, eval_X=held_out[0], eval_y=held_out[1], callbacks=[stop])
    assert other.best_iteration_ < 200
    assert_same_scores(other, rows)


def test_lightgbm_ordered_categories_spaced_names_and_named_classes(public_data):
    training, labels, rows = read(public_data, "telco")

    def dressed(frame):
        frame = frame.assign(Contract=frame.Contract.cat.as_ordered(), constant="same")
        return frame.astype({"constant": "category"}).rename(
            columns={"TotalCharges": "All charges"}
        )

    estimator = boosted(lightgbm, "telco").fit(
        dressed(training), np.where(labels, "gone", "stayed")
    )
    assert holdback.Model.from_estimator(estimator).classes == ["gone", "stayed"]
    assert_same_scores(estimator, dressed(rows))


FORESTS = ["RandomForest", "ExtraTrees", "DecisionTree", "GradientBoosting", "HistGradientBoosting"]


@pytest.mark.parametrize("name", ["telco", "skin", "housing", "flights"])
@pytest.mark.parametrize("family", FORESTS)
def test_scikit_learn_trees(public_data, family, name):
    training, labels, rows = read(public_data, name)
    kind = family + ("Classifier" if SETS[name][2] else "Regressor")
    estimator = getattr(tree if family == "DecisionTree" else ensemble, kind)(random_state=0)
    estimator.set_params(**{n: 8 for n in ("n_estimators", "max_iter") if hasattr(estimator, n)})
    if family == "HistGradientBoosting":
        rows = with_unseen(rows)
    else:
        training, rows = as_codes(training).astype(float), as_codes(rows).astype(float)
    if family == "GradientBoosting":
        training, rows = training.fillna(0), rows.fillna(0)
    estimator.fit(training, labels)
    rows = at_thresholds(rows, splits_of(estimator, rows.columns))
    assert_same_scores(estimator, rows)

    # shap knows neither categorical splits nor this multiclass model.
    if (family, name) != ("GradientBoosting", "skin") and not categories(rows):
        some = rows.dropna()[:20]
        theirs = shap.TreeExplainer(estimator)(some, check_additivity=False)
        joined = np.concatenate([theirs.values, np.expand_dims(theirs.base_values, 1)], axis=1)
        if joined.ndim == 3:
            joined = joined[:, :, 1] if joined.shape[2] == 2 else joined.transpose(0, 2, 1)
        assert_same_shap(estimator, some, joined)


@pytest.mark.parametrize(
    ("name", "estimator"),
    [
        ("housing", linear_model.LinearRegression()),
        ("housing", linear_model.Ridge()),
        ("housing", linear_model.RidgeCV()),
        ("housing", linear_model.Lasso()),
        ("housing", linear_model.ElasticNetCV(cv=2)),
        ("housing", linear_model.HuberRegressor()),
        ("housing", linear_model.BayesianRidge()),
        ("housing", linear_model.SGDRegressor()),
        ("housing", linear_model.PoissonRegressor()),
        ("housing", linear_model.TweedieRegressor(power=0)),
        ("housing", ensemble.HistGradientBoostingRegressor(loss="gamma", max_iter=5)),
        ("telco", ensemble.GradientBoostingClassifier(loss="exponential", n_estimators=5)),
        ("telco", linear_model.LogisticRegression()),
        ("telco", linear_model.SGDClassifier(loss="log_loss")),
        ("skin", linear_model.LogisticRegression()),
    ],
    ids=str,
)
def test_scikit_learn_links_and_linear_models(public_data, name, estimator):
    training, labels, _ = read(public_data, name)
    rows = StandardScaler().fit_transform(as_codes(training).fillna(0))
    assert_same_scores(estimator.fit(rows, labels), rows)


class Shifted(linear_model.Ridge):
    def predict(self, X):
        return super().predict(X) + 1


@pytest.mark.parametrize(
    ("estimator", "targets", "cause"),
    [
        (make_pipeline(StandardScaler(), linear_model.Ridge()), 1, "Pipeline"),
        (Shifted(), 1, "Shifted"),
        (linear_model.Ridge(), 2, "2 targets"),
        (linear_model.RidgeClassifier(), 1, "RidgeClassifier"),
        (linear_model.SGDClassifier(), 1, "hinge"),
        (linear_model.SGDClassifier(loss="log_loss"), 1, "one-against-the-rest"),
        (ensemble.RandomForestRegressor(2), 2, "2 targets"),
        (ensemble.GradientBoostingRegressor(n_estimators=2, init=linear_model.Ridge()), 1, "init"),
        (xgboost.XGBRegressor(n_estimators=2, n_jobs=1), 2, "2 targets"),
        (xgboost.XGBRegressor(n_estimators=2, n_jobs=1, missing=-999), 1, "missing=-999"),
        (lightgbm.LGBMRegressor(linear_tree=True, verbose=-1, n_jobs=1), 1, "linear_tree"),
        (lightgbm.LGBMRegressor(reg_sqrt=True, verbose=-1, n_jobs=1), 1, "reg_sqrt"),
        (
            lightgbm.LGBMClassifier(objective="multiclassova", verbose=-1, n_jobs=1),
            1,
            "multiclassova",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_reproduced_is_refused_by_name(estimator, targets, cause):
    random = np.random.default_rng(0)
    estimator.fit(random.normal(size=(90, 3)), random.integers(0, 3, (90, targets)).squeeze())
    with pytest.raises(holdback.DataError, match="cannot reproduce") as raised:
        holdback.Model.from_estimator(estimator)
    assert cause in str(raised.value)


def test_category_names_that_xgboost_garbles_are_refused(customers):
    frame = customers[["plan"]].astype("category")
    estimator = boosted(xgboost, "telco").fit(frame, customers.churn == "yes")
    if tuple(map(int, xgboost.__version__.split(".")[:2])) >= (3, 4):
        assert_same_scores(estimator, frame)
        return
    with pytest.raises(holdback.DataError, match="beyond ASCII"):
        holdback.Model.from_estimator(estimator)


def test_infinities_and_categories_that_look_missing(tmp_path):
    random = np.random.default_rng(0)
    levels = pd.Categorical(random.choice(["", "NA", "None", "?", "007", " padded", None], 2000))
    frame = pd.DataFrame({"kind": levels, "ratio": random.normal(size=2000)})
    labels = levels.codes * 3 % 7 + frame.ratio
    frame.loc[::20, "ratio"] = np.resize([np.inf, -np.inf, np.nan], 100)
    for estimator in (
        boosted(lightgbm, "housing"),
        ensemble.HistGradientBoostingRegressor(max_iter=9),
    ):
        model = holdback.Model.from_estimator(estimator.fit(frame, labels))
        assert_same_scores(estimator, frame)
        assert_same_scores(estimator, frame.astype({"kind": object}), frame)
        by_row = [model.score_row(row) for row in frame.to_dict("records")]
        np.testing.assert_array_equal(by_row, model.score(frame))
