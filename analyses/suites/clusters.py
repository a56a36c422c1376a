"""One instance from each cluster of the feature space."""

import math

import numpy as np

from ...errors import KodkodError
from .choice import Choice, Suite
from .space import Space, directions, numbered_by_size, row_blocks

name = "clusters"
CENTROIDS = {"mean": np.mean, "median": np.median}
# The silhouette picks among this many cluster counts, from the minimum upwards.
CANDIDATES = 21


def linkage(unit_vectors: np.ndarray) -> np.ndarray:
    """The complete-linkage tree under cosine distance, in SciPy's format."""
    from scipy.cluster import hierarchy

    count = len(unit_vectors)
    condensed = np.empty(count * (count - 1) // 2)
    filled = 0
    for rows in row_blocks(count, count):
        block = 1 - unit_vectors[rows] @ unit_vectors[rows.start :].T
        for offset, row in enumerate(block, start=1):
            condensed[filled : filled + len(row) - offset] = row[offset:]
            filled += len(row) - offset
    # Rounded, so that equal distances merge in the same order on every machine.
    np.maximum(condensed.round(13, out=condensed), 0, out=condensed)
    return hierarchy.linkage(condensed, "complete")


def cut(tree: np.ndarray, clusters: int) -> np.ndarray:
    """Label each instance with one of exactly `clusters` clusters, numbered from 1, largest first."""
    count = len(tree) + 1
    root = np.arange(2 * count - 1)
    for merge in reversed(range(count - clusters)):
        root[tree[merge, :2].astype(int)] = root[count + merge]
    return numbered_by_size(root[:count])


def silhouette(unit_vectors: np.ndarray, labels: np.ndarray) -> float:
    """The mean silhouette under cosine distance, for labels 1..k; a cluster of one scores 0.

    The mean cosine with a cluster's members is the dot product with their mean, so no pair is visited.
    """
    own, rows = labels - 1, np.arange(len(labels))
    sizes = np.bincount(own)
    sums = np.zeros((len(sizes), unit_vectors.shape[1]))
    np.add.at(sums, own, unit_vectors)
    totals = sizes - unit_vectors @ sums.T
    to_itself = 1 - (unit_vectors**2).sum(axis=1)
    inside = np.maximum(totals[rows, own] - to_itself, 0) / np.maximum(sizes[own] - 1, 1)
    totals[rows, own] = np.inf
    outside = np.maximum((totals / sizes).min(axis=1), 0)
    widest = np.maximum(inside, outside)
    scored = (sizes[own] > 1) & (widest > 1e-14)
    return float(((outside - inside)[scored] / widest[scored]).sum() / len(labels))


def partition(unit_vectors: np.ndarray, clusters: int | None, minimum: int) -> tuple[np.ndarray, dict[int, float]]:
    """Cut into `clusters` clusters, or into the count from `minimum` up that has the best silhouette."""
    count = len(unit_vectors)
    least = clusters or minimum
    if least > count:
        raise KodkodError(
            f"{count} instances cannot form {least} clusters. "
            "Ask for fewer with --size, --clusters, --min-clusters or --split."
        )
    tree = linkage(unit_vectors)
    counts = [clusters] if clusters else range(least, min(least + CANDIDATES, count + 1))
    scores = {k: silhouette(unit_vectors, cut(tree, k)) for k in counts if k > 1}
    return cut(tree, max(scores, key=lambda k: round(scores[k], 12), default=1)), scores


def split_largest(unit_vectors: np.ndarray, labels: np.ndarray, parts: int | None, minimum: int) -> np.ndarray:
    """Cluster the members of the largest cluster again, as `partition` does."""
    inside = labels == 1
    if inside.sum() < max(parts or 2, 2):
        raise KodkodError(
            f"The largest cluster has {inside.sum()} instances, too few to split into {parts or 2}. "
            "Lower --split, or leave it out."
        )
    refined = labels.copy()
    refined[inside] = labels.max() + partition(unit_vectors[inside], parts, min(minimum, inside.sum()))[0]
    return numbered_by_size(refined)


def by_centrality(space: Space, members: np.ndarray, centroid: str) -> np.ndarray:
    """Order a cluster's members by falling similarity with its centroid."""
    centre = directions(CENTROIDS[centroid](space.vectors[members], axis=0))  # type: ignore[operator]
    return members[np.argsort(-(space.directions[members] @ centre).round(13), kind="stable")]


def choose(
    space: Space,
    *,
    size: int | None = None,
    clusters: int | None = None,
    min_clusters: int = 10,
    split: int | str | None = None,
    centroid: str = "mean",
    nearest: float | None = None,
    repeats: int = 1,
    seed: int = 0,
) -> Choice:
    """Cluster the instances, and take from each cluster the one nearest its centroid.

    There are `clusters` clusters, or as many as the silhouette prefers from `min_clusters` up. `split`
    cuts the largest into that many again ("auto": by silhouette). `size` fixes the final count instead.
    With `nearest`, each of `repeats` suites draws from that percentage of each cluster nearest the centroid.
    """
    parts = None if split in (None, "auto") else int(split)  # type: ignore[arg-type]
    if size is not None:
        if split == "auto" or (parts or 1) > size:
            raise KodkodError("With --size, --split must be a number, and no greater than the size.")
        clusters = min(size, len(space)) - (parts or 1) + 1
    labels, scores = partition(space.directions, clusters, min_clusters)
    if split is not None:
        labels = split_largest(space.directions, labels, parts, min_clusters)
    groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[1:-1])
    ordered = [by_centrality(space, members, centroid) for members in groups]
    eligible = [max(1, math.ceil(round(len(members) * (nearest or 0) / 100, 9))) for members in ordered]
    rng = np.random.default_rng(seed)
    suites = [
        Suite(np.sort([members[pick] for members, pick in zip(ordered, rng.integers(eligible), strict=True)]))
        for _ in range(repeats)
    ]
    return Choice(suites, labels, scores)
