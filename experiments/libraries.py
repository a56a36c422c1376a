"""Running Nevergrad's and SciPy's optimisers on a recorder."""

import copy
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

import numpy as np

from ..errors import KodkodError
from .recorder import Recorder

# SciPy's own tolerances would end a run long before an error of 1e-8.
_TOLERANCE = 1e-12
_unmended: list[Any] = []  # pycma's own fmin, once for each run of Nevergrad's that is under way or paused


def import_nevergrad() -> Any:
    try:
        return import_module("nevergrad")
    except ImportError as error:
        raise KodkodError(
            "Nevergrad's optimisers need kodkod's `nevergrad` extra; SciPy's (scipy:Nelder-Mead) need none"
        ) from error


def is_nevergrads(thing: Any) -> bool:
    base = sys.modules.get("nevergrad.optimization.base")
    return base is not None and (
        isinstance(thing, base.ConfiguredOptimizer) or (isinstance(thing, type) and issubclass(thing, base.Optimizer))
    )


@contextmanager
def _mended_nevergrad() -> Iterator[None]:
    """Two faults of Nevergrad 1.0.12, which NGOpt and the other wizards run into."""
    import cma

    metamodel, unseeded = import_module("nevergrad.optimization.metamodel"), _unmended[0] if _unmended else cma.fmin

    def fmin(*arguments: Any, options: Any = None, **keywords: Any) -> Any:
        # Without NaN for its seed, pycma seeds NumPy's global generator from the clock.
        return unseeded(*arguments, options={"seed": np.nan, **(options or {})}, **keywords)

    # Its meta-model calls float() on arrays of one number, which NumPy 2.4 refuses.
    vars(metamodel)["float"], cma.fmin = (lambda value: float(np.asarray(value).item())), fmin
    _unmended.append(unseeded)
    try:
        yield
    finally:
        _unmended.pop()
        if not _unmended:
            del vars(metamodel)["float"]
            cma.fmin = unseeded


def ask_and_tell(kind: Any, f: Recorder) -> None:
    """Nevergrad's own defaults for a box: start at its centre, with steps scaled to its width."""
    ng = import_nevergrad()
    if f.dimension == 1 and kind is ng.optimizers.registry["OldCMA"]:
        kind = ng.optimizers.registry["MetaCMA"]  # a (1+1)-ES: pycma needs two variables
    space = ng.p.Array(shape=(f.dimension,), lower=f.lower, upper=f.upper)
    space.random_state.seed(f.seed)
    optimizer = copy.deepcopy(kind)(parametrization=space, budget=f.budget)  # some change their own configuration
    with _mended_nevergrad(), suppress(ng.errors.NevergradEarlyStopping):
        while not f.done:
            candidate = optimizer.ask()
            value = f(candidate.value)
            if not f.done:
                optimizer.tell(candidate, value)


def _unlocked(f: Recorder) -> Callable[[np.ndarray], Any]:
    """SciPy holds one lock for the whole of COBYQA, so a paused run would block the next for ever."""
    lock = import_module("scipy.optimize._cobyqa_py").COBYQA_LOCK

    def objective(x: np.ndarray) -> Any:
        lock.release()
        try:
            return f(x)
        finally:
            lock.acquire()

    return objective


def _scipy_once(method: str, f: Recorder, given: dict[str, Any]) -> None:
    from scipy import optimize

    bounds, start = optimize.Bounds(f.lower, f.upper), f.start()
    plenty = min(f.budget or 0, 2**31 - 1)
    if method == "differential_evolution":
        optimize.differential_evolution(f, bounds, rng=f.rng, **{"maxiter": plenty, "tol": _TOLERANCE} | given)
    elif method == "dual_annealing":
        optimize.dual_annealing(f, bounds, rng=f.rng, **given)
    elif method == "basinhopping":
        optimize.basinhopping(f, start, minimizer_kwargs={"bounds": bounds, "tol": _TOLERANCE}, rng=f.rng, **given)
    elif method == "direct":
        optimize.direct(f, bounds, **{"maxfun": plenty, "maxiter": plenty, "vol_tol": 0, "len_tol": _TOLERANCE} | given)
    else:
        options = {"maxfun" if method == "TNC" else "maxiter": plenty} | given
        box = None if method in ("BFGS", "CG") else bounds
        objective = _unlocked(f) if method == "COBYQA" else f
        optimize.minimize(objective, start, method=method, bounds=box, tol=_TOLERANCE, options=options)


def scipy_with_restarts(method: str, given: dict[str, Any], f: Recorder) -> None:
    before = -1
    while not f.done and f.evaluations > before:
        before = f.evaluations
        _scipy_once(method, f, given)
        if method == "direct":  # it would only repeat itself
            return
