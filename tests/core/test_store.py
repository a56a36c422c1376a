"""Duplicates, edits, locks, crashes and lock-down."""

import os
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from core.logs import THREE_RUNS, coco_files, dump, ert, store_runs, write_folder, write_tar
from refusals import refused

import kodkod
from kodkod import KodkodError


def command(*words, **options):
    return subprocess.Popen(
        [sys.executable, "-m", "kodkod", *map(str, words)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def edit(archive, sql):
    with duckdb.connect(archive.path) as connection:
        connection.execute(sql)


@pytest.fixture
def first(archive, tmp_path):
    folder = write_folder(tmp_path / "first", coco_files() | coco_files(function=2))
    archive.ingest(folder)
    return folder


@pytest.fixture
def second(tmp_path):
    return write_folder(tmp_path / "second", coco_files([(4, 60, [(60, 0)])]))


def test_the_same_content_changes_nothing(archive, first):
    before = dump(archive)
    for options in ({}, {"append": True}, {"replace": True}):
        assert archive.ingest(first, **options)["outcome"].to_pylist() == ["unchanged"]
    assert dump(archive) == before


def test_a_second_batch_is_ambiguous(archive, first, second):
    before = dump(archive)
    for options in ({}, {"dry_run": True}):
        with refused(r"second: .*--algorithm.*--append.*--replace"):
            archive.ingest(second, **options)
    assert archive.ingest(second, append=True, dry_run=True)["outcome"].to_pylist() == ["would be added"]
    assert dump(archive) == before
    archive.ingest(second, append=True)
    assert ert(archive) == [40, 30]
    archive.remove("second")
    assert dump(archive) == before


def test_replace_takes_only_the_problems_in_common_and_can_be_undone(archive, first, second):
    archive.ingest(second, replace=True)
    assert ert(archive) == [60, 30]
    archive.ingest(first, replace=True)
    assert (ert(archive), archive._store.values("SELECT name FROM sources")) == ([30, 30], ["first"])
    assert len(archive.check()) == 0


def test_rename_joins_algorithms(archive, first, second):
    archive.ingest(second, algorithm="a'b")
    archive.rename("A", "a'b")
    assert archive._store.rows("SELECT algorithm, ert FROM ert_at(1e-8) ORDER BY problem") == [("a'b", 40), ("a'b", 30)]
    assert len(archive.check()) == 0
    with pytest.raises(KodkodError, match="no algorithm A; it has a'b"):
        archive.rename("A", "B")


def test_a_refused_source_does_not_stop_the_others(archive, tmp_path, second, cli):
    result = cli("ingest", archive, tmp_path / "nothing", second, status=1)
    assert "nothing: there is no such file" in result.stderr
    assert ert(archive) == [60]


def test_only_commands_that_bring_data_create_an_archive(archive, second, cli):
    for words in (("query", archive, "SELECT 1"), ("info", archive), ("remove", archive, "x"), ("summarize", archive)):
        assert "there is no archive" in cli(*words, status=1).stderr
    cli("ingest", archive, second, "--dry-run")
    assert not archive.path.exists()


@pytest.mark.parametrize("name", ["notes.csv", "empty.duckdb", "other.duckdb"])
def test_other_files_are_left_alone(tmp_path, second, name):
    write_folder(tmp_path, {"notes.csv": "a,b\n1,2\n", "empty.duckdb": ""})
    edit(kodkod.open(tmp_path / "other.duckdb"), "CREATE TABLE t AS SELECT 1")
    before = (tmp_path / name).read_bytes()
    with refused("a kodkod archive"):
        kodkod.open(tmp_path / name).ingest(second)
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("name", ["main.duckdb", "runs.duckdb", "temp.db", "a 'b'%.x", "memory"])
def test_any_file_name_will_do(tmp_path, second, name):
    archive = kodkod.open(tmp_path / name)
    archive.ingest(second)
    archive.export(tmp_path / "out.duckdb", functions=1)
    assert ert(archive) == ert(kodkod.open(tmp_path / "out.duckdb")) == [60]
    assert len(archive.check()) == 0


def test_a_newer_format_is_refused_by_name(archive, first):
    edit(archive, "UPDATE alembic_version SET version_num = '9999'")
    for call in (archive.info, archive.upgrade):
        with pytest.raises(KodkodError, match=r"a\.duckdb has format 9999, from a newer release"):
            call()


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("DELETE FROM runs WHERE instance = 1", "trajectories has rows with no match"),
        ("DELETE FROM sources", "runs has rows with no match in sources"),
        ("UPDATE ert SET ert = 1", "ert does not follow"),
        ("UPDATE trajectories SET best_error = 0", "disagrees with its trajectory"),
        ("INSERT INTO runs FROM runs", "same run_id twice"),
        ("DROP TABLE checkpoints", "table checkpoints is missing"),
    ],
)
def test_check_finds_damage(archive, first, cli, damage, fault):
    edit(archive, damage)
    assert fault in cli("check", archive, status=1).stdout


