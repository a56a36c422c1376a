"""Result tables from validations and selectors."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ...schema.declaration import ResultTable
from . import outputs
from .fitting import Selector
from .folds import Validation
from .models import schedule
from .plans import describe
from .reading import Study
from .scoring import Measures


def from_rows(rows: Iterable[dict[str, Any]]) -> pa.Table:
    """A table of rows that all have the same keys, in which NaN becomes NULL."""
    rows = list(rows)
    return from_columns({name: [row[name] for row in rows] for name in rows[0]})


def from_columns(columns: dict[str, Any]) -> pa.Table:
    """The same from columns."""
    return pa.table(
        {n: c if isinstance(c, pa.ChunkedArray) else pa.array(c, from_pandas=True) for n, c in columns.items()}
    )


def validation_tables(study: Study, validation: Validation) -> dict[ResultTable, pa.Table]:
    """Everything that `selector validate` stores, the main table first."""
    cases, scorer, methods = validation.cases, validation.scorer, validation.methods
    problems = study.problems.to_pylist()
    functions = dict(zip(cases.performance.function.tolist(), problems, strict=True))
    tables = {
        outputs.SELECTOR_VALIDATION: from_rows(
            {"method": name, **row} for name, row in scorer.compare(methods).items()
        ),
        outputs.SELECTOR_BY_FUNCTION: from_rows(
            {**{key: functions[function][key] for key in ("suite", "function", "function_name")}, "method": name, **row}
            for function, name, row in breakdown(validation, cases.function)
        ),
        outputs.SELECTOR_BY_DIMENSION: from_rows(
            {"dimension": dimension, "method": name, **row}
            for dimension, name, row in breakdown(validation, cases.dimension)
        ),
        outputs.SELECTOR_PREDICTIONS: _predictions(study, validation),
        outputs.SELECTOR_BEST: best_algorithms(study, cases.performance.algorithms),
    }
    if cases.performance.is_ert:
        grid = scorer.grid(*methods.values())
        tables[outputs.SELECTOR_CURVES] = from_rows(
            {"method": name, "log_ert": cost, "success_rate": share}
            for name, trials in methods.items()
            for cost, share in zip(grid, scorer.curve(trials, grid), strict=True)
        )
    steps = [
        {"repeat": fold.repeat, "fold": fold.number, **row}
        for fold in validation.folds
        for row in schedule_rows(fold.selector, cases.performance.algorithms)
    ]
    return tables | ({outputs.SELECTOR_SCHEDULES: from_rows(steps)} if steps else {})


def breakdown(validation: Validation, labels: np.ndarray) -> Iterator[tuple[int, str, Measures]]:
    """Each label of the cases, each method, and its measures on the cases with that label."""
    for label in np.unique(labels).tolist():
        part = {name: trials.take(labels[trials.case] == label) for name, trials in validation.methods.items()}
        for name, row in validation.scorer.compare(part).items():
            yield label, name, row


def best_algorithms(study: Study, algorithms: Iterable[str]) -> pa.Table:
    """The best of these algorithms on each problem."""
    performance = study.cases.performance.of_algorithms(list(algorithms))
    costs = performance.costs()
    names = [performance.algorithms[row.argmin()] if np.isfinite(row.min()) else None for row in costs]
    table = study.problems.drop_columns("function_name").append_column("algorithm", pa.array(names, pa.string()))
    return table.append_column("log_ert", pa.array(costs.min(axis=1))) if performance.is_ert else table


def fold_keys(study: Study, validation: Validation) -> dict[str, Any]:
    """The columns that identify each of the selector's trials, and what it chose."""
    folds, sizes = validation.folds, [len(fold.held) for fold in validation.folds]
    return {
        "repeat": np.repeat([fold.repeat for fold in folds], sizes),
        "fold": np.repeat([fold.number for fold in folds], sizes),
        **study.case_keys(validation.methods["selector"].case),
        "choice": choices(validation, [fold.option for fold in folds]),
    }


def choices(validation: Validation, options: list[np.ndarray]) -> list[str | None]:
    """Each fold's options in words; None for a negative option."""
    cases, words = validation.cases, []
    for fold, chosen in zip(validation.folds, options, strict=True):
        pairs = list(zip(chosen.tolist(), cases.dimension[fold.held].tolist(), strict=True))
        names = {p: describe(fold.selector.plan(*p), cases.performance.algorithms) for p in set(pairs) if p[0] >= 0}
        words += [names.get(pair) for pair in pairs]
    return words


def schedule_rows(selector: Selector, algorithms: tuple[str, ...]) -> list[dict[str, Any]]:
    """The steps for every trained dimension; none if the selector picks single algorithms."""
    dimensions = selector.arrays["dimensions"].tolist() if selector.makes_schedules else []
    return [{"dimension": size, **row} for size in dimensions for row in step_rows(selector, algorithms, size)]


def step_rows(selector: Selector, algorithms: tuple[str, ...], dimension: int) -> list[dict[str, Any]]:
    """The steps of the schedule for one dimension."""
    option = selector.choose(np.empty((1, 0)), np.array([dimension]))[0]
    steps = zip(selector.plan(option, dimension), schedule.solved_shares(selector.arrays, option), strict=True)
    return [
        {
            "step": n,
            "algorithm": algorithms[s.algorithm],
            "run": s.run + 1,
            "start": int(s.start),
            "cutoff": s.until,
            "score": share,
        }
        for n, (s, share) in enumerate(((s, share) for s, share in steps if s.until > s.start), 1)
    ]


def _predictions(study: Study, validation: Validation) -> pa.Table:
    cases, folds, scorer, methods = validation.cases, validation.folds, validation.scorer, validation.methods
    trials = methods["selector"]
    columns = fold_keys(study, validation) | {
        "sample_size": np.concatenate([cases.sample_size[fold.held] * fold.selector.uses_features for fold in folds]),
        "single_best": [cases.performance.algorithms[fold.single_best] for fold in folds for _ in fold.held],
        "cost": scorer.costs(trials),
    }
    if cases.performance.is_ert:
        columns |= {
            "ert": trials.loss,
            "log_ert": scorer.costs(trials),
            "single_best_log_ert": scorer.costs(methods["single best"]),
            "oracle_log_ert": scorer.costs(methods["oracle"])[trials.case],
        }
    return from_columns(columns)
