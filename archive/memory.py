"""A limit on DuckDB's memory, for work that passes over a whole archive.

Left to itself, DuckDB keeps every block that it has read or written, until 80% of the machine's memory is in use.
"""

import os
import tempfile
from collections.abc import Callable
from contextvars import ContextVar
from itertools import pairwise
from typing import TypeVar

from duckdb import DuckDBPyConnection as Connection

from ..errors import KodkodError
from ..schema.sql import literal

T = TypeVar("T")

MEGABYTES_A_CORE = 96  # for each open archive; every thread holds rows of its own
ROWS_A_SLICE, _MOST_SLICES = 150_000, 16
_spill: ContextVar[str | None] = ContextVar("spill", default=None)


def limits() -> dict[str, str]:
    """The settings for a database that is opened now."""
    if (folder := _spill.get()) is None:
        return {}
    megabytes = MEGABYTES_A_CORE * max(os.cpu_count() or 1, 2)
    return {"memory_limit": f"{megabytes}MB", "temp_directory": tempfile.mkdtemp(dir=folder)}


def frugally(work: Callable[[], T]) -> T:
    """Do `work` within the limit or, if that or the temporary folder proves too small, again without it.

    So `work` must change nothing when it fails.
    """
    with tempfile.TemporaryDirectory(prefix="kodkod-") as folder:
        token = _spill.set(folder)
        try:
            return work()
        except KodkodError as error:
            if "Out of Memory" not in error.message and folder not in error.message:
                raise
        finally:
            _spill.reset(token)
    return work()


def slices(connection: Connection, table: str, column: str) -> list[str]:
    """Conditions that part all values of a column, so that a query on each part of the table fits within the limit."""
    ((rows,),) = connection.execute(f"SELECT count(*) FROM {table}").fetchall()
    count = min(rows // ROWS_A_SLICE + 1, _MOST_SLICES)
    if count == 1:
        return ["true"]
    shares = [n / count for n in range(1, count)]
    ((found,),) = connection.execute(f"SELECT quantile_disc({column}, {shares}) FROM {table}").fetchall()
    edges = [literal(value) for value in dict.fromkeys(found)]
    inner = (f"{column} >= {low} AND {column} < {high}" for low, high in pairwise(edges))
    return [f"{column} < {edges[0]}", *inner, f"{column} >= {edges[-1]}"]
