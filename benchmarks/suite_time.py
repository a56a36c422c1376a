"""`kodkod suite --method predictive` with its validation, and `compare` on its suite, as whole processes.

The target is 5 s for 20 of the 120 problems of the 242 published algorithms. The larger tables are noisy copies.
"""

import sys
import tempfile
from pathlib import Path

import duckdb
from common import DATA, print_table, run_process

import kodkod

PUBLISHED = DATA / "coco" / "published-ert-2009-2023.csv.gz"
COMMAND = [sys.executable, "-m", "kodkod"]


def timed(algorithms, problems):
    """So many times the published algorithms and problems."""
    with tempfile.TemporaryDirectory() as folder:
        duckdb.execute("SELECT setseed(0)")
        duckdb.execute(f"""COPY (
            SELECT algorithm || ' ' || a AS algorithm, 'copies' AS suite, function + 24 * p AS function, dimension,
                target, ert * if(a + p = 0, 1, 1 + random()) AS ert
            FROM '{PUBLISHED}', range({algorithms}) one(a), range({problems}) other(p) WHERE dimension < 40
        ) TO '{folder}/ert.csv'""")
        kodkod.open(Path(folder, "a.duckdb")).ingest(Path(folder, "ert.csv"))
        choose = [*COMMAND, "suite", "a.duckdb", "--method", "predictive"]
        by_accuracy, _ = run_process(choose, folder)
        of_20, megabytes = run_process([*choose, "--size", 20], folder)
        placing, _ = run_process([*COMMAND, "compare", "a.duckdb", "--selection", "suite"], folder)
    return 242 * algorithms, 120 * problems, of_20, megabytes, by_accuracy, placing


if __name__ == "__main__":
    header = ["algorithms", "problems", "--size 20 (s)", "MB", "by accuracy (s)", "compare (s)"]
    print_table(header, (timed(*times) for times in ((1, 1), (10, 1), (1, 10))))
