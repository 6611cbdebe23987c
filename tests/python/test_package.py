"""Operations, their keywords, their results and their failures."""

import copy
import datetime
import inspect
import pickle
import subprocess
import sys

import holdback
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

LOG = {
    "score": [10, 45, 55, 60, 65, 100],
    "p": [1, 1, 0.30, 0.25, 0.20, 0.0005],
    "fraud": [0, 1, None, 0, 1, None],
}
pytestmark = pytest.mark.filterwarnings("ignore::holdback.HoldbackWarning")


def test_every_operation_is_a_function_with_its_options_documented(cli):
    for name, _, _, options in holdback._native.operations():
        function = getattr(holdback, "import_" if name == "import" else name)
        assert function.__name__ in holdback.__all__
        assert len(inspect.signature(function).parameters) == len(options)
        assert all(f"{key}: " in function.__doc__ for key in inspect.signature(function).parameters)
    assert cli.run("--version").stdout.split() == ["holdback", holdback.__version__]


def test_a_result_is_the_commands_json(cli, tmp_path):
    pd.DataFrame(LOG).to_csv(tmp_path / "log.csv", index=False)
    options = {"label": "fraud", "score": "score", "propensity": "p", "estimator": "ipw"}
    result = holdback.evaluate(tmp_path / "log.csv", threshold=50, **options)
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    assert result.to_dict() == cli.json("evaluate", tmp_path / "log.csv", "--threshold", 50, *words)
    assert holdback.evaluate(LOG, threshold=50, **options)["metrics"] == result["metrics"]
    assert result["metrics.precision.estimate"] == pytest.approx(5 / 9)
    assert result.to_pandas().loc["recall", "estimate"] == pytest.approx(5 / 6)
    with pytest.raises(KeyError, match="recal"):
        result["metrics.recal"]


def test_a_column_can_be_given_by_its_values(customers, churn_model):
    scores = churn_model.score(customers)
    result = holdback.evaluate(customers, label="churn", score=scores, metrics=["auc"])
    assert result["metrics.auc.estimate"] == pytest.approx(roc_auc_score(customers.churn, scores))
    with pytest.raises(holdback.DataError, match="599 values for 600 rows"):
        holdback.evaluate(customers, label="churn", score=scores[1:])


def test_settings_durations_and_output_files(customers, tmp_path):
    options = {"label": "churn", "learner": "forest", "fit_only": True, "time": "joined"}
    as_of = customers.joined.max()
    typed = holdback.train(customers, set=["trees=3"], maturity="30d", as_of=str(as_of), **options)
    holdback.train(
        customers,
        set={"trees": 3},
        maturity=datetime.timedelta(days=30),
        as_of=as_of,
        output=tmp_path / "model",
        **options,
    )
    assert typed["rows"] < len(customers)
    assert holdback.Model.load(tmp_path / "model").to_bytes() == typed.model.to_bytes()
    written = holdback.predict(typed, customers, output=tmp_path / "scores.csv")
    assert not hasattr(written, "rows")
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "scores.csv").score, typed.model.score(customers)
    )


def test_models_and_results_pickle(customers, churn_model):
    scores = churn_model.score(customers)
    for model in pickle.loads(pickle.dumps(churn_model)), copy.deepcopy(churn_model):
        np.testing.assert_array_equal(model.score(customers), scores)
    result = holdback.predict(churn_model, customers)
    pd.testing.assert_frame_equal(
        pickle.loads(pickle.dumps(result)).to_pandas(), result.to_pandas()
    )


def test_one_row_in_any_form_scores_as_in_a_table(customers, churn_model):
    frame = customers[list(churn_model.columns)][:50]
    scores = churn_model.score(frame).tolist()
    assert [churn_model.score_row(row) for row in customers[:50].to_dict("records")] == scores
    assert [churn_model.score_row(row) for _, row in frame.iterrows()] == scores
    assert [churn_model.score_row(row) for row in frame.itertuples(index=False)] == scores


@pytest.mark.parametrize("classes", [2, 3])
def test_one_row_of_numbers(classes):
    values = np.random.default_rng(0).normal(size=(300, 300)).astype(np.float32)
    labels = values[:, :classes].argmax(axis=1)
    model = holdback.train(
        values, label=labels, learner="boost", fit_only=True, set={"trees": 5}
    ).model
    for raw in False, True:
        expected = model.score(values, raw=raw)[7].tolist()
        for row in (
            values[7],
            values[7].tolist(),
            np.asfortranarray(values, float)[7],
            list(values[7]),
        ):
            assert model.score_row(row, raw) == expected
        assert model.score(values[7:8], raw=raw).tolist() == [expected]


