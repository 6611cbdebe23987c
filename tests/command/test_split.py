import io

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def visits(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "zip": [f"{code:05}" for code in random.integers(0, 999, 1000)],
            "patient": random.integers(0, 120, 1000),
            "day": random.integers(0, 100, 1000),
            "ill": (np.arange(1000) % 10 == 0).astype(int),
        }
    )
    table["date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.day, "D")
    table.to_csv(tmp_path / "visits.csv", index=False)
    return tmp_path / "visits.csv"


def split(cli, *words):
    return pd.read_csv(io.StringIO(cli.run("split", *words).stdout))


def test_files_hold_every_line_as_it_was_with_classes_in_proportion(cli, visits, tmp_path):
    files = {part: tmp_path / f"{part}.csv" for part in ("train", "validation", "test")}
    words = [word for part, path in files.items() for word in (f"--{part}", path)]
    cli.run("split", visits, "--label", "ill", *words)
    lines = [line for path in files.values() for line in path.read_text().splitlines()[1:]]
    assert sorted(lines) == sorted(visits.read_text().splitlines()[1:])
    assert [pd.read_csv(path).ill.sum() for path in files.values()] == [60, 20, 20]


def test_the_seed_decides_the_split(cli, visits):
    first, again, other = (split(cli, visits, "--seed", seed).part for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize("role", ["--group", "--draw"])
def test_tied_rows_share_a_fold(cli, visits, role):
    table = split(cli, visits, role, "patient", "--folds", 4)
    assert (table.groupby("patient").fold.nunique() == 1).all()
    assert table.fold.value_counts().between(225, 275).all()


@pytest.mark.parametrize(("time", "gap"), [("date", "7d"), ("day", "7")])
def test_a_gap_leaves_out_whole_days(cli, visits, time, gap):
    days = split(cli, visits, "--time", time, "--gap", gap).groupby("part").day
    assert days.min()["test"] - days.max()["train"] == 8
    assert days.nunique()["unused"] == 7


def test_forward_chaining_with_groups(cli, visits):
    table = split(cli, visits, "--time", "date", "--group", "patient", "--folds", 3)
    for fold in (1, 2, 3):
        train, test = (table[table[f"fold_{fold}"] == side] for side in ("train", "test"))
        assert train.day.max() < test.day.min()
        assert not set(train.patient) & set(test.patient)
        assert (test.fold == fold).all()


def test_sides_alone(cli, visits):
    table = split(cli, visits, "--folds", 2, "--sides-only")
    assert list(table) == ["fold", "fold_1", "fold_2"]
    assert ((table.fold_1 == "test") == (table.fold_2 == "train")).all()


def test_mistakes_are_named(cli, visits, tmp_path):
    assert "--gap needs --time" in cli.error("split", visits, "--gap", "1d", status=2)
    assert "length of time" in cli.error("split", visits, "--time", "date", "--gap", 7, status=2)
    assert "too few groups" in cli.error("split", visits, "--group", "ill", "--folds", 3)
    (tmp_path / "holes.csv").write_text("t,x\n1,1\n,2\n3,3\n")
    assert "line 3, column 't'" in cli.error("split", tmp_path / "holes.csv", "--time", "t")
