"""A suite's losses by each measure that the reader can choose, and the tables for papers that go with them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...analyses.data.fixed_budget import Anytime, Error
from ...analyses.data.fixed_target import Ert, FirstHit
from ...analyses.data.losses import Losses
from ...analyses.data.measures import Measure
from ...analyses.data.ranks import average_ranks
from ...analyses.data.scores import Score
from ...analyses.jobs import Job
from ...analyses.performance import errors_table, ert_table
from ...analyses.performance.cells import rows_of
from ...analyses.suites.dsc import HUGE, means
from ...errors import KodkodError
from ...schema.evaluations import Evaluations
from ...schema.targets import FINAL_TARGET
from ..names import loss_label, measure_in_words, power
from ..subject import Subject
from .packing import Json, lists, packed

EASIER_TARGETS = (1e-2, 1e1)
MOST_RUNS = 1_200_000  # results of single runs in the whole page, over all measures
MOST_SCORES = 5
_KEYS = ["problem", "algorithm"]


def _stated_budget(subject: Subject) -> Evaluations | None:
    """That which most cells have, if runs state any."""
    runs = subject.scope.runs
    found = subject.store.rows(f"""
        SELECT amount, per_dimension FROM (
            SELECT algorithm, problem, budget AS amount, false AS per_dimension FROM {runs} WHERE budget > 0
            UNION SELECT algorithm, problem, budget // dimension, true FROM {runs}
            WHERE budget > 0 AND budget % dimension = 0)
        GROUP BY ALL ORDER BY count(*) DESC, per_dimension, amount DESC LIMIT 1""")
    return Evaluations(*found[0]) if found else None


def _spent_budget(subject: Subject) -> Evaluations:
    """What three in four algorithms spend in a dimension before they give up, rounded down to one digit."""
    ((spent, has_dimensions),) = subject.store.rows(f"""
        SELECT coalesce(quantile_disc(failed, 0.25), max(longest), 1), count(dimension) = count(*) FROM (
            SELECT dimension, max(length) AS longest,
                median(length) FILTER (coalesce(best_error > {FINAL_TARGET}, true)) AS failed
            FROM (SELECT *, evaluations / coalesce(dimension, 1) AS length FROM {subject.scope.runs})
            GROUP BY algorithm, dimension)""")
    digits = str(int(max(spent, 1)))
    return Evaluations(int(digits[0].ljust(len(digits), "0")), has_dimensions)


def _at_budgets(subject: Subject) -> tuple[Error, Anytime]:
    """At the user's budget; else at the one that all runs on a problem state; else at one that suits the most."""
    budget = getattr(subject.asked, "budget", None)
    disagree = "min(coalesce(budget, 0)) != coalesce(max(budget), 1)"
    if not budget and subject.store.rows(f"SELECT 1 FROM {subject.scope.runs} GROUP BY problem HAVING {disagree}"):
        budget = _stated_budget(subject)
        return Error(budget), Anytime(budget or _spent_budget(subject))
    return Error(budget), Anytime(budget)


def _candidates(subject: Subject) -> Iterator[Measure]:
    """The main measure first."""
    main = subject.measure
    yield main
    if subject.has_values:
        yield from (measure for measure in _at_budgets(subject) if measure.title != main.title)
    if subject.asked is None:
        query = f"SELECT DISTINCT score FROM scores WHERE {subject.scope.on_runs} ORDER BY 1 LIMIT {MOST_SCORES}"
        yield from map(Score, subject.store.values(query))
        yield from (Ert(target) for target in EASIER_TARGETS if target in subject.targets and target > main.target)


def _losses(subject: Subject, losses: Losses) -> Json:
    """`rank` and `cost` are what `compare` ranks and tests by."""
    present, scores = losses.present, losses.values.clip(-HUGE, HUGE)
    if not isinstance(losses.measure, Ert):  # whose cells hold one figure
        scores[present] = means([list(losses.tied.samples[present])])[0]
    with np.errstate(all="ignore"):
        costs = losses.measure.cost(scores, np.ones((len(scores), 1)))
    figures = {"value": losses.tied.values, "rank": average_ranks(scores), "cost": costs, "runs": losses.runs}
    figures |= {"is_bound": losses.is_bound, "is_raw": losses.is_raw}
    if isinstance(losses.measure, Ert):
        held = [subject.reference_ert.get(unit.problem, {}).get(losses.measure.target, np.nan) for unit in losses.units]
        figures |= {"successes": losses.further["successes"], "reference": np.array(held)[:, None]}
    rows = rows_of(losses.problems, losses.algorithms, present, **figures)
    return packed(rows.select([*_KEYS, *figures]), value=6, cost=7)


