import json
import os
import shutil
import subprocess
import sys

import arff
import duckdb
import pytest
import yaml
from core.logs import THREE_RUNS, dump, ert, store_runs
from refusals import refused

import kodkod
from kodkod import KodkodError
from kodkod.archive import memory
from kodkod.schema.tables import TABLES

AWKWARD = ["<script>", "=1+1", "a'b", "50%_x"]


@pytest.fixture
def other(tmp_path):
    return kodkod.open(tmp_path / "other.duckdb")


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    archive = kodkod.open(tmp_path_factory.mktemp("template") / "a.duckdb")
    with archive._store.hold(write=True, creating=True):
        for name in AWKWARD:
            store_runs(archive, algorithm=name)
            store_runs(archive, THREE_RUNS[2:], algorithm=name, function=2)
        store_runs(archive, algorithm="unpublished")
        archive.sample("bbob", functions="1-2", dimensions=2, instances="1-2", size=30)
        archive.features("core")
        archive.summarize(name="everything")
        archive.summarize(algorithms=AWKWARD, name="public")
    return archive.path


@pytest.fixture
def full(archive, template):
    shutil.copy(template, archive.path)
    return archive


@pytest.mark.parametrize("name", ["out.duckdb", "out"])
def test_export_then_merge_gives_the_same_archive_and_twice_changes_nothing(full, other, tmp_path, name):
    full.export(tmp_path / name)
    other.merge(tmp_path / name)
    again = other.merge(tmp_path / name).drop_columns("archive").to_pylist()
    assert set(again[0].values()) == {0}
    assert dump(other, *TABLES, "result_summary") == dump(full, *TABLES, "result_summary")
    assert other.replay().select(["same", "stale"]).to_pylist() == [{"same": True, "stale": False}] * 2


def test_plain_clients_read_both_forms(full, tmp_path):
    full.export(tmp_path / "out.duckdb")
    full.export(tmp_path / "out", title="T", authors=["N. N."], licence="CC0-1.0", cite="Some paper")
    script = """import json, sys; sys.modules['kodkod'] = None; import duckdb, pyarrow.parquet as pq
rows = duckdb.connect('out.duckdb', read_only=True).sql('SELECT algorithm FROM ert_at(0.3)').fetchall()
names = pq.read_table('out/runs.parquet')['algorithm'].to_pylist()
print(json.dumps([sorted({a for (a,) in rows}), sorted(set(names))]))"""
    printed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True).stdout
    assert json.loads(printed) == [sorted([*AWKWARD, "unpublished"])] * 2
    manifest = json.loads((tmp_path / "out/manifest.json").read_text())
    assert [manifest[key] for key in ("title", "authors", "licence", "citations")] == [
        "T",
        ["N. N."],
        "CC0-1.0",
        ["Some paper"],
    ]


def test_only_what_was_selected_travels(full, other, tmp_path):
    full.export(other.path, algorithms=AWKWARD)
    assert "unpublished" not in repr(dump(other, *TABLES))
    assert b"unpublished" in full.path.read_bytes()
    assert b"unpublished" not in other.path.read_bytes()
    assert tmp_path.name.encode() not in other.path.read_bytes()
    assert other.replay().select(["name", "same"]).to_pylist() == [{"name": "public", "same": True}]
    assert len(other.check()) == 0
    with pytest.raises(KodkodError, match="exists already"):
        full.export(other.path)


def test_a_source_does_not_name_what_stays_behind(archive, other, tmp_path):
    table = tmp_path / "Secret-vs-DE.csv"
    table.write_text("function,run,evaluations,Secret,DE\n1,1,50,3,4\n2,1,50,5,6\n")
    archive.ingest(table, suite="bbob", dimension=2, columns={"error": ["Secret", "DE"]})
    archive.export(other.path, algorithms="DE")
    assert b"Secret" not in other.path.read_bytes() and "Secret" not in repr(dump(other, *TABLES))
    assert json.loads(*other._store.values("SELECT options FROM sources")) == {"suite": "bbob", "dimension": 2}
    archive.export(tmp_path / "one", functions=1)
    assert kodkod.open(tmp_path / "one")._store.values("SELECT name FROM sources") == [table.name]


