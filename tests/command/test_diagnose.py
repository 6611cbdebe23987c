"""`diagnose`, on a linear model whose importances and faults are known."""

import numpy as np
import pandas as pd
import pytest


def world(seed, rows=2000):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "idle"]).round(3)
    table["region"] = random.choice(list("pqrst"), rows)
    return table.assign(y=2 * table.a + table.b + random.normal(size=rows))


@pytest.fixture(scope="module")
def diagnose(cli, tmp_path_factory):
    model = tmp_path_factory.mktemp("diagnose") / "model"
    exact = world(0).assign(y=lambda t: 2 * t.a + t.b)
    cli.run(
        *("train", "-", "--label", "y", "--learner", "linear", "--fit-only", "--set", "l2=1e-6"),
        *("-o", model),
        input=exact.to_csv(index=False),
    )
    return lambda table, *words: cli.json(
        "diagnose", model, "-", "--label", "y", *words, input=table.to_csv(index=False)
    )


def rises(result):
    return {entry["column"]: entry["rise"] for entry in result["importance"]}


def test_intervals_hold_the_truth_and_chance_finds_no_segments(diagnose):
    """Scrambling a column of variance 1 and coefficient c adds 2 c^2 to the squared error."""
    results = [diagnose(world(seed, 600)) for seed in range(1, 61)]
    for column, truth in ("a", 8), ("b", 2):
        found = pd.DataFrame([rises(result)[column] for result in results])
        assert ((found.low <= truth) & (truth <= found.high)).mean() >= 0.9
        assert (found.high - found.low).mean() < 1.5 * 2 * 1.96 * found.estimate.std()
    assert sum(bool(result["segments"]) for result in results) <= 6


def test_mean_effects_are_the_linear_terms(diagnose):
    table = world(1)
    first = diagnose(table)["importance"][0]
    assert first["column"] == "a"
    assert first["mean_size"] == pytest.approx(2 * (table.a - world(0).a.mean()).abs().mean())


def test_a_planted_fault_is_found_unless_it_has_no_weight(diagnose):
    table = world(1, 6000)
    faulty = (table.region == "r") & (table.b > 0)
    table["y"] += 3 * faulty
    worst = diagnose(table)["segments"][0]
    region, cut = sorted(worst["segment"].split(" and "), reverse=True)
    assert region == "region is r"
    assert float(cut.removeprefix("b is more than ")) == pytest.approx(0, abs=0.15)
    assert worst["actual"] - worst["predicted"] == pytest.approx(3, abs=0.4)
    assert diagnose(table.assign(w=1.0 - faulty), "--weight", "w")["segments"] == []


def test_propensities_undo_a_selection(diagnose):
    table = world(2, 20000)
    table["p"] = np.where(table.a.abs() > 1, 0.2, 1)
    table.loc[np.random.default_rng(0).random(len(table)) > table.p, "y"] = np.nan
    weighted = rises(diagnose(table, "--propensity", "p"))["a"]
    assert weighted["low"] < 8 < weighted["high"]
    assert rises(diagnose(table))["a"]["high"] < 6


def test_repeated_rows_do_not_narrow_an_interval(diagnose):
    table = world(3, 300).rename_axis("person").reset_index()
    once = rises(diagnose(table))["a"]
    grouped = rises(diagnose(pd.concat([table] * 10), "--group", "person"))["a"]
    assert grouped["high"] - grouped["low"] > 0.7 * (once["high"] - once["low"])


def test_classes_are_matched_by_name(cli, tmp_path):
    table = world(4).assign(y=lambda t: np.array(["low", "mid", "top"])[np.digitize(t.y, [-1, 1])])
    model, text = tmp_path / "model", table.to_csv(index=False)
    cli.run(
        "train", "-", "--label", "y", "--learner", "linear", "--fit-only", "-o", model, input=text
    )
    words, some = ("diagnose", model, "-", "--label", "y"), table.query("y != 'low'")
    chances = cli.rows("predict", model, "-", input=some.to_csv(index=False))
    loss = -np.mean([np.log(float(row[f"p_{y}"])) for row, y in zip(chances, some.y, strict=True)])
    assert cli.json(*words, input=some.to_csv(index=False))["mean_loss"] == pytest.approx(loss)
    assert "'peak' is no class" in cli.error(*words, input=text.replace("top", "peak"))
