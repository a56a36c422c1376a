"""The exceptions that users are meant to see."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Options and commands whose names differ in Python.
_ARGUMENTS = {"set": "feature_set", "from": "format", "all": "all_versions", "function-name": "Function.name"}
_METHODS = {"selector train": "train_selector", "selector validate": "validate_selector"}
_SWITCHES = ("append", "replace", "same-code", "all", "dry-run")
# What follows an option is its value if it is a number, a placeholder in capitals, or one of these.
_CHOICES = (
    r"min|max|raw|errors|final|columns|rows|wrapped|original|renumbered|problem|instance|dsc|mean|ert|error|anytime"
    r"|(?:bbob|cec\d+)(?:,\w+)*"
)
_OPTION = re.compile(rf"(?<![^\s(])--([a-z]+(?:-[a-z]+)*)(?: (-?\d(?:[\w.,:+-]*\w)?|[A-Z][A-Z:=]+|{_CHOICES})\b)?")
_COMMAND = re.compile(r"`kodkod (selector \w+|\w+)([^`]*)`")


def _argument(option: re.Match[str]) -> str:
    flag, value = option.groups()
    name = _ARGUMENTS.get(flag, flag.replace("-", "_"))
    if flag in _SWITCHES:
        return f"{name}=True {value or ''}".rstrip()
    if value is None:
        return f"`{name}`"
    return f"{name}={value}" if re.fullmatch(r"[\d.e+-]+", value) else f'{name}="{value}"'


def _method(command: re.Match[str]) -> str:
    words, rest = command.groups()
    arguments = (
        word[2:] + "=..." if word.startswith("--") else repr(word) for word in rest.split() if word != "ARCHIVE"
    )
    return f"`archive.{_METHODS.get(words, words)}({', '.join(arguments)})`"


class KodkodError(Exception):
    """A refusal whose message names the cause and the way out.

    `message` names the command line's options, and `str(error)` Python's arguments.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message

    def __str__(self) -> str:
        return _OPTION.sub(_argument, _COMMAND.sub(_method, self.message))


class IngestError(KodkodError):
    """Some sources were refused. `refusals` says why, and the table `landed` lists the others."""

    def __init__(self, errors: list[KodkodError], landed: Any) -> None:
        super().__init__("\n".join(error.message for error in errors))
        self.refusals, self.landed = [str(error) for error in errors], landed


@contextmanager
def distrusting(what: str) -> Iterator[None]:
    """Around code that takes stored results at their word: a received archive may hold anything."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise KodkodError(f"{what} is damaged, or not as kodkod wrote it ({error!r})") from error
