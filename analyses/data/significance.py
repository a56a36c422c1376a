"""Rank-sum tests of many pairs of samples at once, and Holm's correction.

Importing SciPy's takes longer than a whole table.
"""

import math
from typing import NamedTuple

import numpy as np

from ...errors import KodkodError
from .ranks import average_ranks


def check_level(alpha: float) -> None:
    if not 1e-12 <= alpha <= 0.5:
        raise KodkodError(f"--alpha must lie between 1e-12 and 0.5, not {alpha}")


def normal_p(z: np.ndarray) -> np.ndarray:
    """Twice the normal distribution's tail beyond each z, and at most 1."""
    return np.minimum(np.vectorize(math.erfc, [float])(z / math.sqrt(2)), 1)


class RankSums(NamedTuple):
    """Of all `pairs` of one loss from each of two samples, the first `wins` so many, a tie counting half.

    `variance` is that of the wins if the samples do not differ, given their ties. Independent problems add up.
    """

    wins: np.ndarray
    pairs: np.ndarray
    variance: np.ndarray

    @property
    def lead(self) -> np.ndarray:
        return self.wins - self.pairs / 2

    @property
    def p(self) -> np.ndarray:
        """Two-sided, as from SciPy's asymptotic `mannwhitneyu`, with its corrections for ties and continuity."""
        with np.errstate(divide="ignore"):
            return normal_p((np.abs(self.lead) - 0.5) / np.sqrt(self.variance))


def rank_sums(first: np.ndarray, second: np.ndarray) -> RankSums:
    """Each row of `first` against that of `second`. NaN pads the rows of smaller samples.

    >>> rank_sums(np.array([[1.0, 2.0, np.nan]]), np.array([[2.0, 3.0]])).wins
    array([3.5])
    """
    pooled = np.hstack([first, second])
    ranks = np.where(np.isnan(pooled), np.nan, average_ranks(pooled, 0))
    ours, theirs = (np.count_nonzero(~np.isnan(side), axis=1) for side in (first, second))
    count = ours + theirs
    wins = np.nansum(ranks[:, first.shape[1] :], axis=1) - theirs * (theirs + 1) / 2
    spread = np.nansum((ranks - (count[:, None] + 1) / 2) ** 2, axis=1)
    return RankSums(wins, ours * theirs, ours * theirs * spread / (count * (count - 1)))


def holm(p: np.ndarray, family: np.ndarray | None = None) -> np.ndarray:
    """Holm's adjusted p-values, among those that share a `family`; by default among all.

    >>> holm(np.array([0.04, 0.01, 0.03]))
    array([0.06, 0.03, 0.06])
    """
    family = np.zeros(len(p)) if family is None else family
    order, adjusted = np.lexsort((p, family)), np.empty(len(p))
    for rising in np.split(order, np.flatnonzero(np.diff(family[order])) + 1):
        adjusted[rising] = np.maximum.accumulate(p[rising] * np.arange(len(rising), 0, -1))
    return np.minimum(adjusted, 1)


def signs(lead: np.ndarray, p: np.ndarray, alpha: float) -> np.ndarray:
    """+ for a significant lead, - for a significant lag, = for neither, and None where there is no test."""
    marks = np.where(p < alpha, np.where(lead > 0, "+", "-"), "=").astype(object)
    marks[np.isnan(p)] = None
    return marks
