"""Convergence curves: quartiles over runs of the best result so far."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.connection import registered
from ...archive.store import Store
from ...schema import ert, sql
from ...schema.targets import FINAL_TARGET

STEPS_PER_DECADE = 10
_RUNS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Curve:
    """The lower quartile, median and upper quartile after each number of `evaluations`; NaN where unknown.

    A `sparse` curve was observed at those numbers only: checkpoints, or the budgets of separate runs. `costs` holds
    each run's result, negated if it is maximised, if it was read finely; separate runs have none. No run says anything
    below the error `stop`.
    """

    evaluations: np.ndarray
    quartiles: np.ndarray
    sparse: bool
    costs: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    stop: float = 0


@dataclass(frozen=True)
class Convergence:
    """The curves of one problem, by algorithm. `measure` is error, or value where the optimum is unknown."""

    problem: str
    measure: str
    curves: dict[str, Curve]
    sign: int = 1  # -1 for values that are maximised


def best_so_far(run: np.ndarray, spent: np.ndarray, cost: np.ndarray, runs: int, grid: np.ndarray) -> np.ndarray:
    """Each run's least `cost` within each number of evaluations in `grid`; infinite before its first point.

    >>> best_so_far(np.array([0, 0]), np.array([2, 9]), np.array([5.0, 1.0]), 1, np.array([1, 2, 8, 20])).tolist()
    [[inf, 5.0, 5.0, 1.0]]
    """
    best = np.full((runs, len(grid) + 1), np.inf)
    np.fmin.at(best, (run, np.searchsorted(grid, spent)), cost)
    return np.minimum.accumulate(best[:, :-1], axis=1)


def quartiles(costs: np.ndarray) -> np.ndarray:
    """NumPy's quartiles of each column, but NaN wherever they rest on an infinite cost."""
    place = np.array([0.25, 0.5, 0.75]) * (len(costs) - 1)
    ordered = np.sort(np.where(np.isfinite(costs), costs, np.nan), axis=0)
    below, above = ordered[np.floor(place).astype(int)], ordered[np.ceil(place).astype(int)]
    share = (place % 1)[:, None]
    return below * (1 - share) + above * share


@lru_cache(1024)
def _grid(last: int, finely: bool) -> np.ndarray:
    density = STEPS_PER_DECADE * (5 if finely else 1)
    steps = np.arange(np.log10(max(last, 1)) * density) / density
    return np.unique(np.r_[np.round(10**steps), np.arange(1, min(last, 100) if finely else 0), last])


def _cells(runs: str) -> str:
    """One row per algorithm and problem whose runs all support a curve, in the measure that most of them have."""
    return f"""
    WITH cells AS (
        SELECT algorithm, problem, count(*) AS runs, max(coalesce(r.evaluations, 0)) AS last,
            bool_and(resolution = 'final') AS final,
            max(stop_target) FILTER ({ert.STOPPED} AND best_error > {FINAL_TARGET}) AS stop,
            count(best_error) = count(coalesce(best_error, best_value)) AS has_error,
            coalesce(bool_or({ert.BEATEN}), false) AS beaten,
            count(best_value) = count(coalesce(best_error, best_value)) AS has_value,
            if(bool_and(resolution = 'checkpoints'), list(DISTINCT c.evaluations), []) AS marks
        FROM {runs} r LEFT JOIN checkpoints c USING (source_id, algorithm, problem) GROUP BY ALL
        HAVING count(coalesce(best_error, best_value)) > 0 AND (
            bool_and(resolution = 'final' AND coalesce(budget, r.evaluations) IS NOT NULL)
            OR bool_and(resolution NOT IN ('final', 'target'))))
    SELECT algorithm, problem, runs, last, final, stop, if(len(marks) = 1, marks[1], NULL) AS marks,
        count(*) FILTER (has_error) OVER rivals >= count(*) FILTER (has_value) OVER rivals
            AND NOT bool_or(beaten) OVER rivals AS by_error,
        if(by_error OR direction = 'min', 1, -1) AS sign
    FROM cells JOIN (SELECT problem, direction FROM problems) USING (problem)
    WINDOW rivals AS (PARTITION BY problem) QUALIFY if(by_error, has_error, has_value) ORDER BY algorithm, problem"""


