"""Fixed-budget performance: how good each algorithm's best is after so many evaluations."""

import pyarrow as pa

from ...archive.filters import Evaluations
from ...archive.store import Store, registered
from ...schema import sql
from ...schema.targets import FINAL_TARGET


def budget_relation(budget: str, instances: list[int] | None = None) -> str:
    """SQL for each run's best at a budget such as `100d`."""
    allowed = Evaluations.parse(budget)
    macro = f"error_at({allowed.amount}, per_dimension := {allowed.per_dimension})"
    return f"(SELECT * FROM {macro} WHERE {sql.where({'instance': instances})})"


def budget_tables(
    store: Store, budget: str, algorithms: list[str], problems: list[str], instances: list[int] | None
) -> dict[str, pa.Table]:
    """The rows of `budget_summary` and `budget_problems`.

    Algorithms are ranked by error where all have one, else by value; a run with neither counts as worst.
    """
    with store.hold() as connection:
        cells = store.arrow(f"""
            WITH cells AS (
                SELECT algorithm, r.problem, count(*) AS runs, bool_or(is_upper_bound) AS is_upper_bound,
                    if(count(best_error) = count(*), list_avg(list_sort(list(best_error))), NULL) AS mean_error,
                    median(coalesce(best_error, 'inf')) AS error,
                    median(coalesce(sign * best_value, 'inf')) AS cost, any_value(sign) AS sign,
                    count(best_value) > 0 AS has_value,
                    count(*) FILTER (best_error IS NULL AND best_value IS NOT NULL) > 0 AS raw,
                    min(best_error) <= {FINAL_TARGET} AS solved
                FROM {budget_relation(budget, instances)} r
                JOIN (SELECT problem, if(direction = 'max', -1, 1) AS sign FROM problems) USING (problem)
                WHERE {sql.where({"algorithm": algorithms, "problem": problems})} GROUP BY ALL),
            scored AS (
                SELECT *, CASE WHEN NOT bool_or(raw) OVER rivals THEN greatest(error, {FINAL_TARGET})
                    WHEN bool_and(has_value OR solved IS NULL) OVER rivals THEN cost END AS score,
                    count(*) OVER rivals AS rivals
                FROM cells WINDOW rivals AS (PARTITION BY problem))
            SELECT algorithm, problem, runs, mean_error, if(raw OR solved IS NULL, NULL, error) AS median_error,
                if(has_value, sign * cost, NULL) AS median_value,
                if(score IS NULL, NULL, rank() OVER (PARTITION BY problem ORDER BY score)
                    + (count(*) OVER (PARTITION BY problem, score) - 1) / 2) AS rank,
                rivals, solved, raw, is_upper_bound
            FROM scored ORDER BY algorithm, problem""")
        with registered(connection, _cells=cells):
            summary = store.arrow(f"""
                SELECT algorithm, avg(rank) FILTER (rivals = {len(algorithms)}) AS mean_rank,
                    if(count(median_error) = count(*),
                        avg(log10(greatest(median_error, {FINAL_TARGET})) ORDER BY problem), NULL) AS mean_log_error,
                    if(bool_or(raw), NULL, count(*) FILTER (solved) / count(*)) AS success_rate,
                    count(*) AS problems, {len(problems)} - count(*) AS missing,
                    bool_or(is_upper_bound) AS is_upper_bound
                FROM _cells GROUP BY algorithm ORDER BY missing > 0, mean_rank, algorithm""")
    return {
        "budget_summary": summary,
        "budget_problems": cells.drop_columns(["rivals", "solved", "raw", "is_upper_bound"]),
    }
