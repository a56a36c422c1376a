"""The `schedule` model: for each dimension, algorithms that take turns. It needs no features, so no sample."""

from functools import partial

import numpy as np

from ..cases import Cases, Performance
from ..plans import Plan, Step, hit_chances
from ..settings import Settings
from .arrays import Arrays, require
from .by_dimension import nearness
from .interleave import Curves, search
from .lead import lead

name, uses_features = "schedule", False
scores = nearness
SPREAD = 4  # in levels: each problem is also learnt 3.2 times easier and harder
CLEARLY = 0.02  # by how much less T must be without that; a smaller lead is mostly luck
CLOSING_ALGORITHMS = 8


def fit(cases: Cases, settings: Settings, seed: int) -> Arrays:
    """A schedule for each dimension or, if those gain nothing on held-out functions, the single best algorithm."""
    performance = cases.performance
    dimensions = np.unique(performance.dimension)
    leads = {spread: lead(performance, settings, seed, partial(_fit_plans, spread)) for spread in (SPREAD, 0)}
    spread = 0 if leads[0] > leads[SPREAD] + CLEARLY else SPREAD
    if leads[spread] > 0:
        plans = _fit_plans(spread, performance, settings, dimensions)
    else:
        best = performance.single_best(settings.penalty)
        plans = [(Step(best, until=performance.caps(dimension)[best]),) for dimension in dimensions]
    rows = []
    for option, (dimension, steps) in enumerate(zip(dimensions, plans, strict=True)):
        solved = hit_chances(steps, performance)[:, performance.dimension == dimension].mean(axis=1)
        rows += [(option, s.algorithm, s.run, s.start, s.until, share) for s, share in zip(steps, solved, strict=True)]
    return {"dimensions": dimensions, "steps": np.array(rows, float)}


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


def _fit_plans(spread: int, performance: Performance, settings: Settings, dimensions: np.ndarray) -> list[Plan]:
    curves = Curves.of(performance).blurred().spread(spread)
    return [_fit_plan(performance, curves, dimension, settings.resume) for dimension in dimensions]


def _fit_plan(performance: Performance, curves: Curves, dimension: int, resume: bool) -> Plan:
    """The steps that the search finds, then a closing round.

    That insures against a problem unlike any seen: each algorithm in the schedule takes a run as far as its longest
    recorded one went, and so do the best unused ones while there are fewer than eight in all.
    """
    weights = performance.weights_near(dimension)
    solvable = np.isfinite(performance.loss).any(axis=1)
    weights = np.resize(weights * (solvable | ~solvable.any()), curves.missed.shape[2])
    once = {column for column, name in enumerate(performance.algorithms) if name in performance.may_repeat}
    found = search(curves, weights, runs=2 if resume else 4, resume=resume, once=once)
    steps = [(algorithm, run, float(curves.cutoffs[level])) for algorithm, run, level in found]
    used = {algorithm for algorithm, _, _ in steps}
    ranking = np.argsort(np.log(curves.alone()) @ weights, kind="stable").tolist()
    closing = sorted(ranking, key=lambda algorithm: algorithm not in used)[: max(len(used), CLOSING_ALGORITHMS)]
    steps += [
        (algorithm, 0 if resume else -1, np.inf) for algorithm in closing if resume or algorithm not in once & used
    ]
    return _tidied(steps, dimension, performance.caps(dimension))


def _tidied(steps: list[tuple[int, int, float]], dimension: int, caps: np.ndarray) -> Plan:
    """Round and cap cut-offs, number each algorithm's runs in order of appearance, and join or drop needless steps."""
    numbers: dict[int, list[int]] = {}
    reached: dict[tuple[int, int], float] = {}
    result: list[Step] = []
    for algorithm, label, cutoff in steps:
        labels = numbers.setdefault(int(algorithm), [])
        if label not in labels:
            labels.append(label)
        lane = int(algorithm), labels.index(label)
        start, until = reached.get(lane, 0.0), float(min(np.ceil(round(cutoff * dimension, 6)), caps[algorithm]))
        if until > start:
            if result and result[-1][:2] == lane:
                start = result.pop().start
            result.append(Step(*lane, start, until))
            reached[lane] = until
    return tuple(result)
