"""From a file to columns of cells. Arrow does the parsing; this places its faults."""

import csv
import io
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import KodkodError
from ..files.packs import Pack
from ..files.unpack import Member, escaped
from .decoding import check_utf8
from .header import GUARDED, PADDING, PARQUET, Header

MAX_CELLS = 200_000_000
_TRIM, _NOTHING = pc.TrimOptions(PADDING), pa.scalar("")


def records(member: Member, header: Header, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Line number and fields of each row that is not empty. Slow: only for placing a fault."""
    reader = csv.reader(
        io.StringIO(_body(member, header).to_pybytes().decode(), newline=""),
        delimiter=header.separator or ",",
        strict=strict,
    )
    line = header.line + 1
    try:
        for fields in reader:
            if any(field.strip(PADDING) for field in fields):
                yield line, fields
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise KodkodError(f"{member.name}, line {line}: a quote is not closed properly ({error}); mend it") from error


def _body(member: Member, header: Header) -> pa.Buffer:
    if header.separator == " ":
        lines = member.data[header.end :].splitlines()
        return pa.py_buffer(b"\n".join(map(b" ".join, map(bytes.split, lines))))
    return pa.py_buffer(member.data)[header.end :]


def _fault(member: Member, header: Header, error: Exception) -> KodkodError:
    for line, fields in records(member, header):
        if len(fields) != len(header.names):
            return KodkodError(
                f"{member.name}, line {line}: found {len(fields)} fields where the header on line {header.line} "
                f"has {len(header.names)}; mend or remove that line"
            )
    return KodkodError(f"{member.name} cannot be read as a table ({str(error)[:200]})")


def read_text(member: Member, header: Header) -> list[pa.ChunkedArray]:
    """The columns as trimmed text, without the rows that are empty."""
    from pyarrow import csv as arrow_csv

    check_utf8(member)
    names, body = [str(n) for n in range(len(header.names))], _body(member, header)
    if not len(body):
        return [pa.chunked_array([], pa.string()) for _ in names]
    if member.data.count(b'"', header.end) % 2:  # an open quote would swallow the rows below it
        sum(1 for _ in records(member, header, strict=True))
    blank = f"{PADDING}{header.separator}"
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=min(len(body) + 1, 8 << 20)),
            arrow_csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip(blank) else "skip",
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowException as error:
        raise _fault(member, header, error) from error
    columns, table = table.columns, None
    empty, has_apostrophes = np.ones(len(columns[0]), bool), b"'" in member.data
    is_padded = not member.data.isascii() or any(mark in member.data for mark in (b" ", b"\t", b"\0", b'"'))
    for n, column in enumerate(columns):
        if is_padded:
            columns[n] = pc.utf8_trim(column, options=_TRIM)
        if has_apostrophes:
            columns[n] = pc.replace_substring_regex(columns[n], GUARDED, r"\1")
        if empty.any():
            empty &= pc.equal(columns[n], _NOTHING).to_numpy()
    return [column.filter(~empty) for column in columns] if empty.any() else columns


def read_parquet(member: Member) -> pa.Table:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(member.data), page_checksum_verification=True)
        if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
            raise KodkodError(f"{member.name} has more than the limit of {MAX_CELLS:,} cells; split it")
        table = file.read()
        table.validate(full=True)
        return table
    except (pa.ArrowException, OSError, ValueError) as error:
        raise KodkodError(f"{member.name} is damaged or cut short ({str(error)[:200]}); get a whole copy") from error


def check_readable(member: Member) -> None:
    if member.data.startswith(PARQUET):
        read_parquet(member)
    elif not member.data.strip():
        raise KodkodError(f"{member.name} is empty")
    elif b"\0" in member.data[:64]:
        raise KodkodError(f"{member.name} is neither UTF-8 text nor Parquet; save it as CSV in UTF-8")


def read_file(path: str | os.PathLike[str]) -> Member:
    """The one file at a path, unpacked if it is compressed."""
    label, path = escaped(os.fspath(path)), Path(os.path.expanduser(path))
    if not os.path.isfile(path):
        raise KodkodError(f"{label}: there is no such file")
    try:
        members = list(islice(Pack(path, label).members(), 2))
    except KodkodError as error:
        raise KodkodError(f"{label}: {error.message}") from error
    if len(members) != 1:
        raise KodkodError(f"{label} must hold exactly one table; unpack it and name the file")
    return Member(label, members[0].data)
