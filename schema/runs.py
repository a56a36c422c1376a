"""Column batches of runs, and the rules that turn recorded points into trajectories."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .records import Problem, Runs
from .targets import STANDARD_TARGETS

RESOLUTIONS = {
    "improvements": "every improvement",
    "targets": "crossings of the standard targets",
    "checkpoints": "values at checkpoints",
    "target": "hits of set targets only",
    "final": "the final value only",
}
STATUSES = ("finished", "unfinished", "failed")
_LARGEST = np.finfo(float).max
_RISING_TARGETS = np.array(STANDARD_TARGETS[::-1])
_NO_HITS = pa.schema({"run": pa.int64(), "target": pa.float64(), "hit": pa.int64()}).empty_table()
_NO_CHECKPOINTS = pa.schema({"run": pa.int64(), "evaluations": pa.large_list(pa.int64())}).empty_table()


class Points(NamedTuple):
    """Recorded evaluations, in any order. `run` indexes the runs; give `value`, `error` or both.

    Values need not be the best so far. Those that are not finite are passed over.
    """

    run: np.ndarray
    evaluations: np.ndarray
    value: np.ndarray | None = None
    error: np.ndarray | None = None


class Hits(NamedTuple):
    """For runs that recorded no values: when each reached each target, NaN for never."""

    run: np.ndarray
    target: np.ndarray
    hit: np.ndarray


def levels(error: np.ndarray) -> np.ndarray:
    """How many standard targets each error reaches; none for NaN."""
    return len(_RISING_TARGETS) - np.searchsorted(_RISING_TARGETS, error)


def running_minimum(run: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The minimum so far within each run, for rows sorted by run. It is infinite until a finite value."""
    # Complex numbers compare by real part first, so each new run restarts the minimum.
    keyed = np.empty(len(run), complex)
    keyed.real, keyed.imag = -run, np.where(np.isfinite(values), values, np.inf)
    return np.minimum.accumulate(keyed, out=keyed).imag


def previous(run: np.ndarray, values: np.ndarray, first: float) -> np.ndarray:
    """Each row's predecessor within its run, or `first`."""
    before = np.full_like(values, first)
    before[1:] = np.where(run[1:] == run[:-1], values[:-1], first)
    return before


def _is_last(*keys: np.ndarray) -> np.ndarray:
    last = np.ones(len(keys[0]), bool)
    last[:-1] = False
    for key in keys:
        last[:-1] |= key[1:] != key[:-1]
    return last


def _take(points: Points, rows: np.ndarray) -> Points:
    return Points(*(None if column is None else column[rows] for column in points))  # type: ignore[arg-type]


def _in_order(points: Points) -> Points:
    run, evaluations = np.asarray(points.run, np.int64), np.asarray(points.evaluations, np.int64)
    points = points._replace(run=run, evaluations=evaluations)
    step = np.diff(run)
    if ((step > 0) | ((step == 0) & (np.diff(evaluations) >= 0))).all():
        return points
    return _take(points, np.lexsort((evaluations, run)))


def _improvements(points: Points, sign: np.ndarray) -> tuple[np.ndarray, ...]:
    """Run, evaluations, value and error of each strict improvement, at most one per evaluation count."""
    absent = np.broadcast_to(np.nan, len(points.run))
    value, error = (absent if c is None else np.asarray(c, float) for c in (points.value, points.error))
    by_error = np.bincount(points.run[np.isfinite(error)], minlength=len(sign)) > 0
    score = error if by_error.all() else np.where(by_error[points.run], error, sign[points.run] * value)
    best = running_minimum(points.run, score)
    rows = np.flatnonzero(best < previous(points.run, best, np.inf))
    rows = rows[_is_last(points.run[rows], points.evaluations[rows])]
    return points.run[rows], points.evaluations[rows], value[rows], error[rows]


def _lists(counts: np.ndarray, values: np.ndarray) -> pa.Array:
    offsets = np.zeros(len(counts) + 1, np.int64)
    counts.cumsum(out=offsets[1:])
    return pa.LargeListArray.from_arrays(offsets, pa.array(values, pa.int64()))


def standard_hits(count: int, run: np.ndarray, evaluations: np.ndarray, error: np.ndarray) -> pa.Array:
    """For each of `count` runs, the first hit of each standard target it reached, from its improvements."""
    level = levels(error)
    gained = level - previous(run, level, 0)
    return _lists(np.bincount(run, gained, count).astype(np.int64), np.repeat(evaluations, gained))


