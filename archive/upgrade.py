"""`upgrade`: bringing an archive to the current format, and restoring its views and macros."""

from ..schema.tables import FORMATS
from .connection import connect, format_version
from .formats import migrate_in_place
from .integrity import differences
from .store import Store


def upgrade(store: Store) -> tuple[str, str]:
    store.require()
    store.check_writable()
    with connect(store.file, store, write=True) as connection:
        old = format_version(connection, store)
        if old != FORMATS[-1] or differences(connection).altered:
            migrate_in_place(connection, store.file, store)
    return old, FORMATS[-1]
