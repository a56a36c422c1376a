"""Bringing an archive to the current format."""

import subprocess
import sys
from pathlib import Path

from ..errors import KodkodError
from ..files import replacing
from ..schema import snapshot
from .connection import format_version
from .integrity import altered_definitions
from .store import Store


def upgrade(store: Store) -> tuple[str, str]:
    """Migrate the archive to this release's format, and restore its views and macros.

    The work is done on a copy, which then takes the file's place. Returns the old and the new format.
    """
    current = snapshot.revisions()[-1]
    with store.hold(write=True, any_version=True) as connection:
        old = format_version(connection, store.path)
        if old == current and not altered_definitions(connection):
            return old, current
        from ..schema.migrate import migrate

        connection.execute("CHECKPOINT")
        with replacing(store.path) as scratch:
            _copy(store, scratch)
            migrate(scratch)
    return old, current


def _copy(store: Store, target: Path) -> None:
    # Another process does it: closing the file in this one would drop our lock on it.
    script = "import shutil, sys; shutil.copyfile(*sys.argv[1:])"
    done = subprocess.run([sys.executable, "-I", "-c", script, store.path, target], capture_output=True, text=True)
    if done.returncode:
        raise KodkodError(f"cannot copy {store.path} to upgrade it: {done.stderr.strip().rpartition(chr(10))[2]}")
