"""What selectors learn from, as plain arrays.

A *problem* is a function in one dimension, and has one ERT per algorithm. A *case* is one thing to choose for:
a sample of one instance of a problem, or the problem itself where no features are used.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

PENALTY_DECADES = 1.0


@dataclass(frozen=True)
class Runs:
    """One entry per run: its cell, how long it lasted, and whether it ended by hitting the target.

    `length` counts evaluations up to the hit, or the whole of a run that missed. The weights of a cell sum to 1.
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
    """The ERT of each problem (row) and algorithm (column), and the runs behind it.

    `function` numbers the functions: problems that share a number are held out together.
    """

    algorithms: tuple[str, ...]
    function: np.ndarray
    dimension: np.ndarray
    ert: np.ndarray
    runs: Runs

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
        return cls(tuple(algorithms), function, dimension, ert, replace(runs, weight=weight))

    def log_ert(self) -> np.ndarray:
        """T = log10(ERT / D) of every cell."""
        return np.log10(self.ert / self.dimension[:, None])

    def of_problems(self, problems: np.ndarray) -> "Performance":
        """A copy that holds nothing of the other problems."""
        runs = self.runs
        runs = replace(runs, problem=_renumber(problems, len(self.ert))[runs.problem])
        runs = runs.take(runs.problem >= 0)
        return Performance(self.algorithms, self.function[problems], self.dimension[problems], self.ert[problems], runs)

    def of_algorithms(self, names: Sequence[str]) -> "Performance":
        """A copy with these algorithms, in this order."""
        columns = np.array([self.algorithms.index(name) for name in names])
        runs = replace(self.runs, algorithm=_renumber(columns, len(self.algorithms))[self.runs.algorithm])
        runs = runs.take(runs.algorithm >= 0)
        return replace(self, algorithms=tuple(names), ert=self.ert[:, columns], runs=runs)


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
        count = len(performance.ert)
        zeros = np.zeros(count, np.int64)
        return cls(performance, np.arange(count), zeros, zeros, np.empty((count, 0)), ())

    @property
    def function(self) -> np.ndarray:
        return self.performance.function[self.problem]

    @property
    def dimension(self) -> np.ndarray:
        return self.performance.dimension[self.problem]

    @property
    def ert(self) -> np.ndarray:
        return self.performance.ert[self.problem]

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


def default_penalty(log_ert: np.ndarray) -> float:
    """The T that stands for "unsolved": ten times the cost of the slowest solved cell."""
    return float(log_ert[np.isfinite(log_ert)].max(initial=0.0)) + PENALTY_DECADES


def penalised(log_ert: np.ndarray, penalty: float) -> np.ndarray:
    """T with the penalty in place of infinity."""
    return np.where(np.isfinite(log_ert), log_ert, penalty)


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
