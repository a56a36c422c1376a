"""`compare`: which algorithms differ significantly, on all problems or on chosen suites."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...archive.inputs import reads
from ...archive.results import Outcome, Result, result
from ...archive.scope import Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ..data.losses import Losses
from ..data.measures import Measure
from ..jobs import Job, Kind, run_analysis
from . import outputs, placement, predictive
from .agreement import OUTCOMES, Trials, trials
from .certainty import Evidence, OverProblems, OverRuns, all_pairs, gist, standings
from .dsc import HUGE, means
from .friedman import MIN_PROBLEMS, Verdict, judge
from .judged_outputs import COMPARISON_PLACES
from .quality import in_words
from .ranking import Ranking, comparable, stored_comparison
from .selection import admits_pool, on_selection, suites_of

UNWEIGHTED = (
    "These tests count each instance once. The suite's weights serve only its own measure, and apply when `compare` "
    "gets no other measure, filter of problems or option of the tests."
)


class Asked(NamedTuple):
    """The options of `compare` that tell whether it is to place algorithms or to test them."""

    measure: Measure | None
    wants_tests: bool
    place: bool | None


def placed(store: Store, scope: Scope, asked: Asked, alpha: float, name: str | None) -> Result | None:
    """The places on the full set, where they are asked for or the selection is predictive; else None."""
    if scope.selection is None and asked.place:
        raise KodkodError("--place predicts from a suite; name one with --selection")
    if scope.selection is None or asked.place is False:
        return None
    with store.hold():
        suite = result(store, scope.selection, kind="suite")
        judged, wanted = placement.judged_by(suite), asked.measure.parameters if asked.measure else {}
        is_part = scope.instances is not None or not admits_pool(store, scope, suite)
        is_other = is_part or asked.wants_tests or (judged and any(judged.get(k) != v for k, v in wanted.items()))
        if asked.place and is_other:
            raise KodkodError("--place goes by the suite's own measure and problems, and takes no options of the tests")
        if not asked.place and (is_other or not judged or not _is_predictive(suite)):
            return None
        parameters, inputs, notes = placement.settle_placement(store, suite, scope.algorithms, asked.measure)
    return run_analysis(
        store, KIND, parameters | {"alpha": alpha}, inputs, name=name, notes=notes, using=[asked.measure]
    )


def _is_predictive(suite: Result) -> bool:
    return bool(suite.analysis.parameters["method"] == predictive.NAME)


def compare(
    store: Store,
    scope: Scope,
    measure: Measure,
    how: Ranking,
    against: str | None,
    by: list[str] | None,
    seed: int,
    name: str | None,
) -> Result:
    """With a selection, each of its suites is tested, beside the full set that they were chosen from."""
    source, has_full_set = scope.selection, True
    with store.hold():
        if against and by is None:
            against, scope = scope.with_control(store, against)
        if source is None:
            found = comparable(store, scope, measure, how, by=by)
            notes = found.settled.notes
        else:
            found, has_full_set, notes = on_selection(store, replace(scope, members=None), source, measure, how, by)
            notes += [UNWEIGHTED] if _is_predictive(result(store, source)) else []
    found.refuse_if_small()
    if against and against not in (names := found.settled.losses.algorithms):
        raise KodkodError(f"{against} is not among those compared; choose with --against: {listing(names, 20)}")
    parameters = found.parameters | {"selection": source, "full_set": has_full_set, "against": against, "by": by}
    inputs = found.settled.inputs + ([reads("analyses", analysis_id=[source])] if source else [])
    return run_analysis(
        store, KIND, parameters, inputs, name=name, seed=seed, notes=notes, using=[measure], known=found.settled.losses
    )


def compute(job: Job) -> Outcome:
    if job.parameters.get("place"):
        return placement.compute(job)
    how, losses = stored_comparison(job)
    return (_on_runs if job.parameters.get("on_runs") else _on_problems)(job, how, losses)


def _certainty(
    job: Job, evidence: Evidence, losses: Losses, rows: np.ndarray
) -> tuple[dict[str, dict[str, Any]], pa.Table, list[str]]:
    """The standings on these rows by algorithm, those in each dimension, and their gist."""

    def among(rows: np.ndarray) -> list[dict[str, Any]]:
        asked = job.parameters
        return standings(evidence, losses.algorithms, rows, asked.get("against"), asked["alpha"], job.seed or 0)

    overall, dimensions, table, notes = among(rows), np.nan_to_num(losses.dimensions[rows]), [], []
    for dimension in np.unique(dimensions).astype(int).tolist():
        own = rows[dimensions == dimension]
        found = overall if len(own) == len(rows) else among(own)
        table += [
            dict.fromkeys(("low", "high", "first")) | row | {"dimension": dimension or None, "problems": len(own)}
            for row in found
        ]
        notes.append(gist(found, f"In {dimension}-D" if dimension else "In unknown dimension"))
    notes += [gist(overall, "Over all dimensions")] if len(notes) > 1 else []
    return {row["algorithm"]: row for row in overall}, pa.Table.from_pylist(table), notes


def _on_runs(job: Job, how: Ranking, losses: Losses) -> Outcome:
    evidence, names = OverRuns.of(losses, by_mean=how.ranking == "mean"), losses.algorithms
    outcomes, p = all_pairs(evidence, how.alpha)
    sure, dimensions, notes = _certainty(job, evidence, losses, np.arange(len(losses.units)))
    pairs = dict(
        zip(("algorithm_a", "algorithm_b"), np.array(names)[np.array(np.triu_indices(len(names), 1))], strict=True)
    )
    pairs |= {name: (outcomes == code).astype(int) for code, name in OUTCOMES.items()}
    tables = {
        outputs.COMPARISON: pa.Table.from_pylist(
            [row | sure[row["algorithm"]] for row in _standings(names, evidence.ranks.mean(axis=0), outcomes[None])]
        ),
        outputs.COMPARISON_PAIRS: pa.table(pairs | {"suites": np.ones(len(p)), "p_value": p}),
        outputs.COMPARISON_PROBLEMS: _by_problem(losses, evidence.ranks, None),
        outputs.COMPARISON_DIMENSIONS: dimensions,
    }
    method = (
        f"With fewer than {MIN_PROBLEMS} {how.per}s, the runs are the sample, so this says nothing of other problems. "
        f"Algorithms are ranked by their runs' mean {'result' if how.ranking == 'mean' else 'rank'}. By rank-sum tests "
        f"with Holm's correction at the level {how.alpha:g}, {np.count_nonzero(outcomes)} of {len(p)} pairs differ."
    )
    hits = ["Runs are ordered by their first hit, and those with none come last."] if how.ranking == "ert" else []
    return Outcome(tables, [*_bounds(losses), method, *hits, *notes])


def _on_problems(job: Job, how: Ranking, losses: Losses) -> Outcome:
    (ranks, by_means), alpha = how.ranked(losses), how.alpha
    notes: list[str] = []
    suites = {0: np.arange(len(ranks))}
    if job.parameters["selection"] is not None:
        suites, notes = suites_of(job.store, job.parameters["selection"], losses.units, how.per)
    if job.parameters["selection"] is not None and job.parameters["full_set"]:
        found = trials(ranks, list(suites.values()), alpha, job.seed or 0)
    else:
        found = Trials([judge(ranks[rows], alpha) for rows in suites.values()])
    verdicts = ({0: found.full} if found.full else {}) | dict(zip(suites, found.chosen, strict=True))
    chosen = np.unique(np.concatenate(list(suites.values())))
    sure, dimensions, gists = _certainty(job, OverProblems.of(losses, ranks), losses, chosen)
    mean_ranks, outcomes, critical = (
        np.array([getattr(verdict, name) for verdict in found.chosen])
        for name in ("mean_ranks", "outcomes", "critical_difference")
    )
    rows = {
        outputs.COMPARISON: [
            (sure[row["algorithm"]] if len(suites) == 1 else {}) | row | {"critical_difference": critical.mean()}
            for row in _standings(losses.algorithms, mean_ranks.mean(axis=0), outcomes)
        ],
        outputs.COMPARISON_PAIRS: found.pairs(losses.algorithms),
        outputs.COMPARISON_QUALITY: found.quality(),
        outputs.COMPARISON_TESTS: [_test(repeat, verdict) for repeat, verdict in verdicts.items()],
        outputs.COMPARISON_RANKS: [
            {"repeat": repeat, "algorithm": algorithm, "mean_rank": rank}
            for repeat, verdict in verdicts.items()
            for algorithm, rank in zip(losses.algorithms, verdict.mean_ranks, strict=True)
        ],
    }
    # Over several suites, the counts of outcomes are the point.
    order = [outputs.COMPARISON_PAIRS, *rows] if len(suites) > 1 else list(rows)
    tables = {table: pa.Table.from_pylist(rows[table]) for table in order if rows[table]}
    tables |= {
        outputs.COMPARISON_PROBLEMS: _by_problem(losses, ranks, by_means),
        outputs.COMPARISON_DIMENSIONS: dimensions,
    }
    if by_means is not None and by_means.any():
        notes.append(
            f"On {by_means.sum()} of {len(by_means)} {how.per}s Deep Statistical Comparison fell back to means, "
            "because its tests did not divide the algorithms into groups."
        )
    notes += _bounds(losses) + _remarks(how, found, rows[outputs.COMPARISON_QUALITY])
    return Outcome(tables, notes + (gists if len(suites) == 1 else []))


def _standings(algorithms: list[str], mean_ranks: np.ndarray, outcomes: np.ndarray) -> list[dict[str, Any]]:
    """From the outcomes of each pair on each suite."""
    beats = np.zeros((len(algorithms), len(algorithms)))
    first, second = np.triu_indices(len(algorithms), 1)
    beats[first, second], beats[second, first] = (outcomes > 0).mean(axis=0), (outcomes < 0).mean(axis=0)
    return [
        {
            "algorithm": algorithms[i],
            "mean_rank": mean_ranks[i],
            "better_than": beats[i].sum(),
            "worse_than": beats[:, i].sum(),
        }
        for i in np.argsort(mean_ranks, kind="stable")
    ]


def _test(repeat: int, verdict: Verdict) -> dict[str, Any]:
    figures = {name: getattr(verdict, name) for name in ("problems", "statistic", "p_value", "critical_difference")}
    return {"repeat": repeat, **figures, "different_pairs": np.count_nonzero(verdict.outcomes)}


def _by_problem(losses: Losses, ranks: np.ndarray, by_means: np.ndarray | None) -> pa.Table:
    unit, algorithm = np.indices(ranks.shape).reshape(2, -1)
    problems, instances = zip(*losses.units, strict=True)
    runs, scores = losses.runs.ravel(), means(losses.samples.tolist()).ravel()
    return pa.table(
        {
            "problem": pa.array(problems).take(unit),
            "instance": pa.array(instances, pa.int32()).take(unit),
            "algorithm": pa.array(losses.algorithms).take(algorithm),
            "runs": pa.array(runs, mask=runs == 0),
            "score": np.where(scores * np.maximum(runs, 1) > HUGE / 2, np.inf, scores),
            "rank": ranks.ravel(),
            "by_means": pa.nulls(len(unit)) if by_means is None else by_means[unit],
        }
    )


def _bounds(losses: Losses) -> list[str]:
    if not losses.is_bound.any():
        return []
    names = listing(np.array(losses.algorithms)[losses.is_bound.any(axis=0)])
    return [f"Some results of {names} are upper bounds: a run broke off, or did not record that exact point."]


def _remarks(how: Ranking, found: Trials, quality: list[dict[str, Any]]) -> list[str]:
    notes, first = [], found.chosen[0]
    if len(found.chosen) > 1:
        rejections = sum(verdict.p_value < how.alpha for verdict in found.chosen)
        notes.append(f"Friedman's test finds a difference on {rejections} of {len(found.chosen)} suites.")
    else:
        notes.append(
            f"Friedman's test on {first.problems} {how.per}s gives p = {first.p_value:.3g}; at the level "
            f"{how.alpha:g}, {np.count_nonzero(first.outcomes)} of {len(first.outcomes)} pairs differ."
        )
    if found.full and quality:
        notes.append(f"With the full set of {found.full.problems}, beside random suites: {in_words(quality)}.")
    return notes


KIND = Kind("comparison", compute, (*outputs.OF_COMPARE, COMPARISON_PLACES))
