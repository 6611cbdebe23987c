"""`check` on public tables whose faults are known, and on simulated ones with planted faults."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm


def found(result, kind):
    return [f for f in result["findings"] if f["kind"] == kind]


def alarms(result):
    return [f for f in result["findings"] if f["severity"] != "note"]


def honest(rows=2000, seed=0):
    """Five columns that each say a little about `y`."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("abcd"))
    frame["kind"] = random.choice(["web", "shop", "phone"], rows)
    risk = frame.a + frame.b - frame.c + (frame.kind == "web") + random.logistic(size=rows)
    return frame.assign(y=(risk > 2).astype(int))


@pytest.fixture
def save(tmp_path):
    def write(frame, name="data.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


@pytest.fixture
def check(cli, save):
    def run(frame, *words, against=None, label="y"):
        words += ("--label", label) if label else ()
        words += () if against is None else ("--against", save(against, "other.csv"))
        return cli.json("check", save(frame), *words)

    return run


def test_duration_is_the_top_suspect_in_the_bank_data(cli, public_data):
    result = cli.json("check", public_data / "bank/bank-full.csv", "--label", "y")
    assert [(f["columns"], f["severity"]) for f in found(result, "leakage")] == [
        (["duration"], "warning")
    ]
    assert result["columns"][0]["name"] == "duration"


def test_the_parts_of_the_bike_count_are_named_together(cli, public_data):
    result = cli.json("check", public_data / "time/hour.csv", "--label", "cnt")
    (leak,) = found(result, "leakage")
    assert sorted(leak["columns"]) == ["casual", "registered"]
    assert "'cnt' = 'registered' + 'casual', exactly" in leak["message"]
    assert found(result, "time_series")[0]["columns"] == ["dteday"]


@pytest.mark.parametrize(
    ("path", "words", "identifiers"),
    [
        ("churn/Telco-Customer-Churn.csv", ["--label", "Churn"], [["customerID"]]),
        ("adult/adult.data", ["--label", "c15", "--no-header"], []),
        ("fraud/creditcard_sample.csv", ["--label", "Class"], []),
        ("regression/housing.csv", ["--label", "median_house_value"], []),
    ],
)
def test_honest_public_tables_raise_no_alarm(cli, public_data, path, words, identifiers):
    result = cli.json("check", public_data / path, *words)
    assert not alarms(result)
    assert not found(result, "leakage")
    assert [f["columns"] for f in found(result, "identifier")] == identifiers


def test_the_inspected_sales_are_a_biased_sample(cli, public_data):
    words = ["check", public_data / "fraud/sales.csv.gz", "--label", "Insp"]
    result = cli.json(*words, "--missing", "unkn")
    assert found(result, "sample_bias")
    assert result["unlabelled"]["rows"] == 15732
    assert result["unlabelled"]["auc"]["low"] > 0.8
    assert "--missing 'unkn'" in found(cli.json(*words), "unknown_class")[0]["message"]


@pytest.mark.parametrize("rows", [40, 150, 2000])
def test_honest_simulated_tables_raise_no_alarm(check, rows):
    assert not [alarm for seed in range(10) for alarm in alarms(check(honest(rows, seed)))]


PLANTED = {
    "number": (lambda y, noise: 5 * y + noise, "serious", "gives the label away"),
    "level": (lambda y, noise: np.where(y, "won", "open"), "serious", "gives the label away"),
    "missing": (lambda y, noise: np.where(y, noise, np.nan), "serious", "is missing"),
    "partly filled": (
        lambda y, noise: np.where(y & (noise > 0.5), noise, np.nan),
        "warning",
        "is present in",
    ),
    "partial level": (
        lambda y, noise: np.where(y & (noise > 0.5), "refunded", "paid"),
        "warning",
        "is 'refunded' in",
    ),
    "words": (
        lambda y, noise: [
            f"call {n:.6f} was {'disputed' if label else 'accepted'} by the customer"
            for label, n in zip(y, noise, strict=True)
        ],
        "serious",
        "gives the label away",
    ),
}


@pytest.mark.parametrize("how", PLANTED)
def test_a_column_that_leaks(check, how):
    make, severity, words = PLANTED[how]
    frame = honest()
    frame["late"] = make(frame.y == 1, np.random.default_rng(1).random(len(frame)))
    (leak,) = alarms(check(frame))
    assert (leak["kind"], leak["columns"], leak["severity"]) == ("leakage", ["late"], severity)
    assert words in leak["message"]
    assert not alarms(check(frame, "--ignore", "late"))


def test_a_leak_of_a_very_rare_class(check):
    frame = honest(60_000).assign(y=0)
    frame.loc[frame.sample(40, random_state=0).index, "y"] = 1
    (leak,) = alarms(check(frame.assign(late=frame.d + 20 * frame.y)))
    assert (leak["columns"], leak["severity"]) == (["late"], "serious")


@pytest.mark.parametrize(
    ("formula", "parts"),
    [("a + b + c + d", "abcd"), ("100 + 2 * a - 3 * c", "ac"), ("a * b", "ab"), ("a / d", "ad")],
)
def test_a_formula_is_found_despite_rounding_and_bad_rows(check, formula, parts):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.lognormal(3, 0.5, (3000, 6)), columns=list("abcdef"))
    frame["y"] = frame.eval(formula).round(3)
    frame["echo"] = frame.y * random.lognormal(0, 0.5, len(frame))
    frame.loc[::20, "y"] = frame.y[::20] * random.uniform(2, 5, 150)
    (leak,) = [f for f in found(check(frame), "leakage") if f["severity"] == "serious"]
    assert "".join(sorted(leak["columns"])) == parts


