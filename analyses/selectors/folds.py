"""Cross-validation. A fold's model is fitted to a copy of the data from which the held-out cases are gone."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from ...errors import KodkodError
from . import fitting
from .cases import Cases, penalised
from .fitting import Selector
from .models.arrays import Arrays
from .scoring import Scorer, Trials
from .settings import Settings

SPLITS = ("problem", "instance")
MAX_REPEATS = 1000

# Like `Job.map`: a function, its tasks, their number and a label.
Map = Callable[[Callable[..., Arrays], Iterable[tuple[Any, ...]], int, str], Iterator[Arrays]]


def serial(
    function: Callable[..., Arrays], tasks: Iterable[tuple[Any, ...]], total: int, stage: str
) -> Iterator[Arrays]:
    """The `Map` that works in this process."""
    return starmap(function, tasks)


class Fold(NamedTuple):
    """A model, and the column of the single best algorithm, both fitted without the cases in `held`."""

    repeat: int
    number: int
    held: np.ndarray
    selector: Selector
    single_best: int
    option: np.ndarray


@dataclass(frozen=True)
class Validation:
    """The folds of every repeat. Trials follow the order of the folds, and of the cases within each."""

    cases: Cases
    folds: list[Fold]
    scorer: Scorer

    def trials(self, options: Iterable[np.ndarray]) -> Trials:
        """The trials that follow from each fold's options, which may have a leading axis for resamples."""
        parts = [
            fold.selector.losses(self.cases, fold.held, option)
            for fold, option in zip(self.folds, options, strict=True)
        ]
        loss, paid = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
        return Trials(np.concatenate([fold.held for fold in self.folds]), loss, paid)

    @cached_property
    def methods(self) -> dict[str, Trials]:
        """The selector and its baselines. Random choice is exact: every algorithm once on every case."""
        loss, selector = self.cases.loss, self.trials(fold.option for fold in self.folds)
        single = np.concatenate([loss[fold.held, fold.single_best] for fold in self.folds])
        return {
            "selector": selector,
            "single best": Trials(selector.case, single, single),
            "oracle": Trials.free(self.scorer.best),
            "random": Trials.free(loss.T),
        }


def cross_validate(
    cases: Cases,
    settings: Settings,
    split: str = "problem",
    *,
    repeats: int = 1,
    folds: int | None = None,
    seed: int = 0,
    map_tasks: Map = serial,
    stage: str = "folds",
    keep_repeats: int = 0,
    using: Mapping[str, Any] | None = None,
) -> Validation:
    """Hold out each function in all its dimensions, or each instance number of all problems, in turn.

    `folds` deals them into that many groups instead. Repeats differ in the models' seeds. Only the first
    `keep_repeats` keep their forests once these have chosen.
    """
    if not 1 <= repeats <= MAX_REPEATS:
        raise KodkodError(f"--repeats must be from 1 to {MAX_REPEATS:,}")
    plan = [
        (repeat, number, held)
        for repeat in range(1, repeats + 1)
        for number, held in enumerate(_held_out(cases, split, folds, [seed, repeat]), 1)
    ]
    tasks = (
        (cases, held, settings, _seed(seed, repeat, number), repeat <= keep_repeats, using)
        for repeat, number, held in plan
    )
    done = []
    for found, where in zip(map_tasks(_fit_fold, tasks, len(plan), stage), plan, strict=True):
        arrays = dict(found)
        model, single_best, option = (arrays.pop(name) for name in ("model", "single_best", "option"))
        done.append(
            Fold(*where, Selector(fitting.model_named(str(model), using or {}), arrays), int(single_best), option)
        )
    return Validation(cases, done, Scorer.of(cases, settings.penalty_for(cases.performance)))


def _seed(*keys: int) -> int:
    return int(np.random.SeedSequence(keys).generate_state(1)[0])


def _held_out(cases: Cases, split: str, folds: int | None, seed: list[int]) -> list[np.ndarray]:
    if split not in SPLITS:
        raise KodkodError(f"there is no split {split}; choose from {', '.join(SPLITS)}")
    if folds is not None and folds < 2:
        raise KodkodError("--folds must be at least 2")
    if split == "instance" and not cases.feature_names:
        return [np.arange(len(cases.problem))]
    labels = cases.function if split == "problem" else cases.instance
    distinct = np.unique(labels)
    if len(distinct) < 2:
        noun = "function" if split == "problem" else "instance"
        raise KodkodError(f"there is only one {noun}, so none can be held out; add more, or use the other --split")
    if folds is not None and folds < len(distinct):
        distinct = np.random.default_rng(seed).permutation(distinct)
    groups = np.array_split(distinct, min(folds or len(distinct), len(distinct)))
    return [np.flatnonzero(np.isin(labels, group)) for group in groups]


def _fit_fold(
    cases: Cases, held: np.ndarray, settings: Settings, seed: int, keep_model: bool, using: Mapping[str, Any] | None
) -> Arrays:
    rest = np.setdiff1d(np.arange(len(cases.problem)), held)
    # Instances share their problem's runs, so without features, holding some out leaves the same training data.
    train = cases.take(rest) if len(rest) else cases
    selector = fitting.fit(train, settings, seed, using)
    costs = penalised(train.performance.costs(), settings.penalty_for(train.performance))
    keep = keep_model or selector.makes_schedules
    return {
        **(selector.arrays if keep else {"algorithms": selector.arrays["algorithms"]}),
        "model": np.array(selector.model.name),
        "single_best": costs[train.problem].mean(axis=0).argmin(),
        "option": selector.choose(cases.features[held], cases.dimension[held]),
    }
