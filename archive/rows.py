"""Sources as rows of the archive's tables."""

import hashlib
import json
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .. import __version__
from ..schema.records import Design, Sample, Source, content_hash
from ..schema.runs import Runs

Rows = Iterator[tuple[str, pa.Table]]

_ID_RANGE = 2**52  # so that ids survive JSON
# The tables of `Runs` that refer to a run by its place, and what they take from it.
_OF_A_RUN = {
    "trajectories": ["run_id"],
    "recorded_hits": ["run_id"],
    "checkpoints": ["source_id", "algorithm", "problem"],
}


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def run_id_from(digest: str) -> int:
    return int(digest, 16) % _ID_RANGE


def design_id(design: Design) -> str:
    points = np.ascontiguousarray(design.x, "<f8")
    bounds = [None if side is None else [float(b) for b in side] for side in (design.lower, design.upper)]
    return content_hash(hashlib.sha256(points.data).hexdigest(), points.shape, bounds)[:16]


def joined(tables: Sequence[pa.Table]) -> pa.Table:
    """Many small tables are joined in memory too, since each piece costs DuckDB and Arrow a step."""
    whole = pa.concat_tables(tables, promote_options="permissive")
    return whole.combine_chunks() if len(tables) > 16 else whole


def _owned(parts: list[tuple[str, pa.Table]]) -> pa.Table:
    """The rows of several sources, each with its source's id."""
    ids = pa.array([key for key, _ in parts]).take(np.repeat(np.arange(len(parts)), [len(rows) for _, rows in parts]))
    return joined([rows for _, rows in parts]).append_column("source_id", ids)


def _run_rows(batches: list[tuple[str, Runs]]) -> Rows:
    table, sizes = _owned([(key, runs.table) for key, runs in batches]), [len(runs.table) for _, runs in batches]
    starts = np.cumsum(sizes) - sizes
    places = np.repeat([run_id_from(key) for key, _ in batches] - starts, sizes) + np.arange(len(table))
    table = table.drop_columns("run_id").append_column("run_id", pc.coalesce(table["run_id"], pa.array(places)))
    yield "runs", table.drop_columns(["hits", "digest"])
    yield "run_index", table.select(["run_id", "hits", "digest"])
    for name, columns in _OF_A_RUN.items():
        parts = [getattr(runs, name) for _, runs in batches]
        rows = joined(parts)
        run = rows["run"].to_numpy().astype(np.int64, copy=False) + np.repeat(starts, [len(part) for part in parts])
        rows = rows.drop_columns("run")
        for column in columns:
            rows = rows.append_column(column, table[column].take(run))
        yield name, rows


def _design_row(design: Design, key: str) -> pa.Table:
    size, dimension = design.x.shape
    points = pa.FixedSizeListArray.from_arrays(np.ravel(design.x).astype(float), dimension)
    x = pa.LargeListArray.from_arrays([0, size], points.cast(pa.list_(pa.float64())))
    lower, upper = (pa.array([side], pa.list_(pa.float64())) for side in (design.lower, design.upper))
    return pa.table({"design_id": [key], "lower": lower, "upper": upper, "x": x})


def _sample_rows(samples: list[tuple[str, Sample]]) -> Rows:
    designs = {id(sample.design): sample.design for _, sample in samples}
    keys = {address: design_id(design) for address, design in designs.items()}
    distinct = {key: designs[address] for address, key in keys.items()}
    yield "designs", joined([_design_row(design, key) for key, design in distinct.items()])
    rows = []
    for source_id, sample in samples:
        design, key, y = sample.design, keys[id(sample.design)], np.ascontiguousarray(sample.y, "<f8")
        identity = (sample.problem.key, sample.instance, key, hashlib.sha256(y.data).hexdigest())
        rows.append(
            {
                "sample_id": content_hash(*identity)[:16],
                "source_id": source_id,
                "problem": sample.problem.key,
                "instance": sample.instance,
                "design": design.method,
                "sample_size": len(y),
                "repeat": design.repeat,
                "seed": design.seed,
                "design_id": key,
                "y": y,
            }
        )
    yield "samples", pa.Table.from_pylist(rows)


def _source_row(source: Source) -> dict[str, object]:
    return {
        "source_id": source.source_id,
        "name": source.name,
        "format": source.format,
        "sha256": source.sha256 or source.digest,
        "options": json.dumps(source.options, sort_keys=True),
        "citation": source.citation,
        "records": source.records,
        "ingested_at": now(),
        "kodkod_version": __version__,
    }


def rows_of(sources: Sequence[Source], known: Collection[str]) -> Rows:
    """Each table's name and rows. They name a problem by its key alone; the store adds its other columns.

    The sources whose ids are `known` are described already.
    """
    new = [source for source in sources if source.source_id not in known]
    yield "sources", pa.Table.from_pylist([_source_row(source) for source in new])
    described = [
        {"source_id": s.source_id, "algorithm": name, "settings": json.dumps(s.settings.get(name, {}), sort_keys=True)}
        for s in new
        for name in s.algorithms
    ]
    yield "algorithms", pa.Table.from_pylist(described)
    notes = [note._asdict() | {"source_id": source.source_id} for source in sources for note in source.log]
    yield "ingest_log", pa.Table.from_pylist(notes)
    if runs := [(source.source_id, source.runs) for source in sources if source.runs]:
        yield from _run_rows(runs)
    if samples := [(source.source_id, sample) for source in sources for sample in source.samples]:
        yield from _sample_rows(samples)
    for name, field in (("imported_ert", "ert"), ("scores", "scores"), ("features", "features")):
        if parts := [(s.source_id, rows) for s in sources if (rows := getattr(s, field)) is not None]:
            yield name, _owned(parts)
