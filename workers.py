"""The one way to do long work: workers get arrays, and the calling process writes, in batches."""

import itertools
import os
import pickle
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from .errors import KodkodError
from .interrupts import interruptible
from .progress import log, track

K, T = TypeVar("K"), TypeVar("T")
Tasks = Iterator[tuple[int, tuple[Any, ...]]]  # numbered, as their results come in any order

WORTH_WORKERS = 8.0  # seconds of work left; starting workers takes a few
FIRST_BATCH = 2.0  # seconds; later batches take twice as long each, up to their limit
CONNECT_TIMEOUT = 10.0


class _OneThread:
    """Keeps numerical libraries on one thread: threads change the order of sums, and so the last digits."""

    def __init__(self) -> None:
        self.lock, self.undo, self.users = threading.Lock(), ExitStack(), 0
        self.modules = 0
        self.controller: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        """Covers the libraries loaded so far, so enter it again after a late import."""
        from threadpoolctl import ThreadpoolController

        with self.lock:
            changed = self.modules != len(sys.modules)  # looking for libraries takes milliseconds
            if changed:
                self.controller, self.modules = ThreadpoolController(), len(sys.modules)
            limit = self.controller.limit(limits=1)
            if changed or not self.users:
                self.undo.callback(limit.restore_original_limits)
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if not self.users:  # a Dask worker's other threads may still be at work
                    self.undo.close()


one_thread = _OneThread()


def _on_one_thread(function: Callable[..., T], number: int, task: tuple[Any, ...]) -> tuple[int, T]:
    with one_thread():
        return number, function(*task)


def _end_with(parent: int, pool: str) -> None:
    """End this worker if its parent is killed outright; it would otherwise go on computing.

    joblib reuses its workers as long as they are started with the same `pool`.
    """
    from multiprocessing import parent_process

    # On Windows getppid() stays the same for an orphan, but there joblib gives workers a handle on their parent.
    starter = parent_process()
    handle = starter if starter and starter.pid == parent and starter.sentinel is not None else None

    def watch() -> None:
        if handle:
            handle.join()
        else:
            while os.getppid() == parent:
                time.sleep(1)
        os._exit(1)

    if handle or os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()


def _lost(cause: str) -> KodkodError:
    return KodkodError(f"{cause}. What was finished is kept, and the same command resumes")


def _unsendable(error: object) -> KodkodError:
    return KodkodError(f"the work cannot be sent to other processes ({error}); use --jobs 1")


def _on_processes(function: Callable[..., T], tasks: Tasks, jobs: int, pool: str) -> Iterator[tuple[int, T]]:
    import joblib

    with joblib.parallel_config("loky", inner_max_num_threads=1, initializer=_end_with, initargs=(os.getpid(), pool)):
        # No memory maps: they are read-only, which would make workers differ from this process.
        parallel = joblib.Parallel(jobs, return_as="generator_unordered", max_nbytes=None)
    warnings.filterwarnings("ignore", r"\d+ tasks .*(have been cancelled|not used)")  # as they are after Ctrl-C
    try:
        yield from parallel(joblib.delayed(_on_one_thread)(function, number, task) for number, task in tasks)
    except BrokenExecutor as error:
        if "un-serialize" in str(error):
            raise _unsendable("they cannot import its code") from error
        raise _lost("a worker process died, perhaps for lack of memory (try fewer --jobs)") from error
    except pickle.PicklingError as error:
        raise _unsendable(error) from error


def failed_to_send(error: BaseException | None) -> bool:
    """Whether this is how a process pool reports work that it could not send."""
    return isinstance(error, pickle.PicklingError)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise KodkodError("--scheduler needs Dask: install kodkod's `cluster` extra") from error
    try:
        return Client(scheduler, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise KodkodError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error


def _packed(function: Callable[..., T], number: int, task: tuple[Any, ...]) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps((function, number, task)))
    except (pickle.PicklingError, TypeError) as error:
        raise _unsendable(error) from error


def _unpack_and_call(packed: bytes) -> Any:
    return _on_one_thread(*pickle.loads(packed))


