"""Choosing a few algorithms that complement each other. Costs are T, by problem (row) and algorithm (column)."""

from collections.abc import Callable

import numpy as np

from ...errors import KodkodError
from .cases import penalised

MAX_SEARCH_NODES = 2_000_000


def icarus(costs: np.ndarray, ballot: int | None = None, factor: float | None = None) -> list[int]:
    """ICARUS: add the uncovered set of a vote, and vote again on the problems where no member is good.

    An algorithm is good on a problem if it solves it, within `factor` times the least ERT if that is given. Each
    problem ranks up to `ballot` of its good algorithms, and ranked beats unranked.
    """
    good = np.isfinite(costs)
    if factor is not None:
        good &= costs <= costs.min(axis=1, keepdims=True) + np.log10(factor)
    ranks = np.where(good, costs, np.inf)
    if ballot is not None and ballot < costs.shape[1]:
        ranks[ranks > np.sort(ranks, axis=1)[:, [ballot - 1]]] = np.inf
    members: list[int] = []
    voting = good.any(axis=1)
    while voting.any():
        members += uncovered_set(ranks[voting])
        voting &= ~good[:, members].any(axis=1)
    return members


def uncovered_set(ranks: np.ndarray) -> list[int]:
    """Those on some ballot (row; lower is better) that reach all others in two steps of "beats or ties"."""
    above = np.array([(column[:, None] < ranks).sum(axis=0) for column in ranks.T])
    beats = (above >= above.T).astype(float)
    return np.flatnonzero((beats @ beats > 0).all(axis=1) & np.isfinite(ranks).any(axis=0)).tolist()


def greedy(costs: np.ndarray, size: int) -> list[int]:
    """Add, `size` times, the algorithm that most lowers the mean of the members' least finite cost."""
    members: list[int] = []
    best = np.full(len(costs), np.inf)
    for _ in range(min(size, costs.shape[1])):
        totals = np.minimum(costs, best[:, None]).sum(axis=0)
        totals[members] = np.inf
        members.append(int(totals.argmin()))
        best = np.minimum(best, costs[:, members[-1]])
    return members


def exact(costs: np.ndarray, size: int) -> list[int]:
    """The `size` algorithms with the lowest mean of their least finite cost, by branch and bound.

    Savings only shrink as members are added, so the largest few single savings bound what a branch can reach.
    """
    members = greedy(costs, size)
    record, nodes = costs[:, members].min(axis=1).sum(), 0

    def branch(chosen: list[int], best: np.ndarray, candidates: np.ndarray) -> None:
        nonlocal members, record, nodes
        nodes += 1
        if nodes > MAX_SEARCH_NODES:
            raise KodkodError(f"the best {size} of {costs.shape[1]} algorithms take too long to prove; use greedy")
        room, total = len(members) - len(chosen), best.sum()
        savings = (best[:, None] - costs[:, candidates]).clip(0).sum(axis=0)
        order = np.argsort(-savings, kind="stable")
        candidates, savings = candidates[order], savings[order]
        floors = np.minimum.accumulate(np.minimum(costs[:, candidates[::-1]], best[:, None]), axis=1).sum(axis=0)[::-1]
        for place in range(len(candidates) - room + 1):
            if max(total - savings[place : place + room].sum(), floors[place]) >= record - 1e-9:
                return
            pick = int(candidates[place])
            if room == 1:
                members, record = [*chosen, pick], total - savings[place]
            else:
                branch([*chosen, pick], np.minimum(best, costs[:, pick]), candidates[place + 1 :])

    branch([], costs.max(axis=1), np.arange(costs.shape[1]))
    return members


SIZED: dict[str, Callable[[np.ndarray, int], list[int]]] = {"greedy": greedy, "exact": exact}
METHODS = ("icarus", *SIZED)


def check_method(method: str | None, size: int | None, option: str) -> str:
    """The method, which by default is ICARUS without a size and greedy with one."""
    method = method or ("icarus" if size is None else "greedy")
    if method not in METHODS:
        raise KodkodError(f"there is no portfolio method {method}; choose from {', '.join(METHODS)}")
    if method == "icarus" and size is not None:
        raise KodkodError(f"icarus finds its own size; leave out {option}, or choose greedy or exact")
    if method != "icarus" and (size is None or size < 1):
        raise KodkodError(f"the method {method} needs a number of algorithms, as in {option} 4")
    return method


def choose(
    costs: np.ndarray,
    penalty: float,
    method: str,
    size: int | None = None,
    ballot: int | None = None,
    factor: float | None = None,
) -> list[int]:
    """The members that a method picks, ordered so that each adds the most to those before it."""
    finite = penalised(costs, penalty)
    members = icarus(costs, ballot, factor) if size is None else SIZED[method](finite, size)
    members = sorted(members) or greedy(finite, 1)
    return [members[place] for place in greedy(finite[:, members], len(members))]
