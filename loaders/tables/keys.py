"""Whose rows a table holds: algorithm, problem and instance, from its columns or else from the options."""

import posixpath
import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from ...progress import listing
from ...schema.records import Problem
from ...schema.runs import picked
from ...schema.suites import SUITES, is_cec, suite_named
from ...schema.targets import snap_target
from ..options import Options
from ..settings import normal
from ..text.dialect import MISSING
from ..text.table import FEW_ROWS, MAX_INT32, Labels, Table
from .column_names import options_for
from .problems import direction_named, make_problem, with_parameters

PROBLEM_OPTIONS = ("suite", "function", "dimension", "variant", "numbering", "direction", "columns", "ignore", "sheet")
FUNCTION_IN_NAME = re.compile(
    r"(?i)(?:^|[_ -])(?!.*(?<![a-z])cr[_-]?\d)f(?:un|unc|unction)?(\d{1,3})(?=[_ -]|$)"
)  # but not DE's F and CR
MAX_PROBLEMS = 200_000


class Groups(NamedTuple):
    """The first row of each group, in the order of the file, and each row's group."""

    first: np.ndarray
    of: np.ndarray


class Owners(NamedTuple):
    """The distinct problems, each row's index into them, and its instance or NaN."""

    problems: list[Problem]
    problem: np.ndarray
    instance: np.ndarray


class Coded(Protocol):
    """Each row as an index into some names."""

    @property
    def codes(self) -> np.ndarray: ...

    @property
    def names(self) -> list[str | None]: ...


def _coded(values: np.ndarray) -> np.ndarray:
    return pa.array(values).dictionary_encode().indices.to_numpy()


def group(*keys: np.ndarray) -> Groups:
    """Group the rows that agree in all keys. NaN agrees with NaN."""
    if len(keys[0]) <= FEW_ROWS:
        firsts: dict[tuple[Any, ...], int] = {}
        rows = zip(*([None if cell != cell else cell for cell in key.tolist()] for key in keys), strict=True)
        first = np.array([firsts.setdefault(row, n) for n, row in enumerate(rows)], np.int64)
        starts = np.array(list(firsts.values()), np.int64)
        return Groups(starts, starts.searchsorted(first))
    of, span = np.zeros(len(keys[0]), np.int64), 1
    for key in keys:
        is_coded = key.dtype.kind in "ib" and 0 <= key.min(initial=0) <= key.max(initial=0) < len(key)
        codes = key if is_coded else _coded(key)
        size = int(codes.max(initial=0)) + 1
        if span * size > 2**62:
            of, span = _coded(of).astype(np.int64), len(of)
        of, span = of * size + codes, span * size
    of = _coded(of).astype(np.int64)
    # Arrow numbers the values as it meets them, so a group starts where the highest number rises.
    return Groups(np.flatnonzero(np.diff(np.maximum.accumulate(of), prepend=-1)), of)


def repeated(groups: Groups) -> int | None:
    """The first row whose group an earlier row has."""
    again = groups.first[groups.of] != np.arange(len(groups.of))
    return int(again.argmax()) if again.any() else None


