"""`explain`, against XGBoost's SHAP values and least squares, and as a user would read it."""

import io

import numpy as np
import pandas as pd
import pytest
import xgboost


def frame(cli, *words, **options):
    return pd.read_csv(io.StringIO(cli.run(*words, **options).stdout))


def train(cli, folder, table, *settings):
    table.to_csv(folder / "data.csv", index=False)
    cli.run(
        *("train", folder / "data.csv", "--label", "y", "--fit-only", "-o", folder / "model"),
        *settings,
    )
    return folder / "model", folder / "data.csv"


@pytest.fixture(scope="module")
def customers():
    """Numbers, a category, a time and text, and a `risk` that depends on them all."""
    random, rows = np.random.default_rng(1), 600
    table = pd.DataFrame(
        {
            "spend": random.normal(size=rows).round(2) + 0.0,
            "plan": random.choice(["basic", "plus", "max"], rows),
            "joined": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 300, rows), "D"),
            "note": [
                " ".join(random.choice(["very", "late", "kind", "call", "bill", "slow", "new"], 7))
                for _ in range(rows)
            ],
        }
    )
    risk = table.spend + (table.plan == "basic") + (table.joined.dt.day_of_week > 4)
    risk += table.note.str.contains("late") + random.normal(size=rows) / 2
    return table.assign(spend=table.spend.mask(np.arange(rows) % 9 == 1)), risk


@pytest.mark.parametrize("classes", [2, 3])
def test_shap_values_equal_xgboosts(cli, tmp_path, customers, classes):
    table, risk = customers
    table = table[["spend"]].assign(
        plan=table.plan.astype("category"), day=table.joined.dt.day_of_year
    )
    peer = xgboost.XGBClassifier(n_estimators=10, enable_categorical=True, n_jobs=1)
    peer.fit(table, pd.qcut(risk, classes, labels=False)).save_model(tmp_path / "peer.json")
    theirs = peer.get_booster().predict(
        xgboost.DMatrix(table, enable_categorical=True), pred_contribs=True
    )
    words = "explain", tmp_path / "peer.json", "-", "--all", "--raw"
    text = table.to_csv(index=False)
    ours = frame(cli, *words, input=text)
    if classes == 3:
        named = frame(cli, *words, "--class", 1, input=text)
        np.testing.assert_allclose(named.drop(columns="class"), theirs[:, 1], atol=1e-5)
        np.testing.assert_array_equal(ours["class"], peer.predict(table))
        theirs = theirs[np.arange(len(table)), ours.pop("class")]
    assert list(ours) == ["spend", "plan", "day", "base"]
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("learner", ["forest", "boost", "linear"])
@pytest.mark.parametrize("classes", [None, 2, 3])
def test_effects_are_for_the_users_columns_and_add_up(cli, tmp_path, customers, learner, classes):
    table, risk = customers
    label = pd.qcut(risk, classes, labels=list("abc")[:classes]) if classes else risk
    settings = () if learner == "linear" else ("--set", "trees=8")
    model, data = train(cli, tmp_path, table.assign(y=label), "--learner", learner, *settings)
    for scale in (), ("--raw",):
        effects = frame(cli, "explain", model, data, "--all", *scale)
        effects = effects.drop(columns="class", errors="ignore")
        assert list(effects) == [*table, "base"]
        assert (effects.abs().mean() > 0).all()
        scores = frame(cli, "predict", model, data, *scale).score
        np.testing.assert_allclose(effects.sum(axis=1), scores, atol=1e-9)


@pytest.mark.parametrize("method", ["shap", "missing"])
def test_a_linear_effect_is_the_slope_times_the_distance_from_the_mean(cli, tmp_path, method):
    table = pd.DataFrame(np.random.default_rng(2).normal(3, 2, (50, 2)), columns=["a", "base"])
    model, data = train(cli, tmp_path, table.assign(y=1 + table @ [2, -3]), "--learner", "linear")
    effects = frame(cli, "explain", model, data, "--all", "--method", method)
    np.testing.assert_allclose(effects[["a", "base"]], (table - table.mean()) * [2, -3], atol=1e-9)
    np.testing.assert_allclose(effects.base_, 1 + table.mean() @ [2, -3])


def test_a_product_is_shared_by_shap_and_dropped_by_missing(cli, tmp_path):
    grid = np.mgrid[-3:4, -3:4].reshape(2, -1).T / 2
    table = pd.DataFrame(grid, columns=["a", "b"]).assign(y=grid.prod(axis=1))
    model, data = train(cli, tmp_path, table, "--learner", "polynomial", "--task", "regression")
    for method, share in ("shap", 0.5), ("missing", 1):
        effects = frame(cli, "explain", model, data, "--all", "--method", method)
        np.testing.assert_allclose(effects.a, share * table.y, atol=1e-9)
        np.testing.assert_allclose(effects.b, share * table.y, atol=1e-9)


@pytest.fixture(scope="module")
def boosted(cli, tmp_path_factory, customers):
    table, risk = customers
    labelled = table.assign(y=np.where(risk > 1.5, "yes", "no"))
    folder = tmp_path_factory.mktemp("boosted")
    return train(cli, folder, labelled, "--learner", "boost", "--set", "trees=10")


def test_reasons_are_the_largest_effects_with_their_cells(cli, boosted):
    model, data = boosted
    cells = pd.read_csv(data, dtype=str).fillna("(missing)")
    effects = frame(cli, "explain", model, data, "--all").drop(columns="base")
    for index, row in enumerate(cli.rows("explain", model, data, "--top", 2)):
        own = effects.loc[index]
        largest = own.abs().sort_values(ascending=False).index
        for rank, name in enumerate(largest[:2], 1):
            assert (row[f"reason_{rank}"], float(row[f"effect_{rank}"])) == (
                name,
                pytest.approx(own[name]),
            )
            assert row[f"value_{rank}"] == cells[name][index].removesuffix(".0")
        assert float(row["others"]) == pytest.approx(own[largest[2:]].sum())


def test_the_output_says_its_scale(cli, boosted):
    assert "probability of 'yes'" in cli.run("explain", *boosted).stderr
    assert "log-odds of 'yes'" in cli.run("explain", *boosted, "--raw").stderr


def test_options_that_cannot_apply_are_refused(cli, boosted):
    assert "--top" in cli.error("explain", *boosted, "--all", "--top", 2, status=2)
    assert "--class" in cli.error("explain", *boosted, "--class", "yes", status=2)
