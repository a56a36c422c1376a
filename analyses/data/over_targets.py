"""The measure of mean cost over several targets, and the measure that makes the most of an archive's results."""

from dataclasses import dataclass
from typing import Any

from ...archive.inputs import Input
from ...archive.scope import Scope
from ...archive.store import Store
from ...schema import ert
from ...schema.sql import one_of
from ...schema.targets import STANDARD_TARGETS, format_target
from .fixed_budget import Error
from .fixed_target import Ert
from .measures import Measure
from .recording import common_checkpoints, stopped_short
from .scores import Score

# log10(ERT / dimension) of a target that was not reached. Hardly any published run is longer.
UNSOLVED = 8
# A target counts if it has this share of the figures that the commonest one has.
COMMON = 0.9


@dataclass(frozen=True)
class OverTargets(Measure):
    """The mean over `targets` of log10(ERT / dimension), which is at most `UNSOLVED`. A cell needs all of them."""

    targets: tuple[float, ...]
    name = "mean-ert"

    @property
    def title(self) -> str:
        if len(self.targets) == 1:
            return f"cost of the target {format_target(self.targets[0])}"
        easiest, hardest = map(format_target, (max(self.targets), min(self.targets)))
        return f"mean cost over {len(self.targets)} targets from {easiest} to {hardest}"

    @property
    def parameters(self) -> dict[str, Any]:
        return {"measure": self.name, "targets": list(self.targets)}

    def losses(self, runs: str) -> str:
        """No single run has an ERT."""
        return f"SELECT run_id, NULL AS loss FROM {runs} LIMIT 0"

    def _each(self, store: Store, scope: Scope, per_instance: bool) -> str:
        """SQL for the cells of `Ert` at each target. Where none needs adjusting, one pass gives them all."""
        if not set(self.targets) <= set(STANDARD_TARGETS) or common_checkpoints(store, scope, ("checkpoints",)):
            return " UNION ALL ".join(f"({Ert(target).cells(store, scope, per_instance)})" for target in self.targets)
        keys = f"{ert.CELL}, instance" if per_instance else ert.CELL
        figures = ert.ert_of(ert.standard_trials(ert.weighted(scope.runs, keys)), keys)
        if not per_instance and scope.has_whole_problems:
            figures = f"FROM ert WHERE {scope.on_cells}"
        elif not per_instance:
            figures = ert.with_imported(figures, f"(FROM imported_ert WHERE {scope.on_cells} AND {scope.has_imported})")
        stopped = one_of("algorithm", stopped_short(store, scope, min(self.targets)))
        return f"""
        SELECT algorithm, problem, {"instance" if per_instance else "NULL::INTEGER"} AS instance, ert AS value,
            coalesce(runs, 0) AS runs, is_upper_bound
        FROM ({figures}) WHERE {one_of("target", self.targets)} AND NOT {stopped}"""

    def cells(self, store: Store, scope: Scope, per_instance: bool) -> str:
        each = self._each(store, scope, per_instance)
        return f"""
        SELECT *, [value] AS losses, false AS raw FROM (
            SELECT algorithm, problem, instance, max(runs) AS runs, bool_or(is_upper_bound) AS is_upper_bound,
                list_avg(list_sort(list(least(log10(value / dimension), {UNSOLVED})))) AS value
            FROM ({each}) JOIN (SELECT problem, dimension FROM problems WHERE dimension NOT NULL) USING (problem)
            GROUP BY ALL HAVING count(*) = {len(self.targets)})"""

    def inputs(self, scope: Scope) -> list[Input]:
        return scope.inputs(imported=True)

    def remarks(self, store: Store, scope: Scope) -> list[str]:
        return Ert(min(self.targets)).remarks(store, scope)


def richest_measure(store: Store, scope: Scope) -> Measure:
    """The mean cost over the targets that nearly all have; without any ERT, the only score or else the final error."""
    origin = "true" if scope.has_imported else "origin = 'runs'"
    if targets := store.values(f"""
        SELECT target FROM ert WHERE {scope.on_cells} AND {origin} GROUP BY target
        QUALIFY count(*) >= {COMMON} * max(count(*)) OVER () ORDER BY target DESC"""):
        return OverTargets(tuple(targets))
    scores = store.values(f"SELECT DISTINCT score FROM scores WHERE {scope.on_runs}")
    return Score(scores[0]) if len(scores) == 1 else Error()
