"""`merge`: fetch and verify another archive, then add what it has."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow as pa

from ..archive import bundles
from ..archive.integrity import faults
from ..archive.merging import merge_into
from ..archive.store import Store
from ..errors import IngestError, KodkodError
from ..progress import listing, track


def _download(url: str, folder: Path) -> Path:
    from ..loaders.files.download import download

    parts = urlsplit(url)
    if parts.path.lower().endswith(".duckdb"):
        return download(url, folder / "received.duckdb")
    base = parts.path.removesuffix(bundles.MANIFEST).rstrip("/")

    def get(name: str, sha256: str | None = None) -> None:
        download(parts._replace(path=f"{base}/{name}").geturl(), folder / name, sha256)

    get(bundles.MANIFEST)
    for name, sha256 in track(bundles.read_manifest(folder).items(), "Downloading"):
        get(name, sha256)
    return folder


def _as_store(location: str, scratch: Path) -> Store:
    """The other archive as a DuckDB file that passes `check`."""
    is_url = location.lower().startswith(("http://", "https://"))
    path = _download(location, scratch) if is_url else Path(location).expanduser()
    if not path.exists():
        raise KodkodError("there is no such file or folder")
    if path.is_dir() or path.name == bundles.MANIFEST:
        tables = bundles.read_parquet(path if path.is_dir() else path.parent)
        path = scratch / "unpacked.duckdb"
        bundles.write_duckdb(tables, path)
    other = Store(path)
    with other.hold() as connection:
        if found := faults(connection):
            raise KodkodError(f"it is not a sound archive: {listing((fault for fault, _ in found), 3)}")
    return other


def _merge_one(store: Store, location: str, append: bool) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        other = _as_store(location, Path(scratch))
        if store.path.exists() and store.path.samefile(other.path):
            raise KodkodError("an archive cannot be merged into itself")
        # Always in one order, or two opposite merges would wait for each other.
        if other.path.resolve() < store.path.resolve():
            stack.enter_context(other.hold())
        with store.write(creating=True) as ours, other.hold() as theirs:
            return merge_into(ours, theirs, append)


def merge(store: Store, *others: str | os.PathLike[str], append: bool = False) -> pa.Table:
    """Add the contents of other archives: DuckDB files or exported Parquet folders, by path or URL.

    What the archive has already is not added again. Each of the others lands whole, or is refused with a list of
    its conflicts. Runs of one algorithm on one problem from different sources are a conflict, unless you
    `append` them. Returns how much each added.
    """
    rows, refusals = [], []
    for other in others:
        location = os.fspath(other)
        try:
            rows.append({"archive": location, **_merge_one(store, location, append)})
        except KodkodError as error:
            refusals.append(
                error if error.message.startswith(location) else KodkodError(f"{location}: {error.message}")
            )
    if refusals:
        raise IngestError(refusals, pa.Table.from_pylist(rows))
    return pa.Table.from_pylist(rows)
