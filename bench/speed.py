"""Holdback beside its peers, as a Markdown table. Arguments pick jobs by part of their name."""

import sys
import warnings
from collections.abc import Callable
from functools import partial

import explaining
import intervals
import race
import reading
import scoring
import tables
import training

ON_EACH_TABLE = [
    training.forest_training,
    training.boosting,
    scoring.forest_scoring,
    scoring.boosted_scoring,
    scoring.one_row,
    explaining.boosted_shap,
    explaining.forest_shap,
    explaining.one_decision,
    explaining.background_shap,
    explaining.interactions,
    explaining.sweep,
    *explaining.WITHOUT_PEERS,
    reading.csv,
]


def on_table(
    job: Callable[[tables.Table], race.Race], table: Callable[[], tables.Table]
) -> race.Race:
    made = job(table())
    made.title += f"; {table().name}"
    return made


def main() -> None:
    warnings.simplefilter("ignore")
    jobs: dict[str, Callable[[], race.Race]] = {}
    for job in ON_EACH_TABLE:
        jobs[f"{job.__name__}.synthetic"] = partial(on_table, job, tables.synthetic)
        if tables.PUBLIC_DATA.is_dir():
            jobs[f"{job.__name__}.flights"] = partial(on_table, job, tables.flights)
    for interval in intervals.recall_interval, intervals.grouped_interval, intervals.auc_interval:
        jobs[f"{interval.__name__}.textbook"] = partial(interval, True)
        jobs[f"{interval.__name__}.default"] = partial(interval, False)
    print(race.HEADING)
    for name, make in jobs.items():
        if any(part in name for part in sys.argv[1:] or [""]):
            print(race.run(make()), flush=True)


if __name__ == "__main__":
    main()
