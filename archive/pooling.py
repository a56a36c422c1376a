"""Which runs may share a name: only those that the same code made, under the same rule for the box."""

import json

from ..errors import KodkodError, distrusting
from ..progress import listing
from ..schema.sql import literal
from .connection import Connection

CLIPPED = "outside IS NOT DISTINCT FROM 'clipped'"
# Format 0001's runs were clipped under `run`, and under `record` evaluated outside a CEC suite's box.
OLD_RULE = f"""({CLIPPED} OR
    coalesce(outside = 'evaluated' AND regexp_matches(problem, '^cec201[347]/'), false))"""
OLD_RULE_IN_WORDS = "whose points were clipped to the box, or evaluated outside a CEC suite's"


def mixed_cells(new: str) -> str:
    """SQL for the cells where the `new` runs would join stored ones, of which only one kind followed the old rule."""
    cells = f"(SELECT DISTINCT algorithm, problem, {OLD_RULE} AS is_old FROM {{}})"
    return f"""SELECT algorithm || ' on ' || problem FROM {cells.format(new)} a
        JOIN {cells.format("runs")} b USING (algorithm, problem) WHERE a.is_old != b.is_old"""


def refuse_mixed(connection: Connection, new: str) -> None:
    if cells := [cell for (cell,) in connection.execute(f"{mixed_cells(new)} ORDER BY 1").fetchall()]:
        raise KodkodError(
            f"runs of {listing(cells, 3)} {OLD_RULE_IN_WORDS} cannot be pooled with others; "
            "keep them under a name of their own, or remove them"
        )


def code_parts(algorithm: str, text: str) -> dict[str, str]:
    """The fingerprints in a value of `algorithm_code`."""
    with distrusting(f"the fingerprint of {algorithm}"):
        return {str(part): str(mark) for part, mark in json.loads(text).items()}


def other_code(connection: Connection, algorithm: str, code: dict[str, str]) -> list[str]:
    """The stored values of `algorithm_code` under a name that give some part of `code` another fingerprint."""
    query = (
        f"SELECT DISTINCT algorithm_code FROM runs WHERE algorithm = {literal(algorithm)} AND algorithm_code NOT NULL"
    )
    held = {text: code_parts(algorithm, text) for (text,) in connection.execute(query).fetchall()}
    return [text for text, parts in held.items() if any(code.get(part, mark) != mark for part, mark in parts.items())]


def optima(runs: str, sources: str) -> str:
    """SQL for each optimum that was stated for a problem when kodkod made or recorded runs on it."""
    return f"""(
        SELECT DISTINCT source_id, problem, (options ->> 'optimum')::DOUBLE AS optimum
        FROM {runs} JOIN {sources} USING (source_id) WHERE outside IS NOT NULL AND optimum IS NOT NULL)"""
