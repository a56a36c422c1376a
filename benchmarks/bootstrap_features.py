"""Bootstrapped `core` features against a loop of numpy.linalg.lstsq and a compiled entropy, on one thread.

    python benchmarks/bootstrap_features.py

The instances are BBOB's 24 functions x 15, on 100 D points. Times are the least CPU time per feature vector.
Values are compared where y has no ties of its own, since the loop's quickselect orders those arbitrarily.
"""

import argparse
import time

import ioh
import numpy as np
from common import print_table
from numba import njit
from scipy.stats import qmc
from threadpoolctl import threadpool_limits

from kodkod.analyses.landscape.resampling import resample_indices, resampled_features

ROUNDS = 3


@njit
def select(keys, rows, start, stop, rank):
    """Quickselect: put the row of that rank in its place, the smaller ones before it."""
    low, high = start, stop - 1
    while low < high:
        pivot, i, j = keys[rows[rank]], low, high
        while i <= j:
            while keys[rows[i]] < pivot:
                i += 1
            while keys[rows[j]] > pivot:
                j -= 1
            if i <= j:
                rows[i], rows[j] = rows[j], rows[i]
                i, j = i + 1, j - 1
        low, high = (i if j < rank else low), (j if rank < i else high)


@njit
def cell_entropy(columns, rows, start, stop, low, high, depth, least_depth):
    m, column, middle = stop - start, depth % len(columns), (start + stop) // 2
    keys, lo, hi = columns[column], low[column], high[column]
    select(keys, rows, start, stop, middle)
    median = keys[rows[middle]]
    if m % 2 == 0:
        below = lo
        for position in range(start, middle):
            below = max(below, keys[rows[position]])
        median = (below + median) / 2
    if m == 1 or (depth >= least_depth and hi > lo and abs(m**0.5 * (2 * median - lo - hi) / (hi - lo)) < 1.96):
        volume = 1.0
        for side in range(len(columns)):
            volume *= high[side] - low[side]
        return m / len(rows) * np.log(volume * len(rows) / m) if volume > 0 else 0.0
    high[column] = median
    total = cell_entropy(columns, rows, start, middle, low, high, depth + 1, least_depth)
    low[column], high[column] = median, hi
    total += cell_entropy(columns, rows, middle, stop, low, high, depth + 1, least_depth)
    low[column] = lo
    return total


def entropy(*columns):
    table, n = np.array(columns), len(columns[0])
    least_depth = int(np.ceil(np.log2(n) / 2))
    return cell_entropy(table, np.arange(n), 0, n, table.min(axis=1), table.max(axis=1), 0, least_depth)


def fit(terms, y):
    matrix = np.column_stack([np.ones(len(y)), *terms])
    coefficients = np.linalg.lstsq(matrix, y)[0]
    n, p = matrix.shape
    return 1 - np.mean((y - matrix @ coefficients) ** 2) / y.var() * (n - 1) / (n - p), coefficients


def plain_core(x, y):
    dimension, centred, k = x.shape[1], y - y.mean(), entropy(y)
    first, second = np.triu_indices(dimension, 1)
    r2, coefficients = fit([x, x**2], y)
    squared = np.abs(coefficients[-dimension:])
    return [
        dimension,
        fit([x, x[:, first] * x[:, second]], y)[0],
        r2,
        squared.min() / squared.max(),
        ((entropy(*x.T) + entropy(*x.T[::-1])) / 2 + k - entropy(y, *x.T)) / k,
        np.mean([(entropy(variable) + k - entropy(y, variable)) / k for variable in x.T]),
        np.mean(centred**3) / y.var() ** 1.5,
        np.mean(centred**4) / y.var() ** 2,
        k,
    ]


def compare(dimension, resamples):
    """Seconds per vector, ours and the loop's, and the share of the loop's values that ours equal."""
    x = qmc.LatinHypercube(dimension, rng=dimension).random(100 * dimension) * 10 - 5
    y = np.array([ioh.get_problem(f, i, dimension)(x) for f in range(1, 25) for i in range(1, 16)])
    resampled_features(x, y[0], seed=1, resamples=[0]), plain_core(x, y[0])  # compiles both

    rows, some = resample_indices(len(x), 1, 0), slice(None, None, dimension)
    our_time = plain_time = np.inf
    for _ in range(ROUNDS):
        start = time.process_time()
        ours = resampled_features(x, y, seed=1, resamples=range(resamples))
        our_time = min(our_time, (time.process_time() - start) / (resamples * len(y)))
        start = time.process_time()
        plain = np.array([plain_core(x[rows], values[rows]) for values in y[some]])
        plain_time = min(plain_time, (time.process_time() - start) / len(plain))
    untied = np.diff(np.sort(y[some])).all(axis=1, keepdims=True)
    defined = ~np.isnan(ours[0, some]) & untied
    return our_time, plain_time, np.isclose(ours[0, some], plain, rtol=1e-6, atol=1e-9)[defined].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--resamples", type=int, default=25)
    resamples = parser.parse_args().resamples
    results = {dimension: compare(dimension, resamples) for dimension in (2, 5, 10, 20)}
    rows = [(d, ours * 1e6, plain * 1e6, plain / ours, f"{equal:.2%}") for d, (ours, plain, equal) in results.items()]
    print_table(["D", "kodkod, µs", "plain loop, µs", "ratio", "values equal"], rows)
    ours, plain, _ = np.sum(list(results.values()), axis=0) * 360 * 2000
    print(f"\nAt these rates, 1,440 instances x 2,000 resamples take {ours:.0f} s: {plain / ours:.0f} times as fast.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
