"""What recording costs, in CPU time: beside ioh with its own logger, and within a Nevergrad loop.

Two sides make the same evaluations and take turns, so that a change in the machine's speed meets both. The first table
is of the calls alone, on all 24 BBOB functions and on the cheapest; the second includes storing the run.
"""

import gc
import tempfile
import time
from pathlib import Path

import ioh
import nevergrad as ng
import numpy as np
from common import print_table

import kodkod

DIMENSION, BUDGET, TURN = 10, 10_000, 100


def calls(objective, arguments):
    started = time.process_time()
    for argument in arguments:
        objective(argument)
    return time.process_time() - started


def beside_ioh(archive, folder, dimension):
    """Rows for single points and for populations. Each side's figure is the median of its turns."""
    sizes, seconds = (1, 10, 100), {}
    rng = np.random.default_rng(0)
    for function in range(1, 25):
        problem, logger = ioh.get_problem(function, 1, dimension), ioh.logger.Analyzer(root=folder)
        problem.attach_logger(logger)
        with archive.record("calls", "bbob", function=function, dimension=dimension, budget=10**8) as f:
            for size in sizes:
                turns = rng.uniform(-5, 5, (15, 1000 // size, size, dimension))
                arguments = [list(points[:, 0] if size == 1 else points) for points in turns]
                seconds[size, function] = np.median([[calls(problem, a), calls(f, a)] for a in arguments], axis=0)
        logger.close()
    for size in sizes:
        theirs, ours = np.mean([seconds[size, function] for function in range(1, 25)], axis=0) * 1000
        yield dimension, size, theirs, ours, ours / theirs, seconds[size, 1][1] / seconds[size, 1][0]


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
        header = ["D", "points a call", "ioh with logger (µs)", "kodkod (µs)", "ratio", "on the sphere"]
        print_table(header, (row for dimension in (2, 10, 40) for row in beside_ioh(archive, folder, dimension)))
        print()
        for name in ("DE", "RealSpacePSO", "OldCMA"):
            bare, recorded, storing = measure(name, archive)
            overheads = (f"{seconds / bare - 1:+.1%}" for seconds in (recorded, recorded + storing))
            rows.append([name, BUDGET, bare, recorded, storing, *overheads])
    header = ["optimiser", "evaluations", "bare (s)", "recorded (s)", "storing (s)", "overhead", "with storing"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
