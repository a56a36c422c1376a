"""What tables and plots call functions, dimensions and numbers."""

import math
import re
from collections.abc import Sequence
from typing import Any

from ..analyses.data.measures import Measure
from ..analyses.data.options import stored_measure
from ..errors import KodkodError
from ..schema.suites import SUITES
from .escapes import SUPERSCRIPTS

_SUPERSCRIPT = str.maketrans("-0123456789", SUPERSCRIPTS)


def in_dimension(dimension: int | None) -> str:
    return f"{dimension}-D" if dimension else "unknown dimension"


def on_suite(suite: str, dimension: int | None) -> str:
    """A user's own functions belong to no suite that a reader knows."""
    return f"{'' if suite == 'user' else f'on {suite} '}in {in_dimension(dimension)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def function_label(problem: str) -> str:
    """The function and variant in a problem's key, such as `f8`. A variant that is a hash is cut short."""
    _, function, *variant, _ = problem.split("/")
    label = " ".join([f"f{function}" if function.isdecimal() else function, *variant])
    return re.sub(r"(?<= [0-9a-f]{6})[0-9a-f]{4,}$", "", label)


def function_name(suite: str, function: int | None) -> str | None:
    """The name that its suite gives it, in words."""
    names = SUITES[suite].names if suite in SUITES else ()
    if function is None or not 1 <= function <= len(names):
        return None
    return re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", names[function - 1])


def short(name: object, most: int = 36) -> str:
    """A name on one line, without its middle if it is too long."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", str(name))
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def power(value: float, _: object = None) -> str:
    """A number, as a power of ten if it is one."""
    exponent = round(math.log10(value)) if 0 < value < math.inf else 0
    if exponent in (0, 1) or not math.isclose(value, 10.0**exponent):
        return f"{value:.3g}"
    return "10" + str(exponent).translate(_SUPERSCRIPT)


def targets_in_words(targets: Sequence[float]) -> str:
    """There are none if they differ between problems."""
    if not targets:
        return "run-length-based targets"
    first, last = power(targets[0]), power(targets[-1])
    return f"target {last}" if len(targets) == 1 else f"{len(targets)} targets from {first} to {last}"


def evaluations_in_words(budget: object) -> str:
    return f"{str(budget).replace('d', ' × D')} evaluations"


def measure_in_words(measure: Measure) -> str:
    budget = getattr(measure, "budget", None)
    titles = {
        "ert": f"ERT to the target {power(measure.target)}",
        "error": f"error after {evaluations_in_words(budget)}" if budget else "final error",
        "anytime": f"anytime performance within {evaluations_in_words(budget) if budget else 'the budget'}",
    }
    return titles.get(measure.name, measure.title)


def measure_named(asked: dict[str, Any]) -> str:
    """The measure in the parameters of a stored result, if they have one."""
    if not {"measure", "target", "budget"} & asked.keys():
        return ""
    if asked.get("targets"):
        return f"cost of reaching {'each of ' * (len(asked['targets']) > 1)}the {targets_in_words(asked['targets'])}"
    try:
        return measure_in_words(stored_measure(asked, {}))
    except KodkodError:  # the user's own
        return str(asked["measure"])


def loss_label(measure: Measure) -> str:
    """For an axis."""
    labels = {"ert": f"ERT({power(measure.target)}) / D", "error": "median error", "anytime": "1 − AOCC"}
    return labels.get(measure.name, measure.name)
