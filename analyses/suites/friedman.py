"""Friedman's test over problems and Nemenyi's test between pairs, as set out by Demšar (2006)."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

# Below this, the chi-square approximation of Friedman's statistic is not to be trusted.
MIN_PROBLEMS = 10


@dataclass(frozen=True)
class Verdict:
    """Both tests on one table of ranks.

    `outcomes` has an entry for each pair (i, j) of `np.triu_indices(algorithms, 1)`: 1 if i is
    significantly better, -1 if j is, and 0 if either test finds no difference.
    """

    problems: int
    mean_ranks: np.ndarray
    statistic: float
    p_value: float
    critical_difference: float
    outcomes: np.ndarray


def friedman(ranks: np.ndarray) -> tuple[float, float]:
    """Friedman's chi-square, corrected for ties, and its p-value; `ranks` is problems by algorithms."""
    from scipy.special import chdtrc

    algorithms = ranks.shape[1]
    centred = ranks - (algorithms + 1) / 2
    spread = (centred**2).sum()
    statistic = (algorithms - 1) * (centred.sum(axis=0) ** 2).sum() / spread if spread else 0.0
    return float(statistic), float(chdtrc(algorithms - 1, statistic))


def nemenyi(mean_ranks: np.ndarray, problems: int) -> np.ndarray:
    """Nemenyi's p-value for each pair of `np.triu_indices(algorithms, 1)`."""
    from scipy.stats import studentized_range

    algorithms = len(mean_ranks)
    distinct, where = np.unique(np.abs(_leads(mean_ranks)).round(12), return_inverse=True)
    return studentized_range.sf(distinct / _standard_error(algorithms, problems), algorithms, np.inf)[where]


def critical_difference(algorithms: int, problems: int, alpha: float = 0.05) -> float:
    """The difference in mean rank beyond which Nemenyi's test tells two algorithms apart.

    >>> round(critical_difference(4, 14), 2)
    1.25
    """
    return _critical_range(algorithms, alpha) * _standard_error(algorithms, problems)


def judge(ranks: np.ndarray, alpha: float = 0.05) -> Verdict:
    """Run Friedman's test and, only if it rejects, Nemenyi's."""
    problems, algorithms = ranks.shape
    statistic, p_value = friedman(ranks)
    mean_ranks = ranks.mean(axis=0)
    critical = critical_difference(algorithms, problems, alpha)
    leads = _leads(mean_ranks)
    outcomes = np.sign(leads).astype(np.int8) * ((np.abs(leads) > critical) & (p_value < alpha))
    return Verdict(problems, mean_ranks, statistic, p_value, critical, outcomes)


def _leads(mean_ranks: np.ndarray) -> np.ndarray:
    first, second = np.triu_indices(len(mean_ranks), 1)
    return mean_ranks[second] - mean_ranks[first]


def _standard_error(algorithms: int, problems: int) -> float:
    return math.sqrt(algorithms * (algorithms + 1) / (12 * problems))


@cache
def _critical_range(algorithms: int, alpha: float) -> float:
    from scipy.stats import studentized_range

    return float(studentized_range.isf(alpha, algorithms, np.inf))
