"""Sweeps, rules, changes and wording, on payments whose causes are known."""

import io
import itertools
import math
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support.deciding import Server

FEATURES = [
    "category",
    "card_country",
    "ip_country",
    "device",
    "cvc",
    "account_days",
    "amount",
    "cards_from_ip",
]
CAUSES = {
    "card_testing": {"cards_from_ip", "amount", "account_days"},
    "stolen_card": {"card_country", "ip_country", "amount", "category", "cards_from_ip"},
    "fake_account": {"account_days", "category", "amount"},
}
WORDING = """column,value,name,code,sentence,hidden,fixed
cards_from_ip,,cards seen,velocity,{value} cards were seen from this address,,
card_country,,the card's country,place,,,yes
ip_country,,the address's country,place,,,
cvc,fail,,,the security code was wrong,,
account_days,,,,,yes,
"""


def frame(cli, *words, table=None):
    text = None if table is None else table.to_csv(index=False)
    printed = cli.run(*words, input=text).stdout
    return pd.read_csv(io.StringIO(printed), engine="pyarrow")


def scores(cli, model, table, *words):
    return frame(cli, "predict", model, "-", *words, table=table).score.to_numpy()


def meets(table, rule):
    """A rule's rows, from its words alone."""
    held = np.ones(len(table), bool)
    for condition in rule.split(" and "):
        pattern = r"(\S+) (differs from|matches|is more than|is at most|is not|is) (.*)"
        name, relation, rest = re.fullmatch(pattern, condition).groups()
        column, listed = table[name], re.split(", | or ", rest)
        if relation in ("differs from", "matches"):
            held &= (column == table[rest]) == (relation == "matches")
        elif relation in ("is more than", "is at most"):
            held &= column > float(rest) if relation == "is more than" else column <= float(rest)
        else:
            held &= column.astype(str).isin(listed) == (relation == "is")
    return np.asarray(held)


@pytest.fixture(scope="module")
def payments(cli, tmp_path_factory):
    """A model, rows to find rules on, and fresh rows: three separate worlds."""
    folder = tmp_path_factory.mktemp("payments")
    for seed, name in enumerate(["train", "seen", "fresh"]):
        table = frame(cli, "simulate", "payments", "--rows", 40000, "--truth", "--seed", seed)
        seconds = pd.to_datetime(table.time).map(pd.Timestamp.timestamp).to_numpy()
        key = table.ip.factorize()[0] * 1e10 + seconds
        table["cards_from_ip"] = np.diff(np.searchsorted(np.sort(key), [key - 3600, key]), axis=0)[
            0
        ]
        table = table[[*FEATURES, "fraud", "cause"]]
        table.to_csv(folder / f"{name}.csv", index=False)
    model = folder / "model.hbk"
    cli.run(
        *("train", folder / "train.csv", "--label", "fraud", "--ignore", "cause", "-o", model),
        *("--learner", "boost", "--fit-only", "--set", "trees=100"),
    )
    table = table.assign(risk=scores(cli, model, table))
    (folder / "wording.csv").write_text(WORDING)
    return SimpleNamespace(
        model=model,
        seen=folder / "seen.csv",
        wording=folder / "wording.csv",
        fresh=table,
        blocked=table[table.risk >= 0.5].groupby("cause").head(25).reset_index(drop=True),
    )


@pytest.mark.parametrize(
    ("method", "column"),
    [
        ("shap", "reason_1"),
        ("missing", "reason_1"),
        ("sampled", "reason_1"),
        ("change", "column_1"),
    ],
)
def test_each_method_names_the_planted_cause(cli, payments, method, column):
    words = ("--background", payments.seen, "--sample", 20) if method == "sampled" else ()
    rows = payments.blocked
    named = frame(cli, "explain", payments.model, "-", "--method", method, *words, table=rows)
    for cause, columns in CAUSES.items():
        assert named[column][rows.cause == cause].isin(columns).mean() >= 0.9, cause


def test_sweeps_and_pairs_name_the_planted_cause(cli, payments):
    for cause, columns in CAUSES.items():
        text = payments.blocked[payments.blocked.cause == cause].to_csv(index=False)
        words = "explain", payments.model, "-", "-o", payments.seen.with_name("out.csv"), "--method"
        assert cli.json(*words, "sweep", input=text)["sweeps"][0]["column"] in columns
        pair = cli.json(*words, "interactions", input=text)["effects"][0]["column"]
        assert set(pair.split(" & ")) <= columns


