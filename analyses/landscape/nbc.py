"""Nearest-better clustering: nearest neighbours against nearest better points (Kerschke et al. 2015)."""

import numpy as np

from .distances import between, nearest_among_first, tour
from .sample import Sample
from .sheet import Group, Reason, Sheet

_NAMES = (
    "nbc.nn_nb.sd_ratio",
    "nbc.nn_nb.mean_ratio",
    "nbc.nn_nb.cor",
    "nbc.dist_ratio.coeff_var",
    "nbc.nb_fitness.cor",
)


def _fill(sample: Sample, sheet: Sheet) -> None:
    design = sample.design
    path = design.shared(tour)
    if len(path.steps) + 1 < design.size:  # a duplicate would be its own nearest neighbour
        sheet.undefined(_NAMES, Reason.DUPLICATES)
        return
    rows = np.arange(design.size)
    near = between(design.columns, rows, path.nearest)
    for instance in range(sample.instances):
        links = _nearest_better(sample, instance, path.nearest)
        better = np.where(links < 0, near, between(design.columns, rows, links))
        in_degrees = np.bincount(links[links >= 0], minlength=design.size)
        ratios = near / better
        values = (
            near.std() / better.std() if _varies(better) else Reason.EQUAL_DISTANCES,
            near.mean() / better.mean(),
            _correlation(near, better),
            ratios.std(ddof=1) / ratios.mean(),
            _correlation(in_degrees, sample.centred[instance]),
        )
        sheet.put(instance, dict(zip(_NAMES, values, strict=True)))


def _nearest_better(sample: Sample, instance: int, nearest: np.ndarray) -> np.ndarray:
    """The row of each point's nearest strictly better point, or -1."""
    y, ranked, lexical = sample.given[instance], sample.ranked[instance], sample.design.lexical_order
    order = lexical[np.argsort(y[lexical], kind="stable")]
    links = np.where(y[nearest] < y, nearest, -1)
    better_counts = np.searchsorted(ranked, ranked)
    open_ranks = np.flatnonzero((links[order] < 0) & (better_counts > 0))
    found = nearest_among_first(sample.design.columns[:, order], open_ranks, better_counts[open_ranks])
    links[order[open_ranks]] = order[found]
    best = order[better_counts == 0]
    if len(best) > 1:
        links[best] = [_distant_equal(sample.design.columns, row, order, len(best)) for row in best]
    return links


def _distant_equal(points: np.ndarray, row: int, order: np.ndarray, tied: int) -> int:
    """The nearest of the first `tied` in `order` beyond the ceil(0.05 n) - 1 nearest to `row`, or -1."""
    distances = between(points, row, order)
    skipped = -(-len(order) // 20)  # with the point itself
    reach = np.partition(distances, skipped - 1)[skipped - 1] * (1 + 1e-10)
    beyond = np.where(distances[:tied] > reach, distances[:tied], np.inf)
    return order[np.argmax(beyond <= beyond.min() * (1 + 1e-10))] if beyond.min() < np.inf else -1


def _varies(values: np.ndarray) -> bool:
    return np.ptp(values) > 1e-9 * values.max()


def _correlation(first: np.ndarray, second: np.ndarray) -> float | Reason:
    if not (_varies(first) and _varies(second)):
        return Reason.EQUAL_DISTANCES
    first, second = first - first.mean(), second - second.mean()
    return first @ second / np.sqrt((first @ first) * (second @ second))


GROUP = Group(_NAMES, _fill, uses_distances=True)
