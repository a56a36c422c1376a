"""The table of suite methods, and the checks on their options."""

import inspect
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

from ...errors import KodkodError
from . import clusters, dominating, independent, minimum
from .choice import Choice
from .space import Space

METHODS: dict[str, Callable[..., Choice]] = {
    "clusters": clusters.choose,
    "dominating": dominating.choose,
    "independent": independent.choose,
    "minimum": minimum.choose,
}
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
    "repeats": (_whole(1, MAX_REPEATS), f"a whole number from 1 to {MAX_REPEATS:,}"),
    "seed": (_whole(0), "a whole number from 0"),
}
_RIVALS = [("size", "threshold"), ("size", "clusters"), ("size", "min_clusters")]


def checked_options(method: str, **options: Any) -> dict[str, Any]:
    """The options that were given, once it is sure that `method` can honour each of them."""
    if method not in METHODS:
        raise KodkodError(f"There is no suite method {method!r}. Choose from {', '.join(METHODS)}.")
    given = {name: value for name, value in options.items() if value is not None}
    accepted = inspect.signature(METHODS[method]).parameters
    for name, value in given.items():
        if name not in accepted and name != "seed" and (name, value) != ("repeats", 1):
            raise KodkodError(f"The method {method} has no use for {_flag(name)}. Leave it out.")
        is_valid, expected = _RULES[name]
        if not is_valid(value):
            raise KodkodError(f"{_flag(name)} must be {expected}, not {value!r}.")
    for one, other in _RIVALS:
        if one in given and other in given:
            raise KodkodError(f"{_flag(one)} and {_flag(other)} both decide the size. Give one of them.")
    if method == "clusters" and given.get("repeats", 1) > 1 and "nearest" not in given:
        raise KodkodError("Each cluster has one nearest instance, so all repeats would be equal. Add --nearest 25.")
    return {name: value for name, value in given.items() if name in accepted}


def choose_suites(space: Space, method: str = "clusters", **options: Any) -> Choice:
    """Choose suites from `space` by one of `METHODS`, whose docstrings give the options."""
    options = checked_options(method, **options)
    return METHODS[method](space, **options)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
