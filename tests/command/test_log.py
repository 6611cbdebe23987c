import json
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from support.deciding import Desk, write_rows

DAY = 86400


@pytest.fixture
def desk(cli, tmp_path):
    return Desk(cli, tmp_path)


def plain(*ids, score=0.1, **columns):
    return [{"id": name, "score": score} | columns for name in ids]


def payments(count):
    """Rows to decide, and whether each is fraud."""
    random = np.random.default_rng(0)
    signal, noise = random.normal(size=(2, count))
    score = 1 / (1 + np.exp(2 - 2 * signal))
    rows = [
        {"id": f"c{i}", "score": score[i], "signal": signal[i], "noise": noise[i], "at": i * 600}
        for i in range(count)
    ]
    return rows, random.random(count) < score


def test_text_comes_back_as_it_went_in(desk):
    texts = ["=1+1", "'=x", 'a "b", c', "two\nlines", "x'); DROP TABLE decisions; --", "007", "é"]
    desk.decide([{"id": i, "score": 0, 'odd "name"': text} for i, text in enumerate(texts)])
    again = Desk(desk.cli, desk.folder, "again.db")
    desk.cli.run("export", desk.log, "-o", desk.folder / "export.csv")
    words = ["--policy", again.policy, "--log", again.log, "--score", "score"]
    desk.cli.run("decide", desk.folder / "export.csv", *words)
    for exported in desk.exported(), again.exported():
        assert [row['odd "name"'] for row in exported.values()] == ["'=1+1", "'=x", *texts[2:]]


def test_a_last_id_that_looks_like_a_row_of_totals(desk):
    desk.decide(plain("a", "Total", "a"))
    assert list(desk.exported()) == ["a", "Total"]


def test_an_input_keeps_a_name_that_the_log_uses_too(desk):
    desk.decide(plain("a", action="refund"))
    row = desk.exported()["a"]
    assert (row["action"], row["log_action"]) == ("refund", "allow")


def test_hidden_columns_never_reach_the_disk(desk):
    rows = plain("a", "b", email="who@example.com", card="4242424242424242")
    desk.decide(rows, "--omit", "EMAIL", "--hash", "card", "--unit", "card")
    assert b"example.com" not in desk.stored_bytes() and b"42424242" not in desk.stored_bytes()
    first, second = desk.exported().values()
    assert "email" not in first and first["card"] == second["card"] == first["unit"] != ""
    assert "'emial'" in desk.cli.error(*desk.words(rows, "--score", "score", "--omit", "emial"))


@pytest.mark.parametrize(("typed", "column"), [("e_mail", "E Mail"), ("é", "E\u0301")])
def test_a_column_is_hidden_under_any_name_that_finds_it(desk, typed, column):
    desk.decide(plain("a", **{column: "who@example.com"}), "--omit", typed)
    assert b"example.com" not in desk.stored_bytes()


def test_the_log_remembers_what_it_hides_and_its_unit(desk):
    private = {"email": "who@example.com", "card": "4242424242424242", "at": 0}
    options = ["--omit", "email", "--hash", "card", "--unit", "card"]
    desk.decide(plain("a", **private), "--time", "at", *options)
    desk.decide(plain("b", **private), "--time", "at")
    assert b"example.com" not in desk.stored_bytes() and b"42424242" not in desk.stored_bytes()
    first, second = desk.exported().values()
    assert (first["card"], first["draw"]) == (second["card"], second["draw"])
    desk.decide(plain("c", card="1"))


def test_no_output_takes_the_place_of_a_log_or_its_secret(desk):
    words = desk.words(plain("a"), "--score", "score", "-o", desk.log)
    assert "is a decision log" in desk.cli.error(*words, status=2)
    desk.decide(plain("a"))
    for path in desk.log, f"{desk.log}.secret":
        assert "is a decision log" in desk.cli.error("export", desk.log, "-o", path, status=2)
    desk.decide(plain("b"))
    assert list(desk.exported()) == ["a", "b"]


def test_a_log_in_a_read_only_folder_is_read(cli, tmp_path):
    folder = tmp_path / "100% of #1?"
    folder.mkdir()
    desk = Desk(cli, folder)
    desk.decide(plain("a"))
    folder.chmod(0o500)
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    done = subprocess.run(
        [*unprivileged, cli.path, "export", desk.log], capture_output=True, check=False
    )
    folder.chmod(0o700)
    assert done.stdout.decode() == cli.run("export", desk.log).stdout, done.stderr


