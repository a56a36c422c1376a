"""Asking and running trained selectors."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..archive.filters import Numbers
from .base import Base, Budget, own_objects
from .glossary import explained

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

    from ..experiments.optimizers import Algorithms
    from ..experiments.problems import Function
    from ..workflows.recommend import Recommendation, SampleLike


class Answers(Base):
    @explained()
    def recommend(
        self,
        sample: SampleLike | None = None,
        *,
        function: Function | None = None,
        features: Mapping[str, float] | str | None = None,
        dimensions: Numbers = None,
        direction: str = "min",
        selector: str | None = None,
        using: Sequence[Any] = (),
        size: Budget = None,
        resamples: int = 200,
        seed: int = 0,
        name: str | None = None,
    ) -> Recommendation:
        """The algorithm or schedule for your function. The answer is stored with its features, never with its points.

        Args:
            sample: A table with the columns x1, x2, ... and y, or a pair of arrays x, y.
            function: A function to sample instead.
            features: Its features instead: their values by name, or the key of a problem that has them in the archive.
            dimensions: Its number of variables. A model without features needs nothing else.
            direction: Whether the sample's y is to be minimised (min) or maximised (max).
            selector: The trained selector, if there are several.
            size: Points at which to evaluate the function; by default as in training.
            resamples: Resamples that the answer is put to.
        """
        from ..workflows.recommend import recommend

        return recommend(
            self._store,
            sample,
            function,
            features,
            dimensions,
            direction,
            selector,
            own_objects(using),
            size,
            resamples,
            seed,
            name,
        )

    @explained()
    def minimize(
        self,
        function: Function | Callable[..., Any] | str,
        *,
        selector: str | None = None,
        budget: Budget = None,
        bounds: Any = None,
        dimensions: Numbers = None,
        target: float | None = None,
        members: Algorithms | None = None,
        using: Sequence[Any] = (),
        seed: int = 0,
    ) -> OptimizeResult:
        """Run a selector's answer on your function. Nothing is stored; `run` does that.

        Returns SciPy's `OptimizeResult`: the best point `x`, its value `fun`, and the evaluations `nfev`. An
        exception or Ctrl-C passes on, with such a result as its attribute `best_so_far`.

        Args:
            function: A `Function`, whose direction counts, or a callable or `module:name` with `bounds`.
            selector: The trained selector, if there are several.
            budget: Evaluations, or evaluations per dimension; by default those it was trained for, or 1000d.
            bounds: One `(low, high)` pair per variable, or a single pair for all.
            dimensions: The number of variables, if the bounds do not tell.
            target: The error at which to stop, if the optimum is known; by default the selector's.
        """
        from ..experiments.problems import described
        from ..workflows.minimize import minimize, selected

        optimizer = selected(self._store, selector, members, own_objects(using))
        return minimize(optimizer, described(function, bounds), dimensions, budget, target, seed)
