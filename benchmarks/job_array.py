"""A job array: what storing a recorded run costs, and merging the archives of many jobs.

python benchmarks/job_array.py [JOBS]     (1000 by default, which take 2.6 GB in the temporary folder)
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import joblib
from common import KODKOD, print_table, run_process

import kodkod

DIMENSIONS = (2, 40)


def record(path, seed, dimension):
    """Seconds for a whole `record` block, in which the evaluations take next to none."""
    started = time.perf_counter()
    with kodkod.open(path).record("random", "bbob", function=seed % 24 + 1, dimension=dimension, seed=seed) as f:
        f(f.rng.uniform(-5, 5, (100, dimension)))
    return time.perf_counter() - started


def job(folder, number):
    """Every tenth job records three runs, the others one."""
    for run in range(1 if number % 10 else 3):
        record(folder / f"{number}.duckdb", 3 * number + run, DIMENSIONS[number % 2])


def rows(folder, jobs):
    for dimension in DIMENSIONS:
        seconds = [record(folder / f"{dimension}.duckdb", seed, dimension) for seed in range(50)]
        yield f"store a recorded run in {dimension} dimensions", statistics.median(seconds), ""
    (folder / "jobs").mkdir()
    joblib.Parallel(2)(joblib.delayed(job)(folder / "jobs", number) for number in range(jobs))
    yield "merge one job, whole process", *run_process([KODKOD, "merge", "one.duckdb", "jobs/1.duckdb"], folder)
    yield f"merge {jobs:,} jobs, whole process", *run_process([KODKOD, "merge", "all.duckdb", "jobs"], folder)
    merged = kodkod.open(folder / "all.duckdb")
    assert len(merged.query("SELECT run_id FROM runs")) == jobs + 2 * len(range(0, jobs, 10)) and not merged.check()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["", "seconds", "peak MB"], rows(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 1000))
