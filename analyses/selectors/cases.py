"""What selectors learn from, as plain arrays.

A *problem* is a function in one dimension, or one instance of that, and has one loss per algorithm. A *case* is one
thing to choose for: a sample of one instance of a problem, or the problem itself where no features are used.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..data.courses import Courses
from ..data.fixed_target import Ert
from ..data.measures import Measure

PENALTY_DECADES = 1.0


@dataclass(frozen=True)
class Runs:
    """One entry per run: its cell, how long it lasted, and whether it ended by hitting the target.

    `length` counts evaluations up to the hit, or the whole of a run that missed. It is infinite if only its budget
    stopped that run. The weights of a cell sum to 1.
    """

    problem: np.ndarray
    algorithm: np.ndarray
    length: np.ndarray
    hit: np.ndarray
    weight: np.ndarray

    def take(self, rows: np.ndarray) -> "Runs":
        """The runs that an index or mask picks."""
        return Runs(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class Performance:
    """The loss of each problem (row) and algorithm (column) by a measure and, if that is ERT, the runs behind it.

    `function` numbers the functions: problems that share a number are held out together. `after_sample` has the losses
    within what a sample leaves of the budget, if the measure has one, and `courses` the errors on the way to it.

    `longest` has each cell's longest run. A second run of the algorithms that `may_repeat` themselves is worth nothing.
    Runs are `estimated` if some stand in for an imported ERT. `is_papers` marks the problems that rho is defined on.
    """

    algorithms: tuple[str, ...]
    function: np.ndarray
    dimension: np.ndarray
    loss: np.ndarray
    runs: Runs
    longest: np.ndarray
    measure: Measure = field(default_factory=Ert)
    after_sample: np.ndarray | None = None
    courses: Courses | None = None
    may_repeat: frozenset[str] = frozenset()
    estimated: bool = False
    is_papers: bool = False

    @classmethod
    def from_runs(
        cls, algorithms: Sequence[str], function: np.ndarray, dimension: np.ndarray, runs: Runs
    ) -> "Performance":
        """Work out each cell's ERT from its runs, whose weights may have any scale."""
        shape = len(function), len(algorithms)
        cell = runs.problem * shape[1] + runs.algorithm
        weight = runs.weight / np.bincount(cell, runs.weight)[cell]
        spent = np.bincount(cell, weight * runs.length, shape[0] * shape[1])
        chance = np.bincount(cell, weight * runs.hit, shape[0] * shape[1])
        ert = per_success(spent, chance).reshape(shape)
        longest = np.zeros(shape)
        np.maximum.at(longest, (runs.problem, runs.algorithm), np.where(np.isfinite(runs.length), runs.length, 0))
        return cls(tuple(algorithms), function, dimension, ert, replace(runs, weight=weight), longest)

    @property
    def is_ert(self) -> bool:
        return isinstance(self.measure, Ert)

    def costs(self) -> np.ndarray:
        """Every cell on the measure's scale, which for ERT is T = log10(ERT / D)."""
        return self.measure.cost(self.loss, self.dimension[:, None])

    def single_best(self, penalty: float | None = None) -> int:
        """The algorithm of least mean cost."""
        costs = self.costs()
        return int(penalised(costs, default_penalty(costs) if penalty is None else penalty).mean(axis=0).argmin())

    def weights_near(self, dimension: int) -> np.ndarray:
        """Weights of the problems, which sum to 1 and fall by e with each doubling or halving of the dimension."""
        weights = np.exp(-np.abs(np.log2(self.dimension / dimension)))
        return weights / weights.sum()

    def caps(self, dimension: int) -> np.ndarray:
        """Each algorithm's longest run in the nearest dimension, scaled to this one. The data say nothing beyond."""
        nearest = self.dimension[np.abs(np.log(self.dimension / dimension)).argmin()]
        longest = self.longest[self.dimension == nearest].max(axis=0)
        return np.ceil(np.where(longest > 0, longest, max(longest.max(), 1)) * dimension / nearest)

    def _cells(self, index: Any) -> "Performance":
        after_sample = None if self.after_sample is None else self.after_sample[index]
        return replace(self, loss=self.loss[index], longest=self.longest[index], after_sample=after_sample)

    def of_problems(self, problems: np.ndarray) -> "Performance":
        """A copy that holds nothing of the other problems."""
        runs = replace(self.runs, problem=_renumber(problems, len(self.loss))[self.runs.problem])
        function, dimension = self.function[problems], self.dimension[problems]
        kept = replace(self._cells(problems), function=function, dimension=dimension, runs=runs.take(runs.problem >= 0))
        return replace(kept, courses=self.courses and self.courses.of_units(problems))

    def of_algorithms(self, names: Sequence[str]) -> "Performance":
        """A copy with these algorithms, in this order."""
        columns = np.array([self.algorithms.index(name) for name in names])
        runs = replace(self.runs, algorithm=_renumber(columns, len(self.algorithms))[self.runs.algorithm])
        kept = replace(self._cells(np.s_[:, columns]), algorithms=tuple(names), runs=runs.take(runs.algorithm >= 0))
        return replace(kept, courses=self.courses and self.courses.of_algorithms(columns))


