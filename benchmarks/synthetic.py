"""Made-up runs on BBOB's 96 usual problems, as one Parquet table of trajectories per algorithm."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

POINTS = 25


def write_runs(folder, algorithms, runs_per_problem, dimensions=(2, 5, 10, 20)):
    """Each algorithm has its own speed and chance of success on each problem. Returns the files."""
    folder.mkdir(parents=True, exist_ok=True)
    function, place, run = np.indices((24, len(dimensions), runs_per_problem)).reshape(3, -1)
    dimension, progress = np.array(dimensions)[place], np.linspace(0, 1, POINTS)
    for algorithm in range(algorithms):
        random = np.random.default_rng(algorithm)
        length = dimension * 10 ** (random.uniform(2, 4.5, 24)[function] + random.normal(0, 0.2, len(run)))
        solved = random.random(len(run)) < random.uniform(-0.2, 1.5, 24)[function] - 0.1 * place
        final = np.where(solved, -8.2, random.uniform(-6, 1, len(run)))
        columns = {"function": function + 1, "dimension": dimension, "instance": run % 15 + 1, "run": run}
        table = {name: np.repeat(values, POINTS) for name, values in columns.items()} | {
            "evaluations": (1 + np.arange(POINTS) + length[:, None] * progress**2).astype(int).ravel(),
            "best_error": (10 ** (3 + (final[:, None] - 3) * progress)).ravel(),
        }
        table["length"] = np.repeat(table["evaluations"][POINTS - 1 :: POINTS], POINTS)
        names = {"algorithm": f"A{algorithm:02}", "suite": "bbob", "resolution": "improvements"}
        labels = {key: pa.repeat(name, len(run) * POINTS) for key, name in names.items()}
        pq.write_table(pa.table(labels | table), folder / f"A{algorithm:02}.parquet")
    return sorted(folder.iterdir())
