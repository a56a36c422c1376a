"""What all of `Archive`'s methods share: the store, and turning options into a scope and a measure."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from ..archive.filters import Names, Numbers
from ..archive.store import Store
from ..errors import KodkodError
from ..progress import log
from ..schema.targets import FINAL_TARGET, format_target

if TYPE_CHECKING:
    from ..analyses.data.measures import Measure
    from ..analyses.data.reference import TargetList
    from ..archive.scope import Scope

Location = str | os.PathLike[str]
Budget = str | int | None


def measure_of(measure: str | Measure | None, target: float | None, budget: Budget) -> Measure:
    from ..analyses.data.options import choose_measure

    return choose_measure(measure, target, budget)


def measure_if_given(measure: str | Measure | None, target: float | None, budget: Budget) -> Measure | None:
    return None if measure is None and target is None and budget is None else measure_of(measure, target, budget)


def own_objects(things: Iterable[Any]) -> list[Any]:
    """The user's objects as analyses take them."""
    from ..analyses.selectors.models.estimator import as_model

    return [as_model(thing) for thing in things]


def one_list(target: float | None, targets: TargetList) -> TargetList:
    if target is not None and targets is not None:
        raise KodkodError("give --target or --targets, not both")
    return targets if target is None else target


class Base:
    def __init__(self, path: Location) -> None:
        self._store = Store(path)
        self.path = self._store.path

    def __repr__(self) -> str:
        return f"Archive({str(self._store)!r})"

    def __fspath__(self) -> str:
        return str(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        """Nothing to release: the file is held only during each call."""

    def _scope(
        self,
        algorithms: Names,
        suite: Names,
        functions: Numbers,
        dimensions: Numbers,
        instances: Numbers,
        selection: str | None = None,
    ) -> Scope:
        from ..archive.scope import Scope

        return Scope.of(self._store, algorithms, suite, functions, dimensions, instances, selection)

    def _measure(self, scope: Scope, measure: str | Measure | None, target: float | None, budget: Budget) -> Measure:
        """As `measure_of`, but the default target of ERT is one that the data has."""
        from ..analyses.data.fixed_target import Ert, usual_target

        chosen = measure_of(measure, target, budget)
        if isinstance(chosen, Ert) and chosen is not measure and target is None:
            chosen = Ert(usual_target(self._store, scope))
            if chosen.target != FINAL_TARGET:
                log.warning("The target is %s, as most algorithms have no ERT at 1e-8.", format_target(chosen.target))
        return chosen
