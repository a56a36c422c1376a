"""Running the Alembic migrations. Importing this takes longer than most commands, so only older archives load it."""

from pathlib import Path

import duckdb
import duckdb_sqlalchemy.alembic_impl  # noqa: F401  (teaches Alembic the dialect)
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from . import catalog, ert
from .settings import SETTINGS


def migrate_tables(path: Path, version: str = "head") -> None:
    """Bring the tables of the DuckDB file at `path`, which may be new, to a format."""
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    url = sa.URL.create("duckdb", database=str(path))
    engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args={"config": SETTINGS})
    # Closing rolls back too. The dialect's own rollback trips over the errors that minionpy makes of DuckDB's.
    engine.dialect.do_rollback = lambda connection: None  # type: ignore[method-assign,assignment]
    try:
        with engine.begin() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, version)
    except sa.exc.DBAPIError as error:
        raise error.orig or error from None


def migrate(path: Path) -> None:
    """Bring an archive to the current format, in place, and derive its views, macros and ERT anew."""
    migrate_tables(path)
    with duckdb.connect(path, config=dict(SETTINGS)) as connection:
        catalog.renew(connection, catalog.result_tables(connection).values())
        connection.execute(f"""
            DELETE FROM ert; INSERT INTO ert FROM ({ert.stored_ert("runs", "imported_ert")}) ORDER BY {ert.ORDER};
            CHECKPOINT""")
