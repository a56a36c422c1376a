"""What a figure or a report is about, and what several plots need to know of it."""

from __future__ import annotations

from collections import Counter
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..analyses.data.fixed_target import Ert, usual_target
from ..analyses.data.losses import Losses, read_losses
from ..analyses.data.measures import Measure
from ..analyses.data.recording import stopped_short, what_was_recorded
from ..analyses.data.reference import ErtByTarget, Reference, TargetList
from ..analyses.performance.ecdf import target_sets
from ..archive.filters import Names
from ..archive.scope import Scope
from ..archive.store import Store
from ..errors import KodkodError
from ..schema.groups import GROUPS
from ..schema.targets import FINAL_TARGET
from .names import function_label, function_name
from .palette import REFERENCE, Palette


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
    """`asked` is the user's measure, if any.

    The fields from `against` on are options that only some plots take.
    """

    store: Store
    scope: Scope
    asked: Measure | None = None
    seed: int = 0
    against: Names = None
    wanted_targets: TargetList = None
    by: str | None = None
    xscale: str | None = None
    yscale: str | None = None
    _losses: dict[str, Losses] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        scales = ("log", "linear")
        for option, known in {"by": ("group", "function"), "xscale": scales, "yscale": scales}.items():
            if getattr(self, option) not in (None, *known):
                raise KodkodError(f"--{option} must be {' or '.join(known)}, not {getattr(self, option)!r}")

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
    def has_values(self) -> bool:
        """Whether any run recorded more than when it hit a target."""
        return bool(self.store.rows(f"SELECT 1 FROM {self.scope.runs} WHERE resolution != 'target' LIMIT 1"))

    @cached_property
    def cells(self) -> set[tuple[str, str]]:
        """The algorithms and problems that meet in any data."""
        return set(self.store.rows(f"SELECT DISTINCT algorithm, problem FROM {self.scope.records}"))

    @cached_property
    def problems(self) -> list[Problem]:
        rows = self.store.rows(f"""
            SELECT problem, suite, function, function_name, variant, dimension FROM problems
            SEMI JOIN {self.scope.records} USING (problem)
            ORDER BY suite, function, if(function IS NULL, function_name, NULL), variant, dimension, problem""")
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
        scope = Scope(suites=tuple(self.suites), scored_only=True, rivals_only=True)
        whole = self if scope == self.scope else Subject(self.store, scope)
        return Palette(whole.algorithms).among(self.order, for_all=self._are_named)

    @property
    def _are_named(self) -> bool:
        return self.scope.algorithms is not None and not self.scope.rivals_only

    @cached_property
    def order(self) -> list[str]:
        """The algorithms as the user named them, or else strongest first."""
        named = self.scope.algorithms if self._are_named else None
        return [name for name in named if name in self.algorithms] if named else self.algorithms

    @cached_property
    def reference(self) -> Reference | None:
        return Reference.of(self.store, self.scope, self.against)

    @cached_property
    def reference_ert(self) -> dict[str, ErtByTarget]:
        found = self.reference.on_grid(self.store, self.scope) if self.reference else {}
        if self.against is not None and found.keys().isdisjoint(problem.key for problem in self.problems):
            raise KodkodError("the reference has no ERT on these problems; choose another with --against")
        return found

    def with_reference(self, palette: Palette) -> Palette:
        """The palette, with the reference in its legend if there is one."""
        from matplotlib.lines import Line2D

        extended = copy(palette)
        extended.extras = {f"ERT of {self.reference.name}": Line2D([], [], **REFERENCE)} if self.reference else {}
        return extended

    def parts(self, dimension: int | None) -> dict[str, list[str]]:
        """The problems of a dimension that share a panel, under its name. The whole has none."""
        problems = [problem for problem in self.problems if problem.dimension == dimension]
        if self.by == "function":
            titles = Counter(problem.title for problem in problems)
            return {p.title if titles[p.title] == 1 else p.family: [p.key] for p in problems}
        parts = {}
        if self.by == "group":
            if (suite := problems[0].suite) not in GROUPS:
                raise KodkodError(f"kodkod knows no function groups of {suite}; try --by function")
            for name, (first, last) in GROUPS[suite].items():
                if own := [p.key for p in problems if first <= (p.function or 0) <= last]:
                    parts[f"f{first}–f{last} {name}" if first < last else f"f{first} {name}"] = own
        return parts | ({"": [problem.key for problem in problems]} if len(parts) != 1 else {})

    @cached_property
    def targets(self) -> list[float]:
        """The targets at which it has any ERT, hardest first."""
        return self.store.values(f"SELECT DISTINCT target FROM ert WHERE {self.scope.on_cells} ORDER BY target")

    @cached_property
    def target_sets(self) -> list[tuple[float, ...]]:
        """Those over which runtime distributions can be drawn, the most telling first."""
        if isinstance(self.asked, Ert):
            return [(self.asked.target,)]
        return target_sets(self.store, self.scope.runs)

    @cached_property
    def measure(self) -> Measure:
        """The user's, or else ERT at the hardest target of which the algorithms can say."""
        if self.asked is not None:
            return self.asked
        stops = stopped_short(self.store, self.scope, FINAL_TARGET)
        if stops and len(stops) == len(self.algorithms):
            return Ert(min(stops.values()))
        return Ert(usual_target(self.store, self.scope))

    def losses(self, measure: Measure) -> Losses:
        """With the algorithms in their order here."""
        if measure.title not in self._losses:
            scope = replace(self.scope, algorithms=tuple(self.algorithms))
            self._losses[measure.title] = read_losses(self.store, scope, measure)
        return self._losses[measure.title]
