"""`sample`: evaluate instances on shared designs, and store what the archive lacks."""

import functools
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..archive.filters import Evaluations, Names, Numbers, parse_names
from ..archive.sources import extend_source
from ..archive.store import Store
from ..errors import KodkodError
from ..progress import log
from ..schema.records import Design, Sample, content_hash
from ..schema.sql import where
from ..workers import Workers, batches
from .designs import check_design, make_design
from .landing import Experiment, check_problems, dimensions_for, whole_number
from .problems import Function, Instance, check_count, choose_instances, workers_for
from .user_code import describe

Sizes = str | int | Iterable[str | int]
_TASK_COORDINATES = 2_000_000  # of a suite's instances: a fraction of a second
_TASK_POINTS = 20  # of a user's function, which may take minutes for each
_MOST_PARTS = 200


class _Draw(NamedTuple):
    """What fixes a design, in the order of `make_design`'s arguments."""

    method: str
    size: int
    lower: tuple[float, ...]
    upper: tuple[float, ...]
    repeat: int
    seed: int


def _draw_for(instance: Instance, method: str, size: int, repeat: int, seed: int) -> _Draw:
    return _Draw(method, size, instance.problem.lower or (), instance.problem.upper or (), repeat, seed)


def _evaluate(instances: Sequence[Instance], x: np.ndarray) -> np.ndarray:
    """One row of values per instance."""
    y = np.empty((len(instances), len(x)))
    for row, instance in zip(y, instances, strict=True):
        try:
            row[:] = instance.evaluator().many(x)
        except KodkodError:
            raise
        except Exception as error:
            raise KodkodError(
                f"{instance.problem.key} raised {describe(error)}; let it return NaN where it has no value"
            ) from error
    return y


