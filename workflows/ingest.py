"""`ingest`: read the inputs, and store each source whole or not at all."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Any

import pyarrow as pa

from ..archive.connection import Connection, blank, transaction, translated
from ..archive.overlaps import Overlap, screen
from ..archive.sources import add_sources
from ..archive.store import Store
from ..errors import IngestError, KodkodError
from ..loaders.files.packs import Pack
from ..loaders.formats import Loader
from ..loaders.options import Options
from ..loaders.reading import Reading, locate, make_options, read, refusal
from ..progress import listing, log
from ..schema.records import Source
from ..workers import Workers

Location = str | os.PathLike[str]
BATCH_BYTES = 64 << 20  # opening and closing the archive costs as much as storing a small source
BATCH_SOURCES = 2000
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
        return read(packs[0], format, options, Workers(jobs))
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
        self.fresh: set[str] = set()
        self.rows: list[dict[str, Any]] = []
        self.refusals: list[KodkodError] = []

    def add(self, reading: Reading | KodkodError) -> None:
        if isinstance(reading, KodkodError):
            self.refusals.append(reading)
            return
        self.pending.append(reading)
        self.pending_bytes += reading.source.nbytes
        if self.pending_bytes > BATCH_BYTES or len(self.pending) == BATCH_SOURCES:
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
            self._store(connection, batch)

    def _store(self, connection: Connection, batch: list[Reading]) -> None:
        """One transaction for all is many times as fast. If it fails, halving the batch finds the culprit."""
        try:
            with translated(f"cannot store it in {self.store}"), transaction(connection):
                verdicts = screen(connection, [source for _, source in batch], self.overlap, self.fresh)
                new = [source for (_, source), verdict in zip(batch, verdicts, strict=True) if verdict is True]
                if new and not self.dry_run:
                    add_sources(connection, new, self.overlap)
        except KodkodError as error:
            if len(batch) == 1:
                self.refusals.append(refusal(batch[0].label, error))
            else:
                self._store(connection, batch[: len(batch) // 2])
                self._store(connection, batch[len(batch) // 2 :])
            return
        self.fresh.update(source.source_id for source in new)
        for (label, source), verdict in zip(batch, verdicts, strict=True):
            if isinstance(verdict, KodkodError):
                self.refusals.append(refusal(label, verdict))
            else:
                self._account(source, verdict)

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
