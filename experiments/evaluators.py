"""The libraries that evaluate benchmark suites."""

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..errors import KodkodError
from ..progress import listing
from ..schema.records import Problem
from ..schema.suites import SUITES
from .cec2015.data import placement_of
from .cec2015.definition import WITH_HYBRIDS

_loaded = threading.local()  # the function whose data minionpy holds


class Evaluator(NamedTuple):
    """One instance, ready to call on a point or on a matrix of points."""

    one: Callable[[np.ndarray], float]
    many: Callable[[np.ndarray], np.ndarray]
    optimum: float | None
    on_lists: Callable[[list[list[float]]], np.ndarray] | None = None  # if that is faster than on a matrix


@dataclass(frozen=True)
class Library:
    """What a module offers of a suite. `variants` names the functions that differ from the organisers' own."""

    module: str
    build: Callable[[Any, Problem, int, Any], Evaluator]  # from the module, problem, instance and data
    dimensions: Collection[int]
    instances: range = range(1, 2)
    undefined: Mapping[int, Collection[int]] = field(default_factory=dict)  # functions, by dimension
    variants: Mapping[int, str] = field(default_factory=dict)
    usual: range | None = None  # the default functions, where all would be too many
    data: Callable[[int, int], Any] | None = None  # fetches what a function needs in a dimension


def _of_ioh(problem: Any) -> Evaluator:
    # Calling the bound method is a fifth faster than calling the object.
    return Evaluator(problem.__call__, problem.__call__, problem.optimum.y)


def _bbob(ioh: Any, problem: Problem, instance: int, data: None) -> Evaluator:
    kind = ioh.problem.SBOX if problem.suite == "bbob-boxed" else ioh.problem.BBOB
    return _of_ioh(kind.create(problem.function, instance, problem.dimension))


def _mabbob(ioh: Any, problem: Problem, instance: int, data: None) -> Evaluator:
    return _of_ioh(ioh.problem.ManyAffine(problem.function, problem.dimension))


def _optimum(problem: Problem) -> float:
    return float(SUITES[problem.suite].optima[int(problem.function) - 1])


def _cec2013(pygmo: Any, problem: Problem, instance: int, data: None) -> Evaluator:
    fitness = pygmo.problem(pygmo.cec2013(problem.function, problem.dimension)).fitness
    return Evaluator(
        lambda x: fitness(x).item(), lambda points: np.array([fitness(x).item() for x in points]), _optimum(problem)
    )


def _cec2015(numba: Any, problem: Problem, instance: int, data: Any) -> Evaluator:
    from .cec2015.functions import build

    many = build(int(problem.function), data, _optimum(problem))
    return Evaluator(lambda x: many(x[None]).item(), many, _optimum(problem))


def _minion(minionpy: Any, problem: Problem, instance: int, data: None) -> Evaluator:
    """minionpy's suites share one set of shifts and matrices per thread, which it reloads only for another function
    number or dimension. After another year's, it would give wrong values or crash, so another number goes first.
    """
    suite = getattr(minionpy, f"{problem.suite.upper()}Functions")
    function, other = suite(problem.function, problem.dimension), suite(5 if problem.function == 4 else 4, 10)

    def evaluate(lists: list[list[float]]) -> Any:
        if getattr(_loaded, "function", None) is not function:
            other([[0.0] * 10])
            _loaded.function = function
        return function(lists)

    return Evaluator(
        one=lambda x: evaluate([x.tolist()])[0],
        many=lambda points: np.array(evaluate(points.tolist())),
        optimum=_optimum(problem),
        on_lists=lambda lists: np.array(evaluate(lists)),
    )


_MINION = (2, 10, 20, 30, 50, 100)
_BBOB = Library("ioh", _bbob, range(2, 1001), instances=range(1, 100_001))
LIBRARIES = {
    "bbob": _BBOB,
    "bbob-boxed": _BBOB,
    "mabbob": Library("ioh", _mabbob, _BBOB.dimensions, usual=range(1, 101)),
    # pygmo has real exponents in function 5, and so in 21, where the organisers' code divides integers.
    "cec2013": Library("pygmo", _cec2013, (2, 5, *range(10, 101, 10)), variants={5: "pygmo", 21: "pygmo"}),
    "cec2014": Library("minionpy", _minion, _MINION, undefined={2: (*range(17, 23), 29, 30)}),
    "cec2015": Library("numba", _cec2015, (2, 10, 30, 50, 100), undefined={2: WITH_HYBRIDS}, data=placement_of),
    "cec2017": Library(
        "minionpy", _minion, _MINION, undefined={2: (*range(11, 23), 29, 30), 20: (*range(11, 20), 29, 30)}
    ),
    "cec2019": Library("minionpy", _minion, sorted(set(SUITES["cec2019"].dimensions))),
    "cec2022": Library("minionpy", _minion, (2, 10, 20), undefined={2: (6, 7, 8)}),
}


def library_for(suite: str) -> Library:
    if suite not in LIBRARIES:
        raise KodkodError(
            f"kodkod cannot evaluate the suite {suite}, only {listing(LIBRARIES)} and your own functions "
            "(--function MODULE:NAME); its features, samples or runs can be loaded with `kodkod ingest`"
        )
    return LIBRARIES[suite]
