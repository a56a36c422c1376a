"""`table score`: the rankings of the CEC competitions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...archive.results import Outcome, Result
from ...archive.scope import Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema.declaration import ALGORITHM, DOUBLE, INTEGER, Column, result_table
from ...schema.suites import SOLVED, SUITES, YEARS, suite_named
from ..data.hits import places, read_hits
from ..data.losses import GONE, Losses, Settled, settle
from ..data.measures import Measure
from ..data.ranks import average_ranks
from ..data.rounding import tied
from ..data.runtimes import comparable_hits
from ..jobs import Job, Kind, run_analysis
from .cells import CELL, moments, rows_of
from .errors_table import results_of

SCORE = result_table(
    "table_score",
    "A competition's ranking, one row per algorithm, best first",
    ALGORITHM,
    Column("rank", DOUBLE, "Its place by the score; ties share the mean place"),
    Column("score", DOUBLE, "The score; higher is better"),
    Column("score1", DOUBLE, "2017 and 2021: the half of the score for errors"),
    Column("score2", DOUBLE, "2017 and 2021: the half for ranks"),
    Column("error_sum", DOUBLE, "2017: the weighted sum of mean errors. 2021: of normalised best errors"),
    Column("rank_sum", DOUBLE, "Sum of its ranks on the problems; weighted in 2017 and 2021"),
    Column("score_at_checkpoints", DOUBLE, "2022: the score if a solved run's time is its first solved checkpoint"),
    Column("score_shared_ties", DOUBLE, "2024: the score if tied runs share their rank"),
    Column("problems", INTEGER, "Problems behind the score, which all the algorithms have"),
)
SCORE_PROBLEMS = result_table(
    "table_score_problems",
    "What each problem adds to table_score",
    *CELL,
    Column("error", DOUBLE, "2017: the mean error. 2021: the best error, over the largest such"),
    Column("points", DOUBLE, "2022 and 2024: wins of its runs against the other algorithms' runs"),
    Column("rank", DOUBLE, "Its rank: by the mean error in 2017 and 2021, else by points"),
)


class Scores(NamedTuple):
    """Columns of `SCORE` by algorithm, and of `SCORE_PROBLEMS` by problem and algorithm.

    The rules compare numbers as they were written, and `by_rounding` marks the problems on which that matters.
    """

    totals: dict[str, np.ndarray]
    cells: dict[str, np.ndarray]
    by_rounding: np.ndarray


def _halves(job: Job, losses: Losses, errors: np.ndarray) -> Scores:
    weights = np.array([RULES[job.parameters["rules"]].weights[int(dimension)] for dimension in losses.dimensions])
    ranks, with_ties = (average_ranks(moments(results_of(each))[0]) for each in (losses, losses.tied))
    sums = {"error_sum": weights @ errors, "rank_sum": weights @ ranks}
    with np.errstate(invalid="ignore"):
        first, second = (50 * np.where(each == each.min(), 1, each.min() / each) for each in sums.values())
    totals = sums | {"score": first + second, "score1": first, "score2": second}
    return Scores(totals, {"error": errors, "rank": ranks}, (ranks != with_ties).any(axis=1))


def _by_mean_errors(job: Job, losses: Losses) -> Scores:
    return _halves(job, losses, moments(results_of(losses))[0])


def _by_best_errors(job: Job, losses: Losses) -> Scores:
    samples = results_of(losses)
    best, largest = samples[..., 0], samples[..., 0].max(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        normalised = np.where(best == largest, np.sign(best), best / largest)
    return _halves(job, losses, normalised)


class _Race(NamedTuple):
    """Each run's row and column in the losses, its final error, its hit of its problem's target, and its budget."""

    problem: np.ndarray
    algorithm: np.ndarray
    errors: np.ndarray
    hits: np.ndarray
    budgets: np.ndarray

    def points(self, times: np.ndarray, *, share_ties: bool = True) -> np.ndarray:
        """Runs with a finite time come first, by it, and the others by their error.

        Ties that are not shared go to the earlier column.
        """
        points = np.zeros((self.problem.max() + 1, self.algorithm.max() + 1))
        losses = np.where(np.isfinite(times), -1 / times, self.errors)
        for problem in range(len(points)):
            own = np.flatnonzero(self.problem == problem)
            own = own[np.lexsort((self.algorithm[own], losses[own]))]
            ranks = average_ranks(losses[None, own], 0)[0] if share_ties else np.arange(1, len(own) + 1)
            runs = np.bincount(self.algorithm[own])
            points[problem] = np.bincount(self.algorithm[own], len(own) + 1 - ranks) - runs * (runs + 1) / 2
        return points

    def by_rounding(self, times: np.ndarray) -> np.ndarray:
        errors = tied(self.errors, self.problem, self.algorithm, np.zeros(len(times), bool))
        return np.any(self.points(times) != self._replace(errors=errors).points(times), axis=1)


def _race(job: Job, losses: Losses, targets: np.ndarray, *, as_stated: bool) -> _Race:
    """Unless hits are taken `as_stated`, they count from the checkpoints that all share."""
    store, keys, budget = job.store, losses.problems["problem"].to_pylist(), getattr(losses.measure, "budget", None)
    with store.hold():
        wanted = {key: [target] for key, target in zip(keys, targets.tolist(), strict=True)}
        hits = read_hits(store, job.scope.runs, wanted) if as_stated else comparable_hits(store, job.scope, wanted)
        ends = store.arrow(f"""
            SELECT run_id, loss, max(coalesce(budget, evaluations)) OVER (PARTITION BY r.problem) AS budget
            FROM ({losses.measure.trials(store, job.scope)}) JOIN runs r USING (run_id)""")
    hits = hits.take(np.isin(hits.ids, ends["run_id"]))
    if silent := sorted({hits.algorithms[place] for place in hits.algorithm[np.isnan(hits.hits[:, 0])]}):
        raise KodkodError(
            f"these rules need to know when runs reached a target, which those of {listing(silent)} cannot say; "
            "leave them out of --algorithms, or choose other --rules"
        )
    ends = ends.take(places(hits.ids, ends["run_id"]))
    problem = places(hits.problems, keys)[hits.problem]
    algorithm = places(hits.algorithms, losses.algorithms)[hits.algorithm]
    budgets = np.array([budget.at(int(d)) for d in losses.dimensions])[problem] if budget else ends["budget"].to_numpy()
    times = np.where(hits.hits[:, 0] <= budgets, hits.hits[:, 0], np.inf)
    return _Race(problem, algorithm, ends["loss"].to_numpy(), times, budgets)


def _by_points(points: np.ndarray, by_rounding: np.ndarray, **others: np.ndarray) -> Scores:
    ranks = average_ranks(-points)
    sums = {name: each.sum(axis=0) for name, each in {"score": points, "rank_sum": ranks, **others}.items()}
    return Scores(sums, {"points": points, "rank": ranks}, by_rounding)


def _by_time_to_solve(job: Job, losses: Losses) -> Scores:
    race = _race(job, losses, np.full(len(losses.units), SOLVED), as_stated=True)
    at_marks = race.hits.copy()
    for problem, dimension in enumerate(losses.dimensions.astype(int)):
        own = race.problem == problem
        marks = np.floor(YEARS["cec2022"].shares(dimension) * race.budgets[own].max() + 1e-6)
        at_marks[own] = np.r_[marks, np.inf][np.searchsorted(marks, race.hits[own])]
    return _by_points(race.points(race.hits), race.by_rounding(race.hits), score_at_checkpoints=race.points(at_marks))


def _by_time_to_mean(job: Job, losses: Losses) -> Scores:
    errors = np.ma.masked_invalid(results_of(losses)).reshape(len(losses.units), -1)
    race = _race(job, losses, np.maximum(errors.mean(axis=1).filled(0), SOLVED), as_stated=False)
    count = len(YEARS["cec2024"].shares(1))
    checkpoint = np.ceil(race.hits * count / race.budgets)
    times = np.where(checkpoint < count, checkpoint, np.inf)  # the organisers' script never looks at the last one
    points = race.points(times, share_ties=False)
    return _by_points(points, race.by_rounding(times), score_shared_ties=race.points(times))


@dataclass(frozen=True)
class Rules:
    """`weights` are by dimension; without them, any dimension counts. `standing` says what has been checked."""

    score: Callable[[Job, Losses], Scores]
    weights: Mapping[int, float]
    standing: str


RULES = {
    "cec2017": Rules(
        _by_mean_errors,
        {10: 0.1, 30: 0.2, 50: 0.3, 100: 0.4},
        "Score 1 matches the organisers' published figures. Score 2 follows their report, with tied ranks averaged, "
        "but differs from their figures by up to 5.3 points.",
    ),
    "cec2021": Rules(
        _by_best_errors,
        {10: 0.5, 20: 0.5},
        "Both scores match those published by an entrant (MadDE, Table IV); the organisers' own were not at hand.",
    ),
    "cec2022": Rules(
        _by_time_to_solve,
        {},
        "The score follows the organisers' report; no published totals were at hand to check it. Entries state the "
        "evaluations at termination unreliably, so it is also given by checkpoints alone.",
    ),
    "cec2024": Rules(
        _by_time_to_mean,
        {},
        "The score matches the organisers' published figures. Like their script, it takes the mean final error as "
        "the target, and gives ties to the algorithm that comes first in --algorithms, or else in the alphabet.",
    ),
}


def _usual_rules(store: Store, settled: Settled) -> str:
    """Those of the suite. 2024 used the functions of 2017, with far more checkpoints."""
    suites = set(settled.losses.problems["suite"].to_pylist())
    if len(suites) > 1:
        raise KodkodError(f"a score is of one suite; choose with --suite: {listing(sorted(suites), 20)}")
    (suite,) = suites
    if suite not in RULES:
        raise KodkodError(f"{suite} has no ranking of its own here; choose one with --rules: {listing(RULES)}")
    (marks,) = store.values(f"SELECT min(len(evaluations)) FROM checkpoints WHERE {settled.scope.on_cells}")
    return "cec2024" if suite == "cec2017" and (marks or 0) > len(YEARS[suite].shares(1)) else suite


def _departures(rules: str, losses: Losses) -> list[str]:
    year = YEARS[rules]
    asked = len(SUITES[year.suite].scored) * len(year.dimensions) * (8 if year.variants else 1)
    is_official = np.isin(losses.dimensions, year.dimensions) & (np.array(losses.problems["suite"]) == year.suite)
    notes = []
    if not is_official.all() or len(is_official) != asked:
        notes.append(f"The competition had {asked} problems, and this score rests on {len(is_official)}.")
    if (losses.runs != year.runs).any():
        notes.append(
            f"The rules ask for {year.runs} runs, which these do not have: {losses.named(losses.runs != year.runs)}."
        )
    return notes


def score_table(store: Store, scope: Scope, measure: Measure, rules: str | None, name: str | None) -> Result:
    if rules is not None and suite_named(rules) not in RULES and f"cec{rules}" not in RULES:
        raise KodkodError(f"--rules must be one of {listing(RULES)}, not {rules!r}")
    with store.hold():
        settled = settle(store, scope, measure)
        rules = f"cec{suite_named(rules)[-4:]}" if rules else _usual_rules(store, settled)
    weights, dimensions = RULES[rules].weights, settled.losses.dimensions
    counts = np.isin(dimensions, list(weights)) if weights else ~np.isnan(dimensions)
    settled = settled.keep(counts, f"whose dimension has no weight in the rules of {rules}")
    settled = settled.keep(~settled.losses.is_raw.any(axis=1), "whose optimum is unknown or beaten")
    if not settled.losses.units:
        raise KodkodError(" ".join(["no problem is left to score.", *settled.gaps]))
    if not weights and (settled.losses.runs != settled.losses.runs[:, :1]).any():
        uneven = settled.losses.named(settled.losses.runs < settled.losses.runs.max(axis=1, keepdims=True))
        raise KodkodError(f"these rules count wins, so all need equally many runs, and these have fewer: {uneven}")
    parameters = settled.parameters | {"rules": rules}
    return run_analysis(store, KIND, parameters, settled.inputs, name=name, notes=settled.notes, known=settled.losses)


def compute(job: Job) -> Outcome:
    losses, rules = job.losses(), job.parameters["rules"]
    if not losses.units or not losses.present.all():
        raise KodkodError(GONE)
    totals, cells, by_rounding = RULES[rules].score(job, losses)
    ranks = average_ranks(-totals["score"][None])[0]
    ranking = {"algorithm": losses.algorithms, "rank": ranks, "problems": [len(losses.units)] * len(ranks)}
    tables = {
        SCORE: pa.table(ranking | totals).sort_by("rank"),
        SCORE_PROBLEMS: rows_of(losses.problems, losses.algorithms, losses.present, runs=losses.runs, **cells),
    }
    notes = _departures(rules, losses)
    if by_rounding.any():
        notes.append(
            f"On {by_rounding.sum()} of {len(by_rounding)} problems rounding decides some ranks or points: the rules "
            "tell apart results that differ only in the digits written. `table errors` and `compare` tie those."
        )
    return Outcome(tables, [*notes, RULES[rules].standing])


KIND = Kind("score-table", compute, (SCORE, SCORE_PROBLEMS))
