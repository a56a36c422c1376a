"""Which problem an IOHprofiler log is about, and whether its values are errors."""

import re

from ...schema.records import Problem
from ...schema.suites import SUITES, suite_named
from ..options import Options

BOXED, NICHING = "bbob-boxed", "cec2013-niching"
_BBOB_NAMES = {number: name.lower() for number, name in enumerate(SUITES["bbob"].names, 1)}
# Real and Integer are ioh's collections of all its problems.
_NO_SUITE = ("", "unknown_suite", "no suite", "none", "unknown", "real", "integer")
# By how a function's name starts: its suite, what ioh adds to its number, and the functions that it gets wrong.
_CEC = {"CEC2013": (NICHING, 1100, ()), "CEC2022": ("cec2022", 1000, (3, 5, 9))}
_LOG_ERRORS = ("bbob", BOXED, NICHING, "cec2022", "mabbob")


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
