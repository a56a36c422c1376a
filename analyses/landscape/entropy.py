"""The k-d partition estimator of differential entropy (Stowell and Plumbley 2009), on presorted columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

from .sample import Sample

Y = -1  # names the column of y, beside the variables 0 to D - 1

# The kernels index with unsigned integers, which spares them Numba's test for negative indices.
_index: Any = np.uint64


def entropies(sample: Sample, column_lists: Sequence[Sequence[int]]) -> np.ndarray:
    """(instances, lists): the entropy K, in nats, of each list of columns.

    The root box is each column's range. A cell of m points at depth t looks at column t mod d, with
    edges lo and hi and median med. It is a leaf if m = 1, or if t >= ceil(log2(n) / 2) and
    |sqrt(m) (2 med - lo - hi) / (hi - lo)| < 1.96. Otherwise it is cut at med, and the floor(m / 2)
    smallest points go left; equal values go by row. K sums (m / n) ln(volume n / m) over the leaves
    that have a volume. Where no list holds `Y`, the result has a single row.
    """
    design = sample.design
    starts = np.cumsum([0, *map(len, column_lists)])
    columns = np.concatenate(column_lists)
    instances = sample.instances if Y in columns else 1
    result = np.empty((instances, len(column_lists)))
    values = np.vstack([design.columns, sample.y[0]])
    order = np.vstack([design.order, sample.order[0]])
    n = design.size
    _fill_entropies(
        values,
        order,
        sample.y,
        sample.order,
        (columns % len(values)).astype(_index),
        starts,
        int(np.ceil(np.log2(n) / 2)),
        np.empty_like(order),
        np.empty((4, n), np.uint32),
        np.empty((2 * n, 3), np.int64),
        np.empty((2 * n, 3)),
        result,
    )
    return result


@njit(cache=True, error_model="numpy", _nrt=False)
def _fill_entropies(
    values: np.ndarray,
    order: np.ndarray,
    y: np.ndarray,
    y_order: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    least_depth: int,
    rank: np.ndarray,
    lists: np.ndarray,
    cells: np.ndarray,
    boxes: np.ndarray,
    result: np.ndarray,
) -> None:
    """Put each instance in turn in the last row of `values`, `order` and `rank`, and grow its trees."""
    last, n = len(values) - 1, values.shape[1]
    for instance in range(len(result)):
        for point in range(n):
            values[last, point] = y[instance, point]
            order[last, point] = y_order[instance, point]
        for column in range(last if instance else 0, last + 1):
            for position in range(n):
                rank[_index(column), order[_index(column), position]] = position
        for tree in range(len(starts) - 1):
            chosen = columns[starts[tree] : starts[tree + 1]]
            result[instance, tree] = _entropy(values, order, rank, chosen, least_depth, lists, cells, boxes)


@njit(error_model="numpy", _nrt=False)
def _entropy(
    values: np.ndarray,
    order: np.ndarray,
    rank: np.ndarray,
    columns: np.ndarray,
    least_depth: int,
    lists: np.ndarray,
    cells: np.ndarray,
    boxes: np.ndarray,
) -> float:
    """Grow one tree, level by level.

    A cell is a row of `cells` (start, size, parent) and of `boxes` (its edges in the column that its
    parent cut, and its share of the root's volume). Its points are a stretch of a list that is sorted,
    within each cell, by the level's column, so a median is one look-up. One column needs no list but
    its order. Two columns keep a list each, of ranks in the other column, and a cut partitions the
    other's list into the next of four rows. More columns label each point with its cell's start,
    and regroup at every level.
    """
    n, d = values.shape[1], len(columns)
    log_root = 0.0
    for column in columns:
        log_root += np.log(values[column, order[column, n - 1]] - values[column, order[column, 0]])
    if d == 2:
        _gather(rank[columns[1]], order[columns[0]], lists[0])
        _gather(rank[columns[0]], order[columns[1]], lists[3])
    elif d > 2:
        for point in range(n):
            lists[1, point] = 0
    cells[0, 0], cells[0, 1], boxes[0, 2] = 0, n, 1.0
    total, depth, first, count = 0.0, 0, 0, 1
    while first < count:
        column, other = columns[depth % d], columns[(depth + 1) % d]
        value, by_value = values[column], order[column]
        members = by_value if d == 1 else lists[depth % 4 if d == 2 else 0]
        if d > 2:
            _regroup(by_value, lists[1], lists[2], members)
        level, first = range(_index(first), _index(count)), count
        for cell in level:
            start, size, share = cells[cell, 0], cells[cell, 1], boxes[cell, 2]
            if share == 0:
                continue
            if depth < d:
                low, high = value[by_value[0]], value[by_value[n - 1]]
            else:
                cut = cell
                for _ in range(d - 1):
                    cut = _index(cells[cut, 2])
                low, high = boxes[cut, 0], boxes[cut, 1]
            half = size >> 1
            below, above = members[_index(start + ((size - 1) >> 1))], members[_index(start + half)]
            if d == 2:
                below, above = order[other, below], order[other, above]
            median = value[below] + (value[above] - value[below]) / 2
            left, right = (median - low) / (high - low), (high - median) / (high - low)
            if size == 1 or (depth >= least_depth and size * (left - right) ** 2 < 1.96**2):
                total += size * (np.log(share * n / size) + log_root)
                continue
            for side in range(2):
                child = _index(count + side)
                cells[child, 0], cells[child, 1] = (start + half, size - half) if side else (start, half)
                cells[child, 2] = cell
                boxes[child, 0], boxes[child, 1] = (median, high) if side else (low, median)
                boxes[child, 2] = share * (right if side else left)
            count += 2
            if d == 2:
                _partition(lists[(depth + 3) % 4], lists[(depth + 1) % 4], start, size, rank[column, above])
            elif d > 2:
                for position in range(_index(start + half), _index(start + size)):
                    lists[1, members[position]] = start + half
        depth += 1
    return total / n


@njit(_nrt=False)
def _gather(source: np.ndarray, indices: np.ndarray, target: np.ndarray) -> None:
    for position in range(len(indices)):
        target[position] = source[indices[position]]


@njit(_nrt=False)
def _partition(source: np.ndarray, target: np.ndarray, start: int, size: int, pivot: int) -> None:
    """Copy a stretch in order, the half below `pivot` first. It has no branch, as none could be predicted."""
    left, right = _index(start), _index(start + (size >> 1))
    for position in range(_index(start), _index(start + size)):
        entry = source[position]
        is_left = _index(entry < pivot)
        target[left if is_left else right] = entry
        left += is_left
        right += _index(1) - is_left


@njit(_nrt=False)
def _regroup(by_value: np.ndarray, labels: np.ndarray, cursors: np.ndarray, members: np.ndarray) -> None:
    """A counting sort of the points by cell, which keeps them in order within each."""
    for position in range(len(cursors)):
        cursors[position] = position
    for position in range(len(by_value)):
        point = by_value[position]
        label = labels[point]
        place = cursors[label]
        members[place] = point
        cursors[label] = place + 1
