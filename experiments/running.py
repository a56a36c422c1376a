"""`run`: make the optimiser runs that the archive lacks."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from ..archive.connection import Connection, registered
from ..archive.filters import parse_names
from ..archive.results import find_analyses
from ..archive.scope import portfolio_members
from ..archive.store import Store
from ..batching import batches
from ..errors import KodkodError
from ..progress import listing, log
from ..schema.sql import literal, one_of
from ..schema.targets import FINAL_TARGET
from ..workers import Workers
from .changes import delete, report_deleted
from .choosing import check_count
from .closing import report_best, report_broken, report_cut
from .fingerprint import allowing_state
from .landing import HURRIED_SECONDS, Rules, handle_for, land, report_interruption, whole_number
from .making import make_runs
from .optimizers import Algorithms, Optimizer, resolve_optimizers
from .plans import Effort, Planned, plan_runs
from .problems import Instance
from .recorder import Trace, check_target
from .renewal import Renewal
from .series import Made, Series, check_series, doomed_runs, make_room, storable, store_runs
from .user_code import keeping_folder


class _Held(NamedTuple):
    run_id: int
    status: str
    length: int

    def yields_to(self, trace: Trace) -> bool:
        """Whether the same run, made again, tells more: it has ended better, or was interrupted later."""
        if self.status == trace.status == "unfinished":
            return trace.length > self.length
        return trace.status != self.status and (trace.status == "finished" or self.status == "unfinished")


def _held(
    connection: Connection, series: Series, instances: Sequence[Instance], doomed: str = "false"
) -> dict[tuple[str, int, int], _Held]:
    problems = one_of("problem", {instance.problem.key for instance in instances})
    rows = connection.execute(f"""
        SELECT problem, instance, seed, run_id, status, evaluations FROM runs
        WHERE {series.own} AND {problems} AND NOT ({doomed})""")
    return {(key, number, seed): _Held(*run) for key, number, seed, *run in rows.fetchall()}


class _Landing:
    """Decides which runs to make, and stores them in batches. The series in `redone` are made again in full."""

    def __init__(self, store: Store, plan: list[Planned], renewal: Renewal, redone: set[Series]) -> None:
        self.store, self.plan, self.renewal, self.rules, self.redone = store, plan, renewal, renewal.rules, redone
        self.instances: dict[Series, list[Instance]] = {}
        for (series, _), instance in {(p.series, p.instance.key): p.instance for p in plan}.items():
            self.instances.setdefault(series, []).append(instance)
        self.waiting: list[tuple[Planned, Trace]] = []  # crashes that would have displaced results
        self.added: set[int] = set()
        self.deleted = Counter[str]()

    def missing(self) -> list[Planned]:
        """Refuses now what would be refused when the first batch lands."""
        self.store.check_writable()
        if not self.store.exists:
            return self.plan
        done: dict[Series, set[tuple[str, int, int]]] = {}
        with self.store.write() as connection:
            for series, instances in self.instances.items():
                doomed = doomed_runs(check_series(connection, series, instances, self.rules))
                held = _held(connection, series, instances, doomed)
                if series in self.redone:
                    held = {key: run for key, run in held.items() if self.renewal.keeps(run.run_id)}
                done[series] = {key for key, run in held.items() if run.status == "finished"}
                lacking = (p.instance for p in self.plan if p.series is series and p.key not in done[series])
                series.check_room(connection, lacking, self.rules, doomed)
                if self.rules.replace:  # runs that are there already replace their rivals at once
                    keys = {(problem, number) for problem, number, _ in done[series]}
                    kept = [instance for instance in instances if instance.key in keys]
                    self.deleted.update(delete(connection, {"runs": series.rivals(kept)}))
        return [planned for planned in self.plan if planned.key not in done[planned.series]]

    def write(self, batch: list[tuple[Planned, Trace]]) -> None:
        store = handle_for(self.store, batch)
        added, self.waiting, deleted = land(store, partial(self._store, [*self.waiting, *batch]))
        self.added.update(added)
        self.deleted.update(deleted)

    def _store(
        self, batch: list[tuple[Planned, Trace]], connection: Connection
    ) -> tuple[list[int], list[tuple[Planned, Trace]], Counter[str]]:
        added: list[int] = []
        waiting, deleted = [], Counter[str]()
        for series in dict.fromkeys(planned.series for planned, _ in batch):
            own = [(planned, trace) for planned, trace in batch if planned.series is series]
            made = [
                Made(p.instance, trace, [p.seed, series.code, series.values, p.instance.problem.function_code])
                for p, trace in own
            ]
            allowed = make_room(connection, series, made, self.rules, deleted)
            if series in self.redone:
                deleted.update(self._delete_earlier(connection, series, allowed))
            if new := self._in_place_of_twins(connection, series, allowed, deleted):
                source = series.source(connection, new)
                store_runs(connection, source, new)
                added += source.runs.table["run_id"].to_pylist() if source.runs else []
            if self.rules.replace:
                stored = {id(run.trace) for run in new}
                waiting += [(p, trace) for p, trace in own if trace.status != "finished" and id(trace) not in stored]
        self.renewal.note(connection, added)
        return added, waiting, deleted

    def _delete_earlier(self, connection: Connection, series: Series, made: list[Made]) -> dict[str, int]:
        """Delete its runs from before this command, wherever a new one has finished."""
        finished = [run.instance for run in made if run.trace.status == "finished"]
        keys, held = {instance.key for instance in finished}, _held(connection, series, finished)
        earlier = {run.run_id for key, run in held.items() if key[:2] in keys} - self.added - self.renewal.earlier
        return delete(connection, {"runs": one_of("run_id", earlier)})

    def _in_place_of_twins(
        self, connection: Connection, series: Series, made: list[Made], deleted: Counter[str]
    ) -> list[Made]:
        """The runs to store. The same run may be there as a crash, or from another process."""
        held, new, twins = _held(connection, series, [run.instance for run in made]), [], []
        for run in made:
            twin = held.get((*run.instance.key, int(run.trace.seed or 0)))
            if twin is None:
                new.append(run)
            elif twin.yields_to(run.trace):
                new.append(run)
                twins.append(twin.run_id)
        if twins:
            deleted.update(delete(connection, {"runs": one_of("run_id", twins)}))
        return new

    def has_added(self, store: Store, planned: Planned) -> bool:
        with store.hold() as connection:
            run = _held(connection, planned.series, [planned.instance]).get(planned.key)
        return run is not None and run.run_id in self.added

    def summary(self, target: float) -> pa.Table:
        with self.store.hold() as connection:
            held = {series: _held(connection, series, instances) for series, instances in self.instances.items()}
            ids = [run.run_id for planned in self.plan if (run := held[planned.series].get(planned.key))]
            asked = pa.table(
                {"run_id": pa.array(ids, pa.int64()), "added": pa.array([n in self.added for n in ids], pa.bool_())}
            )
            with registered(connection, _asked=asked):
                return self.store.arrow(f"""
                    SELECT algorithm, count(*) AS runs, count(*) FILTER (added) AS added,
                        count(*) FILTER (status = 'failed') AS failed,
                        sum((best_error <= {literal(target)})::INTEGER)::BIGINT AS successes,
                        sum(evaluations)::BIGINT AS evaluations
                    FROM runs JOIN _asked USING (run_id) GROUP BY algorithm ORDER BY algorithm""")


def _with_portfolios(store: Store, algorithms: Algorithms) -> Algorithms:
    """Stored portfolios give way to their members, unless one would make us import what the archive names."""
    if not isinstance(algorithms, str) or not store.exists:
        return algorithms
    expanded = []
    with store.hold():
        for name in parse_names(algorithms) or []:
            members = portfolio_members(store, name)
            if unsafe := [member for member in members if not re.fullmatch(r"(scipy:|minion:)?[^:=]+", member)]:
                raise KodkodError(
                    f"the portfolio {name} names code to import ({listing(unsafe)}); list its members yourself"
                )
            expanded += members or [name]
    return expanded


def selector_names(store: Store) -> set[str]:
    """Whatever names a stored selector, with its version or without."""
    return {name for found in find_analyses(store, kind="selector") for name in (found.name, found.label)}


def _make(
    landing: _Landing,
    instances: list[Instance],
    missing: list[Planned],
    optimizers: Mapping[Series, Optimizer],
    workers: Workers,
) -> list[tuple[Planned, Trace]]:
    """Make and store the runs. Returns those that crashed or were killed."""
    broken, cut, finished = [], None, len(landing.plan) - len(missing)
    try:
        with (
            batches(landing.write, most=20_000, wary=workers.users_code) as keep,
            closing(make_runs(missing, optimizers, workers)) as runs,
        ):
            try:
                for planned, trace in runs:
                    if trace.traceback:
                        broken.append((planned, trace))
                    elif trace.status == "unfinished":
                        cut = (planned, trace) if len(trace.values) else None
                        raise KeyboardInterrupt
                    finished += trace.status == "finished"
                    keep((planned, trace))
            finally:
                if cut:  # while the interruption is under way, so that the write does not wait long for a lock
                    keep(cut)
    except KeyboardInterrupt:
        with suppress(KodkodError):  # another program may hold the archive
            hurried = Store(landing.store, HURRIED_SECONDS)
            if cut:
                report_cut(*cut, is_stored=landing.has_added(hurried, cut[0]))
            report_best(hurried, instances)
        report_interruption(f"{finished:,} of the {len(landing.plan):,} runs are finished and stored")
        raise
    return broken


@keeping_folder()
def run(
    store: Store,
    instances: list[Instance],
    algorithms: Algorithms,
    settings: Mapping[str, Any] | None,
    effort: Effort,
    rules: Rules,
    workers: Workers,
    stored: Callable[[str], Optimizer | None] = lambda name: None,
) -> pa.Table:
    allowances, share = [effort.on(instance) for instance in instances], effort.share
    target, seed = check_target(effort.target), whole_number(effort.seed, "--seed", 0)
    if effort.part is not None and rules.replace:
        raise KodkodError("give --part or --replace, not both: one part would delete the runs of another")
    function = instances[0].function
    optimum = function.optimum if function else None
    named, optimizers = resolve_optimizers(_with_portfolios(store, algorithms), settings, stored), {}
    for name, one in named.items():
        described, (mark, values) = storable(one.settings, name), one.fingerprint
        for budget in dict.fromkeys(allowance.budget for allowance in allowances):
            code = {"optimizer": mark}
            optimizers[Series("run", name, described, code, budget, target, seed, optimum, one.versions, values)] = one
    check_count(len(named) * sum(allowance.runs for allowance in allowances), "runs")
    plan = [p for pair in zip(instances, allowances, strict=True) for p in plan_runs(list(optimizers), *pair)][share]
    if not plan:
        raise KodkodError(f"the part {effort.part} is empty, as there are fewer runs than parts")
    users = {series for series, optimizer in optimizers.items() if function or optimizer.is_users}
    described_series = [(s.algorithm, s.settings, s.options, s.code, s.values) for s in optimizers]
    command = ["run", sorted(described_series, key=lambda one: one[0]), effort.runs, effort.protocol, effort.part]
    renewal = Renewal(store, instances, command, rules, bool(users))
    landing = _Landing(store, plan, renewal, users if renewal.is_on else set())
    missing = landing.missing()
    called = [*(optimizer.own_code for optimizer in optimizers.values()), function and function.objective]
    try:
        with allowing_state(filter(None, called)):
            broken = _make(landing, instances, missing, optimizers, replace(workers, users_code=bool(users)))
    finally:
        report_deleted(landing.deleted)
    renewal.end()
    report_best(store, instances)
    report_broken(broken, len(plan), "The same command" + (" without --replace" if renewal.is_on else ""))
    if not missing:
        log.info("The archive has all these runs already.")
    return landing.summary(FINAL_TARGET if target is None else target)