def steps(runs: Groups, order: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The change from each row to the next of its run, taking the rows in an order that keeps runs together."""
    values, run = values[order], runs.of[order]
    return (values[1:] - values[:-1])[run[1:] == run[:-1]]


def marked(labels: Labels, test: Callable[[Any], object]) -> np.ndarray:
    """Which rows have a label that passes a test."""
    return np.array([bool(test(name)) for name in labels.names])[labels.codes]


def texts(labels: Coded, rows: np.ndarray | None = None) -> pa.Array:
    return picked(labels.names, labels.codes if rows is None else labels.codes[rows])


def file_stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]


def note_similar(note: Callable[[str, str], None], names: Iterable[object]) -> None:
    """Point out names that may be one name, typed in two ways."""
    folded = {name: unicodedata.normalize("NFKC", str(name)).casefold().rstrip(".") for name in names}
    spellings = Counter(folded.values())
    if alike := [name for name, key in folded.items() if spellings[key] > 1]:
        note("similar names", f"kept {listing(alike)} apart, though they differ only in how they are typed")


def described(table: Table, role: str) -> tuple[np.ndarray, list[dict[str, Any]]]:
    """Each row's index into the distinct values, by name, of the columns with a role."""
    columns = {table.header.names[n] or role: table.labels(n) for n in table.header.having(role)}
    values = {name: [normal(cell) for cell in labels.names] for name, labels in sorted(columns.items())}
    groups = group(table.codes(None), *(labels.codes for labels in columns.values()))
    place: dict[tuple[tuple[str, Any], ...], int] = {}
    index = []
    for row in groups.first:
        said = ((name, own[columns[name].codes[row]]) for name, own in values.items())
        index.append(place.setdefault(tuple(pair for pair in said if pair[1] is not None), len(place)))
    return np.array(index)[groups.of], list(map(dict, place))


def _check_suite_column(table: Table, options: Options) -> None:
    """A column of another name may be what tells suites apart."""
    for n, role in enumerate(table.header.roles):
        if not role and n not in table.used and table.columns[n].type == pa.string():
            cells = table.columns[n].unique()
            if (len(cells) > 1 or not options.suite) and any(
                suite_named(cell) in SUITES for cell in cells[:20].to_pylist()
            ):
                advice = options_for(table.header, {n: "suite"})
                message = f"{table.header.names[n]} seems to name the suite; if so, give {shlex.join(advice)}"
                raise table.refuse(f"{message}, and no --suite; if not, leave it out with --ignore", advice=advice)


def _check_together(table: Table, problems: list[Problem], options: Options) -> None:
    note_similar(table.note, (problem.function for problem in problems))
    if len({problem.key for problem in problems}) < len(problems):
        raise table.refuse("one problem is given both directions; mend the column direction")
    renumbered = set(range(1, len(SUITES["cec2017"].scored) + 1))
    if not options.numbering and {p.function for p in problems if p.suite == "cec2017"} == renumbered:
        raise table.refuse(
            "cec2017 has the functions 1 to 29 here, which looks like the numbering without the withdrawn f2; "
            "give --numbering renumbered, or --numbering original if 2 is that f2"
        )


def owners(table: Table, options: Options) -> Owners:
    """Each row's problem and instance. CEC functions have the one instance 1."""
    if not table.header.has("suite", "problem"):
        _check_suite_column(table, options)
    roles = ("suite", "problem", "function", "function_name", "variant", "direction")
    labelled = FUNCTION_IN_NAME.search(file_stem(table.member.name))
    if labelled and not options.function and not table.header.has("function", "function_name", "problem"):
        options = replace(options, function=labelled[1])
        table.note("no function", f"took the function {labelled[1]} from the file's name")
    columns = {role: table.labels(column) for role in roles if (column := table.find(role)) is not None}
    dimension = table.counts(table.find("dimension"), 1, MAX_INT32)
    kind, parameters = described(table, "parameter") if table.header.has("parameter") else (table.codes(None), [{}])
    groups = group(dimension, kind, *(labels.codes for labels in columns.values()))
    if len(groups.first) > MAX_PROBLEMS:
        raise table.refuse(f"it names more than the limit of {MAX_PROBLEMS:,} problems; split it")
    place: dict[Problem, int] = {}
    index = []
    for row in groups.first:
        cells: dict[str, Any] = {role: labels.names[labels.codes[row]] for role, labels in columns.items()}
        if way := cells.get("direction"):
            cells["direction"] = direction_named(way, table.header.names[table.header.having("direction")[0]])
        cells["dimension"] = None if np.isnan(dimension[row]) else int(dimension[row])
        try:
            problem = with_parameters(make_problem(cells, options), parameters[kind[row]])
        except ValueError as error:
            raise table.refuse(str(error), row if columns else None) from None
        index.append(place.setdefault(problem, len(place)))
    problems, of = list(place), np.array(index)[groups.of]
    _check_together(table, problems, options)
    instance = _instances(table, options)
    instance[np.isnan(instance) & np.array([is_cec(p.suite) for p in problems])[of]] = 1
    return Owners(problems, of, instance)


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


def targets(table: Table, options: Options) -> np.ndarray:
    """The column target, with the standard targets made exact."""
    column = table.find("target")
    if column is None:
        if options.target is None or not 0 <= options.target < np.inf:
            raise table.refuse("it needs a column target, with the error that was to be reached; or give --target")
        return np.full(table.rows, snap_target(options.target))
    values = table.numbers(column)
    if options.target is not None:
        table.forbid(~np.isclose(values, options.target, atol=0), column, "which contradicts --target; leave that out")
    table.forbid(~np.isfinite(values) | (values < 0), column, "but must be the error to reach, such as 1e-8")
    if table.columns[column].type == pa.float32():  # as a double, its 1e-8 is 9.99999994e-9
        values = np.array(table.text(column).cast(pa.float64()))
    groups = group(values)
    return np.array([snap_target(float(value)) for value in values[groups.first]])[groups.of]


def problem_keys(whose: Owners, rows: np.ndarray) -> pa.Array:
    return picked([problem.key for problem in whose.problems], whose.problem[rows])


def places(groups: Groups) -> np.ndarray:
    """Each row's place within its group, from 1."""
    order, sizes = np.argsort(groups.of, kind="stable"), np.bincount(groups.of)
    place = np.empty(len(order), np.int64)
    place[order] = np.arange(1, len(order) + 1) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return place


def repeats(table: Table, within: np.ndarray, options: Options) -> np.ndarray | None:
    """Each row's repeat, from 1, if a column or --repeat tells. Seeds and names are numbered `within` each group."""
    header = table.header
    named = [n for role in ("run", "seed") for n, other in enumerate(header.roles) if other == role]
    named = sorted((n for n in named if not table.is_empty(n)), key=lambda n: header.keys[n] != "repeat")
    if options.repeat is not None:
        if not 0 < options.repeat <= MAX_INT32 or any(table.codes(n).any() for n in named):
            raise table.refuse("--repeat takes a number from 1, and a table that holds a single repeat")
        return np.full(table.rows, options.repeat)
    if not named:
        return None
    column = named[0]
    table.forbid(marked(table.labels(column), (None, *MISSING).__contains__), column, "but other rows have one")
    if header.roles[column] == "run" and table.as_numbers(column) is not None:
        repeat = table.counts(column, 0, MAX_INT32 - 1).astype(np.int64)
        if repeat.min() == 0:
            table.note("repeats", f"{header.names[column]} counts from 0; stored the repeats from 1")
            repeat += 1
        return repeat
    draws = group(within, table.codes(column))
    return places(group(within[draws.first]))[draws.of]
