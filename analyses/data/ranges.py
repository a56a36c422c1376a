"""The columns `low` and `high`. Some bound a confidence interval and some a spread, so each pair says which."""

from collections import defaultdict
from collections.abc import Mapping

import pyarrow as pa

from ...progress import listing
from ...schema.declaration import DOUBLE, Column, ResultTable

_LOW, _HIGH, _SPREAD = "Low end of ", "High end of ", "a spread over"


def low_and_high(meaning: str, prefix: str = "") -> tuple[Column, Column]:
    return Column(f"{prefix}low", DOUBLE, _LOW + meaning), Column(f"{prefix}high", DOUBLE, _HIGH + meaning)


def spread_of(figure: str, over: str, prefix: str = "") -> tuple[Column, Column]:
    return low_and_high(f"{_SPREAD} {over}, not a confidence interval: the middle 95% of {figure}", prefix)


def meaning_of(comment: str) -> str:
    """From that on `low`."""
    return comment.removeprefix(_LOW)


def is_spread(meaning: str) -> bool:
    return meaning.startswith(_SPREAD)


def explain_ranges(tables: Mapping[ResultTable, pa.Table]) -> list[str]:
    """Remarks on the tables that have figures in these columns."""
    names = defaultdict(list)
    for table, rows in tables.items():
        for low in (column for column in table.columns if column.comment.startswith(_LOW)):
            if low.name in rows.column_names and rows[low.name].null_count < len(rows):
                names[low].append(table.name)
    return [
        f"In {listing(own)}, {low.name} and {low.name.removesuffix('low')}high bound {meaning_of(low.comment)}."
        for low, own in names.items()
    ]
