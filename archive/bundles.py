"""The two forms in which archives travel: a fresh DuckDB file, and a Parquet folder with a manifest."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from .. import __version__
from ..errors import KodkodError
from ..schema import snapshot
from ..schema.records import content_hash
from .connection import Connection, check_known
from .store import Store, insert

MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 64 << 20
_BATCH_ROWS = {"designs": 8, "samples": 1024}  # their rows are long

Tables = Iterator[tuple[str, pa.RecordBatchReader | pa.Table]]


def stream(connection: Connection, table: str) -> pa.RecordBatchReader:
    return connection.execute(f"SELECT * FROM {table}").to_arrow_reader(_BATCH_ROWS.get(table, 500_000))


def write_duckdb(tables: Tables, path: Path) -> None:
    """A new file has no room for deleted text to linger in, and needs no .wal beside it."""
    with Store(path).hold(write=True, creating=True) as connection:
        for name, rows in tables:
            insert(connection, name, rows)
        connection.execute("CHECKPOINT")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_parquet(tables: Tables, folder: Path, description: dict[str, Any]) -> None:
    folder.mkdir()
    files = {}
    for name, rows in tables:
        path = folder / f"{name}.parquet"
        with pq.ParquetWriter(path, rows.schema, compression="zstd") as writer:
            for batch in rows.to_reader() if isinstance(rows, pa.Table) else rows:
                writer.write_batch(batch)
        files[path.name] = {"sha256": _sha256(path), "rows": pq.read_metadata(path).num_rows}
    manifest = {
        "schema_version": snapshot.revisions()[-1],
        "kodkod_version": __version__,
        **description,
        "files": files,
    }
    manifest["checksum"] = content_hash(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2, ensure_ascii=False) + "\n", "utf-8")


def _plain_file(path: Path) -> Path:
    if path.is_symlink() or not path.is_file():
        raise KodkodError(f"{path.name} is {'a link to another file' if path.is_symlink() else 'missing'}")
    return path


def read_manifest(folder: Path) -> dict[str, str]:
    """The name and SHA-256 of each file. Names come from the schema, never from the manifest."""
    with _plain_file(folder / MANIFEST).open("rb") as file:
        text = file.read(MAX_MANIFEST_BYTES)
    try:
        manifest = json.loads(text)
        if manifest.pop("checksum") != content_hash(manifest):
            raise ValueError("its checksum does not match")
        check_known(manifest["schema_version"], "it")
        return {
            f"{name}.parquet": str(manifest["files"][f"{name}.parquet"]["sha256"]) for name in snapshot.table_names()
        }
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise KodkodError(f"{MANIFEST} is damaged or was edited ({error}); get a whole copy") from error


def read_parquet(folder: Path) -> Tables:
    """The tables of an exported folder, once all its files have their hashes."""
    hashes = read_manifest(folder)
    for name, expected in hashes.items():
        if _sha256(_plain_file(folder / name)) != expected:
            raise KodkodError(f"{name} does not have the hash in {MANIFEST}; get a whole copy")
    for name in hashes:
        table = name.removesuffix(".parquet")
        try:
            file = pq.ParquetFile(folder / name)
        except (pa.ArrowException, OSError) as error:
            raise KodkodError(f"{name} is not a Parquet file: {error}") from error
        batches = file.iter_batches(_BATCH_ROWS.get(table, 500_000))
        yield table, pa.RecordBatchReader.from_batches(file.schema_arrow, batches)