def _on_cluster(function: Callable[..., T], tasks: Tasks, scheduler: str) -> Iterator[tuple[int, T]]:
    """Each task carries its own arrays. Scattered ones, as joblib's back end makes them, die with their worker."""
    with _connect(scheduler) as client:
        from distributed import KilledWorker, as_completed

        warnings.filterwarnings("ignore", "Sending large graph")
        waiting = as_completed(loop=client.loop)
        window, counted = 0, -float("inf")
        try:
            while True:
                if time.monotonic() > counted + 5:  # workers come and go
                    threads, counted = sum(client.nthreads().values()), time.monotonic()
                    window = 8 * max(threads, 1)
                    if not threads:
                        log.warning("Waiting for workers to join %s ...", scheduler)
                for number, task in itertools.islice(tasks, max(window - waiting.count(), 0)):
                    waiting.add(client.submit(_unpack_and_call, _packed(function, number, task), pure=False))
                if waiting.is_empty():
                    return
                yield next(waiting).result()
        except KilledWorker as error:
            raise _lost("one task killed every Dask worker that tried it, perhaps for lack of memory") from error
        except (CancelledError, OSError, RuntimeError) as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise _lost(f"the connection to the Dask scheduler at {scheduler} broke") from error


def in_order(results: Iterable[tuple[int, T]]) -> Iterator[T]:
    """Results that are numbered from 0, each as soon as all before it have come."""
    early: dict[int, T] = {}
    due = 0
    for number, result in results:
        early[number] = result
        while due in early:
            yield early.pop(due)
            due += 1


@dataclass(frozen=True)
class Workers:
    """`jobs` local processes, or the Dask cluster at `scheduler`.

    With neither, work starts in this process and moves to all cores if it proves long. `fresh` processes have
    imported nothing yet, so they see a user's code as it is now.
    """

    jobs: int | None = None
    scheduler: str | None = None
    fresh: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise KodkodError("--jobs must be at least 1, or -1 for all cores")

    def map(
        self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]], total: int, description: str
    ) -> Iterator[T]:
        """`function(*task)` for each task, in order. Tasks are drawn only as workers need them."""
        return in_order(self.finished(function, enumerate(tasks), total, description))

    def finished(
        self, function: Callable[..., T], tasks: Iterable[tuple[K, tuple[Any, ...]]], total: int, description: str
    ) -> Iterator[tuple[K, T]]:
        """Each task's key and result as soon as it ends, so that it can be stored while a slow one goes on."""
        keys: dict[int, K] = {}

        def numbered() -> Tasks:
            for number, (key, task) in enumerate(tasks):
                keys[number] = key
                yield number, task

        for number, result in track(self._results(function, numbered(), total), description, total):
            yield keys.pop(number), result

    def _results(self, function: Callable[..., T], tasks: Tasks, total: int) -> Iterator[tuple[int, T]]:
        if self.scheduler is None and (self.jobs in (None, 1) or total <= 1):
            spent = 0.0
            for done, (number, task) in enumerate(tasks, 1):
                started = time.monotonic()
                result = _on_one_thread(function, number, task)
                # The first task pays for imports and compiling, so it counts only if it was long.
                seconds = time.monotonic() - started
                spent += seconds if done > 1 or seconds > WORTH_WORKERS else 0
                yield result
                if (
                    self.jobs is None
                    and total - done > 1
                    and spent / done * (total - done) > WORTH_WORKERS
                    and spent > 0.2
                ):
                    break
        first = next(tasks, None)
        if first is None:
            return
        rest = itertools.chain([first], tasks)
        if self.scheduler is None:
            yield from _on_processes(function, rest, self.jobs or -1, os.urandom(8).hex() if self.fresh else "shared")
        else:
            yield from _on_cluster(function, rest, self.scheduler)


@contextmanager
def batches(
    write: Callable[[list[T]], None], seconds: float = 15, most: int = 2000, at_end: bool = True
) -> Iterator[Callable[[T], None]]:
    """A function that collects items and passes them to `write`, at least every `seconds`.

    What is left is written if an error or Ctrl-C ends the block and, with `at_end`, if it ends well.
    """
    pending: list[T] = []
    interval = min(FIRST_BATCH, seconds)
    due = time.monotonic() + interval

    def flush() -> None:
        nonlocal pending, interval, due
        batch, pending = pending, []
        if batch:
            write(batch)
        interval = min(2 * interval, seconds)
        due = time.monotonic() + interval

    def add(item: T) -> None:
        pending.append(item)
        if len(pending) >= most or time.monotonic() > due:
            flush()

    with interruptible():
        try:
            yield add
        except (Exception, KeyboardInterrupt):
            flush()
            raise
        if at_end:
            flush()
