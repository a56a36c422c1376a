"""Samples: a table of points x1, ..., xD and their objective values y."""

import dataclasses
import os

import numpy as np

from ...progress import listing
from ...schema.bounds import parse_bounds
from ...schema.records import Design, Problem, Sample, Source
from ...schema.suites import SUITES
from ..files.packs import Pack
from ..files.unpack import Member
from ..options import Options
from ..text.cells import read_file
from ..text.table import Table
from .keys import PROBLEM_OPTIONS, group, owners, repeats
from .kinds import holds_sample, kind_of, variables
from .leftovers import Context, check_leftovers

OPTIONS = (*PROBLEM_OPTIONS, "instance", "repeat", "bounds")

Bounds = tuple[tuple[float, ...], tuple[float, ...]] | tuple[None, None]


def recognise(member: Member, options: Options) -> bool:
    return kind_of(member, options) == "sample"


def _open(member: Member, options: Options) -> Table:
    return Table.open(member, holds_sample, "the columns x1, x2, ... and y", options)


def _points(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """x and y. A y may be missing or infinite, as a failed evaluation leaves it; an x may not."""
    numbers, columns = zip(*variables(table.header), strict=True)
    if numbers[0] > 1 or numbers != tuple(range(numbers[0], numbers[0] + len(numbers))):
        found = listing((table.header.names[n] for n in columns), 12)
        raise table.refuse(f"its variables must be x1, x2, ... with none missing or twice, but are {found}")
    x = np.empty((table.rows, len(columns)))
    for place, column in enumerate(columns):
        x[:, place] = table.numbers(column)
        table.forbid(~np.isfinite(x[:, place]), column, "but a point needs a finite number there; mend or remove it")
    value = table.find("value")
    y = table.numbers(table.header.keys.index("f") if value is None else value)
    if (undefined := ~np.isfinite(y)).all():
        raise table.refuse("no point has a finite y")
    if undefined.any():
        message = f"kept {undefined.sum():,} points whose y is missing or infinite; features of y will be undefined"
        table.note("undefined value", message, undefined.argmax())
    return x, y


def read_sample(path: str | os.PathLike[str]) -> tuple[np.ndarray, np.ndarray]:
    """The points x, (n, D), and values y, (n,), of a file that holds one sample."""
    table = _open(read_file(path), Options())
    for role in ("suite", "problem", "function", "instance", "run", "seed"):
        if (other := table.codes(table.find(role)) > 0).any():
            raise table.refuse(f"another {role} starts here, so it holds several samples; keep one", other.argmax())
    return _points(table)


def _box(pairs: np.ndarray | None, dimension: int) -> Bounds:
    if pairs is None:
        return None, None
    lower, upper = np.broadcast_to(pairs, (dimension, 2)).T.tolist()
    return tuple(lower), tuple(upper)


def _bounded(table: Table, problem: Problem, given: np.ndarray | None, dimension: int) -> tuple[Problem, Bounds]:
    """The problem with its bounds, and the box that was sampled, which --bounds can set apart from a suite's."""
    if problem.dimension != dimension:
        raise table.refuse(f"it has {dimension} variables, but the dimension is given as {problem.dimension}")
    if given is not None and len(given) not in (1, dimension):
        raise table.refuse(f"it has {dimension} variables, but --bounds has {len(given)} pairs")
    suite = SUITES.get(problem.suite)
    known = None if suite is None else np.array([[-1, 1]]) * suite.bound_of(problem.function)
    lower, upper = _box(given if known is None else known, dimension)
    return dataclasses.replace(problem, lower=lower, upper=upper), _box(known if given is None else given, dimension)


def _samples(table: Table, options: Options) -> list[Sample]:
    x, y = _points(table)
    dimension = x.shape[1]
    whose = owners(table, dataclasses.replace(options, dimension=options.dimension or dimension))
    given = None if options.bounds is None else parse_bounds(options.bounds)
    problems = [_bounded(table, problem, given, dimension) for problem in whose.problems]
    instances = group(whose.problem, whose.instance).of
    repeat = repeats(table, instances, options)
    groups = group(instances) if repeat is None else group(instances, repeat)
    check_leftovers(table, Context(whose, groups.of, runs=groups, cost=y), options)
    sizes = np.bincount(groups.of)
    if len(sizes) > 1 and sizes.max() == 1:
        raise table.refuse(
            "each point has its own function, instance, run or seed, so none form a sample. If a column counts the "
            "steps of a run, give --column step=NAME; if it does not matter, --ignore NAME"
        )
    samples, seen = [], set()
    for rows in np.split(np.argsort(groups.of, kind="stable"), np.cumsum(sizes)[:-1]):
        first, points = rows[0], x[rows]
        problem, (lower, upper) = problems[whose.problem[first]]
        if lower is not None and upper is not None and (outside := ((points < lower) | (points > upper)).any(1)).any():
            message = f"this point is outside the bounds of {problem.key}; give the box that was sampled with --bounds"
            raise table.refuse(message, rows[outside.argmax()])
        if (content := (instances[first], points.tobytes(), y[rows].tobytes())) in seen:
            raise table.refuse("this repeat has the same points and values as an earlier one; remove it", first)
        seen.add(content)
        instance = None if np.isnan(whose.instance[first]) else int(whose.instance[first])
        design = Design(points, lower, upper, repeat=1 if repeat is None else int(repeat[first]))
        samples.append(Sample(problem, instance, design, y[rows]))
    return samples


def load(pack: Pack, options: Options) -> list[Source]:
    (member,) = pack.members()
    table = _open(member, options)
    samples = _samples(table, options)
    table.note_unused()
    problems = list(dict.fromkeys(sample.problem for sample in samples))
    digest, reading = pack.digest([member.name]), f"{table.rows:,} points of {problems[0].dimension} variables"
    return [Source(pack.name, "sample-table", digest, problems, samples=samples, log=table.log, reading=reading)]
