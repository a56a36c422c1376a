"""Finished parts of long work, kept as arrays so that it can resume."""

import io
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from .connection import Connection, insert
from .store import Store

Arrays = dict[str, np.ndarray]


def saved_parts(store: Store, work_id: str, stage: str) -> dict[int, bytes]:
    """Each part's packed arrays, in the order of their numbers."""
    query = "SELECT part, arrays FROM partial_results WHERE work_id = ? AND stage = ? ORDER BY part"
    return dict(store.rows(query, [work_id, stage]))


def unpacked(blob: bytes) -> Arrays:
    return dict(np.load(io.BytesIO(blob), allow_pickle=False))


def save_parts(connection: Connection, work_id: str, stage: str, parts: Mapping[int, Arrays]) -> None:
    rows = []
    for part, arrays in parts.items():
        np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays)
        rows.append({"work_id": work_id, "stage": stage, "part": part, "arrays": buffer.getvalue()})
    insert(connection, "partial_results", pa.Table.from_pylist(rows))


def forget_parts(connection: Connection, work_id: str) -> None:
    connection.execute("DELETE FROM partial_results WHERE work_id = ?", [work_id])
