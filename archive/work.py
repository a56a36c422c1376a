"""The one way to do long work: workers get arrays, and the calling process writes, in batches."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from ..errors import KodkodError
from ..progress import track

T = TypeVar("T")

WORTH_WORKERS = 8.0  # seconds of work left; starting workers takes a few


def _on_one_thread(function: Callable[..., T], task: tuple[Any, ...]) -> T:
    """Threads change the order of sums, and so the result's last digits."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return function(*task)


@dataclass(frozen=True)
class Workers:
    """`jobs` local processes, or the Dask cluster at `scheduler`.

    With neither, work starts in this process and moves to all cores if it proves long.
    """

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise KodkodError("--jobs must be at least 1, or -1 for all cores")

    def map(
        self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]], total: int, description: str
    ) -> Iterator[T]:
        """`function(*task)` for each task, in order. Tasks are drawn only as workers need them."""
        return track(self._results(function, iter(tasks), total), description, total)

    def _results(
        self, function: Callable[..., T], tasks: Iterator[tuple[Any, ...]], total: int
    ) -> Iterator[T]:
        if self.scheduler is None and (self.jobs in (None, 1) or total <= 1):
            from threadpoolctl import ThreadpoolController

            controller, spent = ThreadpoolController(), 0.0
            for done, task in enumerate(tasks, 1):
                started = time.monotonic()
                with controller.limit(limits=1):
                    result = function(*task)
                # The first task pays for imports and compiling, so it counts only if it was long.
                seconds = time.monotonic() - started
                spent += seconds if done > 1 or seconds > WORTH_WORKERS else 0
                yield result
                if self.jobs is None and total - done > 1 and spent / done * (total - done) > WORTH_WORKERS:
                    break
        first = next(tasks, None)
        if first is not None:
            yield from self._in_parallel(function, itertools.chain([first], tasks))

    def _in_parallel(self, function: Callable[..., T], tasks: Iterator[tuple[Any, ...]]) -> Iterator[T]:
        import joblib

        with ExitStack() as stack:
            if self.scheduler:
                stack.enter_context(self._cluster())
            parallel = joblib.Parallel(self.jobs or -1, return_as="generator")
            yield from parallel(joblib.delayed(_on_one_thread)(function, task) for task in tasks)

    @contextmanager
    def _cluster(self) -> Iterator[None]:
        import joblib

        try:
            from distributed import Client
        except ImportError as error:
            raise KodkodError("--scheduler needs Dask: install kodkod's `cluster` extra") from error
        try:
            client = Client(self.scheduler, timeout=10)
        except (OSError, ValueError) as error:
            raise KodkodError(f"cannot reach a Dask scheduler at {self.scheduler}: {error}") from error
        with client, joblib.parallel_config(backend="dask"):
            yield


@contextmanager
def batches(
    write: Callable[[list[T]], None], seconds: float = 15, most: int = 2000, at_end: bool = True
) -> Iterator[Callable[[T], None]]:
    """A function that collects items and passes them to `write` every so often.

    What is left is written if an error or Ctrl-C ends the block and, with `at_end`, if it ends well.
    """
    pending: list[T] = []
    due = time.monotonic() + seconds

    def flush() -> None:
        nonlocal pending, due
        batch, pending = pending, []
        if batch:
            write(batch)
        due = time.monotonic() + seconds

    def add(item: T) -> None:
        pending.append(item)
        if len(pending) >= most or time.monotonic() > due:
            flush()

    try:
        yield add
    except (Exception, KeyboardInterrupt):
        flush()
        raise
    if at_end:
        flush()
