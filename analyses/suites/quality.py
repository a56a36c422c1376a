"""How well a suite stands for the instances it was chosen from."""

from collections.abc import Sequence

import numpy as np

from .space import Space, row_blocks

# Each measure, and its sign: 1 where more is better.
MEASURES = {"coverage": 1, "worst_coverage": 1, "redundancy": -1}
RANDOM_SUITES = 200


def measure(space: Space, members: np.ndarray) -> np.ndarray:
    """A suite's `MEASURES`, in order.

    Coverage is the mean, over all instances, of the similarity with the nearest member, and worst
    coverage the least of those. Redundancy is the mean, over members, of the similarity with the nearest
    other member; a suite of one has none (NaN).
    """
    gaps = np.full(len(space), np.inf, dtype=np.float32)
    for block in row_blocks(len(members), len(space)):
        rows = members[block]
        distances = space.distances[rows]
        distances[np.arange(len(rows)), rows] = np.inf
        np.minimum(gaps, distances.min(axis=0), out=gaps)
    redundancy = 1 - gaps[members].mean(dtype=float) if len(members) > 1 else np.nan
    gaps[members] = 0
    return np.array([1 - gaps.mean(dtype=float), 1 - float(gaps.max()), redundancy])


def random_suites(pool: int, sizes: Sequence[int], seed: int, least: int = RANDOM_SUITES) -> list[np.ndarray]:
    """At least `least` uniform draws from range(`pool`), equally many for each entry of `sizes`, in turn."""
    rng = np.random.default_rng([seed, pool])
    rounds = -(-least // len(sizes))
    return [np.sort(rng.choice(pool, size, replace=False)) for _ in range(rounds) for size in sizes]


def share_beaten(chosen: np.ndarray, random: np.ndarray) -> np.ndarray:
    """The share of random suites that score lower than the chosen suite of their size; ties count half.

    Both have one row per suite, and `random` is in the order that `random_suites` gives.
    """
    lead = chosen - random.reshape(-1, *chosen.shape)
    return (np.sign(lead.round(12)).mean(axis=(0, 1)) + 1) / 2
