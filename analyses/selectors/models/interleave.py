"""The search for a schedule that minimises a weighted mean of log ERT.

A *lane* is one run of one algorithm, and a *level* a cut-off on a logarithmic grid. With all other steps fixed,
and log ERT replaced by its tangent, the best way to weave one lane between them is a shortest path on the
lattice of (steps passed, level reached). The search takes the lanes in turn, and keeps a new path only if the
true objective falls.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from ..cases import Performance, per_success

LEVELS_PER_DECADE = 8
STEP_PRICE = 5e-4  # a step must save this share of the cost, which keeps schedules short
MAX_SWEEPS = 5
UNSOLVED_FACTOR = 100.0  # "unsolved" costs this many times the highest cut-off


@dataclass(frozen=True)
class Curves:
    """By algorithm, level and problem: the chance of no hit yet, and the mean evaluations per dimension spent."""

    cutoffs: np.ndarray
    missed: np.ndarray
    spent: np.ndarray

    @classmethod
    def of(cls, performance: Performance) -> "Curves":
        """Tabulate runs from level 0 (nothing run) to ten times the longest run."""
        runs = performance.runs
        dimensions, which = np.unique(performance.dimension[runs.problem], return_inverse=True)
        caps = np.array([performance.caps(dimension) for dimension in dimensions])
        length = np.minimum(runs.length, caps[which, runs.algorithm]) / dimensions[which]
        decades = np.log10(length.max(initial=1.0)) + 1
        cutoffs = np.r_[0, 10 ** (np.arange(np.ceil(decades * LEVELS_PER_DECADE) + 1) / LEVELS_PER_DECADE)]
        shape = len(performance.algorithms), len(cutoffs), len(performance.loss)
        cell = np.ravel_multi_index((runs.algorithm, np.searchsorted(cutoffs, length), runs.problem), shape)

        def ended(values: np.ndarray | float) -> np.ndarray:
            return np.bincount(cell, runs.weight * values, np.prod(shape)).reshape(shape).cumsum(axis=1)

        spent = ended(length) + (1 - ended(1.0)).clip(0) * cutoffs[:, None]
        return cls(cutoffs, (1 - ended(runs.hit)).clip(0), spent)

    def slowed(self, levels: int) -> "Curves":
        """The curves if every run took 10^(levels/8) times as long, the highest cut-off still ending it."""
        source = np.clip(np.arange(len(self.cutoffs)) - levels, 1, len(self.cutoffs) - 1)
        source[0] = 0
        spent = self.spent[:, source] * 10 ** (levels / LEVELS_PER_DECADE)
        return Curves(self.cutoffs, self.missed[:, source], np.minimum(spent, self.cutoffs[:, None]))

    def blurred(self) -> "Curves":
        """The curves if each run could be a level faster or slower, so that no cut-off hugs one recorded run."""
        faster, slower = self.slowed(-1), self.slowed(1)
        missed = (faster.missed + 2 * self.missed + slower.missed) / 4
        return Curves(self.cutoffs, missed, (faster.spent + 2 * self.spent + slower.spent) / 4)

    def spread(self, levels: int) -> "Curves":
        """Each problem as it is, then that many levels easier, then that many harder."""
        if not levels:
            return self
        copies = self, self.slowed(-levels), self.slowed(levels)
        missed = np.concatenate([copy.missed for copy in copies], axis=2)
        return Curves(self.cutoffs, missed, np.concatenate([copy.spent for copy in copies], axis=2))

    def cost(self, spent: np.ndarray, missed: np.ndarray) -> np.ndarray:
        """ERT per dimension, finite even where nothing hits."""
        return np.minimum(per_success(spent, 1 - missed), UNSOLVED_FACTOR * self.cutoffs[-1])

    def alone(self) -> np.ndarray:
        """The cost of each algorithm by itself on each problem."""
        return self.cost(self.spent[:, -1], self.missed[:, -1])


class _Schedule:
    """Steps as lanes and levels, with each step's cost on each problem. Lane l is algorithm l mod A."""

    def __init__(self, curves: Curves, lanes: np.ndarray, levels: np.ndarray) -> None:
        self.curves, self.lanes, self.levels = curves, lanes, levels
        self.missed, self.spent = _walk(curves.missed, curves.spent, lanes, levels)

    def objective(self, weights: np.ndarray) -> float:
        if not len(self.lanes):
            return np.inf
        cost = self.curves.cost(self.spent.sum(axis=0), self.missed[-1])
        return float(weights @ np.log(cost)) + STEP_PRICE * len(self.lanes)

    def rewoven(self, lane: int, spend_price: np.ndarray, miss_price: np.ndarray, resume: bool) -> "_Schedule":
        """The same, with one lane on its cheapest path under linear prices for evaluations and for a miss."""
        others = self.lanes != lane
        rest = self if others.all() else _Schedule(self.curves, self.lanes[others], self.levels[others])
        algorithm = lane % len(self.curves.missed)
        missed, spent = self.curves.missed[algorithm], self.curves.spent[algorithm]
        path = _cheapest_path(
            (rest.spent * spend_price) @ missed.T,
            (rest.missed * spend_price) @ spent.T,
            missed @ (rest.missed[-1] * miss_price),
            resume,
        )
        places = np.flatnonzero(path)
        if not len(places):
            return rest
        lanes, levels = np.insert(rest.lanes, places, lane), np.insert(rest.levels, places, path[places])
        last_of_its_lane = np.append(lanes[1:] != lanes[:-1], True)
        return _Schedule(self.curves, lanes[last_of_its_lane], levels[last_of_its_lane])


