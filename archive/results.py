"""Versioned results: storing, finding, listing and dropping them."""

from __future__ import annotations

import html
import json
import re
import sys
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from .. import __version__
from ..errors import KodkodError
from ..progress import listing
from ..schema.catalog import provide, result_tables
from ..schema.declaration import BIGINT, BIGINTS, BOOLEAN, DOUBLE, DOUBLES, INTEGER, TEXT, ResultTable
from ..schema.sql import identifier, literal
from .connection import Connection, insert
from .inputs import Input, fingerprint, parents
from .rows import now
from .store import Store

if TYPE_CHECKING:
    import pandas
    import polars

_JSON_COLUMNS = {"parameters": dict, "inputs": list, "tables": list, "notes": list, "library_versions": dict}
_LIBRARIES = ("duckdb", "numpy", "scipy", "sklearn", "numba", "networkx", "pyarrow")
_ARROW_TYPES = {
    TEXT: pa.string(), INTEGER: pa.int32(), BIGINT: pa.int64(), DOUBLE: pa.float64(), BOOLEAN: pa.bool_(),
    BIGINTS: pa.list_(pa.int64()), DOUBLES: pa.list_(pa.float64()),
}  # fmt: skip
_SHOWN_ROWS = 60


@dataclass(frozen=True)
class Analysis:
    """A row of `analyses`."""

    analysis_id: str
    kind: str
    name: str
    version: int
    parameters: dict[str, Any] = field(repr=False)
    seed: int | None
    inputs: list[Input] = field(repr=False)
    input_fingerprint: str = field(repr=False)
    tables: list[str]
    notes: list[str]
    replayable: bool
    library_versions: dict[str, str] = field(repr=False)
    created_at: datetime

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}" if self.version else self.name

    def as_row(self) -> dict[str, Any]:
        return vars(self) | {name: json.dumps(getattr(self, name)) for name in _JSON_COLUMNS}


@dataclass(frozen=True)
class Outcome:
    """What an analysis computes: its tables, the main one first, and remarks for the user."""

    tables: Mapping[ResultTable, pa.Table]
    notes: list[str] = field(default_factory=list)
    replayable: bool = True


class Result:
    """What an analysis gave. `table` is its main table, `result[name]` any of them, and `analysis` its provenance.

    It is `stored` in the archive, unless that is read-only.
    """

    def __init__(self, analysis: Analysis, store: Store, tables: Mapping[str, pa.Table] | None = None) -> None:
        self.analysis, self.store, self._tables = analysis, store, tables

    def __repr__(self) -> str:
        return f"Result({self.analysis.label}: {', '.join(self.analysis.tables)})"

    @property
    def stored(self) -> bool:
        return self.analysis.version > 0

    @property
    def table(self) -> pa.Table:
        return self[self.analysis.tables[0]]

    @property
    def stale(self) -> bool:
        """Whether its inputs have changed since it ran."""
        with self.store.hold() as connection:
            return self.analysis.analysis_id in stale_ids(connection, [*read_analyses(connection), self.analysis])

    def __getitem__(self, name: str) -> pa.Table:
        if name not in self.analysis.tables:
            raise KodkodError(f"{self.analysis.label} has no table {name}; it has {listing(self.analysis.tables, 20)}")
        if self._tables is not None:
            return self._tables[name]
        return self.store.arrow(
            f"SELECT * EXCLUDE (analysis_id, row_index) FROM {identifier(f'result_{name}')} "
            f"WHERE analysis_id = {literal(self.analysis.analysis_id)} ORDER BY row_index"
        )

    def to_pandas(self, name: str | None = None) -> pandas.DataFrame:
        """The main table, or the one of that `name`, as a pandas data frame."""
        return self[name or self.analysis.tables[0]].to_pandas()

    def to_polars(self, name: str | None = None) -> polars.DataFrame:
        """The main table, or the one of that `name`, as a polars data frame."""
        import polars

        return polars.DataFrame(self[name or self.analysis.tables[0]])

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.table.__arrow_c_stream__(requested_schema)

    def _repr_html_(self) -> str:
        def line(tag: str, values: Iterable[object]) -> str:
            texts = ("" if v is None else f"{v:.6g}" if isinstance(v, float) else str(v) for v in values)
            return f"<tr>{''.join(f'<{tag}>{html.escape(text)}</{tag}>' for text in texts)}</tr>"

        table = self.table
        rows = "".join(line("td", row.values()) for row in table[:_SHOWN_ROWS].to_pylist())
        more = [f"{len(table) - _SHOWN_ROWS:,} more rows are in .table."] if len(table) > _SHOWN_ROWS else []
        remarks = "".join(f"<p>{html.escape(text)}</p>" for text in [*more, *self.analysis.notes, repr(self)])
        return f"<table>{line('th', table.column_names)}{rows}</table>{remarks}"


def _parse(row: dict[str, Any]) -> Analysis:
    try:
        parsed = {name: json.loads(row[name]) for name in _JSON_COLUMNS}
        if not parsed["tables"] or not all(isinstance(parsed[n], kind) for n, kind in _JSON_COLUMNS.items()):
            raise ValueError(row["name"])
        parents(parsed["inputs"])
        return Analysis(**(row | parsed))
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise KodkodError(f"the record of the analysis {row.get('name')} is damaged") from error


def read_analyses(connection: Connection) -> list[Analysis]:
    """Every analysis, by name and version."""
    rows = connection.execute("SELECT * FROM analyses ORDER BY name, version").to_arrow_table()
    return [_parse(row) for row in rows.to_pylist()]


