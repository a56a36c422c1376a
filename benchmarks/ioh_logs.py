"""From IOHprofiler logs to an ERT table, whole process, against iohinspector.

iohinspector reads folders only, so it is spared the unzipping.
"""

import tempfile
import zipfile
from pathlib import Path

import ioh
import numpy as np
from common import DATA, KODKOD, peer_python, print_table, run_process

INSPECTOR = """
import sys, iohinspector
manager = iohinspector.DataManager()
manager.add_folder(sys.argv[1])
data = manager.load(monotonic=True, include_meta_data=True)
cells = ['algorithm_name', 'function_id', 'dimension']
iohinspector.metrics.aggregate_running_time(data, free_vars=cells, f_min=1e-8, f_max=1e2).to_csv('ert.csv')
"""


def write_log(folder):
    """28,800 runs of random walks towards the optimum, logged by IOHexperimenter."""
    random = np.random.default_rng(0)
    for algorithm in range(4):
        logger = ioh.logger.Analyzer(root=str(folder), folder_name=f"A{algorithm}", algorithm_name=f"A{algorithm}")
        for function, dimension, instance in np.ndindex(24, 2, 15):
            problem = ioh.get_problem(function + 1, instance + 1, (2, 5)[dimension])
            problem.attach_logger(logger)
            for _ in range(10):
                steps = np.logspace(0.5, -2 - algorithm, 150)[:, None] * random.normal(
                    size=(150, len(problem.optimum.x))
                )
                problem((problem.optimum.x + steps).tolist())
                problem.reset()
            problem.detach_logger()
        logger.close()


def compare(name, ours, theirs):
    def kodkod():
        with tempfile.TemporaryDirectory() as folder:
            ingest = run_process([KODKOD, "ingest", "a.duckdb", ours], folder)
            query = run_process([KODKOD, "query", "a.duckdb", "FROM ert", "-o", "ert.csv"], folder)
        return ingest[0] + query[0], max(ingest[1], query[1])

    python = peer_python("iohinspector", "iohinspector")
    seconds, memory = min(kodkod() for _ in range(3))
    peer, peer_memory = min(run_process([python, "-c", INSPECTOR, theirs], theirs.parent) for _ in range(2))
    return name, seconds, peer, peer / seconds, memory, peer_memory


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        published, unzipped, large = DATA / "ioh/new/MABBOB_Baselines.zip", Path(scratch, "zip"), Path(scratch, "large")
        zipfile.ZipFile(published).extractall(unzipped)
        write_log(large)
        rows = [compare(published.name, published, unzipped), compare("28,800 generated runs", large, large)]
    print_table(["Logs", "kodkod (s)", "iohinspector (s)", "Ratio", "kodkod (MB)", "iohinspector (MB)"], rows)
