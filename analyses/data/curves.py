"""Questions about trajectories whose budget or target differs from run to run."""

import numpy as np
import pyarrow as pa

from ...archive.connection import registered
from ...archive.store import Store


def _points(store: Store, ids: np.ndarray, until: np.ndarray, span: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's key, run * `span` + evaluations, rising, and its error. Runs count by their place in `ids`.

    A run's points end at its entry in `until`. A last point, of no run, answers for places beyond all others.
    """
    asked = pa.table({"run_id": ids, "first_key": np.arange(len(ids)) * span, "until": until}).filter(until >= 0)
    with store.hold() as connection, registered(connection, _asked=asked):
        points = store.arrow(f"""
            SELECT first_key + evaluations, best_error FROM trajectories JOIN _asked USING (run_id)
            WHERE best_error NOT NULL AND evaluations <= until UNION ALL SELECT {len(ids) * span}, 0""")
    key, error = (column.to_numpy() for column in points.columns)
    order = np.argsort(key, kind="stable")
    return key[order], error[order]


def errors_at(store: Store, ids: np.ndarray, run: np.ndarray, evaluations: np.ndarray) -> np.ndarray:
    """The best error of each `run`, a place in `ids`, within so many evaluations; infinite if it had none."""
    counts, until = evaluations.astype(np.int64), np.full(len(ids), -1)
    np.maximum.at(until, run, counts)
    span = int(until.max()) + 1
    key, error = _points(store, ids, until, span)
    place = np.searchsorted(key, run * span + counts, "right") - 1
    return np.where(key[place] // span == run, error[place], np.inf)


def first_hits(store: Store, ids: np.ndarray, lengths: np.ndarray, run: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The evaluation at which each `run`, a place in `ids`, reached its target; infinite if it never did."""
    until, span = np.full(len(ids), -1), int(lengths.max()) + 1
    until[run] = lengths[run]
    key, error = _points(store, ids, until, span)
    # Complex numbers sort by their real part first, and a run's errors fall.
    found = key[np.searchsorted(key // span - 1j * error, run - 1j * target)]
    return np.where(found // span == run, found % span, np.inf)
