"""Cross-validation. A fold's model is fitted to a copy of the data from which the held-out cases are gone."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from ...errors import KodkodError
from . import fitting
from .cases import Cases, penalised
from .fitting import Selector
from .models.arrays import Arrays
from .round_robin import round_robin
from .scoring import Measures, Scorer, Trials
from .settings import Settings

SPLITS = ("problem", "instance", "suite")
MAX_REPEATS = 1000
MOST_SINGLY, USUAL_FOLDS = 50, 10  # past so many functions, holding out one at a time only takes longer

# Like `Job.map`: a function, its tasks, their number and a label.
Map = Callable[[Callable[..., Arrays], Iterable[tuple[Any, ...]], int, str], Iterator[Arrays]]


def serial(
    function: Callable[..., Arrays], tasks: Iterable[tuple[Any, ...]], total: int, stage: str
) -> Iterator[Arrays]:
    """The `Map` that works in this process."""
    return starmap(function, tasks)


class Fold(NamedTuple):
    """A model that was fitted without the cases in `held`, and the option that it chose for each."""

    repeat: int
    number: int
    held: np.ndarray
    selector: Selector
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
    def single_best(self) -> int:
        """The best algorithm in hindsight. One chosen in each fold can be worse than a random one, and so flatter."""
        return int(penalised(self.cases.costs(self.cases.loss), self.scorer.penalty).mean(axis=0).argmin())

    @cached_property
    def methods(self) -> dict[str, Trials]:
        """The selector and its baselines. Random choice is exact: every algorithm once on every case."""
        loss, selector = self.cases.loss, self.trials(fold.option for fold in self.folds)
        robin = round_robin(self.cases.performance)
        return {
            "selector": selector,
            "single best": Trials.free(loss[:, self.single_best]),
            "oracle": Trials.free(self.scorer.best),
            "random": Trials.free(loss.T),
        } | ({} if robin is None else {"round robin": Trials.free(robin[self.cases.problem])})

    def compare(self, kept: np.ndarray | None = None) -> dict[str, Measures]:
        """Each method's measures, on all cases or on those of a mask. rho is defined on the whole alone."""
        if kept is None:
            found = self.scorer.compare(self.methods)
        else:
            part = {name: trials.take(kept[trials.case]) for name, trials in self.methods.items()}
            found = replace(self.scorer, have_rho=False).compare(part)
        if self.cases.performance.estimated:
            # These rest on the few longest runs, of which an imported ERT says nothing.
            unknown = {"mean_relative_ert": np.nan, "par10": np.nan}
            found["round robin"] |= unknown
            if any(fold.selector.makes_schedules for fold in self.folds):
                found["selector"] |= unknown
        return found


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
    suites: np.ndarray | None = None,
) -> Validation:
    """Hold out in turn each function in all its dimensions, each instance number, or each of the cases' `suites`.

    `folds` deals them into that many groups instead. Repeats differ in the models' seeds. Only the first
    `keep_repeats` keep their forests once these have chosen.
    """
    if not 1 <= repeats <= MAX_REPEATS:
        raise KodkodError(f"--repeats must be from 1 to {MAX_REPEATS:,}")
    if split not in SPLITS:
        raise KodkodError(f"there is no split {split}; choose from {', '.join(SPLITS)}")
    labels = {"problem": cases.function, "instance": cases.instance, "suite": suites}[split]
    plan = [
        (repeat, number, held)
        for repeat in range(1, repeats + 1)
        for number, held in enumerate(_held_out(np.asarray(labels), split, folds, [seed, repeat]), 1)
    ]
    tasks = (
        (cases, held, settings, _seed(seed, repeat, number), repeat <= keep_repeats, using)
        for repeat, number, held in plan
    )
    done = []
    for found, where in zip(map_tasks(_fit_fold, tasks, len(plan), stage), plan, strict=True):
        arrays = dict(found)
        model, option = fitting.model_named(str(arrays.pop("model")), using or {}), arrays.pop("option")
        done.append(Fold(*where, Selector(model, arrays), option))
    return Validation(cases, done, Scorer.of(cases, settings.penalty_for(cases.performance)))


def _seed(*keys: int) -> int:
    return int(np.random.SeedSequence(keys).generate_state(1)[0])


def _held_out(labels: np.ndarray, split: str, folds: int | None, seed: list[int]) -> list[np.ndarray]:
    if folds is not None and folds < 2:
        raise KodkodError("--folds must be at least 2")
    distinct = np.unique(labels)
    if len(distinct) < 2:
        noun = "function" if split == "problem" else split
        raise KodkodError(f"there is only one {noun}, so none can be held out; add more, or use another --split")
    if folds is None and len(distinct) > MOST_SINGLY:
        folds = USUAL_FOLDS
    if folds is not None and folds < len(distinct):
        distinct = np.random.default_rng(seed).permutation(distinct)
    groups = np.array_split(distinct, min(folds or len(distinct), len(distinct)))
    return [np.flatnonzero(np.isin(labels, group)) for group in groups]


def _fit_fold(
    cases: Cases, held: np.ndarray, settings: Settings, seed: int, keep_model: bool, using: Mapping[str, Any] | None
) -> Arrays:
    rest = np.setdiff1d(np.arange(len(cases.problem)), held)
    selector = fitting.fit(cases.take(rest), settings, seed, using)
    keep = keep_model or selector.makes_schedules
    return {
        **(selector.arrays if keep else {"algorithms": selector.arrays["algorithms"]}),
        "model": np.array(selector.model.name),
        "option": selector.choose(cases.features[held], cases.dimension[held]),
    }
