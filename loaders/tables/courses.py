"""Signs that a table's rows follow the course of runs, rather than being runs of their own."""

import numpy as np

from .keys import Groups, group, steps


def along(runs: Groups, values: np.ndarray) -> np.ndarray:
    """The change from each row to the next of its run, in the order of the file."""
    return steps(runs, np.argsort(runs.of, kind="stable"), values)


def rising_share(runs: Groups, values: np.ndarray) -> float:
    change = along(runs, values)
    return float((change > 0).mean()) if len(change) else 0.0


def mostly_falls(change: np.ndarray) -> bool:
    """Whether results improve from row to row more steadily than separate runs are likely to."""
    falls, rises = np.count_nonzero(change < 0), np.count_nonzero(change > 0)
    return bool(len(change) >= 8 and falls >= 3 and 6 * rises <= falls)


def split_at_restarts(cells: Groups, counter: np.ndarray) -> Groups:
    """Within each cell, a run starts wherever the counter does not rise."""
    order = np.argsort(cells.of, kind="stable")
    run = np.empty(len(order), np.int64)
    run[order] = np.cumsum(np.diff(counter[order], prepend=np.inf) <= 0)
    return group(cells.of, run)


def accumulated(runs: Groups, step: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each row's sum of the counts of its run's steps so far."""
    order, sizes = np.lexsort((step, runs.of)), np.bincount(runs.of)
    total, sums = np.cumsum(np.nan_to_num(counts[order])), np.empty(len(order))
    sums[order] = total - np.repeat(np.r_[0, total][np.cumsum(sizes) - sizes], sizes)
    return sums
