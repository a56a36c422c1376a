"""Exact statistics of all Euclidean distances between points, without a distance matrix.

Points are columns of a (D, n) array. Brute force in SIMD beats a k-d tree at the usual dimensions.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import njit

from .sample import Design

_AT_ONCE = 5  # variables that one sweep over the points takes
_BLOCK = 2**15  # distances that are held at a time

# A squared distance with a point's number in its last bits is a key: the least key names the nearest
# point, in a loop that vectorises. Distances within 1e-10 of each other tie, and the lower number wins.
_NUMBER_MASK = 2**18 - 1
_NO_KEY = 2**63 - 1


class Tour(NamedTuple):
    """A greedy nearest-neighbour tour of the distinct points, from the lexicographically smallest."""

    stop_of_row: np.ndarray  # (n,): duplicates share a stop
    steps: np.ndarray  # the distances from each stop to the next
    nearest: np.ndarray  # (n,): a row of each point's nearest distinct neighbour


def tour(design: Design) -> Tour:
    """The tour. It meets every pair once, so the nearest neighbours come with it."""
    lexical = design.lexical_order
    is_new = np.append(True, np.diff(design.columns[:, lexical], axis=1).any(axis=0))
    rows = lexical[is_new]
    number_of_row = np.empty(design.size, np.intp)
    number_of_row[lexical] = np.cumsum(is_new) - 1

    # The kernel takes points from the end, so the visits come out last first.
    numbers = np.arange(len(rows))[::-1].copy()
    keys = np.full(len(rows), _NO_KEY - _NUMBER_MASK)
    scratch = np.empty(len(rows))
    _walk(
        _padded(design.columns[:, rows[numbers]]),
        numbers,
        numbers.copy(),
        keys,
        scratch,
        scratch.view(np.int64),
    )
    visits = numbers[::-1]
    stop_of_row = np.argsort(visits)[number_of_row]
    steps = between(design.columns, rows[visits[:-1]], rows[visits[1:]])
    return Tour(stop_of_row, steps, rows[keys[::-1] & _NUMBER_MASK][stop_of_row])


def between(points: np.ndarray, first: np.ndarray | int, second: np.ndarray) -> np.ndarray:
    """The distances from the points numbered `first` to those numbered `second`."""
    return np.sqrt(sum((variable[first] - variable[second]) ** 2 for variable in points))


def nearest_among_first(points: np.ndarray, queries: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each point numbered in `queries`, the nearest of the first `counts` (at least one) points."""
    nearest, scratch = np.empty_like(queries), np.empty(points.shape[1])
    _search(_padded(points), queries, counts, nearest, scratch, scratch.view(np.int64))
    return nearest


