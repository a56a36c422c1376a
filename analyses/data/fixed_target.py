"""The measure of time to a target."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...archive.inputs import Input
from ...archive.scope import Scope
from ...archive.store import Store
from ...schema import ert
from ...schema.sql import literal, one_of
from ...schema.targets import FINAL_TARGET, STANDARD_TARGETS, format_target
from .measures import Measure
from .recording import COARSENED, common_checkpoints, next_mark, stopped_short, with_marks


def usual_target(store: Store, scope: Scope) -> float:
    """1e-8 or, if most algorithms have no ERT there, the hardest target at which most have."""
    found = store.rows(f"""
        SELECT target FROM ert WHERE {scope.on_cells} GROUP BY target
        QUALIFY 2 * count(DISTINCT algorithm) >= max(count(DISTINCT algorithm)) OVER () ORDER BY target""")
    return FINAL_TARGET if (FINAL_TARGET,) in found or not found else found[0][0]


@dataclass(frozen=True)
class Ert(Measure):
    """The expected running time to a target. It belongs to a cell, and no single run has one."""

    target: float = FINAL_TARGET
    name = "ert"

    @property
    def title(self) -> str:
        return f"ERT at the target {format_target(self.target)}"

    @property
    def parameters(self) -> dict[str, Any]:
        return {"measure": self.name, "target": self.target}

    def losses(self, runs: str) -> str:
        return f"SELECT run_id, coalesce(hit, 'inf') AS loss FROM ({ert.trials_at(runs, literal(self.target))})"

    @property
    def next_harder(self) -> float:
        """The standard target that stands in where runs recorded only those."""
        return max(target for target in STANDARD_TARGETS if target < self.target)

    def between_targets(self, store: Store, scope: Scope) -> list[str]:
        """The problems on which some runs know the hit of this target, and others only those of the standard ones."""
        if self.target in STANDARD_TARGETS or self.target < FINAL_TARGET:
            return []
        return store.values(f"""
            SELECT problem FROM {scope.runs} GROUP BY problem
            HAVING bool_or(resolution = 'targets') AND bool_or(resolution = 'improvements')""")

    def hits(self, store: Store, scope: Scope, keys: str = ert.CELL) -> str:
        """SQL for the weighted trials, with each hit as the most coarsely recorded rival would have known it."""
        runs = ert.weighted(scope.runs, keys)
        trials = ert.trials_at(runs, literal(self.target))
        if problems := self.between_targets(store, scope):
            harder = ert.trials_at(runs, literal(self.next_harder))
            trials = f"""FROM ({trials}) WHERE NOT {one_of("problem", problems)} UNION ALL
                SELECT * REPLACE ({literal(self.target)} AS target, true AS loose) FROM ({harder})
                WHERE {one_of("problem", problems)}"""
        if checkpoints := common_checkpoints(store, scope, ("checkpoints",)):
            trials = f"""SELECT * EXCLUDE (marks) REPLACE ({next_mark("hit")} AS hit, loose OR marks NOT NULL AS loose)
                FROM {with_marks(f"({trials})", checkpoints)}"""
        return trials

    def cells(self, store: Store, scope: Scope, per_instance: bool) -> str:
        """An algorithm that was stopped short of the target anywhere has none: its failures alone would be left."""
        chosen = f"{scope.on_cells} AND target = {literal(self.target)}"
        is_stored = scope.has_whole_problems and self.target in STANDARD_TARGETS
        if per_instance:
            figures = ert.ert_of(self.hits(store, scope, f"{ert.CELL}, instance"), f"{ert.CELL}, instance")
        elif is_stored and not common_checkpoints(store, scope, ("checkpoints",)):
            figures = f"FROM ert WHERE {chosen}"
        else:
            imported = f"(FROM imported_ert WHERE {chosen} AND {scope.has_imported})"
            figures = ert.with_imported(ert.ert_of(self.hits(store, scope)), imported)
        return f"""
        SELECT algorithm, problem, {"instance" if per_instance else "NULL::INTEGER"} AS instance, ert AS value,
            [ert] AS losses, coalesce(runs, 0) AS runs, is_upper_bound, false AS raw, successes::DOUBLE AS successes
        FROM ({figures}) WHERE NOT {one_of("algorithm", stopped_short(store, scope, self.target))}"""

    def inputs(self, scope: Scope) -> list[Input]:
        return scope.inputs(imported=True)

    def cost(self, loss: np.ndarray, dimension: np.ndarray) -> np.ndarray:
        """T = log10(ERT / dimension)."""
        return np.log10(loss / dimension)

    def remarks(self, store: Store, scope: Scope) -> list[str]:
        notes = []
        if checkpoints := common_checkpoints(store, scope, ("checkpoints",)):
            notes.append(COARSENED.format(len(checkpoints)))
        if problems := self.between_targets(store, scope):
            notes.append(
                f"On {len(problems)} problems some runs recorded only the standard targets, so all are compared at "
                "the next harder one."
            )
        return notes


@dataclass(frozen=True)
class FirstHit(Ert):
    """The evaluations that each single run took to the target, where the runs themselves are compared."""

    @property
    def title(self) -> str:
        return f"time of single runs to the target {format_target(self.target)}"

    def trials(self, store: Store, scope: Scope) -> str:
        return f"""
        SELECT algorithm, problem, instance, coalesce(hit::DOUBLE, 'inf') AS loss, loose AS is_upper_bound, false AS raw
        FROM ({self.hits(store, scope)}) WINDOW rest AS (PARTITION BY algorithm, problem)
        QUALIFY count(*) OVER rest = cell_runs AND bool_or({ert.TELLS}) OVER rest"""

    def cells(self, store: Store, scope: Scope, per_instance: bool) -> str:
        return Measure.cells(self, store, scope, per_instance)
