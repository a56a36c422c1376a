"""Locked-down connections to an archive file."""

import json
import math
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import duckdb

from .. import __version__
from ..errors import KodkodError
from ..files import scratch_beside
from ..progress import listing, log
from ..schema.catalog import create_tables
from ..schema.settings import SETTINGS
from ..schema.sql import identifier, literal
from ..schema.tables import FORMATS
from .memory import limits

Connection = duckdb.DuckDBPyConnection

_LOCKED = ("Could not set lock", "being used by another process", "already open in")
# Trying FSST takes a third of a small write, and the repeated names in our tables go into dictionaries anyway.
_NO_FSST = "SET disabled_compression_methods = 'fsst'"
_audited: dict[Path, object] = {}  # the state in which this process last left each file, having found it safe


def state_of(file: Path) -> object:
    """A value that changes whenever a database does."""
    found = (path.stat() for path in (file, Path(f"{file}.wal")) if path.exists())
    return [(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in found]


@contextmanager
def _duckdb_errors() -> Iterator[None]:
    """Once minionpy is imported, its pybind11 translator turns DuckDB's errors into RuntimeErrors that hold JSON."""
    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from error
        if not str(error).startswith('{"exception_type"'):
            raise
        fields = json.loads(str(error))
        kinds = {"connection": duckdb.ConnectionException, "interrupt": duckdb.InterruptException}
        kind = kinds.get(fields["exception_type"].lower(), duckdb.Error)
        raise kind(f"{fields['exception_type']} Error: {fields['exception_message']}") from error


def _waiting(opening: Callable[[], Connection], path: object, patience: float | None) -> Connection:
    """Open a file, waiting while another process has it."""
    started, told = time.monotonic(), False
    while True:
        try:
            with _duckdb_errors():
                return opening()
        except duckdb.Error as error:
            if isinstance(error, duckdb.ConnectionException) or "Unique file handle conflict" in str(error):
                raise KodkodError(f"{path} is open elsewhere in this program; close that connection") from error
            if not any(sign in str(error) for sign in _LOCKED):
                raise KodkodError(f"cannot open {path} as a kodkod archive: {error}") from error
            waited = time.monotonic() - started
            if waited > min(float(os.environ.get("KODKOD_LOCK_TIMEOUT", 600)), patience or math.inf):
                raise KodkodError(f"{path} is still in use by another program; close it there") from error
            if waited > 1 and not told:
                log.warning("Waiting for %s, which another program is using ...", path)
                told = True
            time.sleep(min(0.5, 0.02 + waited / 10))


def _open(file: Path, path: object, read_only: bool, patience: float | None) -> Connection:
    return _waiting(lambda: duckdb.connect(file, read_only=read_only, config={**SETTINGS, **limits()}), path, patience)


@lru_cache(maxsize=2)
def _host(file: Path) -> Connection:
    """A database that stays, to attach the file to. With no threads of its own it is safe to keep across a fork."""
    host = attaching([file], Path(f"{file}.tmp"))
    host.execute(f"SET threads = 1; {_NO_FSST}; SET lock_configuration = true")
    return host


@contextmanager
def _attached(file: Path, path: object, read_only: bool, patience: float | None) -> Iterator[Connection]:
    host = _host(file)
    attach = f"ATTACH {literal(str(file))} AS archive (TYPE duckdb{', READ_ONLY' if read_only else ''})"
    try:
        _waiting(lambda: host.execute(attach), path, patience)
        with host.cursor() as connection:
            yield connection.execute("USE archive")
        host.execute("DETACH archive")
    except BaseException:
        _host.cache_clear()
        host.close()  # whatever state it is in, the file is let go
        raise


def _refuse_shadowing(connection: Connection, path: object) -> None:
    # No operator or function here: the file may have replaced any of them.
    functions = connection.execute("SELECT function_name, internal FROM system.main.duckdb_functions()").fetchall()
    built_in = {name.lower() for name, internal in functions if internal} | {"unnest", "unlist"}
    shadowed = sorted({name for name, internal in functions if not internal and name.lower() in built_in})
    if shadowed:
        raise KodkodError(
            f"{path} has macros that replace built-in functions ({listing(shadowed)}), so its answers "
            "cannot be trusted; drop them with DROP MACRO in a DuckDB client"
        )


def format_version(connection: Connection, path: object) -> str:
    try:
        with _duckdb_errors():
            ((version,),) = connection.execute("SELECT version_num FROM alembic_version").fetchall()
    except (duckdb.Error, ValueError) as error:
        raise KodkodError(f"{path} is not a kodkod archive") from error
    return check_known(str(version), path)


def check_known(version: str, path: object) -> str:
    if version not in FORMATS:
        raise KodkodError(
            f"{path} has format {version}, from a newer release of kodkod; this one ({__version__}) reads "
            f"up to format {FORMATS[-1]}. Install a newer kodkod"
        )
    return version


@contextmanager
def translated(path: object) -> Iterator[None]:
    """Turn DuckDB's errors into ours."""
    try:
        with _duckdb_errors():
            yield
    except duckdb.InterruptException as error:
        raise KeyboardInterrupt from error
    except duckdb.Error as error:
        raise KodkodError(f"{path}: {error}") from error


@contextmanager
def connect(
    file: Path, path: object, *, write: bool = False, patience: float | None = None, brief: bool = False
) -> Iterator[Connection]:
    """A connection that can reach nothing but the `file`, which messages call `path`.

    `patience` shortens the seconds for which it waits for other programs. A `brief` one opens in a fifth of the time,
    but works on one thread.
    """
    with translated(path), (_attached if brief else _open)(file, path, not write, patience) as connection:
        try:
            if not brief:
                connection.execute(f"SET enable_progress_bar = false; {_NO_FSST}; SET lock_configuration = true")
            if _audited.get(file) != state_of(file):  # the audit takes longer than opening does
                _refuse_shadowing(connection, path)
            yield connection
        except BaseException:
            # Only the next query ends one that Ctrl-C left pending. It would keep the database alive after closing,
            # and DuckDB would spin for ever on opening the file again.
            with suppress(duckdb.Error, RuntimeError):
                connection.execute("SELECT 1")
            raise
        _audited[file] = state_of(file)


def attaching(files: Iterable[Path], spill: Path) -> Connection:
    """A database in memory that can reach nothing but these files, which it may attach, and the folder `spill`."""
    connection = duckdb.connect(config={**SETTINGS, "enable_external_access": "true", "temp_directory": str(spill)})
    endings = ("", ".wal", ".wal.checkpoint", ".wal.recovery")
    paths = ", ".join(literal(f"{file}{ending}") for file in files for ending in endings)
    connection.execute(f"SET allowed_paths = [{paths}]")
    connection.execute("SET enable_external_access = false; SET enable_progress_bar = false")
    return connection


def checkpoint(connection: Connection, path: object) -> None:
    """Move the commits from the .wal into the file. Closing does so too, but says nothing if it fails."""
    try:
        with _duckdb_errors():
            connection.execute("CHECKPOINT")
    except duckdb.Error as error:
        raise KodkodError(
            f"cannot finish writing {path} ({error}). Its latest changes are in {path}.wal: keep the two together, "
            "and make room on the disk; the next command joins them"
        ) from error


@contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    connection.begin()
    try:
        yield
    except BaseException:
        with suppress(duckdb.Error), _duckdb_errors():
            connection.rollback()
        raise
    connection.commit()


def blank() -> Connection:
    """An empty archive in memory."""
    connection = duckdb.connect(config=dict(SETTINGS))
    create_tables(connection)
    return connection


@cache
def empty_archive() -> "Future[bytes]":
    """The bytes of an empty archive. They are made on another thread, so a command may ask for them ahead of need."""

    def make() -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "empty.duckdb")
            with translated(folder), _open(file, folder, False, None) as connection:
                with transaction(connection):
                    create_tables(connection)
                checkpoint(connection, file)
            return file.read_bytes()

    pool = ThreadPoolExecutor(1)
    made = pool.submit(make)
    pool.shutdown(wait=False)
    return made


