"""Two-sample tests between all pairs of algorithms on many problems at once.

Each test takes `samples[problem][algorithm]`, an array of runs, and a level. It returns, for each problem,
the symmetric matrix that is True where a pair's p-value is at least the level.
"""

import math
import warnings
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

Samples = Sequence[Sequence[np.ndarray]] | np.ndarray


def run_counts(samples: Samples) -> np.ndarray:
    """The number of runs, by problem and algorithm."""
    return np.array([[len(runs) for runs in problem] for problem in samples], dtype=np.int64)


def _tally(problem: Sequence[np.ndarray], counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each run's algorithm and distinct value, and how often each algorithm has each distinct value."""
    distinct, value = np.unique(np.concatenate(problem), return_inverse=True)
    owner = np.repeat(np.arange(len(counts)), counts)
    table = np.bincount(value * len(counts) + owner, minlength=len(distinct) * len(counts))
    return owner, value, table.reshape(len(distinct), len(counts))


def ks_gaps(problem: Sequence[np.ndarray], counts: np.ndarray) -> np.ndarray:
    """The Kolmogorov-Smirnov statistic of each pair (i, j), times n_i n_j, which makes it an integer."""
    owner, value, table = _tally(problem, counts)
    at_most = table.cumsum(axis=0)
    # One distribution function leads another by most at one of its own steps.
    lead = np.outer(at_most[value, owner], counts) - at_most[value] * counts[owner, None]
    gaps = np.maximum.reduceat(lead, counts.cumsum() - counts)
    return np.maximum(gaps, gaps.T)


def kolmogorov_smirnov(samples: Samples, level: float) -> np.ndarray:
    """Decide as `scipy.stats.ks_2samp` does.

    For given run counts the p-value falls as the statistic grows, so SciPy is asked only about the few
    pairs that a bisection over the observed statistics visits.
    """
    from scipy.stats import ks_2samp

    counts = run_counts(samples)
    first, second = np.triu_indices(counts.shape[1], 1)
    gaps = np.concatenate([ks_gaps(*each)[first, second] for each in zip(samples, counts, strict=True)])
    one, other = counts[:, first].ravel(), counts[:, second].ravel()
    sizes = np.minimum(one, other) * (counts.max() + 1) + np.maximum(one, other)

    def differs(case: int) -> bool:
        problem, pair = divmod(case, len(first))
        return bool(ks_2samp(samples[problem][first[pair]], samples[problem][second[pair]]).pvalue < level)

    same = np.ones(len(gaps), dtype=bool)
    order = np.lexsort((gaps, sizes))
    with warnings.catch_warnings():
        # SciPy remarks on its fallback when an exact p-value rounds to just above 1.
        warnings.simplefilter("ignore", RuntimeWarning)
        for cases in np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1):
            _, steps = np.unique(gaps[cases], return_index=True)
            step = bisect_left(cases[steps].tolist(), True, key=differs)
            same[cases[np.append(steps, len(cases))[step] :]] = False
    matrices = np.ones((*counts.shape, counts.shape[1]), dtype=bool)
    matrices[:, first, second] = matrices[:, second, first] = same.reshape(len(counts), -1)
    return matrices


def ad_statistics(problem: Sequence[np.ndarray], counts: np.ndarray) -> np.ndarray:
    """The standardised Anderson-Darling statistic of each pair, with midranks (Scholz and Stephens 1987)."""
    owner, value, table = _tally(problem, counts)
    equal, midrank = table[value], (table.cumsum(axis=0) - table / 2)[value]
    runs = np.arange(len(owner))
    own_count, own_midrank = counts[owner, None], midrank[runs, owner, None]
    total, pooled = own_count + counts, own_midrank + midrank
    spread = pooled * (total - pooled) - total * (equal[runs, owner, None] + equal) / 4
    terms = (total * own_midrank - pooled * own_count) ** 2 / np.where(spread > 0, spread, np.inf)
    sums = np.add.reduceat(terms, counts.cumsum() - counts)
    n, inverses = np.add.outer(counts, counts).astype(float), np.add.outer(1 / counts, 1 / counts)
    statistic = (sums + sums.T) * inverses * (n - 1) / n**2
    return (statistic - 1) / np.sqrt(_ad_variance(n, inverses))


def _ad_variance(n: np.ndarray, inverses: np.ndarray) -> np.ndarray:
    """Equation 4 of Scholz and Stephens for two samples, of n runs together."""
    distinct, where = np.unique(n, return_inverse=True)
    h, g = np.array([_harmonic_sums(int(total)) for total in distinct]).T[:, where.reshape(n.shape)]
    a = 4 * g - 6 + (10 - 6 * g) * inverses
    b = 12 * g + 8 * h - 22 + (2 * g - 14 * h - 4) * inverses
    c = 36 * h + 4 + (2 * h - 6) * inverses
    return (((a * n + b) * n + c) * n + 24) / ((n - 1) * (n - 2) * (n - 3))


@cache
def _harmonic_sums(n: int) -> tuple[float, float]:
    tails = np.cumsum(1 / np.arange(n - 1, 1, -1))
    return tails[-1] + 1, (tails / np.arange(2, n)).sum()


def ad_tail(statistic: float) -> float:
    """P(A² > statistic) in the limit, where A² is the sum of chi-squares weighted 1/(j(j+1)).

    This is Smirnov's alternating series of integrals, each by Gauss-Chebyshev quadrature.
    """
    angles = (np.arange(256) + 0.5) * np.pi / 256
    j = np.arange(1, 40, 2)[:, None]
    u = (j + 1) * (j + 1 + np.cos(angles))
    determinant = np.cos(np.pi / 2 * np.sqrt(1 + 4 * u)) / (np.pi * u)
    integrals = (np.exp(-statistic * u / 2) * (j + 1) * np.sin(angles) / (u * np.sqrt(determinant))).mean(axis=1)
    return float(integrals[::2].sum() - integrals[1::2].sum())


def anderson_darling(samples: Samples, level: float) -> np.ndarray:
    """Decide by the statistic of `scipy.stats.anderson_ksamp` and its limiting distribution.

    SciPy's own p-values stop at 0.001, which is above the corrected level from 11 algorithms on.
    """
    from scipy.optimize import brentq

    limit = brentq(lambda statistic: ad_tail(statistic) - level, 0.05, 800)
    critical = (limit - 1) / math.sqrt(2 * (math.pi**2 - 9) / 3)
    pairs = zip(samples, run_counts(samples), strict=True)
    same = np.array([ad_statistics(*each) <= critical for each in pairs])
    return same | np.eye(same.shape[1], dtype=bool)


TESTS: dict[str, Callable[[Samples, float], np.ndarray]] = {"ks": kolmogorov_smirnov, "ad": anderson_darling}
