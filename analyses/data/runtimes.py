"""ERT at several targets, by problem, algorithm and target, with the hits behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ...archive.scope import Scope
from ...archive.store import Store
from ...schema.sql import one_of
from ...schema.targets import FINAL_TARGET, is_on_grid
from .fixed_target import Ert
from .hits import Hits, places, read_hits
from .recording import common_checkpoints


@dataclass(frozen=True)
class Runtimes:
    """`ert` is NaN where there is no figure. `cell` is the cell of `hits` behind a figure, or -1 if none is."""

    problems: pa.Table
    algorithms: list[str]
    targets: np.ndarray
    ert: np.ndarray
    cell: np.ndarray
    hits: Hits

    def of_cells(self, figures: np.ndarray) -> np.ndarray:
        """Figures by cell of the hits, and perhaps by target, in the shape of `ert`."""
        count = self.targets.shape[1]
        by_target = np.broadcast_to(figures if figures.ndim > 1 else figures[:, None], (len(figures), count))
        return np.vstack([by_target, np.full(count, np.nan)])[self.cell, np.arange(count)]


def comparable_hits(store: Store, scope: Scope, targets: Mapping[str, Sequence[float]]) -> Hits:
    """Each hit as the most coarsely recorded rival would have known it, as in `Ert.hits`."""
    between = {target: Ert(target) for own in targets.values() for target in own if not is_on_grid(target)}
    # Which problems those are does not depend on the target, so the easiest one asks for all.
    mixed = set(between[max(between)].between_targets(store, scope)) if between else set()
    judged = {
        key: [between[t].next_harder if key in mixed and t in between and t > FINAL_TARGET else t for t in own]
        for key, own in targets.items()
    }
    found = read_hits(store, scope.runs, judged)
    hits, is_bound = found.hits.copy(), found.is_bound.copy()
    checkpoints = common_checkpoints(store, scope, ("checkpoints",))
    for place, key in enumerate(found.problems):
        if key in checkpoints or judged[key] != list(targets[key]):
            rows, marks = found.problem == place, np.array([*checkpoints.get(key, ()), np.nan])
            later = marks[np.searchsorted(marks, hits[rows])]
            hits[rows] = np.where(np.isnan(later), hits[rows], later)
            is_bound[rows] |= np.isfinite(hits[rows]) & ((key in checkpoints) | np.not_equal(judged[key], targets[key]))
    return replace(found, hits=hits, is_bound=is_bound)


def read_runtimes(
    store: Store, scope: Scope, targets: Mapping[str, Sequence[float]], references: Sequence[str] = ()
) -> Runtimes:
    """For a scope that names its algorithms, on the problems that have `targets`.

    An imported ERT is about all instances together, so under a filter on those only the `references` keep theirs.
    """
    names = list(scope.algorithms or ())
    scope = scope.narrowed(names, targets)
    with store.hold():
        problems = store.arrow(f"""SELECT suite, problem, function, dimension FROM problems WHERE {scope.on_problems}
            ORDER BY suite, function, dimension, problem""")
        hits = comparable_hits(store, scope, targets)
        imported = store.arrow(f"""
            SELECT problem, algorithm, target, ert FROM imported_ert WHERE {scope.on_cells}
                AND ({scope.has_imported} OR {one_of("algorithm", references)})""")
    keys = problems["problem"].to_pylist()
    wanted = np.array([targets[key] for key in keys], float)
    ert, cell = np.full((len(keys), len(names), wanted.shape[1]), np.nan), np.full((len(keys), len(names)), -1)
    row, column = places(imported["problem"], keys), places(imported["algorithm"], names)
    record, place = np.nonzero(wanted[row] == imported["target"].to_numpy()[:, None])
    ert[row[record], column[record], place] = imported["ert"].to_numpy()[record]

    row, column = places(hits.problems, keys)[hits.problem], places(hits.algorithms, names)[hits.algorithm]
    cell[row, column] = hits.cell
    found = Runtimes(problems, names, wanted, ert, np.repeat(cell[..., None], wanted.shape[1], axis=2), hits)
    if not len(hits.ids):
        return found
    measured = found.of_cells(hits.ert)
    is_measured = ~np.isnan(measured)
    return replace(found, ert=np.where(is_measured, measured, ert), cell=np.where(is_measured, found.cell, -1))
