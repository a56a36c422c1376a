"""A stored result as a table for people, with headings in words and a caption."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from ..analyses.data.ranges import is_spread, meaning_of
from ..archive.results import Result
from ..errors import KodkodError, distrusting
from ..progress import listing
from ..schema.declaration import ResultTable
from . import ert_table, function_tables
from .function_tables import scientific
from .page.wording import compared_on, covers
from .sheets import RENDERERS, Cell, Sheet

LAYOUTS: dict[str, Callable[[Result], Iterator[Sheet]]] = {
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
_SHARES = ("p", "p_value", "p_adjusted", "first")
_NOISE = 1e-14  # what arithmetic leaves of a 0
_RANKINGS = {"dsc": "Deep Statistical Comparison", "mean": "the mean", "ert": "ERT"}
_ONLY_IF_ANY = ("missing", "is_upper_bound")
_ALIKE = ("suite", "problems", "control", "critical_difference", "suites")  # often the same in every row


def heading(column: str) -> str:
    words = " ".join(_WORDS.get(word, word) for word in column.split("_"))
    return _HEADINGS.get(column, words[:1].upper() + words[1:])


def _texts(name: str, values: list[Any]) -> list[str]:
    """A column's numbers get the same decimals or, if those would hide one of them, all get an exponent."""
    finite = [abs(value) for value in values if isinstance(value, float) and math.isfinite(value)]
    decimals = 3 if max(finite, default=0) < 10 else 2 if max(finite) < 1000 else 0
    if all(2 * value % 1 == 0 for value in finite):
        decimals = int(any(value % 1 for value in finite))
    is_share = name in _SHARES or name.endswith("_rate")
    is_plain = is_share or all(value < _NOISE or 10.0**-decimals <= value < 1e9 for value in finite)

    def text(value: Any) -> str:
        if not isinstance(value, float):
            return ("yes" if value else "no") if isinstance(value, bool) else "" if value is None else str(value)
        if is_share and 0 < value < 0.001:
            return "<0.001"
        return f"{value:z.{decimals}f}".replace("inf", "∞") if is_plain else scientific(value)

    return list(map(text, values))


def _cells(name: str, values: list[Any], is_contest: bool) -> list[Cell]:
    texts = _texts(name, values)
    if not (is_contest and name in _BEST):
        return list(map(Cell, texts))
    best = texts[values.index(_BEST[name](value for value in values if value is not None))]
    return [Cell(text, text == best) for text in texts]


def plain(table: pa.Table, caption: list[str], comments: Mapping[str, str]) -> Sheet:
    """The rows as they are stored. Columns of text come first, and those with one value go to the caption."""
    columns = {
        name: values
        for name, values in table.to_pydict().items()
        if any(value if name in _ONLY_IF_ANY else value is not None for value in values)
    }
    names = columns.get("algorithm", [])
    cells = {name: _cells(name, values, 1 < len(names) == len(set(names))) for name, values in columns.items()}
    headings, caption = {name: heading(name) for name in cells}, list(caption)
    for name in [name for name in cells if name in _ALIKE and len(set(columns[name])) == 1]:
        caption.append(f"{headings[name]}: {cells.pop(name)[0].text}.")
    if "low" in cells and "high" in cells:
        ends = _texts("low", columns["low"] + columns["high"])  # together, for the same decimals
        cells["low"] = [Cell(low and f"{low} to {high}") for low, high in zip(ends, ends[len(table) :], strict=False)]
        del cells["high"]
        meaning = meaning_of(comments["low"])
        headings["low"] = "Spread" if is_spread(meaning) else "Interval"
        caption.append(f"{headings['low']}: {meaning}.")
    caption += [
        f"{headings[name]}: {comments[name][0].lower()}{comments[name][1:]}."
        for name in ("first", "sign")
        if name in cells
    ]
    keys = [name for name in cells if name != "sign" and any(isinstance(value, str) for value in columns[name])]
    order = [*keys, *(name for name in cells if name not in keys)]
    rows = [list(row) for row in zip(*(cells[name] for name in order), strict=True)]
    return Sheet(
        " ".join(filter(None, caption)),
        [headings[name] for name in order] or [""],
        [rows],
        len(keys),
        "the best of its column",
        stacks=True,
    )


def _as_declared(result: Result, declared: ResultTable) -> Iterator[Sheet]:
    asked, title = result.analysis.parameters, declared.comment
    if declared.name == "comparison":  # whose comment must cover every case
        chosen = f" on {compared_on(result)}" if asked.get("selection") else ""
        title = f"Statistical comparison{chosen}, best first"
    caption = [f"{title}.", covers(result, with_algorithms=False)]
    if rules := asked.get("rules"):
        caption.append(f"By the rules of CEC {rules[3:]}.")
    if (ranking := asked.get("ranking")) in _RANKINGS and not asked.get("on_runs"):
        caption.append(f"Ranks are by {_RANKINGS[ranking]}.")
    yield plain(result[declared.name], caption, {column.name: column.comment for column in declared.columns})


def typeset(result: Result, declared: ResultTable, style: str) -> str:
    if style not in RENDERERS:
        raise KodkodError(f"--format must be one of {listing(RENDERERS)}, not {style!r}")
    with distrusting(result.analysis.label):
        sheets = LAYOUTS[declared.name](result) if declared.name in LAYOUTS else _as_declared(result, declared)
        return "".join(RENDERERS[style](list(sheets)))
