"""Ctrl-C or kill -9 in the middle of a write leaves the archive as it was, or with the whole change."""

import shutil
import signal
import subprocess
import sys

import pytest
from core.logs import THREE_RUNS, store_runs

import kodkod
from kodkod.schema.tables import TABLES

# Runs a command, and signals itself just before or just after its first commit.
STOPPED = """
import contextlib, os, sys
from kodkod.archive import connection

real, number, when = connection.transaction, int(sys.argv.pop(1)), sys.argv.pop(1)

@contextlib.contextmanager
def transaction(held):
    with real(held):
        yield
        if when == "before":
            os.kill(os.getpid(), number)
    os.kill(os.getpid(), number)

connection.transaction = transaction
from kodkod.cli.main import main
main()
"""
COMMANDS = {
    "remove": ["remove", "a.duckdb", "A"],
    "rename": ["rename", "a.duckdb", "A", "B"],
    "merge": ["merge", "a.duckdb", "other.duckdb"],
    "analysis": ["summarize", "a.duckdb"],
    "drop": ["results", "drop", "a.duckdb", "summary"],
    "features": ["features", "a.duckdb"],
}


def counts(archive):
    with archive._store.hold():
        return {table: archive._store.values(f"SELECT count(*) FROM {table}")[0] for table in TABLES}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start")
    archive = kodkod.open(folder / "a.duckdb")
    store_runs(archive)
    store_runs(archive, THREE_RUNS[:1], "B")
    archive.sample("bbob", functions=1, dimensions=2, instances=1, size=30)
    archive.summarize()
    store_runs(kodkod.open(folder / "other.duckdb"), algorithm="C")
    return folder


@pytest.mark.parametrize("name", COMMANDS)
def test_a_stopped_command_changes_all_or_nothing(folder, tmp_path, monkeypatch, cli, name):
    def fresh(place):
        monkeypatch.chdir(shutil.copytree(folder, tmp_path / place))
        return kodkod.open("a.duckdb")

    archive = fresh("whole")
    expected = {"before": counts(archive)}
    cli(*COMMANDS[name])
    expected["after"] = counts(archive)
    assert expected["before"] != expected["after"]
    for stop, when in [(signal.SIGINT, "before"), (signal.SIGKILL, "before"), (signal.SIGKILL, "after")]:
        archive = fresh(f"{stop}-{when}")
        words = [sys.executable, "-c", STOPPED, str(int(stop)), when, *COMMANDS[name]]
        done = subprocess.run(words, capture_output=True, text=True)
        assert done.returncode in (1, -signal.SIGKILL)
        assert "Traceback" not in done.stderr
        assert counts(archive) == expected[when]
        assert archive.check().to_pylist() == []


# Ctrl-C at any moment of many small writes, and so often within a commit.
REOPENING = """
import signal, kodkod
store = kodkod.open("a.duckdb")._store
signal.signal(signal.SIGALRM, signal.default_int_handler)
for number in range(1, 16):
    try:
        with store.hold(write=True, creating=True):
            signal.setitimer(signal.ITIMER_REAL, number / 4000)
            while True:
                with store.write() as connection:
                    connection.execute("UPDATE alembic_version SET version_num = version_num")
    except KeyboardInterrupt:
        pass
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no interval timer")
def test_the_archive_opens_again_after_ctrl_c_within_a_query(tmp_path):
    subprocess.run([sys.executable, "-c", REOPENING], cwd=tmp_path, check=True, timeout=120)
    assert kodkod.open(tmp_path / "a.duckdb").check().to_pylist() == []
