"""`merge`: fetch and verify another archive, then add what it has."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow as pa

from ..archive import bundles
from ..archive.integrity import faults
from ..archive.merging import merge_into
from ..archive.store import Store
from ..errors import IngestError, KodkodError
from ..files import real_path
from ..progress import listing, printable, track


def _download(url: str, folder: Path) -> Path:
    from ..loaders.files.download import download

    parts = urlsplit(url)
    if parts.path.lower().endswith(".duckdb"):
        return download(url, folder / "received.duckdb")
    base = parts.path.removesuffix(bundles.MANIFEST).rstrip("/")

    def get(name: str, sha256: str | None = None) -> None:
        download(parts._replace(path=f"{base}/{name}").geturl(), folder / name, sha256)

    get(bundles.MANIFEST)
    for name, sha256 in track(bundles.read_manifest(folder).hashes.items(), "Downloading"):
        get(name, sha256)
    return folder


def _as_store(location: str, scratch: Path) -> Store:
    """The other archive once it passes `check`."""
    is_url = location.lower().startswith(("http://", "https://"))
    path = _download(location, scratch) if is_url else Path(location).expanduser()
    if not real_path(path).exists():
        raise KodkodError("there is no such file or folder")
    other = Store(path.parent if path.name == bundles.MANIFEST else path)
    with other.hold() as connection:
        if found := faults(connection):
            raise KodkodError(f"it is not a sound archive: {listing((fault for fault, _ in found), 3)}")
    return other


def _merge_one(store: Store, location: str, append: bool, same_code: bool) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        other = _as_store(location, Path(scratch))
        if store.exists and store.path.samefile(other.path):
            raise KodkodError("an archive cannot be merged into itself")
        # Always in one order, or two opposite merges would wait for each other.
        if other.file < store.file:
            stack.enter_context(other.hold())
        with store.write(creating=True) as ours, other.hold() as theirs:
            return merge_into(ours, theirs, append, same_code)


def merge(store: Store, others: Iterable[str | os.PathLike[str]], append: bool, same_code: bool) -> pa.Table:
    rows, refusals = [], []
    for other in others:
        location = os.fspath(other)
        try:
            rows.append({"archive": printable(location), **_merge_one(store, location, append, same_code)})
        except KodkodError as error:
            refusals.append(
                error if error.message.startswith(location) else KodkodError(f"{location}: {error.message}")
            )
    if refusals:
        raise IngestError(refusals, pa.Table.from_pylist(rows))
    return pa.Table.from_pylist(rows)
