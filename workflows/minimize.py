"""Running a stored selector: on a user's function, or as an optimiser among others."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ..analyses import jobs
from ..analyses.data.courses import TICKS
from ..analyses.landscape.sets import FeatureSet
from ..analyses.selectors.plans import Plan
from ..analyses.selectors.stored import Trained, find_selector, load
from ..archive.filters import Numbers
from ..archive.results import Result
from ..archive.store import Store
from ..errors import KodkodError
from ..experiments.designs import make_design
from ..experiments.fingerprint import Fingerprint, short
from ..experiments.landing import whole_number
from ..experiments.optimizers import Algorithms, Optimizer, as_recorded, resolve_optimizers
from ..experiments.problems import Function, Instance
from ..experiments.recorder import Recorder, check_target, value_at
from ..experiments.trial import objective_of, play
from ..experiments.turns import Turn, take_turns
from ..experiments.user_code import keeping_folder, located
from ..interrupts import interruptible
from ..progress import listing, log
from ..schema.ert import INTERRUPTED
from ..schema.evaluations import Evaluations
from ..schema.sql import one_of
from .recommend import definition_of, design_of, features_of, one_dimension

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

POLISHING_TICKS = 5  # the end of a relay's budget that a local method may have
_USUAL_BUDGET = "1000d"


@dataclass(frozen=True)
class Selected(Optimizer):
    """A selector as an optimiser. Its `method` is the id of the stored result."""

    trained: Trained = field(kw_only=True, compare=False)
    members: dict[str, Optimizer] = field(kw_only=True, compare=False)
    definition: FeatureSet | None = field(kw_only=True, compare=False)

    @property
    def is_users(self) -> bool:
        return any(member.is_users for member in self.members.values())

    @property
    def own_code(self) -> Any:
        return [member.own_code for member in self.members.values() if member.is_users] or None

    @property
    def settings(self) -> dict[str, Any]:
        members = {name: member.settings for name, member in self.members.items()}
        return {"selector": self.trained.selector.model.name, "members": members}

    @property
    def versions(self) -> dict[str, str]:
        return {}

    @property
    def arguments(self) -> dict[str, Any]:
        return {}

    @property
    def fingerprint(self) -> Fingerprint:
        """Follows what it has learnt, so that the same training in another archive gives the same optimiser."""
        marks = [member.fingerprint for member in self.members.values()]
        learnt = [(key, array.tolist()) for key, array in sorted(self.trained.selector.arrays.items())]
        values = [mark.whole for mark in marks if mark.whole]
        return Fingerprint(short([learnt, [mark.code for mark in marks]]), short(values) if values else "")

    def load(self) -> Callable[[Recorder], Any]:
        optimizers = {name: member.load() for name, member in self.members.items()}
        return lambda f: take_turns(f, self._turns(self._plan(f), f), optimizers)

    def _plan(self, f: Recorder) -> Plan:
        selector, features = self.trained.selector, np.empty((1, 0))
        if self.definition:
            size = self.trained.sample_size(f.dimension) or 0
            if not 0 < size < (f.budget or 0):
                raise KodkodError(f"this selector first samples {size:,} points; give a --budget that is larger")
            box = tuple(f.lower.tolist()), tuple(f.upper.tolist())
            x = make_design(design_of(self.trained), size, *box, seed=int(f.rng.integers(2**32))).x
            y = f(x)
            features = features_of(self.trained, self.definition, x[np.isfinite(y)], y[np.isfinite(y)])
        return selector.plan(selector.choose(features, np.array([f.dimension]))[0], f.dimension)

    def _turns(self, plan: Plan, f: Recorder) -> list[Turn]:
        names = self.trained.algorithms
        if not self.trained.selector.is_relay:
            # Each run plans for as long a budget as the recorded ones had.
            longest = {step.algorithm: step.until for step in sorted(plan, key=lambda step: step.until)}
            return [Turn(names[s.algorithm], s.run, s.until, budget=longest[s.algorithm]) for s in plan]
        tick = plan[-1].until / TICKS
        turns = [
            Turn(
                names[s.algorithm],
                0,
                math.inf if s.until == plan[-1].until else s.until,
                s.patience,
                tick,
                from_best=True,
            )
            for s in plan
        ]
        in_order = [*(turn.algorithm for turn in turns), *self.members]
        polisher = next((name for name in in_order if self.members[name].is_local), None)
        if polisher is None or len(plan) == 1:
            return turns
        spare = (f.budget or 0) * POLISHING_TICKS // TICKS
        polish = Turn(polisher, 1, patience=tick, tick=tick, from_best=True)
        return [*(turn._replace(spare=spare) for turn in turns), polish, turns[-1]]


def _recorded(store: Store, stored: Result, name: str) -> Optimizer | None:
    """The library's optimiser that made all of an algorithm's training runs. No name in an archive is imported."""
    found = store.values(
        f"""SELECT DISTINCT if(format = 'run', algorithm_settings, NULL) FROM runs JOIN sources USING (source_id)
        WHERE algorithm = ? AND NOT {INTERRUPTED} AND {one_of("problem", stored.analysis.parameters["problems"])}""",
        [name],
    )
    return as_recorded(json.loads(found[0])) if len(found) == 1 and found[0] else None


def selected(store: Store, selector: str | None, members: Algorithms | None, using: Sequence[Any]) -> Selected:
    """`members` has optimisers for those of its algorithms that the archive cannot name."""
    with store.hold():
        stored = find_selector(store, selector)
        trained = load(stored, jobs.by_name(using))
        needed, given = trained.needed, resolve_optimizers(members) if members else {}
        found = {name: one for name in needed if (one := given.get(name) or _recorded(store, stored, name))}
    if unused := [name for name in given if name not in trained.algorithms]:
        log.warning("%s has no algorithm %s.", stored.analysis.label, listing(unused))
    if missing := [name for name in needed if name not in found]:
        raise KodkodError(
            f"{stored.analysis.label} would run {listing(missing, 12)}, of which the archive has only results; say "
            "what each is with --members NAME=ALGORITHM. An optimiser of your own always needs this, as archives hold "
            "no code; only a library's that `kodkod run` has run does not"
        )
    definition = definition_of(trained, using) if trained.selector.uses_features else None
    return Selected("kodkod", stored.analysis.analysis_id, trained=trained, members=found, definition=definition)


def _result(f: Recorder, message: str, success: bool) -> "OptimizeResult":
    from scipy.optimize import OptimizeResult

    return OptimizeResult(x=f.best_x, fun=f.best_value, nfev=f.evaluations, success=success, message=message)


@contextmanager
def _passing_on_the_best(f: Recorder) -> Iterator[None]:
    """Errors pass on, as from SciPy's optimisers, but take along what the evaluations have bought."""
    try:
        yield
    except BaseException as error:
        ending = "was interrupted" if isinstance(error, KeyboardInterrupt) else f"crashed here:\n{located(error)}"
        message = f"after {f.evaluations:,} evaluations the run {ending}"
        passed = KodkodError(message) if isinstance(error, SystemExit) else error  # an exit would show nothing
        vars(passed)["best_so_far"] = _result(f, message, success=False)
        if f.best_x is not None and f.best_value is not None:
            passed.add_note(f"The best value, in this error's `best_so_far`, is {value_at(f.best_value, f.best_x)}.")
        if passed is error:
            raise
        raise passed from error


