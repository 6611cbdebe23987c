import hmac
import re
import stat
from pathlib import Path

import numpy as np
import pytest
from support.deciding import SECRET, Desk, write_rows

DAY = 86400


@pytest.fixture
def desk(cli, tmp_path):
    return Desk(cli, tmp_path)


def charges(count, **columns):
    return [{"id": f"c{i}", "score": 0.9, "time": 0} | columns for i in range(count)]


def reference_draw(kind, key, period):
    """The draw as docs/policies.md gives it."""
    signature = hmac.digest(SECRET, f"draw:{period}:{kind}:{key}".encode(), "sha256")
    return (int.from_bytes(signature[:8], "big") >> 11) / 2**53, "d" + signature[8:16].hex()


def test_the_documented_test_vectors_hold(desk):
    page = (Path(__file__).parents[2] / "docs" / "policies.md").read_text()
    vectors = re.findall(r"\| `draw:(\d+):(unit|id):(.*)` \| ([\d.]+) \| `(d\w{16})` \|", page)
    assert len(vectors) >= 3
    for number, (period, kind, key, uniform, name) in enumerate(vectors):
        assert reference_draw(kind, key, period) == (float(uniform), name)
        row = {"id": key if kind == "id" else number, "card": key if kind == "unit" else ""}
        row |= {"score": 1, "time": int(period) * DAY + 5}
        assert desk.decide([row], "--unit", "card", "--time", "time")[0]["draw"] == name


