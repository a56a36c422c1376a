"""The rules that `--suite` names, or the few that hold for a CEC suite of which kodkod has none."""

import math
import re
from dataclasses import dataclass

import numpy as np

from ...errors import KodkodError
from ...schema.records import Problem
from ...schema.suites import SUITES, YEARS, Year, is_cec, suite_named
from ..options import Options

_MOST_FUNCTIONS = 60


@dataclass(frozen=True)
class OtherYear(Year):
    """Its budget and its number of runs are 0, for unknown, and its optima NaN."""

    @property
    def optima(self) -> tuple[float, ...]:  # type: ignore[override]
        return (SUITES[self.suite].optima if self.suite in SUITES else ()) or (math.nan,) * _MOST_FUNCTIONS

    @property
    def function_counts(self) -> range:
        return range(_MOST_FUNCTIONS + 1, _MOST_FUNCTIONS + 1)

    def budget(self, dimension: int) -> int:
        return 0

    def has_dimension(self, dimension: int) -> bool:
        return dimension > 0

    def shares(self, dimension: int) -> np.ndarray:
        return np.ones(1)

    def problem(self, function: int, dimension: int, variant: str | None) -> Problem:
        return Problem(self.suite, function, dimension)


def year_of(name: str, options: Options) -> Year:
    """`name` is the input's, which may hint at the year."""
    suite = suite_named("cec" + (options.suite or "").removeprefix("cec"))
    if suite in YEARS:
        return YEARS[suite]
    table = "save them as a table whose header names the columns, such as function, run, evaluations and error"
    if not options.suite:
        hint = re.search(r"(?i)cec[\W_]?(20)?\d\d", name)
        raise KodkodError(
            "it holds numbers, and nothing that says what they are. If they are results on a CEC suite, name the one "
            f"that was run, as in --suite {suite_named(hint[0]) if hint else 'cecYYYY'}; otherwise {table}"
        )
    if not is_cec(suite):
        raise KodkodError(f"it holds bare matrices, which are read for CEC suites only; for {options.suite}, {table}")
    if not options.values:
        raise KodkodError(
            f"kodkod has no rules for {suite}, so say what the numbers are: --values errors if they are distances "
            "from the optimum, or else --values raw",
            ("--values", "errors"),
        )
    return OtherYear(suite, suite, (2, 5, 10, 20, 30, 50, 100, 500, 1000), 0, None)
