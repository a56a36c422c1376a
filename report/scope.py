"""The part of an archive that the filter options choose, and what several plots need to know of it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..analyses.performance.ert import ErtMatrix, check_target, ert_matrix, why_unsupported
from ..archive.filters import Names, Numbers, parse_numbers, problem_filter, resolve_algorithms
from ..archive.store import Store
from ..schema import sql
from ..schema.targets import FINAL_TARGET
from .style import Palette


class Problem(NamedTuple):
    key: str
    suite: str
    function: int | None
    name: str | None
    variant: str | None
    dimension: int | None

    @property
    def family(self) -> str:
        """The function and its variant, such as `f8`."""
        function = self.key.split("/")[1] if self.function is None else f"f{self.function}"
        return f"{function} {self.variant}" if self.variant else function

    @property
    def title(self) -> str:
        """The family with the function's name; a variant that is a hash is cut short."""
        family = re.sub(r"(?<= [0-9a-f]{6})[0-9a-f]{4,}$", "", self.family)
        return f"{family} {self.name}" if self.name and self.function is not None else family


def in_dimension(dimension: int | None) -> str:
    return f"{dimension}-D" if dimension else "unknown dimension"


def columns_of(matrix: ErtMatrix, columns: Sequence[int] | np.ndarray) -> ErtMatrix:
    """The part of a matrix that concerns some of its problems."""
    arrays = {name: getattr(matrix, name)[..., columns] for name in ("dimensions", "ert", "is_upper_bound")}
    return replace(matrix, problems=[matrix.problems[column] for column in columns], **arrays)


@dataclass(frozen=True)
class Scope:
    """`condition` is SQL on the algorithm and the problem. `target` is None unless the user gave one.

    A plot that stands `alone` is one figure, where the report would offer several views.
    """

    store: Store
    condition: str
    instances: list[int] | None = None
    target: float | None = None
    seed: int = 0
    alone: bool = False
    _matrices: dict[float, ErtMatrix] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        store: Store,
        algorithms: Names = None,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        target: float | None = None,
        seed: int = 0,
        alone: bool = False,
    ) -> Scope:
        chosen = sql.where({"algorithm": resolve_algorithms(store, algorithms)})
        condition = f"{chosen} AND {problem_filter(suite, functions, dimensions)}"
        return cls(
            store, condition, parse_numbers(instances), None if target is None else check_target(target), seed, alone
        )

    def narrowed(self, **columns: list) -> Scope:
        return replace(self, condition=f"{self.condition} AND {sql.where(columns)}")

    @property
    def _on_instances(self) -> str:
        return f"{self.condition} AND {sql.where({'instance': self.instances})}"

    @property
    def runs(self) -> str:
        """SQL for its runs."""
        return f"(SELECT * FROM runs WHERE {self._on_instances})"

    @property
    def records(self) -> str:
        """SQL for its runs and imported figures."""
        return f"(SELECT * FROM (FROM runs UNION ALL BY NAME FROM imported_ert) WHERE {self._on_instances})"

    @property
    def recorded(self) -> str:
        """What its data did record, for a message about what that cannot show."""
        return why_unsupported(self.store, self._on_instances)

    @cached_property
    def cells(self) -> set[tuple[str, str]]:
        """The algorithms and problems that meet in any data."""
        return set(self.store.rows(f"SELECT DISTINCT algorithm, problem FROM {self.records}"))

    @cached_property
    def problems(self) -> list[Problem]:
        rows = self.store.rows(f"""
            SELECT problem, suite, function, function_name, variant, dimension FROM problems
            SEMI JOIN {self.records} USING (problem)
            ORDER BY suite, function, function_name, variant, dimension, problem""")
        return [Problem(*row) for row in rows]

    @cached_property
    def suites(self) -> dict[str, Scope]:
        return {name: self.narrowed(suite=[name]) for name in dict.fromkeys(p.suite for p in self.problems)}

    @cached_property
    def dimensions(self) -> list[int | None]:
        """Those with most data first, and of these the highest."""
        return self.store.values(f"""
            SELECT dimension FROM (
                SELECT dimension, count(DISTINCT (algorithm, problem)) AS cells FROM {self.records} GROUP BY ALL)
            ORDER BY round(log2(cells / max(cells) OVER ())) DESC, dimension DESC""")

    @cached_property
    def algorithms(self) -> list[str]:
        """Strongest first, to hand out colours by: it is no ranking.

        Each problem and target reached earns up to a point, by its ERT. Final results break ties.
        """
        return self.store.values(f"""
            WITH reached AS (
                SELECT algorithm, 1 / (1 + log10(greatest(ert, 1) / greatest(min(ert) OVER rivals, 1)) / 4) AS points
                FROM ert WHERE {self.condition} AND isfinite(ert) WINDOW rivals AS (PARTITION BY problem, target)),
            ended AS (
                SELECT algorithm, 2 - percent_rank() OVER (PARTITION BY problem
                    ORDER BY median(best_error), median(if(direction = 'max', -best_value, best_value))) AS place
                FROM {self.runs} JOIN problems USING (problem) GROUP BY algorithm, problem)
            SELECT algorithm FROM (SELECT algorithm, min(suite) AS suite FROM {self.records} GROUP BY ALL)
            LEFT JOIN (SELECT algorithm, round(sum(points), 6) AS points FROM reached GROUP BY ALL) USING (algorithm)
            LEFT JOIN (SELECT algorithm, round(sum(place), 6) AS place FROM ended GROUP BY ALL) USING (algorithm)
            ORDER BY suite, points DESC, place DESC, algorithm""")

    @cached_property
    def palette(self) -> Palette:
        """Handed out over whole suites, so that an algorithm has one colour under any filter."""
        whole = Scope(self.store, sql.one_of("suite", self.suites))
        return Palette(whole.algorithms).among(self.algorithms)

    @cached_property
    def targets(self) -> list[float]:
        """The targets at which it has any ERT, hardest first."""
        return self.store.values(f"SELECT DISTINCT target FROM ert WHERE {self.condition} ORDER BY target")

    @property
    def main_target(self) -> float:
        """The user's, or else 1e-8, or else the hardest that was recorded."""
        if self.target is not None:
            return self.target
        return FINAL_TARGET if FINAL_TARGET in self.targets or not self.targets else self.targets[0]

    def matrix(self, target: float) -> ErtMatrix:
        if target not in self._matrices:
            keys = [problem.key for problem in self.problems]
            self._matrices[target] = ert_matrix(self.store, target, self.algorithms, keys, self.instances)
        return self._matrices[target]
