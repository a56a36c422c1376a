"""What recording costs: a bare Nevergrad loop beside the same loop under `record`, storing included.

The two loops make the same evaluations from the same seed. Each figure is the least CPU time of two turns.
"""

import tempfile
import time
from pathlib import Path

import ioh
import nevergrad as ng
from common import print_table

import kodkod

DIMENSION, BUDGET, TURNS = 10, 10_000, 2


def loop(name, objective):
    space = ng.p.Array(shape=(DIMENSION,), lower=-5, upper=5)
    space.random_state.seed(1)
    optimizer = ng.optimizers.registry[name](space, budget=BUDGET)
    for _ in range(BUDGET):
        candidate = optimizer.ask()
        optimizer.tell(candidate, objective(candidate.value))


def bare(name, archive):
    loop(name, ioh.get_problem(15, 1, DIMENSION))


def recorded(name, archive):
    with archive.record(name, "bbob", function=15, dimension=DIMENSION, budget=BUDGET) as f:
        loop(name, f)


def seconds(job, *arguments):
    started = time.process_time()
    job(*arguments)
    return time.process_time() - started


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        archive = kodkod.open(Path(folder, "a.duckdb"))
        for name in ("DE", "RealSpacePSO", "OldCMA"):
            turns = [[seconds(job, name, archive) for job in (bare, recorded)] for _ in range(TURNS)]
            without, with_it = map(min, zip(*turns, strict=True))
            rows.append([name, BUDGET, without, with_it, f"{with_it / without - 1:+.1%}"])
    print_table(["optimiser", "evaluations", "bare (s)", "recorded and stored (s)", "overhead"], rows)


if __name__ == "__main__":
    main()
