"""What a model learns about its columns, and its file."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

HERE = Path(__file__).parent


def columns_of(result, kind):
    return {name for each in result["findings"] if each["kind"] == kind for name in each["columns"]}


@pytest.fixture
def orders(tmp_path):
    random = np.random.default_rng(0)
    rows = 400
    domain = random.choice(["mail.example", "shop.test"], rows)
    frame = pd.DataFrame(
        {
            "orderID": random.permutation(rows),
            "token": [f"{bits:x}-7" for bits in random.integers(1 << 40, size=rows)],
            "step": range(rows),
            "paid": random.permutation(rows),
            "currency": "EUR",
            "email": [f"user{i}@{name}" for i, name in enumerate(domain)],
            "colour": random.choice(["red", "green"], rows),
            "placed": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(300, size=rows), "D"),
        }
    )
    frame["y"] = (domain == "shop.test") * 10.0 + (frame.placed.dt.day_of_week == 5) * 3 + 0.5
    frame.to_csv(tmp_path / "orders.csv", index=False)
    return frame, tmp_path / "orders.csv", tmp_path / "orders.hbk"


def train(cli, orders, *words):
    _, data, model = orders
    return cli.json(
        "train",
        data,
        "--label",
        "y",
        "--task",
        "regression",
        "--learner",
        "linear",
        "--fit-only",
        "-o",
        model,
        *words,
    )


def test_identifiers_and_constants_are_left_out_and_named(cli, orders):
    result = train(cli, orders)
    assert columns_of(result, "identifier") == {"orderID", "token"}
    assert columns_of(result, "constant") == {"currency"}
    assert columns_of(train(cli, orders, "--set", "use=orderID,token"), "identifier") == set()


@pytest.mark.parametrize("value", [1, "a", ""])
@pytest.mark.parametrize("learner", ["linear", "boost"])
def test_constant_columns_alone_give_the_mean(cli, orders, value, learner):
    _, data, model = orders
    pd.DataFrame({"x": value, "y": np.arange(40) + 0.5}).to_csv(data, index=False)
    cli.run("train", data, "--label", "y", "--learner", learner, "--fit-only", "-o", model)
    assert float(cli.rows("predict", model, data)[0]["score"]) == pytest.approx(20, abs=0.5)


def test_new_rows_are_read_through_templates_and_the_calendar(cli, orders):
    train(cli, orders)
    new = (
        "step,paid,email,colour,placed\n"
        "9,9,someone@shop.test,red,2024-06-08\n"  # a Saturday
        "9,9,SOMEONE@MAIL.EXAMPLE,blue,2024-06-10\n"
    )
    scores = [float(row["score"]) for row in cli.rows("predict", orders[2], "-", input=new)]
    assert scores[0] - scores[1] == pytest.approx(13, abs=3)
    result = cli.json("predict", orders[2], "-", "-o", orders[2].with_suffix(".out"), input=new)
    assert columns_of(result, "unseen_levels") == {"colour"}


def test_training_rows_are_noticed_and_new_rows_are_not(cli, orders):
    frame, data, model = orders
    train(cli, orders)
    for rows, noticed in [(frame[::-3], True), (frame.assign(step=frame.step + 1), False)]:
        rows.to_csv(data, index=False)
        findings = cli.json("predict", model, data, "-o", data.with_suffix(".out"))["findings"]
        assert any(each["kind"] == "training_rows" for each in findings) == noticed


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda whole: whole[:-100], "cut short"),
        (lambda whole: whole[:200] + b"!" + whole[201:], "checksum"),
        (lambda whole: whole.replace(b"\r\n", b"\n"), "as text"),
        (lambda whole: b"", "empty"),
        (lambda whole: b"a,b\n1,2\n", "not a model"),
    ],
)
def test_a_damaged_model_gets_one_line(cli, orders, damage, cause):
    _, data, model = orders
    train(cli, orders)
    model.write_bytes(damage(model.read_bytes()))
    message = cli.error("predict", model, data)
    assert str(model) in message
    assert cause in message


@pytest.mark.heavy
def test_sms_spam_from_the_raw_file(cli, public_data):
    data = public_data / "spam" / "SMSSpamCollection"
    result = cli.json("cv", data, "--no-header", "--label", "c1", "--folds", 5)
    assert result["metrics"]["accuracy"]["mean"] >= 0.985


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("name", "words"),
    [("spam", "telling terms"), ("diagnosis", "3 classes"), ("prices", "last value")],
)
def test_an_example_runs(cli, name, words):
    script = HERE.parent.parent / "examples" / name / "run.sh"
    environment = {**os.environ, "HOLDBACK_COMMAND": str(cli.path)}
    done = subprocess.run([script], env=environment, capture_output=True, text=True, check=True)
    assert words in done.stdout


@pytest.mark.parametrize("name", ["boost", "forest", "polynomial"])
def test_a_model_of_format_1_still_scores_as_it_did(cli, tmp_path, name):
    """The first release wrote these files and scores. Never write them again."""
    model, data = HERE / "format1" / f"{name}.hbk", HERE / "format1" / "scores.csv"
    result = cli.json("predict", model, data, "-o", tmp_path / "out.csv")
    scores = pd.read_csv(tmp_path / "out.csv")["p_r" if name == "forest" else "score"]
    np.testing.assert_allclose(scores, pd.read_csv(data)[name], rtol=1e-7)
    assert "training_rows" in {each["kind"] for each in result["findings"]}
