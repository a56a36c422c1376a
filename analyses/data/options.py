"""From a command's options, or an analysis's stored parameters, to its measure."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from ...errors import KodkodError
from ...schema.bounds import parse_bounds
from ...schema.evaluations import Evaluations
from ...schema.targets import FINAL_TARGET, snap_target
from .fixed_budget import Anytime, Error
from .fixed_target import Ert
from .measures import Measure
from .over_targets import OverTargets
from .scores import Score

_AT_BUDGET = {"error": Error, "anytime": Anytime}


def choose_measure(measure: str | Measure | None, target: float | None, budget: str | int | None) -> Measure:
    """Unless it is named, the measure is the error at a `budget` if there is one, and else ERT.

    Any other name is that of an imported score.
    """
    if isinstance(measure, Measure):
        if target is not None or budget is not None:
            raise KodkodError(f"the measure {measure.name} is an object, so --target and --budget cannot apply")
        return measure
    if target is not None and not math.isfinite(target):
        raise KodkodError(f"the target must be a finite number, not {target}")
    name = (measure or ("ert" if budget is None else "error")).lower()
    if target is not None and budget is not None and measure is None:
        raise KodkodError("give a target or a budget, not both")
    is_placed = target is not None or budget is not None
    target = FINAL_TARGET if target is None else snap_target(float(target))
    if name in _AT_BUDGET:
        return _AT_BUDGET[name](None if budget is None else Evaluations.parse(budget), target)
    if name != "ert":
        if is_placed:
            raise KodkodError(f"only ert, error and anytime take --target or --budget, and {measure} is none of them")
        return Score(str(measure))
    if budget is not None:
        raise KodkodError("ERT is measured at a target; leave out --budget")
    return Ert(target)


def choose_area(target: float | None, budget: str | int | None, bounds: Any, xscale: str) -> Anytime:
    """The anytime loss between any `bounds`, over evaluations on a linear or a log scale."""
    if xscale not in ("linear", "log"):
        raise KodkodError(f"--xscale must be linear or log, not {xscale!r}")
    measure = cast(Anytime, choose_measure("anytime", target, budget))
    if bounds is None:
        return replace(measure, log_time=xscale == "log")
    (low, high), *others = parse_bounds(bounds).tolist()
    if others:
        raise KodkodError(f"--bounds takes one pair here, such as 1e-8:1e2, not {bounds!r}")
    return replace(measure, bounds=(low, high), log_time=xscale == "log")


def stored_measure(parameters: Mapping[str, Any], using: Mapping[str, Any]) -> Measure:
    """`using` has the user's objects by name. Results of format 0001 tell their measure by their other parameters."""
    by_error = parameters.get("budget") or parameters.get("ranking") in ("dsc", "mean")
    name = parameters.get("measure", "error" if by_error else "ert")
    if name == "anytime":
        scale = "log" if parameters.get("log_time") else "linear"
        return choose_area(parameters.get("target"), parameters.get("budget"), parameters.get("bounds"), scale)
    if name in ("ert", *_AT_BUDGET):
        return choose_measure(name, parameters.get("target"), parameters.get("budget"))
    if parameters.get("is_score"):
        return Score(name)
    if name == OverTargets.name:
        return OverTargets(tuple(parameters["targets"]))
    measure: Measure = own_object(using, name, "measure")
    return measure


def own_object(using: Mapping[str, Any], name: str, kind: str) -> Any:
    """The user's object of that name. An archive holds only the name, and nothing is ever imported by it."""
    if name not in using:
        raise KodkodError(f"the {kind} {name} is not one of kodkod's; in Python, pass its object in `using`")
    return using[name]
