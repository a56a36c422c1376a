"""Instances and weights whose weighted mean cost orders algorithms as the mean over all instances does.

This is least squares on the differences between pairs of algorithms. A pair counts the more, the nearer it is to a
tie, because only such pairs get misordered. The algorithms are hybrids of the archive's, since a fit to those alone
leans on coincidences that new algorithms do not share.
"""

from typing import NamedTuple

import numpy as np

from .past import filled

NAME = "predictive"
# A pair's weight falls by the factor e as its mean difference grows by this share of its root mean square difference.
NEAR_TIE = 0.3
# Pairs count by direction and not by length, but twins closer than this share of the median pair are mostly noise.
TWINS = 0.1
# Variance that every instance is taken to have for itself, as a share of the mean. It keeps chance from being fitted.
RIDGE = 0.03
# Pairs of algorithms that are crossed.
HYBRIDS = 400
# Further searches, and the size up to which they are worth their time.
RESTARTS, RESTARTED = 4, 25


def squared_distances(costs: np.ndarray) -> np.ndarray:
    """The mean squared difference of each two algorithms' costs."""
    centred = costs - costs.mean(axis=0)
    products = centred @ centred.T / costs.shape[1]
    lengths = np.diag(products)
    return np.maximum(lengths[:, None] + lengths - 2 * products, 0)


def _pair_weights(costs: np.ndarray) -> np.ndarray:
    squares, means = squared_distances(costs), costs.mean(axis=1)
    differs = squares > 1e-12 * squares.max()
    if not differs.any():
        return np.zeros_like(squares)
    lead = np.abs(means[:, None] - means) / np.sqrt(np.where(differs, squares, 1))
    return differs * np.exp(-lead / NEAR_TIE) / (squares + TWINS * np.median(squares[differs]))


def _hybrids(costs: np.ndarray, seed: int) -> list[np.ndarray]:
    """For some pairs of algorithms, the better cost of the two on each unit, and then the worse."""
    parents = np.array(np.triu_indices(len(costs)))
    if parents.shape[1] > HYBRIDS:
        parents = np.random.default_rng(seed).choice(parents, HYBRIDS, replace=False, axis=1)
    return [cross(*costs[parents]) for cross in (np.minimum, np.maximum)]


def _paired(centred: np.ndarray) -> np.ndarray:
    """The array whose product with `centred` is the covariance of the pairs' differences, at a mean variance of 1."""
    pairs = _pair_weights(centred)
    paired = (np.diag(pairs.sum(axis=1)) - pairs) @ centred
    return paired / ((paired * centred).sum(axis=0).mean() or 1)


class _Fit(NamedTuple):
    """The least-squares weights of some members, and what is left for each unit to explain beside them."""

    members: list[int]
    weights: np.ndarray
    inverse: np.ndarray  # of the members' covariance
    slopes: np.ndarray  # of every unit on the members
    covariance: np.ndarray  # of every unit with the error that is left
    variance: np.ndarray  # of every unit, beyond what the members explain


