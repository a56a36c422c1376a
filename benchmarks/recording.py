"""What recording costs: a bare Nevergrad loop beside the same loop under `record`, storing included.

The two loops make the same evaluations from the same seed. They take turns, 100 evaluations at a time, so that a
change in the machine's speed meets both. Figures are CPU times, for an archive that exists already.
"""

import gc
import tempfile
import time
from pathlib import Path

import ioh
import nevergrad as ng
from common import print_table

import kodkod

DIMENSION, BUDGET, TURN = 10, 10_000, 100


def make_optimizer(name):
    space = ng.p.Array(shape=(DIMENSION,), lower=-5, upper=5)
    space.random_state.seed(1)
    return ng.optimizers.registry[name](space, budget=BUDGET)


def turn(optimizer, objective):
    started = time.process_time()
    for _ in range(TURN):
        candidate = optimizer.ask()
        optimizer.tell(candidate, objective(candidate.value))
    return time.process_time() - started


def measure(name, archive):
    """Seconds of the bare loop, of the recorded loop, and of opening the archive and storing the run."""
    problem, optimizers = ioh.get_problem(15, 1, DIMENSION), [make_optimizer(name) for _ in range(2)]
    for _ in range(3):  # imports that the first loop alone would pay for
        turn(make_optimizer(name), problem)
    seconds = [0.0, 0.0]
    started = time.process_time()
    with archive.record(name, "bbob", function=15, dimension=DIMENSION, budget=BUDGET) as f:
        gc.disable()  # a collection would charge one loop for the objects of both
        for number in range(BUDGET // TURN):
            for side in (0, 1) if number % 2 else (1, 0):
                seconds[side] += turn(optimizers[side], (problem, f)[side])
    storing = time.process_time() - started - sum(seconds)
    gc.enable()
    return *seconds, storing


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        archive = kodkod.open(Path(folder, "a.duckdb"))
        with archive.record("first", "bbob", function=1, dimension=2) as f:
            f([0, 0])
        for name in ("DE", "RealSpacePSO", "OldCMA"):
            bare, recorded, storing = measure(name, archive)
            overheads = (f"{seconds / bare - 1:+.1%}" for seconds in (recorded, recorded + storing))
            rows.append([name, BUDGET, bare, recorded, storing, *overheads])
    header = ["optimiser", "evaluations", "bare (s)", "recorded (s)", "storing (s)", "overhead", "with storing"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
