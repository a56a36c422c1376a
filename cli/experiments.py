"""The commands `sample` and `run`."""

import ast
import functools
from collections.abc import Callable
from typing import Any

import click

from ..api import Archive
from .options import PROBLEM_FILTERS, archive_argument, given, prints_table, shared
from .output import Output

# Option: the argument of `Function` that it fills, and its settings.
_DESCRIBING: dict[str, tuple[str, dict[str, Any]]] = {
    "bounds": ("bounds", {"metavar": "LOW:HIGH", "help": "Its bounds: one pair for all variables, or 0:1,-2:2."}),
    "direction": ("direction", {"type": click.Choice(["min", "max"]), "help": "Its direction.  [default: min]"}),
    "optimum": ("optimum", {"type": float, "help": "Its best possible value, if known."}),
    "function-name": ("name", {"metavar": "NAME", "help": "Its name in the archive.  [default: its own]"}),
}


def own_function(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add `--function MODULE:NAME` and what describes it; the command receives `function`, a Function or None."""

    @functools.wraps(command)
    def wrapper(function: str | None, **arguments: Any) -> Any:
        settings = given({field: arguments.pop(f"own_{field}") for field, _ in _DESCRIBING.values()})
        if function is None:
            if settings:
                raise click.UsageError(f"--{', --'.join(_DESCRIBING)} describe your own --function MODULE:NAME")
            return command(function=None, **arguments)
        from ..experiments.problems import load_function

        return command(function=load_function(function, **settings), **arguments)

    for flag, (field, settings) in reversed(_DESCRIBING.items()):
        wrapper = click.option(f"--{flag}", f"own_{field}", **settings)(wrapper)
    return click.option("--function", metavar="MODULE:NAME", help="Your own function, from the working folder.")(
        wrapper
    )


def _settings(context: click.Context, option: click.Parameter, entries: tuple[str, ...]) -> dict[str, Any]:
    """A value is a number, a list or True as Python writes them, and else text."""
    settings = {}
    for name, equals, text in (entry.partition("=") for entry in entries):
        if not equals or not name:
            raise click.BadParameter("give NAME=VALUE, such as popsize=20")
        try:
            settings[name] = ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
        except (ValueError, SyntaxError):
            settings[name] = text
    return settings


@click.command()
@archive_argument
@shared(*PROBLEM_FILTERS)
@own_function
@click.option("--size", metavar="N|Nd", help="Points, or points per dimension; several with commas.  [default: 100d]")
@click.option("--repeats", type=click.IntRange(1), help="Independent designs of each size.  [default: 1]")
@click.option(
    "--design",
    type=click.Choice(["lhs", "improved-lhs", "sobol", "uniform"], case_sensitive=False),
    help="How to draw the points.  [default: lhs]",
)
@click.option("--replace", is_flag=True, help="If your function has changed, delete all that rests on the old one.")
@shared("same_code", "seed", "jobs", "scheduler")
@prints_table
def sample(archive: Archive, output: Output, **options: Any) -> None:
    """Evaluate problems on sample designs.

    The suites are bbob, bbob-boxed, mabbob, cec2013, cec2014, cec2015, cec2017, cec2019 and cec2022. Only what the
    archive lacks is computed.
    """
    output.table(archive.sample(**given(options)))


@click.command()
@archive_argument
@shared(*PROBLEM_FILTERS)
@own_function
@click.option("--selection", metavar="NAME", help="Run on the instances of a stored suite.")
@click.option(
    "--algorithms",
    metavar="A,B",
    required=True,
    help="Nevergrad's names, scipy:METHOD, minion:METHOD, MODULE:NAME or a stored selector.",
)
@click.option(
    "--setting",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_settings,
    help="A keyword argument for the optimisers; repeat for more.",
)
@shared("members", "budget")
@click.option("--target", type=float, help="Stop a run at this error.  [default: 1e-8]")
@click.option("--runs", type=click.IntRange(1), help="Runs on each instance.  [default: 1]")
@click.option("--protocol", is_flag=True, help="Take the suite's official budget and number of runs.")
@click.option("--part", metavar="K/N", help="Make only the Kth of N parts of the runs, as one job of an array.")
@shared("append", "replace", "same_code", "seed", "jobs", "scheduler")
@prints_table
def run(archive: Archive, output: Output, **options: Any) -> None:
    """Run optimisers, recording every improvement.

    NAME=ALGORITHM stores an algorithm under another name. The budget defaults to 1000d. Only runs not yet
    finished are made.
    """
    output.table(archive.run(**given(options)))
