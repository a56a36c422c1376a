"""The part of an archive that a filtered export or report takes."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..schema import ert, sql
from ..schema.catalog import result_tables
from ..schema.declaration import refers
from ..schema.tables import FACTS, TABLES
from .connection import Connection
from .edits import HELD
from .memory import slices
from .results import read_analyses, stale_ids
from .scope import Scope

# An exception's text may hold paths, names and tokens. Its type cannot.
_EXCEPTION = r"nullif(regexp_extract(message, '^[A-Za-z]{1,40}(Error|Exception|Exit)\b'), '')"
# The algorithms, suites and named functions of each source, in the tables under a prefix.
_NAMES = " UNION ".join(
    f"SELECT source_id, {'algorithm' if table in ('runs', 'imported_ert', 'scores') else 'NULL'}, suite, "
    f"if(function IS NULL, problem, NULL) FROM {{0}}{table}"
    for table in FACTS
)
_NAMING_OPTIONS = '{"columns": null, "ignore": null, "pattern": null, "sheet": null}'


def _sources(stored: str) -> str:
    """A file's name, and the options that it was read with, may name the algorithms or functions that stay behind."""
    hides = f"source_id IN (SELECT source_id FROM (({_NAMES.format(stored + '.')}) EXCEPT ({_NAMES.format('')})))"
    return f"""
        SELECT * REPLACE (if({hides}, 'part of ' || source_id, name) AS name,
            if({hides}, json_merge_patch(options, '{_NAMING_OPTIONS}')::VARCHAR, options) AS options)
        FROM {stored}.sources WHERE {refers("source_id", *FACTS).holds("sources")}"""


def _recompute_ert(connection: Connection, stored: str) -> str:
    """The query of the ERT that follows from the runs and imported figures in view."""
    connection.execute(f"CREATE OR REPLACE TEMP TABLE _ert AS FROM {stored}.ert LIMIT 0")
    for part in slices(connection, "runs", "algorithm"):
        connection.execute(f"INSERT INTO _ert {ert.stored_ert_where(part)}")
    return f"FROM _ert ORDER BY {ert.ORDER}"


def _views(connection: Connection, scope: Scope, stored: str) -> Iterator[tuple[str, str]]:
    """Each table's query, given the prefix of the stored tables. Later ones build on earlier ones."""
    yield "imported_ert", f"FROM {stored}.imported_ert WHERE {scope.on_cells} AND {scope.has_imported}"
    is_whole = scope.has_whole_problems
    yield "ert", f"FROM {stored}.ert WHERE {scope.on_cells}" if is_whole else _recompute_ert(connection, stored)
    yield "scores", f"FROM {stored}.scores WHERE {scope.on_runs}"
    for name in ("samples", "features"):
        theirs = refers("problem", "runs", "imported_ert", "scores").holds(name) if scope.algorithms else "true"
        yield name, f"FROM {stored}.{name} WHERE {scope.on_instances} AND {theirs}"
    yield "sources", _sources(stored)
    for name, table in TABLES.items():
        if table.owner and name not in ("sources", "ingest_log"):
            yield name, f"FROM {stored}.{name} WHERE {table.owner.holds(name)}"
    # The log of a source that is there in part may speak of the rest.
    whole = refers("source_id", f"(FROM sources JOIN ({HELD}) USING (source_id) WHERE held = records)")
    yield "ingest_log", f"FROM {stored}.ingest_log WHERE {whole.holds('ingest_log')}"


@contextmanager
def narrowed(connection: Connection, scope: Scope) -> Iterator[None]:
    """Within the block, temporary views show only what may be shared: the scope, and analyses that rest on it alone."""
    names: list[str] = []
    stored = sql.identifier(connection.execute("SELECT current_database()").fetchall()[0][0]) + ".main"
    scope = scope.with_withdrawn()

    def hide(table: str, query: str) -> None:
        connection.execute(f"CREATE TEMP VIEW {table} AS {query}")
        names.append(table)

    try:
        hide("partial_results", f"FROM {stored}.partial_results LIMIT 0")
        hide("runs", f"SELECT * REPLACE ({_EXCEPTION} AS message) FROM {stored}.runs WHERE {scope.on_runs}")
        if scope != Scope():
            for table, query in _views(connection, scope, stored):
                hide(table, query)
            analyses = read_analyses(connection)
            travelling = sql.one_of("analysis_id", {a.analysis_id for a in analyses} - stale_ids(connection, analyses))
            # Remarks may name data that was not an input.
            hide("analyses", f"SELECT * REPLACE ('[]' AS notes) FROM {stored}.analyses WHERE {travelling}")
            for result in result_tables(connection).values():
                hide(result.stored.name, f"FROM {stored}.{result.stored.name} WHERE {travelling}")
        yield
    finally:
        for table in names:
            connection.execute(f"DROP VIEW temp.main.{table}")
        connection.execute("DROP TABLE IF EXISTS temp.main._ert")
