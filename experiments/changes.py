"""Noticing that the code behind a name has changed, and refusing, replacing or vouching."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..archive.connection import Connection
from ..archive.edits import HELD, delete_where, sweep
from ..archive.pooling import optima, other_code
from ..errors import KodkodError
from ..progress import log
from ..schema.sql import literal, one_of, where
from ..schema.tables import FACTS
from .landing import Rules
from .problems import Instance

_NOUNS = {
    "runs": "run",
    "imported_ert": "ERT figure",
    "scores": "score",
    "samples": "sample",
    "features": "feature value",
}


@dataclass(frozen=True)
class Change:
    """`resting` has, by table, a condition for the rows that rest on the old state. `vouching` is SQL that keeps them.

    It concerns the runs of one `algorithm` or, with None, all that is made on a function.
    """

    what: str
    renaming: str
    resting: dict[str, str]
    vouching: str | None = None
    algorithm: str | None = None

    def is_free(self, connection: Connection) -> bool:
        """Whether only runs that crashed or were interrupted rest on it, which is why code gets mended."""
        kept = self.resting | {"runs": f"{self.resting['runs']} AND status = 'finished'"}
        return not any(count_rows(connection, kept).values())


def count_rows(connection: Connection, conditions: dict[str, str]) -> dict[str, int]:
    counting = ", ".join(f"(SELECT count(*) FROM {table} WHERE {rows})" for table, rows in conditions.items())
    return dict(zip(conditions, connection.execute(f"SELECT {counting}").fetchall()[0], strict=True))


def in_words(counts: dict[str, int]) -> str:
    words = [f"{count:,} {_NOUNS[table]}{'' if count == 1 else 's'}" for table, count in counts.items() if count]
    return ", ".join(words)


def function_changes(connection: Connection, instances: Iterable[Instance], *, with_optimum: bool) -> Iterator[Change]:
    """How the user's function differs from the one that the archive has under its name."""
    for instance in instances:
        if instance.function is None:
            return
        problem, optimum, here = instance.problem, instance.function.optimum, where({"problem": [instance.problem.key]})
        renaming, everything = "--function-name", dict.fromkeys(FACTS, here)
        query = f"SELECT direction, lower, upper, function_code FROM problems WHERE {here}"
        for direction, lower, upper, code in connection.execute(query).fetchall():
            if direction != problem.direction:
                yield Change(f"{problem.key} with different direction", renaming, everything)
            elif lower is not None and (tuple(lower), tuple(upper)) != (problem.lower, problem.upper):
                yield Change(f"{problem.key} with different bounds", renaming, everything)
            elif code not in (None, problem.function_code):
                vouching = f"UPDATE problems SET function_code = {literal(problem.function_code)} WHERE {here}"
                yield Change(f"{problem.key} with different code or arguments", renaming, everything, vouching)
        if with_optimum and optimum is not None:
            query = f"""SELECT source_id, optimum FROM {optima("runs", "sources")}
                WHERE {here} AND optimum != {literal(optimum)}"""
            if others := dict(connection.execute(query).fetchall()):
                resting = {"runs": f"{here} AND {one_of('source_id', others)}"}
                yield Change(f"{problem.key} with the optimum {min(others.values())!r}", renaming, resting)


def algorithm_changes(connection: Connection, algorithm: str, code: dict[str, str], renaming: str) -> Iterator[Change]:
    """How an algorithm differs from the one that made the runs under its name, on any problem."""

    def vouched(text: str) -> str:
        return json.dumps({part: code.get(part, mark) for part, mark in json.loads(text).items()}, sort_keys=True)

    if old := other_code(connection, algorithm, code):
        rows = where({"algorithm": [algorithm], "algorithm_code": old})
        merged = " ".join(f"WHEN {literal(text)} THEN {literal(vouched(text))}" for text in old)
        vouching = f"UPDATE runs SET algorithm_code = CASE algorithm_code {merged} END WHERE {rows}"
        yield Change(
            f"runs of {algorithm} by different code or arguments", renaming, {"runs": rows}, vouching, algorithm
        )


def to_replace(connection: Connection, changes: Iterable[Change], rules: Rules) -> list[Change]:
    """The changes whose old results are to go. Others are vouched for, or refused."""
    doomed = []
    for change in list(changes):
        if rules.same_code and change.vouching:
            connection.execute(change.vouching)
        elif rules.replace or change.is_free(connection):
            doomed.append(change)
        else:
            vouching = ", or --same-code to vouch that it does the same" if change.vouching else ""
            raise KodkodError(
                f"the archive has {change.what}. Use another name ({change.renaming}), --replace to delete all that "
                f"rests on the old one ({in_words(count_rows(connection, change.resting))}){vouching}"
            )
    return doomed


def delete(connection: Connection, resting: dict[str, str]) -> dict[str, int]:
    """Delete the rows that meet each table's condition, and what they own. Returns how many they were."""
    present = count_rows(connection, resting)
    counts = {table: delete_where(connection, table, resting[table]) for table, count in present.items() if count}
    if counts:
        sweep(connection)
        # These sources bring their rows again, which must not count twice.
        connection.execute(f"""
            UPDATE sources s SET records = held FROM ({HELD}) h WHERE h.source_id = s.source_id
            AND (format IN ('run', 'record') OR starts_with(name, 'sample '))""")
    return counts


def report_deleted(counts: dict[str, int]) -> None:
    if words := in_words(counts):
        log.warning("Deleted %s, which the new results replace.", words)