@keeping_folder()
def minimize(
    optimizer: Selected,
    function: Function,
    dimensions: Numbers,
    budget: str | int | None,
    target: float | None,
    seed: int,
) -> "OptimizeResult":
    instance, trained = Instance(function.problem(one_dimension(dimensions)), 1, function), optimizer.trained
    if target is not None and function.optimum is None:
        raise KodkodError("--target is an error, so it needs the function's --optimum")
    learnt = trained.budget(instance.dimension)
    allowed = Evaluations.parse((learnt or _USUAL_BUDGET) if budget is None else budget).at(instance.dimension)
    if learnt and not 1 / 2 <= allowed / learnt <= 2:
        log.warning("The selector was trained for %s evaluations; one trained for yours may do better.", f"{learnt:,}")
    target = check_target(trained.measure.target if target is None else target)
    f = objective_of(instance, allowed, target, whole_number(seed, "--seed", 0))
    optimize = optimizer.load()
    with interruptible(), _passing_on_the_best(f):
        play(optimize, f, quiet=True)
    if f.best_x is None:
        raise KodkodError(f"{function.name} gave no finite value in {f.evaluations:,} evaluations")
    is_reached = f.best_error is not None and target is not None and f.best_error <= target
    return _result(f, "The target is reached." if is_reached else "The budget is spent.", success=True)
