"""What an experiment evaluates: instances of the built-in suites, or the user's own function."""

import dataclasses
import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from ..archive.filters import Names, Numbers, parse_names, parse_numbers
from ..errors import KodkodError
from ..progress import listing, log
from ..schema.bounds import parse_bounds
from ..schema.records import Problem
from ..workers import Workers
from .suites import SUITES, Evaluator, spelled, suite_named
from .user_code import Imported, found, name_of

DEFAULT_INSTANCES = (1, 2, 3, 4, 5)
MAX_DIMENSION = 100_000
MAX_TASKS = 5_000_000  # instances, samples or runs in one command


@dataclass(frozen=True)
class Function:
    """Your own objective: a callable from a NumPy vector to a number, on a box.

    `bounds` is one `(low, high)` pair per variable, or a single pair for all of them, with the dimension
    given here or to each command. `name` defaults to the callable's, and identifies the problem in the
    archive as `suite/name/dimension`: give a changed function a new name. With the best possible value,
    `optimum`, runs have errors and ERT. A `vectorized` objective maps a matrix of points to a vector.

    >>> Function(lambda x: x @ x, name="sphere", bounds=(-5, 5), dimension=3, optimum=0).problem().key
    'user/sphere/3'
    """

    objective: Callable[[np.ndarray], Any]
    _: KW_ONLY
    bounds: Any
    name: str = ""
    direction: Literal["min", "max"] = "min"
    optimum: float | None = None
    dimension: int | None = None
    suite: str = "user"
    vectorized: bool = False

    def __post_init__(self) -> None:
        if not callable(self.objective):
            raise KodkodError(f"the objective must be callable, not {self.objective!r}")
        name, rows = self.name or name_of(self.objective), parse_bounds(self.bounds)
        if not name:
            raise KodkodError("this function has no name of its own; give it one with name=")
        for text in (name, self.suite):
            if not re.fullmatch(r"[^/]*[^/\s][^/]*", str(text)):
                raise KodkodError(f"{text!r} cannot name a function or suite: it is empty or has a slash")
        if self.suite.lower() in SUITES:
            raise KodkodError(f"{self.suite} is a built-in suite; store your function under another")
        if self.direction not in ("min", "max"):
            raise KodkodError(f"the direction must be min or max, not {self.direction!r}")
        if self.optimum is not None and not math.isfinite(self.optimum):
            raise KodkodError("the optimum must be a finite value; leave it out if it is unknown")
        # A lone pair suits any dimension, even in text; a list with one pair in it means one variable.
        listed = len(rows) > 1 or np.ndim(self.bounds) == 2
        if listed and self.dimension not in (None, len(rows)):
            raise KodkodError(f"{name} has bounds for {len(rows)} variables, not {self.dimension}")
        settled = {
            "name": name,
            "bounds": tuple(map(tuple, rows.tolist())) if listed else tuple(rows[0].tolist()),
            "dimension": len(rows) if listed else self.dimension,
            "optimum": None if self.optimum is None else float(self.optimum),
        }
        for field, value in settled.items():
            object.__setattr__(self, field, value)

    def __call__(self, x: np.ndarray) -> float:
        value = self.objective(np.array([x] if self.vectorized else x, float))  # a copy, which it may change
        return float(value) if isinstance(value, float) else self._numbers(value, 1).item()

    def _many(self, points: np.ndarray) -> Any:
        if self.vectorized:
            return self._numbers(self.objective(np.array(points, float)), len(points))
        return [self(x) for x in points]

    def _numbers(self, values: Any, count: int) -> np.ndarray:
        numbers = np.ravel(values)
        if len(numbers) != count or numbers.dtype.kind not in "fiub":
            raise KodkodError(f"{self.name} must return one number per point, but returned {values!r:.80}")
        return numbers.astype(float)

    def problem(self, dimension: int | None = None) -> Problem:
        """The archive's record of this function in one dimension."""
        dimension = self.dimension if dimension is None else dimension
        if dimension is None:
            raise KodkodError(f"{self.name} has one pair of bounds; say how many variables it has (--dimensions)")
        if self.dimension not in (None, dimension) or not 1 <= dimension <= MAX_DIMENSION:
            raise KodkodError(f"{self.name} takes {self.dimension or f'1-{MAX_DIMENSION}'} variables, not {dimension}")
        lower, upper = (tuple(side) for side in np.broadcast_to(self.bounds, (dimension, 2)).T.tolist())
        return Problem(self.suite.lower(), self.name, dimension, direction=self.direction, lower=lower, upper=upper)