def _points(runs: str) -> str:
    return f"""
    WITH numbered AS (
        SELECT r.*, cell, final, by_error, sign, row_number() OVER (PARTITION BY cell) - 1 AS run
        FROM {runs} r JOIN _cells USING (algorithm, problem))
    SELECT cell, run, t.evaluations AS spent, coalesce(sign * if(by_error, t.best_error, t.best_value), 'inf') AS cost
    FROM numbered JOIN trajectories t USING (run_id) WHERE NOT final
    UNION ALL
    SELECT cell, run, coalesce(budget, evaluations), coalesce(sign * if(by_error, best_error, best_value), 'inf')
    FROM numbered WHERE final"""


def _with_points(store: Store, runs: str) -> Iterator[tuple[dict[str, Any], np.ndarray, np.ndarray, np.ndarray]]:
    """Each cell, with the run, evaluations and cost of its points. Those are read for a few cells at a time."""
    with store.hold() as connection:
        cells = store.arrow(_cells(runs))
        batch = cells["runs"].to_numpy().cumsum() // _RUNS_AT_ONCE
        for some in (cells.filter(batch == number) for number in np.unique(batch)):
            with registered(connection, _cells=some.append_column("cell", pa.arange(0, len(some)))):
                cell, run, spent, cost = (column.to_numpy() for column in store.arrow(_points(runs)).columns)
            order = np.argsort(cell, kind="stable")
            parts = np.split(order, np.searchsorted(cell[order], np.arange(1, len(some))))
            for row, own in zip(some.to_pylist(), parts, strict=True):
                yield row, run[own], spent[own], cost[own]


def read_convergence(
    store: os.PathLike[str],
    runs: str,
    problems: list[str],
    ends: Mapping[str, float] | None = None,
    *,
    finely: bool = False,
) -> list[Convergence]:
    """The curves of a relation of runs on each of the `problems` that has any, up to the evaluations in `ends`.

    A run that has ended keeps its last result, and one that failed without a value counts as worst. A curve
    ends at the target that stopped its runs. Runs that recorded only their final result give one point per budget.
    Read `finely`, a curve has each of the first 100 evaluations, and then 50 points a decade.
    """
    store, runs = Store(store), f"(SELECT * FROM {ert.counted(runs)} WHERE {sql.one_of('problem', problems)})"
    found: dict[str, Convergence] = {}
    for row, run, spent, cost in _with_points(store, runs):
        end = (ends or {}).get(row["problem"], np.inf)
        if row["final"]:
            own = np.argsort(spent)
            grid, firsts = np.unique(spent[own], return_index=True)
            values = np.hstack([quartiles(costs[:, None]) for costs in np.split(cost[own], firsts[1:])])
            each = np.empty((0, len(grid)))
        else:
            grid = np.array(row["marks"] or _grid(int(min(row["last"], end)), finely))
            each = best_so_far(run, spent, cost, row["runs"], grid)
            values = quartiles(each)
        each = each[:, grid <= end] if finely else np.empty((0, 0))
        grid, values = grid[grid <= end], values[:, grid <= end]
        if row["stop"] and row["by_error"]:
            values[:, 1:][values[:, :-1] <= row["stop"]] = np.nan
        if np.isfinite(values[1]).any():
            empty = Convergence(row["problem"], "error" if row["by_error"] else "value", {}, row["sign"])
            sparse = row["final"] or bool(row["marks"])
            curve = Curve(grid, row["sign"] * values[:: row["sign"]], sparse, each, row["stop"] or 0)
            found.setdefault(row["problem"], empty).curves[row["algorithm"]] = curve
    return [found[problem] for problem in problems if problem in found]
