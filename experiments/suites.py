"""The benchmark suites that kodkod can evaluate, numbered as the loaders number them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ..errors import KodkodError
from ..progress import listing


class Evaluator(NamedTuple):
    """One instance, ready to call on a point or on a matrix of points."""

    one: Callable[[np.ndarray], float]
    many: Callable[[np.ndarray], Any]
    optimum: float | None


@dataclass(frozen=True)
class Suite:
    library: str
    build: Callable[[ModuleType, int, int, int], Evaluator]  # from the library, function, instance and dimension
    functions: range
    dimensions: Collection[int]
    bound: float
    instances: range = range(1, 2)
    undefined: Mapping[int, Collection[int]] = field(default_factory=dict)  # functions, by dimension

    def load(self) -> ModuleType:
        try:
            return import_module(self.library)
        except ImportError as error:
            raise KodkodError(f"this suite needs {self.library}: install kodkod's `cec` extra") from error


def _bbob(ioh: ModuleType, function: int, instance: int, dimension: int) -> Evaluator:
    problem = ioh.problem.BBOB.create(function, instance, dimension)
    return Evaluator(problem, problem, problem.optimum.y)


def _cec2013(pygmo: ModuleType, function: int, instance: int, dimension: int) -> Evaluator:
    fitness = pygmo.problem(pygmo.cec2013(function, dimension)).fitness
    optimum = 100.0 * (function - 15 if function < 15 else function - 14)
    return Evaluator(lambda x: float(fitness(x)[0]), lambda points: [fitness(x)[0] for x in points], optimum)


def _minion(year: int) -> Callable[[ModuleType, int, int, int], Evaluator]:
    def build(minionpy: ModuleType, function: int, instance: int, dimension: int) -> Evaluator:
        problem = getattr(minionpy, f"CEC{year}Functions")(function, dimension)
        return Evaluator(lambda x: problem([x.tolist()])[0], lambda points: problem(points.tolist()), 100.0 * function)

    return build


_CEC_DIMENSIONS = (2, 10, 20, 30, 50, 100)
SUITES = {
    "bbob": Suite("ioh", _bbob, range(1, 25), range(2, 1001), 5.0, instances=range(1, 100_001)),
    "cec2013": Suite("pygmo", _cec2013, range(1, 29), (2, 5, *range(10, 101, 10)), 100.0),
    "cec2014": Suite(
        "minionpy", _minion(2014), range(1, 31), _CEC_DIMENSIONS, 100.0, undefined={2: (*range(17, 23), 29, 30)}
    ),
    "cec2017": Suite(
        "minionpy",
        _minion(2017),
        range(1, 31),
        _CEC_DIMENSIONS,
        100.0,
        undefined={2: (*range(11, 23), 29, 30), 20: (*range(11, 20), 29, 30)},
    ),
}


def suite_named(name: str) -> Suite:
    if name not in SUITES:
        raise KodkodError(
            f"kodkod cannot evaluate the suite {name}, only {listing(SUITES)} and your own functions "
            "(--function MODULE:NAME); its features, samples or runs can be loaded with `kodkod ingest`"
        )
    return SUITES[name]


def spelled(numbers: Collection[int]) -> str:
    """A suite's functions, dimensions or instances, for a message."""
    return f"{numbers[0]}-{numbers[-1]}" if isinstance(numbers, range) and len(numbers) > 1 else listing(numbers, 12)
