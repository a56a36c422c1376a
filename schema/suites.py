"""The facts of each benchmark suite, and the rules of each CEC competition."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .records import Problem

SOLVED = 1e-8  # on CEC's suites, errors up to this count as zero
_CEC_DIMENSIONS = (2, 5, 10, 20, 30, 50, 100)  # where the budget is 10,000 D, since people run more than is asked


@dataclass(frozen=True)
class Suite:
    """`optima[i]` is the best value of function i + 1, unless each instance has its own; likewise `names`."""

    name: str
    functions: range
    bound: float
    optima: tuple[int, ...] = ()
    names: tuple[str, ...] = ()
    withdrawn: tuple[int, ...] = ()  # they keep their numbers, but the organisers do not score them
    dimensions: tuple[int, ...] = ()  # of each function, where it has only one
    other_bounds: dict[int | str, float] = field(default_factory=dict)  # by function

    @property
    def scored(self) -> list[int]:
        return [function for function in self.functions if function not in self.withdrawn]

    def original_number(self, renumbered: int) -> int:
        """A function's number, from its place in a count that leaves out the withdrawn ones."""
        for function in self.withdrawn:
            if renumbered >= function:
                renumbered += 1
        return renumbered

    def bound_of(self, function: int | str) -> float:
        return self.other_bounds.get(function, self.bound)

    def problem(self, function: int, dimension: int, variant: str | None = None) -> Problem:
        lower, upper = (-self.bound_of(function),) * dimension, (self.bound_of(function),) * dimension
        return Problem(self.name, function, dimension, variant, lower=lower, upper=upper)


def _cec(year: int, optima: tuple[int, ...], withdrawn: tuple[int, ...] = ()) -> Suite:
    return Suite(f"cec{year}", range(1, len(optima) + 1), 100.0, optima, withdrawn=withdrawn)


def _hundreds(first: int, last: int) -> tuple[int, ...]:
    return tuple(100 * n for n in range(first, last + 1) if n)


_BBOB_NAMES = (
    "Sphere Ellipsoid Rastrigin BuecheRastrigin LinearSlope AttractiveSector StepEllipsoid Rosenbrock "
    "RosenbrockRotated EllipsoidRotated Discus BentCigar SharpRidge DifferentPowers RastriginRotated Weierstrass "
    "Schaffers10 Schaffers1000 GriewankRosenbrock Schwefel Gallagher101 Gallagher21 Katsuura LunacekBiRastrigin"
)
_OPTIMA_2020 = (100, 1100, 700, 1900, 1700, 1600, 2100, 2200, 2400, 2500)

SUITES = {
    suite.name: suite
    for suite in (
        Suite("bbob", range(1, 25), 5.0, names=tuple(_BBOB_NAMES.split())),
        Suite("bbob-noisy", range(101, 131), 5.0),
        Suite("bbob-largescale", range(1, 25), 5.0),
        Suite("bbob-boxed", range(1, 25), 5.0),
        Suite("mabbob", range(1, 100_001), 5.0),
        _cec(2013, _hundreds(-14, 14)),
        _cec(2014, _hundreds(1, 30)),
        _cec(2015, _hundreds(1, 15)),
        _cec(2017, _hundreds(1, 30), withdrawn=(2,)),
        Suite(
            "cec2019",
            range(1, 11),
            100.0,
            optima=(1,) * 10,
            dimensions=(9, 16, 18, *(10,) * 7),
            other_bounds={1: 8192.0, 2: 16384.0, 3: 4.0},
        ),
        _cec(2020, _OPTIMA_2020),
        _cec(2021, _OPTIMA_2020),
        _cec(2022, (300, 400, 600, 800, 900, 1800, 2000, 2200, 2300, 2400, 2600, 2700)),
    )
}
_OTHER_NAMES = dict.fromkeys(("sbox", "sbox-cost", "sbox_cost", "bbob_boxed"), "bbob-boxed")
DIRECTIONS = {"bbob": "min", "pbo": "max"}  # for logs that do not say


def suite_named(name: str) -> str:
    """A suite's name as the archive writes it: `CEC-17` is cec2017."""
    name = unicodedata.normalize("NFKC", name).lower()
    year = re.fullmatch(r"cec[\W_]*(?:20)?(\d\d)", name)
    return f"cec20{year[1]}" if year else _OTHER_NAMES.get(name, name)


def bbob_suite(function: int) -> str:
    """Logs and tables often say bbob for the noisy functions too."""
    return "bbob-noisy" if function >= SUITES["bbob-noisy"].functions.start else "bbob"


