"""Ctrl-C and SIGTERM."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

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
