"""The objective that counts evaluations and keeps improvements."""

from __future__ import annotations

import functools
import itertools
import math
import os
import struct
import sys
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
from numpy import ndarray

from ..errors import KodkodError
from ..progress import listing
from ..schema.evaluations import Evaluations
from ..schema.suites import SOLVED
from ..schema.targets import FINAL_TARGET
from ..workers import failed_to_send
from .problems import Function, Instance
from .user_code import located, shareable

_ELSEWHERE = (
    "a recorder cannot count evaluations made in another process; use threads, or let the optimiser work in one "
    "process (workers=1) and make several runs side by side with --jobs"
)
_recorders: weakref.WeakSet[Recorder] = weakref.WeakSet()


def _refuse(x: object) -> NoReturn:
    raise KodkodError(_ELSEWHERE)


def _disown() -> None:
    """A forked process has copies of the recorders, whose counts would be lost."""
    for recorder in _recorders:
        recorder._evaluate = recorder._evaluate_many = recorder._evaluate_lists = _refuse
        recorder._lock = threading.Lock()  # another thread may have held it


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown)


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


def value_at(value: float, x: Sequence[float] | np.ndarray) -> str:
    """A value and its point for a message, with every digit."""
    return f"{float(value)!r} at [{listing(map(float, x), 50)}]"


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

    It tells an optimiser `lower`, `upper`, `dimension`, `budget`, `seed`, `rng` (a NumPy generator) and `start()`, and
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
        self.evaluations = 0
        self.improvements: list[tuple[int, float]] = []
        self.best_x: np.ndarray | None = None
        self.best_value: float | None = None
        self.x0: np.ndarray | None = None
        self._evaluate, self._evaluate_many, self._optimum, self._evaluate_lists = evaluator
        self._is_cec = instance.is_cec
        self._takes_many = instance.function is None or instance.function.vectorized
        self._box = self.lower.copy(), self.upper.copy()  # an optimiser may change the arrays that it is shown
        self._cube = self.lower.max().item(), self.upper.min().item()  # what lies between these is in the box
        self._reflects, self._left, self._was_sent = instance.is_cec, False, False
        self._sign, self._least = -1.0 if self.problem.direction == "max" else 1.0, math.inf
        self._allowed = sys.maxsize if self.budget is None else self.budget  # evaluations; 0 once the run has ended
        self._lock, self._started = threading.Lock(), time.perf_counter()
        _recorders.add(self)

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def start(self) -> np.ndarray:
        """Where to begin: at first `x0`, if a selector has passed a point on, and otherwise a uniform random one."""
        if self.x0 is None or self.evaluations:
            return self.rng.uniform(self.lower, self.upper)
        return self.x0.clip(self.lower, self.upper)

    def stop(self) -> None:
        """End the run, as if its budget were spent."""
        self._allowed = 0

    @property
    def done(self) -> bool:
        return self.evaluations >= self._allowed

    @property
    def least(self) -> float | None:
        """The optimum, if it is known, negated if it is a maximum."""
        return None if self._optimum is None else self._sign * self._optimum

    @property
    def best_error(self) -> float | None:
        return None if self.best_value is None or self._optimum is None else self._error(self.best_value)

    def __call__(self, x: Any) -> Any:
        # A cheap function takes 0.3 µs, and each further call here, or a lock, would add a third of that.
        if type(x) is not ndarray:
            x = np.asarray(x, float)
        if x.ndim != 1 or len(x) != self.dimension:
            return self._many(x)
        # Python switches threads only at calls and loops, so counting needs no lock.
        number, evaluate = self.evaluations + 1, self._evaluate
        if number > self._allowed:
            raise self._over()
        self.evaluations = number
        if self._reflects and not self._in_cube(x):
            if not np.isfinite(x).all():
                return self._sign * math.inf
            x = reflected(x, *self._box)
        value = evaluate(x)
        if self._sign * value < self._least:
            self._improve(number - 1, (x,), (value,))
        return value

    def _many(self, points: np.ndarray, lists: list[list[float]] | None = None) -> np.ndarray:
        """Evaluate the points together, and count them as if one by one. `lists` are the same points."""
        shape = points.shape
        if len(shape) != 2 or shape[1] != self.dimension:
            raise KodkodError(f"{self.problem.key} takes points of {self.dimension} numbers, not the shape {shape}")
        asked = shape[0]
        if not (asked and self._takes_many):
            return self._one_by_one(points)
        if self._reflects and not self._in_cube(points):
            if not np.isfinite(points).all():
                return self._one_by_one(points)
            points, lists = reflected(points, *self._box), None
        before, count = self.evaluations, asked
        if before + asked > self._allowed:
            count = self._allowed - before
            if count <= 0:
                raise self._over()
            points, lists = points[:count], None
        self.evaluations = before + count
        values = self._evaluate_lists(lists) if lists and self._evaluate_lists else self._evaluate_many(points)
        scores = values if self._sign > 0 else -values
        # Much faster than min(). It stops at a NaN, which fails the comparison.
        if not scores.item(scores.argmin()) >= self._least:
            counted = self._improve(before, points, values.tolist())
            self.evaluations -= count - counted
            count = counted
        if count < asked:
            raise self._over()
        return values

    def _one_by_one(self, points: np.ndarray) -> np.ndarray:
        return np.array([Recorder.__call__(self, point) for point in points])

    def _in_cube(self, numbers: np.ndarray) -> bool:
        low, high = self._cube
        return low <= numbers.item(numbers.argmin()) and numbers.item(numbers.argmax()) <= high

    def _over(self) -> BaseException:
        if self._left:
            return KodkodError("this run has ended with its `with` block; record a new one")
        return RunOver("the budget is spent or the target reached")

    def _improve(self, before: int, points: Any, values: Sequence[float]) -> int:
        """Keep the improvements among these, and say how many of them count: all, or those up to the target."""
        with self._lock:
            sign, least, best, counted = self._sign, self._least, None, len(values)
            for row, value in enumerate(values):
                if sign * value < least and math.isfinite(value):
                    least, best = sign * value, row
                    self.improvements.append((before + row + 1, value))
                    if self.target is not None and -FINAL_TARGET <= self._error(value) <= self.target:
                        self._allowed, counted = 0, row + 1
                        break
            if best is not None:
                self._least, self.best_x, self.best_value = least, points[best].astype(float), values[best]
            return counted

    def _error(self, value: float) -> float:
        error = math.nan if self._optimum is None else self._sign * value - self._sign * self._optimum
        return 0.0 if self._is_cec and error <= SOLVED else error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        self._allowed, self._left = 0, True  # later calls would go unrecorded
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
            errors=np.array([self._error(value) for value in values.tolist()]),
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


def on_lists(f: Recorder) -> Callable[[list[list[float]]], list[float]]:
    """The recorder for compiled optimisers, whose populations are lists. A suite may take them as they are."""
    pack = struct.Struct(f"{f.dimension}d").pack  # up to three times as fast as np.array

    def evaluate(lists: list[list[float]]) -> list[float]:
        points = ndarray((len(lists), f.dimension), buffer=bytearray().join(itertools.starmap(pack, lists)))
        return (f._many(points, lists) if f._evaluate_lists else f(points)).tolist()

    return evaluate