def test_a_copy_without_a_write_ahead_file_gets_one(desk):
    """Without it, any reader would hold up the server."""
    desk.decide(plain("a"))
    with closing(sqlite3.connect(desk.log)) as log:
        log.execute("PRAGMA journal_mode = DELETE")
    desk.decide(plain("b"))
    with closing(sqlite3.connect(desk.log)) as log:
        assert log.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_features_are_logged_as_scored_unless_hidden(desk):
    rows, fraud = payments(300)
    labelled = [row | {"fraud": int(label)} for row, label in zip(rows, fraud, strict=True)]
    model = desk.folder / "model.hbk"
    data = write_rows(desk.folder / "train.csv", labelled)
    options = ["--learner", "forest", "--fit-only", "--ignore", "id,score,at", "-o", model]
    desk.cli.run("train", data, "--label", "fraud", *options)
    words = desk.words(labelled, "--omit", "noise", "--shadow", model)
    decisions = desk.cli.rows(words[0], model, *words[1:])
    predictions = desk.cli.rows("predict", model, data)
    assert [row["score"] for row in decisions] == [row["score"] for row in predictions]
    logged = desk.exported("--features")["c7"]
    assert json.loads(logged["features"]) == [rows[7]["signal"], None]
    assert logged["shadow_score"] == logged["log_score"] == decisions[7]["score"]
    assert "fraud" not in logged


def test_outcomes_come_in_any_order(desk):
    desk.set_policy(explore=0)
    desk.decide(plain("a", "b") + plain("blocked", score=1))
    reports = [("a", 1, 5), ("a", 1, 5), ("a", 0, 3), ("b", 0, 1), ("b", 1, 2)]
    reports += [("blocked", 1, 1), ("early", 1, 1), ("a", "", 9)]
    rows = [{"id": name, "label": label, "at": at} for name, label, at in reports]
    result = desk.record("outcomes", rows, "--time", "at")
    fates = ["recorded", "repeated", "outdated", "corrected", "blocked", "unknown"]
    assert [result[fate] for fate in fates] == [2, 1, 1, 1, 1, 1]
    kinds = {finding["kind"] for finding in result["findings"]}
    assert kinds == {"unknown_ids", "blocked_outcomes", "unlabelled_rows"}
    desk.decide(plain("early"))
    assert {name: (r["label"], r["uncounted_label"]) for name, r in desk.exported().items()} == {
        "a": ("1", ""),
        "b": ("1", ""),
        "blocked": ("", "1"),
        "early": ("1", ""),
    }


def test_a_bad_report_records_none_of_its_file(desk):
    desk.decide(plain("a"))
    data = write_rows(desk.folder / "o.csv", [{"id": "a", "label": 1}, {"id": "", "label": 1}])
    assert "line 3" in desk.cli.error("outcomes", desk.log, data)
    assert desk.exported()["a"]["label"] == ""


def test_a_declared_missing_label_corrects_nothing(desk):
    desk.decide(plain("a"))
    rows = [{"id": "a", "label": 1}, {"id": "a", "label": "pending"}]
    desk.record("outcomes", rows, "--missing", "pending")
    assert desk.exported()["a"]["label"] == "1"


def test_times_in_milliseconds_are_refused(desk):
    desk.decide(plain("a"))
    desk.cli.error("erase", desk.log, "--before", 1735689600000, status=2)
    data = write_rows(desk.folder / "o.csv", [{"id": "a", "label": 1, "at": 1735689600000}])
    assert "seconds since 1970" in desk.cli.error("outcomes", desk.log, data, "--time", "at")
    assert desk.exported()["a"]["label"] == ""


def test_a_replayed_label_is_no_feature(desk):
    rows, fraud = payments(600)
    rows = [row | {"Fraud": int(label)} for row, label in zip(rows, fraud, strict=True)]
    desk.decide(rows, "--time", "at")
    desk.record("outcomes", rows, "--label", "fraud")
    model = desk.folder / "model.hbk"
    desk.cli.run("train", desk.log, "--learner", "forest", "--fit-only", "-o", model)
    assert {c["name"] for c in desk.cli.json("inspect", model)["inputs"]} == {"signal", "noise"}


def test_overridden_rows_do_not_count_as_seen(desk):
    desk.set_policy(explore=1e-9)
    desk.decide(plain("stopped") + plain("freed", score=1))
    overrides = [{"id": "stopped", "action": "Block"}, {"id": "freed", "action": "allow"}]
    desk.record("override", overrides)
    desk.record("outcomes", [{"id": "freed", "label": 0}])
    stopped, freed = desk.exported().values()
    assert (stopped["override"], stopped["observed"], stopped["propensity"]) == ("block", "0", "0")
    assert (freed["observed"], freed["label"], freed["uncounted_label"]) == ("0", "", "0")


