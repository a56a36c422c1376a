"""The layouts of `table errors` and `table anytime`: functions down the page, and algorithms across it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from ..archive.results import Result
from ..progress import listing
from .names import counted, evaluations_in_words, function_label, on_suite
from .sheets import Cell, Row, Sheet

Record = dict[str, Any]
ByAlgorithm = dict[str, Record]
NOT_RUN = Cell("–")
MARKS = {"+": " +", "=": " =", "-": " −", None: ""}
_BOLD = "the best of its row, as printed"
_FAMILIES = {
    "functions": "with Holm's correction over the functions of each column",
    "algorithms": "with Holm's correction over the algorithms of each row",
    "all": "with Holm's correction over all dimensions, functions and algorithms",
    "none": "without correction",
}


def by_part(records: list[Record]) -> dict[tuple[str, int | None], list[Record]]:
    """The records of each suite and dimension."""
    parts = defaultdict(list)
    for record in records:
        parts[record["suite"], record["dimension"]].append(record)
    return {key: parts[key] for key in sorted(parts, key=lambda key: (key[0], key[1] or 0))}


def run_counts(records: list[Record]) -> str:
    counts = sorted({record["runs"] for record in records if record["runs"]})
    return f"{counts[0]} to {counts[-1]} runs" if len(counts) > 1 else counted(counts[0], "run")


class _Part:
    """One suite and dimension of a result, with its totals. An algorithm that others are tested against comes first."""

    def __init__(self, records: list[Record], totals: list[Record], parameters: dict[str, Any]) -> None:
        self.records, self.totals = records, {total["algorithm"]: total for total in totals}
        self.problems: dict[str, ByAlgorithm] = defaultdict(dict)
        for record in records:
            self.problems[record["problem"]][record["algorithm"]] = record
        present = {record["algorithm"] for record in records}
        named = (name for name in parameters["algorithms"] if name in present)
        self.algorithms = sorted(named, key=lambda name: name != parameters.get("against"))
        self.where = on_suite(records[0]["suite"], records[0]["dimension"])
        self.has_gaps = len(records) < len(self.problems) * len(self.algorithms)

    def row(self, records: ByAlgorithm, column: str, text: Callable[[Record], str], pick: Any = min) -> Row:
        """In bold, the best in a column and whatever is printed the same."""
        known = {name: record for name, record in records.items() if record[column] is not None}
        texts = {name: text(record) for name, record in known.items()}
        best = texts[pick(known, key=lambda name: known[name][column])].split()[0] if len(known) > 1 else None
        return [
            Cell(texts[name], texts[name].split()[0] == best) if name in known else NOT_RUN for name in self.algorithms
        ]

    def mean_ranks(self) -> Row:
        return self.row(self.totals, "mean_rank", lambda total: f"{total['mean_rank']:.2f}")

    def remarks(self, bound: str, meaning: str) -> str:
        gaps = " A dash means no result, and means are over the functions that all have." if self.has_gaps else ""
        return f"{gaps} {meaning}" if any(record[bound] for record in self.records) else gaps


def _parts(result: Result) -> Iterator[_Part]:
    main, totals = (by_part(result[name].to_pylist()) for name in result.analysis.tables)
    for key, records in main.items():
        yield _Part(records, totals.get(key, []), result.analysis.parameters)


def _writers(records: ByAlgorithm) -> tuple[Callable[[float], str], Callable[[float], str]]:
    """Of a row's results and of their deviations. An error gets three digits.

    Raw values may share their first digits, so they get enough to show how runs differ, and no exponent if they can.
    """
    known = [record for record in records.values() if record["quantity"] == "value" and math.isfinite(record["mean"])]
    means = sorted({record["mean"] for record in known})
    gaps = [record["std"] for record in known if record["std"]] or [high - low for low, high in pairwise(means)]
    size = max(map(abs, means), default=0)
    digits = min(max(2 + int(math.log10(size / min(gaps))), 3), 12) if gaps and size else 3
    sizes = [abs(record[name]) for record in known for name in ("best", "worst", "median", "mean") if record[name]]
    if not (size and min(sizes) >= 0.01 and max(sizes) < 1e6):
        return lambda value: scientific(value, digits), scientific
    decimals = max(digits - 1 - math.floor(math.log10(size)), 2 - math.floor(math.log10(min(sizes))), 0)

    def plain(value: float) -> str:
        return f"{value:.{decimals}f}".replace("inf", "∞")

    return plain, plain


def scientific(value: float, digits: int = 3) -> str:
    return f"{value:.{digits - 1}e}".replace("inf", "∞") if value else "0"


def _statistic(part: _Part, records: ByAlgorithm, name: str, *, marked: bool) -> Row:
    write, write_spread = _writers(records)

    def text(record: Record) -> str:
        return write(record[name]) + (
            f" ± {write_spread(record['std'])}" if name == "mean" and record["std"] is not None else ""
        )

    row = part.row(records, name, text, max if next(iter(records.values()))["direction"] == "max" else min)
    signs = [records[algorithm]["sign"] if marked and algorithm in records else None for algorithm in part.algorithms]
    return [cell._replace(mark=MARKS[sign]) for cell, sign in zip(row, signs, strict=True)]


def _errors_caption(part: _Part, statistics: list[str], parameters: dict[str, Any]) -> str:
    quantities = {record["quantity"] for record in part.records}
    what = " or ".join(sorted(quantities - {"value"}) + ["best value found"] * ("value" in quantities))
    when = f"after {evaluations_in_words(parameters['budget'])}" if parameters.get("budget") else "at the end"
    listed = ", ".join("mean ± standard deviation" if name == "mean" else name for name in statistics)
    caption = f"{what[0].upper()}{what[1:]} {when} {part.where}. Over {run_counts(part.records)}: {listed}."
    raw = {function_label(r["problem"]): r["direction"] for r in part.records if r["quantity"] == "value"}
    if raw and len(quantities) > 1:
        caption += f" Raw values stand in where the optimum is unknown: {listing(raw, 8)}."
    if maximised := [name for name, direction in raw.items() if direction == "max"]:
        where = f" on {listing(maximised, 8)}, and lower elsewhere" if len(maximised) < len(part.problems) else ""
        caption += f" Higher is better{where}."
    elif raw:
        caption += " Lower is better."
    if any(record["sign"] for record in part.records):
        caption += (
            f" Marks: significantly better (+) or worse (−) than {parameters['against']}, or neither (=), by the "
            f"two-sided rank-sum test at the level {parameters['alpha']:g}, {_FAMILIES[parameters['correction']]}."
        )
    return caption + part.remarks("is_upper_bound", "Some runs ended earlier, or recorded their result only earlier.")


def _alone(part: _Part, statistics: list[str], caption: str) -> Sheet:
    """A column for each statistic, as the competitions ask of an entry."""
    rows = [
        [Cell(function_label(problem)), *(_statistic(part, records, name, marked=False)[0] for name in statistics)]
        for problem, records in part.problems.items()
    ]
    header = ["Mean ± std" if name == "mean" else name.capitalize() for name in statistics]
    return Sheet(f"{part.algorithms[0]}: {caption}", ["Function", *header], [rows])


def _foot(part: _Part) -> dict[str, Row]:
    foot, totals = {"Mean rank": part.mean_ranks()}, [part.totals[name] for name in part.algorithms]
    counts = ["" if total["wins"] is None else "{wins} / {ties} / {losses}".format_map(total) for total in totals]
    return foot | {"+ / = / −": list(map(Cell, counts))} if any(counts) else foot


def _side_by_side(part: _Part, statistics: list[str], caption: str) -> Sheet:
    """A column for each algorithm. Several statistics get a block for each function, and a column that names them."""
    keys = 2 if len(statistics) > 1 else 1
    blocks = [
        [
            [Cell(function_label(problem) if name == statistics[0] else ""), Cell(name)][:keys]
            + _statistic(part, records, name, marked=name == statistics[-1])
            for name in statistics
        ]
        for problem, records in part.problems.items()
    ]
    body = blocks if keys > 1 else [[row for (row,) in blocks]]
    foot = [[Cell(label), Cell()][:keys] + row for label, row in _foot(part).items()]
    return Sheet(caption, ["Function", ""][:keys] + part.algorithms, [*body, foot], keys, _BOLD)


def errors(result: Result) -> Iterator[Sheet]:
    parameters = result.analysis.parameters
    is_alone = len(parameters["algorithms"]) == 1
    statistics = parameters["statistics"] or (["best", "worst", "median", "mean"] if is_alone else ["mean"])
    for part in _parts(result):
        yield (_alone if is_alone else _side_by_side)(part, statistics, _errors_caption(part, statistics, parameters))


def _area(record: Record) -> str:
    interval = "" if record["low"] is None else f" ({record['low']:.3f}–{record['high']:.3f})"
    return f"{record['aocc']:.3f}{interval}"


def _anytime_caption(part: _Part, parameters: dict[str, Any]) -> str:
    budget = evaluations_in_words(parameters["budget"]) if parameters["budget"] else "the runs' budget"
    low, high = parameters["bounds"] or (1e-8, 1e2)
    ways = {
        False: f"errors from {high:g} to {low:g} on a {'log' if low > 0 else 'linear'} scale",
        True: f"raw values between {low:g} and {high:g}"
        if parameters["bounds"]
        else "raw values from the median first to the best found",
    }
    used = ", or ".join(ways[is_raw] for is_raw in sorted({record["is_raw"] for record in part.records}))
    return (
        f"Area over the convergence curve {part.where}. It covers {budget} on a "
        f"{'log' if parameters['log_time'] else 'linear'} scale, and {used}; higher is better. "
        f"Mean of {run_counts(part.records)}, with its 95% confidence interval."
    ) + part.remarks("is_lower_bound", "Some are lower bounds: runs ended early, or did not record every improvement.")


def anytime(result: Result) -> Iterator[Sheet]:
    for part in _parts(result):
        rows = [[Cell(function_label(key)), *part.row(own, "aocc", _area, max)] for key, own in part.problems.items()]
        foot = [[Cell("Mean"), *part.row(part.totals, "aocc", _area, max)], [Cell("Mean rank"), *part.mean_ranks()]]
        blocks = [rows, foot[: len(part.algorithms)]] if len(rows) > 1 and part.totals else [rows]
        caption = _anytime_caption(part, result.analysis.parameters)
        yield Sheet(caption, ["Function", *part.algorithms], blocks, bold=_BOLD)
