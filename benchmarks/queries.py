"""Query time on 500,000 runs, and `kodkod query` against a bare Python script with the same SQL."""

import sys
import tempfile
import timeit
from pathlib import Path

import duckdb
from common import KODKOD, print_table, run_process
from synthetic import write_runs

import kodkod

BARE = "import duckdb, sys; print(duckdb.connect(sys.argv[1], read_only=True).sql(sys.argv[2]).fetchall())"
QUERIES = [
    "FROM ert WHERE function = 8 AND dimension = 5 AND target = 1e-8",
    "FROM ert WHERE algorithm = 'A07'",
    "FROM ert WHERE target = 1e-8",
    "FROM ert_at(1e-8)",
    "FROM ert_at(3e-4)",
    "FROM instance_ert WHERE algorithm = 'A07' AND target = 1e-8",
    "FROM error_at(1000) WHERE algorithm = 'A07'",
    "FROM runs",
]


def measure(path, sql):
    with duckdb.connect(path, read_only=True) as connection:
        rows = len(connection.sql(sql).to_arrow_table())
        query = min(timeit.repeat(lambda: connection.sql(sql).to_arrow_table(), number=1, repeat=3))
    commands = ([KODKOD, "query"], [sys.executable, "-c", BARE])
    ours, bare = (min(run_process([*words, path, sql])[0] for _ in range(5 if rows < 1e5 else 1)) for words in commands)
    return f"`{sql}`", f"{rows:,}", query, ours, bare, ours / bare


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        archive = kodkod.open(Path(folder, "a.duckdb"))
        archive.ingest(write_runs(Path(folder, "runs"), 50, 105))
        header = ["SQL", "Rows", "Query (s)", "kodkod query (s)", "Bare script (s)", "Ratio"]
        print_table(header, (measure(archive.path, sql) for sql in QUERIES))
