"""Public views and macros. They hold no data, so each upgrade makes them anew."""

from collections.abc import Iterator, Mapping

from . import ert
from .targets import FINAL_TARGET

_INSTANCE = f"{ert.CELL}, instance"

VIEWS = {
    "instance_ert": (
        "The table ert, per instance",
        ert.ert_of(ert.standard_trials(ert.weighted("runs", _INSTANCE)), _INSTANCE),
    ),
    "instances": (
        "Every instance that has runs, samples or features",
        """
    SELECT suite, problem, function, dimension, instance,
        count(*) FILTER (kind = 'run') AS runs, count(*) FILTER (kind = 'sample') AS samples
    FROM (SELECT suite, problem, function, dimension, instance, 'run' AS kind FROM runs
        UNION ALL SELECT suite, problem, function, dimension, instance, 'sample' FROM samples
        UNION ALL SELECT DISTINCT suite, problem, function, dimension, instance, 'feature' FROM features)
    GROUP BY ALL""",
    ),
}

# Comments for view columns that no table has under the same name.
COMMENTS = {
    "samples": "Number of samples",
    "analysis_name": "Name of the analysis",
    "analysis_version": "Its latest version",
}

_TARGET = "(wanted::DOUBLE)"
_IMPORTED = f"(SELECT * FROM imported_ert WHERE target = {_TARGET})"
_BUDGET = "(allowed * if(per_dimension, r.dimension, 1))::BIGINT"

MACROS = {
    # The conditions are constant, so only one branch runs.
    "ert_at(wanted)": f"""
    SELECT * FROM ert WHERE target = {_TARGET} AND {ert.is_standard(_TARGET)}
    UNION ALL SELECT * FROM (
        {ert.with_imported(ert.ert_of(ert.trials_at(ert.weighted("runs"), _TARGET)), _IMPORTED)}
    ) WHERE NOT {ert.is_standard(_TARGET)}""",
    "hits_at(wanted)": f"""
    SELECT run_id, {_INSTANCE}, target, hit, evaluations, weight, loose AND hit IS NOT NULL AS is_upper_bound
    FROM ({ert.trials_at(ert.weighted("runs"), _TARGET)})
    QUALIFY count(*) OVER (PARTITION BY algorithm, problem) = cell_runs""",
    "error_at(allowed, per_dimension := false)": f"""
    WITH asked AS (SELECT r.*, {_BUDGET} AS spent FROM runs r),
    reached AS (
        SELECT run_id, arg_max_null(t.best_value, t.evaluations) AS best_value,
            arg_max_null(t.best_error, t.evaluations) AS best_error
        FROM trajectories t JOIN asked r USING (run_id) WHERE t.evaluations <= spent GROUP BY run_id),
    judged AS (
        SELECT r.run_id, r.algorithm, r.suite, r.problem, r.function, r.dimension, r.instance, spent AS budget,
            if(resolution = 'final', r.best_value, t.best_value) AS best_value,
            if(resolution = 'final', r.best_error, t.best_error) AS best_error,
            CASE WHEN resolution = 'final' OR spent = r.evaluations THEN false
                WHEN spent > r.evaluations THEN coalesce(r.best_error > {FINAL_TARGET}, true)
                ELSE resolution != 'improvements' AND NOT coalesce(list_contains(c.evaluations, spent), false)
            END AS is_upper_bound,
            status,
            resolution = 'final' OR t.run_id IS NOT NULL OR status = 'failed'
                OR (resolution != 'target' AND r.best_value IS NULL AND r.best_error IS NULL) AS known
        FROM asked r LEFT JOIN reached t USING (run_id) LEFT JOIN checkpoints c USING (source_id, algorithm, problem)
        WHERE resolution != 'final' OR coalesce(r.budget, r.evaluations) = spent)
    SELECT * EXCLUDE (known) FROM judged QUALIFY bool_and(known) OVER (PARTITION BY algorithm, problem)""",
}


def _latest(table: str) -> str:
    return f"""
    SELECT a.name AS analysis_name, a.version AS analysis_version, r.* EXCLUDE (row_index)
    FROM {table} r JOIN analyses a USING (analysis_id)
    WHERE a.version = (SELECT max(version) FROM analyses b WHERE b.name = a.name)
    ORDER BY a.name, r.row_index"""


def views(result_tables: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """Name, comment and query of each view, given each result table's comment."""
    for name, (comment, query) in VIEWS.items():
        yield name, comment, query
    for table, comment in result_tables.items():
        yield table.removeprefix("result_"), f"{comment} (latest versions)", _latest(table)
