"""Dominating sets of the similarity graph."""

import numpy as np

from .choice import Choice
from .graph import draw_suites, similarity_graph
from .space import Space

name = "dominating"


def choose(
    space: Space, *, size: int | None = None, threshold: float | None = None, repeats: int = 1, seed: int = 0
) -> Choice:
    """Draw sets such that every instance is in the set or is similar to a member."""
    return draw_suites(_draw, space, size, threshold, repeats, seed)


def _draw(space: Space, threshold: float, rng: np.random.Generator) -> list[int]:
    import networkx as nx

    # networkx takes no seed here, so the seed shuffles the nodes.
    order = rng.permutation(len(space))
    return order[list(nx.dominating_set(similarity_graph(space, threshold, order), start_with=0))].tolist()
