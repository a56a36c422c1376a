"""`merge`: fetch and verify another archive, then add what it has."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow as pa

from ..archive import bundles
from ..archive.gathering import Gathering, gathered
from ..archive.integrity import faults
from ..archive.memory import frugally
from ..archive.merging import KINDS, merge_into
from ..archive.store import Store
from ..errors import IngestError, KodkodError
from ..files import real_path
from ..progress import listing, printable, track

_FEWEST, _MOST = 3, 1000  # archives that are merged together
_SMALL = 32 << 20  # bytes; with more, the rows take longer than the queries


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


def _as_store(path: Path) -> Store:
    """The other archive once it passes `check`."""
    if not real_path(path).exists():
        raise KodkodError("there is no such file or folder")
    other = Store(path.parent if path.name == bundles.MANIFEST else path)
    with other.hold() as connection:
        if found := faults(connection):
            raise KodkodError(f"it is not a sound archive: {listing((fault for fault, _ in found), 3)}")
    return other


def _merge_one(store: Store, location: str, append: bool, same_code: bool) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as scratch:
        is_url = location.lower().startswith(("http://", "https://"))
        path = _download(location, Path(scratch)) if is_url else Path(location).expanduser()
        return frugally(lambda: _merge_local(store, path, append, same_code))


def _merge_local(store: Store, path: Path, append: bool, same_code: bool) -> dict[str, int]:
    with ExitStack() as stack:
        other = _as_store(path)
        if store.exists and store.path.samefile(other.path):
            raise KodkodError("an archive cannot be merged into itself")
        # Always in one order, or two opposite merges would wait for each other.
        if other.file < store.file:
            stack.enter_context(other.hold())
        with store.write(creating=True) as ours, other.hold() as theirs:
            return merge_into(ours, theirs, append, same_code)


def _listed(store: Store, others: Iterable[str | os.PathLike[str]]) -> Iterator[str]:
    """A folder that is no export stands for the archives in it."""
    for location in (os.fspath(other) for other in others):
        folder = Path(os.path.expanduser(location))
        is_plain = bool(location) and os.path.isdir(folder) and not os.path.lexists(folder / bundles.MANIFEST)
        files = sorted(folder.glob("[!.]*.duckdb")) if is_plain else []
        yield from [os.path.join(location, f.name) for f in files if real_path(f) != store.file] or [location]


def _small_file(store: Store, location: str) -> Path | None:
    """The file, if it may be read together with others."""
    with suppress(KodkodError, OSError):
        file = Store(location).file
        is_ours = store.exists and file.samefile(store.file)
        if file.is_file() and file.stat().st_size <= _SMALL and not is_ours and not Path(f"{file}.wal").exists():
            return file
    return None


def _merge_together(
    store: Store, gathering: Gathering, members: range, append: bool, same_code: bool
) -> Iterator[dict[str, int] | None]:
    """What each member added, or None for one that is to be merged by itself. Trouble is found by halving."""
    if len(members) < _FEWEST:
        yield from (None for _ in members)
        return
    added = None
    with suppress(KodkodError):
        if gathering.plain.issuperset(members) and gathering.unite(members, append, same_code):
            with store.write(creating=True) as ours:
                before = gathering.lacking(ours, members)
                merge_into(ours, gathering.connection, append, same_code)
                counts = before - gathering.lacking(ours, members)
            added = [{kind: counts[member, kind] for kind in KINDS} for member in members]
    if added:
        yield from added
    else:
        for half in (members[: len(members) // 2], members[len(members) // 2 :]):
            yield from _merge_together(store, gathering, half, append, same_code)


def _in_bulk(store: Store, locations: list[str], append: bool, same_code: bool) -> Iterator[dict[str, int] | None]:
    for first in range(0, len(locations), _MOST):
        group = locations[first : first + _MOST]
        files = {member: file for member, location in enumerate(group) if (file := _small_file(store, location))}
        if len(files) < _FEWEST:
            yield from (None for _ in group)
            continue
        with tempfile.TemporaryDirectory() as scratch, gathered(files, Path(scratch)) as gathering:
            yield from _merge_together(store, gathering, range(len(group)), append, same_code)


def merge(store: Store, others: Iterable[str | os.PathLike[str]], append: bool, same_code: bool) -> pa.Table:
    rows, refusals, locations = [], [], list(_listed(store, others))
    for added, location in zip(_in_bulk(store, locations, append, same_code), locations, strict=True):
        try:
            rows.append({"archive": printable(location), **(added or _merge_one(store, location, append, same_code))})
        except KodkodError as error:
            refusals.append(
                error if error.message.startswith(location) else KodkodError(f"{location}: {error.message}")
            )
    if refusals:
        raise IngestError(refusals, pa.Table.from_pylist(rows))
    return pa.Table.from_pylist(rows)
