"""What an experiment evaluates: instances of the built-in suites, or the user's own function."""

import dataclasses
import math
import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from ..errors import KodkodError
from ..schema.bounds import parse_bounds
from ..schema.records import Problem
from ..schema.suites import is_cec
from .evaluators import LIBRARIES, Evaluator
from .extras import import_library
from .user_code import Imported, found, name_of

MAX_DIMENSION = 100_000


@dataclass(frozen=True)
class Function:
    """Your own objective: a callable from a NumPy vector to a number, on a box.

    Args:
        objective: The callable. It returns NaN where it has no value.
        bounds: One `(low, high)` pair per variable, or a single pair for all of them.
        name: Identifies the problem in the archive, as `suite/name/dimension`. By default the callable's own.
        direction: Whether lower or higher values are better.
        optimum: The best possible or best known value. With it, runs have errors and ERT.
        dimension: The number of variables, if one pair of bounds does not tell and no command will.
        suite: The suite to store it under.
        vectorized: Whether the callable maps a matrix of points to a vector.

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
        if self.suite.lower() in LIBRARIES:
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

    def _many(self, points: np.ndarray) -> np.ndarray:
        if self.vectorized:
            return self._numbers(self.objective(np.array(points, float)), len(points))
        return np.array([self(x) for x in points])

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


def described(function: Function | Callable[..., Any], bounds: Any) -> Function:
    """A `Function` for work that is not stored, and so needs no name."""
    if isinstance(function, Function):
        return function if bounds is None else dataclasses.replace(function, bounds=bounds, dimension=None)
    return load_function(
        function, name=name_of(function) or "function", **({} if bounds is None else {"bounds": bounds})
    )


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
    """One instance of a problem. It is light, and goes to workers; `evaluator` does the costly set-up.

    `data` is what its suite needs from files, which workers may not be able to reach.
    """

    problem: Problem
    number: int = 1
    function: Function | None = None
    data: Any = dataclasses.field(default=None, compare=False, repr=False)

    @property
    def key(self) -> tuple[str, int]:
        return self.problem.key, self.number

    @property
    def dimension(self) -> int:
        return int(self.problem.dimension or 0)

    @property
    def is_cec(self) -> bool:
        return self.function is None and is_cec(self.problem.suite)

    def evaluator(self) -> Evaluator:
        if self.function:
            found(self.function.objective)  # so that a worker that lacks the module says so
            return Evaluator(self.function, self.function._many, self.function.optimum)
        library = LIBRARIES[self.problem.suite]
        return library.build(import_library(library.module, self.problem.suite), self.problem, self.number, self.data)
