"""Which problem an IOHprofiler log is about, and whether its values are errors."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...errors import KodkodError
from ...schema.records import Note, Problem
from ...schema.suites import SUITES, suite_named
from ..options import Options

if TYPE_CHECKING:
    from .index import Scenario

BOXED, NICHING = "bbob-boxed", "cec2013-niching"
_BBOB_NAMES = {number: name.lower() for number, name in enumerate(SUITES["bbob"].names, 1)}
# Real and Integer are ioh's collections of all its problems.
_NO_SUITE = ("", "unknown_suite", "no suite", "none", "unknown", "real", "integer")
# By how a function's name starts: its suite, what ioh adds to its number, and the functions that it gets wrong.
_CEC = {"CEC2013": (NICHING, 1100, ()), "CEC2022": ("cec2022", 1000, (3, 5, 9))}
_LOG_ERRORS = ("bbob", BOXED, NICHING, "cec2022", "mabbob")
_LARGEST_TRIED = 100  # beyond this dimension, setting up a function takes seconds


def logs_errors(problem: Problem) -> bool:
    """On these, the untransformed value is already the distance from the optimum."""
    return problem.suite in _LOG_ERRORS or "ManyAffine" in (problem.function, problem.name)


def _cec_problem(number: int, name: str, dimension: int, given: str) -> Problem:
    suite, offset, inexact = _CEC[name[:7]]
    if given not in ("", suite, name[:7].lower()):
        raise ValueError(f"is about {name}, not {given}; leave out --suite")
    if suite == NICHING:
        return Problem(suite, number - offset, dimension, name=name)
    return SUITES[suite].problem(number - offset, dimension, "ioh" if number - offset in inexact else None)


def problem_of(stated: str, function: str, name: str, dimension: int, options: Options) -> Problem:
    """From a log's suite, function number and name. A ValueError says what contradicts the options."""
    number = int(function) if re.fullmatch(r"[0-9]{1,9}", function) else None
    given, stated = suite_named(options.suite or ""), "" if stated.lower() in _NO_SUITE else suite_named(stated)
    if name[:7] in _CEC and number and 0 < number - _CEC[name[:7]][1] <= (20 if name[:7] == "CEC2013" else 12):
        return _cec_problem(number, name, dimension, given)
    if {given, stated} == {"bbob", BOXED}:
        raise ValueError(f"names the suite {stated}, not {given}; leave out --suite")
    suite = given or stated
    if not given and suite in ("", "bbob"):
        expected = _BBOB_NAMES.get(number or 0)
        is_bbob = expected and (re.sub(r"[\W_]", "", name.lower()) == expected if name else suite == "bbob")
        suite = "bbob" if is_bbob else ""
    if suite and number is not None:
        return Problem(suite, number, dimension, name=name or None)
    # Outside a suite, IOHexperimenter hands out numbers as functions are wrapped, so only the name identifies one.
    return Problem(suite or "ioh", name or (function if number is None else number), dimension)


def _suites_that_fit(scenario: "Scenario") -> set[str]:
    """Which of BBOB and its boxed twin give the first run's best point its value. Their optima mostly differ."""
    import ioh

    problem, run = scenario.problem, scenario.runs[0]
    if run.best is None or not run.instance or len(run.x) != problem.dimension or len(run.x) < 2:
        return set()
    fitting = set()
    for suite, kind in (("bbob", ioh.ProblemClass.BBOB), (BOXED, ioh.ProblemClass.SBOX)):
        function = ioh.get_problem(problem.function, run.instance, problem.dimension, kind)
        # Older loggers round the point to six digits.
        if math.isclose(function(run.x) - function.optimum.y, run.best, rel_tol=1e-3, abs_tol=1e-3):
            fitting.add(suite)
    return fitting


def tell_boxed(scenarios: Sequence["Scenario"], options: Options) -> None:
    """The JSON calls SBOX's functions as it calls BBOB's, so try the best points. Twins go with their folder."""
    signs: dict[str, set[str]] = {}
    for scenario in scenarios:
        problem = scenario.problem
        is_open = problem.suite == "bbob" and problem.function in SUITES["bbob"].functions and scenario.runs
        if is_open and scenario.file not in signs and (problem.dimension or 0) <= _LARGEST_TRIED:
            signs[scenario.file] = _suites_that_fit(scenario)
    in_folder: defaultdict[str, set[str]] = defaultdict(set)
    for scenario in scenarios:
        if len(sign := signs.get(scenario.file, set())) == 1:
            in_folder[scenario.folder] |= sign
    noted = set()
    for scenario in scenarios:
        if scenario.problem.suite != "bbob" or {BOXED} not in (signs.get(scenario.file), in_folder[scenario.folder]):
            continue
        if options.suite:
            scenario.fault = KodkodError(f"{scenario.file} has SBOX's values, not BBOB's; give --suite {BOXED}")
        scenario.problem = replace(scenario.problem, suite=BOXED)
        if scenario.folder not in noted:
            noted.add(scenario.folder)
            scenario.log.append(
                Note("suite", f"its best points have SBOX's values; took it for {BOXED}", scenario.file)
            )
