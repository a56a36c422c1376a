"""What the tables for papers share: a row per problem and algorithm, and totals per dimension."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ...schema.declaration import ALGORITHM, BIGINT, BOOLEAN, DOUBLE, INTEGER, PROBLEM, TEXT, Column

CELL = (*PROBLEM, ALGORITHM, Column("runs", BIGINT, "Number of runs; NULL for an imported figure"))
TOTAL = (
    Column("suite", TEXT, "Benchmark suite", required=True),
    Column("dimension", INTEGER, "Number of variables; NULL for all together, or if unknown"),
    ALGORITHM,
    Column("problems", INTEGER, "Problems that all the algorithms here have, over which means are taken"),
)
IS_BOUND = Column("is_upper_bound", BOOLEAN, "Whether some run did not record that exact target or budget")
SIGN = Column("sign", TEXT, "By p_adjusted: + if it is significantly better than the other, - if worse, else =")
MEAN_RANK = Column("mean_rank", DOUBLE, "Mean rank; 1 is best")


def rows_of(problems: pa.Table, algorithms: list[str], present: np.ndarray, **figures: Any) -> pa.Table:
    """A row for each cell that is `present`, from arrays of problems by algorithms. NaN becomes NULL."""
    places = np.nonzero(present)
    keys = {column.name: problems[column.name].take(places[0]) for column in PROBLEM}
    cells = {name: np.broadcast_to(array, present.shape)[places] for name, array in figures.items()}
    named = {"algorithm": pa.array(algorithms).take(places[1])}
    return pa.table(keys | named | {name: pa.array(array, from_pandas=True) for name, array in cells.items()})


def by_dimension(problems: pa.Table) -> dict[tuple[str, int | None], list[int]]:
    """The rows of each suite and dimension, in rising dimensions."""
    rows = defaultdict(list)
    for row, key in enumerate(zip(problems["suite"].to_pylist(), problems["dimension"].to_pylist(), strict=True)):
        rows[key].append(row)
    return {key: rows[key] for key in sorted(rows, key=lambda key: (key[0], key[1] or 0))}


def totalled(problems: pa.Table) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    """The keys and rows of each total: one per dimension, and one of a whole suite if that has several."""
    parts = by_dimension(problems)
    for suite in dict.fromkeys(name for name, _ in parts):
        own = {dimension: rows for (name, dimension), rows in parts.items() if name == suite}
        if len(own) > 1 and None not in own:
            own[None] = sorted(row for rows in own.values() for row in rows)
        for dimension, rows in own.items():
            yield {"suite": suite, "dimension": dimension}, np.array(rows)


def shared(present: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The algorithms that have any of these rows, and the rows that they all have."""
    columns = np.flatnonzero(present[rows].any(axis=0))
    return columns, rows[present[np.ix_(rows, columns)].all(axis=1)]


def moments(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the sample standard deviation of padded samples; NaN where there are too few."""
    runs = np.count_nonzero(~np.isnan(samples), axis=-1)
    with np.errstate(all="ignore"):
        mean = np.nansum(samples, axis=-1) / runs
        std = np.sqrt(np.nansum((samples - mean[..., None]) ** 2, axis=-1) / (runs - 1))
    # Rounding in the mean would give equal runs a tiny deviation.
    is_constant = np.fmin.reduce(samples, axis=-1) == np.fmax.reduce(samples, axis=-1)
    mean, std = np.where(is_constant, samples[..., 0], mean), np.where(is_constant, 0, std)
    return mean, np.where((runs > 1) & np.isfinite(mean), std, np.nan)
