"""`compare`: which algorithms differ significantly, on all problems or on chosen suites."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.filters import Names, Numbers, parse_numbers, problem_filter
from ...archive.inputs import reads
from ...archive.results import Outcome, Result, result
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema import sql
from ...schema.targets import FINAL_TARGET
from ..jobs import Job, run_analysis
from .agreement import Trials, trials
from .cells import Cells, Question, read_cells
from .dsc import HUGE, means
from .friedman import MIN_PROBLEMS, Verdict, judge
from .pool import Unit, unit_name, units_of
from .quality import in_words
from .scope import Scope, ask, check_budgets, narrowed, settle


def compare(
    store: Store,
    selection: str | None = None,
    *,
    algorithms: Names = None,
    ranking: str = "dsc",
    test: str = "ks",
    alpha: float = 0.05,
    target: float = FINAL_TARGET,
    budget: str | int | None = None,
    per: str | None = None,
    suite: Names = None,
    functions: Numbers = None,
    dimensions: Numbers = None,
    instances: Numbers = None,
    seed: int = 0,
    name: str | None = None,
) -> Result:
    """Rank the algorithms on each problem, then run Friedman's test and, if it rejects, Nemenyi's.

    `ranking` is `dsc` (Deep Statistical Comparison, by the two-sample `test` `ks` or `ad`) or `mean`, both of
    errors clipped at `target`, final or at `budget`; or `ert` at `target`. `per` is `instance` or `problem`;
    left out, it is `instance` where the runs allow. With the name of a stored suite as `selection`, each of
    its suites is tested, beside the full set it was chosen from and random suites of the same sizes.
    """
    condition, numbers = problem_filter(suite, functions, dimensions), parse_numbers(instances)
    with store.hold():
        source, pool, remarks = None, [], []
        if selection is not None:
            source = result(store, selection, kind="suite").analysis.analysis_id
            pool = units_of(_stored(store, "pool", source, f"{condition} AND {problem_filter(instances=numbers)}"))
            condition = sql.one_of("problem", {problem for problem, _ in pool})
            if per is None and any(instance is None for _, instance in pool):
                per = "problem"
                remarks.append("Working on problems, because the selection's features do not name their instances.")
        question = ask(
            store, algorithms, condition, numbers, ranking=ranking, test=test, alpha=alpha, target=target, budget=budget
        )
        scope = settle(store, question, per, named=algorithms is not None, chosen=source is not None)
        has_full_set, notes = True, scope.gaps
        if source is None:
            scope.refuse_if_small()
        else:
            scope, has_full_set, notes = _on_selection(store, scope, source, pool)
        notes = [*remarks, *scope.notes, *notes, *check_budgets(store, scope.question)]
    parameters = asdict(scope.question) | {"units": scope.units, "selection": source, "full_set": has_full_set}
    inputs = scope.question.inputs() + ([reads("analyses", analysis_id=[source])] if source else [])
    return run_analysis(store, "comparison", parameters, inputs, name=name, seed=seed, notes=notes)


def _stored(store: Store, table: str, analysis_id: str, condition: str = "true") -> pa.Table:
    repeat = ", repeat" if table == "members" else ""
    return store.arrow(
        f"SELECT problem, instance{repeat} FROM result_suite_{table} "
        f"WHERE analysis_id = {sql.literal(analysis_id)} AND {condition} ORDER BY row_index"
    )


def as_compared(units: Iterable[Unit], per: str) -> list[Unit]:
    """Instances as the units of a comparison: where it works on problems, each problem comes once."""
    return list(dict.fromkeys((problem, instance if per == "instance" else None) for problem, instance in units))


def _on_selection(store: Store, scope: Scope, source: str, pool: list[Unit]) -> tuple[Scope, bool, list[str]]:
    """The scope within a selection's pool, whether it amounts to a full set, and remarks."""
    per, usable = scope.question.per, set(scope.units)
    members = set(units_of(_stored(store, "members", source)))
    chosen, everything = as_compared((u for u in pool if u in members), per), as_compared(pool, per)
    if lacking := [unit_name(unit) for unit in chosen if unit not in usable]:
        found = f"The selection holds {per}s on which the algorithms cannot be compared: {listing(lacking, 4)}."
        ways = "Make the runs with `kodkod run --selection`, or keep to a part of it with --suite"
        ways += ", or pool each problem's instances with --per problem." if per == "instance" else "."
        raise KodkodError(" ".join([found, *scope.gaps, ways]))
    units, notes = [unit for unit in everything if unit in usable], []
    if len(members.difference(pool)):
        notes.append(f"The filters leave out {len(members.difference(pool))} of the chosen instances.")
    # Runs made for the selection alone are no fair standard to judge it by.
    has_full_set = len(units) == len(everything) or 2 * (len(units) - len(chosen)) >= len(everything) - len(chosen)
    if not has_full_set:
        notes.append(f"Most of the {per}s that were not chosen lack runs, so there is no full set to agree with.")
    elif len(units) < len(everything):
        left_out = listing((unit_name(unit) for unit in everything if unit not in usable), 4)
        notes.append(f"The full set is {len(units)} of {len(everything)} {per}s; runs are lacking on {left_out}.")
    scope = narrowed(scope, units if has_full_set else chosen)
    scope.refuse_if_small()
    return scope, has_full_set, notes