def create(path: Path) -> None:
    """Put an empty archive at `path`, unless another process gets there first."""
    with scratch_beside(path) as scratch:
        if (empty := empty_archive()).exception():
            empty_archive.cache_clear()  # the next attempt may find room
        with scratch.open("wb") as file:
            file.write(empty.result())
            file.flush()
            os.fsync(file.fileno())
        log_file = Path(f"{path}.wal")
        if log_file.exists() and not path.exists():
            raise KodkodError(f"{log_file} belongs to an archive that is gone; put that back, or delete it")
        try:
            os.link(scratch, path)  # unlike a rename, it never overwrites
        except OSError:
            if not path.exists():  # a file system without hard links
                os.replace(scratch, path)
            return
    _audited[path] = state_of(path)  # it is our own


@contextmanager
def registered(connection: Connection, **tables: Any) -> Iterator[None]:
    """Make Arrow tables visible to SQL under these names."""
    for name, table in tables.items():
        connection.register(name, table)
    yield
    # Not after an error: the transaction is aborted then, and the connection about to close or roll back.
    for name in tables:
        connection.unregister(name)


def streamed(connection: Connection, **tables: Any) -> AbstractContextManager[None]:
    """As `registered`, for one scan of each. DuckDB then leaves out pyarrow.dataset, which is slow and reads ahead."""
    return registered(connection, **{name: table.__arrow_c_stream__() for name, table in tables.items()})


def insert(connection: Connection, table: str, rows: Any) -> None:
    """Append Arrow rows to a table, matching columns by name."""
    with streamed(connection, _rows=rows):
        connection.execute(f"INSERT INTO {identifier(table)} BY NAME SELECT * FROM _rows")


def changed(connection: Connection, statement: str) -> int:
    """Run an INSERT, UPDATE or DELETE, and say how many rows it changed."""
    ((count,),) = connection.execute(statement).fetchall()
    return int(count)
