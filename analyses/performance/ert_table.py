"""`table ert`: COCO's table of expected running times."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from ...archive.filters import Names
from ...archive.inputs import Input, reads
from ...archive.results import Outcome, Result
from ...archive.scope import REFERENCES, Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema.declaration import BIGINT, DOUBLE, TEXT, Column, result_table
from ...schema.targets import FINAL_TARGET, format_target, is_on_grid
from ..data.fixed_target import Ert
from ..data.hits import places
from ..data.recording import irregularities, what_was_recorded
from ..data.reference import Reference, TargetList, Targets
from ..data.runtimes import Runtimes, read_runtimes
from ..data.significance import check_level, signs
from ..jobs import Job, Kind, run_analysis
from .cells import CELL, IS_BOUND, SIGN, by_dimension, rows_of
from .ert_test import Pairs, rank_sum_test
from .restarts import Restarts

TARGETS = (10.0, 1.0, 0.1, 0.01, 1e-3, 1e-5, 1e-7)
RUN_LENGTHS = (0.5, 1.2, 3.0, 10.0, 50.0)
# Restarted runs for the whole table, and the fewest and most for one figure. cocopp draws 30.
SAMPLES, FEWEST, MOST = 300_000, 30, 2000

ERT = result_table(
    "table_ert",
    "Expected running times, one row per problem, algorithm and target",
    *CELL,
    Column("target", DOUBLE, "The error to reach", required=True),
    Column("run_length", DOUBLE, "The reference's budget per dimension that set the target, if one did"),
    Column("successes", BIGINT, "Runs that hit the target"),
    Column("ert", DOUBLE, "Evaluations per success; infinite with none"),
    Column("reference_ert", DOUBLE, "That of the reference"),
    Column("ratio", DOUBLE, "ert / reference_ert; NULL unless that is finite"),
    Column("p10", DOUBLE, "10th percentile of the run times with simulated restarts, in evaluations"),
    Column("p90", DOUBLE, "Their 90th percentile"),
    Column("better_runs", DOUBLE, "Runs that hit in fewer evaluations than reference_ert, equal ones counting half"),
    Column("solved", BIGINT, "Runs that hit 1e-8"),
    Column("median_length", DOUBLE, "Median length of the runs"),
    Column("rival", TEXT, "Whom it is tested against: the reference, else the best; for the best, its closest rival"),
    Column("z", DOUBLE, "Of COCO's rank-sum test; positive if it is ahead"),
    Column("p_raw", DOUBLE, "The two-sided p-value of z"),
    Column("p", DOUBLE, "The same, but 1 unless ERT and the mean cost favour the same algorithm"),
    Column("p_adjusted", DOUBLE, "p times the number of functions in the dimension, and at most 1"),
    SIGN,
    IS_BOUND,
)


def _usual_targets(store: Store, scope: Scope) -> Targets:
    """COCO's, or else some of those that the data has."""
    held = store.values(f"SELECT DISTINCT target FROM ert WHERE {scope.on_cells} ORDER BY 1")
    if not held:
        raise KodkodError(f"{store} cannot give any ERT: {what_was_recorded(store, scope)}")
    some = held[:: -(-len(held) // len(TARGETS))]
    return Targets(tuple([target for target in TARGETS if target in held] or reversed(some)))


def plan(
    store: Store, scope: Scope, against: Names, given: TargetList, alpha: float
) -> tuple[dict[str, Any], list[Input], list[str]]:
    """The table's parameters, inputs and remarks."""
    check_level(alpha)
    with store.hold():
        reference = Reference.of(store, scope, against)
        references = list(reference.algorithms if reference else ())
        targets = Targets.parse(given, RUN_LENGTHS) or _usual_targets(store, scope)
        shown = scope.names(store)
        if len(references) == 1 and references[0] not in (*shown, *store.values(REFERENCES)):
            shown.insert(0, references[0])
        problems = store.values(f"SELECT DISTINCT problem FROM {scope.records} ORDER BY 1")
        if not problems:
            raise KodkodError(f"{store} cannot give any ERT: {what_was_recorded(store, scope)}")
        notes = irregularities(store, scope)
        scope = scope.narrowed(dict.fromkeys(shown + references), problems)
        errors = () if targets.by_run_length else targets.values
        for target in (FINAL_TARGET, *(target for target in errors if not is_on_grid(target))):
            notes += Ert(target).remarks(store, scope)
    asked = {"shown": shown, "reference": references, "alpha": alpha}
    parameters = scope.parameters | asked | {"targets": targets.values, "by_run_length": targets.by_run_length}
    imported = reads("imported_ert", algorithm=scope.algorithms if scope.has_imported else references, problem=problems)
    return parameters, [*scope.inputs(imported=False), imported], list(dict.fromkeys(notes))


def ert_table(
    store: Store, scope: Scope, against: Names, given: TargetList, alpha: float, seed: int, name: str | None
) -> Result:
    parameters, inputs, notes = plan(store, scope, against, given, alpha)
    return run_analysis(store, KIND, parameters, inputs, name=name, seed=seed, notes=notes)


def _read(job: Job, targets: Targets) -> Runtimes:
    """With 1e-8 as a further, last target."""
    store, scope, references = job.store, job.scope, tuple(job.parameters["reference"])
    dimensions = dict(store.rows(f"SELECT problem, dimension FROM problems WHERE {scope.on_problems}"))
    held = Reference(references).on_grid(store, scope) if references and targets.by_run_length else None
    if not (wanted := targets.on_problems(dimensions, held, distinct=True)):
        raise KodkodError("the reference has no ERT on these problems; choose another with --against")
    return read_runtimes(store, scope, {key: [*own, FINAL_TARGET] for key, own in wanted.items()}, references)


def _of_runs(times: Runtimes, reference_ert: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    hits = times.hits
    restarts = Restarts(hits.hits[:, :-1], hits.lengths, hits.cell, hits.weights)
    each = int(np.clip(SAMPLES // max(len(restarts.mixed), 1), FEWEST, MOST))
    spread = restarts.quantiles([0.1, 0.9], each, seed).reshape(2, -1, len(hits.starts))
    p10, p90 = (np.c_[percentile.T, np.full(len(hits.starts), np.nan)] for percentile in spread)
    bar = reference_ert[places(hits.problems, times.problems["problem"])[hits.problem], 0]
    is_hit = np.where(np.isnan(hits.hits), np.nan, np.isfinite(hits.hits))
    successes = hits.total(is_hit)
    figures = {
        "runs": hits.runs,
        "successes": successes,
        "solved": successes[:, -1],
        "p10": p10,
        "p90": p90,
        "better_runs": hits.total(
            np.where(np.isnan(bar), np.nan, is_hit * ((hits.hits < bar) + (hits.hits == bar) / 2))
        ),
        "median_length": hits.median(hits.lengths),
    }
    is_bound = times.of_cells(hits.total(hits.is_bound)) > 0
    return {name: times.of_cells(array) for name, array in figures.items()} | {"is_upper_bound": is_bound}


def _leaders(times: Runtimes, present: np.ndarray) -> np.ndarray:
    """By problem and target, the algorithm of least ERT, then of least mean cost, then of least median final error.

    The test lets none win without both of the first, so no other can beat this one, or earn the star.
    """
    hits = times.hits
    errors, cost = times.of_cells(hits.median(hits.errors)), times.of_cells(hits.total(hits.spent) / hits.runs[:, None])
    return np.lexsort((errors, cost, np.where(present, times.ert, np.nan)), axis=1)[:, :1]


def _tests(
    store: Store, times: Runtimes, present: np.ndarray, control: int | None, alpha: float
) -> dict[str, np.ndarray]:
    """Each algorithm against the `control` or, without one, against the best."""
    rival = np.broadcast_to(_leaders(times, present) if control is None else control, present.shape).copy()
    theirs, is_rival = np.take_along_axis(times.cell, rival, axis=1), rival == np.arange(present.shape[1])[:, None]
    tested = present & (times.cell >= 0) & (theirs >= 0) & ~is_rival
    if not tested.any():
        return {}
    z, p_raw, p = figures = np.full((3, *present.shape), np.nan)
    figures[:, tested] = rank_sum_test(
        store, times.hits, Pairs(times.cell[tested], theirs[tested], np.nonzero(tested)[2])
    )
    if control is None:  # the best earns its star only by beating every other
        doubt = np.where(tested, np.where(z > 0, 1, p), -1)
        problem, best, target = np.nonzero(is_rival & tested.any(axis=1, keepdims=True))
        own, closest = (problem, best, target), (problem, doubt.argmax(axis=1)[problem, target], target)
        rival[own], z[own], p_raw[own], p[own] = closest[1], -z[closest], p_raw[closest], doubt[closest]
    functions = np.zeros(len(present))
    for rows in by_dimension(times.problems).values():
        functions[rows] = present[rows].any(axis=(1, 2)).sum()
    adjusted = np.minimum(p * functions[:, None, None], 1)
    names = np.array([*times.algorithms, None], object)[np.where(np.isnan(p), -1, rival)]
    return {"rival": names, "z": z, "p_raw": p_raw, "p": p, "p_adjusted": adjusted, "sign": signs(z, adjusted, alpha)}


def compute(job: Job) -> Outcome:
    store, asked = job.store, job.parameters
    targets = Targets(tuple(asked["targets"]), asked["by_run_length"])
    with store.hold():
        times = _read(job, targets)
        is_shown, is_reference = (np.isin(times.algorithms, asked[part]) for part in ("shown", "reference"))
        present = ~np.isnan(times.ert) & is_shown[:, None]
        present[..., -1] = False
        if not present.any():
            what = "run-length-based targets" if targets.by_run_length else listing(map(format_target, targets.values))
            why = what_was_recorded(store, replace(job.scope, algorithms=tuple(asked["shown"])))
            raise KodkodError(f"{store} cannot give any ERT at {what}: {why}")
        reference = np.fmin.reduce(times.ert[:, is_reference], axis=1, keepdims=True, initial=np.nan)
        if asked["reference"] and not (present & ~np.isnan(reference)).any():
            raise KodkodError("the reference has no ERT on these problems and targets; choose another with --against")
        figures = {"ert": times.ert, "reference_ert": reference, "target": times.targets[:, None]}
        figures["ratio"] = times.ert / np.where(np.isfinite(reference), reference, np.nan)
        figures["run_length"] = np.array([*targets.values, np.nan] if targets.by_run_length else np.nan)
        figures["is_upper_bound"] = np.array(False)
        if len(times.hits.ids):
            is_control = len(asked["reference"]) == 1 and (times.cell[:, is_reference] >= 0).any()
            control = int(is_reference.argmax()) if is_control else None
            with ThreadPoolExecutor(1) as thread:  # each takes as long as the other, mostly outside Python
                of_runs = thread.submit(_of_runs, times, reference, job.seed or 0)
                figures |= _tests(store, times, present, control, asked["alpha"]) | of_runs.result()
    silent = np.array(times.algorithms)[is_shown & ~present.any(axis=(0, 2))]
    notes = [f"Left out, having no ERT at these targets: {listing(silent)}."] if len(silent) else []
    return Outcome({ERT: rows_of(times.problems, times.algorithms, present, **figures)}, notes)


KIND = Kind("ert-table", compute, (ERT,))
