"""How good a way of choosing is, by the measures of the sampling-effects paper and some that are harder to game."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..data.fixed_target import Ert
from ..data.measures import Measure
from .cases import Cases, penalised

BASELINE = 0.491 / 3.170  # SR over mean T of random choice from the BBLL portfolio, as published
CURVE_POINTS_PER_DECADE = 20
_TIE = 1e-9

Measures = dict[str, float]


class Trials(NamedTuple):
    """One entry per choice made: its case, and the loss of what was chosen, without and with any sample `paid`."""

    case: np.ndarray
    loss: np.ndarray
    paid: np.ndarray

    def take(self, rows: np.ndarray) -> "Trials":
        """The trials that an index or mask picks."""
        return Trials(*(column[rows] for column in self))

    @classmethod
    def free(cls, loss: np.ndarray) -> "Trials":
        """Choices that cost nothing to make, from their losses as (cases,) or (choices per case, cases)."""
        return cls(np.indices(loss.shape)[-1].ravel(), loss.ravel(), loss.ravel())


@dataclass(frozen=True)
class Scorer:
    """Each case's dimension and least and greatest loss, and the cost that an unsolved case counts as.

    `slowest` is the greatest finite ratio of an ERT to the best one. Only the paper's problems `have_rho`.
    """

    dimension: np.ndarray
    best: np.ndarray
    worst: np.ndarray
    penalty: float
    measure: Measure
    slowest: float
    have_rho: bool

    @classmethod
    def of(cls, cases: Cases, penalty: float) -> "Scorer":
        """The scorer for choices among the algorithms of these cases."""
        loss, performance = cases.loss, cases.performance
        best = loss.min(axis=1)
        with np.errstate(all="ignore"):
            ratios = loss / best[:, None]
        slowest = ratios[np.isfinite(ratios)].max(initial=1)
        return cls(
            cases.dimension, best, loss.max(axis=1), penalty, performance.measure, slowest, performance.is_papers
        )

    def costs(self, trials: Trials) -> np.ndarray:
        """The cost of each trial, which for ERT is T = log10((ERT + sample) / D)."""
        return self.measure.cost(trials.paid, self.dimension[trials.case])

    def measures(self, trials: Trials) -> Measures:
        """The columns of `selector_validation`, but for the gap. NaN stands for undefined.

        Whether a choice is the best or the worst goes by its own loss, and ties count.
        """
        costs, best = self.costs(trials), self.best[trials.case]
        by_any_measure = {
            "best_rate": np.mean(trials.loss <= best + np.abs(best) * _TIE),
            "worst_rate": np.mean(trials.loss + np.abs(trials.loss) * _TIE >= self.worst[trials.case]),
            "penalised_mean": penalised(costs, self.penalty).mean(),
        }
        if not isinstance(self.measure, Ert):
            return by_any_measure
        solved = np.isfinite(costs)
        mean, (low, high) = np.nan, (np.nan, np.nan)
        if solved.any():
            mean, (low, high) = costs[solved].mean(), np.percentile(costs[solved], [2.5, 97.5], method="hazen")
        costs = penalised(costs, self.penalty)
        relative = 10 ** (costs - penalised(np.log10(best / self.dimension[trials.case]), self.penalty))
        solvable = np.isfinite(best)
        par10 = np.where(solved[solvable], trials.paid[solvable] / best[solvable], 10 * self.slowest)
        return {
            "mean_log_ert": mean,
            "low": low,
            "high": high,
            "success_rate": solved.mean(),
            "best_rate": by_any_measure["best_rate"],
            "worst_rate": by_any_measure["worst_rate"],
            "failure_rate": np.mean(~solved & solvable),
            "rho": solved.mean() / mean / BASELINE if self.have_rho and mean > 0 else np.nan,
            "penalised_mean": by_any_measure["penalised_mean"],
            "mean_relative_ert": relative.mean(),
            "median_relative_ert": np.median(relative),
            "par10": par10.mean() if len(par10) else np.nan,
        }

    def compare(self, methods: dict[str, Trials]) -> dict[str, Measures]:
        """The measures of each method, which must include "single best" and "oracle", with the gap it closes."""
        found = {name: self.measures(trials) for name, trials in methods.items()}
        return {name: with_gap(measures, found) for name, measures in found.items()}

    def grid(self, *methods: Trials) -> np.ndarray:
        """Evenly spaced values of T that span the solved trials."""
        costs = np.concatenate([self.costs(trials) for trials in methods]) * CURVE_POINTS_PER_DECADE
        costs = costs[np.isfinite(costs)]
        steps = np.arange(np.floor(costs.min(initial=0)), np.ceil(costs.max(initial=0)) + 2)
        return steps / CURVE_POINTS_PER_DECADE

    def curve(self, trials: Trials, grid: np.ndarray) -> np.ndarray:
        """The share of the trials solved at each T of the grid or less."""
        return np.searchsorted(np.sort(self.costs(trials)), grid, side="right") / len(trials.case)


def gap_closed(cost: ArrayLike, single: ArrayLike, oracle: ArrayLike) -> np.ndarray:
    """The share of the way from the single best's mean cost to the oracle's that a cost covers; NaN without a gap."""
    gap = np.subtract(single, oracle)
    return np.subtract(single, cost) / np.where(gap > 1e-9, gap, np.nan)


def with_gap(measures: Measures, baselines: dict[str, Measures]) -> Measures:
    single, oracle = (baselines[name]["penalised_mean"] for name in ("single best", "oracle"))
    return measures | {"gap_closed": float(gap_closed(measures["penalised_mean"], single, oracle))}
