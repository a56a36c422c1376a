"""The distribution of y: skewness, kurtosis and the peaks of its density (Mersmann et al. 2011)."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from .sample import Sample
from .sheet import Group, Reason, Sheet

_PEAKS = "ela_distr.number_of_peaks"
_GRID = 512
_BINS = 1000
_LEAST_MASS = 0.01


def _fill(sample: Sample, sheet: Sheet) -> None:
    third, fourth = sample.shape_moments()
    shrink = 1 - 1 / sample.design.size  # the standard deviation divides by n - 1
    sheet["ela_distr.skewness"], sheet["ela_distr.kurtosis"] = third * shrink**1.5, fourth * shrink**2 - 3
    for instance, y in enumerate(np.sort(sample.y, axis=1) / sample.width[:, None]):
        bandwidth = sheather_jones(y)
        sheet.put(instance, {_PEAKS: Reason.NO_BANDWIDTH if bandwidth is None else _peaks(y, bandwidth)})


def sheather_jones(y: np.ndarray) -> float | None:
    """The solve-the-equation bandwidth (Sheather and Jones 1991) of sorted values, on 1,000 bins as in R."""
    n = len(y)
    first, third = np.interp([0.25 * (n - 1), 0.75 * (n - 1)], np.arange(n), y)
    scale = min(y.std(ddof=1), (third - first) / 1.349)
    roughness = _roughness_estimator(y)
    curvature = roughness(4, 1.24 * scale * n ** (-1 / 7))
    pilot = 1.357 * (curvature / -roughness(6, 1.23 * scale * n ** (-1 / 9))) ** (1 / 7)

    def excess(bandwidth: float) -> float:
        return (2 * np.sqrt(np.pi) * n * roughness(4, pilot * bandwidth ** (5 / 7))) ** -0.2 - bandwidth

    high = 1.144 * scale * n**-0.2
    low = high / 10
    for attempt in range(100 if np.isfinite(pilot) else 0):
        if np.sign(excess(low)) * np.sign(excess(high)) <= 0:
            return _root(excess, low, high)
        low, high = (low / 1.2, high) if attempt % 2 else (low, high * 1.2)
    return None


def _root(function: Callable[[float], float], low: float, high: float) -> float:
    """By bisection, to finer than R's tolerance. Importing SciPy's solvers would take longer than all features."""
    candidates, side = np.geomspace(low, high, 2048), np.sign(function(low))
    return candidates[bisect_left(candidates[:-1], True, key=lambda value: np.sign(function(value)) != side)]


def _roughness_estimator(y: np.ndarray) -> Callable[[int, float], float]:
    """Gaussian kernel estimates of E[the 4th or 6th derivative of the density], from binned distances."""
    n, width = len(y), (y[-1] - y[0]) * 1.01 / _BINS
    bins = np.trunc(y / width)
    counts = np.bincount((bins - bins[0]).astype(np.intp)).astype(float)
    pairs = np.correlate(counts, counts, "full")[len(counts) - 1 :]
    pairs[1:] *= 2
    lags = np.flatnonzero(pairs)
    pairs, distances = pairs[lags], lags * width

    def roughness(derivative: int, bandwidth: float) -> float:
        u = np.minimum((distances / bandwidth) ** 2, 1000)
        hermite = (u - 6) * u + 3 if derivative == 4 else ((u - 15) * u + 45) * u - 15
        total = pairs @ (np.exp(-u / 2) * hermite)
        return total / (n * (n - 1) * np.sqrt(2 * np.pi) * bandwidth ** (derivative + 1))

    return roughness


def _peaks(y: np.ndarray, bandwidth: float) -> int:
    """The pieces of the density between its minima that hold more than 1% of its mass."""
    grid, density = _density(y - y[0], bandwidth)
    inner = density[1:-1]
    is_minimum = (inner < np.minimum(density[:-2], density[2:])) | (inner < 1e-12 * density.max())
    starts = np.union1d(0, np.flatnonzero(is_minimum))  # each one point before its minimum, as in flacco
    sizes = np.diff(starts, append=_GRID)
    masses = np.add.reduceat(density, starts) / sizes * (sizes - 1) * (grid[1] - grid[0])
    return int(np.count_nonzero(masses > _LEAST_MASS))


def _density(y: np.ndarray, bandwidth: float) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian kernel density of sorted values, from linear binning, as R's `density` makes it."""
    wide, step = np.linspace(y[0] - 7 * bandwidth, y[-1] + 7 * bandwidth, _GRID, retstep=True)
    positions = (y - wide[0]) / step
    left = np.minimum(positions.astype(np.intp), _GRID - 2)
    weights = np.bincount(left, left + 1 - positions, _GRID) + np.bincount(left + 1, positions - left, _GRID)
    offsets = np.minimum(np.abs(np.arange(1 - _GRID, _GRID)) * step / bandwidth, 30)  # denormals are slow
    kernel = np.exp(-(offsets**2) / 2) / (len(y) * bandwidth * np.sqrt(2 * np.pi))
    grid = np.linspace(y[0] - 3 * bandwidth, y[-1] + 3 * bandwidth, _GRID)
    return grid, np.interp(grid, wide, np.convolve(kernel, weights, "valid"))


GROUP = Group(("ela_distr.skewness", "ela_distr.kurtosis", _PEAKS), _fill)
