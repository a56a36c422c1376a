"""Reports, plots, and the reproductions of two papers."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..archive.filters import Names, Numbers
from ..workers import Workers
from .base import Base, Budget, Location, measure_if_given, one_list
from .glossary import MEANINGS, explained

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..analyses.data.measures import Measure
    from ..archive.results import Result


class Publishing(Base):
    @explained()
    def report(
        self,
        path: Location = "report.html",
        *,
        title: str | None = None,
        measure: str | Measure | None = None,
        target: float | None = None,
        budget: Budget = None,
        algorithms: Names = None,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        selection: str | None = None,
        seed: int = 0,
        jobs: int | None = None,
    ) -> Path:
        """Write an HTML report that needs no other file and no network, and return its path.

        Stored analyses are shown if the filters choose all their inputs.

        Args:
            path: The file to write.
            title: By default the archive's own, or else its file's name.
        """
        from ..report.page.writing import report
        from ..report.subject import Subject

        filters: dict[str, Any] = {
            "algorithms": algorithms,
            "suite": suite,
            "functions": functions,
            "dimensions": dimensions,
        }
        filters |= {"instances": instances, "selection": selection}
        subject = Subject(self._store, self._scope(**filters), measure_if_given(measure, target, budget), seed)
        return report(subject, path, title, filters, Workers(jobs))

    @explained()
    def plot(
        self,
        kind: str,
        path: Location | None = None,
        *,
        ax: Axes | Sequence[Axes] | None = None,
        result: str | None = None,
        against: Names = None,
        targets: str | Sequence[float | str] | None = None,
        by: str | None = None,
        xscale: str | None = None,
        yscale: str | None = None,
        measure: str | Measure | None = None,
        target: float | None = None,
        budget: Budget = None,
        algorithms: Names = None,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        selection: str | None = None,
        seed: int | None = None,
    ) -> Figure:
        """Draw one plot and return its figure. Whatever is left out is logged.

        Args:
            kind: Of runs, to which the filters apply: coverage, ecdf, ert, targets, convergence, box, attainment or
                best. Of a stored result: map, graph, dendrogram, cd or selector.
            path: Also save it here, as PDF, SVG or PNG.
            ax: The matplotlib axes to draw on, one for each panel.
            result: The stored result to show, if several fit the kind.
            against: ecdf, ert, targets: the reference, as for `table`. attainment: show differences from it.
            by: ecdf, attainment: a panel for each group of functions (group), or for each function (function).
            xscale: convergence, attainment: log or linear.
            yscale: The same, and for box.
        """
        asked = dict(locals())
        from ..report.figures import OPTIONS, plot
        from ..report.subject import Subject

        given = [name for name, value in asked.items() if name in (*MEANINGS, *OPTIONS) and value is not None]
        one_list(target, targets)
        scope = self._scope(algorithms, suite, functions, dimensions, instances, selection)
        judge = measure_if_given(measure, target, budget)
        subject = Subject(self._store, scope, judge, seed or 0, against, targets, by, xscale, yscale)
        return plot(subject, kind, path, ax, result, given)

    @explained()
    def reproduce_sampling_effects(
        self,
        *,
        full: bool = False,
        size: Names = None,
        repeats: int | None = None,
        resamples: int | None = None,
        trees: int = 100,
        functions: Numbers = "1-24",
        dimensions: Numbers = "2,5,10,20",
        instances: Numbers = "1-15",
        seed: int = 0,
        name: str = "sampling-effects",
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Result:
        """Repeat Tables 3, 4 and 5 and Figures 5 and 6 of "Sampling Effects on Algorithm Selection".

        Samples and `core` features that the archive lacks are added to it.

        Args:
            full: Default to the paper's five sizes, 30 repeats and 2,000 resamples.
            size: Sample sizes per dimension; by default 100d.
            repeats: Models per fold; by default 1.
            resamples: Bootstrap resamples; by default 100. With 0, Table 5 is left out.
        """
        from ..papers.sampling_effects.protocol import Protocol, reproduce_sampling_effects

        scope, asked = (
            self._scope(None, "bbob", functions, dimensions, instances),
            Protocol(full, size, repeats, resamples, trees),
        )
        return reproduce_sampling_effects(self._store, scope, asked, seed, name, Workers(jobs, scheduler))

    @explained()
    def reproduce_selector(
        self,
        portfolio: int | None = None,
        *,
        algorithms: Names = None,
        paper_budget: bool = False,
        budget: Budget = None,
        runs: int | None = None,
        size: Budget = None,
        repeats: int | None = None,
        feature_set: str | None = None,
        run: bool = True,
        replace: bool = False,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = 10,
        instances: Numbers = "1-5",
        seed: int = 0,
        name: str = "selector-paper",
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Result:
        """Repeat SELECTOR (Cenikj et al. 2022), sampling and running what the archive lacks. A stopped call resumes.

        Args:
            portfolio: One of the paper's five, of Nevergrad's optimisers. By default compiled ones stand in for the
                first, in 10 runs of the paper's budget. Any that are not compiled default to 5 runs of 30d.
            algorithms: Other algorithms instead.
            paper_budget: Default to the paper's budget, runs, size and repeats.
            runs: Runs of each algorithm on each instance.
            size: Points in each sample.
            repeats: Samples of each instance.
            feature_set: A stored set to use instead of sampling; by default the archive's imported one.
            run: Whether to make runs, or use those that the archive has.
        """
        from ..papers.selector.protocol import Protocol, reproduce_selector

        asked = Protocol(portfolio, algorithms, paper_budget, budget, runs, size, repeats, feature_set, run, replace)
        scope = self._scope(None, suite, functions, dimensions, instances)
        return reproduce_selector(self._store, scope, asked, seed, name, Workers(jobs, scheduler))
