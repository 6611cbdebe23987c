"""What a command writes never costs the user a file, or a stuck terminal."""

import select
import signal
import subprocess
import time

import pytest

TABLE = "x,y\n" + "".join(f"{i},{i % 2}\n" for i in range(30))


@pytest.mark.parametrize(
    "line",
    [
        "train data.csv --label y -o data.csv",
        "train data.csv --label y -o link.csv",
        "predict model.hbk data.csv -o ./data.csv",
        "predict model.hbk data.csv -o model.hbk",
        "predict model.hbk - -o data.csv",
        "split data.csv --train data.csv --test test.csv",
        "sample data.csv --share 0.5 -o data.csv",
    ],
)
def test_an_input_is_never_overwritten(cli, tmp_path, line):
    data = tmp_path / "data.csv"
    data.write_text(TABLE)
    (tmp_path / "link.csv").symlink_to(data)
    cli.run("train", data, "--label=y", "--learner=linear", "-o", tmp_path / "model.hbk")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with data.open() as rows:
        assert "is an input" in cli.error(*line.split(), status=2, cwd=tmp_path, stdin=rows)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_ctrl_c_ends_a_write_to_a_stalled_pipe(cli):
    with subprocess.Popen([cli.path, "simulate", "payments"], stdout=subprocess.PIPE) as process:
        assert select.select([process.stdout], [], [], 60)[0]
        deadline = time.monotonic() + 60
        while process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
        assert process.returncode == -signal.SIGINT