def test_decisions_follow_the_curve_the_amount_and_the_draw(desk):
    curve = [[0.5, 0.6], [0.8, 0.2], [1, 0.05]]
    desk.set_policy(explore=curve, amount={"reference": 50, "power": -0.5}, floor=0.08)
    random = np.random.default_rng(0)
    rows = [
        {
            "id": i,
            "score": random.random(),
            "amount": random.lognormal(4, 1.5),
            "card": f"k{random.integers(300)}",
            "time": random.integers(3 * DAY),
        }
        for i in range(3000)
    ]
    decisions = desk.decide(rows, "--unit", "card", "--time", "time", "--amount", "amount")
    for row, decision in zip(rows, decisions, strict=True):
        by_score = np.interp(row["score"], *zip(*curve, strict=True))
        scaled = max(by_score * min(1, (row["amount"] / 50) ** -0.5), 0.08)
        propensity = scaled if row["score"] >= 0.5 else 1
        uniform, name = reference_draw("unit", row["card"], row["time"] // DAY)
        assert float(decision["propensity"]) == pytest.approx(propensity, rel=1e-12)
        assert decision["action"] == ("allow" if uniform < propensity else "block")
        assert decision["intended"] == ("block" if row["score"] >= 0.5 else "allow")
        assert decision["draw"] == name


def test_an_id_keeps_its_answer_whatever_the_policy_becomes(desk):
    first = desk.decide(charges(50))
    desk.set_policy(threshold=2)
    assert desk.decide([dict(reversed(row.items())) for row in charges(50)]) == first
    assert len(desk.cli.rows("export", desk.log)) == 50


def test_an_id_with_other_content_is_refused(desk):
    desk.decide(charges(3))
    rows = [{"id": "new", "score": 0.1, "time": 0}, {"id": "c1", "score": 0.8, "time": 0}]
    output = desk.folder / "out.csv"
    message = desk.cli.error(*desk.words(rows, "--score", "score", "-o", output))
    assert "line 3" in message and "'c1' was decided before" in message
    assert not output.exists() and "new" not in desk.exported()


def test_the_daily_cap_holds_across_runs_and_logs_propensity_0(desk):
    desk.set_policy(caps={"day": 100})
    rows = charges(200, amount=30) + charges(400, amount=30, time=DAY)[200:]
    options = ["--time", "time", "--amount", "amount"]
    decisions = desk.decide(rows[:5], *options) + desk.decide(rows[5:], *options)
    for day in decisions[:200], decisions[200:]:
        allowed = [i for i, decision in enumerate(day) if decision["action"] == "allow"]
        assert len(allowed) == 3
        assert {decision["propensity"] for decision in day[: allowed[-1] + 1]} == {"0.3"}
        assert {(d["propensity"], d["reason"]) for d in day[allowed[-1] + 1 :]} == {("0", "cap")}


def test_the_unit_cap_stops_a_lucky_card(desk):
    desk.set_policy(explore=1, caps={"unit": 100})
    rows = [*charges(3, card="a", amount=40), {**charges(4)[3], "card": "b", "amount": 100}]
    rows.append({**charges(5)[4], "card": "c", "amount": ""})
    decisions = desk.decide(rows, "--unit", "card", "--amount", "amount")
    assert [d["reason"] for d in decisions] == ["explored", "explored", "cap", "explored", "cap"]


@pytest.mark.parametrize("cap", ["unit", "day"])
def test_a_cap_gives_retries_the_same_odds_whatever_their_draw(desk, cap):
    """A third charge can never get through, so an unlucky card's must not be logged with 0.3."""
    desk.set_policy(caps={cap: 100})
    rows = [
        {"id": i, "score": 0.9, "card": i // 4, "amount": 40, "time": i // 4 * DAY}
        for i in range(400)
    ]
    decisions = desk.decide(rows, "--unit", "card", "--time", "time", "--amount", "amount")
    assert [row["propensity"] for row in decisions] == ["0.3", "0.3", "0", "0"] * 100
    lucky = [reference_draw("unit", card, card)[0] < 0.3 for card in range(100)]
    assert [row["action"] == "allow" for row in decisions] == [
        lucky[i // 4] and i % 4 < 2 for i in range(400)
    ]


def fit(desk, name, rows):
    data, model = write_rows(desk.folder / "train.csv", rows), desk.folder / name
    desk.cli.run("train", data, "--label", "y", "--learner", "forest", "--fit-only", "-o", model)
    return model


def test_a_shadow_changes_no_decision_and_stops_none(desk):
    zones = [{"zip_code": ["007", "x"][i % 2], "y": i % 2} for i in range(100)]
    live = fit(desk, "live.hbk", zones)
    shadow = fit(desk, "shadow.hbk", [{"zip_code": i, "y": i // 50} for i in range(100)])
    words = desk.words([{"id": 1, "Zip Code": "007"}, {"id": 2, "Zip Code": "x"}])
    decisions = desk.cli.rows("decide", live, *words[1:], "--shadow", shadow)
    predictions = desk.cli.rows("predict", live, words[1])
    assert [row["score"] for row in decisions] == [row["score"] for row in predictions]
    assert [row["shadow_score"] != "" for row in desk.exported().values()] == [True, False]


def test_an_id_keeps_its_answer_when_another_model_reads_other_columns(desk):
    rows = [{"id": 1, "score": "0.90", "x": "31.50", "at": "2025-01-01 10:00", "card": 10**18}]
    first = desk.decide(rows, "--time", "at")
    model = fit(desk, "model.hbk", [{"x": i, "y": i // 50} for i in range(100)])
    assert desk.cli.rows("decide", model, *desk.words(rows)[1:]) == first
    words = desk.words([rows[0] | {"card": 10**18 + 1}], "--score", "score")
    assert "decided before" in desk.cli.error(*words)


def test_the_log_needs_none_of_the_files_reading_options(desk):
    rows = [{"id": "1,5", "score": "0,25", "fee": "1.234,5", "born": "01/02/2024", "age": "-999"}]
    desk.decide(rows, "--decimal", ",", "--date-format", "%d/%m/%Y", "--missing=-999")
    row = desk.exported()["1,5"]
    assert [row[name] for name in rows[0]] == ["1,5", "0.25", "1234.5", "2024-02-01T00:00:00Z", ""]


def test_never_rules(desk):
    desk.set_policy(explore=1, never=["country == 'NA'", "amount > 900"])
    cases = [("NA", 1, 0.9), ("US", 901, 0.9), ("US", 900, 0.9), ("", "", 0.9), ("NA", 1, 0.1)]
    rows = [{"id": i, "country": c, "amount": a, "score": s} for i, (c, a, s) in enumerate(cases)]
    assert [(d["reason"], d["propensity"]) for d in desk.decide(rows)] == [
        ("rule", "0"),
        ("rule", "0"),
        ("explored", "1"),
        ("explored", "1"),
        ("low_score", "1"),
    ]


def test_a_dry_run_marks_what_it_would_let_through(desk):
    desk.set_policy(mode="dry_run")
    for row in desk.decide(charges(100), "--time", "time"):
        lucky = reference_draw("id", row["id"], 0)[0] < 0.3
        assert (row["action"], row["propensity"]) == ("block", "0")
        assert row["reason"] == ("dry_run" if lucky else "high_score")


def test_the_switch_stops_and_resumes_exploring(desk):
    desk.set_policy(explore=1)
    rows = charges(3)
    reasons = [desk.decide(rows[:1])[0]["reason"]]
    for state, row in ("off", rows[1]), ("on", rows[2]):
        desk.cli.run("exploration", desk.log, state)
        reasons.append(desk.decide([row])[0]["reason"])
    assert reasons == ["explored", "stopped", "explored"]


def test_a_policy_that_does_not_explore_gets_a_finding(desk):
    desk.set_policy(explore=0)
    result = desk.cli.json(*desk.words(charges(2), "--score", "score", "-o", desk.folder / "o.csv"))
    assert [finding["kind"] for finding in result["findings"]] == ["no_exploration"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"threshold": 0.5, "cap": {"day": 1}}', "no key 'cap'"),
        ('{"threshold": 0.5, "caps": {"daily": 1}}', "no key 'daily'"),
        ('{"explore": 0.1}', "threshold must be a number"),
        ('{"threshold": 0.5, "explore": 5}', "explore: 5 is not from 0 to 1"),
        ('{"threshold": 0.5, "explore": [[1, 0.1], [0.5, 0.2]]}', "must rise"),
        ('{"threshold": 0.5, "never": ["amount >"]}', "never"),
        ('{"threshold": 0.5, "period": 60}', "period"),
        ('{"threshold": 0.5, "mode": "dry"}', "mode"),
        ('{"holdback_policy": 2, "threshold": 0.5}', "newer Holdback"),
        ('{"threshold": 0.5', "cut short"),
    ],
)
def test_a_bad_policy_is_refused_before_a_log_is_made(desk, text, cause):
    desk.policy.write_text(text)
    message = desk.cli.error(*desk.words(charges(1), "--score", "score"))
    assert "policy.json" in message and cause in message
    assert not desk.log.exists()


def test_the_secret_is_made_private_and_cannot_be_swapped(desk):
    secret = desk.folder / "log.db.secret"
    secret.unlink()
    desk.decide(charges(2))
    assert stat.S_IMODE(secret.stat().st_mode) == stat.S_IMODE(desk.log.stat().st_mode) == 0o600
    digits = secret.read_text().strip()
    assert digits.encode() not in desk.stored_bytes()
    assert bytes.fromhex(digits) not in desk.stored_bytes()
    secret.write_text(SECRET.hex())
    assert "not the secret" in desk.cli.error(*desk.words(charges(1), "--score", "score"))
    secret.unlink()
    assert "log.db.secret" in desk.cli.error(*desk.words(charges(1), "--score", "score"))


def test_a_file_that_is_no_log_is_left_alone(desk):
    write_rows(desk.log, charges(99))
    before = desk.log.read_bytes()
    assert "not a decision log" in desk.cli.error(*desk.words(charges(1), "--score", "score"))
    assert desk.log.read_bytes() == before
