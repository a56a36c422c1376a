"""Comparing results: with a fresh computation, or with each other."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..archive.connection import registered
from ..archive.results import Analysis, Outcome, Result, find_analyses, read_analyses, result, stale_ids, typed
from ..archive.store import Store
from ..errors import KodkodError, distrusting
from ..progress import listing, log
from ..workers import Workers
from .jobs import Job, Kind, by_name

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
    """Columns that were added after the result was stored are empty in it, and not compared."""
    filled = [name for name in old.column_names if old[name].null_count < len(old)]
    return len(old) == len(new) and all(
        name in new.column_names and _same_values(old[name].combine_chunks(), new[name].combine_chunks())
        for name in filled
    )


def _difference(stored: Result, outcome: Outcome) -> str | None:
    fresh = {table.name: typed(rows, table) for table, rows in outcome.tables.items()}
    differing = [n for n in stored.analysis.tables if n not in fresh or not _same_rows(stored[n], fresh[n])]
    return f"differs in {listing(differing)}" if differing else None


def _replay_one(job: Job, analysis: Analysis, kind_named: Callable[[str], Kind]) -> str | None:
    try:
        with distrusting(analysis.label):
            difference = _difference(Result(analysis, job.store), kind_named(analysis.kind).compute(job))
    except KodkodError as error:
        return f"cannot be computed: {error.message}"
    if difference and not analysis.replayable:
        return f"{difference}; a time limit shaped it, so it is not exactly replayable"
    return difference


def replay(
    store: Store, references: Sequence[str], kind_named: Callable[[str], Kind], using: Iterable[Any], workers: Workers
) -> pa.Table:
    with store.hold() as connection:
        everything = read_analyses(connection)
        chosen = [result(store, reference).analysis for reference in references] or everything
        stale = stale_ids(connection, everything)
    rows, own = [], by_name(using)
    for analysis in chosen:
        detail = _replay_one(Job(store, analysis.parameters, analysis.seed, workers, using=own), analysis, kind_named)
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


def diff(store: Store, first: str | None, second: str | None, table: str | None) -> pa.Table:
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
