"""The `flacco` features against pflacco and orivex, on one thread, each on the features the peer has.

    python benchmarks/features.py --pflacco PYTHON --orivex PYTHON [--memory]

Each PYTHON is the interpreter of an environment that holds the peer (pflacco needs Python 3.11).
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


def compare(peers):
    print("| n | peer | peer, ms | kodkod, ms | ratio |\n|---|---|---|---|---|")
    for n in (1000, 8000):
        for python, peer, ours in peers:
            theirs = measure(python, peer, n, 1 if peer is pflacco and n > 1000 else 5)[0]
            seconds = measure(sys.executable, ours, n, 5)[0]
            times = f"{theirs * 1e3:,.0f} | {seconds * 1e3:.1f}"
            print(f"| {n} | {peer.__name__} | {times} | {theirs / seconds:.1f} |")


def memory():
    print("\n| n | all 64, s | peak of the process, MB | of which libraries, MB |\n|---|---|---|---|")
    for n in (8000, 40_000, 80_000):
        seconds, before, peak = measure(sys.executable, kodkod, n, 1)
        print(f"| {n} | {seconds:.2f} | {peak:.0f} | {before:.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pflacco", metavar="PYTHON")
    parser.add_argument("--orivex", metavar="PYTHON")
    parser.add_argument("--memory", action="store_true", help="also measure memory, up to 80,000 points")
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        tool, n, repeats = options.measure
        measure_here(globals()[tool], int(n), int(repeats))
        return
    peers = [(options.pflacco, pflacco, kodkod), (options.orivex, orivex, kodkod_on_orivex_groups)]
    compare([peer for peer in peers if peer[0]])
    if options.memory:
        memory()


if __name__ == "__main__":
    main()
