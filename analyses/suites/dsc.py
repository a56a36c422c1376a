"""Ranks of algorithms on each problem, from the final results of their runs."""

import math

import numpy as np

from ...errors import KodkodError
from ..data.ranks import average_ranks
from .two_sample import TESTS, Samples, run_counts

# Stands in for an infinite result in a mean, so that fewer such runs still rank better.
HUGE = 1e300


def pair_level(algorithms: int, alpha: float) -> float:
    """The level of each pairwise test, after Bonferroni's correction."""
    return alpha / math.comb(algorithms, 2)


def can_differ(counts: np.ndarray, alpha: float) -> np.ndarray:
    """For each problem, whether every pair has runs enough for even the clearest difference to count.

    Two samples that do not overlap have the least possible p-value, 2 / C(n1 + n2, n1).
    """
    level = pair_level(counts.shape[1], alpha)
    fewest, where = np.unique(np.sort(counts, axis=1)[:, :2], axis=0, return_inverse=True)
    return np.array([2 / math.comb(a + b, a) < level and a > 1 for a, b in fewest.tolist()])[where.ravel()]


def runs_needed(algorithms: int, alpha: float) -> int:
    """The fewest runs of each algorithm that satisfy `can_differ`."""
    runs = 2
    while not can_differ(np.full((1, algorithms), runs), alpha)[0]:
        runs += 1
    return runs


def means(samples: Samples) -> np.ndarray:
    """Mean results by problem and algorithm, summed exactly so that the order of runs cannot break a tie."""
    counts = run_counts(samples)
    values = np.concatenate([np.concatenate(problem) for problem in samples]).clip(-HUGE, HUGE)
    if not counts.all() or np.isnan(values).any():
        raise KodkodError("Every algorithm needs runs on every problem, and none may be NaN.")
    cells, ends = values.data, counts.cumsum().tolist()
    sums = [math.fsum(cells[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
    return np.reshape(sums, counts.shape) / counts


def mean_ranks(samples: Samples) -> np.ndarray:
    """Rank the algorithms on each problem by their mean result, least first."""
    return average_ranks(means(samples))


def dsc_ranks(samples: Samples, alpha: float = 0.05, test: str = "ks") -> np.ndarray:
    """Deep Statistical Comparison ranks (Eftimov, Korošec and Koroušić Seljak 2017), least result first.

    `samples[problem][algorithm]` holds the runs' results; their numbers may differ. Two algorithms are
    the same on a problem unless `test` ("ks" or "ad") tells them apart at `pair_level`. Where sameness is
    transitive, its groups are ordered by their members' average mean, and each member gets the average
    of its group's positions. Elsewhere the algorithms are ranked by mean.

    >>> runs = np.arange(10.0)
    >>> dsc_ranks([[runs + 100, runs, runs + 1]])
    array([[3. , 1.5, 1.5]])
    """
    return dsc_ranking(samples, alpha, test)[0]


def dsc_ranking(samples: Samples, alpha: float, test: str) -> tuple[np.ndarray, np.ndarray]:
    """The ranks, and whether each problem fell back to means."""
    if test not in TESTS:
        raise KodkodError(f"There is no two-sample test {test!r}. Choose from {', '.join(TESTS)}.")
    scores = means(samples)
    same = TESTS[test](samples, pair_level(scores.shape[1], alpha))
    group = same.argmax(axis=2)
    transitive = (same == (group[:, :, None] == group[:, None, :])).all(axis=(1, 2))
    cell = group + scores.shape[1] * np.arange(len(scores))[:, None]
    group_scores = np.bincount(cell.ravel(), scores.ravel())[cell] / same.sum(axis=2)
    return average_ranks(np.where(transitive[:, None], group_scores, scores)), ~transitive
