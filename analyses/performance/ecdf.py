"""Empirical distributions of run times, with simulated restarts."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ...archive.store import Store
from ...schema import sql
from ...schema.ert import STOPPED, counted, standard_trials, trials_at, weighted
from ...schema.targets import FINAL_TARGET, STANDARD_TARGETS
from ..data.losses import complete_block

BUDGETS = 10 ** (np.arange(12 * 25 + 1) / 25)
MAX_TARGETS = 200
# Restarted runs per curve. The standard error of a share is below 0.5 / sqrt(this).
SAMPLES = 25_000
_DRAWS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Ecdf:
    """`shares[a, b]` of all (problem, target) pairs are reached by algorithm a within `budgets[b]`.

    Budgets count evaluations per dimension where that is known, and so does `limits`: each algorithm's
    median, over problems, of its longest unsuccessful run, or NaN if it has none.
    """

    algorithms: list[str]
    problems: list[str]
    targets: tuple[float, ...]
    dimension: int | None
    budgets: np.ndarray
    shares: np.ndarray
    limits: np.ndarray
    is_lower_bound: np.ndarray


class _Urn:
    """Weighted draws from the values of a given cell. `cell` is sorted."""

    def __init__(self, cell: np.ndarray, values: np.ndarray, weights: np.ndarray, cells: int) -> None:
        self.values, self.edges = values, np.r_[0, np.cumsum(weights)]
        self.first = np.searchsorted(cell, np.arange(cells + 1))
        self.start, self.mass = self.edges[self.first[:-1]], np.diff(self.edges[self.first])

    def draw(self, cell: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        drawn = np.searchsorted(self.edges, self.start[cell] + self.mass[cell] * rng.random(len(cell)), "right")
        return self.values[np.minimum(drawn, self.first[cell + 1]) - 1]


def runtime_ecdf(
    hits: np.ndarray,
    lengths: np.ndarray,
    problem: np.ndarray,
    budgets: np.ndarray,
    *,
    weights: np.ndarray | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
) -> np.ndarray:
    """The share of (problem, target) pairs that a restarted algorithm reaches within each of the rising `budgets`.

    `hits[r, t]` is the evaluation at which run r reached target t, infinite if it never did. A restarted
    run draws runs of one problem with replacement, in proportion to `weights`, until one hits the target;
    its run time is that hit plus the `lengths` of the failures before it. Problems count equally. Success
    at the first draw is counted exactly, and only the rest is simulated.

    >>> runtime_ecdf(np.array([[10.0], [np.inf]]), np.array([10, 100]), np.zeros(2), np.array([9, 10, 1e6])).round(9)
    array([0. , 0.5, 1. ])
    """
    order = np.argsort(problem, kind="stable")
    problem = np.unique(problem[order], return_inverse=True)[1]
    weights = np.ones(len(order)) if weights is None else weights[order]
    problems, targets = problem[-1] + 1, hits.shape[1]
    cells = problems * targets
    cell = (np.arange(targets)[:, None] * problems + problem).ravel()
    weight = np.tile(weights / np.bincount(problem, weights)[problem], targets)
    spent = hits[order].T.ravel()
    won = np.isfinite(spent)
    winners = _Urn(cell[won], spent[won], weight[won], cells)
    lost = ~won & (winners.mass > 0)[cell]
    losers = _Urn(cell[lost], np.tile(lengths[order], targets)[lost], weight[lost], cells)

    def histogram(times: np.ndarray, masses: np.ndarray) -> np.ndarray:
        return np.bincount(np.searchsorted(budgets, times), masses, len(budgets) + 1)

    total = histogram(winners.values, weight[won]).astype(float)
    rng, each = np.random.default_rng(seed), -(-samples // cells)
    mixed = np.repeat(np.flatnonzero(losers.mass > 0), each)
    # The number of failures is geometric; one draw from each stratum of its distribution lessens the noise.
    strata = (np.arange(len(mixed)) % each + 1 - rng.random(len(mixed))) / each
    failures = 1 + (np.log(strata) / np.log(losers.mass[mixed])).astype(np.int64)
    for part in np.array_split(np.arange(len(mixed)), 1 + failures.sum() // _DRAWS_AT_ONCE):
        sample = np.repeat(np.arange(len(part)), failures[part])
        wasted = np.bincount(sample, losers.draw(mixed[part][sample], rng), len(part))
        total += histogram(wasted + winners.draw(mixed[part], rng), losers.mass[mixed[part]] / each)
    return np.minimum(np.cumsum(total[:-1]) / cells, 1)


def _with_errors(runs: str) -> str:
    """The runs whose hits of all standard targets are in `run_index`."""
    first = sql.literal(STANDARD_TARGETS[0])
    return f"(SELECT * FROM ({standard_trials(runs)}) WHERE target = {first} AND resolution != 'target')"


def target_sets(store: Store, runs: str) -> list[tuple[float, ...]]:
    """The sets of targets at which a relation of runs was recorded: the standard ones first, then by use.

    The standard ones end where a run was stopped.
    """
    recorded = store.values(f"""
        SELECT targets FROM (
            SELECT list_sort(list(DISTINCT target), 'DESC') AS targets
            FROM {runs} JOIN recorded_hits USING (run_id) GROUP BY algorithm, problem)
        WHERE len(targets) <= {MAX_TARGETS} GROUP BY targets ORDER BY count(*) DESC, targets LIMIT 3""")
    (stop,) = store.values(f"SELECT max(stop_target) FROM {runs} WHERE {STOPPED} AND best_error > {FINAL_TARGET}")
    standard = tuple(target for target in STANDARD_TARGETS if target >= (stop or 0))
    has_standard = standard and store.rows(f"SELECT 1 FROM {_with_errors(runs)} LIMIT 1")
    return list(dict.fromkeys([*([standard] if has_standard else []), *map(tuple, recorded)]))


def _read_hits(store: Store, runs: str, ids: np.ndarray, targets: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Hits of the runs `ids`, NaN where they were not recorded, and which runs' hits are upper bounds."""
    hits, loose = np.full((len(ids), len(targets)), np.nan), np.zeros(len(ids), bool)
    by_id = np.argsort(ids)
    if targets == STANDARD_TARGETS[: len(targets)]:
        indexed = store.arrow(f"SELECT run_id, hits, loose FROM {_with_errors(runs)} JOIN run_index USING (run_id)")
        rows = by_id[np.searchsorted(ids[by_id], indexed["run_id"].to_numpy())]
        lists = pc.list_slice(indexed["hits"], 0, len(targets))
        counts = pc.list_value_length(lists).to_numpy()
        known = np.full((len(rows), len(targets)), np.inf)
        known[np.arange(len(targets)) < counts[:, None]] = pc.list_flatten(lists).to_numpy()
        hits[rows], loose[rows] = known, indexed["loose"].to_numpy() & (counts > 0)
        trials = f"SELECT *, false AS loose FROM {runs} JOIN recorded_hits USING (run_id)"
    else:
        trials = " UNION ALL ".join(f"({trials_at(runs, sql.literal(target))})" for target in targets)
    found = store.arrow(f"""
        SELECT run_id, list_position([{", ".join(map(sql.literal, targets))}], target) - 1 AS place,
            coalesce(hit::DOUBLE, 'inf') AS hit, loose AND hit IS NOT NULL AS loose
        FROM ({trials}) WHERE {sql.one_of("target", targets)}""")
    rows = by_id[np.searchsorted(ids[by_id], found["run_id"].to_numpy())]
    hits[rows, found["place"].to_numpy()] = found["hit"].to_numpy()
    loose[rows[found["loose"].to_numpy()]] = True
    return hits, loose


