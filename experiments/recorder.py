"""Recording a run from the user's own loop."""

from __future__ import annotations

import functools
import math
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from ..archive.filters import Evaluations
from ..archive.rows import run_id_from
from ..archive.sources import Overlap, overlap_rule
from ..archive.store import Store
from ..errors import KodkodError
from ..schema.records import content_hash
from ..schema.sql import literal, where
from .landing import check_problems, whole_number
from .problems import Function, Instance, choose_instances
from .run_store import (
    Series,
    Trace,
    check_target,
    held_runs,
    in_cells,
    refuse_clashes,
    remove_runs,
    store_runs,
)
from .user_code import shareable


class RunOver(BaseException):
    """Raised by a call past the budget or the target. It is no `Exception`, so that optimisers let it pass."""


class Recorder:
    """An objective that counts its evaluations and keeps every strict improvement.

    Call it on a point, or on a matrix with one point per row. Once the `budget` is spent or the error is
    at most `target`, `done` is true, and a further call leaves the enclosing `with` block.

    It tells an optimiser `lower`, `upper`, `dimension`, `budget`, `seed` and `rng` (a NumPy generator), and
    reports `evaluations`, `best_x`, `best_value`, `best_error` and `improvements` (evaluations and value).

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
        self._evaluate, _, self._optimum = instance.evaluator()
        self.problem, self.instance, self.dimension = instance.problem, instance.number, instance.dimension
        self.lower, self.upper = np.array(self.problem.lower), np.array(self.problem.upper)
        self.budget = None if budget is None else Evaluations.parse(budget).at(self.dimension)
        self.target, self.seed = check_target(target), seed
        self.evaluations, self.done, self._left = 0, False, False
        self.improvements: list[tuple[int, float]] = []
        self.best_x: np.ndarray | None = None
        self.best_value: float | None = None
        self.best_error: float | None = None
        self._sign, self._least = -1.0 if self.problem.direction == "max" else 1.0, math.inf

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def __call__(self, x: Any) -> Any:
        x = np.asarray(x, float)
        if x.shape == (self.dimension,):
            return self._one(x)
        if x.shape[1:] != (self.dimension,):
            raise KodkodError(f"{self.problem.key} takes points of {self.dimension} numbers, not the shape {x.shape}")
        return np.array([self._one(point) for point in x])

    def _one(self, x: np.ndarray) -> float:
        if self.done:
            if self._left:
                raise KodkodError("this run has ended with its `with` block; record a new one")
            raise RunOver("the budget is spent or the target reached")
        self.evaluations += 1
        self.done = self.evaluations == self.budget
        value = self._evaluate(x)
        if -math.inf < self._sign * value < self._least:
            self._improve(x, value)
        return value

    def _improve(self, x: np.ndarray, value: float) -> None:
        self._least, self.best_x, self.best_value = self._sign * value, x.copy(), value
        self.improvements.append((self.evaluations, value))
        if self._optimum is not None:
            self.best_error = self._least - self._sign * self._optimum
            self.done |= self.target is not None and self.best_error <= self.target

    def __enter__(self) -> Recorder:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        self.done = self._left = True  # later calls would go unrecorded
        return isinstance(error, RunOver)

    def trace(self, error: BaseException | None = None) -> Trace:
        """What the archive keeps of the run, given the error that ended it, if any."""
        spent, values = np.array(self.improvements, float).reshape(-1, 2).T
        optimum = math.nan if self._optimum is None else self._optimum
        errors = self._sign * values - self._sign * optimum
        status = "finished" if error is None else "unfinished" if isinstance(error, KeyboardInterrupt) else "failed"
        message = shareable(error) if error and status == "failed" else None
        return Trace(spent.astype(np.int64), values, errors, self.evaluations, self.budget, self.seed, status, message)


def _refuse_early(store: Store, series: Series, instance: Instance, rule: Overlap) -> None:
    """Refuse before the loop, on one connection: a run that has been made is never turned away for a clash."""
    exists = store.path.exists()
    with store.hold(write=instance.function is not None) if exists else nullcontext() as connection:
        check_problems(store, {instance.problem})
        if connection and rule == "refuse":
            refuse_clashes(connection, Series.renamed(connection, [series])[0], [instance])


def _land(store: Store, series: Series, instance: Instance, trace: Trace, replace: bool) -> None:
    # Without a seed, nothing says that two equal runs are one: deterministic algorithms repeat themselves.
    content = [trace.evaluations.tolist(), trace.values.tolist(), trace.length, trace.status]
    identity = uuid.uuid4().hex if trace.seed is None else [trace.seed, content]
    run_id = run_id_from(content_hash(series.digest, instance.key, identity))
    with store.write(creating=True) as connection:
        (series,) = Series.renamed(connection, [series])
        mine = f"source_id = {literal(series.source_id)}"
        if replace:
            remove_runs(connection, f"{in_cells(series, [instance])} AND NOT {mine}")
        if held_runs(connection, [run_id]):
            return
        if trace.seed is not None:
            same = where({"problem": [instance.problem.key], "instance": [instance.number], "seed": [trace.seed]})
            remove_runs(connection, f"{mine} AND {same} AND status != 'finished'")
            if trace.status != "finished" and store.rows(f"SELECT 1 FROM runs WHERE {mine} AND {same}"):
                return  # a repetition that broke off must not count against the finished run
        store_runs(connection, series, [(run_id, instance, trace)])


@contextmanager
def record(
    store: Store,
    algorithm: str,
    suite: str | Function | None = None,
    *,
    function: int | Function | None = None,
    dimension: int | None = None,
    instance: int = 1,
    budget: int | str | None = None,
    target: float | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    append: bool = False,
    replace: bool = False,
) -> Iterator[Recorder]:
    """A `Recorder` for your own loop; the run is stored under `algorithm` when the block ends.

    The problem is a suite's (`"bbob", function=8, dimension=10`) or your own `Function`. `settings`
    describes the algorithm, in values that JSON can hold. Each block adds one run, except that the same run
    with the same `seed` is stored once. If the block raises, the run is stored as failed (after Ctrl-C,
    unfinished) until one with its seed takes its place, and the error passes on.
    """
    rule = overlap_rule(append, replace)
    own, number = (function, None) if callable(function) else (None, function)
    if (dimension is None and not (own or callable(suite))) or not (function or callable(suite)):
        raise KodkodError('record needs one problem: "bbob", function=8, dimension=10, or a kodkod.Function')
    chosen, *more = choose_instances(suite, own, number, dimension, instance)
    if more:
        raise KodkodError("record takes one problem at a time; `run` takes many")
    seed = None if seed is None else whole_number(seed, "seed", 0, 2**63 - 1)
    recorder = Recorder(chosen, budget=budget, target=target, seed=seed)
    allowed = None if budget is None else Evaluations.parse(budget)
    series = Series.of("record", algorithm, dict(settings or {}), allowed, recorder.target, None, chosen.function)
    _refuse_early(store, series, chosen, rule)
    error = None
    try:
        with recorder:
            yield recorder
    except BaseException as raised:
        error = raised
        raise
    finally:
        if recorder.evaluations:
            _land(store, series, chosen, recorder.trace(error), replace)
