"""Functions explained as models are."""

import holdback
import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder


@pytest.fixture(scope="module")
def rows(customers):
    return customers[["spend", "calls", "plan", "paperless"]].astype({"plan": "category"})


def risk(frame):
    assert frame.plan.dtype == "category"
    return 0.1 + 0.8 * ((frame.plan == "süper") & (frame.calls > 2))


def test_a_function_of_frames_gets_every_method(rows):
    box = holdback.BlackBox(risk, rows, classes=["stays", "leaves"])
    rule = holdback.explain(box, rows, method="rule")["rules.0.rule"]
    assert set(rule.split(" and ")) == {"plan is süper", "calls is more than 2"}
    flagged = rows[risk(rows) > 0.5][:5]
    changes = holdback.explain(box, flagged, method="change", fixed="plan").to_pandas()
    assert list(changes.change) == [f"calls from {calls} to 2" for calls in flagged.calls]
    swept = holdback.explain(box, rows, method="sweep", vary="plan").to_pandas()
    expected = [
        risk(rows.assign(plan=plan).astype({"plan": "category"})).mean() for plan in swept.value
    ]
    np.testing.assert_allclose(swept.score, expected)
    missing = holdback.explain(box, flagged, method="missing", all=True, sample=600).to_pandas()
    np.testing.assert_allclose(missing.calls, 0.8 * (rows.calls <= 2).mean())


def test_sampled_values_of_a_product_are_exact():
    like = np.random.default_rng(0).normal(size=(30, 3))
    box = holdback.BlackBox(lambda x: x[:, 0] * x[:, 1] + 3 * x[:, 2], like)
    a, b, c = like[0]
    effects = holdback.explain(box, like[:1], all=True).to_pandas().iloc[0]
    assert effects.c1 == pytest.approx(((a - like[:, 0]) * (b + like[:, 1]) / 2).mean())
    assert effects.c3 == pytest.approx(3 * (c - like[:, 2].mean()))


def test_a_pipeline_is_diagnosed(rows, customers):
    coder = make_column_transformer((OneHotEncoder(), ["plan"]), ("passthrough", ["calls"]))
    pipeline = make_pipeline(coder, KNeighborsClassifier(40)).fit(rows, customers.churn)
    box = holdback.BlackBox(pipeline.predict_proba, rows, pipeline.classes_)
    table = holdback.diagnose(box, customers[:60], label="churn").to_pandas().set_index("column")
    assert set(table.index[:2]) == {"plan", "calls"}
    assert table.loc["spend", "rise.high"] == 0


def test_a_functions_failure_reaches_the_caller(rows):
    with pytest.raises(ZeroDivisionError):
        holdback.explain(holdback.BlackBox(lambda _: 1 / 0, rows, []), rows[:1])
    with pytest.raises(ValueError, match="1 score for each row"):
        holdback.explain(holdback.BlackBox(lambda _: [1.0], rows, []), rows[:1])
    with pytest.raises(holdback.UsageError, match="not a black box"):
        holdback.predict(holdback.BlackBox(risk, rows), rows)


@pytest.mark.filterwarnings("ignore::holdback.HoldbackWarning")
def test_found_rules_stay_with_the_model(churn_model, customers):
    found = holdback.explain(churn_model, customers, method="rule", precision=0.8)
    again = holdback.explain(found.model, customers[:20], method="rule")
    assert list(again.rows["rule"]) == list(found.rows["rule"][:20])
