"""A handle on an archive. It holds the file only while a read or a write lasts."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..schema.sql import identifier
from .connection import Connection, connect, create, transaction, translated

if TYPE_CHECKING:
    import pyarrow as pa

Parameters = Sequence[Any] | Mapping[str, Any] | None


class _Holder:
    """This process's one connection to a file: file locks do not keep threads apart."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.connection: Connection | None = None


_holders: defaultdict[Path, _Holder] = defaultdict(_Holder)
_holders_lock = threading.Lock()


class Store:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"

    @contextmanager
    def hold(self, *, write: bool = False, creating: bool = False, any_version: bool = False) -> Iterator[Connection]:
        """Keep the file open, so that the reads and writes inside the block share one connection."""
        with _holders_lock:
            holder = _holders[self.path.resolve()]
        with holder.lock:
            if holder.connection is not None:
                with translated(self.path):
                    yield holder.connection
                return
            if creating and not self.path.exists():
                create(self.path)
            try:
                with connect(self.path, write=write, any_version=any_version) as holder.connection:
                    yield holder.connection
            finally:
                holder.connection = None

    @contextmanager
    def write(self, *, creating: bool = False) -> Iterator[Connection]:
        """One transaction. It blocks other processes, so compute before it."""
        with self.hold(write=True, creating=creating) as connection, transaction(connection):
            yield connection

    def arrow(self, sql: str, parameters: Parameters = None) -> pa.Table:
        with self.hold() as connection:
            return connection.execute(sql, parameters).to_arrow_table()

    def rows(self, sql: str, parameters: Parameters = None) -> list[tuple[Any, ...]]:
        with self.hold() as connection:
            return connection.execute(sql, parameters).fetchall()

    def values(self, sql: str, parameters: Parameters = None) -> list[Any]:
        """The first column of a query."""
        return [row[0] for row in self.rows(sql, parameters)]


@contextmanager
def registered(connection: Connection, **tables: Any) -> Iterator[None]:
    """Make Arrow tables visible to SQL under these names."""
    for name, table in tables.items():
        connection.register(name, table)
    yield
    # Not after an error: the transaction is aborted then, and the connection about to close or roll back.
    for name in tables:
        connection.unregister(name)


def insert(connection: Connection, table: str, rows: pa.Table | pa.RecordBatchReader) -> None:
    """Append Arrow rows to a table, matching columns by name."""
    with registered(connection, _rows=rows):
        connection.execute(f"INSERT INTO {identifier(table)} BY NAME SELECT * FROM _rows")
