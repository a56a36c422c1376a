"""`compare`: which algorithms differ significantly, on all problems or on chosen suites."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.inputs import reads
from ...archive.results import Outcome, Result
from ...archive.scope import Scope, Unit, units_of
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema import sql
from ..data.losses import Losses
from ..data.measures import Measure
from ..jobs import Job, Kind, run_analysis
from . import outputs
from .agreement import Trials, trials
from .dsc import HUGE, means
from .friedman import MIN_PROBLEMS, Verdict, judge
from .quality import in_words
from .ranking import Comparable, Ranking, comparable, stored_comparison


def compare(store: Store, scope: Scope, measure: Measure, how: Ranking, seed: int, name: str | None) -> Result:
    """With a selection, each of its suites is tested, beside the full set that they were chosen from."""
    source, has_full_set = scope.selection, True
    with store.hold():
        if source is None:
            found = comparable(store, scope, measure, how)
            notes = found.settled.notes
        else:
            found, has_full_set, notes = _on_selection(store, replace(scope, members=None), source, measure, how)
    found.refuse_if_small()
    parameters = found.parameters | {"selection": source, "full_set": has_full_set}
    inputs = found.settled.inputs + ([reads("analyses", analysis_id=[source])] if source else [])
    return run_analysis(
        store, KIND, parameters, inputs, name=name, seed=seed, notes=notes, using=[measure], known=found.settled.losses
    )


def _stored(store: Store, table: str, analysis_id: str, condition: str = "true") -> pa.Table:
    repeat = ", repeat" if table == "members" else ""
    return store.arrow(
        f"SELECT problem, instance{repeat} FROM result_suite_{table} "
        f"WHERE analysis_id = {sql.literal(analysis_id)} AND {condition} ORDER BY row_index"
    )


def as_compared(units: Iterable[Unit], per: str | None) -> list[Unit]:
    """Instances as the units of a comparison: where it works on problems, each problem comes once."""
    return list(dict.fromkeys(unit if per == "instance" else Unit(unit.problem, None) for unit in units))


def _on_selection(
    store: Store, scope: Scope, source: str, measure: Measure, how: Ranking
) -> tuple[Comparable, bool, list[str]]:
    """What can be compared of a selection's pool, whether that amounts to a full set, and remarks."""
    pool, notes = units_of(_stored(store, "pool", source, scope.on_instances)), []
    if how.per is None and any(unit.instance is None for unit in pool):
        how = replace(how, per="problem")
        notes.append("Working on problems, because the selection's features do not name their instances.")
    found = comparable(
        store, replace(scope, problems=tuple({unit.problem: None for unit in pool})), measure, how, chosen=True
    )
    per, usable, members = found.how.per, set(found.units), set(units_of(_stored(store, "members", source)))
    chosen, everything = as_compared((u for u in pool if u in members), per), as_compared(pool, per)
    if lacking := [unit for unit in chosen if unit not in usable]:
        fault = f"The selection holds {per}s on which the algorithms cannot be compared: {listing(lacking, 4)}."
        ways = "Make the runs with `kodkod run --selection`, or keep to a part of it with --suite"
        ways += ", or pool each problem's instances with --per problem." if per == "instance" else "."
        raise KodkodError(" ".join([fault, *found.settled.gaps, ways]))
    units = [unit for unit in everything if unit in usable]
    notes += found.settled.remarks
    if len(members.difference(pool)):
        notes.append(f"The filters leave out {len(members.difference(pool))} of the chosen instances.")
    # Runs made for the selection alone are no fair standard to judge it by.
    has_full_set = len(units) == len(everything) or 2 * (len(units) - len(chosen)) >= len(everything) - len(chosen)
    if not has_full_set:
        notes.append(f"Most of the {per}s that were not chosen lack runs, so there is no full set to agree with.")
    elif len(units) < len(everything):
        left_out = listing((unit for unit in everything if unit not in usable), 4)
        notes.append(f"The full set is {len(units)} of {len(everything)} {per}s; runs are lacking on {left_out}.")
    return found.only(units if has_full_set else chosen), has_full_set, notes


