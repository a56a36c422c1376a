"""Creating an archive's tables, views and macros, and finding the result tables that it has."""

import re
from collections.abc import Iterable

from duckdb import DuckDBPyConnection as Connection

from ..errors import KodkodError
from . import views
from .declaration import BIGINT, BIGINTS, BOOLEAN, DOUBLE, DOUBLES, INTEGER, RESULT_KEY, TEXT, Column, ResultTable
from .sql import identifier, literal
from .tables import FORMATS, TABLES

RESULT_TYPES = (TEXT, INTEGER, BIGINT, DOUBLE, BOOLEAN, BIGINTS, DOUBLES)
HERE = "database_name = current_database() AND schema_name = 'main'"
# Comments for the columns of views that no table has under the same name.
_COMMENTS = {
    "samples": "Number of samples",
    "analysis_name": "Name of the analysis",
    "analysis_version": "Its latest version",
}


def create_tables(connection: Connection) -> None:
    """Make an empty database an archive of the current format, as the migrations would."""
    connection.execute(f"""
        CREATE TABLE alembic_version (version_num VARCHAR NOT NULL, PRIMARY KEY (version_num));
        INSERT INTO alembic_version VALUES ('{FORMATS[-1]}');
        {";".join(table.creation for table in TABLES.values())}""")
    renew(connection)


def renew(connection: Connection, results: Iterable[ResultTable] = ()) -> None:
    """Make the comments, views and macros anew, with the views of these result tables."""
    connection.execute(";".join(statement for table in TABLES.values() for statement in table.comments()))
    for name, (comment, query) in views.VIEWS.items():
        _create_view(connection, name, comment, query, TABLES["runs"].columns + TABLES["ert"].columns)
    for signature, query in views.MACROS.items():
        connection.execute(f"CREATE OR REPLACE MACRO {signature} AS TABLE {query}")
    for table in results:
        _create_result_view(connection, table)


def _create_view(connection: Connection, name: str, comment: str, query: str, namesakes: Iterable[Column]) -> None:
    comments, view = _COMMENTS | {column.name: column.comment for column in namesakes}, identifier(name)
    connection.execute(f"CREATE OR REPLACE VIEW {view} AS {query}; COMMENT ON VIEW {view} IS {literal(comment)}")
    columns = connection.sql(query).columns
    connection.execute(";".join(f"COMMENT ON COLUMN {view}.{identifier(c)} IS {literal(comments[c])}" for c in columns))


def _create_result_view(connection: Connection, table: ResultTable) -> None:
    comment = f"{table.comment} (latest versions)"
    _create_view(connection, table.name, comment, views.latest(table), table.stored.columns)


def _is_well_formed(table: ResultTable) -> bool:
    """A received archive or manifest may declare anything."""
    is_free = table.name not in (*TABLES, *views.VIEWS, "alembic_version") and not table.name.startswith("result_")
    is_plain = re.fullmatch(r"[a-z][a-z0-9_]*", table.name) and all(c.type in RESULT_TYPES for c in table.columns)
    return is_free and bool(is_plain)


def result_tables(connection: Connection) -> dict[str, ResultTable]:
    """The archive's result tables by name, whichever release of kodkod made them."""
    rows = connection.execute(f"""
        SELECT table_name, coalesce(t.comment, ''),
            list((column_name, data_type, coalesce(c.comment, ''), NOT is_nullable) ORDER BY column_index)
        FROM (FROM system.main.duckdb_tables() WHERE {HERE} AND starts_with(table_name, 'result_')) t
        JOIN system.main.duckdb_columns() c USING (database_name, schema_name, table_name)
        GROUP BY ALL ORDER BY table_name""").fetchall()
    found = {}
    for name, comment, fields in rows:
        columns = [Column(*field) for field in fields]
        table = ResultTable(name.removeprefix("result_"), comment, tuple(columns[len(RESULT_KEY) :]))
        if all(own.sql == key.sql for own, key in zip(columns, RESULT_KEY, strict=False)) and _is_well_formed(table):
            found[table.name] = table
    return found


def provide(connection: Connection, tables: Iterable[ResultTable]) -> None:
    """Create these result tables and their views, or add the columns that they lack."""
    held = result_tables(connection)
    for table in tables:
        if not _is_well_formed(table):
            raise KodkodError(f"{table.name!r} cannot be a result table: its name or a column's type is not allowed")
        if table.name in held:
            names = {column.name for column in held[table.name].columns}
            new = tuple(column._replace(required=False) for column in table.columns if column.name not in names)
            if not new:
                continue
            connection.execute(";".join(f"ALTER TABLE {table.stored.name} ADD COLUMN {column.sql}" for column in new))
            table = ResultTable(table.name, table.comment, held[table.name].columns + new)
        else:
            connection.execute(table.stored.creation)
        connection.execute(";".join(table.stored.comments()))
        _create_result_view(connection, table)


def show_empty(connection: Connection, tables: Iterable[ResultTable]) -> None:
    """Let this connection see those result tables, and their views, that no analysis has written yet."""
    held = result_tables(connection)
    for table in (table for table in tables if table.name not in held):
        connection.execute(table.stored.creation.replace("CREATE", "CREATE TEMP", 1))
        connection.execute(f"CREATE TEMP VIEW {table.name} AS {views.latest(table)}")