def test_upgrade_restores_ours_and_keeps_the_users_views(archive, first):
    edit(archive, "CREATE VIEW mine AS FROM runs; CREATE MACRO twice(x) AS 2 * x")
    assert len(archive.check()) == 0
    edit(archive, "CREATE OR REPLACE MACRO ert_at(t) AS TABLE SELECT 1 AS ert; DROP VIEW instances")
    assert len(archive.check()) == 2
    before = dump(archive)
    archive.upgrade()
    assert (len(archive.check()), dump(archive)) == (0, before)
    assert archive._store.rows("SELECT twice(count(*)) FROM mine") == [(12,)]


def test_queries_reach_nothing_but_the_archive(archive, first, tmp_path):
    secret = write_folder(tmp_path, {"secret.csv": "word\nswordfish\n"}) / "secret.csv"
    edit(archive, f"CREATE VIEW bait AS FROM read_csv('{secret}')")
    before = dump(archive)
    for sql in (
        "FROM bait",
        f"FROM '{secret}'",
        f"COPY runs TO '{tmp_path}/leak.csv'",
        f"ATTACH '{tmp_path}/new.duckdb' AS x (READ_WRITE); SELECT 1",
        "SET enable_external_access = true; SELECT 1",
        "DELETE FROM runs; SELECT 1",
        "FROM secret",
    ):
        with pytest.raises(KodkodError) as refusal:
            archive.query(sql)
        assert "swordfish" not in refusal.value.message
    assert dump(archive) == before
    assert not list(tmp_path.glob("leak*")) + list(tmp_path.glob("new*"))


@pytest.mark.parametrize(
    "macro", ["LOG10(x) AS 0", '"+"(a, b) AS 0', "duckdb_functions() AS TABLE SELECT 1", "count_star() AS 0"]
)
def test_a_macro_that_replaces_a_built_in_is_caught(archive, first, macro):
    edit(archive, f"CREATE MACRO {macro}")
    with pytest.raises(KodkodError, match="replace built-in"):
        archive.query("SELECT 1")


def test_ingests_at_once_all_land(archive, tmp_path):
    folders = [write_folder(tmp_path / name, coco_files(algorithm=name)) for name in "ABCD"]
    processes = [command("ingest", archive.path, folder) for folder in folders[:2]]
    with ThreadPoolExecutor() as pool:
        list(pool.map(archive.ingest, folders[2:]))
    assert [(process.communicate()[1], process.returncode)[1] for process in processes] == [0, 0]
    assert ert(archive) == [30] * 4


def test_waiting_for_a_lock_says_so(archive, first, second):
    with archive._store.hold():
        process = command("ingest", archive.path, second, "--append")
        assert "Waiting for" in process.stderr.readline()
    process.communicate()
    assert ert(archive) == [40, 30]


@pytest.fixture
def many(tmp_path):
    runs = [(n, 500, [(k + 1, 1 / (k + n + 1)) for k in range(200)]) for n in range(20)]
    return [write_tar(tmp_path / f"{n}.tgz", coco_files(runs, algorithm=f"B{n}")) for n in range(12)]


def assert_whole_sources(archive):
    assert len(archive.check()) == 0
    assert ert(archive)[:2] == [30, 30]
    sizes = archive._store.values(
        "SELECT count(*) FROM runs JOIN trajectories USING (run_id) WHERE algorithm != 'A' GROUP BY source_id"
    )
    assert set(sizes) <= {4000}
    return len(sizes)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_leaves_whole_sources(archive, first, many, stop):
    log = f"{archive.path}.wal"
    for delay in (0, 0.05, 0.2):
        process = command("ingest", archive.path, *many)
        seen = os.path.getsize(log) if os.path.exists(log) else 0
        while process.poll() is None and not (os.path.exists(log) and os.path.getsize(log) != seen):
            time.sleep(0.002)
        time.sleep(delay)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
        assert_whole_sources(archive)
    archive.ingest(many)
    assert assert_whole_sources(archive) == 12


@pytest.mark.parametrize("limit", [50_000, 400_000])
def test_a_full_disk_leaves_whole_sources(archive, first, many, limit):
    process = command(
        "ingest", archive.path, *many, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    message = process.communicate()[1]
    assert process.returncode == 1
    assert "a.duckdb" in message and "Traceback" not in message
    assert assert_whole_sources(archive) < 12


def test_no_local_path_is_stored(archive, tmp_path):
    files = coco_files()
    files["orphan.dat"] = files["data_f1/exp_DIM2.dat"]
    archive.ingest(write_folder(tmp_path / "logs", files))
    store_runs(archive, THREE_RUNS, "B")
    assert tmp_path.name not in repr(dump(archive))
