"""What it costs to run each problem."""

import math
from collections.abc import Mapping
from numbers import Real

from ...archive.scope import Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing

# An ERT tells no budget, so a run is taken to give up after so many evaluations per dimension.
USUAL_BUDGET = 10_000


def _mean(figure: str, rows: str) -> str:
    """Sorted, so that the order of rows cannot change a digit."""
    return f"SELECT problem, list_avg(list_sort(list({figure})::DOUBLE[])) FROM {rows} GROUP BY problem"


def prices_of(store: Store, scope: Scope, cost: str | Mapping[str, float]) -> dict[str, float]:
    """The price of each problem of a narrowed scope: its runs' mean evaluations or seconds, or the user's figure."""
    lengths = f"""(
        SELECT algorithm, problem, sum(evaluations) / count(evaluations) AS length FROM {scope.runs} GROUP BY ALL
        UNION ALL SELECT algorithm, problem, least(arg_min(ert, target), {USUAL_BUDGET} * dimension)
        FROM imported_ert WHERE {scope.on_cells} GROUP BY algorithm, problem, dimension)"""
    queries = {
        "evaluations": _mean("length", lengths),
        "seconds": _mean("seconds", scope.runs),
        "dimension": f"SELECT problem, dimension FROM problems WHERE {scope.on_problems}",
    }
    if isinstance(cost, str) and cost not in queries:
        raise KodkodError(f"--cost must be one of {listing(queries)}, not {cost!r}")
    found = dict(store.rows(queries[cost])) if isinstance(cost, str) else cost
    problems = scope.problems or ()
    if lacking := [p for p in problems if not (isinstance(found.get(p), Real) and 0 < found[p] < math.inf)]:
        what = f"the archive has no {cost}" if isinstance(cost, str) else "the costs give no positive number"
        raise KodkodError(f"{what} for {listing(lacking)}; use another --cost")
    return {problem: float(found[problem]) for problem in problems}
