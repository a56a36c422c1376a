"""What every table of runs says about its rows, whatever they measure."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ...schema.records import CONSTANTS
from ...schema.runs import STATUSES, Runs, build_runs, picked
from ..options import Options
from ..settings import with_settings
from ..text.dialect import NO, YES
from ..text.table import Labels, Table, flags
from .algorithms import configurations
from .keys import Groups, group, marked, owners, texts
from .leftovers import Context, check_leftovers

_INFEASIBLE, _PRUNED = ("infeasible", "invalid"), ("pruned", "early_stopped")
_OTHER_STATUSES: dict[str | None, str] = {
    None: "finished",
    **dict.fromkeys(
        ("ok", "done", "complete", "completed", "success", "converged", "optimal", "feasible", *_INFEASIBLE), "finished"
    ),
    **dict.fromkeys(("error", "crashed", "fail"), "failed"),
    **dict.fromkeys((*_PRUNED, "running", "stopped", "killed"), "unfinished"),
}


class RunRows:
    """Whose each row is. A `cell` is one algorithm on one instance."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.options = table, options
        self.algorithm, self.whose = configurations(table, options), owners(table, options)
        self.problems, self.problem, self.instance = self.whose
        self.budget = table.counts(table.find("budget"), 1)
        self.cell = group(self.algorithm.codes, self.problem, self.instance)
        self.constants: dict[str, Any] = {}
        self.status = self._statuses()
        self.failed = marked(self.status, lambda status: status == "failed")

    def _statuses(self) -> Labels:
        column = self.table.find("status")
        said = self.table.labels(column)
        words = [name and name.lower() for name in said.names]
        status = Labels(said.codes, [_OTHER_STATUSES.get(word, word) for word in words])
        if column is not None:
            unknown = marked(status, lambda word: word not in STATUSES)
            self.table.forbid(
                unknown, column, f"but must be one of {', '.join(STATUSES)}; or leave it out with --ignore"
            )
        return status

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        """What the table says of each algorithm."""
        more = {CONSTANTS: self.constants} if self.constants else {}
        return {name: own | more for name, own in self.algorithm.by_name.items()}

    def void(self) -> np.ndarray:
        """The rows whose value is no result: infeasible points, and the provisional values of pruned trials."""
        table, void = self.table, np.zeros(self.table.rows, bool)
        for column in table.header.having("violation"):
            void |= table.numbers(column) > 0
        for column in table.header.having("feasible"):
            said = table.labels(column)
            yes = marked(said, lambda word: str(word).lower() in (*YES, "feasible", "valid"))
            no = marked(said, lambda word: not word or word.lower() in (*NO, *_INFEASIBLE))
            table.forbid(~yes & ~no, column, "but must be true or false")
            void |= no
        for column in table.header.having("status"):
            void |= marked(table.labels(column), lambda word: str(word).lower() in (*_INFEASIBLE, *_PRUNED))
        if void.any():
            table.note("no value", f"{void.sum():,} infeasible or pruned rows give no value", void.argmax())
        return void

    def check_leftovers(self, runs: Groups, progress: np.ndarray | None = None, cost: np.ndarray | None = None) -> None:
        pooled = group(self.algorithm.codes, self.problem).of
        context = Context(self.whose, pooled, self.algorithm.codes, runs, progress, cost)
        self.constants = check_leftovers(
            self.table, context, self.options, self.table.header.having("seed", "stop_target")
        )

    @cached_property
    def named(self) -> Groups | None:
        """The runs, if columns tell them apart. A run under another budget is another run."""
        table = self.table
        columns = [n for n in table.header.having("run", "seed") if not table.is_empty(n)]
        table.used.update(columns)
        if len(columns) == 1 and table.header.roles[columns[0]] == "run":
            table.forbid(flags(pc.equal(table.text(columns[0]), "")), columns[0], "but other rows name their run")
        return group(self.cell.of, self.budget, *map(table.codes, columns)) if columns else None

    @property
    def singly(self) -> Groups:
        """Each row as a run of its own."""
        return Groups(np.arange(self.table.rows), np.arange(self.table.rows))

    def build(self, runs: Groups, lost: np.ndarray | None = None, **recorded: Any) -> Runs:
        """The runs, given what they recorded. Those that are `lost` have no value, and count as failed."""
        table, first = self.table, runs.first
        last = np.zeros_like(first)
        np.maximum.at(last, runs.of, np.arange(table.rows))
        status = self.status.codes[last]
        if lost is not None and (lost := lost & ~self.failed[last]).any():
            table.note("no value", f"kept {lost.sum():,} runs with no finite value as failed", first[lost.argmax()])
            status[lost] = len(self.status.names)
        seeds, message = table.seeds(table.find("seed")), table.find("message")
        built = build_runs(
            self.problems,
            self.problem[first],
            algorithm=texts(self.algorithm, first),
            instance=self.instance[first],
            status=picked([*self.status.names, "failed"], status),
            budget=self.budget[first],
            seed=None if seeds is None else seeds.take(first),
            message=None if message is None else texts(table.labels(message), last),
            stop_target=table.numbers(table.find("stop_target"))[first],
            **recorded,
        )
        return with_settings(built, self.algorithm.settings, self.algorithm.codes[first])
