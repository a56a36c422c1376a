"""The columns `low` and `high`. Some bound a confidence interval and some a spread, so each pair says which."""

from collections import defaultdict
from collections.abc import Mapping

import pyarrow as pa

from ...progress import listing
from ...schema.declaration import DOUBLE, Column, ResultTable

_LOW, _HIGH, _SPREAD = "Low end of ", "High end of ", "a spread over"


def low_and_high(meaning: str) -> tuple[Column, Column]:
    return Column("low", DOUBLE, _LOW + meaning), Column("high", DOUBLE, _HIGH + meaning)


def spread_of(figure: str, over: str) -> tuple[Column, Column]:
    return low_and_high(f"{_SPREAD} {over}, not a confidence interval: the middle 95% of {figure}")


def meaning_of(comment: str) -> str:
    """From that on `low`."""
    return comment.removeprefix(_LOW)


def is_spread(meaning: str) -> bool:
    return meaning.startswith(_SPREAD)


def explain_ranges(tables: Mapping[ResultTable, pa.Table]) -> list[str]:
    """Remarks on the tables that have figures in these columns."""
    names = defaultdict(list)
    for table, rows in tables.items():
        if "low" in rows.column_names and rows["low"].null_count < len(rows):
            names[next(column.comment for column in table.columns if column.name == "low")].append(table.name)
    return [f"In {listing(own)}, low and high bound {meaning_of(comment)}." for comment, own in names.items()]
