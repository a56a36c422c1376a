"""Remarks and progress bars, on standard error."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("kodkod")


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield the items, under a progress bar if a terminal or notebook is there to show one."""
    if total == 1 or not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        yield from items
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total, description=escape(description))


def leaves_out(remark: str) -> bool:
    """Such a remark is a warning, which Python shows without being asked."""
    return "left out" in remark.lower()


def listing(items: Iterable[object], most: int = 6) -> str:
    """The first few items for a message, and how many more there are."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def printable(text: str) -> str:
    """Text without the control characters by which a stranger's names could steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)
