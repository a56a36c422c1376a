"""Tables that no filter changes, as the page's script takes them."""

from typing import Any

import pyarrow as pa

from ..sheets import Cell, Sheet
from ..typesetting import plain
from .packing import Json

MOST_ROWS = 300


def _text(value: Any) -> str | None:
    """With all its digits, and in a form that JSON has even if it is infinite."""
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def sheet_card(title: str, sheet: Sheet) -> Json:
    def entry(cell: Cell, heading: str) -> Json:
        return cell._asdict() | ({"owner": cell.text} if heading == "Algorithm" else {})

    blocks = [[list(map(entry, row, sheet.header)) for row in block] for block in sheet.blocks]
    laid_out = {"header": sheet.header, "blocks": blocks, "keys": sheet.keys, "isFixed": len(blocks) > 1}
    return {"title": title, "caption": sheet.explained("Bold is"), "sheet": laid_out}


def table_card(title: str, rows: pa.Table, sheet: Sheet | None = None) -> Json:
    """The first rows, laid out as `sheet` or else plainly, and as they are for a download."""
    shown = rows[:MOST_ROWS]
    card = sheet_card(title, sheet or plain(shown, [], {}))
    card["records"] = [{name: _text(value) for name, value in row.items()} for row in shown.to_pylist()]
    card["notes"] = [f"These are the first {MOST_ROWS} of {len(rows):,} rows."] * (len(rows) > MOST_ROWS)
    return card
