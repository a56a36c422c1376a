"""Which way the runs lie in a matrix, and at how many evaluations each value stands."""

import re
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ...errors import KodkodError
from ...schema.suites import SOLVED, YEARS, Year, suite_named
from ..options import Options
from .matrices import Matrix, NoRuns, is_scale, is_statistic

FEW_RUNS = 10  # fewer unlabelled columns may well be statistics
IN_ONE_LINE = "final values only, in one line"
_LAST_NUMBER = re.compile(r"(\D*?)((?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?)(\D*+)")
_WORDS = {"columns": "a run per column", "rows": "a run per row", "wrapped": "run after run, wrapped"}


class Curves(NamedTuple):
    """`values` has a row for each of the evaluation counts in `marks`, and a column for each run."""

    values: np.ndarray
    marks: np.ndarray
    reading: str
    ends: np.ndarray | None = None  # the stated evaluations at termination

    def only(self, runs: np.ndarray, why: str) -> "Curves":
        ends = None if self.ends is None else self.ends[runs]
        return Curves(self.values[:, runs], self.marks, f"{self.reading}, {why}", ends)


def rises(values: np.ndarray) -> int:
    return int(np.count_nonzero(values[1:] > np.maximum(values[:-1], SOLVED)))


def check_not_statistics(values: np.ndarray) -> None:
    """Refuse a narrow table in which one column is always the least and another bounds all but the deviation."""
    tall = values if len(values) > values.shape[1] else values.T
    if 4 <= tall.shape[1] <= 7 and len(tall) >= FEW_RUNS:
        for best, worst in permutations(tall.T, 2):
            between = ((best[:, None] <= tall) & (tall <= worst[:, None])).all(axis=0)
            if (best < worst).any() and between.sum() >= max(4, tall.shape[1] - 2):
                raise NoRuns("holds statistics such as best, worst, median and mean, not runs")


def _labelled_marks(labels: list[str], year: Year, dimension: int) -> np.ndarray | None:
    """The checkpoints, if the labels state them."""
    if not labels[0]:
        return None
    parts = [_LAST_NUMBER.fullmatch(label) for label in labels]
    marks = np.array([float(part[2]) for part in parts if part])
    if len(marks) < len(labels) or len({(part[1].strip(), part[3]) for part in parts if part}) > 1:
        return None
    if not is_scale(marks) or 1 < marks[-1] < 1000 or marks[1] - marks[0] == 1 or (marks[-1] == 1 and not year.runs):
        return None
    return np.maximum(year.evaluations(marks, dimension) if marks[-1] == 1 else marks.astype(np.int64), 1)


def _are_counts(values: np.ndarray) -> bool:
    """Whether the last row holds evaluation counts: whole numbers, above the errors before them."""
    last = values[-1]
    return bool(2 * np.count_nonzero(last > values[-2]) > len(last) and (last >= 1).all() and not (last % 1).any())


def _fit(values: np.ndarray, marks: np.ndarray, year: Year, layout: str) -> Curves | None:
    """The matrix as runs in columns, if its rows are the checkpoints and at most one row more."""
    reading = f"{len(marks)} checkpoints, {_WORDS[layout]}"
    if len(values) == len(marks):
        return None if _are_counts(values) else Curves(values, marks, reading)
    if len(values) != len(marks) + 1:
        return None
    if _are_counts(values) or (year.last_row_counts and not (np.nan_to_num(values[-1]) % 1).any()):
        return Curves(values[:-1], marks, f"{reading}, then evaluations at termination", values[-1])
    return Curves(values[1:], marks, f"{reading}, after the initial error") if year.first_row_initial else None


def _without_statistics(curves: Curves, runs: int) -> Curves:
    """Drop unlabelled statistics after the runs, which show by a column that is the mean of those before."""
    values = curves.values
    count = values.shape[1]
    for kept in range(max(count - 7, FEW_RUNS), count) if count != runs else ():
        is_mean = np.isclose(values[:, kept:].T, values[:, :kept].mean(axis=1), rtol=5e-3, atol=SOLVED).all(axis=1)
        telling = len(values) > 1 and np.ptp(values[0, :kept]) > 0.1 * abs(values[0, 0])
        if is_mean.any() and (kept == runs or (telling and not kept < runs < count)):
            return curves.only(np.arange(count) < kept, "without the statistics after them")
    return curves


