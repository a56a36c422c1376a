"""Time and memory of `export` and `merge` on a million runs, with 25 points each."""

import tempfile
from pathlib import Path

from common import KODKOD, print_table, run_process
from synthetic import write_runs


def rows(folder):
    def timed(*words):
        return run_process([KODKOD, *words], folder)

    timed("ingest", "a.duckdb", *write_runs(folder / "runs", 50, 210))
    yield "export as DuckDB", *timed("export", "a.duckdb", "out.duckdb")
    yield "export as Parquet", *timed("export", "a.duckdb", "out")
    for source in ("A04.parquet", "A05.parquet"):
        timed("remove", "a.duckdb", source)
    yield "merge, with 2 of 50 algorithms new", *timed("merge", "a.duckdb", "out.duckdb")
    yield "merge into a new archive", *timed("merge", "b.duckdb", "out.duckdb")
    yield "merge Parquet into a new archive", *timed("merge", "c.duckdb", "out")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["1,008,000 runs", "Seconds", "Peak MB"], rows(Path(scratch)))
