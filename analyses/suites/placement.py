"""`compare --selection`: from an algorithm's results on a suite to its place on the full set."""

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.inputs import Input, reads
from ...archive.results import Outcome, Result, result
from ...archive.scope import Scope, Unit, units_of
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ..data.losses import GONE, Losses, read_losses
from ..data.measures import Measure
from ..data.noise import costs_of_runs, squared_error
from ..data.options import stored_measure
from ..data.recording import irregularities
from ..jobs import Job, by_name
from .judged_outputs import COMPARISON_PLACES
from .past import Past, filled
from .selection import pool_table
from .validation import predicted

NAMED_IN_REMARKS = 5
IMPORTED_RUNS = 15  # an imported ERT does not say how many are behind it, and COCO's has these


def judged_by(suite: Result) -> dict[str, Any] | None:
    """The parameters of the results by which a suite was judged, if it was."""
    parameters = suite.analysis.parameters
    return parameters.get("judged", parameters) if "suite_predictions" in suite.analysis.tables else None


def margin(errors: np.ndarray, alpha: float) -> float:
    """Half the width of a prediction interval, from the errors on held-out algorithms.

    It is their conformal quantile, which assumes no distribution, or Student's if that is wider, as it is for a few.
    """
    from scipy.special import stdtrit

    sizes, count = np.sort(np.abs(errors)), len(errors)
    conformal = sizes[min(math.ceil((count + 1) * (1 - alpha)), count) - 1]
    return float(max(conformal, stdtrit(count, 1 - alpha / 2) * np.sqrt((sizes**2).mean())))


