"""Writing a file whole or not at all, and never over something that matters."""

import errno
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import KodkodError


def real_path(path: str | os.PathLike[str]) -> Path:
    """The absolute path behind any links, whether or not a file is there."""
    try:
        os.stat(path)
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.ENAMETOOLONG):
            raise KodkodError(f"cannot use {os.fspath(path)}: {error.strerror}") from error
    return Path(os.path.realpath(path))


def is_writable(path: Path) -> bool:
    """Whether a file may be changed or created there. One marked read-only may not, even by root."""
    places = [path.parent, path] if path.exists() else [path.parent]
    return all(os.access(place, os.W_OK) and place.stat().st_mode & 0o222 for place in places)


def _is_same(one: Path, other: Path) -> bool:
    return one == other or (os.path.exists(one) and os.path.exists(other) and one.samefile(other))


def _holds_data(path: Path) -> str | None:
    """What an existing file is, if no table or figure should ever take its place."""
    if path.suffix == ".py":
        return "Python code"
    if path.suffix in (".parquet", ".json") and path.with_name("manifest.json").exists():
        exported = path.with_name("run_index.parquet").exists()
        return "part of an exported archive" if exported else None
    with path.open("rb") as file:
        return "a DuckDB file" if file.read(12)[8:] == b"DUCK" else None


def destination(
    path: str | os.PathLike[str], archive: os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()
) -> Path:
    """The absolute path for a table or figure. Refuses, before any work, one that cannot or must not be written."""
    named = Path(path).expanduser()
    if os.path.exists(named) and not (named.is_file() or named.is_dir()):
        return named.absolute()  # a pipe or a device
    target = real_path(named)
    read = [Path(os.path.realpath(os.path.expanduser(other))) for other in inputs]
    if _is_same(target, real_path(archive)):
        loss: str | None = "the archive"
    elif any(_is_same(target, other) or (target.exists() and other in target.parents) for other in read):
        loss = "a file that the command itself uses"
    elif target.name.lower().endswith((".duckdb", ".duckdb.wal")):
        loss = "an archive, or pass for one"
    else:
        loss = _holds_data(target) if target.is_file() else None
    if loss:
        raise KodkodError(f"writing {path} would overwrite {loss}; choose another file")
    if target.is_dir() or not target.parent.is_dir():
        why = "it is a folder" if target.is_dir() else f"there is no folder {named.parent}"
        raise KodkodError(f"cannot write {path}: {why}")
    return named.absolute()


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A path of the same name in a temporary folder on the same disk."""
    try:
        folder = tempfile.mkdtemp(prefix=f".{path.name[:100]}.", suffix=".tmp", dir=path.parent)
        try:
            yield Path(folder, path.name)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise KodkodError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once the block has succeeded."""
    target = Path(path)
    if target.exists() and not (target.is_file() or target.is_dir()):
        yield target  # a pipe or a device
        return
    target = real_path(target)
    with scratch_beside(target) as scratch:
        yield scratch
        if target.exists() and target.is_dir() == scratch.is_dir():
            shutil.copymode(target, scratch)
        if target.is_dir():
            target.rmdir()  # only if it is empty. Windows replaces no folder, and Unix none by a file
        os.replace(scratch, target)


def new_path(path: str | os.PathLike[str]) -> Path:
    """A place where nothing would be lost by writing: a free name, or an empty folder."""
    target = Path(path).expanduser()
    if os.path.lexists(f"{target}.wal") or (target.exists() and (not target.is_dir() or any(target.iterdir()))):
        raise KodkodError(f"{target} exists already; delete it, or choose another name")
    return target


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
