"""The table of selector models, and fitting one with everything that belongs inside a fold."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import KodkodError
from ..data.fixed_target import Ert
from ..data.measures import Measure
from ..data.options import own_object
from . import complements
from .cases import Cases, Performance, inner_folds, penalised
from .models import by_dimension, pairwise_forest, regression, relay, schedule
from .models.arrays import Arrays, require
from .models.protocol import Model
from .plans import Plan, Step
from .relays import plan_losses
from .settings import Settings, check_penalty

MAX_TREES = 10_000
MAX_ALGORITHMS = 500
MODELS: dict[str, Model] = {model.name: model for model in (schedule, relay, by_dimension, regression, pairwise_forest)}
AUTO = "auto"
_RESERVED = ("algorithms", "model", "option", "expected", "solved")  # stored beside a model's own arrays


def _most_algorithms(model: Model) -> int:
    return int(getattr(model, "max_algorithms", MAX_ALGORITHMS))


def model_named(name: str, using: Mapping[str, Any]) -> Model:
    model: Model = MODELS.get(name) or own_object(using, name, "model")
    return model


def featureless(measure: Measure, has_courses: bool) -> str:
    """The default model. Schedules are costed by run times, and relays by errors on the way to a budget."""
    return "schedule" if isinstance(measure, Ert) else "relay" if has_courses else "by-dimension"


def uses_features(model: str | Model) -> bool:
    """Whether the model, or one that `auto` may pick, needs a sample."""
    return model == AUTO or (MODELS[model] if isinstance(model, str) else model).uses_features


def checked(model: str | Model, settings: Settings, measure: Measure) -> tuple[str | Model, Settings]:
    """The model, and the settings with its name and their portfolio method resolved; or a refusal."""
    if not isinstance(model, str) and not hasattr(model, "scores"):
        raise KodkodError(f"{model!r} is neither a kodkod.Model nor a scikit-learn estimator")
    if not isinstance(model, str) and model.name in (*MODELS, AUTO):
        raise KodkodError(f"{model.name} is one of kodkod's models; give yours another name")
    if isinstance(model, str) and model not in (*MODELS, AUTO):
        raise KodkodError(
            f"there is no model {model}; choose from {', '.join([*MODELS, AUTO])}, or pass your own object"
        )
    if model == "schedule" and not isinstance(measure, Ert):
        raise KodkodError(f"a schedule is costed by ERT, not by the {measure.title}; leave out --model")
    check_penalty(settings.penalty)
    if not 1 <= settings.trees <= MAX_TREES:
        raise KodkodError(f"--trees must be from 1 to {MAX_TREES:,}")
    settings = replace(settings, model=model if isinstance(model, str) else model.name)
    if settings.portfolio is None and settings.portfolio_size is None:
        return model, settings
    method = complements.check_method(settings.portfolio, settings.portfolio_size, "--portfolio-size")
    return model, replace(settings, portfolio=method)


@dataclass(frozen=True)
class Selector:
    """A fitted model. It scores numbered options, each a plan; `arrays["algorithms"]` are the columns it may use."""

    model: Model
    arrays: Arrays

    @property
    def uses_features(self) -> bool:
        """Whether choosing takes a sample, which is then charged."""
        return self.model.uses_features

    @property
    def makes_schedules(self) -> bool:
        """Whether its options are schedules or relays, not single algorithms."""
        return self.model is schedule or self.is_relay

    @property
    def is_relay(self) -> bool:
        return self.model is relay

    def scores(self, features: np.ndarray, dimension: np.ndarray) -> np.ndarray:
        """(cases, options); higher is better."""
        return self.model.scores(self.arrays, features, dimension)

    def choose(self, features: np.ndarray, dimension: np.ndarray) -> np.ndarray:
        """The best option for each case, the first if several tie."""
        return self.scores(features, dimension).round(9).argmax(axis=1)

    def plan(self, option: int, dimension: int) -> Plan:
        """What an option stands for in this dimension."""
        plan: Plan = (Step(option),)
        if self.makes_schedules:
            plan = (relay if self.is_relay else schedule).plan(self.arrays, option, dimension)
        return tuple(step._replace(algorithm=int(self.arrays["algorithms"][step.algorithm])) for step in plan)

    def option_in(self, dimension: int) -> int:
        """The choice of a model without features."""
        return int(self.choose(np.empty((1, 0)), np.array([dimension]))[0])

    def losses(self, cases: Cases, rows: np.ndarray, option: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss of each option on the case beside it, by itself and with any sample paid for. The two broadcast."""
        if self.makes_schedules:
            loss = self._plan_losses(cases.performance, cases.problem[rows], option)
            return loss, loss
        columns = self.arrays["algorithms"][option]
        loss = cases.loss[rows, columns]
        return loss, cases.paid[rows, columns] if self.uses_features else loss

    def _plan_losses(self, performance: Performance, problem: np.ndarray, option: np.ndarray) -> np.ndarray:
        problem, option = np.broadcast_arrays(problem, option)
        dimension, result = performance.dimension[problem], np.empty(problem.shape)
        for size in np.unique(dimension):
            for choice in np.unique(option[dimension == size]):
                chosen = (dimension == size) & (option == choice)
                result[chosen] = plan_losses(self.plan(choice, size), performance)[problem[chosen]]
        return result

    def check(self, algorithms: int, features: int) -> None:
        """Refuse a stored model that does not fit these numbers of algorithms and features, or is unsafe to run."""
        columns = self.arrays["algorithms"]
        require(columns.ndim == 1 and 0 < len(columns) <= _most_algorithms(self.model), "algorithms")
        require(np.isin(columns, np.arange(algorithms)).all(), "algorithms")
        if check := getattr(self.model, "check", None):
            check(self.arrays, features)


