"""Data files made of blocks of numeric rows, one block per run, as COCO and IOHprofiler write them.

Many files are parsed at once by Arrow, so that no Python code runs per line.
"""

from codecs import BOM_UTF8
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...schema.records import Note
from ..files.packs import Pack
from ..files.unpack import Member
from .dialect import NO_NUMBER

FIRST_THREE = (0, 1, 2)  # the fields of a row that are kept
BATCH_BYTES = 1 << 20  # small enough to stay in the processor's cache
_THREADS = 2
_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|nan))$"

Fields = tuple[int, int, int]


@dataclass
class Blocks:
    """One file: block `b` has the header `headers[b]` and the rows `starts[b]:starts[b + 1]`."""

    headers: list[bytes]
    starts: list[int]
    rows: np.ndarray
    notes: list[Note]

    @property
    def blocks(self) -> list[tuple[bytes, np.ndarray]]:
        return [(header, self.rows[a:b]) for header, (a, b) in zip(self.headers, pairwise(self.starts), strict=True)]

    @property
    def filled(self) -> list[tuple[bytes, np.ndarray]]:
        return [(header, rows) for header, rows in self.blocks if len(rows)]

    def runs(self, listed: int, name: str, log: list[Note]) -> list[tuple[bytes, np.ndarray]]:
        """Header and rows of each run, where an index file lists so many; a mismatch goes in the log.

        Headers with no rows are further comments, unless the count says that they are runs.
        """
        found = self.blocks if len(self.headers) == listed else self.filled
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


def _rows(lines: pa.Array, chosen: np.ndarray, kept: Fields, needed: int) -> tuple[np.ndarray, np.ndarray]:
    """The kept fields of the chosen lines (NaN where absent), and whether each line is sound."""
    fields = pc.ascii_split_whitespace(lines, max_splits=max(kept) + 1)
    offsets = fields.offsets.to_numpy()
    firsts, counts = offsets[chosen], np.diff(offsets)[chosen]
    rows, sound = np.full((len(chosen), len(kept)), np.nan), counts >= needed
    for column, field in enumerate(kept):
        present = np.flatnonzero(counts > field)
        rows[present, column], readable = _numbers(fields.values.take(firsts[present] + field))
        if column < needed:
            sound[present] &= readable
    evaluations = rows[:, 0]
    return rows, sound & (evaluations >= 0) & (evaluations < 2**53)


def _parse(members: list[Member], openers: bytes, kept: Fields, needed: int) -> dict[str, Blocks]:
    parts = [member.data.removeprefix(BOM_UTF8) for member in members]
    text = b"\n".join([*parts, b""])
    octets = np.frombuffer(text, np.uint8)
    offsets = np.r_[0, np.flatnonzero(octets == ord("\n")) + 1]
    lines = pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text))
    lines = pc.ascii_trim_whitespace(lines)
    _, edges, letters = lines.buffers()
    edges = np.frombuffer(edges, np.int64, len(lines) + 1)
    filled = np.flatnonzero(np.diff(edges))
    is_header = np.isin(np.frombuffer(letters, np.uint8)[edges[filled]], list(openers))
    header_at, row_at = filled[is_header], filled[~is_header]
    headers = lines.view(pa.large_binary()).take(header_at).to_pylist()
    rows, sound = _rows(lines, row_at, kept, needed)
    if b"\0" in text:  # a crash leaves NUL bytes, and the digits before them may be cut short
        sound &= ~np.isin(row_at, np.searchsorted(offsets, np.flatnonzero(octets == 0), "right") - 1)
    rows, broken_at, row_at = rows[sound], row_at[~sound], row_at[sound]

    # Where each file begins: among the lines, and among those of each kind.
    first_line = np.searchsorted(offsets, np.cumsum([0, *(len(part) + 1 for part in parts)]))
    header, row, broken = (np.searchsorted(at, first_line).tolist() for at in (header_at, row_at, broken_at))
    block_starts, message = np.searchsorted(row_at, header_at).tolist(), "skipped a line that is not a row of numbers"
    blocks = {}
    for n, member in enumerate(members):
        lost = broken_at[broken[n] : broken[n + 1]][:100]
        notes = [Note("unreadable line", message, member.name, int(line - first_line[n] + 1)) for line in lost]
        own = slice(header[n], header[n + 1])
        titles, starts = headers[own], [*block_starts[own], row[n + 1]]
        if starts[0] > row[n]:
            titles, starts = [b"", *titles], [row[n], *starts]
        blocks[member.name] = Blocks(titles, starts, rows, notes)
    return blocks


def read_logs(
    pack: Pack,
    indexes: tuple[str, ...],
    data: tuple[str, ...],
    openers: bytes,
    needed: int,
    fields: Callable[[Member], Fields] | None = None,
) -> tuple[list[Member], dict[str, Blocks]]:
    """The files that end as `indexes` do, in the order of their names, and the blocks of those that end as `data` do.

    A header is a line that starts with one of the bytes in `openers`. A row with fewer than `needed` readable
    fields is skipped, with a note. `fields` chooses those to keep of a file.
    """
    listings: list[Member] = []

    def batches() -> Iterator[tuple[list[Member], Fields]]:
        batch, size = list[Member](), 0
        for member in pack.members(lambda name: name.lower().endswith(indexes + data)):
            if member.suffix in indexes:
                listings.append(member)
            elif fields and (kept := fields(member)) != FIRST_THREE:
                yield [member], kept
            else:
                batch.append(member)
                if (size := size + len(member.data)) > BATCH_BYTES:
                    yield batch, FIRST_THREE
                    batch, size = [], 0
        if batch:
            yield batch, FIRST_THREE

    blocks, parsing = dict[str, Blocks](), deque[Future[dict[str, Blocks]]]()
    with ThreadPoolExecutor(_THREADS) as pool:  # Arrow lets go of the interpreter, so this thread unpacks meanwhile
        for batch, kept in batches():
            parsing.append(pool.submit(_parse, batch, openers, kept, needed))
            if len(parsing) > 2 * _THREADS:
                blocks |= parsing.popleft().result()
    for parsed in parsing:
        blocks |= parsed.result()
    return sorted(listings, key=lambda member: member.name), blocks
