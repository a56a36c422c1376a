"""Sample designs. One is fixed by its method, dimension, size, repeat and seed, whatever it is used for."""

import warnings

import numpy as np

from ..errors import KodkodError
from ..progress import listing
from ..schema.records import Design, content_hash

MAX_COORDINATES = 200_000_000  # size times dimension: 1.6 GB
MAX_IMPROVED = 100_000  # points; its time grows with their square
MAX_SOBOL_DIMENSION = 21_201  # as far as SciPy's direction numbers go
CANDIDATES = 32


def _shuffled_levels(size: int, dimension: int, rng: np.random.Generator) -> np.ndarray:
    """For each variable a row with 0 to size - 1, in random order."""
    return rng.permuted(np.tile(np.arange(size, dtype=float), (dimension, 1)), axis=1)


def latin_hypercube(size: int, dimension: int, rng: np.random.Generator) -> np.ndarray:
    """Points of the unit cube, one in each of `size` equal slices of every variable, uniform within it."""
    return (_shuffled_levels(size, dimension, rng).T + rng.random((size, dimension))) / size


def improved_latin_hypercube(size: int, dimension: int, rng: np.random.Generator) -> np.ndarray:
    """A Latin hypercube whose points are evenly spaced (Beachkofski and Grandhi 2002).

    Points are added one at a time. Each is the candidate, drawn from the slices still free, whose distance
    from the nearest earlier point is closest to the ideal size^(-1/dimension). There are 32 candidates per
    step, not one per point still to place, which makes the time quadratic in the size rather than cubic.
    """
    levels = _shuffled_levels(size, dimension, rng)  # the columns from `placed` on are free
    ideal, variables = size / size ** (1 / dimension), np.arange(dimension)
    # |p|² - 2 c·p comes from one product. All terms are whole numbers, so it is exact on any machine.
    points, weights = np.zeros((dimension + 1, size)), np.ones((CANDIDATES, dimension + 1))
    for placed in range(size):
        if placed:
            picks = rng.integers(placed, size, (CANDIDATES, dimension))
            candidates = levels[variables, picks]
            weights[:, :-1] = -2 * candidates
            nearest = (weights @ points[:, :placed]).min(axis=1) + (candidates**2).sum(axis=1)
            best = np.argmin(np.abs(np.sqrt(nearest) - ideal))
            levels[variables, picks[best]] = levels[:, placed]
            levels[:, placed] = candidates[best]
        point = levels[:, placed]
        points[:-1, placed], points[-1, placed] = point, point @ point
    return (levels.T + rng.random((size, dimension))) / size


def sobol(size: int, dimension: int, rng: np.random.Generator) -> np.ndarray:
    """The first points of a scrambled Sobol sequence, best balanced where `size` is a power of 2."""
    from scipy.stats import qmc

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The balance properties")
        return qmc.Sobol(dimension, rng=rng).random(size)


def uniform(size: int, dimension: int, rng: np.random.Generator) -> np.ndarray:
    """Independent uniform points of the unit cube."""
    return rng.random((size, dimension))


METHODS = {"lhs": latin_hypercube, "improved-lhs": improved_latin_hypercube, "sobol": sobol, "uniform": uniform}


def check_design(method: str, size: int, dimension: int) -> None:
    if method not in METHODS:
        raise KodkodError(f"there is no design {method}; choose one of: {listing(METHODS)}")
    if size * dimension > MAX_COORDINATES:
        raise KodkodError(f"{size:,} points in {dimension} dimensions are more than {MAX_COORDINATES:,} coordinates")
    if method == "improved-lhs" and size > MAX_IMPROVED:
        raise KodkodError(f"improved-lhs takes at most {MAX_IMPROVED:,} points; use lhs or sobol for {size:,}")
    if method == "sobol" and dimension > MAX_SOBOL_DIMENSION:
        raise KodkodError(f"sobol takes at most {MAX_SOBOL_DIMENSION:,} dimensions; use lhs for {dimension:,}")


def make_design(
    method: str, size: int, lower: tuple[float, ...], upper: tuple[float, ...], repeat: int = 1, seed: int = 0
) -> Design:
    """`size` points in a box. Boxes of one dimension get the same points, stretched to fit."""
    dimension = len(lower)
    check_design(method, size, dimension)
    rng = np.random.default_rng(int(content_hash(method, dimension, size, repeat, seed), 16))
    x = np.ascontiguousarray(METHODS[method](size, dimension, rng))
    x *= np.subtract(upper, lower)
    x += lower
    return Design(np.minimum(x, upper, out=x), lower, upper, method, repeat, seed)
