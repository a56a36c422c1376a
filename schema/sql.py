"""Quoting, so that users' text stays text in SQL."""

from collections.abc import Iterable, Mapping
from typing import Any


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: str | float | None) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, str):
        return "'" + value.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
    return f"'{float(value)!r}'::DOUBLE" if isinstance(value, float) else str(int(value))


def one_of(column: str, values: Iterable[Any]) -> str:
    """A condition that `column` has one of `values`; None matches NULL."""
    values = list(values)
    listed = ", ".join(literal(value) for value in values if value is not None)
    condition = f"{identifier(column)} IN ({listed})" if listed else "false"
    return f"({condition} OR {identifier(column)} IS NULL)" if None in values else condition


def where(columns: Mapping[str, Iterable[Any] | None]) -> str:
    """A condition that each column has one of its values; None in place of the values allows any."""
    return " AND ".join(one_of(name, v) for name, v in columns.items() if v is not None) or "true"
