"""Time and peak memory of choosing a suite: python benchmarks/suite_graphs.py [INSTANCES]

Each case runs in a process of its own. The peer is networkx on a stored graph, at a fifth of the
instances, since its memory grows with the edges.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import networkx as nx
import numpy as np
from common import print_table

from kodkod.analyses.suites.methods import choose_suites
from kodkod.analyses.suites.space import Space

DENSE, SPARSE = {"threshold": -0.3}, {"threshold": 0.9}


def space_of(instances):
    """63 features that vary along 12 hidden directions, as landscape features roughly do."""
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(instances, 12)) @ rng.normal(size=(12, 63))
    return Space(hidden + rng.normal(size=hidden.shape))


def run_case(instances, method, options):
    start = time.process_time()
    space = space_of(instances)
    if method == "stored networkx":
        graph = nx.empty_graph(instances)
        graph.add_edges_from(space.edges(**options).tolist())
        size = len(nx.maximal_independent_set(graph, seed=0))
    else:
        size = len(choose_suites(space, method, **options).suites[0].members)
    seconds = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    edges = f"{space.edge_count(**options):,}" if "threshold" in options else ""
    return [f"{instances:,}", method, " ".join(f"{k} {v}" for k, v in options.items()), edges, size, seconds, megabytes]


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 10_000
    cases = [(count // 5, method, DENSE) for method in ("stored networkx", "independent")]
    cases += [(count, m, o) for m in ("dominating", "independent") for o in (DENSE, SPARSE, {"size": 100})]
    cases += [(count, "clusters", {})]
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        rows = [pool.submit(run_case, *case).result() for case in cases]
    print_table(["Instances", "Method", "Option", "Edges", "Chosen", "CPU s", "Peak MB"], rows)
