"""The two forms in which archives travel: a fresh DuckDB file, and a Parquet folder with a manifest."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from .. import __version__
from ..errors import KodkodError
from ..files import sha256_of
from ..schema.catalog import provide
from ..schema.declaration import Column, ResultTable
from ..schema.records import content_hash
from ..schema.tables import FORMATS, TABLES
from .connection import Connection, check_known, checkpoint, connect, create, insert, translated

MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 64 << 20
_BATCH_ROWS = {"designs": 8, "samples": 1024, "runs": 30_000, "run_index": 30_000}  # their rows are long

Tables = Iterable[tuple[str, pa.RecordBatchReader | pa.Table]]


class Manifest(NamedTuple):
    format: str
    hashes: dict[str, str]  # by file name
    results: list[ResultTable]


def stream(connection: Connection, table: str, query: str = "FROM {}") -> pa.RecordBatchReader:
    return connection.execute(query.format(table)).to_arrow_reader(_BATCH_ROWS.get(table, 500_000))


def _fill(path: Path, name: object, tables: Tables, results: Iterable[ResultTable]) -> None:
    with connect(path, name, write=True) as connection:
        provide(connection, results)
        for table, rows in tables:
            insert(connection, table, rows)
        checkpoint(connection, name)


def write_duckdb(tables: Tables, results: list[ResultTable], path: Path) -> None:
    """A new file has no room for deleted text to linger in, and needs no .wal beside it."""
    create(path)
    _fill(path, path.name, tables, results)


def write_parquet(tables: Tables, results: list[ResultTable], folder: Path, description: dict[str, Any]) -> None:
    folder.mkdir()
    files = {}
    for name, rows in tables:
        path = folder / f"{name}.parquet"
        texts = [field.name for field in rows.schema if field.type == pa.string()]  # numbers grow in a dictionary
        with (
            path.open("wb") as file,
            pq.ParquetWriter(file, rows.schema, compression="zstd", use_dictionary=texts) as writer,
        ):
            count = 0
            for batch in rows.to_reader() if isinstance(rows, pa.Table) else rows:
                writer.write_batch(batch)
                count += len(batch)
        files[path.name] = {"sha256": sha256_of(path), "rows": count}
    manifest = {
        "schema_version": FORMATS[-1],
        "kodkod_version": __version__,
        **description,
        "files": files,
        "results": {t.name: {"comment": t.comment, "columns": [c._asdict() for c in t.columns]} for t in results},
    }
    manifest["checksum"] = content_hash(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2, ensure_ascii=False) + "\n", "utf-8")


def _plain_file(path: Path) -> Path:
    if path.is_symlink() or not path.is_file():
        raise KodkodError(
            f"{path.parent}: {path.name} is {'a link to another file' if path.is_symlink() else 'missing'}"
        )
    return path


def _declared(name: str, comment: str, columns: list[dict[str, Any]]) -> ResultTable:
    fields = (Column(str(c["name"]), str(c["type"]), str(c["comment"]), bool(c["required"])) for c in columns)
    return ResultTable(name, str(comment), tuple(fields))


def read_manifest(folder: Path) -> Manifest:
    """What an exported folder holds. Its files can only be named as tables are, so none lies elsewhere."""
    with _plain_file(folder / MANIFEST).open("rb") as file:
        text = file.read(MAX_MANIFEST_BYTES)
    try:
        manifest = json.loads(text)
        if manifest.pop("checksum") != content_hash(manifest):
            raise ValueError("its checksum does not match")
        version = check_known(manifest["schema_version"], "it")
        results = [name for name in manifest["files"] if re.fullmatch(r"result_[a-z0-9_]+\.parquet", name)]
        tables = [table for table in TABLES if (version, table) != ("0001", "scores")]
        names = [*(f"{table}.parquet" for table in tables), *results]
        hashes = {name: str(manifest["files"][name]["sha256"]) for name in names}
        # The first format's migration makes its result tables.
        declared = [_declared(name, **fields) for name, fields in manifest.get("results", {}).items()]
        return Manifest(version, hashes, declared)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise KodkodError(f"{MANIFEST} is damaged or was edited ({error}); get a whole copy") from error


def _rows(path: Path) -> pa.RecordBatchReader:
    try:
        file = pq.ParquetFile(path)
    except (pa.ArrowException, OSError) as error:
        raise KodkodError(f"{path.name} is not a Parquet file: {error}") from error
    return pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches(_BATCH_ROWS.get(path.stem, 500_000)))


def unpack(folder: Path, path: Path, name: object) -> str:
    """Make a current archive from an exported folder, once all its files have their hashes. Returns its format."""
    manifest = read_manifest(folder)
    for file, expected in manifest.hashes.items():
        if sha256_of(_plain_file(folder / file)) != expected:
            raise KodkodError(f"{name}: {file} does not have the hash in {MANIFEST}; get a whole copy")
    tables = ((Path(file).stem, _rows(folder / file)) for file in manifest.hashes)
    if manifest.format == FORMATS[-1]:
        create(path)
        _fill(path, name, tables, manifest.results)
    else:
        from ..schema.migrate import migrate, migrate_tables

        migrate_tables(path, manifest.format)
        _fill(path, name, tables, manifest.results)
        with translated(name):
            migrate(path)
    return manifest.format