def test_a_noisy_sum_and_a_label_that_is_mostly_zero_are_no_formula(check):
    frame = honest()
    noise = np.random.default_rng(1).normal(size=len(frame))
    assert not alarms(check(frame.assign(y=frame.a + frame.b + frame.c + 0.2 * noise)))
    assert not alarms(check(frame.assign(y=np.where(noise > 1.5, noise, 0))))


def test_a_class_that_two_columns_settle(check):
    frame = honest()
    frame["y"] = ((frame.kind == "web") ^ (frame.d > 0)).astype(int)
    (leak,) = alarms(check(frame))
    assert sorted(leak["columns"]) == ["d", "kind"]


def test_identifiers_and_row_order_that_predict_the_label(check):
    frame = honest().sort_values("y", kind="stable")
    frame["ticket"] = [f"T-{n}" for n in range(len(frame))]
    result = check(frame)
    assert [(f["kind"], f["columns"]) for f in alarms(result)] == [("identifier", ["ticket"])]
    assert "sorted by 'y'" in found(result, "row_order")[0]["message"]
    assert found(check(frame.sample(frac=1, random_state=0)), "identifier")[0] in alarms(result)


def test_a_time_series_that_would_be_split_at_random(check):
    frame = honest()
    frame["y"] = np.cumsum(frame.d) + frame.a
    frame["day"] = pd.date_range("2020-01-01", periods=len(frame))
    for rows in frame, frame.sample(frac=1, random_state=0):
        assert [(f["kind"], f["columns"]) for f in alarms(check(rows))] == [
            ("time_series", ["day"])
        ]
    assert not alarms(check(frame, "--time", "day"))


def test_groups_that_a_split_would_part(check):
    frame = honest()
    frame["customer_id"] = np.random.default_rng(1).integers(0, 200, len(frame))
    frame["y"] = (frame.a + frame.b[frame.customer_id].to_numpy() + frame.c > 0).astype(int)
    assert found(check(frame), "shared_groups")[0]["columns"] == ["customer_id"]
    assert not found(check(frame, "--group", "customer_id"), "shared_groups")


def test_copies_are_counted_but_rows_that_must_repeat_are_not(check):
    frame = honest().rename_axis("origin").reset_index()
    copied = pd.concat([frame, frame[:300]]).sample(frac=1, random_state=0)
    assert found(check(copied), "duplicates")[0]["message"].startswith("300 rows (13.0%)")
    assert not found(check(copied, "--group", "origin"), "duplicates")
    assert not found(check(frame.assign(a=frame.a > 0)[["a", "kind", "y"]]), "duplicates")