def test_findings_become_warnings_at_the_callers_line(customers, churn_model):
    changed = customers.assign(plan="gold")
    for call in churn_model.score, lambda data: holdback.predict(churn_model, data):
        with pytest.warns(holdback.HoldbackWarning, match="plan") as caught:
            call(changed)
        assert caught[0].filename == __file__
    assert holdback.predict(churn_model, changed).findings[0].columns == ["plan"]


def test_users_text_stays_text(customers):
    hostile = "<script>alert(1)</script>\x1b[2J"
    frame = customers.rename(columns={"calls": hostile}).replace({"churn": {"yes": hostile}})
    trained = holdback.train(frame, label="churn", learner="forest", fit_only=True)
    for shown in trained, trained.model, holdback.predict(trained, frame, keep=["churn", hostile]):
        assert "lt;script&" in shown._repr_html_()
        assert "<script>" not in shown._repr_html_()
        assert "<script>" in repr(shown)
        assert "\x1b" not in repr(shown)


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda d, m: holdback.train(d, label="chrun"), holdback.DataError, "chrun"),
        (lambda d, m: holdback.train(d, lable="churn"), TypeError, "lable"),
        (lambda d, m: holdback.train(d, label=None), holdback.UsageError, "--label is needed"),
        (lambda d, m: holdback.train(d, label="churn", seed="x"), TypeError, "seed"),
        (lambda d, m: holdback.train(d, label="churn", fit_only="no"), TypeError, "fit_only"),
        (lambda d, m: holdback.train(d, label="churn", seed=-1), holdback.UsageError, "seed"),
        (lambda d, m: holdback.train(d, label="churn", learner="x"), holdback.UsageError, "forest"),
        (lambda d, m: holdback.train(d, label="chu\0rn"), ValueError, "null"),
        (lambda d, m: holdback.train(d[:0], label="churn"), holdback.DataError, "rows"),
        (lambda d, m: holdback.train(42, label="churn"), TypeError, "data: .* not int"),
        (lambda d, m: holdback.train(m, label="churn"), holdback.UsageError, "model"),
        (lambda d, m: holdback.train("absent.csv", label="x"), OSError, "absent.csv"),
        (lambda d, m: holdback.predict(d, m), TypeError, "model: .* not DataFrame"),
        (lambda d, m: m.score(d.drop(columns="plan")), holdback.DataError, "plan"),
        (lambda d, m: m.score(d.assign(calls="many")), holdback.DataError, "calls.*many"),
        (lambda d, m: m.score(d.assign(calls=1j)), TypeError, "calls.*complex"),
        (lambda d, m: m.score(np.zeros((3, 2))), holdback.DataError, "2 columns"),
        (lambda d, m: m.score(np.zeros(5)), TypeError, "two dimensions"),
        (lambda d, m: m.score({"a": [1], "b": [1, 2]}), holdback.DataError, "'b' has 2 rows"),
        (lambda d, m: m.score_row([1.0]), holdback.DataError, "1 cells"),
        (lambda d, m: m.score_row({"spend": 1}), holdback.DataError, "no column 'calls'"),
        (lambda d, m: m.score_row("spend"), TypeError, "not str"),
        (lambda d, m: m.score_row([[]] * 5), TypeError, "not list"),
        (lambda d, m: holdback.Model.from_bytes(m.to_bytes()[:-9]), holdback.DataError, "short"),
        (lambda d, m: holdback.Model.from_bytes(b""), holdback.DataError, "model|empty"),
        (lambda d, m: holdback.Model.from_estimator(d), TypeError, "not DataFrame"),
        (lambda d, m: holdback.Model("churn.hbk"), TypeError, "Model.load"),
        (lambda d, m: m.save("/absent/model"), holdback.FileError, "/absent/model"),
    ],
)
def test_a_failure_names_its_cause(customers, churn_model, call, kind, cause):
    with pytest.raises(kind, match=cause):
        call(customers, churn_model)


def test_numpy_is_the_only_library_needed():
    program = """
import sys
sys.modules.update(dict.fromkeys(["pandas", "pyarrow", "sklearn", "scipy"]))
import holdback
data = {"x": list(range(80)), "kind": ["a", "b"] * 40, "y": ["no", "yes"] * 40}
model = holdback.train(data, label="y", learner="forest", fit_only=True).model
assert list(holdback.predict(model, data).rows["prediction"]) == data["y"]
"""
    subprocess.run([sys.executable, "-c", program], check=True)