def test_evaluate_and_train_know_the_columns_and_the_late_label_settings(desk):
    rows, fraud = payments(6000)
    rows = [row | {"shop": row["signal"] > 0} for row in rows]
    decisions = desk.decide(rows, "--time", "at", "--hash", "shop")
    seen = np.array([decision["action"] == "allow" for decision in decisions])
    disputes = [{"id": f"c{i}", "label": 1} for i in np.flatnonzero(seen & fraud)]
    desk.record("outcomes", disputes, "--maturity", "10d", "--unlabelled", 0, "--as-of", 40 * DAY)

    mature = np.arange(6000) * 600 <= 30 * DAY
    flagged = np.array([row["score"] >= 0.5 for row in rows])
    weight = seen * mature * fraud / np.where(flagged, 0.3, 1)
    recall = desk.cli.json("evaluate", desk.log, "--estimator", "ipw")["metrics"]["recall"]
    assert recall["estimate"] == pytest.approx(weight[flagged].sum() / weight.sum(), abs=1e-12)

    model = desk.folder / "model.hbk"
    desk.cli.run("train", desk.log, "--learner", "forest", "--set", "trees=10", "-o", model)
    assert {c["name"] for c in desk.cli.json("inspect", model)["inputs"]} == {"signal", "noise"}
    assert desk.cli.json("evaluate", desk.log, "--model", model)["metrics"]["auc"]["low"] > 0.7
    assert desk.cli.rows("campaign", model, desk.log, "--cost", 1, "--value", 50, "--accept", 0.5)


def test_several_logs_read_as_one(desk):
    other = Desk(desk.cli, desk.folder, "other.db")
    desk.decide(plain("a", "both", x=1))
    other.decide(plain("both", x=1))
    other.decide(plain("b", y=2))
    other.record("outcomes", [{"id": "a", "label": 1}])
    rows = desk.cli.rows("export", desk.folder / "*.db")
    assert [(row["id"], row["x"], row["y"], row["label"]) for row in rows] == [
        ("a", "1", "", "1"),
        ("both", "1", "", ""),
        ("b", "", "2", ""),
    ]


@pytest.mark.parametrize("hiding", [[], ["--hash", "who"], ["--omit", "who", "--unit", "who"]])
def test_erasing_a_customer_leaves_no_bytes(desk, hiding):
    rows = [{"id": f"keep{i}", "score": 0, "who": f"u{i}", "note": "x"} for i in range(2000)]
    for i in range(0, 2000, 97):
        rows[i] |= {"id": f"gone{i}", "who": "leaver", "note": "private words"}
    desk.decide(rows, *hiding)
    desk.record("outcomes", [{"id": row["id"], "label": 0} for row in rows])
    assert desk.cli.json("erase", desk.log, "--match", "who=leaver")["erased"] == 21
    assert len(desk.exported()) == 1979
    assert b"private words" not in desk.stored_bytes() and b"gone" not in desk.stored_bytes()


def test_erasing_leaves_no_copy_of_a_row_that_had_moved(desk):
    random = np.random.default_rng(0)
    rows = [
        {"id": random.bytes(8).hex(), "score": 0, "who": f"user{random.integers(6)}"}
        | {"note": "x" * random.integers(200)}
        for _ in range(20000)
    ]
    desk.decide(rows)
    for who in "user0", "user1", "user2", "user3":
        desk.cli.run("erase", desk.log, "--match", f"who={who}")
    stored = desk.stored_bytes()
    ids = {found.decode() for found in re.findall(rb"(?=([0-9a-f]{16}))", stored)}
    assert {row["who"] for row in rows if row["id"] in ids} == {"user4", "user5"}
    assert not re.search(rb"user[0-3]", stored)


def test_a_large_log_in_use_is_rewritten_only_on_request(desk):
    desk.decide(plain("a", "b"))
    words = ["erase", desk.log, "--match", "id=a"]
    with closing(sqlite3.connect(desk.log, isolation_level=None)) as server:
        server.execute("INSERT INTO versions VALUES ('filler', zeroblob(33 << 20))")
        assert "--rewrite" in desk.cli.error(*words, status=2)
        assert desk.cli.json(*words, "--rewrite", "no")["erased"] == 1


def test_erasing_old_rows(desk):
    desk.decide(plain("old", at="2024-01-01") + plain("new", at="2024-06-01"), "--time", "at")
    desk.cli.run("erase", desk.log, "--before", "2024-06-01")
    assert list(desk.exported()) == ["new"]


def test_format_1_still_opens(desk):
    stored = Path(__file__).parents[1] / "fixtures"
    shutil.copy(stored / "log-1.db", desk.log)
    shutil.copy(stored / "policy-1.json", desk.policy)
    assert desk.cli.run("export", desk.log).stdout == (stored / "log-1.csv").read_text()
    row = {"id": "a", "score": 0.2, "card": "k1", "amount": 10, "time": "2025-01-01T00:00:00Z"}
    options = ["--unit", "card", "--amount", "amount", "--time", "time"]
    assert desk.decide([row], *options)[0]["draw"] == desk.exported()["a"]["draw"]
