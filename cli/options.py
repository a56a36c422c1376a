"""Arguments and options that mean the same in every command."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from .. import open as open_archive
from .output import FORMATS, Output

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

archive_argument = click.argument(
    "archive", type=click.Path(dir_okay=False), callback=lambda _, __, path: open_archive(path)
)

_SHARED: dict[str, dict[str, Any]] = {
    "suite": {"metavar": "S", "help": "Benchmark suite, or several with commas."},
    "algorithms": {"metavar": "A,B", "help": "Algorithms, or a stored portfolio."},
    "functions": {"metavar": "1-24", "help": "Function numbers."},
    "dimensions": {"metavar": "2,5", "help": "Dimensions."},
    "instances": {"metavar": "1-15", "help": "Instance numbers."},
    "target": {"type": float, "help": "The error to reach.  [default: 1e-8]"},
    "budget": {"metavar": "N|Nd", "help": "Evaluations, or evaluations per dimension as in 100d."},
    "seed": {"type": click.IntRange(0, 2**32 - 1), "help": "Seed of the random numbers."},
    "name": {"help": "Name to store the result under; using it again adds a version."},
    "jobs": {"type": int, "help": "Worker processes.  [default: all cores, once the work proves long]"},
    "scheduler": {"metavar": "ADDRESS", "help": "Work on this Dask cluster."},
}
PROBLEM_FILTERS = ("suite", "functions", "dimensions", "instances")


def shared(*names: str) -> Decorator:
    """Add these shared options. Those left out are None: pass them on with `given`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for name in reversed(names):
            command = click.option(f"--{name}", **_SHARED[name])(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave, so that the API's own defaults fill the rest."""
    return {name: value for name, value in options.items() if value is not None}


def refuse_overwriting(archive: Any, path: str | Path | None) -> None:
    if path and os.path.exists(path) and archive.path.exists() and archive.path.samefile(path):
        raise click.UsageError(f"-o {path} would overwrite the archive")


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
        refuse_overwriting(arguments["archive"], path)
        return command(output=Output(style, path), **arguments)

    return wrapper
