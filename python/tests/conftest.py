"""These tests use the installed package, each in an empty folder."""

import json
import os
import signal
import subprocess

import pytest

SUITE = """\
controls: []
tasks:
  - id: wins
    game: gomoku
    size: 7
    positions: {set: wins, categories: [win-1], split: test, sample: 12}
  - {id: match, game: gomoku, size: 7, opponent: easy, rounds: 2, attempts: 60}
"""


@pytest.fixture(autouse=True, scope="session")
def hears_ctrl_c():
    """A shell's background job starts with Ctrl-C ignored, and some tests wait for one."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EVALRUN_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "suite.yaml").write_text(SUITE)
    return tmp_path


@pytest.fixture
def write_suite(folder):
    def write(*tasks, name="other.yaml", **keys):
        (folder / name).write_text(json.dumps({"controls": [], "tasks": tasks, **keys}))
        return name

    return write


@pytest.fixture
def children():
    """The ids of the evalrun processes that this one has started, and not yet waited for."""

    def find():
        command = ["pgrep", "--parent", str(os.getpid()), "--exact", "evalrun"]
        return subprocess.run(command, capture_output=True, check=False).stdout.split()

    return find
