"""What tables and plots call functions, dimensions and counts."""

import re

from ..schema.suites import SUITES


def in_dimension(dimension: int | None) -> str:
    return f"{dimension}-D" if dimension else "unknown dimension"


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
