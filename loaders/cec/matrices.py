"""The matrices of numbers in a text file, MATLAB file or workbook, apart from their titles and labels."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import KodkodError
from ..files.unpack import Member
from ..text.decoding import skim
from ..text.dialect import NO_NUMBER, has_decimal_commas, sniff, split
from ..text.workbooks import is_workbook, read_sheets

MAX_BYTES = 64 << 20  # the largest official file, of 2024, has 0.7 MB
PLACEHOLDER = 1e300  # from here up, a cell stands for "not run"
_STATISTIC = re.compile(
    r"(?i)(?<![a-z])(best|worst|min|max|minimum|maximum|mean|median|average|avg|std\w*|standard|sd|var|variance"
    r"|total|sum|time)(?![a-z])"
)
_NO_NUMBER = re.compile(NO_NUMBER)
_INNER_COMMA = re.compile(r"(?<=\d),(?=\d)")
_CUT_FRACTION = re.compile(r"\d,0\d")  # no number starts so
_FIGURE = re.compile(r"\s*[-+]?[\d.]\S*\s*")


class NoRuns(KodkodError):
    """A file that is something else than runs, and so does no harm beside an entry."""


class Matrix(NamedTuple):
    """Numbers, NaN where there are none, with a label (maybe empty) for each row and column."""

    values: np.ndarray
    rows: list[str]
    columns: list[str]
    skipped: tuple[int, ...] = ()  # lines with other numbers, such as statistics

    def transposed(self) -> Matrix:
        return Matrix(self.values.T, self.columns, self.rows, self.skipped)


class _Line(NamedTuple):
    number: int
    label: list[str]  # the cells before and after the numbers
    values: list[float]
    start: int = 0  # how many come before

    @property
    def text(self) -> str:
        return " ".join(self.label).strip()


def is_binary_table(member: Member) -> bool:
    return is_workbook(member) or member.data.startswith(b"MATLAB")


def _number(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return np.nan if not cell.strip().strip("-") or _NO_NUMBER.match(cell.strip()) else None


def _line(number: int, cells: list[str]) -> _Line:
    """A line as its label and the numbers that end it. After a row of numbers, text counts as label too."""
    while cells and not cells[-1].strip():
        cells.pop()
    start = 1 if cells and (not cells[0].strip() or _number(cells[0]) is None) else 0
    try:
        return _Line(number, cells[:start], list(map(float, cells[start:])), start)
    except ValueError:
        values = [_number(cell) for cell in cells]
    # A letter per cell: t for text, n for a number, _ for nothing.
    marks = "".join("t" if v is None else "n" if cell.strip() else "_" for cell, v in zip(cells, values, strict=True))
    end = len(marks.rstrip("t_")) if marks.rstrip("t_").endswith("nnn") else len(marks)
    start = end - len(marks[:end].rpartition("t")[2].lstrip("_"))
    return _Line(number, cells[:start] + cells[end:], values[start:end], start)  # type: ignore[arg-type]


def _with_points(cells: list[str]) -> list[str]:
    return [_INNER_COMMA.sub(".", cell) if "," in cell else cell for cell in cells]


def _count_numbers(cells: list[str]) -> int:
    line = _line(0, _with_points(cells))
    is_cut = re.search(r"([;\t|]|\d: )\s*[-+]?\d[\d.'\s]*$", line.text)  # as 1;0,5 is at its comma
    return -1 if is_cut and len(line.values) == 1 else len(line.values)


def _cells(data: bytes) -> Iterable[list[str]]:
    """The cells of each line, under the separator that finds the most numbers in a typical line."""
    lines = skim(data).rstrip("\x1a").splitlines()
    filled = sorted([line for line in lines if line.rstrip(' \t,;|"')[-1:].isdigit()] or lines or [""], key=len)
    typical = filled[len(filled) * 3 // 4]
    separator = sniff(typical.replace('"', ""), _count_numbers)[0]
    if separator == "," and re.fullmatch(r'"[^"]*,\s[^"]*"', typical):  # a spreadsheet quoted each line as one cell
        separator = " "
    rows = list(split(lines if separator == "," else [line.replace('"', "") for line in lines], separator))
    if separator == "," and "." not in typical and '"' not in typical and any(map(_CUT_FRACTION.search, filled)):
        raise KodkodError("has commas both between its numbers and as decimal marks; save it with points or semicolons")
    if not any("," in "".join(row) for row in rows):
        return rows
    width = Counter(len(row) for row in rows for _ in row).most_common(1)[0][0]  # titles may have points
    figures = [cell.strip() for row in rows if len(row) == width for cell in row if _FIGURE.fullmatch(cell)]
    return map(_with_points, rows) if has_decimal_commas(pa.array(figures, pa.string())) else rows


def _bare(data: bytes) -> np.ndarray | None:
    """The official layout, numbers and white space alone, which Arrow reads several times as fast."""
    if b"," in data or b"\t\t" in data:
        return None
    try:
        fields = pc.ascii_split_whitespace(pa.array([line.strip() for line in data.splitlines()], pa.string()))
        widths = np.diff(fields.offsets.to_numpy())
        values = fields.values.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    return values.reshape(len(widths), -1) if len(widths) > 1 and widths.min() == widths.max() else None


def is_scale(values: Sequence[float] | np.ndarray) -> bool:
    """Whether numbers count the rows, or name checkpoints by evaluations or fractions, rather than measure."""
    if len(values) < 3 or not 0 <= values[0] < values[1] < values[2] or not (np.diff(values) > 0).all():
        return False
    marks = np.asarray(values)
    counted = marks[0] <= 1 and marks[-1] <= marks[0] + len(marks)
    return bool(marks[-1] == 1 or (marks[-1] <= 1e8 and not (marks % 1).any() and (counted or marks[-1] % 1000 == 0)))


def is_statistic(label: str) -> bool:
    """'Mean error' is one; 'Best of run 3' and 'Max FEs' are not."""
    return bool(label and _STATISTIC.search(label)) and not re.search(r"(?i)\d|fes|feterm|evaluations", label)


def _block(lines: list[_Line]) -> list[_Line]:
    """The lines of the matrix. Titles and statistics may stand around it, but nothing within."""
    numeric = [line for line in lines if line.values]
    if not numeric:
        raise NoRuns("holds no rows of numbers")
    sizes: Counter[int] = Counter()
    for line in numeric:
        sizes[len(line.values)] += len(line.values)
    width = sizes.most_common(1)[0][0]
    block = [line for line in numeric if len(line.values) == width]
    if width == 1:  # prose, where only the wording tells a run from a setting
        wording = [re.sub(r"[\d\s]+", "", line.text) for line in block]
        usual = Counter(wording).most_common(1)[0][0]
        block = [line for line, words in zip(block, wording, strict=True) if words == usual]
    if odd := next((line for line in block if line.label and _holds_data(line, width)), None):
        raise NoRuns(f"has {odd.label[-1].strip()[:30]!r} among the numbers on line {odd.number}; keep only numbers")
    taken = {line.number for line in block}
    for line in lines:
        if line.number in taken or is_statistic(line.text):
            continue
        figures = len(line.values) + sum(bool(_FIGURE.fullmatch(cell)) for cell in line.label)
        is_text = re.match(r"[\W_]*[^\W\d_]", line.text) and (width == 1 or 2 * figures <= width)
        within = block[0].number < line.number < block[-1].number
        if within or (figures and not is_text and not _is_header(line, block)):
            cause = f"{len(line.values)} numbers" + (f" after {line.label[-1].strip()[:30]!r}" if line.text else "")
            raise KodkodError(f"line {line.number} has {cause} where the other lines have {width}; mend it")
    return block


def _holds_data(line: _Line, width: int) -> bool:
    """Whether a label has more figures than it takes to name a run or a checkpoint."""
    if width == 1:
        return bool(re.search(r"\d\.\d", line.text))
    return len(line.label) > 1 and sum(bool(_FIGURE.fullmatch(cell)) for cell in line.label) > 1


def _is_header(line: _Line, block: list[_Line]) -> bool:
    """Such as 'Run 1 Run 2 Run 3', or a title that starts with a figure."""
    words = sum(bool(re.search(r"[^\W\d_]{2}|[^\W\d_eE]", cell)) for cell in line.label)
    return line.number < block[0].number and 2 * words >= len(line.label) + len(line.values)


def _heading(above: list[_Line], row: _Line) -> list[str]:
    """The labels of the columns, from the last line above the matrix that has enough cells, if they line up."""
    width = len(row.values)
    if width == 1:
        return [above[-1].text if above else ""]
    for line in reversed(above):
        cells = [*line.label, *(f"{value:.12g}" for value in line.values)]
        if len(cells) == width + len(row.label):
            return cells[row.start : row.start + width]
        if len(cells) >= width - 1:  # R writes no cell above the labels of the rows
            return ["", *cells][-width:] if len(cells) <= width else [""] * width
    return [""] * width


def _tidy(matrix: Matrix) -> Matrix:
    """Turn leading columns that only number the rows into labels, and drop rows of statistics."""
    values, rows, columns, skipped = matrix
    while values.shape[1] > 1 and is_scale(values[:, 0]):
        rows = [f"{row} {mark:.12g}".strip() for row, mark in zip(rows, values[:, 0], strict=True)]
        values, columns = values[:, 1:], columns[1:]
    if len(set(rows)) > 1 and _STATISTIC.search(" ".join(rows)):
        kept = [n for n, row in enumerate(rows) if not is_statistic(row)]
        if len(rows) > len(kept) < 3:
            raise NoRuns(f"holds statistics ({', '.join(rows[:5])}), not runs")
        values, rows = values[kept], [rows[n] for n in kept]
    return Matrix(values, rows, columns, skipped)


def _finish(matrix: Matrix) -> Matrix:
    matrix.values[np.abs(matrix.values) >= PLACEHOLDER] = np.nan
    return _tidy(_tidy(matrix).transposed()).transposed()


def _matrix(rows: Iterable[list[str]]) -> Matrix:
    lines = [line for n, cells in enumerate(rows, 1) if (line := _line(n, cells)).label or line.values]
    first = next((n for n, line in enumerate(lines) if len(line.values) > 2), None)
    if first is not None and first + 1 < len(lines) and is_scale(lines[first].values):
        number, label, marks, _ = lines[first]
        lines[first] = _Line(number, [*label, *(f"at {mark:.12g}" for mark in marks)], [])
    block = _block(lines)
    taken = {line.number for line in block}
    above = [line for line in lines if line.number < block[0].number]
    values = np.array([line.values for line in block])
    skipped = tuple(line.number for line in lines if line.values and line.number not in taken)
    return _finish(Matrix(values, [line.text for line in block], _heading(above, block[0]), skipped))


def _sheets(member: Member) -> dict[str, Any]:
    """The filled sheets of a workbook as rows, or the arrays of numbers in a MATLAB file."""
    try:
        if member.data.startswith(b"MATLAB"):
            from scipy.io import loadmat

            arrays = {k: v for k, v in loadmat(io.BytesIO(member.data)).items() if isinstance(v, np.ndarray)}
            return {k: v.squeeze() for k, v in arrays.items() if v.dtype.kind in "fiu" and v.size > 1 and k[0] != "_"}
        return read_sheets(member)
    except NotImplementedError as error:
        raise KodkodError("is in MATLAB's format 7.3; save it again with -v7") from error
    except Exception as error:  # both readers raise many kinds
        raise KodkodError(f"is damaged ({error}); get a whole copy") from error


def _attempt(content: Any) -> Matrix | KodkodError:
    try:
        if not isinstance(content, np.ndarray):
            return _matrix(content)
        if content.ndim > 2:
            raise KodkodError(f"has {content.ndim} axes; save one matrix for each function and dimension")
        values = np.array(content, float).reshape(len(content), -1)
        return _finish(Matrix(values, [""] * values.shape[0], [""] * values.shape[1]))
    except KodkodError as error:
        return error


def read_matrices(member: Member) -> dict[str, Matrix | KodkodError]:
    """A file's matrices by sheet or variable ("" for text), or why there is none, in words that follow its name."""
    try:
        if len(member.data) > MAX_BYTES:
            raise NoRuns(f"is larger than the limit of {MAX_BYTES >> 20} MiB for a matrix of results")
        if is_binary_table(member):
            matrices = {
                name: _attempt(rows if isinstance(rows, np.ndarray) else (list(map(str, row)) for row in rows))
                for name, rows in _sheets(member).items()
            }
            return matrices or {"": NoRuns("holds no matrix of numbers")}
        if b"\0" in member.data:
            raise NoRuns("is not UTF-8 text, a workbook or a MATLAB file; save it as one")
        bare = _bare(member.data)
        return {"": _attempt(_cells(member.data) if bare is None else bare)}
    except csv.Error as error:
        return {"": NoRuns(f"is not a table ({error})")}
    except KodkodError as error:
        return {"": error}
