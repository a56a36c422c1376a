"""Public views and macros. They hold no data, so each upgrade makes them anew."""

from . import ert
from .budget import best_at
from .declaration import ResultTable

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

_TARGET = "(wanted::DOUBLE)"
_IMPORTED = f"(SELECT * FROM imported_ert WHERE target = {_TARGET})"
_BUDGET = "(allowed * if(per_dimension, dimension, 1))::BIGINT"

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
    WINDOW rest AS (PARTITION BY algorithm, problem)
    QUALIFY count(*) OVER rest = cell_runs AND bool_or({ert.TELLS}) OVER rest""",
    "error_at(allowed, per_dimension := false)": best_at(f"(SELECT *, {_BUDGET} AS spent FROM {ert.counted('runs')})"),
}


def latest(table: ResultTable) -> str:
    """The query of a result table's view."""
    return f"""
    SELECT a.name AS analysis_name, a.version AS analysis_version, r.* EXCLUDE (row_index)
    FROM {table.stored.name} r JOIN analyses a USING (analysis_id)
    WHERE a.version = (SELECT max(version) FROM analyses b WHERE b.name = a.name)
    ORDER BY a.name, r.row_index"""
