"""A folder with a policy and a log, and a server on it."""

import csv
import http.client
import json
import signal
import subprocess

SECRET = bytes(range(32))


def write_rows(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


class Desk:
    def __init__(self, cli, folder, name="log.db"):
        self.cli, self.folder, self.log = cli, folder, folder / name
        self.policy = folder / "policy.json"
        self.set_policy()
        self.log.with_name(f"{name}.secret").write_text(SECRET.hex())

    def set_policy(self, **keys):
        self.policy.write_text(json.dumps({"threshold": 0.5, "explore": 0.3} | keys))

    def words(self, rows, *options):
        data = write_rows(self.folder / "rows.csv", rows)
        return ["decide", data, "--policy", self.policy, "--log", self.log, *options]

    def decide(self, rows, *options):
        return self.cli.rows(*self.words(rows, "--score", "score", *options))

    def record(self, command, rows, *options):
        data = write_rows(self.folder / "reports.csv", rows)
        return self.cli.json(command, self.log, data, *options)

    def exported(self, *options):
        return {row["id"]: row for row in self.cli.rows("export", self.log, *options)}

    def stored_bytes(self):
        files = [self.log, self.log.with_name(self.log.name + "-wal")]
        return b"".join(file.read_bytes() for file in files if file.exists())

    def serve(self, *options, **process):
        return Server(self.cli, "--policy", self.policy, "--log", self.log, *options, **process)


class Server:
    def __init__(self, cli, *words, **process):
        self.process = subprocess.Popen(
            [cli.path, "serve", "--listen", "127.0.0.1:0", *map(str, words)],
            stderr=subprocess.PIPE,
            text=True,
            **process,
        )
        self.port = int(self.await_line("listening on").rsplit(":", 1)[1])

    def await_line(self, words):
        said = ""
        for line in self.process.stderr:
            if words in line:
                return line
            said += line
        raise AssertionError(said)

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)

    def ask(self, path, body=None, connection=None, **headers):
        """The status, and the answer. A body that is not text or bytes is sent as JSON."""
        used = connection or self.connect()
        data = body if isinstance(body, str | bytes | None) else json.dumps(body)
        try:
            used.request("GET" if body is None else "POST", path, data, headers)
            response = used.getresponse()
            text = response.read().decode()
        finally:
            if not connection:
                used.close()
        return response.status, text if path == "/metrics" else json.loads(text)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        said = self.process.communicate(timeout=30)[1]
        assert self.process.returncode in (0, -signal.SIGKILL), said
