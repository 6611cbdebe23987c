"""`sample`, `weigh` and `simulate`."""

import io

import numpy as np
import pandas as pd
import pytest
from pytest import approx

LOG = ["--label", "fraud", "--propensity", "propensity", "--draw", "draw", "--time", "time"]


def frame_of(cli, *words, **options):
    return pd.read_csv(io.StringIO(cli.run(*words, **options).stdout))


@pytest.fixture(scope="module")
def log(cli, tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "log.csv"
    result = cli.json("simulate", "payments", "--threshold", 0.5, "--truth", "-o", path)
    return path, pd.read_csv(path), result


def test_a_share_keeps_every_rare_row_unchanged(cli, log):
    path, whole, _ = log
    sample = frame_of(cli, "sample", path, "--label", "true_fraud", "--share", 0.1)
    assert sample.true_fraud.sum() == whole.true_fraud.sum()
    assert (sample.weight == np.where(sample.true_fraud, 1, 10)).all()
    assert sample.weight.sum() == approx(len(whole), rel=0.04)
    original = whole[whole.id.isin(sample.id)].reset_index(drop=True)
    pd.testing.assert_frame_equal(sample.drop(columns="weight"), original)


def test_a_number_of_rows_is_exact_uniform_and_in_order(cli, log):
    path, whole, _ = log
    words = ["sample", path, "--rows", 2000, "--always", "amount > 1500"]
    sample = frame_of(cli, *words)
    assert len(sample) == 2000 + (whole.amount > 1500).sum()
    assert sample.weight.sum() == approx(len(whole))
    original = whole[whole.id.isin(sample.id)]
    assert list(sample.ip) == list(original.ip)
    counts = np.histogram(original.index[original.amount <= 1500], 4, (0, len(whole)))[0]
    assert counts == approx([500] * 4, abs=70)
    assert sample.equals(frame_of(cli, *words, "--threads", 1))
    assert not sample.equals(frame_of(cli, *words, "--seed", 1))


@pytest.mark.parametrize("size", [["--share", 0.2], ["--rows", 120]])
def test_groups_stay_whole_and_totals_unbiased(cli, size):
    sizes = np.random.default_rng(0).integers(1, 12, 100)
    whole = pd.DataFrame({"g": np.random.default_rng(1).permutation(np.repeat(range(100), sizes))})
    totals = []
    for seed in range(60):
        words = ["sample", "-", *size, "--group", "g", "--seed", seed]
        sample = frame_of(cli, *words, input=whole.to_csv(index=False))
        assert all(sizes[g] == rows for g, rows in sample.g.value_counts().items())
        assert size[0] == "--share" or 109 < len(sample) <= 120
        totals.append(sample.weight.sum())
    assert np.mean(totals) == approx(len(whole), abs=3 * np.std(totals) / 60**0.5)


def test_weights_compose(cli, log, tmp_path):
    path, whole, result = log
    half = tmp_path / "half.csv"
    cli.run("sample", path, "--share", 0.5, "--propensity", "propensity", "-o", half)
    assert "--weight" in cli.error("sample", half, "--share", 0.5)
    words = ["--share", 0.5, "--weight", "weight", "--propensity", "propensity"]
    sample = frame_of(cli, "sample", half, *words)
    assert (sample.weight == np.where(sample.propensity < 1, 1, 4)).all()
    assert (sample.propensity < 1).sum() == (whole.propensity < 1).sum()
    text = sample.to_csv(index=False)
    found = cli.json("evaluate", "-", *LOG, "--score", "score", "--weight", "weight", input=text)
    recall = found["metrics"]["recall"]
    assert recall["low"] < result["truth"]["recall"] < recall["high"]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 2, "--share or --rows"),
        (["--share", 0.5, "--rows", 1], 2, "--share or --rows"),
        (["--share", 1, "--label", "y"], 1, "--positive"),
        (["--share", 1e-9], 1, "ask for more"),
    ],
)
def test_a_failed_sample_leaves_no_file(cli, tmp_path, words, status, message):
    out = tmp_path / "out.csv"
    assert message in cli.error("sample", "-", *words, "-o", out, input="y\na\nb\n", status=status)
    assert not out.exists()