def _without_counts(curves: Curves, options: Options) -> Curves:
    """Drop a series that only rises: it is the evaluations actually spent, which are seldom round numbers."""
    values = curves.values
    rising = 4 * np.count_nonzero(values[1:] > values[:-1], axis=0) > 3 * len(values)
    if not rising.any() or 4 * rising.sum() > len(rising):
        return curves
    last = values[-1, rising.argmax()]
    if not options.checkpoints and not 0.95 < last / curves.marks[-1] < 1.05:
        raise KodkodError(f"has a series that rises to {last:g}, so it is no run; remove it, or give --checkpoints")
    return curves.only(~rising, "without a rising series of counts")


def final_values(values: np.ndarray, budget: int) -> Curves:
    return Curves(values.reshape(1, -1), np.array([budget]), "final values only")


def _ends_only(marks: np.ndarray, options: Options) -> bool:
    """Whether --checkpoints gives no more than where the runs ended."""
    return options.checkpoints == "final" or (options.checkpoints is not None and len(marks) == 1)


def _misfit(matrix: Matrix, marks: np.ndarray, year: Year, options: Options) -> KodkodError:
    rows, columns = matrix.values.shape
    rule = f"{'--checkpoints gives' if options.checkpoints else year.name + ' has'} {len(marks)} checkpoints"
    # Only with the year's number of runs is there reason to think that they had its budget too.
    ends = f"--checkpoints final, if they ended at {year.name}'s budget"
    ends = ends if year.runs in (rows, columns) else "--checkpoints the one count at which they ended"
    return KodkodError(
        f"has {rows} rows of {columns} values, but {rule if marks[-1] else 'nothing says when they were taken'}; "
        "list the evaluations of each value of a run in --checkpoints, or give those between two with --per-step. "
        f"To keep the runs' final results alone, give {ends}"
    )


def _vector(matrix: Matrix, marks: np.ndarray, year: Year, options: Options) -> Curves:
    """One line of values: the final value of each run, or the checkpoints of one."""
    values = matrix.values.ravel()
    if is_scale(values):
        raise NoRuns("holds only the numbers of runs or checkpoints")
    falls = (np.diff(values) <= 0).all() and len(np.unique(values)) > 3
    if options.layout == "final" or _ends_only(marks, options):
        return final_values(values, marks[-1])
    if options.per_step:
        marks = options.per_step * np.arange(1, len(values) + 1)
    if len(values) == len(marks) and (options.layout or options.per_step):
        return Curves(values[:, None], marks, f"{len(marks)} checkpoints of one run")
    if len(values) != len(marks) and len(values) >= FEW_RUNS and not falls:
        label = matrix.columns[0] if len(matrix.columns) == 1 else matrix.rows[0]
        if is_statistic(label) and not re.search("(?i)best|min", label):
            raise NoRuns(f"holds statistics ({label}), not runs")
        if len(values) <= 2 * year.runs or len(values) % len(marks):
            curves = final_values(values, marks[-1])
            return curves._replace(reading=IN_ONE_LINE) if len(matrix.values) == 1 else curves
    if options.layout:
        raise _misfit(matrix, marks, year, options)
    raise KodkodError(
        f"has one line of {len(values)} values, which may be statistics; if they are the final errors of as "
        "many runs, give --layout final, and if they are one run's checkpoints, --layout columns"
    )


def _candidates(matrix: Matrix, marks: np.ndarray, year: Year, dimension: int, options: Options) -> list[Curves]:
    """The readings that the shape allows, the official one first."""
    found: list[Curves] = []
    for layout, side in (("columns", matrix), ("rows", matrix.transposed())):
        if options.layout in (None, layout) and min(side.values.shape) > 1:
            if _ends_only(marks, options):
                counted = _are_counts(side.values) or (year.last_row_counts and len(side.values) == len(marks) + 1)
                errors = side.values[:-1] if counted else side.values
                found.append(Curves(errors, marks[-1:], f"final values only, {_WORDS[layout]}"))
                continue
            own = None if options.checkpoints else _labelled_marks(side.rows, year, dimension)
            if options.per_step:
                own = options.per_step * np.arange(1, len(side.rows) + 1)
            if fitted := _fit(side.values, marks if own is None else own, year, layout):
                if not rises(fitted.values) and len(side.rows) != len(side.columns):
                    return [fitted]
                found.append(fitted)
    for length in (len(marks), len(marks) + 1) if year.last_row_counts else (len(marks),):
        whole = matrix.values.size == length * year.runs or (options.layout and matrix.values.size % length == 0)
        if whole and options.layout in (None, "wrapped") and length > 1:
            wrapped = _fit(matrix.values.reshape(-1, length).T, marks, year, "wrapped")
            # Unasked, this reading needs proof: no run rises, though the values as written do.
            if wrapped and (options.layout or (not rises(wrapped.values) and rises(matrix.values.ravel()))):
                return [*found, wrapped]
    return found


