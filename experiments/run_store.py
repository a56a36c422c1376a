"""Storing the runs that kodkod makes or records, under the rules on duplicates."""

from __future__ import annotations

import dataclasses
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..archive.connection import Connection
from ..archive.edits import delete_where, sweep
from ..archive.filters import Evaluations
from ..archive.sources import extend_source
from ..archive.store import registered
from ..errors import KodkodError
from ..progress import listing, log
from ..schema.records import content_hash
from ..schema.runs import Points, build_runs
from ..schema.sql import literal, one_of, where
from ..schema.targets import FINAL_TARGET
from .landing import Experiment
from .problems import Function, Instance


class Trace(NamedTuple):
    """One run: its improvements as three arrays, and how it ended."""

    evaluations: np.ndarray
    values: np.ndarray
    errors: np.ndarray
    length: int
    budget: int | None
    seed: int | None
    status: str
    message: str | None


@dataclass(frozen=True, eq=False)
class Series:
    """The runs of one algorithm under one set of options, on any problems. It is one source."""

    format: str
    algorithm: str
    settings: dict[str, Any]
    options: dict[str, Any]
    digest: str

    @classmethod
    def of(
        cls,
        format: str,
        algorithm: str,
        settings: dict[str, Any],
        budget: Evaluations | None,
        target: float | None,
        seed: int | None,
        function: Function | None,
    ) -> Series:
        if not isinstance(algorithm, str) or not algorithm.strip():
            raise KodkodError(f"{algorithm!r} cannot name an algorithm")
        try:
            settings = json.loads(json.dumps(settings, allow_nan=False, default=lambda value: value.tolist()))
        except (AttributeError, TypeError, ValueError) as error:
            raise KodkodError(f"the settings of {algorithm} must be text, finite numbers and lists of them") from error
        options = {"budget": budget and str(budget), "target": target, "seed": seed}
        options["optimum"] = function.optimum if function else None
        options = {name: value for name, value in options.items() if value is not None}
        return cls(format, algorithm, settings, options, content_hash(format, algorithm, settings, options))

    @property
    def source_id(self) -> str:
        return self.digest[:16]

    @staticmethod
    def renamed(connection: Connection, series: Sequence[Series]) -> list[Series]:
        """The series under the names that `rename` has since given to their algorithms."""
        mine = one_of("source_id", (one.source_id for one in series))
        names = dict(connection.execute(f"SELECT source_id, algorithm FROM algorithms WHERE {mine}").fetchall())
        return [dataclasses.replace(one, algorithm=names.get(one.source_id, one.algorithm)) for one in series]


def check_target(target: float | None) -> float | None:
    if target is not None and not 0 <= target < math.inf:
        raise KodkodError(f"--target is the error at which a run stops, so it must be 0 or more, not {target}")
    return None if target is None else float(target)


def held_runs(connection: Connection, run_ids: Iterable[int]) -> dict[int, str]:
    """The status of each of these runs that the archive has."""
    with registered(connection, _ids=pa.table({"run_id": pa.array(run_ids, pa.int64())})):
        return dict(connection.execute("SELECT run_id, status FROM runs SEMI JOIN _ids USING (run_id)").fetchall())


def in_cells(series: Series, instances: Iterable[Instance]) -> str:
    """A condition for all runs of the algorithm on these instances' problems."""
    return where({"algorithm": [series.algorithm], "problem": {one.problem.key for one in instances}})


def refuse_clashes(connection: Connection, series: Series, instances: Iterable[Instance]) -> None:
    found = connection.execute(f"""
        SELECT DISTINCT problem, name FROM runs JOIN sources USING (source_id)
        WHERE {in_cells(series, instances)} AND source_id != {literal(series.source_id)}""").fetchall()
    if found:
        problems, sources = (listing(sorted(set(column)), 3) for column in zip(*found, strict=True))
        rename = " (--algorithms NAME=ALGORITHM)" if series.format == "run" else ""
        raise KodkodError(
            f"the archive already has runs of {series.algorithm} on {problems} under other settings, from: {sources}. "
            f"Use --append to add a further batch, --replace to put these in their place, or another name{rename}"
        )


def remove_runs(connection: Connection, condition: str) -> None:
    if connection.execute(f"SELECT 1 FROM runs WHERE {condition} LIMIT 1").fetchone():
        delete_where(connection, "runs", condition)
        sweep(connection)
        # These sources bring their runs again under the same ids, which must not count twice.
        connection.execute("""
            UPDATE sources SET records = (SELECT count(*) FROM runs WHERE runs.source_id = sources.source_id)
            WHERE format IN ('run', 'record')""")


def store_runs(
    connection: Connection, series: Series, runs: Sequence[tuple[int, Instance, Trace]], versions: Any = None
) -> None:
    """Add runs, each an id, an instance and a trace, inside the caller's transaction."""
    run_ids, instances, traces = zip(*runs, strict=True)
    problems = {one.problem.key: one.problem for one in instances}
    places = {key: place for place, key in enumerate(problems)}
    evaluations, values, errors, lengths, budgets, seeds, statuses, messages = zip(*traces, strict=True)
    run = np.repeat(np.arange(len(runs)), [len(part) for part in values])
    built = build_runs(
        list(problems.values()),
        [places[one.problem.key] for one in instances],
        algorithm=series.algorithm,
        resolution="improvements",
        points=Points(run, *map(np.concatenate, (evaluations, values, errors))),
        instance=[one.number for one in instances],
        evaluations=lengths,
        status=statuses,
        budget=budgets,
        seed=seeds,
        message=messages,
        run_id=run_ids,
    )
    name = " ".join([series.format, series.algorithm, *(f"{k} {v}" for k, v in series.options.items())])
    settings = {series.algorithm: series.settings | (versions or {})}
    source = Experiment(
        name, series.format, series.digest, list(problems.values()), built, settings=settings, options=series.options
    )
    extend_source(connection, source)
    for _, instance, trace in runs:
        if instance.function and (trace.errors[-1:] < -FINAL_TARGET).any():
            log.warning("%s reached %r, past its stated optimum.", instance.problem.key, float(trace.values[-1]))
            break
