"""The tables that the benchmarks run on, and a cache for whatever is slow to make."""

import gzip
import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CACHE = BUILD / "bench" / "cache"
PUBLIC_DATA = Path(os.environ.get("HOLDBACK_DATA", ROOT.parent / "shared" / "data"))

Array = NDArray[Any]
Made = TypeVar("Made")


@dataclass(frozen=True)
class Table:
    name: str
    features: Array
    labels: Array
    test_features: Array
    test_labels: Array
    csv: Path


def cached_file(name: str, write: Callable[[Path], object]) -> Path:
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_stem(path.stem + "-unfinished")
        write(unfinished)
        unfinished.rename(path)
    return path


def cached(name: str, make: Callable[[], Made]) -> Made:
    path = cached_file(f"{name}.pickle", lambda path: path.write_bytes(pickle.dumps(make())))
    made: Made = pickle.loads(path.read_bytes())
    return made


@cache
def synthetic() -> Table:
    """Payment-like columns, 3% positive by a noisy rule with interactions."""
    rows, training = 600_000, 500_000
    random = np.random.default_rng(0)
    amounts = random.lognormal(3, 1.2, (rows, 8))
    counts = random.poisson(np.geomspace(0.5, 40, 8), (rows, 8))
    normals = random.normal(size=(rows, 10))
    codes = random.integers(0, [2, 4, 8, 20], (rows, 4))
    risk = (
        0.5 * np.log(amounts[:, 0])
        + 1.5 * (counts[:, 2] > 2) * (amounts[:, 1] > 30)
        + 0.8 * normals[:, 0] * normals[:, 1]
        + 0.7 * np.abs(normals[:, 2])
        + 1.2 * (codes[:, 1] == 2) * (normals[:, 3] > 0.5)
        + 0.05 * counts[:, 6]
        + random.logistic(0, 0.5, rows)
    )
    labels = (risk > np.quantile(risk, 0.97)).astype(np.float32)
    features = np.hstack([amounts, counts, normals, codes]).astype(np.float32)

    def write_csv(path: Path) -> None:
        frame = pd.DataFrame(features[:training]).add_prefix("x").assign(y=labels[:training])
        frame.to_csv(path, index=False, float_format="%.8g")

    csv = cached_file("synthetic.csv", write_csv)
    return Table(
        "synthetic",
        features[:training],
        labels[:training],
        features[training:],
        labels[training:],
        csv,
    )


@cache
def flights() -> Table:
    """Whether a flight arrives over 15 minutes late; text columns become codes for every side."""
    source = PUBLIC_DATA / "large" / "flights.csv.gz"
    csv = cached_file(
        "flights.csv", lambda to: to.write_bytes(gzip.decompress(source.read_bytes()))
    )
    frame = pd.read_csv(csv).dropna(subset="arr_delay").sample(frac=1, random_state=0)
    labels = (frame.pop("arr_delay") > 15).to_numpy(np.float32)
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = pd.factorize(frame[name], sort=True)[0]
    features = np.ascontiguousarray(frame.to_numpy(np.float32))
    cut = len(labels) - 100_000
    return Table("flights", features[:cut], labels[:cut], features[cut:], labels[cut:], csv)
