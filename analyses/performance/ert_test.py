"""COCO's rank-sum test between two algorithms at a target."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...archive.connection import registered
from ...archive.store import Store
from ..data.curves import errors_at
from ..data.hits import Hits
from ..data.significance import normal_p, rank_sums

_RUNS_AT_ONCE = 1_000_000  # of either side, over all pairs


class Pairs(NamedTuple):
    """Two cells of some `Hits`, and the column of a target."""

    first: np.ndarray
    second: np.ndarray
    column: np.ndarray


class Verdicts(NamedTuple):
    """A positive `z` favours the first cell. `p` is 1 where ERT or the mean cost contradicts it, else `p_raw`."""

    z: np.ndarray
    p_raw: np.ndarray
    p: np.ndarray


def _last_marks(store: Store, hits: Hits, cell: np.ndarray, evaluations: np.ndarray) -> np.ndarray:
    """The last count within so many evaluations at which all of a cell's runs logged; NaN if they logged every gain."""
    first = hits.starts
    cells = {
        "algorithm": pa.array(hits.algorithms).take(hits.algorithm[first]),
        "problem": pa.array(hits.problems).take(hits.problem[first]),
        "cell": np.arange(len(first)),
    }
    span = int(hits.lengths.max()) + 1
    with store.hold() as connection, registered(connection, _cells=pa.table(cells)):
        logged = store.arrow(f"""
            SELECT cell * {span} + least(unnest(evaluations), {span - 1})
            FROM checkpoints JOIN _cells USING (algorithm, problem)""")
    marks = np.sort(np.r_[-1, logged[0].to_numpy()])
    last = marks[np.searchsorted(marks, cell * span + np.minimum(evaluations, span - 1).astype(np.int64), "right") - 1]
    return np.where(last // span == cell, last % span, np.nan)


def _orders(store: Store, hits: Hits, pairs: Pairs) -> np.ndarray:
    """For both cells of each pair, numbers that order their runs, padded with NaN.

    Runs are judged up to the length of the shortest failure. Those that hit within it come first, by their hit, and
    the others follow by their error there.
    """
    cells, column = np.array([pairs.first, pairs.second]), pairs.column
    shortest = np.minimum.reduceat(np.where(np.isinf(hits.hits), hits.lengths[:, None], np.inf), hits.starts)
    cut_off = shortest[cells, column].min(axis=0)
    rows = hits.members[cells]
    hit = np.where(rows >= 0, hits.hits[rows, column[:, None]], np.nan)
    is_late = np.isinf(hit) | (hit > cut_off[:, None])
    order = np.where(is_late, np.inf, -1 / hit)
    # Unless both recorded values, the late runs tie.
    side, pair, place = np.nonzero(is_late & hits.has_values[hits.starts][cells].all(axis=0)[:, None])
    if len(pair):
        marks = _last_marks(store, hits, cells, cut_off)
        # Runs that logged every gain are looked at no more closely than their rivals.
        marks = np.where(np.isnan(marks), np.fmin(marks[::-1], cut_off), marks)
        run = rows[side, pair, place]
        looked_at = np.where(hits.lengths[run] <= cut_off[pair], hits.lengths[run], marks[side, pair])
        errors = errors_at(store, hits.ids, run, looked_at)
        order[side, pair, place] = errors - min(hits.targets.min(), 0)  # above 0, and so after every hit
    return order


def rank_sum_test(store: Store, hits: Hits, pairs: Pairs) -> Verdicts:
    """As in cocopp, without corrections for ties or continuity."""
    runs, z = hits.runs, np.empty(len(pairs.first))
    for part in np.array_split(np.arange(len(z)), min(len(z) * runs.max() // _RUNS_AT_ONCE + 1, len(z))):
        some = Pairs(*(side[part] for side in pairs))
        sums = rank_sums(*_orders(store, hits, some))
        z[part] = sums.lead / np.sqrt(sums.pairs * (runs[some.first] + runs[some.second] + 1) / 12)
    ahead, behind = np.where(z > 0, [pairs.first, pairs.second], [pairs.second, pairs.first])
    ert, cost, p_raw = hits.ert, hits.total(hits.spent) / runs[:, None], normal_p(np.abs(z))
    agrees = ert[ahead, pairs.column] <= ert[behind, pairs.column]
    agrees &= cost[ahead, pairs.column] < cost[behind, pairs.column]
    return Verdicts(z, p_raw, np.where(agrees, p_raw, 1))
