"""Storing finished work in batches, and whatever is left when it breaks off."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from .interrupts import interruptible

T = TypeVar("T")

FIRST_BATCH = 2.0  # seconds; later batches take twice as long each, up to their limit
SLOW_TASK = 0.25  # seconds; a write takes a good part of that


@contextmanager
def batches(
    write: Callable[[list[T]], None], seconds: float = 15, most: int = 2000, at_end: bool = True, wary: bool = False
) -> Iterator[Callable[[T], None]]:
    """A function that collects items and passes them to `write`, at least every `seconds`.

    What is left is written if an error or Ctrl-C ends the block and, with `at_end`, if it ends well. If the next task
    may take this process down, be `wary`: an item that was slow to come is then written at once.
    """
    pending: list[T] = []
    interval = min(FIRST_BATCH, seconds)
    due = (last := time.monotonic()) + interval

    def flush() -> None:
        nonlocal pending, interval, due
        batch, pending = pending, []
        if batch:
            write(batch)
        interval = min(2 * interval, seconds)
        due = time.monotonic() + interval

    def add(item: T) -> None:
        nonlocal last
        pending.append(item)
        now = time.monotonic()
        if len(pending) >= most or now > due or (wary and now - last > SLOW_TASK):
            flush()
        last = time.monotonic()

    with interruptible():
        try:
            yield add
        except (Exception, KeyboardInterrupt):
            flush()
            raise
        if at_end:
            flush()
