"""Many jobs with an archive each, and merging those."""

import shutil

import duckdb
import pytest
from experiments.helpers import SPHERE, contents, count
from refusals import refused

import kodkod
from kodkod import Function, KodkodError
from kodkod.archive.gathering import gathered
from kodkod.errors import IngestError
from kodkod.workflows import merge

WORK = {"suite": "bbob", "functions": "1,8", "dimensions": 2, "instances": "1-2", "budget": 90, "runs": 2}
WORK["algorithms"] = "minion:DE,minion:CMAES"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    for number in (1, 2, 3):
        kodkod.open(folder / f"{number}.duckdb").run(**WORK, part=f"{number}/3")
    kodkod.open(folder / "2.duckdb").sample("bbob", functions=1, dimensions=2, instances=1, size=5)
    return folder


@pytest.fixture
def jobs(made, tmp_path):
    return shutil.copytree(made, tmp_path / "jobs")


def record(archive, seed, point=(1, 1), function=SPHERE, error=None):
    with archive.record("mine", function, seed=seed) as f:
        f(point)
        if error:
            raise error


def test_parts_merge_into_what_one_command_makes(jobs, archive, tmp_path, monkeypatch):
    whole = kodkod.open(tmp_path / "whole.duckdb")
    whole.run(**WORK)
    whole.sample("bbob", functions=1, dimensions=2, instances=1, size=5)
    shutil.copy(jobs / "1.duckdb", jobs / "again.duckdb")
    monkeypatch.setattr(merge, "_merge_one", lambda *_: pytest.fail("they were not merged together"))
    added = archive.merge(jobs).select(["sources", "runs", "samples"]).to_pydict()
    assert added == {"sources": [2, 1, 0, 0], "runs": [6, 5, 5, 0], "samples": [0, 1, 0, 0]}
    assert contents(archive) == contents(whole) and not archive.check()
    assert archive.merge(jobs)["runs"].to_pylist() == [0] * 4 and contents(archive) == contents(whole)
    assert archive.run(**WORK)["added"].to_pylist() == [0, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"part": "0/3"}, "K from 1 to N"),
        ({"part": "99/99"}, "is empty"),
        ({"part": "1/2", "replace": True}, "not both"),
    ],
)
def test_a_bad_part_is_refused(archive, options, message):
    with refused(message):
        archive.run(**WORK, **options)
    assert not archive.path.exists()


def spoil(file, edit):
    if callable(edit):
        file.write_bytes(edit(file.read_bytes()))
    else:
        with duckdb.connect(file) as connection:
            connection.execute(edit)


@pytest.mark.parametrize(
    "edit",
    [
        None,
        "UPDATE ert SET runs = runs + 1",
        "DELETE FROM problems",  # the other jobs have them
        "CREATE MACRO abs(x) AS 0",
        "DROP TABLE about; CREATE VIEW about AS SELECT 1",
        "INSERT INTO about VALUES ('citation', 'a paper')",
        "UPDATE alembic_version SET version_num = '9999'",
        """UPDATE runs SET algorithm_code = '{"optimizer": "other"}'""",
        "UPDATE runs SET outside = 'clipped'",
        "UPDATE problems SET lower = [-9, -9]",
        lambda data: data[: len(data) // 2],
        lambda data: b"",
    ],
)
def test_only_plain_sound_and_agreeing_jobs_are_read_as_one(jobs, tmp_path, edit):
    if edit:
        spoil(jobs / "3.duckdb", edit)
    with gathered(dict(enumerate(sorted(jobs.iterdir()))), tmp_path / "spill") as gathering:
        assert (len(gathering.plain) == 3 and gathering.unite(range(3), False, False)) == (edit is None)


@pytest.mark.parametrize("edit", ["UPDATE ert SET runs = runs + 1", lambda data: data[:-600_000] + b"x" * 600_000])
def test_one_bad_job_is_named_and_the_others_land(jobs, archive, edit):
    spoil(jobs / "3.duckdb", edit)
    with pytest.raises(IngestError, match=r"3\.duckdb") as caught:
        archive.merge(jobs)
    assert len(caught.value.refusals) == 1 and count(archive, "runs") == 11


def test_jobs_of_other_seeds_are_pooled_only_on_request(jobs, archive):
    (jobs / "3.duckdb").unlink()
    kodkod.open(jobs / "3.duckdb").run(**WORK, seed=1)
    with pytest.raises(IngestError, match=r"(?s)3\.duckdb.*different sources"):
        archive.merge(jobs)
    assert archive.merge(jobs, append=True)["runs"].to_pylist() == [0, 0, 16] and not archive.check()


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"seed": 1, "point": (0, 1)}, "different runs with one seed"),
        ({"seed": 3, "function": Function(SPHERE.objective, bounds=(-2, 3), dimension=2, optimum=-1)}, "optima"),
    ],
)
def test_recorded_jobs_at_odds_with_each_other_are_refused(tmp_path, archive, other, message):
    for number, options in enumerate([{"seed": 1}, {"seed": 2}, other]):
        record(kodkod.open(tmp_path / f"{number}.duckdb"), **options)
    with pytest.raises(IngestError, match=f"(?s)2.duckdb.*{message}"):
        archive.merge(tmp_path)
    assert archive._store.values("SELECT seed FROM runs ORDER BY 1") == [1, 2]


def test_a_job_that_is_run_again_takes_the_place_of_its_broken_runs(tmp_path, archive):
    killed, again = (kodkod.open(tmp_path / f"{name}.duckdb") for name in ("killed", "again"))
    with pytest.raises(KeyboardInterrupt):
        record(killed, 1, error=KeyboardInterrupt)
    record(again, 1, (0, 1))
    assert archive.merge(killed, again, killed)["runs"].to_pylist() == [1, 1, 0]
    assert archive._store.rows("SELECT status, best_value FROM runs") == [("finished", 1.0)] and not archive.check()


def test_recording_lets_go_of_the_file(archive, tmp_path):
    record(archive, 1)
    with duckdb.connect(archive.path), pytest.raises(KodkodError, match="open elsewhere in this program"):
        record(archive, 2)
    archive.path.rename(tmp_path / "moved.duckdb")
    record(archive, 3)
    assert archive._store.values("SELECT seed FROM runs") == [3]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.duckdb", "moved.duckdb"]
