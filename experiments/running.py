"""`run`: make the optimiser runs that the archive lacks."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa

from ..archive.connection import Connection
from ..archive.filters import Evaluations, Names, Numbers, parse_names, portfolio_members
from ..archive.rows import run_id_from
from ..archive.sources import Overlap, overlap_rule
from ..archive.store import Store, registered
from ..errors import KodkodError
from ..progress import listing, log
from ..schema.records import content_hash
from ..schema.sql import literal, one_of
from ..schema.targets import FINAL_TARGET
from ..workers import batches
from .landing import check_problems, dimensions_for, whole_number
from .optimizers import Algorithms, Optimizer, resolve_optimizers
from .problems import Function, Instance, check_count, choose_instances, workers_for
from .run_store import (
    Series,
    Trace,
    check_target,
    held_runs,
    in_cells,
    refuse_clashes,
    remove_runs,
    store_runs,
)
from .selection import selected_instances
from .trial import make_run


class _Planned(NamedTuple):
    run_id: int
    series: Series
    instance: Instance


def _plan(series: Iterable[Series], instances: list[Instance], budget: Evaluations, runs: int) -> list[_Planned]:
    """Every run asked for. Its id, and so its seed, follows from what it is and from nothing else."""
    plan = []
    for instance in instances:
        for one in series:
            options = one.options | {"budget": budget.at(instance.dimension)}
            cell = content_hash(one.algorithm, one.settings, options, instance.key)
            plan += [_Planned(run_id_from(content_hash(cell, n)), one, instance) for n in range(1, runs + 1)]
    return plan


class _Landing:
    """Decides which runs to make, and stores them in batches."""

    def __init__(self, store: Store, optimizers: dict[Series, Optimizer], plan: list[_Planned], rule: Overlap) -> None:
        self.store, self.optimizers, self.plan, self.rule = store, optimizers, plan, rule
        self.instances = list({id(planned.instance): planned.instance for planned in plan}.values())
        self.to_replace: list[str] = []  # conditions; they wait for the first batch, so that a refusal loses nothing
        self.added: list[int] = []

    def _named(self, connection: Connection) -> dict[Series, Series]:
        return dict(zip(self.optimizers, Series.renamed(connection, list(self.optimizers)), strict=True))

    def missing(self) -> list[_Planned]:
        if not self.store.path.exists():
            return self.plan
        missing: set[int] = set()
        with self.store.hold() as connection:
            held = held_runs(connection, (planned.run_id for planned in self.plan))
            for series, named in self._named(connection).items():
                if named.algorithm != series.algorithm:
                    log.info("The runs of %s go under its new name, %s.", series.algorithm, named.algorithm)
                asked = [planned for planned in self.plan if planned.series is series]
                kept = self._kept(named, self.optimizers[series], asked, held)
                new = [planned for planned in asked if planned.run_id not in kept]
                if self.rule == "refuse":
                    refuse_clashes(connection, named, (planned.instance for planned in new))
                missing.update(planned.run_id for planned in new)
        return [planned for planned in self.plan if planned.run_id in missing]

    def _kept(self, series: Series, optimizer: Optimizer, asked: list[_Planned], held: dict[int, str]) -> set[int]:
        """The stored runs that need not be made again. What they leave to replace is noted."""
        stored = {planned.run_id for planned in asked} & held.keys()
        if self.rule != "replace":
            return stored
        cells = in_cells(series, self.instances)
        if optimizer.is_users or self.instances[0].function:  # the code behind the name may have changed
            self.to_replace.append(cells)
            return set()
        failed = {run_id for run_id in stored if held[run_id] == "failed"}
        others = f"source_id != {literal(series.source_id)} AND NOT {one_of('run_id', stored)}"
        self.to_replace.append(f"{cells} AND ({others} OR {one_of('run_id', failed)})")
        return stored - failed

    def write(self, batch: list[tuple[_Planned, Trace]]) -> None:
        with self.store.write(creating=True) as connection:
            for condition in self.to_replace:
                remove_runs(connection, condition)
            held = held_runs(connection, (planned.run_id for planned, _ in batch))  # by another process, meanwhile
            new = defaultdict(list)
            for (run_id, series, instance), trace in batch:
                if run_id not in held:
                    new[series].append((run_id, instance, trace))
            named = self._named(connection)
            for series, runs in new.items():
                if self.rule == "refuse":
                    refuse_clashes(connection, named[series], (instance for _, instance, _ in runs))
                store_runs(connection, named[series], runs, self.optimizers[series].versions)
        self.to_replace = []
        self.added += [run[0] for runs in new.values() for run in runs]

    def summary(self, target: float) -> pa.Table:
        added = set(self.added)
        ids = [planned.run_id for planned in self.plan]
        asked = pa.table({"run_id": ids, "added": [run_id in added for run_id in ids]})
        with self.store.hold() as connection, registered(connection, _asked=asked):
            failures = self.store.rows("""
                SELECT algorithm, count(*), mode(message ORDER BY message) FROM runs SEMI JOIN _asked USING (run_id)
                WHERE status = 'failed' GROUP BY ALL ORDER BY 1""")
            for algorithm, count, message in failures:
                log.warning("%s failed in %d runs, which --replace makes again: %s", algorithm, count, message)
            return self.store.arrow(f"""
                SELECT algorithm, count(*) AS runs, count(*) FILTER (added) AS added,
                    count(*) FILTER (status = 'failed') AS failed,
                    sum((best_error <= {literal(target)})::INTEGER)::BIGINT AS successes,
                    sum(evaluations)::BIGINT AS evaluations
                FROM runs JOIN _asked USING (run_id) GROUP BY algorithm ORDER BY algorithm""")


def _with_portfolios(store: Store, algorithms: Algorithms) -> Algorithms:
    """Stored portfolios give way to their members, unless one would make us import what the archive names."""
    if not isinstance(algorithms, str) or not store.path.exists():
        return algorithms
    expanded = []
    with store.hold():
        for name in parse_names(algorithms) or []:
            members = portfolio_members(store, name)
            if unsafe := [member for member in members if not re.fullmatch(r"(scipy:)?[^:=]+", member)]:
                raise KodkodError(
                    f"the portfolio {name} names code to import ({listing(unsafe)}); list its members yourself"
                )
            expanded += members or [name]
    return expanded


def run(
    store: Store,
    suite: Names | Function = None,
    *,
    algorithms: Algorithms,
    function: Function | str | None = None,
    functions: Numbers = None,
    dimensions: Numbers = None,
    instances: Numbers = None,
    selection: str | None = None,
    budget: int | str = "1000d",
    target: float | None = FINAL_TARGET,
    runs: int = 1,
    seed: int = 0,
    append: bool = False,
    replace: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> pa.Table:
    """Run optimisers on a suite, a stored `selection` or your own `Function`, recording every improvement.

    `algorithms` holds Nevergrad's names (`CMA`), SciPy's (`scipy:Nelder-Mead`), configured Nevergrad
    optimisers or your own: a callable, or `module:name`, that minimises the `Recorder` it is given. A mapping,
    or `NAME=ALGORITHM`, chooses the stored names. A run ends when its `budget` is spent or its error is at
    most `target`. If the optimiser raises, the run is stored as failed.

    Only runs that the archive lacks are made, so an interrupted call resumes. Where an algorithm has runs on a
    problem under other settings, new ones are refused unless you `append` them or let them `replace` those.

    Returns one row per algorithm: `runs`, `added`, `failed`, `successes` and `evaluations`.
    """
    rule, allowed, target = overlap_rule(append, replace), Evaluations.parse(budget), check_target(target)
    runs, seed = whole_number(runs, "--runs"), whole_number(seed, "--seed", 0)
    if selection is None:
        dimensions = dimensions_for(store, suite, function, dimensions)
        chosen = choose_instances(suite, function, functions, dimensions, instances)
    elif function is not None or callable(suite):
        raise KodkodError("give --selection or your own --function, not both")
    else:
        chosen = selected_instances(store, selection, suite, functions, dimensions, instances)
    own = chosen[0].function
    optimizers = {
        Series.of("run", name, optimizer.settings, allowed, target, seed, own): optimizer
        for name, optimizer in resolve_optimizers(_with_portfolios(store, algorithms)).items()
    }
    check_count(len(chosen) * len(optimizers) * runs, "runs")
    user_code = own is not None or any(optimizer.is_users for optimizer in optimizers.values())
    workers = workers_for(jobs, scheduler, user_code=user_code)
    check_problems(store, {instance.problem for instance in chosen})

    landing = _Landing(store, optimizers, _plan(optimizers, chosen, allowed, runs), rule)
    missing = landing.missing()
    tasks = (
        (optimizers[series], instance, allowed.at(instance.dimension), target, run_id % 2**32)
        for run_id, series, instance in missing
    )
    with batches(landing.write, most=20_000) as keep:
        for trace, planned in zip(workers.map(make_run, tasks, len(missing), "Running"), missing, strict=True):
            keep((planned, trace))
    if landing.to_replace:
        landing.write([])
    if not missing:
        again = " If your code has changed, --replace makes them again." if user_code else ""
        log.info("The archive has all these runs already.%s", again)
    return landing.summary(FINAL_TARGET if target is None else target)
