"""Running an analysis, so that it can be resumed and replayed.

An analysis may depend on nothing but its job's parameters, its seed and the inputs declared for it.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from .. import __version__
from ..archive.connection import state_of
from ..archive.inputs import Input, fingerprint
from ..archive.parts import Arrays, forget_parts, save_parts, saved_parts, unpacked
from ..archive.results import Outcome, Result, check_name, described, save, typed
from ..archive.scope import Scope
from ..archive.store import Store
from ..batching import batches
from ..progress import leaves_out, log
from ..schema.declaration import ResultTable
from ..schema.records import content_hash
from ..workers import Workers, in_order
from .data.losses import Losses, read_losses
from .data.measures import Measure
from .data.options import stored_measure
from .data.ranges import explain_ranges


@dataclass(frozen=True)
class Job:
    """`using` has the user's own measure, model or method, under the name that the parameters give it."""

    store: Store
    parameters: dict[str, Any]
    seed: int | None = None
    workers: Workers = field(default_factory=Workers)
    work_id: str | None = None  # without one, finished parts are not kept
    using: Mapping[str, Any] = field(default_factory=dict)
    known: Losses | None = None  # its losses, if they have been read already

    @property
    def scope(self) -> Scope:
        return Scope.stored(self.parameters)

    @property
    def measure(self) -> Measure:
        return stored_measure(self.parameters, self.using)

    def losses(self, *, per_instance: bool = False) -> Losses:
        return self.known or read_losses(self.store, self.scope, self.measure, per_instance=per_instance)

    def map(
        self, function: Callable[..., Arrays], tasks: Iterable[tuple[Any, ...]], total: int, stage: str
    ) -> Iterator[Arrays]:
        """Like `Workers.map`, but an interrupted analysis does not repeat the parts that it saved.

        `stage` labels the progress bar, and must differ between the calls of one analysis.
        """
        if (work_id := self.work_id) is None:
            yield from self.workers.map(function, tasks, total, stage)
            return
        saved = saved_parts(self.store, work_id, stage)

        def write(parts: list[tuple[int, Arrays]]) -> None:
            with self.store.write() as connection:
                save_parts(connection, work_id, stage, dict(parts))

        def parts(keep: Callable[[tuple[int, Arrays]], None]) -> Iterator[tuple[int, Arrays]]:
            rest = ((part, task) for part, task in enumerate(tasks) if part not in saved)
            yield from ((part, unpacked(blob)) for part, blob in saved.items())
            for finished in self.workers.finished(function, rest, total - len(saved), stage):
                keep(finished)
                yield finished

        with batches(write, at_end=False) as keep:
            yield from in_order(parts(keep))


@dataclass(frozen=True)
class Kind:
    """A kind of analysis, and every table that it may write."""

    name: str
    compute: Callable[[Job], Outcome]
    tables: tuple[ResultTable, ...]


def by_name(objects: Iterable[Any]) -> dict[str, Any]:
    """The user's own objects among these, for `Job.using`."""
    return {one.name: one for one in objects if not is_built_in(one)}


def is_built_in(thing: Any) -> bool:
    module = thing.__name__ if isinstance(thing, ModuleType) else type(thing).__module__
    is_ours = module.startswith("kodkod.") and not getattr(thing, "is_users", False)
    return thing is None or isinstance(thing, str) or is_ours


def run_analysis(
    store: Store,
    kind: Kind,
    parameters: dict[str, Any],
    inputs: list[Input],
    *,
    name: str | None = None,
    seed: int | None = None,
    workers: Workers | None = None,
    notes: Iterable[str] = (),
    using: Iterable[Any] = (),
    known: Losses | None = None,
) -> Result:
    """Compute an analysis and, unless the archive is read-only, store it as the next version of `name`.

    Remarks on data that is not an input belong in `notes`, which filtered exports drop, never in `parameters`.
    """
    name, own, storing = kind.name if name is None else name, by_name(using), store.is_writable
    parameters = json.loads(json.dumps(parameters, allow_nan=False))  # as a replay will see them
    with store.hold() as connection:
        check_name(store, name, kind.name)
        found = fingerprint(connection, inputs)
        known = known if known and known.state == state_of(store.file) else None
    # The user's objects may change under their names, so work with them starts afresh.
    work_id = content_hash(kind.name, parameters, seed, found, __version__) if storing and not own else None
    outcome = kind.compute(Job(store, parameters, seed, workers or Workers(), work_id, own, known))
    record = {"kind": kind.name, "name": name, "parameters": parameters, "seed": seed, "inputs": inputs}
    notes = [*notes, *explain_ranges(outcome.tables), *outcome.notes]
    for note in filter(leaves_out, notes):
        log.warning("%s", note, extra={"is_in_notes": True})
    analysis = described(outcome, input_fingerprint=found, notes=notes, **record)
    tables = {table: typed(rows, table) for table, rows in outcome.tables.items()}
    if storing:
        with store.write() as connection:
            analysis = save(connection, analysis, tables)
            if work_id:
                forget_parts(connection, work_id)
    return Result(analysis, store, {table.name: rows for table, rows in tables.items()})
