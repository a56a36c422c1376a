"""Sending tables to the terminal or a file."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from ..api.tables import typeset
from ..errors import IngestError, KodkodError
from ..files import replacing
from ..progress import log
from ..report.tables import RENDERERS

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

    from ..archive.results import Result

FORMATS = (*RENDERERS, "parquet")
_ENDINGS = {".csv": "csv", ".json": "json", ".md": "markdown", ".tex": "latex", ".parquet": "parquet"}


@dataclass(frozen=True)
class Output:
    style: str | None = None
    path: Path | None = None

    @property
    def _style(self) -> str:
        return self.style or _ENDINGS.get(self.path.suffix.lower() if self.path else "", "table")

    def relation(self, relation: duckdb.DuckDBPyRelation) -> None:
        """Stream a query's rows."""
        style = self._style
        with self._stream() as stream:
            if style != "parquet":
                stream.writelines(text.encode() for text in RENDERERS[style](relation))
                return
            if stream.isatty():
                raise KodkodError("Parquet is not text; write it to a file with -o FILE")
            import pyarrow.parquet as pq

            reader = relation.to_arrow_reader(250_000)
            with pq.ParquetWriter(stream, reader.schema, compression="zstd") as writer:
                for batch in reader:
                    writer.write_batch(batch)

    def table(self, table: pa.Table) -> None:
        import duckdb

        with duckdb.cursor() as connection:  # importing duckdb has started a database already
            self.relation(connection.from_arrow(table))

    def landed(self, bring_in: Callable[[], pa.Table]) -> None:
        """What a command brought in, even if it refused some of its inputs."""
        try:
            self.table(bring_in())
        except IngestError as error:
            if len(error.landed):
                self.table(error.landed)
                log.info("The %d above are in order. These are refused:", len(error.landed))
            raise

    def result(self, result: Result, table: str | None = None) -> None:
        """An analysis's main table or the named one, then its remarks and where it is stored."""
        analysis = result.analysis
        if self._style == "latex" or (self._style in ("table", "markdown") and analysis.kind.endswith("-table")):
            text = typeset(result, self._style, table)
            with self._stream() as stream:
                stream.write(text.encode())
        else:
            rows = result[table or analysis.tables[0]]
            # On screen, a column that this measure or method leaves empty only distracts.
            if self == Output() and len(rows):
                rows = rows.select([name for name in rows.column_names if rows[name].null_count < len(rows)])
            self.table(rows)
        for note in analysis.notes:
            log.info("%s", note)
        if result.stored:
            log.info("Stored as %s, in the tables: %s.", analysis.label, ", ".join(analysis.tables))
        else:
            log.info("Not stored, as the archive is read-only.")

    @contextmanager
    def _stream(self) -> Iterator[BinaryIO]:
        if self.path is None:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        else:
            with replacing(self.path) as scratch, scratch.open("wb") as stream:
                yield stream