def _checkpoints(points: Points, table: pa.Table, length: np.ndarray) -> pa.Table:
    """Per algorithm and problem, the counts at which every run that lasted so long recorded a point."""
    resolutions = table["resolution"].to_numpy()
    sparse = (resolutions == "targets") | (resolutions == "checkpoints")
    if not sparse.any():
        return _NO_CHECKPOINTS
    names = table["algorithm"].chunk(0).dictionary_encode().indices.to_numpy()
    keys = table["problem"].chunk(0).dictionary_encode().indices.to_numpy()
    _, first, cell = np.unique(names.astype(np.int64) * len(keys) + keys, return_index=True, return_inverse=True)
    rows = _is_last(points.run, points.evaluations) & sparse[points.run]
    span = int(length.max(initial=0)) + 1
    marks, seen = np.unique(cell[points.run[rows]] * span + points.evaluations[rows], return_counts=True)
    ends = np.sort(cell * span + length)
    running = np.searchsorted(ends, (marks // span + 1) * span) - np.searchsorted(ends, marks)
    marks = marks[seen == running]
    cells, counts = np.unique(marks // span, return_counts=True)
    return pa.table({"run": first[cells], "evaluations": _lists(counts, marks % span)})


def _mix(*columns: np.ndarray) -> np.ndarray:
    """A checksum of each row of numbers."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        values = np.minimum(np.maximum(column.astype(float) + 0.0, -_LARGEST), _LARGEST)
        values[np.isnan(values)] = -1e300
        state += values.view(np.uint64)
        state ^= state >> np.uint64(31)
        state *= np.uint64(0x9E3779B97F4A7C15)
    return state ^ state >> np.uint64(29)


def _column(values: Any, kind: pa.DataType, count: int) -> pa.Array:
    """One value per run from a scalar, a list or an array; None and NaN become NULL."""
    if values is None:
        return pa.nulls(count, kind)
    if isinstance(values, str | int | float | np.generic):
        return pa.repeat(pa.scalar(values, kind, from_pandas=True), count)
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if isinstance(values, pa.Array):
        return values if values.type == kind else values.cast(kind)
    return pa.array(values, kind, from_pandas=True)


def picked(texts: Sequence[str | None], index: np.ndarray) -> pa.Array:
    """The text at each place in `index`. For a few, Arrow's own way takes five times as long."""
    if len(index) <= 64:
        return pa.array([texts[place] for place in index.tolist()], pa.string())
    return pa.array(texts, pa.string()).take(index)


def _without_folders(messages: pa.Array) -> pa.Array:
    """Exceptions quote paths, which would give away the user's name and folders."""
    if messages.null_count == len(messages):
        return messages
    return pc.replace_substring_regex(
        messages, r"""(^|[\s'"(=])(?:[A-Za-z]:)?[/\\](?:[^'"/\\\n:,]*[/\\])+""", r"\1.../"
    )


def build_runs(
    problems: Sequence[Problem],
    problem: Sequence[int] | np.ndarray,
    *,
    algorithm: Any,
    resolution: Any,
    points: Points | None = None,
    hits: Hits | None = None,
    instance: Any = None,
    evaluations: Any = None,
    best_value: Any = None,
    best_error: Any = None,
    status: Any = "finished",
    budget: Any = None,
    seed: Any = None,
    message: Any = None,
    stop_target: Any = None,
    run_id: Any = None,
) -> Runs:
    """Make a batch with one run per entry of `problem`, an index into `problems`.

    Each other column is one value for all runs, or one per run. A run with `points` takes its best value
    and error from them, and lasts at least until its last point. `run_id` defaults to the run's place in
    its source.
    """
    index = np.asarray(problem, np.int64)
    count, none = len(index), np.empty(0, np.int64)
    points = _in_order(points or Points(none, none))
    sign = np.array([-1.0 if p.direction == "max" else 1.0 for p in problems])[index]
    run, spent, value, error = _improvements(points, sign)

    def per_run(values: Any) -> np.ndarray:
        if values is None or isinstance(values, np.ndarray):
            return np.full(count, np.nan if values is None else values, float)
        return _column(values, pa.float64(), count).to_numpy(zero_copy_only=False, writable=True)

    length, final_value, final_error = per_run(evaluations), per_run(best_value), per_run(best_error)
    ends, last = _is_last(points.run), _is_last(run)
    length[points.run[ends]] = np.fmax(length[points.run[ends]], points.evaluations[ends])
    final_value[run[last]], final_error[run[last]] = value[last], error[last]

    digest = _mix(length, final_value, final_error)
    np.add.at(digest, run, _mix(spent, value, error))
    recorded = _NO_HITS
    if hits:
        np.add.at(digest, hits.run, _mix(hits.target, hits.hit))
        recorded = pa.table({"run": hits.run, "target": hits.target, "hit": _column(hits.hit, pa.int64(), 0)})

    columns = {
        "run_id": (run_id, pa.int64()),
        "algorithm": (algorithm, pa.string()),
        "problem": (picked([p.key for p in problems], index), pa.string()),
        "instance": (instance, pa.int32()),
        "evaluations": (length, pa.int64()),
        "best_value": (final_value, pa.float64()),
        "best_error": (final_error, pa.float64()),
        "resolution": (resolution, pa.string()),
        "status": (status, pa.string()),
        "budget": (budget, pa.int64()),
        "seed": (seed, pa.int64()),
        "message": (_without_folders(_column(message, pa.string(), count)), pa.string()),
        "stop_target": (stop_target, pa.float64()),
        "digest": (digest.view(np.int64), pa.int64()),
    }
    table = pa.table({name: _column(values, kind, count) for name, (values, kind) in columns.items()})
    return Runs(
        table.append_column("hits", standard_hits(count, run, spent, error)),
        pa.table(
            {
                "run": run,
                "evaluations": spent,
                "best_value": _column(value, pa.float64(), 0),
                "best_error": _column(error, pa.float64(), 0),
            }
        ),
        recorded,
        _checkpoints(points, table, np.fmax(length, 0).astype(np.int64)),
    )
