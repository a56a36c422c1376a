"""The exceptions that users are meant to see."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

# Options and commands whose names differ in Python.
_ARGUMENTS = {
    "set": "feature_set",
    "from": "format",
    "all": "all_versions",
    "column": "columns",
    "function-name": "Function.name",
}
_METHODS = {
    "selector train": "train_selector",
    "selector validate": "validate_selector",
    "selector minimize": "minimize",
}
_SWITCHES = ("append", "replace", "same-code", "all", "dry-run")
# What follows an option is its value if it is a number, a placeholder in capitals, or one of these.
_CHOICES = (
    r"min|max|raw|errors|final|columns|rows|wrapped|last|original|renumbered|problem|instance|suite|dsc|mean|ert|error|anytime"
    r"|(?:bbob(?:-[a-z]+)?|cec\d+)(?:,\w+)*"
)
_OPTION = re.compile(rf"(?<![^\s(])--([a-z]+(?:-[a-z]+)*)(?: (-?\d(?:[\w.,:+-]*\w)?|[A-Z][A-Z:=]+|{_CHOICES})\b)?")
_WORD = r"""(?:'[^']*'|"'"|[\w@%+=/*?-]|[,.:](?=[^\s]))+"""  # as shlex quotes it, without a sentence's marks
_COLUMNS = re.compile(rf"(?<![^\s(])--(?:column|ignore) {_WORD}(?: --(?:column|ignore) {_WORD})*")
_COMMAND = re.compile(r"`kodkod (selector \w+|\w+)([^`]*)`")


def _argument(option: re.Match[str]) -> str:
    flag, value = option.groups()
    name = _ARGUMENTS.get(flag, flag.replace("-", "_"))
    if flag in _SWITCHES:
        return f"{name}=True {value or ''}".rstrip()
    if value is None:
        return f"`{name}`"
    return f"{name}={value}" if re.fullmatch(r"[\d.e+-]+", value) else f'{name}="{value}"'


def _columns(options: re.Match[str]) -> str:
    words = shlex.split(options[0])
    pairs = list(zip(words[::2], words[1::2], strict=True))
    roles = dict(value.partition("=")[::2] for flag, value in pairs if flag == "--column")
    ignored = [value for flag, value in pairs if flag == "--ignore"]
    return ", ".join(f"{name}={value!r}" for name, value in (("columns", roles), ("ignore", ignored)) if value)


def _method(command: re.Match[str]) -> str:
    words, rest = command.groups()
    arguments = (
        word[2:] + "=..." if word.startswith("--") else repr(word) for word in rest.split() if word != "ARCHIVE"
    )
    return f"`archive.{_METHODS.get(words, words)}({', '.join(arguments)})`"


class KodkodError(Exception):
    """A refusal whose message names the cause and the way out.

    `message` names the command line's options, and `str(error)` Python's arguments. `advice` has the further
    options that it deems likeliest to be right, word by word.
    """

    def __init__(self, message: str, advice: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.message, self.advice = message, tuple(advice)

    def __str__(self) -> str:
        return _OPTION.sub(_argument, _COLUMNS.sub(_columns, _COMMAND.sub(_method, self.message)))


class IngestError(KodkodError):
    """Some sources were refused. `refusals` says why, and the table `landed` lists the others."""

    def __init__(self, errors: list[KodkodError], landed: Any) -> None:
        alike = len({error.advice for error in errors}) == 1
        super().__init__("\n".join(error.message for error in errors), errors[0].advice if alike else ())
        self.refusals, self.landed = [str(error) for error in errors], landed


@contextmanager
def distrusting(what: str) -> Iterator[None]:
    """Around code that takes stored results at their word: a received archive may hold anything."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise KodkodError(f"{what} is damaged, or not as kodkod wrote it ({error!r})") from error
