"""Instances whose features are distributed as those of all instances are."""

import numpy as np

from .choice import Choice, Suite
from .space import NOISE, Space, row_blocks

name = "energy"
SIZE = 12
# Distances count to this power. Below 1, near neighbours matter more than outliers do.
EXPONENT = 0.5


def _distances(vectors: np.ndarray, lengths: np.ndarray, rows: int | slice) -> np.ndarray:
    """From these rows to all. `lengths` are the squared ones."""
    squares = lengths[rows, None] + lengths - 2 * vectors[rows] @ vectors.T
    return np.where(squares > NOISE * (lengths[rows, None] + lengths), squares, 0) ** (EXPONENT / 2)


def choose(space: Space, *, size: int = SIZE) -> Choice:
    """The `size` instances with the least energy distance to all that a greedy choice and exchanges find.

    That is twice the mean distance from a member to an instance, less the mean distance between members.
    """
    vectors = space.vectors / (np.abs(space.vectors).max() or 1)
    count, lengths = len(space), (vectors**2).sum(axis=1)
    to_all = np.concatenate([_distances(vectors, lengths, rows).mean(axis=1) for rows in row_blocks(count, count)])
    members: list[int] = []
    to_members = np.zeros(count)

    def added(total: int, kept: int | None = None) -> int:
        """Add the instance that suits a suite of `total` best. `kept` wins a tie, so that exchanges end."""
        # Rounded, so that every machine breaks ties alike.
        excess = (to_all - to_members / total).round(9)
        excess[members] = np.inf
        best = int(excess.argmin())
        best = kept if kept is not None and excess[kept] <= excess[best] + 2e-9 else best
        members.append(best)
        to_members[:] += _distances(vectors, lengths, best)
        return best

    for total in range(1, min(size, count) + 1):
        added(total)
    unchanged = 0
    while unchanged < len(members):
        out = members.pop(0)
        to_members -= _distances(vectors, lengths, out)
        unchanged = unchanged + 1 if added(len(members) + 1, out) == out else 0
    return Choice([Suite(np.sort(members))])
