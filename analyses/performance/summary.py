"""`summarize`: one row per algorithm, by any measure."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.results import Outcome, Result
from ...archive.scope import Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...schema.declaration import ALGORITHM, BIGINT, BOOLEAN, DOUBLE, INTEGER, TEXT, Column, ResultTable, result_table
from ..data.fixed_budget import Error
from ..data.fixed_target import Ert
from ..data.losses import GONE, Losses, settle
from ..data.measures import Measure
from ..data.ranges import spread_of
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
    *spread_of("log10(ERT / dimension)", "solved problems"),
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
    return run_analysis(
        store, KIND, parameters, settled.inputs, name=name, notes=settled.notes, using=[measure], known=settled.losses
    )


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) and not np.isnan(values).any() else None


def _by_target(values: np.ndarray, costs: np.ndarray) -> dict[str, Any]:
    is_solved, costs = np.isfinite(values), costs[np.isfinite(values)]
    low, high = np.percentile(costs, [2.5, 97.5], method="hazen") if _mean(costs) is not None else (None, None)
    rates = {"success_rate": _mean(is_solved), "solved": int(is_solved.sum())}
    return {"mean_log_ert": _mean(costs), "low": low, "high": high, **rates}


def _by_cell(losses: Losses, **columns: np.ndarray) -> pa.Table:
    """A row for each cell that has a figure, by algorithm and problem."""
    rows, algorithms = np.nonzero(losses.present)
    keys = {"algorithm": np.array(losses.algorithms)[algorithms], "problem": losses.problems["problem"].take(rows)}
    figures = {
        name: pa.array(array[rows, algorithms], from_pandas=True)
        for name, array in {"runs": losses.runs, **columns}.items()
    }
    return pa.table(keys | figures).sort_by([("algorithm", "ascending"), ("problem", "ascending")])


def summary_tables(losses: Losses, missing: Mapping[str, int], any_run: bool = False) -> dict[ResultTable, pa.Table]:
    """The rows of a summary, the best algorithm first. With `any_run`, one success makes a problem count as solved."""
    present, costs, ranks = losses.present, losses.costs, average_ranks(losses.tied.values, 0)
    rows: list[dict[str, Any]] = []
    for column, name in enumerate(losses.algorithms):
        known = present[:, column]
        row: dict[str, Any] = {
            "algorithm": name,
            "problems": known.sum(),
            "missing": missing.get(name, 0) + (~known).sum(),
        }
        row["is_upper_bound"] = losses.is_bound[:, column].any()
        mean_cost, mean_rank = _mean(costs[known, column]), _mean(ranks[present.all(axis=1), column])
        if isinstance(losses.measure, Ert):
            row |= _by_target(losses.values[known, column], costs[known, column])
        elif isinstance(losses.measure, Error):
            solved = losses.further["solved"][known, column]
            row |= {"mean_rank": mean_rank, "mean_log_error": mean_cost}
            row["success_rate"] = _mean(np.ceil(solved) if any_run else solved)
        else:
            row |= {"mean_rank": mean_rank, "mean_loss": mean_cost}
        rows.append(row)

    def ordered(merit: Callable[[dict[str, Any]], Any]) -> pa.Table:
        return pa.Table.from_pylist(sorted(rows, key=lambda row: (row["problems"] < len(present), merit(row))))

    if isinstance(losses.measure, Ert):
        return {SUMMARY: ordered(lambda row: (-(row["success_rate"] or 0), row["mean_log_ert"] or 0))}
    if isinstance(losses.measure, Error):
        figures = {name: losses.further[name] for name in ("mean_error", "median_error", "median_value")}
        cells = _by_cell(losses, rank=ranks, **figures)
        return {BUDGET_SUMMARY: ordered(lambda row: (row["mean_rank"] or 0, row["algorithm"])), BUDGET_PROBLEMS: cells}
    cells = _by_cell(losses, rank=ranks, loss=losses.values)
    return {LOSS_SUMMARY: ordered(lambda row: row["mean_loss"] or 0), LOSS_PROBLEMS: cells}


def compute(job: Job) -> Outcome:
    losses = job.losses()
    if not losses.units:
        raise KodkodError(GONE)
    any_run = "measure" not in job.parameters  # as in results of format 0001
    tables = summary_tables(losses, job.parameters.get("missing", {}), any_run)
    bounds = "Rows marked is_upper_bound rest on runs that did not record that exact target or budget."
    return Outcome(tables, [bounds] if losses.is_bound.any() else [])


KIND = Kind("summary", compute, (SUMMARY, BUDGET_SUMMARY, BUDGET_PROBLEMS, LOSS_SUMMARY, LOSS_PROBLEMS))
