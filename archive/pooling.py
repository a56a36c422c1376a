"""Which runs may share a name: only those that the same code made, under the same rule for the box."""

import json

from ..errors import KodkodError, distrusting
from ..progress import listing
from ..schema.sql import literal
from .connection import Connection

CLIPPED = "outside IS NOT DISTINCT FROM 'clipped'"


def clipped_cells(new: str) -> str:
    """SQL for the cells where the `new` runs would join stored ones, of which only one kind was clipped to the box."""
    cells = f"(SELECT DISTINCT algorithm, problem, {CLIPPED} AS clipped FROM {{}})"
    return f"""SELECT algorithm || ' on ' || problem FROM {cells.format(new)} a
        JOIN {cells.format("runs")} b USING (algorithm, problem) WHERE a.clipped != b.clipped"""


def refuse_clipped(connection: Connection, new: str) -> None:
    if cells := [cell for (cell,) in connection.execute(f"{clipped_cells(new)} ORDER BY 1").fetchall()]:
        raise KodkodError(
            f"runs of {listing(cells, 3)} had their points clipped to the box, so they cannot be pooled with "
            "others; keep them under a name of their own, or remove them"
        )


def other_code(connection: Connection, algorithm: str, code: str) -> list[str]:
    """The stored values of `algorithm_code` under a name that give some part of `code` another fingerprint."""
    query = (
        f"SELECT DISTINCT algorithm_code FROM runs WHERE algorithm = {literal(algorithm)} AND algorithm_code NOT NULL"
    )
    held = [text for (text,) in connection.execute(query).fetchall()]
    with distrusting(f"the fingerprint of {algorithm}"):
        parts = json.loads(code)
        return [text for text in held if any(parts.get(part, mark) != mark for part, mark in json.loads(text).items())]


def optima(runs: str, sources: str) -> str:
    """SQL for each optimum that was stated for a problem when kodkod made or recorded runs on it."""
    return f"""(
        SELECT DISTINCT source_id, problem, (options ->> 'optimum')::DOUBLE AS optimum
        FROM {runs} JOIN {sources} USING (source_id) WHERE outside IS NOT NULL AND optimum IS NOT NULL)"""
