"""What a user can tell a loader that the files do not say. Each field is also an option of `ingest`."""

from dataclasses import dataclass, field
from typing import Any


def _option(help: str, **settings: Any) -> Any:
    return field(default=None, metadata={"help": help, **settings})


@dataclass(frozen=True)
class Options:
    suite: str | None = _option("The benchmark suite, such as bbob or cec2017.", metavar="S")
    algorithm: str | None = _option("Store the runs under this name.", metavar="NAME")
    function: str | None = _option("The function's number or name.", metavar="N")
    instance: int | None = _option("The instance.", type=int, metavar="N")
    dimension: int | None = _option("The number of variables.", type=int, metavar="N")
    columns: tuple[str, ...] | None = _option(
        "What a table's column holds, such as algorithm=ID or setting=popsize. Names take commas and *.",
        flag="--column",
        metavar="ROLE=NAME",
        multiple=True,
    )
    ignore: tuple[str, ...] | None = _option("Leave out this column of a table.", metavar="NAME", multiple=True)
    per_step: int | None = _option("The evaluations that each step or row of a run takes.", type=int, metavar="N")
    run_length: str | None = _option(
        "How long unsolved runs went on, where no column length says: 5000, 1000d, or 'last' for their last row.",
        metavar="N",
    )
    target: float | None = _option("The target of hits or ERT figures, where no column states it.", type=float)
    score: str | None = _option("Store scores under this name.", metavar="NAME")
    optimum: float | None = _option("The best possible value, which turns raw values into errors.", type=float)
    direction: str | None = _option("Whether lower or higher values, or scores, are better.", choices=("min", "max"))
    bounds: str | None = _option("Bounds of a sample: one pair for all variables, or 0:1,-2:2.", metavar="LOW:HIGH")
    repeat: int | None = _option("Which independent draw a sample or feature table is.", type=int, metavar="N")
    feature_set: str | None = _option("Store imported features under this name.", flag="--set", metavar="NAME")
    sheet: str | None = _option("Read only this sheet of a workbook, or variable of a MATLAB file.", metavar="NAME")
    pattern: str | None = _option("CEC: how files are named, such as '{algorithm}_{dimension}_{function}'.")
    variant: str | None = _option("CEC 2021: the switches for bias, shift and rotation.", metavar="DIGITS")
    layout: str | None = _option(
        "Whether a run is a column, a row, a stretch of values wrapped over lines, or one final value.",
        choices=("columns", "rows", "wrapped", "final"),
    )
    checkpoints: str | None = _option(
        "CEC: other checkpoints than the year's: evaluations, fractions of the budget, a year, or 'final'.",
        metavar="LIST",
    )
    numbering: str | None = _option(
        "CEC 2017 and 2024: whether functions count to 30, or to 29 without function 2.",
        choices=("original", "renumbered"),
    )
    values: str | None = _option("CEC: whether values are errors or include the optimum.", choices=("errors", "raw"))
