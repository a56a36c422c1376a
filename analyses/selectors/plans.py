"""A plan is what a selector answers with: algorithms to run in turn. Its ERT follows exactly from single runs."""

from typing import NamedTuple

import numpy as np

from .cases import Performance, per_success


class Step(NamedTuple):
    """Take run number `run` of an algorithm from `start` evaluations to `until`, unless it stops by itself.

    A step that starts at 0 begins a fresh run; any other resumes a paused one.
    """

    algorithm: int
    run: int = 0
    start: float = 0.0
    until: float = np.inf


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
    missed: dict[tuple[int, int], np.ndarray] = {}
    spent, chances = np.zeros(count), []
    for algorithm, run, start, until in plan:
        runs = runs_of[algorithm]
        missed.pop((algorithm, run), None)
        reached = np.prod([np.ones(count), *missed.values()], axis=0)
        used = np.minimum(runs.length, until) - np.minimum(runs.length, start)
        cost = np.bincount(runs.problem, runs.weight * used, count)
        spent += reached * np.where(reached > 0, cost, 0.0)
        hits = runs.hit & (runs.length <= until)
        missed[algorithm, run] = np.bincount(runs.problem, runs.weight * ~hits, count)
        chances.append(1 - reached * missed[algorithm, run])
    return spent, np.array(chances).clip(0, 1)


def describe(plan: Plan, algorithms: tuple[str, ...]) -> str:
    """An algorithm's name if it runs alone, else the steps in short: `A 200, B 50, A ..900, B ..end`."""
    if len(plan) == 1 and plan[0].until == np.inf:
        return algorithms[plan[0].algorithm]
    return ", ".join(_describe_step(step, algorithms[step.algorithm]) for step in plan)


def _describe_step(step: Step, name: str) -> str:
    run = f"#{step.run + 1}" if step.run else ""
    until = "end" if step.until == np.inf else f"{step.until:.0f}"
    return f"{name}{run} {'..' if step.start else ''}{until}"
