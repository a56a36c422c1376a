"""Joining a COCO run's .dat and .tdat rows into one trajectory."""

from typing import NamedTuple

import numpy as np

from ...schema.records import Note, Problem
from ...schema.runs import Points, levels, previous, running_minimum
from ...schema.targets import STANDARD_TARGETS

_NEXT_TARGET = np.array([*STANDARD_TARGETS, -np.inf])
_ROUNDING = 1e-9  # the files have ten digits


class Run(NamedTuple):
    """`dat` and `tdat` hold each file's first three columns; `listed` is the length that the .info gives."""

    file: str
    problem: Problem
    instance: int | None
    listed: float | None
    is_cut: bool
    optimum: float
    counts_constraints: bool
    dat: np.ndarray
    tdat: np.ndarray


def merge_points(runs: list[Run], log: list[Note]) -> tuple[Points, np.ndarray]:
    """The recorded points of all runs, and each run's length.

    Constraint evaluations count as evaluations. Only the .dat decides when a standard target was hit.
    """
    parts = [part for run in runs for part in (run.dat, run.tdat)]
    rows = np.concatenate(parts)
    part = np.repeat(np.arange(len(parts)), [len(rows) for rows in parts])
    index, timed = part // 2, part % 2 == 1
    calls, constraints, error = rows.T
    constraints = np.nan_to_num(constraints, posinf=0, neginf=0).clip(0, 2**53)
    spent = np.rint(np.where(np.array([run.counts_constraints for run in runs])[index], calls + constraints, calls))

    def named(run: Run) -> str:
        return "a run" if run.instance is None else f"instance {run.instance}"

    def note(rows: np.ndarray, kind: str, message: str) -> None:
        log.extend(Note(kind, message.format(named(runs[n])), runs[n].file) for n in np.unique(rows))

    rises, goes_back = error > previous(part, error, np.inf), spent < previous(part, spent, 0)
    note(index[rises], "best rises", "the best value of {} rises; kept its running minimum")
    note(index[goes_back], "out of order", "the evaluations of {} go back; sorted its rows")

    # A run with no .tdat rows ends where the .info says; otherwise the data files are trusted over it.
    logged, lengths = np.zeros(len(runs)), np.zeros(len(runs))
    np.maximum.at(logged, index, calls)
    np.maximum.at(lengths, index, spent)
    listed = np.array([run.listed for run in runs], float)
    has_tdat = np.array([len(run.tdat) > 0 for run in runs])
    lengths += np.where(has_tdat, 0, np.fmax(np.rint(listed) - logged, 0))
    differing = np.flatnonzero(has_tdat & (abs(listed - logged) > 0))
    note(differing, "run length", "the .info gives {} another length than its data; kept the data's")

    order = np.lexsort((spent, index))  # stable, so a .dat row comes before a .tdat row of the same count
    index, spent, error, timed = index[order], spent[order], error[order], timed[order]
    uncrossed = _NEXT_TARGET[levels(running_minimum(index, np.where(timed, np.inf, error)))]
    early = timed & (error <= uncrossed)
    rounded = early & (error >= uncrossed * (1 - _ROUNDING))
    error[rounded] = np.nextafter(uncrossed[rounded], np.inf)
    keep = ~early | rounded
    note(index[~keep], "files disagree", "the .tdat has {} reach a target before the .dat does; kept the .dat's hit")

    constrained = np.array(["constrained" in run.problem.suite for run in runs])  # their error includes violations
    optimum = np.where(constrained, np.nan, [run.optimum for run in runs])
    return Points(index[keep], spent[keep], (error + optimum[index])[keep], error[keep]), lengths
