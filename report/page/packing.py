"""Tidy tables, small enough to travel in the page. `data.js` unpacks them."""

import base64
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from isal import isal_zlib

Json = dict[str, Any]
MOST_EXACT = 10_000  # numbers in a column that keeps all its digits


def deflated(data: bytes) -> str:
    return base64.b64encode(isal_zlib.compress(data, 2)).decode()


def _numbers(values: np.ndarray, digits: int | None = None) -> str:
    """As doubles without the bits that so many digits do not need. Like bytes go together, which compresses best."""
    bits = np.ascontiguousarray(values, "<f8").view("<u8")
    if digits:
        spare = np.uint64(52 - math.ceil(digits * math.log2(10)) - 2)
        bits = (bits + (np.uint64(1) << spare - np.uint64(1))) >> spare << spare
    return deflated(bits.view(np.uint8).reshape(-1, 8).T.tobytes())


def _column(column: pa.Array, digits: int | None) -> Json:
    if pa.types.is_string(column.type):
        coded = column.dictionary_encode()
        return _column(coded.indices, None) | {"names": coded.dictionary.to_pylist()}
    if pa.types.is_list(column.type):
        return _column(column.flatten(), digits) | {"lengths": _numbers(column.value_lengths().to_numpy())}
    digits = digits if len(column) > MOST_EXACT else None
    return {"numbers": _numbers(column.cast(pa.float64()).to_numpy(zero_copy_only=False), digits), "digits": digits}


def packed(table: pa.Table, **digits: int | None) -> Json:
    """`digits` names the columns of which only so many matter, if they are long. NULL becomes NaN."""
    columns = {name: _column(table[name].combine_chunks(), digits.get(name)) for name in table.column_names}
    return {"length": len(table), "columns": columns}


def lists(arrays: Sequence[np.ndarray]) -> pa.ListArray:
    """A column with an array in each row."""
    offsets = np.cumsum([0, *map(len, arrays)], dtype=np.int32)
    return pa.ListArray.from_arrays(offsets, np.concatenate(arrays).astype(float))
