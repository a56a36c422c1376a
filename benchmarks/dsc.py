"""Deep Statistical Comparison beside a loop over scipy.stats.ks_2samp: python benchmarks/dsc.py [PROBLEMS]"""

import sys
import time
import warnings
from itertools import combinations

import numpy as np
from common import print_table
from scipy.stats import ks_2samp, rankdata

from kodkod.analyses.suites.dsc import dsc_ranks

ALGORITHMS, RUNS = 12, 51


def looped_ranks(problem):
    same = np.eye(ALGORITHMS, dtype=bool)
    pairs = list(combinations(range(ALGORITHMS), 2))
    for i, j in pairs:
        same[i, j] = same[j, i] = ks_2samp(problem[i], problem[j]).pvalue >= 0.05 / len(pairs)
    means = np.array([runs.mean() for runs in problem])
    if np.array_equal(same @ same, same):
        means = np.array([means[group].mean() for group in same])
    return rankdata([float(f"{mean:.13g}") for mean in means])


def errors(problems, fewest_runs):
    """Log-normal errors clipped at 1e-8: ties, clear groups and overlapping chains all occur."""
    rng = np.random.default_rng(0)

    def runs(step):
        count = rng.integers(fewest_runs, RUNS + 1)
        return np.maximum(10 ** rng.normal(-9 + step * rng.integers(4), 1, count), 1e-8)

    return [[runs(step) for _ in range(ALGORITHMS)] for step in rng.choice([0.5, 1, 3], problems)]


def timed(function):
    start = time.process_time()
    return function(), time.process_time() - start


def row(fewest_runs, problems):
    samples = errors(problems, fewest_runs)
    ours, our_time = timed(lambda: dsc_ranks(samples))
    theirs, their_time = timed(lambda: [looped_ranks(problem) for problem in samples])
    assert np.array_equal(ours, theirs)
    runs = RUNS if fewest_runs == RUNS else f"{fewest_runs} to {RUNS}"
    return [f"{ALGORITHMS} algorithms, {problems:,} problems, {runs} runs", our_time, their_time, their_time / our_time]


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)
    problems = int(sys.argv[1]) if sys.argv[1:] else 1000
    header = ["DSC, with equal ranks", "kodkod (CPU s)", "SciPy loop (CPU s)", "Ratio"]
    print_table(header, [row(fewest_runs, problems) for fewest_runs in (RUNS, 25)])
