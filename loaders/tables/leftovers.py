"""The columns that a loader does not read. One is left out only if it cannot change what the rows mean."""

import shlex
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...errors import KodkodError
from ...progress import listing
from ..options import Options
from ..settings import normal
from ..text.table import Table, doubles
from . import column_names as names
from .column_names import options_for, spelt, words
from .keys import Groups, Owners, group, steps
from .kinds import feature_columns

_ENDINGS = {"pruned", "fail", "failed", "crashed", "infeasible", "invalid"}
_MEANS = {
    "algorithm": "names the algorithm",
    "setting": "is a setting of the algorithm",
    "parameter": "is a parameter of the problem",
    "run": "tells runs apart",
    "repeat": "tells repeats apart",
    "evaluations": "counts evaluations",
    "step": "counts the steps of a run (--per-step then gives the evaluations of each)",
    "violation": "is above 0 where a point is infeasible",
    "feasible": "says whether a point is feasible",
    "status": "says how a run ended",
    "direction": "says which way is better",
    "ignore": "does not matter",
}
_SPLITTING = ("algorithm", "setting", "parameter")


class Context(NamedTuple):
    """What the loader makes of the rows without those columns.

    `pooled` are the rows whose figures it would put together, and `algorithm` is None in a table without any.
    `runs` are its likeliest runs, along which `progress` counts, if anything does. Less `cost` is better.
    """

    whose: Owners
    pooled: np.ndarray
    algorithm: np.ndarray | None = None
    runs: Groups | None = None
    progress: np.ndarray | None = None
    cost: np.ndarray | None = None


def _follows(codes: np.ndarray, groups: Groups) -> bool:
    """Whether the cells are equal within each group."""
    return bool((codes == codes[groups.first[groups.of]]).all())


def _is_measured(values: np.ndarray | None) -> bool:
    """Whether numbers look measured rather than chosen: they seldom recur, and have many digits."""
    if values is None or not len(finite := values[np.isfinite(values)]):
        return False
    has_digits = [float(f"{value:.3g}") != value and value % 1 != 0 for value in finite[:200]]
    return bool(np.mean(has_digits) > 0.5 and len(np.unique(finite)) > len(finite) / 2)


def _is_course(context: Context) -> bool:
    """Whether the rows are points of trajectories."""
    runs, progress = context.runs, context.progress
    if runs is None or progress is None or len(runs.of) < 2 * len(runs.first):
        return False
    return bool((steps(runs, np.argsort(runs.of, kind="stable"), progress) > 0).mean() > 0.5)


def _counts_steps(name: str, values: np.ndarray, context: Context) -> bool:
    if context.runs is None or context.cost is None or context.progress is not None or names.SETTING.fullmatch(name):
        return False
    order = np.argsort(context.runs.of, kind="stable")
    forward, change = (steps(context.runs, order, column) for column in (values, context.cost))
    falls = (
        len(change) >= 3 * len(context.runs.first)
        and (forward > 0).mean() > 0.5
        and not (change[forward > 0] > 0).any()
    )
    return bool(falls or (names.STEP.fullmatch(name) and not names.RUN.fullmatch(name)))


