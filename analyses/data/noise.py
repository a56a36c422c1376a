"""How much costs owe to the luck of their runs. Those are redrawn with replacement."""

import math
from collections.abc import Callable

import numpy as np

from ...archive.scope import Scope
from ...archive.store import Store
from .fixed_budget import Error
from .fixed_target import Ert
from .hits import places
from .losses import Losses
from .over_targets import UNSOLVED, OverTargets
from .runtimes import comparable_hits

DRAWS = 1000

# From a cell's row and column, and rows of places among its runs, to the cost that each row of runs gives.
Costs = Callable[[int, int, np.ndarray], np.ndarray]


def _by_losses(losses: Losses) -> Costs:
    average: Callable[..., np.ndarray] = np.median if isinstance(losses.measure, Error) else np.mean
    finite = np.ma.masked_invalid(losses.costs)
    least, most = finite.min(axis=1).filled(0), finite.max(axis=1).filled(0)

    def costs(row: int, column: int, drawn: np.ndarray) -> np.ndarray:
        values = average(np.sort(losses.samples[row, column])[drawn], axis=1)
        return np.nan_to_num(losses.measure.cost(values, losses.dimensions[row]), posinf=most[row], neginf=least[row])

    return costs


def _by_hits(store: Store, scope: Scope, losses: Losses, targets: tuple[float, ...]) -> Costs:
    problems = {unit.problem: targets for unit in losses.units}
    scope = scope.narrowed(losses.algorithms, problems)
    with store.hold():
        hits = comparable_hits(store, scope, problems)
        runs = store.arrow(f"SELECT run_id, algorithm, problem, instance FROM {scope.runs}")
    cell = losses.cells_of(runs)[places(hits.ids, runs["run_id"])]
    order = np.argsort(cell, kind="stable")
    starts = np.searchsorted(cell[order], np.arange(losses.runs.size)).reshape(losses.runs.shape)
    spent, wins = (hits.weights[:, None] * each for each in (hits.spent, np.isfinite(hits.hits)))

    def costs(row: int, column: int, drawn: np.ndarray) -> np.ndarray:
        own = order[starts[row, column] + drawn]
        ert = spent[own].sum(axis=1) / wins[own].sum(axis=1)
        return np.fmin(np.log10(ert / losses.dimensions[row]), UNSOLVED).mean(axis=1)

    return costs


def costs_of_runs(store: Store, scope: Scope, losses: Losses) -> Costs:
    measure = losses.measure
    if isinstance(measure, OverTargets):
        return _by_hits(store, scope, losses, measure.targets)
    return _by_hits(store, scope, losses, (measure.target,)) if isinstance(measure, Ert) else _by_losses(losses)


def squared_error(losses: Losses, costs: Costs, columns: np.ndarray, weights: np.ndarray, sizes: np.ndarray) -> float:
    """How far these algorithms' weighted sums of costs move with `sizes` runs on each unit, as a mean square.

    Bias is in it: few runs miss rare hits, and so overstate ERT everywhere.
    """
    errors = np.zeros((len(columns), math.ceil(DRAWS / len(columns))))
    for own, column in zip(errors, columns, strict=True):
        # Seeded by name, so that the other algorithms shown do not change a digit.
        rng = np.random.default_rng(list(losses.algorithms[column].encode()))
        for row in np.flatnonzero(weights).tolist():
            runs = losses.runs[row, column]
            drawn, whole = rng.integers(runs, size=(len(own), sizes[row])), np.arange(runs)[None]
            with np.errstate(divide="ignore", invalid="ignore"):
                own += weights[row] * (costs(row, column, drawn) - costs(row, column, whole))
    return float(np.mean(errors**2))
