"""Removing and renaming, and keeping derived rows in step."""

from pathlib import PurePath

from ..errors import KodkodError
from ..progress import listing
from ..schema import ert
from ..schema.declaration import refers
from ..schema.sql import literal
from ..schema.tables import FACTS, TABLES
from .connection import Connection, changed
from .pooling import refuse_mixed
from .store import Store


def sweep(connection: Connection, sparing: tuple[str, ...] = ()) -> None:
    """Delete the rows that nothing owns any more, `sparing` the tables that are known to have none."""
    for table in TABLES.values():
        if table.owner and table.name not in sparing:
            connection.execute(f"DELETE FROM {table.name} WHERE NOT {table.owner.holds(table.name)}")


def refresh_ert(connection: Connection, cells: str, after_many: bool = False) -> None:
    """Recompute `ert` for each algorithm and problem in the relation `cells`.

    DuckDB plans as if uncommitted rows were not there, so `after_many` of those it would hold all of `run_index` to
    join it. A condition that it cannot turn into a join picks the rows first.
    """
    picked = "run_index AS MATERIALIZED (FROM run_index WHERE (run_id IN (SELECT run_id FROM touched)) IS TRUE),"
    connection.execute(f"DELETE FROM ert WHERE {refers('algorithm, problem', cells).holds('ert')}")
    connection.execute(f"""
        INSERT INTO ert
        WITH touched AS (SELECT * FROM runs SEMI JOIN {cells} USING (algorithm, problem)),
            {picked if after_many else ""}
            imported AS (SELECT * FROM imported_ert SEMI JOIN {cells} USING (algorithm, problem))
        SELECT * FROM ({ert.stored_ert("touched", "imported")})
        ORDER BY {ert.ORDER}""")


def delete_where(connection: Connection, table: str, condition: str) -> int:
    """Delete rows of one of the FACTS, correct `ert`, and say how many they were. Call `sweep` before committing."""
    if table not in ("runs", "imported_ert"):
        return changed(connection, f"DELETE FROM {table} WHERE {condition}")
    connection.execute(f"CREATE TEMP TABLE _gone AS SELECT DISTINCT algorithm, problem FROM {table} WHERE {condition}")
    if count := changed(connection, f"DELETE FROM {table} WHERE {condition}"):
        refresh_ert(connection, "_gone")
    connection.execute("DROP TABLE _gone")
    return count


# Computed features carry their sample's source, but that source did not bring them.
HELD = """SELECT source_id, count(*) AS held FROM (
    SELECT source_id FROM runs UNION ALL SELECT source_id FROM imported_ert UNION ALL
    SELECT source_id FROM scores UNION ALL
    SELECT source_id FROM samples UNION ALL SELECT source_id FROM features WHERE sample_id IS NULL
) GROUP BY source_id"""


def _find_source(store: Store, source: str) -> tuple[str, str]:
    rows = store.rows("SELECT source_id, name FROM sources ORDER BY name, source_id")
    found = (
        [row for row in rows if source in row]
        or [(key, name) for key, name in rows if name == PurePath(source).name]
        or [(key, name) for key, name in rows if len(source) >= 4 and key.startswith(source)]
    )
    if len(found) != 1:
        problem = "several sources match" if found else "there is no source"
        choices = listing((f"{name} ({source_id})" for source_id, name in found or rows), 12)
        raise KodkodError(f"{store}: {problem} {source}; give one of: {choices or '(none)'}")
    return found[0]


def remove(store: Store, source: str) -> str:
    with store.write() as connection:
        source_id, name = _find_source(store, str(source))
        for table in FACTS:
            delete_where(connection, table, f"source_id = {literal(source_id)}")
        sweep(connection)
    return name


def rename(store: Store, old: str, new: str) -> None:
    if not new.strip():
        raise KodkodError("the new name is empty")
    with store.write() as connection:
        names = store.values("SELECT DISTINCT algorithm FROM algorithms ORDER BY 1")
        if old not in names:
            raise KodkodError(f"{store} has no algorithm {old}; it has {listing(names, 12) or 'none'}")
        if old == new:
            return
        both = f"algorithm IN ({literal(old)}, {literal(new)})"
        if store.rows(f"SELECT 1 FROM imported_ert WHERE {both} GROUP BY problem, target HAVING count(*) > 1"):
            raise KodkodError(f"{old} and {new} both have imported ERT for the same problems, which cannot be pooled")
        if store.rows(
            f"SELECT 1 FROM scores WHERE {both} GROUP BY problem, score HAVING count(DISTINCT algorithm) > 1"
        ):
            raise KodkodError(f"{old} and {new} both have imported scores for the same problems; remove one's source")
        refuse_mixed(
            connection, f"(SELECT * REPLACE ({literal(new)} AS algorithm) FROM runs WHERE algorithm = {literal(old)})"
        )
        # Where one source has both, it keeps one description, and no claim about shared checkpoints.
        connection.execute(f"""
            DELETE FROM algorithms WHERE algorithm = {literal(old)}
                AND source_id IN (SELECT source_id FROM algorithms WHERE algorithm = {literal(new)});
            DELETE FROM checkpoints WHERE {both} AND (source_id, problem) IN (
                SELECT (source_id, problem) FROM runs WHERE {both}
                GROUP BY source_id, problem HAVING count(DISTINCT algorithm) > 1);
            CREATE TEMP TABLE _renamed AS SELECT algorithm, problem FROM problems,
                (VALUES ({literal(old)}), ({literal(new)})) names(algorithm)""")
        for table in ("runs", "imported_ert", "scores", "algorithms", "checkpoints"):
            connection.execute(f"UPDATE {table} SET algorithm = {literal(new)} WHERE algorithm = {literal(old)}")
        refresh_ert(connection, "_renamed")
        connection.execute("DROP TABLE _renamed")
