"""The `flacco` features against pflacco and orivex, on one thread, each on the features the peer has.

    python benchmarks/features.py [--pflacco PYTHON] [--orivex PYTHON]

Each PYTHON is the interpreter of an environment that holds the peer; left out, one is made
(pflacco needs Python 3.11).
Every timing is the least CPU time over fresh samples, after a warm-up on a small one. Against pflacco,
kodkod computes all 64 features, which is more than pflacco has.
"""

import argparse
import json
import os
import subprocess
import sys
import time
import warnings

import numpy as np
from common import peer_python, print_table

DIMENSION = 10
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
ORIVEX_GROUPS = ["ela_distr", "ela_meta", "ic", "nbc"]


def kodkod(x, y, groups=None):
    from kodkod.analyses.landscape.sets import compute_features

    compute_features(x, y, "flacco", groups=groups)


def kodkod_on_orivex_groups(x, y):
    kodkod(x, y, ORIVEX_GROUPS)


def orivex(x, y):
    from orivex import LandscapeSample, compute

    sample = LandscapeSample(x, y, lower=[-5] * DIMENSION, upper=[5] * DIMENSION)
    compute(sample, [f"{group}.*" for group in ORIVEX_GROUPS], y_normalization=None)


def pflacco(x, y):
    import pandas as pd
    from pflacco import classical_ela_features as features

    groups = ("dispersion", "ela_distribution", "ela_level", "ela_meta", "information_content", "nbc", "pca")
    for group in groups:
        getattr(features, f"calculate_{group}")(pd.DataFrame(x), pd.Series(y))


def rastrigin_sample(n, seed):
    x = np.random.default_rng(seed).uniform(-5, 5, (n, DIMENSION))
    return x, (x**2 - 10 * np.cos(2 * np.pi * x)).sum(axis=1)


def measure_here(tool, n, repeats):
    """Print the seconds, and this process's peak memory in MB before and after."""
    import resource

    def peak():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)

    warnings.simplefilter("ignore")
    tool(*rastrigin_sample(300, 0))
    before, times = peak(), []
    for seed in range(1, repeats + 1):
        sample = rastrigin_sample(n, seed)
        start = time.process_time()
        tool(*sample)
        times.append(time.process_time() - start)
    print(json.dumps([min(times), before, peak()]))


def measure(python, tool, n, repeats):
    command = [python, __file__, "--measure", tool.__name__, str(n), str(repeats)]
    return json.loads(subprocess.check_output(command, env=os.environ | ONE_THREAD))


def comparison(n, python, peer, ours):
    theirs = measure(python, peer, n, 1 if peer is pflacco and n > 1000 else 5)[0]
    seconds = measure(sys.executable, ours, n, 5)[0]
    return n, peer.__name__, theirs * 1e3, seconds * 1e3, theirs / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pflacco", metavar="PYTHON")
    parser.add_argument("--orivex", metavar="PYTHON")
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        tool, n, repeats = options.measure
        measure_here(globals()[tool], int(n), int(repeats))
        return
    peers = [
        (options.pflacco or peer_python("pflacco", "pflacco==1.2.2", "setuptools"), pflacco, kodkod),
        (options.orivex or peer_python("orivex", "orivex==0.1.0"), orivex, kodkod_on_orivex_groups),
    ]
    rows = [comparison(n, *peer) for n in (1000, 8000) for peer in peers]
    print_table(["n", "peer", "peer, ms", "kodkod, ms", "ratio"], rows)
    print()
    rows = [(n, *measure(sys.executable, kodkod, n, 1)) for n in (8000, 40_000, 80_000)]
    print_table(["n", "all 64 features, s", "MB after the warm-up", "peak MB"], rows)


if __name__ == "__main__":
    main()
