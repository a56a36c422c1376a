"""The measures of quality within a budget: the error at its end, and the area up to it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...archive.scope import Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema import ert
from ...schema.budget import best_at
from ...schema.evaluations import Evaluations
from ...schema.sql import literal
from ...schema.targets import FINAL_TARGET, STANDARD_TARGETS, format_target
from .measures import Measure
from .recording import COARSENED, common_checkpoints, next_mark, with_marks

# Unsolved runs whose lengths differ by less than this factor count as having had one budget.
SAME_BUDGET = 1.5


@dataclass(frozen=True)
class _AtBudget(Measure):
    """Errors are clipped at `target`, or at any easier one at which some run on the problem was stopped."""

    budget: Evaluations | None = None
    target: float = FINAL_TARGET
    samples: tuple[tuple[int, int], ...] = ()

    @property
    def parameters(self) -> dict[str, Any]:
        return {"measure": self.name, "budget": self.budget and str(self.budget), "target": self.target}

    def after(self, samples: Mapping[int, int]) -> Self:
        if self.budget is None or any(size >= self.budget.at(dimension) for dimension, size in samples.items()):
            raise KodkodError("the sample is paid from the budget, so give a --budget that is larger than the sample")
        return replace(self, samples=tuple(samples.items()))

    @property
    def _allowed(self) -> str:
        """SQL for a run's budget: the given one, or else the one that all runs on its problem state."""
        if self.budget is None:
            return "if(min(coalesce(budget, 0)) OVER rivals = max(budget) OVER rivals, budget, NULL)"
        return f"{self.budget.amount}::BIGINT" + (" * dimension" if self.budget.per_dimension else "")

    def judged(self, runs: str) -> str:
        """The runs with their budget, what is `usable` of it, and their problem's `clip` and whether it is `raw`."""
        paid = "".join(f" - if(dimension = {dimension}, {size}, 0)" for dimension, size in self.samples)
        return f"""(
        SELECT *, allowed{paid} AS usable,
            greatest({literal(self.target)}, max(stop_target) FILTER (
                {ert.STOPPED} AND best_error > {literal(self.target)} AND coalesce(evaluations < allowed, true)
            ) OVER rivals) AS clip,
            bool_or(best_value NOT NULL AND coalesce({ert.BEATEN} OR best_error IS NULL, false)) OVER rivals AS raw
        FROM (SELECT *, {self._allowed} AS allowed FROM {runs} WINDOW rivals AS (PARTITION BY problem))
        WINDOW rivals AS (PARTITION BY problem))"""

    def remarks(self, store: Store, scope: Scope) -> list[str]:
        ((problems, clip),) = store.rows(f"""
            SELECT count(DISTINCT problem), max(clip) FROM {self.judged(scope.runs)}
            WHERE clip > {literal(self.target)}""")
        if not problems:
            return []
        return [
            f"On {problems} problems some runs were stopped at the target {format_target(clip)}, so all errors there "
            "are clipped at it."
        ]