def _split(draw: _Draw, instances: list[Instance]) -> list[tuple[list[Instance], slice]]:
    """Tasks for one design: a suite's instances go several at a time, and a user's function in parts."""
    if function := instances[0].function:
        step = draw.size if function.vectorized else max(_TASK_POINTS, math.ceil(draw.size / _MOST_PARTS))
        return [(instances, slice(start, start + step)) for start in range(0, draw.size, step)]
    step = max(1, min(120, _TASK_COORDINATES // (draw.size * len(draw.lower))))
    return [(instances[start : start + step], slice(0, draw.size)) for start in range(0, len(instances), step)]


def _samples(plan: dict[_Draw, list[Instance]], workers: Workers) -> Iterator[Sample]:
    tasks = [(draw, *task) for draw, instances in plan.items() for task in _split(draw, instances)]
    designs: dict[_Draw, Design] = {}  # only those whose values are under way

    def arguments() -> Iterator[tuple[list[Instance], np.ndarray]]:
        for draw, instances, rows in tasks:
            if draw not in designs:
                designs[draw] = make_design(*draw)
            yield instances, designs[draw].x[rows]

    results = zip(workers.map(_evaluate, arguments(), len(tasks), "Sampling"), tasks, strict=True)
    parts: list[np.ndarray] = []
    for y, (draw, instances, rows) in results:
        parts.append(y)
        if rows.stop >= draw.size:
            design = designs.pop(draw) if instances[-1] is plan[draw][-1] else designs[draw]
            yield from (
                Sample(i.problem, i.number, design, row) for i, row in zip(instances, np.hstack(parts), strict=True)
            )
            parts = []


def _held(store: Store, method: str, seed: int) -> set[tuple[str, int, int, int]]:
    if not store.path.exists():
        return set()
    condition = where({"design": [method], "seed": [seed]})
    return set(store.rows(f"SELECT problem, instance, sample_size, repeat FROM samples WHERE {condition}"))


def _store(store: Store, method: str, seed: int, samples: list[Sample]) -> None:
    with store.write(creating=True) as connection:
        held = _held(store, method, seed)  # another process may be doing the same work
        by_owner = defaultdict(list)
        for one in samples:
            problem = one.problem
            if (problem.key, one.instance, len(one.y), one.design.repeat) not in held:
                own = isinstance(problem.function, str)
                by_owner[f"{problem.suite}/{problem.function}" if own else problem.suite].append(one)
        for owner, new in by_owner.items():
            options = {"design": method, "seed": seed}
            name = f"sample {owner} {method} seed {seed}"
            digest, problems = content_hash("sample", owner, options), [one.problem for one in new]
            extend_source(connection, Experiment(name, "sample", digest, problems, samples=new, options=options))


def _parse_sizes(size: Sizes) -> list[Evaluations]:
    listed = parse_names(size) if isinstance(size, Iterable) else [size]  # type: ignore[arg-type]
    if not listed:
        raise KodkodError("--size names no size; give one such as 500 or 100d")
    return [Evaluations.parse(one) for one in listed]


def sample(
    store: Store,
    suite: Names | Function = None,
    *,
    function: Function | str | None = None,
    functions: Numbers = None,
    dimensions: Numbers = None,
    instances: Numbers = None,
    size: Sizes = "100d",
    repeats: int = 1,
    design: str = "lhs",
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> pa.Table:
    """Evaluate a suite's instances, or your own `Function`, on sample designs and store the values.

    `size` is one or more numbers of points, `100d` meaning 100 per dimension. `design` is `lhs`,
    `improved-lhs`, `sobol` or `uniform`. All instances of a dimension share each design. Only samples
    that the archive lacks are computed, so an interrupted call resumes.

    Returns one row per suite, dimension and size: how many `samples` were asked for, and how many `added`.
    """
    dimensions = dimensions_for(store, suite, function, dimensions)
    chosen = choose_instances(suite, function, functions, dimensions, instances)
    sizes, method = _parse_sizes(size), design.lower()
    repeats, seed = whole_number(repeats, "--repeats"), whole_number(seed, "--seed", 0)
    check_count(len(chosen) * len(sizes) * repeats, "samples")
    workers = workers_for(jobs, scheduler, user_code=chosen[0].function is not None)
    check_problems(store, {chosen[0].problem, *(i.problem for i in chosen if i.function)})
    held = _held(store, method, seed)

    plan: dict[_Draw, list[Instance]] = defaultdict(list)
    asked, added = Counter[tuple[str, int, int]](), Counter[tuple[str, int, int]]()
    for (name, dimension), members in itertools.groupby(chosen, lambda i: (i.problem.suite, i.dimension)):
        group = [(instance, instance.key) for instance in members]
        for points in sorted({one.at(dimension) for one in sizes}):
            check_design(method, points, dimension)
            asked[name, dimension, points] += len(group) * repeats
            for repeat in range(1, repeats + 1):
                if missing := [instance for instance, key in group if (*key, points, repeat) not in held]:
                    plan[_draw_for(missing[0], method, points, repeat, seed)] += missing
                    added[name, dimension, points] += len(missing)

    with batches(functools.partial(_store, store, method, seed), most=20_000) as keep:
        for one in _samples(plan, workers):
            keep(one)
    if not plan:
        log.info("The archive has all these samples already.")
    columns = ("suite", "dimension", "sample_size", "design", "samples", "added")
    rows = [(*cell, method, count, added[cell]) for cell, count in asked.items()]
    return pa.table(list(zip(*rows, strict=True)), names=columns)


def draw_sample(
    function: Function,
    size: str | int,
    *,
    dimension: int | None = None,
    design: str = "lhs",
    repeat: int = 1,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Sample:
    """The sample of your function that `sample` would store, without an archive."""
    instance = Instance(function.problem(dimension), 1, function)
    draw = _draw_for(instance, design, Evaluations.parse(size).at(instance.dimension), repeat, seed)
    (drawn,) = _samples({draw: [instance]}, workers_for(jobs, scheduler, user_code=True))
    return drawn
