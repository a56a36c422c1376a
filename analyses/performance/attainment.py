"""Empirical attainment functions: the share of runs that have reached a level within a number of evaluations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...schema.targets import FINAL_TARGET, STANDARD_TARGETS
from .convergence import Convergence

LEVELS = 151


@dataclass(frozen=True)
class Attainment:
    """`shares[a, l, t]` of algorithm a's runs are at `levels[l]` or better after `evaluations[t]`.

    The levels are of the `measure` error or value, best first. Problems count equally.
    """

    algorithms: list[str]
    measure: str
    evaluations: np.ndarray
    levels: np.ndarray
    shares: np.ndarray


def attained(costs: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The share of runs at or below each of the rising levels, by level and time. `costs` is by run and time.

    >>> attained(np.array([[5.0, 1.0], [9.0, 2.0]]), np.array([1.0, 5.0])).tolist()
    [[0.0, 0.5], [0.5, 1.0]]
    """
    runs, times = costs.shape
    places = np.searchsorted(levels, costs) * times + np.arange(times)
    counts = np.bincount(places.ravel(), minlength=(len(levels) + 1) * times).reshape(-1, times)
    return counts[:-1].cumsum(axis=0) / runs


def _spanning(costs: np.ndarray, floor: float | None) -> np.ndarray:
    """Rising levels over the costs: in equal ratios above a `floor`, and else in equal steps."""
    finite = costs[np.isfinite(costs)]
    low, high = finite.min(), finite.max()
    if floor is None:
        return np.linspace(low, high if high > low else low + max(abs(low), 1), LEVELS)
    low = max(low, floor)
    return np.geomspace(low, max(high, 10 * low), LEVELS)


def attainment(problems: Sequence[Convergence], algorithms: list[str], levels: np.ndarray | None = None) -> Attainment:
    """Over problems on which each of the algorithms has a curve with its runs. Several must all have errors."""
    curves = [[problem.curves[name] for problem in problems] for name in algorithms]
    everything = [curve for own in curves for curve in own]
    evaluations, sign = np.unique(np.concatenate([curve.evaluations for curve in everything])), problems[0].sign
    if levels is None:
        floor = max(FINAL_TARGET, *(curve.stop for curve in everything)) if problems[0].measure == "error" else None
        costs = np.concatenate([curve.costs.ravel() for curve in everything])
        if len(problems) > 1:  # or the first guesses on the steepest function would take up most of the axis
            costs = costs[costs <= max(STANDARD_TARGETS[0], *(np.median(curve.costs[:, -1]) for curve in everything))]
        levels = sign * _spanning(costs, floor)
    shares = np.zeros((len(algorithms), len(levels), len(evaluations)))
    for total, own in zip(shares, curves, strict=True):
        for curve in own:
            known = np.c_[np.zeros(len(levels)), attained(curve.costs, sign * levels)]
            total += known[:, np.searchsorted(curve.evaluations, evaluations, "right")] / len(problems)
    return Attainment(algorithms, problems[0].measure, evaluations, levels, shares)
