import http.client
import itertools
import json
import os
import random
import resource
import signal
import socket
import sqlite3
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest
import yaml
from support.deciding import Desk, Server, write_rows

TOKEN = "a-token-of-some-length"
BROKEN = (OSError, http.client.HTTPException)


@pytest.fixture
def desk(cli, tmp_path):
    return Desk(cli, tmp_path)


@pytest.fixture
def server(desk):
    with desk.serve("--score", "score") as running:
        yield running


@pytest.fixture(scope="module")
def trained(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    rows = [{"x": i % 17 / 7, "kind": "abc"[i % 3], "y": int(i % 17 > i % 11)} for i in range(300)]
    data, model = write_rows(folder / "rows.csv", rows), folder / "model.hbk"
    cli.run("train", data, "--label", "y", "--learner", "forest", "--fit-only", "-o", model)
    return model, data, rows


def test_scores_and_explanations_are_the_commands(cli, trained):
    model, data, rows = trained
    with Server(cli, model) as server:
        scores = [answer["score"] for answer in server.ask("/v1/score", rows)[1]]
        explanation = server.ask("/v1/explain", rows[5])[1]
        assert server.ask("/v1/score", {"x": 1}) == (400, {"error": "there is no column 'kind'"})
        assert server.ask("/v1/explain", {"x": "many", "kind": None})[0] == 400
        assert server.ask("/v1/decide", rows[0])[0] == 404
    assert scores == [float(row["score"]) for row in cli.rows("predict", model, data)]
    expected = cli.rows("explain", model, data)[5]
    assert explanation["reason_1"] == expected["reason_1"]
    assert explanation["effect_1"] == float(expected["effect_1"])


def test_every_path_of_the_openapi_file_answers(desk, trained):
    paths = yaml.safe_load((Path(__file__).parents[2] / "docs/openapi.yaml").read_text())["paths"]
    row = {"id": "a", "label": 1, "action": "block", "enabled": True} | trained[2][0]
    with desk.serve(trained[0]) as server:
        for path, methods in paths.items():
            assert server.ask(path, row if "post" in methods else None)[0] == 200, path


def test_the_server_and_the_command_share_ids(desk, server):
    status, answers = server.ask("/v1/decide", [{"id": i, "score": 0.7} for i in range(40)])
    decisions = desk.decide([{"id": i, "score": 0.7} for i in range(40)])
    assert status == 200
    assert [{key: str(value) for key, value in row.items()} for row in answers] == decisions
    assert len(desk.cli.rows("export", desk.log)) == 40


def test_a_conflict_undoes_its_own_batch(desk, server):
    server.ask("/v1/decide", {"id": "a", "score": 0.1})
    status, answer = server.ask("/v1/decide", [{"id": "b", "score": 0}, {"id": "a", "score": 0}])
    assert status == 409 and "row 2" in answer["error"]
    assert list(desk.exported()) == ["a"]


def test_outcomes_the_switch_and_metrics(server):
    server.ask("/v1/decide", {"id": "a", "score": 0.1})
    answers = server.ask("/v1/outcomes", [{"id": "a", "label": 1}, {"id": "z", "label": 1}])[1]
    assert [answer["status"] for answer in answers] == ["recorded", "unknown"]
    server.ask("/v1/exploration", {"enabled": False})
    assert server.ask("/v1/decide", {"id": "b", "score": 1})[1]["reason"] == "stopped"
    lines = server.ask("/metrics")[1].splitlines()
    assert 'holdback_decisions_total{action="block",reason="stopped"} 1' in lines
    assert 'holdback_request_seconds_count{path="/v1/decide"} 2' in lines


@pytest.mark.parametrize(
    "body",
    [
        "",
        "{",
        "[1]",
        '{"id": "a", "score": 1} x',
        '[{"id": "a", "score": 1},]',
        '{"id": "a", "score": "high"}',
        '{"id": null, "score": 1}',
        '{"id": "a", "id": "b", "score": 1}',
        b'{"id": "\xff", "score": 1}',
        b'{"id": "a\0", "score": 1}',
        pytest.param("[" * 100_000, id="deep"),
        pytest.param([{"id": i, "score": 1} for i in range(1001)], id="long"),
        pytest.param({"id": 1, "score": 1} | {f"c{i}": 0 for i in range(4096)}, id="wide"),
    ],
)
def test_a_malformed_request_gets_400(desk, server, body):
    assert server.ask("/v1/decide", body)[0] == 400
    assert server.ask("/v1/decide", {"id": "fine", "score": 0})[0] == 200
    assert list(desk.exported()) == ["fine"]


def test_no_request_makes_the_log_unreadable(desk, server):
    def decide(name, columns):
        return server.ask("/v1/decide", {"id": name, "score": 0} | dict.fromkeys(columns, 1))[0]

    assert [decide("a", ["x "]), decide("b", ["x", " action"])] == [200, 200]
    assert [decide(name, [f"{name}{i}" for i in range(2500)]) for name in "cd"] == [200, 409]
    assert decide("e", ["c1", "new"]) == 200
    assert [row["x"] for row in desk.exported().values()] == ["1", "1", "", ""]


def test_a_log_that_was_deleted_gives_503(desk, server):
    desk.log.unlink()
    status, answer = server.ask("/v1/decide", {"id": "a", "score": 0})
    assert status == 503 and "moved or deleted" in answer["error"]


def test_erasing_beside_a_reader_holds_up_no_decision(desk, server):
    """The reader keeps the erasure waiting until the server has answered 20 more."""
    server.ask("/v1/decide", {"id": "gone", "score": 0})
    with closing(sqlite3.connect(desk.log)) as reader, ThreadPoolExecutor(1) as pool:
        reader.execute("BEGIN").execute("SELECT * FROM decisions").fetchall()
        erasure = pool.submit(desk.cli.json, "erase", desk.log, "--match", "id=gone")
        while "gone" in desk.exported() and not erasure.done():
            pass
        for number in range(20):
            assert server.ask("/v1/decide", {"id": number, "score": 0})[0] == 200
        reader.rollback()
        assert erasure.result()["erased"] == 1
    assert b"gone" not in desk.stored_bytes()


def test_refusals_by_the_headers(server):
    assert server.ask("/v1/decide", "", **{"Content-Length": str(5 << 20)})[0] == 413
    assert server.ask("/v1/decide")[0] == 405
    assert server.ask("/v2/decide", "{}")[0] == 404
    assert server.ask("/v1/exploration", "{}", Origin="http://example.com")[0] == 403


def test_a_chunked_body_past_the_limit_is_cut_off(server):
    with closing(server.connect()) as connection, pytest.raises(BROKEN):
        connection.request("POST", "/v1/decide", itertools.repeat(b" " * 65536, 200))
        connection.getresponse()
    assert server.ask("/healthz")[0] == 200


def test_a_dripping_client_is_closed_while_others_are_served(desk):
    with (
        desk.serve("--score", "score", "--timeout", 1) as server,
        socket.create_connection(("127.0.0.1", server.port)) as slow,
        pytest.raises(ConnectionError),
    ):
        slow.sendall(b"POST /v1/decide HTTP/1.1\r\nX: ")
        for number in range(200):
            slow.sendall(b"x")
            assert server.ask("/v1/decide", {"id": number, "score": 0})[0] == 200
            time.sleep(0.05)


def test_300_connections_at_once(server):
    with ExitStack() as stack:
        connections = [stack.enter_context(closing(server.connect())) for _ in range(300)]
        for turn in range(3):
            server.process.send_signal(signal.SIGSTOP)
            for number, connection in enumerate(connections):
                body = json.dumps({"id": f"{turn}-{number}", "score": 0})
                connection.request("POST", "/v1/decide", body.encode())
            server.process.send_signal(signal.SIGCONT)
            assert all(b"allow" in connection.getresponse().read() for connection in connections)


def test_a_token_is_needed_beyond_loopback_and_then_checked(desk, trained):
    message = desk.cli.error("serve", trained[0], "--listen", "0.0.0.0:0", status=2)
    assert "--token-file" in message
    (desk.folder / "token").write_text(TOKEN + "\n")
    with desk.serve("--score", "score", "--token-file", desk.folder / "token") as server:
        row = {"id": 1, "score": 0}
        assert server.ask("/healthz")[0] == 200
        assert server.ask("/v1/decide", row)[0] == 401
        assert server.ask("/v1/decide", row, Authorization=f"Bearer {TOKEN[:-1]}x")[0] == 401
        assert server.ask("/v1/decide", row, Authorization=f"Bearer {TOKEN}")[0] == 200


def test_tls(desk):
    certificate, key = desk.folder / "certificate.pem", desk.folder / "key.pem"
    making = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost".split()  # noqa: SIM905
    subprocess.run([*making, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=certificate)
    trust.check_hostname = False
    with (
        desk.serve("--score", "score", "--certificate", certificate, "--key", key) as server,
        closing(http.client.HTTPSConnection("127.0.0.1", server.port, context=trust)) as secure,
    ):
        assert server.ask("/v1/decide", {"id": 1, "score": 0}, secure)[1]["action"] == "allow"


def keep_asking(server, name, acknowledged, count=1_000_000):
    """Decides rows and reports their outcomes, until the server goes away."""
    with closing(server.connect()) as connection, suppress(*BROKEN):
        for number in range(count):
            row = {"id": f"{name}-{number}", "score": number % 10 / 10}
            status, answer = server.ask("/v1/decide", row, connection)
            assert status == 200
            acknowledged[row["id"]] = (answer["action"], "")
            if answer["action"] == "allow":
                assert server.ask("/v1/outcomes", row | {"label": 1}, connection)[0] == 200
                acknowledged[row["id"]] = ("allow", "1")


def under_load(server, name, acknowledged, disturb):
    with ThreadPoolExecutor(8) as pool:
        before = len(acknowledged)
        clients = [pool.submit(keep_asking, server, f"{name}-{i}", acknowledged) for i in range(8)]
        while len(acknowledged) < before + 8 and not any(client.done() for client in clients):
            time.sleep(0.001)
        time.sleep(random.uniform(0, 0.05))
        disturb()
    for client in clients:
        client.result()


@pytest.mark.heavy
def test_100_kills_lose_nothing_that_was_acknowledged(desk):
    acknowledged = {}
    for kill in range(100):
        with desk.serve("--score", "score") as server:
            under_load(server, kill, acknowledged, server.process.kill)
    rows = desk.cli.rows("export", desk.log)
    logged = {row["id"]: row for row in rows}
    assert len(logged) == len(rows) and len(acknowledged) >= 800
    for name, (action, label) in acknowledged.items():
        assert logged[name]["action"] == action and logged[name]["label"] >= label
    with closing(sqlite3.connect(desk.log)) as log:
        assert log.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        assert log.execute("SELECT count(*) = count(DISTINCT id) FROM reports").fetchone() == (1,)


def test_a_graceful_stop_answers_all_that_it_logged(desk, server):
    acknowledged = {}
    under_load(server, "stop", acknowledged, server.process.terminate)
    assert server.process.wait(30) == 0
    assert set(desk.exported()) == set(acknowledged)


def test_a_reload_drops_no_request_and_a_bad_one_changes_nothing(desk, server):
    acknowledged = {}
    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(keep_asking, server, i, acknowledged, 100) for i in range(4)]
        while not all(client.done() for client in clients):
            desk.set_policy(explore=random.random())
            assert server.ask("/v1/reload", "")[0] == 200
    assert len(acknowledged) == 400
    assert len({row["policy"] for row in desk.exported().values()}) > 1

    desk.set_policy(threshold=2)
    assert server.ask("/v1/reload", "")[0] == 200
    desk.policy.write_text("{")
    server.process.send_signal(signal.SIGHUP)
    server.await_line("nothing was reloaded")
    assert server.ask("/v1/decide", {"id": "last", "score": 1})[1]["reason"] == "low_score"


def test_a_locked_log_gives_503_while_scoring_goes_on(desk, trained):
    row = trained[2][0] | {"id": "a"}
    with desk.serve(trained[0]) as server, closing(sqlite3.connect(desk.log)) as other:
        other.execute("BEGIN IMMEDIATE")
        with ThreadPoolExecutor(1) as pool:
            stuck = pool.submit(server.ask, "/v1/decide", row)
            assert server.ask("/v1/score", row)[0] == 200 and not stuck.done()
        assert stuck.result()[0] == 503 and not desk.exported()
        other.rollback()
        assert server.ask("/v1/decide", row)[0] == 200


def test_a_log_that_cannot_grow_gives_503_and_no_unlogged_decision(desk, server):
    unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (400_000, unlimited[1]))
    rows = [{"id": str(i), "score": 0, "filler": os.urandom(2000).hex()} for i in range(200)]
    statuses = {row["id"]: server.ask("/v1/decide", row)[0] for row in rows}
    assert set(statuses.values()) == {200, 503}
    assert set(desk.exported()) == {name for name, status in statuses.items() if status == 200}
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
    assert server.ask("/v1/decide", rows[-1])[0] == 200
