"""Loading, querying, editing and sharing."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

from ..archive.connection import registered, translated
from ..archive.filters import Names, Numbers
from ..archive.store import Parameters
from ..errors import KodkodError
from ..schema.catalog import show_empty
from . import kinds
from .base import Base, Budget, Location
from .glossary import READING, explained

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

    from ..analyses.data.measures import Measure
    from ..loaders.formats import Loader


def _as_table(table: Any) -> Any:
    if not isinstance(table, str | os.PathLike):
        return table
    from ..loaders.text.table import read_table

    return read_table(table)


class Data(Base):
    @contextmanager
    def relation(
        self, sql: str, parameters: Parameters = None, *, tables: Mapping[str, Any] | None = None
    ) -> Iterator[duckdb.DuckDBPyRelation]:
        """A query as a DuckDB relation, to stream from. Writers wait until the block ends.

        Args:
            sql: As for `query`.
            parameters: Likewise.
            tables: Likewise.
        """
        joined = {name: _as_table(table) for name, table in (tables or {}).items()}
        with self._store.hold() as connection, registered(connection, **joined):
            try:
                with translated(self._store):
                    relation = connection.sql(sql, params=parameters)
            except KodkodError as error:
                if not re.search(r"Table with name \w+ does not exist", error.message):
                    raise
                show_empty(connection, (table for table in kinds.result_tables().values() if table.name not in joined))
                relation = connection.sql(sql, params=parameters)
            if relation is None:
                raise KodkodError("the SQL gives no table; end it with a query such as SELECT")
            yield relation

    def query(self, sql: str, parameters: Parameters = None, *, tables: Mapping[str, Any] | None = None) -> pa.Table:
        """Run read-only SQL and return an Arrow table.

        Args:
            sql: The query.
            parameters: Values for its `?` or `$name`.
            tables: Further tables by name: CSV or Parquet files, Arrow tables or data frames.
        """
        with self.relation(sql, parameters, tables=tables) as relation:
            return relation.to_arrow_table()

    @explained(READING)
    def ingest(
        self,
        *sources: Location | Iterable[Location],
        format: str | Loader | None = None,
        append: bool = False,
        replace: bool = False,
        dry_run: bool = False,
        cite: str | None = None,
        jobs: int | None = None,
        suite: str | None = None,
        algorithm: str | None = None,
        function: str | int | None = None,
        instance: int | None = None,
        dimension: int | None = None,
        columns: Mapping[str, str | Sequence[str]] | Sequence[str] | None = None,
        ignore: str | Sequence[str] | None = None,
        per_step: int | None = None,
        run_length: str | int | None = None,
        target: float | None = None,
        score: str | None = None,
        optimum: float | None = None,
        direction: Literal["min", "max"] | None = None,
        bounds: Any = None,
        repeat: int | None = None,
        feature_set: str | None = None,
        sheet: str | None = None,
        pattern: str | None = None,
        variant: str | None = None,
        layout: str | None = None,
        checkpoints: str | None = None,
        numbering: str | None = None,
        values: str | None = None,
    ) -> pa.Table:
        """Load results, and return one row per source. Content that the archive has already changes nothing.

        Each source lands whole or not at all. If any is refused, the others still land, and `IngestError` is
        raised at the end.

        Args:
            sources: Files, folders, packed files or `coco:NAME` data sets.
            format: A format's name, or your own `Loader`. By default the content tells.
            append: Add runs to those that an algorithm has on the same problems.
            replace: Put them in place of those.
            dry_run: Show what would be read and how, and write nothing.
            cite: Whom to credit for these sources.
            columns: The name or names of a table's columns, by role: `{"algorithm": "ID", "setting": ["F", "CR"]}`.
        """
        options = {name: value for name, value in locals().items() if name in READING}
        if not dry_run:
            self._store.prepare()
        from ..archive.overlaps import overlap_rule
        from ..workflows.ingest import ingest

        return ingest(self._store, sources, format, options, overlap_rule(append, replace), dry_run, cite, jobs)

    def info(self) -> pa.Table:
        """What the archive holds: one row per item, with its count and some names."""
        from ..archive.contents import info

        return info(self._store)

    def check(self) -> pa.Table:
        """Verify the schema, the references and the derived tables. Returns the faults: none if it is sound."""
        from ..archive.integrity import check

        return check(self._store)

    def upgrade(self) -> tuple[str, str]:
        """Bring the file to this release's format, and restore its views. Returns the old and the new format."""
        from ..archive.upgrade import upgrade

        return upgrade(self._store)

    def remove(self, source: str) -> str:
        """Delete a source with all it brought, and return its name. Analyses of it stay, and show as stale.

        Args:
            source: Its name or id.
        """
        from ..archive.edits import remove

        return remove(self._store, source)

    def rename(self, old: str, new: str) -> None:
        """Rename an algorithm, which frees its old name.

        Args:
            old: Its present name.
            new: Its new name. If an algorithm has that already, the two become one.
        """
        from ..archive.edits import rename

        rename(self._store, old, new)

    @explained()
    def export(
        self,
        out: Location,
        *,
        algorithms: Names = None,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        selection: str | None = None,
        title: str | None = None,
        authors: Names = None,
        licence: str | None = None,
        cite: Names = None,
    ) -> pa.Table:
        """Write the archive, or a part, for sharing. Returns the number of rows in the main tables.

        With algorithms, samples and features come for their problems only. An analysis comes if all its inputs do.

        Args:
            out: A new DuckDB file, if it ends in .duckdb, and else a new Parquet folder.
            title: The title of the export.
            authors: Its authors.
            licence: Its licence, such as CC-BY-4.0.
            cite: Works to credit.
        """
        from ..workflows.export import export

        about = {"title": title, "author": authors, "licence": licence, "citation": cite}
        return export(
            self._store, out, self._scope(algorithms, suite, functions, dimensions, instances, selection), about
        )

    @explained()
    def export_aslib(
        self,
        out: Location,
        *,
        feature_set: str | None = None,
        sample_size: Budget = None,
        design: str | None = None,
        measure: str | Measure | None = None,
        target: float | None = None,
        budget: Budget = None,
        algorithms: Names = None,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        selection: str | None = None,
    ) -> pa.Table:
        """Write an ASlib scenario, with one instance per instance that has features.

        An algorithm's performance is its loss on the instance's problem, an infinite ERT being a timeout. Features
        are medians over repeats, and cost their sample size. Each fold holds out whole functions.

        Args:
            out: A new folder.
        """
        from ..analyses.data.features import Sampling
        from ..workflows.aslib import export_aslib

        scope = self._scope(algorithms, suite, functions, dimensions, instances, selection)
        sampling = Sampling(feature_set, sample_size, design, "--sample-size")
        return export_aslib(self._store, out, scope, self._measure(scope, measure, target, budget), sampling)

    @explained()
    def export_coco(
        self,
        out: Location,
        *,
        algorithms: Names = None,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        selection: str | None = None,
    ) -> pa.Table:
        """Write runs on BBOB's suites as COCO's logger does, for cocopp. Returns a row per algorithm.

        Args:
            out: A new folder, which gets a folder for each algorithm.
        """
        from ..workflows.coco_logs import export_coco

        return export_coco(
            self._store, out, self._scope(algorithms, suite, functions, dimensions, instances, selection)
        )

    @explained()
    def export_cec(
        self,
        out: Location,
        *,
        year: str | int | None = None,
        algorithms: Names = None,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        selection: str | None = None,
    ) -> pa.Table:
        """Write runs as entries to a CEC competition. Returns a row per algorithm.

        Args:
            out: A new folder, which gets a folder for each algorithm.
            year: Whose rules apply, such as 2024 for runs on cec2017; by default the suite's own.
        """
        from ..workflows.cec_entries import export_cec

        scope = self._scope(algorithms, suite, functions, dimensions, instances, selection)
        return export_cec(self._store, out, scope, year)

    @explained()
    def merge(self, *others: Location, append: bool = False, same_code: bool = False) -> pa.Table:
        """Add what other archives have, and return how much each added. Each lands whole, or is refused.

        Args:
            others: DuckDB files or exported Parquet folders, by path or URL; or folders of DuckDB files.
            append: Pool runs of one algorithm on one problem from different sources.
        """
        from ..workflows.merge import merge

        return merge(self._store, others, append, same_code)
