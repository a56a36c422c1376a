"""Runs from rows of errors or values: one row per run, or a trajectory of many."""

from typing import NamedTuple

import numpy as np

from ...schema.evaluations import Evaluations
from ...schema.runs import RESOLUTIONS, Points, Runs, picked, previous
from ...schema.targets import FINAL_TARGET
from ..options import Options
from ..text.header import plain
from ..text.table import Table
from .courses import accumulated, along, mostly_falls, rising_share, split_at_restarts
from .keys import Groups, beats_optimum, group, marked, places, repeated, signs, steps
from .rows import RunRows

_CONVINCING = 20  # so many steps do not all go one way by chance


class Measured(NamedTuple):
    """Per row, NaN where not given. `length` is that of the row's run; `cost` is lower where it is better.

    A `void` row has a value that is no result.
    """

    evaluations: np.ndarray
    value: np.ndarray
    error: np.ndarray
    length: np.ndarray
    cost: np.ndarray
    void: np.ndarray


def _twins(table: Table, name: str) -> list[int]:
    """The columns that a join of two tables gave one name, with or without DuckDB's suffix."""
    return [n for n, other in enumerate(table.header.names) if plain(other) in (name, f"{name}1")]


def _columns(table: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Evaluations, value, error and length. A join of runs and trajectories has the first three twice."""
    counts, values, errors = (_twins(table, name) for name in ("evaluations", "bestvalue", "besterror"))
    if not len(counts) == len(values) == len(errors) == 2:
        evaluations, length = (table.counts(table.find(role)) for role in ("evaluations", "length"))
        return evaluations, table.numbers(table.find("value")), table.numbers(table.find("error")), length
    run, point = zip(map(table.counts, counts), map(table.numbers, values), map(table.numbers, errors), strict=True)
    (length, *_), (spent, *_) = run, point
    if (spent > length).any() or (np.isnan(length) & ~np.isnan(spent)).any():
        point, run, spent, length = run, point, length, spent
    evaluations, value, error = np.where(np.isnan(spent), run, point)
    return evaluations, value, error, length


def _measure(rows: RunRows, options: Options) -> Measured:
    table = rows.table
    evaluations, value, error, length = _columns(table)
    optimum = table.numbers(table.find("optimum"))
    if options.optimum is not None:
        if not np.isfinite(options.optimum) or (abs(optimum - options.optimum) > 0).any():
            raise table.refuse("--optimum must be finite, and agree with the column optimum if there is one")
        optimum[:] = options.optimum
    void = rows.void()
    value[void], error[void] = np.nan, np.nan
    sign = signs(rows.problems)[rows.problem]
    with np.errstate(invalid="ignore", over="ignore"):
        error = np.where(np.isnan(error) & np.isfinite(value), sign * (value - optimum), error)
    if (negative := beats_optimum(error, optimum)).any():
        raise table.refuse(
            f"the error is {error[negative][0]:g}, which is better than the optimum; check --optimum and --direction, "
            "or if these are raw values, say so with --column value=NAME",
            negative.argmax(),
        )
    if (late := evaluations > length).any():
        raise table.refuse("this row comes after the end of its run; mend its length", late.argmax())
    value[~np.isfinite(value)], error[~np.isfinite(error)] = np.nan, np.nan
    if np.isnan(value).all() and np.isnan(error).all() and not (rows.failed | void).all():
        raise table.refuse(
            "no row has an error or a value; runs that only recorded hits need the columns target and hit"
        )
    return Measured(evaluations, value, error, length, np.where(np.isnan(error), sign * value, error), void)


def _unnamed_runs(rows: RunRows, measured: Measured) -> Groups:
    """With no column run, each row is a run, unless the rows of each instance clearly form one trajectory."""
    spent, change = (along(rows.cell, values) for values in (measured.evaluations, measured.cost))
    if not (spent > 0).any() and mostly_falls(change) and not (change > 0).any():
        raise rows.table.refuse(
            "its results only improve from row to row. If the rows are the steps of a run, give --layout columns "
            "(--per-step then gives the evaluations of each); if each is a run, give --layout final",
            advice=("--layout", "columns"),
        )
    if not len(spent) or (spent > 0).mean() <= 0.5:
        return rows.singly
    starts_at_once = (measured.evaluations[rows.cell.first] <= 1).all()
    if (spent > 0).all() and (starts_at_once or (len(spent) >= _CONVINCING and (change <= 0).all())):
        return rows.cell
    is_steady = len(spent) >= 8 and (spent > 0).mean() > 0.8
    if is_steady or (change[spent > 0] <= 0).all() or (measured.evaluations <= 1).any():
        raise rows.table.refuse(
            "its rows may be separate runs or points of trajectories; give --layout final if each is a run, "
            "--layout columns if they are one run's, or name the column that tells runs apart with --column run=NAME"
        )
    return rows.singly


def _resolutions(rows: RunRows, runs: Groups, last: np.ndarray) -> np.ndarray:
    """What each run recorded, as an index into RESOLUTIONS. Only a full record surely has every improvement."""
    table, kinds = rows.table, list(RESOLUTIONS)
    found = np.where(np.bincount(runs.of) >= last, kinds.index("improvements"), kinds.index("checkpoints"))
    column = table.find("resolution")
    if column is None:
        return found
    said = table.labels(column)
    allowed = [kind for kind in kinds if kind != "target"]
    table.forbid(~marked(said, allowed.__contains__), column, f"but must be one of {', '.join(allowed)}")
    return np.array([kinds.index(str(name)) for name in said.names])[said.codes[runs.first]]


def _given_lengths(rows: RunRows, given: str, ends: np.ndarray, last: np.ndarray, unsolved: np.ndarray) -> np.ndarray:
    if given == "last":
        return last
    budget = Evaluations.parse(given)
    if budget.per_dimension and not all(problem.dimension for problem in rows.problems):
        raise rows.table.refuse("some dimensions are unknown, so give --run-length as a plain number")
    length = np.array([budget.at(problem.dimension or 1) for problem in rows.problems])[rows.problem[ends]]
    if (late := unsolved & (last > length)).any():
        raise rows.table.refuse(f"this row comes after --run-length {given}", ends[late.argmax()])
    return length


def _end_alike(rows: RunRows, ends: np.ndarray, last: np.ndarray, unknown: np.ndarray) -> bool:
    """Whether the runs of `unknown` length end where a budget would have ended them, or count for no other run."""
    pooled = group(rows.algorithm.codes[ends], rows.problem[ends]).of
    cell, end = group(pooled[unknown]), group(last[unknown])
    is_lone = (np.bincount(end.of)[end.of] == 1) & (np.bincount(pooled)[pooled[unknown]] > 1)
    return len(group(cell.of, end.of).first) == len(cell.first) and not (is_lone & (last[unknown] % 100 > 0)).any()


def _lengths(rows: RunRows, runs: Groups, measured: Measured, order: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A run lasts until its last row, unless the table lists improvements only: then it went on unseen."""
    last, stated = measured.evaluations[ends], measured.length[ends]
    unstated = np.isnan(stated) & ~rows.failed[ends]
    if given := rows.options.run_length:
        unsolved = unstated & ~(measured.error[ends] <= FINAL_TARGET)
        return np.fmax(last, np.where(unsolved, _given_lengths(rows, given, ends, last, unsolved), stated))
    unsolved = unstated & (measured.error[ends] > FINAL_TARGET)
    if not (steps(runs, order, measured.cost) < 0).all() or not unsolved.any():
        return np.fmax(last, stated)
    budget = rows.budget[ends]
    if (short := unsolved & (last < budget)).any():
        rows.table.note("run length", f"took {short.sum():,} runs that end unsolved to have used their whole budget")
    if not _end_alike(rows, ends, last, unsolved & np.isnan(budget)):
        raise rows.table.refuse(
            "it lists improvements only, so it does not say how long the unsolved runs went on, which ERT needs. Give "
            "their budget, as in --run-length 1000d, or --run-length last if each ended at its last row",
            advice=("--run-length", "last"),
        )
    return np.fmax(last, np.where(unsolved, budget, stated))


def _check_direction(rows: RunRows, runs: Groups, measured: Measured, order: np.ndarray, options: Options) -> None:
    if options.direction or rows.table.header.has("direction"):
        return
    change = steps(runs, order, measured.value)
    problem = rows.problem[order][1:][np.diff(runs.of[order]) == 0]
    rises, falls = (np.bincount(problem[way], minlength=len(rows.problems)) for way in (change > 0, change < 0))
    if (rising := (rises >= 3) & (falls == 0)).any():
        key = rows.problems[int(rising.argmax())].key
        raise rows.table.refuse(f"the values on {key} only rise, as if it were maximised; give --direction max or min")


def _lost(runs: Groups, measured: Measured) -> np.ndarray:
    """The runs with no finite value. One that found no feasible point did not crash."""
    return np.bincount(runs.of, ~np.isnan(measured.cost) | measured.void) == 0


def _trajectories(rows: RunRows, runs: Groups, measured: Measured, options: Options) -> Runs:
    table, evaluations = rows.table, measured.evaluations
    if (unplaced := np.isnan(evaluations)).any():
        row = repeated(runs) if unplaced.all() else int(unplaced.argmax())
        raise table.refuse(
            "runs have several rows, so each needs its evaluations; name their column with --column evaluations=NAME, "
            "or give --layout columns if the rows are the steps of each run, in order",
            row,
        )
    if (early := (evaluations == 0) & ~np.isnan(measured.cost)).any():
        raise table.refuse("there is a value at 0 evaluations; count evaluations from 1", early.argmax())
    order = np.lexsort((evaluations, runs.of))
    again = evaluations[order] == previous(runs.of[order], evaluations[order], -1)
    again &= abs(measured.cost[order] - previous(runs.of[order], measured.cost[order], np.nan)) > 0
    if again.any():
        message = "this run has another value at this evaluation in an earlier row; tell runs apart in a column run"
        raise table.refuse(message, order[again.argmax()])
    _check_direction(rows, runs, measured, order, options)
    ends = order[np.cumsum(np.bincount(runs.of)) - 1]
    kind = _resolutions(rows, runs, evaluations[ends])
    final = kind == list(RESOLUTIONS).index("final")
    if (final & (runs.first != ends)).any():
        raise table.refuse("a run whose resolution is final has several rows; mend the column resolution")
    kept = order[~final[runs.of[order]]]
    return rows.build(
        runs,
        lost=_lost(runs, measured),
        resolution=picked(list(RESOLUTIONS), kind),
        points=Points(runs.of[kept], evaluations[kept], measured.value[kept], measured.error[kept]),
        evaluations=_lengths(rows, runs, measured, order, ends),
        best_value=np.where(final, measured.value[ends], np.nan),
        best_error=np.where(final, measured.error[ends], np.nan),
    )


def _stepped(rows: RunRows, measured: Measured, options: Options) -> tuple[Groups, np.ndarray] | None:
    """The runs and each row's step, from a column or, where the user says so, from the order of the rows."""
    column = rows.table.find("step")
    if column is None and options.layout != "columns" and not options.per_step:
        return None
    counter = measured.evaluations if column is None else rows.table.numbers(column)
    # Shuffled steps are one run's too, so only a counter that mostly rises can restart.
    restarts = not rows.named and rising_share(rows.cell, counter) > (0.75 if column is None else 0.5)
    is_again = column is None or repeated(group(rows.cell.of, counter)) is not None
    runs = rows.named or (split_at_restarts(rows.cell, counter) if restarts and is_again else rows.cell)
    if column is None:
        return runs, places(runs)
    rows.table.forbid(~np.isfinite(counter) | (counter < 0), column, "but a step is a number from 0")
    return runs, counter + (counter.min() == 0)  # step 0 takes evaluations too


def _evaluations(table: Table, runs: Groups, step: np.ndarray, counts: np.ndarray, options: Options) -> np.ndarray:
    """The evaluations spent up to each step."""
    if np.isnan(counts).all():
        return np.rint(step * float(options.per_step or np.nan))
    change = steps(runs, np.lexsort((step, runs.of)), counts)
    if (change <= 0).sum() <= len(change) / 4:
        return counts
    if not table.header.has("step") and not table.header.has("run", "seed") and change.any():
        raise table.refuse(
            "its evaluations fall, so it may hold several runs; name their column with --column run=NAME"
        )
    table.note("steps", "its evaluations do not rise, so they were taken for those of each step, and summed")
    return accumulated(runs, step, counts)


def _ends(rows: RunRows, runs: Groups, measured: Measured, step: np.ndarray | None, options: Options) -> Runs:
    """Runs of which only the best result can be kept."""
    table, best = rows.table, runs.first
    if step is not None:
        if (row := repeated(group(runs.of, step))) is not None:
            raise table.refuse("this run has this step in an earlier row too; tell runs apart in a column run", row)
        _check_direction(rows, runs, measured, np.lexsort((step, runs.of)), options)
        sizes = np.bincount(runs.of)
        best = np.lexsort((measured.cost, runs.of))[np.cumsum(sizes) - sizes]
        table.note("steps", "kept only each run's best result; to keep its course, give --per-step")
    table.find("resolution")  # whatever the runs once recorded, only their ends are here
    return rows.build(
        runs,
        lost=_lost(runs, measured),
        resolution="final",
        evaluations=np.fmax(measured.evaluations, measured.length)[best],
        best_value=measured.value[best],
        best_error=measured.error[best],
    )


def value_runs(rows: RunRows, options: Options) -> tuple[Runs, str]:
    """The runs, and their layout in words."""
    measured, step = _measure(rows, options), None
    runs = rows.named or rows.cell
    if stepped := _stepped(rows, measured, options):
        runs, step = stepped
        measured = measured._replace(evaluations=_evaluations(rows.table, runs, step, measured.evaluations, options))
    is_counted = not np.isnan(measured.evaluations).all()
    rows.check_leftovers(runs, measured.evaluations if is_counted else step, measured.cost)
    if stepped and not is_counted:
        return _ends(rows, runs, measured, step, options), "final values"
    if not stepped and not rows.named:
        runs = rows.singly if options.layout else _unnamed_runs(rows, measured)
    if len(runs.first) < rows.table.rows or (measured.evaluations < measured.length).any():
        return _trajectories(rows, runs, measured, options), "trajectories"
    return _ends(rows, runs, measured, None, options), "final values"
