"""The `relay` model: within a budget, algorithms take turns, and each is left once it stalls. It needs no sample."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ....errors import KodkodError
from ...data.courses import TICKS
from ...data.fixed_budget import Error
from ..cases import Cases, Performance
from ..complements import greedy
from ..plans import Plan, Step
from ..relays import courses_of, play
from ..settings import Settings
from .arrays import Arrays, require
from .by_dimension import nearness
from .lead import lead

name, uses_features = "relay", False
scores = nearness
MAX_STEPS = 6
SEARCHED_DRAWS = 1000  # a few steps need no more; costing takes them all
CANDIDATES = 12  # algorithms that the search tries, of those that complement each other best
STEP_PRICE = 1e-3  # of the anytime loss, which keeps relays short
# The weights of the anytime loss and of log10 of the final error. Each aim steadies the search for the other.
_FOR_AREA, _FOR_ERROR = (1.0, 0.05), (0.25, 0.1)
_CUTOFFS = (1, 2, 3, 5, 8, 12, 20, 30, 45, 65, TICKS)
_PATIENCES = (1, 2, 3, 5, 8, 12, 20, 35, TICKS)
_OPENINGS = ((3, TICKS), (12, 2), (45, 5), (TICKS, 20))  # the cut-off and patience with which a new step is tried


class Leg(NamedTuple):
    """A step in ticks. The last one has the defaults."""

    algorithm: int
    until: int = TICKS
    patience: int = TICKS


Legs = tuple[Leg, ...]


def fit(cases: Cases, settings: Settings, seed: int) -> Arrays:
    """A relay for each dimension or, if those gain nothing on functions held out in turn, the single best algorithm."""
    performance = cases.performance
    if performance.courses is None:
        raise KodkodError(
            f"a relay is costed by the errors of runs on their way through one budget, which the "
            f"{performance.measure.title} of these data does not give; name a --budget, or leave out --model"
        )
    dimensions, budget = np.unique(performance.dimension), performance.courses.budget
    takes_turns = lead(performance, settings, seed, _plans) > 0
    relays = _relays(performance, dimensions) if takes_turns else [(Leg(performance.single_best()),)] * len(dimensions)
    rows = [(option, *leg) for option, legs in enumerate(relays) for leg in legs]
    budgets = [budget[performance.dimension == dimension].max() for dimension in dimensions]
    stated = getattr(performance.measure, "budget", None)
    is_fixed = not stated.per_dimension if stated else len(budgets) > 1 and len(set(budgets)) == 1
    return {
        "dimensions": dimensions,
        "budgets": np.array(budgets),
        "is_fixed": np.array([is_fixed]),
        "legs": np.array(rows),
    }


def plan(arrays: Arrays, option: int, dimension: int) -> Plan:
    """One of the relays. Its budget grows with the dimension, unless it was one number for all."""
    legs, growth = arrays["legs"], 1 if arrays["is_fixed"].any() else dimension / arrays["dimensions"][option]
    budget = np.ceil(arrays["budgets"][option] * growth)
    return _in_evaluations(tuple(Leg(*row) for row in legs[legs[:, 0] == option, 1:].astype(int).tolist()), budget)


def check(arrays: Arrays, features: int) -> None:
    """Refuse arrays that `fit` cannot have made."""
    dimensions, budgets, legs = arrays["dimensions"], arrays["budgets"], arrays["legs"]
    require(
        budgets.shape == dimensions.shape
        and arrays["is_fixed"].shape == (1,)
        and ((budgets >= 1) & (budgets <= 1e15)).all(),
        "budgets",
    )
    require(legs.ndim == 2 and legs.shape[1] == 4 and ((legs[:, 2:] >= 1) & (legs[:, 2:] <= TICKS)).all(), "steps")
    require(np.array_equal(np.unique(legs[:, 0]), np.arange(len(dimensions))), "steps")
    require(np.isin(legs[:, 1], np.arange(len(arrays["algorithms"]))).all(), "steps")
    require((legs[np.diff(legs[:, 0], append=-1) != 0, 2:] == TICKS).all(), "steps")


def _in_evaluations(legs: Legs, budget: float) -> Plan:
    return tuple(
        Step(
            leg.algorithm,
            until=leg.until * budget / TICKS,
            patience=np.inf if leg.patience == TICKS else leg.patience * budget / TICKS,
        )
        for leg in legs
    )


def _plans(performance: Performance, settings: Settings, dimensions: np.ndarray) -> list[Plan]:
    return [_in_evaluations(legs, TICKS) for legs in _relays(performance, dimensions)]


def _relays(performance: Performance, dimensions: np.ndarray) -> list[Legs]:
    """One for each dimension. Their searches try many of the same relays, which are played once."""
    courses, algorithms = courses_of(performance).thinned(SEARCHED_DRAWS), _candidates(performance)
    weights = (np.array([performance.weights_near(d) for d in dimensions]) / np.bincount(courses.unit))[:, courses.unit]
    aims = np.array(_FOR_ERROR if isinstance(performance.measure, Error) else _FOR_AREA)

    @cache
    def costs(legs: Legs) -> list[float]:
        return list(weights @ (play(courses.errors, np.array(legs)) @ aims) + STEP_PRICE * len(legs))

    def cost(option: int, legs: Legs) -> float:
        return costs(legs)[option]

    return [_search(algorithms, courses.every_improvement, partial(cost, n)) for n in range(len(dimensions))]


def _search(algorithms: list[int], sees_stalls: bool, cost: Callable[[Legs], float]) -> Legs:
    """Add the best step, tune all steps, and go on while that pays."""
    best: Legs = min(((Leg(algorithm),) for algorithm in algorithms), key=cost)
    while len(best) < MAX_STEPS:
        trial = _tuned(min(_longer(best, algorithms, sees_stalls), key=cost), algorithms, sees_stalls, cost)
        if cost(trial) >= cost(best):
            break
        best = trial
    return best


def _candidates(performance: Performance) -> list[int]:
    if len(performance.algorithms) <= CANDIDATES:
        return list(range(len(performance.algorithms)))
    early_and_late = courses_of(performance).errors[:, :, [3, 20, TICKS]]
    return greedy(early_and_late.transpose(0, 2, 1).reshape(-1, len(performance.algorithms)), CANDIDATES)


def _longer(legs: Legs, algorithms: list[int], sees_stalls: bool) -> Iterator[Legs]:
    """With one more step: before any other, or as the new last."""
    for algorithm in algorithms:
        for until, patience in _OPENINGS:
            limits = until, patience if sees_stalls else TICKS
            yield from ((*legs[:place], Leg(algorithm, *limits), *legs[place:]) for place in range(len(legs)))
            yield *legs[:-1], Leg(legs[-1].algorithm, *limits), Leg(algorithm)


def _tuned(legs: Legs, algorithms: list[int], sees_stalls: bool, cost: Callable[[Legs], float]) -> Legs:
    """With each field of each step set to its best value, in turn."""
    limits = {"until": _CUTOFFS, "patience": _PATIENCES if sees_stalls else [TICKS]}
    for place in range(len(legs)):
        for field, values in ({"algorithm": algorithms} | (limits if place < len(legs) - 1 else {})).items():
            changed = (legs[place]._replace(**{field: value}) for value in values)
            legs = min(((*legs[:place], leg, *legs[place + 1 :]) for leg in changed), key=cost)
    return legs
