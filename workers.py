"""The one way to do long work: workers get arrays, and the calling process writes, in batches."""

import itertools
import os
import pickle
import re
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from .errors import KodkodError
from .progress import log, track

K = TypeVar("K")
T = TypeVar("T")
Tasks = Iterator[tuple[int, tuple[Any, ...]]]  # numbered, as their results come in any order

WORTH_WORKERS = 8.0  # seconds of work left; starting workers takes a few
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


class WorkerDiedError(KodkodError):
    """One local worker died, which ends them all and does not tell at whose task."""


class Death(NamedTuple):
    """How a task's process ended. `is_kill` if that came from outside, as it does for lack of memory."""

    cause: str
    is_kill: bool

    @classmethod
    def told_by(cls, error: BrokenExecutor) -> "Death":
        """loky names the signal or status only in its message, and not on Windows."""
        found = re.search(r"\{(\w+)\((-?\d+)\)", str(error))
        cause = "an unknown cause" if not found else f"exit status {found[2]}" if found[1] == "EXIT" else found[1]
        return cls(cause, cause in ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGXCPU"))


def _lost(cause: str, kind: type[KodkodError] = KodkodError) -> KodkodError:
    return kind(f"{cause}. What was finished is kept, and the same command resumes")


def _unsendable(error: object) -> KodkodError:
    return KodkodError(f"the work cannot be sent to other processes ({error}); use --jobs 1")


def _on_processes(function: Callable[..., T], tasks: Tasks, jobs: int, pool: str) -> Iterator[tuple[int, T]]:
    import joblib

    with joblib.parallel_config("loky", inner_max_num_threads=1, initializer=_end_with, initargs=(os.getpid(), pool)):
        # No memory maps: they are read-only, which would make workers differ from this process.
        parallel = joblib.Parallel(jobs, return_as="generator_unordered", max_nbytes=None)
    warnings.filterwarnings("ignore", r"\d+ tasks .*(have been cancelled|not used)")  # as they are after Ctrl-C
    warnings.filterwarnings("ignore", "A worker stopped while")  # loky renews one that has grown, and loses no task
    try:
        yield from parallel(joblib.delayed(_on_one_thread)(function, number, task) for number, task in tasks)
    except BrokenExecutor as error:
        if "un-serialize" in str(error):
            raise _unsendable("they cannot import its code") from error
        cause = "a worker process died, of a crash in compiled code or for lack of memory (try fewer --jobs)"
        raise _lost(cause, WorkerDiedError) from error
    except pickle.PicklingError as error:
        raise _unsendable(error) from error


def each_apart(
    function: Callable[..., T], tasks: Iterable[tuple[K, tuple[Any, ...]]], jobs: int | None
) -> Iterator[tuple[K, T | Death]]:
    """Slower than `Workers.finished`, but each process is a pool of its own, so its death names and ends one task."""
    import joblib
    from joblib.externals.loky import ProcessPoolExecutor

    def new_pool() -> Any:
        threads = dict.fromkeys(joblib.ParallelBackendBase.MAX_NUM_THREADS_VARS, "1")
        return ProcessPoolExecutor(1, initializer=_end_with, initargs=(os.getpid(), "apart"), env=threads)

    waiting, most = iter(tasks), joblib.effective_n_jobs(jobs or -1)
    idle: list[Any] = []
    busy: dict[Future[tuple[int, T]], tuple[K, Any]] = {}
    try:
        while True:
            for key, task in itertools.islice(waiting, most - len(busy)):
                pool = idle.pop() if idle else new_pool()
                busy[pool.submit(_on_one_thread, function, 0, task)] = key, pool
            if not busy:
                return
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                key, pool = busy.pop(future)
                if isinstance(error := future.exception(), BrokenExecutor):
                    yield key, Death.told_by(error)
                else:
                    idle.append(pool)
                    yield key, future.result()[1]
    finally:
        for pool in [*idle, *(pool for _, pool in busy.values())]:
            pool.shutdown(kill_workers=True)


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

    With neither, work starts in this process and moves to all cores if it proves long. `users_code` does not move, as
    its calls may share files or devices. It gets fresh processes, which see it as it is now.
    """

    jobs: int | None = None
    scheduler: str | None = None
    users_code: bool = False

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
        # Even a lone task of the user's goes to a worker if there are any, since it may take its process down.
        if self.scheduler is None and (self.jobs in (None, 1) or (total <= 1 and not self.users_code)):
            spent, is_open = 0.0, self.jobs is None
            for done, (number, task) in enumerate(tasks, 1):
                started = time.monotonic()
                result = _on_one_thread(function, number, task)
                # The first task pays for imports and compiling, so it counts only if it was long.
                seconds = time.monotonic() - started
                spent += seconds if done > 1 or seconds > WORTH_WORKERS else 0
                yield result
                if is_open and total - done > 1 and spent / done * (total - done) > WORTH_WORKERS and spent > 0.2:
                    if not self.users_code:
                        break
                    is_open = False
                    log.warning("This will take a while. If your code can run side by side, --jobs N (jobs=N) does so.")
        first = next(tasks, None)
        if first is None:
            return
        rest = itertools.chain([first], tasks)
        if self.scheduler is None:
            pool = os.urandom(8).hex() if self.users_code else "shared"
            yield from _on_processes(function, rest, self.jobs or -1, pool)
        else:
            yield from _on_cluster(function, rest, self.scheduler)
