"""Small made-up performance data."""

import numpy as np

from kodkod.analyses.selectors.cases import Cases, Performance, Runs

ALGORITHMS = ("quick", "slow", "special")


def performance_of(cells, dimension=1):
    """From cells[problem][algorithm] = [(length, hit), ...]."""
    rows = [(p, a, *run) for p, row in enumerate(cells) for a, runs in enumerate(row) for run in runs]
    problem, algorithm, length, hit = map(np.array, zip(*rows, strict=True))
    runs = Runs(problem, algorithm, length.astype(float), hit.astype(bool), np.ones(len(rows)))
    names = [f"A{n}" for n in range(len(cells[0]))]
    return Performance.from_runs(names, np.arange(len(cells)), np.full(len(cells), dimension), runs)


def made_up_runs(functions=range(1, 7), dimensions=(2, 3), runs=4):
    """(algorithm, function, dimension, length, hit): `quick` solves the odd functions, `slow` all but 4 and 6,
    and `special` only those two."""
    rng = np.random.default_rng(0)
    for function in functions:
        for dimension in dimensions:
            solves = {"quick": function % 2 == 1, "slow": function not in (4, 6), "special": function in (4, 6)}
            for algorithm, usual in zip(ALGORITHMS, (30, 3000, 500), strict=True):
                for _ in range(runs):
                    length = usual * rng.uniform(0.5, 2) if solves[algorithm] else 10_000
                    yield algorithm, function, dimension, int(length * dimension), solves[algorithm]


def made_up_cases(rows=None, instances=4):
    """Cases whose two features tell the functions apart."""
    names, function, dimension, length, hit = zip(*(rows or made_up_runs()), strict=True)
    problems, problem = np.unique(np.c_[function, dimension], axis=0, return_inverse=True)
    algorithm = np.array([ALGORITHMS.index(name) for name in names])
    runs = Runs(problem, algorithm, np.array(length, float), np.array(hit), np.ones(len(hit)))
    performance = Performance.from_runs(ALGORITHMS, *problems.T, runs)
    problem = np.repeat(np.arange(len(problems)), instances)
    function, dimension = problems[problem].T
    features = np.c_[function % 2, function] + np.random.default_rng(1).normal(0, 0.05, (len(problem), 2))
    return Cases(
        performance, problem, np.tile(np.arange(instances), len(problems)), 20 * dimension, features, ("a", "b")
    )


def write_runs(path, rows):
    lines = (
        f"{a},bbob,{f},{d},{n},1e-8,{length if hit else ''},{length}" for n, (a, f, d, length, hit) in enumerate(rows)
    )
    path.write_text("algorithm,suite,function,dimension,run,target,hit,evaluations\n" + "\n".join(lines) + "\n")
    return path
