"""Archives of every format so far open whole."""

import os
import runpy
import tarfile
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from core.logs import store_runs

import kodkod
from kodkod.analyses.jobs import Kind, run_analysis
from kodkod.archive import formats
from kodkod.archive.results import Outcome
from kodkod.schema.declaration import DOUBLE, Column, result_table
from kodkod.schema.settings import SETTINGS
from kodkod.schema.tables import FORMATS

FIXTURES = Path(__file__).resolve().parents[1] / "formats"


def contents(path, columns=None):
    """Each table's columns and rows as a plain client sees them, or only the given columns."""
    with duckdb.connect(path, read_only=True) as connection:
        names = "SELECT table_name FROM duckdb_tables() WHERE table_name != 'alembic_version'"
        columns = columns or {name: connection.table(name).columns for (name,) in connection.sql(names).fetchall()}
        rows = {
            name: connection.table(name).select(*(f'"{c}"' for c in kept)).fetchall() for name, kept in columns.items()
        }
    return columns, {name: sorted(map(repr, values)) for name, values in rows.items()}


def saved(version, folder):
    with tarfile.open(FIXTURES / f"{version}.tar.xz") as tar:
        for member in tar:
            (folder / member.name).parent.mkdir(exist_ok=True)
            (folder / member.name).write_bytes(tar.extractfile(member).read())
    return kodkod.open(folder / "archive.duckdb")


@pytest.mark.parametrize("version", FORMATS)
def test_a_saved_archive_opens_whole(tmp_path, version):
    archive = saved(version, tmp_path)
    columns, rows = contents(archive.path)
    assert [name for name, values in rows.items() if not values] == []

    assert archive.upgrade()[0] == version
    assert archive.check().to_pylist() == []
    assert contents(archive.path, columns)[1] == rows
    archive.report(tmp_path / "report.html")

    merged = kodkod.open(tmp_path / "merged.duckdb")
    merged.merge(tmp_path / "folder")
    assert contents(merged.path, columns)[1] == rows | {"partial_results": []}
    # Other results rest on libraries' random numbers, which may change between their releases.
    assert set(merged.results()["stale"].to_pylist()) == {False}
    assert merged.replay("summary", "fixed-budget", "portfolio", "suite")["same"].to_pylist() == [True] * 4
    function = kodkod.Function(lambda x: float(abs(x).sum()), name="cone", bounds=(-1, 2), dimension=2)
    assert len(merged.recommend(function=function, selector="pairwise-forest", resamples=5).table) == 6


def test_a_read_only_older_archive_answers_and_stays_as_it_is(tmp_path, cli):
    archive = saved("0001", tmp_path)
    archive.path.chmod(0o444)
    before = archive.path.read_bytes()
    for source in (archive, kodkod.open(tmp_path / "folder")):
        assert source.query("SELECT count(*) FROM runs WHERE outside = 'clipped'")[0][0].as_py() == 60
        assert source.info().to_pylist()[1] == {"item": "format", "count": None, "detail": "0001"}
        result = source.summarize()
        assert not result.stored and result.table["solved"] == source.result("summary").table["solved"]
        assert source.recommend(dimensions=2, selector="schedule").label is None
    assert "Not stored" in cli("compare", archive, "--ranking", "ert").stderr
    assert archive.path.read_bytes() == before


def test_the_first_write_upgrades_and_clipped_runs_are_never_pooled(tmp_path):
    archive, other = saved("0001", tmp_path), kodkod.open(tmp_path / "other.duckdb")
    (name,) = archive.query("SELECT DISTINCT algorithm FROM runs WHERE outside = 'clipped'")[0].to_pylist()
    archive.sample("cec2017", functions=1, dimensions=2, size=4)  # minionpy changes how DuckDB's errors arrive
    assert archive.upgrade() == (FORMATS[-1], FORMATS[-1])
    same = {"suite": "bbob", "functions": 1, "dimensions": 2, "budget": 50, "algorithms": {name: "scipy:COBYLA"}}
    other.run(**same)
    for pool in (
        lambda: archive.run(**same, append=True),
        lambda: archive.merge(other, append=True),
        lambda: archive.rename("BFGS", name),
    ):
        with pytest.raises(kodkod.KodkodError, match="clipped"):
            pool()
    archive.run(**same, replace=True)
    rules = archive.query("SELECT DISTINCT outside FROM runs WHERE algorithm = ? AND function = 1", [name])
    assert rules["outside"].to_pylist() == ["evaluated"] and archive.check().to_pylist() == []


