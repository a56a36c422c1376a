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
    design, n = sample.design, sample.design.size
    columns = np.array([column for chosen in column_lists for column in chosen])
    result = np.empty((sample.instances if Y in columns else 1, len(column_lists)))
    values = np.vstack([design.columns, sample.y[0]])
    most = min(max(map(len, column_lists)), n.bit_length() + 2)  # no tree gets to further columns
    lists = np.empty((len(values) + 2 * most, n), np.uint32)
    lists[: design.dimension] = design.order
    _fill_entropies(
        values,
        lists,
        sample.y,
        sample.order,
        (columns % len(values)).astype(_index),
        np.cumsum([0, *map(len, column_lists)]),
        ((n - 1).bit_length() + 1) // 2,
        np.empty(values.shape, np.uint32),
        np.empty((2, most), _index),
        np.empty((2 * n, 3), np.int64),
        np.empty((2 * n, 3)),
        result,
    )
    return result


@njit(cache=True, error_model="numpy")
def _fill_entropies(
    values: np.ndarray,
    lists: np.ndarray,
    y: np.ndarray,
    y_order: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    least_depth: int,
    rank: np.ndarray,
    rows: np.ndarray,
    cells: np.ndarray,
    boxes: np.ndarray,
    result: np.ndarray,
) -> None:
    """Make each instance in turn the last column, and grow its trees.

    `lists` begins with the points in the order of each column, which `rank` inverts. Its other rows,
    `rows`, `cells` and `boxes` are room to work in.
    """
    last, n = len(values) - 1, values.shape[1]
    for instance in range(len(result)):
        for point in range(n):
            values[last, point] = y[instance, point]
            lists[last, point] = y_order[instance, point]
        for column in range(last if instance else 0, last + 1):
            for position in range(n):
                rank[_index(column), lists[_index(column), position]] = position
        for tree in range(len(starts) - 1):
            chosen = columns[starts[tree] : starts[tree + 1]]
            result[instance, tree] = _entropy(values, lists, rank, chosen, least_depth, rows, cells, boxes)


@njit(error_model="numpy")
def _entropy(
    values: np.ndarray,
    lists: np.ndarray,
    rank: np.ndarray,
    columns: np.ndarray,
    least_depth: int,
    rows: np.ndarray,
    cells: np.ndarray,
    boxes: np.ndarray,
) -> float:
    """Grow one tree, level by level.

    A cell is a row of `cells` (start, size, parent) and of `boxes` (its edges in the column that its
    parent cut, and its share of the root's volume). Each column has a list of the points, in which a
    cell is a sorted stretch, so a median is one look-up. A cut partitions that stretch of the other
    columns' lists, from the rows of `lists` named in `rows[0]` to those in `rows[1]`.
    """
    n, d = values.shape[1], len(columns)
    log_root = 0.0
    for column in columns:
        log_root += np.log(values[column, lists[column, n - 1]] - values[column, lists[column, 0]])
    for slot in range(min(d, rows.shape[1])):
        rows[0, slot], rows[1, slot] = columns[slot], len(values) + 2 * slot
    cells[0, 0], cells[0, 1], boxes[0, 2] = 0, n, 1.0
    total, depth, slot, first, count = 0.0, 0, 0, 0, 1
    while first < count:
        column = columns[slot]
        value, members = values[column], lists[rows[0, slot]]
        # Few cells get past the first tests, so with many columns they sort the next one for themselves.
        sorts = d > 2 and depth >= least_depth
        to_come = 2 if sorts else min(d, max(least_depth - depth + 1, 2))
        level, first = range(_index(first), _index(count)), count
        for cell in level:
            start, size, share = cells[cell, 0], cells[cell, 1], boxes[cell, 2]
            if not share > 0:
                continue
            if depth < d:
                low, high = value[lists[column, 0]], value[lists[column, n - 1]]
            else:
                cut = cell
                for _ in range(d - 1):
                    cut = _index(cells[cut, 2])
                low, high = boxes[cut, 0], boxes[cut, 1]
            half = size >> 1
            below, above = members[_index(start + ((size - 1) >> 1))], members[_index(start + half)]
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
            for step in range(1, to_come):
                other = _index(slot + step - (d if slot + step >= d else 0))
                target = lists[rows[1, other]]
                if sorts:
                    _sort(members, target, start, half, rank[columns[other]])
                    _sort(members, target, start + half, size - half, rank[columns[other]])
                else:
                    _partition(lists[rows[0, other]], target, start, size, rank[column], above)
        for step in range(1, to_come):
            moved = (slot + step) % d
            twins = 2 * len(values) + 4 * moved + 1  # the sum of the numbers of this column's two spare rows
            rows[0, moved], rows[1, moved] = rows[1, moved], twins - np.int64(rows[1, moved])
        depth, slot = depth + 1, (slot + 1) % d
    return total / n


@njit
def _partition(source: np.ndarray, target: np.ndarray, start: int, size: int, rank: np.ndarray, middle: int) -> None:
    """Copy a stretch in order, the points that rank below `middle` first, with no branch to mispredict."""
    left, right, pivot = _index(start), _index(start + (size >> 1)), rank[middle]
    for position in range(_index(start), _index(start + size)):
        point = source[position]
        is_left = _index(rank[point] < pivot)
        target[left if is_left else right] = point
        left += is_left
        right += _index(1) - is_left


@njit
def _sort(source: np.ndarray, target: np.ndarray, start: int, size: int, rank: np.ndarray) -> None:
    """Copy a short stretch by rank. Counting the smaller ones has no branch either."""
    for position in range(_index(start), _index(start + size)):
        place, own = _index(start), rank[source[position]]
        for other in range(_index(start), _index(start + size)):
            place += _index(rank[source[other]] < own)
        target[place] = source[position]
