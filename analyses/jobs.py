"""Running an analysis, so that it can be resumed and replayed.

A kind of analysis is a module with `compute(job) -> Outcome`, entered in its package's KINDS. It may depend
on nothing but the job's parameters, its seed and the inputs declared for it.
"""

import io
import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from .. import __version__
from ..archive.inputs import Input, fingerprint
from ..archive.results import Outcome, Result, check_name, save
from ..archive.store import Store, insert
from ..errors import KodkodError
from ..schema.records import content_hash
from ..workers import Workers, batches

Arrays = dict[str, np.ndarray]
_FAMILIES = ("performance", "selectors", "suites")


@dataclass(frozen=True)
class Job:
    store: Store
    parameters: dict[str, Any]
    seed: int | None = None
    workers: Workers = field(default_factory=Workers)
    work_id: str | None = None  # without one, finished parts are not kept

    def map(
        self, function: Callable[..., Arrays], tasks: Iterable[tuple[Any, ...]], total: int, stage: str
    ) -> Iterator[Arrays]:
        """Like `Workers.map`, but an interrupted analysis resumes after the last part it saved.

        `stage` labels the progress bar, and must differ between the calls of one analysis.
        """
        if self.work_id is None:
            yield from self.workers.map(function, tasks, total, stage)
            return
        saved = self.store.values(
            "SELECT any_value(arrays) FROM partial_results WHERE work_id = ? AND stage = ? GROUP BY part ORDER BY part",
            [self.work_id, stage],
        )
        for blob in saved:
            yield dict(np.load(io.BytesIO(blob), allow_pickle=False))

        def write(parts: list[tuple[int, Arrays]]) -> None:
            rows = [{"work_id": self.work_id, "stage": stage, "part": n, "arrays": _pack(a)} for n, a in parts]
            with self.store.write() as connection:
                insert(connection, "partial_results", pa.Table.from_pylist(rows))

        rest = self.workers.map(function, itertools.islice(tasks, len(saved), None), total - len(saved), stage)
        with batches(write, at_end=False) as keep:
            for part, arrays in enumerate(rest, len(saved)):
                keep((part, arrays))
                yield arrays


def _pack(arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def compute(kind: str, job: Job) -> Outcome:
    # The archive only picks from this table: no name that it holds is ever imported.
    for family in _FAMILIES:
        package = import_module(f".{family}", __package__)
        if module := getattr(package, "KINDS", {}).get(kind):
            outcome: Outcome = import_module(module, package.__name__).compute(job)
            return outcome
    raise KodkodError(f"this release of kodkod has no analysis of kind {kind}")


def run_analysis(
    store: Store,
    kind: str,
    parameters: dict[str, Any],
    inputs: list[Input],
    *,
    name: str | None = None,
    seed: int | None = None,
    workers: Workers | None = None,
    notes: Iterable[str] = (),
) -> Result:
    """Compute an analysis and store it as the next version of `name`, which defaults to the kind.

    Remarks on data that is not an input belong in `notes`, which filtered exports drop, never in `parameters`.
    """
    name = kind if name is None else name
    parameters = json.loads(json.dumps(parameters, allow_nan=False))  # as a replay will see them
    with store.hold() as connection:
        check_name(store, name, kind)
        found = fingerprint(connection, inputs)
    work_id = content_hash(kind, parameters, seed, found, __version__)
    outcome = compute(kind, Job(store, parameters, seed, workers or Workers(), work_id))
    outcome = replace(outcome, notes=[*notes, *outcome.notes])
    with store.write() as connection:
        record = {"kind": kind, "parameters": parameters, "seed": seed, "inputs": inputs}
        analysis = save(connection, outcome, name=name, input_fingerprint=found, **record)
        connection.execute("DELETE FROM partial_results WHERE work_id = ?", [work_id])
    return Result(analysis, store)
