"""`ingest`: read the inputs, and store each source whole or not at all."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Any

import pyarrow as pa

from ..archive.connection import Connection, blank, empty_archive, transaction, translated
from ..archive.sources import Overlap, add_source, are_independent, extend_source, would_add
from ..archive.store import Store
from ..errors import IngestError, KodkodError
from ..loaders.files.packs import Pack
from ..loaders.formats import Loader
from ..loaders.options import Options
from ..loaders.reading import Reading, locate, make_options, read, refusal
from ..progress import listing, log, track
from ..schema.records import Source
from ..workers import Workers

Location = str | os.PathLike[str]
BATCH_BYTES = 64 << 20  # opening and closing the archive costs as much as storing a small source
_LANDED = pa.schema({
    "source": pa.string(), "outcome": pa.string(), "format": pa.string(), "algorithms": pa.string(),
    "problems": pa.int64(), "records": pa.int64(), "source_id": pa.string(), "reading": pa.string(),
})  # fmt: skip


def _read_all(pack: Pack | KodkodError, format: str | Loader | None, options: Options) -> list[Reading | KodkodError]:
    return list(read(pack, format, options))


def _readings(
    packs: list[Pack | KodkodError], format: str | Loader | None, options: Options, jobs: int | None
) -> Iterator[Reading | KodkodError]:
    if len(packs) == 1:  # it may be a folder of many sources, so pass them on as they come
        return track(read(packs[0], format, options), "Reading")
    # A pack keeps small files in memory, so let go of each once it is read.
    tasks = ((packs.pop(0), format, options) for _ in range(len(packs)))
    return chain.from_iterable(Workers(jobs).map(_read_all, tasks, len(packs), "Reading"))


def _remark(source: Source) -> None:
    """One line for each kind of oddity."""
    first = {note.kind: note for note in reversed(source.log)}
    for kind, count in Counter(note.kind for note in source.log).items():
        note = first[kind]
        place = ":".join(str(part) for part in (note.file, note.line) if part and part != source.name)
        more = f" ({count - 1} more like it in ingest_log)" if count > 1 else ""
        log.warning("%s: %s%s%s", source.name, place and place + ": ", note.message, more)


class _Landing:
    """Stores readings in batches, and keeps the account of what became of each."""

    def __init__(self, store: Store, overlap: Overlap, dry_run: bool) -> None:
        self.store, self.overlap, self.dry_run = store, overlap, dry_run
        self.pending: list[Reading] = []
        self.pending_bytes = 0
        self.rows: list[dict[str, Any]] = []
        self.refusals: list[KodkodError] = []

    def add(self, reading: Reading | KodkodError) -> None:
        if isinstance(reading, KodkodError):
            self.refusals.append(reading)
            return
        self.pending.append(reading)
        self.pending_bytes += reading.source.nbytes
        if self.pending_bytes > BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        batch, self.pending, self.pending_bytes = self.pending, [], 0
        if not batch:
            return
        with ExitStack() as stack:
            if self.dry_run and not self.store.exists:
                connection = stack.enter_context(blank())
            else:
                connection = stack.enter_context(self.store.hold(write=not self.dry_run, creating=True))
            if self.dry_run or not self._store_together(connection, [source for _, source in batch]):
                for label, source in batch:
                    try:
                        self._store(connection, source)
                    except KodkodError as error:
                        self.refusals.append(refusal(label, error))

    def _store_together(self, connection: Connection, sources: list[Source]) -> bool:
        """One transaction for all is several times as fast. If it fails, storing them singly finds the culprit."""
        try:
            with translated(self.store), transaction(connection):
                if not are_independent(connection, sources):
                    return False
                extend_source(connection, *sources)
        except KodkodError:
            return False
        for source in sources:
            self._account(source, is_new=True)
        return True

    def _store(self, connection: Connection, source: Source) -> None:
        with translated(f"cannot store it in {self.store}"):
            if self.dry_run:
                is_new = would_add(connection, source, self.overlap)
            else:
                with transaction(connection):
                    is_new = add_source(connection, source, self.overlap)
        self._account(source, is_new)

    def _account(self, source: Source, is_new: bool) -> None:
        if is_new:
            _remark(source)
        self.rows.append(
            {
                "source": source.name,
                "outcome": "unchanged" if not is_new else "would be added" if self.dry_run else "added",
                "format": source.format,
                "algorithms": listing(source.algorithms, 2),
                "problems": len({problem.key for problem in source.problems}),
                "records": source.records,
                "source_id": source.source_id,
                "reading": source.reading,
            }
        )


def ingest(
    store: Store,
    sources: Iterable[Location | Iterable[Location]],
    format: str | Loader | None,
    options: dict[str, Any],
    overlap: Overlap,
    dry_run: bool,
    cite: str | None,
    jobs: int | None,
) -> pa.Table:
    if not dry_run:
        store.check_writable()
        if not store.exists:
            empty_archive()  # while the inputs are read
    settings = make_options(format, options)
    landing = _Landing(store, overlap, dry_run)
    packs: list[Pack | KodkodError] = []
    for location in (x for s in sources for x in ([s] if isinstance(s, str | os.PathLike) else s)):
        try:
            packs += locate(location)
        except KodkodError as error:
            landing.add(refusal(os.fspath(location), error))
    for reading in _readings(packs, format, settings, jobs):
        if cite and isinstance(reading, Reading):
            reading.source.citation = cite
        landing.add(reading)
    landing.flush()
    landed = pa.Table.from_pylist(landing.rows, _LANDED)
    landed = landed if dry_run else landed.drop_columns("reading")
    if landing.refusals:
        raise IngestError(landing.refusals, landed)
    return landed
