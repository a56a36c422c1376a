"""One run of one optimiser, as a worker makes it."""

import random
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import KodkodError
from ..workers import one_thread
from .journal import keep_journal
from .optimizers import Optimizer
from .problems import Instance
from .recorder import Recorder, Trace

_global_generators = threading.RLock()  # a Dask worker's threads share them


class _Minimised(Recorder):
    """A user's function as `run` shows it: always to be minimised, and never called outside its box."""

    def __init__(self, instance: Instance, *, budget: int, target: float | None, seed: int) -> None:
        super().__init__(instance, budget=budget, target=target, seed=seed)
        self._reflects = True

    def __call__(self, x: Any) -> Any:
        return self._sign * super().__call__(x)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed Python's and NumPy's global generators, on which many optimisers draw, and put them back after."""
    with _global_generators:
        pythons, numpys = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(pythons)
            np.random.set_state(numpys)  # noqa: NPY002


def objective_of(instance: Instance, budget: int, target: float | None, seed: int) -> Recorder:
    return (_Minimised if instance.function else Recorder)(instance, budget=budget, target=target, seed=seed)


def play(optimize: Callable[[Recorder], Any], f: Recorder, quiet: bool) -> None:
    """Let an optimiser work on `f` until either ends the run."""
    # Another seed than the optimiser's, so that a function's noise does not follow its steps.
    with _seeded((f.seed or 0) ^ 0x9E3779B9), warnings.catch_warnings(), f:
        if quiet:
            warnings.simplefilter("ignore")
        optimize(f)
        if not f.evaluations:
            raise KodkodError("the optimiser returned without calling the objective")


def make_run(
    optimizer: Optimizer, instance: Instance, budget: int, target: float | None, seed: int, journal: Path | None = None
) -> Trace:
    """After Ctrl-C it returns the run as unfinished, and the caller must stop."""
    optimize = optimizer.load()
    f = objective_of(instance, budget, target, seed)
    if journal:
        keep_journal(f, journal)
    try:
        with one_thread():
            play(optimize, f, quiet=bool(optimizer.library))
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        return f.trace(error)
    return f.trace()