def find_analyses(store: Store, reference: str | None = None, kind: str | None = None) -> list[Analysis]:
    """The analyses that `name`, `name@version` or the start of an id refers to, oldest version first."""
    with store.hold() as connection:
        candidates = [a for a in read_analyses(connection) if kind in (None, a.kind)]
    if reference is None:
        return candidates
    named = [a for a in candidates if reference in (a.name, a.label)]
    return named or [a for a in candidates if len(reference) >= 6 and a.analysis_id.startswith(reference)]


def result(store: Store, reference: str | None = None, *, kind: str | None = None) -> Result:
    """A stored result, by `name` (its latest version), `name@version` or id.

    The reference may be left out if the archive has only one name.
    """
    found = find_analyses(store, reference, kind)
    if len({analysis.name for analysis in found}) != 1:
        noun = f"{kind} result" if kind else "result"
        problem = f"more than one {noun}" if found else f"no {noun} {reference or ''}".rstrip()
        others = listing((a.label for a in find_analyses(store, None, kind)), 20)
        raise KodkodError(f"{store} has {problem}" + (others and f"; name one of: {others}"))
    return Result(found[-1], store)


def check_name(store: Store, name: str, kind: str) -> None:
    if not name.strip() or re.search(r"@\d+$", name):
        raise KodkodError(f"{name!r} cannot name a result: it is empty, or ends like a version")
    for other in store.values("SELECT kind FROM analyses WHERE name = ? AND kind != ? LIMIT 1", [name, kind]):
        raise KodkodError(f"the name {name} belongs to a {other} result; choose another with --name")


def typed(rows: pa.Table, table: ResultTable) -> pa.Table:
    """Rows with the declared columns, in their order and of their types; those left out are NULL."""
    if unknown := set(rows.column_names) - {column.name for column in table.columns}:
        raise ValueError(f"{table.name} does not declare {listing(sorted(unknown))}")
    given = dict(zip(rows.column_names, rows.columns, strict=True))
    return pa.table({c.name: given.get(c.name, pa.nulls(len(rows))).cast(_ARROW_TYPES[c.type]) for c in table.columns})


def next_version(connection: Connection, name: str) -> int:
    query = f"SELECT coalesce(max(version), 0) + 1 FROM analyses WHERE name = {literal(name)}"
    return int(connection.execute(query).fetchall()[0][0])


def described(outcome: Outcome, **record: Any) -> Analysis:
    """The provenance of an outcome, as version 0; `record` has the fields that the outcome does not tell."""
    loaded = {library: sys.modules[library].__version__ for library in _LIBRARIES if library in sys.modules}
    return Analysis(
        analysis_id=str(uuid.uuid4()),
        version=0,
        tables=[table.name for table in outcome.tables],
        replayable=outcome.replayable,
        library_versions={"kodkod": __version__, **loaded},
        created_at=now(),
        **record,
    )


def save(connection: Connection, analysis: Analysis, tables: Mapping[ResultTable, pa.Table]) -> Analysis:
    """Store an analysis and its `typed` tables as the next version under its name."""
    analysis = replace(analysis, version=next_version(connection, analysis.name))
    insert(connection, "analyses", pa.Table.from_pylist([analysis.as_row()]))
    provide(connection, tables)
    for table, rows in tables.items():
        rows = rows.append_column("analysis_id", pa.repeat(analysis.analysis_id, len(rows)))
        insert(connection, table.stored.name, rows.append_column("row_index", pa.arange(0, len(rows))))
    return analysis


def stale_ids(connection: Connection, analyses: list[Analysis]) -> set[str]:
    """Those whose inputs have changed since they ran, or that build on one whose inputs have."""
    declared = {json.dumps(analysis.inputs): analysis.inputs for analysis in analyses}
    current = {text: fingerprint(connection, inputs) for text, inputs in declared.items()}
    stale = {a.analysis_id for a in analyses if current[json.dumps(a.inputs)] != a.input_fingerprint}
    while heirs := {a.analysis_id for a in analyses if stale.intersection(parents(a.inputs))} - stale:
        stale |= heirs
    return stale


def results(store: Store) -> pa.Table:
    with store.hold() as connection:
        stale = stale_ids(connection, read_analyses(connection))
        return store.arrow(
            """SELECT name, version, kind, list_contains($1::VARCHAR[], analysis_id) AS stale,
                date_trunc('second', created_at) AS created_at, analysis_id
            FROM analyses ORDER BY name, version""",
            [sorted(stale)],
        )


def delete_analysis(connection: Connection, analysis_id: str) -> None:
    for table in ("analyses", *(table.stored.name for table in result_tables(connection).values())):
        connection.execute(f"DELETE FROM {table} WHERE analysis_id = {literal(analysis_id)}")


def drop(store: Store, reference: str, *, all_versions: bool = False) -> list[str]:
    with store.write() as connection:
        result(store, reference)
        doomed = {analysis.analysis_id: analysis.label for analysis in find_analyses(store, reference)}
        if len(doomed) > 1 and not all_versions:
            raise KodkodError(f"{reference} has several versions; name one ({listing(doomed.values())}) or use --all")
        for other in read_analyses(connection):
            if other.analysis_id not in doomed and doomed.keys() & set(parents(other.inputs)):
                raise KodkodError(f"{other.label} builds on {reference}; drop it first")
        for analysis_id in doomed:
            delete_analysis(connection, analysis_id)
    return list(doomed.values())