def _suites(store: Store, source: str, units: list[Unit], per: str | None) -> tuple[dict[int, np.ndarray], list[str]]:
    """The rows of `units` in each of a selection's suites that is large enough, by repeat."""
    members, place = _stored(store, "members", source), {unit: row for row, unit in enumerate(units)}
    drawn = defaultdict(list)
    for repeat, unit in zip(members["repeat"].to_pylist(), units_of(members), strict=True):
        drawn[repeat].append(unit)
    rows = {r: np.array([place[u] for u in as_compared(chosen, per) if u in place]) for r, chosen in drawn.items()}
    large = {repeat: suite for repeat, suite in rows.items() if len(suite) >= MIN_PROBLEMS}
    if not large:
        raise KodkodError(
            f"Friedman's test needs at least {MIN_PROBLEMS} {per}s, and the selection has at most "
            f"{max(map(len, rows.values()), default=0)}; choose a larger one with `kodkod suite --size`"
        )
    skipped = f"Left out {len(rows) - len(large)} of {len(rows)} suites, which have fewer than {MIN_PROBLEMS} {per}s."
    return large, [skipped] if len(large) < len(rows) else []


def compute(job: Job) -> Outcome:
    how, losses = stored_comparison(job)
    ranks, alpha = how.ranks(losses), how.alpha
    notes: list[str] = []
    if job.parameters["selection"] is None:
        found, repeats = Trials([judge(ranks, alpha)]), [0]
    else:
        suites, notes = _suites(job.store, job.parameters["selection"], losses.units, how.per)
        repeats = list(suites)
        if job.parameters["full_set"]:
            found = trials(ranks, list(suites.values()), alpha, job.seed or 0)
        else:
            found = Trials([judge(ranks[rows], alpha) for rows in suites.values()])
    verdicts = ({0: found.full} if found.full else {}) | dict(zip(repeats, found.chosen, strict=True))
    rows = {
        outputs.COMPARISON: _standings(losses.algorithms, found.chosen),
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
    order = [outputs.COMPARISON_PAIRS, *rows] if len(repeats) > 1 else list(rows)
    tables = {table: pa.Table.from_pylist(rows[table]) for table in order if rows[table]}
    tables[outputs.COMPARISON_PROBLEMS] = _by_problem(losses, ranks)
    return Outcome(tables, notes + _remarks(how, losses, found, rows[outputs.COMPARISON_QUALITY]))


def _standings(algorithms: list[str], verdicts: list[Verdict]) -> list[dict[str, Any]]:
    outcomes = np.array([verdict.outcomes for verdict in verdicts])
    beats = np.zeros((len(algorithms), len(algorithms)))
    first, second = np.triu_indices(len(algorithms), 1)
    beats[first, second], beats[second, first] = (outcomes > 0).mean(axis=0), (outcomes < 0).mean(axis=0)
    mean_ranks = np.mean([verdict.mean_ranks for verdict in verdicts], axis=0)
    return [
        {
            "algorithm": algorithms[i],
            "mean_rank": mean_ranks[i],
            "better_than": beats[i].sum(),
            "worse_than": beats[:, i].sum(),
            "critical_difference": np.mean([verdict.critical_difference for verdict in verdicts]),
        }
        for i in np.argsort(mean_ranks, kind="stable")
    ]


def _test(repeat: int, verdict: Verdict) -> dict[str, Any]:
    figures = {name: getattr(verdict, name) for name in ("problems", "statistic", "p_value", "critical_difference")}
    return {"repeat": repeat, **figures, "different_pairs": np.count_nonzero(verdict.outcomes)}


def _by_problem(losses: Losses, ranks: np.ndarray) -> pa.Table:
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
        }
    )


def _remarks(how: Ranking, losses: Losses, found: Trials, quality: list[dict[str, Any]]) -> list[str]:
    notes, first = [], found.chosen[0]
    if losses.is_bound.any():
        names = listing(np.array(losses.algorithms)[losses.is_bound.any(axis=0)])
        notes.append(f"Some results of {names} are upper bounds: a run broke off, or did not record that exact point.")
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


KIND = Kind("comparison", compute, outputs.OF_COMPARE)
