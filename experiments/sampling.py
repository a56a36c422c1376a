"""`sample`: evaluate instances on shared designs, and store what the archive lacks."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..archive.connection import Connection
from ..archive.filters import parse_names
from ..archive.parts import forget_parts, save_parts, unpacked
from ..archive.sources import extend_source
from ..archive.store import Store
from ..batching import batches
from ..errors import KodkodError
from ..progress import log
from ..schema.evaluations import Evaluations
from ..schema.records import Design, Sample, content_hash
from ..schema.sql import one_of, where
from ..workers import Workers
from .changes import delete, function_changes, report_deleted, to_replace
from .choosing import check_count
from .designs import check_design, make_design
from .fingerprint import allowing_state
from .landing import Experiment, Rules, handle_for, land, report_interruption, whole_number
from .problems import Function, Instance
from .renewal import Renewal
from .user_code import keeping_folder, located

Sizes = str | int | Iterable[str | int]
_TASK_COORDINATES = 2_000_000  # of a suite's instances: a fraction of a second
_TASK_POINTS = 20  # of a user's function, which may take minutes for each
_MOST_PARTS = 200


@dataclass(frozen=True)
class Designs:
    """Which designs to evaluate each instance on."""

    size: Sizes
    repeats: int = 1
    method: str = "lhs"
    seed: int = 0


class _Draw(NamedTuple):
    """What fixes a design, in the order of `make_design`'s arguments."""

    method: str
    size: int
    lower: tuple[float, ...]
    upper: tuple[float, ...]
    repeat: int
    seed: int


class _Begun(NamedTuple):
    """A sample of the user's function that is under way. `known` marks the values of `y` that it has."""

    instance: Instance
    draw: _Draw
    y: np.ndarray
    known: np.ndarray

    @classmethod
    def empty(cls, instance: Instance, draw: _Draw) -> "_Begun":
        return cls(instance, draw, np.zeros(draw.size), np.zeros(draw.size, bool))

    def add(self, rows: np.ndarray, y: np.ndarray) -> None:
        self.y[rows], self.known[rows] = y, True


class _Task(NamedTuple):
    draw: _Draw
    instances: list[Instance]
    rows: np.ndarray  # of the design


def _draw_for(instance: Instance, method: str, size: int, repeat: int, seed: int) -> _Draw:
    return _Draw(method, size, instance.problem.lower or (), instance.problem.upper or (), repeat, seed)


def _work_id(key: str, design: _Draw) -> str:
    return content_hash("sample", key, design)


def _renewed(key: str, design: _Draw, whole: bool) -> str:
    return f"{'whole' if whole else 'begun'} {_work_id(key, design)}"


def _stage(instance: Instance) -> str:
    return f"sample {instance.problem.function_code}"


def _evaluate(instances: Sequence[Instance], x: np.ndarray) -> tuple[np.ndarray, BaseException | None]:
    """One row of values per instance, as far as they got, and what stopped a user's function."""
    instance = instances[0]
    if instance.function is None:
        return np.array([one.evaluator().many(x) for one in instances], float), None
    evaluator, y = instance.evaluator(), []
    try:
        for points in [x] if instance.function.vectorized else x[:, None]:
            y += list(evaluator.many(points))
    except (KodkodError, KeyboardInterrupt) as error:
        return np.array([y], float), error
    except (Exception, SystemExit) as error:
        advice = "Let it return NaN where it has no value"
        return np.array([y], float), KodkodError(
            f"{instance.problem.key} raised an exception:\n{located(error)}\n{advice}"
        )
    return np.array([y], float), None


