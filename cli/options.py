"""Arguments and options that mean the same in every command."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from .. import open as open_archive
from ..api.glossary import MEANINGS
from ..errors import KodkodError
from ..files import destination
from ..progress import printable
from .output import FORMATS, Output

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

archive_argument = click.argument("archive", type=click.Path(), callback=lambda _, __, path: open_archive(path))

_SHARED: dict[str, dict[str, Any]] = {
    "algorithms": {"metavar": "A,B"},
    "suite": {"metavar": "S"},
    "functions": {"metavar": "1-24"},
    "dimensions": {"metavar": "2,5"},
    "instances": {"metavar": "1-15"},
    "selection": {"metavar": "NAME"},
    "measure": {"metavar": "ert|error|anytime|SCORE"},
    "target": {"type": float},
    "targets": {"metavar": "LIST"},
    "budget": {"metavar": "N|Nd"},
    "members": {"metavar": "NAME=ALGORITHM,..."},
    "design": {"metavar": "NAME"},
    "sample_size": {"metavar": "N|Nd"},
    "penalty": {"type": float},
    "append": {"is_flag": True},
    "replace": {"is_flag": True},
    "same_code": {"is_flag": True},
    "seed": {"type": click.IntRange(0, 2**32 - 1)},
    "name": {},
    "jobs": {"type": int},
    "scheduler": {"metavar": "ADDRESS"},
}
PROBLEM_FILTERS = ("suite", "functions", "dimensions", "instances")
FILTERS = ("algorithms", *PROBLEM_FILTERS, "selection")
MEASURE = ("measure", "target", "budget")
_INPUTS = ("sources", "others", "sample", "out")  # arguments that name files which a command reads or writes


def shared(*names: str) -> Decorator:
    """Add these shared options. Those left out are None: pass them on with `given`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for name in reversed(names):
            command = click.option("--" + name.replace("_", "-"), help=MEANINGS[name], **_SHARED[name])(command)
        return command

    return decorate


def choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave, so that the API's own defaults fill the rest."""
    return {name: value for name, value in options.items() if value is not None}


def check_usage(arguments: dict[str, Any], path: Path | None) -> Path | None:
    """Refuse options that cannot go together, and a file for -o that must not be written. Returns its full path."""
    if arguments.get("append") and arguments.get("replace"):
        raise click.UsageError("give --append or --replace, not both")
    inputs = [entry.partition("=")[2] for entry in arguments.get("tables", ())]
    for value in filter(None, map(arguments.get, _INPUTS)):
        inputs += [value] if isinstance(value, str) else value
    try:
        return path and destination(path, arguments["archive"], inputs)
    except KodkodError as error:
        raise click.UsageError(printable(error.message)) from error


def prints_table(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add `--format` and `-o`; the command receives them as one `output`."""

    @click.option(
        "--format",
        "style",
        type=click.Choice(FORMATS, case_sensitive=False),
        help="[default: table, or by FILE's ending]",
    )
    @click.option(
        "-o",
        "--output",
        "path",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Write the table to this file.",
    )
    @functools.wraps(command)
    def wrapper(style: str | None, path: Path | None, **arguments: Any) -> Any:
        return command(output=Output(style, check_usage(arguments, path)), **arguments)

    return wrapper
