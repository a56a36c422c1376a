"""What an analysis read, and a fingerprint that changes when that does."""

from collections.abc import Iterable
from typing import Any

from ..errors import KodkodError
from ..schema import sql
from ..schema.records import content_hash
from .connection import Connection

Input = dict[str, Any]

# Each query gives one row per natural key, from the rows that meet the condition.
_QUERIES = {
    "runs": """
        SELECT algorithm, problem, instance, resolution, status, budget, count(*), sum(evaluations), sum(digest)
        FROM runs JOIN run_index USING (run_id) WHERE {} GROUP BY ALL""",
    "imported_ert": "SELECT algorithm, problem, target, ert FROM imported_ert WHERE {}",
    "scores": "SELECT algorithm, problem, instance, repeat, score, direction, value FROM scores WHERE {}",
    "samples": "SELECT sample_id, design, repeat FROM samples WHERE {}",
    "features": """
        SELECT feature_set, sample_id, problem, instance, design, sample_size, repeat, feature, value
        FROM features WHERE {}""",
    "analyses": "SELECT analysis_id FROM analyses WHERE {}",
}


def reads(relation: str, **columns: Iterable[Any] | None) -> Input:
    """Declare the rows of `relation` in which each column has one of the given values.

    Name the values that were resolved, not "all": data that arrives later is then not an input.
    """
    return {"relation": relation, "where": {name: list(v) for name, v in columns.items() if v is not None}}


def parents(inputs: list[Input]) -> list[str]:
    """The analyses among the inputs."""
    return [key for part in inputs if part["relation"] == "analyses" for key in part["where"]["analysis_id"]]


def fingerprint(connection: Connection, inputs: list[Input]) -> str:
    """A hash of the declared rows, in no order."""
    sums = []
    for part in inputs:
        try:
            query = _QUERIES[part["relation"]].format(sql.where(part["where"]))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise KodkodError("an analysis in the archive has a damaged list of inputs") from error
        # MD5, unlike DuckDB's own hash, is the same in every release.
        total = "count(*), sum(md5_number_lower(row(*COLUMNS(*))::VARCHAR))"
        sums.append(connection.execute(f"SELECT {total} FROM ({query})").fetchone())
    return content_hash(sums)
