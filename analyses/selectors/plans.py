"""A plan is what a selector answers with: algorithms to run in turn. Its ERT follows exactly from single runs."""

from typing import NamedTuple

import numpy as np

from .cases import Performance, per_success


class Step(NamedTuple):
    """Take run number `run` of an algorithm from `start` evaluations to `until`, unless it stops by itself.

    A run that has had a turn is resumed. In a relay it is left once `patience` evaluations bring it no improvement,
    so no `start` is known.
    """

    algorithm: int
    run: int = 0
    start: float = 0.0
    until: float = np.inf
    patience: float = np.inf


Plan = tuple[Step, ...]


def plan_ert(plan: Plan, performance: Performance) -> np.ndarray:
    """The expected evaluations, on each problem, of repeating a plan until it hits the target.

    Runs are independent draws from the recorded ones. A step is reached if no other run has hit yet, and then
    costs the mean of min(length, until) - min(length, start). ERT is the expected cost of one pass over the
    chance that a pass hits. A plan of one unlimited step has its algorithm's ERT.
    """
    spent, chances = _one_pass(plan, performance)
    return per_success(spent, chances[-1])


def hit_chances(plan: Plan, performance: Performance) -> np.ndarray:
    """(steps, problems): the chance of a hit by the end of each step of the first pass."""
    return _one_pass(plan, performance)[1]


def _one_pass(plan: Plan, performance: Performance) -> tuple[np.ndarray, np.ndarray]:
    count = len(performance.loss)
    runs_of = {
        algorithm: performance.runs.take(performance.runs.algorithm == algorithm)
        for algorithm in {step.algorithm for step in plan}
    }
    lanes = {lane: row for row, lane in enumerate(dict.fromkeys((step.algorithm, step.run) for step in plan))}
    missed, spent, chances = np.ones((len(lanes), count)), np.zeros(count), []
    for step in plan:
        runs, lane = runs_of[step.algorithm], lanes[step.algorithm, step.run]
        missed[lane] = 1
        reached = missed.prod(axis=0)
        used = np.minimum(runs.length, step.until) - np.minimum(runs.length, step.start)
        cost = np.bincount(runs.problem, runs.weight * used, count)
        spent += reached * np.where(reached > 0, cost, 0.0)
        hits = runs.hit & (runs.length <= step.until)
        missed[lane] = np.bincount(runs.problem, runs.weight * ~hits, count)
        chances.append(1 - reached * missed[lane])
    return spent, np.array(chances).clip(0, 1)


def describe(plan: Plan, algorithms: tuple[str, ...]) -> str:
    """An algorithm's name if it runs alone, else the steps in short: `A 200, B 50 (patience 9), A ..900`."""
    if len(plan) == 1 and plan[0].until == np.inf:
        return algorithms[plan[0].algorithm]
    return ", ".join(_describe_step(step, algorithms[step.algorithm]) for step in plan)


def _describe_step(step: Step, name: str) -> str:
    run = f"#{step.run + 1}" if step.run else ""
    until = "end" if step.until == np.inf else f"{step.until:.0f}"
    patience = "" if step.patience == np.inf else f" (patience {step.patience:.0f})"
    return f"{name}{run} {'..' if step.start else ''}{until}{patience}"
