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

_GAPS = ["gap_low", "gap_high"]


def from_rows(rows: Iterable[dict[str, Any]]) -> pa.Table:
    """A table of rows that all have the same keys, in which NaN becomes NULL."""
    rows = list(rows)
    return from_columns({name: [row[name] for row in rows] for name in rows[0]})


def from_columns(columns: dict[str, Any]) -> pa.Table:
    """The same from columns."""
    return pa.table(
        {n: c if isinstance(c, pa.ChunkedArray) else pa.array(c, from_pandas=True) for n, c in columns.items()}
    )


def validation_tables(
    study: Study, validation: Validation, comparisons: list[dict[str, Any]]
) -> dict[ResultTable, pa.Table]:
    """Everything that `selector validate` stores, the main table first."""
    cases, scorer, methods = validation.cases, validation.scorer, validation.methods
    problems = study.problems.to_pylist()
    functions = dict(zip(cases.performance.function.tolist(), problems, strict=True))
    gaps = {r["rival"]: {key: r[key] for key in _GAPS} for r in comparisons if not r["is_algorithm"]}
    tables = {
        outputs.SELECTOR_VALIDATION: from_rows(
            {"method": name, **row, **gaps[name]} for name, row in validation.compare().items()
        ),
        outputs.SELECTOR_COMPARISONS: from_rows(comparisons[1:]).drop_columns(_GAPS),
        outputs.SELECTOR_BY_FUNCTION: from_rows(
            {**{key: functions[function][key] for key in ("suite", "function", "function_name")}, "method": name, **row}
            for function, name, row in breakdown(validation, cases.function)
        ),
        outputs.SELECTOR_BY_DIMENSION: from_rows(
            {"dimension": dimension, "method": name, **row}
            for dimension, name, row in breakdown(validation, cases.dimension)
        ),
        outputs.SELECTOR_BY_SUITE: from_rows(
            {"suite": suite, "method": name, **row} for suite, name, row in breakdown(validation, study.suites)
        ),
        outputs.SELECTOR_PREDICTIONS: _predictions(study, validation),
    }
    if not study.per_instance:
        tables[outputs.SELECTOR_BEST] = best_algorithms(study, cases.performance.algorithms)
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


def breakdown(validation: Validation, labels: np.ndarray) -> Iterator[tuple[Any, str, Measures]]:
    """Each label of the cases, each method, and its measures on the cases with that label."""
    for label in np.unique(labels).tolist():
        for name, row in validation.compare(labels == label).items():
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
    """The steps of the schedule or relay for one dimension."""
    option = selector.option_in(dimension)
    plan = selector.plan(option, dimension)
    shares = np.full(len(plan), np.nan) if selector.is_relay else schedule.solved_shares(selector.arrays, option)
    steps = ((step, share) for step, share in zip(plan, shares, strict=True) if step.until > step.start)
    return [
        {
            "step": number,
            "algorithm": algorithms[step.algorithm],
            "run": step.run + 1,
            "start": None if selector.is_relay else int(step.start),
            "cutoff": np.ceil(round(step.until, 6)),
            "patience": None if step.patience == np.inf else int(np.ceil(round(step.patience, 6))),
            "score": share,
        }
        for number, (step, share) in enumerate(steps, 1)
    ]


def _predictions(study: Study, validation: Validation) -> pa.Table:
    cases, folds, scorer, methods = validation.cases, validation.folds, validation.scorer, validation.methods
    trials = methods["selector"]
    columns = fold_keys(study, validation) | {
        "sample_size": np.concatenate([cases.sample_size[fold.held] * fold.selector.uses_features for fold in folds]),
        "single_best": [cases.performance.algorithms[validation.single_best]] * len(trials.case),
        "cost": scorer.costs(trials),
    }
    if cases.performance.is_ert:
        columns |= {
            "ert": trials.loss,
            "log_ert": scorer.costs(trials),
            "single_best_log_ert": scorer.costs(methods["single best"])[trials.case],
            "oracle_log_ert": scorer.costs(methods["oracle"])[trials.case],
        }
    return from_columns(columns)
