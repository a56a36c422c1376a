"""Storing a source's rows, under the rules on duplicates."""

import hashlib
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

import numpy as np
import pyarrow as pa

from .. import __version__
from ..errors import KodkodError
from ..progress import listing
from ..schema.records import Design, Source, content_hash
from ..schema.runs import Runs
from ..schema.sql import literal, one_of
from .connection import Connection
from .edits import FACTS, count_records, delete_where, refresh_ert, sweep
from .problems import add_problems
from .store import insert, registered

Overlap = Literal["refuse", "append", "replace"]

_PROBLEM = "p.suite, p.function, p.dimension"
_ID_RANGE = 2**52  # so that ids survive JSON


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def run_id_from(digest: str) -> int:
    return int(digest, 16) % _ID_RANGE


def design_id(design: Design) -> str:
    points = np.ascontiguousarray(design.x, "<f8")
    bounds = [None if side is None else [float(b) for b in side] for side in (design.lower, design.upper)]
    return content_hash(hashlib.sha256(points.data).hexdigest(), points.shape, bounds)[:16]


def would_add(connection: Connection, source: Source, overlap: Overlap) -> bool:
    """Whether the archive lacks this source. Refuses one that clashes with what it has."""
    known = connection.execute(f"SELECT records FROM sources WHERE source_id = {literal(source.source_id)}").fetchone()
    # It may be there in part only: partly replaced, or merged from a filtered export.
    if known and count_records(connection, source.source_id) >= known[0]:
        return False
    others = f"source_id != {literal(source.source_id)}"
    for table, keys, condition, noun, ways in _overlaps(source, overlap) if overlap != "replace" else ():
        with registered(connection, _new=keys):
            query = f"SELECT DISTINCT {keys.column_names[0]}, problem FROM {table} WHERE {others} AND {condition}"
            found = connection.execute(query).fetchall()
        if found:
            owners, problems = (sorted(set(column)) for column in zip(*found, strict=True))
            raise KodkodError(
                f"the archive already has {noun} of {listing(owners, 3)} on {listing(problems, 3)}. "
                f"Use {ways}, or --replace to put these in their place"
            )
    return True


def add_source(connection: Connection, source: Source, overlap: Overlap = "refuse") -> bool:
    """Store a source inside the caller's transaction; False if the archive has it already."""
    if not would_add(connection, source, overlap):
        return False
    mine = f"source_id = {literal(source.source_id)}"
    is_partial = connection.execute(f"SELECT 1 FROM sources WHERE {mine}").fetchone()
    for table in FACTS if is_partial else ():
        delete_where(connection, table, mine)
    for table, keys, condition, _, _ in _overlaps(source, overlap) if overlap == "replace" else ():
        with registered(connection, _new=keys):
            delete_where(connection, table, condition)
    if is_partial or overlap == "replace":
        sweep(connection)
    extend_source(connection, source)
    return True


def extend_source(connection: Connection, source: Source) -> None:
    """Add rows under a source's id, which may have rows already. Runs then need their own `run_id`."""
    source_id = source.source_id
    mine = f"source_id = {literal(source_id)}"
    add_problems(connection, source.problems)
    if connection.execute(f"UPDATE sources SET records = records + {source.records} WHERE {mine}").fetchall() == [(0,)]:
        _describe(connection, source, source_id)
    if source.log:
        notes = pa.Table.from_pylist([note._asdict() | {"source_id": source_id} for note in source.log])
        insert(connection, "ingest_log", notes)
    if source.runs:
        _add_runs(connection, source.runs, source_id)
    if source.ert is not None:
        _add_facts(connection, "imported_ert", source.ert, source_id)
    if source.samples:
        _add_samples(connection, source, source_id)
    if source.features is not None:
        _add_features(connection, source.features, source_id)
    if source.algorithms:
        cells = [
            t.select(["algorithm", "problem"])
            for t in (source.runs.table if source.runs else None, source.ert)
            if t is not None
        ]
        with registered(connection, _cells=pa.concat_tables(cells, promote_options="permissive")):
            refresh_ert(connection, "_cells")


def _describe(connection: Connection, source: Source, source_id: str) -> None:
    row = {
        "source_id": source_id,
        "name": source.name,
        "format": source.format,
        "sha256": source.sha256 or source.digest,
        "options": json.dumps(source.options, sort_keys=True),
        "citation": source.citation,
        "records": source.records,
        "ingested_at": now(),
        "kodkod_version": __version__,
    }
    insert(connection, "sources", pa.Table.from_pylist([row]))
    algorithms = [
        {
            "source_id": source_id,
            "algorithm": name,
            "settings": json.dumps(source.settings.get(name, {}), sort_keys=True),
        }
        for name in source.algorithms
    ]
    if algorithms:
        insert(connection, "algorithms", pa.Table.from_pylist(algorithms))


