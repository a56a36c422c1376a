"""Tables as text, a chunk of rows at a time. DuckDB formats the cells, which is far faster than Python."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ..schema.sql import literal
from .escapes import latex_text, markdown_text, one_line

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation as Relation

CHUNK = 5000
_FLOATS = ("float", "double")
# A spreadsheet would run text that starts like this, unless it is a plain number or a lone sign. Text that looks
# guarded already is guarded again, so that reading can always take one apostrophe off.
FORMULA, NUMBER = r"^'*(\s*[=+\-@]|[\t\r])", r"[+-]?\d+\.?\d*([eE][+-]?\d+)?|[=+-]"


def _is_number(kind: Any) -> bool:
    return kind.id in (*_FLOATS, "decimal") or kind.id.endswith(("int", "integer"))


def _chunks(relation: Relation, expressions: Sequence[str]) -> Iterator[list[tuple[Any, ...]]]:
    rows = relation.project(", ".join(f"{text} AS c{n}" for n, text in enumerate(expressions)))
    return iter(lambda: rows.fetchmany(CHUNK), [])


def _cells(relation: Relation, cell: Callable[[str, Any], str]) -> list[str]:
    return [cell(f"#{n}", kind) for n, kind in enumerate(relation.types, 1)]


def _readable(column: str, kind: Any) -> str:
    """Six digits of a float, or all those before its point."""
    if kind.id in _FLOATS:
        text = f"if(abs({column}) BETWEEN 1e5 AND 1e12, printf('%.0f', {column}), printf('%.6g', {column}))"
    else:
        text = rf"regexp_replace({column}::VARCHAR, '[\x00-\x1f\x7f-\x9f]', ' ', 'g')"
    return f"coalesce({text}, '')"


def _header(relation: Relation) -> list[str]:
    return list(map(one_line, relation.columns))


def aligned(relation: Relation) -> Iterator[str]:
    """Columns are as wide as the first chunk needs."""
    chunks = _chunks(relation, _cells(relation, _readable))
    header, first = _header(relation), next(chunks, [])
    widths = [max(map(len, column)) for column in zip(header, *first, strict=True)]
    line = "  ".join(f"%{'' if _is_number(k) else '-'}{w}s" for k, w in zip(relation.types, widths, strict=True))
    rows = [tuple(header), tuple("-" * width for width in widths), *first]
    while rows:
        yield "".join([(line % row).rstrip() + "\n" for row in rows])
        rows = next(chunks, [])


def _csv_cell(column: str, kind: Any) -> str:
    # Half the time of the csv module on a million rows. Importing Arrow's writer nearly doubles a short query's.
    text = f"{column}::VARCHAR"
    if not _is_number(kind):
        risky = f"regexp_matches({text}, {literal(FORMULA)}) AND NOT regexp_full_match({text}, '{NUMBER}')"
        text = f"if({risky}, '''' || {text}, {text})"
        text = f"""if(regexp_matches({text}, '^$|[",;\t\r\n]'), '"' || replace({text}, '"', '""') || '"', {text})"""
    return f"coalesce({text}, '')"


def csv(relation: Relation) -> Iterator[str]:
    """NULL is an empty field. Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    names = ["'" + name if re.search(FORMULA, name) else name for name in relation.columns]
    header = ",".join('"' + n.replace('"', '""') + '"' if re.search('[",;\t\r\n]', n) else n for n in names) + "\n"
    for rows in _chunks(relation, [f"concat_ws(',', {', '.join(_cells(relation, _csv_cell))})"]):
        yield header + "\n".join([row for (row,) in rows]) + "\n"
        header = ""
    yield header


def _json_cell(column: str, kind: Any) -> str:
    # With the json module, a query of a million rows takes 2.5 to 3 times as long.
    text = f"to_json({column})::VARCHAR"
    if kind.id in _FLOATS:
        text = f"""if(isfinite({column}), {text}, '"' || replace({column}::VARCHAR, '-nan', 'nan') || '"')"""
    return f"coalesce({text}, 'null')"


def _quote_nested_infinities(text: str) -> str:
    words = {"Infinity": '"inf"', "-Infinity": '"-inf"', "NaN": '"nan"'}
    return re.sub(r'"(?:[^"\\]|\\.)*"|-?Infinity|NaN', lambda match: words.get(match[0], match[0]), text)


def json_rows(relation: Relation) -> Iterator[str]:
    """A list of objects. JSON has no infinity, so that is the string "inf"."""
    names: list[str] = []
    for name in relation.columns:
        while name in names:
            name += "_"
        names.append(name)
    cells = zip(names, _cells(relation, _json_cell), strict=True)
    fields = ", ".join(f"{literal(json.dumps(name, ensure_ascii=False) + ': ')} || {cell}" for name, cell in cells)
    nested = any(kind.id in ("list", "array", "struct", "map", "union") for kind in relation.types)
    opening = "[\n"
    for rows in _chunks(relation, [f"'  {{' || concat_ws(', ', {fields}) || '}}'"]):
        text = ",\n".join([row for (row,) in rows])
        yield opening + (_quote_nested_infinities(text) if nested else text)
        opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def markdown(relation: Relation) -> Iterator[str]:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(markdown_text, cells))} |\n"

    chunks = _chunks(relation, _cells(relation, _readable))
    rows = next(chunks, [])
    yield line(_header(relation)) + line(["--:" if _is_number(kind) else ":--" for kind in relation.types])
    while rows:
        yield "".join(map(line, rows))
        rows = next(chunks, [])


def _latex_number(text: str) -> str:
    text = re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", text).removeprefix("1\\times ")
    return text and "$" + text.replace("inf", r"\infty").replace("nan", r"\mathrm{NaN}") + "$"


def latex(relation: Relation) -> Iterator[str]:
    """A `tabular`, which needs the package booktabs."""
    numeric = [_is_number(kind) for kind in relation.types]
    writers = [_latex_number if number else latex_text for number in numeric]
    chunks = _chunks(relation, _cells(relation, _readable))
    rows = next(chunks, [])
    yield f"\\begin{{tabular}}{{{''.join('r' if number else 'l' for number in numeric)}}}\n\\toprule\n"
    yield " & ".join(map(latex_text, _header(relation))) + " \\\\\n\\midrule\n"
    while rows:
        yield "".join(" & ".join(w(cell) for w, cell in zip(writers, row, strict=True)) + " \\\\\n" for row in rows)
        rows = next(chunks, [])
    yield "\\bottomrule\n\\end{tabular}\n"


RENDERERS: dict[str, Callable[[Relation], Iterator[str]]] = {
    "table": aligned, "csv": csv, "json": json_rows, "markdown": markdown, "latex": latex,
}  # fmt: skip
