"""A stored result as a table for people, with headings in words and a caption."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from ..archive.results import Result
from ..errors import KodkodError, distrusting
from ..progress import listing
from ..schema.declaration import ResultTable
from . import ert_table, function_tables
from .function_tables import scientific
from .sheets import RENDERERS, Cell, Sheet

_LAYOUTS: dict[str, Callable[[Result], Iterator[Sheet]]] = {
    "table_errors": function_tables.errors,
    "table_anytime": function_tables.anytime,
    "table_ert": ert_table.sheets,
}
_WORDS = {
    "ert": "ERT", "aocc": "AOCC", "std": "standard deviation", "score1": "score 1", "score2": "score 2",
}  # fmt: skip
_HEADINGS = {"p": "p", "p_value": "p", "p_adjusted": "Adjusted p", "is_upper_bound": "Upper bound"}
# Where each row is an algorithm, the best in these columns is bold.
_BEST = dict.fromkeys(("mean_rank", "mean_log_error", "mean_loss", "error_sum", "rank_sum"), min) | dict.fromkeys(
    ("success_rate", "score", "score1", "score2", "score_at_checkpoints", "score_shared_ties"), max
)
_ONLY_IF_ANY = ("missing", "is_upper_bound")


def _heading(column: str) -> str:
    words = " ".join(_WORDS.get(word, word) for word in column.split("_"))
    return _HEADINGS.get(column, words[:1].upper() + words[1:])


def _texts(values: list[Any]) -> list[str]:
    """A column's numbers get the same decimals, unless those would hide one of them."""
    finite = [abs(value) for value in values if isinstance(value, float) and math.isfinite(value)]
    decimals = 3 if max(finite, default=0) < 10 else 2 if max(finite) < 1000 else 0
    if all(2 * value % 1 == 0 for value in finite):
        decimals = int(any(value % 1 for value in finite))

    def text(value: Any) -> str:
        if isinstance(value, float):
            is_plain = not value or 0.1**decimals <= abs(value) < 1e9
            return f"{value:.{decimals}f}" if is_plain else scientific(value)
        return ("yes" if value else "no") if isinstance(value, bool) else "–" if value is None else str(value)

    return list(map(text, values))


def _plain(result: Result, declared: ResultTable) -> Iterator[Sheet]:
    """The rows as they are stored, with the columns of text first."""
    columns = {
        name: values
        for name, values in result[declared.name].to_pydict().items()
        if any(value if name in _ONLY_IF_ANY else value is not None for value in values)
    }
    keys = [name for name, values in columns.items() if name != "sign" and any(isinstance(v, str) for v in values)]
    names, cells = columns.get("algorithm", []), {}
    for name in (*keys, *(name for name in columns if name not in keys)):
        known, texts = [value for value in columns[name] if value is not None], _texts(columns[name])
        is_contest = name in _BEST and 1 < len(names) == len(set(names))
        best = texts[columns[name].index(_BEST[name](known))] if is_contest else None
        cells[_heading(name)] = [Cell(text, text == best) for text in texts]
    caption = declared.comment + "."
    if rules := result.analysis.parameters.get("rules"):
        caption += f" By the rules of CEC {rules[3:]}."
    for column in declared.columns:
        if column.name in columns and column.name in ("low", "sign"):
            caption += f" {_heading(column.name)}: {column.comment[0].lower()}{column.comment[1:]}."
    rows = [list(row) for row in zip(*cells.values(), strict=True)]
    yield Sheet(caption, list(cells) or [""], [rows], len(keys), "the best of its column")


def typeset(result: Result, declared: ResultTable, style: str) -> str:
    if style not in RENDERERS:
        raise KodkodError(f"--format must be one of {listing(RENDERERS)}, not {style!r}")
    with distrusting(result.analysis.label):
        sheets = _LAYOUTS[declared.name](result) if declared.name in _LAYOUTS else _plain(result, declared)
        return "".join(RENDERERS[style](list(sheets)))