def is_cec(suite: str) -> bool:
    """CEC's suites are bound-constrained, have one instance, and count errors up to `SOLVED` as zero."""
    return bool(re.fullmatch(r"cec20\d\d", suite))


def is_numbered(suite: str) -> bool:
    return suite.startswith("bbob") or is_cec(suite)


@dataclass(frozen=True)
class Year:
    """One competition. `suite` names its functions."""

    name: str
    suite: str
    dimensions: tuple[int, ...]
    runs: int
    fractions: tuple[float, ...] | None  # of the budget; None for D^(k/5 - 3), k = 0..15
    budgets: dict[int, int] = field(default_factory=dict)  # by dimension; without them, 10,000 D
    variants: bool = False  # three digits switch bias, shift and rotation
    last_row_counts: bool = False  # a further row gives the evaluations at termination
    first_row_initial: bool = False  # a further row may give the error at initialisation
    numbering: str | None = None  # in official file names, where the suite has two numberings
    official_name: str = ""  # what such a name contains, as a regular expression

    @property
    def optima(self) -> tuple[int, ...]:
        return SUITES[self.suite].optima

    @property
    def function_counts(self) -> range:
        """How many functions a whole entry may have: with the withdrawn ones, or without."""
        return range(len(SUITES[self.suite].scored), len(self.optima) + 1)

    def budget(self, dimension: int) -> int:
        return self.budgets.get(dimension, 10_000 * dimension)

    def has_dimension(self, dimension: int) -> bool:
        return dimension in (self.budgets or _CEC_DIMENSIONS)

    def shares(self, dimension: int) -> np.ndarray:
        """The checkpoints, as fractions of the budget."""
        return np.array(self.fractions) if self.fractions else dimension ** (np.arange(16) / 5 - 3)

    def evaluations(self, shares: np.ndarray, dimension: int) -> np.ndarray:
        return np.floor(shares * self.budget(dimension) + 1e-6).astype(np.int64)

    def optimum(self, problem: Problem) -> int:
        biased = not problem.variant or problem.variant[0] == "1"
        return self.optima[int(problem.function) - 1] if biased else 0

    def problem(self, function: int, dimension: int, variant: str | None) -> Problem:
        return SUITES[self.suite].problem(function, dimension, variant)


_TENTHS = tuple(n / 10 for n in range(1, 11))
_FOURTEEN = (0.01, 0.02, 0.03, 0.05, *_TENTHS)
_SEVENTEEN = (0.0001, 0.001, 0.01, 0.02, 0.03, 0.04, 0.05, *_TENTHS)
_THOUSAND = tuple(n / 1000 for n in range(1, 1001))
_BUDGETS_2020 = {5: 50_000, 10: 1_000_000, 15: 3_000_000, 20: 10_000_000}
_BUDGETS_2021 = {10: 200_000, 20: 1_000_000}

YEARS = {
    year.name: year
    for year in (
        Year("cec2013", "cec2013", (10, 30, 50), 51, (0.01, *_TENTHS)),
        Year("cec2014", "cec2014", (10, 30, 50, 100), 51, _FOURTEEN),
        Year("cec2015", "cec2015", (10, 30, 50, 100), 51, _SEVENTEEN),
        Year("cec2017", "cec2017", (10, 30, 50, 100), 51, _FOURTEEN, numbering="original"),
        Year("cec2020", "cec2020", (5, 10, 15, 20), 30, None, _BUDGETS_2020),
        Year("cec2021", "cec2021", (10, 20), 30, None, _BUDGETS_2021, variants=True),
        Year("cec2022", "cec2022", (10, 20), 30, None, _BUDGETS_2021, last_row_counts=True),
        Year("cec2024", "cec2017", (30,), 25, _THOUSAND,
             first_row_initial=True, numbering="renumbered", official_name=r"_F\d+_Min_EV"),
    )
}  # fmt: skip


class Protocol(NamedTuple):
    """A competition's budget, as `--budget` takes it, and its runs on each problem. None where it sets none."""

    budget: str | None = None
    runs: int | None = None


def protocol_of(suite: str, dimension: int) -> Protocol:
    if suite == "mabbob":
        return Protocol("2000d", 1)
    if suite == "cec2019":  # the 100-digit challenge put no limit on evaluations
        return Protocol(None, 50)
    if (year := YEARS.get(suite)) is None:
        return Protocol()
    if not year.budgets:
        return Protocol(f"{year.budget(1)}d", year.runs)
    return Protocol(str(year.budget(dimension)) if year.has_dimension(dimension) else None, year.runs)
