import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from experiments.helpers import contents, count

import kodkod

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

# Each call leaves a line. In five dimensions it hangs while the file `hold` is there.
MODULE = """
import os, pathlib, time
here = pathlib.Path(__file__).parent

def loss(x):
    while len(x) == 5 and (here / "hold").exists():
        (here / "waiting").touch()
        time.sleep(0.02)
    with open(here / "calls", "a") as calls:
        print(len(x), file=calls)
    return x @ x

def search(f):
    while True:
        f(f.rng.uniform(f.lower, f.upper))
"""
OWN = ["--function", "mine:loss", "--bounds", "-1:2", "--dimensions", "2-6"]
COMMANDS = {"sample": ["--size", "10"], "run": ["--algorithms", "mine:search", "--budget", "10"]}


def start(command, archive, *options, first_batch=0):
    launch = f"from kodkod import batching; batching.FIRST_BATCH = batching.SLOW_TASK = {first_batch}; "
    launch += "from kodkod.cli.main import main; main()"
    launch = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); " + launch
    words = [sys.executable, "-c", launch, command, archive.path, *OWN, *COMMANDS[command], *options]
    return subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True)


def wait_for(condition):
    deadline = time.monotonic() + 40
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("command", "how", "jobs"),
    [
        ("sample", "SIGINT", 1),
        ("run", "SIGINT", 1),
        ("run", "SIGINT", 2),
        ("sample", "SIGINT", 2),
        ("run", "SIGTERM", 1),
        ("sample", "SIGKILL", 1),
        ("run", "SIGKILL", 2),
    ],
)
def test_an_interrupted_command_keeps_its_work_and_resumes(archive, cli, user_module, tmp_path, command, how, jobs):
    user_module(MODULE)
    (tmp_path / "hold").touch()
    unsaved = how != "SIGKILL" and jobs == 1  # no batch falls due: Ctrl-C must itself save what is finished
    kept = 3 if jobs == 1 else 4  # a second worker passes the one that hangs
    process = start(command, archive, "--jobs", str(jobs), first_batch=15 if unsaved else 0)
    try:
        wait_for((tmp_path / "waiting").exists)
        if not unsaved:
            wait_for(lambda: count(archive, f"{command}s") == kept)
        workers = psutil.Process(process.pid).children()
        (os.killpg if how == "SIGINT" else os.kill)(process.pid, getattr(signal, how))  # Ctrl-C reaches workers too
        assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode != 0
        wait_for(lambda: all(not w.is_running() or w.status() == psutil.STATUS_ZOMBIE for w in workers))
    finally:
        (tmp_path / "hold").unlink()
        process.kill()
    assert count(archive, f"{command}s") == kept
    (tmp_path / "calls").unlink()
    cli(command, archive, *OWN, *COMMANDS[command])
    assert (tmp_path / "calls").read_text().split() == ["5"] * 10 + ["6"] * 10 * (jobs == 1)
    whole = kodkod.open(tmp_path / "whole.duckdb")
    cli(command, whole, *OWN, *COMMANDS[command])
    assert contents(archive) == contents(whole)


def test_two_processes_at_once_store_each_run_once(archive, user_module, tmp_path):
    user_module(MODULE)
    processes = [start("run", archive) for _ in range(2)]
    assert [(process.communicate(timeout=90)[1], process.returncode)[1] for process in processes] == [0, 0]
    assert archive._store.values("SELECT records FROM sources") == [count(archive, "runs")] == [5]
    assert not archive.check().to_pylist()
