"""`run`: make the optimiser runs that the archive lacks."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from ..archive.connection import Connection, registered
from ..archive.filters import parse_names
from ..archive.results import find_analyses
from ..archive.scope import portfolio_members
from ..archive.store import Store
from ..errors import KodkodError
from ..progress import listing, log
from ..schema.sql import literal, one_of
from ..schema.targets import FINAL_TARGET
from ..workers import Workers, batches
from .changes import delete, report_deleted
from .choosing import check_count
from .fingerprint import allowing_state
from .landing import Rules, land, whole_number, workers_for
from .optimizers import Algorithms, Optimizer, resolve_optimizers
from .plans import Effort, Planned, plan_runs
from .problems import Instance
from .recorder import Trace, check_target
from .series import Made, Series, check_series, doomed_runs, make_room, storable, store_runs
from .trial import make_run


class _Held(NamedTuple):
    run_id: int
    status: str


def _held(
    connection: Connection, series: Series, instances: Sequence[Instance], doomed: str = "false"
) -> dict[tuple[str, int, int], _Held]:
    problems = one_of("problem", {instance.problem.key for instance in instances})
    rows = connection.execute(f"""
        SELECT problem, instance, seed, run_id, status FROM runs
        WHERE {series.own} AND {problems} AND NOT ({doomed})""")
    return {(key, number, seed): _Held(run_id, status) for key, number, seed, run_id, status in rows.fetchall()}


class _Landing:
    """Decides which runs to make, and stores them in batches. The series in `redone` are made again in full."""

    def __init__(self, store: Store, plan: list[Planned], rules: Rules, redone: set[Series]) -> None:
        self.store, self.plan, self.rules, self.redone = store, plan, rules, redone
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
                held = {} if series in self.redone else _held(connection, series, instances, doomed)
                done[series] = {key for key, run in held.items() if run.status == "finished"}
                lacking = (p.instance for p in self.plan if p.series is series and p.key not in done[series])
                series.check_room(connection, lacking, self.rules, doomed)
                if self.rules.replace:  # runs that are there already replace their rivals at once
                    keys = {(problem, number) for problem, number, _ in done[series]}
                    kept = [instance for instance in instances if instance.key in keys]
                    self.deleted.update(delete(connection, {"runs": series.rivals(kept)}))
        return [planned for planned in self.plan if planned.key not in done[planned.series]]

    def write(self, batch: list[tuple[Planned, Trace]]) -> None:
        added, self.waiting, deleted = land(self.store, partial(self._store, [*self.waiting, *batch]))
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
            has_room = {run.instance.key for run in allowed}
            waiting += [(planned, trace) for planned, trace in own if planned.instance.key not in has_room]
            if new := self._in_place_of_twins(connection, series, allowed, deleted):
                source = series.source(connection, new)
                store_runs(connection, source, new)
                added += source.runs.table["run_id"].to_pylist() if source.runs else []
        return added, waiting, deleted

    def _delete_earlier(self, connection: Connection, series: Series, made: list[Made]) -> dict[str, int]:
        """Delete its runs from before this command, wherever a new one has finished."""
        finished = [run.instance for run in made if run.trace.status == "finished"]
        keys, held = {instance.key for instance in finished}, _held(connection, series, finished)
        earlier = {run.run_id for key, run in held.items() if key[:2] in keys} - self.added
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
            elif run.trace.status == "finished" and twin.status != "finished":
                new.append(run)
                twins.append(twin.run_id)
        if twins:
            deleted.update(delete(connection, {"runs": one_of("run_id", twins)}))
        return new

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


def _report_crashes(crashes: dict[str, list[str]], planned: int) -> None:
    """Refuses if nothing else came of the command."""
    reports = [
        f"{name} crashed in {len(found):,} of its runs, first here:\n{found[0]}" for name, found in crashes.items()
    ]
    if sum(map(len, crashes.values())) == planned:
        raise KodkodError("\n".join(["every run crashed, so none took the place of a result.", *reports]))
    for report in reports:
        log.warning("%s", report)
    if reports:
        log.warning("The same command tries the crashed runs again.")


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
    # A fingerprint cannot see the files and programs that a user's code calls on.
    users = {series for series, optimizer in optimizers.items() if function or optimizer.is_users}
    landing = _Landing(store, plan, rules, users if rules.replace else set())
    missing = landing.missing()
    tasks = ((p, (optimizers[p.series], p.instance, p.budget, target, p.seed)) for p in missing)
    traces = workers_for(workers, user_code=bool(users)).finished(make_run, tasks, len(missing), "Running")
    called = [*(optimizer.own_code for optimizer in optimizers.values()), function and function.objective]
    crashes: dict[str, list[str]] = {}
    try:
        with allowing_state(filter(None, called)), batches(landing.write, most=20_000) as keep:
            for planned, trace in traces:
                if trace.traceback:
                    crashes.setdefault(planned.series.algorithm, []).append(trace.traceback)
                keep((planned, trace))
    finally:
        report_deleted(landing.deleted)
    _report_crashes(crashes, len(landing.plan))
    if not missing:
        log.info("The archive has all these runs already.")
    return landing.summary(FINAL_TARGET if target is None else target)
