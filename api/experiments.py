"""Samples, features and runs."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from ..archive.filters import Names, Numbers
from ..errors import KodkodError
from ..workers import Workers
from .base import Base, Budget, own_objects
from .glossary import explained

if TYPE_CHECKING:
    import pyarrow as pa

    from ..analyses.landscape.sets import FeatureSet
    from ..experiments.optimizers import Algorithms, Optimizer
    from ..experiments.problems import Function
    from ..experiments.recorder import Recorder


class Experiments(Base):
    @explained()
    def sample(
        self,
        suite: Names | Function = None,
        *,
        function: Function | str | None = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        size: str | int | Iterable[str | int] = "100d",
        repeats: int = 1,
        design: str = "lhs",
        seed: int = 0,
        replace: bool = False,
        same_code: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> pa.Table:
        """Evaluate problems on sample designs. Only what the archive lacks is computed, so a stopped call resumes.

        Returns one row per suite, dimension and size: how many `samples` were asked for, and how many `added`.

        Args:
            suite: Built-in suites, or your own `Function`.
            function: Your own `Function`, or `module:name`.
            size: One or more numbers of points, "100d" meaning 100 per dimension.
            repeats: Independent designs of each size.
            design: lhs, improved-lhs, sobol or uniform. All instances of a dimension share each design.
            replace: If your function has changed, delete all that rests on the old one.
        """
        from ..experiments.choosing import choose_instances
        from ..experiments.landing import Rules
        from ..experiments.sampling import Designs, sample

        chosen = choose_instances(self._store, suite, function, functions, dimensions, instances)
        rules = Rules(replace=replace, same_code=same_code)
        return sample(self._store, chosen, Designs(size, repeats, design, seed), rules, Workers(jobs, scheduler))

    @explained()
    def run(
        self,
        suite: Names | Function = None,
        *,
        algorithms: Algorithms,
        settings: Mapping[str, Any] | None = None,
        members: Algorithms | None = None,
        using: Sequence[Any] = (),
        function: Function | str | None = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        selection: str | None = None,
        budget: Budget = None,
        target: float | None = 1e-8,
        runs: int | None = None,
        protocol: bool = False,
        part: str | None = None,
        seed: int = 0,
        append: bool = False,
        replace: bool = False,
        same_code: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> pa.Table:
        """Run optimisers, recording every improvement. Only runs not yet finished are made, so a call resumes.

        Returns one row per algorithm: `runs`, `added`, `failed`, `successes` and `evaluations`.

        Args:
            suite: Built-in suites, or your own `Function`.
            algorithms: Nevergrad's names (`CMA`), SciPy's (`scipy:Nelder-Mead`), minionpy's (`minion:jSO`), configured
                Nevergrad optimisers, stored selectors, or your own: a callable, or `module:name`, that minimises the
                `Recorder` it is given. A mapping, or `NAME=ALGORITHM`, chooses the stored names.
            settings: Keyword arguments for the optimisers, which are stored with each run.
            function: Your own `Function`, or `module:name`.
            budget: Evaluations, or evaluations per dimension as in the default, 1000d.
            target: The error at which a run stops; None lets it spend the whole budget.
            runs: Runs on each instance; by default 1.
            protocol: Take the suite's official budget and number of runs, where you give none.
            part: "K/N" makes only the Kth of N parts of the runs, as one job of an array does.
        """
        from ..experiments.choosing import choose_instances, selected_instances
        from ..experiments.landing import Rules
        from ..experiments.plans import Effort
        from ..experiments.running import run, selector_names

        if selection is None:
            chosen = choose_instances(self._store, suite, function, functions, dimensions, instances)
        elif function is not None or callable(suite):
            raise KodkodError("give --selection or your own --function, not both")
        else:
            chosen = selected_instances(
                self._store, self._scope(None, suite, functions, dimensions, instances, selection)
            )
        effort, rules = Effort(budget, target, runs, seed, protocol, part), Rules(append, replace, same_code)

        def stored(name: str) -> Optimizer | None:
            if not self._store.exists or name not in selector_names(self._store):
                return None
            from ..workflows.minimize import selected

            return selected(self._store, name, members, own_objects(using))

        return run(self._store, chosen, algorithms, settings, effort, rules, Workers(jobs, scheduler), stored)

    @explained()
    def record(
        self,
        algorithm: str,
        suite: str | Function | None = None,
        *,
        function: int | Function | None = None,
        dimension: int | None = None,
        instance: int = 1,
        budget: Budget = None,
        target: float | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        append: bool = False,
        replace: bool = False,
        same_code: bool = False,
    ) -> AbstractContextManager[Recorder]:
        """A `Recorder` for your own loop, in a `with` block. The run is stored when the block ends.

        If the block raises, the run is stored as failed (after Ctrl-C, unfinished) until one with its seed takes its
        place, and the error passes on.

        Args:
            algorithm: The name to store the run under.
            suite: A built-in suite, or your own `Function`.
            function: The suite's function by number, or your own `Function`.
            dimension: The number of variables.
            instance: The suite's instance.
            target: The error at which the block ends.
            seed: The seed of `f.rng`. The same run with the same seed is stored once.
            settings: Describes the algorithm, in values that JSON can hold.
        """
        from ..experiments.blocks import loop_fingerprints
        from ..experiments.landing import Rules
        from ..experiments.own_loop import Loop, one_instance, record

        loop = Loop(algorithm, settings or {}, loop_fingerprints(sys._getframe(1)), budget, target, seed)
        chosen = one_instance(self._store, suite, function, dimension, instance)
        return record(self._store, loop, chosen, Rules(append, replace, same_code))

    @explained()
    def features(
        self,
        feature_set: Names | FeatureSet = None,
        *,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        selection: str | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> pa.Table:
        """Fill the table `features` for the samples that lack them. An interrupted call resumes.

        Returns, by set, suite, dimension and sample size, the number of `samples`, how many of them were `computed`
        now, and the number of `undefined` values.

        Args:
            feature_set: Names of kodkod's sets, or your own `FeatureSet`. By default the one computed before, or core.
        """
        from ..analyses.landscape.stored import features

        scope = self._scope(None, suite, functions, dimensions, instances, selection)
        return features(self._store, feature_set, scope, Workers(jobs, scheduler))
