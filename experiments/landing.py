"""What samples and runs share on their way into the archive."""

import operator
from typing import Any

from ..archive.filters import Numbers, only_choice, problem_filter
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


def dimensions_for(store: Store, suite: Any, function: Any, dimensions: Numbers) -> Numbers:
    """The given dimensions or, for a suite that the archive has, the only one in which it has it."""
    if dimensions is not None or function is not None or not suite or callable(suite) or not store.path.exists():
        return dimensions
    held = store.values(f"SELECT DISTINCT dimension FROM problems WHERE {problem_filter(suite)} ORDER BY 1")
    return only_choice(held, None, "dimension of that suite", "--dimensions") if held else None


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
