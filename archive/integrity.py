"""`check`: the rules that a sound archive keeps, since the schema has no keys to enforce them."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from ..schema import ert
from ..schema.catalog import HERE, provide, result_tables
from ..schema.declaration import ResultTable
from ..schema.runs import RESOLUTIONS, STATUSES
from ..schema.sql import one_of
from ..schema.tables import TABLES
from .connection import Connection, blank
from .edits import HELD
from .memory import slices
from .results import read_analyses
from .store import Store

Definitions = dict[tuple[str, str], str]  # by kind and name

_UNQUOTED = str.maketrans("", "", '"()')
# No more than the number of standard targets that an error reaches.
_LEVEL = "least(len(hits), greatest(0, floor(10.999999 - 5 * log10(least(1e3, greatest(best_error, 1e-9))))))::BIGINT"

# Each rule in words, with the relation of the rows that break it.
_RULES = {
    "features has values of a sample that is gone": """
        features ANTI JOIN samples USING (sample_id) WHERE sample_id IS NOT NULL""",
    "analyses has the same name and version twice": """
        (SELECT 1 FROM analyses GROUP BY name, version HAVING count(*) > 1)""",
    "a source has more records than it brought": f"sources JOIN ({HELD}) USING (source_id) WHERE held > records",
    "a run has an unknown resolution or status": f"""
        runs WHERE NOT ({one_of("resolution", RESOLUTIONS)} AND {one_of("status", STATUSES)})""",
    "a sample does not fit its design": """
        samples JOIN (
            SELECT design_id, len(x) AS size, list_distinct([len(point) FOR point IN x]) AS widths FROM designs
        ) USING (design_id) WHERE len(y) != sample_size OR size != sample_size OR widths != [dimension]""",
    "a run disagrees with its trajectory": f"""
        runs JOIN (SELECT run_id, len(hits) AS reached FROM run_index) USING (run_id) LEFT JOIN (
            SELECT run_id, min(best_error) AS best, max(evaluations) AS last FROM trajectories GROUP BY run_id
        ) USING (run_id)
        WHERE last > evaluations OR (last IS NOT NULL AND best IS DISTINCT FROM best_error)
            OR coalesce(best <= {ert.TARGET_LIST}[reached + 1], false)
            OR (reached > 0 AND NOT coalesce(best <= {ert.TARGET_LIST}[reached], false))""",
}


def _wrong_hits(part: str) -> str:
    return f"""trajectories JOIN run_index USING (run_id)
        WHERE {part} AND best_error IS NOT NULL AND evaluations < hits[{_LEVEL}]"""


def _wrong_ert(part: str) -> str:
    return f"""(FROM ert WHERE {part}) a FULL JOIN ({ert.stored_ert_where(part)}) b
        USING (algorithm, problem, target)
        WHERE a.origin IS DISTINCT FROM b.origin OR a.runs != b.runs OR a.successes != b.successes
            OR NOT coalesce(a.ert = b.ert OR abs(a.ert / b.ert - 1) < 1e-9, false)"""


def definitions(connection: Connection, databases: Iterable[str] | None = None) -> dict[str, Definitions]:
    """By database, its tables, views and macros. The default is the connection's own."""
    here = HERE if databases is None else f"{one_of('database_name', databases)} AND schema_name = 'main'"
    rows = connection.execute(f"""
        SELECT database_name, 'table', table_name, sql FROM system.main.duckdb_tables() WHERE {here}
        UNION ALL SELECT database_name, 'view', view_name, sql FROM system.main.duckdb_views()
            WHERE {here} AND NOT internal
        UNION ALL SELECT database_name, 'macro', function_name, string_agg(parameters::VARCHAR || macro_definition)
        FROM system.main.duckdb_functions() WHERE {here} AND NOT internal GROUP BY ALL""").fetchall()
    found = defaultdict[str, Definitions](dict)
    for database, kind, name, definition in rows:
        # DuckDB prints a definition with other quotes and brackets once it has been on disk.
        found[database][kind, name] = "".join((definition or "").translate(_UNQUOTED).split())
    return found


@functools.lru_cache(maxsize=8)
def own_definitions(*results: ResultTable) -> Definitions:
    """Those of a new archive with these result tables."""
    with blank() as reference:
        provide(reference, results)
        (made,) = definitions(reference).values()
        return made


class Differences(NamedTuple):
    """Kind and name of kodkod's own tables, views and macros that are missing or changed, and of any others."""

    altered: list[tuple[str, str]]
    added: list[tuple[str, str]]


def differences(connection: Connection) -> Differences:
    found, own = next(iter(definitions(connection).values()), {}), own_definitions(*result_tables(connection).values())
    return Differences([key for key in own if found.get(key) != own[key]], sorted(found.keys() - own.keys()))


def _rules(connection: Connection) -> Iterator[tuple[str, str]]:
    for table in [*TABLES.values(), *(result.stored for result in result_tables(connection).values())]:
        name = table.name
        for reference in filter(None, (table.owner, *table.references)):
            rule = f"{name} has rows with no match in {' or '.join(reference.parents)}"
            yield rule, f"{name} WHERE NOT {reference.holds(name)}"
        if table.key:
            yield (
                f"{name} has the same {table.key} twice",
                f"(SELECT 1 FROM {name} GROUP BY {table.key} HAVING count(*) > 1)",
            )
    yield from _RULES.items()
    for part in slices(connection, "run_index", "run_id"):
        yield "run_index has a wrong first hit", _wrong_hits(part)
    for part in slices(connection, "runs", "algorithm"):
        yield "ert does not follow from the runs", _wrong_ert(part)


def _altered(kind: str, name: str) -> str:
    fault = f"the {kind} {name} is missing or altered"
    return fault if kind == "table" else f"{fault}; `kodkod upgrade` restores it"


def faults(connection: Connection) -> list[tuple[str, int]]:
    """What is wrong with the archive's definitions or else its rows."""
    if altered := differences(connection).altered:
        return [(_altered(kind, name), 1) for kind, name in altered]
    written = {name for analysis in read_analyses(connection) for name in analysis.tables}
    if lost := sorted(written - result_tables(connection).keys()):
        return [(_altered("table", f"result_{name}"), 1) for name in lost]
    return broken_rules(connection)


def broken_rules(connection: Connection) -> list[tuple[str, int]]:
    """Each broken rule, with the number of rows that break it."""
    counts = Counter[str]()
    for rule, rows in _rules(connection):
        counts[rule] += connection.execute(f"SELECT count(*) FROM {rows}").fetchall()[0][0]
    return [(rule, count) for rule, count in counts.items() if count]


def check(store: Store) -> pa.Table:
    with store.hold() as connection:
        rows = [{"fault": fault, "rows": count} for fault, count in faults(connection)]
    return pa.Table.from_pylist(rows, pa.schema({"fault": pa.string(), "rows": pa.int64()}))