@dataclass(frozen=True)
class Cases:
    """Cases with their problem (a row of `performance`), instance, features and the evaluations those took."""

    performance: Performance
    problem: np.ndarray
    instance: np.ndarray
    sample_size: np.ndarray
    features: np.ndarray
    feature_names: tuple[str, ...]

    @classmethod
    def without_features(cls, performance: Performance) -> "Cases":
        """One case per problem."""
        count = len(performance.loss)
        zeros = np.zeros(count, np.int64)
        return cls(performance, np.arange(count), zeros, zeros, np.empty((count, 0)), ())

    @property
    def function(self) -> np.ndarray:
        return self.performance.function[self.problem]

    @property
    def dimension(self) -> np.ndarray:
        return self.performance.dimension[self.problem]

    @property
    def loss(self) -> np.ndarray:
        return self.performance.loss[self.problem]

    @property
    def paid(self) -> np.ndarray:
        """Each algorithm's loss on each case once its sample is paid for."""
        after = self.performance.after_sample
        return self.loss + self.sample_size[:, None] if after is None else after[self.problem]

    def costs(self, loss: np.ndarray) -> np.ndarray:
        """Losses with a row per case, on the measure's scale."""
        return self.performance.measure.cost(loss, self.dimension[:, None])

    def take(self, rows: np.ndarray) -> "Cases":
        """These cases alone. The performance of problems they do not mention is gone, so it cannot leak."""
        problems, problem = np.unique(self.problem[rows], return_inverse=True)
        return Cases(
            self.performance.of_problems(problems),
            problem,
            self.instance[rows],
            self.sample_size[rows],
            self.features[rows],
            self.feature_names,
        )

    def of_algorithms(self, names: Sequence[str]) -> "Cases":
        """The same cases with these algorithms, in this order."""
        return replace(self, performance=self.performance.of_algorithms(names))


def per_success(spent: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """The expected cost of trying until success: one try's cost over its chance, infinite at no chance."""
    return np.divide(spent, chance, out=np.full(np.shape(spent), np.inf), where=chance > 1e-12)


def default_penalty(costs: np.ndarray) -> float:
    """The cost that stands for "unsolved": for ERT, ten times that of the slowest solved cell."""
    return float(costs[np.isfinite(costs)].max(initial=0.0)) + PENALTY_DECADES


def penalised(costs: np.ndarray, penalty: float) -> np.ndarray:
    """Costs with the penalty in place of infinity."""
    return np.where(np.isfinite(costs), costs, penalty)


def inner_folds(function: np.ndarray, seed: int, count: int = 5) -> Iterator[np.ndarray]:
    """Masks that hold out each function once, in at most `count` random groups. One function gives none."""
    functions = np.random.default_rng(seed).permutation(np.unique(function))
    if len(functions) > 1:
        for group in np.array_split(functions, min(count, len(functions))):
            yield np.isin(function, group)


def _renumber(kept: np.ndarray, count: int) -> np.ndarray:
    position = np.full(count, -1)
    position[kept] = np.arange(len(kept))
    return position
