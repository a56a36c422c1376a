"""Tables for papers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..archive.filters import Names, Numbers
from ..errors import KodkodError
from ..progress import listing
from . import kinds
from .base import Base, Budget, measure_of, one_list
from .glossary import explained

if TYPE_CHECKING:
    from ..analyses.data.measures import Measure
    from ..archive.results import Result

# Each kind, with the options that it takes beside the filters.
TABLE_KINDS = {
    "errors": ("against", "measure", "target", "budget", "statistics", "correction", "alpha"),
    "ert": ("against", "target", "targets", "alpha", "seed"),
    "anytime": ("target", "budget", "bounds", "xscale"),
    "score": ("budget", "rules"),
}


def typeset(result: Result, style: str, table: str | None = None) -> str:
    from ..report import typesetting

    analysis, declared = result.analysis, {each.name: each for each in kinds.kind_named(result.analysis.kind).tables}
    name = table or analysis.tables[0]
    if name not in analysis.tables or name not in declared:
        raise KodkodError(f"{analysis.label} has no table {name}; it has {listing(analysis.tables, 20)}")
    return typesetting.typeset(result, declared[name], style)


class Tables(Base):
    @explained()
    def table(
        self,
        kind: str,
        *,
        against: Names = None,
        measure: str | Measure | None = None,
        target: float | None = None,
        targets: str | Sequence[float | str] | None = None,
        budget: Budget = None,
        statistics: Names = None,
        correction: str | None = None,
        alpha: float | None = None,
        bounds: str | Sequence[float] | None = None,
        xscale: str | None = None,
        rules: str | None = None,
        algorithms: Names = None,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        selection: str | None = None,
        seed: int | None = None,
        name: str | None = None,
    ) -> Result:
        """One of the tables that papers print, as tidy rows. `typeset` lays it out.

        Args:
            kind: errors (their statistics on each function), ert (COCO's table), anytime (the area over the
                convergence curve) or score (a CEC competition's ranking).
            against: errors: test the others against this algorithm. ert: the reference, which is an algorithm, the
                best of several, `best` of all, or `best2009`; by default that, once it has been ingested.
            measure: errors: tabulate another loss of single runs, such as your own `Measure`.
            target: ert: the only target. errors, anytime: the error at which errors are clipped.
            statistics: errors: which of best, worst, median and mean to lay out.
            correction: errors: Holm's is over the functions of a dimension (the default), algorithms, all or none.
            alpha: The significance level; 0.05 by default.
            bounds: anytime: the range of errors, by default 1e-8:1e2, or of raw values.
            xscale: anytime: whether evaluations count on a linear (the default) or a log scale.
            rules: score: cec2017, cec2021, cec2022 or cec2024; by default those of the data.
        """
        options = {option for taken in TABLE_KINDS.values() for option in taken}
        given = [option for option, value in locals().items() if option in options and value is not None]
        if kind not in TABLE_KINDS:
            raise KodkodError(f"there is no table {kind!r}; choose from {listing(TABLE_KINDS)}")
        if unfit := [f"--{option}" for option in given if option not in TABLE_KINDS[kind]]:
            raise KodkodError(f"{listing(unfit)} cannot apply to the table {kind}")
        store, alpha = self._store, 0.05 if alpha is None else alpha
        scope = self._scope(algorithms, suite, functions, dimensions, instances, selection)
        if kind == "errors":
            from ..analyses.performance.errors_table import errors_table

            judge = measure_of(measure or "error", target, budget)
            return errors_table(store, scope, judge, against, statistics, correction or "functions", alpha, name)
        if kind == "ert":
            from ..analyses.performance.ert_table import ert_table

            return ert_table(store, scope, against, one_list(target, targets), alpha, seed or 0, name)
        if kind == "anytime":
            from ..analyses.data.options import choose_area
            from ..analyses.performance.anytime_table import anytime_table

            return anytime_table(store, scope, choose_area(target, budget, bounds, xscale or "linear"), name)
        from ..analyses.performance.score import score_table

        return score_table(store, scope, measure_of("error", None, budget), rules, name)

    def typeset(self, result: Result | str | None = None, format: str = "latex", *, table: str | None = None) -> str:
        """A result laid out for people, with a caption, headings in words, and the best in bold.

        Args:
            result: A result, or a stored one's name, as for `result`.
            format: latex (which needs the package booktabs), markdown, or table for plain text.
            table: Another of its tables than the main one.
        """
        from ..archive import results

        found = result if isinstance(result, results.Result) else results.result(self._store, result)
        return typeset(found, format, table)
