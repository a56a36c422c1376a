"""Who is ahead and how surely: bootstrap intervals of the mean ranks, and tests against a control."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..data.losses import Losses
from ..data.ranks import average_ranks
from ..data.significance import RankSums, holm, rank_sums, signs
from .dsc import HUGE, means

RESAMPLES = 2000
FEWEST = 5  # problems or runs, below which a bootstrap is far too sure of itself
_MOST_EXACT = 50


class Tests(NamedTuple):
    """Of each algorithm against one of them. A positive `lead` favours it."""

    lead: np.ndarray
    p: np.ndarray


def _draws(count: int, rng: np.random.Generator) -> np.ndarray:
    """How often each of so many things is drawn, in each resample."""
    return rng.multinomial(count, np.full(count, 1 / count), RESAMPLES)


@dataclass(frozen=True)
class OverProblems:
    """The problems are the sample, and the tests are Wilcoxon's signed-rank test on the `costs`."""

    ranks: np.ndarray
    costs: np.ndarray

    @classmethod
    def of(cls, losses: Losses, ranks: np.ndarray) -> "OverProblems":
        """Raw values have no scale in common with other problems, so then the ranks stand in for the costs."""
        with np.errstate(all="ignore"):
            costs = losses.measure.cost(means(losses.tied.samples.tolist()), np.ones((len(ranks), 1)))
        return cls(ranks, ranks if losses.is_raw.any() or not np.isfinite(costs).all() else costs)

    def resampled(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
        return _draws(len(rows), rng) @ self.ranks[rows] / len(rows) if len(rows) >= FEWEST else None

    def against(self, rows: np.ndarray, control: int) -> Tests:
        from scipy.stats import wilcoxon

        gains = (self.costs[rows, control, None] - self.costs[rows]).T
        lead, p = np.zeros(len(gains)), np.ones(len(gains))
        for algorithm in np.flatnonzero(gains.any(axis=1)):
            own = gains[algorithm][gains[algorithm] != 0]
            lead[algorithm] = np.sign(own) @ average_ranks(np.abs(own)[None], 0)[0]
            p[algorithm] = wilcoxon(own, method="exact" if len(own) <= _MOST_EXACT else "asymptotic").pvalue
        return Tests(lead, p)


@dataclass(frozen=True)
class OverRuns:
    """The runs are the sample, and the tests are rank-sum tests, added up over the problems.

    Both arrays are of problems by algorithms by runs, and padded. Algorithms are ranked by the mean of their `scores`.
    """

    samples: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, losses: Losses, *, by_mean: bool) -> "OverRuns":
        """Unless `by_mean`, a run's score is its rank among all runs on its problem."""
        samples = losses.tied.padded
        pooled = average_ranks(samples.reshape(len(samples), -1), 0).reshape(samples.shape)
        return cls(samples, np.where(np.isnan(samples), np.nan, samples.clip(-HUGE, HUGE) if by_mean else pooled))

    @property
    def ranks(self) -> np.ndarray:
        return average_ranks(np.nanmean(self.scores, axis=2), 1e-14)

    def resampled(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
        cells = [[runs[~np.isnan(runs)] for runs in problem] for problem in self.scores[rows]]
        if min(len(runs) for problem in cells for runs in problem) < FEWEST:
            return None
        drawn = (np.array([_draws(len(runs), rng) @ runs / len(runs) for runs in problem]) for problem in cells)
        return np.mean([average_ranks(scores.T, 1e-14) for scores in drawn], axis=0)

    def against(self, rows: np.ndarray, control: int) -> Tests:
        each = [rank_sums(runs, np.broadcast_to(runs[control], runs.shape)) for runs in self.samples[rows]]
        total = RankSums(*np.sum(each, axis=0))
        return Tests(total.lead, total.p)


Evidence = OverProblems | OverRuns


def standings(
    evidence: Evidence, algorithms: list[str], rows: np.ndarray, against: str | None, alpha: float, seed: int
) -> list[dict[str, Any]]:
    """A row for each algorithm, best first. Unless a control is named, it is the best."""
    mean_ranks, count = evidence.ranks[rows].mean(axis=0), len(algorithms)
    control = algorithms.index(against) if against else int(mean_ranks.argmin())
    (lead, p), others = evidence.against(rows, control), np.arange(count) != control
    # A control that was picked for its results could have been any of them, so then all pairs count as tested.
    untested = np.ones(0 if against else math.comb(count - 1, 2))
    adjusted = np.full(count, np.nan)
    adjusted[others] = holm(np.r_[p[others], untested])[: count - 1]
    tests = {"p": p, "p_adjusted": adjusted, "sign": signs(lead, adjusted, alpha)}
    figures = {"mean_rank": mean_ranks}
    if (resampled := evidence.resampled(rows, np.random.default_rng(seed))) is not None:
        is_first = average_ranks(resampled) == average_ranks(resampled).min(axis=1, keepdims=True)
        figures["low"], figures["high"] = np.quantile(resampled, [0.025, 0.975], axis=0, method="inverted_cdf")
        figures["first"] = (is_first / is_first.sum(axis=1, keepdims=True)).mean(axis=0)
    return [
        {"algorithm": algorithms[a], "control": algorithms[control]}
        | {name: array[a] for name, array in figures.items()}
        | {name: array[a] if others[a] else None for name, array in tests.items()}
        for a in np.argsort(mean_ranks, kind="stable")
    ]


def gist(rows: list[dict[str, Any]], where: str) -> str:
    """Some `standings` in words."""
    best, marks = rows[0], [row["sign"] for row in rows]
    level = sum(row["mean_rank"] == best["mean_rank"] for row in rows) - 1
    lead = f"shares the lead with {level} more" if level else "is ahead"
    sure = "too little data for an interval"
    if "low" in best:
        sure = f"95% interval {best['low']:.2f} to {best['high']:.2f}; first in {best['first']:.0%} of resamples"
    behind = f", and worse than {marks.count('+')}" if "+" in marks else ""
    return (
        f"{where}, {best['algorithm']} {lead}, with the mean rank {best['mean_rank']:.2f} ({sure}). "
        f"{best['control']} is significantly better than {marks.count('-')} of {len(rows) - 1}{behind}."
    )


def all_pairs(evidence: OverRuns, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """The outcome and Holm's p-value of each pair, in the order and the terms of `Verdict.outcomes`."""
    rows, count = np.arange(len(evidence.samples)), evidence.samples.shape[1]
    lead, p = np.stack([evidence.against(rows, control) for control in range(count)], axis=2)
    pairs = np.triu_indices(count, 1)
    adjusted = holm(p[pairs])
    return np.sign(lead[pairs]).astype(np.int8) * (adjusted < alpha), adjusted
