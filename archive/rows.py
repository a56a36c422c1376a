"""A source as rows of the archive's tables."""

import hashlib
import json
from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa

from .. import __version__
from ..schema.records import Design, Sample, Source, content_hash
from ..schema.runs import Runs

Rows = Iterator[tuple[str, pa.Table]]

_ID_RANGE = 2**52  # so that ids survive JSON


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def run_id_from(digest: str) -> int:
    return int(digest, 16) % _ID_RANGE


def design_id(design: Design) -> str:
    points = np.ascontiguousarray(design.x, "<f8")
    bounds = [None if side is None else [float(b) for b in side] for side in (design.lower, design.upper)]
    return content_hash(hashlib.sha256(points.data).hexdigest(), points.shape, bounds)[:16]


def _run_rows(runs: Runs, source_id: str) -> Rows:
    table = runs.table
    if table["run_id"].null_count:
        table = table.drop_columns("run_id").append_column(
            "run_id", pa.arange(run_id_from(source_id), run_id_from(source_id) + len(table))
        )
    yield "runs", table.drop_columns(["hits", "digest"])
    yield "run_index", table.select(["run_id", "hits", "digest"])
    for name, rows in (("trajectories", runs.trajectories), ("recorded_hits", runs.recorded_hits)):
        yield name, rows.drop_columns("run").append_column("run_id", table["run_id"].take(rows["run"]))
    cells = table.select(["algorithm", "problem"]).take(runs.checkpoints["run"])
    yield "checkpoints", cells.append_column("evaluations", runs.checkpoints["evaluations"])


def _design_row(design: Design, key: str) -> pa.Table:
    size, dimension = design.x.shape
    points = pa.FixedSizeListArray.from_arrays(np.ravel(design.x).astype(float), dimension)
    x = pa.LargeListArray.from_arrays([0, size], points.cast(pa.list_(pa.float64())))
    lower, upper = (pa.array([side], pa.list_(pa.float64())) for side in (design.lower, design.upper))
    return pa.table({"design_id": [key], "lower": lower, "upper": upper, "x": x})


def _sample_rows(samples: list[Sample]) -> Rows:
    designs = {id(sample.design): sample.design for sample in samples}
    keys = {address: design_id(design) for address, design in designs.items()}
    for key, address in {key: address for address, key in keys.items()}.items():
        yield "designs", _design_row(designs[address], key)
    rows = []
    for sample in samples:
        design, key, y = sample.design, keys[id(sample.design)], np.ascontiguousarray(sample.y, "<f8")
        identity = (sample.problem.key, sample.instance, key, hashlib.sha256(y.data).hexdigest())
        rows.append(
            {
                "sample_id": content_hash(*identity)[:16],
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
        "name": source.name,
        "format": source.format,
        "sha256": source.sha256 or source.digest,
        "options": json.dumps(source.options, sort_keys=True),
        "citation": source.citation,
        "records": source.records,
        "ingested_at": now(),
        "kodkod_version": __version__,
    }


def _all_rows(source: Source, source_id: str, is_new: bool) -> Rows:
    if is_new:
        yield "sources", pa.Table.from_pylist([_source_row(source)])
        settings = [json.dumps(source.settings.get(name, {}), sort_keys=True) for name in source.algorithms]
        yield "algorithms", pa.table({"algorithm": source.algorithms, "settings": settings})
    yield "ingest_log", pa.Table.from_pylist([note._asdict() for note in source.log])
    if source.runs:
        yield from _run_rows(source.runs, source_id)
    if source.samples:
        yield from _sample_rows(source.samples)
    for name, rows in (("imported_ert", source.ert), ("features", source.features)):
        if rows is not None:
            yield name, rows


def rows_of(source: Source, is_new: bool) -> Rows:
    """Each table's name and rows. They name a problem by its key alone; the store adds its other columns."""
    source_id = source.source_id
    for name, rows in _all_rows(source, source_id, is_new):
        if len(rows):
            owned = name not in ("designs", "run_index", "trajectories", "recorded_hits")
            yield name, rows.append_column("source_id", pa.repeat(source_id, len(rows))) if owned else rows