def search(curves: Curves, weights: np.ndarray, runs: int, resume: bool, once: set[int]) -> list[tuple[int, int, int]]:
    """Steps (algorithm, run, level) of low weighted mean log ERT, with up to `runs` runs of each that is not `once`."""
    weights = weights / weights.sum()
    alone = curves.alone()
    ranking = np.argsort(np.log(alone) @ weights, kind="stable")
    count = len(ranking)
    single = _Schedule(curves, ranking[:1], np.array([len(curves.cutoffs) - 1]))
    # The first sweep prices each problem as if it could be solved at the oracle's cost.
    best = single
    for lane in ranking:
        best = best.rewoven(lane, weights / alone.min(axis=0), weights, resume)
    best = min(best, single, key=lambda schedule: schedule.objective(weights))
    lanes = list(ranking)
    for run in range(runs):
        if run:
            lanes += [
                lane + count for lane in lanes if lane // count == run - 1 and lane in best.lanes and lane not in once
            ]
        best = _descend(best, lanes, weights, resume)
    return [
        (int(lane % count), int(lane // count), int(level)) for lane, level in zip(best.lanes, best.levels, strict=True)
    ]


def _descend(best: _Schedule, lanes: list[int], weights: np.ndarray, resume: bool) -> _Schedule:
    value = best.objective(weights)
    prices = _tangent(best, weights)
    for _ in range(MAX_SWEEPS):
        before = value
        for lane in lanes:
            trial = best.rewoven(lane, *prices, resume)
            if trial is not best and (trial_value := trial.objective(weights)) < value:
                best, value, prices = trial, trial_value, _tangent(trial, weights)
        if before - value < STEP_PRICE:
            break
    return best


def _tangent(schedule: _Schedule, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slopes of log(spent) - log(1 - missed)."""
    spent = np.maximum(schedule.spent.sum(axis=0), 1e-3)  # a run can crash before its first evaluation
    return weights / spent, weights / np.maximum(1 - schedule.missed[-1], 1e-3)


@njit(cache=True, fastmath=True, error_model="numpy")
def _walk(
    missed: np.ndarray, spent: np.ndarray, lanes: np.ndarray, levels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Per problem: the chance of no hit before each step and after the last, and each step's expected cost."""
    problems = missed.shape[2]
    alive = np.empty((len(lanes) + 1, problems))
    cost = np.empty((len(lanes), problems))
    for p in range(problems):
        alive[0, p] = 1.0
    for i in range(len(lanes)):
        a, start, until = lanes[i] % len(missed), 0, levels[i]
        for earlier in range(i):
            if lanes[earlier] == lanes[i]:
                start = levels[earlier]
        for p in range(problems):
            others = alive[i, p] / (missed[a, start, p] + 1e-30)
            cost[i, p] = others * (spent[a, until, p] - spent[a, start, p])
            alive[i + 1, p] = others * missed[a, until, p]
    return alive, cost


@njit(cache=True)
def _cheapest_path(passing: np.ndarray, climbing: np.ndarray, ending: np.ndarray, resume: bool) -> np.ndarray:
    """The level to run a lane to in each gap between other steps, or 0.

    Passing step i at level k costs passing[i, k]; going from level j to k in gap i costs climbing[i, k] -
    climbing[i, j]; ending at level k costs ending[k].
    """
    gaps, levels = climbing.shape
    best = np.empty(levels)
    came_from = np.empty((gaps, levels), np.int64)
    for k in range(levels):
        best[k] = np.inf if k else 0.0
    for i in range(gaps):
        cheapest, origin = np.inf, 0
        for k in range(levels):
            staying, arriving = best[k], cheapest + climbing[i, k] + STEP_PRICE
            came_from[i, k] = origin if arriving < staying else k
            best[k] = (arriving if arriving < staying else staying) + (passing[i, k] if i < gaps - 1 else ending[k])
            if (resume or k == 0) and staying - climbing[i, k] < cheapest:
                cheapest, origin = staying - climbing[i, k], k
    level = 0
    for k in range(levels):
        if best[k] < best[level]:
            level = k
    path = np.empty(gaps, np.int64)
    for i in range(gaps - 1, -1, -1):
        path[i] = level if came_from[i, level] != level else 0
        level = came_from[i, level]
    return path
