"""As many COCO data sets as the official archive has, and of about their size, in one command.

python benchmarks/coco_many.py [COUNT]     (250 by default, which take 3 GB in the temporary folder)

coco-experiment writes two, and the others are copies of those under other algorithm names.
"""

import gzip
import sys
import tarfile
import tempfile
from pathlib import Path

from common import KODKOD, peer_python, print_table, run_process

import kodkod

DISTINCT, RUNS = 2, 24 * 6 * 20
# A (1+1)-ES with the one-fifth rule. Its runs are short, so it logs densely, and on 20 instances, to reach the size.
EXPERIMENT = """
import sys, cocoex, numpy as np
random = np.random.default_rng(int(sys.argv[1]))
triggers = ",".join(map(str, range(1, 50)))
options = f"result_folder: {sys.argv[1]} algorithm_name: NAME base_evaluation_triggers: {triggers}"
observer = cocoex.Observer("bbob", options)
for problem in cocoex.Suite("bbob", "instances: 1-20", ""):
    problem.observe_with(observer)
    x, best, sigma = problem.initial_solution, np.inf, 2.0
    for step in random.normal(size=(400 * problem.dimension, problem.dimension)):
        if (value := problem(point := x + sigma * step)) < best:
            x, best, sigma = point, value, sigma * 1.4
        else:
            sigma *= 1.4**-0.25
        if problem.final_target_hit:
            break
"""


def entry(name, data):
    header = tarfile.TarInfo(name)
    header.size = len(data)
    return header.tobuf() + data + bytes(-len(data) % tarfile.BLOCKSIZE)


def write_data_sets(folder, count):
    """Only the .info files name the algorithm, so the rest is compressed once: gzip streams may be joined."""
    (folder / "sets").mkdir()
    for seed in range(DISTINCT):
        run_process([peer_python("cocoex", "coco-experiment==2.8.2"), "-c", EXPERIMENT, seed], folder)
        logs = folder / "exdata" / str(seed)
        data = b"".join(entry(str(path.relative_to(logs)), path.read_bytes()) for path in sorted(logs.glob("*/*")))
        ending = gzip.compress(data + bytes(2 * tarfile.BLOCKSIZE), 6)
        for number in range(seed, count, DISTINCT):
            name = f"ES{number:03}"
            index = [entry(p.name, p.read_bytes().replace(b"NAME", name.encode())) for p in logs.glob("*.info")]
            (folder / "sets" / f"{name}.tgz").write_bytes(gzip.compress(b"".join(index)) + ending)


def rows(folder, count):
    write_data_sets(folder, count)
    packed = sum(path.stat().st_size for path in (folder / "sets").iterdir()) / count / 1e6
    seconds, memory = run_process([KODKOD, "ingest", "a.duckdb", "sets"], folder)
    archive = kodkod.open(folder / "a.duckdb")
    assert len(archive.query("SELECT run_id FROM runs")) == count * RUNS
    yield count, packed, f"{count * RUNS:,}", seconds, memory, archive.path.stat().st_size / 1e6


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header = ["Data sets", "MB each, packed", "Runs", "Seconds", "Peak MB", "Archive MB"]
        print_table(header, rows(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 250))
