"""The feature space in which suites are chosen: scaled vectors and the cosine between them."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from ...errors import KodkodError
from ..data.ranks import average_ranks

MAX_INSTANCES = 25_000
# Relative differences below this are rounding error, which scaling must not blow up into a signal.
NOISE = 1e-12
BLOCK_CELLS = 1 << 21


def centred_ranks(features: np.ndarray) -> np.ndarray:
    """Replace each column by its ranks, spread over (-1/2, 1/2)."""
    count = len(features)
    return (average_ranks(features.T, NOISE).T - (count + 1) / 2) / count


def zscores(features: np.ndarray) -> np.ndarray:
    """Give each column mean 0 and standard deviation 1; a constant column becomes 0."""
    largest = np.abs(features).max(axis=0)
    bounded = features / np.where(largest > 0, largest, 1)
    spread = bounded.std(axis=0)
    return (bounded - bounded.mean(axis=0)) / np.where(spread > NOISE, spread, np.inf)


SCALINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "rank": centred_ranks,
    "zscore": zscores,
    "none": np.asarray,
}


def directions(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to length 1. A zero row stays zero, and so has similarity 0 with every other."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    bounded = vectors / np.where(largest > 0, largest, 1)
    return bounded / np.maximum(np.linalg.norm(bounded, axis=-1, keepdims=True), 1)


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    """Cut `rows` rows into slices small enough for temporary arrays to stay small."""
    step = max(1, BLOCK_CELLS // max(width, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


class Space:
    """Instances as scaled feature vectors. Their distance is 1 - cosine similarity.

    `features` has one row per instance and no missing value.

    >>> Space(np.array([[1.0, 0.0], [2.0, 0.0], [0.0, 1.0]]), "none").edges(0.9).tolist()
    [[0, 1]]
    """

    def __init__(self, features: np.ndarray, scaling: str = "rank") -> None:
        features = np.asarray(features, dtype=float)
        _check(features, scaling)
        self.scaling = scaling
        self.vectors = SCALINGS[scaling](features)
        self.directions = directions(self.vectors)

    def __len__(self) -> int:
        return len(self.vectors)

    @cached_property
    def distances(self) -> np.ndarray:
        """All pairwise distances. Single precision halves the memory, and keeps seven digits near 0 too."""
        count = len(self)
        distances = np.empty((count, count), dtype=np.float32)
        for rows in row_blocks(count, count):
            block = self.directions[rows] @ self.directions[rows.start :].T
            np.subtract(1, block, out=block)
            block[block < NOISE] = 0
            distances[rows, rows.start :] = block
            distances[rows.start :, rows] = distances[rows, rows.start :].T
        np.fill_diagonal(distances, 0)
        return distances

    def similar(self, rows: int | slice | np.ndarray, threshold: float) -> np.ndarray:
        """Mark the instances whose similarity with each of `rows` exceeds `threshold`, itself included."""
        marks = self.distances[rows] < np.float32(1 - threshold)
        if threshold >= 1:
            marks |= np.equal.outer(np.arange(len(self))[rows], np.arange(len(self)))
        return marks

    def degrees(self, threshold: float) -> np.ndarray:
        """Each instance's number of neighbours in the similarity graph."""
        blocks = row_blocks(len(self), len(self))
        return np.concatenate([self.similar(rows, threshold).sum(axis=1, dtype=np.int32) - 1 for rows in blocks])

    def edge_count(self, threshold: float) -> int:
        """The number of edges in the similarity graph."""
        return int(self.degrees(threshold).sum()) // 2

    def edges(self, threshold: float) -> np.ndarray:
        """The similarity graph's edges, as rows (i, j) with i < j."""
        return np.argwhere(np.triu(self.similar(slice(None), threshold), 1))

    def components(self, threshold: float) -> np.ndarray:
        """Each instance's connected component in the similarity graph, numbered from 1, largest first."""
        labels = np.full(len(self), -1)
        for start in range(len(self)):
            if labels[start] >= 0:
                continue
            labels[start] = start
            waiting = [start]
            while waiting:
                reached = np.flatnonzero(self.similar(waiting.pop(), threshold) & (labels < 0))
                labels[reached] = start
                waiting.extend(reached.tolist())
        return numbered_by_size(labels)

    def nearest(self, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each instance, the nearest of `members` and the similarity with it."""
        nearest, gaps = np.full(len(self), members[0]), self.distances[members[0]].copy()
        for member in members[1:]:
            nearest[self.distances[member] < gaps] = member
            np.minimum(gaps, self.distances[member], out=gaps)
        nearest[members] = members
        return nearest, 1 - gaps.astype(float)


def numbered_by_size(labels: np.ndarray) -> np.ndarray:
    """Renumber groups from 1: largest first, then in order of appearance."""
    _, first, group, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort((first, -sizes)))[group] + 1


def _check(features: np.ndarray, scaling: str) -> None:
    if scaling not in SCALINGS:
        raise KodkodError(f"There is no scaling {scaling!r}. Choose from {', '.join(SCALINGS)}.")
    if features.ndim != 2 or min(features.shape) < 2:
        raise KodkodError(
            "Choosing a suite needs at least 2 instances and 2 features that all of them have, "
            f"not a table of shape {features.shape}. Widen the filters, or compute more features."
        )
    if len(features) > MAX_INSTANCES:
        raise KodkodError(
            f"{len(features):,} instances are more than the {MAX_INSTANCES:,} that a suite can be chosen "
            "from. Narrow them with --suite, --functions, --dimensions or --instances."
        )
    if not np.isfinite(features).all():
        raise KodkodError("Some features are missing or infinite. Drop those columns first.")
