"""When each run reached each of several targets, which may differ between problems."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...archive.store import Store
from ...schema import ert
from ...schema.targets import STANDARD_TARGETS, is_on_grid
from .curves import first_hits

_RUNS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Hits:
    """Arrays with a row for each run. `algorithm` and `problem` are places in `algorithms` and `problems`.

    A cell is the runs of one algorithm on one problem, and its rows are adjacent. `hits[r, t]` is the evaluation at
    which run r reached `targets[r, t]`: infinite if it never did, and NaN if its cell cannot say. A hit that
    `is_bound` may have come earlier. `errors` are final. A run that `is_cut` was stopped by an easier target.
    """

    algorithms: list[str]
    problems: list[str]
    ids: np.ndarray
    algorithm: np.ndarray
    problem: np.ndarray
    lengths: np.ndarray
    weights: np.ndarray
    errors: np.ndarray
    has_values: np.ndarray
    targets: np.ndarray
    hits: np.ndarray
    is_bound: np.ndarray
    is_cut: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        """The first row of each cell."""
        return np.flatnonzero(np.diff(self.algorithm * len(self.problems) + self.problem, prepend=-1))

    @cached_property
    def runs(self) -> np.ndarray:
        """How many each cell has."""
        return np.diff(self.starts, append=len(self.ids))

    @cached_property
    def cell(self) -> np.ndarray:
        """The number of each row's cell."""
        return np.repeat(np.arange(len(self.starts)), self.runs)

    @cached_property
    def members(self) -> np.ndarray:
        """The rows of each cell, padded with -1."""
        slots = np.arange(self.runs.max())
        return np.where(slots < self.runs[:, None], self.starts[:, None] + slots, -1)

    @property
    def spent(self) -> np.ndarray:
        """The hits, and a run's whole length where it has none."""
        return np.where(np.isinf(self.hits), self.lengths[:, None], self.hits)

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum of each cell's rows."""
        return np.add.reduceat(values, self.starts, dtype=float)

    def median(self, values: np.ndarray) -> np.ndarray:
        """The median of each cell's rows."""
        rising = values[np.lexsort((values, self.cell))]
        return (rising[self.starts + (self.runs - 1) // 2] + rising[self.starts + self.runs // 2]) / 2

    @cached_property
    def ert(self) -> np.ndarray:
        """By cell and target, as `schema.ert` defines it."""
        weights = self.weights[:, None]
        cost, wins = self.total(weights * self.spent), self.total(weights * np.isfinite(self.hits))
        return np.divide(cost, wins, out=cost + np.inf, where=wins > 0)

    def take(self, rows: np.ndarray) -> "Hits":
        arrays = {each.name: getattr(self, each.name)[rows] for each in fields(self) if each.type is np.ndarray}
        return replace(self, **arrays)


def _coded(column: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    coded = column.combine_chunks().dictionary_encode()
    return coded.dictionary.to_pylist(), coded.indices.to_numpy().astype(np.int64)


def places(wanted: Any, among: Any) -> np.ndarray:
    """Where each of some names or ids is among others."""
    wanted, among = (each if isinstance(each, pa.ChunkedArray) else pa.array(each) for each in (wanted, among))
    return np.asarray(pc.index_in(wanted, among), np.int64) if len(wanted) else np.empty(0, int)


def _standard_hits(store: Store, runs: str, ids: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """From `run_index`, which lists a run's hits of the standard targets as far as it got."""
    hits, order = np.full(levels.shape, np.inf), np.argsort(ids)
    with store.hold() as connection:
        query = f"SELECT run_id, hits FROM run_index SEMI JOIN {runs} USING (run_id)"
        for index in connection.execute(query).to_arrow_reader(_RUNS_AT_ONCE):
            rows = order[np.searchsorted(ids, index["run_id"].to_numpy(), sorter=order)]
            counts, listed = pc.list_value_length(index["hits"]).to_numpy(), pc.list_flatten(index["hits"]).to_numpy()
            run, column = np.nonzero(levels[rows] < counts[:, None])
            hits[rows[run], column] = listed[(counts.cumsum() - counts)[run] + levels[rows[run], column]]
    return hits


def _add_recorded(store: Store, runs: str, ids: np.ndarray, targets: np.ndarray, hits: np.ndarray) -> None:
    found = store.arrow(f"""
        SELECT run_id, target, coalesce(hit::DOUBLE, 'inf') FROM recorded_hits SEMI JOIN {runs} USING (run_id)""")
    rows, target, hit = places(found[0], ids), found[1].to_numpy(), found[2].to_numpy()
    record, column = np.nonzero(targets[rows] == target[:, None])
    hits[rows[record], column] = hit[record]


def read_hits(store: Store, runs: str, targets: Sequence[float] | Mapping[str, Sequence[float]]) -> Hits:
    """The hits of a relation of runs. `targets` are the same for all, or equally many for each of their problems."""
    with store.hold():
        table = store.arrow(f"""
            SELECT run_id, algorithm, problem, coalesce(evaluations, 0)::DOUBLE AS length, weight::DOUBLE AS weight,
                {ert.HAS_ERRORS} AS has_values, resolution = 'checkpoints' AS at_checkpoints,
                resolution = 'targets' AS at_targets, status = 'failed' AS crashed,
                coalesce(best_error, 'inf') AS error, {ert.STOPPED} AS stopped
            FROM {ert.weighted(runs)} ORDER BY algorithm, function, problem, instance, run_id""")
        (algorithms, algorithm), (problems, problem) = _coded(table["algorithm"]), _coded(table["problem"])
        ids, has_values = table["run_id"].to_numpy(), table["has_values"].to_numpy()
        listed = [targets[key] if isinstance(targets, Mapping) else targets for key in problems]
        wanted = np.array(listed or np.empty((0, 0)), float)
        levels = np.searchsorted(-np.array(STANDARD_TARGETS), -wanted)
        own = wanted[problem]
        hits = _standard_hits(store, runs, ids, levels[problem]) if has_values.any() else np.full(own.shape, np.inf)
        rows, columns = np.nonzero(~np.isin(wanted, STANDARD_TARGETS)[problem])
        if len(rows):
            hits[rows, columns] = first_hits(store, ids, table["length"].to_numpy(), rows, own[rows, columns])
        is_cut = table["stopped"].to_numpy()[:, None] & np.isinf(hits)
        hits[is_cut | ~has_values[:, None]] = np.nan
        if not has_values.all():
            _add_recorded(store, ert.counted(runs), ids, own, hits)
    at_checkpoints, at_targets, crashed = (
        table[name].to_numpy()[:, None] for name in ("at_checkpoints", "at_targets", "crashed")
    )
    is_bound = np.isfinite(hits) & (at_checkpoints | (at_targets & ~np.vectorize(is_on_grid, [bool])(wanted)[problem]))
    lengths, weights, errors = (table[name].to_numpy() for name in ("length", "weight", "error"))
    found = Hits(
        algorithms, problems, ids, algorithm, problem, lengths, weights, errors, has_values, own, hits, is_bound, is_cut
    )
    # A cell needs all its runs, and crashes alone do not show that a target is out of reach.
    can_say = (found.total(np.isnan(hits)) == 0) & (found.total(np.isfinite(hits) | ~crashed) > 0)
    return replace(found, hits=np.where(can_say[found.cell], hits, np.nan))
