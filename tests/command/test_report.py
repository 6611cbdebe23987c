"""--report, read in Chromium as a user would read it."""

import re

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

CHURN = ROOT / "examples" / "churn" / "mlc_churn.csv"
HOSTILE = ["<script>document.title = 'run'</script>", "</svg>", "' onload='x\" &amp; <img src=x>"]
LEARN = (
    "--label",
    "fraud",
    "--learner",
    "boost",
    "--set",
    "trees=20",
    "--ignore",
    "score,kind,guess,time",
)
SCORED = "--label", "fraud", "--score", "score"
BUDGET = "--amount", "amount", "--time", "time", "--budget-share", 0.2
EXPLAIN = "explain", "MODEL", "DATA", "-o", "rows.csv"
MONEY = "--amount", "amount", "--margin", 0.1


@pytest.fixture(scope="module")
def charges(tmp_path_factory):
    """A table whose columns, levels and labels are named like markup."""
    random = np.random.default_rng(0)
    rows = 2000
    frame = pd.DataFrame({name: random.normal(size=rows).round(2) for name in HOSTILE[:2]})
    frame[HOSTILE[2]] = random.choice(HOSTILE, rows)
    frame["score"] = (1 / (1 + np.exp(1.5 - frame[HOSTILE[0]] - frame[HOSTILE[1]]))).round(4)
    frame["fraud"] = (random.random(rows) < frame.score).astype(int)
    frame["amount"] = random.integers(1, 500, rows)
    frame["time"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows) * 2, "h")
    frame["kind"] = [f"<b>{k}" for k in (frame.score * 12).astype(int)]
    frame["guess"] = frame.kind.where(random.random(rows) < 0.7, "<b>0")
    path = tmp_path_factory.mktemp("charges") / "<b>.csv"
    frame.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def model(cli, charges):
    path = charges.with_name("model.hbk")
    cli.run("train", charges, *LEARN, "--fit-only", "-o", path)
    return path


@pytest.fixture
def report(cli, browser, tmp_path):
    """Runs a command, opens its page, and gives its JSON."""

    def run(*words, width=1280):
        page = tmp_path / "report.html"
        result = cli.json(*words, "--report", page, cwd=tmp_path)
        browser.open(page, width)
        assert browser.errors == []
        assert browser.requests == [page.as_uri()]
        return result

    return run


