"""The part of a stored selection on which algorithms can be compared, and its suites."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ...archive.results import Result, result
from ...archive.scope import Scope, Unit, units_of
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema import sql
from ..data.measures import Measure
from .friedman import MIN_PROBLEMS
from .ranking import Comparable, Ranking, comparable


def pool_table(suite: Result) -> str:
    """The table of all that a stored suite was chosen from."""
    return "suite_candidates" if "suite_candidates" in suite.analysis.tables else "suite_pool"


def _stored(store: Store, table: str, analysis_id: str, condition: str = "true") -> pa.Table:
    repeat = ", repeat" if table == "suite_members" else ""
    return store.arrow(
        f"SELECT problem, instance{repeat} FROM result_{table} "
        f"WHERE analysis_id = {sql.literal(analysis_id)} AND {condition} ORDER BY row_index"
    )


def admits_pool(store: Store, scope: Scope, suite: Result) -> bool:
    """Whether the filters leave all the problems that a suite was chosen from."""
    left_out = f"NOT coalesce({replace(scope, members=None).on_problems}, false)"
    return not len(_stored(store, pool_table(suite), suite.analysis.analysis_id, left_out))


def as_compared(units: Iterable[Unit], per: str | None) -> list[Unit]:
    """Instances as the units of a comparison: where it works on problems, each problem comes once."""
    return list(dict.fromkeys(unit if per == "instance" else Unit(unit.problem, None) for unit in units))


def on_selection(
    store: Store, scope: Scope, source: str, measure: Measure, how: Ranking, by: list[str] | None
) -> tuple[Comparable, bool, list[str]]:
    """What can be compared of a selection's pool, whether that amounts to a full set, and remarks."""
    pool, notes = units_of(_stored(store, pool_table(result(store, source)), source, scope.on_instances)), []
    if how.per is None and any(unit.instance is None for unit in pool):
        how = replace(how, per="problem")
        notes.append("Working on problems, because the selection does not name its instances.")
    found = comparable(
        store, replace(scope, problems=tuple({unit.problem: None for unit in pool})), measure, how, chosen=True, by=by
    )
    per, usable, members = found.how.per, set(found.units), set(units_of(_stored(store, "suite_members", source)))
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


def suites_of(store: Store, source: str, units: list[Unit], per: str | None) -> tuple[dict[int, np.ndarray], list[str]]:
    """The rows of `units` in each of a selection's suites that is large enough, by repeat."""
    members, place = _stored(store, "suite_members", source), {unit: row for row, unit in enumerate(units)}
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
