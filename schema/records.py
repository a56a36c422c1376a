"""What loaders and experiments hand to the archive."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

CONSTANTS = "constant columns"  # among an algorithm's settings: those of its table that were given no role


def content_hash(*parts: Any) -> str:
    """SHA-256 of values that JSON can hold, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Problem:
    """A function in one dimension. `function` is its number where the suite has numbers, else its name."""

    suite: str
    function: int | str
    dimension: int | None
    variant: str | None = None
    name: str | None = None
    direction: Literal["min", "max"] = "min"
    lower: tuple[float, ...] | None = None
    upper: tuple[float, ...] | None = None
    descriptors: str | None = None  # JSON
    function_code: str | None = None

    @property
    def key(self) -> str:
        parts = (self.suite.lower(), self.function, self.variant, self.dimension or "?")
        return "/".join(str(part) for part in parts if part is not None)


class Note(NamedTuple):
    """A row of `ingest_log`. Notes of one `kind` are summed up in one line on screen."""

    kind: str
    message: str
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Design:
    """Sample points, one per row, in the problem's own coordinates."""

    x: np.ndarray
    lower: tuple[float, ...] | None = None
    upper: tuple[float, ...] | None = None
    method: str = "imported"
    repeat: int = 1
    seed: int | None = None


@dataclass(frozen=True)
class Sample:
    """One instance's objective values on a design. Samples that share a design share the object."""

    problem: Problem
    instance: int | None
    design: Design
    y: np.ndarray


@dataclass(frozen=True)
class Runs:
    """Runs ready to store. The column `run` of the other tables is a row number of `table`."""

    table: pa.Table
    trajectories: pa.Table
    recorded_hits: pa.Table
    checkpoints: pa.Table  # evaluation counts, under the first run of each algorithm and problem

    def __reduce__(self) -> tuple[Any, ...]:
        """Between processes, small tables travel ten times as fast in Arrow's own format."""
        return _runs_from, tuple(map(_stream_of, vars(self).values()))


def _stream_of(table: pa.Table) -> bytes:
    import pyarrow as pa

    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def _runs_from(*streams: bytes) -> Runs:
    import pyarrow as pa

    return Runs(*(pa.ipc.open_stream(stream).read_all() for stream in streams))


@dataclass
class Source:
    """One data set, competition entry or experiment: it lands whole or not at all.

    `digest` is the hash of its content, and `problems` lists each problem that its rows name by key.
    `ert` has the columns algorithm, problem, target and ert. `features` holds imported values, in the
    columns feature_set, problem, instance, repeat, feature, value and reason, and sample_size if known.
    `scores` has the columns algorithm, problem, instance, repeat, score, direction and value.
    `reading` says in a few words how the input was understood, for `--dry-run`.
    """

    name: str
    format: str
    digest: str
    problems: list[Problem]
    runs: Runs | None = None
    ert: pa.Table | None = None
    samples: list[Sample] = field(default_factory=list)
    features: pa.Table | None = None
    scores: pa.Table | None = None
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # by algorithm
    log: list[Note] = field(default_factory=list)
    reading: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    citation: str | None = None
    sha256: str | None = None  # of the file it came in, if that differs from `digest`

    @cached_property
    def algorithms(self) -> list[str]:
        tables = [self.runs.table if self.runs else None, self.ert, self.scores]
        return sorted({a for t in tables if t is not None for a in t["algorithm"].unique().to_pylist()})

    @property
    def records(self) -> int:
        parts = [self.runs.table if self.runs else None, self.ert, self.samples, self.features, self.scores]
        return sum(len(part) for part in parts if part is not None)

    @property
    def nbytes(self) -> int:
        """Roughly the memory it takes."""
        runs = [self.runs.table, self.runs.trajectories] if self.runs else []
        tables = [table for table in (*runs, self.ert, self.features, self.scores) if table is not None]
        return sum(table.get_total_buffer_size() for table in tables) + sum(sample.y.nbytes for sample in self.samples)

    @cached_property
    def source_id(self) -> str:
        # Names may come from a file's name rather than its content, so they count too.
        keys = sorted({problem.key for problem in self.problems})
        return content_hash(self.format, self.digest, self.options, self.algorithms, keys)[:16]
