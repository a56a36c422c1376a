"""From the rows of one algorithm's IOHprofiler logs to its runs."""

from collections import defaultdict
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...errors import KodkodError
from ...schema.records import Note, Problem, Source
from ...schema.runs import Points, build_runs
from ...schema.suites import SOLVED, SUITES, is_cec
from ..files.packs import Pack
from ..logs import no_runs
from ..options import Options
from ..settings import with_settings
from .index import Scenario
from .problems import BOXED, logs_errors
from .triggers import lacks_improvements

ROUNDING = 1e-9  # the data files have ten decimals
_TELLING = 300  # runs, which suffice to show a logger's triggers
# Columns that a logger may be told to add.
BEST, VIOLATION = (b"raw_y_best",), (b"violation", b"penalty")


class _Logged(NamedTuple):
    """Run, evaluations and value of each point, and whether improvements may be missing among them."""

    run: np.ndarray
    spent: np.ndarray
    value: np.ndarray
    is_sparse: bool


def _has(scenario: Scenario, columns: tuple[bytes, ...]) -> bool:
    return not set(columns).isdisjoint(scenario.header.split())


def _sparse_folders(scenarios: list[Scenario]) -> set[str]:
    """The folders whose logger skipped improvements. The old format's .dat always has them."""
    loggers: defaultdict[str, list[Scenario]] = defaultdict(list)
    for scenario in scenarios:
        if not scenario.file.endswith(".info"):
            loggers[scenario.folder].append(scenario)
    return {
        folder
        for folder, own in loggers.items()
        if lacks_improvements(
            list(islice(((rows[:, 0], s.sign * rows[:, 1]) for s in own for rows in s.rows), _TELLING)),
            all(logs_errors(scenario.problem) for scenario in own),
        )
    }


def _points(scenario: Scenario, is_sparse: bool) -> _Logged:
    count, sign, (file,) = len(scenario.rows), scenario.sign, scenario.data_files
    run = np.repeat(np.arange(count), [len(rows) for rows in scenario.rows])
    spent, value = np.concatenate(scenario.rows).T
    best_at, best = np.array([(r.best_at, r.best) for r in scenario.runs[:count]], float).T
    is_last, is_first = np.diff(run, append=count) > 0, np.diff(run, prepend=-1) > 0
    if _has(scenario, VIOLATION):
        best[run[(spent == best_at[run]) & np.isnan(value)]] = np.nan
    known = np.flatnonzero(np.isfinite(best) & (best_at > 0))
    # The JSON has each run's best in full precision, and rounding must not make another point look better.
    with np.errstate(invalid="ignore"):
        gap = sign * (value - best[run]) / np.maximum(1, abs(best[run]))
    value = np.where((abs(gap) <= ROUNDING) & ((gap < 0) | (spent == best_at[run])), best[run], value)
    is_sparse = is_sparse or not np.isin(known, run[gap <= ROUNDING]).all()
    # raw_y is without the penalty, so a row that beats the best was infeasible, unless an interval logged it.
    is_free = logs_errors(scenario.problem) and scenario.problem.suite != BOXED
    if is_free and (beats := gap < -ROUNDING).any():  # a last row alone may still be from outside SBOX's box
        is_sparse, is_free = True, is_sparse or bool((beats & ~is_last).any())
    is_trusted = _has(scenario, VIOLATION) or (is_sparse and (is_free or count > 1 or (spent[:1] > 1).all()))
    infeasible = np.zeros(len(run), bool) if is_trusted else gap < -ROUNDING
    if scenario.problem.suite == BOXED and not is_trusted and len(run) < spent[is_last].sum():
        # A first point is logged even outside the box, which shows when the next improvement is worse.
        infeasible[:-1] |= is_first[:-1] & ~is_last[:-1] & ~is_last[1:] & (value[1:] > value[:-1])
    if (infeasible & ~is_last & ~is_first).any():
        message = "mixes in infeasible points, so only each run's best is kept; log the property VIOLATION too"
        scenario.log.append(Note("infeasible points", message, file))
        return _Logged(known, best_at[known], best[known], True)
    if infeasible.any():
        scenario.log.append(Note("infeasible points", f"left out {infeasible.sum()} infeasible points", file))
        value[infeasible] = np.nan
    if is_sparse:
        scenario.log.append(Note("sparse log", "lacks some improvements, so its hitting times are upper bounds", file))
    extra = np.setdiff1d(known, run[spent == best_at[run]])
    return _Logged(np.r_[run, extra], np.r_[spent, best_at[extra]], np.r_[value, best[extra]], is_sparse)


