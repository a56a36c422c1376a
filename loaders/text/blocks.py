"""Data files made of blocks of numeric rows, one block per run, as COCO and IOHprofiler write them.

Many files are parsed at once by Arrow, so that no Python code runs per line.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...schema.records import Note
from ..files.unpack import Member
from .dialect import NO_NUMBER

BATCH_BYTES = 1 << 20  # small enough to stay in the processor's cache
_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|nan))$"


@dataclass
class Blocks:
    """One file: block `b` has the header `headers[b]` and the rows `starts[b]:starts[b + 1]`."""

    headers: list[bytes]
    starts: np.ndarray
    rows: np.ndarray
    notes: list[Note]

    def runs(self, listed: int, name: str, log: list[Note]) -> list[tuple[bytes, np.ndarray]]:
        """Header and rows of each run, where an index file lists so many; a mismatch goes in the log.

        Headers with no rows are further comments, unless the count says that they are runs.
        """
        edges = self.starts.tolist()
        found = [(header, self.rows[a:b]) for header, a, b in zip(self.headers, edges, edges[1:], strict=False)]
        found = found if len(found) == listed else [block for block in found if len(block[1])]
        if len(found) != listed:
            message = f"holds {len(found)} runs where {listed} are listed; kept the first {min(len(found), listed)}"
            log.append(Note("run count", message, name))
        return found


def _numbers(tokens: pa.Array) -> tuple[np.ndarray, np.ndarray | bool]:
    """The tokens as floats, and which of them were readable."""
    try:
        return tokens.cast(pa.float64()).to_numpy(zero_copy_only=False), True
    except pa.ArrowInvalid:
        raw = tokens.view(pa.large_binary())
        plain = pc.match_substring_regex(raw, _NUMBER)
        known = pc.or_(plain, pc.match_substring_regex(raw, NO_NUMBER))
        values = pc.if_else(plain, tokens, None).cast(pa.float64())
        return values.to_numpy(zero_copy_only=False), known.to_numpy(zero_copy_only=False)


def _rows(lines: pa.Array, width: int, needed: int) -> tuple[np.ndarray, np.ndarray]:
    """The first `width` fields of each line (NaN where absent), and whether the line is sound."""
    fields = pc.ascii_split_whitespace(lines, max_splits=width)
    offsets = fields.offsets.to_numpy()
    counts = np.diff(offsets)
    rows, sound = np.full((len(lines), width), np.nan), counts >= needed
    for column in range(width):
        present = np.flatnonzero(counts > column)
        rows[present, column], readable = _numbers(fields.values.take(offsets[present] + column))
        if column < needed:
            sound[present] &= readable
    return rows, sound & (rows[:, 0] >= 0) & (rows[:, 0] < 2**53)


def _parse(members: list[Member], openers: bytes, width: int, needed: int) -> Iterator[tuple[str, Blocks]]:
    parts = [member.data.removeprefix(b"\xef\xbb\xbf") for member in members]
    text = b"\n".join([*parts, b""])
    octets = np.frombuffer(text, np.uint8)
    offsets = np.r_[0, np.flatnonzero(octets == 10) + 1]
    lines = pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text))
    lines = pc.ascii_trim_whitespace(lines)
    bounds = np.frombuffer(lines.buffers()[1], np.int64, len(lines) + 1)
    filled = np.flatnonzero(np.diff(bounds))
    is_header = np.isin(np.frombuffer(lines.buffers()[2], np.uint8)[bounds[filled]], list(openers))
    header_at, row_at = filled[is_header], filled[~is_header]
    headers = lines.view(pa.large_binary()).take(header_at).to_pylist()
    rows, sound = _rows(lines.take(row_at), width, needed)
    if b"\0" in text:  # a crash leaves NUL bytes, and the digits before them may be cut short
        sound &= ~np.isin(row_at, np.searchsorted(offsets, np.flatnonzero(octets == 0), "right") - 1)
    rows, broken, row_at = rows[sound], row_at[~sound], row_at[sound]

    first_lines = np.searchsorted(offsets, np.cumsum([0, *(len(part) + 1 for part in parts)]))
    h, r, b = (np.searchsorted(at, first_lines).tolist() for at in (header_at, row_at, broken))
    starts = np.searchsorted(row_at, header_at)
    for n, member in enumerate(members):
        lost = (broken[b[n] : b[n + 1]] - first_lines[n] + 1).tolist()
        notes = [
            Note("unreadable line", "skipped a line that is not a row of numbers", member.name, line)
            for line in lost[:100]
        ]
        titles, edges = headers[h[n] : h[n + 1]], [*starts[h[n] : h[n + 1]].tolist(), r[n + 1]]
        if edges[0] > r[n]:
            titles, edges = [b"", *titles], [r[n], *edges]
        yield member.name, Blocks(titles, np.array(edges), rows, notes)


def read_blocks(members: Iterable[Member], openers: bytes, width: int, needed: int) -> Iterator[tuple[str, Blocks]]:
    """Each file's blocks. A header is a line that starts with one of the bytes in `openers`.

    Rows keep their first `width` fields. Those with fewer than `needed` readable ones are skipped, with a note.
    """
    batch: list[Member] = []
    size = 0
    for member in members:
        batch.append(member)
        size += len(member.data)
        if size > BATCH_BYTES:
            yield from _parse(batch, openers, width, needed)
            batch, size = [], 0
    if batch:
        yield from _parse(batch, openers, width, needed)
