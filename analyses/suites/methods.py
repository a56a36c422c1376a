"""The table of suite methods, and the checks on their options."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from ...errors import KodkodError
from . import clusters, dominating, energy, independent, minimum, predictive
from .choice import Choice, SuiteMethod
from .space import Space

# Those that choose by features.
METHODS: dict[str, SuiteMethod] = {one.name: one for one in (energy, clusters, dominating, independent, minimum)}
MAX_REPEATS = 10_000


def _whole(least: int, most: float = float("inf")) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, Integral) and least <= int(value) <= most


_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "size": (_whole(1), "a whole number from 1"),
    "clusters": (_whole(1), "a whole number from 1"),
    "min_clusters": (_whole(2), "a whole number from 2"),
    "split": (lambda value: value == "auto" or _whole(2)(value), "a whole number from 2, or auto"),
    "centroid": (lambda value: value in clusters.CENTROIDS, " or ".join(clusters.CENTROIDS)),
    "nearest": (lambda value: isinstance(value, Real) and 0 < float(value) <= 100, "a percentage above 0"),
    "threshold": (lambda value: isinstance(value, Real) and -1 <= float(value) <= 1, "between -1 and 1"),
    "time_limit": (
        lambda value: isinstance(value, Real) and float(value) > 0,
        "a positive number of seconds",
    ),
    "share": (lambda value: isinstance(value, Real) and 0 < float(value) <= 1, "above 0 and at most 1"),
    "accuracy": (lambda value: isinstance(value, Real) and 0.5 < float(value) < 1, "between 0.5 and 1"),
    "repeats": (_whole(1, MAX_REPEATS), f"a whole number from 1 to {MAX_REPEATS:,}"),
    "seed": (_whole(0), "a whole number from 0"),
}
_RIVALS = [("size", "threshold"), ("size", "clusters"), ("size", "min_clusters")]


def _method(method: str | SuiteMethod) -> SuiteMethod:
    if not isinstance(method, str):
        if method.name in (*METHODS, predictive.NAME):
            raise KodkodError(f"{method.name} is one of kodkod's suite methods; give yours another name")
        return method
    if method not in METHODS:
        raise KodkodError(f"There is no suite method {method!r}. Choose from {', '.join([*METHODS, predictive.NAME])}.")
    return METHODS[method]


def default_method(options: dict[str, Any]) -> str:
    """energy, unless an option is given that only clusters takes."""
    own = ("clusters", "min_clusters", "split", "centroid", "nearest")
    return clusters.name if any(options.get(name) is not None for name in own) else energy.name


def check_option(name: str, value: Any) -> None:
    is_valid, expected = _RULES[name]
    if not is_valid(value):
        raise KodkodError(f"{flag(name)} must be {expected}, not {value!r}.")


def refuse_unused(method: str, options: dict[str, Any]) -> None:
    for name, value in options.items():
        if value is not None and (name, value) != ("repeats", 1):
            raise KodkodError(f"The method {method} has no use for {flag(name)}. Leave it out.")


def checked_options(method: str | SuiteMethod, **options: Any) -> dict[str, Any]:
    """The options that were given, once it is sure that `method` can honour each of them."""
    method = _method(method)
    given = {name: value for name, value in options.items() if value is not None}
    accepted = inspect.signature(method.choose).parameters
    refuse_unused(method.name, {name: value for name, value in given.items() if name not in (*accepted, "seed")})
    for name, value in given.items():
        check_option(name, value)
    for one, other in _RIVALS:
        if one in given and other in given:
            raise KodkodError(f"{flag(one)} and {flag(other)} both decide the size. Give one of them.")
    if method.name == "clusters" and given.get("repeats", 1) > 1 and "nearest" not in given:
        raise KodkodError("Each cluster has one nearest instance, so all repeats would be equal. Add --nearest 25.")
    return {name: value for name, value in given.items() if name in accepted}


def choose_suites(space: Space, method: str | SuiteMethod = "clusters", **options: Any) -> Choice:
    """Choose suites from `space` by one of `METHODS`, whose docstrings give the options, or by your own."""
    choice = _method(method).choose(space, **checked_options(method, **options))
    suites = [replace(drawn, members=np.unique(drawn.members)) for drawn in choice.suites]
    if not suites or not all(len(s.members) and np.isin(s.members, range(len(space))).all() for s in suites):
        raise KodkodError(f"a suite method must choose some of the row numbers from 0 to {len(space) - 1}")
    return replace(choice, suites=suites)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
