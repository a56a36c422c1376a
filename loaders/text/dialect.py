"""How people and programs write cells: separators, decimal commas, and words for a missing value."""

import csv
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

MISSING = ("", "NA", "na", "N/A", "n/a", "#NA", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None")
YES, NO = ("1", "1.0", "true", "yes"), ("0", "0.0", "false", "no")
# Amid bare numbers they count in any letter case, as does C's way on Windows with what is not finite.
NO_NUMBER = rf"(?i)^[+-]?({'|'.join(filter(None, MISSING))}|1\.#(inf|ind|qnan|snan).*|nan\(\w*\))$"
THOUSANDS = r"^[+-]?[1-9]\d{0,2}[%s]\d{3}$"  # with the mark to be filled in


def split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """The cells of each line. A space stands for any stretch of white space."""
    lines = (" ".join(line.split()) for line in lines) if separator == " " else lines
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def sniff(line: str, worth: Callable[[list[str]], int]) -> list[str]:
    """The separators in a line, likeliest first. `worth` counts the cells that make sense in one way to split it."""

    # csv.Sniffer gives up on titles and on 8% of the published CEC matrices, and splits 1,5;2,5 at the commas.
    def rank(mark: str) -> tuple[bool, int]:
        count = worth(next(split([line], mark), []))
        return mark != " " and count >= max(3, line.count(mark)), count  # labels have spaces too

    return sorted((mark for mark in ",;\t| " if mark in line), key=rank, reverse=True) or [" "]


def has_decimal_commas(figures: pa.Array | pa.ChunkedArray) -> bool:
    """Whether some comma cannot be a mark between thousands, and no figure has a point."""
    commas = figures.filter(pc.match_substring(figures, ","))
    if not len(commas) or pc.all(pc.match_substring_regex(commas, THOUSANDS % ",")).as_py():
        return False
    return not pc.any(pc.match_substring(figures, ".")).as_py()
