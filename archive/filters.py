"""Lists of numbers and names, as users give them."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

from ..errors import KodkodError
from ..progress import listing

T = TypeVar("T")
Numbers = str | int | Iterable[int] | None
Names = str | Iterable[str] | None
MAX_NUMBERS = 1_000_000


def parse_numbers(value: Numbers) -> list[int] | None:
    """Whole numbers from an int, a collection, or text such as `1-5,8`."""
    if value is None:
        return None
    if not isinstance(value, str):
        return sorted({int(number) for number in value}) if isinstance(value, Iterable) else [int(value)]
    numbers: set[int] = set()
    for part in value.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not 0 < len(span) <= MAX_NUMBERS - len(numbers):
            raise KodkodError(f"{value!r} is not a list of numbers such as 1-5,8 (at most {MAX_NUMBERS:,})")
        numbers.update(span)
    return sorted(numbers)


def parse_names(value: Names, known: Iterable[str] = ()) -> list[str] | None:
    """Names from a collection or from text; a comma inside brackets or a known name does not split."""
    if value is None or not isinstance(value, str):
        return None if value is None else list(dict.fromkeys(value))
    whole = [re.escape(name) for name in sorted(known, key=len, reverse=True) if "," in name]
    pattern = "|".join([*whole, r"(?:\([^()]*\)|[^,])+"])
    names = (name.strip() for name in re.findall(rf"\s*({pattern})(?:,|$)", value))
    return list(dict.fromkeys(name for name in names if name))


def only_choice(choices: Sequence[T], given: T | None, noun: str, option: str, *, otherwise: str = "") -> T:
    """The given choice if the archive offers it, or else the only one it offers."""
    if given in choices and given is not None:
        return given
    if given is None and len(choices) == 1:
        return choices[0]
    if not choices:
        raise KodkodError(f"the archive has no {noun}{otherwise and '; ' + otherwise}")
    problem = f"more than one {noun}" if given is None else f"no {noun} {given}"
    raise KodkodError(f"the archive has {problem}; choose with {option}: {listing(choices, 20)}")
