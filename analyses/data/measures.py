"""What algorithms are judged by. Every analysis and figure takes any measure, the user's own included."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ...archive.inputs import Input
from ...archive.scope import Scope
from ...archive.store import Store
from ...schema.targets import FINAL_TARGET


class Measure(ABC):
    """A loss, of which less is better. A subclass needs only a `name` and `losses`."""

    name: str
    target = FINAL_TARGET  # no smaller error matters to it
    # What a cell holds of its trials. Sorted, so that the order of runs cannot change a digit.
    _aggregates = "list_avg(list_sort(list(loss))) AS value"

    @abstractmethod
    def losses(self, runs: str) -> str:
        """SQL with the columns run_id and loss, for those of a relation of runs that can say."""

    @property
    def title(self) -> str:
        return self.name

    @property
    def parameters(self) -> dict[str, Any]:
        return {"measure": self.name}

    def trials(self, store: Store, scope: Scope) -> str:
        """SQL for each run's algorithm, problem, instance, loss, `is_upper_bound`, and whether the loss is `raw`.

        A raw loss compares with those on its own problem only. A run that cannot say has NULL.
        """
        return f"""
        SELECT algorithm, problem, instance, loss::DOUBLE AS loss, false AS is_upper_bound, false AS raw
        FROM {scope.runs} LEFT JOIN (SELECT run_id, loss FROM ({self.losses(scope.runs)})) USING (run_id)"""

    def cells(self, store: Store, scope: Scope, per_instance: bool) -> str:
        """SQL for the loss of each algorithm on each problem or instance on which all its runs can say."""
        return f"""
        SELECT algorithm, problem, {"instance" if per_instance else "NULL::INTEGER"} AS instance,
            {self._aggregates}, list(loss) AS losses, count(*) AS runs,
            bool_or(is_upper_bound) AS is_upper_bound, bool_or(raw) AS raw
        FROM ({self.trials(store, scope)}) GROUP BY ALL HAVING count(loss) = count(*)"""

    def inputs(self, scope: Scope) -> list[Input]:
        """The rows behind its figures in a narrowed scope."""
        return scope.inputs(imported=False)

    def cost(self, loss: np.ndarray, dimension: np.ndarray) -> np.ndarray:
        """The loss on a scale on which it may be averaged over problems."""
        return loss

    def after(self, samples: Mapping[int, int]) -> Self:
        """The measure once so many evaluations, by dimension, were spent on choosing the algorithm."""
        return self

    def remarks(self, store: Store, scope: Scope) -> list[str]:
        """What it did to make the runs comparable. Refuses where they are not."""
        return []
