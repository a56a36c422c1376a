import socket

import pytest
from distributed import LocalCluster
from experiments.helpers import contents

import kodkod
from kodkod import workers

# A worker that reaches its 150th call while the fuse is there takes it, and is killed outright.
MODULE = """
import contextlib, itertools, os, signal
calls = itertools.count(1)

def loss(x):
    if next(calls) >= 150:
        with contextlib.suppress(FileNotFoundError):
            os.remove(os.path.join(os.path.dirname(__file__), "fuse"))
            os.kill(os.getpid(), signal.SIGKILL)
    return x @ x
"""


def test_a_cluster_that_loses_a_worker_gives_the_local_results(archive, cli, user_module, tmp_path):
    user_module(MODULE)
    own = ["--function", "mine:loss", "--bounds", "-1:2", "--dimensions", 3, "--optimum", 0]
    commands = [
        ["run", *own, "--algorithms", "scipy:Nelder-Mead,scipy:differential_evolution", "--budget", 60, "--runs", 10],
        ["sample", *own, "--size", 600],
        ["sample", "--suite", "bbob", "--dimensions", "2,10", "--instances", "1-2", "--repeats", 2],
    ]
    local, fuse = kodkod.open(tmp_path / "local.duckdb"), tmp_path / "fuse"
    for command, *options in commands:
        cli(command, local, *options)
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    loopback["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, local_directory=str(tmp_path), **loopback) as cluster:
        fuse.touch()
        for command, *options in commands:
            cli(command, archive, *options, "--scheduler", cluster.scheduler_address)
            assert not fuse.exists()
    assert contents(archive) == contents(local)


def test_a_missing_scheduler_is_named(archive, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_TIMEOUT", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(kodkod.KodkodError, match="cannot reach a Dask scheduler"):
            archive.sample("bbob", dimensions=2, scheduler="tcp://{}:{}".format(*deaf.getsockname()))