def test_what_a_training_table_shares_with_its_test(check):
    frame = honest().assign(day=range(2000), user=np.arange(2000) // 4)
    roles = ["--time", "day", "--group", "user"]
    assert not alarms(check(frame[:1500], *roles, against=frame[1500:]))
    result = check(frame[:1550], *roles, against=frame[1500:])
    assert [(f["kind"], f["message"].split()[0]) for f in alarms(result)] == [
        ("duplicates", "50"),
        ("shared_groups", "52"),
        ("time_overlap", "49"),
    ]


def test_a_column_that_deployment_lacks(check):
    result = check(honest(), against=honest(seed=1).drop(columns=["y", "b"]))
    assert [(f["kind"], f["columns"]) for f in alarms(result)] == [("missing_column", ["b"])]


def test_random_halves_raise_no_alarm(check):
    tables = (honest(1000, seed) for seed in range(40))
    results = [check(frame[:500], against=frame[500:], label=None) for frame in tables]
    assert not [alarm for result in results for alarm in alarms(result)]
    assert np.mean([r["against"]["auc"]["estimate"] for r in results]) == pytest.approx(
        0.5, abs=0.015
    )


def test_the_classifier_comes_near_the_best_auc_and_names_the_column(check):
    other = honest(5000, seed=1)
    result = check(honest(5000), against=other.assign(d=other.d + 0.8))
    assert result["against"]["auc"]["estimate"] == pytest.approx(norm.cdf(0.8 / 2**0.5), abs=0.02)
    assert found(result, "sample_bias")[0]["columns"] == ["d"]


def test_a_region_that_the_sample_lacks(check):
    frame, other = honest(6000), honest(6000, seed=1)
    result = check(frame[(frame.kind != "phone") | (frame.d < 0.5)], against=other)
    (region,) = result["against"]["regions"]
    assert "'kind' is 'phone'" in region["where"]
    assert "'d' > 0.5" in region["where"] or "'d' > 0.49" in region["where"]
    assert region["sample"] < 0.003
    assert region["other"] == pytest.approx(norm.sf(0.5) / 3, abs=0.02)


@pytest.mark.parametrize("against", [True, False])
def test_weights_remove_most_of_a_planted_bias(cli, save, tmp_path, against):
    """Rows with a high `a` are likelier to be labelled, and the score is worse on them."""
    frame = honest(30_000)
    frame["score"] = 1 / (1 + np.exp(3 - frame.b))
    kept = np.random.default_rng(1).random(len(frame)) < 1 / (1 + np.exp(1 - 1.2 * frame.a))
    sample = save(frame[kept] if against else frame.assign(y=frame.y.where(kept)))
    words = ["--against", save(honest(30_000, 2), "live.csv")] if against else []
    weighted = tmp_path / "weighted.csv"
    result = cli.json("check", sample, "--label", "y", "--ignore", "score", *words, "-o", weighted)

    def brier(path, *more):
        figures = cli.json("evaluate", path, "--label", "y", "--score", "score", *more)
        return figures["metrics"]["brier"]["estimate"]

    truth = ((frame.y - frame.score) ** 2).mean()
    assert abs(brier(weighted, "--weight", "weight") - truth) < 0.25 * abs(brier(sample) - truth)
    weights = pd.read_csv(weighted).dropna().weight
    reported = result["against" if against else "unlabelled"]["weights"]
    assert weights.mean() == pytest.approx(1)
    assert reported["effective_rows"] == round(weights.sum() ** 2 / (weights**2).sum())
    assert weights.max() <= reported["limit"] * (1 + 1e-9)
    again = cli.json(
        "check", weighted, "--label", "y", "--ignore", "score", "--weight", "weight", *words
    )
    assert not against or not again["against"]["biased"]
    cli.run(
        "train", weighted, "--label", "y", "--weight", "weight", "--fit-only", "--learner", "linear"
    )


@pytest.mark.parametrize("rows", [3, 500])
def test_constant_empty_and_distinct_columns_get_a_sensible_line(cli, save, rows):
    def odd(seed):
        frame = honest(rows, seed).assign(same=7, blank=np.nan, y=np.arange(rows) % 2)
        return frame.assign(order_id=[f"o{seed}-{n * 7919 % rows}" for n in range(rows)])

    words = ["check", save(odd(0)), "--label", "y", "--against", save(odd(1), "other.csv")]
    result = cli.json(*words)
    verdicts = {column["name"]: column["verdict"] for column in result["columns"]}
    assert [verdicts[name] for name in ("same", "blank", "order_id")] == [
        "constant",
        "empty",
        "identifier",
    ]
    assert not alarms(result)
    done = cli.run(*words)
    assert "nan" not in (done.stdout + done.stderr).lower()


def test_the_gate_prints_the_result_and_sets_the_status(cli, save):
    frame = honest()
    words = ["check", save(pd.concat([frame, frame[:300]])), "--label", "y", "--json"]
    assert "gate" not in json.loads(cli.run(*words).stdout)
    for severity, status in ("note", 3), ("warning", 3), ("serious", 0):
        result = json.loads(cli.run(*words, "--fail-on", severity, status=status).stdout)
        assert result["gate"]["passed"] == (status == 0)
    assert "serious" in cli.error(*words, "--fail-on", "fatal", status=2)


def test_train_reports_leakage_unless_it_only_fits(cli, save):
    frame = honest(500)
    words = ["train", save(frame.assign(late=frame.y)), "--label", "y", "--learner", "linear"]
    assert found(cli.json(*words), "leakage")[0]["columns"] == ["late"]
    assert not found(cli.json(*words, "--fit-only"), "leakage")


def test_threads_do_not_change_the_bytes(cli, save, tmp_path):
    other = honest(3000, 1)
    words = ["check", save(honest(45_000)), "--label", "y", "--json", "-o", tmp_path / "w.csv"]
    words += ["--against", save(other.assign(a=other.a + 1), "other.csv")]
    runs = [
        (cli.run(*words, "--threads", threads).stdout, (tmp_path / "w.csv").read_bytes())
        for threads in (1, 3)
    ]
    assert runs[0] == runs[1]


def test_bad_input_is_named_and_nothing_is_written(cli, save, tmp_path):
    data, output = save(honest(100)), tmp_path / "w.csv"
    assert "--against" in cli.error("check", data, "--label", "y", "-o", output, status=2)
    unrelated = save(pd.DataFrame({"z": [1, 2]}), "other.csv")
    assert "share no column" in cli.error("check", data, "--against", unrelated, "-o", output)
    assert "column 'a': the weight is negative" in cli.error("check", data, "--weight", "a")
    assert not output.exists()
