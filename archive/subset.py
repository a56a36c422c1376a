"""The part of an archive that a filtered export or report takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from ..schema import ert, snapshot, sql
from .connection import Connection
from .edits import DEPENDENTS, HELD, has_parent
from .filters import Names, Numbers, parse_numbers, problem_filter, resolve_algorithms
from .results import read_analyses, stale_ids
from .store import Store


@dataclass(frozen=True)
class Subset:
    """`problems` is a condition on suite, function and dimension. None stands for all."""

    algorithms: list[str] | None = None
    problems: str = "true"
    instances: list[int] | None = None

    @classmethod
    def of(
        cls,
        store: Store,
        algorithms: Names = None,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
    ) -> Self:
        return cls(
            resolve_algorithms(store, algorithms),
            problem_filter(suite, functions, dimensions),
            parse_numbers(instances),
        )


def _views(subset: Subset, stored: str) -> Iterator[tuple[str, str]]:
    """Each table's query, given the prefix of the stored tables. Later ones build on earlier ones."""
    chosen = f"{subset.problems} AND {sql.where({'algorithm': subset.algorithms})}"
    instances = sql.where({"instance": subset.instances})
    yield "runs", f"FROM {stored}.runs WHERE {chosen} AND {instances}"
    # An imported figure is about all instances together.
    yield "imported_ert", f"FROM {stored}.imported_ert WHERE {chosen} AND {subset.instances is None}"
    for table in ("samples", "features"):
        theirs = has_parent(table, "problem", ("runs", "imported_ert")) if subset.algorithms else "true"
        yield table, f"FROM {stored}.{table} WHERE {subset.problems} AND {instances} AND {theirs}"
    for table, columns, parents in DEPENDENTS:
        # The log of a source that is there in part may speak of the rest.
        whole = f"(FROM sources JOIN ({HELD}) USING (source_id) WHERE held = records)"
        kept = has_parent(table, columns, (whole,) if table == "ingest_log" else parents)
        yield table, f"FROM {stored}.{table} WHERE {kept}"
    recomputed = f"FROM ({ert.stored_ert('runs', 'imported_ert')}) ORDER BY {ert.ORDER}"
    yield "ert", f"FROM {stored}.ert WHERE {chosen}" if subset.instances is None else recomputed


@contextmanager
def narrowed(connection: Connection, subset: Subset) -> Iterator[None]:
    """Within the block, temporary views hide all but the subset, and the analyses whose inputs it holds."""
    names: list[str] = []
    stored = sql.identifier(connection.execute("SELECT current_database()").fetchall()[0][0]) + ".main"

    def hide(table: str, query: str) -> None:
        connection.execute(f"CREATE TEMP VIEW {table} AS {query}")
        names.append(table)

    try:
        hide("partial_results", f"FROM {stored}.partial_results LIMIT 0")
        if subset != Subset():
            for table, query in _views(subset, stored):
                hide(table, query)
            analyses = read_analyses(connection)
            travelling = sql.one_of("analysis_id", {a.analysis_id for a in analyses} - stale_ids(connection, analyses))
            # Remarks may name data that was not an input.
            hide("analyses", f"SELECT * REPLACE ('[]' AS notes) FROM {stored}.analyses WHERE {travelling}")
            for table in snapshot.result_tables():
                hide(table, f"FROM {stored}.{table} WHERE {travelling}")
        yield
    finally:
        for table in names:
            connection.execute(f"DROP VIEW temp.main.{table}")
