"""The objective that counts evaluations and keeps improvements."""

from __future__ import annotations

import functools
import math
import os
import threading
import time
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np

from ..archive.filters import Evaluations
from ..errors import KodkodError
from ..schema.suites import SOLVED
from ..schema.targets import FINAL_TARGET
from ..workers import failed_to_send
from .problems import Function, Instance
from .user_code import located, shareable

_ELSEWHERE = (
    "a recorder cannot count evaluations made in another process; use threads, or let the optimiser work in one "
    "process (workers=1) and make several runs side by side with --jobs"
)


class Trace(NamedTuple):
    """One run: its improvements as three arrays, and how it ended. `traceback` is shown, and never stored."""

    evaluations: np.ndarray
    values: np.ndarray
    errors: np.ndarray
    best_x: np.ndarray | None
    length: int
    seconds: float
    budget: int | None
    seed: int | None
    outside: str
    status: str
    message: str | None
    traceback: str | None


class RunOver(BaseException):
    """Raised by a call past the budget or the target. It is no `Exception`, so that optimisers let it pass."""


def check_target(target: float | None) -> float | None:
    if target is not None and not 0 <= target < math.inf:
        raise KodkodError(f"--target is the error at which a run stops, so it must be 0 or more, not {target}")
    return None if target is None else float(target)


def reflected(x: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The point mirrored into the box at its walls, so that beyond them lies no plateau.

    >>> reflected(np.array([1.5, -0.25, 0.5]), np.zeros(3), np.ones(3)).tolist()
    [0.5, 0.25, 0.5]
    """
    width = upper - lower
    mirrored = (upper - np.abs((x - lower) % (2 * width) - width)).clip(lower, upper)
    return np.where((x < lower) | (x > upper), mirrored, x)


class Recorder:
    """An objective that counts its evaluations and keeps every strict improvement.

    Call it on a point, or on a matrix with one point per row. Once the budget is spent or the target reached,
    `done` is true, and a further call leaves the enclosing `with` block. Threads may share it, but not processes.

    It tells an optimiser `lower`, `upper`, `dimension`, `budget`, `seed` and `rng` (a NumPy generator), and
    reports `evaluations`, `best_x`, `best_value`, `best_error` and `improvements` (evaluations and value).

    Args:
        function: What to evaluate.
        budget: The most evaluations, such as 5000, or "100d" for 100 per dimension.
        target: The error at which to stop. A run that beats the stated optimum goes on.
        seed: The seed of `rng`.

    >>> with Recorder(Function(sum, bounds=(0, 9), dimension=2), budget=3) as f:
    ...     for x in ([3, 3], [4, 4], [1, 1], [0, 0]):
    ...         y = f(x)
    >>> f.improvements
    [(1, 6.0), (3, 2.0)]
    """

    def __init__(
        self,
        function: Function | Instance,
        *,
        budget: int | str | None = None,
        target: float | None = None,
        seed: int | None = None,
    ) -> None:
        if not isinstance(function, Function | Instance):
            raise KodkodError("give the recorder a kodkod.Function(f, bounds=...), or use archive.record")
        instance = function if isinstance(function, Instance) else Instance(function.problem(), 1, function)
        evaluator = instance.evaluator()
        self.problem, self.instance, self.dimension = instance.problem, instance.number, instance.dimension
        self.lower, self.upper = np.array(self.problem.lower), np.array(self.problem.upper)
        self.budget = None if budget is None else Evaluations.parse(budget).at(self.dimension)
        self.target, self.seed = check_target(target), seed
        self.evaluations, self.done = 0, False
        self.improvements: list[tuple[int, float]] = []
        self.best_x: np.ndarray | None = None
        self.best_value: float | None = None
        self.best_error: float | None = None
        self._evaluate, self._optimum, self._is_cec = evaluator.one, evaluator.optimum, instance.is_cec
        self._box = self.lower.copy(), self.upper.copy()  # an optimiser may change the arrays that it is shown
        self._reflects, self._left, self._was_sent = instance.is_cec, False, False
        self._sign, self._least = -1.0 if self.problem.direction == "max" else 1.0, math.inf
        self._lock, self._process, self._started = threading.Lock(), os.getpid(), time.perf_counter()

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def __call__(self, x: Any) -> Any:
        if os.getpid() != self._process:
            raise KodkodError(_ELSEWHERE)
        x = np.asarray(x, float)
        if x.shape == (self.dimension,):
            return self._one(x)
        if x.shape[1:] != (self.dimension,):
            raise KodkodError(f"{self.problem.key} takes points of {self.dimension} numbers, not the shape {x.shape}")
        return np.array([self._one(point) for point in x])

    def _one(self, x: np.ndarray) -> float:
        with self._lock:
            if self.done:
                if self._left:
                    raise KodkodError("this run has ended with its `with` block; record a new one")
                raise RunOver("the budget is spent or the target reached")
            self.evaluations = number = self.evaluations + 1
            self.done = number == self.budget
        if self._reflects and not ((x >= self._box[0]) & (x <= self._box[1])).all():
            if not np.isfinite(x).all():
                return self._sign * math.inf
            x = reflected(x, *self._box)
        value = self._evaluate(x)
        if -math.inf < self._sign * value < self._least:
            with self._lock:
                self._improve(number, x, value)
        return value

    def _improve(self, number: int, x: np.ndarray, value: float) -> None:
        if self._sign * value >= self._least:  # another thread was faster
            return
        self._least, self.best_x, self.best_value = self._sign * value, x.copy(), value
        self.improvements.append((number, value))
        if self._optimum is not None:
            self.best_error = float(self._errors(value))
            self.done |= self.target is not None and -FINAL_TARGET <= self.best_error <= self.target

    def _errors(self, values: Any) -> Any:
        errors = self._sign * values - self._sign * (math.nan if self._optimum is None else self._optimum)
        return np.where(errors <= SOLVED, 0.0, errors) if self._is_cec else errors

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        self.done = self._left = True  # later calls would go unrecorded
        if self._was_sent and failed_to_send(error):
            raise KodkodError(_ELSEWHERE) from error
        return isinstance(error, RunOver)

    def __reduce__(self) -> NoReturn:
        self._was_sent = True
        raise KodkodError(_ELSEWHERE)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        """Libraries copy their objective, and the copy's evaluations must count too."""
        return self

    def trace(self, error: BaseException | None = None) -> Trace:
        """What the archive keeps of the run, given the error that ended it, if any."""
        spent, values = np.array(self.improvements, float).reshape(-1, 2).T
        crash = None if isinstance(error, KeyboardInterrupt) else error
        return Trace(
            evaluations=spent.astype(np.int64),
            values=values,
            errors=self._errors(values),
            best_x=self.best_x,
            length=self.evaluations,
            seconds=time.perf_counter() - self._started,
            budget=self.budget,
            seed=self.seed,
            outside="reflected" if self._reflects else "evaluated",
            status="finished" if error is None else "unfinished" if crash is None else "failed",
            message=None if crash is None else shareable(crash),
            traceback=None if crash is None else located(crash),
        )
