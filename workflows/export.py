"""`export`: all or part of an archive, in a form fit to attach to a paper."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..archive import bundles
from ..archive.integrity import differences
from ..archive.memory import frugally
from ..archive.results import read_analyses
from ..archive.scope import Scope
from ..archive.store import Store
from ..archive.subset import narrowed
from ..errors import KodkodError
from ..files import new_path, replacing
from ..progress import listing, log, track
from ..schema.catalog import result_tables
from ..schema.tables import TABLES

About = dict[str, str | Iterable[str] | None]
_SHOWN = ("sources", "runs", "trajectories", "ert", "samples", "features", "analyses")


def _about(store: Store, given: About) -> dict[str, list[str]]:
    """What the caller gave for each key, or else what the archive says of itself."""
    stored = dict(store.rows("SELECT key, list(value) FROM about GROUP BY key"))
    return {key: [v] if isinstance(v, str) else list(v or stored.get(key, [])) for key, v in given.items()}


def _description(store: Store, about: dict[str, list[str]]) -> dict[str, Any]:
    sources = store.arrow("SELECT name, format, sha256, citation FROM sources ORDER BY name, source_id").to_pylist()
    cited = [*about["citation"], *(source["citation"] for source in sources if source["citation"])]
    return {
        "title": next(iter(about["title"]), None),
        "authors": about["author"],
        "licence": next(iter(about["licence"]), None),
        "citations": list(dict.fromkeys(cited)),
        "sources": sources,
    }


def _write(store: Store, out: Path, about: dict[str, list[str]]) -> None:
    pairs = [{"key": key, "value": value} for key, values in about.items() for value in values]
    own = pa.Table.from_pylist(pairs, pa.schema({"key": pa.string(), "value": pa.string()}))
    description = _description(store, about)
    with store.hold() as connection, replacing(out) as scratch:
        written = {name for analysis in read_analyses(connection) for name in analysis.tables}
        results = [table for name, table in result_tables(connection).items() if name in written]
        names = track([*TABLES, *(table.stored.name for table in results)], "Exporting")
        tables = ((name, own if name == "about" else bundles.stream(connection, name)) for name in names)
        if out.suffix.lower() == ".duckdb":
            bundles.write_duckdb(tables, results, scratch)
        else:
            bundles.write_parquet(tables, results, scratch, description)


def export(store: Store, out: str | os.PathLike[str], scope: Scope, about: About) -> pa.Table:
    """`about` has a title, authors, a licence and citations, under the keys of the table of that name."""
    path = new_path(out)
    if path.suffix.lower() == ".duckdb":
        path = Store(path).file
    return frugally(lambda: _export(store, path, scope, about))


def _export(store: Store, path: Path, scope: Scope, about: About) -> pa.Table:
    with store.hold() as connection:
        unusual = differences(connection)
        if altered := [name for kind, name in unusual.altered if kind == "table"]:
            raise KodkodError(f"{store} has altered tables ({listing(altered)}); see `kodkod check`")
        labels = "SELECT name || '@' || version FROM analyses ORDER BY name, version"
        analyses = store.values(labels)
        with narrowed(connection, scope):
            counts = {table: store.values(f"SELECT count(*) FROM {table}")[0] for table in _SHOWN}
            if not counts["sources"] and scope.with_withdrawn() != Scope():
                raise KodkodError(f"nothing in {store} matches the options")
            _write(store, path, _about(store, about))
            if staying := sorted(set(analyses) - set(store.values(labels))):
                log.info("Not exported, because their inputs are not all there: %s.", listing(staying))
    if unusual.added:
        log.warning("Not exported, being your own: %s.", listing(f"the {kind} {name}" for kind, name in unusual.added))
    return pa.table({"table": list(counts), "rows": list(counts.values())})
