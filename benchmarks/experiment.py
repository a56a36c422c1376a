"""From nothing to an ERT table: one BBOB experiment with minionpy's DE, against coco-experiment and cocopp.

Both sides restart DE until 1e-8 or the budget, on 24 functions with 15 instances. COCO's side runs once in one process,
as its example does, and once as two batches side by side. cocopp only computes ERT, and draws nothing.
"""

import sys
import tempfile

from common import KODKOD, OFFLINE, peer_python, print_table, run_process

EXPERIMENT = """
import sys, cocoex, minionpy
dimensions, per_dimension, batch, batches = sys.argv[1], *map(int, sys.argv[2:])
observer = cocoex.Observer("bbob", f"result_folder: batch{batch} algorithm_name: DE")
for problem in cocoex.Suite("bbob", "instances: 1-15", f"dimensions: {dimensions}"):
    if problem.id_function % batches != batch:
        continue
    problem.observe_with(observer)
    budget, bounds = per_dimension * problem.dimension, [(-5, 5)] * problem.dimension
    while not problem.final_target_hit and problem.evaluations < budget:
        minionpy.Minimizer(
            lambda points: [problem(x) for x in points], bounds, algo="DE", maxevals=budget - problem.evaluations,
            callback=lambda result: problem.final_target_hit, seed=problem.index + problem.evaluations,
        ).optimize()
"""
COCO = f"""
import subprocess, sys, warnings
batches = int(sys.argv[3])
words = [sys.executable, "-c", {EXPERIMENT!r}, *sys.argv[1:3]]
for process in [subprocess.Popen([*words, str(batch), str(batches)]) for batch in range(batches)]:
    assert process.wait() == 0
{OFFLINE}
warnings.simplefilter("ignore")
import cocopp
targets = [10 ** (k / 5) for k in range(10, -41, -1)]
with open("ert.csv", "w") as table:
    for cell in cocopp.load("exdata"):
        for target, ert in zip(targets, cell.detERT(targets)):
            print(cell.algId, cell.funcId, cell.dim, target, ert, sep=",", file=table)
"""


def ours(dimensions, per_dimension):
    problems = ["--suite", "bbob", "--dimensions", dimensions, "--instances", "1-15", "--budget", f"{per_dimension}d"]
    with tempfile.TemporaryDirectory() as folder:
        run, _ = run_process([KODKOD, "run", "a.duckdb", *problems, "--algorithms", "minion:DE", "--jobs", 2], folder)
        query, _ = run_process([KODKOD, "query", "a.duckdb", "FROM ert", "-o", "ert.csv"], folder)
    return run + query


def theirs(dimensions, per_dimension, batches):
    python = peer_python("coco-experiment", "coco-experiment==2.8.2", "cocopp==2.9.1", "six", "minionpy==1.9.1")
    with tempfile.TemporaryDirectory() as folder:
        return run_process([python, "-c", COCO, dimensions, per_dimension, batches], folder)[0]


def rows(sizes):
    for size in sizes:
        own, one, two = ours(*size), theirs(*size, 1), theirs(*size, 2)
        yield size[0], f"{size[1]}d", own, one, one / own, two, two / own


if __name__ == "__main__":
    header = ["dimensions", "budget", "kodkod (s)", "COCO (s)", "ratio", "COCO, two batches (s)", "ratio"]
    print_table(header, rows([(sys.argv[1], int(sys.argv[2]))] if sys.argv[1:] else [("2,3,5,10", 1000), ("40", 200)]))
