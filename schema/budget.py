"""The definition of a run's best result at a budget, as SQL."""

from .ert import CELL
from .targets import FINAL_TARGET


def best_at(runs: str) -> str:
    """The best value and error of each run within its column `spent`, in the cells all of whose runs can say.

    Where every run crashed before, the cell says nothing. A filter on the cell's columns reaches the scans, since the
    runs are named once and the window is parted by all of those.
    """
    return f"""
    WITH reached AS (
        SELECT r.run_id, r.algorithm, r.suite, r.problem, r.function, r.dimension, r.instance, spent AS budget,
            if(resolution = 'final', r.best_value, t.best_value) AS best_value,
            if(resolution = 'final', r.best_error, t.best_error) AS best_error,
            CASE WHEN resolution = 'final' OR spent = r.evaluations THEN false
                WHEN spent > r.evaluations THEN coalesce(r.best_error > {FINAL_TARGET}, true)
                ELSE resolution != 'improvements' AND NOT coalesce(list_contains(c.evaluations, spent), false)
            END AS is_upper_bound,
            status,
            resolution = 'final' OR points > 0 OR status = 'failed'
                OR (resolution != 'target' AND r.best_value IS NULL AND r.best_error IS NULL) AS known
        FROM {runs} r JOIN LATERAL (
            SELECT count(*) AS points, arg_max_null(p.best_value, p.evaluations) AS best_value,
                arg_max_null(p.best_error, p.evaluations) AS best_error
            FROM trajectories p WHERE p.run_id = r.run_id AND p.evaluations <= r.spent) t ON true
        LEFT JOIN checkpoints c USING (source_id, algorithm, problem)
        WHERE resolution != 'final' OR coalesce(r.budget, r.evaluations) = spent)
    SELECT * EXCLUDE (known) FROM reached WINDOW cell AS (PARTITION BY {CELL})
    QUALIFY bool_and(known) OVER cell
        AND bool_or(status != 'failed' OR (NOT is_upper_bound AND coalesce(best_value, best_error) NOT NULL))
            OVER cell"""
