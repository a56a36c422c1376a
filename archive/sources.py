"""Storing sources, once they are screened."""

from collections.abc import Sequence

import pyarrow as pa

from ..errors import KodkodError
from ..progress import listing, log
from ..schema.records import Source
from ..schema.sql import one_of
from ..schema.tables import FACTS
from .connection import Connection, registered
from .edits import delete_where, refresh_ert, sweep
from .overlaps import CLASHING, Overlap, rows_in
from .pooling import refuse_mixed
from .problems import add_problems
from .rows import joined, rows_of


def _make_room(connection: Connection, sources: Sequence[Source], overlap: Overlap) -> None:
    """Delete what is left of these sources and, if they replace others, those rows."""
    listed = one_of("source_id", [source.source_id for source in sources])
    is_partial = connection.execute(f"SELECT 1 FROM sources WHERE {listed}").fetchone()
    for table in FACTS if is_partial else ():
        delete_where(connection, table, listed)
    for fact in CLASHING if overlap == "replace" else ():
        if keys := [rows.select(fact.keys) for source in sources if (rows := rows_in(source, fact)) is not None]:
            same = " AND ".join(f"n.{key} IS NOT DISTINCT FROM {fact.table}.{key}" for key in fact.keys)
            with registered(connection, _new=joined(keys)):
                if count := delete_where(connection, fact.table, f"EXISTS (FROM _new n WHERE {same})"):
                    names = listing((source.name for source in sources), 3)
                    log.warning("%s: deleting the %s that it replaces: %s.", names, fact.noun, f"{count:,}")
    if is_partial or overlap == "replace":
        sweep(connection)


def add_sources(connection: Connection, sources: Sequence[Source], overlap: Overlap) -> None:
    """Store sources that `screen` found new, inside the caller's transaction."""
    _make_room(connection, sources, overlap)
    runs = [source.runs.table.select(["algorithm", "problem"]) for source in sources if source.runs]
    if runs and overlap == "append":
        with registered(connection, _new=joined(runs)):
            refuse_mixed(connection, "(SELECT *, NULL::VARCHAR AS outside FROM _new)")
    extend_source(connection, *sources)


def extend_source(connection: Connection, *sources: Source) -> None:
    """Add rows under each source's id, with no check for duplicates.

    An id may have rows already; its runs then need their own `run_id`.
    """
    add_problems(connection, (problem for source in sources for problem in source.problems))
    known = {key for (key,) in connection.execute("SELECT source_id FROM sources").fetchall()}
    for source in sources:
        if (key := source.source_id) in known:
            connection.execute(f"UPDATE sources SET records = records + {source.records} WHERE source_id = '{key}'")
    tables = {name: rows for name, rows in rows_of(sources, known) if len(rows)}
    for name, rows in tables.items():
        _insert(connection, name, rows)
    if cells := [tables[name].select(["algorithm", "problem"]) for name in ("runs", "imported_ert") if name in tables]:
        with registered(connection, _cells=pa.concat_tables(cells, promote_options="permissive")):
            refresh_ert(connection, "_cells")


def _insert(connection: Connection, table: str, rows: pa.Table) -> None:
    if table == "samples":
        held = one_of("sample_id", rows["sample_id"].to_pylist())
        if twin := connection.execute(
            f"SELECT name FROM samples JOIN sources USING (source_id) WHERE {held}"
        ).fetchone():
            raise KodkodError(f"the archive already has this sample, from {twin[0]}")
        if len(rows["sample_id"].unique()) < len(rows):
            raise KodkodError("it holds one sample twice")
    for name in rows["feature_set"].unique().to_pylist() if table == "features" else ():
        declare_feature_set(connection, name, None, None, "imported")
    query = "FROM _rows"
    if table in FACTS:
        query = "SELECT r.*, p.suite, p.function, p.dimension FROM _rows r LEFT JOIN problems p USING (problem)"
    elif table == "designs":
        stored = {key for (key,) in connection.execute("SELECT design_id FROM designs").fetchall()}
        rows = rows.filter([key not in stored for key in rows["design_id"].to_pylist()])
    with registered(connection, _rows=rows):
        connection.execute(f"INSERT INTO {table} BY NAME {query}")


def declare_feature_set(
    connection: Connection, name: str, version: int | None, scaling: str | None, origin: str
) -> None:
    """Record what a feature set's name stands for, refusing to mix two meanings under it."""
    known = connection.execute(
        "SELECT version, scaling, origin FROM feature_sets WHERE feature_set = ?", [name]
    ).fetchone()
    if known is None:
        connection.execute("INSERT INTO feature_sets VALUES (?, ?, ?, ?)", [name, version, scaling, origin])
    elif known != (version, scaling, origin):
        held = known[2] + (f" by version {known[0]} of its definition" if known[0] else "")
        raise KodkodError(f"the archive's feature set {name} was {held}, and cannot take these values too")
