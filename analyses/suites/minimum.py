"""The smallest dominating set of the similarity graph, by integer programming."""

import time

import numpy as np

from .choice import Choice, Suite
from .graph import fixed_threshold, search_threshold
from .space import Space, row_blocks

name = "minimum"
# Constraints join the programme this many non-zeros at a time: a dense graph needs few of its rows.
BATCH_NONZEROS = 100_000


def choose(
    space: Space, *, size: int | None = None, threshold: float | None = None, time_limit: float = 60.0
) -> Choice:
    """Find the smallest set such that every instance is in it or is similar to a member.

    `size` asks for the highest threshold at which that many suffice. After `time_limit` seconds in all,
    the best set found stands, unproven; it then depends on the machine's speed.
    """
    deadline = time.monotonic() + time_limit
    if size is None or size >= len(space):
        suite = smallest_dominating_set(space, fixed_threshold(space, size, threshold), time_limit)
        return Choice([suite], replayable=bool(suite.proven))
    steps: list[Suite] = []

    def solve(at: float) -> Suite:
        steps.append(smallest_dominating_set(space, at, (deadline - time.monotonic()) / 4))
        return steps[-1]

    suite = search_threshold(solve, size, tighten=True)
    return Choice([suite], replayable=all(step.proven for step in steps))


def smallest_dominating_set(space: Space, threshold: float, seconds: float) -> Suite:
    """Minimise the number of members, subject to each instance having one in its closed neighbourhood."""
    deadline = time.monotonic() + seconds
    degrees = space.degrees(threshold)
    hardest_first = np.argsort(degrees, kind="stable")
    best = _complete(space, threshold, np.empty(0, dtype=int))
    rows, open_rows = np.empty(0, dtype=int), hardest_first
    while (left := deadline - time.monotonic()) > 0:
        batch = np.searchsorted(np.cumsum(degrees[open_rows] + 1), BATCH_NONZEROS) + 1
        rows = np.concatenate([rows, open_rows[:batch]])
        members, optimal = _cover(space, threshold, rows, left)
        best = min(best, _complete(space, threshold, members), key=len)
        if not optimal:
            break
        # Covering only some instances can take no more members than covering all.
        if len(best) == len(members):
            return Suite(best, threshold, proven=True)
        open_rows = hardest_first[_neighbours_in(space, threshold, members)[hardest_first] == 0]
    return Suite(best, threshold, proven=False)


def _cover(space: Space, threshold: float, rows: np.ndarray, seconds: float) -> tuple[np.ndarray, bool]:
    """The fewest instances that dominate `rows`, and whether the solver proved it."""
    from scipy import optimize, sparse

    blocks = row_blocks(len(rows), len(space))
    matrix = sparse.vstack([sparse.csr_array(space.similar(rows[block], threshold)) for block in blocks])
    ones = np.ones(len(space))
    solution = optimize.milp(
        ones,
        integrality=ones,
        bounds=optimize.Bounds(0, 1),
        constraints=optimize.LinearConstraint(matrix.astype(float), lb=1),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    members = np.empty(0, dtype=int) if solution.x is None else np.flatnonzero(solution.x > 0.5)
    return members, solution.status == 0


def _neighbours_in(space: Space, threshold: float, rows: np.ndarray) -> np.ndarray:
    """For each instance, how many of `rows` lie in its closed neighbourhood."""
    counts = np.zeros(len(space), dtype=int)
    for block in row_blocks(len(rows), len(space)):
        counts += space.similar(rows[block], threshold).sum(axis=0)
    return counts


def _complete(space: Space, threshold: float, members: np.ndarray) -> np.ndarray:
    """Extend `members` to a dominating set, always adding the instance that covers most of the rest."""
    chosen = members.tolist()
    uncovered = _neighbours_in(space, threshold, members) == 0
    gains = _neighbours_in(space, threshold, np.flatnonzero(uncovered))
    while uncovered.any():
        chosen.append(int(gains.argmax()))
        covered = np.flatnonzero(uncovered & space.similar(chosen[-1], threshold))
        uncovered[covered] = False
        gains -= _neighbours_in(space, threshold, covered)
    return np.sort(chosen)
