"""From the matrices of one entry to its runs."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...errors import KodkodError
from ...schema.records import Note, Problem
from ...schema.runs import Points, Runs, build_runs
from ...schema.suites import SOLVED, Year
from ..options import Options
from .layouts import Curves, rises

ROUNDING = 1e-5  # how far rounding may take a value below the optimum, relative to it


class Result(NamedTuple):
    """The runs on one problem that one file holds."""

    file: str
    problem: Problem
    curves: Curves


def _are_raw(results: list[Result], year: Year, options: Options) -> bool:
    """Whether the values include the optimum. Errors, as the rules ask, lie below it somewhere in an entry."""
    if options.values:
        return options.values == "raw"
    shifted = [(result, optimum) for result in results if (optimum := year.optimum(result.problem)) > 0]
    near = False
    for result, optimum in shifted:
        finals = np.fmin.reduce(result.curves.values) / optimum
        if np.nanmin(finals) < 1 - ROUNDING:
            return False
        near |= np.nanmin(finals) < 1.002 or np.nanmax(finals) < 1.25
    if near or len({result.problem.function for result, _ in shifted}) >= 5:
        raise KodkodError(
            "no value lies below its function's optimum, so these may be function values rather than errors; "
            "give --values raw or --values errors"
        )
    return False


def _errors(result: Result, optimum: float, raw: bool) -> np.ndarray:
    """Raw values stay as they are where the optimum is unknown."""
    if raw and np.isnan(optimum):
        return result.curves.values.copy()
    errors = result.curves.values - optimum if raw else result.curves.values
    least = np.fmin.reduce(errors, axis=None)
    if least < -ROUNDING * np.fmax(abs(optimum), 1):
        way = "check --suite and --values" if raw else "if it holds function values, give --values raw"
        raise KodkodError(f"{result.file} has the error {least:g}, but errors cannot be negative; {way}")
    return np.where(errors <= SOLVED, 0.0, errors)


def _end_early(errors: np.ndarray, spent: np.ndarray, result: Result, log: list[Note]) -> None:
    """End solved runs at their stated count, where it lies between the checkpoints that enclose the success."""
    marks, ends = result.curves.marks, result.curves.ends
    assert ends is not None
    solved, first = (errors == 0).any(axis=0), (errors == 0).argmax(axis=0)
    sound = solved & (np.r_[0, marks][first] < ends) & (ends <= marks[first])
    spent[first[sound], sound] = ends[sound]
    errors[(np.arange(len(marks))[:, None] > first) & sound] = np.nan
    if odd := np.count_nonzero(~sound & (solved | (ends < 0.99 * marks[-1]))):
        message = f"ignored the evaluations at termination of {odd} runs, which their errors contradict"
        log.append(Note("termination", message, result.file))


def _remark(result: Result, errors: np.ndarray, year: Year, log: list[Note]) -> None:
    dimension, budget = result.problem.dimension or 0, result.curves.marks[-1]
    missing = np.count_nonzero(np.isnan(result.curves.values))
    for kind, applies, message in (
        ("rising errors", rises(errors), "errors rise between checkpoints; kept the best so far"),
        ("missing values", missing, f"passed over {missing} cells that are empty, infinite or placeholders"),
        ("budget", budget != year.budget(dimension), f"the budget is {budget}, not {year.budget(dimension)}"),
        ("dimension", dimension not in year.dimensions, f"{year.name} did not ask for dimension {dimension}"),
    ):
        if applies and (year.runs or kind not in ("budget", "dimension")):
            log.append(Note(kind, message, result.file))


def entry_runs(
    results: list[Result], algorithm: str, year: Year, options: Options, log: list[Note]
) -> tuple[list[Problem], Runs]:
    """An entry's problems and runs. A run lasts to its last value, unless the file says when it ended."""
    raw = _are_raw(results, year, options)
    problems = {result.problem.key: result.problem for result in results}
    place = {key: n for n, key in enumerate(problems)}
    points, runs = [], []
    for result in results:
        optimum, marks = year.optimum(result.problem), result.curves.marks
        errors = _errors(result, optimum, raw)
        _remark(result, errors, year, log)
        finished = ~np.isnan(errors[-1]) | (errors == 0).any(axis=0)
        spent = np.repeat(marks[:, None], errors.shape[1], axis=1)
        if result.curves.ends is not None:
            _end_early(errors, spent, result, log)
        known = ~np.isnan(errors.T)
        error = errors.T[known]
        is_value = raw and np.isnan(optimum)
        points.append((spent.T[known], *((error, error + optimum) if is_value else (error + optimum, error))))
        sizes = known.sum(axis=1)
        shared = place[result.problem.key], marks[-1], len(marks) == 1
        runs.append(np.stack(np.broadcast_arrays(sizes, finished, *shared))[:, sizes > 0])
    sizes, finished, problem, budget, final = np.concatenate(runs, axis=1)
    for key, count in zip(problems, np.bincount(problem), strict=True):
        if year.runs not in (0, count):
            log.append(Note("run count", f"{key} has {count} runs where the rules ask for {year.runs}"))
    run = np.repeat(np.arange(len(sizes)), sizes)
    spent, value, error = map(np.concatenate, zip(*points, strict=True))
    placed, last = spent > 0, np.cumsum(sizes) - 1  # with no budget, a final value has no place
    return list(problems.values()), build_runs(
        list(problems.values()),
        problem,
        algorithm=algorithm,
        resolution=pa.array(["checkpoints", "final"]).take(final),
        points=Points(run[placed], spent[placed], value[placed], error[placed]),
        best_value=value[last],
        best_error=error[last],
        instance=1,
        budget=np.where(budget, budget, np.nan),
        stop_target=SOLVED,
        status=pa.array(["unfinished", "finished"]).take(finished),
    )
