"""Empirical distributions of run times, with simulated restarts."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...archive.store import Store
from ...schema.ert import HAS_ERRORS, STOPPED
from ...schema.targets import FINAL_TARGET, STANDARD_TARGETS
from ..data.hits import Hits, read_hits
from ..data.losses import complete_block
from ..data.reference import MOST_TARGETS, ErtByTarget
from .restarts import Restarts

BUDGETS = 10 ** (np.arange(12 * 25 + 1) / 25)
RUN_LENGTHS = tuple(np.geomspace(0.5, 50, 31).tolist())  # COCO's budgets per dimension for run-length-based targets
# Restarted runs per curve. The standard error of a share is below 0.5 / sqrt(this).
SAMPLES = 25_000


@dataclass(frozen=True)
class Ecdf:
    """`shares[a, b]` of all (problem, target) pairs are reached by algorithm a within `budgets[b]`.

    Budgets count evaluations per dimension where that is known, and so does `limits`: each algorithm's
    median, over problems, of its longest unsuccessful run, or NaN if it has none. `targets` is empty if they differ
    between problems. `reference` is the share of the pairs whose reference ERT is within each budget.
    """

    algorithms: list[str]
    problems: list[str]
    targets: tuple[float, ...]
    dimension: int | None
    budgets: np.ndarray
    shares: np.ndarray
    limits: np.ndarray
    is_lower_bound: np.ndarray
    reference: np.ndarray | None = None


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
    each = -(-samples // (hits.shape[1] * (problem[-1] + 1)))
    return np.minimum(
        shares_by_group(hits[order], lengths[order], problem, weights, budgets, each, seed).mean(axis=0), 1
    )


def shares_by_group(
    hits: np.ndarray,
    lengths: np.ndarray,
    group: np.ndarray,
    weights: np.ndarray,
    budgets: np.ndarray,
    each: int,
    seed: int,
) -> np.ndarray:
    """The same for each of the groups of `Restarts`, from `each` simulated runs per group and target."""
    groups, width = group[-1] + 1, len(budgets) + 1
    total = np.zeros(groups * width)
    for part in Restarts(hits, lengths, group, weights).times(each, seed):
        total += np.bincount(part.cell % groups * width + np.searchsorted(budgets, part.time), part.mass, len(total))
    return np.cumsum(total.reshape(groups, width)[:, :-1], axis=1) / hits.shape[1]


def budgets_beyond(longest: float) -> np.ndarray:
    """Those that reach about a hundred times as far as the longest run, in whole decades."""
    return BUDGETS[: 1 + 25 * int(np.ceil(np.log10(max(longest, 2)) + 1.99))]


def target_sets(store: Store, runs: str) -> list[tuple[float, ...]]:
    """The sets of targets at which a relation of runs was recorded: the standard ones first, then by use.

    The standard ones end where a run was stopped.
    """
    recorded = store.values(f"""
        SELECT targets FROM (
            SELECT list_sort(list(DISTINCT target), 'DESC') AS targets
            FROM {runs} JOIN recorded_hits USING (run_id) GROUP BY algorithm, problem)
        WHERE len(targets) <= {MOST_TARGETS} GROUP BY targets ORDER BY count(*) DESC, targets LIMIT 3""")
    (stop,) = store.values(f"SELECT max(stop_target) FROM {runs} WHERE {STOPPED} AND best_error > {FINAL_TARGET}")
    standard = tuple(target for target in STANDARD_TARGETS if target >= (stop or 0))
    has_standard = standard and store.rows(f"SELECT 1 FROM {runs} WHERE {HAS_ERRORS} LIMIT 1")
    return list(dict.fromkeys([*([standard] if has_standard else []), *map(tuple, recorded)]))


def longest_failures(hits: np.ndarray, lengths: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The length of each group's longest run that missed a target; 0 if none did."""
    longest = np.zeros(group.max() + 1)
    np.maximum.at(longest, group, lengths * np.isinf(hits).any(axis=1))
    return longest


def _limit(hits: np.ndarray, lengths: np.ndarray, problem: np.ndarray) -> float:
    longest = longest_failures(hits, lengths, problem)
    return float(np.median(longest[longest > 0])) if longest.any() else np.nan


def complete(hits: Hits) -> Hits:
    """The `complete_block` of algorithms and problems all of whose runs can say of all the targets.

    An algorithm that was stopped short anywhere is not in it: its failures alone would be left.
    """
    have = np.zeros((len(hits.algorithms), len(hits.problems)), bool)
    have[hits.algorithm, hits.problem] = ~np.isnan(hits.hits).any(axis=1)
    have[hits.algorithm[hits.is_cut.any(axis=1)]] = False
    if not have.any():
        return hits.take(np.empty(0, int))
    rows, columns = complete_block(have)
    return hits.take(rows[hits.algorithm] & columns[hits.problem])


def distributions(
    hits: Hits,
    dimension: int | None,
    *,
    reference: Mapping[str, ErtByTarget] | None = None,
    longest: float = 0,
    samples: int = SAMPLES,
    seed: int = 0,
) -> Ecdf:
    """Those of `complete` hits, all of one dimension. A target that a problem has twice counts once.

    The budgets reach far beyond the longest run, or beyond `longest` evaluations if that is more.
    """
    unit, (places, first) = dimension or 1, np.unique(hits.problem, return_index=True)
    problems, targets = [hits.problems[place] for place in places], hits.targets[first]
    is_new = np.diff(hits.targets, prepend=np.nan) != 0
    counted, share = np.where(is_new, hits.hits, np.inf), is_new[first].mean()
    budgets = budgets_beyond(hits.lengths.max(initial=longest) / unit)
    groups = np.split(np.arange(len(hits.ids)), np.flatnonzero(np.diff(hits.algorithm)) + 1)
    shares = [
        runtime_ecdf(
            counted[g],
            hits.lengths[g],
            hits.problem[g],
            budgets * unit,
            weights=hits.weights[g],
            samples=samples,
            seed=seed,
        )
        for g in groups
    ]
    held = [
        (reference or {}).get(key, {}).get(t, np.nan)
        for key, own in zip(problems, targets.tolist(), strict=True)
        for t in set(own)
    ]
    return Ecdf(
        [hits.algorithms[hits.algorithm[g[0]]] for g in groups],
        problems,
        tuple(targets[0].tolist()) if (targets == targets[0]).all() and share == 1 else (),
        dimension,
        budgets,
        np.minimum(np.array(shares) / share, 1),
        np.array([_limit(hits.hits[g], hits.lengths[g], hits.problem[g]) for g in groups]) / unit,
        np.array([hits.is_bound[g].any() for g in groups]),
        None if np.isnan(held).any() else np.searchsorted(np.sort(held), budgets * unit, "right") / len(held),
    )


def read_ecdf(
    store: os.PathLike[str], runs: str, targets: Sequence[float], dimension: int | None, *, seed: int = 0
) -> Ecdf | None:
    """The distributions of the `complete` part of a relation of runs, all of one dimension; None if there is none."""
    hits = complete(read_hits(Store(store), runs, targets))
    return distributions(hits, dimension, seed=seed) if len(hits.ids) else None
