"""From a command's options, or an analysis's stored parameters, to its measure."""

import math
from collections.abc import Mapping
from typing import Any

from ...archive.filters import Evaluations
from ...errors import KodkodError
from ...schema.targets import FINAL_TARGET, snap_target
from .fixed_budget import Anytime, Error
from .fixed_target import Ert
from .measures import Measure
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


def stored_measure(parameters: Mapping[str, Any], using: Mapping[str, Any]) -> Measure:
    """`using` has the user's objects by name. Results of format 0001 tell their measure by their other parameters."""
    by_error = parameters.get("budget") or parameters.get("ranking") in ("dsc", "mean")
    name = parameters.get("measure", "error" if by_error else "ert")
    if name in ("ert", *_AT_BUDGET):
        return choose_measure(name, parameters.get("target"), parameters.get("budget"))
    if parameters.get("is_score"):
        return Score(name)
    measure: Measure = own_object(using, name, "measure")
    return measure


def own_object(using: Mapping[str, Any], name: str, kind: str) -> Any:
    """The user's object of that name. An archive holds only the name, and nothing is ever imported by it."""
    if name not in using:
        raise KodkodError(f"the {kind} {name} is not one of kodkod's; in Python, pass its object in `using`")
    return using[name]
