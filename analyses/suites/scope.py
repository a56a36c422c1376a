"""Settling what a comparison can rest on: its algorithms, and its problems or instances."""

from dataclasses import dataclass, replace

import numpy as np

from ...archive.filters import Evaluations, Names, resolve_algorithms
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema import sql
from ..performance.ert import cells_in, check_target, format_target, why_unsupported
from .cells import RANKINGS, Cells, Question, read_cells
from .dsc import can_differ, runs_needed
from .friedman import MIN_PROBLEMS
from .pool import Unit, unit_name
from .two_sample import TESTS

MAX_ALGORITHMS = 1000
# Unsolved runs whose lengths differ by less than this factor count as having had one budget.
SAME_BUDGET = 1.5
# Algorithms with raw values alone, on problems where those that meet a condition have errors alone.
_RAW_RIVALS = """
    SELECT DISTINCT algorithm FROM {} WHERE best_error IS NULL AND best_value IS NOT NULL
    AND problem IN (SELECT problem FROM runs WHERE {} AND best_value IS NULL AND best_error IS NOT NULL) ORDER BY 1"""


@dataclass(frozen=True)
class Scope:
    """A question, the units on which all its algorithms can answer it, and why others cannot."""

    question: Question
    units: list[Unit]
    gaps: list[str]
    notes: list[str]

    def refuse_if_small(self) -> None:
        if len(self.units) < MIN_PROBLEMS:
            needed = f"at least {MIN_PROBLEMS} {self.question.per}s"
            found = f"Friedman's test needs {needed}, and {len(self.units)} can be used."
            raise KodkodError(" ".join([found, *(self.gaps or ["Widen the filters, or run on more problems."])]))


def ask(
    store: Store,
    algorithms: Names,
    condition: str,
    instances: list[int] | None = None,
    *,
    ranking: str = "dsc",
    test: str = "ks",
    alpha: float = 0.05,
    target: float = 1e-8,
    budget: str | int | None = None,
) -> Question:
    """The question that the options put about the problems that meet an SQL `condition`."""
    for option, value, known in (("--ranking", ranking, RANKINGS), ("--test", test, TESTS)):
        if value not in known:
            raise KodkodError(f"{option} must be one of {listing(known)}, not {value!r}")
    if not 1e-12 <= alpha <= 0.5:
        raise KodkodError(f"--alpha must lie between 1e-12 and 0.5, not {alpha}")
    if ranking == "ert" and budget is not None:
        raise KodkodError("ERT is measured at a target; leave out --budget")
    named = resolve_algorithms(store, algorithms)
    stored = "(SELECT algorithm, suite, problem, function, dimension FROM runs UNION ALL BY NAME FROM imported_ert)"
    names, problems = cells_in(store, stored, f"{condition} AND {sql.where({'algorithm': named})}")
    if len(named or names) > MAX_ALGORITHMS:
        raise KodkodError(f"at most {MAX_ALGORITHMS:,} algorithms can be compared; choose some with --algorithms")
    if not names or len(named or names) < 2:
        found = f"only {names[0]} has" if names else "none has"
        raise KodkodError(f"a comparison needs two algorithms or more, and {found} runs that fit these options")
    allowed = None if budget is None else str(Evaluations.parse(budget))
    return Question(named or names, problems, instances, "problem", ranking, test, alpha, check_target(target), allowed)


def settle(store: Store, question: Question, per: str | None, *, named: bool, chosen: bool) -> Scope:
    """Find the units that can be compared.

    `named` says that the user named the algorithms, so none may be left out, and `chosen` that instances
    were chosen one by one, so runs are pooled only if there is no other way.
    """
    if per not in (None, "instance", "problem"):
        raise KodkodError(f"--per must be instance or problem, not {per!r}")
    obstacle = None if per == "problem" else _obstacle(store, question, chosen, insisted=per == "instance")
    if obstacle and per == "instance":
        raise KodkodError(f"instances cannot be compared one by one, because {obstacle}; use --per problem")
    question = replace(question, per="problem" if obstacle else per or "instance")
    cells = read_cells(store, question)
    names, left_out = _with_results(store, question, cells, named)
    if left_out:
        scope = settle(store, replace(question, algorithms=names), per, named=named, chosen=chosen)
        return replace(scope, notes=[left_out, *scope.notes])
    notes = [f"Working on problems, not instances, because {obstacle}."] if obstacle else []
    usable = cells.complete & (question.ranking != "dsc" or can_differ(cells.runs, question.alpha))
    gaps = _missing(cells, question) + _too_few_runs(cells, question, cells.complete & ~usable)
    return narrowed(Scope(question, cells.units, gaps, notes), [cells.units[row] for row in np.flatnonzero(usable)])


def narrowed(scope: Scope, units: list[Unit]) -> Scope:
    """The scope of these units alone, so that other runs are no input."""
    question = replace(scope.question, problems=list(dict.fromkeys(problem for problem, _ in units)))
    if question.per == "instance":
        question = replace(question, instances=sorted({instance or 0 for _, instance in units}))
    return replace(scope, question=question, units=units)