def test_an_upgrade_copies_and_replaces_only_what_windows_allows(tmp_path, monkeypatch):
    archive, copy, replace = saved("0001", tmp_path), formats._migrated_copy, os.replace

    def copying(*arguments):
        duckdb.connect(archive.path, read_only=True, config=SETTINGS).close()  # fails beside a writer
        copy(*arguments)

    def replacing(*paths):
        duckdb.connect(archive.path).close()  # fails beside any connection of ours
        replace(*paths)

    monkeypatch.setattr(formats, "_swap", formats._swap_while_closed)
    monkeypatch.setattr(formats, "_migrated_copy", copying)
    monkeypatch.setattr(os, "replace", replacing)
    assert archive.upgrade() == ("0001", FORMATS[-1]) and archive.check().to_pylist() == []


def test_the_migration_parts_pygmos_functions_from_the_organisers(tmp_path):
    archive = saved("0001", tmp_path)
    with duckdb.connect(archive.path) as connection:
        for table in ("problems", "runs", "samples", "features", "ert"):
            connection.execute(f"UPDATE {table} SET suite = 'cec2013', problem = 'cec2013/5/2' WHERE function = 5")
        connection.execute("UPDATE checkpoints SET problem = 'cec2013/5/2' WHERE problem = 'bbob/5/2'")
    keys = "SELECT DISTINCT problem, outside FROM runs WHERE suite = 'cec2013' ORDER BY ALL"
    assert archive.query(keys).to_pydict() == {
        "problem": ["cec2013/5/2", "cec2013/5/pygmo/2"],
        "outside": [None, "clipped"],
    }
    assert archive.query("SELECT DISTINCT problem FROM features WHERE function = 5")[0].to_pylist() == [
        "cec2013/5/pygmo/2"
    ]
    assert archive.check().to_pylist() == []


@pytest.mark.parametrize("name", ["out.duckdb", "out"])
def test_a_new_analysis_or_column_needs_no_migration(archive, tmp_path, name):
    def analyse(target, *columns):
        table = result_table("novel", "A later release's", *(Column(c, DOUBLE, f"The {c}") for c in columns))
        kind = Kind("novel", lambda job: Outcome({table: pa.table({c: [1] for c in columns})}), (table,))
        run_analysis(target._store, kind, {}, [], name="".join(columns))

    store_runs(archive)
    store_runs(other := kodkod.open(tmp_path / "other.duckdb"))
    assert archive.query("FROM comparison").num_rows == 0  # known, but not yet written
    analyse(archive, "a")
    analyse(archive, "a", "b")
    analyse(other, "c")
    archive.export(tmp_path / name)
    other.merge(tmp_path / name)
    found = other.query("SELECT analysis_name, a, b, c FROM novel")
    assert found.to_pydict() == {
        "analysis_name": ["a", "ab", "c"],
        "a": [1, 1, None],
        "b": [None, 1, None],
        "c": [None, None, 1],
    }
    assert found["b"].type == pa.float64() and other.check().to_pylist() == []


def test_every_kind_of_analysis_replays_after_export_and_merge(archive, tmp_path):
    runpy.run_path(str(FIXTURES.parents[1] / "scripts" / "make_format_fixture.py"))["fill"](archive, tmp_path)
    for name in ("out.duckdb", "out"):
        archive.export(tmp_path / name)
        merged = kodkod.open(tmp_path / f"from-{name}.duckdb")
        merged.merge(tmp_path / name)
        assert contents(merged.path)[1] == contents(archive.path)[1] | {"partial_results": []}
        assert [row for row in merged.replay().to_pylist() if row["stale"] or not row["same"]] == []
