"""Whose rows a table holds: algorithm, problem and instance, from its columns or else from the options."""

import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..progress import listing
from ..schema.records import Problem
from ..schema.targets import snap_target
from .options import Options
from .tabular import MAX_INT32, MISSING, Labels, Table

UNNAMED_SUITE = "user"
MAX_PROBLEMS = 200_000
_NUMBER = re.compile(r"[fF]?(\d{1,9})|(\d+\.?\d*(?:[eE][+-]?\d{1,2})?)")
_KEY = re.compile(r"([^/]+)/([^/]+)(?:/(.+))?/([1-9]\d{0,8}|\?)")
_DIRECTIONS = {"min": "min", "minimise": "min", "minimize": "min", "max": "max", "maximise": "max", "maximize": "max"}


class Groups(NamedTuple):
    """The first row of each group, in the order of the file, and each row's group."""

    first: np.ndarray
    of: np.ndarray


class Owners(NamedTuple):
    """The distinct problems, each row's index into them, and its instance or NaN."""

    problems: list[Problem]
    problem: np.ndarray
    instance: np.ndarray


def group(*keys: np.ndarray) -> Groups:
    """Group the rows that agree in all keys. NaN agrees with NaN."""
    of = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        encoded = pa.array(key).dictionary_encode()
        if len(encoded.dictionary) > 1:
            joint = of * len(encoded.dictionary) + encoded.indices.to_numpy()
            of = pa.array(joint).dictionary_encode().indices.to_numpy().astype(np.int64)
    # Arrow numbers the values as it meets them, so a group starts where the highest number rises.
    return Groups(np.flatnonzero(np.diff(np.maximum.accumulate(of), prepend=-1)), of)


def repeated(groups: Groups) -> int | None:
    """The first row whose group an earlier row has."""
    again = groups.first[groups.of] != np.arange(len(groups.of))
    return int(again.argmax()) if again.any() else None


def marked(labels: Labels, test: Callable[[Any], object]) -> np.ndarray:
    """Which rows have a label that passes a test."""
    return np.array([bool(test(name)) for name in labels.names])[labels.codes]


def texts(labels: Labels, rows: np.ndarray | None = None) -> pa.Array:
    return pa.array(labels.names, pa.string()).take(labels.codes if rows is None else labels.codes[rows])


def is_unprintable(name: str | None) -> bool:
    return bool(re.search(r"[\x00-\x1f\x7f]", name or ""))


def file_stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]


def algorithms(table: Table, options: Options) -> Labels:
    """Each row's algorithm: from --algorithm, else the column, else the file's name."""
    column = table.find("algorithm")
    labels = table.labels(column)
    if options.algorithm:
        if len(named := [name for name in labels.names if name]) > 1:
            raise table.refuse(f"--algorithm would join {listing(named, 3)} into one; leave it out, and rename later")
        return Labels(table.codes(None), [options.algorithm])
    if column is None:
        name = file_stem(table.member.name)
        table.note("no algorithm", f"named the algorithm {name} after the file; --algorithm gives another name")
        return Labels(labels.codes, [name])
    table.forbid(marked(labels, lambda name: name is None), column, "but each row needs one; or give --algorithm")
    table.forbid(marked(labels, is_unprintable), column, "which has a control character; remove it")
    spellings = Counter(str(name).casefold() for name in labels.names)
    if alike := [name for name in labels.names if spellings[str(name).casefold()] > 1]:
        table.note("similar names", f"kept {listing(alike)} apart, though they differ only in letter case")
    return labels


def suite_named(name: str) -> str:
    """A suite's name as the other loaders write it."""
    name = unicodedata.normalize("NFKC", name).lower()
    year = re.fullmatch(r"cec[ _'-]?(?:20)?(\d\d)", name)
    return f"cec20{year[1]}" if year else name


def function_named(name: str) -> int | str:
    """The number in 8, 8.0 or F08; any other name as it is."""
    match = _NUMBER.fullmatch(name)
    number = float(match[1] or match[2]) if match else 0.5
    return int(number) if number.is_integer() and number <= MAX_INT32 else name


def is_cec(suite: str) -> bool:
    return bool(re.fullmatch(r"cec20\d\d", suite))


def is_numbered(suite: str) -> bool:
    return suite.startswith("bbob") or is_cec(suite)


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
    variant = _settled("variant", cells.get("variant"), variant)
    if function is None:
        raise ValueError("no function is named; fill in a column function, or give --function")
    if suite is None and isinstance(function, int):
        raise ValueError(f"no suite is named for function {function}; fill in a column suite, or give --suite")
    if dimension is None and size != "?":
        raise ValueError("no dimension is given; fill in a column dimension, or give --dimension")
    if direction not in ("min", "max"):
        raise ValueError(f"the direction is {direction!r}, but must be min or max")
    return _checked(Problem(suite or UNNAMED_SUITE, function, dimension, variant, direction=direction))


