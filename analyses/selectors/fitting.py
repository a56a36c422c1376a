"""The table of selector models, and fitting one with everything that belongs inside a fold."""

from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

import numpy as np

from ...errors import KodkodError
from . import complements
from .cases import Cases, Performance, inner_folds, penalised
from .models.arrays import Arrays, require
from .plans import Plan, Step, plan_ert
from .settings import Settings, check_penalty

MAX_TREES = 10_000


class Model(NamedTuple):
    """A module with `fit`, `scores` and `check`; with `plan` too if its options are not single algorithms."""

    module: str
    uses_features: bool
    max_algorithms: int


MODELS = {
    "schedule": Model(".models.schedule", uses_features=False, max_algorithms=500),
    "regression": Model(".models.regression", uses_features=True, max_algorithms=500),
    "pairwise-forest": Model(".models.pairwise_forest", uses_features=True, max_algorithms=16),
}
AUTO = "auto"


def uses_features(model: str) -> bool:
    """Whether the model, or one that `auto` may pick, needs a sample."""
    if model != AUTO and model not in MODELS:
        raise KodkodError(f"there is no model {model}; choose from {', '.join([*MODELS, AUTO])}")
    return model == AUTO or MODELS[model].uses_features


def checked(settings: Settings) -> Settings:
    """The settings with their portfolio method resolved, or a refusal."""
    uses_features(settings.model)
    check_penalty(settings.penalty)
    if not 1 <= settings.trees <= MAX_TREES:
        raise KodkodError(f"--trees must be from 1 to {MAX_TREES:,}")
    if settings.portfolio is None and settings.portfolio_size is None:
        return settings
    method = complements.check_method(settings.portfolio, settings.portfolio_size, "--portfolio-size")
    return replace(settings, portfolio=method)


@dataclass(frozen=True)
class Selector:
    """A fitted model. It scores numbered options, each a plan; `arrays["algorithms"]` are the columns it may use."""

    model: str
    arrays: Arrays

    @property
    def _module(self) -> ModuleType:
        return import_module(MODELS[self.model].module, __package__)

    @property
    def uses_features(self) -> bool:
        """Whether choosing takes a sample, which is then charged."""
        return MODELS[self.model].uses_features

    @property
    def makes_schedules(self) -> bool:
        """Whether its options are schedules, not single algorithms."""
        return hasattr(self._module, "plan")

    def scores(self, features: np.ndarray, dimension: np.ndarray) -> np.ndarray:
        """(cases, options); higher is better."""
        return self._module.scores(self.arrays, features, dimension)

    def choose(self, features: np.ndarray, dimension: np.ndarray) -> np.ndarray:
        """The best option for each case, the first if several tie."""
        return self.scores(features, dimension).round(9).argmax(axis=1)

    def plan(self, option: int, dimension: int) -> Plan:
        """What an option stands for in this dimension."""
        plan = self._module.plan(self.arrays, option, dimension) if self.makes_schedules else (Step(option),)
        return tuple(step._replace(algorithm=int(self.arrays["algorithms"][step.algorithm])) for step in plan)

    def ert(self, performance: Performance, problem: np.ndarray, option: np.ndarray) -> np.ndarray:
        """The ERT of each option on the problem beside it. The two broadcast."""
        if not self.makes_schedules:
            return performance.ert[problem, self.arrays["algorithms"][option]]
        problem, option = np.broadcast_arrays(problem, option)
        dimension, result = performance.dimension[problem], np.empty(problem.shape)
        for size in np.unique(dimension):
            for choice in np.unique(option[dimension == size]):
                chosen = (dimension == size) & (option == choice)
                result[chosen] = plan_ert(self.plan(choice, size), performance)[problem[chosen]]
        return result

    def check(self, algorithms: int, features: int) -> None:
        """Refuse a stored model that does not fit these numbers of algorithms and features, or is unsafe to run."""
        require(self.model in MODELS, "model")
        columns = self.arrays["algorithms"]
        require(columns.ndim == 1 and 0 < len(columns) <= MODELS[self.model].max_algorithms, "algorithms")
        require(np.isin(columns, np.arange(algorithms)).all(), "algorithms")
        self._module.check(self.arrays, features)


def fit(cases: Cases, settings: Settings, seed: int) -> Selector:
    """Fit the penalty, the portfolio if asked, the choice of model if `auto`, and the model, to these cases alone."""
    performance = cases.performance
    columns = np.arange(len(performance.algorithms))
    if settings.portfolio:
        penalty = settings.penalty_for(performance)
        columns = np.sort(
            complements.choose(performance.log_ert(), penalty, settings.portfolio, settings.portfolio_size)
        )
        cases = cases.of_algorithms([performance.algorithms[column] for column in columns])
    name = _best_model(cases, settings, seed) if settings.model == AUTO else settings.model
    if len(columns) > MODELS[name].max_algorithms:
        raise KodkodError(
            f"the model {name} takes at most {MODELS[name].max_algorithms} algorithms, not {len(columns)}; "
            "name some with --algorithms, or let each fold pick with --portfolio-size 4"
        )
    arrays = import_module(MODELS[name].module, __package__).fit(cases, settings, seed)
    return Selector(name, arrays | {"algorithms": columns})


def _best_model(cases: Cases, settings: Settings, seed: int) -> str:
    """The model with the least penalised mean T on functions held out in turn."""
    penalty = settings.penalty_for(cases.performance)

    def loss(name: str) -> float:
        total = 0.0
        for held in inner_folds(cases.function, seed):
            selector, test = (
                fit(cases.take(~held), replace(settings, model=name, portfolio=None), seed),
                cases.take(held),
            )
            ert = selector.ert(test.performance, test.problem, selector.choose(test.features, test.dimension))
            costs = np.log10((ert + test.sample_size * selector.uses_features) / test.dimension)
            total += penalised(costs, penalty).sum()
        return total

    count = len(cases.performance.algorithms)
    return min((name for name, model in MODELS.items() if count <= model.max_algorithms), key=loss, default="schedule")
