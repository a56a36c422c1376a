"""The exceptions that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class KodkodError(Exception):
    """A refusal whose message names the cause and the way out."""


class IngestError(KodkodError):
    """Some sources were refused. `refusals` says why, and the table `landed` lists the others."""

    def __init__(self, refusals: list[str], landed: Any) -> None:
        super().__init__("\n".join(refusals))
        self.refusals, self.landed = refusals, landed


@contextmanager
def distrusting(what: str) -> Iterator[None]:
    """Around code that takes stored results at their word: a received archive may hold anything."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise KodkodError(f"{what} is damaged, or not as kodkod wrote it ({error!r})") from error
