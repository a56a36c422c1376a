"""Simulated restarts: draw runs with replacement until one hits the target, and add up what they spent."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

_DRAWS_AT_ONCE = 2_000_000


class _Urn:
    """Weighted draws from the values of a given cell. `cell` is sorted."""

    def __init__(self, cell: np.ndarray, values: np.ndarray, weights: np.ndarray, cells: int) -> None:
        self.values, self.edges = values, np.r_[0, np.cumsum(weights)]
        self.first = np.searchsorted(cell, np.arange(cells + 1))
        self.start, self.mass = self.edges[self.first[:-1]], np.diff(self.edges[self.first])
        self.sizes, self.is_even = np.diff(self.first), (weights == weights[self.first[cell]]).all()

    def draw(self, cell: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        share = rng.random(len(cell))
        if self.is_even:  # the usual case needs no search
            return self.values[self.first[cell] + (share * self.sizes[cell]).astype(np.int64)]
        drawn = np.searchsorted(self.edges, self.start[cell] + self.mass[cell] * share, "right")
        return self.values[np.minimum(drawn, self.first[cell + 1]) - 1]


class Times(NamedTuple):
    """Run times, each with its probability within its cell."""

    cell: np.ndarray
    time: np.ndarray
    mass: np.ndarray


class Restarts:
    """`hits[r, t]` is the evaluation at which run r reached target t, infinite if it never did.

    A restarted run draws runs of one `group` in proportion to their `weights`. Groups count from 0 and rise, and the
    cell of group g and target t is t * groups + g.
    """

    def __init__(self, hits: np.ndarray, lengths: np.ndarray, group: np.ndarray, weights: np.ndarray) -> None:
        groups, targets = group[-1] + 1, hits.shape[1]
        self.cells = groups * targets
        cell = (np.arange(targets)[:, None] * groups + group).ravel()
        weight = np.tile(weights / np.bincount(group, weights)[group], targets)
        spent = hits.T.ravel()
        won = np.isfinite(spent)
        self._first_draws = Times(cell[won], spent[won], weight[won])
        self._winners = _Urn(*self._first_draws, self.cells)
        lost = ~won & (self._winners.mass > 0)[cell]
        self._losers = _Urn(cell[lost], np.tile(lengths, targets)[lost], weight[lost], self.cells)
        self.mixed = np.flatnonzero(self._losers.mass > 0)  # the cells with both successes and failures

    def times(self, each: int, seed: int) -> Iterator[Times]:
        """Success at the first draw, exactly; then the rest, from `each` simulated runs of each mixed cell."""
        yield self._first_draws
        rng, mixed = np.random.default_rng(seed), np.repeat(self.mixed, each)
        failing = self._losers.mass[mixed]
        # The number of failures is geometric; one draw from each stratum of its distribution lessens the noise.
        strata = (np.arange(len(mixed)) % each + 1 - rng.random(len(mixed))) / each
        failures = 1 + (np.log(strata) / np.log(failing)).astype(np.int64)
        for part in np.array_split(np.arange(len(mixed)), 1 + failures.sum() // _DRAWS_AT_ONCE):
            sample, cell = np.repeat(np.arange(len(part)), failures[part]), mixed[part]
            wasted = np.bincount(sample, self._losers.draw(cell[sample], rng), len(part))
            yield Times(cell, wasted + self._winners.draw(cell, rng), failing[part] / each)

    def quantiles(self, shares: Sequence[float], each: int, seed: int) -> np.ndarray:
        """The run time within which each of the `shares` succeed, by share and cell; NaN for a cell with no success."""
        cell, time, mass = map(np.concatenate, zip(*self.times(each, seed), strict=True))
        by_time = np.argsort(time)
        order = by_time[np.argsort(cell[by_time] * len(time) + np.arange(len(time)))]  # far faster than lexsort
        # Each cell that has a success holds a mass of 1, so the n-th of them starts at n. Sums gather rounding error.
        solved = np.flatnonzero(self._winners.mass > 0)
        places = np.searchsorted(mass[order].cumsum(), np.add.outer(shares, np.arange(len(solved))) - 1e-5)
        found = np.full((len(shares), self.cells), np.nan)
        found[:, solved] = time[order[places]]
        return found
