"""Fixtures for tests that run the command as a user would."""

import csv
import io
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from browser import Browser

ROOT = Path(__file__).resolve().parent.parent
COMMAND = Path(os.environ.get("HOLDBACK_COMMAND", ROOT / "build" / "holdback")).resolve()
PUBLIC_DATA = Path(os.environ.get("HOLDBACK_DATA", ROOT.parent / "shared" / "data"))

# A background shell ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Command:
    path = COMMAND

    def run(self, *words, status=0, **options):
        done = subprocess.run(
            [self.path, *map(str, words)], capture_output=True, text=True, check=False, **options
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def rows(self, *words, **options):
        return list(csv.DictReader(io.StringIO(self.run(*words, **options).stdout)))

    def error(self, *words, status=1, **options):
        """The one line that a failing command prints."""
        message = self.run(*words, status=status, **options).stderr
        assert message.count("\n") == 1, message
        return message


@pytest.fixture(scope="session")
def cli():
    return Command()


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets. Without it a test is skipped, or fails in CI."""
    if not PUBLIC_DATA.is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"no public data in {PUBLIC_DATA}; HOLDBACK_DATA names another folder")
    return PUBLIC_DATA


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    """Chromium. Without it a test is skipped, or fails in CI."""
    program = shutil.which("chromium-headless-shell")
    if not program:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("no chromium-headless-shell; `scripts/install-packages browser` installs it")
    opened = Browser(program, tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()
