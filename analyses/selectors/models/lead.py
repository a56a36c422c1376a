"""Inner validation: how much better taking turns is than the single best algorithm."""

from collections.abc import Callable

import numpy as np

from ..cases import Performance, inner_folds, penalised
from ..plans import Plan
from ..relays import plan_losses
from ..settings import Settings

Planner = Callable[[Performance, Settings, np.ndarray], list[Plan]]  # a plan for each of some dimensions
FOLDS = 3


def lead(performance: Performance, settings: Settings, seed: int, planner: Planner) -> float:
    """In mean cost, both being chosen without the functions they are tried on. Infinite if none can be held out."""
    leads, penalty = [], settings.penalty_for(performance)
    for held in inner_folds(performance.function, seed, FOLDS):
        train, test = (performance.of_problems(np.flatnonzero(part)) for part in (~held, held))
        single, dimensions = penalised(test.costs()[:, train.single_best(penalty)], penalty), np.unique(test.dimension)
        for dimension, plan in zip(dimensions, planner(train, settings, dimensions), strict=True):
            costs = penalised(test.measure.cost(plan_losses(plan, test), test.dimension), penalty)
            leads += list((single - costs)[test.dimension == dimension])
    return float(np.mean(leads)) if leads else np.inf
