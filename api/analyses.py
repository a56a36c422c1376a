"""Summaries, tests and suites, and their stored results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..archive.filters import Names, Numbers, parse_names
from ..workers import Workers
from . import kinds
from .base import Base, Budget, measure_if_given, own_objects
from .glossary import explained

if TYPE_CHECKING:
    import pyarrow as pa
    from sklearn.base import BaseEstimator

    from ..analyses.data.measures import Measure
    from ..analyses.selectors.models.protocol import Model
    from ..analyses.suites.choice import SuiteMethod
    from ..archive.results import Result


class Analyses(Base):
    @explained()
    def summarize(
        self,
        target: float | None = None,
        *,
        budget: Budget = None,
        measure: str | Measure | None = None,
        algorithms: Names = None,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        selection: str | None = None,
        name: str | None = None,
    ) -> Result:
        """One row per algorithm, over the problems that they all have.

        At a target, `mean_log_ert` is the mean of log10(ERT / dimension) over the problems that the algorithm solved,
        and `success_rate` is the share of problems solved. `low` and `high` are its 2.5th and 97.5th percentiles: a
        spread over problems, not a confidence interval.
        """
        from ..analyses.performance.summary import summarize

        scope = self._scope(algorithms, suite, functions, dimensions, instances, selection)
        return summarize(self._store, scope, self._measure(scope, measure, target, budget), name)

    @explained()
    def compare(
        self,
        selection: str | None = None,
        *,
        place: bool | None = None,
        against: str | None = None,
        by: Names = None,
        ranking: str | None = None,
        test: str = "ks",
        alpha: float = 0.05,
        per: str | None = None,
        measure: str | Measure | None = None,
        target: float | None = None,
        budget: Budget = None,
        algorithms: Names = None,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        seed: int = 0,
        name: str | None = None,
    ) -> Result:
        """Rank the algorithms on each problem, then run Friedman's test and, if it rejects, Nemenyi's.

        It also says who is ahead in each dimension, with bootstrap intervals of the ranks and tests against a control.
        On fewer than 10 problems it works on the runs. On a predictive suite it tests nothing, but predicts each new
        algorithm's place on the full set, with an interval.

        Args:
            selection: A stored suite. Each of its draws is tested, beside the full set and random suites.
            place: Whether to place algorithms on the selection's full set, and not test them. By default it does if the
                suite is predictive, and no other measure, filter of problems or option of the tests is given.
            against: The control; by default whoever is ahead.
            by: Compare the values of this setting, or of several, in place of the algorithms.
            ranking: dsc (Deep Statistical Comparison, the default), mean, or ert, which implies that measure.
            test: The two-sample test of dsc: ks or ad.
            alpha: The significance level.
            per: Rank on each instance or on each problem; by default on instances where the runs allow.
            measure: error (final, or at the budget; the default), ert, anytime, or your own `Measure`.
            target: The error at which errors are clipped, or to which ERT is taken; 1e-8 by default.
        """
        from ..analyses.suites.compare import Asked, compare, placed
        from ..analyses.suites.ranking import Ranking

        scope = self._scope(algorithms, suite, functions, dimensions, instances, selection)
        judge = self._measure(scope, measure or ("ert" if ranking == "ert" else "error"), target, budget)
        how = Ranking(
            "ert" if judge.name == "ert" and ranking in (None, "mean") else ranking or "dsc", test, alpha, per
        )
        wants_tests = any((against, by, ranking, per, test != "ks"))
        asked = Asked(judge if measure else measure_if_given(None, target, budget), wants_tests, place)
        return placed(self._store, scope, asked, alpha, name) or compare(
            self._store, scope, judge, how, against, parse_names(by), seed, name
        )

    @explained()
    def suite(
        self,
        method: str | SuiteMethod | None = None,
        *,
        size: int | None = None,
        accuracy: float | None = None,
        cost: str | Mapping[str, float] | None = None,
        share: float | None = None,
        hold_out: str | None = None,
        groups: str | Mapping[str, Any] | None = None,
        until: int | None = None,
        per: str | None = None,
        threshold: float | None = None,
        scaling: str = "rank",
        repeats: int = 1,
        clusters: int | None = None,
        min_clusters: int | None = None,
        split: int | str | None = None,
        centroid: str | None = None,
        nearest: float | None = None,
        time_limit: float | None = None,
        feature_set: str | None = None,
        sample_size: Budget = None,
        design: str | None = None,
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
        name: str | None = None,
    ) -> Result:
        """Choose a benchmark suite by earlier algorithms' results or by landscape features, to use as a `selection`.

        Wherever the archive has results, it says how often the suite and random ones misorder held-out algorithms.

        Args:
            method: predictive goes by results. energy, clusters, dominating, independent, minimum and your own
                `SuiteMethod` go by features. By default energy, or clusters if one of its own options is given.
            size: Instances wanted, or the nearest number that the method can give.
            accuracy: predictive: the smallest suite that orders this share of held-out pairs rightly; 0.95 by default.
            cost: predictive: what a problem costs to run: evaluations, seconds, dimension, or a number for each key.
            share: predictive: the most that the suite may take of the full set's cost, or else of its instances.
            hold_out: How to hold algorithms out: year, group, random or one. By default year if their names tell it,
                and else group.
            groups: Each algorithm's group or year, or a regular expression that finds it in the name. By default
                algorithms with like results form a group.
            until: Choose by the algorithms up to this year, and judge by the later ones too.
            per: Take results by instance or by problem. By default by instance where all have the same, but for ERT.
            measure: ert, error, anytime, a score or your own `Measure`. By default the mean cost over the targets that
                the archive has. With it or `algorithms`, features choose among the problems that all have run.
            threshold: Graph methods: instances are joined above this similarity.
            scaling: Of each feature: rank, zscore or none.
            repeats: Suites to draw.
            clusters: clusters: how many; by default the silhouette decides.
            min_clusters: clusters: the fewest to try.
            split: clusters: cut the largest into so many again, or auto.
            centroid: clusters: their centre, mean or median.
            nearest: clusters: draw from this percentage nearest the centre.
            time_limit: minimum: seconds after which to stop proving.
        """
        from ..analyses.data.features import Sampling
        from ..analyses.suites.from_results import Wish
        from ..analyses.suites.holdout import HoldOut
        from ..analyses.suites.methods import default_method, refuse_unused
        from ..analyses.suites.suite import by_features, by_results

        options: dict[str, Any] = {
            "threshold": threshold, "repeats": repeats, "clusters": clusters, "split": split,
            "min_clusters": min_clusters, "centroid": centroid, "nearest": nearest, "time_limit": time_limit,
        }  # fmt: skip
        scope = self._scope(algorithms, suite, functions, dimensions, instances, selection)
        judge, held = measure_if_given(measure, target, budget), HoldOut(hold_out, groups, until, per)
        if method == "predictive":
            of_features = {"set": feature_set, "sample_size": sample_size, "design": design}
            refuse_unused(method, options | of_features | {"scaling": None if scaling == "rank" else scaling})
            return by_results(self._store, scope, judge, Wish(size, share, accuracy, cost), held, seed, name)
        method = method or default_method(options)
        options |= {"size": size, "accuracy": accuracy, "cost": cost, "share": share}
        sampling = Sampling(feature_set, sample_size, design, "--sample-size")
        return by_features(self._store, scope, judge, sampling, method, options, scaling, held, seed, name)

    def results(self) -> pa.Table:
        """Every version of every analysis, and whether its inputs have changed since (`stale`)."""
        from ..archive.results import results

        return results(self._store)

    def result(self, reference: str | None = None, *, kind: str | None = None) -> Result:
        """A stored result.

        Args:
            reference: Its name (the latest version), `name@version` or id. Needless if the archive has only one name.
            kind: Look only among results of this kind, such as suite.
        """
        from ..archive.results import result

        return result(self._store, reference, kind=kind)

    def drop(self, reference: str, *, all_versions: bool = False) -> list[str]:
        """Delete a stored result, and return the labels of the versions deleted.

        Args:
            reference: As for `result`.
            all_versions: Delete every version under the name.
        """
        from ..archive.results import drop

        return drop(self._store, reference, all_versions=all_versions)

    def diff(self, first: str | None = None, second: str | None = None, *, table: str | None = None) -> pa.Table:
        """The rows that only one of two results has, each under that result's label.

        Args:
            first: A result, as for `result`.
            second: Another. Without it, the first is compared with its previous version.
            table: Another of their tables than the main one.
        """
        from ..analyses.replay import diff

        return diff(self._store, first, second, table)

    @explained()
    def replay(
        self,
        *references: str,
        using: Sequence[Measure | Model | SuiteMethod | BaseEstimator] = (),
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> pa.Table:
        """Recompute results from their stored parameters, and say whether they are the same. Nothing is written.

        Args:
            references: The results; by default all. Floats count as the same within a relative 1e-9.
        """
        from ..analyses.replay import replay

        return replay(self._store, references, kinds.kind_named, own_objects(using), Workers(jobs, scheduler))