def _overlaps(source: Source, overlap: Overlap) -> Iterator[tuple[str, pa.Table, str, str, str]]:
    """Per table: the source's keys, a condition for stored rows with the keys in `_new`, and words for them."""
    rename = "--algorithm NAME to store them under another name"
    runs = source.runs.table if source.runs and overlap != "append" else None
    for table, rows, keys, noun, ways in (
        ("runs", runs, ["algorithm", "problem"], "runs", f"--append to add a further batch, {rename}"),
        ("imported_ert", source.ert, ["algorithm", "problem", "target"], "ERT figures", rename),
        (
            "features",
            source.features,
            ["feature_set", "problem", "instance"],
            "features",
            "--set NAME to keep both",
        ),
    ):
        if rows is not None:
            same = " AND ".join(f"n.{key} IS NOT DISTINCT FROM {table}.{key}" for key in keys)
            yield table, rows.select(keys), f"EXISTS (FROM _new n WHERE {same})", noun, ways


def _add_facts(connection: Connection, table: str, rows: pa.Table, source_id: str) -> None:
    with registered(connection, _facts=rows):
        connection.execute(
            f"INSERT INTO {table} BY NAME SELECT f.*, {_PROBLEM}, {literal(source_id)} AS source_id "
            "FROM _facts f LEFT JOIN problems p USING (problem)"
        )


def _add_runs(connection: Connection, runs: Runs, source_id: str) -> None:
    table = runs.table
    numbered = table["run_id"].null_count > 0
    ids = run_id_from(source_id) + np.arange(len(table)) if numbered else table["run_id"].to_numpy()
    table = table.drop_columns("run_id").append_column("run_id", pa.array(ids))
    _add_facts(connection, "runs", table.drop_columns(["hits", "digest"]), source_id)
    insert(connection, "run_index", table.select(["run_id", "hits", "digest"]))
    for name, rows in (("trajectories", runs.trajectories), ("recorded_hits", runs.recorded_hits)):
        if len(rows):
            insert(
                connection,
                name,
                rows.drop_columns("run").append_column("run_id", table["run_id"].take(rows["run"])),
            )
    if len(runs.checkpoints):
        cells = table.select(["algorithm", "problem"]).take(runs.checkpoints["run"])
        cells = cells.append_column("evaluations", runs.checkpoints["evaluations"])
        insert(connection, "checkpoints", cells.append_column("source_id", pa.repeat(source_id, len(cells))))


def _add_design(connection: Connection, design: Design) -> str:
    key = design_id(design)
    if not connection.execute(f"SELECT 1 FROM designs WHERE design_id = {literal(key)}").fetchone():
        size, dimension = design.x.shape
        points = pa.FixedSizeListArray.from_arrays(np.ravel(design.x).astype(float), dimension)
        x = pa.LargeListArray.from_arrays([0, size], points.cast(pa.list_(pa.float64())))
        insert(
            connection,
            "designs",
            pa.table({"design_id": [key], "lower": [design.lower], "upper": [design.upper], "x": x}),
        )
    return key


def _add_samples(connection: Connection, source: Source, source_id: str) -> None:
    designs = {id(sample.design): sample.design for sample in source.samples}
    keys = {address: _add_design(connection, design) for address, design in designs.items()}
    rows = []
    for sample in source.samples:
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
    held = one_of("sample_id", [row["sample_id"] for row in rows])
    twin = connection.execute(f"SELECT name FROM samples JOIN sources USING (source_id) WHERE {held}").fetchone()
    if twin:
        raise KodkodError(f"the archive already has this sample, from {twin[0]}")
    _add_facts(connection, "samples", pa.Table.from_pylist(rows), source_id)


def _add_features(connection: Connection, features: pa.Table, source_id: str) -> None:
    for name in features["feature_set"].unique().to_pylist():
        declare_feature_set(connection, name, None, None, "imported")
    _add_facts(connection, "features", features, source_id)


def declare_feature_set(
    connection: Connection, name: str, version: int | None, scaling: str | None, origin: str
) -> None:
    """Record what a feature set's name stands for, refusing to mix two meanings under it."""
    known = connection.execute(
        "SELECT version, scaling, origin FROM feature_sets WHERE feature_set = ?", [name]
    ).fetchone()
    if known is None:
        connection.execute("INSERT INTO feature_sets VALUES (?, ?, ?, ?)", [name, version, scaling, origin])
    elif known != (version, scaling, origin):
        held = known[2] + (f" by version {known[0]} of its definition" if known[0] else "")
        raise KodkodError(f"the archive's feature set {name} was {held}, and cannot take these values too")
