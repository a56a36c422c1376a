"""Maximal independent sets of the similarity graph."""

import numpy as np

from .choice import Choice
from .graph import draw_suites, similarity_graph
from .space import Space

name = "independent"


def choose(
    space: Space, *, size: int | None = None, threshold: float | None = None, repeats: int = 1, seed: int = 0
) -> Choice:
    """Draw sets in which no two members are similar, and to which no instance can be added."""
    return draw_suites(_draw, space, size, threshold, repeats, seed)


def _draw(space: Space, threshold: float, rng: np.random.Generator) -> list[int]:
    import networkx as nx

    # A list before networkx 3.7, and a set since.
    return sorted(nx.maximal_independent_set(similarity_graph(space, threshold), seed=int(rng.integers(2**63))))