def _gain(covariance: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """How far a unit would lower the squared error; negative if its weight would be."""
    return covariance * np.abs(covariance) / np.maximum(variance, 1e-12)


class Chooser:
    """Chooses from a table of algorithms by units, with NaN for gaps.

    >>> costs = np.array([[1.0, 1, 1, 5], [2, 2, 2, 1], [3, 3, 3, 4], [4, 4, 4, 2]])
    >>> Chooser(costs).weights(2).round(1).tolist()
    [0.7, 0.0, 0.0, 0.3]
    """

    def __init__(self, costs: np.ndarray, seed: int = 0) -> None:
        # The covariance is kept as a product, which needs no table of units by units.
        blocks = [block - block.mean(axis=0) for block in _hybrids(filled(costs), seed)]
        self._costs, self._paired = np.vstack(blocks), np.vstack([_paired(block) for block in blocks]) / len(blocks)
        variance = (self._paired * self._costs).sum(axis=0)
        # Estimates are smoother than results, which must not make a unit with many gaps look reliable.
        self._own = RIDGE + np.isnan(costs).mean(axis=0) * np.maximum(variance, 1)
        self._variance = variance + self._own
        self._with_mean = self._paired.T @ self._costs.mean(axis=1) + self._own / costs.shape[1]
        self._total, self._seed = self._with_mean.mean(), seed  # the error of an empty suite
        self._rows: dict[int, np.ndarray] = {}

    def _row(self, unit: int) -> np.ndarray:
        """A unit's covariance with every unit."""
        if unit not in self._rows:
            self._rows[unit] = self._paired[:, unit] @ self._costs
            self._rows[unit][unit] += self._own[unit]
        return self._rows[unit]

    def _fit(self, members: list[int]) -> _Fit:
        rows = np.reshape([self._row(unit) for unit in members], (len(members), len(self._own)))
        inverse = np.linalg.inv(rows[:, members])
        weights, slopes = inverse @ self._with_mean[members], inverse @ rows
        left = self._with_mean - weights @ rows
        return _Fit(members, weights, inverse, slopes, left, self._variance - (slopes * rows).sum(axis=0))

    def _step(self, fit: _Fit, prices: np.ndarray, room: float, is_open: np.ndarray) -> list[int] | None:
        """The members with the best buy added or, where nothing is affordable, after the best exchange."""
        # Gains are rounded, so that every machine breaks ties alike.
        if (affordable := is_open & (prices <= room)).any():
            value = (_gain(fit.covariance, fit.variance) / prices / self._total).round(12)
            return [*fit.members, int(np.where(affordable, value, -np.inf).argmax())]
        if not fit.members:
            return None
        own, weights = np.diag(fit.inverse)[:, None], fit.weights[:, None]
        gains = _gain(fit.covariance + fit.slopes * weights / own, fit.variance + fit.slopes**2 / own)
        allowed = is_open & (prices <= room + prices[fit.members, None])
        better = np.where(allowed, ((gains - weights**2 / own) / self._total).round(12), 0)
        out, new = np.unravel_index(better.argmax(), better.shape)
        return [*fit.members[:out], *fit.members[out + 1 :], int(new)] if better[out, new] > 1e-9 else None

    def _search(self, members: list[int], prices: np.ndarray, limit: float, barred: np.ndarray) -> _Fit:
        """Steps from these members on, until none helps and all weights are positive."""
        barred = barred.copy()
        while True:
            fit, is_open = self._fit(members), ~barred
            is_open[members] = False
            if (following := self._step(fit, prices, limit - prices[members].sum(), is_open)) is None:
                if (fit.weights > 0).all():
                    return fit
                barred[members[fit.weights.argmin()]] = True
                following = [unit for unit in members if not barred[unit]]
            members = following

    def weights(self, limit: float, prices: np.ndarray | None = None) -> np.ndarray:
        """Each unit's weight in the best suite found whose prices, by default 1 each, add up to `limit` at most.

        Members have positive weights that add up to 1, and the others 0.
        """
        count, limit = len(self._own), limit * (1 + 1e-9)
        prices = np.ones(count) if prices is None else prices
        if prices.sum() <= limit:
            return np.full(count, 1 / count)
        # Exchanges get stuck, so further searches set out from the best suites within parts of the units.
        parts = np.random.default_rng(self._seed).random((RESTARTS if limit <= RESTARTED else 0, count)) < 1 / 3
        starts = [[], *(self._search([], prices, limit, barred).members for barred in parts)]
        fits = [self._search(start, prices, limit, np.zeros(count, bool)) for start in starts]
        best = max(fits, key=lambda fit: round(fit.weights @ self._with_mean[fit.members] / self._total, 9))
        weights = np.zeros(count)
        weights[best.members] = best.weights / best.weights.sum()
        return weights
