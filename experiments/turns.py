"""Letting optimisers take turns on one objective."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from ..progress import log
from .pausing import Paused
from .recorder import Recorder


class Turn(NamedTuple):
    """Take run number `run` of an algorithm to `until` evaluations of its own.

    Every `tick` evaluations, it is left if the last `patience` of them found nothing better than it had. The turn
    also ends when only `spare` evaluations of the whole budget are left. A new run is told its `budget`, for which
    some optimisers plan, and starts at the best point so far if it is `from_best`.
    """

    algorithm: str
    run: int = 0
    until: float = math.inf
    patience: float = math.inf
    tick: float = math.inf
    spare: int = 0
    budget: float = math.inf
    from_best: bool = False


def _take(turn: Turn, run: Paused, f: Recorder) -> None:
    until = min(turn.until, run.evaluations + (f.budget or 0) - f.evaluations - turn.spare)
    while run.evaluations < until and not run.has_ended and not f.done:
        if run.evaluations > turn.patience and run.evaluations - run.improved_at >= turn.patience:
            return
        ticks = math.floor(round(run.evaluations / turn.tick, 6))
        run.advance(np.ceil(round(min(until, (ticks + 1) * turn.tick), 6)))


def _one_pass(f: Recorder, turns: Sequence[Turn], optimizers: Mapping[str, Callable[[Recorder], Any]]) -> None:
    runs: dict[tuple[str, int], Paused] = {}
    before, left = f.evaluations, (f.budget or 0) - f.evaluations
    with ExitStack() as closing:
        for turn in turns:
            key = turn.algorithm, turn.run
            if f.done:
                break
            if key not in runs:
                x0 = f.best_x if turn.from_best else None
                runs[key] = Paused(optimizers[turn.algorithm], f, int(min(turn.budget, left)), x0)
                closing.callback(runs[key].close)
            _take(turn, runs[key], f)
        crashes = [(name, run.error) for (name, _), run in runs.items() if run.has_ended and run.error]
    for name, error in crashes:
        if f.evaluations == before:
            raise error
        log.warning("%s crashed, and the others went on: %r", name, error)


def take_turns(f: Recorder, turns: Sequence[Turn], optimizers: Mapping[str, Callable[[Recorder], Any]]) -> None:
    """Go through the turns, and then afresh, until `f` is done. A run that returns or crashes loses its turns."""
    before = -1
    # Libraries that change the filters for a while may be paused in between.
    with warnings.catch_warnings():
        while not f.done and f.evaluations > before:
            before = f.evaluations
            _one_pass(f, turns, optimizers)
