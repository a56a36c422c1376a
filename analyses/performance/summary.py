"""`summarize`: one row per algorithm, by any measure."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.results import Outcome, Result
from ...archive.scope import Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...schema.declaration import ALGORITHM, BIGINT, BOOLEAN, DOUBLE, INTEGER, TEXT, Column, ResultTable, result_table
from ...schema.targets import FINAL_TARGET
from ..data.fixed_budget import Error
from ..data.fixed_target import Ert
from ..data.losses import GONE, Losses, settle
from ..data.measures import Measure
from ..data.ranks import average_ranks
from ..jobs import Job, Kind, run_analysis

_COVERAGE = (
    Column("problems", INTEGER, "Problems behind the row, which all the algorithms have"),
    Column("missing", INTEGER, "Problems on which only other algorithms have a figure"),
    Column("is_upper_bound", BOOLEAN, "Whether any figure behind the row is an upper bound"),
)
_CELL = (
    ALGORITHM,
    Column("problem", TEXT, "suite/function[/variant]/dimension"),
    Column("runs", BIGINT, "Number of runs"),
)
_RANK = Column("rank", DOUBLE, "Rank among the algorithms; ties share the mean rank")
SUMMARY = result_table(
    "summary",
    "Fixed-target performance, one row per algorithm",
    ALGORITHM,
    Column("mean_log_ert", DOUBLE, "Mean of log10(ERT / dimension) over solved problems"),
    Column("low", DOUBLE, "2.5th percentile of the same"),
    Column("high", DOUBLE, "97.5th percentile of the same"),
    Column("success_rate", DOUBLE, "Share of the problems that some run solved"),
    Column("solved", INTEGER, "Problems that some run solved"),
    *_COVERAGE,
)
BUDGET_SUMMARY = result_table(
    "budget_summary",
    "Fixed-budget performance, one row per algorithm",
    ALGORITHM,
    Column("mean_rank", DOUBLE, "Mean rank by median result"),
    Column("mean_log_error", DOUBLE, "Mean over problems of log10 of the median error, clipped at 1e-8"),
    Column("success_rate", DOUBLE, "Mean over problems of the share of its runs that reached 1e-8"),
    *_COVERAGE,
)
BUDGET_PROBLEMS = result_table(
    "budget_problems",
    "Fixed-budget performance, one row per algorithm and problem",
    *_CELL,
    Column("mean_error", DOUBLE, "Mean error; NULL if any run has none"),
    Column("median_error", DOUBLE, "Median error, a run that found no value counting as worst"),
    Column("median_value", DOUBLE, "Median objective value, likewise"),
    _RANK,
)
LOSS_SUMMARY = result_table(
    "loss_summary",
    "Performance by the anytime loss or a user's measure, one row per algorithm",
    ALGORITHM,
    Column("mean_loss", DOUBLE, "Mean over problems of the loss; the anytime loss is 1 - AOCC"),
    Column("mean_rank", DOUBLE, "Mean rank by it"),
    *_COVERAGE,
)
LOSS_PROBLEMS = result_table(
    "loss_problems",
    "The same, one row per algorithm and problem",
    *_CELL,
    Column("loss", DOUBLE, "Mean loss of the runs"),
    _RANK,
)


def summarize(store: Store, scope: Scope, measure: Measure, name: str | None) -> Result:
    settled = settle(store, scope, measure, insist=False)
    parameters = settled.parameters | {"missing": settled.missing}
    return run_analysis(store, KIND, parameters, settled.inputs, name=name, notes=settled.notes, using=[measure])


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) and not np.isnan(values).any() else None


def _by_target(values: np.ndarray, costs: np.ndarray) -> dict[str, Any]:
    is_solved, costs = np.isfinite(values[~np.isnan(values)]), costs[np.isfinite(values)]
    low, high = np.percentile(costs, [2.5, 97.5], method="hazen") if _mean(costs) is not None else (None, None)
    rates = {"success_rate": _mean(is_solved), "solved": int(is_solved.sum())}
    return {"mean_log_ert": _mean(costs), "low": low, "high": high, **rates}


def _by_budget(store: Store, scope: Scope, measure: Error, any_run: bool) -> tuple[pa.Table, dict[str, float | None]]:
    """Each cell's unclipped figures, and each algorithm's success rate if its runs can say."""
    cells = store.arrow(f"""
        SELECT algorithm, problem, count(*) AS runs,
            if(count(best_error) = count(*), list_avg(list_sort(list(best_error))), NULL) AS mean_error,
            if(count(best_error) > 0 AND count(best_error) >= count(best_value),
                median(coalesce(best_error, 'inf')), NULL) AS median_error,
            if(count(best_value) > 0,
                any_value(sign) * median(coalesce(sign * best_value, 'inf')), NULL) AS median_value,
            if(count(best_error) < count(best_value)
                    OR bool_or(is_upper_bound AND best_error <= clip AND best_error > {FINAL_TARGET}),
                NULL, count(*) FILTER (best_error <= {FINAL_TARGET}) / count(*)) AS solved
        FROM ({measure.trials(store, scope)}) GROUP BY ALL HAVING count(loss) = count(*) ORDER BY algorithm, problem""")
    shares, names = cells["solved"].to_numpy(), cells["algorithm"].to_numpy()
    rates = {name: _mean((np.ceil(shares) if any_run else shares)[names == name]) for name in set(names)}
    return cells.drop_columns("solved"), rates


def summary_tables(
    store: Store, scope: Scope, losses: Losses, missing: Mapping[str, int], any_run: bool = False
) -> dict[ResultTable, pa.Table]:
    """The rows of a summary, the best algorithm first. With `any_run`, one success makes a problem count as solved."""
    measure, present, costs = losses.measure, losses.present, losses.costs
    ranks = average_ranks(losses.values, 0)
    rows: list[dict[str, Any]] = [
        {
            "algorithm": name,
            "problems": int(present[:, column].sum()),
            "missing": missing.get(name, 0) + int((~present[:, column]).sum()),
            "is_upper_bound": bool(losses.is_bound[:, column].any()),
        }
        for column, name in enumerate(losses.algorithms)
    ]
    if isinstance(measure, Ert):
        rows = [row | _by_target(losses.values[:, column], costs[:, column]) for column, row in enumerate(rows)]
        rows.sort(
            key=lambda row: (row["problems"] < len(present), -(row["success_rate"] or 0), row["mean_log_ert"] or 0)
        )
        return {SUMMARY: pa.Table.from_pylist(rows)}
    place = {
        (name, unit.problem): (r, c) for r, unit in enumerate(losses.units) for c, name in enumerate(losses.algorithms)
    }
    for column, row in enumerate(rows):
        row["mean_rank"] = _mean(ranks[present.all(axis=1), column])
        row["mean_log_error" if isinstance(measure, Error) else "mean_loss"] = _mean(costs[present[:, column], column])
    rows.sort(
        key=lambda row: (row["problems"] < len(present), row.get("mean_loss", row["mean_rank"]) or 0, row["algorithm"])
    )
    if isinstance(measure, Error):
        cells, rates = _by_budget(store, scope, measure, any_run)
        rows = [row | {"success_rate": rates.get(row["algorithm"])} for row in rows]
        main, detail = BUDGET_SUMMARY, BUDGET_PROBLEMS
    else:
        figures = [
            {"algorithm": name, "problem": problem, "runs": losses.runs[at], "loss": losses.values[at]}
            for (name, problem), at in sorted(place.items())
        ]
        cells, main, detail = pa.Table.from_pylist(figures), LOSS_SUMMARY, LOSS_PROBLEMS
    keys = zip(cells["algorithm"].to_pylist(), cells["problem"].to_pylist(), strict=True)
    return {
        main: pa.Table.from_pylist(rows),
        detail: cells.append_column("rank", pa.array([ranks[place[key]] for key in keys])),
    }


def compute(job: Job) -> Outcome:
    with job.store.hold():
        losses = job.losses()
        if not losses.units:
            raise KodkodError(GONE)
        any_run = "measure" not in job.parameters  # as in results of format 0001
        tables = summary_tables(job.store, job.scope, losses, job.parameters.get("missing", {}), any_run)
    bounds = "Rows marked is_upper_bound rest on runs that did not record that exact target or budget."
    return Outcome(tables, [bounds] if losses.is_bound.any() else [])


KIND = Kind("summary", compute, (SUMMARY, BUDGET_SUMMARY, BUDGET_PROBLEMS, LOSS_SUMMARY, LOSS_PROBLEMS))