def _errors(scenario: Scenario, value: np.ndarray, optimum: float | None) -> tuple[np.ndarray, np.ndarray]:
    """The columns value and error, NaN where unknown."""
    unknown, problem, (file,) = np.full(len(value), np.nan), scenario.problem, scenario.data_files
    if logs_errors(problem):
        if optimum:
            raise KodkodError(f"{file} holds errors already; leave out --optimum")
        if (value < -1e-8).any() and problem.suite in ("bbob", BOXED):
            raise KodkodError(f"{file} has negative values, so its function is not BBOB's; name its suite with --suite")
        if not is_cec(problem.suite):
            return unknown, value
        error = np.where(value <= SOLVED, 0.0, value)
        return error + SUITES[problem.suite].optima[int(problem.function) - 1], error
    if optimum is None:
        return value, unknown
    error = (value - optimum) * scenario.sign
    if (error < -1e-8 * max(1, abs(optimum))).any():
        raise KodkodError(f"{file} has values better than --optimum {optimum:g}")
    return value, error


def _whose(scenario: Scenario) -> list[tuple[Problem, int | None]]:
    """Each run's problem and instance."""
    problem, instances = scenario.problem, [run.instance for run in scenario.runs[: len(scenario.rows)]]
    if problem.suite != "mabbob":
        return [(problem, 1 if is_cec(problem.suite) else instance) for instance in instances]
    if None in instances:
        raise KodkodError(f"{scenario.data_files[0]} does not say which functions were run; leave out --suite")
    return [(replace(problem, function=instance or 0, name=None), 1) for instance in instances]


def source_of(pack: Pack, options: Options, algorithm: str, scenarios: list[Scenario]) -> Source:
    filled = [scenario for scenario in scenarios if scenario.rows]
    if not filled:
        raise no_runs(algorithm, scenarios)
    sparse, parts, has_bests = _sparse_folders(filled), [], []
    resolutions: list[str] = []
    for scenario in filled:
        run, spent, value, is_sparse = _points(scenario, scenario.folder in sparse)
        parts.append((run + len(resolutions), spent, *_errors(scenario, value, options.optimum)))
        resolutions += ["checkpoints" if is_sparse else "improvements"] * len(scenario.rows)
        has_bests += [_has(scenario, BEST)] * len(scenario.rows)
    whose = [pair for scenario in filled for pair in _whose(scenario)]
    place = {problem: n for n, problem in enumerate(dict.fromkeys(problem for problem, _ in whose))}
    listed = [run for scenario in filled for run in scenario.runs[: len(scenario.rows)]]
    runs = build_runs(
        list(place),
        [place[problem] for problem, _ in whose],
        algorithm=algorithm,
        resolution=resolutions,
        points=Points(*map(np.concatenate, zip(*parts, strict=True))),
        instance=[instance for _, instance in whose],
        evaluations=np.array([run.evaluations for run in listed], float),
        status=["unfinished" if run.evaluations is None else "finished" for run in listed],
    )
    # An interval's rows hold the current value, so they only bound the best so far.
    runs = replace(runs, checkpoints=runs.checkpoints.filter(np.array(has_bests)[runs.checkpoints["run"].to_numpy()]))
    files = {file for scenario in filled for file in (scenario.file, *scenario.data_files)}
    kind = "errors" if runs.table["best_error"].null_count < len(listed) else "raw values"
    own = np.repeat(np.arange(len(filled)), [len(scenario.rows) for scenario in filled])
    return Source(
        pack.name, "ioh", pack.digest(files), list(place), with_settings(runs, [s.settings for s in filled], own),
        settings={algorithm: scenarios[0].settings},
        log=[note for scenario in scenarios for note in scenario.log],
        reading=f"IOHprofiler logs of {kind} in {len(files)} files",
    )  # fmt: skip
