"""Runs that Ctrl-C or the death of their process cuts short, and going on afterwards."""

import os
import subprocess
import sys

import pytest
from experiments.helpers import contents, count, random_search
from refusals import refused

import kodkod
from kodkod import Function


@pytest.fixture
def fuse(tmp_path):
    """A `function` that Ctrl-C ends after so many calls. Its state is in a file, which no fingerprint sees."""
    file = tmp_path / "fuse"

    def loss(x):
        left, offset = map(int, file.read_text().split())
        if not left:
            raise KeyboardInterrupt
        file.write_text(f"{left - 1} {offset}")
        return offset + x @ x

    class Fuse:
        function = Function(loss, bounds=(0, 1), dimension=2)

        def burns(self, calls, work, offset=0):
            file.write_text(f"{calls} {offset}")
            with pytest.raises(KeyboardInterrupt):
                work()

        def calls(self, work, offset=0):
            file.write_text(f"1000 {offset}")
            work()
            return 1000 - int(file.read_text().split()[0])

    return Fuse()


def runs(archive):
    return archive._store.rows("SELECT status, evaluations FROM runs ORDER BY ALL")


def test_the_run_under_way_is_kept_until_it_gets_further(archive, fuse, caplog, tmp_path):
    def run(into=archive):
        into.run(fuse.function, algorithms=random_search, budget=10, runs=2)

    whole, merged = (kodkod.open(tmp_path / f"{name}.duckdb") for name in ("whole", "merged"))
    for calls, kept in ((14, 5), (2, 5), (7, 8)):
        fuse.burns(calls, run)
        merged.merge(archive)
        assert runs(archive) == runs(merged) == [("finished", 10), ("unfinished", kept)]
    assert "1 of the 2 runs are finished and stored. The same command goes on" in caplog.text
    assert fuse.calls(run) == 10 and fuse.calls(lambda: run(whole)) == 20 and contents(archive) == contents(whole)


def test_an_interrupted_run_does_not_bar_another_budget(archive, fuse, tmp_path):
    other = kodkod.open(tmp_path / "other.duckdb")
    fuse.burns(4, lambda: archive.run(fuse.function, algorithms=random_search))
    other.merge(archive)
    for one in (archive, third := kodkod.open(tmp_path / "third.duckdb")):
        fuse.calls(lambda one=one: one.run(fuse.function, algorithms=random_search, budget=3))
    other.merge(third)
    assert runs(archive) == runs(other) == [("finished", 3), ("unfinished", 5)]


@pytest.mark.parametrize("budget", [5, 10])
@pytest.mark.parametrize("replace", [True, False])
def test_an_interrupted_replace_goes_on(archive, fuse, caplog, budget, replace):
    def run(budget=budget, replace=True):
        algorithms = dict.fromkeys("ab", random_search)
        archive.run(fuse.function, algorithms=algorithms, budget=budget, runs=3, replace=replace)

    fuse.calls(lambda: run(5))
    before = contents(archive)
    fuse.burns(3, run, offset=100)
    assert contents(archive) == before and "had reached 10" in caplog.text and "It is not stored" in caplog.text
    fuse.burns(2 * budget + 3, run, offset=100)
    assert fuse.calls(lambda: run(replace=replace), offset=100) == 4 * budget
    assert runs(archive) == [("finished", budget)] * 6 and count(archive, "runs WHERE best_value < 100") == 0
    assert count(archive, "partial_results") == 0 and not archive.check() and fuse.calls(run) == 6 * budget


def test_an_interrupted_replace_of_samples_goes_on(archive, fuse, caplog):
    def sample():
        archive.sample(fuse.function, size=10, repeats=3, replace=True)

    fuse.calls(sample)
    fuse.burns(14, sample, offset=100)
    assert "1 of the 3 samples are stored, and 4 values of the others. The same command" in caplog.text
    assert fuse.calls(sample, offset=100) == 16 and count(archive, "samples WHERE list_min(y) >= 100") == 3
    assert count(archive, "partial_results") == 0 and fuse.calls(sample) == 30