def _with_results(store: Store, question: Question, cells: Cells, named: bool) -> tuple[list[str], str | None]:
    """The algorithms that can answer the question on some problem, and a remark on any others."""
    counts = cells.present.sum(axis=0)
    names = [name for name, count in zip(question.algorithms, counts, strict=True) if count]
    silent = [name for name in question.algorithms if name not in names]
    if silent:
        what = f"result at the budget {question.budget}" if question.budget else "final result"
        what = f"ERT at the target {format_target(question.target)}" if question.ranking == "ert" else what
        condition = sql.where({"algorithm": silent, "problem": question.problems, "instance": question.instances})
        why = f"no {what} for {listing(silent)} ({why_unsupported(store, condition)})"
        if question.ranking != "ert" and (raw := store.values(_RAW_RIVALS.format(question.runs, condition))):
            why += f" that compares with the raw values of {listing(raw)}, which have no known optimum"
        if named or len(names) < 2:
            other = "--ranking dsc or another --target" if question.ranking == "ert" else "--ranking ert"
            raise KodkodError(f"{store.path} has {why}; try {other}, or other --algorithms")
        return names, f"Left out: there is {why}."
    return names, None


def _obstacle(store: Store, question: Question, chosen: bool, insisted: bool) -> str | None:
    """Why each problem's runs have to be pooled, if they do."""
    known, unknown = store.rows(f"SELECT count(instance), count(*) - count(instance) FROM {question.runs}")[0]
    if unknown or not known:
        return "some results do not say which instance they are from"
    if insisted or (chosen and question.ranking != "dsc"):
        return None
    if question.ranking == "ert":
        return "ERT is taken over a problem's instances (--per instance changes that)"
    needed = runs_needed(len(question.algorithms), question.alpha)
    ((instances, problems, complete, enough),) = store.rows(f"""
        SELECT count(*), count(DISTINCT problem), count(fewest), count(*) FILTER (fewest >= {needed}) FROM (
            SELECT problem, if(count(*) = {len(question.algorithms)}, min(runs), NULL) AS fewest
            FROM (SELECT problem, instance, algorithm, count(*) AS runs FROM {question.runs} GROUP BY ALL)
            GROUP BY problem, instance)""")
    if instances > problems and 2 * enough <= complete:
        return f"most instances have fewer than {needed} runs of some algorithm"
    return None


def _by_algorithm(cells: Cells, marks: np.ndarray) -> str:
    """The marked cells, for a message."""
    names = np.array([unit_name(unit) for unit in cells.units])
    return listing(
        f"{cells.algorithms[column]} ({listing(names[marks[:, column]], 2)})"
        for column in np.argsort(-marks.sum(axis=0), kind="stable")
        if marks[:, column].any()
    )


def _missing(cells: Cells, question: Question) -> list[str]:
    count = int((~cells.complete).sum())
    if not count:
        return []
    return [
        f"Left out {count} of {len(cells.units)} {question.per}s, on which these have no result: "
        f"{_by_algorithm(cells, ~cells.present)}. --algorithms and --suite choose what to compare."
    ]


def _too_few_runs(cells: Cells, question: Question, thin: np.ndarray) -> list[str]:
    if not thin.any():
        return []
    needed = runs_needed(len(cells.algorithms), question.alpha)
    return [
        f"Left out {thin.sum()} of {len(cells.units)} {question.per}s with too few runs: DSC needs {needed} of each "
        f"algorithm to tell {len(cells.algorithms)} apart, and these have fewer: "
        f"{_by_algorithm(cells, thin[:, None] & (cells.runs < needed))}. Add runs, or use --ranking mean."
    ]


def check_budgets(store: Store, question: Question) -> list[str]:
    """Refuse final results from different stated budgets; remark on runs that just differ in length."""
    if question.budget is not None or question.ranking == "ert":
        return []
    for problem, budgets in store.rows(f"""
        SELECT problem, list(DISTINCT budget ORDER BY budget) FROM {question.runs} WHERE budget IS NOT NULL
        GROUP BY problem HAVING count(DISTINCT budget) > 1 ORDER BY problem LIMIT 1"""):
        raise KodkodError(
            f"the runs on {problem} had different budgets ({listing(budgets)}), so their final results do not "
            "compare; choose one with --budget"
        )
    uneven = store.values(f"""
        SELECT problem FROM (
            SELECT problem, max(coalesce(budget, evaluations)) AS longest FROM {question.runs}
            WHERE coalesce(best_error > {sql.literal(question.target)}, true) GROUP BY problem, algorithm)
        GROUP BY problem HAVING max(longest) > {SAME_BUDGET} * min(longest)""")
    if not uneven:
        return []
    return [
        f"On {len(uneven)} problems some algorithms ran far longer than others before giving up; "
        "--budget or --ranking ert compares them at equal cost."
    ]
