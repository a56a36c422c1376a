"""Running minionpy's compiled optimisers on a recorder."""

import ast
import inspect
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import KodkodError
from ..interrupts import noting_interrupts
from .extras import import_library
from .recorder import Recorder, on_lists

# They draw their own populations. The others need a start, or would take the box's centre in every restart.
_SELF_STARTING = (
    *("DE", "JADE", "LSHADE", "LSHADE_cnEpSin", "jSO", "j2020", "NLSHADE_RSP", "NLSHADE_LBC", "LSRTDE", "RDEX"),
    *("ARRDE", "IMODE", "AGSK", "ABC", "PSO", "SPSO2011", "DMSPSO"),
)
LOCAL = ("NelderMead", "L_BFGS_B", "L_BFGS", "GradientDescent")
METHODS = (*_SELF_STARTING, "CMAES", "ACMAES", "RCMAES", "BIPOP_aCMAES", "DA", *LOCAL)
# The class that documents a method's options, where that has another name.
_CLASSES = {"DE": "Differential_Evolution", "DA": "Dual_Annealing", "NLSHADE_LBC": "NLSHADE_RSP"}
_PRINTING = ("DA", "L_BFGS_B", "L_BFGS")  # they would print an exception, so a callback stops them
_KINDS = {"int": int, "float": float, "str": str, "bool": bool}
_LEAST = {"population_size": 4, "minimum_population_size": 4, "memory_size": 1}  # with less, some hang or crash
_WORST = 1e300  # stands for NaN and infinity, which would upset their sorting and weights


def import_minion() -> Any:
    return import_library("minionpy", "an optimiser of minion's")


def options_of(method: str) -> dict[str, type]:
    """A method's options with their types. Only minionpy's docstrings list them."""
    documented = getattr(import_minion(), _CLASSES.get(method, method))
    text = f"{inspect.getdoc(documented)}\n{inspect.getdoc(documented.__init__)}"
    typed = {name: _KINDS[kind] for name, kind in re.findall(r"(\w+)[`*]+ \(\*(int|float|str|bool)\*\)", text)}
    defaults = re.findall(r'"(\w+)"\s*:\s*("[^"]*"|True|False|-?\d[\d.e+-]*)', text)
    return typed | {name: type(ast.literal_eval(default)) for name, default in defaults}


def typed_options(method: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Those that the method has. minionpy would ignore a value of another type, even 1 for 1.0."""
    options = {}
    for name, kind in options_of(method).items():
        if name not in given:
            continue
        value = given[name].item() if isinstance(given[name], np.generic) else given[name]
        is_number = type(value) in (int, float)
        if not (type(value) is kind or (is_number and kind is float) or (is_number and kind is int and value % 1 == 0)):
            raise KodkodError(
                f"the setting {name} of minion:{method} must be of the type {kind.__name__}, not {value!r}"
            )
        if name in _LEAST and value < _LEAST[name]:
            raise KodkodError(f"the setting {name} of minion:{method} must be at least {_LEAST[name]}, or left out")
        options[name] = kind(value)
    return options


def _once(method: str, options: dict[str, Any], f: Recorder, raised: list[BaseException]) -> None:
    """What the recorder raises goes into `raised` too, since minionpy rewraps or swallows it."""
    quiet, evaluate = method in _PRINTING, on_lists(f)

    def objective(rows: list[list[float]]) -> list[float]:
        try:
            if raised:
                raise raised[0]
            values = evaluate(rows)
            return values if math.isfinite(sum(values)) else [v if math.isfinite(v) else _WORST for v in values]
        except BaseException as error:
            raised.append(error)
            if quiet:
                return [_WORST] * len(rows)
            raise

    minimizer = import_minion().Minimizer(
        objective,
        list(zip(f.lower.tolist(), f.upper.tolist(), strict=True)),
        x0=None if method in _SELF_STARTING else [f.start().tolist()],
        algo=method,
        maxevals=(f.budget or 0) - f.evaluations,
        callback=(lambda result: bool(raised)) if quiet else None,
        seed=int(f.rng.integers(2**31)),
        options=options,
    )
    try:
        minimizer.optimize()
    except RuntimeError:
        if not raised:
            raise


def minion_with_restarts(method: str, options: dict[str, Any], f: Recorder) -> None:
    """Each restart plans for what is left of the budget."""
    before = -1
    with noting_interrupts() as raised:
        while not f.done and f.evaluations > before:
            before = f.evaluations
            _once(method, options, f, raised)
            if raised:
                raise raised[0]
