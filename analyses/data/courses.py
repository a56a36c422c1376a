"""How the errors of runs fell within a budget, tick by tick."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...archive.scope import Scope
from ...archive.store import Store
from .curves import errors_at
from .fixed_budget import Anytime, Error
from .losses import Losses
from .measures import Measure

TICKS = 100  # in a budget
MAX_RUNS = 250_000  # past this many, each cell gives only its first few
_AT_ONCE = 20_000
_NOTHING_YET = 1e300


@dataclass(frozen=True)
class Courses:
    """A *draw* is one run of each algorithm on a unit. `errors` is log10 of the best, by draw, algorithm and tick.

    `budget` is that of each unit. Unless the runs recorded `every_improvement`, a flat stretch need not be a stall.
    """

    unit: np.ndarray
    errors: np.ndarray
    budget: np.ndarray
    every_improvement: bool

    def of_units(self, units: np.ndarray) -> Self:
        """These alone, which must rise."""
        kept = np.isin(self.unit, units)
        return replace(
            self, unit=np.searchsorted(units, self.unit[kept]), errors=self.errors[kept], budget=self.budget[units]
        )

    def thinned(self, most: int) -> Self:
        """With about so many draws at most: every nth of each unit, from its first."""
        number = np.arange(len(self.unit)) - np.searchsorted(self.unit, self.unit)
        kept = number % -(-len(self.unit) // most) == 0
        return replace(self, unit=self.unit[kept], errors=self.errors[kept])

    def of_algorithms(self, columns: np.ndarray) -> Self:
        return replace(self, errors=np.ascontiguousarray(self.errors[:, columns]))


def has_courses(store: Store, scope: Scope, measure: Measure) -> bool:
    """Whether the measure follows from errors within a budget, and all runs recorded those on the way."""
    if not isinstance(measure, Error) and not (isinstance(measure, Anytime) and measure == measure.plain):
        return False
    return not store.rows(
        f"FROM {measure.judged(scope.runs)} WHERE allowed IS NULL OR resolution IN ('final', 'target') LIMIT 1"
    )


def read_courses(store: Store, scope: Scope, losses: Losses) -> Courses | None:
    """For the units and algorithms of the losses. Runs are paired by instance, and reused where a rival has more."""
    measure = losses.measure
    if not isinstance(measure, Error | Anytime) or not has_courses(store, scope, measure):
        return None
    runs = store.arrow(f"""
        SELECT run_id, algorithm, problem, instance, allowed, clip, resolution FROM {measure.judged(scope.runs)}
        ORDER BY instance, run_id""")
    cell, counts = losses.cells_of(runs), losses.runs.ravel()
    order = np.flatnonzero(cell >= 0)[np.argsort(cell[cell >= 0], kind="stable")]
    draws = losses.runs.max(axis=1).clip(max=max(MAX_RUNS // counts.size, 1))
    unit, number = np.repeat(np.arange(len(draws)), draws), np.concatenate([np.arange(count) for count in draws])
    first = (counts.cumsum() - counts).reshape(losses.runs.shape)
    rows = order[first[unit] + number[:, None] % losses.runs[unit]]
    ids, allowed, clip = (runs[name].to_numpy() for name in ("run_id", "allowed", "clip"))
    errors = np.empty((rows.size, TICKS + 1), np.float32)
    for start in range(0, rows.size, _AT_ONCE):
        part = rows.ravel()[start : start + _AT_ONCE]
        distinct, run = np.unique(part, return_inverse=True)
        marks = -(-allowed[part, None] * np.arange(TICKS + 1) // TICKS)
        found = errors_at(store, ids[distinct], np.repeat(run, TICKS + 1), marks.ravel()).reshape(marks.shape)
        errors[start : start + _AT_ONCE] = np.log10(found.clip(np.maximum(clip[part, None], 1e-300), _NOTHING_YET))
    is_fine = set(runs["resolution"].to_pylist()) == {"improvements"}
    return Courses(unit, errors.reshape(*rows.shape, -1), allowed[order[first[:, 0]]], is_fine)
