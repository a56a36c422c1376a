"""The similarity graph for networkx, and the search for the threshold that gives a wanted size."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from .choice import Choice, Suite
from .space import NOISE, Space

# Unscaled vectors all point much the same way, so they need a far higher threshold.
DEFAULT_THRESHOLDS = {"rank": 0.5, "zscore": 0.5, "none": 0.9}
# A draw's size can jump past the wanted one; another order of the nodes seldom jumps at the same place.
ATTEMPTS = 8

Draw = Callable[[Space, float, np.random.Generator], list[int]]


class _Neighbours(Mapping[int, dict[int, Any]]):
    """Adjacency lists made on demand, since stored ones would take some 200 bytes an edge."""

    def __init__(self, space: Space, threshold: float, order: np.ndarray) -> None:
        self.space, self.threshold, self.order = space, threshold, order
        self.node_of = np.argsort(order)

    def __getitem__(self, node: int) -> dict[int, Any]:
        rows = np.flatnonzero(self.space.similar(self.order[node], self.threshold))
        neighbours: dict[int, Any] = dict.fromkeys(self.node_of[rows].tolist(), {})  # noqa: RUF024
        del neighbours[node]
        return neighbours

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.space)


def similarity_graph(space: Space, threshold: float, order: np.ndarray | None = None) -> Any:
    """A frozen networkx graph that joins instances whose similarity exceeds `threshold`.

    Node i is instance i, or `order[i]`. Nodes are integers because sets of them, unlike sets of
    strings, are walked in the same order in every process.
    """
    import networkx as nx

    graph = nx.empty_graph(len(space))
    # The attribute that networkx's own graph views replace.
    graph._adj = _Neighbours(space, threshold, np.arange(len(space)) if order is None else order)
    return nx.freeze(graph)


def search_threshold(solve: Callable[[float], Suite], size: int, *, tighten: bool = False) -> Suite:
    """Bisect for the threshold at which `solve` gives the size nearest `size`; of two, the smaller.

    With `tighten`, go on to the highest threshold that still gives it.
    """
    found: list[Suite] = []
    # Distances, 1 - threshold: `near` gives too many members, `far` does not.
    near, far, distance = 0.0, 2.0, 0.5
    while far - near > far * 1e-4 and far > NOISE:
        found.append(solve(1 - distance))
        count = len(found[-1].members)
        if count == size and not tighten:
            break
        near, far = (distance, far) if count > size else (near, distance)
        distance = (near + far) / 2 if near else far / 4
    if far <= NOISE:
        found.append(solve(1.0))
    return min(found, key=lambda suite: (*miss(suite, size), -(suite.threshold or 0)))


def miss(suite: Suite, size: int) -> tuple[int, int]:
    """A sort key that puts the suite nearest `size` first, and of two the more affordable."""
    return abs(len(suite.members) - size), len(suite.members)


def draw_suites(draw: Draw, space: Space, size: int | None, threshold: float | None, repeats: int, seed: int) -> Choice:
    """Make `repeats` seeded draws, at one threshold or each at the threshold that gives it `size` members."""

    def solver(repeat: int, attempt: int) -> Callable[[float], Suite]:
        return lambda at: Suite(np.sort(draw(space, at, np.random.default_rng([seed, repeat, attempt]))), at)

    def sized(repeat: int, wanted: int) -> Suite:
        found = []
        for attempt in range(ATTEMPTS):
            found.append(search_threshold(solver(repeat, attempt), wanted))
            if len(found[-1].members) == wanted:
                break
        return min(found, key=lambda suite: miss(suite, wanted))

    if size is not None and size < len(space):
        return Choice([sized(repeat, size) for repeat in range(repeats)])
    fixed = fixed_threshold(space, size, threshold)
    return Choice([solver(repeat, 0)(fixed) for repeat in range(repeats)])


def fixed_threshold(space: Space, size: int | None, threshold: float | None) -> float:
    """The threshold where none is searched for: 1 if `size` asks for everything, else given or default."""
    if size is not None:
        return 1.0
    return DEFAULT_THRESHOLDS[space.scaling] if threshold is None else threshold
