"""`export`: all or part of an archive, in a form fit to attach to a paper."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..archive import bundles
from ..archive.filters import Names, Numbers
from ..archive.integrity import altered_definitions
from ..archive.store import Store
from ..archive.subset import Subset, narrowed
from ..errors import KodkodError
from ..files import new_path, replacing
from ..progress import listing, log, track
from ..schema import snapshot

_SHOWN = ("sources", "runs", "trajectories", "ert", "samples", "features", "analyses")


def _about(store: Store, given: dict[str, str | Iterable[str] | None]) -> dict[str, list[str]]:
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
        names = track(snapshot.table_names(), "Exporting")
        tables = ((name, own if name == "about" else bundles.stream(connection, name)) for name in names)
        if out.suffix.lower() == ".duckdb":
            bundles.write_duckdb(tables, scratch)
        else:
            bundles.write_parquet(tables, scratch, description)


def export(
    store: Store,
    out: str | os.PathLike[str],
    *,
    algorithms: Names = None,
    suite: Names = None,
    functions: Numbers = None,
    dimensions: Numbers = None,
    instances: Numbers = None,
    title: str | None = None,
    authors: str | Iterable[str] | None = None,
    licence: str | None = None,
    cite: str | Iterable[str] | None = None,
) -> pa.Table:
    """Write the archive, or a part, to a new DuckDB file (if `out` ends in .duckdb) or a new Parquet folder.

    With `algorithms`, samples and features come for their problems only. From a filtered archive, an analysis
    comes if all its inputs do. Returns the number of rows in the main tables.
    """
    path = new_path(out)
    with store.hold() as connection:
        if altered := [name for kind, name in altered_definitions(connection) if kind == "table"]:
            raise KodkodError(f"{store.path} has altered tables ({listing(altered)}); see `kodkod check`")
        subset = Subset.of(store, algorithms, suite, functions, dimensions, instances)
        labels = "SELECT name || '@' || version FROM analyses ORDER BY name, version"
        analyses = store.values(labels)
        with narrowed(connection, subset):
            counts = [store.values(f"SELECT count(*) FROM {table}")[0] for table in _SHOWN]
            if not counts[0] and subset != Subset():
                raise KodkodError(f"nothing in {store.path} matches the options")
            _write(
                store, path, _about(store, {"title": title, "author": authors, "licence": licence, "citation": cite})
            )
            if staying := sorted(set(analyses) - set(store.values(labels))):
                log.info("Not exported, because their inputs are not all there: %s.", listing(staying))
    return pa.table({"table": _SHOWN, "rows": counts})