def _limit(hits: np.ndarray, lengths: np.ndarray, problem: np.ndarray) -> float:
    longest = np.zeros(problem.max() + 1)
    np.maximum.at(longest, problem, lengths * np.isinf(hits).any(axis=1))
    return float(np.median(longest[longest > 0])) if longest.any() else np.nan


def read_ecdf(
    store: os.PathLike[str], runs: str, targets: Sequence[float], dimension: int | None, *, seed: int = 0
) -> Ecdf | None:
    """The distributions of a relation of runs, all of one dimension; None if they support none.

    It keeps the `complete_block` of algorithms and problems all of whose runs recorded all the targets.
    """
    store, runs, targets = Store(store), counted(runs), tuple(targets)
    with store.hold():
        table = store.arrow(f"""
            SELECT run_id, algorithm, problem, coalesce(evaluations, 0)::DOUBLE AS length, weight::DOUBLE AS weight,
                bool_or({STOPPED} AND best_error > {sql.literal(min(targets))}) OVER (PARTITION BY algorithm)
                    OR bool_and(status = 'failed') OVER (PARTITION BY algorithm, problem) AS cannot_say
            FROM {weighted(runs)} ORDER BY algorithm, function, problem, instance, run_id""")
        if not len(table):
            return None
        hits, loose = _read_hits(store, runs, table["run_id"].to_numpy(), targets)
    coded = [table[name].combine_chunks().dictionary_encode() for name in ("algorithm", "problem")]
    (algorithm, problem), (names, keys) = [c.indices.to_numpy() for c in coded], [c.dictionary for c in coded]
    have = np.zeros((len(names), len(keys)), bool)
    unknown = np.isnan(hits).any(axis=1) | table["cannot_say"].to_numpy()
    have[algorithm, problem] = True
    have[algorithm[unknown], problem[unknown]] = False
    if not have.any():
        return None
    rows, columns = complete_block(have)
    kept = np.flatnonzero(rows[algorithm] & columns[problem])
    groups = np.split(kept, np.flatnonzero(np.diff(algorithm[kept])) + 1)
    lengths, weights, unit = table["length"].to_numpy(), table["weight"].to_numpy(), dimension or 1
    budgets = BUDGETS[: 1 + 25 * int(np.ceil(np.log10(max(lengths[kept].max() / unit, 2)) + 1.99))]
    shares = [
        runtime_ecdf(hits[g], lengths[g], problem[g], budgets * unit, weights=weights[g], seed=seed) for g in groups
    ]
    return Ecdf(
        names.filter(rows).to_pylist(),
        keys.filter(columns).to_pylist(),
        targets,
        dimension,
        budgets,
        np.array(shares),
        np.array([_limit(hits[g], lengths[g], problem[g]) for g in groups]) / unit,
        np.array([loose[g].any() for g in groups]),
    )