@dataclass(frozen=True)
class Error(_AtBudget):
    """The median error after a budget, or at the end. Raw values stand in where an optimum is unknown, or beaten."""

    name = "error"
    # Beside the loss: the sign of a raw value, the unclipped figures, and the share of the runs that reached 1e-8 if
    # all can say.
    _aggregates = f"""median(loss) AS value, any_value(sign) AS sign,
        if(count(best_error) = count(*), list_avg(list_sort(list(best_error))), NULL) AS mean_error,
        if(count(best_error) >= greatest(count(best_value), 1), median(coalesce(best_error, 'inf')), NULL)
            AS median_error,
        if(count(best_value) > 0, any_value(sign) * median(coalesce(sign * best_value, 'inf')), NULL) AS median_value,
        if(count(best_error) < count(best_value)
            OR bool_or(is_upper_bound AND best_error <= clip AND best_error > {FINAL_TARGET}),
            NULL, count(*) FILTER (best_error <= {FINAL_TARGET}) / count(*)) AS solved"""

    @property
    def title(self) -> str:
        return f"result at the budget {self.budget}" if self.budget else "final result"

    def losses(self, runs: str, checkpoints: dict[str, list[int]] | None = None) -> str:
        """With further columns. A run that found no value is worst."""
        asked = "true"
        if self.budget is None:
            best = """
                SELECT run_id, best_value, best_error, status != 'finished' AS is_upper_bound FROM judged
                WHERE resolution != 'target' QUALIFY bool_or(status != 'failed' OR best_error <= clip)
                    OVER (PARTITION BY algorithm, problem)"""
        else:
            asked = "resolution != 'final' OR coalesce(budget, evaluations) = usable"  # others had another budget
            last_mark = """coalesce([mark FOR mark IN marks IF mark <= usable][-1], usable)"""
            spent = f"""if(resolution = 'final' OR usable > marks[-1], usable, {last_mark})"""
            best = f"""
                SELECT run_id, b.best_value, b.best_error, is_upper_bound OR b.budget < usable AS is_upper_bound
                FROM ({best_at(f"(SELECT *, {spent} AS spent FROM {with_marks('judged', checkpoints or {})})")}) b
                JOIN judged USING (run_id)"""
        return f"""
        WITH judged AS MATERIALIZED (FROM {self.judged(runs)} WHERE {asked})
        SELECT run_id, algorithm, problem, instance, b.best_value, b.best_error, is_upper_bound, raw, clip,
            if(direction = 'max', -1, 1) AS sign,
            CASE WHEN is_upper_bound IS NULL THEN NULL WHEN coalesce(b.best_error, b.best_value) IS NULL THEN 'inf'
                WHEN raw THEN sign * b.best_value ELSE greatest(b.best_error, clip) END::DOUBLE AS loss
        FROM judged LEFT JOIN ({best}) b USING (run_id)
        JOIN (SELECT problem, direction FROM problems) USING (problem)"""

    def _checkpoints(self, store: Store, scope: Scope) -> dict[str, list[int]]:
        return common_checkpoints(store, scope, ("checkpoints", "targets")) if self.budget else {}

    def trials(self, store: Store, scope: Scope) -> str:
        return self.losses(scope.runs, self._checkpoints(store, scope))

    def cost(self, loss: np.ndarray, dimension: np.ndarray) -> np.ndarray:
        return np.log10(np.maximum(loss, np.finfo(float).tiny))

    def remarks(self, store: Store, scope: Scope) -> list[str]:
        notes = super().remarks(store, scope)
        if self.budget is None:
            return notes + self._check_lengths(store, scope)
        dimensions = dict(store.rows("SELECT problem, coalesce(dimension, 0) FROM problems"))
        moved = 0
        for problem, marks in self._checkpoints(store, scope).items():
            allowed = self.budget.at(dimensions[problem])
            moved += allowed not in marks and any(mark > allowed for mark in marks)
        return [*notes, COARSENED.format(moved)] if moved else notes

    def _check_lengths(self, store: Store, scope: Scope) -> list[str]:
        """Refuse final results from different stated budgets; remark on runs that just differ in length."""
        for problem, budgets in store.rows(f"""
            SELECT problem, list(DISTINCT budget ORDER BY budget) FROM {scope.runs} WHERE budget IS NOT NULL
            GROUP BY problem HAVING count(DISTINCT budget) > 1 ORDER BY problem LIMIT 1"""):
            raise KodkodError(
                f"the runs on {problem} had different budgets ({listing(budgets)}), so their final results do not "
                "compare; choose one with --budget"
            )
        uneven = store.values(f"""
            SELECT problem FROM (
                SELECT problem, max(coalesce(budget, evaluations)) AS longest FROM {scope.runs}
                WHERE coalesce(best_error > {literal(self.target)}, true) GROUP BY problem, algorithm)
            GROUP BY problem HAVING max(longest) > {SAME_BUDGET} * min(longest)""")
        if not uneven:
            return []
        return [
            f"On {len(uneven)} problems some algorithms ran far longer than others before giving up; "
            "--budget or --measure ert compares them at equal cost."
        ]


