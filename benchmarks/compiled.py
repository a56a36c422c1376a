"""`kodkod run` with minionpy's optimisers: beside the bare library, and at the pace of SELECTOR's experiment.

CEC 2015 is read from the real data, so nothing is downloaded.
"""

import sys
import tempfile
from pathlib import Path

from common import DATA, KODKOD, print_table, run_process

import kodkod

BARE = """
import sys, minionpy
dimension, budget, runs = map(int, sys.argv[1:])
evaluations = 0
for function in (1, *range(3, 31)):
    problem = minionpy.CEC2017Functions(function, dimension)
    for seed in range(runs):
        stop = lambda result: result.fun - problem.f_opt <= 1e-8
        found = minionpy.Minimizer(problem, problem.bounds, algo="jSO", maxevals=budget, callback=stop, seed=seed)
        evaluations += found.optimize().nfev
print(evaluations, file=open("evaluations", "w"))
"""
# Each suite, with the number of instances that SELECTOR takes of a function.
SELECTOR = (("bbob", 5), ("cec2013", 1), ("cec2014", 1), ("cec2015", 1), ("cec2017", 1))
CEC2015 = {"KODKOD_CEC2015": str(DATA / "reference" / "cec2015" / "input_data_D10_D30.tar.xz")}


def spent(folder):
    return kodkod.open(Path(folder, "a.duckdb")).query("SELECT sum(evaluations)::BIGINT FROM runs")[0][0].as_py()


def beside_the_library(dimension, budget, runs):
    """Whole processes on one core. kodkod restarts a run that converges early, so it may spend more evaluations."""
    with tempfile.TemporaryDirectory() as folder:
        bare, _ = run_process([sys.executable, "-c", BARE, dimension, budget, runs], folder)
        options = ["--dimensions", dimension, "--budget", budget, "--runs", runs, "--jobs", 1]
        ours, _ = run_process(
            [KODKOD, "run", "a.duckdb", "--suite", "cec2017", "--algorithms", "minion:jSO", *options], folder
        )
        theirs, own = int(Path(folder, "evaluations").read_text()), spent(folder)
    return dimension, budget, runs, bare, ours, ours / bare, (ours / own) / (bare / theirs)


def selector_pace():
    """One run of each algorithm on one instance of each function, its seconds scaled to 30 runs on all."""
    minutes = 0.0
    for suite, instances in SELECTOR:
        with tempfile.TemporaryDirectory() as folder:
            problems = ["--suite", suite, "--dimensions", 10, "--instances", 1, "--budget", 100_000]
            algorithms = ["--algorithms", "minion:DE,minion:PSO,minion:CMAES", "--jobs", 2]
            run_process([KODKOD, "run", "a.duckdb", *problems, *algorithms], folder, CEC2015)
            archive = kodkod.open(Path(folder, "a.duckdb"))
            seconds = archive.query("SELECT sum(seconds) FROM runs")[0][0].as_py()
            minutes += (share := seconds * instances * 30 / 2 / 60)
            yield suite, float(spent(folder)), seconds / spent(folder) * 1e6, share
    yield "all", "", "", minutes


if __name__ == "__main__":
    header = ["D", "budget", "runs", "bare jSO (s)", "kodkod run (s)", "ratio", "per evaluation"]
    print_table(header, (beside_the_library(*size) for size in ((10, 100_000, 2), (50, 20_000, 1))))
    print()
    print_table(["suite", "evaluations", "µs each", "SELECTOR on two cores (min)"], selector_pace())