def test_parts_of_a_source_join_again(full, other, tmp_path):
    full.export(tmp_path / "one", instances=1)
    full.export(tmp_path / "rest.duckdb", instances="2-3")
    other.merge(tmp_path / "one")
    assert set(ert(other)) == {10}
    store_runs(other, algorithm="a'b")  # the whole of a source that is there in part
    assert other._store.values("SELECT ert FROM ert_at(1e-8) WHERE algorithm = 'a''b'") == [30]
    other.merge(tmp_path / "rest.duckdb")
    relations = ("runs", "trajectories", "ert", "samples", "features")
    assert dump(other, *relations) == dump(full, *relations)
    assert len(other.check()) == 0


def test_conflicts_are_listed_and_refused(full, other):
    for name in AWKWARD[:2]:
        store_runs(other, [(4, 60, [(60, 0)])], algorithm=name)
    store_runs(other, algorithm="harmless")
    before = dump(full)
    with pytest.raises(KodkodError, match=r"(?s)conflicts.*<script> on bbob/1/2, =1\+1 on bbob/1/2"):
        full.merge(other)
    assert dump(full) == before
    full.merge(other, append=True)
    assert ert(full).count(40) == 2
    assert set(full.results()["stale"].to_pylist()) == {True}


def test_analyses_are_renumbered_and_keep_their_ids(full, other):
    store_runs(other, algorithm="theirs")
    theirs = other.summarize(name="public").analysis
    full.merge(other)
    assert full.result("public@2").analysis.analysis_id == theirs.analysis_id
    assert full.replay("public@2")["same"].to_pylist() == [True]


@pytest.mark.parametrize("name", ["runs.parquet", "manifest.json"])
def test_a_flipped_byte_is_caught(full, other, tmp_path, name):
    full.export(tmp_path / "out", title="A title")
    path = tmp_path / "out" / name
    data = path.read_bytes()
    for place in (len(data) // 2, data.find(b"A title")):
        path.write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place:][1:])
        with refused(name):
            other.merge(tmp_path / "out")
    assert not other.path.exists()


def test_merging_from_urls(full, other, server):
    full.export(server.folder / "part", functions=2)
    full.export(server.folder / "all.duckdb")
    added = other.merge(f"{server.url}/part/", f"{server.url}/all.duckdb?download=1")
    assert added["runs"].to_pylist() == [4, 15]
    with pytest.raises(KodkodError, match="404"):
        other.merge(f"{server.url}/nothing")


@pytest.mark.parametrize(
    "trap",
    [
        "DROP TABLE about; CREATE VIEW about AS SELECT 'citation' AS key, content AS value FROM read_text('{}')",
        "CREATE MACRO coalesce_all(x) AS 1; CREATE MACRO sum(x) AS 0",
        "UPDATE ert SET ert = 1",
    ],
)
def test_a_tampered_archive_is_refused(full, other, tmp_path, trap):
    (tmp_path / "secret").write_text("swordfish")
    with duckdb.connect(full.path) as connection:
        connection.execute(trap.format(tmp_path / "secret"))
    with pytest.raises(KodkodError, match=r"not a sound archive|replace built-in") as refusal:
        other.merge(full)
    assert "swordfish" not in refusal.value.message
    assert not other.path.exists()


