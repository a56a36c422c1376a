"""The layout of `table ert`, as in COCO: a block of algorithms for each function, and targets across the page."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ..archive.results import Result
from .function_tables import NOT_RUN, Record, by_part, run_counts
from .names import function_label, function_name, on_suite
from .sheets import Cell, Row, Sheet


def _short(value: float, digits: int = 2) -> str:
    """So many digits, or all those of a whole number below 10,000.

    >>> [_short(value) for value in (0.4235, 17.26, 9999.2, 161154556, 1e-7)]
    ['0.42', '17', '9999', '1.6e8', '1e-7']
    """
    if math.isinf(value):
        return "∞"
    if 10 ** (digits - 1) <= abs(value) < 9999.5:
        return f"{value:.0f}"
    mantissa, _, exponent = f"{value:.{digits}g}".partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa


def _marks(record: Record, is_against_reference: bool) -> str:
    marks = ""
    if is_against_reference:
        marks = {"+": "+", "-": "−"}.get(record["sign"], "")
    elif record["sign"] == "+":
        zeros = min(-math.ceil(math.log10(max(record["p_adjusted"], 1e-10))), 9)
        marks = f"★{zeros if zeros > 1 else ''}"
    if (record["ratio"] or 1) < 1 and (record["better_runs"] or 0) > 0.9 * (record["runs"] or 0):
        marks += "↓"
    return marks and f" {marks}"


def _figure(record: Record, is_last: bool) -> str:
    if math.isinf(record["ert"]):
        return f"∞ {_short(record['median_length'])}" if is_last and record["runs"] else "∞"
    unit = 1 if record["ratio"] is None else record["reference_ert"]
    spread = "" if record["p10"] is None else f" ({_short((record['p90'] - record['p10']) / 2 / unit, 1)})"
    ratio = record["ert"] / unit
    return (f"{ratio:.1f}" if 1 <= ratio < 9.95 else _short(ratio)) + spread


def _column(records: dict[str, Record], is_last: bool, is_against_reference: bool) -> dict[str, Cell]:
    """Bold are the best seventh or so and, among more than seven, whatever is within three times the reference."""
    times = sorted(record["ert"] for record in records.values())
    bar = times[int(0.14 * len(times))] if len(times) > 1 else 0
    return {
        name: Cell(
            _figure(record, is_last),
            math.isfinite(record["ert"]) and (record["ert"] <= bar or (len(times) > 7 and (record["ratio"] or 3) < 3)),
            _marks(record, is_against_reference),
        )
        for name, record in records.items()
    }


def _block(records: list[Record], parameters: dict[str, Any], is_against_reference: bool) -> list[Row]:
    key, first = "run_length" if parameters["by_run_length"] else "target", records[0]
    by_target: dict[float, dict[str, Record]] = {target: {} for target in parameters["targets"]}
    for record in records:
        by_target[record[key]][record["algorithm"]] = record
    name = function_name(first["suite"], first["function"])
    head = [Cell(function_label(first["problem"]) + (f" {name}" if name else ""), True)]
    for own in by_target.values():
        some = next(iter(own.values()), {})
        reference = "" if some.get("reference_ert") is None else _short(some["reference_ert"])
        head.append(Cell(f"{_short(some['target'])}: {reference}" if some and key == "run_length" else reference))
    columns = [
        _column(own, target == parameters["targets"][-1], is_against_reference) if own else {}
        for target, own in by_target.items()
    ]
    rows = [[*head, Cell()]]
    for algorithm, record in {record["algorithm"]: record for record in records}.items():
        solved = NOT_RUN if record["solved"] is None else Cell(f"{record['solved']}/{record['runs']}")
        rows.append([Cell(algorithm), *(column.get(algorithm, NOT_RUN) for column in columns), solved])
    return rows


def _caption(records: list[Record], parameters: dict[str, Any], is_against_reference: bool) -> str:
    names, level = parameters["reference"], f"{parameters['alpha']:g}"
    parts = [f"Expected running time (ERT) {on_suite(records[0]['suite'], records[0]['dimension'])}."]
    if any(record["reference_ert"] is not None for record in records):
        reference = names[0] if len(names) == 1 else f"the best of {', '.join(names) if len(names) < 6 else len(names)}"
        parts.append(f"It is divided by that of {reference}, given beside the function's name, where that is finite.")
    if parameters["by_run_length"]:
        parts.append(
            "Each target, before the colon, is the easiest that the reference missed within the budget on top."
        )
    else:
        parts.append("The targets are on top.")
    if any(record["runs"] for record in records):
        parts.append(
            "In brackets: half the range from the 10th to the 90th percentile of restarts simulated from "
            f"{run_counts(records)}. "
            "After ∞: the median run length. Solved: runs that reached 1e-8."
        )
    test = f"by COCO's rank-sum test at the level {level} with Bonferroni's correction over the functions"
    marks = "".join({_marks(record, is_against_reference) for record in records})
    if is_against_reference:
        parts.append(f"Significantly better (+) or worse (−) than the reference, {test}.")
    elif "★" in marks:
        parts.append(f"★: better than each other algorithm, {test}; ★k: p is below 1e-k.")
    if "↓" in marks:
        parts.append("↓: over 90% of the runs took less than the reference's ERT.")
    if any(record["is_upper_bound"] for record in records):
        parts.append("Some figures are upper bounds: runs may have reached a target before they recorded it.")
    return " ".join(parts)


def sheets(result: Result) -> Iterator[Sheet]:
    parameters, everything = (
        result.analysis.parameters,
        result.table.drop_columns(["z", "p_raw", "p", "successes"]).to_pylist(),
    )
    rivals = {record["rival"] for record in everything} - {None}
    is_against_reference = len(rivals) == 1  # where all are tested against the best, that has a rival too
    heads = [f"{target:g} D" if parameters["by_run_length"] else _short(target, 3) for target in parameters["targets"]]
    for records in by_part(everything).values():
        problems = defaultdict(list)
        for record in records:
            problems[record["problem"]].append(record)
        yield Sheet(
            _caption(records, parameters, is_against_reference),
            ["Algorithm", *heads, "Solved"],
            [_block(own, parameters, is_against_reference) for own in problems.values()],
            bold="the least ERT" if len(parameters["shown"]) <= 7 else "the least ERTs, and any ratio below 3",
            together=8,
        )
