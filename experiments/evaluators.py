"""The libraries that evaluate benchmark suites."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ..errors import KodkodError
from ..progress import listing
from ..schema.suites import SUITES


class Evaluator(NamedTuple):
    """One instance, ready to call on a point or on a matrix of points."""

    one: Callable[[np.ndarray], float]
    many: Callable[[np.ndarray], Any]
    optimum: float | None


@dataclass(frozen=True)
class Library:
    """What a module offers of a suite. `variants` names the functions that differ from the organisers' own."""

    module: str
    build: Callable[[ModuleType, int, int, int], Evaluator]  # from the module, function, instance and dimension
    dimensions: Collection[int]
    instances: range = range(1, 2)
    undefined: Mapping[int, Collection[int]] = field(default_factory=dict)  # functions, by dimension
    variants: Mapping[int, str] = field(default_factory=dict)

    def load(self) -> ModuleType:
        try:
            return import_module(self.module)
        except ImportError as error:
            raise KodkodError(f"this suite needs {self.module}: install kodkod's `cec` extra") from error


def _bbob(ioh: ModuleType, function: int, instance: int, dimension: int) -> Evaluator:
    problem = ioh.problem.BBOB.create(function, instance, dimension)
    return Evaluator(problem, problem, problem.optimum.y)


def _cec2013(pygmo: ModuleType, function: int, instance: int, dimension: int) -> Evaluator:
    fitness = pygmo.problem(pygmo.cec2013(function, dimension)).fitness
    optimum = float(SUITES["cec2013"].optima[function - 1])
    return Evaluator(lambda x: float(fitness(x)[0]), lambda points: [fitness(x)[0] for x in points], optimum)


def _minion(year: int) -> Callable[[ModuleType, int, int, int], Evaluator]:
    def build(minionpy: ModuleType, function: int, instance: int, dimension: int) -> Evaluator:
        problem = getattr(minionpy, f"CEC{year}Functions")(function, dimension)
        optimum = float(SUITES[f"cec{year}"].optima[function - 1])
        return Evaluator(lambda x: problem([x.tolist()])[0], lambda points: problem(points.tolist()), optimum)

    return build


_MINION = (2, 10, 20, 30, 50, 100)
LIBRARIES = {
    "bbob": Library("ioh", _bbob, range(2, 1001), instances=range(1, 100_001)),
    # pygmo has real exponents in function 5, and so in 21, where the organisers' code divides integers.
    "cec2013": Library("pygmo", _cec2013, (2, 5, *range(10, 101, 10)), variants={5: "pygmo", 21: "pygmo"}),
    "cec2014": Library("minionpy", _minion(2014), _MINION, undefined={2: (*range(17, 23), 29, 30)}),
    "cec2017": Library(
        "minionpy", _minion(2017), _MINION, undefined={2: (*range(11, 23), 29, 30), 20: (*range(11, 20), 29, 30)}
    ),
}


def library_for(suite: str) -> Library:
    if suite not in LIBRARIES:
        raise KodkodError(
            f"kodkod cannot evaluate the suite {suite}, only {listing(LIBRARIES)} and your own functions "
            "(--function MODULE:NAME); its features, samples or runs can be loaded with `kodkod ingest`"
        )
    return LIBRARIES[suite]
