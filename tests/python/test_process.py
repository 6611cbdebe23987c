"""Threads, signals and fork."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import holdback
import numpy as np
import pytest

VALUES = np.random.default_rng(0).normal(size=(30_000, 8))


def train(trees=8):
    options = {"learner": "forest", "fit_only": True, "set": {"trees": trees, "max_depth": 8}}
    return holdback.train(VALUES, label=VALUES[:, 0] * VALUES[:, 1], threads=2, **options).model


def test_another_thread_runs_during_a_call_and_ctrl_c_stops_it(tmp_path):
    # The call cannot end until the thread has run, since only the thread writes to its pipe.
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Timer(0.05, (tmp_path / "pipe").write_text, ["x\n1\n2\n3\n"])
    writer.start()
    assert holdback.inspect(tmp_path / "pipe")["rows"] == 3
    writer.join()

    before = train().to_bytes()
    # A process that was started in the background ignores the signal until told otherwise.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        holdback.train(VALUES, label=VALUES[:, 0] ** 2, tune_time="1m", output=tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["pipe"]
    assert train().to_bytes() == before


def test_threads_share_a_model():
    model = train()
    expected = model.score(VALUES)

    def check(start):
        rows = [model.score_row(row) for row in VALUES[start : start + 200]]
        return (
            rows == expected[start : start + 200].tolist()
            and (model.score(VALUES) == expected).all()
        )

    with ThreadPoolExecutor(12) as pool:
        assert all(pool.map(check, range(24)))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_of_fork_trains_and_scores():
    expected = train().score(VALUES)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        model = pool.apply_async(train).get(120)
        np.testing.assert_array_equal(pool.apply_async(model.score, [VALUES]).get(120), expected)
