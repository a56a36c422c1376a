"""The curves of a suite, with a row for each problem and algorithm."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
import pyarrow as pa

from ...analyses.data.hits import Hits, read_hits
from ...analyses.performance.convergence import read_convergence
from ...analyses.performance.ecdf import SAMPLES, budgets_beyond, longest_failures, shares_by_group
from ...schema import sql
from ...schema.targets import FINAL_TARGET
from ...workers import Workers
from ..names import targets_in_words
from ..subject import Subject
from .packing import Json, lists, packed

# Points of each kind of curve in the whole page. Curves get coarser to fit.
MOST_POINTS = 1_000_000
# Restarted runs for all of a suite's curves, and the fewest for one algorithm on one problem.
ALL_SAMPLES, FEWEST_SAMPLES = 3_000_000, 1000
_LEVELS = 1024  # of a share
_HITS_AT_ONCE = 2_000_000


def _usable(hits: Hits) -> Hits:
    """The runs that can say of all targets. An algorithm that was stopped short has none: failures would be left."""
    stopped = np.isin(hits.algorithm, hits.algorithm[hits.is_cut.any(axis=1)])
    return hits.take(~np.isnan(hits.hits).any(axis=1) & ~stopped)


def _distributions(hits: Hits, dimension: int, budgets: np.ndarray, each: int, seed: int) -> pa.Table:
    shares = shares_by_group(hits.hits, hits.lengths, hits.cell, hits.weights, budgets * dimension, each, seed)
    return pa.table(
        {
            "problem": pa.array(hits.problems).take(hits.problem[hits.starts]),
            "algorithm": pa.array(hits.algorithms).take(hits.algorithm[hits.starts]),
            "shares": lists(list(np.round(shares * _LEVELS) / _LEVELS)),
            "longest_failure": longest_failures(hits.hits, hits.lengths, hits.cell) / dimension,
            "is_bound": hits.total(hits.is_bound).any(axis=1),
        }
    )


def _ecdf(subject: Subject, targets: tuple[float, ...], room: float, workers: Workers) -> Iterator[Json]:
    store, runs = subject.store, subject.scope.runs
    ((count, longest),) = store.rows(f"SELECT count(*), max(evaluations / coalesce(dimension, 1)) FROM {runs}")
    budgets = budgets_beyond(longest or 1)
    budgets = budgets[:: 1 if len(subject.cells) * len(budgets) <= room else 5]
    samples = int(np.clip(ALL_SAMPLES // len(subject.cells), FEWEST_SAMPLES, SAMPLES))
    sizes = {problem.key: problem.dimension for problem in subject.problems}

    # Many runs are read in pieces: a dimension, and some of its algorithms.
    pieces = -(-count * len(targets) // _HITS_AT_ONCE)
    batches = [[dimension] for dimension in subject.dimensions] if pieces > 1 else [subject.dimensions]
    step = min(-(-pieces // len(batches)), len(subject.algorithms)) or 1

    def tasks() -> Iterator[tuple[Hits, int, np.ndarray, int, int]]:
        for batch, first in product(batches, range(step)):
            chosen = sql.where({"dimension": batch, "algorithm": subject.algorithms[first::step]})
            hits = read_hits(store, f"(FROM {runs} WHERE {chosen})", targets)
            for dimension in batch if len(hits.ids) else ():
                rows = np.array([sizes[key] == dimension for key in hits.problems])[hits.problem]
                if len((own := _usable(hits.take(rows))).ids):
                    yield own, dimension or 1, budgets, -(-samples // len(targets)), subject.seed

    if not (parts := list(workers.map(_distributions, tasks(), len(subject.dimensions) * step, "Simulating restarts"))):
        return
    reference = {}
    for problem in subject.problems:
        held = np.sort([subject.reference_ert.get(problem.key, {}).get(target, np.nan) for target in targets])
        if not np.isnan(held).any():
            reference[problem.key] = np.searchsorted(held, budgets * (problem.dimension or 1), "right") / len(held)
    yield {
        "title": targets_in_words(targets),
        "targets": len(targets),
        "budgets": budgets.tolist(),
        "curves": packed(pa.concat_tables(parts)),
        "reference": {key: shares.round(4).tolist() for key, shares in reference.items()},
    }


def runtime_distributions(subject: Subject, share: float, workers: Workers) -> list[Json]:
    """One for each set of targets. The mean of the problems' curves is the curve over those problems."""
    sets = subject.target_sets
    return [found for own in sets for found in _ecdf(subject, own, MOST_POINTS * share / len(sets), workers)]


def convergence(subject: Subject, share: float) -> Json | None:
    """The medians and, if there is room for them, the other quartiles."""
    ends = {problem.key: subject.most_evaluations(problem.dimension) for problem in subject.problems}
    found = read_convergence(subject.store, subject.scope.runs, list(ends), ends)
    cells = [(each, algorithm, curve) for each in found for algorithm, curve in each.curves.items()]
    if not cells:
        return None
    crowding = sum(len(curve.evaluations) for _, _, curve in cells) / (MOST_POINTS * share)
    step, names = math.ceil(crowding), {"median": 1} | ({"lower": 0, "upper": 2} if crowding <= 1 / 3 else {})
    kept = [slice(None) if c.sparse else slice((len(c.evaluations) - 1) % step, None, step) for _, _, c in cells]
    values = [
        np.maximum(curve.quartiles[:, points], FINAL_TARGET if each.measure == "error" else -np.inf)
        for (each, _, curve), points in zip(cells, kept, strict=True)
    ]
    table = {
        "problem": [each.problem for each, _, _ in cells],
        "algorithm": [algorithm for _, algorithm, _ in cells],
        "quantity": [each.measure for each, _, _ in cells],
        "is_sparse": [curve.sparse for _, _, curve in cells],
        "evaluations": lists([curve.evaluations[points] for (_, _, curve), points in zip(cells, kept, strict=True)]),
    } | {name: lists([quartiles[row] for quartiles in values]) for name, row in names.items()}
    # Raw values may share their first digits.
    return packed(pa.table(table), **dict.fromkeys(names, 10 if "value" in table["quantity"] else 3))
