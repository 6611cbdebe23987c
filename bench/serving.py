"""The server under load from wrk on the same machine, beside FastAPI with XGBoost."""

import json
import re
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import holdback
import numpy as np
import peers
import pyarrow as pa
import tables

LOGGED_ROWS, CONNECTIONS, SECONDS, ROUNDS = 3_000_000, 64, 5, 3
HERE = Path(__file__).parent


def fill_log(model: Path, policy: Path, log: Path, rows: tables.Array) -> None:
    columns = {f"c{index + 1}": column for index, column in enumerate(rows.T)}
    for first in range(0, LOGGED_ROWS, len(rows)):
        ids = [f"0-{number:012}" for number in range(first, first + len(rows))]
        holdback.decide(model, pa.table(columns | {"id": ids}), policy=policy, log=log)


@contextmanager
def listening(*command: object) -> Iterator[int]:
    """Runs a server on a free port of loopback, which `{port}` stands for in its command."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = [str(word).format(port=port) for word in command]
    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield port
        finally:
            process.terminate()


def load(port: int, path: str, bodies: Path, ids: str) -> tuple[float, float]:
    """Requests a second, and the 99th percentile in milliseconds."""
    options = [f"-c{CONNECTIONS}", "-t1", f"-d{SECONDS}s", "--latency", "-s", HERE / "load.lua"]
    words = ["wrk", *options, f"http://127.0.0.1:{port}{path}", "--", bodies, ids]
    printed = subprocess.check_output(list(map(str, words)), text=True)
    if "Non-2xx" in printed or "Socket errors" in printed:
        raise SystemExit(printed)
    ((latency, unit),) = re.findall(r"99%\s+([\d.]+)(\w+)", printed)
    (rate,) = re.findall(r"Requests/sec:\s+([\d.]+)", printed)
    return float(rate), float(latency) * {"us": 1e-3, "ms": 1, "s": 1e3}[unit]


def measure(folder: Path) -> dict[str, list[tuple[float, float]]]:
    table = tables.synthetic()
    model, policy, log = folder / "model.ubj", folder / "policy.json", folder / "log.db"
    peers.kept(peers.fit_xgboost, table).save_model(model)
    policy.write_text(json.dumps({"threshold": 0.3, "explore": 0.05}))
    fill_log(model, policy, log, table.features)
    bodies = folder / "bodies.txt"
    rows = np.round(table.test_features[:5000].astype(float), 5)
    bodies.write_text(
        "".join(",".join(f'"c{i + 1}":{x}' for i, x in enumerate(row)) + "\n" for row in rows)
    )
    ours = [tables.BUILD / "holdback", "serve", model, "--policy", policy, "--log", log]
    with (
        listening(*ours, "--listen", "127.0.0.1:{port}") as port,
        listening(sys.executable, HERE / "fastapi_scorer.py", model, "{port}") as peer_port,
    ):
        jobs = {
            "`/v1/decide`, ids in time order": (port, "/v1/decide", "ordered"),
            "`/v1/score`": (port, "/v1/score", "ordered"),
            "FastAPI with XGBoost": (peer_port, "/v1/score", "ordered"),
        }
        runs: dict[str, list[tuple[float, float]]] = {name: [] for name in jobs}
        for _ in range(ROUNDS):
            for name, (to, path, ids) in jobs.items():
                runs[name].append(load(to, path, bodies, ids))
        runs["`/v1/decide`, random ids"] = [
            load(port, "/v1/decide", bodies, "random") for _ in range(ROUNDS)
        ]
    return runs


def main() -> None:
    tables.CACHE.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=tables.CACHE) as folder:
        runs = measure(Path(folder))
    print("| request | a second | p99 |\n| --- | --- | --- |")
    for name, figures in runs.items():
        rate, latency = map(statistics.median, zip(*figures, strict=True))
        print(f"| {name} | {rate:,.0f} | {latency:.1f} ms |")


if __name__ == "__main__":
    main()