def test_a_crash_that_lands_before_the_first_new_result_still_counts(archive, tmp_path, monkeypatch):
    monkeypatch.setattr("kodkod.batching.SLOW_TASK", -1)
    file = tmp_path / "once"
    function = Function(lambda x: file.unlink() if file.exists() else 1.0, name="f", bounds=(0, 1), dimension=2)
    for _ in range(2):
        archive.run(function, algorithms=random_search, budget=2, runs=2, replace=True)
        file.touch()
    assert runs(archive) == [("failed", 1), ("finished", 2)]


DEADLY = """import os, signal
def loss(x):
    if x[0] > 0.95:
        {}
    return x @ x
def search(f):
    while True:
        f(f.rng.uniform(f.lower, f.upper))
"""
OWN = ("--function", "mine:loss", "--bounds", "0:1", "--dimensions", "2", "--algorithms", "mine:search")
STUDY = (*OWN, "--budget", "8", "--runs", "5")
OUTCOMES = """SELECT seed, status != 'finished', evaluations, best_value, best_x, digest
    FROM runs JOIN run_index USING (run_id) ORDER BY 1"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("end", "status", "message"),
    [("os.abort()", "failed", "died of SIGABRT"), ("os.kill(os.getpid(), 9)", "unfinished", "was killed by SIGKILL")],
)
def test_a_run_that_ends_its_worker_is_stored_as_far_as_it_got(archive, cli, user_module, end, status, message):
    user_module(DEADLY.format("raise OSError"))
    cli("run", raising := kodkod.open("raising.duckdb"), *STUDY)
    assert 0 < count(raising, "runs WHERE status = 'failed'") < 5
    user_module(DEADLY.format(end))
    shown = cli("run", archive, *STUDY, "--jobs", 2, status=int(status == "unfinished")).stderr
    assert archive._store.rows(OUTCOMES) == raising._store.rows(OUTCOMES) and message in shown
    assert ("line 4 in loss" if status == "failed" else "memory") in shown
    ends = archive._store.rows("SELECT DISTINCT status, message FROM runs WHERE status != 'finished'")
    assert ends == [(status, f"its process {message}")]


def test_a_lone_run_of_the_users_goes_to_a_worker_too(archive):
    function = Function(lambda x: os.getpid(), name="f", bounds=(0, 1), dimension=2)
    archive.run(function, algorithms="scipy:Powell", budget=1, jobs=2)
    assert archive._store.values("SELECT best_value FROM runs") != [os.getpid()]


def test_a_slow_run_is_stored_before_the_next_can_end_the_command(archive, tmp_path):
    script = """import itertools, os, kodkod.batching
kodkod.batching.FIRST_BATCH, kodkod.batching.SLOW_TASK, calls = 15, -1, itertools.count()
f = kodkod.Function(lambda x: next(calls) < 7 or os._exit(3), name="f", bounds=(0, 1), dimension=2)
kodkod.open("a.duckdb").run(f, algorithms="scipy:Powell", budget=3, runs=5)"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 3
    assert runs(archive) == [("finished", 3)] * 2


def test_the_working_folder_is_restored(archive, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function = Function(lambda x: os.chdir(tmp_path.parent) or 1 / 0, name="f", bounds=(0, 1), dimension=2)
    for work in (lambda: archive.run(function, algorithms=random_search), lambda: archive.sample(function)):
        with refused("ZeroDivisionError"):
            work()
        assert os.getcwd() == str(tmp_path)


@pytest.mark.parametrize("direction", ["min", "max"])
def test_run_shows_the_best_point(archive, cli, user_module, direction):
    user_module(DEADLY.format("pass"))
    shown = cli("run", archive, *STUDY, "--direction", direction).stderr
    value, x = {"min": min, "max": max}[direction](archive._store.rows("SELECT best_value, best_x FROM runs"))
    assert f"{value!r} at {x}, by search" in shown
