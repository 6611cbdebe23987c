"""How often `drift` cries wolf, and how often it names a planted change rightly.

python bench/drift_alarms.py [SEEDS] [SEEDS_AT_A_MILLION]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
from tables import BUILD, PUBLIC_DATA

ALARMS = {"covariate_shift", "concept_drift", "score_drift", "loss_change"}
PUBLIC = {
    "bank/bank-full.csv": ("y", {"sep": ";"}),
    "time/hour.csv": ("cnt", {}),
    "churn/Telco-Customer-Churn.csv": ("Churn", {}),
    "adult/adult.data": ("c15", {"names": [f"c{i + 1}" for i in range(15)]}),
    "fraud/creditcard_sample.csv": ("Class", {}),
    "fraud/sales.csv.gz": ("Insp", {}),
    "time/elec.csv": ("class", {}),
}


def alarms(tables: list[pd.DataFrame], *words: str) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{i}.csv") for i in range(len(tables))]
        for table, path in zip(tables, paths, strict=True):
            pyarrow.csv.write_csv(pyarrow.Table.from_pandas(table, preserve_index=False), path)
        command = [str(word) for word in (BUILD / "holdback", "drift", *paths, *words, "--json")]
        result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return {finding["kind"] for finding in result["findings"]} & ALARMS


def world(seed: int, rows: int, move: float = 0, slope: float = 1) -> pd.DataFrame:
    """`move` shifts two inputs and `slope` changes one's effect. `score` misses an interaction."""
    random = np.random.default_rng(seed)
    a, b, c, d = random.normal(size=(4, rows))
    a, c = a + move, c - move / 2
    shop = random.choice(6, rows, p=[0.4, 0.25, 0.15, 0.1, 0.07, 0.03])
    margin = -2 + b + 0.5 * (shop == 1)
    truth = margin + slope * 1.5 * a + 0.7 * a * c
    return pd.DataFrame(
        {
            "a": a,
            "b": b,
            "c": c,
            "amount": np.exp(3 + d),
            "shop": pd.Categorical.from_codes(shop, list("uvwxyz")),
            "score": 1 / (1 + np.exp(-margin - 1.5 * a)),
            "y": (random.logistic(size=rows) < truth).astype(int),
        }
    ).round(5)


def as_log(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    p = np.where(table.score > 0.5, np.maximum(0.02, 1.2 * (1 - table.score) ** 2), 1)
    seen = np.random.default_rng([seed, 1]).random(len(p)) < p
    return table.assign(p=p, y=table.y.where(seen))


def say(job: str, counts: str, outcomes: list[bool]) -> None:
    print(f"| {job} | {counts} | {sum(outcomes)} of {len(outcomes)} |", flush=True)


def main() -> None:
    seeds, large_seeds = ([int(word) for word in sys.argv[1:]] + [40, 20][len(sys.argv) - 1 :])[:2]
    print("| data | counted | seeds |\n| --- | --- | --- |")
    for name, (label, reading) in PUBLIC.items():
        table = pd.read_csv(PUBLIC_DATA / name, dtype=str, keep_default_na=False, **reading)
        drawn = (table.sample(1000, random_state=seed) for seed in range(seeds))
        found = [bool(alarms([rows[:500], rows[500:]], "--label", label)) for rows in drawn]
        say(f"{name}, halves of 1,000 rows", "any alarm", found)

    words = ("--label", "y", "--score", "score")
    pairs = [(2 * seed, 2 * seed + 1) for seed in range(seeds)]
    found = [bool(alarms([world(one, 5000)], *words)) for one, _ in pairs]
    say("5,000 rows in 20 periods, no change", "any alarm", found)
    logs = ([as_log(world(seed, 3000), seed) for seed in pair] for pair in pairs)
    found = [bool(alarms(pair, *words, "--propensity", "p")) for pair in logs]
    say("two logs of 3,000 rows, no change", "any alarm", found)
    for name, change in ("covariate_shift", {"move": 0.7}), ("concept_drift", {"slope": 0.3}):
        named = [alarms([world(a, 3000), world(b, 3000, **change)], *words) for a, b in pairs]
        found = [kinds & {"covariate_shift", "concept_drift"} == {name} for kinds in named]
        say(f"3,000 rows a side, {name} alone", "named rightly", found)

    pairs = [(2 * seed, 2 * seed + 1) for seed in range(large_seeds)]
    found = [bool(alarms([world(seed, 500_000) for seed in pair], *words)) for pair in pairs]
    say("halves of 1,000,000 rows", "any alarm", found)
    named = [alarms([world(a, 500_000), world(b, 500_000, 0.7)], *words) for a, b in pairs]
    found = [kinds & {"covariate_shift", "concept_drift"} == {"covariate_shift"} for kinds in named]
    say("500,000 rows a side, covariate_shift alone", "named rightly", found)


if __name__ == "__main__":
    main()
