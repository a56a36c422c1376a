"""What a plan reaches within a budget, played on recorded runs. It needs only their best errors so far."""

import math

import numpy as np
from numba import njit

from ...schema.targets import FINAL_TARGET, STANDARD_TARGETS
from ..data.courses import TICKS, Courses
from ..data.fixed_budget import Error
from .cases import Performance
from .plans import Plan, plan_ert

# The range of the anytime area, as `Anytime` has it.
_EASIEST = math.log10(STANDARD_TARGETS[0])
_DECADES = _EASIEST - math.log10(FINAL_TARGET)


@njit(cache=True, fastmath=True, inline="always")
def _area(errors: np.ndarray, best: float) -> float:
    """Errors only fall, so no tick depends on the one before, and the loop can take several at once."""
    total, top, bottom = 0.0, np.float32(min(best, _EASIEST)), np.float32(_EASIEST - _DECADES)
    for tick in range(len(errors)):
        total += float(max(min(errors[tick], top), bottom))
    return total


@njit(cache=True, fastmath=True)
def play(errors: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The anytime loss and log10 of the final error of each draw. Steps are (algorithm, until, patience), in ticks."""
    found = np.empty((len(errors), 2))
    used = np.zeros(errors.shape[1], np.int64)
    for draw in range(len(errors)):
        used[:] = 0
        now, best, total = 0, errors[draw, 0, 0], 0.0
        for step in range(len(steps)):
            algorithm, until, patience = steps[step]
            own, start = errors[draw, algorithm], used[algorithm]
            end = max(min(until, start + TICKS - now), start)
            for tick in range(max(start, patience + 1), end):
                if own[tick] >= own[tick - patience]:
                    end = tick
                    break
            total += _area(own[start + 1 : end + 1], best)
            best = min(best, own[end]) if end > start else best
            used[algorithm], now = end, now + end - start
        # By the trapezoid rule, the first and the last tick count half.
        total += (_EASIEST - max(min(best, _EASIEST), _EASIEST - _DECADES)) / 2
        found[draw, 0], found[draw, 1] = 1 + (total / TICKS - _EASIEST) / _DECADES, best
    return found


def courses_of(performance: Performance) -> Courses:
    assert performance.courses is not None
    return performance.courses


def plan_losses(plan: Plan, performance: Performance) -> np.ndarray:
    """The loss on each problem of a schedule or a relay, whichever the measure calls for."""
    return plan_ert(plan, performance) if performance.is_ert else relay_losses(plan, performance)


def relay_losses(plan: Plan, performance: Performance) -> np.ndarray:
    """The loss on each problem of a plan whose last step runs to the end of the budget."""
    if len(plan) == 1:
        return performance.loss[:, plan[0].algorithm]
    courses, tick = courses_of(performance), plan[-1].until / TICKS
    steps = np.array([(step.algorithm, step.until / tick, min(step.patience / tick, TICKS)) for step in plan])
    areas, finals = play(courses.errors, steps.round().astype(np.int64)).T
    if isinstance(performance.measure, Error):
        starts = np.flatnonzero(np.diff(courses.unit)) + 1
        return np.array([np.median(part) for part in np.split(10**finals, starts)])
    return np.bincount(courses.unit, areas) / np.bincount(courses.unit)
