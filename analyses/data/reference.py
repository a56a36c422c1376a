"""What ERT is held against, and the targets that follow from it."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...archive.filters import Names, parse_names
from ...archive.scope import REFERENCES, Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...schema import ert
from ...schema.targets import FINAL_TARGET, grid_step, grid_target, is_on_grid, snap_target

BEST = "best"
MOST_TARGETS = 200
TargetList = str | float | Sequence[float | str] | None
ErtByTarget = dict[float, float]


@dataclass(frozen=True)
class Reference:
    """The least ERT of these algorithms, on each problem and target."""

    algorithms: tuple[str, ...]

    @classmethod
    def of(cls, store: Store, scope: Scope, against: Names) -> "Reference | None":
        """The named algorithms, all for `best`, and by default the scope's best 2009 or its only other reference."""
        if against is None:
            held = store.values(f"""SELECT DISTINCT algorithm FROM imported_ert
                WHERE algorithm IN {REFERENCES} AND problem IN (SELECT problem FROM {scope.records})""")
            held = [name for name in held if name.startswith("best2009")] or held
            return cls(tuple(held)) if len(held) == 1 else None
        known = store.values("SELECT DISTINCT algorithm FROM algorithms")
        names = parse_names(against, known) or []
        if names == [BEST] and BEST not in known:
            return cls(tuple(scope.names(store)))
        if names == ["best2009"] and "best2009" not in known:
            if "best2009-bbob" not in known:
                raise KodkodError(f"{store} has no best2009; `kodkod ingest ARCHIVE best2009` takes it from cocopp")
            names = ["best2009-bbob"]
        if not names:
            raise KodkodError("--against names no algorithm")
        return cls(Scope.of(store, names).algorithms or ())

    @property
    def name(self) -> str:
        return self.algorithms[0] if len(self.algorithms) == 1 else f"best of {len(self.algorithms)}"

    def on_grid(self, store: Store, scope: Scope) -> dict[str, ErtByTarget]:
        """Its ERT on each problem of a scope, at the standard targets and at any others that were imported."""
        scope = replace(scope, algorithms=self.algorithms)
        figures = f"FROM ert WHERE {scope.on_cells}"
        if not scope.has_whole_problems:
            figures = ert.stored_ert(scope.runs, f"(FROM imported_ert WHERE {scope.on_cells})")
        found: dict[str, ErtByTarget] = defaultdict(dict)
        for problem, target, least in store.rows(f"SELECT problem, target, min(ert) FROM ({figures}) GROUP BY ALL"):
            found[problem][target] = least
        return dict(found)


def run_length_targets(ert: ErtByTarget, budgets: Sequence[float], *, distinct: bool) -> list[float]:
    """For each of the rising budgets, the easiest target that a reference with this ERT did not reach within it.

    With `distinct`, each is harder than the one before, down to 1e-8.

    >>> run_length_targets({10.0: 2, 1.0: 50}, [5, 9], distinct=True) == [10**0.8, 10**0.6]
    True
    """
    steps: list[int] = []
    for budget in budgets:
        reached = [target for target, cost in ert.items() if cost <= max(1, budget)]
        step = grid_step(min(reached)) - 1 if reached else grid_step(max(ert))
        steps.append(min(step, steps[-1] - 1) if distinct and steps else step)
    return [max(grid_target(step), FINAL_TARGET) for step in steps]


@dataclass(frozen=True)
class Targets:
    """Falling errors or, `by_run_length`, rising budgets per dimension of a reference."""

    values: tuple[float, ...]
    by_run_length: bool = False

    @classmethod
    def parse(cls, given: TargetList, usual_budgets: Sequence[float]) -> "Targets | None":
        """From errors such as `10,1e-3`, budgets such as `0.5d,3d`, or `run-length` for the usual budgets."""
        if given is None:
            return None
        parts = given.split(",") if isinstance(given, str) else np.ravel(given).tolist()
        words = [str(part).strip().lower() for part in parts]
        if words == ["run-length"]:
            return cls(tuple(usual_budgets), True)
        by_run_length = all(word.endswith("d") for word in words)
        try:
            values = {float(word[:-1] if by_run_length else word) for word in words}
        except ValueError:
            values = set()
        if not 0 < len(values) <= MOST_TARGETS or not all(map(math.isfinite, values)):
            raise KodkodError(
                f"--targets takes up to {MOST_TARGETS} errors such as 10,1e-3, or budgets of the reference such as "
                f"0.5d,3d, or run-length; not {given!r}"
            )
        if by_run_length:
            return cls(tuple(sorted(values)), True)
        return cls(tuple(sorted(set(map(snap_target, values)), reverse=True)))

    def on_problems(
        self, dimensions: Mapping[str, int | None], reference: Mapping[str, ErtByTarget] | None, *, distinct: bool
    ) -> dict[str, Sequence[float]]:
        """The errors to reach on each problem. Those by run length need its dimension, and the reference's ERT."""
        if not self.by_run_length:
            return dict.fromkeys(dimensions, self.values)
        if reference is None:
            raise KodkodError(
                "run-length-based targets need a reference; give --against, or `kodkod ingest ARCHIVE best2009`"
            )
        found: dict[str, Sequence[float]] = {}
        for problem, dimension in dimensions.items():
            usable = {target: cost for target, cost in reference.get(problem, {}).items() if is_on_grid(target)}
            if usable and dimension:
                found[problem] = run_length_targets(usable, [b * dimension for b in self.values], distinct=distinct)
        return found