def mean_and_median(points: np.ndarray) -> tuple[float, float]:
    """The mean and the median distance over all pairs of at least two points.

    Random pairs bracket the median, so one pass need keep only the distances inside. If the bracket
    misses, a wider one is tried: chance decides the time taken, never the result.
    """
    n = points.shape[1]
    pairs = n * (n - 1) // 2
    middle = np.array([(pairs - 1) // 2, pairs // 2])
    for low, high in _brackets(points, pairs):
        total, below_low, at_low, within, kept = 0.0, 0, 0, 0, []
        for block in _all_distances(points):
            total += block.sum()
            reaches_low = block >= low
            inside = block[reaches_low & (block <= high)]
            below_low += len(block) - int(np.count_nonzero(reaches_low))
            at_low += int(np.count_nonzero(inside == low))  # a grid has too many equal distances to keep
            within += len(inside)
            kept.append(inside[(inside > low) & (inside < high)])
        if below_low <= middle[0] and middle[1] < below_low + within:
            break
    interior = np.concatenate([[low], *kept, [high]])
    ranks = np.clip(middle - below_low - at_low + 1, 0, len(interior) - 1)
    interior.partition(ranks[0])
    return total / pairs, (interior[ranks[0]] + interior[ranks[1] :].min()) / 2


def _brackets(points: np.ndarray, pairs: int) -> Iterator[tuple[float, float]]:
    if pairs > _BLOCK:
        n, count = points.shape[1], int(pairs ** (2 / 3))
        rng = np.random.default_rng(0)
        drawn = np.empty(count)
        for part in np.array_split(drawn, count // _BLOCK + 1):
            first = rng.integers(n, size=len(part))
            part[:] = between(points, first, (first + rng.integers(1, n, size=len(part))) % n)
        drawn.sort()
        margin = int(1.5 * count**0.5)  # three standard deviations of the median's rank
        while margin < count // 2:
            yield drawn[count // 2 - margin], drawn[count // 2 + margin]
            margin *= 3
    yield -1.0, np.inf


def _all_distances(points: np.ndarray) -> Iterator[np.ndarray]:
    """Blocks that hold each pair's distance once. Each block overwrites the last."""
    padded, n = _padded(points), points.shape[1]
    block, point = np.empty(max(_BLOCK, n)), 1
    while point < n:
        point, size = _fill_block(padded, point, block)
        yield block[:size]


def _padded(points: np.ndarray) -> np.ndarray:
    padded = np.zeros((len(points) + -len(points) % _AT_ONCE, points.shape[1]))
    padded[: len(points)] = points
    return padded


@njit
def _squared_distances(points: np.ndarray, point: int, out: np.ndarray) -> None:
    """Fill `out` with the squared distances from `point` to the first points."""
    for other in range(len(out)):
        out[other] = 0.0
    for first in range(0, len(points), _AT_ONCE):
        a, b, c, d, e = (
            points[first],
            points[first + 1],
            points[first + 2],
            points[first + 3],
            points[first + 4],
        )
        pa, pb, pc, pd, pe = a[point], b[point], c[point], d[point], e[point]
        for i in range(len(out)):
            da, db, dc, dd, de = a[i] - pa, b[i] - pb, c[i] - pc, d[i] - pd, e[i] - pe
            out[i] += da * da + db * db + dc * dc + dd * dd + de * de


@njit
def _rounded(bits: int) -> int:
    """A squared distance's bits, rounded to make room for a point's number."""
    return (bits + _NUMBER_MASK // 2) & ~_NUMBER_MASK


@njit(cache=True)
def _fill_block(points: np.ndarray, point: int, block: np.ndarray) -> tuple[int, int]:
    """List the distances from `point` onwards to earlier points. Returns the next point and the count."""
    size = 0
    while point < points.shape[1] and size + point <= len(block):
        _squared_distances(points, point, block[size : size + point])
        size += point
        point += 1
    for position in range(size):
        block[position] = np.sqrt(block[position])
    return point, size


@njit(cache=True)
def _walk(
    points: np.ndarray,
    numbers: np.ndarray,
    places: np.ndarray,
    keys: np.ndarray,
    squares: np.ndarray,
    bits: np.ndarray,
) -> None:
    """From the last point, swap the nearest unvisited one to the end of the unvisited, again and again.

    `places` inverts `numbers`, `keys` gets each point's nearest neighbour, and `bits` views `squares`.
    """
    for here in range(len(numbers) - 1, 0, -1):
        _squared_distances(points, here, squares[:here])
        least, own_number = _NO_KEY, numbers[here]
        for other in range(here):
            distance = _rounded(bits[other])
            least = min(least, distance | numbers[other])
            keys[other] = min(keys[other], distance | own_number)
        keys[here] = min(keys[here], least)
        chosen, end = places[least & _NUMBER_MASK], here - 1
        places[numbers[end]] = chosen
        numbers[chosen], numbers[end] = numbers[end], numbers[chosen]
        keys[chosen], keys[end] = keys[end], keys[chosen]
        for row in range(len(points)):
            points[row, chosen], points[row, end] = points[row, end], points[row, chosen]


@njit(cache=True)
def _search(
    points: np.ndarray,
    queries: np.ndarray,
    counts: np.ndarray,
    nearest: np.ndarray,
    squares: np.ndarray,
    bits: np.ndarray,
) -> None:
    for query in range(len(queries)):
        _squared_distances(points, queries[query], squares[: counts[query]])
        least = _NO_KEY
        for other in range(counts[query]):
            least = min(least, _rounded(bits[other]) | other)
        nearest[query] = least & _NUMBER_MASK