def test_rules_explain_most_blocks_on_fresh_rows(cli, payments, tmp_path):
    kept, fresh = tmp_path / "kept.hbk", payments.fresh
    result = cli.json(
        *("explain", payments.model, payments.seen, "--method", "rule"),
        *("-o", tmp_path / "rows.csv", "--save", kept),
    )
    rules = [entry["rule"] for entry in result["rules"]]
    held, blocked = np.array([meets(fresh, rule) for rule in rules]), fresh.risk.to_numpy() >= 0.5
    assert max(rule.count(" and ") for rule in rules) <= 2
    assert held.any(0)[blocked].mean() >= 0.8
    assert blocked[held.any(0)].mean() >= 0.9
    assert result["together"]["precision"]["estimate"] == pytest.approx(
        blocked[held.any(0)].mean(), abs=0.05
    )

    given = frame(cli, "explain", kept, "-", "--method", "rule", table=fresh).rule.fillna("")
    first = np.where(held.any(0), np.array(rules)[held.argmax(0)], "(no rule fits)")
    assert list(given) == list(np.where(blocked, first, ""))
    for cause, columns in CAUSES.items():
        commonest = given[blocked & (fresh.cause == cause)].mode()[0]
        assert {condition.split()[0] for condition in commonest.split(" and ")} & columns
    assert (scores(cli, kept, payments.blocked) == payments.blocked.risk).all()

    row = fresh[FEATURES][blocked & held[0]].iloc[0].to_dict()
    with Server(cli, kept) as server:
        answer = server.ask("/v1/explain", [row, row])[1][1]
    assert (answer["rule"], answer["precision"]) == (
        rules[0],
        result["rules"][0]["precision"]["estimate"],
    )
    assert answer["reason_1"] in FEATURES


def test_weights_decide_which_rows_a_rule_must_fit(cli, payments, tmp_path):
    table = payments.fresh.assign(w=(payments.fresh.cause != "card_testing") * 2.5)
    result = cli.json(
        *("explain", payments.model, "-", "--method", "rule", "--weight", "w"),
        *("-o", tmp_path / "rows.csv"),
        input=table.to_csv(index=False),
    )
    assert (table.cause[meets(table, result["rules"][0]["rule"])] != "card_testing").mean() > 0.5


def changed(table, changes):
    table = table.astype(object)
    for row, change in changes.iterrows():
        for n in (1, 2, 3):
            if isinstance(change[f"column_{n}"], str):
                table.loc[row, change[f"column_{n}"]] = change[f"to_{n}"]
    return table


def test_every_change_flips_the_decision(cli, payments):
    rows = pd.concat([payments.blocked, payments.fresh[:60]], ignore_index=True)
    words = "--method", "change", "--threshold", 0.3, "--fixed", "account_days,card_country"
    changes = frame(cli, "explain", payments.model, "-", *words, table=rows)
    found = changes.new_score.notna().to_numpy()
    after = scores(cli, payments.model, changed(rows, changes))
    assert found.mean() > 0.9
    assert changes.column_2.notna().any()
    assert ((after >= 0.3) != (rows.risk >= 0.3))[found].all()
    assert (after == changes.new_score)[found].all()
    assert not changes.change.str.contains("account_days|card_country").any()


def test_no_nearer_whole_number_flips_it(cli, payments):
    rows = payments.blocked.query("cause == 'fake_account'").reset_index(drop=True)
    fixed = ",".join(set(FEATURES) - {"account_days"})
    words = "--method", "change", "--fixed", fixed
    changes = frame(cli, "explain", payments.model, "-", *words, table=rows)
    every = rows.loc[rows.index.repeat(200)].assign(account_days=np.tile(range(200), len(rows)))
    allowed = scores(cli, payments.model, every).reshape(len(rows), 200) < 0.5
    assert allowed.any(1).sum() > 10
    assert (changes.to_1 == allowed.argmax(1))[allowed.any(1)].all()