def _choose(found: list[Curves], options: Options) -> Curves:
    """The reading in which errors rise least. They may rise somewhat: some entries did not log the best so far."""
    counts = [rises(curves.values) for curves in found]
    best = found[counts.index(min(counts))]
    if options.layout:
        return best
    ways = "give --layout columns, rows or wrapped"
    for other, count in zip(found, counts, strict=True):
        if (
            other is not best
            and count <= 2 * min(counts)
            and not np.array_equal(other.values, best.values, equal_nan=True)
        ):
            raise KodkodError(f"can be read both as {best.reading} and as {other.reading}; {ways}")
    if min(counts) and 4 * rises(best.values[[0, -1]]) > best.values.shape[1]:
        raise KodkodError(f"has many runs that end worse than they start when read as {best.reading}; {ways}")
    if best.values.shape[1] < FEW_RUNS:
        raise KodkodError(f"has only {best.values.shape[1]} series, which may be statistics; if they are runs, {ways}")
    return best


def checkpoints(year: Year, dimension: int, options: Options) -> np.ndarray:
    """The year's evaluation counts, or those of `--checkpoints`: counts, fractions of the budget, or a year."""
    text = year.name if options.checkpoints is None or options.checkpoints == "final" else options.checkpoints
    if text == year.name:
        return year.evaluations(year.shares(dimension), dimension)
    if year.runs and (rules := YEARS.get(suite_named(text))):
        return year.evaluations(rules.shares(dimension), dimension)
    try:
        marks = np.array(text.split(","), float)
        if np.isfinite(marks).all() and marks[0] > 0 and marks[-1] < 1e15:
            counts = year.evaluations(marks, dimension) if marks[-1] <= 1 else marks.astype(np.int64)
            if (np.diff(counts, prepend=0) > 0).all():
                return counts
    except ValueError:
        pass
    raise KodkodError(
        f"--checkpoints {text} is none of: rising evaluation counts (1000,5000,10000), "
        "rising fractions of the budget (0.1,0.5,1), a year whose fractions apply (cec2014), or final"
        + ("" if year.runs else f"; the budget of {year.name} is unknown, so fractions do not apply")
    )


def curves(matrix: Matrix, year: Year, dimension: int, options: Options) -> Curves:
    """The runs in one problem's matrix. Errors are in words that follow the file's name."""
    marks = checkpoints(year, dimension, options)
    found = _candidates(matrix, marks, year, dimension, options)
    if not found and min(matrix.values.shape) == 1:
        return _without_statistics(_vector(matrix, marks, year, options), year.runs)
    if not found:
        raise _misfit(matrix, marks, year, options)
    best = _without_statistics(_without_counts(_choose(found, options), options), year.runs)
    return best._replace(values=np.fmin.reduce(best.values)[None]) if len(best.marks) == 1 else best


def by_function(matrix: Matrix, year: Year, options: Options) -> dict[int, np.ndarray]:
    """The final errors of each function, from a table of runs by functions."""
    found = []
    for layout, side in (("rows", matrix), ("columns", matrix.transposed())):
        runs, count = side.values.shape
        labels = [re.fullmatch(r"(?i)\s*(?:f|p|fun\w*?|problem)[\W_]*(\d{1,3})\s*", label) for label in side.columns]
        numbers = [int(label[1]) for label in labels if label]
        named = len(set(numbers)) == count
        whole = not numbers and count in year.function_counts
        unnamed = not any(re.search(r"[^\W\d_]{3}", label) and not re.search(r"\d", label) for label in side.rows)
        if (
            unnamed
            and (named or whole)
            and (options.layout == layout or (not options.layout and year.runs in (0, runs)))
        ):
            found.append(dict(zip(numbers if named else range(1, count + 1), side.values.T, strict=True)))
    if len(found) != 1:
        table = f"{year.runs} runs by {len(year.optima)} functions"
        ways = "--function, --pattern or, for such a table with another number of runs, --layout rows or columns"
        if options.layout or not year.runs:
            table, ways = "runs by functions that are labelled F1, F2, ...", "--function or --pattern"
        raise NoRuns(f"has no function in its name, and is no table of {table}; give {ways}")
    return found[0]
