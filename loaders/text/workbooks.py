"""Workbooks as rows of cells, and their sheets as tables."""

import csv
import io
from typing import Any
from zipfile import ZipFile

from ...errors import KodkodError
from ..files.unpack import Member

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def is_workbook(member: Member) -> bool:
    return member.data.startswith(_SIGNATURES) and member.suffix.startswith((".xls", ".ods"))


def read_sheets(member: Member, fill_merged: bool = False) -> dict[str, list[list[Any]]]:
    """The rows of each filled sheet. With `fill_merged`, a cell that spans rows counts in each. Raises many kinds."""
    from python_calamine import CalamineWorkbook

    if member.data.startswith(b"PK") and (part := ZipFile(io.BytesIO(member.data)).testzip()):
        raise ValueError(f"{part} fails its checksum")  # which calamine does not verify
    book, sheets = CalamineWorkbook.from_filelike(io.BytesIO(member.data)), {}
    for name in book.sheet_names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=fill_merged)
        if sheet.height:
            rows = sheets[name] = sheet.to_python(skip_empty_area=False)
            for (top, left), (bottom, _) in (fill_merged and sheet.merged_cell_ranges) or ():
                for row in rows[top + 1 : bottom + 1] if left < len(rows[0]) else ():
                    row[left] = rows[top][left]
    return sheets


def _as_text(rows: list[list[Any]]) -> bytes:
    text = io.StringIO()
    # A workbook holds every number as a float.
    cells = ([int(c) if isinstance(c, float) and c.is_integer() and abs(c) < 2**53 else c for c in row] for row in rows)
    csv.writer(text).writerows(cells)
    return text.getvalue().encode()


def sheet_members(member: Member, chosen: str | None) -> list[Member]:
    """Each sheet, or the chosen one, as a CSV file whose lines are its rows."""
    try:
        sheets = read_sheets(member, fill_merged=True)
    except Exception as error:
        raise KodkodError(f"{member.name} is damaged ({error}); get a whole copy") from error
    named = len(sheets) > 1
    return [
        Member(f"{member.name}/{name}.sheet" if named else member.name, _as_text(rows))
        for name, rows in sheets.items()
        if chosen in (None, name)
    ]
