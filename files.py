"""Writing a file whole or not at all."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import KodkodError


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
    target = target.resolve()
    with scratch_beside(target) as scratch:
        yield scratch
        if target.is_file():
            shutil.copymode(target, scratch)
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
