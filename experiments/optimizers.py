"""Optimisers by name. Each takes an objective to minimise, which knows its bounds, budget and seed."""

import difflib
import functools
import inspect
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.metadata import version
from typing import Any

import numpy as np

from ..archive.filters import parse_names
from ..errors import KodkodError
from ..progress import listing, log
from . import minion
from .fingerprint import Fingerprint, fingerprint
from .libraries import ask_and_tell, import_nevergrad, is_nevergrads, scipy_with_restarts
from .recorder import Recorder
from .user_code import Imported, found, name_of

Algorithms = str | Callable[..., Any] | Iterable[Any] | Mapping[str, Any]

_LOCAL = ("Nelder-Mead", "Powell", "L-BFGS-B", "TNC", "SLSQP", "COBYLA", "COBYQA", "trust-constr", "BFGS", "CG")
_GLOBAL = ("differential_evolution", "dual_annealing", "basinhopping", "direct")
# The optimisers that go by PREFIX:METHOD, with their library.
_SCIPY = {f"scipy:{method}": "scipy" for method in (*_LOCAL, *_GLOBAL)}
_PREFIXED = _SCIPY | {f"minion:{method}": "minionpy" for method in minion.METHODS}

# On a box, Nevergrad 1.0's "CMA" (also "MetaCMA") picks a diagonal variant, which fails on rotated functions.
# The name is kept for the full CMA-ES that it meant in Nevergrad 0.4, and in the papers that used it.
_MEANT = {"CMA": "OldCMA"}
# Text may be a path or a secret, so it is stored only under a name that optimisers give to their choices.
_CHOICE = re.compile(
    r"(?i)(\w*_)?(strategy|method|mode|variant|kind|type|rule|scheme|policy|init|initiali[sz]ation|restarts?|updating|"
    r"crossover|mutation|recombination|selection|topology|sampler|sampling|distribution|kernel|acquisition|schedule|"
    r"solver|optimi[sz]er|algorithm|label)"
)


def _is_setting(name: str, value: Any) -> bool:
    """Whether an argument may be stored. Others enter only the fingerprint."""
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1):
        return len(value) <= 100 and all(np.isscalar(item) and _is_setting(name, item) for item in value)
    if isinstance(value, str):
        return bool(_CHOICE.fullmatch(name) and re.fullmatch(r"[\w +-]{1,24}|(rand|best|current)[\w/-]*", value))
    return value is None or (
        isinstance(value, int | float | np.bool_ | np.integer | np.floating) and math.isfinite(value)
    )


def _split(function: Any) -> tuple[Any, dict[str, Any]]:
    """A `partial` without those of its arguments that are settings, and these by name."""
    if not isinstance(function, functools.partial):
        return function, {}
    names = [*_parameters(function.func), *(f"argument {n}" for n in range(len(function.args)))]
    arguments = dict(zip(names, function.args, strict=False)) | function.keywords
    settings = {name: value for name, value in arguments.items() if _is_setting(name, value)}
    rest = {name: value for name, value in arguments.items() if name not in settings}
    return (functools.partial(function.func, **rest) if rest else function.func), settings


def _parameters(function: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # compiled code may not tell its signature
        return {}


@dataclass(frozen=True)
class Optimizer:
    """What workers need to find an optimiser: its library (None for the user's code), and its name or itself.

    `given` holds the user's settings for it.
    """

    library: str | None
    method: Any
    given: dict[str, Any] = field(default_factory=dict)

    @property
    def is_users(self) -> bool:
        return not isinstance(self.method, str)

    @property
    def is_local(self) -> bool:
        """Whether it is known to refine the point that it starts from."""
        return self.library in ("scipy", "minionpy") and self.method in (*_LOCAL, *minion.LOCAL)

    @property
    def _itself(self) -> Any:
        if self.is_users:
            return found(self.method)
        if self.library == "nevergrad":
            return import_nevergrad().optimizers.registry[self.method]
        if self.library == "minionpy":
            return minion.import_minion()
        return getattr(import_module("scipy.optimize"), self.method, None)

    @property
    def own_code(self) -> Any:
        """The user's callable, apart from its settings; None for a library's optimiser."""
        return None if self.library else _split(self._itself)[0]

    @property
    def settings(self) -> dict[str, Any]:
        """What describes it in the archive, beside its name."""
        if self.library is None:
            return _split(self._itself)[1] | self.given
        name = name_of(self._itself) or repr(self._itself) if self.is_users else self.method
        return {"library": self.library, "optimizer": name} | self.given

    @property
    def versions(self) -> dict[str, str]:
        return {"version": version(self.library)} if self.library else {}

    @property
    def fingerprint(self) -> Fingerprint:
        if self.library is None:
            return fingerprint(self.own_code)
        release = f"{self.library} {self.versions['version']}" + ("" if self.is_users else f" {self.method}")
        return Fingerprint(release, "")

    @property
    def arguments(self) -> dict[str, Any]:
        """The given settings that it takes."""
        if not self.given:
            return {}
        if self.library == "minionpy":
            return minion.typed_options(self.method, self.given)
        if self.library == "nevergrad":
            taken = self._itself.config() if hasattr(self._itself, "config") else {}
        elif self.library == "scipy" and self.method in _LOCAL:
            text = import_module("scipy.optimize").show_options("minimize", self.method, disp=False)
            taken = re.findall(r"\w+", " ".join(re.findall(r"(?m)^([\w, ]+?) ?:", text)))
        else:
            taken = _parameters(self._itself)
            if any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values()):
                return self.given
        return {name: value for name, value in self.given.items() if name in taken}

    def load(self) -> Callable[[Recorder], Any]:
        """Import what it needs. An error here is one of installation, and no failed run."""
        itself, arguments = self._itself, self.arguments
        if self.library == "minionpy":
            return functools.partial(minion.minion_with_restarts, self.method, arguments)
        if self.library == "scipy":
            return functools.partial(scipy_with_restarts, self.method, arguments)
        if self.library == "nevergrad":
            return functools.partial(ask_and_tell, type(itself)(**itself.config() | arguments) if arguments else itself)
        return functools.partial(itself, **arguments)


