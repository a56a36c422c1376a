"""Archives of every format so far open whole."""

import runpy
import tarfile
from pathlib import Path

import duckdb
import pytest

import kodkod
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


@pytest.mark.parametrize("version", FORMATS)
def test_a_saved_archive_opens_whole(tmp_path, version):
    with tarfile.open(FIXTURES / f"{version}.tar.xz") as tar:
        for member in tar:
            (tmp_path / member.name).parent.mkdir(exist_ok=True)
            (tmp_path / member.name).write_bytes(tar.extractfile(member).read())
    archive = kodkod.open(tmp_path / "archive.duckdb")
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
    assert merged.replay("summary", "fixed-budget", "portfolio")["same"].to_pylist() == [True] * 3
    function = kodkod.Function(lambda x: float(abs(x).sum()), name="cone", bounds=(-1, 2), dimension=2)
    assert len(merged.recommend(function=function, selector="pairwise-forest", resamples=5).table) == 6


def test_every_kind_of_analysis_replays_after_export_and_merge(archive, tmp_path):
    runpy.run_path(str(FIXTURES.parents[1] / "scripts" / "make_format_fixture.py"))["fill"](archive, tmp_path)
    for name in ("out.duckdb", "out"):
        archive.export(tmp_path / name)
        merged = kodkod.open(tmp_path / f"from-{name}.duckdb")
        merged.merge(tmp_path / name)
        assert contents(merged.path)[1] == contents(archive.path)[1] | {"partial_results": []}
        assert [row for row in merged.replay().to_pylist() if row["stale"] or not row["same"]] == []