def stored_cells(job: Job) -> tuple[Question, Cells]:
    """The question in a job's parameters, and the cells of its units."""
    question = Question(**{name: job.parameters[name] for name in Question.__dataclass_fields__})
    units = [(problem, instance) for problem, instance in job.parameters["units"]]
    return question, read_cells(job.store, question).take(units)


def _suites(store: Store, source: str, units: list[Unit], per: str) -> tuple[dict[int, np.ndarray], list[str]]:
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
    question, cells = stored_cells(job)
    ranks, alpha = cells.ranks(question), question.alpha
    notes: list[str] = []
    if job.parameters["selection"] is None:
        found, repeats = Trials([judge(ranks, alpha)]), [0]
    else:
        suites, notes = _suites(job.store, job.parameters["selection"], cells.units, question.per)
        repeats = list(suites)
        if job.parameters["full_set"]:
            found = trials(ranks, list(suites.values()), alpha, job.seed or 0)
        else:
            found = Trials([judge(ranks[rows], alpha) for rows in suites.values()])
    verdicts = ({0: found.full} if found.full else {}) | dict(zip(repeats, found.chosen, strict=True))
    rows = {
        "comparison": _standings(cells.algorithms, found.chosen),
        "comparison_pairs": found.pairs(cells.algorithms),
        "comparison_quality": found.quality(),
        "comparison_tests": [_test(repeat, verdict) for repeat, verdict in verdicts.items()],
        "comparison_ranks": [
            {"repeat": repeat, "algorithm": algorithm, "mean_rank": rank}
            for repeat, verdict in verdicts.items()
            for algorithm, rank in zip(cells.algorithms, verdict.mean_ranks, strict=True)
        ],
    }
    # Over several suites, the counts of outcomes are the point.
    order = ["comparison_pairs", *rows] if len(repeats) > 1 else rows
    tables = {name: pa.Table.from_pylist(rows[name]) for name in order if rows[name]}
    tables["comparison_problems"] = _by_problem(cells, ranks)
    return Outcome(tables, notes + _remarks(question, cells, found, rows["comparison_quality"]))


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


def _by_problem(cells: Cells, ranks: np.ndarray) -> pa.Table:
    unit, algorithm = np.indices(ranks.shape).reshape(2, -1)
    problems, instances = zip(*cells.units, strict=True)
    runs, scores = cells.runs.ravel(), means(cells.scores.tolist()).ravel()
    return pa.table(
        {
            "problem": pa.array(problems).take(unit),
            "instance": pa.array(instances, pa.int32()).take(unit),
            "algorithm": pa.array(cells.algorithms).take(algorithm),
            "runs": pa.array(runs, mask=runs == 0),
            "score": np.where(scores * np.maximum(runs, 1) > HUGE / 2, np.inf, scores),
            "rank": ranks.ravel(),
        }
    )


def _remarks(question: Question, cells: Cells, found: Trials, quality: list[dict[str, Any]]) -> list[str]:
    notes, first = [], found.chosen[0]
    if cells.is_bound.any():
        names = listing(np.array(cells.algorithms)[cells.is_bound.any(axis=0)])
        notes.append(f"Some results of {names} are upper bounds: a run broke off, or did not record that exact point.")
    if len(found.chosen) > 1:
        rejections = sum(verdict.p_value < question.alpha for verdict in found.chosen)
        notes.append(f"Friedman's test finds a difference on {rejections} of {len(found.chosen)} suites.")
    else:
        notes.append(
            f"Friedman's test on {first.problems} {question.per}s gives p = {first.p_value:.3g}; at the level "
            f"{question.alpha:g}, {np.count_nonzero(first.outcomes)} of {len(first.outcomes)} pairs differ."
        )
    if found.full and quality:
        notes.append(f"With the full set of {found.full.problems}, beside random suites: {in_words(quality)}.")
    return notes