@pytest.mark.parametrize("vary", ["amount", "category", "account_days,cvc"])
def test_a_sweep_is_the_weighted_mean_of_rescored_rows(cli, payments, vary):
    rows = payments.blocked[::9].assign(w=lambda t: np.arange(len(t)) % 3)
    words = "explain", payments.model, "-", "--method", "sweep", "--vary", vary, "--points", 6
    swept = frame(cli, *words, "--weight", "w", table=rows)
    each = frame(cli, *words, "--each", "--keep", "cause", table=rows)
    values = dict(zip(vary.split(","), [each.value, each.get("value_2")], strict=False))
    rescored = scores(cli, payments.model, rows.iloc[each.row - 1].reset_index().assign(**values))
    assert (each.score == rescored).all()
    assert list(each.cause) == list(rows.cause.iloc[each.row - 1])
    means = np.average(rescored.reshape(len(rows), -1), axis=0, weights=rows.w)
    assert len(swept) == (18 if "," in vary else 6)
    np.testing.assert_allclose(swept.score, means, rtol=1e-12)


def test_a_polynomial_against_a_background_equals_brute_force(cli, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(200, 3)), columns=list("abc"))
    table = table.assign(k=random.choice(["u", "v"], 200), b=table.a + table.b)
    y = table.a * table.b * table.c + table.a**2 * table.c + (table.k == "u")
    model, rows, background = tmp_path / "model", table[:2], table[2:9]
    cli.run(
        *("train", "-", "--label", "y", "--learner", "polynomial", "--set", "degree=3"),
        *("--fit-only", "-o", model),
        input=table.assign(y=y).to_csv(index=False),
    )
    background.to_csv(tmp_path / "background.csv", index=False)
    words = "explain", model, "-", "--all", "--background", tmp_path / "background.csv"
    single = frame(cli, *words, table=rows)
    paired = frame(cli, *words, "--method", "interactions", table=rows)
    sets = [known for size in range(5) for known in itertools.combinations("abck", size)]
    mixed = pd.concat(background.assign(**rows.iloc[0][list(known)]) for known in sets)
    means = scores(cli, model, mixed).reshape(len(sets), -1).mean(1)
    worth = dict(zip(map(frozenset, sets), means, strict=True))
    for name in "abck":
        gains = [
            (worth[s | {name}] - worth[s]) / math.comb(3, len(s)) for s in worth if name not in s
        ]
        assert single[name][0] == pytest.approx(sum(gains) / 4)
    both = [
        (worth[s | {"a", "c"}] - worth[s | {"a"}] - worth[s | {"c"}] + worth[s])
        / math.comb(2, len(s))
        for s in worth
        if not s & {"a", "c"}
    ]
    assert paired["a & c"][0] == pytest.approx(sum(both) / 3)
    own = frame(cli, "explain", model, "-", "--all", "--method", "interactions", table=rows)
    for effects in single, paired, own:
        np.testing.assert_allclose(effects.sum(axis=1), scores(cli, model, rows))


def test_wording_groups_names_and_hides(cli, payments, tmp_path):
    rows, kept = payments.blocked, tmp_path / "kept.hbk"
    plain = frame(cli, "explain", payments.model, "-", "--all", table=rows)
    words = "--top", 6, "--only", "raising"
    saving = "--wording", payments.wording, "--save", kept
    told = frame(cli, "explain", payments.model, "-", *words, *saving, table=rows)
    assert told.equals(frame(cli, "explain", kept, "-", *words, table=rows))
    assert plain.equals(frame(cli, "explain", kept, "-", "--all", "--plain", table=rows))
    effects = told.filter(regex="effect_")
    assert (effects >= 0).all(axis=None)
    np.testing.assert_allclose(told.base + effects.sum(axis=1) + told.others, rows.risk)
    place = told.reason_1 == "place"
    assert place.any()
    np.testing.assert_allclose(told.effect_1[place], (plain.card_country + plain.ip_country)[place])
    fast = told[told.reason_1 == "velocity"].iloc[0]
    assert fast.sentence_1 == f"{fast.value_1} cards were seen from this address"
    assert "the security code was wrong" in told.to_csv()


