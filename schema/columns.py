"""Shorthand for declaring tables.

There are no keys, indexes or defaults: in DuckDB they slow bulk loads and block migrations.
`kodkod check` verifies references instead.
"""

from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()

TEXT = sa.String()
INTEGER = sa.Integer()
BIGINT = sa.BigInteger()
DOUBLE: sa.Double[float] = sa.Double()
BOOLEAN = sa.Boolean()
BLOB = sa.LargeBinary()
TIMESTAMP = sa.DateTime()
BIGINTS = sa.ARRAY(sa.BigInteger())
DOUBLES = sa.ARRAY(DOUBLE)
MATRIX = sa.ARRAY(DOUBLE, dimensions=2)


def column(name: str, kind: Any, comment: str, *, required: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, comment=comment, nullable=not required)


def table(name: str, comment: str, *columns: sa.Column[Any]) -> sa.Table:
    return sa.Table(name, metadata, *columns, comment=comment)


def result_table(name: str, comment: str, *columns: sa.Column[Any]) -> sa.Table:
    """Declare `result_<name>`, which holds every version; the view `<name>` shows the latest."""
    return table(
        f"result_{name}",
        comment,
        column("analysis_id", TEXT, "The analysis that wrote the row", required=True),
        column("row_index", BIGINT, "Place of the row in that analysis's table, from 0", required=True),
        *columns,
    )


def algorithm_column() -> sa.Column[Any]:
    return column("algorithm", TEXT, "Name of the algorithm", required=True)


def problem_columns() -> list[sa.Column[Any]]:
    return [
        column("suite", TEXT, "Benchmark suite, in lower case", required=True),
        column("problem", TEXT, "suite/function[/variant]/dimension", required=True),
        column("function", INTEGER, "Number of the function; NULL where the suite only names it"),
        column("dimension", INTEGER, "Number of variables"),
    ]


def instance_column() -> sa.Column[Any]:
    return column("instance", INTEGER, "Instance of the problem; NULL if unknown")
