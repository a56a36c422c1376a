"""Tables laid out for people, and their rendering as text, Markdown or LaTeX."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from heapq import nlargest
from typing import NamedTuple

from .escapes import latex_text, markdown_text, one_line


class Cell(NamedTuple):
    """A `mark` follows the text, and is never bold."""

    text: str = ""
    bold: bool = False
    mark: str = ""


Row = list[Cell]


@dataclass(frozen=True)
class Sheet:
    """The rows of one of the `blocks` stay together. The first `keys` columns name the rows, and the rest hold figures.

    `bold` says which figures are. If it `stacks`, LaTeX breaks long headings in two. So many columns of figures
    stay `together`, however wide they are.
    """

    caption: str
    header: list[str]
    blocks: list[list[Row]]
    keys: int = 1
    bold: str = ""
    stacks: bool = False
    together: int = 1

    @property
    def rows(self) -> list[Row]:
        return [row for block in self.blocks for row in block]

    def explained(self, emphasis: str) -> str:
        is_used = self.bold and any(cell.bold for row in self.rows for cell in row[self.keys :])
        return one_line(f"{self.caption} {emphasis} {self.bold}." if is_used else self.caption)

    def widths(self, measure: Callable[[str], float]) -> list[float]:
        """Of the widest text in each column, which is among its longest."""
        columns = zip(self.header, *([cell.text + cell.mark for cell in row] for row in self.rows), strict=True)
        return [max(map(measure, nlargest(50, column, key=len))) for column in columns]

    def side_by_side(self, widths: Sequence[float], room: float) -> list["Sheet"]:
        """Parts of about equal width that fit the room, each with the key columns."""
        left, figures = room - sum(widths[: self.keys]), range(self.keys, len(widths))
        for most in range(len(figures), 0, -1):
            size = -(-len(figures) // -(-len(figures) // most))
            parts = [figures[start : start + size] for start in range(0, len(figures), size)]
            if size <= self.together or all(sum(widths[column] for column in part) <= left for part in parts):
                return [self._columns([*range(self.keys), *part]) for part in parts]
        return [self]

    def _columns(self, columns: list[int]) -> "Sheet":
        blocks = [[[row[column] for column in columns] for row in block] for block in self.blocks]
        return replace(self, header=[self.header[column] for column in columns], blocks=blocks)


def text(sheets: Sequence[Sheet]) -> Iterator[str]:
    def cells(row: Row, keys: int) -> list[str]:
        return [one_line(cell.text) for cell in row[:keys]] + [
            (f"{c.text}*" if c.bold else c.text) + c.mark for c in row[keys:]
        ]

    for number, sheet in enumerate(sheets):
        yield ("\n" if number else "") + textwrap.fill(sheet.explained("* marks"), 120, break_on_hyphens=False) + "\n"
        for part in sheet.side_by_side(sheet.widths(lambda cell: len(cell) + 3), 200):
            blocks = [[cells(row, part.keys) for row in block] for block in part.blocks]
            header = list(map(one_line, part.header))
            columns = zip(header, *(row for block in blocks for row in block), strict=True)
            widths = [max(map(len, column)) for column in columns]
            line, rule = "  ".join(f"%-{width}s" for width in widths), ["-" * width for width in widths]
            rows = [header, *(row for block in blocks for row in [rule, *block])]
            yield "\n" + "".join((line % tuple(row)).rstrip() + "\n" for row in rows)


def markdown(sheets: Sequence[Sheet]) -> Iterator[str]:
    def cell(each: Cell) -> str:
        escaped = markdown_text(one_line(each.text))
        return (f"**{escaped}**" if each.bold else escaped) + each.mark

    for number, sheet in enumerate(sheets):
        sides = [":--" if column < sheet.keys else "--:" for column in range(len(sheet.header))]
        rows = [[cell(Cell(name)) for name in sheet.header], sides, *(list(map(cell, row)) for row in sheet.rows)]
        yield ("\n" if number else "") + markdown_text(sheet.explained("Bold is")) + "\n\n"
        yield "".join(f"| {' | '.join(row)} |\n" for row in rows)


class _Font(NamedTuple):
    """In points, in a document of 10 points."""

    command: str
    digit: float
    line: float
    padding: int


_FONTS = (_Font(r"\small", 4.7, 11, 4), _Font(r"\footnotesize", 4.35, 9.5, 4), _Font(r"\scriptsize", 4.1, 8, 3))
# One of two columns, the text of the class article, and the most that stays readable when it is shrunk to that.
_COLUMN_WIDTH, _PAGE_WIDTH, _MOST_WIDTH = 240, 345, 500
_PAGE_HEIGHT, _RULE = 505, 5  # less a table's heading
# Only where graphicx is loaded does this shrink a table that is too wide.
SHRINK = r"\providecommand{\resizebox}[3]{#3}\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_DIGITS = dict.fromkeys(" .,:()ilI", 0.62) | dict.fromkeys("±+−=-%", 1.55) | {"∞": 2.0}


def _in_digits(cell: str) -> float:
    return sum(_DIGITS.get(letter, 1.5 if letter.isupper() else 1) for letter in cell)


def _lines(sheet: Sheet, heading: str) -> list[str]:
    if not sheet.stacks or len(heading) < 8 or " " not in heading:
        return [heading]
    middle = min(
        (place for place, letter in enumerate(heading) if letter == " "),
        key=lambda place: abs(2 * place - len(heading)),
    )
    return [heading[:middle], heading[middle + 1 :]]


def _fitted(sheet: Sheet) -> tuple[_Font, float, list[Sheet]]:
    """The largest font in which it fits a page or else the smallest, its width in that, and its parts."""
    longest_lines = [max(_lines(sheet, heading), key=len) for heading in sheet.header]
    widths = replace(sheet, header=longest_lines).widths(_in_digits)
    for font in _FONTS:
        points = [1.08 * font.digit * width + 2 * font.padding for width in widths]  # bold is wider
        if sum(points) <= _PAGE_WIDTH:
            break
    return font, sum(points), sheet.side_by_side(points, _MOST_WIDTH)


def _pages(sheet: Sheet, font: _Font, caption: str) -> Iterator[list[list[Row]]]:
    room = max(_PAGE_HEIGHT - 12 * (1 + len(caption) // 72), 100)
    most = int(room / font.line)
    page: list[list[Row]] = []
    for block in (whole[start : start + most] for whole in sheet.blocks for start in range(0, len(whole), most)):
        if page and sum(len(rows) * font.line + _RULE for rows in [*page, block]) > room:
            yield page
            page = []
        page.append(block)
    yield page


@lru_cache(4096)
def _latex_cell(cell: Cell, is_figure: bool) -> str:
    escaped = latex_text(one_line(cell.text.replace("-", "−") if is_figure else cell.text))
    mark = cell.mark.strip().replace("−", "-")
    sign, rest = (mark[0], mark[1:]) if mark[:1] in ("+", "=", "-") else ("", mark)
    raised = rest.replace("★", r"\star ").replace("↓", r"\downarrow ")
    figure = rf"\textbf{{\boldmath {escaped}}}" if cell.bold else escaped
    return figure + (sign and rf"\,${sign}$") + (raised and f"$^{{{raised}}}$")


def _latex_row(row: Row, keys: int) -> str:
    return " & ".join([_latex_cell(cell, column >= keys) for column, cell in enumerate(row)]) + " \\\\\n"


def _latex_header(sheet: Sheet) -> str:
    cells = []
    for column, heading in enumerate(sheet.header):
        lines, side = [latex_text(one_line(line)) for line in _lines(sheet, heading)], "lr"[column >= sheet.keys]
        cells.append(lines[0] if len(lines) == 1 else rf"\shortstack[{side}]{{{lines[0]}\strut\\{lines[1]}}}")
    return " & ".join(cells) + " \\\\\n"


def latex(sheets: Sequence[Sheet]) -> Iterator[str]:
    """Floats that need only the package booktabs. What would not fit a page becomes several, under one number."""
    for sheet in sheets:
        (font, width, parts), caption = _fitted(sheet), sheet.explained("Bold is")
        kind = "table" if width <= _COLUMN_WIDTH else "table*"
        same_number = ""
        for part in parts:
            sides = "l" * part.keys + "r" * (len(part.header) - part.keys)
            for page in _pages(part, font, caption):
                yield f"\\begin{{{kind}}}[tp]\n\\centering\n{same_number}"
                yield f"\\caption{{{latex_text(caption)}}}\\smallskip\n"
                yield f"{font.command}\\setlength{{\\tabcolsep}}{{{font.padding}pt}}\n{SHRINK}\n"
                yield f"\\begin{{tabular}}{{{sides}}}\n\\toprule\n{_latex_header(part)}"
                for block in page:
                    yield "\\midrule\n" + "".join(_latex_row(row, part.keys) for row in block)
                yield f"\\bottomrule\n\\end{{tabular}}%\n}}\n\\end{{{kind}}}\n"
                caption = one_line(sheet.caption).partition(". ")[0].removesuffix(".") + ", continued."
                same_number = r"\addtocounter{table}{-1}"


RENDERERS: dict[str, Callable[[Sequence[Sheet]], Iterator[str]]] = {"table": text, "markdown": markdown, "latex": latex}
