"""A handle on an archive. It holds the file only while a read or a write lasts."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import KodkodError
from ..files import is_writable, real_path
from ..progress import printable
from ..schema.tables import FORMATS
from .connection import Connection, checkpoint, connect, create, empty_archive, format_version, transaction, translated
from .formats import CurrentCopy, migrate_in_place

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
    """`path` is absolute, since users' code may change the working folder. Messages use the name as it was given."""

    def __init__(self, path: str | os.PathLike[str], patience: float | None = None) -> None:
        self._name = printable(os.fspath(path))
        self.path = Path(path).expanduser().absolute()
        self._patience = patience
        self._copy: CurrentCopy | None = None
        self._brief = False

    def briefly(self) -> Store:
        """A handle for kodkod's own small reads and writes, where opening the file would take most of the time."""
        other = Store(self.path, self._patience)
        other._name, other._brief = self._name, True
        return other

    def __str__(self) -> str:
        return self._name

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def file(self) -> Path:
        """The path behind any links, once it is sure that DuckDB can take it."""
        file = real_path(self.path)
        if "?" in str(file) or printable(str(file)) != str(file):
            raise KodkodError(f"DuckDB cannot use {self}: its path has a question mark, or is not plain UTF-8 text")
        return file

    @property
    def exists(self) -> bool:
        return self.file.exists()

    @property
    def is_writable(self) -> bool:
        return not self.file.is_dir() and is_writable(self.file)

    def require(self) -> None:
        if not self.exists:
            raise KodkodError(f"there is no archive at {self}; `kodkod ingest` or `kodkod run` creates one")

    def check_writable(self) -> None:
        if not self.file.parent.is_dir():
            raise KodkodError(f"cannot create {self}: there is no folder {self.file.parent}")
        if self.file.is_dir():
            raise KodkodError(f"cannot write to {self}: it is a folder; `kodkod merge` takes an export into an archive")
        if not self.is_writable:
            raise KodkodError(f"cannot write to {self}: it or its folder is read-only")

    def prepare(self) -> None:
        """Refuse now what cannot be written later, and start on a new archive while the caller imports and reads."""
        self.check_writable()
        if not self.exists:
            empty_archive()

    @contextmanager
    def hold(self, *, write: bool = False, creating: bool = False) -> Iterator[Connection]:
        """Keep the file open, so that the reads and writes inside the block share one connection."""
        with _holders_lock:
            holder = _holders[self.file]
        with holder.lock:
            if holder.connection is not None:
                with translated(self):
                    yield holder.connection
                return
            if not creating:
                self.require()
            try:
                with self._writing() if write else self._reading() as holder.connection:
                    yield holder.connection
            finally:
                holder.connection = None

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        """The first write to an archive of an older format upgrades it."""
        self.check_writable()
        if not self.exists:
            create(self.file)
        brief = self._brief
        while True:
            with connect(self.file, self, write=True, patience=self._patience, brief=brief) as connection:
                if format_version(connection, self) == FORMATS[-1]:
                    yield connection
                    checkpoint(connection, self)
                    return
                if not brief:  # closing a brief connection does not close the file
                    migrate_in_place(connection, self.file, self)
                brief = False

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        """Reading never changes an archive's format: an older one, or an exported folder, is read from a copy."""
        if Path(f"{self.file}.wal").exists() and self.is_writable:  # a killed writer may have left it
            with connect(self.file, self, write=True) as connection:
                checkpoint(connection, self)
        if self.file.is_dir():
            copy = self._current_copy(None)
        else:
            with connect(self.file, self, brief=self._brief) as connection:
                if (version := format_version(connection, self)) == FORMATS[-1]:
                    yield connection
                    return
                copy = self._current_copy(version)
        with connect(copy, self) as connection:
            yield connection

    def format(self) -> str:
        """The archive's own format, which may be older than the one that it is read in."""
        with self.hold():
            return self._copy.format if self._copy and not self._copy.is_outdated else FORMATS[-1]

    def _current_copy(self, version: str | None) -> Path:
        if self._copy is None or self._copy.is_outdated:
            self._copy = CurrentCopy(self.file, self, version)
        return self._copy.path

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
