"""What each algorithm achieved on each problem or instance, as scores of which less is better."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...archive.inputs import Input, reads
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema import ert, sql
from ..performance.budget import budget_relation
from ..performance.ert import ert_relation
from .dsc import dsc_ranks, mean_ranks
from .pool import Unit, unit_name, units_of

RANKINGS = ("dsc", "mean", "ert")


@dataclass(frozen=True)
class Question:
    """What is compared, and how. `per` is "instance", or "problem" to pool each problem's runs."""

    algorithms: list[str]
    problems: list[str]
    instances: list[int] | None
    per: str
    ranking: str
    test: str
    alpha: float
    target: float
    budget: str | None

    @property
    def cells(self) -> str:
        """An SQL condition on algorithm and problem."""
        return sql.where({"algorithm": self.algorithms, "problem": self.problems})

    @property
    def runs(self) -> str:
        """SQL for the runs concerned."""
        return f"(FROM runs WHERE {self.cells} AND {sql.where({'instance': self.instances})})"

    def inputs(self) -> list[Input]:
        found = [reads("runs", algorithm=self.algorithms, problem=self.problems, instance=self.instances)]
        if self.ranking == "ert" and self.per == "problem" and self.instances is None:
            found.append(reads("imported_ert", algorithm=self.algorithms, problem=self.problems))
        return found


@dataclass(frozen=True)
class Cells:
    """Arrays of units by algorithms: each cell's `scores` (None if missing), and the `runs` behind them.

    `runs` is 0 for a missing cell and for an imported ERT. `is_bound` marks scores that are upper bounds.
    """

    algorithms: list[str]
    units: list[Unit]
    scores: np.ndarray
    present: np.ndarray
    runs: np.ndarray
    is_bound: np.ndarray

    @property
    def complete(self) -> np.ndarray:
        """For each unit, whether every algorithm has a result on it."""
        return np.asarray(self.present.all(axis=1))

    def take(self, units: Sequence[Unit]) -> "Cells":
        """The cells of these units, which must all be there."""
        place = {self.units[row]: row for row in np.flatnonzero(self.complete)}
        if lost := [unit_name(unit) for unit in units if unit not in place]:
            raise KodkodError(f"some algorithms have no results on {listing(lost)}")
        rows = [place[unit] for unit in units]
        arrays = {name: getattr(self, name)[rows] for name in ("scores", "present", "runs", "is_bound")}
        return replace(self, units=list(units), **arrays)

    def ranks(self, question: Question) -> np.ndarray:
        samples = self.scores.tolist()
        return dsc_ranks(samples, question.alpha, question.test) if question.ranking == "dsc" else mean_ranks(samples)


def _final_results(question: Question, instance: str) -> str:
    """Errors where a problem's runs all have one, else raw values; a run that found no value is worst."""
    if question.budget is None:
        runs = (
            f"(SELECT *, status = 'unfinished' AS is_upper_bound, resolution != 'target' AS told FROM {question.runs})"
        )
    else:
        runs = f"(SELECT *, true AS told FROM {budget_relation(question.budget, question.instances)})"
    return f"""
    WITH scored AS (
        SELECT algorithm, problem, {instance} AS instance, is_upper_bound, told,
            CASE WHEN best_error IS NULL AND best_value IS NULL THEN 'inf'::DOUBLE
                WHEN bool_or(best_error IS NULL AND best_value IS NOT NULL) OVER (PARTITION BY problem)
                    THEN if(direction = 'max', -best_value, best_value)
                ELSE greatest(best_error, {sql.literal(question.target)}) END AS score
        FROM {runs} JOIN (SELECT problem, direction FROM problems) USING (problem) WHERE {question.cells})
    SELECT algorithm, problem, instance, count(*) AS runs, bool_or(is_upper_bound) AS is_upper_bound,
        list(score) AS scores
    FROM scored GROUP BY ALL HAVING bool_and(told AND score IS NOT NULL)"""


def _running_times(question: Question, instance: str) -> str:
    if question.per == "problem":
        relation = ert_relation(question.target, question.instances)
    else:
        keys = f"{ert.CELL}, instance"
        relation = (
            f"({ert.ert_of(ert.trials_at(ert.weighted(question.runs, keys), sql.literal(question.target)), keys)})"
        )
    return f"""SELECT algorithm, problem, {instance} AS instance, coalesce(runs, 0) AS runs, is_upper_bound,
        [ert] AS scores FROM {relation} WHERE {question.cells}"""


def read_cells(store: Store, question: Question) -> Cells:
    """Every unit on which some algorithm has a result, in the order of the question's problems."""
    instance = "instance" if question.per == "instance" else "NULL::INTEGER"
    query = _running_times if question.ranking == "ert" else _final_results
    table = store.arrow(query(question, instance))
    keys, order = units_of(table), {problem: place for place, problem in enumerate(question.problems)}
    units = sorted(set(keys), key=lambda unit: (order[unit[0]], unit[1] is None, unit[1]))
    row, column = ({key: place for place, key in enumerate(names)} for names in (units, question.algorithms))
    where = [row[key] for key in keys], [column[name] for name in table["algorithm"].to_pylist()]

    shape = len(units), len(question.algorithms)
    present, is_bound = np.zeros((2, *shape), bool)
    runs, scores = np.zeros(shape, int), np.full(shape, None)
    present[where], runs[where] = True, table["runs"].to_pylist()
    is_bound[where] = table["is_upper_bound"].to_pylist()
    lists = table["scores"].combine_chunks()
    values, ends = lists.values.to_numpy(zero_copy_only=False), lists.offsets.to_pylist()
    for i, j, start, end in zip(*where, ends, ends[1:], strict=False):
        scores[i, j] = values[start:end]
    return Cells(question.algorithms, units, scores, present, runs, is_bound)
