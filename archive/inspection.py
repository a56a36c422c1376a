"""`info` and `check`."""

import re
from collections.abc import Iterator

import pyarrow as pa

from ..progress import listing
from ..schema import ert, snapshot
from ..schema.runs import RESOLUTIONS, STATUSES
from ..schema.sql import one_of
from ..schema.targets import STANDARD_TARGETS
from .connection import Connection, blank, format_version
from .edits import DEPENDENTS, FACTS, HELD, has_parent
from .results import read_analyses
from .store import Store

# Item: how many there are, and some of their names.
_CONTENTS = {
    "sources": "SELECT count(*), list(name ORDER BY name) FROM sources",
    "algorithms": "SELECT count(DISTINCT algorithm), list(DISTINCT algorithm ORDER BY algorithm) FROM algorithms",
    "suites": "SELECT count(DISTINCT suite), list(DISTINCT suite ORDER BY suite) FROM problems",
    "dimensions": "SELECT count(DISTINCT dimension), list(DISTINCT dimension ORDER BY dimension) FROM problems",
    "problems": "SELECT count(*), NULL FROM problems",
    "runs": "SELECT count(*), list(DISTINCT resolution ORDER BY resolution) FROM runs",
    "trajectory points": "SELECT count(*), NULL FROM trajectories",
    "imported ERT figures": "SELECT count(*), NULL FROM imported_ert",
    "samples": "SELECT count(*), list(DISTINCT design ORDER BY design) FROM samples",
    "feature values": "SELECT count(*), list(DISTINCT feature_set ORDER BY feature_set) FROM features",
    "analyses": "SELECT count(*), list(DISTINCT name ORDER BY name) FROM analyses",
    "ingest notes": "SELECT count(*), list(DISTINCT kind ORDER BY kind) FROM ingest_log",
}


def info(store: Store) -> pa.Table:
    """What the archive holds: one row per item, with its count and some names."""
    with store.hold() as connection:
        rows: list[tuple[str, int | None, str | None]] = [(key, None, value) for key, value in store.rows("SELECT key, value FROM about")]
        rows.append(("format", None, format_version(connection, store.path)))
        for item, query in _CONTENTS.items():
            ((count, names),) = store.rows(query)
            rows.append((item, count, listing(name for name in names or [] if name is not None) or None))
    rows.append(("bytes", store.path.stat().st_size, None))
    return pa.table(list(zip(*rows, strict=True)), names=["item", "count", "detail"])


def _definitions(connection: Connection) -> dict[tuple[str, str], object]:
    here = "database_name = current_database() AND schema_name = 'main'"
    rows = connection.execute(f"""
        SELECT 'table', table_name, sql FROM system.main.duckdb_tables() WHERE {here}
        UNION ALL SELECT 'view', view_name, sql FROM system.main.duckdb_views() WHERE {here} AND NOT internal
        UNION ALL SELECT 'macro', function_name, string_agg(parameters::VARCHAR || macro_definition)
        FROM system.main.duckdb_functions() WHERE {here} AND NOT internal GROUP BY function_name""").fetchall()
    # DuckDB prints a definition with other quotes and brackets once it has been on disk.
    return {(kind, name): re.sub(r'["()\s]', "", definition or "") for kind, name, definition in rows}


def altered_definitions(connection: Connection) -> list[tuple[str, str]]:
    """Kind and name of each of kodkod's own tables, views and macros that is missing or changed."""
    found = _definitions(connection)
    with blank() as reference:
        return [key for key, definition in _definitions(reference).items() if found.get(key) != definition]