def test_asf_loads_the_aslib_scenario(full, cli, tmp_path):
    from asf.scenario.aslib_reader import read_aslib_scenario

    result = cli("export", full, tmp_path / "scenario", "--aslib", "--algorithms", ",".join(AWKWARD))
    assert "algorithm_runs.arff" in result.stdout
    features, times, costs, folds, _, maximised, cutoff, *_ = read_aslib_scenario(str(tmp_path / "scenario"))
    assert (sorted(times.columns), maximised) == (sorted(AWKWARD), False)
    assert list(times.index) == ["bbob/1/2/i1", "bbob/1/2/i2", "bbob/2/2/i1", "bbob/2/2/i2"]
    assert list(times["a'b"][:2]) == [30, 30] and (times["a'b"][2:] > cutoff).all()
    assert (list(folds["fold"]), set(costs["landscape"])) == ([1, 1, 2, 2], {30})
    stored = full._store.values("SELECT value FROM features WHERE feature = 'core.skewness' ORDER BY problem, instance")
    assert list(features["core.skewness"]) == stored


def test_the_aslib_scenario_follows_the_specification(full, tmp_path):
    store_runs(full, [THREE_RUNS[0]] * 2, algorithm="alike")
    store_runs(full, [THREE_RUNS[0], (1, 30, [(30, 0)])], algorithm="varying")
    store_runs(full, algorithm="DIRECT")
    full.export_aslib(folder := tmp_path / "my scène", algorithms=["alike", "varying", "DIRECT", "a'b"])
    description = yaml.safe_load((folder / "description.txt").read_text())
    assert sorted(description["algorithms_deterministic"]) == ["DIRECT", "alike"]
    assert sorted(description["algorithms_stochastic"]) == ["a'b", "varying"]
    assert description["scenario_id"] == "my sc_u00e8ne"
    relations = {arff.loads(path.read_text())["relation"] for path in folder.glob("*.arff")}
    kinds = ("ALGORITHM_RUNS", "FEATURE_VALUES", "FEATURE_RUNSTATUS", "FEATURE_COSTS", "CV")
    assert relations == {f"{kind}_my sc_u00e8ne" for kind in kinds}
    readme = (folder / "readme.txt").read_text()
    assert all(text in readme for text in ("varying: from varying", "feature set core", "bbob/2/2"))
    assert "unpublished" not in readme


@pytest.mark.parametrize("name", ["out", "out.duckdb"])
def test_an_export_takes_the_place_of_an_empty_folder_as_on_windows(full, tmp_path, monkeypatch, name):
    def replace(source, target, real=os.replace):
        if os.path.isdir(target):
            raise PermissionError(13, "Access is denied")
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    (tmp_path / name).mkdir(0o700)
    full.export(tmp_path / name)
    assert dump(kodkod.open(tmp_path / name), "runs") == dump(full, "runs")
    assert name != "out" or (tmp_path / name).stat().st_mode & 0o777 == 0o700


def test_an_export_names_the_own_tables_that_it_leaves(full, cli, tmp_path):
    with full._store.write() as connection:
        connection.execute("CREATE TABLE notes AS SELECT 1")
    assert "Not exported, being your own: the table notes.\n" in cli("export", full, tmp_path / "out").stderr


def test_work_in_slices_gives_the_same_archive_and_misses_no_fault(full, other, monkeypatch):
    monkeypatch.setattr(memory, "ROWS_A_SLICE", 8)
    other.merge(full.path)
    assert dump(other, *TABLES) == dump(full, *TABLES)
    with other._store.write() as connection:
        assert len(memory.slices(connection, "runs", "algorithm")) > 2
        connection.execute("UPDATE ert SET runs = 99; UPDATE run_index SET hits = [hit + 1 FOR hit IN hits]")
    in_slices = other.check()
    monkeypatch.undo()
    assert len(in_slices) == 2 and in_slices == other.check()


def test_what_does_not_fit_the_memory_limit_is_done_without_it(full, other, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "MEGABYTES_A_CORE", 2 / max(os.cpu_count(), 2))
    attempts = []
    memory.frugally(lambda: attempts.append(bool(memory.limits())) or full.check())
    assert attempts == [True, False]
    full.export(tmp_path / "out.duckdb")
    other.merge(tmp_path / "out.duckdb")
    assert dump(other, *TABLES) == dump(full, *TABLES)
