"""What was paid for is kept, and nothing is overwritten or given away."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from core.logs import store_runs
from experiments.helpers import SPHERE, contents, count, random_search, sphere
from refusals import refused

import kodkod
from kodkod import Function
from kodkod.workers import Workers

RUN = ("--suite", "bbob", "--functions", 1, "--dimensions", 2, "--algorithms", "scipy:Powell", "--budget", 5)
TABLE = "algorithm,function,dimension,run,evaluations,error\nT,f,2,1,10,0.5\n"


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "words",
    [
        ("ingest", "a.duckdb", "runs.csv", "-o", "runs.csv"),
        ("ingest", "a.duckdb", ".", "-o", "runs.csv"),
        ("ingest", "a.duckdb", "runs.csv", "-o", "link.csv"),
        ("query", "a.duckdb", "FROM t", "--table", "t=runs.csv", "-o", "runs.csv"),
        ("selector", "recommend", "a.duckdb", "runs.csv", "-o", "runs.csv"),
        ("merge", "a.duckdb", "other.db", "-o", "other.db"),
        ("run", "new.db", *RUN, "-o", "new.db"),
        ("run", "a.duckdb", *RUN, "-o", "mine.py"),
        ("run", "a.duckdb", *RUN, "-o", "nowhere/table.csv"),
        ("export", "a.duckdb", "out", "-o", "out"),
        ("summarize", "a.duckdb", "-o", "tables/runs.parquet"),
        ("info", "a.duckdb", "-o", "a.duckdb.wal"),
        ("info", "a.duckdb", "-o", "loop"),
        ("report", "a.duckdb", "-o", "other.db"),
    ],
    ids=lambda words: f"{words[0]} {words[-1]}",
)
def test_output_overwrites_no_input_and_no_archive(archive, cli, user_module, tmp_path, words):
    store_runs(archive)
    user_module("# code")
    archive.export("tables")
    shutil.copy(archive.path, "other.db")
    (tmp_path / "runs.csv").write_text(TABLE)
    os.symlink("runs.csv", "link.csv")
    os.symlink("loop", "loop")
    before = files(tmp_path)
    assert words[-1] in cli(*words, status=2).stderr and files(tmp_path) == before


@pytest.mark.parametrize("name", ["loop", os.fsdecode(b"m\xe9thode.duckdb")])
def test_an_unusable_archive_path_gets_a_message(cli, user_module, name):
    os.symlink("loop", "loop")
    for words in (("info", name), ("run", name, *RUN)):
        assert "cannot use" in cli(*words, status=1).stderr


def test_an_objective_may_change_the_working_folder(cli, user_module, tmp_path):
    (tmp_path / "case").mkdir()
    user_module(f"import os\ndef loss(x):\n    os.chdir({str(tmp_path / 'case')!r})\n    return x @ x")
    own = ("--function", "mine:loss", "--bounds", "0:1", "--dimensions", 2)
    for words in (("sample", "--size", 5), ("run", "--algorithms", "scipy:Powell", "--budget", 5)):
        os.chdir(tmp_path)
        cli(words[0], "a.duckdb", *own, *words[1:], "-o", f"{words[0]}.csv")
    assert not files(tmp_path / "case") and (tmp_path / "run.csv").exists()
    assert [count(kodkod.open(tmp_path / "a.duckdb"), table) for table in ("runs", "samples")] == [1, 1]


EXPERIMENTS = {
    "runs": lambda archive, function: archive.run(function, algorithms=random_search, budget=5, runs=2),
    "samples": lambda archive, function: archive.sample(function, size=5, repeats=2),
}


@contextmanager
def locker(archive):
    """A function that has another process take the archive's lock, until the block ends."""
    script = "import duckdb, sys; input(); held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [sys.executable, "-c", script, archive], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        yield lambda: (other.stdin.write(b"\n"), other.stdin.flush(), other.stdout.readline())


@pytest.mark.parametrize("table", EXPERIMENTS)
def test_work_that_cannot_be_stored_is_kept_for_merge(archive, tmp_path, monkeypatch, table):
    store_runs(archive)
    monkeypatch.setenv("KODKOD_LOCK_TIMEOUT", "0.1")
    monkeypatch.setattr("kodkod.batching.FIRST_BATCH", 15)
    monkeypatch.setattr("kodkod.batching.SLOW_TASK", 15)
    pending = []
    function = Function(lambda x: (pending and pending.pop()(), sphere(x))[1], name="f", bounds=(0, 1), dimension=2)
    before = count(archive, table)
    with locker(archive) as lock, refused("(?s)still in use.*kept in .*a.unsaved-"):
        pending.append(lock)
        EXPERIMENTS[table](archive, function)
    archive.merge(*tmp_path.glob("*.unsaved-*.duckdb"))
    assert count(archive, table) == before + 2 and archive.check().to_pylist() == []


def test_a_side_file_goes_elsewhere_if_the_folder_is_gone(user_module, tmp_path):
    (tmp_path / "gone").mkdir()
    with refused("kept in"), kodkod.open("gone/a.duckdb").record("a", SPHERE) as f:
        f([1, 1])
        (tmp_path / "gone").rmdir()
    assert count(kodkod.open(*tmp_path.glob("a.unsaved-*")), "runs") == 1


