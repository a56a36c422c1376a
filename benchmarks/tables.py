"""Time and memory of ingesting generated tables, at a usual size and at ten times that."""

import tempfile
from pathlib import Path

import duckdb
from common import KODKOD, print_table, run_process

ROWS = (100_000, 1_000_000)
WHO = "'A' || (i // 7200) AS algorithm, 'bbob' AS suite, 1 + i // 15 % 24 AS function, 2 + i // 360 % 20 AS dimension"
UNIFORM = "(hash(i) % 1000003 / 1000003)"

# Each query makes one row of the file from i.
QUERIES = {
    "hits.csv": f"{WHO}, i % 15 AS run, 1e-8 AS target, if(i % 3 = 0, NULL, 1 + i % 997) AS hit, 1000 AS evaluations",
    "final.parquet": f"{WHO}, i % 15 AS run, 1000 AS evaluations, {UNIFORM} AS error",
    "trajectories.csv": f"""'A' AS algorithm, 'bbob' AS suite, 1 + i // 100 % 24 AS function, 5 AS dimension,
        i // 100 AS run, 1 + i % 100 AS evaluations, {UNIFORM} * 10 ** (-(i % 100) / 10) AS error""",
    "ert.csv": f"{WHO}, 10 ** -(i % 15) AS target, 1 + 1000 * {UNIFORM} AS ert",
    "features.csv": f"""'bbob' AS suite, 1 + i // 64 % 24 AS function, 5 AS dimension, i // 1536 AS instance,
        'ic.f' || (i % 64) AS feature, {UNIFORM} AS value""",
    "nevergrad.csv": f"""{UNIFORM} AS loss, 100 AS elapsed_budget, i AS seed, 'f' || (i % 20) AS name,
        i // 20 % 2 = 0 AS rotation, 2 + i // 40 % 10 AS dimension, 100 AS budget,
        'A' || (i // 4000) AS optimizer_name""",
    "log.json": f"""'DE' AS "#optimizer", 's' AS "#session", 'Array' AS "#parametrization", i % 1000 AS "#num-tell",
        {UNIFORM} AS "#loss", [{UNIFORM}, 0.5, 0.25] AS "0", 1.0 AS "0#sigma" """,
}


def measure(name, rows):
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as connection:
        path = Path(folder, name)
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"COPY (SELECT {QUERIES[name]} FROM range({rows}) t(i)) TO $path", {"path": str(path)})
        return run_process([KODKOD, "ingest", Path(folder, "a.duckdb"), path])


def measure_many(files):
    """A folder of tables, each with two runs of five points."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tables").mkdir()
        for n in range(files):
            rows = (f"A{n // 24},bbob,{n % 24 + 1},5,{run},{10**k},{run / 7**k}\n" for run in (1, 2) for k in range(5))
            header = "algorithm,suite,function,dimension,run,evaluations,error\n"
            Path(folder, "tables", f"{n}.csv").write_text(header + "".join(rows))
        return run_process([KODKOD, "ingest", "a.duckdb", "tables"], folder)


if __name__ == "__main__":
    header = ["Table", *(f"{rows:,} rows, {unit}" for rows in ROWS for unit in ("s", "MB"))]
    print_table(header, [[name, *(x for rows in ROWS for x in measure(name, rows))] for name in QUERIES])
    print()
    print_table(["Small tables", "Seconds", "MB"], [[f"{n:,}", *measure_many(n)] for n in (100, 1000, 10_000)])
