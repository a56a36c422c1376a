import itertools
import os
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from refusals import refused
from threadpoolctl import threadpool_info, threadpool_limits

from kodkod import KodkodError, workers
from kodkod.batching import batches
from kodkod.workers import Workers


def mapped(workers, function, items):
    return list(workers.map(function, ((item,) for item in items), len(items), "test"))


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_come_in_order_from_one_thread_and_writable_arrays(jobs):
    def task(array):
        return array[0], array.flags.writeable, {library["num_threads"] for library in threadpool_info()}

    with threadpool_limits(2):
        before = threadpool_info()
        results = mapped(Workers(jobs), task, [np.full(200_000, n) for n in range(5)])
        assert threadpool_info() == before
    assert results == [(n, True, {1}) for n in range(5)]


def test_work_moves_to_workers_only_if_it_proves_long(monkeypatch):
    def task(seconds):
        time.sleep(seconds)
        return os.getpid()

    assert set(mapped(Workers(), task, [0] * 5)) == {os.getpid()}
    monkeypatch.setattr(workers, "WORTH_WORKERS", 0.1)
    monkeypatch.setattr("joblib._parallel_backends.cpu_count", lambda: 2)
    first, *rest = mapped(Workers(), task, [0.3, 0, 0])
    assert first == os.getpid() and first not in rest and len(rest) == 2


def test_long_work_of_the_users_stays_here_with_one_remark(monkeypatch, caplog):
    monkeypatch.setattr(workers, "time", SimpleNamespace(monotonic=itertools.count(step=10).__next__))
    for jobs, remarks in ((1, 0), (None, 1)):
        assert set(mapped(Workers(jobs, users_code=True), lambda _: os.getpid(), range(5))) == {os.getpid()}
        assert caplog.text.count("--jobs") == remarks


def test_troubles_in_workers_are_one_clear_error():
    def refuse(message):
        raise KodkodError(message)

    with pytest.raises(KodkodError, match=r"^no$"):
        mapped(Workers(2), refuse, ["no"] * 2)
    with refused("--jobs 1"):
        mapped(Workers(2), str, [threading.Lock()] * 2)
    with pytest.raises(KodkodError, match="worker process died"):
        mapped(Workers(2), os._exit, [1] * 2)


@pytest.mark.parametrize(
    ("error", "at_end", "expected"),
    [(None, True, [[0, 1], [2]]), (None, False, [[0, 1]]), (KeyboardInterrupt, False, [[0, 1], [2]])],
)
def test_batches(error, at_end, expected):
    written = []
    try:
        with batches(written.append, most=2, at_end=at_end) as keep:
            for item in range(3):
                keep(item)
            if error:
                raise error
    except KeyboardInterrupt:
        assert error
    assert written == expected


ORPHAN = """
import multiprocessing, os, time
from kodkod import workers

def work(parent, started):
    os.getppid = lambda: parent  # as on Windows
    workers._end_with(parent, "pool")
    started.send(True)
    time.sleep(60)
    print("outlived its parent")

if __name__ == "__main__":
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(target=work, args=(os.getpid(), theirs)).start()
    print(ours.recv(), flush=True)
    os._exit(0)
"""


def test_a_worker_ends_with_its_parent_where_only_a_handle_tells(tmp_path):
    (tmp_path / "parent.py").write_text(ORPHAN)
    assert subprocess.run([sys.executable, tmp_path / "parent.py"], capture_output=True).stdout.split() == [b"True"]
