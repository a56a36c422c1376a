"""The one way to do long work: workers get arrays, and the calling process writes, in batches."""

import itertools
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from .errors import KodkodError
from .progress import log, track

T = TypeVar("T")
Tasks = Iterator[tuple[Any, ...]]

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


def _on_one_thread(function: Callable[..., T], task: tuple[Any, ...]) -> T:
    with one_thread():
        return function(*task)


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


def _on_processes(function: Callable[..., T], tasks: Tasks, jobs: int, pool: str) -> Iterator[T]:
    import joblib

    with joblib.parallel_config("loky", inner_max_num_threads=1, initializer=_end_with, initargs=(os.getpid(), pool)):
        # No memory maps: they are read-only, which would make workers differ from this process.
        parallel = joblib.Parallel(jobs, return_as="generator", max_nbytes=None)
    warnings.filterwarnings("ignore", r"\d+ tasks .*(have been cancelled|not used)")  # as they are after Ctrl-C
    try:
        yield from parallel(joblib.delayed(_on_one_thread)(function, task) for task in tasks)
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


def _packed(function: Callable[..., T], task: tuple[Any, ...]) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps((function, task)))
    except (pickle.PicklingError, TypeError) as error:
        raise _unsendable(error) from error


def _unpack_and_call(packed: bytes) -> Any:
    return _on_one_thread(*pickle.loads(packed))


def _on_cluster(function: Callable[..., T], tasks: Tasks, scheduler: str) -> Iterator[T]:
    """Each task carries its own arrays. Scattered ones, as joblib's back end makes them, die with their worker."""
    with _connect(scheduler) as client:
        from distributed import KilledWorker

        warnings.filterwarnings("ignore", "Sending large graph")
        waiting: deque[Any] = deque()
        window, counted = 0, -float("inf")
        try:
            while True:
                if time.monotonic() > counted + 5:  # workers come and go
                    threads, counted = sum(client.nthreads().values()), time.monotonic()
                    window = 8 * max(threads, 1)
                    if not threads:
                        log.warning("Waiting for workers to join %s ...", scheduler)
                for task in itertools.islice(tasks, max(window - len(waiting), 0)):
                    waiting.append(client.submit(_unpack_and_call, _packed(function, task), pure=False))
                if not waiting:
                    return
                yield waiting.popleft().result()
        except KilledWorker as error:
            raise _lost("one task killed every Dask worker that tried it, perhaps for lack of memory") from error
        except (CancelledError, OSError, RuntimeError) as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise _lost(f"the connection to the Dask scheduler at {scheduler} broke") from error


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
        return track(self._results(function, iter(tasks), total), description, total)

    def _results(self, function: Callable[..., T], tasks: Tasks, total: int) -> Iterator[T]:
        if self.scheduler is None and (self.jobs in (None, 1) or total <= 1):
            spent = 0.0
            for done, task in enumerate(tasks, 1):
                started = time.monotonic()
                result = _on_one_thread(function, task)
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


_noting: dict[int, list[BaseException]] = {}


def _interrupt(number: int, frame: object) -> None:
    for noted in list(_noting.values()):
        noted.append(KeyboardInterrupt())
    raise KeyboardInterrupt


def _hold_sigterm(how: int) -> None:
    if signal.getsignal(signal.SIGTERM) is _interrupt:
        signal.pthread_sigmask(how, [signal.SIGTERM])


def _restore_sigterm() -> None:
    if signal.getsignal(signal.SIGTERM) is _interrupt:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])


if sys.platform != "win32":
    # A process that the user's code forks must still end on SIGTERM: in compiled code, and right after the fork.
    os.register_at_fork(
        before=lambda: _hold_sigterm(signal.SIG_BLOCK),
        after_in_parent=lambda: _hold_sigterm(signal.SIG_UNBLOCK),
        after_in_child=_restore_sigterm,
    )


@contextmanager
def interruptible() -> Iterator[None]:
    """Let SIGTERM, which a cluster sends at a job's time limit, act as Ctrl-C does, unless the program handles it."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def noting_interrupts() -> Iterator[list[BaseException]]:
    """A list that also gets each Ctrl-C, for compiled code that swallows what is raised in its callbacks."""
    noted: list[BaseException] = []
    is_main = threading.current_thread() is threading.main_thread()
    with ExitStack() as undo:
        if is_main:
            _noting[id(noted)] = noted
            undo.callback(_noting.pop, id(noted))
        if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            undo.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, _interrupt))
        yield noted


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
