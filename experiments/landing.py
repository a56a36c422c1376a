"""What samples and runs share on their way into the archive."""

import operator
from typing import Any

from ..archive.problems import add_problems
from ..archive.store import Store
from ..errors import KodkodError
from ..schema.records import Problem, Source


class Experiment(Source):
    """A source that grows batch by batch, so it is known by its settings (`digest`) and not by its rows."""

    @property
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


def check_problems(store: Store, problems: set[Problem]) -> None:
    """Refuse before any work is done what would be refused when the first batch lands."""
    folder = store.path.resolve().parent
    if not folder.is_dir():
        raise KodkodError(f"cannot create {store.path}: there is no folder {folder}")
    own = [problem for problem in problems if isinstance(problem.function, str)]
    if own and store.path.exists():
        with store.write() as connection:
            connection.execute("CREATE TEMP TABLE problems AS FROM problems")  # shadows the stored table
            add_problems(connection, own)
            connection.execute("DROP TABLE temp.problems")
