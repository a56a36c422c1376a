"""Statistical outcomes over repeated suites, beside those of the full set and of random suites."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from .friedman import Verdict, judge, nemenyi
from .quality import beside_random, random_suites

MEASURES = {"agreement": 1, "all_agree": 1, "rank_error": -1}
OUTCOMES = {0: "no_difference", 1: "a_better", -1: "b_better"}
RANDOM_SUITES = 1000


@dataclass(frozen=True)
class Trials:
    """Verdicts on the chosen suites and, where the full set was run, on it and on random suites."""

    chosen: list[Verdict]
    full: Verdict | None = None
    random: Sequence[Verdict] = ()

    def pairs(self, algorithms: Sequence[str]) -> list[dict[str, Any]]:
        """One row per pair of algorithms: how many suites give each outcome, and how many the full set's."""
        outcomes = np.array([verdict.outcomes for verdict in self.chosen])
        columns: dict[str, Any] = {name: (outcomes == code).sum(axis=0) for code, name in OUTCOMES.items()}
        columns["p_value"] = np.median([nemenyi(v.mean_ranks, v.problems) for v in self.chosen], axis=0)
        if self.full:
            columns["full_outcome"] = [OUTCOMES[code] for code in self.full.outcomes]
            columns["agreement"] = (outcomes == self.full.outcomes).mean(axis=0)
        if self.full and self.random:
            columns["random_agreement"] = np.mean([v.outcomes == self.full.outcomes for v in self.random], axis=0)
        return [
            {"algorithm_a": a, "algorithm_b": b, "suites": len(outcomes)} | {k: v[pair] for k, v in columns.items()}
            for pair, (a, b) in enumerate(combinations(algorithms, 2))
        ]

    def quality(self) -> list[dict[str, Any]]:
        """The `MEASURES` of the chosen suites beside the random ones; none without a full set."""
        if not self.full or not self.random:
            return []
        return beside_random(MEASURES, _scores(self.chosen, self.full), _scores(self.random, self.full))


def _scores(verdicts: Sequence[Verdict], full: Verdict) -> np.ndarray:
    same = np.array([verdict.outcomes for verdict in verdicts]) == full.outcomes
    errors = np.abs(np.array([verdict.mean_ranks for verdict in verdicts]) - full.mean_ranks)
    return np.column_stack([same.mean(axis=1), same.all(axis=1), errors.mean(axis=1)])


def trials(ranks: np.ndarray, suites: Sequence[np.ndarray], alpha: float = 0.05, seed: int = 0) -> Trials:
    """Test each suite, given as rows of `ranks`; all rows; and random suites of the same sizes."""
    random = random_suites(len(ranks), [len(rows) for rows in suites], seed, RANDOM_SUITES)
    chosen, baseline = ([judge(ranks[rows], alpha) for rows in group] for group in (suites, random))
    return Trials(chosen, judge(ranks, alpha), baseline)
