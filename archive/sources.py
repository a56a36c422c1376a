"""Storing sources, under the rules on duplicates."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

import pyarrow as pa

from ..errors import KodkodError
from ..progress import listing, log
from ..schema.records import Source
from ..schema.sql import literal, one_of
from ..schema.tables import FACTS
from .connection import Connection, registered
from .edits import count_records, delete_where, refresh_ert, sweep
from .pooling import refuse_mixed
from .problems import add_problems
from .rows import rows_of

Overlap = Literal["refuse", "append", "replace"]


def overlap_rule(append: bool, replace: bool) -> Overlap:
    if append and replace:
        raise KodkodError("give --append or --replace, not both")
    return "append" if append else "replace" if replace else "refuse"


def would_add(connection: Connection, source: Source, overlap: Overlap) -> bool:
    """Whether the archive lacks this source. Refuses one that clashes with what it has."""
    known = connection.execute(f"SELECT records FROM sources WHERE source_id = {literal(source.source_id)}").fetchone()
    # It may be there in part only: partly replaced, or merged from a filtered export.
    if known and count_records(connection, source.source_id) >= known[0]:
        return False
    others = f"source_id != {literal(source.source_id)}"
    for table, keys, condition, noun, ways in _overlaps(source, overlap) if overlap != "replace" else ():
        with registered(connection, _new=keys):
            query = f"SELECT DISTINCT {keys.column_names[0]}, problem FROM {table} WHERE {others} AND {condition}"
            found = connection.execute(query).fetchall()
        if found:
            owners, problems = (sorted(set(column)) for column in zip(*found, strict=True))
            raise KodkodError(
                f"the archive already has {noun} of {listing(owners, 3)} on {listing(problems, 3)}. "
                f"Use {ways}, or --replace to put these in their place"
            )
    return True


def add_source(connection: Connection, source: Source, overlap: Overlap = "refuse") -> bool:
    """Store a source inside the caller's transaction; False if the archive has it already."""
    if not would_add(connection, source, overlap):
        return False
    mine = f"source_id = {literal(source.source_id)}"
    is_partial = connection.execute(f"SELECT 1 FROM sources WHERE {mine}").fetchone()
    for table in FACTS if is_partial else ():
        delete_where(connection, table, mine)
    for table, keys, condition, noun, _ in _overlaps(source, overlap) if overlap == "replace" else ():
        with registered(connection, _new=keys):
            if count := delete_where(connection, table, condition):
                log.warning("%s: deleting the %s that it replaces: %s.", source.name, noun, f"{count:,}")
    if is_partial or overlap == "replace":
        sweep(connection)
    if source.runs and overlap == "append":
        with registered(connection, _new=source.runs.table.select(["algorithm", "problem"])):
            refuse_mixed(connection, "(SELECT *, NULL::VARCHAR AS outside FROM _new)")
    extend_source(connection, source)
    return True


def _overlaps(source: Source, overlap: Overlap) -> Iterator[tuple[str, pa.Table, str, str, str]]:
    """Per table: the source's keys, a condition for stored rows with the keys in `_new`, and words for them."""
    rename = "--algorithm NAME to store them under another name"
    runs = source.runs.table if source.runs and overlap != "append" else None
    for table, rows, keys, noun, ways in (
        ("runs", runs, ["algorithm", "problem"], "runs", f"--append to add a further batch, {rename}"),
        ("imported_ert", source.ert, ["algorithm", "problem", "target"], "ERT figures", rename),
        (
            "features",
            source.features,
            ["feature_set", "problem", "instance"],
            "features",
            "--set NAME to keep both",
        ),
    ):
        if rows is not None:
            same = " AND ".join(f"n.{key} IS NOT DISTINCT FROM {table}.{key}" for key in keys)
            yield table, rows.select(keys), f"EXISTS (FROM _new n WHERE {same})", noun, ways


def are_independent(connection: Connection, sources: Sequence[Source]) -> bool:
    """Whether these sources are runs or ERT on which neither the archive nor another of them has any."""
    if any(source.samples or source.features is not None for source in sources):
        return False
    cells = [{(a, problem.key) for a in source.algorithms for problem in source.problems} for source in sources]
    wanted = set().union(*cells)
    algorithms = one_of("algorithm", {algorithm for algorithm, _ in wanted})
    held = connection.execute(f"""
        SELECT algorithm, problem FROM runs WHERE {algorithms} UNION
        SELECT algorithm, problem FROM imported_ert WHERE {algorithms}""").fetchall()
    known = connection.execute(f"FROM sources WHERE {one_of('source_id', [s.source_id for s in sources])}").fetchone()
    return not known and len(wanted) == sum(map(len, cells)) and wanted.isdisjoint(held)


def extend_source(connection: Connection, *sources: Source) -> None:
    """Add rows under each source's id, with no check for duplicates.

    An id may have rows already; its runs then need their own `run_id`.
    """
    add_problems(connection, (problem for source in sources for problem in source.problems))
    known = {key for (key,) in connection.execute("SELECT source_id FROM sources").fetchall()}
    parts: defaultdict[str, list[pa.Table]] = defaultdict(list)
    for source in sources:
        key = source.source_id
        if key in known:
            connection.execute(f"UPDATE sources SET records = records + {source.records} WHERE source_id = '{key}'")
        for name, rows in rows_of(source, key not in known):
            parts[name].append(rows)
    tables = {name: pa.concat_tables(rows, promote_options="permissive") for name, rows in parts.items()}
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
