"""Settings of algorithms and parameters of problems, as files state them."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ..schema.records import Runs
from .text.dialect import MISSING

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")


def normal(cell: str | float | None) -> Any:
    """A value as it was before pandas or a spreadsheet wrote 3 as 3.0 and True as TRUE."""
    if cell is None or cell in MISSING:
        return None
    if isinstance(cell, str):
        if not _NUMBER.fullmatch(cell):
            return {"true": True, "false": False}.get(cell.lower(), cell)
        cell = float(cell)
    if not math.isfinite(cell):
        return None if math.isnan(cell) else str(cell)
    return int(cell) if cell.is_integer() else cell


def with_settings(runs: Runs, settings: Sequence[Mapping[str, Any]], of: np.ndarray) -> Runs:
    """The runs with the column `algorithm_settings`. `of` is each run's index into `settings`."""
    if not any(settings):
        return runs
    values = ({name: normal(v) if isinstance(v, str) else v for name, v in own.items()} for own in settings)
    texts = pa.array([json.dumps(own, sort_keys=True) for own in values]).take(of)
    return replace(runs, table=runs.table.append_column("algorithm_settings", texts))
