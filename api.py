"""`Archive`: every command as a method."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

from .archive.store import Parameters, Store, registered
from .errors import KodkodError

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa


class _Method:
    """The function of the same name in a module, imported on first use. It takes the archive first."""

    def __init__(self, module: str) -> None:
        self.module = module

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, archive: Archive | None, owner: type) -> Callable[..., Any]:
        function = getattr(import_module(f".{self.module}", __package__), self.name)
        return function.__get__(archive._store, owner) if archive else function


def _as_table(table: Any) -> Any:
    if not isinstance(table, str | os.PathLike):
        return table
    from .loaders.text.table import read_table

    return read_table(table)


class Archive:
    """An archive file. Get one with `kodkod.open`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._store = Store(path)
        self.path = self._store.path

    def __fspath__(self) -> str:
        return str(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        """Nothing to release: the file is held only during each call."""

    @contextmanager
    def relation(
        self, sql: str, parameters: Parameters = None, *, tables: Mapping[str, Any] | None = None
    ) -> Iterator[duckdb.DuckDBPyRelation]:
        """A query as a DuckDB relation, to stream from. Writers wait until the block ends."""
        joined = {name: _as_table(table) for name, table in (tables or {}).items()}
        with self._store.hold() as connection, registered(connection, **joined):
            relation = connection.sql(sql, params=parameters)
            if relation is None:
                raise KodkodError("the SQL gives no table; end it with a query such as SELECT")
            yield relation

    def query(self, sql: str, parameters: Parameters = None, *, tables: Mapping[str, Any] | None = None) -> pa.Table:
        """Run read-only SQL and return an Arrow table.

        `parameters` fill `?` or `$name`. `tables` maps further names to CSV or Parquet files, Arrow tables
        or data frames.
        """
        with self.relation(sql, parameters, tables=tables) as relation:
            return relation.to_arrow_table()

    ingest = _Method("workflows.ingest")
    info = _Method("archive.contents")
    check = _Method("archive.integrity")
    upgrade = _Method("archive.upgrade")
    remove = _Method("archive.edits")
    rename = _Method("archive.edits")

    sample = _Method("experiments.sampling")
    run = _Method("experiments.running")
    record = _Method("experiments.recorder")
    features = _Method("analyses.landscape.stored")

    summarize = _Method("analyses.performance.summary")
    portfolio = _Method("analyses.selectors.portfolio")
    validate_selector = _Method("analyses.selectors.validate")
    bootstrap_selector = _Method("analyses.selectors.bootstrap")
    train_selector = _Method("analyses.selectors.train")
    recommend = _Method("workflows.recommend")
    suite = _Method("analyses.suites.suite")
    compare = _Method("analyses.suites.compare")
    reproduce_sampling_effects = _Method("papers.sampling_effects.protocol")
    reproduce_selector = _Method("papers.selector.protocol")

    results = _Method("archive.results")
    result = _Method("archive.results")
    drop = _Method("archive.results")
    diff = _Method("analyses.replay")
    replay = _Method("analyses.replay")

    report = _Method("report.page")
    plot = _Method("report.figures")
    export = _Method("workflows.export")
    export_aslib = _Method("workflows.aslib")
    merge = _Method("workflows.merge")
