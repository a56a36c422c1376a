"""Optimisers by name. Each takes an objective to minimise, which knows its bounds, budget and seed."""

import copy
import difflib
import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from typing import Any

from ..archive.filters import parse_names
from ..errors import KodkodError
from ..progress import listing
from .recorder import Recorder
from .user_code import Imported, found, name_of

Algorithms = str | Callable[..., Any] | Iterable[Any] | Mapping[str, Any]

# SciPy's own tolerances would end a run long before an error of 1e-8.
_TOLERANCE = 1e-12
_LOCAL = ("Nelder-Mead", "Powell", "L-BFGS-B", "TNC", "SLSQP", "COBYLA", "COBYQA", "trust-constr", "BFGS", "CG")
_GLOBAL = ("differential_evolution", "dual_annealing", "basinhopping", "direct")
_SCIPY = {f"scipy:{method}".lower(): method for method in (*_LOCAL, *_GLOBAL)}

# On a box, Nevergrad 1.0's "CMA" (also "MetaCMA") picks a diagonal variant, which fails on rotated functions.
# The name is kept for the full CMA-ES that it meant in Nevergrad 0.4, and in the papers that used it.
_MEANT = {"CMA": "OldCMA"}


def _nevergrad() -> Any:
    try:
        return import_module("nevergrad")
    except ImportError as error:
        raise KodkodError(
            "Nevergrad's optimisers need kodkod's `nevergrad` extra; SciPy's (scipy:Nelder-Mead) need none"
        ) from error


def _is_nevergrads(thing: Any) -> bool:
    base = sys.modules.get("nevergrad.optimization.base")
    return base is not None and (
        isinstance(thing, base.ConfiguredOptimizer) or (isinstance(thing, type) and issubclass(thing, base.Optimizer))
    )


def _ask_and_tell(kind: Any, f: Recorder) -> None:
    """Nevergrad's own defaults for a box: start at its centre, with steps scaled to its width."""
    ng = _nevergrad()
    if f.dimension == 1 and kind is ng.optimizers.registry["OldCMA"]:
        kind = ng.optimizers.registry["MetaCMA"]  # a (1+1)-ES: pycma needs two variables
    space = ng.p.Array(shape=(f.dimension,), lower=f.lower, upper=f.upper)
    space.random_state.seed(f.seed)
    optimizer = copy.deepcopy(kind)(parametrization=space, budget=f.budget)  # some change their own configuration
    try:
        while not f.done:
            candidate = optimizer.ask()
            value = f(candidate.value)
            if not f.done:
                optimizer.tell(candidate, value)
    except ng.errors.NevergradEarlyStopping:
        pass


def _scipy_once(method: str, f: Recorder) -> None:
    from scipy import optimize

    bounds, start = optimize.Bounds(f.lower, f.upper), f.rng.uniform(f.lower, f.upper)
    plenty = min(f.budget or 0, 2**31 - 1)
    if method == "differential_evolution":
        optimize.differential_evolution(f, bounds, maxiter=plenty, tol=_TOLERANCE, rng=f.rng)
    elif method == "dual_annealing":
        optimize.dual_annealing(f, bounds, rng=f.rng)
    elif method == "basinhopping":
        optimize.basinhopping(f, start, minimizer_kwargs={"bounds": bounds, "tol": _TOLERANCE}, rng=f.rng)
    elif method == "direct":
        optimize.direct(f, bounds, maxfun=plenty, maxiter=plenty, vol_tol=0, len_tol=_TOLERANCE)
    else:
        limits = {"maxfun" if method == "TNC" else "maxiter": plenty}
        box = None if method in ("BFGS", "CG") else bounds
        optimize.minimize(f, start, method=method, bounds=box, tol=_TOLERANCE, options=limits)


def _scipy_with_restarts(method: str, f: Recorder) -> None:
    before = -1
    while not f.done and f.evaluations > before:
        before = f.evaluations
        _scipy_once(method, f)
        if method == "direct":  # it would only repeat itself
            return


