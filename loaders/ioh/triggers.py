"""Whether a logger wrote every improvement. Its files do not name its triggers, so the rows must show it."""

from collections.abc import Sequence

import numpy as np

_FEWEST, _MOST = 10, 30  # so many gains seldom, and never, crowd above a floor by chance
_DEFAULT_FLOOR = 1e-9  # the default trigger passes over smaller gains


def _is_interval_log(marks: np.ndarray, costs: np.ndarray) -> bool:
    """Whether a run's rows stand at set counts, judging by that run alone."""
    idle = marks[1:][costs[1:] >= np.minimum.accumulate(costs)[:-1]]
    if not len(idle):  # as improvements do, but those seldom come at round counts or powers of two
        later = marks[marks > 5]
        return len(later) > 1 and not ((later % 10).any() and (len(later) < 3 or (later & (later - 1)).any()))
    # A second trigger may add the improvements to an interval's rows.
    interval = np.gcd.reduce(idle)
    between = np.count_nonzero(marks % interval)
    return not (len(marks) - between == marks[-1] // interval and between >= 3)


def _passes_over_small_gains(costs: Sequence[np.ndarray]) -> bool:
    """Whether gains crowd above a floor in several runs, as under OnDeltaImprovement."""
    gains = [-np.diff(np.minimum.accumulate(cost[np.isfinite(cost)])) for cost in costs]
    gains = [gain[gain > 0] for gain in gains]
    distinct = np.unique(np.concatenate(gains))
    if len(distinct) < _FEWEST or distinct[0] <= _DEFAULT_FLOOR or not (distinct % 1).all():
        return False
    ceiling, crowd = 2 * distinct[0], np.clip(len(distinct) // 20, _FEWEST, _MOST)
    return bool(distinct[crowd - 1] < ceiling and sum((gain < ceiling).any() for gain in gains) >= 3)


def lacks_improvements(runs: Sequence[tuple[np.ndarray, np.ndarray]], are_errors: bool) -> bool:
    """From the evaluation counts and costs of some runs of one logger."""
    if any(len(marks) and marks[0] > 1 and np.isfinite(costs[0]) for marks, costs in runs):
        return True  # the first evaluation is always an improvement
    # The last row is the last evaluation, whatever the trigger.
    inner = [(marks[:-1].astype(np.int64), costs[:-1]) for marks, costs in runs if len(marks) > 1]
    if not inner:
        return False
    longest, costs = max(inner, key=lambda run: len(run[0]))
    if any(not np.array_equal(marks, longest[: len(marks)]) for marks, _ in inner):
        return are_errors and _passes_over_small_gains([costs for _, costs in inner])
    if longest[-1] == len(longest):  # every evaluation has a row, unless the logger stopped early
        stops_early = any(len(marks) and marks[-1] > len(marks) for marks, _ in runs)
        return stops_early and bool((costs[1:] > np.minimum.accumulate(costs)[:-1]).any())
    alike = {costs.tobytes() for marks, costs in inner if len(marks) == len(longest)}
    return (len(alike) > 1 and len(longest) > 2) or _is_interval_log(longest, costs)
