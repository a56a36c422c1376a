"""Comparing results: with a fresh computation, or with each other."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..archive.results import Analysis, Outcome, Result, find_analyses, read_analyses, result, stale_ids
from ..archive.store import Store, registered
from ..errors import KodkodError, distrusting
from ..progress import listing, log
from ..workers import Workers
from .jobs import Job, compute

_REPORT = pa.schema({
    "name": pa.string(), "version": pa.int32(), "same": pa.bool_(), "stale": pa.bool_(), "detail": pa.string(),
})  # fmt: skip


def _same_values(old: pa.Array, new: pa.Array) -> bool:
    """Equal, but for the last digits of floats, which differ between processors."""
    if len(old) != len(new) or not old.is_null().equals(new.is_null()):
        return False
    if pa.types.is_list(old.type):
        lengths = pc.list_value_length(old).equals(pc.list_value_length(new))
        return bool(lengths) and _same_values(old.flatten(), new.flatten())
    if pa.types.is_floating(old.type):
        a, b = (column.to_numpy(zero_copy_only=False) for column in (old, new))
        return np.allclose(a, b, rtol=1e-9, atol=1e-12, equal_nan=True)
    return bool(old.equals(new))


def _same_rows(old: pa.Table, new: pa.Table) -> bool:
    def fresh(column: pa.Field) -> pa.Array:
        if column.name not in new.column_names:
            return pa.nulls(len(new), column.type)
        return new[column.name].combine_chunks().cast(column.type)

    return len(old) == len(new) and all(_same_values(old[c.name].combine_chunks(), fresh(c)) for c in old.schema)


def _difference(stored: Result, outcome: Outcome) -> str | None:
    names = dict.fromkeys([*stored.analysis.tables, *outcome.tables])
    shared = set(stored.analysis.tables) & set(outcome.tables)
    differing = [n for n in names if n not in shared or not _same_rows(stored[n], outcome.tables[n])]
    return f"differs in {listing(differing)}" if differing else None


def _replay_one(store: Store, analysis: Analysis, workers: Workers) -> str | None:
    try:
        with distrusting(analysis.label):
            outcome = compute(analysis.kind, Job(store, analysis.parameters, analysis.seed, workers))
            difference = _difference(Result(analysis, store), outcome)
    except KodkodError as error:
        return f"cannot be computed: {error.message}"
    if difference and not analysis.replayable:
        return f"{difference}; a time limit shaped it, so it is not exactly replayable"
    return difference


def replay(store: Store, *references: str, jobs: int | None = None, scheduler: str | None = None) -> pa.Table:
    """Recompute results (all, if none is named) from their stored parameters, and say whether they are the same.

    Nothing is written. Floats count as the same within a relative 1e-9.
    """
    with store.hold() as connection:
        everything = read_analyses(connection)
        chosen = [result(store, reference).analysis for reference in references] or everything
        stale = stale_ids(connection, everything)
    rows = []
    for analysis in chosen:
        detail = _replay_one(store, analysis, Workers(jobs, scheduler))
        verdict = {"same": detail is None, "stale": analysis.analysis_id in stale, "detail": detail}
        rows.append({"name": analysis.name, "version": analysis.version, **verdict})
    return pa.Table.from_pylist(rows, _REPORT)


def _pair(store: Store, first: str | None, second: str | None = None) -> tuple[Result, Result]:
    """The two named results or, given one, its previous version and itself."""
    one = result(store, first)
    if second is not None:
        return one, result(store, second)
    earlier = [a for a in find_analyses(store, one.analysis.name) if a.version < one.analysis.version]
    if not earlier:
        raise KodkodError(f"{one.analysis.label} has no earlier version; name a second result")
    return Result(earlier[-1], store), one


def diff(store: Store, first: str | None = None, second: str | None = None, *, table: str | None = None) -> pa.Table:
    """The rows that only one of two results has, each under that result's label.

    With one reference, it is compared with its previous version. `table` defaults to the main one.
    """
    old, new = _pair(store, first, second)
    if old.analysis.kind != new.analysis.kind:
        raise KodkodError(f"{old.analysis.label} and {new.analysis.label} are different kinds of analysis")
    before, after = (r.analysis.parameters | {"seed": r.analysis.seed} for r in (old, new))
    changed = sorted(name for name in before | after if before.get(name) != after.get(name))
    log.info(
        "From %s to %s, these parameters differ: %s.",
        old.analysis.label,
        new.analysis.label,
        listing(changed, 20) or "none",
    )
    table = table or old.analysis.tables[0]
    with store.hold() as connection, registered(connection, _old=old[table], _new=new[table]):
        return store.arrow(
            """SELECT if(side = 1, $1, $2) AS result, * EXCLUDE (side) FROM (
                SELECT *, 1 AS side FROM (FROM _old EXCEPT ALL FROM _new) UNION ALL
                SELECT *, 2 AS side FROM (FROM _new EXCEPT ALL FROM _old)
            ) ORDER BY 2, side, COLUMNS(*)""",
            [old.analysis.label, new.analysis.label],
        )
