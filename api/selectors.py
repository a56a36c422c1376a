"""Portfolios and selectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..archive.filters import Names, Numbers
from ..workers import Workers
from .base import Base, Budget, measure_of
from .glossary import explained

if TYPE_CHECKING:
    from ..analyses.data.measures import Measure
    from ..analyses.selectors.models.protocol import Model
    from ..archive.results import Result
    from ..experiments.problems import Function
    from ..workflows.recommend import Recommendation, SampleLike


class Selectors(Base):
    @explained()
    def portfolio(
        self,
        method: str | None = None,
        *,
        size: int | None = None,
        ballot: int | None = None,
        factor: float | None = None,
        penalty: float | None = None,
        measure: str | Measure | None = None,
        target: float | None = None,
        budget: Budget = None,
        algorithms: Names = None,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        selection: str | None = None,
        name: str | None = None,
    ) -> Result:
        """Choose a few algorithms that complement each other. The result's name can then stand for them.

        Args:
            method: `greedy` (the default with a size) and `exact` minimise the mean over problems of the best member's
                cost. `icarus` (the default without) adds the winners of a vote until every problem has a good member.
            size: How many algorithms greedy or exact chooses.
            ballot: icarus: how many algorithms each problem ranks; by default all.
            factor: icarus: good means within this factor of the best; by default, solved.
        """
        from ..analyses.selectors.portfolio import Recipe, portfolio

        scope = self._scope(algorithms, suite, functions, dimensions, instances, selection)
        return portfolio(
            self._store, scope, measure_of(measure, target, budget), Recipe(method, size, ballot, factor, penalty), name
        )

    @explained()
    def validate_selector(
        self,
        model: str | Model | None = None,
        *,
        split: str = "problem",
        repeats: int = 1,
        folds: int | None = None,
        feature_set: str | None = None,
        size: Budget = None,
        design: str | None = None,
        portfolio: str | None = None,
        portfolio_size: int | None = None,
        penalty: float | None = None,
        trees: int = 100,
        resume: bool = True,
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
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Result:
        """Cross-validate a selector beside the single best algorithm, the oracle and random choice.

        Whatever is fitted is fitted inside the fold, and a model that uses a sample pays for it.

        Args:
            model: schedule (the default for ERT), by-dimension (the default otherwise), regression, pairwise-forest,
                auto, or your own `Model`.
        """
        from ..analyses.data.features import Sampling
        from ..analyses.selectors.settings import Settings
        from ..analyses.selectors.validate import Lesson, Splits, validate_selector

        scope = self._scope(algorithms, suite, functions, dimensions, instances, selection)
        settings = Settings(
            portfolio=portfolio, portfolio_size=portfolio_size, penalty=penalty, trees=trees, resume=resume
        )
        lesson = Lesson(
            scope, measure_of(measure, target, budget), Sampling(feature_set, size, design), model, settings
        )
        return validate_selector(
            self._store, lesson, Splits(split, repeats, folds), seed, name, Workers(jobs, scheduler)
        )

    @explained()
    def bootstrap_selector(
        self,
        model: str | Model = "pairwise-forest",
        *,
        resamples: int = 2000,
        split: str = "problem",
        repeats: int = 1,
        folds: int | None = None,
        feature_set: str | None = None,
        size: Budget = None,
        design: str | None = None,
        portfolio: str | None = None,
        portfolio_size: int | None = None,
        penalty: float | None = None,
        trees: int = 100,
        resume: bool = True,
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
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Result:
        """Validate a selector, then let it choose again on resamples of every sample.

        Gives the 95% interval and the bias of each measure and each feature, and how often each choice survives.

        Args:
            model: As for `validate_selector`. The default is the paper's, as a schedule cannot vary with the sample.
            resamples: Resamples of each sample.
        """
        from ..analyses.data.features import Sampling
        from ..analyses.selectors.bootstrap import bootstrap_selector
        from ..analyses.selectors.settings import Settings
        from ..analyses.selectors.validate import Lesson, Splits

        scope = self._scope(algorithms, suite, functions, dimensions, instances, selection)
        settings = Settings(
            portfolio=portfolio, portfolio_size=portfolio_size, penalty=penalty, trees=trees, resume=resume
        )
        lesson = Lesson(
            scope, measure_of(measure, target, budget), Sampling(feature_set, size, design), model, settings
        )
        splits = Splits(split, repeats, folds)
        return bootstrap_selector(self._store, lesson, splits, resamples, seed, name, Workers(jobs, scheduler))

    @explained()
    def train_selector(
        self,
        model: str | Model | None = None,
        *,
        feature_set: str = "core-unit",
        size: Budget = None,
        design: str | None = None,
        portfolio: str | None = None,
        portfolio_size: int | None = None,
        penalty: float | None = None,
        trees: int = 100,
        resume: bool = True,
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
        """Fit a selector to all the data, and store it for `recommend`.

        Args:
            model: As for `validate_selector`. One that needs no samples uses any it finds to tell unfamiliar functions.
            feature_set: One of kodkod's. Its unit-free form is used, so that rescaling a function changes no answer.
        """
        from ..analyses.data.features import Sampling
        from ..analyses.selectors.settings import Settings
        from ..analyses.selectors.train import train_selector
        from ..analyses.selectors.validate import Lesson

        scope = self._scope(algorithms, suite, functions, dimensions, instances, selection)
        settings = Settings(
            portfolio=portfolio, portfolio_size=portfolio_size, penalty=penalty, trees=trees, resume=resume
        )
        lesson = Lesson(
            scope, measure_of(measure, target, budget), Sampling(feature_set, size, design), model, settings
        )
        return train_selector(self._store, lesson, seed, name)

    @explained()
    def recommend(
        self,
        sample: SampleLike | None = None,
        *,
        function: Function | None = None,
        dimensions: Numbers = None,
        direction: str = "min",
        selector: str | None = None,
        using: Sequence[Model] = (),
        size: Budget = None,
        resamples: int = 200,
        seed: int = 0,
        name: str | None = None,
    ) -> Recommendation:
        """The algorithm or schedule for your function. The answer is stored with its features, never with its points.

        Args:
            sample: A table with the columns x1, x2, ... and y, or a pair of arrays x, y.
            function: A function to sample instead.
            dimensions: Its number of variables. A model without features needs nothing else.
            direction: Whether the sample's y is to be minimised (min) or maximised (max).
            selector: The trained selector, if there are several.
            size: Points at which to evaluate the function; by default as in training.
            resamples: Resamples that the answer is put to.
        """
        from ..workflows.recommend import recommend

        return recommend(
            self._store, sample, function, dimensions, direction, selector, using, size, resamples, seed, name
        )