def as_recorded(settings: Mapping[str, Any]) -> Optimizer | None:
    """The library's optimiser that these stored `Optimizer.settings` describe; None for a user's own."""
    library, method = settings.get("library"), settings.get("optimizer")
    if library == "nevergrad":
        is_known = isinstance(method, str) and method in import_nevergrad().optimizers.registry
    else:
        is_known = any(owner == library and name.partition(":")[2] == method for name, owner in _PREFIXED.items())
    given = {key: value for key, value in settings.items() if key not in ("library", "optimizer", "version")}
    return Optimizer(library, method, given) if is_known else None


def _plain(name: str) -> str:
    """Papers write L-SHADE where a library has LSHADE."""
    return re.sub(r"[-_]", "", name.lower())


def _unknown(name: str, registry: Iterable[str]) -> KodkodError:
    prefix, _, method = name.lower().rpartition(":")
    known = {one.lower().rpartition(":")[2]: one for one in (*_PREFIXED, *registry) if one.startswith(prefix)}
    near = [known[key] for key in difflib.get_close_matches(method, known, 4, 0.6)]
    hint = f"did you mean {listing(near)}? " if near else ""
    return KodkodError(
        f"there is no optimiser {name}; {hint}Give one of Nevergrad's (CMA), SciPy's (scipy:METHOD with "
        f"{listing((*_LOCAL, *_GLOBAL), 20)}), minionpy's (minion:METHOD with {listing(minion.METHODS, 30)}) "
        "or your own (MODULE:NAME)"
    )


def _resolve(given: Any) -> tuple[str | None, Optimizer]:
    """An optimiser, and the name it goes by unless it is given one."""
    if isinstance(given, str):
        if name := next((name for name in _PREFIXED if _plain(name) == _plain(given)), None):
            if _PREFIXED[name] == "minionpy":
                minion.import_minion()
            return name, Optimizer(_PREFIXED[name], name.partition(":")[2])
        if given.lower().startswith(("scipy:", "minion:")):
            raise _unknown(given, ())
        if ":" not in given:
            if given not in (registry := import_nevergrad().optimizers.registry):
                raise _unknown(given, registry)
            return given, Optimizer("nevergrad", _MEANT.get(given, given))
        given = Imported(given)
    thing = found(given)
    if is_nevergrads(thing):
        return name_of(given) or repr(thing), Optimizer("nevergrad", given)
    if not callable(thing):
        raise KodkodError(f"{given!r} is neither the name of an optimiser nor a function")
    return name_of(given), Optimizer(None, given)


def _check_settings(name: str, optimizer: Optimizer) -> None:
    arguments = optimizer.arguments
    if unused := listing(sorted(optimizer.given.keys() - arguments.keys())):
        if optimizer.library:
            raise KodkodError(f"{name} has no setting {unused}; leave it out, or run {name} in a command of its own")
        log.warning("%s has no argument %s, which therefore only describes its runs.", name, unused)
    try:
        if optimizer.library is None:
            inspect.signature(found(optimizer.method)).bind(None, **arguments)
    except TypeError as error:
        raise KodkodError(
            f"{name} must take one argument beside its settings: the objective f to minimise, which has "
            "f.lower, f.upper, f.dimension, f.budget, f.seed and f.rng"
        ) from error
    except ValueError:  # compiled code may not tell its signature
        pass


def labelled(algorithms: Algorithms) -> list[tuple[str | None, Any]]:
    """Each optimiser as it was given, beside the name that was chosen for it, if any."""
    pairs: list[tuple[str | None, Any]] = []
    if isinstance(algorithms, Mapping):
        pairs += algorithms.items()
    else:
        listed = parse_names(algorithms) if isinstance(algorithms, str) else algorithms
        for item in [listed] if callable(listed) else listed or []:
            label, equals, rest = item.partition("=") if isinstance(item, str) else ("", "", "")
            pairs.append((label.strip(), rest.strip()) if equals else (None, item))
    return pairs


def resolve_optimizers(
    algorithms: Algorithms,
    settings: Mapping[str, Any] | None = None,
    stored: Callable[[str], Optimizer | None] = lambda name: None,
) -> dict[str, Optimizer]:
    """Optimisers by the names that their runs get, from text such as `CMA,nm=scipy:Nelder-Mead` or from objects.

    `stored` finds those that the archive has under a name.
    """
    resolved: dict[str, Optimizer] = {}
    for chosen, given in labelled(algorithms):
        kept = stored(given) if isinstance(given, str) else None
        own_name, optimizer = (given, kept) if kept else _resolve(given)
        name, optimizer = own_name if chosen is None else chosen, replace(optimizer, given=dict(settings or {}))
        if name is None:
            raise KodkodError("an optimiser has no name of its own; give algorithms={'name': optimiser}")
        if resolved.setdefault(name, optimizer) != optimizer:
            raise KodkodError(f"two optimisers are called {name}; tell them apart with --algorithms NAME=ALGORITHM")
        _check_settings(name, optimizer)
    if not resolved:
        raise KodkodError("--algorithms names no algorithm")
    return resolved