@dataclass(frozen=True)
class Anytime(_AtBudget):
    """One minus the area over the convergence curve: the mean share of the way between two `bounds` still to go.

    For errors they are 1e2 and 1e-8 by default, and the way is counted in decades. For raw values they are, on each
    instance, the median of the runs' first values and the best value that any reached. With `log_time`, each decade
    of evaluations weighs the same.
    """

    bounds: tuple[float, float] | None = None
    log_time: bool = False
    name = "anytime"

    @property
    def title(self) -> str:
        return f"anytime loss within {f'the budget {self.budget}' if self.budget else 'a budget that all runs state'}"

    @property
    def parameters(self) -> dict[str, Any]:
        return super().parameters | {"bounds": self.bounds, "log_time": self.log_time}

    @property
    def plain(self) -> Self:
        """With the usual bounds, over evaluations on a linear scale."""
        return replace(self, bounds=None, log_time=False)

    @property
    def _shares(self) -> str:
        """SQL for how far each point of the `judged` runs has come, before that is clipped to between 0 and 1."""
        low, high = self.bounds or (FINAL_TARGET, STANDARD_TARGETS[0])
        error = f"greatest(t.best_error, clip, {literal(low)})"
        way = f"({literal(high)} - {error}) / {literal(high - low)}"
        if low > 0:
            way = f"({literal(math.log10(high))} - log10({error})) / {literal(math.log10(high) - math.log10(low))}"
        ends = "median(first) AS worst, min(last) AS best"
        if self.bounds:
            worst = f"max(if(sign > 0, {literal(high)}, {literal(-low)}))"
            ends = f"{worst} AS worst, {worst} - {literal(high - low)} AS best"
        return f"""
        WITH raw_points AS MATERIALIZED (
            SELECT run_id, problem, instance, t.evaluations, usable, allowed, marks,
                if(direction = 'max', -1, 1) AS sign, sign * t.best_value AS value
            FROM trajectories t JOIN (FROM judged WHERE no_optimum) USING (run_id)
            JOIN (SELECT problem, direction FROM problems) USING (problem)
            WHERE t.best_value NOT NULL AND t.evaluations <= usable),
        ends AS (
            SELECT unnest(list(run_id)) AS run_id, {ends} FROM (
                SELECT run_id, problem, instance, sign, max(value) AS first, min(value) AS last
                FROM raw_points GROUP BY ALL)
            GROUP BY problem, instance)
        SELECT run_id, evaluations, usable, allowed, marks,
            if(worst > best, (worst - value) / (worst - best), (value <= best)::DOUBLE) AS way
        FROM raw_points JOIN ends USING (run_id)
        UNION ALL SELECT run_id, t.evaluations, usable, allowed, marks, {way}
        FROM trajectories t JOIN (FROM judged WHERE NOT no_optimum) USING (run_id)
        WHERE t.best_error NOT NULL AND t.evaluations <= usable"""

    def losses(self, runs: str, checkpoints: dict[str, list[int]] | None = None) -> str:
        """With further columns. Each improvement gains its part of the way for the rest of the budget."""
        known_from = next_mark("evaluations") if checkpoints else "evaluations"
        rest = f"(usable - {known_from} + 1) / allowed"
        if self.log_time:
            rest = f"1 - ln({known_from} + allowed - usable) / ln(greatest(allowed, 2))"
        return f"""
        WITH judged AS MATERIALIZED (
            SELECT *, bool_or(best_value NOT NULL AND best_error IS NULL) OVER (PARTITION BY problem) AS no_optimum
            FROM {with_marks(self.judged(runs), checkpoints or {})}),
        points AS (SELECT run_id, evaluations, {rest} AS rest, least(way, 1) AS share FROM ({self._shares})),
        gains AS (
            SELECT run_id, rest * (share - lag(share, 1, 0) OVER (PARTITION BY run_id ORDER BY evaluations)) AS gain
            FROM points WHERE rest > 0 AND share > 0),
        areas AS (SELECT run_id, list_sum(list_sort(list(gain))) AS area FROM gains GROUP BY run_id)
        SELECT run_id, algorithm, problem, instance, no_optimum AS raw,
            evaluations < usable AND coalesce(best_error > clip, true) AS is_short,
            is_short OR resolution != 'improvements' OR marks NOT NULL AS is_upper_bound,
            if(allowed NOT NULL AND resolution NOT IN ('final', 'target')
                AND (NOT no_optimum OR best_value NOT NULL OR best_error IS NULL)
                AND bool_or(status != 'failed' OR NOT is_short) OVER (PARTITION BY algorithm, problem),
                1 - coalesce(area, 0), NULL) AS loss
        FROM judged LEFT JOIN areas USING (run_id)"""

    def trials(self, store: Store, scope: Scope) -> str:
        return self.losses(scope.runs, common_checkpoints(store, scope, ("checkpoints",)))

    def remarks(self, store: Store, scope: Scope) -> list[str]:
        checkpoints = common_checkpoints(store, scope, ("checkpoints",))
        notes = super().remarks(store, scope) + ([COARSENED.format(len(checkpoints))] if checkpoints else [])
        raw = f"SELECT count(DISTINCT problem) FROM {scope.runs} WHERE best_value NOT NULL AND best_error IS NULL"
        if not self.bounds and (count := store.values(raw)[0]):
            notes.append(
                f"On {count} problems the optimum is unknown, so areas are of raw values, from the median first one to "
                "the best found. They change with the algorithms compared."
            )
        return notes