def test_weigh_on_a_worked_log(cli):
    text = "zip,p,fraud\n010,1,0\n045,1,1\n055,0.30,\n060,0.25,0\n065,0.20,1\n100,0.0005,\n"
    words = ["weigh", "-", "--label", "fraud", "--propensity", "p", "--estimator", "ipw"]
    rows = [(row["zip"], float(row["weight"])) for row in cli.rows(*words, input=text)]
    assert rows == [("010", 1), ("045", 1), ("060", 4), ("065", 5)]


def test_weigh_gives_the_weights_of_evaluate(cli, log):
    seen = frame_of(cli, "weigh", log[0], *LOG, "--score", "score")
    found = cli.json("evaluate", log[0], *LOG, "--score", "score", "--metrics", "recall")
    fraud = seen[seen.fraud == 1]
    recall = np.average(fraud.score >= 0.5, weights=fraud.weight)
    assert recall == approx(found["metrics"]["recall"]["estimate"])


def test_late_labels_are_filled_in_once_mature(cli, tmp_path):
    path = tmp_path / "late.csv"
    words = ["--rows", 20000, "--threshold", 0.5, "--late", "--truth", "-o", path]
    as_of = cli.json("simulate", "payments", *words)["as_of"]
    whole = pd.read_csv(path)
    allowed_fraud = whole[(whole.true_fraud == 1) & (whole.action == "allow")]
    assert 0 < allowed_fraud.fraud.isna().sum() < len(allowed_fraud) / 3
    late = ["--observed", "action", "--maturity", "60d", "--unlabelled", 0, "--as-of", as_of]
    seen = frame_of(cli, "weigh", path, *LOG, *late)
    assert (seen.fraud == seen.true_fraud).all()
    assert len(seen) == approx(20000 * 2 / 3, rel=0.05)


def test_the_log_agrees_with_its_truth(log):
    _, rows, result = log
    assert len(rows) == rows.id.nunique() == 100000
    assert pd.to_datetime(rows.time, format="ISO8601", utc=True).is_monotonic_increasing
    assert (rows.fraud.isna() == (rows.action == "block")).all()
    assert (rows.fraud.dropna() == rows.true_fraud[rows.action == "allow"]).all()
    first = rows[rows.retry == 0]
    assert result["truth"]["recall"] == approx((first.score[first.true_fraud == 1] >= 0.5).mean())
    chances = first.propensity[first.propensity < 1]
    assert result["policy"]["let_through"] == approx(chances.sum(), abs=4 * chances.sum() ** 0.5)
    retried = rows.id[rows.retry == 1].str.removesuffix("_retry1")
    assert len(retried) > 100
    assert (rows.set_index("id").action[retried] == "block").all()


def test_a_policy_only_adds_retries(cli, log):
    plain = frame_of(cli, "simulate", "payments")
    logged = log[1][log[1].retry == 0].reset_index(drop=True)
    logged["fraud"] = logged.true_fraud
    pd.testing.assert_frame_equal(logged[plain.columns], plain[: len(logged)])


def test_the_causes_are_planted(log):
    rows = log[1]
    by_cause = dict(list(rows.groupby("cause")))
    assert by_cause["card_testing"].groupby("ip").card.nunique().min() >= 8
    assert (by_cause["stolen_card"].card_country != by_cause["stolen_card"].ip_country).all()
    assert (by_cause["fake_account"].account_days < 2).all()
    assert by_cause["local_proxy"].time.min() > "2024-03-31"
    assert rows.customer.value_counts().iloc[0] > 0.02 * len(rows)


@pytest.mark.heavy
def test_evaluate_covers_the_simulated_truth(cli, tmp_path):
    path, covered = tmp_path / "log.csv", []
    for seed in range(50):
        words = ["--rows", 20000, "--threshold", 0.5, "--seed", seed, "-o", path]
        truth = cli.json("simulate", "payments", *words)["truth"]
        result = cli.json("evaluate", path, *LOG, "--score", "score", "--amount", "amount")
        found = result["metrics"] | {"amount_recall": result["amount_metrics"]["recall"]}
        names = ["precision", "recall", "positives", "amount_recall"]
        covered.append([found[name]["low"] <= truth[name] <= found[name]["high"] for name in names])
    assert (np.mean(covered, axis=0) >= 0.9).all()


def test_sample_refuses_a_propensity_above_1(cli):
    message = cli.error("sample", "-", "--share=0.5", "--propensity=p", input="x,p\n1,1\n2,1.7\n")
    assert "line 3, column 'p'" in message