def fit(cases: Cases, settings: Settings, seed: int, using: Mapping[str, Any] | None = None) -> Selector:
    """Fit the penalty, the portfolio if asked, the choice of model if `auto`, and the model, to these cases alone."""
    performance = cases.performance
    columns = np.arange(len(performance.algorithms))
    if settings.portfolio:
        penalty = settings.penalty_for(performance)
        columns = np.sort(complements.choose(performance.costs(), penalty, settings.portfolio, settings.portfolio_size))
        cases = cases.of_algorithms([performance.algorithms[column] for column in columns])
    model = _best_model(cases, settings, seed) if settings.model == AUTO else model_named(settings.model, using or {})
    if len(columns) > _most_algorithms(model):
        raise KodkodError(
            f"the model {model.name} takes at most {_most_algorithms(model)} algorithms, not {len(columns)}; "
            "name some with --algorithms, or let each fold pick with --portfolio-size 4"
        )
    arrays = {name: np.asarray(array) for name, array in model.fit(cases, settings, seed).items()}
    for name, array in arrays.items():
        if name in _RESERVED or array.dtype.kind not in "biuf" or np.isnan(array).any():
            raise KodkodError(
                f"the model {model.name} cannot keep {name}: that name is taken, or it is not all numbers"
            )
    return Selector(model, arrays | {"algorithms": columns})


def _best_model(cases: Cases, settings: Settings, seed: int) -> Model:
    """The model with the least penalised mean cost on functions held out in turn."""
    performance = cases.performance
    penalty = settings.penalty_for(performance)

    def total(model: Model) -> float:
        cost = 0.0
        for held in inner_folds(cases.function, seed):
            selector = fit(cases.take(~held), replace(settings, model=model.name, portfolio=None), seed)
            test = cases.take(held)
            _, paid = selector.losses(test, np.arange(held.sum()), selector.choose(test.features, test.dimension))
            cost += penalised(performance.measure.cost(paid, test.dimension), penalty).sum()
        return cost

    names = featureless(performance.measure, performance.courses is not None), "regression", "pairwise-forest"
    models = [MODELS[name] for name in names]
    return min((m for m in models if len(performance.algorithms) <= _most_algorithms(m)), key=total, default=models[0])