def load_function(function: str | Callable[..., Any], **settings: Any) -> Function:
    """A `Function` from `module:name` or a callable. Settings override those of a `Function` found there."""
    if not callable(function) and ":" not in str(function):
        raise KodkodError(
            f"--function takes your own as MODULE:NAME, such as model:loss, not {function}; "
            "a suite's are chosen with --functions"
        )
    objective = Imported(function) if isinstance(function, str) else function
    if isinstance(described := found(objective), Function):
        if isinstance(objective, Imported):
            settings["objective"] = dataclasses.replace(objective, reference=f"{objective.reference}.objective")
        return dataclasses.replace(described, **settings)
    if "bounds" not in settings:
        raise KodkodError("your function needs bounds: --bounds -5:5, or kodkod.Function(f, bounds=(-5, 5))")
    return Function(objective, **settings)


@dataclass(frozen=True)
class Instance:
    """One instance of a problem. It is light, and goes to workers; `evaluator` does the costly set-up."""

    problem: Problem
    number: int = 1
    function: Function | None = None

    @property
    def key(self) -> tuple[str, int]:
        return self.problem.key, self.number

    @property
    def dimension(self) -> int:
        return int(self.problem.dimension or 0)

    def evaluator(self) -> Evaluator:
        if self.function:
            found(self.function.objective)  # so that a worker that lacks the module says so
            return Evaluator(self.function, self.function._many, self.function.optimum)
        suite = SUITES[self.problem.suite]
        return suite.build(suite.load(), int(self.problem.function), self.number, self.dimension)


def suite_problem(name: str, function: int, dimension: int) -> Problem:
    """A problem of a built-in suite, with its bounds."""
    suite = suite_named(name)
    suite.load()
    if dimension not in suite.dimensions:
        raise KodkodError(f"{name} has no dimension {dimension}; it has {spelled(suite.dimensions)}")
    if function not in suite.functions or function in suite.undefined.get(dimension, ()):
        raise KodkodError(f"{name} has no function {function} in {dimension} dimensions")
    return Problem(name, function, dimension, lower=(-suite.bound,) * dimension, upper=(suite.bound,) * dimension)


def check_count(count: int, noun: str) -> None:
    if count > MAX_TASKS:
        raise KodkodError(f"that makes {count:,} {noun}; one command takes at most {MAX_TASKS:,}")


def _suite_instances(
    name: str, functions: list[int] | None, dimensions: list[int], instances: Sequence[int]
) -> Iterator[Instance]:
    suite = SUITES[name]
    numbers = [number for number in instances if number in suite.instances]
    if not numbers:
        raise KodkodError(f"{name} has no instance {listing(instances)}; it has {spelled(suite.instances)}")
    check_count(len(numbers) * len(dimensions) * len(functions or suite.functions), "instances")
    for dimension in dimensions:
        undefined = () if functions else suite.undefined.get(dimension, ())
        if undefined:
            log.info("%s does not define the functions %s in %d dimensions.", name, listing(undefined, 20), dimension)
        for function in functions or suite.functions:
            if function in suite.functions and function not in undefined:
                problem = suite_problem(name, function, dimension)
                yield from (Instance(problem, number) for number in numbers)


def choose_instances(
    suite: Names | Function,
    function: Function | str | None,
    functions: Numbers,
    dimensions: Numbers,
    instances: Numbers,
) -> list[Instance]:
    """The instances that the options name, by suite and dimension."""
    sizes, numbers, ids = parse_numbers(dimensions), parse_numbers(instances), parse_numbers(functions)
    if [] in (sizes, numbers, ids):
        raise KodkodError("the list of functions, dimensions or instances is empty")
    if callable(suite):
        suite, function = None, suite
    if function is not None:
        if ids or numbers not in (None, [1]):
            raise KodkodError("--functions and --instances choose from a suite; your function has one instance")
        own = load_function(function, **({"suite": suite} if suite else {}))
        return [Instance(own.problem(size), 1, own) for size in sizes or [own.dimension]]  # type: ignore[list-item]
    names = list(dict.fromkeys(name.lower() for name in parse_names(suite) or []))
    if not names:
        raise KodkodError(f"give a --suite ({listing(SUITES)}) or your own --function MODULE:NAME")
    suites = [suite_named(name) for name in names]
    for noun, wanted in (("functions", ids), ("instances", numbers)):
        offered = [getattr(one, noun) for one in suites]
        if unknown := [n for n in wanted or () if not any(n in span for span in offered)]:
            has = "; ".join(f"{name} has {spelled(span)}" for name, span in zip(names, offered, strict=True))
            raise KodkodError(f"there are no {noun} {listing(unknown)}: {has}")
    if not sizes:
        raise KodkodError("say in which dimensions, as in --dimensions 2,5")
    return list(itertools.chain(*(_suite_instances(n, ids, sizes, numbers or DEFAULT_INSTANCES) for n in names)))


def workers_for(jobs: int | None, scheduler: str | None, *, user_code: bool) -> Workers:
    """Users' code may share files or devices between calls, so it runs side by side only on request."""
    return Workers(1 if user_code and jobs is None and scheduler is None else jobs, scheduler)