def test_a_read_only_archive_is_refused_before_any_evaluation(archive):
    store_runs(archive)
    archive.path.chmod(0o444)
    function = Function(lambda x: pytest.fail("evaluated"), name="f", bounds=(0, 1), dimension=2)
    for experiment in EXPERIMENTS.values():
        with refused("read-only"):
            experiment(archive, function)
    with refused("read-only"), archive.record("a", function):
        pytest.fail("the loop began")


@pytest.mark.parametrize("stop", ["raise OSError", "sys.exit()", "raise KeyboardInterrupt"])
def test_a_sample_that_breaks_off_goes_on_from_there(archive, cli, user_module, tmp_path, stop):
    user_module(f"""import pathlib, sys
def loss(x):
    with open("calls", "a") as calls:
        calls.write(".")
    if pathlib.Path("calls").stat().st_size == 195:
        {stop}
    return x @ x""")
    words = ("--function", "mine:loss", "--bounds", "0:1", "--dimensions", 2)
    shown = cli("sample", archive, *words, status=1).stderr
    assert stop in shown or "Interrupt" in stop
    cli("sample", archive, *words)
    assert len((tmp_path / "calls").read_text()) == 201 and count(archive, "partial_results") == 0
    cli("sample", whole := kodkod.open("whole.duckdb"), *words)
    assert contents(archive) == contents(whole)


def test_the_parts_of_a_sample_are_kept_in_whatever_order_they_end(archive, monkeypatch):
    def last_two(self, function, tasks, total, description):
        for key, task in list(tasks)[:-3:-1]:
            yield key, function(*task)
        raise KeyboardInterrupt

    seen = []
    function = Function(lambda x: seen.append(x) or x @ x, name="f", bounds=(0, 1), dimension=2)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Workers, "finished", last_two)
        archive.sample(function, size=70)
    archive.sample(function, size=70)
    ((points, values),) = archive._store.rows("SELECT x, y FROM samples JOIN designs USING (design_id)")
    assert len(seen) == 70 and values == pytest.approx([a * a + b * b for a, b in points])


@pytest.mark.parametrize(("same_code", "calls"), [(False, 30), (True, 6)])
def test_values_from_other_code_are_used_only_if_vouched_for(archive, same_code, calls):
    countdown, seen = iter(range(24, -1, -1)), []
    described = {"name": "f", "bounds": (0, 1), "dimension": 2}
    with refused("ZeroDivisionError"):
        archive.sample(Function(lambda x: 1 / next(countdown), **described), size=30)
    archive.sample(Function(lambda x: seen.append(x) or 1.0, **described), size=30, same_code=same_code)
    assert len(seen) == calls


def python(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


def test_sigterm_keeps_a_recorded_run(archive, tmp_path):
    done = python(
        """import kodkod, os, signal
with kodkod.open("a.duckdb").record("a", "bbob", function=1, dimension=2) as f:
    f([1, 1])
    os.kill(os.getpid(), signal.SIGTERM)
    f([2, 2])""",
        tmp_path,
    )
    assert done.returncode != 0 and archive._store.rows("SELECT status, best_x FROM runs") == [("unfinished", [1, 1])]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_command_that_succeeds_leaves_nothing_in_a_wal(archive, cli, tmp_path):
    store_runs(archive)
    killed = """import duckdb, os
held = duckdb.connect("a.duckdb")
held.sql("INSERT INTO about VALUES ('title', 't')")
os._exit(1)"""
    python(killed, tmp_path)
    assert (tmp_path / "a.duckdb.wal").exists()
    cli("check", archive)
    assert count(kodkod.open(archive.path.rename(tmp_path / "moved.duckdb")), "about") == 1


def test_a_write_that_reaches_only_the_wal_fails(archive, tmp_path):
    store_runs(archive)
    done = python(
        f"""import kodkod, resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, ({archive.path.stat().st_size},) * 2)
kodkod.open("a.duckdb").summarize()""",
        tmp_path,
    )
    assert done.returncode == 1 and "a.duckdb.wal: keep the two together" in done.stderr
    assert len(archive.results()) == 1 and not (tmp_path / "a.duckdb.wal").exists()


def test_check_does_not_call_an_empty_archive_sound(archive, cli):
    store_runs(archive)
    archive.remove("A")
    assert "is empty" in cli("check", archive).stderr


@pytest.mark.parametrize("name", ["out.duckdb", "out"])
def test_exports_carry_no_failure_message(archive, tmp_path, name):
    with pytest.raises(RuntimeError), archive.record("a", SPHERE) as f:
        f([1, 1])
        raise RuntimeError("alice's token hunter2 was refused")
    assert "hunter2" not in str(archive.summarize(target=10).analysis)
    archive.export(tmp_path / name)
    assert kodkod.open(tmp_path / name).query("SELECT message FROM runs")["message"].to_pylist() == ["RuntimeError"]
    assert "hunter2" in archive._store.values("SELECT message FROM runs")[0]


def test_a_process_that_the_users_code_forks_still_ends_on_sigterm(archive):
    codes = []
    with archive.record("a", SPHERE):
        for wait in (0.2, 0, 0, 0, 0):
            child = multiprocessing.get_context("fork").Process(target=sum, args=(range(10**12),))
            child.start()
            child.join(wait)
            child.terminate()
            child.join(10)
            codes.append(child.exitcode)
            child.kill()
    assert codes == [-signal.SIGTERM] * 5
