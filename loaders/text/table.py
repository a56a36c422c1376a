"""Reading a table with a header, from delimited text or Parquet, and its cells as numbers or names."""

import os
import re
import shlex
import unicodedata
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import KodkodError
from ...progress import listing, log
from ...schema.records import Note
from ..files.unpack import Member
from ..options import Options
from .cells import check_readable, read_file, read_parquet, read_text, records
from .decoding import decode
from .dialect import MISSING, THOUSANDS, has_decimal_commas
from .header import IGNORED, PADDING, PARQUET, Header, find_header, headers, parse_column

MAX_COUNT = 10**12  # of evaluations
MAX_INT32 = 2**31 - 1
FEW_ROWS = 64  # up to here, a loop in Python is quicker than a call to Arrow
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average|avg|median|std|sd|min|max):?", re.I)

Row = int | np.integer


class Labels(NamedTuple):
    """A column as indices into its distinct texts, among which None stands for an empty cell."""

    codes: np.ndarray
    names: list[str | None]


def flags(mask: pa.ChunkedArray) -> np.ndarray:
    return mask.fill_null(False).to_numpy()


def doubles(cells: pa.ChunkedArray) -> np.ndarray:
    """An array that can be written to, with NaN for NULL."""
    return np.require(cells.to_numpy(), float, "W")


