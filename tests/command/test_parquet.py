"""Parquet through DuckDB's real C library gives what the same table gives as CSV."""

import os
import subprocess
import sysconfig
from decimal import Decimal
from pathlib import Path

import _duckdb
import numpy as np
import pandas as pd
import pytest

# The sanitizers would judge DuckDB's memory too.
pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def with_duckdb(tmp_path_factory):
    """DuckDB's Python module has the whole C interface, but loads only beside libpython."""
    if "HOLDBACK_DUCKDB" in os.environ:
        return os.environ
    library = tmp_path_factory.mktemp("duckdb") / "libduckdb.so"
    python = Path(*sysconfig.get_config_vars("LIBDIR", "LDLIBRARY"))
    link = ["cc", "-shared", "-o", library, "-Wl,--no-as-needed", _duckdb.__file__, python]
    subprocess.run([*link, f"-Wl,-rpath,{python.parent}"], check=True)
    return {**os.environ, "HOLDBACK_DUCKDB": str(library)}


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    rows = 40_000
    return pd.DataFrame(
        {
            "amount": np.where(random.random(rows) < 0.1, np.nan, random.lognormal(size=rows)),
            "price": [Decimal(int(cents)) / 100 for cents in random.integers(-999, 999, rows)],
            "at": pd.to_datetime(random.integers(0, 2e9, rows), unit="s", utc=True),
            "shop": random.choice(["Zürich", "a shop with a long name", None], rows),
            "paid": random.random(rows) < 0.3,
            "region": np.repeat(["north", "south"], rows // 2),
        }
    )


@pytest.mark.parametrize("partitions", [None, ["region"]], ids=["file", "folder"])
def test_it_reads_as_the_csv_does(cli, with_duckdb, frame, tmp_path, partitions):
    path = tmp_path / "it's [a] table*"
    frame.to_parquet(path, partition_cols=partitions, index=False)
    frame.to_csv(tmp_path / "table.csv", index=False)
    assert cli.json("inspect", path, env=with_duckdb) == cli.json("inspect", tmp_path / "table.csv")


def test_it_is_scored_in_order(cli, with_duckdb, frame, tmp_path):
    parquet, text, model = (tmp_path / name for name in ["a.parquet", "a.csv", "model"])
    frame.assign(tags=[[1]] * len(frame)).to_parquet(parquet, row_group_size=3000)
    frame.to_csv(text, index=False)
    cli.run(
        "train",
        text,
        "--label=paid",
        "--learner=forest",
        "--set=trees=3",
        "--fit-only",
        "-o",
        model,
    )
    scores = cli.rows("predict", model, parquet, "--keep=shop", env=with_duckdb)
    assert scores == cli.rows("predict", model, text, "--keep=shop")
    assert "column 'tags' holds lists" in cli.error("inspect", parquet, env=with_duckdb)


@pytest.mark.parametrize("damage", ["cut", "overwritten"])
def test_damage_is_an_error(cli, with_duckdb, frame, tmp_path, damage):
    path = tmp_path / "a.parquet"
    whole = pd.concat([frame] * 8).to_parquet(row_group_size=10_000, index=False)
    late = len(whole) * 7 // 8
    path.write_bytes(
        whole[:late] + (b"" if damage == "cut" else bytes(400_000) + whole[late + 400_000 :])
    )
    assert "a.parquet: cannot read" in cli.error("inspect", path, env=with_duckdb)


def test_without_the_library_it_says_how_to_get_it(cli, frame, tmp_path):
    frame.to_parquet(tmp_path / "a.parquet")
    absent = {**os.environ, "HOLDBACK_DUCKDB": str(tmp_path / "absent.so")}
    assert "get libduckdb from" in cli.error("inspect", tmp_path / "a.parquet", env=absent)
