"""The definition of expected running time, as SQL.

A trial is one run judged at one target. The functions here take the name of a relation of runs, so that
the stored table, the views and the macros all share one definition.
"""

from .targets import FINAL_TARGET, STANDARD_TARGETS

CELL = "algorithm, suite, problem, function, dimension"
ORDER = "algorithm, suite, function, dimension, problem, target DESC"
TARGET_LIST = f"[{', '.join(f'{target:.17e}' for target in STANDARD_TARGETS)}]"
_LEVELS = f"(SELECT unnest({TARGET_LIST}) AS target, unnest(range(1, {len(STANDARD_TARGETS) + 1})) AS level)"

# A run with no value is a trial that never hits; a raw value with no optimum is no trial.
HAS_ERRORS = """resolution IN ('improvements', 'targets', 'checkpoints')
    AND (best_error IS NOT NULL OR best_value IS NULL)"""


# Ctrl-C is none of the algorithm's doing, so such a run enters no figure. A log that breaks off does, as in COCO.
INTERRUPTED = "(status = 'unfinished' AND outside IS NOT NULL)"
# Such a run cannot say whether it would have reached a harder target.
STOPPED = "coalesce(best_error <= stop_target, false)"
# It went past the optimum that its user stated, so its error says little.
BEATEN = f"(outside IS NOT NULL AND best_error < -{FINAL_TARGET})"
# A crash counts with the evaluations it cost, but crashes alone do not show that a target is out of reach.
TELLS = "hit IS NOT NULL OR status != 'failed'"


def counted(runs: str) -> str:
    """The runs of a relation that enter figures."""
    return f"(FROM {runs} WHERE NOT {INTERRUPTED})"


def is_standard(target: str) -> str:
    return f"list_contains({TARGET_LIST}, {target})"


def _recorded_trials(runs: str) -> str:
    return f"SELECT r.*, h.target, h.hit, false AS loose FROM {runs} r JOIN recorded_hits h USING (run_id)"


def standard_trials(runs: str) -> str:
    """Trials at the standard targets, and at any that a source recorded."""
    return f"""
    SELECT * FROM (
        SELECT r.*, unnest({TARGET_LIST}) AS target, unnest(i.hits) AS hit, r.resolution = 'checkpoints' AS loose
        FROM {runs} r JOIN run_index i USING (run_id) WHERE {HAS_ERRORS}
    ) WHERE hit IS NOT NULL OR NOT {STOPPED}
    UNION ALL {_recorded_trials(runs)}"""


def trials_at(runs: str, target: str) -> str:
    """Trials at one target of any value."""
    return f"""
    SELECT r.*, {target} AS target, h.hit,
        r.resolution = 'checkpoints' OR (r.resolution = 'targets' AND NOT {is_standard(target)}) AS loose
    FROM {runs} r LEFT JOIN (
        SELECT run_id, min(evaluations) AS hit FROM trajectories WHERE best_error <= {target} GROUP BY run_id
    ) h USING (run_id)
    WHERE {HAS_ERRORS} AND (h.hit IS NOT NULL OR NOT {STOPPED})
    UNION ALL {_recorded_trials(runs)} WHERE h.target = {target}"""


def weighted(runs: str, keys: str = CELL) -> str:
    """Runs with their cell's number and size, and a weight that makes instances count equally.

    Weights are whole numbers wherever that is practical, so that sums are exact in any order.
    """
    runs, cell = counted(runs), "algorithm, problem" + ("" if keys == CELL else ", repeated")
    # The outer join loses no row; it keeps DuckDB from expecting billions of them.
    return f"""(
    WITH repeats AS (
        SELECT algorithm, problem, instance AS repeated, count(*) AS n, min(run_id) AS first FROM {runs} GROUP BY ALL),
    cells AS (
        SELECT algorithm, problem, min(first) AS cell, sum(n)::BIGINT AS cell_runs, count(repeated) = count(*) AS known,
            list_reduce(list_sort(list(DISTINCT n)), (a, b) -> if(a > 1e9, a, lcm(a, b))) AS unit,
            list(repeated) AS instances, list(n) AS counts
        FROM repeats GROUP BY {cell}),
    weights AS (
        SELECT algorithm, problem, cell, cell_runs, unnest(instances) AS repeated,
            if(known, unit / unnest(counts), 1) AS weight FROM cells)
    SELECT r.*, w.cell, w.cell_runs, w.weight FROM {runs} r LEFT JOIN weights w
        ON r.algorithm = w.algorithm AND r.problem = w.problem AND r.instance IS NOT DISTINCT FROM repeated)"""