def _checked(problem: Problem) -> Problem:
    suite, function = problem.suite, problem.function
    if not re.fullmatch(r"\w([\w .+-]*[\w+])?", suite):
        raise ValueError(f"{suite!r} is not the name of a suite, such as bbob or cec2017; mend it")
    if is_unprintable(f"{function}{problem.variant}"):
        raise ValueError(f"the function {function!r} or its variant has a control character; remove it")
    if problem.dimension is not None and not 0 < problem.dimension <= MAX_INT32:
        raise ValueError(f"the dimension must be a whole number from 1 to {MAX_INT32:,}")
    if is_numbered(suite):
        if isinstance(function, str) or function < 1:
            raise ValueError(f"{suite} numbers its functions from 1, but this one is {function!r}; give its number")
        if suite == "bbob" and function > 100:
            return Problem("bbob-noisy", function, problem.dimension, problem.variant, direction=problem.direction)
    return problem


def _check_together(table: Table, problems: list[Problem]) -> None:
    if len({problem.key for problem in problems}) < len(problems):
        raise table.refuse("one problem is given both directions; mend the column direction")
    if {p.function for p in problems if p.suite == "cec2017"} == set(range(1, 30)):
        raise table.refuse(
            "cec2017 has the functions 1 to 29 here, which looks like the numbering without the withdrawn f2; "
            "kodkod uses the original 1, 3, ..., 30, so add 1 to each number from 2"
        )


def owners(table: Table, options: Options) -> Owners:
    """Each row's problem and instance. CEC functions have the one instance 1."""
    roles = ("suite", "problem", "function", "function_name", "variant", "direction")
    columns = {role: table.labels(column) for role in roles if (column := table.find(role)) is not None}
    dimension = table.counts(table.find("dimension"), 1, MAX_INT32)
    groups = group(dimension, *(labels.codes for labels in columns.values()))
    if len(groups.first) > MAX_PROBLEMS:
        raise table.refuse(f"it names more than the limit of {MAX_PROBLEMS:,} problems; split it")
    place: dict[Problem, int] = {}
    index = []
    for row in groups.first:
        cells: dict[str, Any] = {role: labels.names[labels.codes[row]] for role, labels in columns.items()}
        cells["dimension"] = None if np.isnan(dimension[row]) else int(dimension[row])
        try:
            index.append(place.setdefault(make_problem(cells, options), len(place)))
        except ValueError as error:
            raise table.refuse(str(error), row if columns else None) from None
    problems, problem = list(place), np.array(index)[groups.of]
    _check_together(table, problems)
    instance = _instances(table, options)
    instance[np.isnan(instance) & np.array([is_cec(p.suite) for p in problems])[problem]] = 1
    return Owners(problems, problem, instance)


def _instances(table: Table, options: Options) -> np.ndarray:
    column = table.find("instance")
    instance = table.counts(column, 0, MAX_INT32)
    if options.instance is not None:
        if not 0 <= options.instance <= MAX_INT32:
            raise table.refuse(f"--instance must be from 0 to {MAX_INT32:,}")
        if column is not None:
            table.forbid(abs(instance - options.instance) > 0, column, "which contradicts --instance; leave that out")
        instance[:] = options.instance
    return instance


def signs(problems: list[Problem]) -> np.ndarray:
    """1 for each problem that is minimised, -1 for each that is maximised."""
    return np.array([-1.0 if problem.direction == "max" else 1.0 for problem in problems])


def beats_optimum(error: np.ndarray, optimum: np.ndarray | float = 0.0) -> np.ndarray:
    """Which errors are further below zero than rounding explains."""
    return np.asarray(error < -1e-6 * np.fmax(1, np.abs(optimum)))


def targets(table: Table) -> np.ndarray:
    """The column target, with the standard targets made exact."""
    column = table.find("target")
    if column is None:
        raise table.refuse("it needs a column target, with the error that was to be reached")
    values = table.numbers(column)
    table.forbid(~np.isfinite(values) | (values < 0), column, "but must be the error to reach, such as 1e-8")
    if table.columns[column].type == pa.float32():  # as a double, its 1e-8 is 9.99999994e-9
        values = np.array(table.text(column).cast(pa.float64()))
    groups = group(values)
    return np.array([snap_target(float(value)) for value in values[groups.first]])[groups.of]


def problem_keys(whose: Owners, rows: np.ndarray) -> pa.Array:
    return pa.array([problem.key for problem in whose.problems], pa.string()).take(whose.problem[rows])


def places(groups: Groups) -> np.ndarray:
    """Each row's place within its group, from 1."""
    order, sizes = np.argsort(groups.of, kind="stable"), np.bincount(groups.of)
    place = np.empty(len(order), np.int64)
    place[order] = np.arange(1, len(order) + 1) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return place


def repeats(table: Table, within: np.ndarray) -> np.ndarray | None:
    """Each row's repeat, from 1, if a column tells. Seeds and names are numbered `within` each group."""
    header = table.header
    named = [n for role in ("run", "seed") for n, other in enumerate(header.roles) if other == role]
    named = sorted((n for n in named if not table.is_empty(n)), key=lambda n: header.keys[n] != "repeat")
    if not named:
        return None
    column = named[0]
    table.forbid(marked(table.labels(column), (None, *MISSING).__contains__), column, "but other rows have one")
    if header.roles[column] == "run" and table.as_numbers(column) is not None:
        repeat = table.counts(column, 0, MAX_INT32 - 1).astype(np.int64)
        if not repeat.min():
            table.note("repeats", f"{header.names[column]} counts from 0; stored the repeats from 1")
        return repeat + (repeat.min() == 0)
    draws = group(within, table.codes(column))
    return places(group(within[draws.first]))[draws.of]
