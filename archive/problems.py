"""Keeping one row per problem, whichever sources name it."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import pyarrow as pa

from ..errors import KodkodError
from ..schema.records import Problem
from .connection import Connection, registered

_BOUNDS = pa.list_(pa.float64())
_SCHEMA = pa.schema({
    "suite": pa.string(), "problem": pa.string(), "function": pa.int32(), "dimension": pa.int32(),
    "function_name": pa.string(), "variant": pa.string(), "direction": pa.string(),
    "lower": _BOUNDS, "upper": _BOUNDS, "descriptors": pa.string(), "function_code": pa.string(),
})  # fmt: skip


def _row(problem: Problem) -> dict[str, object]:
    named = isinstance(problem.function, str)
    return vars(problem) | {
        "suite": problem.suite.lower(),
        "problem": problem.key,
        "function": None if named else problem.function,
        "function_name": problem.function if named else problem.name,
    }


def add_problems(connection: Connection, problems: Iterable[Problem]) -> None:
    """Sources may say different things of one problem, so each further account of it is merged in a further round."""
    rounds: defaultdict[int, list[dict[str, object]]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for problem in dict.fromkeys(problems):
        rounds[seen[problem.key]].append(_row(problem))
        seen[problem.key] += 1
    for rows in rounds.values():
        merge_problems(connection, pa.Table.from_pylist(rows, _SCHEMA))


def merge_problems(connection: Connection, rows: pa.Table) -> None:
    """Add unknown problems and fill in what was unknown of the others; refuse contradictions."""
    with registered(connection, _problems=rows):
        clash = connection.execute("""
            SELECT problem, CASE WHEN p.direction != n.direction THEN 'direction'
                WHEN p.lower != n.lower OR p.upper != n.upper THEN 'bounds'
                WHEN p.function_code != n.function_code THEN 'code' END AS difference
            FROM problems p JOIN _problems n USING (problem) WHERE difference IS NOT NULL""").fetchone()
        if clash:
            key, difference = clash
            raise KodkodError(f"the archive has {key} with different {difference}; give this one another name or suite")
        connection.execute("""
            MERGE INTO problems p USING _problems n USING (problem)
            WHEN MATCHED AND (p.lower IS NULL AND n.lower IS NOT NULL
                OR p.function_name IS NULL AND n.function_name IS NOT NULL
                OR p.function_code IS NULL AND n.function_code IS NOT NULL)
            THEN UPDATE SET lower = coalesce(p.lower, n.lower), upper = coalesce(p.upper, n.upper),
                function_name = coalesce(p.function_name, n.function_name),
                function_code = coalesce(p.function_code, n.function_code)
            WHEN NOT MATCHED THEN INSERT BY NAME""")
