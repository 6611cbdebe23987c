"""Reading a whole CSV file, with each column's type inferred."""

import duckdb
import holdback
import pandas as pd
import polars as pl
import pyarrow.csv
from from_c import seconds_of
from race import Race, Side
from tables import Table


def csv(table: Table) -> Race:
    """No operation only reads: `inspect` also summarises, so the ratio is that of the C read."""
    path = table.csv
    return Race(
        f"CSV, {path.stat().st_size / 1e6:.0f} MB",
        Side("Holdback", lambda: holdback.inspect(path), lambda result: result["rows"]),
        [
            Side("polars", lambda: pl.read_csv(path, null_values="NA"), len),
            Side("pyarrow", lambda: pyarrow.csv.read_csv(path), len),
            Side(
                "DuckDB", lambda: duckdb.read_csv(str(path), na_values="NA").to_arrow_table(), len
            ),
            Side("pandas", lambda: pd.read_csv(path), len),
        ],
        native_seconds=lambda: seconds_of("bench_read", path, 0, 5),
        ratio_from_c=True,
    )
