"""The columns that a loader does not read. One is left out only if it cannot change what the rows mean."""

import re
import shlex
from collections.abc import Collection
from functools import cached_property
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
from .courses import along, mostly_falls, rising_share
from .keys import Groups, Owners, group, steps
from .kinds import feature_columns

_ENDINGS = {"pruned", "fail", "failed", "crashed", "stopped", "early_stopped", "killed", "infeasible", "invalid"}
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
            return "status"
        if context.cost is not None and names.DIRECTION.fullmatch(name) and not self.table.header.has("direction"):
            return "direction"
        if self.may_name and len(self.cells) > 1 and names.ALGORITHM.fullmatch(name):
            return "algorithm"
        if names.PARAMETER.fullmatch(name) and not _is_measured(self.values):
            return None if _follows(self.codes, group(context.whose.problem)) else "parameter"
        return None

    @property
    def rows_per_run(self) -> float:
        runs = self.context.runs
        return len(self.codes) / len(runs.first) if runs else 1

    @cached_property
    def counts_steps(self) -> bool:
        """Whether it rises along the runs, and its name or the falling results say that it counts their steps."""
        runs, cost = self.context.runs, self.context.cost
        if runs is None or cost is None or self.values is None or names.SETTING.fullmatch(self.name):
            return False
        if rising_share(runs, self.values) <= 0.5:
            return False
        change = along(runs, cost)[along(runs, self.values) > 0]
        if names.HARMLESS.fullmatch(self.name) or names.ROW_NUMBER.fullmatch(self.name):
            return mostly_falls(change)
        is_named = names.STEP.fullmatch(self.name) and (
            self.context.algorithm is None or not names.RUN.fullmatch(self.name)
        )
        return bool(is_named or mostly_falls(change) or (self.rows_per_run >= 4 and not (change > 0).any()))

    @cached_property
    def changes_on_course(self) -> bool:
        """Whether it changes within runs whose rows are surely one trajectory each."""
        runs, progress = self.context.runs, self.context.progress
        if runs is None or progress is None or self.rows_per_run < 4:
            return False
        return rising_share(runs, progress) == 1 and not _follows(self.codes, runs)

    @cached_property
    def may_be_violation(self) -> bool:
        """Whether it is a fraction that is sometimes above 0 and sometimes not, and is so at a run's best row."""
        runs, cost, values = self.context.runs, self.context.cost, self.values
        if runs is None or cost is None or values is None or self.is_whole or not (values <= 0).any():
            return False
        sizes = np.bincount(runs.of)
        return bool((values[np.lexsort((cost, runs.of))[np.cumsum(sizes) - sizes]] > 0).any())

    def _is_coordinate(self) -> bool:
        """Whether it is one of a numbered series with a column for each variable."""
        stem, _, number = self.name.rpartition(" ")
        series = [name for name in map(words, self.table.header.names) if re.fullmatch(rf"{stem} \d+", name)]
        sizes = {problem.dimension for problem in self.context.whose.problems}
        return number.isdigit() and len(series) > 1 and len(series) in sizes and not names.BOUND.fullmatch(self.name)

    def _is_in_step(self, runs: Groups, progress: np.ndarray | None) -> bool:
        """For a name like that of steps: whether it agrees with the evaluations, or says how many a run took."""
        if progress is None or self.values is None:
            return names.SPENT.fullmatch(self.name) is not None and not self.counts_steps
        if not self.counts_steps and names.SPENT.fullmatch(self.name):
            return True
        order = np.lexsort((progress, self.values, runs.of))
        return bool((steps(runs, order, progress)[steps(runs, order, self.values) > 0] > 0).all())

    def is_harmless(self) -> bool:
        name, context = self.name, self.context
        if context.progress is None and self.counts_steps:
            return False
        if names.HARMLESS.fullmatch(name) or names.STATISTIC.fullmatch(name) or self._is_coordinate():
            return True
        if context.cost is not None and names.CONSTRAINT.fullmatch(name):
            return True  # never violated, or it had raised an alarm
        if names.ROW_NUMBER.fullmatch(name) and self.is_whole:
            return name != "id" or self.codes.max() + 1 == len(self.codes)
        instances = group(context.whose.problem, context.whose.instance)
        if len(instances.first) < len(self.codes) and _follows(self.codes, instances):
            return True
        if context.runs is None or self.may_be_violation:
            return False
        if names.STEP.fullmatch(name) and not (names.RUN.fullmatch(name) and _follows(self.codes, context.runs)):
            return self._is_in_step(context.runs, context.progress)
        if self.changes_on_course and (self.rows_per_run >= 8 or not names.SETTING.fullmatch(name)):
            return True
        if context.progress is None or self.rows_per_run < 2:
            return False
        return _is_measured(self.values) and rising_share(context.runs, context.progress) > 0.5

    def likeliest(self) -> str:
        """Where in doubt, a role that keeps the rows apart."""
        name, context, header = self.name, self.context, self.table.header
        is_counted, is_setting = context.progress is not None, names.SETTING.fullmatch(name)
        if self.is_whole and context.cost is not None and not is_counted and names.EVALUATIONS.fullmatch(name):
            return "evaluations"
        if self.counts_steps and not header.has("step") and (not is_counted or names.STEP.fullmatch(name)):
            return "step"
        if self.may_be_violation and not is_setting:
            return "violation" if names.BOUND.fullmatch(name) else "ignore"
        if names.RUN.fullmatch(name) and not header.has("run"):
            return "repeat" if context.algorithm is None else "run"
        if (
            context.progress is not None
            and self.changes_on_course
            and not _follows(self.codes, group(context.progress))
        ):
            return "ignore"  # a sweep would have the same values in each run
        if self.may_name and self.cells and not is_setting:
            return "algorithm"
        if not is_setting and (_is_measured(self.values) or names.RESULT.fullmatch(name)):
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
    for counter in (column for column in columns if roles.get(column.place) == "step"):
        if context.runs and len(group(context.runs.of, counter.codes).first) == table.rows:  # it alone tells rows apart
            drifting = (c for c in columns if roles.get(c.place) == "setting" and not _follows(c.codes, context.runs))
            roles |= {column.place: "ignore" for column in drifting}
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
