"""What samples and runs share on their way into the archive: the user's rules, and never losing what was paid for."""

import operator
import os
import sys
import tempfile
from collections.abc import Callable, Sized
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from ..archive.connection import Connection
from ..archive.overlaps import overlap_rule
from ..archive.store import Store
from ..errors import KodkodError
from ..progress import log
from ..schema.records import Source

T = TypeVar("T")
HURRIED_SECONDS = 3.0  # to wait for a lock after Ctrl-C or SIGTERM, which a kill may follow


@dataclass(frozen=True)
class Rules:
    """What to do where the archive has results under the same name: pool, replace, or take the code for the same."""

    append: bool = False
    replace: bool = False
    same_code: bool = False

    def __post_init__(self) -> None:
        overlap_rule(self.append, self.replace)


class Experiment(Source):
    """A source that grows batch by batch, so it is known by its settings (`digest`) and not by its rows."""

    @cached_property
    def source_id(self) -> str:
        return self.digest[:16]


def whole_number(value: Any, option: str, least: int = 1, most: int = 2**32 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        number = least - 1
    if not least <= number <= most:
        raise KodkodError(f"{option} must be a whole number from {least} to {most:,}, not {value!r}")
    return number


def report_interruption(kept: str) -> None:
    log.warning("Interrupted: %s. The same command goes on from there.", kept)


def handle_for(store: Store, batch: Sized) -> Store:
    """Slow work lands piece by piece, where opening the file would take most of the time."""
    return store.briefly() if len(batch) == 1 else store


def _written(store: Store, write: Callable[[Connection], T]) -> T:
    with store.write(creating=True) as connection:
        return write(connection)


def _set_aside(store: Store, write: Callable[[Connection], Any]) -> str:
    name = f"{store.path.stem}.unsaved-{os.urandom(4).hex()}.duckdb"
    for folder in (store.path.parent, Path(), Path.home(), Path(tempfile.gettempdir())):
        with suppress(KodkodError, OSError):
            _written(side := Store(folder.absolute() / name), write)
            return f"What could not be stored is kept in {side}, which `kodkod merge` takes"
    return "Nor could a side file be written anywhere"


def land(store: Store, write: Callable[[Connection], T]) -> T:
    """Run `write` in a transaction or, if that fails, on a side file. It must be safe to repeat."""
    hurried = Store(store, HURRIED_SECONDS)
    try:
        try:
            return _written(hurried if isinstance(sys.exception(), KeyboardInterrupt) else store, write)
        except KeyboardInterrupt:
            _written(hurried, write)
            raise
    except KodkodError as error:
        raise KodkodError(f"{error.message}\n{_set_aside(store, write)}") from error