def _ert(cost: str, wins: str) -> str:
    """The weighted evaluations of all trials over the weighted successes."""
    return f"coalesce(({cost}) / nullif({wins}, 0), 'inf'::DOUBLE) AS ert, 'runs' AS origin"


def ert_of(trials: str, keys: str = CELL) -> str:
    """ERT of each cell all of whose runs have a trial."""
    return f"""
    SELECT {keys}, target, count(*) AS runs, count(hit) AS successes,
        {_ert("sum(weight * coalesce(hit, evaluations, 0))", "sum(if(hit IS NULL, 0, weight))")},
        bool_or(loose AND hit IS NOT NULL) AS is_upper_bound
    FROM ({trials}) GROUP BY {keys}, target HAVING count(*) = min(cell_runs) AND bool_or({TELLS})"""


def _standard_ert(runs: str) -> str:
    """`ert_of(standard_trials(runs))`, several times as fast where all of a cell's runs have trajectories.

    There it visits only the hits, each of which takes the rest of its run off the cell's total length.
    """
    with_recorded = "(FROM judged SEMI JOIN (FROM judged WHERE resolution = 'target') USING (cell))"
    return f"""
    WITH judged AS MATERIALIZED (FROM {runs}),
    cells AS MATERIALIZED (
        SELECT {CELL}, cell, count(*) AS runs, sum(weight * coalesce(evaluations, 0)) AS length,
            max(best_error) FILTER ({STOPPED}) AS hardest, bool_and(status = 'failed') AS crashed
        FROM judged WHERE {HAS_ERRORS} GROUP BY ALL HAVING count(*) = min(cell_runs)),
    reached AS (
        SELECT cell, level, count(*) AS successes, sum(weight) AS wins, sum(weight * (length - hit)) AS saved,
            bool_or(loose) AS loose
        FROM (SELECT cell, weight, evaluations AS length, resolution = 'checkpoints' AS loose,
                unnest(hits) AS hit, generate_subscripts(hits, 1) AS level
            FROM judged JOIN run_index USING (run_id)) GROUP BY ALL)
    SELECT {CELL}, target, runs, coalesce(successes, 0) AS successes, {_ert("length - saved", "wins")},
        coalesce(loose, false) AS is_upper_bound
    FROM cells CROSS JOIN {_LEVELS} LEFT JOIN reached USING (cell, level)
    WHERE coalesce(target >= hardest, true) AND (successes IS NOT NULL OR NOT crashed)
    UNION ALL {ert_of(standard_trials(with_recorded))}"""


def with_imported(from_runs: str, imported: str) -> str:
    """ERT from runs, and imported figures wherever the runs give none."""
    return f"""
    WITH measured AS ({from_runs})
    SELECT * FROM measured UNION ALL
    SELECT {CELL}, target, NULL, NULL, min(ert), 'imported', false
    FROM {imported} ANTI JOIN measured USING (algorithm, problem, target) GROUP BY {CELL}, target"""


def stored_ert(runs: str, imported: str) -> str:
    """The rows of the table `ert` that follow from these runs and imported figures."""
    return with_imported(_standard_ert(weighted(runs)), imported)


def stored_ert_where(condition: str) -> str:
    """Those that follow from the archive's own, under a condition that takes whole cells."""
    return stored_ert(f"(FROM runs WHERE {condition})", f"(FROM imported_ert WHERE {condition})")