class _Column:
    """One column that was not read."""

    def __init__(self, table: Table, place: int, context: Context, options: Options) -> None:
        self.table, self.place, self.context = table, place, context
        self.name, self.codes = words(table.header.names[place]), table.codes(place)
        numbers = table.as_numbers(place)
        self.values = None if numbers is None else doubles(numbers)
        self.is_whole = self.values is not None and not (np.floor(self.values) < self.values).any()
        self.cells = set() if numbers else set(map(str.lower, table.text(place).unique()[:1000].to_pylist()))
        self.may_name = context.algorithm is not None and not table.header.has("algorithm") and not options.algorithm

    def alarm(self) -> str | None:
        """The role of a column that matters even where it splits no rows."""
        name, context = self.name, self.context
        if context.cost is not None and names.CONSTRAINT.fullmatch(name):
            if self.values is None or "feasible" in name.split() or "valid" in name:
                return "feasible"
            return "violation" if (self.values > 0).any() else None
        if context.cost is not None and self.cells & _ENDINGS and not names.HARMLESS.fullmatch(name):
            return "feasible" if self.cells & {"infeasible", "invalid"} else "status"
        if context.cost is not None and names.DIRECTION.fullmatch(name) and not self.table.header.has("direction"):
            return "direction"
        if self.may_name and len(self.cells) > 1 and names.ALGORITHM.fullmatch(name):
            return "algorithm"
        if names.PARAMETER.fullmatch(name) and not _is_measured(self.values):
            return None if _follows(self.codes, group(context.whose.problem)) else "parameter"
        return None

    def is_harmless(self) -> bool:
        name, context = self.name, self.context
        if names.HARMLESS.fullmatch(name) or names.STATISTIC.fullmatch(name):
            return True
        if context.cost is not None and names.CONSTRAINT.fullmatch(name):
            return True  # never violated, or it had raised an alarm
        if names.ROW_NUMBER.fullmatch(name) and self.is_whole:
            return name != "id" or self.codes.max() + 1 == len(self.codes)
        instances = group(context.whose.problem, context.whose.instance)
        if len(instances.first) < len(self.codes) and _follows(self.codes, instances):
            return True
        if context.progress is not None and context.runs is not None and names.STEP.fullmatch(name):
            return _follows(self.codes, group(context.runs.of, context.progress))
        return _is_measured(self.values) and _is_course(context)

    def likeliest(self) -> str:
        """Where in doubt, a role that keeps the rows apart."""
        name, context, header = self.name, self.context, self.table.header
        if (
            self.is_whole
            and context.cost is not None
            and context.progress is None
            and names.EVALUATIONS.fullmatch(name)
        ):
            return "evaluations"
        if self.values is not None and _counts_steps(name, self.values, context):
            return "step"
        if names.RUN.fullmatch(name) and not header.has("run"):
            return "repeat" if context.algorithm is None else "run"
        if self.may_name and self.cells and not names.SETTING.fullmatch(name):
            return "algorithm"
        if not names.SETTING.fullmatch(name) and (_is_measured(self.values) or names.RESULT.fullmatch(name)):
            return "ignore"
        return "parameter" if context.algorithm is None else "setting"


def ask(table: Table, roles: dict[int, str], others: str) -> KodkodError:
    """The refusal of columns, each with its likeliest role. `others` words the further roles."""
    header = table.header
    advice = options_for(header, roles)
    shown = {n: header.names[n] or f"column {n + 1}" for n in roles}
    by_role = {role: [n for n in roles if roles[n] == role] for role in roles.values()}
    readings = [
        f"{shown[own[0]] if len(own) == 1 else 'each of ' + spelt(header, own)} {_MEANS[role]}"
        for role, own in by_role.items()
    ]
    return table.refuse(
        f"{listing(shown.values())} may change what the rows mean. If {', and '.join(readings)}, give "
        f"{shlex.join(advice)}. Otherwise name another role in --column ({others}), or leave it out with --ignore",
        advice=advice,
    )


def check_leftovers(table: Table, context: Context, options: Options, spared: Collection[int] = ()) -> dict[str, Any]:
    """Refuse the table if a column that was not read, and is not `spared`, may matter.

    Returns the values of those that are constant here, but may set this table apart from another.
    """
    passed = {*table.used, *spared, *feature_columns(table.header)}
    columns = [
        _Column(table, n, context, options)
        for n, cells in enumerate(table.columns)
        if n not in passed and not pa.types.is_nested(cells.type) and not table.is_empty(n)
    ]
    if not columns:
        return {}
    roles: dict[int, str] = {}
    pooled = group(context.pooled)
    for column in sorted(columns, key=lambda column: not column.cells):
        role = column.alarm()
        if not role and not _follows(column.codes, pooled) and not column.is_harmless():
            if len(column.cells) > 1 and any(names.STATISTIC.fullmatch(words(cell)) for cell in column.cells):
                raise table.refuse(f"{table.header.names[column.place]} marks rows as statistics; remove those rows")
            role = column.likeliest()
        if role:
            is_taken = role in roles.values() and role in ("algorithm", "step", "evaluations")
            roles[column.place] = role if not is_taken else "setting" if role == "algorithm" else "ignore"
        if role in _SPLITTING:  # the others may then be harmless
            pooled = group(pooled.of, column.codes)
    if roles:
        of_runs = "evaluations, step, violation, " if context.cost is not None else ""
        others = "parameter, repeat" if context.algorithm is None else f"algorithm, setting, run, {of_runs}parameter"
        raise ask(table, dict(sorted(roles.items())), others)
    return {
        table.header.names[column.place]: normal(table.text(column.place)[0].as_py())
        for column in columns
        if not column.codes.any() and not _is_measured(column.values)
        if not any(kind.fullmatch(column.name) for kind in (names.HARMLESS, names.ROW_NUMBER, names.RUN, names.STEP))
    }
