"""The `schedule` model: for each dimension, algorithms that take turns. It needs no features, so no sample."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..cases import Cases, Performance, inner_folds, penalised
from ..plans import Plan, Step, hit_chances, plan_ert
from ..settings import Settings
from .arrays import Arrays, require
from .interleave import Curves, search

name, uses_features = "schedule", False
SPREADS = (4, 0, 8)  # in levels: each problem is also learnt 3.2 times easier and harder, not at all, or 10 times
REACHES = (1.0, 0.5, 2.0)  # a problem's weight falls by e for every so many doublings of the dimension
CLOSING_ALGORITHMS = 8


class Tuning(NamedTuple):
    """The two settings that inner validation chooses."""

    spread: int = SPREADS[0]
    reach: float = REACHES[0]


def fit(cases: Cases, settings: Settings, seed: int) -> Arrays:
    """A schedule for each dimension of the cases, with settings chosen on their functions alone."""
    performance = cases.performance
    tuning = _tune(performance, settings, seed)
    dimensions = np.unique(performance.dimension)
    curves = Curves.of(performance).blurred().spread(tuning.spread)
    rows = []
    for option, dimension in enumerate(dimensions):
        steps = _fit_plan(performance, curves, dimension, tuning, settings.resume)
        solved = hit_chances(steps, performance)[:, performance.dimension == dimension].mean(axis=1)
        rows += [(option, *step, share) for step, share in zip(steps, solved, strict=True)]
    return {"dimensions": dimensions, "steps": np.array(rows, float), "tuning": np.array(tuning, float)}


def scores(arrays: Arrays, features: np.ndarray, dimension: np.ndarray) -> np.ndarray:
    """The schedule of the nearest dimension, by ratio, scores highest."""
    return -np.abs(np.log2(dimension[:, None] / arrays["dimensions"]))


def plan(arrays: Arrays, option: int, dimension: int) -> Plan:
    """One of the schedules, its cut-offs in proportion to this dimension."""
    steps = arrays["steps"][arrays["steps"][:, 0] == option]
    spans = np.ceil(steps[:, 3:5] * dimension / arrays["dimensions"][option]).tolist()
    return tuple(Step(int(step[1]), int(step[2]), *span) for step, span in zip(steps, spans, strict=True))


def solved_shares(arrays: Arrays, option: int) -> np.ndarray:
    """The chance of a hit by the end of each step, on the training problems of that schedule's dimension."""
    return arrays["steps"][arrays["steps"][:, 0] == option, 5]


def check(arrays: Arrays, features: int) -> None:
    """Refuse arrays that `fit` cannot have made."""
    dimensions, steps = arrays["dimensions"], arrays["steps"]
    require(dimensions.ndim == 1 and steps.ndim == 2 and steps.shape[1] == 6 and len(steps) > 0, "steps")
    require(np.array_equal(np.unique(steps[:, 0]), np.arange(len(dimensions))) and (dimensions >= 1).all(), "steps")
    require(np.isin(steps[:, 1], np.arange(len(arrays["algorithms"]))).all(), "steps")
    require((steps[:, 2:5] >= 0).all() and (steps[:, 2] < len(steps)).all() and (steps[:, 3] < 1e15).all(), "cut-offs")


def _tune(performance: Performance, settings: Settings, seed: int) -> Tuning:
    """Choose the spread, then the reach, by the penalised mean T on functions held out in turn."""
    folds = [
        (performance.of_problems(np.flatnonzero(~held)), performance.of_problems(np.flatnonzero(held)))
        for held in inner_folds(performance.function, seed)
    ]
    curves = [Curves.of(train).blurred() for train, _ in folds]
    penalty = settings.penalty_for(performance)

    @cache
    def loss(tuning: Tuning) -> float:
        costs = (_held_out(*fold, own, tuning, settings.resume) for fold, own in zip(folds, curves, strict=True))
        return sum(penalised(part, penalty).sum() for part in costs)

    tuning = min((Tuning(spread) for spread in SPREADS), key=loss)
    if len(np.unique(performance.dimension)) == 1:
        return tuning
    return min((Tuning(tuning.spread, reach) for reach in REACHES), key=loss)


def _held_out(train: Performance, test: Performance, curves: Curves, tuning: Tuning, resume: bool) -> np.ndarray:
    curves = curves.spread(tuning.spread)
    ert = np.empty(len(test.loss))
    for dimension in np.unique(test.dimension):
        steps = _fit_plan(train, curves, dimension, tuning, resume)
        ert = np.where(test.dimension == dimension, plan_ert(steps, test), ert)
    return np.log10(ert / test.dimension)


def _fit_plan(performance: Performance, curves: Curves, dimension: int, tuning: Tuning, resume: bool) -> Plan:
    """The steps that the search finds, then a closing round without cut-offs.

    The closing round insures against a problem harder than any seen: each algorithm in the schedule gets to
    finish a run, and so do the best unused ones while there are fewer than eight in all.
    """
    weights = np.exp(-np.abs(np.log2(performance.dimension / dimension)) / tuning.reach)
    solvable = np.isfinite(performance.loss).any(axis=1)
    weights = np.resize(weights * (solvable | ~solvable.any()), curves.missed.shape[2])
    found = search(curves, weights, runs=2 if resume else 4, resume=resume)
    steps = [(algorithm, run, float(curves.cutoffs[level])) for algorithm, run, level in found]
    used = {algorithm for algorithm, _, _ in steps}
    ranking = np.argsort(np.log(curves.alone()) @ weights, kind="stable").tolist()
    closing = sorted(ranking, key=lambda algorithm: algorithm not in used)[: max(len(used), CLOSING_ALGORITHMS)]
    # Where only an ERT is known, nothing says that a failing run ever stops.
    end = np.inf if np.isfinite(performance.runs.length).all() else float(curves.cutoffs[-1])
    return _tidied(steps + [(algorithm, 0 if resume else -1, end) for algorithm in closing], dimension)


def _tidied(steps: list[tuple[int, int, float]], dimension: int) -> Plan:
    """Round cut-offs, number each algorithm's runs in order of appearance, and join or drop needless steps."""
    numbers: dict[int, list[int]] = {}
    reached: dict[tuple[int, int], float] = {}
    result: list[Step] = []
    for algorithm, label, cutoff in steps:
        labels = numbers.setdefault(int(algorithm), [])
        if label not in labels:
            labels.append(label)
        lane = int(algorithm), labels.index(label)
        start, until = reached.get(lane, 0.0), float(np.ceil(round(cutoff * dimension, 6)))
        if until > start:
            if result and result[-1][:2] == lane:
                start = result.pop().start
            result.append(Step(*lane, start, until))
            reached[lane] = until
    return tuple(result)