def _runs(losses: Losses) -> Json:
    """Each run's rank on its problem, which is all that a rank-sum test needs."""
    samples, present = losses.tied.padded, losses.present
    ranks = average_ranks(samples.reshape(len(samples), -1), 0).reshape(samples.shape)
    own = [row[:count] for row, count in zip(ranks[present], losses.runs[present], strict=True)]
    return packed(rows_of(losses.problems, losses.algorithms, present).select(_KEYS).append_column("ranks", lists(own)))


def _table(subject: Subject, losses: Losses) -> Json:
    """The rows of `table anytime` or `table errors`. Their tests and totals depend on the reader's filters."""
    job = Job(subject.store, {"against": None}, known=losses)
    if isinstance(losses.measure, Anytime):
        from ...analyses.performance import anytime_table  # which loads SciPy

        rows = anytime_table.compute(job).tables[anytime_table.ANYTIME]
        figures = ["aocc", "low", "high", "std"]
        kept, (low, high) = rows.select([*_KEYS, "runs", *figures]), losses.measure.bounds or (FINAL_TARGET, 1e2)
        return {"anytime": packed(kept, **dict.fromkeys(figures, 5)), "bounds": f"{power(high)} to {power(low)}"}
    rows = errors_table.compute(job).tables[errors_table.ERRORS]
    figures = ["mean", "std", "median", "best", "worst"]
    digits = 12 if losses.is_raw.any() else 4
    kept = rows.select([*_KEYS, "runs", *figures, "rank", "quantity", "direction"])
    return {"errors": packed(kept, **dict.fromkeys(figures, digits))}


class _Supported(NamedTuple):
    losses: Losses
    remarks: list[str]


def _supported(subject: Subject) -> Iterator[_Supported]:
    subject.losses(subject.measure)  # which refuses a measure that does not exist
    for measure in _candidates(subject):
        with suppress(KodkodError):  # the runs do not compare by it
            if (losses := subject.losses(measure)).units:
                yield _Supported(losses, measure.remarks(subject.store, subject.scope))


def _best_first(found: list[_Supported]) -> list[_Supported]:
    """The error goes before an ERT that is infinite everywhere or, if all runs had as long, on most problems."""
    if len(found) < 2 or not isinstance(found[1].losses.measure, Error):
        return found
    main, error, *others = found
    solved = np.isfinite(main.losses.values).any(axis=1).mean()
    return [error, main, *others] if not solved or (solved < 0.5 and not error.remarks) else found


def measures(subject: Subject, share: float) -> list[Json]:
    """Those that the data supports, the one to start with first."""
    supported, found, room = list(_supported(subject)), [], MOST_RUNS * share
    for losses, remarks in _best_first(supported) if subject.asked is None else supported:
        measure, is_ert = losses.measure, isinstance(losses.measure, Ert)
        entry: Json = {"name": measure.name, "title": measure_in_words(measure), "label": loss_label(measure)}
        entry |= {"target": measure.target, "remarks": remarks, "losses": _losses(subject, losses)}
        if 0 < losses.runs.sum() <= room:
            room -= losses.runs.sum()
            single = subject.losses(FirstHit(measure.target)) if is_ert else losses
            entry |= {"runs": _runs(single)} if single.units else {}
        found.append(entry | ({} if is_ert else _table(subject, losses)))
    return found


def ert_by_target(subject: Subject) -> Json | None:
    """The rows of `table ert`, with its defaults."""
    try:
        parameters, _, _ = ert_table.plan(subject.store, subject.scope, None, None, 0.05)
        rows = ert_table.compute(Job(subject.store, parameters, subject.seed)).tables[ert_table.ERT]
    except KodkodError:  # no ERT at its targets
        return None
    digits = {"ert": 5, "reference_ert": 5, "p10": 3, "p90": 3, "p_adjusted": 2}
    names = [*_KEYS, "target", "runs", "successes", "solved", "median_length", "better_runs", *digits, "sign"]
    kept = rows.select([name for name in [*names, "is_upper_bound"] if name in rows.column_names])
    return {"targets": parameters["targets"], "rows": packed(kept, **digits)}
