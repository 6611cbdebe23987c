"""The estimators and the splitter, inside scikit-learn; and explanations, inside shap."""

import holdback
import matplotlib
import numpy as np
import pytest
import shap
from holdback.sklearn import (
    AutoClassifier,
    AutoRegressor,
    BoostClassifier,
    BoostRegressor,
    ForestClassifier,
    ForestRegressor,
    Splitter,
)
from sklearn.compose import make_column_transformer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

pytestmark = pytest.mark.filterwarnings("ignore::holdback.HoldbackWarning")


def expected_failures(estimator):
    reasons = {
        "forest": "each tree draws rows at random, and copies of a row are drawn apart",
        "auto": "copies of a row fall on both sides of the validation split; a weighted row cannot",
    }
    reason = reasons.get(estimator._learner)
    return {"check_sample_weight_equivalence_on_dense_data": reason} if reason else {}


@parametrize_with_checks(
    [
        ForestClassifier(trees=10),
        ForestRegressor(trees=10),
        BoostClassifier(trees=20),
        BoostRegressor(trees=20),
        AutoClassifier(settings={"trees": 20}),
        AutoRegressor(settings={"trees": 20}),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_pipeline_in_a_grid_search_over_time(customers):
    encoder = make_column_transformer((OneHotEncoder(), ["plan"]), ("passthrough", ["calls"]))
    search = GridSearchCV(
        make_pipeline(encoder, BoostClassifier(trees=20)),
        {"boostclassifier__learning_rate": [1e-4, 0.2]},
        scoring="neg_log_loss",
        cv=Splitter(3, time="joined", gap="7d"),
    ).fit(customers, customers.churn)
    assert search.best_params_ == {"boostclassifier__learning_rate": 0.2}
    assert roc_auc_score(customers.churn, search.predict_proba(customers)[:, 1]) > 0.8


def test_an_estimator_is_the_model_that_train_makes(customers, churn_model):
    features = customers.drop(columns="churn")
    estimator = ForestClassifier().fit(features, customers.churn)
    assert estimator.model_.classes == ["no", "yes"]
    expected = churn_model.score(customers)
    np.testing.assert_array_equal(estimator.predict_proba(features)[:, 1], expected)
    np.testing.assert_array_equal(holdback.predict(estimator, customers).rows["score"], expected)


def test_the_splitter_keeps_times_and_groups_apart(customers):
    groups = np.arange(len(customers)) // 2
    folds = list(Splitter(4, time="joined", gap="10d").split(customers, groups=groups))
    assert len(folds) == 4
    for training, held_out in folds:
        assert (customers.joined[held_out].min() - customers.joined[training].max()).days >= 10
        assert not set(groups[training]) & set(groups[held_out])


def test_the_splitter_holds_out_each_row_once_and_each_label_evenly(customers):
    labels = (customers.churn == "yes").to_numpy()
    held_out = [rows for _, rows in Splitter().split(customers, labels)]
    assert sorted(np.concatenate(held_out)) == list(range(len(customers)))
    assert np.ptp([labels[rows].sum() for rows in held_out]) <= 1
    values = customers[["calls"]].to_numpy()
    assert (
        cross_val_score(ForestRegressor(trees=5), values, values[:, 0] / 3, cv=Splitter()).min()
        > 0.9
    )


def test_shap_plots_an_explanation(customers, churn_model):
    matplotlib.use("agg")
    rows = customers[:60]
    explanation = holdback.explain(churn_model, rows, all=True).to_shap(rows)
    assert explanation.feature_names == list(churn_model.columns)
    assert explanation[:, "plan"].data.tolist() == rows.plan.tolist()
    total = explanation.values.sum(axis=1) + explanation.base_values
    np.testing.assert_allclose(total, churn_model.score(rows), atol=1e-5)
    shap.plots.waterfall(explanation[0], show=False)
    shap.plots.beeswarm(explanation, show=False)
    with pytest.raises(ValueError, match="all=True"):
        holdback.explain(churn_model, rows).to_shap()


@pytest.mark.filterwarnings("ignore:X .* feature names")
def test_arrays_and_frames_may_be_mixed(customers):
    frame = customers[["spend", "calls"]].assign(constant=1)
    for fitted, scored in (frame, frame.to_numpy()), (frame.to_numpy(), frame):
        estimator = ForestClassifier(trees=5).fit(fitted, customers.churn)
        np.testing.assert_array_equal(
            estimator.predict_proba(scored), estimator.predict_proba(fitted)
        )
