"""Portfolios and selectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..archive.filters import Names, Numbers
from ..errors import KodkodError
from ..workers import Workers
from .base import Base, Budget, own_objects
from .glossary import explained

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from ..analyses.data.measures import Measure
    from ..analyses.landscape.sets import FeatureSet
    from ..analyses.selectors.models.protocol import Model
    from ..archive.results import Result


def _model(model: str | Model | BaseEstimator | None) -> Any:
    return own_objects([model])[0]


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
            self._store,
            scope,
            self._measure(scope, measure, target, budget),
            Recipe(method, size, ballot, factor, penalty),
            name,
        )

    @explained()
    def validate_selector(
        self,
        model: str | Model | BaseEstimator | None = None,
        *,
        selector: str | None = None,
        using: Sequence[Any] = (),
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
        """Cross-validate a selector beside the single best algorithm, the oracle, random choice and a round robin.

        Whatever is fitted is fitted inside the fold, and a model that uses a sample pays for it. The last of the
        result's notes says whether the selector is worth using.

        Args:
            model: schedule (the default for ERT), relay (for a budget), by-dimension (otherwise), regression,
                pairwise-forest, auto, a scikit-learn estimator, or your own `Model`.
            selector: Score this stored selector instead, on the problems that it was not trained on.
        """
        from ..analyses.data.features import Sampling
        from ..analyses.selectors.settings import Settings
        from ..analyses.selectors.validate import Lesson, Splits, validate_selector

        scope = self._scope(algorithms, suite, functions, dimensions, instances, selection)
        if selector is not None:
            from ..analyses.selectors.unseen import score_selector

            fixed = model, algorithms, measure, target, budget, feature_set, portfolio, portfolio_size, folds
            if any(option is not None for option in fixed) or (split, repeats) != ("problem", 1):
                raise KodkodError("a stored --selector has its model, algorithms and measure; give only the problems")
            sampling = Sampling(None, size, design)
            return score_selector(self._store, selector, scope, sampling, penalty, own_objects(using), name)
        settings = Settings(
            portfolio=portfolio, portfolio_size=portfolio_size, penalty=penalty, trees=trees, resume=resume
        )
        lesson = Lesson(
            scope,
            self._measure(scope, measure, target, budget),
            Sampling(feature_set, size, design),
            _model(model),
            settings,
        )
        return validate_selector(
            self._store, lesson, Splits(split, repeats, folds), seed, name, Workers(jobs, scheduler)
        )

    @explained()
    def bootstrap_selector(
        self,
        model: str | Model | BaseEstimator = "pairwise-forest",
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

        Gives each measure a 95% interval over other functions and samples, each feature one over the resamples, and
        says how often each choice survives.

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
            scope,
            self._measure(scope, measure, target, budget),
            Sampling(feature_set, size, design),
            _model(model),
            settings,
        )
        splits = Splits(split, repeats, folds)
        return bootstrap_selector(self._store, lesson, splits, resamples, seed, name, Workers(jobs, scheduler))

    @explained()
    def train_selector(
        self,
        model: str | Model | BaseEstimator | None = None,
        *,
        feature_set: str | FeatureSet | None = None,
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
        """Fit a selector to all the data, and store it for `recommend`, `minimize` and `run`.

        Args:
            model: As for `validate_selector`. One that needs no samples uses any it finds to tell unfamiliar functions.
            feature_set: Any stored set; by default core. Of kodkod's own the unit-free form is used, so that rescaling
                a function changes no answer.
        """
        from ..analyses.data.features import Sampling
        from ..analyses.selectors.settings import Settings
        from ..analyses.selectors.train import train_selector
        from ..analyses.selectors.validate import Lesson

        scope = self._scope(algorithms, suite, functions, dimensions, instances, selection)
        settings = Settings(
            portfolio=portfolio, portfolio_size=portfolio_size, penalty=penalty, trees=trees, resume=resume
        )
        named = feature_set if feature_set is None or isinstance(feature_set, str) else feature_set.name
        lesson = Lesson(
            scope, self._measure(scope, measure, target, budget), Sampling(named, size, design), _model(model), settings
        )
        return train_selector(self._store, lesson, seed, name)