def _rules() -> Iterator[tuple[str, str]]:
    """Each rule in words, with the relation of the rows that break it."""
    references = [
        *DEPENDENTS,
        *((table, "source_id", ("sources",)) for table in FACTS),
        *((table, "problem", ("problems",)) for table in FACTS),
        ("runs", "run_id", ("run_index",)),
        ("runs", "source_id, algorithm", ("algorithms",)),
        ("imported_ert", "source_id, algorithm", ("algorithms",)),
        ("samples", "design_id", ("designs",)),
        ("features", "feature_set", ("feature_sets",)),
        *((table, "analysis_id", ("analyses",)) for table in snapshot.result_tables()),
    ]
    for table, columns, parents in references:
        yield (
            f"{table} has rows with no match in {' or '.join(parents)}",
            f"{table} WHERE NOT {has_parent(table, columns, parents)}",
        )
    for table, key in {
        "sources": "source_id", "problems": "problem", "runs": "run_id", "run_index": "run_id", "designs": "design_id",
        "samples": "sample_id", "feature_sets": "feature_set", "analyses": "analysis_id",
        "checkpoints": "source_id, algorithm, problem",
    }.items():  # fmt: skip
        yield (
            f"{table} has the same {key} twice",
            f"(SELECT 1 FROM {table} GROUP BY {key} HAVING count(*) > 1)",
        )
    yield from {
        "analyses has the same version twice": "(SELECT 1 FROM analyses GROUP BY name, version HAVING count(*) > 1)",
        "features has values of a sample that is gone": "features ANTI JOIN samples USING (sample_id) WHERE sample_id IS NOT NULL",
        "a source has more records than it brought": f"sources JOIN ({HELD}) USING (source_id) WHERE held > records",
        "a run has an unknown resolution or status": f"runs WHERE NOT ({one_of('resolution', RESOLUTIONS)} AND {one_of('status', STATUSES)})",
        "a sample does not fit its design": """samples JOIN (
            SELECT design_id, len(x) AS size, list_distinct(list_transform(x, point -> len(point))) AS widths FROM designs
            ) USING (design_id) WHERE len(y) != sample_size OR size != sample_size OR widths != [dimension]""",
        "a run disagrees with its trajectory": f"""runs r JOIN run_index USING (run_id) LEFT JOIN (
                SELECT run_id, min(best_error) AS best, max(evaluations) AS last FROM trajectories GROUP BY run_id
            ) USING (run_id)
            WHERE last > evaluations OR (last IS NOT NULL AND best IS DISTINCT FROM best_error)
                OR coalesce(best <= {_TARGETS}[len(hits) + 1], false)
                OR (len(hits) > 0 AND NOT coalesce(best <= {_TARGETS}[len(hits)], false))""",
        "run_index has a wrong first hit": f"""trajectories JOIN run_index USING (run_id)
            WHERE evaluations < hits[{_LEVEL}] AND {_LEVEL} > 0""",
        "ert does not follow from the runs": f"""ert a FULL JOIN ({ert.stored_ert("runs", "imported_ert")}) b
            USING (algorithm, problem, target)
            WHERE a.origin IS DISTINCT FROM b.origin OR a.runs != b.runs OR a.successes != b.successes
                OR NOT coalesce(a.ert = b.ert OR abs(a.ert / b.ert - 1) < 1e-9, false)""",
    }.items()


_TARGETS = f"[{', '.join(f'{target:.17e}' for target in STANDARD_TARGETS)}]"
# A lower bound on how many standard targets an error reaches.
_LEVEL = "least(len(hits), floor(10.999999 - 5 * log10(greatest(coalesce(best_error, 1e3), 1e-9))))::BIGINT"


def faults(connection: Connection) -> list[tuple[str, int]]:
    """Each broken rule, with the number of rows that break it."""
    altered = altered_definitions(connection)
    if altered:
        cure = {"view": "; `kodkod upgrade` restores it", "macro": "; `kodkod upgrade` restores it"}
        return [(f"the {kind} {name} is missing or altered{cure.get(kind, '')}", 1) for kind, name in altered]
    read_analyses(connection)
    counts = (
        (rule, connection.execute(f"SELECT count(*) FROM {rows}").fetchall()[0][0]) for rule, rows in _rules()
    )
    return [(rule, count) for rule, count in counts if count]


def check(store: Store) -> pa.Table:
    """Verify the schema, the references and the derived tables. Returns the faults: none if it is sound."""
    with store.hold() as connection:
        rows = [{"fault": fault, "rows": count} for fault, count in faults(connection)]
    return pa.Table.from_pylist(rows, pa.schema({"fault": pa.string(), "rows": pa.int64()}))
