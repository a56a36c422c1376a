"""`summarize`: one row per algorithm, at a target or at a budget."""

from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.filters import Evaluations, Names, Numbers, parse_numbers, problem_filter, resolve_algorithms
from ...archive.inputs import reads
from ...archive.results import Outcome, Result
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema import sql
from ...schema.targets import FINAL_TARGET
from ..jobs import Job, run_analysis
from .budget import budget_relation, budget_tables
from .ert import ErtMatrix, cells_in, check_target, ert_matrix, ert_relation, format_target, why_unsupported


def summarize(
    store: Store,
    target: float | None = None,
    *,
    budget: str | int | None = None,
    algorithms: Names = None,
    suite: Names = None,
    functions: Numbers = None,
    dimensions: Numbers = None,
    instances: Numbers = None,
    name: str | None = None,
) -> Result:
    """Summarise each algorithm at an error `target` (1e-8 by default), or after a `budget` such as `"100d"`.

    At a target, `mean_log_ert` is the mean of log10(ERT / dimension) over the problems that the algorithm
    solved, `low` and `high` are the 2.5th and 97.5th percentiles of the same, and `success_rate` is the
    share of its problems that it solved. A problem that it was not run on counts as `missing`, not failed.
    """
    if budget is not None and target is not None:
        raise KodkodError("give a target or a budget, not both")
    numbers = parse_numbers(instances)
    notes: list[str] = []
    parameters: dict[str, Any]
    if budget is None:
        target = check_target(FINAL_TARGET if target is None else target)
        parameters, relation = {"target": target}, ert_relation(target, numbers)
        question = f"ERT at the target {format_target(target)}"
    else:
        parameters = {"budget": str(Evaluations.parse(budget))}
        relation, question = budget_relation(parameters["budget"], numbers), f"result at the budget {budget}"
    with store.hold():
        chosen = sql.where({"algorithm": resolve_algorithms(store, algorithms)})
        condition = f"{chosen} AND {problem_filter(suite, functions, dimensions)}"
        names, problems = cells_in(store, relation, condition)
        condition += f" AND {problem_filter(instances=numbers)}"
        if not names:
            raise KodkodError(f"{store.path} cannot give any {question}: {why_unsupported(store, condition)}")
        stored = "(FROM runs UNION ALL BY NAME FROM imported_ert)"
        silent = sorted(set(store.values(f"SELECT DISTINCT algorithm FROM {stored} WHERE {condition}")) - set(names))
        if silent:
            why = why_unsupported(store, f"{condition} AND {sql.one_of('algorithm', silent)}")
            notes.append(f"Left out, having no {question}: {listing(silent)} ({why}).")
    parameters |= {"algorithms": names, "problems": problems, "instances": numbers}
    inputs = [reads("runs", algorithm=names, problem=problems, instance=numbers)]
    if budget is None and numbers is None:
        inputs.append(reads("imported_ert", algorithm=names, problem=problems))
    return run_analysis(store, "summary", parameters, inputs, name=name, notes=notes)


def summary_table(matrix: ErtMatrix) -> pa.Table:
    """Algorithms that have every problem come first, best first: rates over other problems do not compare."""
    rows = []
    for algorithm, t, bounds in zip(matrix.algorithms, matrix.log_ert, matrix.is_upper_bound, strict=True):
        solved, known = t[np.isfinite(t)], int((~np.isnan(t)).sum())
        low, high = np.percentile(solved, [2.5, 97.5], method="hazen") if len(solved) else (None, None)
        rows.append(
            {
                "algorithm": algorithm,
                "mean_log_ert": solved.mean() if len(solved) else None,
                "low": low,
                "high": high,
                "success_rate": len(solved) / known if known else None,
                "solved": len(solved),
                "problems": known,
                "missing": len(t) - known,
                "is_upper_bound": bool(bounds.any()),
            }
        )
    rows.sort(key=lambda r: (r["missing"] > 0, -(r["success_rate"] or 0), r["mean_log_ert"] or 0))  # type: ignore[operator]
    return pa.Table.from_pylist(rows)


def compute(job: Job) -> Outcome:
    p = job.parameters
    scope = (p["algorithms"], p["problems"], p["instances"])
    if "budget" in p:
        tables = budget_tables(job.store, p["budget"], *scope)
        have = {(row["algorithm"], row["problem"]) for row in tables["budget_problems"].to_pylist()}
        absent = np.array([[(a, key) not in have for key in p["problems"]] for a in p["algorithms"]])
    else:
        matrix = ert_matrix(job.store, p["target"], *scope)
        tables, absent = {"summary": summary_table(matrix)}, np.isnan(matrix.ert)
    notes = []
    gaps = [
        f"{algorithm} ({listing(np.array(p['problems'])[row], 2)})"
        for algorithm, row in zip(p["algorithms"], absent, strict=True)
        if row.any()
    ]
    if gaps:
        notes.append(f"Listed last, because they have no figure on some problems: {listing(gaps, 5)}.")
    if any(next(iter(tables.values()))["is_upper_bound"].to_pylist()):
        notes.append("Rows marked is_upper_bound rest on runs that did not record that exact target or budget.")
    return Outcome(tables, notes)