def _split(draw: _Draw, instances: list[Instance], begun: _Begun | None) -> list[_Task]:
    """Tasks for one design: a suite's instances go several at a time, and a user's function in parts."""
    rows = np.flatnonzero(~begun.known) if begun else np.arange(draw.size)
    if function := instances[0].function:
        step = draw.size if function.vectorized else max(_TASK_POINTS, math.ceil(draw.size / _MOST_PARTS))
        return [_Task(draw, instances, rows[first : first + step]) for first in range(0, len(rows), step)]
    step = max(1, min(120, _TASK_COORDINATES // (draw.size * len(draw.lower))))
    return [_Task(draw, instances[first : first + step], rows) for first in range(0, len(instances), step)]


def _samples(
    plan: Mapping[_Draw, list[Instance]], begun: dict[_Draw, _Begun], workers: Workers
) -> Iterator[Sample | _Begun]:
    tasks = [task for draw, group in plan.items() for task in _split(draw, group, begun.get(draw))]
    left = Counter(task.draw for task in tasks)
    designs: dict[_Draw, Design] = {}  # only those whose values are under way

    def arguments() -> Iterator[tuple[_Task, tuple[list[Instance], np.ndarray]]]:
        for task in tasks:
            if task.draw not in designs:
                designs[task.draw] = make_design(*task.draw)
            yield task, (task.instances, designs[task.draw].x[task.rows])

    for (draw, instances, rows), (y, error) in workers.finished(_evaluate, arguments(), len(tasks), "Sampling"):
        left[draw] -= 1
        design = designs[draw] if left[draw] else designs.pop(draw)
        if y.shape[1] == draw.size:
            yield from (Sample(i.problem, i.number, design, row) for i, row in zip(instances, y, strict=True))
        elif y.size:
            (instance,) = instances
            if draw not in begun:
                begun[draw] = _Begun.empty(instance, draw)
            part = begun[draw]
            part.add(rows[: y.size], y[0])
            yield Sample(instance.problem, instance.number, design, part.y) if part.known.all() else part
        if error:
            raise error


def _held(connection: Connection, method: str, seed: int, doomed: str = "false") -> set[tuple[str, int, int, int]]:
    condition = f"{where({'design': [method], 'seed': [seed]})} AND NOT ({doomed})"
    return set(
        connection.execute(f"SELECT problem, instance, sample_size, repeat FROM samples WHERE {condition}").fetchall()
    )


def _begun(store: Store, plan: Mapping[_Draw, list[Instance]], renewal: Renewal) -> dict[_Draw, _Begun]:
    """The values that an earlier command left of these samples, if the same code gave them."""
    draws = {
        _work_id(first.problem.key, draw): draw
        for draw, (first, *_) in plan.items()
        if first.function and renewal.keeps(_renewed(first.problem.key, draw, whole=False))
    }
    if not draws or not store.exists:
        return {}
    found = {}
    for work_id, stage, blob in store.rows(
        f"SELECT work_id, stage, arrays FROM partial_results WHERE {one_of('work_id', draws)}"
    ):
        draw, saved = draws[work_id], unpacked(blob)
        y = saved["y"][: draw.size - 1]
        if renewal.rules.same_code or stage == _stage(plan[draw][0]):
            found[draw] = _Begun.empty(plan[draw][0], draw)
            found[draw].add(saved.get("rows", np.arange(len(y))), y)
        else:
            log.warning(
                "Starting afresh: the %d values of %s so far are from other code.", len(y), plan[draw][0].problem.key
            )
    return found


def _store(
    instances: list[Instance],
    method: str,
    seed: int,
    renewal: Renewal,
    batch: list[Sample | _Begun],
    connection: Connection,
) -> Counter[str]:
    """Returns how much it deleted."""
    samples, deleted = [item for item in batch if isinstance(item, Sample)], Counter[str]()
    rules, renewed = renewal.rules, []
    for draw, begun in {item.draw: item for item in batch if isinstance(item, _Begun)}.items():
        forget_parts(connection, work_id := _work_id(begun.instance.problem.key, draw))
        rows = np.flatnonzero(begun.known)[: draw.size - 1]  # a whole one comes as a sample
        save_parts(connection, work_id, _stage(begun.instance), {0: {"y": begun.y[rows], "rows": rows}})
        renewed.append(_renewed(begun.instance.problem.key, draw, whole=False))
    keys = {one.problem.key for one in samples}
    landing = [instance for instance in instances if instance.problem.key in keys]
    for change in to_replace(connection, function_changes(connection, landing, with_optimum=False), rules):
        deleted.update(delete(connection, change.resting))
    if rules.replace and instances[0].function:
        for one in samples:
            same = {"problem": one.problem.key, "sample_size": len(one.y), "repeat": one.design.repeat}
            twin = where({name: [value] for name, value in (same | {"design": method, "seed": seed}).items()})
            features = f"sample_id IN (SELECT sample_id FROM samples WHERE {twin})"
            deleted.update(delete(connection, {"features": features, "samples": twin}))
    held = _held(connection, method, seed)  # another process may be doing the same work
    by_owner = defaultdict(list)
    for one in samples:
        problem, design = one.problem, one.design
        is_own = isinstance(problem.function, str)
        if is_own:
            draw = _Draw(method, len(one.y), problem.lower or (), problem.upper or (), design.repeat, seed)
            forget_parts(connection, _work_id(problem.key, draw))
            renewed.append(_renewed(problem.key, draw, whole=True))
        if (problem.key, one.instance, len(one.y), design.repeat) not in held:
            by_owner[f"{problem.suite}/{problem.function}" if is_own else problem.suite].append(one)
    for owner, new in by_owner.items():
        options, name = {"design": method, "seed": seed}, f"sample {owner} {method} seed {seed}"
        digest, problems = content_hash("sample", owner, options), [one.problem for one in new]
        extend_source(connection, Experiment(name, "sample", digest, problems, samples=new, options=options))
    renewal.note(connection, renewed)
    return deleted


def _parse_sizes(size: Sizes) -> list[Evaluations]:
    listed = parse_names(size) if isinstance(size, Iterable) else [size]  # type: ignore[arg-type]
    if not listed:
        raise KodkodError("--size names no size; give one such as 500 or 100d")
    return [Evaluations.parse(one) for one in listed]


@keeping_folder()
def sample(store: Store, instances: list[Instance], designs: Designs, rules: Rules, workers: Workers) -> pa.Table:
    sizes, method = _parse_sizes(designs.size), designs.method.lower()
    repeats, seed = whole_number(designs.repeats, "--repeats"), whole_number(designs.seed, "--seed", 0)
    check_count(len(instances) * len(sizes) * repeats, "samples")
    store.check_writable()
    held, function = set(), instances[0].function
    renewal = Renewal(store, instances, ["sample", list(map(str, sizes)), repeats, method, seed], rules, bool(function))
    rules = renewal.rules
    if store.exists:
        with store.write() as connection:
            changes = to_replace(connection, function_changes(connection, instances, with_optimum=False), rules)
            held = _held(connection, method, seed, " OR ".join(c.resting["samples"] for c in changes) or "false")

    def is_kept(instance: Instance, key: tuple[str, int], points: int, repeat: int) -> bool:
        return (*key, points, repeat) in held and (
            not function or renewal.keeps(_renewed(key[0], _draw_for(instance, method, points, repeat, seed), True))
        )

    plan: dict[_Draw, list[Instance]] = defaultdict(list)
    asked, added = Counter[tuple[str, int, int]](), Counter[tuple[str, int, int]]()
    for (name, dimension), members in itertools.groupby(instances, lambda i: (i.problem.suite, i.dimension)):
        group = [(instance, instance.key) for instance in members]
        for points in sorted({one.at(dimension) for one in sizes}):
            check_design(method, points, dimension)
            asked[name, dimension, points] += len(group) * repeats
            for repeat in range(1, repeats + 1):
                missing = [instance for instance, key in group if not is_kept(instance, key, points, repeat)]
                if missing:
                    plan[_draw_for(missing[0], method, points, repeat, seed)] += missing
                    added[name, dimension, points] += len(missing)

    def write(batch: list[Sample | _Begun]) -> None:
        report_deleted(land(handle_for(store, batch), partial(_store, instances, method, seed, renewal, batch)))

    begun = _begun(store, plan, renewal)
    items = _samples(plan, begun, replace(workers, users_code=bool(function)))
    called, whole = [function.objective] if function else [], asked.total() - added.total()
    try:
        with allowing_state(called), batches(write, most=20_000, wary=bool(function)) as keep:
            for item in items:
                whole += isinstance(item, Sample)
                keep(item)
    except KeyboardInterrupt:
        values = sum(int(part.known.sum()) for part in begun.values() if not part.known.all())
        further = f", and {values:,} values of the others" if values else ""
        report_interruption(f"{whole:,} of the {asked.total():,} samples are stored{further}")
        raise
    renewal.end()
    if not plan:
        log.info("The archive has all these samples already.")
    columns = ("suite", "dimension", "sample_size", "design", "samples", "added")
    rows = [(*cell, method, count, added[cell]) for cell, count in asked.items()]
    return pa.table(list(zip(*rows, strict=True)), names=columns)


@keeping_folder()
def draw_sample(function: Function, dimension: int, size: str | int, design: str, seed: int) -> Sample:
    """The sample of your function that `sample` would store, without an archive."""
    instance = Instance(function.problem(dimension), 1, function)
    draw = _draw_for(instance, design, Evaluations.parse(size).at(dimension), 1, seed)
    with allowing_state([function.objective]):
        (drawn,) = (item for item in _samples({draw: [instance]}, {}, Workers(1)) if isinstance(item, Sample))
    return drawn
