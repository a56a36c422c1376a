"""`record`: storing a run from the user's own loop."""

import uuid
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from ..archive.connection import Connection
from ..archive.store import Store
from ..errors import KodkodError
from ..interrupts import interruptible
from ..schema.evaluations import Evaluations
from ..schema.sql import where
from ..schema.suites import SUITES, suite_named
from .changes import delete, report_deleted
from .choosing import choose_instances
from .fingerprint import allowing_state
from .landing import Rules, land, whole_number
from .problems import Function, Instance
from .recorder import Recorder, Trace, check_target
from .series import Made, Series, check_series, doomed_runs, make_room, storable, store_runs


class Loop(NamedTuple):
    """What the user says of a loop, and its fingerprints."""

    algorithm: str
    settings: Mapping[str, Any]
    code: dict[str, str]
    budget: str | int | None
    target: float | None
    seed: int | None


def one_instance(
    store: Store, suite: str | Function | None, function: int | Function | None, dimension: int | None, instance: int
) -> Instance:
    own, number = (function, None) if callable(function) else (None, function)
    is_fixed = isinstance(suite, str) and (known := SUITES.get(suite_named(suite))) and known.dimensions
    if (dimension is None and not (own or callable(suite) or is_fixed)) or not (function or callable(suite)):
        raise KodkodError('record needs one problem: "bbob", function=8, dimension=10, or a kodkod.Function')
    chosen, *more = choose_instances(store, suite, own, number, dimension, instance)
    if more:
        raise KodkodError("record takes one problem at a time; `run` takes many")
    return chosen


def _made(instance: Instance, trace: Trace) -> Made:
    # Without a seed, nothing says that two equal runs are one: deterministic algorithms repeat themselves.
    content = [trace.evaluations.tolist(), trace.values.tolist(), trace.length, trace.status]
    return Made(instance, trace, uuid.uuid4().hex if trace.seed is None else [trace.seed, content])


def _store(series: Series, run: Made, rules: Rules, connection: Connection) -> Counter[str]:
    """Returns how much it deleted."""
    deleted = Counter[str]()
    if not make_room(connection, series, [run], rules, deleted):
        return deleted
    source, (key, number) = series.source(connection, [run]), run.instance.key
    assert source.runs is not None
    (new,) = source.runs.table.select(["run_id", "digest"]).to_pylist()
    same_seed = f"{series.own} AND {where({'problem': [key], 'instance': [number], 'seed': [run.trace.seed]})}"
    twins = same_seed if run.trace.seed is not None else f"run_id = {new['run_id']}"
    held = connection.execute(f"SELECT status, digest FROM runs JOIN run_index USING (run_id) WHERE {twins}").fetchall()
    has_finished = any(status == "finished" for status, _ in held)
    if (run.trace.status, new["digest"]) in held or (has_finished and run.trace.status != "finished"):
        return deleted  # a repetition that broke off must not count against the finished run
    if has_finished and rules == Rules():
        raise KodkodError(
            f"the archive has another run of {series.algorithm} on {key} with the seed {run.trace.seed}, "
            "so the code has changed or does not follow the seed. Use another name, --replace to put this run in its "
            "place, or --same-code to keep both"
        )
    if held:
        deleted.update(delete(connection, {"runs": twins if rules.replace else f"{twins} AND status != 'finished'"}))
    store_runs(connection, source, [run])
    return deleted


@contextmanager
def record(store: Store, loop: Loop, instance: Instance, rules: Rules) -> Iterator[Recorder]:
    seed = None if loop.seed is None else whole_number(loop.seed, "seed", 0, 2**63 - 1)
    budget, target = None if loop.budget is None else Evaluations.parse(loop.budget), check_target(loop.target)
    settings, optimum = (
        storable(dict(loop.settings), loop.algorithm),
        instance.function.optimum if instance.function else None,
    )
    series = Series("record", loop.algorithm, settings, loop.code, budget, target, None, optimum)
    store = store.briefly()
    store.check_writable()
    if store.exists:  # refuse before the loop what would be refused after it
        with store.write() if rules.same_code else store.hold() as connection:
            changes = check_series(connection, series, [instance], rules)
            series.check_room(connection, [instance], rules, doomed_runs(changes))
    error = None
    with interruptible(), allowing_state([instance.function.objective] if instance.function else []):
        recorder = Recorder(instance, budget=loop.budget, target=target, seed=seed)
        try:
            with recorder:
                yield recorder
        except BaseException as raised:
            error = raised
            raise
        finally:
            if recorder.evaluations:
                report_deleted(land(store, partial(_store, series, _made(instance, recorder.trace(error)), rules)))
