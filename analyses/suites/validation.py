"""What a suite is worth: the share of pairs of held-out algorithms that it misorders, beside random suites."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ...schema.declaration import ResultTable
from . import judged_outputs
from .holdout import WAYS, Fold, folds, later_fold
from .past import Past, filled
from .quality import RANDOM_SUITES

SIZES = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18, 20, 25, 30, 40, 50, 60, 80, 100, 120, 150, 200)
# Beyond so many pairs times units, a sample of the pairs stands in.
PAIR_CELLS, FEWEST_PAIRS = 10_000_000, 500
# A slope from fewer algorithms is mostly chance.
FOR_A_SLOPE = 5

# From a limit on a suite's size or price, to a row of weights for each suite drawn.
Draw = Callable[[float], np.ndarray]


class Pairs:
    """Pairs of algorithms that the full set tells apart. Each is compared on the units that both have."""

    def __init__(self, costs: np.ndarray, pairs: np.ndarray, seed: int = 0) -> None:
        most = max(FEWEST_PAIRS, PAIR_CELLS // costs.shape[1])
        if pairs.shape[1] > most:
            pairs = np.random.default_rng(seed).choice(pairs, most, replace=False, axis=1)
        differences = np.nan_to_num(costs[pairs[0]] - costs[pairs[1]])
        self._tie = 1e-12 * np.abs(differences).max(initial=0)
        leads = differences.mean(axis=1)
        self._leads = (differences * np.sign(leads)[:, None])[np.abs(leads) > self._tie]

    def __len__(self) -> int:
        return len(self._leads)

    def misordered(self, weights: np.ndarray) -> np.ndarray:
        """How many pairs each row of weights orders the other way. A tie counts half."""
        leads = self._leads @ weights.T
        return ((leads < -self._tie).sum(axis=0) + (leads <= self._tie).sum(axis=0)) / 2


def predicted(known_suite: np.ndarray, known_full: np.ndarray, suite: np.ndarray) -> np.ndarray:
    """Costs on the full set from those on a suite, by the line that fits the known algorithms."""
    slope, spread = 1.0, known_suite - known_suite.mean()
    if len(spread) >= FOR_A_SLOPE and (together := spread @ known_full) > 1e-12 * np.abs(known_full).max() ** 2:
        slope = together / (spread @ spread)
    return known_full.mean() + slope * (suite - known_suite.mean())


class Trial:
    """Suites chosen without each fold's held-out algorithms, and judged by those. `drawer` gets the known costs."""

    def __init__(
        self,
        label: str,
        past: Past,
        split: Sequence[Fold],
        drawer: Callable[[np.ndarray], Draw],
        prices: np.ndarray,
        seed: int,
    ) -> None:
        self.label, self.past, self.folds, self.prices = label, past, split, prices
        self.pairs = [Pairs(past.costs, fold.pairs, seed) for fold in split]
        self._draws = [drawer(past.costs[fold.known]) for fold in split]
        self._orders = np.random.default_rng([seed, len(prices)]).random((RANDOM_SUITES, len(prices))).argsort(axis=1)
        self.rows: dict[float, dict[str, Any]] = {}

    @property
    def pair_count(self) -> int:
        return sum(map(len, self.pairs))

    def _random(self, limit: float) -> np.ndarray:
        """Equal weights on units taken in random order, each if it is still affordable."""
        chosen, suites = np.zeros(self._orders.shape), np.arange(RANDOM_SUITES)
        room, cheapest = np.full(RANDOM_SUITES, limit * (1 + 1e-9)), self.prices.min()
        for units in self._orders.T:
            chosen[suites, units] = taken = self.prices[units] <= room
            room -= taken * self.prices[units]
            if room.max() < cheapest:
                break
        return chosen / chosen.sum(axis=1, keepdims=True)

    def at(self, limit: float) -> dict[str, Any]:
        """The row of `suite_validation` for this limit."""
        if limit not in self.rows:
            drawn, random = [draw(limit) for draw in self._draws], self._random(limit)
            chosen = sum(pairs.misordered(weights).mean() for pairs, weights in zip(self.pairs, drawn, strict=True))
            others = np.sum([pairs.misordered(random) for pairs in self.pairs], axis=0)
            self.rows[limit] = {
                "hold_out": self.label,
                "size": np.mean([(weights > 0).sum(axis=1).mean() for weights in drawn]),
                "share": limit / len(self.prices),
                "pairs": self.pair_count,
                "misordered": chosen / self.pair_count,
                "random": others.mean() / self.pair_count,
                "ratio": chosen / others.mean() if others.any() else None,
                "beats_random": (np.sign(others - chosen).mean() + 1) / 2,
            }
        return self.rows[limit]

    def predictions(self, limit: float) -> list[dict[str, Any]]:
        """Each held-out algorithm's cost on the full set, and what the first suite of its fold predicted."""
        rows, costs = [], self.past.costs
        full = filled(costs).mean(axis=1)
        for number, (fold, draw) in enumerate(zip(self.folds, self._draws, strict=True), start=1):
            weights, known = draw(limit)[0], filled(costs[fold.known])
            on_suite = costs[fold.held][:, weights > 0] @ weights[weights > 0]
            guesses = predicted(known @ weights, known.mean(axis=1), on_suite)
            rows += [
                {"hold_out": self.label, "fold": number, "algorithm": self.past.algorithms[place]}
                | {"predicted": None if np.isnan(guess) else guess, "cost": full[place]}
                for place, guess in zip(fold.held, guesses, strict=True)
            ]
        return rows


def trials(
    past: Past, asked: Mapping[str, Any], drawer: Callable[[np.ndarray], Draw], prices: np.ndarray, seed: int
) -> list[Trial]:
    """Among the algorithms that may shape the suite and then, with `until`, on the later ones."""
    splits = {WAYS[asked["way"]]: folds(past.costs, asked, seed)}
    if asked["until"] is not None:
        splits[f"after {asked['until']}"] = [later_fold(asked)]
    return [Trial(label, past, split, drawer, prices, seed) for label, split in splits.items()]


def report(
    found: Sequence[Trial], limits: Sequence[float], chosen: float, title: str
) -> tuple[dict[ResultTable, pa.Table], list[str]]:
    """The tables of the trials at these limits, and remarks that end with the verdict on the `chosen` one."""
    algorithms = len(found[0].past.algorithms)
    if not (found := [trial for trial in found if trial.pair_count]):
        return {}, [f"The {title} on the full set tells no held-out algorithms apart, so it cannot judge the suite."]
    rows = [trial.at(limit) | {"chosen": limit == chosen} for trial in found for limit in sorted({*limits, chosen})]
    tables = {
        judged_outputs.SUITE_VALIDATION: pa.Table.from_pylist(rows),
        judged_outputs.SUITE_PREDICTIONS: pa.Table.from_pylist(
            [r for trial in found for r in trial.predictions(chosen)]
        ),
    }
    notes = [f"Judged by the {title} of {algorithms:,} algorithms; --show validation gives the figures by size."]
    if any(len(fold.rivals) > len(fold.held) for fold in found[0].folds):
        notes.append(
            "Each held-out algorithm is paired with all the others, so a pair can count twice, and one of it be known."
        )
    for trial in found:
        row = trial.at(chosen)
        notes.append(
            f"With algorithms held out {trial.label}, such a suite misorders {row['misordered']:.1%} of "
            f"{row['pairs']:,} pairs, and a random one {row['random']:.1%}."
        )
    return tables, notes
