"""The baseline that needs no training: all algorithms take equal turns."""

import numpy as np

from ..data.courses import TICKS
from .cases import Performance
from .plans import Step, plan_ert
from .relays import relay_losses

GROWTH = 1.25  # from each round's cut-off to the next


def round_robin(performance: Performance) -> np.ndarray | None:
    """Its loss on each problem; None where the data cannot cost it."""
    count = len(performance.algorithms)
    if not performance.is_ert:
        if performance.courses is None or count > TICKS:
            return None
        ticks = [Step(turn % count, until=turn // count + 1) for turn in range(TICKS - 1)]
        return relay_losses((*ticks, Step((TICKS - 1) % count, until=TICKS)), performance)
    ert = np.empty(len(performance.loss))
    for dimension in np.unique(performance.dimension):
        caps, rows = performance.caps(dimension), np.flatnonzero(performance.dimension == dimension)
        steps, start, until = [], 0.0, float(dimension)
        while start < caps.max():
            steps += [Step(column, 0, start, min(until, cap)) for column, cap in enumerate(caps) if start < cap]
            start, until = until, np.ceil(until * GROWTH)
        ert[rows] = plan_ert(tuple(steps), performance.of_problems(rows))
    return ert
