"""The rules of each year's CEC competition on bound-constrained optimisation, which its files do not state."""

import re
from dataclasses import dataclass, field

import numpy as np

from ..errors import KodkodError
from ..schema.records import Problem

SOLVED = 1e-8  # errors up to this count as zero
BOUND = 100.0
DIMENSIONS = (2, 5, 10, 20, 30, 50, 100)  # accepted where the budget is 10,000 D, since people run more than is asked


@dataclass(frozen=True)
class Year:
    """One competition. `suite` names its functions, and `optima[i]` is the best value of function i + 1."""

    name: str
    suite: str
    optima: tuple[int, ...]
    dimensions: tuple[int, ...]
    runs: int
    fractions: tuple[float, ...] | None  # of the budget; None for D^(k/5 - 3), k = 0..15
    budgets: dict[int, int] = field(default_factory=dict)  # by dimension; without them, 10,000 D
    variants: bool = False  # three digits switch bias, shift and rotation
    last_row_counts: bool = False  # a further row gives the evaluations at termination
    first_row_initial: bool = False  # a further row may give the error at initialisation
    numbering: str | None = None  # in official file names, where the suite has two numberings
    official_name: str = ""  # what such a name contains, as a regular expression

    def budget(self, dimension: int) -> int:
        return self.budgets.get(dimension, 10_000 * dimension)

    def has_dimension(self, dimension: int) -> bool:
        return dimension in (self.budgets or DIMENSIONS)

    def shares(self, dimension: int) -> np.ndarray:
        """The checkpoints, as fractions of the budget."""
        return np.array(self.fractions) if self.fractions else dimension ** (np.arange(16) / 5 - 3)

    def evaluations(self, shares: np.ndarray, dimension: int) -> np.ndarray:
        return np.floor(shares * self.budget(dimension) + 1e-6).astype(np.int64)

    def optimum(self, problem: Problem) -> int:
        biased = not problem.variant or problem.variant[0] == "1"
        return self.optima[int(problem.function) - 1] if biased else 0

    def problem(self, function: int, dimension: int, variant: str | None) -> Problem:
        bounds = (-BOUND,) * dimension, (BOUND,) * dimension
        return Problem(self.suite, function, dimension, variant, lower=bounds[0], upper=bounds[1])


def _hundreds(first: int, last: int) -> tuple[int, ...]:
    return tuple(100 * n for n in range(first, last + 1) if n)


_TENTHS = tuple(n / 10 for n in range(1, 11))
_FOURTEEN = (0.01, 0.02, 0.03, 0.05, *_TENTHS)
_SEVENTEEN = (0.0001, 0.001, 0.01, 0.02, 0.03, 0.04, 0.05, *_TENTHS)
_THOUSAND = tuple(n / 1000 for n in range(1, 1001))
_OPTIMA_2020 = (100, 1100, 700, 1900, 1700, 1600, 2100, 2200, 2400, 2500)
_OPTIMA_2022 = (300, 400, 600, 800, 900, 1800, 2000, 2200, 2300, 2400, 2600, 2700)
_BUDGETS_2020 = {5: 50_000, 10: 1_000_000, 15: 3_000_000, 20: 10_000_000}
_BUDGETS_2021 = {10: 200_000, 20: 1_000_000}

YEARS = {
    year.name: year
    for year in (
        Year("cec2013", "cec2013", _hundreds(-14, 14), (10, 30, 50), 51, (0.01, *_TENTHS)),
        Year("cec2014", "cec2014", _hundreds(1, 30), (10, 30, 50, 100), 51, _FOURTEEN),
        Year("cec2015", "cec2015", _hundreds(1, 15), (10, 30, 50, 100), 51, _SEVENTEEN),
        Year("cec2017", "cec2017", _hundreds(1, 30), (10, 30, 50, 100), 51, _FOURTEEN, numbering="original"),
        Year("cec2020", "cec2020", _OPTIMA_2020, (5, 10, 15, 20), 30, None, _BUDGETS_2020),
        Year("cec2021", "cec2021", _OPTIMA_2020, (10, 20), 30, None, _BUDGETS_2021, variants=True),
        Year("cec2022", "cec2022", _OPTIMA_2022, (10, 20), 30, None, _BUDGETS_2021, last_row_counts=True),
        Year("cec2024", "cec2017", _hundreds(1, 30), (30,), 25, _THOUSAND,
             first_row_initial=True, numbering="renumbered", official_name=r"_F\d+_Min_EV"),
    )
}  # fmt: skip


def year_named(suite: str | None) -> Year:
    """The rules that `--suite` names."""
    year = YEARS.get("cec" + re.sub(r"^cec[\W_]*", "", suite or ""))
    if year:
        return year
    cause = f"there are no rules for {suite}" if suite else "nothing in such files says which year's"
    raise KodkodError(f"it looks like CEC competition results, but {cause}; give --suite {', '.join(YEARS)}")


def stated_checkpoints(text: str, year: Year, dimension: int) -> np.ndarray:
    """The evaluation counts that `--checkpoints` stands for: counts, fractions of the budget, or a year's."""
    if text.lower() in YEARS:
        return year.evaluations(YEARS[text.lower()].shares(dimension), dimension)
    try:
        marks = np.array(text.split(","), float)
        if np.isfinite(marks).all() and marks[0] > 0 and marks[-1] < 1e15:
            counts = year.evaluations(marks, dimension) if marks[-1] <= 1 else marks.astype(np.int64)
            if (np.diff(counts, prepend=0) > 0).all():
                return counts
    except ValueError:
        pass
    raise KodkodError(
        f"--checkpoints {text} is none of: rising evaluation counts (1000,5000,10000), "
        "rising fractions of the budget (0.1,0.5,1), a year whose fractions apply (cec2014), or final"
    )
