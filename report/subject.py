"""What a figure or a report is about, and what several plots need to know of it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..analyses.data.fixed_target import Ert
from ..analyses.data.losses import Losses, read_losses
from ..analyses.data.measures import Measure
from ..analyses.data.recording import stopped_short, what_was_recorded
from ..archive.scope import Scope
from ..archive.store import Store
from ..schema.targets import FINAL_TARGET
from .names import function_label, function_name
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
        """The function's label and name."""
        name = function_name(self.suite, self.function) or (self.function is not None and self.name)
        return function_label(self.key) + (f" {name}" if name else "")


@dataclass(frozen=True)
class Subject:
    """`asked` is the user's measure, if any. A plot that stands `alone` is one figure, where the report has views."""

    store: Store
    scope: Scope
    asked: Measure | None = None
    seed: int = 0
    alone: bool = False
    _losses: dict[str, Losses] = field(default_factory=dict, init=False, repr=False)

    def within(self, scope: Scope) -> Subject:
        return replace(self, scope=scope)

    @property
    def recorded(self) -> str:
        """What its data did record, for a message about what that cannot show."""
        return what_was_recorded(self.store, self.scope)

    def most_evaluations(self, dimension: int | None) -> float:
        """Where curves over evaluations end: at the measure's budget, if it has one."""
        budget = getattr(self.asked, "budget", None)
        return budget.at(dimension or 1) if budget else np.inf

    @cached_property
    def cells(self) -> set[tuple[str, str]]:
        """The algorithms and problems that meet in any data."""
        return set(self.store.rows(f"SELECT DISTINCT algorithm, problem FROM {self.scope.records}"))

    @cached_property
    def problems(self) -> list[Problem]:
        rows = self.store.rows(f"""
            SELECT problem, suite, function, function_name, variant, dimension FROM problems
            SEMI JOIN {self.scope.records} USING (problem)
            ORDER BY suite, function, function_name, variant, dimension, problem""")
        return [Problem(*row) for row in rows]

    @cached_property
    def suites(self) -> dict[str, Subject]:
        return {
            name: self.within(replace(self.scope, suites=(name,)))
            for name in dict.fromkeys(p.suite for p in self.problems)
        }

    @cached_property
    def dimensions(self) -> list[int | None]:
        """Those with most data first, and of these the highest."""
        return self.store.values(f"""
            SELECT dimension FROM (
                SELECT dimension, count(DISTINCT (algorithm, problem)) AS cells FROM {self.scope.records} GROUP BY ALL)
            ORDER BY round(log2(cells / max(cells) OVER ())) DESC, dimension DESC""")

    @cached_property
    def algorithms(self) -> list[str]:
        """Strongest first, to hand out colours by: it is no ranking.

        Each problem and target reached earns up to a point, by its ERT. Final results break ties.
        """
        return self.store.values(f"""
            WITH reached AS (
                SELECT algorithm, 1 / (1 + log10(greatest(ert, 1) / greatest(min(ert) OVER rivals, 1)) / 4) AS points
                FROM ert WHERE {self.scope.on_cells} AND isfinite(ert) WINDOW rivals AS (PARTITION BY problem, target)),
            ended AS (
                SELECT algorithm, 2 - percent_rank() OVER (PARTITION BY problem
                    ORDER BY median(best_error), median(if(direction = 'max', -best_value, best_value))) AS place
                FROM {self.scope.runs} JOIN problems USING (problem) GROUP BY algorithm, problem)
            SELECT algorithm FROM (SELECT algorithm, min(suite) AS suite FROM {self.scope.records} GROUP BY ALL)
            LEFT JOIN (SELECT algorithm, round(sum(points), 6) AS points FROM reached GROUP BY ALL) USING (algorithm)
            LEFT JOIN (SELECT algorithm, round(sum(place), 6) AS place FROM ended GROUP BY ALL) USING (algorithm)
            ORDER BY suite, points DESC, place DESC, algorithm""")

    @cached_property
    def palette(self) -> Palette:
        """Handed out over whole suites, so that an algorithm has one colour under any filter."""
        whole = Subject(self.store, Scope(suites=tuple(self.suites), rivals_only=True))
        return Palette(whole.algorithms).among(self.algorithms)

    @cached_property
    def targets(self) -> list[float]:
        """The targets at which it has any ERT, hardest first."""
        return self.store.values(f"SELECT DISTINCT target FROM ert WHERE {self.scope.on_cells} ORDER BY target")

    @cached_property
    def measure(self) -> Measure:
        """The user's, or else ERT at 1e-8, or else at the hardest target of which any algorithm can say."""
        if self.asked is not None:
            return self.asked
        stops = stopped_short(self.store, self.scope, FINAL_TARGET)
        if stops and len(stops) == len(self.algorithms):
            return Ert(min(stops.values()))
        return Ert(FINAL_TARGET if FINAL_TARGET in self.targets or not self.targets else self.targets[0])

    def losses(self, measure: Measure) -> Losses:
        """With the algorithms in their order here."""
        if measure.title not in self._losses:
            scope = replace(self.scope, algorithms=tuple(self.algorithms))
            self._losses[measure.title] = read_losses(self.store, scope, measure)
        return self._losses[measure.title]
