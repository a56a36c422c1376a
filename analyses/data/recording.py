"""What runs recorded and how they ended, and so what they can be compared on."""

from collections import defaultdict

from ...archive.pooling import CLIPPED
from ...archive.scope import WITHDRAWN, Scope
from ...archive.store import Store
from ...progress import listing
from ...schema import ert
from ...schema.runs import RESOLUTIONS
from ...schema.sql import literal, one_of
from ...schema.targets import FINAL_TARGET, format_target

COARSENED = "On {} problems some runs recorded only checkpoints, so all are compared as if they had."
_DIRECT = r"regexp_matches(concat_ws(' ', algorithm, algorithm_settings), '\bdirect\b', 'i')"


def _common(grids: list[list[int]]) -> list[int]:
    """The marks that all grids have. One ends early where all its runs did, which rules out no later mark."""
    marks = [(set(grid), grid[-1]) for grid in grids]
    return sorted(mark for mark in set().union(*grids) if all(mark in own or mark > last for own, last in marks))


def common_checkpoints(store: Store, scope: Scope, resolutions: tuple[str, ...]) -> dict[str, list[int]]:
    """The evaluation counts at which all runs can be compared, on each problem where some recorded more finely.

    Only the checkpoints of runs with these `resolutions` hold the others back.
    """
    if not store.rows(f"SELECT 1 FROM {scope.runs} WHERE {one_of('resolution', resolutions)} LIMIT 1"):
        return {}
    kinds, grids = defaultdict(set), defaultdict(list)
    for problem, resolution, grid in store.rows(f"""
        SELECT DISTINCT problem, resolution, c.evaluations
        FROM (SELECT DISTINCT source_id, algorithm, problem, resolution FROM {scope.runs}
            WHERE resolution NOT IN ('final', 'target'))
        LEFT JOIN checkpoints c USING (source_id, algorithm, problem)
        WINDOW rivals AS (PARTITION BY problem)
        QUALIFY bool_or(resolution = 'checkpoints') OVER rivals OR count(DISTINCT resolution) OVER rivals > 1"""):
        kinds[problem].add(resolution)
        if grid and resolution in resolutions:
            grids[problem].append(grid)
    found = {}
    for problem, own in grids.items():
        longest = max(own, key=len)
        if len(kinds[problem]) > 1 or any(grid != longest[: len(grid)] for grid in own):
            found[problem] = _common(own)
    return found


def with_marks(relation: str, checkpoints: dict[str, list[int]]) -> str:
    """A relation with its problems' `common_checkpoints` in the column `marks`, which is NULL where there are none."""
    if not checkpoints:
        return f"(SELECT *, NULL::BIGINT[] AS marks FROM {relation})"
    rows = ", ".join(f"({literal(problem)}, {marks}::BIGINT[])" for problem, marks in checkpoints.items())
    return f"(FROM {relation} LEFT JOIN (VALUES {rows}) common(problem, marks) USING (problem))"


def next_mark(count: str) -> str:
    """SQL for the first of the `marks` at or after a count, or the count itself."""
    return f"coalesce([mark FOR mark IN marks IF mark >= {count}][1], {count})"


def stopped_short(store: Store, scope: Scope, error: float) -> dict[str, float]:
    """The algorithms with runs that their target stopped above an error, and that target."""
    return dict(
        store.rows(f"""
        SELECT algorithm, max(stop_target) FROM {scope.runs} WHERE {ert.STOPPED} AND best_error > {literal(error)}
        GROUP BY algorithm ORDER BY algorithm""")
    )


def shown_random(store: Store, scope: Scope) -> set[str]:
    """The algorithms that kodkod seeded, or that have a run unlike all its other runs on that instance.

    DIRECT is deterministic, but data sets that do not name their instances cannot show that.
    """
    return set(
        store.values(f"""
        SELECT algorithm FROM (
            SELECT *, count(*) OVER (PARTITION BY algorithm, problem, instance) AS repeats,
                count(*) OVER (PARTITION BY algorithm, problem, instance, evaluations, best_error) AS twins
            FROM {scope.runs})
        WHERE (twins = 1 AND repeats > 1 OR (algorithm_settings ->> 'library') IN ('scipy', 'minionpy'))
            AND NOT {_DIRECT}
        GROUP BY algorithm""")
    )


