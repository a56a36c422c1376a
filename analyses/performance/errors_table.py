"""`table errors`: statistics of the runs' results on each problem, and rank-sum tests against one algorithm."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.filters import Names, parse_names
from ...archive.results import Outcome, Result
from ...archive.scope import Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema.declaration import DOUBLE, INTEGER, TEXT, Column, result_table
from ...schema.targets import FINAL_TARGET
from ..data.fixed_budget import Error
from ..data.fixed_target import Ert
from ..data.losses import GONE, Losses, settle_with_gaps
from ..data.measures import Measure
from ..data.ranks import average_ranks
from ..data.significance import check_level, holm, rank_sums, signs
from ..jobs import Job, Kind, run_analysis
from .cells import CELL, IS_BOUND, MEAN_RANK, SIGN, TOTAL, by_dimension, moments, rows_of, shared, totalled

STATISTICS = ("best", "worst", "median", "mean")
CORRECTIONS = ("functions", "algorithms", "all", "none")

ERRORS = result_table(
    "table_errors",
    "The runs' results, one row per problem and algorithm",
    *CELL,
    Column("mean", DOUBLE, "Their mean; errors up to 1e-8 count as 0"),
    Column("std", DOUBLE, "Their standard deviation, with n - 1"),
    Column("median", DOUBLE, "Their median"),
    Column("best", DOUBLE, "The best of them"),
    Column("worst", DOUBLE, "The worst of them"),
    Column("rank", DOUBLE, "Rank by the mean; ties share the mean rank"),
    Column("p", DOUBLE, "Of the two-sided rank-sum test against the other algorithm"),
    Column("p_adjusted", DOUBLE, "The same after Holm's correction"),
    SIGN,
    Column("effect", DOUBLE, "Vargha and Delaney's A: the chance that its run beats the other's, ties counting half"),
    Column("quantity", TEXT, "error; value where the optimum is unknown or beaten; or the measure's name"),
    Column("direction", TEXT, "Whether the min or the max of it is better"),
    IS_BOUND,
)
TOTALS = result_table(
    "table_errors_totals",
    "Totals of table_errors, one row per dimension and algorithm",
    *TOTAL,
    MEAN_RANK,
    Column("wins", INTEGER, "Its marks +"),
    Column("ties", INTEGER, "Its marks ="),
    Column("losses", INTEGER, "Its marks -"),
)


def errors_table(
    store: Store,
    scope: Scope,
    measure: Measure,
    against: Names,
    statistics: Names,
    correction: str,
    alpha: float,
    name: str | None,
) -> Result:
    check_level(alpha)
    if isinstance(measure, Ert):
        raise KodkodError("no single run has an ERT; `kodkod table ARCHIVE ert` tabulates it")
    if correction not in CORRECTIONS:
        raise KodkodError(f"--correction must be one of {listing(CORRECTIONS)}, not {correction!r}")
    shown = parse_names(statistics)
    if shown is not None and not (shown and set(shown) <= set(STATISTICS)):
        raise KodkodError(f"--statistics takes some of {listing(STATISTICS)}, not {statistics!r}")
    control, scope = (None, scope) if against is None else scope.with_control(store, against)
    settled = settle_with_gaps(store, scope, measure)
    if control and control not in settled.losses.algorithms:
        raise KodkodError(f"{control} has no {measure.title} here to test against; choose another with --against")
    tests = {"against": control, "correction": correction, "alpha": alpha}
    parameters = settled.parameters | tests | {"statistics": shown}
    return run_analysis(
        store, KIND, parameters, settled.inputs, name=name, notes=settled.notes, using=[measure], known=settled.losses
    )


def results_of(losses: Losses) -> np.ndarray:
    """The padded losses. As in the competitions, an error that has reached the final target counts as 0."""
    samples = losses.padded
    if not isinstance(losses.measure, Error):
        return samples
    return np.where((samples <= min(losses.measure.target, FINAL_TARGET)) & ~losses.is_raw[..., None], 0, samples)


def _statistics(losses: Losses, samples: np.ndarray) -> dict[str, np.ndarray]:
    def at(place: np.ndarray) -> np.ndarray:
        return np.take_along_axis(samples, place[..., None], axis=2)[..., 0]

    (mean, std), runs = moments(samples), losses.runs
    median = at((runs - 1) // 2) / 2 + at(runs // 2) / 2
    figures = {"mean": mean, "median": median, "best": samples[..., 0], "worst": at(runs - 1)}
    is_value = losses.is_raw & isinstance(losses.measure, Error)
    is_negated = is_value & (losses.further.get("sign", 1) < 0)
    return {name: np.where(is_negated, -array, array) for name, array in figures.items()} | {
        "std": std,
        "quantity": np.where(is_value, "value", losses.measure.name),
        "direction": np.where(is_negated, "max", "min"),
    }


def _tests(losses: Losses, samples: np.ndarray, against: str, correction: str, alpha: float) -> dict[str, np.ndarray]:
    control = losses.algorithms.index(against)
    tested = losses.present & losses.present[:, [control]]
    tested[:, control] = False
    problem, algorithm = np.nonzero(tested)
    part = np.zeros(len(tested), int)
    for number, rows in enumerate(by_dimension(losses.problems).values()):
        part[rows] = number
    family = {
        "functions": part[problem] * len(losses.algorithms) + algorithm,
        "algorithms": problem,
        "all": None,
        "none": np.arange(len(problem)),
    }[correction]
    found = rank_sums(samples[tested], samples[problem, control])
    p, adjusted, effect = np.full((3, *tested.shape), np.nan)
    p[tested], adjusted[tested], effect[tested] = found.p, holm(found.p, family), found.wins / found.pairs
    return {"p": p, "p_adjusted": adjusted, "effect": effect, "sign": signs(effect - 0.5, adjusted, alpha)}


def _totals(losses: Losses, figures: dict[str, np.ndarray]) -> Iterator[dict[str, Any]]:
    for keys, rows in totalled(losses.problems):
        columns, common = shared(losses.present, rows)
        for column in columns:
            row = keys | {"algorithm": losses.algorithms[column], "problems": len(common)}
            row["mean_rank"] = figures["rank"][common, column].mean() if len(common) else None
            marks = list(figures["sign"][rows, column]) if "sign" in figures else []
            counts = {"wins": marks.count("+"), "ties": marks.count("="), "losses": marks.count("-")}
            yield row | (counts if any(marks) else dict.fromkeys(counts))


def compute(job: Job) -> Outcome:
    losses, asked = job.losses(), job.parameters
    if not losses.units:
        raise KodkodError(GONE)
    figures = _statistics(losses, results_of(losses)) | {"runs": losses.runs, "is_upper_bound": losses.is_bound}
    samples = results_of(losses.tied)
    figures["rank"] = average_ranks(moments(samples)[0])
    if asked["against"]:
        figures |= _tests(losses, samples, asked["against"], asked["correction"], asked["alpha"])
    rows = rows_of(losses.problems, losses.algorithms, losses.present, **figures)
    return Outcome({ERRORS: rows, TOTALS: pa.Table.from_pylist(list(_totals(losses, figures)))})


KIND = Kind("errors-table", compute, (ERRORS, TOTALS))
