"""Reading many small archives as one, as the jobs of an array leave them.

Checking and merging an archive takes the same hundred queries whatever its size, so it is done once for all. This only
saves time: archives that are unusual, unsound or at odds with each other are left to be merged one by one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import KodkodError
from ..progress import track
from ..schema.declaration import TEXT, Table
from ..schema.sql import literal
from ..schema.tables import FORMATS, TABLES
from .connection import Connection, attaching, registered, translated
from .integrity import broken_rules, definitions, own_definitions
from .merging import matched_by
from .pooling import OLD_RULE, code_parts, optima

_AT_ONCE = 50  # open files
_GATHERED = ("runs", "samples", "ert", *(name for name, table in TABLES.items() if table.owner))
_LOCAL = ("seconds", "records", "ingested_at", "kodkod_version")  # two copies of a row may differ in these
_IDS = {column for table in TABLES.values() for column in (table.key or "").split(", ")}
# What tells a row that the archive has. A finished run takes the place of a crashed one with its id.
_COUNTED = {"sources": "source_id", "runs": "run_id, status", "samples": "sample_id"}

_OTHER_RUNS = (
    f"SELECT 1 FROM runs GROUP BY algorithm, problem HAVING count(DISTINCT {OLD_RULE}) > 1",
    f"SELECT 1 FROM {optima('runs', '(SELECT DISTINCT source_id, options FROM sources)')} "
    "GROUP BY problem HAVING count(DISTINCT optimum) > 1",
    """SELECT 1 FROM runs WHERE outside NOT NULL AND seed NOT NULL
        GROUP BY source_id, algorithm, problem, instance, seed
        HAVING count(DISTINCT run_id) > 1 AND count(DISTINCT member) > 1""",
)
_OTHER_SOURCES = """SELECT 1 FROM runs GROUP BY algorithm, problem
    HAVING count(DISTINCT source_id) > 1 AND count(DISTINCT member) > 1"""


def _apart(table: Table) -> str:
    """Its columns, with ids that no other archive has: all of them together are then sound only if each is."""
    ids = {column.name: f"member || ':' || {column.name}" for column in table.columns if column.type == TEXT}
    ids = {name: marked for name, marked in ids.items() if name in _IDS}
    ids["run_id"] = "(run_id::HUGEINT << 32) + member"
    return ", ".join(f'{ids[c.name]} AS "{c.name}"' if c.name in ids else f'"{c.name}"' for c in table.columns)


def _differing(table: Table) -> str:
    compared = ", ".join(f'"{column.name}"' for column in table.columns if column.name not in _LOCAL)
    return f"SELECT 1 FROM {table.name} GROUP BY {table.key} HAVING count(DISTINCT hash({compared})) > 1"


class Gathering:
    """The rows of many archives, each under its place in the list as `member`. It holds the `plain` ones."""

    def __init__(self, connection: Connection) -> None:
        self.connection, self.plain = connection, set[int]()
        connection.execute("CREATE SCHEMA staged")
        for table in TABLES.values():
            columns = ", ".join(column.sql for column in table.columns)
            connection.execute(f"CREATE TABLE staged.{table.name} (member INTEGER, {columns})")

    def read(self, files: dict[int, Path]) -> None:
        """Take in those that are just as kodkod makes them, and hold nothing but runs and samples."""
        members = {}
        for member, file in files.items():
            with suppress(KodkodError), translated(file):
                self.connection.execute(f"ATTACH {literal(str(file))} AS member{member} (TYPE duckdb, READ_ONLY)")
                members[f"member{member}"] = member
        with suppress(KodkodError), translated("a damaged file"):
            filled = self._filled_tables(list(members))
            for table in _GATHERED:
                rows = [f"SELECT {members[name]}, * FROM {name}.{table}" for name in filled if table in filled[name]]
                if rows:
                    self.connection.execute(f"INSERT INTO staged.{table} {' UNION ALL '.join(rows)}")
            self.plain.update(members[name] for name in filled)
        self.connection.execute(";".join(f"DETACH {name}" for name in members))

    def _filled_tables(self, databases: list[str]) -> dict[str, set[str]]:
        """By plain archive, the tables that have rows."""
        found, filled = definitions(self.connection, databases), defaultdict(set)
        query = "SELECT database_name, table_name FROM duckdb_tables() WHERE estimated_size > 0"
        for name, table in self.connection.execute(query).fetchall():
            filled[name].add(table)
        return {
            name: filled[name]
            for name in databases
            if found[name] == own_definitions()
            and filled[name] <= {*_GATHERED, "alembic_version"}
            and self.connection.execute(f"FROM {name}.alembic_version").fetchall() == [(FORMATS[-1],)]
        }

    def _show(self, table: Table, columns: str, members: range, join: str = "") -> None:
        self.connection.execute(f"""
            CREATE OR REPLACE VIEW main.{table.name} AS SELECT {columns}
            FROM (FROM staged.{table.name} WHERE member >= {members.start} AND member < {members.stop}) {join}""")

    def _has_other_code(self) -> bool:
        query = "SELECT DISTINCT algorithm, algorithm_code FROM runs WHERE algorithm_code NOT NULL"
        rows = self.connection.execute(query).fetchall()
        marks = {(name, part, mark) for name, text in rows for part, mark in code_parts(name, text).items()}
        return len(marks) > len({(name, part) for name, part, _ in marks})

    def unite(self, members: range, append: bool, same_code: bool) -> bool:
        """Show these members as one archive, unless merging them one by one might have another outcome."""
        for table in TABLES.values():
            self._show(table, "*", members)
        keyed = [TABLES[name] for name in _GATHERED if TABLES[name].key and name != "ert"]
        doubts = [*_OTHER_RUNS, *([] if append else [_OTHER_SOURCES]), *map(_differing, keyed)]
        if any(self.connection.execute(query).fetchall() for query in doubts):
            return False
        if not same_code and self._has_other_code():
            return False
        for table in TABLES.values():
            self._show(table, _apart(table), members)
        if broken_rules(self.connection):
            return False
        for name, table in TABLES.items():
            key = matched_by(table)
            once = f"SEMI JOIN ({_firsts(name, key, members)}) USING ({key}, member)" if key else ""
            self._show(table, "* EXCLUDE (member)", members, once)
        return True

    def lacking(self, ours: Connection, members: range) -> Counter[tuple[int, str]]:
        """By member and table, how many rows `ours` lacks that no earlier member has."""
        counts = Counter[tuple[int, str]]()
        for table, key in _COUNTED.items():
            with registered(ours, _firsts=self.connection.execute(_firsts(table, key, members)).to_arrow_table()):
                query = f"SELECT member, count(*) FROM _firsts ANTI JOIN {table} USING ({key}) GROUP BY member"
                counts.update({(member, table): count for member, count in ours.execute(query).fetchall()})
        return counts


def _firsts(table: str, key: str, members: range) -> str:
    """SQL for each key, with the first member that has it."""
    return f"""SELECT {key}, min(member) AS member FROM staged.{table}
        WHERE member >= {members.start} AND member < {members.stop} GROUP BY ALL"""


@contextmanager
def gathered(files: dict[int, Path], scratch: Path) -> Iterator[Gathering]:
    """What does not fit in memory goes into the folder `scratch`."""
    with translated("merge"), attaching(files.values(), scratch) as connection:
        gathering, members = Gathering(connection), list(files)
        for first in track(range(0, len(members), _AT_ONCE), "Reading"):
            gathering.read({member: files[member] for member in members[first : first + _AT_ONCE]})
        yield gathering