def shown_deterministic(store: Store, scope: Scope) -> set[str]:
    """DIRECT, and the algorithms that repeated runs on an instance, always alike. One run an instance shows nothing."""
    alike = store.values(f"""
        SELECT algorithm FROM (
            SELECT algorithm, count(*) AS repeats, count(DISTINCT digest) AS outcomes, bool_and({_DIRECT}) AS is_direct
            FROM {scope.runs} JOIN run_index USING (run_id) GROUP BY algorithm, problem, instance)
        GROUP BY algorithm HAVING bool_and(is_direct) OR (max(repeats) > 1 AND max(outcomes) = 1)""")
    return set(alike) - shown_random(store, scope)


_IRREGULAR = {
    "status = 'failed'": "Some runs crashed: {}. Each counts with what it had spent and reached, and where all runs "
    "on a problem crashed there is no figure.",
    ert.INTERRUPTED: "Interrupted runs are left out: {}.",
    ert.BEATEN: "Some runs beat the stated optimum: {}. ERT and the anytime loss still count from it, but results at a "
    "budget are compared as values there.",
    CLIPPED: "Some runs had their points clipped to the box, which slows optimisers down: {}.",
}


def irregularities(store: Store, scope: Scope) -> list[str]:
    """Remarks on the runs that are not like the others, and on withdrawn functions."""
    counting = ", ".join(f"count(*) FILTER ({rows})" for rows in _IRREGULAR)
    found = store.rows(f"SELECT algorithm, [{counting}] FROM runs WHERE {scope.on_runs} GROUP BY ALL ORDER BY 1")
    notes = []
    for place, remark in enumerate(_IRREGULAR.values()):
        if names := [f"{name} ({counts[place]})" for name, counts in found if counts[place]]:
            notes.append(remark.format(listing(names)))
    if scope.scored_only:
        query = f"SELECT DISTINCT suite || ' f' || function FROM {scope.with_withdrawn().records} WHERE {WITHDRAWN}"
        if names := sorted(store.values(query)):
            notes.append(
                f"Left out {listing(names)}, which its organisers withdrew; naming it in --functions keeps it."
            )
    return notes


def what_was_recorded(store: Store, scope: Scope, error: float = FINAL_TARGET) -> str:
    """What the data did record, for a message about what it cannot say of an `error`."""
    reasons = []
    for resolution, raw, targets, budgets in store.rows(f"""
        SELECT resolution, bool_or(best_value IS NOT NULL AND best_error IS NULL),
            list(DISTINCT target ORDER BY target DESC) FILTER (target IS NOT NULL),
            list(DISTINCT coalesce(budget, evaluations) ORDER BY coalesce(budget, evaluations))
                FILTER (resolution = 'final' AND coalesce(budget, evaluations) IS NOT NULL)
        FROM {scope.runs} LEFT JOIN recorded_hits USING (run_id) GROUP BY ALL ORDER BY 1"""):
        what = RESOLUTIONS.get(resolution, resolution)
        if targets:
            what = f"only their hits of the target {listing(map(format_target, targets), 8)}"
        what += f", at budgets of {listing(budgets)}" if budgets else ""
        reasons.append(f"runs recorded {what}" + (", as raw values with no known optimum" if raw else ""))
    if stops := stopped_short(store, scope, error):
        reasons.append(f"runs were stopped at the target {format_target(max(stops.values()))}, and say nothing beyond")
    for ending, rows in (("crashed", "status = 'failed'"), ("were interrupted", ert.INTERRUPTED)):
        if count := store.values(f"SELECT count(*) FROM runs WHERE {scope.on_runs} AND {rows}")[0]:
            reasons.append(f"{count:,} {ending}")
    if targets := store.values(f"SELECT DISTINCT target FROM {scope.records} WHERE ert NOT NULL ORDER BY 1 DESC"):
        reasons.append(f"ERT was imported for the targets {listing(map(format_target, targets), 8)} only")
    if scores := store.values(f"SELECT DISTINCT score FROM {scope.records} WHERE score NOT NULL ORDER BY 1"):
        reasons.append(f"scores were imported, which --measure takes by name: {listing(scores)}")
    return "; ".join(reasons) or "there are no runs that match the options"
