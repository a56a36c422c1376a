"""Pausing any optimiser, even one that keeps the loop to itself."""

import math
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import numpy as np

from ..errors import KodkodError
from .problems import Function
from .recorder import Recorder, RunOver


class Paused:
    """One run of an optimiser on `f`, which moves only when told to.

    The optimiser lives in a thread that hands its points over and waits. So `f` is called in the caller's thread,
    and the two never work at once. `x0` is where the run should start.
    """

    def __init__(self, optimize: Callable[[Recorder], Any], f: Recorder, budget: int, x0: np.ndarray | None) -> None:
        self.evaluations, self.improved_at, self.has_ended = 0, 0, False
        self.error: BaseException | None = None
        self._f, self._least = f, math.inf
        self._asked, self._values = np.empty((0, f.dimension)), list[float]()
        self._questions: SimpleQueue[np.ndarray | None] = SimpleQueue()
        self._answers: SimpleQueue[list[float] | None] = SimpleQueue()
        self._asking = threading.Lock()  # the optimiser may have threads of its own
        relayed = Function(self._ask, name="f", bounds=np.c_[f.lower, f.upper], optimum=f.least, vectorized=True)
        self._view = Recorder(relayed, budget=budget, seed=int(f.rng.integers(2**32)))
        self._view.problem, self._view.instance, self._view.x0 = f.problem, f.instance, x0
        self._thread = threading.Thread(target=self._live, args=(optimize,), daemon=True)

    def _live(self, optimize: Callable[[Recorder], Any]) -> None:
        try:
            with self._view:
                optimize(self._view)
                if not self._view.evaluations:
                    raise KodkodError("the optimiser returned without calling the objective")
        except BaseException as error:
            self.error = error
        self._questions.put(None)

    def _ask(self, points: np.ndarray) -> list[float]:
        with self._asking:
            self._questions.put(points)
            if (values := self._answers.get()) is None:
                self._answers.put(None)  # for whoever asks next
                raise RunOver("the run has lost its turn for good")
            return values

    def _next_question(self) -> None:
        if len(self._asked):
            self._answers.put(self._values)
        else:
            self._thread.start()
        asked = self._questions.get()
        self.has_ended = asked is None
        self._asked, self._values = self._asked[:0] if asked is None else asked, []

    def advance(self, until: float) -> None:
        """Take the run to so many evaluations of its own, even within a population, unless it or `f` ends first."""
        while self.evaluations < until and not self.has_ended and not self._f.done:
            done = len(self._values)
            if done == len(self._asked):
                self._next_question()
                continue
            count = int(min(until - self.evaluations, len(self._asked) - done))
            for value in self._f(self._asked[done : done + count]).tolist():
                self._values.append(value)
                self.evaluations += 1
                if -math.inf < value < self._least:
                    self._least, self.improved_at = value, self.evaluations

    def close(self) -> None:
        self._view.stop()
        self._answers.put(None)
        if self._thread.is_alive():
            self._thread.join()
