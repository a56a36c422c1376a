"""Declaring tables, and the SQL that creates them.

DuckDB is not told of keys and references, since they slow bulk loads and block migrations. `check`, `merge` and
deletions read them from the declarations instead.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .sql import identifier, literal

TEXT, INTEGER, BIGINT, DOUBLE, BOOLEAN = "VARCHAR", "INTEGER", "BIGINT", "DOUBLE", "BOOLEAN"
BLOB, TIMESTAMP, BIGINTS, DOUBLES, MATRIX = "BLOB", "TIMESTAMP", "BIGINT[]", "DOUBLE[]", "DOUBLE[][]"


class Column(NamedTuple):
    name: str
    type: str
    comment: str
    required: bool = False

    @property
    def sql(self) -> str:
        return f"{identifier(self.name)} {self.type}" + (" NOT NULL" if self.required else "")


class Reference(NamedTuple):
    """One of the `parents` has a row with the same values in the `columns`."""

    columns: str
    parents: tuple[str, ...]

    def holds(self, table: str) -> str:
        """The reference as a condition on the rows of `table`."""
        same = " AND ".join(f"p.{column} = {table}.{column}" for column in self.columns.split(", "))
        rows = " UNION ALL ".join(f"SELECT {self.columns} FROM {parent}" for parent in self.parents)
        return f"EXISTS (FROM ({rows}) p WHERE {same})"


def refers(columns: str, *parents: str) -> Reference:
    return Reference(columns, parents)


@dataclass(frozen=True)
class Table:
    """No two rows share the `key`. A row is deleted with its last `owner`, and must meet its other `references`."""

    name: str
    comment: str
    columns: tuple[Column, ...]
    key: str | None = None
    owner: Reference | None = None
    references: tuple[Reference, ...] = ()

    @property
    def creation(self) -> str:
        return f"CREATE TABLE {self.name} ({', '.join(column.sql for column in self.columns)})"

    def comments(self) -> Iterator[str]:
        yield f"COMMENT ON TABLE {self.name} IS {literal(self.comment)}"
        for column in self.columns:
            yield f"COMMENT ON COLUMN {self.name}.{identifier(column.name)} IS {literal(column.comment)}"


RESULT_KEY = (
    Column("analysis_id", TEXT, "The analysis that wrote the row", required=True),
    Column("row_index", BIGINT, "Place of the row in that analysis's table, from 0", required=True),
)


@dataclass(frozen=True)
class ResultTable:
    """An output of an analysis. The table `result_<name>` holds every version, and the view `<name>` the latest.

    Both are made, or given new columns, when an analysis first writes to them.
    """

    name: str
    comment: str
    columns: tuple[Column, ...]

    @property
    def stored(self) -> Table:
        return Table(
            f"result_{self.name}", self.comment, RESULT_KEY + self.columns, owner=refers("analysis_id", "analyses")
        )


def result_table(name: str, comment: str, *columns: Column) -> ResultTable:
    return ResultTable(name, comment, columns)


ALGORITHM = Column("algorithm", TEXT, "Name of the algorithm", required=True)
INSTANCE = Column("instance", INTEGER, "Instance of the problem; NULL if unknown")
PROBLEM_KEY = Column("problem", TEXT, "suite/function[/variant]/dimension", required=True)
PROBLEM = (
    Column("suite", TEXT, "Benchmark suite, in lower case", required=True),
    PROBLEM_KEY,
    Column("function", INTEGER, "Number of the function; NULL where the suite only names it"),
    Column("dimension", INTEGER, "Number of variables"),
)