@pytest.mark.parametrize("method", ["shap", "missing", "interactions", "sweep", "rule", "change"])
def test_a_hidden_column_is_never_named(cli, payments, tmp_path, method):
    kept, rows, page = tmp_path / "kept.hbk", tmp_path / "rows.csv", tmp_path / "rows_out.csv"
    payments.blocked.to_csv(rows, index=False)
    cli.run(
        "explain", payments.model, payments.seen, "--method", "rule", "-o", page, "--save", kept
    )
    assert "account_days" in cli.run("explain", kept, rows, "--method", method).stdout
    discreet = tmp_path / "discreet.hbk"
    cli.run("explain", kept, rows, "--hide", "account_days", "--save", discreet)
    done = cli.run("explain", discreet, rows, "--method", method, "--json")
    assert "account_days" not in done.stdout + done.stderr


@pytest.mark.parametrize("method", ["interactions", "sweep", "rule", "change"])
def test_threads_do_not_change_the_bytes(cli, payments, method):
    text = payments.fresh[: 9000 if method == "rule" else 70].to_csv(index=False)
    words = "explain", payments.model, "-", "--method", method, "--threads"
    assert cli.run(*words, 1, input=text).stdout == cli.run(*words, 3, input=text).stdout


def test_the_words_that_mattered(cli, tmp_path):
    random = np.random.default_rng(0)
    words = ["please", "call", "me", "about", "the", "bill", "today", "thanks", "refund"]
    notes = pd.Series([" ".join(random.choice(words, 6)) + f" {i}" for i in range(400)])
    table = pd.DataFrame({"note": notes, "y": notes.str.contains("refund")})
    model = tmp_path / "model"
    cli.run(
        *("train", "-", "--label", "y", "--learner", "linear", "--fit-only", "-o", model),
        input=table.to_csv(index=False),
    )
    told = frame(cli, "explain", model, "-", table=table[table.y])
    assert told.words_1.str.startswith("refund").all()


def test_many_classes(cli, tmp_path):
    random, model = np.random.default_rng(0), tmp_path / "model"
    table = pd.DataFrame({"x": random.integers(0, 30, 600), "noise": random.random(600)})
    cli.run(
        *("train", "-", "--label", "y", "--learner", "boost", "--fit-only", "-o", model),
        input=table.assign(y=np.array(["low", "mid", "top"])[table.x // 10]).to_csv(index=False),
    )
    words = "explain", model, "-", "--method"
    rules = frame(cli, *words, "rule", "--class", "mid", table=table).rule
    assert set(rules.dropna().iloc[0].split(" and ")) == {"x is more than 9", "x is at most 19"}
    changes = frame(cli, *words, "change", "--class", "top", table=table.query("x < 20")[:9])
    assert set(changes.to_1) == {20}
    assert set(changes.new_class) == {"top"}
    assert "name it with --class" in cli.error(*words, "rule", input="x,noise\n1,1\n", status=2)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--method", "sweep", "--vary", "amuont"], 2, "did you mean 'amount'"),
        (["--method", "sweep", "--vary", "cvc,cvc"], 2, "two different ones"),
        (["--method", "sweep", "--vary", "cvc", "--hide", "cvc"], 2, "'cvc' is hidden"),
        (["--method", "sampled"], 2, "needs --background"),
        (["--method", "change", "--threshold", "50"], 2, "is a probability"),
        (["--fixed", "cvc"], 2, "--fixed does not apply to --method shap"),
        (["--method", "rule"], 1, "at least 30 flagged rows"),
    ],
)
def test_mistakes_are_named(cli, payments, words, status, message):
    text = payments.blocked[:5].to_csv(index=False)
    assert message in cli.error("explain", payments.model, "-", *words, input=text, status=status)


@pytest.mark.parametrize(
    ("wording", "message"),
    [
        ("column,hiden\ncvc,yes\n", "wording has no column 'hiden'"),
        ("column,hidden\ncvc,\ncvv,yes\n", "line 3: the model has no column 'cvv'"),
        ("column,hidden\ncvc,maybe\n", "line 2: hidden is 'maybe'"),
    ],
)
def test_bad_wording_is_refused(cli, payments, wording, message):
    words = "explain", payments.model, payments.seen, "--wording", "-"
    assert message in cli.error(*words, input=wording)