def _remoteness(known: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Standard deviations from the known algorithms' mean, or 1 if less. The line errs more where few have been."""
    return np.maximum(np.abs(new - known.mean()) / (known.std() or 1), 1)


def _noise(job: Job, losses: Losses, units: list[Unit], weights: np.ndarray, in_field: np.ndarray) -> np.ndarray:
    """The squared error that fewer runs than the field's add to each cost on the suite; NaN if nothing shows it.

    The held-out errors already have the noise of the field's N runs, which is n / N of that of n runs.
    """
    row = {unit: place for place, unit in enumerate(losses.units)}
    rows = [row[unit if job.parameters["per"] == "instance" else Unit(unit.problem, None)] for unit in units]
    # Instances that share their problem's cost share its noise, so their weights add up before they are squared.
    weights = np.bincount(rows, weights, len(row))
    losses, weights = losses.take(np.flatnonzero(weights)), weights[weights > 0]
    runs = np.ma.array(np.where(losses.runs > 0, losses.runs, IMPORTED_RUNS), mask=~losses.present)
    shares = (1 - runs / np.ma.median(runs[:, in_field], axis=1, keepdims=True)).filled(0).clip(0) * (losses.runs > 0)
    noise, short = np.zeros(len(in_field)), np.flatnonzero(shares.any(axis=0) & ~in_field)
    if not len(short):
        return noise
    error = functools.partial(squared_error, losses, costs_of_runs(job.store, job.scope, losses))
    for column in short:
        scaled, counts = weights * np.sqrt(shares[:, column]), losses.runs[:, column]
        # With one run fewer than there are, a mean varies as much as its standard error says.
        own = error(np.array([column]), scaled, counts - 1) if counts[scaled > 0].min() > 1 else np.nan
        # Its own runs cannot show the hits that they all missed. The field's can, when they are cut down to as few.
        richer = np.flatnonzero(in_field & (losses.runs > counts[:, None])[scaled > 0].all(axis=0))
        noise[column] = np.fmax(own, error(richer, scaled, counts)) if 2 * len(richer) >= in_field.sum() else own
    return noise


def _design(suite: Result) -> tuple[list[Unit], np.ndarray]:
    """The full set, and each unit's weight in the suite."""
    members, units = suite["suite_members"], units_of(suite[pool_table(suite)])
    weight = dict(zip(units_of(members), members["weight"].to_pylist(), strict=True))
    return units, np.array([weight.get(unit, 0) for unit in units])


def _roles(past: Past, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the algorithms that ran most of the full set, beyond the suite too, and of those that ran the suite."""
    have, others = ~np.isnan(past.costs), weights == 0
    is_broad = (2 * have.sum(axis=1) > len(weights)) & (2 * have[:, others].sum(axis=1) >= others.sum())
    return is_broad, have[:, ~others].all(axis=1)


def settle_placement(
    store: Store, suite: Result, named: tuple[str, ...] | None, measure: Measure | None
) -> tuple[dict[str, Any], list[Input], list[str]]:
    """The parameters, inputs and remarks. The field is all that the archive has on the full set, whoever is `named`."""
    judged, label = judged_by(suite), suite.analysis.label
    if judged is None or set(suite["suite_members"]["repeat"].to_pylist()) != {1}:
        raise KodkodError(f"--place needs a single suite that results have judged, and {label} is none")
    own, per = stored_measure(judged, by_name([measure])), judged["per"]
    scope = replace(Scope.stored(judged), algorithms=None, rivals_only=True)
    units, weights = _design(suite)
    everyone = dict.fromkeys([*scope.names(store), *(named or ())])
    losses = read_losses(store, replace(scope, algorithms=tuple(everyone)), own, per_instance=per == "instance")
    past = Past.of(losses, units, per)
    in_field, ran_suite = _roles(past, weights)
    if in_field.sum() < 2:
        raise KodkodError(GONE)
    names, notes = np.array(past.algorithms), []
    is_shown = np.isin(names, named or names)
    if (partial := is_shown & ~in_field & ~ran_suite).any():
        gaps = np.isnan(past.costs[partial]).any(axis=0) & (weights > 0)
        fault = (
            f"the {own.title} on part of the suite ({listing((units[row] for row in np.flatnonzero(gaps)), 3)}): "
            f"{listing(names[partial])}. `kodkod run --selection` makes the runs"
        )
        if named:
            raise KodkodError(f"these lack {fault}")
        notes.append(f"Left out, lacking {fault}.")
    scope = scope.narrowed(names[in_field | (is_shown & ran_suite)].tolist(), judged["problems"])
    source = suite.analysis.analysis_id
    parameters = scope.parameters | own.parameters | {"per": per, "selection": source, "place": True, "shown": named}
    notes += irregularities(store, scope) + own.remarks(store, scope)
    return parameters, [*own.inputs(scope), reads("analyses", analysis_id=[source])], notes


def compute(job: Job) -> Outcome:
    from scipy.special import ndtri

    p = job.parameters
    suite = result(job.store, p["selection"], kind="suite")
    units, weights = _design(suite)
    losses = job.losses(per_instance=p["per"] == "instance")
    past = Past.stored(replace(job, known=losses), units)
    in_field, _ = _roles(past, weights)
    field = filled(past.costs[in_field])
    on_suite, ladder = past.costs[:, weights > 0] @ weights[weights > 0], np.sort(field.mean(axis=1))
    costs = predicted(field @ weights, field.mean(axis=1), on_suite)
    costs[in_field] = field.mean(axis=1)
    held_out = suite["suite_predictions"].drop_null()
    errors = held_out["predicted"].to_numpy() - held_out["cost"].to_numpy()
    half = margin(errors, p["alpha"]) * _remoteness(field @ weights, on_suite) if len(errors) > 1 else np.nan
    noise = np.sqrt(_noise(job, losses, units, weights, in_field))
    shift = predicted(field @ weights, field.mean(axis=1), on_suite + ndtri(1 - p["alpha"] / 2) * noise) - costs
    half = np.where(in_field, np.nan, np.hypot(half, shift))

    def place(cost: np.ndarray) -> pa.Array:
        return pa.array(np.searchsorted(ladder, cost) + 1, mask=np.isnan(cost))

    figures = {"suite_cost": on_suite, "cost": costs, "low": costs - half, "high": costs + half}
    table = pa.table(
        {"algorithm": past.algorithms, "predicted": ~in_field, "results": (~np.isnan(past.costs)).sum(axis=1)}
        | {name: pa.array(column, mask=np.isnan(column)) for name, column in figures.items()}
        | {"place": place(costs), "best_place": place(costs - half), "worst_place": place(costs + half)}
    )
    shown = p["shown"] or past.algorithms
    table = table.take([row for row in np.lexsort((costs, in_field)) if past.algorithms[row] in shown])
    notes = [
        f"The measure is the {job.measure.title}. Predictions rest on {np.count_nonzero(weights)} of {len(units):,} "
        f"instances, as {suite.analysis.label} weighs them, and intervals on its errors for {len(errors):,} held-out "
        "algorithms."
    ]
    if single := [name for name, own in zip(past.algorithms, noise, strict=True) if np.isnan(own) and name in shown]:
        notes.append(
            f"No interval for {listing(single)}: a single run on a member does not show how much runs vary, and the "
            "others' runs are lacking. `kodkod run --selection` makes more, with --runs or --instances."
        )
    return Outcome({COMPARISON_PLACES: table}, [*notes, _verdict(table.to_pylist(), len(ladder), p["alpha"])])


def _verdict(rows: list[dict[str, Any]], field: int, alpha: float) -> str:
    def standing(row: dict[str, Any]) -> str:
        span = f" ({1 - alpha:.0%} interval: {row['best_place']} to {row['worst_place']})" if row["best_place"] else ""
        return f"{row['algorithm']} would take place {row['place']}{span}"

    if new := [standing(row) for row in rows if row["predicted"]]:
        return f"Among the {field:,} algorithms that ran the full set, {listing(new, NAMED_IN_REMARKS)}."
    first = f"{rows[0]['algorithm']} has place {rows[0]['place']} of {field:,}"
    return f"There is nothing to predict, as all ran the full set, where {first}."