# The words of each command, and the fewest charts on its page.
COMMANDS = {
    "train": (["train", "DATA", *LEARN, "--curve", "rows", "--curve", "max_depth=1,3"], 9),
    "cv": (["cv", "DATA", *LEARN], 9),
    "evaluate": (["evaluate", "DATA", *SCORED, *MONEY, "--time", "time", "--by", HOSTILE[2]], 11),
    "compare": (["evaluate", "DATA", *SCORED, "--against", "MODEL"], 6),
    "classes": (["train", "DATA", "--label", "kind", "--learner", "linear"], 2),
    "matrix": (
        ["evaluate", "DATA", "--label", "kind", "--score", "guess", "--task", "multiclass"],
        1,
    ),
    "numbers": (["cv", "DATA", "--label", "amount", "--learner", "linear"], 3),
    "plan": (["plan", "DATA", "--score", "score", "--threshold", 0.3, *BUDGET], 3),
    "check": (["check", "DATA", "--label", "fraud"], 1),
    "drift": (["drift", "MODEL", "DATA", "--label", "fraud", "--time", "time"], 2),
    "explain": (EXPLAIN, 2),
    "sweep": ([*EXPLAIN, "--method", "sweep"], 3),
    "pair": ([*EXPLAIN, "--method", "sweep", "--vary", ",".join(HOSTILE[:2])], 1),
    "rule": ([*EXPLAIN, "--method", "rule"], 1),
    "diagnose": (["diagnose", "MODEL", "DATA", "--label", "fraud"], 2),
    "inspect": (["inspect", "DATA"], 0),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_page_is_whole_and_text_stays_text(report, browser, charges, model, name):
    words, least_charts = COMMANDS[name]
    result = report(*({"DATA": charges, "MODEL": model}.get(w, w) for w in words), width=375)
    assert sorted(browser.texts("header p")) == sorted(result["summary"])
    assert sorted(browser.texts(".findings span")) == sorted(
        finding["message"] for finding in result["findings"]
    )
    assert browser.evaluate("document.title") == f"holdback {words[0]} <b>.csv"
    assert len(browser.texts("script")) == 1
    assert browser.texts("img, [onload], b b, h1 b, svg b") == []
    assert len(browser.texts("[data-chart] > svg")) == len(browser.texts("[data-chart]"))
    assert len(browser.texts("[data-chart]")) >= least_charts
    assert not re.search(
        "NaN|Infinity|undefined", browser.evaluate("document.querySelector('main').innerHTML")
    )
    assert browser.evaluate("document.documentElement.scrollWidth") == 375


def test_names_like_markup_are_read_in_charts_and_tables(report, browser, charges):
    report("train", charges, *LEARN, "--fit-only")
    assert set(HOSTILE) <= set(browser.texts("svg text"))
    assert set(HOSTILE) <= {cell.strip() for cell in browser.texts("td")}


def test_the_verdict_comes_first(report, browser, charges, model):
    report("evaluate", charges, *SCORED, "--against", model)
    assert browser.texts("main p")[0].startswith("Verdict: ")


def test_the_slider_moves_the_matrix_and_the_money(report, browser, charges):
    report("evaluate", charges, *SCORED, *MONEY, "--threshold", 0.3)
    frame = pd.read_csv(charges)
    fraud = frame.fraud == 1

    def read():
        threshold, *shown = (
            float(text.replace(",", "")) for text in browser.texts(".stop:not([hidden]) b")
        )
        tiles = dict(zip(browser.texts(".stop:not([hidden]) dt"), shown[4:], strict=True))
        flagged = frame.score >= threshold
        cells = [fraud & flagged, fraud & ~flagged, ~fraud & flagged, ~fraud & ~flagged]
        assert shown[:4] == [cell.sum() for cell in cells]
        missed, stopped, passed = (frame.amount[cell].sum() for cell in cells[1:])
        assert tiles["profit"] == pytest.approx(0.1 * passed - missed, abs=0.51)
        assert tiles["positives missed, by amount"] == pytest.approx(missed, abs=0.51)
        assert tiles["false alarms, by amount"] == pytest.approx(stopped, abs=0.51)
        return threshold, browser.evaluate("document.querySelector('.mark').x1.baseVal.value")

    assert read()[0] == 0.3
    browser.evaluate("document.querySelector('input').focus()")
    browser.press("Home", 36)
    stops = [read()]
    for _ in range(browser.evaluate("+document.querySelector('input').max")):
        browser.press("ArrowRight", 39)
        stops.append(read())
    assert len(stops) >= 50
    assert (np.diff(stops, axis=0) > 0).all()
    assert browser.errors == []


def test_a_curve_is_drawn_where_its_numbers_say(report, browser, charges):
    roc = report("evaluate", charges, *SCORED)["curves"]["roc"]
    line, band, diagonal = browser.evaluate("""{
        const figure = [...document.querySelectorAll('figure')].find(
            figure => figure.firstChild.textContent == 'ROC');
        const corners = name => [...figure.querySelector(name).points].map(p => [p.x, p.y]);
        const ends = ['x1', 'y1', 'x2', 'y2'].map(
            name => figure.querySelector('.guide')[name].baseVal.value);
        [corners('.line'), corners('.band'), ends]}""")
    origin, corner = np.reshape(diagonal, (2, 2))

    def points(part):
        pairs = [[point["fpr"]["estimate"], point["recall"][part]] for point in roc]
        return [pair for pair in pairs if None not in pair]

    for drawn, expected in (line, points("estimate")), (band, points("low") + points("high")[::-1]):
        np.testing.assert_allclose((drawn - origin) / (corner - origin), expected, atol=1e-5)


@pytest.mark.parametrize(
    "words",
    [
        ["evaluate", *SCORED, *MONEY],
        ["evaluate", *SCORED, "--metrics", "precision,recall,lift"],
        ["train", *LEARN],
        ["cv", *LEARN],
    ],
    ids=["evaluate", "named metrics", "train", "cv"],
)
def test_a_report_brings_its_curves_and_changes_no_figure(cli, charges, tmp_path, words):
    page = tmp_path / "report.html"
    assert cli.run(*words, charges, "--report", page).stdout == cli.run(*words, charges).stdout
    titles = re.findall("<figcaption>(.*?)<", page.read_text())
    assert {"ROC", "Precision and recall", "Gain", "Lift", "Calibration"} <= set(titles)


def test_a_waterfall_runs_from_the_base_to_the_score(report, browser, cli, charges, model):
    report("explain", model, charges, "-o", "rows.csv")
    score = float(cli.rows("predict", model, charges)[0]["score"])
    start, *steps, total = browser.evaluate(
        "[...document.querySelector('figure svg').children].map(row => row.lastChild.textContent)"
    )
    assert float(total) == pytest.approx(score, rel=1e-3)
    assert float(start) + sum(map(float, steps)) == pytest.approx(score, abs=2e-3)


def test_pooled_curves_are_those_of_the_out_of_fold_scores(cli, charges, tmp_path):
    scores = tmp_path / "scores.csv"
    result = cli.json("cv", charges, *LEARN, "-o", scores, "--report", tmp_path / "cv.html")
    frame = pd.read_csv(scores)
    for stop in result["held_out"]["curves"]["thresholds"]:
        flagged = frame.fraud[frame.score >= stop["threshold"] - 1e-12]
        assert [stop["false_positives"], stop["true_positives"]] == [
            (flagged == label).sum() for label in (0, 1)
        ]


def test_no_matrix_is_shown_where_blocked_outcomes_cannot_be_known(cli, charges, tmp_path):
    frame = pd.read_csv(charges)
    frame["p"] = (frame.score < 0.5).astype(int)
    frame.assign(fraud=frame.fraud.where(frame.p == 1)).to_csv(tmp_path / "log.csv", index=False)
    page = tmp_path / "report.html"
    cli.run("evaluate", tmp_path / "log.csv", *SCORED, "--propensity", "p", "--report", page)
    assert "<table class='matrix'>" not in page.read_text()


def test_the_most_slices_and_periods_make_a_small_page(cli, charges, tmp_path):
    frame = pd.read_csv(charges)
    frame["shop"] = np.arange(len(frame)) % 400
    frame.to_csv(tmp_path / "shops.csv", index=False)
    page = tmp_path / "report.html"
    slices = "--by", "shop", "--time", "time", "--period", "10.1h", "--replicates", 200
    result = cli.json("evaluate", tmp_path / "shops.csv", *SCORED, *slices, "--report", page)
    assert len(result["by"]) == 400
    assert len(result["periods"]) >= 390
    assert page.stat().st_size < 2_000_000


def test_a_failed_run_leaves_the_old_page(cli, tmp_path):
    page = tmp_path / "report.html"
    page.write_text("old")
    assert "absent" in cli.error("cv", CHURN, "--label", "absent", "--report", page)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(page.name, "old")]


def test_a_gate_that_fails_still_writes_its_page(cli, charges, tmp_path):
    page = tmp_path / "report.html"
    pd.read_csv(charges).eval("copy = fraud").to_csv(tmp_path / "leaky.csv", index=False)
    gate = "--label", "fraud", "--fail-on", "warning"
    cli.run("check", tmp_path / "leaky.csv", *gate, "--report", page, status=3)
    assert "<li class='serious'>" in page.read_text()


def test_a_page_never_replaces_data_or_another_output(cli, tmp_path):
    data, page = tmp_path / "data.csv", tmp_path / "both.html"
    data.write_text("a\n1\n")
    assert "name the file .html" in cli.error("inspect", data, "--report", data, status=2)
    assert data.read_text() == "a\n1\n"
    assert "two outputs" in cli.error(
        "simulate", "payments", "-o", page, "--report", page, status=2
    )
    assert "nowhere" in cli.error("inspect", data, "--report", tmp_path / "nowhere" / "a.html")
