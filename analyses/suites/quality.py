"""How well a suite stands for the instances it was chosen from."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .space import Space, row_blocks

# Each measure, and its sign: 1 where more is better.
MEASURES = {"coverage": 1, "worst_coverage": 1, "redundancy": -1}
RANDOM_SUITES = 200
# Very large random suites cost much and vary little, so fewer are drawn: enough to visit this many distances.
RANDOM_WORK, FEWEST_RANDOM = 2e9, 20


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


def random_suites(pool: int, sizes: Sequence[int], seed: int, least: int) -> list[np.ndarray]:
    """At least `least` uniform draws from range(`pool`), equally many for each entry of `sizes`, in turn."""
    rng = np.random.default_rng([seed, pool])
    rounds = -(-least // len(sizes))
    return [np.sort(rng.choice(pool, size, replace=False)) for _ in range(rounds) for size in sizes]


def beside_random(measures: Mapping[str, int], chosen: np.ndarray, random: np.ndarray) -> list[dict[str, Any]]:
    """One row per measure, from one row of scores per suite; `random` is in the order of `random_suites`.

    `beats_random` is the share of random suites that do worse than the chosen suite of their size,
    ties counting half. A measure that some suite lacks is left out.
    """
    lead = (chosen - random.reshape(-1, *chosen.shape)) * list(measures.values())
    beaten = (np.sign(lead.round(12)).mean(axis=(0, 1)) + 1) / 2
    low, high = np.percentile(random, [2.5, 97.5], axis=0)
    columns = ("measure", "chosen", "random", "random_low", "random_high", "beats_random")
    rows = zip(measures, chosen.mean(axis=0), random.mean(axis=0), low, high, beaten, strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows if not np.isnan(row[1])]


def assess(space: Space, suites: Sequence[np.ndarray], seed: int) -> tuple[np.ndarray, list[dict[str, Any]]]:
    """Each suite's `MEASURES`, and their summary beside random suites of the same sizes."""
    sizes = [len(members) for members in suites]
    least = int(np.clip(RANDOM_WORK / (len(space) * max(sizes)), FEWEST_RANDOM, RANDOM_SUITES))
    random = random_suites(len(space), sizes, seed, least)
    chosen, baseline = (np.array([measure(space, members) for members in group]) for group in (suites, random))
    return chosen, beside_random(MEASURES, chosen, baseline)


def in_words(rows: list[dict[str, Any]]) -> str:
    """The rows of `beside_random`, for a remark."""
    return ", ".join(f"{row['measure']} {row['chosen']:.3f} against {row['random']:.3f}" for row in rows)
