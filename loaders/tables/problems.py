"""From the words of one table row, and the options, to the problem that they name."""

import dataclasses
import json
import re
from typing import Any

from ...schema.records import Problem, content_hash
from ...schema.suites import SUITES, YEARS, bbob_suite, is_numbered, suite_named
from ..options import Options
from ..text.dialect import MISSING, NO, YES
from ..text.table import MAX_INT32

UNNAMED_SUITE = "user"
_NUMBER = re.compile(r"[fF]?(\d{1,9})|(\d+\.?\d*(?:[eE][+-]?\d{1,2})?)")
_KEY = re.compile(r"([^/]+)/([^/]+)(?:/(.+))?/([1-9]\d{0,8}|\?)")
_DIRECTIONS = {"min": "min", "minimise": "min", "minimize": "min", "max": "max", "maximise": "max", "maximize": "max"}


def is_unprintable(name: str | None) -> bool:
    return bool(re.search(r"[\x00-\x1f\x7f]", name or ""))


def function_named(name: str) -> int | str:
    """The number in 8, 8.0 or F08; any other name as it is."""
    match = _NUMBER.fullmatch(name)
    number = float(match[1] or match[2]) if match else 0.5
    return int(number) if number.is_integer() and number <= MAX_INT32 else name


def direction_named(cell: str, column: str) -> str:
    """Under a heading such as maximize, a cell says yes or no."""
    if column.lower().startswith(("maximi", "minimi")) and cell.lower() in (*YES, *NO):
        return "max" if (cell.lower() in YES) == column.lower().startswith("max") else "min"
    return cell


def with_parameters(problem: Problem, parameters: dict[str, Any]) -> Problem:
    """The variant that parameters make of a problem. A few short ones are spelt out in its key."""
    if not parameters:
        return problem
    words = ",".join(f"{name}={value}" for name, value in parameters.items())
    mark = words if re.fullmatch(r"[\w=,.+-]{1,40}", words) else content_hash(parameters)[:12]
    variant = f"{problem.variant}/{mark}" if problem.variant else mark
    return dataclasses.replace(problem, variant=variant, descriptors=json.dumps(parameters, sort_keys=True))


def _settled(what: str, *said: Any) -> Any:
    """The one value that columns and options give, or None."""
    values = list(dict.fromkeys(value for value in said if value is not None))
    if len(values) > 1:
        raise ValueError(f"the {what} is given both as {values[0]} and as {values[1]}; leave out one of them")
    return values[0] if values else None


def make_problem(cells: dict[str, Any], options: Options) -> Problem:
    """The problem that one row's cells and the options name. A ValueError says what is wrong with them."""
    cells = {role: None if cell in MISSING else cell for role, cell in cells.items()}
    key = _KEY.fullmatch(cells.get("problem") or "")
    suite, function, variant, size = key.groups() if key else (None, None, None, None)
    suite = _settled("suite", *(suite_named(s) for s in (cells.get("suite"), suite, options.suite) if s))
    stated = cells.get("function") or function or cells.get("problem") or cells.get("function_name")
    function = _settled("function", *(function_named(f) for f in (stated, function, options.function) if f))
    from_key = int(size) if size not in (None, "?") else None
    dimension = _settled("dimension", cells.get("dimension"), from_key, options.dimension)
    direction: Any = (cells.get("direction") or "").lower() or None
    direction = _settled("direction", _DIRECTIONS.get(direction or "", direction), options.direction) or "min"
    variant = _settled("variant", cells.get("variant"), variant, options.variant)
    if function is None:
        raise ValueError("no function is named; name its column with --column function=NAME, or give --function")
    if suite is None and isinstance(function, int):
        raise ValueError(
            f"no suite is named for function {function}; name its column with --column suite=NAME, or give --suite"
        )
    if dimension is None and size != "?":
        raise ValueError("no dimension is given; name its column with --column dimension=NAME, or give --dimension")
    if direction not in ("min", "max"):
        raise ValueError(f"the direction is {direction!r}, but must be min or max")
    problem = Problem(suite or UNNAMED_SUITE, function, dimension, variant, direction=direction)
    _check_names(problem)
    return _numbered(problem, options.numbering) if is_numbered(problem.suite) else problem


def _check_names(problem: Problem) -> None:
    suite, function = problem.suite, problem.function
    if not re.fullmatch(r"\w([\w .+-]*[\w+])?", suite):
        raise ValueError(f"{suite!r} is not the name of a suite, such as bbob or cec2017; mend it")
    if is_unprintable(f"{function}{problem.variant}"):
        raise ValueError(f"the function {function!r} or its variant has a control character; remove it")
    if problem.dimension is not None and not 0 < problem.dimension <= MAX_INT32:
        raise ValueError(f"the dimension must be a whole number from 1 to {MAX_INT32:,}")


def _numbered(problem: Problem, numbering: str | None) -> Problem:
    """The problem under the suite and number that the loaders of COCO's and CEC's own files give it."""
    suite, function, year = problem.suite, problem.function, YEARS.get(problem.suite)
    if isinstance(function, str) or function < 1:
        raise ValueError(f"{suite} numbers its functions from 1, but this one is {function!r}; give its number")
    if year and year.numbering == "renumbered" and not numbering:
        raise ValueError(f"{suite} has two numberings; give --numbering renumbered (1 to 29) or original (to 30)")
    if year:
        suite = year.suite
        function = SUITES[suite].original_number(function) if numbering == "renumbered" else function
    if suite == "bbob":
        suite = bbob_suite(function)
    if (year or suite == "bbob") and function not in SUITES[suite].functions:
        raise ValueError(f"{suite} has no function {function}; mend the number, or name another suite")
    return dataclasses.replace(problem, suite=suite, function=function)
