"""Opening archives of older formats. A migration always works on a copy, so a failure leaves the archive as it was."""

import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from ..errors import KodkodError
from ..files import replacing
from ..progress import log
from ..schema.tables import FORMATS
from .connection import Connection, checkpoint, connect, state_of, translated


def _migrated_copy(file: Path, copy: Path, name: object) -> None:
    import subprocess

    from ..schema.migrate import migrate

    # Another process copies: closing the file in this one would drop our lock on it.
    script = "import shutil, sys; shutil.copyfile(*sys.argv[1:])"
    for ending in ("", ".wal"):
        if os.path.exists(f"{file}{ending}"):
            words = [sys.executable, "-I", "-c", script, f"{file}{ending}", f"{copy}{ending}"]
            if failure := subprocess.run(words, capture_output=True, text=True).stderr.splitlines():
                raise KodkodError(f"cannot copy {name} to upgrade it: {failure[-1]}")
    with translated(f"cannot upgrade {name}"):
        migrate(copy)


def _swap_while_locked(connection: Connection, file: Path, name: object) -> None:
    with ExitStack() as stack:
        with replacing(file) as scratch:
            _migrated_copy(file, scratch, name)
            # Locked until the old connection is closed, which would delete the .wal of whoever wrote first.
            stack.enter_context(connect(scratch, name))
        connection.close()


def _swap_while_closed(connection: Connection, file: Path, name: object) -> None:
    """Windows copies no file that is open for writing, and replaces none that is open at all."""
    connection.close()
    with replacing(file) as scratch:
        with connect(file, name):  # a reader keeps writers out
            copied = state_of(file)
            _migrated_copy(file, scratch, name)
        if state_of(file) != copied:
            raise KodkodError(f"another program wrote to {name} while it was being upgraded; repeat the command")


_swap = _swap_while_closed if sys.platform == "win32" else _swap_while_locked


def migrate_in_place(connection: Connection, file: Path, name: object) -> None:
    """Put a migrated copy in place of the file that `connection` has open for writing, and close that."""
    checkpoint(connection, name)
    _swap(connection, file, name)
    log.info("%s now has format %s.", name, FORMATS[-1])


class CurrentCopy:
    """An archive of an older `version`, or with None an exported folder, as a temporary file of the current format."""

    def __init__(self, original: Path, name: object, version: str | None) -> None:
        self._original, self._folder = original, tempfile.TemporaryDirectory(prefix="kodkod-")
        self._seen, self.path = state_of(original), Path(self._folder.name, "archive.duckdb")
        if version is None:
            from .bundles import unpack

            self.format = unpack(original, self.path, name)
        else:
            self.format = version
            _migrated_copy(original, self.path, name)

    @property
    def is_outdated(self) -> bool:
        return state_of(self._original) != self._seen