@dataclass(frozen=True)
class Optimizer:
    """What workers need to find an optimiser: its library (None for the user's code), and its name or itself."""

    library: str | None
    method: Any

    @property
    def is_users(self) -> bool:
        return not isinstance(self.method, str)

    @property
    def settings(self) -> dict[str, Any]:
        """What identifies it in the archive, beside its name."""
        if not self.is_users:
            return {"library": self.library, "optimizer": self.method}
        if self.library is None:
            return {}
        kind = found(self.method)
        return {"library": self.library, "optimizer": name_of(kind) or repr(kind)}

    @property
    def versions(self) -> dict[str, str]:
        return {"version": version(self.library)} if self.library else {}

    def load(self) -> Callable[[Recorder], Any]:
        """Import what it needs. An error here is one of installation, and no failed run."""
        if self.library == "scipy":
            import_module("scipy.optimize")
            return lambda f: _scipy_with_restarts(self.method, f)
        if self.library == "nevergrad":
            kind = found(self.method) if self.is_users else _nevergrad().optimizers.registry[self.method]
            return lambda f: _ask_and_tell(kind, f)
        return found(self.method)


def _unknown(name: str, registry: Iterable[str]) -> KodkodError:
    known = {one.lower().removeprefix("scipy:"): one for one in (*(f"scipy:{m}" for m in _SCIPY.values()), *registry)}
    near = [known[key] for key in difflib.get_close_matches(name.lower().removeprefix("scipy:"), known, 4, 0.6)]
    hint = f"did you mean {listing(near)}? " if near else ""
    return KodkodError(
        f"there is no optimiser {name}; {hint}Give one of Nevergrad's (CMA), SciPy's "
        f"(scipy:METHOD with {listing(_SCIPY.values(), 20)}) or your own (MODULE:NAME)"
    )


def _resolve(given: Any) -> tuple[str | None, Optimizer]:
    """An optimiser, and the name it goes by unless it is given one."""
    if isinstance(given, str):
        if method := _SCIPY.get(given.lower()):
            return f"scipy:{method}", Optimizer("scipy", method)
        if given.lower().startswith("scipy:"):
            raise _unknown(given, ())
        if ":" not in given:
            if given not in (registry := _nevergrad().optimizers.registry):
                raise _unknown(given, registry)
            return given, Optimizer("nevergrad", _MEANT.get(given, given))
        given = Imported(given)
    thing = found(given)
    if _is_nevergrads(thing):
        return name_of(given) or repr(thing), Optimizer("nevergrad", given)
    if not callable(thing):
        raise KodkodError(f"{given!r} is neither the name of an optimiser nor a function")
    _check_signature(thing, name_of(given))
    return name_of(given), Optimizer(None, given)


def _check_signature(function: Callable[..., Any], name: str | None) -> None:
    try:
        inspect.signature(function).bind(None)
    except TypeError as error:
        raise KodkodError(
            f"{name or 'your optimiser'} must take one argument: the objective f to minimise, which has "
            "f.lower, f.upper, f.dimension, f.budget, f.seed and f.rng"
        ) from error
    except ValueError:  # compiled code may not tell its signature
        pass


def resolve_optimizers(algorithms: Algorithms) -> dict[str, Optimizer]:
    """Optimisers by the names that their runs get, from text such as `CMA,nm=scipy:Nelder-Mead` or from objects."""
    pairs: list[tuple[str | None, Any]] = []
    if isinstance(algorithms, Mapping):
        pairs += algorithms.items()
    else:
        listed = parse_names(algorithms) if isinstance(algorithms, str) else algorithms
        for item in [listed] if callable(listed) else listed or []:
            label, equals, rest = item.partition("=") if isinstance(item, str) else ("", "", "")
            pairs.append((label.strip(), rest.strip()) if equals else (None, item))
    resolved: dict[str, Optimizer] = {}
    for chosen, given in pairs:
        own_name, optimizer = _resolve(given)
        name = own_name if chosen is None else chosen
        if name is None:
            raise KodkodError("an optimiser has no name of its own; give algorithms={'name': optimiser}")
        if resolved.setdefault(name, optimizer) != optimizer:
            raise KodkodError(f"two optimisers are called {name}; tell them apart with NAME=ALGORITHM")
    if not resolved:
        raise KodkodError("--algorithms names no algorithm")
    return resolved
