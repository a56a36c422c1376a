"""The definition of a run's best result at a budget, as SQL."""

from .targets import FINAL_TARGET


def best_at(runs: str) -> str:
    """The best value and error of each run within its column `spent`, in the cells all of whose runs can say.

    Where every run crashed before, the cell says nothing.
    """
    return f"""
    WITH asked AS (FROM {runs}),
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
    SELECT * EXCLUDE (known) FROM judged WINDOW cell AS (PARTITION BY algorithm, problem)
    QUALIFY bool_and(known) OVER cell
        AND bool_or(status != 'failed' OR (NOT is_upper_bound AND coalesce(best_value, best_error) NOT NULL))
            OVER cell"""
