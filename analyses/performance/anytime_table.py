"""`table anytime`: the area over the convergence curve, with a confidence interval."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.special import stdtrit

from ...archive.results import Outcome, Result
from ...archive.scope import Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...schema.declaration import BOOLEAN, DOUBLE, Column, result_table
from ..data.fixed_budget import Anytime
from ..data.losses import GONE, Losses, settle_with_gaps
from ..data.ranges import low_and_high
from ..data.ranks import average_ranks
from ..jobs import Job, Kind, run_analysis
from .cells import CELL, MEAN_RANK, TOTAL, moments, rows_of, shared, totalled

ANYTIME = result_table(
    "table_anytime",
    "The area over the convergence curve, one row per problem and algorithm",
    *CELL,
    Column("aocc", DOUBLE, "Its mean over the runs, between 0 and 1; higher is better"),
    *low_and_high("a 95% confidence interval of the mean over runs, by Student's t"),
    Column("std", DOUBLE, "Its standard deviation over the runs, with n - 1"),
    Column("rank", DOUBLE, "Rank by the mean; ties share the mean rank"),
    Column("is_raw", BOOLEAN, "Whether it is of raw values, the optimum being unknown"),
    Column("is_lower_bound", BOOLEAN, "Whether some run ended early, or did not record every improvement"),
)
TOTALS = result_table(
    "table_anytime_totals",
    "Means of table_anytime, one row per dimension and algorithm",
    *TOTAL,
    Column("aocc", DOUBLE, "Mean over those problems"),
    *low_and_high("a 95% confidence interval of the mean on these same problems, by Welch's t"),
    MEAN_RANK,
)


def anytime_table(store: Store, scope: Scope, measure: Anytime, name: str | None) -> Result:
    settled = settle_with_gaps(store, scope, measure)
    return run_analysis(
        store, KIND, settled.parameters, settled.inputs, name=name, notes=settled.notes, known=settled.losses
    )


def _interval(mean: np.ndarray, variance: np.ndarray, freedom: np.ndarray) -> dict[str, np.ndarray]:
    """Of a mean that lies between 0 and 1, from its variance."""
    distinct, where = np.unique(freedom, return_inverse=True)
    margin = np.where(variance == 0, 0, stdtrit(distinct, 0.975)[where] * np.sqrt(variance))
    return {"aocc": mean, "low": np.maximum(mean - margin, 0), "high": np.minimum(mean + margin, 1)}


def _totals(losses: Losses, mean: np.ndarray, variance: np.ndarray, ranks: np.ndarray) -> Iterator[dict[str, Any]]:
    for keys, rows in totalled(losses.problems):
        columns, common = shared(losses.present, rows)
        if not len(common):
            continue
        cells = np.ix_(common, columns)
        parts = variance[cells] / len(common) ** 2
        with np.errstate(all="ignore"):
            freedom = parts.sum(axis=0) ** 2 / (parts**2 / (losses.runs[cells] - 1)).sum(axis=0)
        figures = _interval(mean[cells].mean(axis=0), parts.sum(axis=0), freedom)
        figures["mean_rank"] = ranks[cells].mean(axis=0)
        for place, column in enumerate(columns):
            known = {name: None if np.isnan(array[place]) else array[place] for name, array in figures.items()}
            yield keys | {"algorithm": losses.algorithms[column], "problems": len(common)} | known


def compute(job: Job) -> Outcome:
    losses = job.losses()
    if not losses.units:
        raise KodkodError(GONE)
    mean, std = moments(1 - losses.padded)
    variance, ranks = std**2 / losses.runs, average_ranks(-mean)
    figures = _interval(mean, variance, losses.runs - 1) | {"std": std, "rank": ranks, "runs": losses.runs}
    rows = rows_of(
        losses.problems,
        losses.algorithms,
        losses.present,
        is_raw=losses.is_raw,
        is_lower_bound=losses.is_bound,
        **figures,
    )
    return Outcome({ANYTIME: rows, TOTALS: pa.Table.from_pylist(list(_totals(losses, mean, variance, ranks)))})


KIND = Kind("anytime-table", compute, (ANYTIME, TOTALS))