def _cast(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    try:
        # A cast is slow to fail, so the first cells are tried first.
        if len(cells) > FEW_ROWS:
            cells[:FEW_ROWS].cast(kind)
        return cells.cast(kind)
    except pa.ArrowException:
        return None


def _without(cells: pa.ChunkedArray, words: tuple[str, ...]) -> pa.ChunkedArray:
    absent = pc.is_in(cells, pa.array(words))
    return pc.if_else(absent, None, cells) if pc.any(absent).as_py() else cells


class Table:
    """The cells below a header. A column is given by its place, which `find` tells for a role.

    Each refusal names the file, the line and the column. `log` gathers what was passed over.
    """

    def __init__(self, member: Member, header: Header) -> None:
        self.member, self.header = member, header
        self.columns = read_text(member, header) if header.separator else read_parquet(member).columns
        self.rows = len(self.columns[0])
        self.origin: np.ndarray | None = None  # each row's place in the file, once rows were moved
        self.used = set(header.having(IGNORED))
        self.log: list[Note] = []
        if header.line > 1:
            self.note("title", f"took line {header.line} for the header, and passed over what is above it")

    @classmethod
    def open(cls, member: Member, fits: Callable[[Header], bool], needs: str, options: Options) -> "Table":
        """The table under the first header that fits; `needs` says in words which columns that takes."""
        header = find_header(member, fits, options)
        if header is None:
            check_readable(member)
            widest = max(islice(headers(member), 5), key=lambda h: len(h.names), default=Header(()))
            found = listing((name[:30] for name in widest.names), 12)
            has = f"its columns are {found}" if found else "it has no header"
            if absent := [names for _, names in map(parse_column, options.columns or ()) if not widest.matching(names)]:
                needs = f"the column {absent[0]}, which --column names"
            elif found:
                has += ", and --column ROLE=NAME says what one holds"
            raise KodkodError(f"{member.name} needs {needs}; {has}")
        table = cls(member, header)
        if not table.rows:
            raise table.refuse("there are no rows below the header")
        table._check_no_totals()
        return table

    def _check_no_totals(self) -> None:
        """A row of totals or means below the data would pass for a further run or repeat."""
        for n, role in enumerate(self.header.roles):
            if self.columns[n].type == pa.string() and (role == "run" or (n == 0 and role != "feature")):
                cells = self.columns[n]
                if _TOTAL.fullmatch(cells[-1].as_py() or "") and cells[0] != cells[-1]:
                    same = flags(pc.equal(cells, cells[-1]))
                    if role == "run" or same.sum() == 1:
                        self.forbid(same, n, "so the row holds statistics, not results; remove such rows")

    def keep(self, rows: np.ndarray) -> None:
        """Go on with these rows."""
        self.columns = [column.take(rows) for column in self.columns]
        self.origin, self.rows = rows if self.origin is None else self.origin[rows], len(rows)

    def put(self, name: str, role: str, cells: pa.Array) -> None:
        """Add a column, in place of any with its role."""
        header = self.header
        self.used.update(header.having(role))
        stated = header.stated | dict.fromkeys(header.having(role), IGNORED) | {len(self.columns): role}
        self.header = replace(header, names=(*header.names, name), stated=stated)
        self.columns.append(pa.chunked_array([cells]))

    def line(self, row: Row) -> int:
        """Where a row is: its line in text, its number in Parquet."""
        row = row if self.origin is None else self.origin[row]
        if not self.header.separator:
            return int(row) + 1
        return next(islice(records(self.member, self.header), int(row), None), (0,))[0]

    def refuse(self, message: str, row: Row | None = None, advice: Sequence[str] = ()) -> KodkodError:
        place = "" if row is None else f", {'line' if self.header.separator else 'row'} {self.line(row)}"
        return KodkodError(f"{self.member.name}{place}: {message}", advice)

    def forbid(self, bad: np.ndarray, column: int, message: str) -> None:
        """Refuse the table at the first cell of a column that is marked bad."""
        if bad.any():
            row = int(bad.argmax())
            cell = self.columns[column][row].as_py()
            shown = "empty" if cell in (None, "") else repr(str(cell)[:60])
            raise self.refuse(f"{self.header.names[column] or 'a cell'} is {shown}, {message}", row)

    def note(self, kind: str, message: str, row: Row | None = None) -> None:
        self.log.append(Note(kind, message, self.member.name, None if row is None else self.line(row)))

    def note_unused(self) -> None:
        """Log the columns that hold something and were not read."""
        left = [n for n in range(len(self.columns)) if n not in self.used and not self.is_empty(n)]
        if left:
            names = (self.header.names[n] or f"column {n + 1} (unnamed)" for n in left)
            self.note("unused columns", f"left out the columns {listing(names, 50)}")

    def find(self, role: str) -> int | None:
        """The column with a role. One that has the role's own name goes before its other names."""
        header = self.header
        found = header.having(role)
        found = [n for n in found if header.keys[n] == role.replace("_", "")] or found
        if any(not self.columns[n].equals(self.columns[found[0]]) for n in found[1:]):
            names = " and ".join(header.names[n] for n in found)
            gaps = {n: flags(pc.is_in(self.text(n), pa.array(MISSING))).sum() for n in found}
            likeliest = min(found, key=lambda n: (gaps[n], "best" not in header.keys[n]))
            advice = ("--column", f"{role}={header.called(likeliest)}")
            raise self.refuse(
                f"the columns {names} each could be the {role}; choose one: {shlex.join(advice)}", None, advice
            )
        self.used.update(found)
        return found[0] if found else None

    def text(self, column: int) -> pa.ChunkedArray:
        cells = self.columns[column]
        if cells.type == pa.string() and not cells.null_count:
            return cells
        cells = _cast(cells, pa.string())
        if cells is None:
            raise self.refuse(f"{self.header.names[column]} holds {self.columns[column].type}, not text or numbers")
        return cells.fill_null("")

    def is_empty(self, column: int) -> bool:
        cells = self.columns[column]
        if cells.type != pa.string():
            return bool(cells.null_count == len(cells))
        if len(cells) and cells[0].as_py() not in (None, *MISSING):
            return False
        return bool(pc.all(pc.is_in(cells.fill_null(""), pa.array(MISSING))).as_py())

    def codes(self, column: int | None) -> np.ndarray:
        """A number per row that is equal where the cells are."""
        if column is None:
            return np.zeros(self.rows, np.int32)
        if self.rows <= FEW_ROWS:
            place: dict[str, int] = {}
            return np.array([place.setdefault(cell, len(place)) for cell in self.text(column).to_pylist()], np.int32)
        return self.text(column).dictionary_encode().combine_chunks().indices.to_numpy()

    def labels(self, column: int | None) -> Labels:
        if column is None:
            return Labels(self.codes(None), [None])
        self.used.add(column)
        return labels_of(self.text(column))

    def as_numbers(self, column: int) -> pa.ChunkedArray | None:
        """The column as doubles, or None if it holds something else."""
        cells = self.columns[column]
        if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
            return cells.cast(pa.float64(), safe=False)
        return _cast(self._number_text(column), pa.float64())

    def _number_text(self, column: int) -> pa.ChunkedArray:
        cells = _without(self.text(column), MISSING)
        if self.header.separator not in (",", None) and has_decimal_commas(cells):
            return pc.replace_substring(cells, ",", ".")
        return cells

    def numbers(self, column: int | None) -> np.ndarray:
        """A column of numbers, NaN where a cell is empty or says NA."""
        if column is None:
            return np.full(self.rows, np.nan)
        self.used.add(column)
        is_text = self.columns[column].type == pa.string()
        if is_text and (plain := _cast(self.columns[column], pa.float64())) is not None:
            return doubles(plain)
        cells = self.as_numbers(column)
        if cells is None:
            text = self._number_text(column)
            first = bisect(range(self.rows), False, key=lambda row: _cast(text[: row + 1], pa.float64()) is None)
            bad = np.arange(self.rows) == first
            self.forbid(bad, column, "which is not a plain number such as 1234.5 or -1e-8; mend or remove that line")
        assert cells is not None
        return doubles(cells)

    def counts(self, column: int | None, low: int = 0, high: int = MAX_COUNT, never: bool = False) -> np.ndarray:
        """A column of whole numbers, as doubles with NaN for gaps. With `never`, infinity is a gap too."""
        values = self.numbers(column)
        if column is not None:
            if never:
                values[values == np.inf] = np.nan
            if self.header.separator not in (",", None) and self.columns[column].type == pa.string():
                unclear = flags(pc.match_substring_regex(self.columns[column], THOUSANDS % "."))
                self.forbid(unclear, column, "where the point may mark thousands; write plain whole numbers")
            bad = (values < low) | (values > high) | (np.floor(values) < values)
            self.forbid(bad, column, f"but must be a whole number from {low} to {high:,}")
        return values

    def seeds(self, column: int | None) -> pa.ChunkedArray | None:
        """A column of seeds, which may be too long for a double."""
        if column is None:
            return None
        exact = _cast(_without(self.text(column), MISSING), pa.int64())
        if exact is None:
            return pa.chunked_array([pa.array(self.counts(column, -(2**53), 2**53), pa.int64(), from_pandas=True)])
        return exact


def labels_of(cells: pa.ChunkedArray) -> Labels:
    """A column of names. Spellings that differ only in Unicode form or in padding are one name."""
    place: dict[str | None, int] = {}
    if len(cells) <= FEW_ROWS:
        codes = [place.setdefault(tidy(name), len(place)) for name in cells.to_pylist()]
        return Labels(np.array(codes, np.int32), list(place))
    encoded = cells.dictionary_encode().combine_chunks()
    moved = [place.setdefault(tidy(name), len(place)) for name in encoded.dictionary.to_pylist()]
    return Labels(np.array(moved, np.int32)[encoded.indices.to_numpy()], list(place))


@lru_cache(maxsize=4096)
def tidy(name: str) -> str | None:
    """A name in one Unicode form, without padding; None if nothing is left."""
    name = unicodedata.normalize("NFC", name).strip(PADDING)
    return re.sub(r'^"(.*)"$', r"\1", name) or None  # a space before a quote hides it from the parser


def _typed(table: Table, column: int) -> pa.ChunkedArray:
    cells = _without(table.columns[column], ("",))
    if flags(pc.match_substring_regex(cells, r"^0[\dxX]")).any():  # a code such as 007
        return cells
    for kind in (pa.int64(), pa.float64(), pa.bool_(), pa.date32(), pa.timestamp("us")):
        typed = table.as_numbers(column) if kind == pa.float64() else _cast(_without(cells, MISSING), kind)
        if typed is not None and typed.null_count < len(typed):
            return typed
    return cells


def _names_columns(header: Header) -> bool:
    """A title has one cell; so has a header of one column beside an unnamed index."""
    named = sum(map(bool, header.names))
    return header.separator != " " and (named > 1 or (len(header.names) == 2 and bool(header.names[1])))


def read_table(path: str | os.PathLike[str]) -> pa.Table:
    """A CSV, TSV or Parquet file, compressed or not, with each column in the narrowest type that holds it."""
    member = read_file(path)
    if member.data.startswith(PARQUET):
        return read_parquet(member)
    check_readable(member)
    first = member.head.splitlines(keepends=True)[0]
    header = find_header(member, _names_columns, Options())
    table = Table(member, header) if header else None
    if header is None or table is None or (header.line > 1 and not table.rows):  # one column
        header = Header((tidy(decode(first, member.name)) or "",), ",", 1, len(first))
        table = Table(member, header)
    for note in table.log:
        log.warning("%s: %s", note.file, note.message)
    kept = [n for n, name in enumerate(header.names) if name or not table.is_empty(n)]
    if not kept:
        raise KodkodError(f"{member.name} has no header")
    return pa.table([_typed(table, n) for n in kept], names=[header.names[n] or f"column{n + 1}" for n in kept])
