"""The commands `portfolio`, `selector` and `reproduce sampling-effects`."""

from collections.abc import Callable
from typing import Any

import click

from ..api import Archive
from ..errors import KodkodError
from ..progress import log
from .experiments import own_function
from .options import FILTERS, MEASURE, Decorator, archive_argument, given, prints_table, shared
from .output import Output

MODELS = ("schedule", "relay", "by-dimension", "regression", "pairwise-forest", "auto")
_DEFAULT_MODEL = "schedule for ERT, relay for a budget, else by-dimension"
METHODS = click.Choice(["icarus", "greedy", "exact"], case_sensitive=False)

_trees = click.option("--trees", type=int, help="Trees per forest.  [default: 100]")


def _all_of(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _model_options(default: str, default_set: str = "the only one stored") -> Decorator:
    return _all_of(
        click.option("--model", type=click.Choice(MODELS, case_sensitive=False), help=f"[default: {default}]"),
        shared(*MEASURE, *FILTERS),
        click.option("--set", "feature_set", metavar="NAME", help=f"Feature set.  [default: {default_set}]"),
        click.option(
            "--size", "--sample-size", "size", metavar="N|Nd", help="Sample size.  [default: the only one stored]"
        ),
        shared("design"),
        click.option("--portfolio", type=METHODS, help="Narrow the algorithms first, on the training data."),
        click.option("--portfolio-size", type=int, metavar="K", help="How many algorithms greedy or exact keeps."),
        shared("penalty"),
        _trees,
        click.option(
            "--resume/--no-resume", default=None, help="Whether a schedule may pause runs.  [default: resume]"
        ),
        shared("seed", "name"),
    )


_protocol_options = _all_of(
    click.option(
        "--split",
        type=click.Choice(["problem", "instance", "suite"], case_sensitive=False),
        help="Hold out each function, each instance number, or each suite.  [default: problem]",
    ),
    click.option("--folds", type=int, help="Hold them out in this many groups.  [default: one each; 10 past 50]"),
    click.option("--repeats", type=int, help="Validations, each with its own seeds.  [default: 1]"),
    shared("jobs", "scheduler"),
)


@click.command()
@archive_argument
@click.option("--method", type=METHODS, help="[default: icarus, or greedy with --size]")
@click.option("--size", type=int, metavar="K", help="How many algorithms greedy or exact chooses.")
@click.option("--ballot", type=int, help="icarus: how many algorithms each problem ranks.  [default: all]")
@click.option("--factor", type=float, help="icarus: good means within this factor of the best ERT.  [default: solved]")
@shared("penalty", *MEASURE, *FILTERS, "name")
@prints_table
def portfolio(archive: Archive, output: Output, **options: Any) -> None:
    """Choose a few algorithms that complement each other.

    The result's name can then be given to --algorithms.
    """
    output.result(archive.portfolio(**given(options)))


@click.group()
def selector() -> None:
    """Validate, train, ask and run algorithm selectors."""


@selector.command()
@archive_argument
@_model_options(_DEFAULT_MODEL)
@_protocol_options
@click.option("--selector", metavar="NAME", help="Score this stored selector instead, on problems new to it.")
@prints_table
def validate(archive: Archive, output: Output, **options: Any) -> None:
    """Cross-validate a selector beside its baselines."""
    output.result(archive.validate_selector(**given(options)))


@selector.command()
@archive_argument
@click.option("--resamples", type=int, help="Resamples of each sample.  [default: 2000]")
@_model_options("pairwise-forest")
@_protocol_options
@prints_table
def bootstrap(archive: Archive, output: Output, **options: Any) -> None:
    """Measure how much a selector owes to the luck of its functions and samples."""
    output.result(archive.bootstrap_selector(**given(options)))


@selector.command()
@archive_argument
@_model_options(_DEFAULT_MODEL, "core-unit")
@prints_table
def train(archive: Archive, output: Output, **options: Any) -> None:
    """Fit a selector to all the data, and store it."""
    output.result(archive.train_selector(**given(options)))


@selector.command()
@archive_argument
@click.argument("sample", required=False, type=click.Path(dir_okay=False))
@own_function
@click.option("--features", metavar="PROBLEM", help="Take the features that the archive has for this problem.")
@shared("dimensions")
@click.option("--maximise", is_flag=True, help="Larger y is better in SAMPLE.")
@click.option("--selector", metavar="NAME", help="The trained selector.  [default: the only one]")
@click.option("--size", metavar="N|Nd", help="Points at which to evaluate --function.  [default: as in training]")
@click.option("--resamples", type=int, help="Resamples that the answer is put to.  [default: 200]")
@shared("seed", "name")
@prints_table
def recommend(archive: Archive, output: Output, maximise: bool, **options: Any) -> None:
    """Say what to run on your function.

    SAMPLE is a table with the columns x1, x2, ... and y. A schedule or relay needs only --dimensions.
    """
    if maximise and options["sample"] is None:
        raise click.UsageError("--maximise describes a SAMPLE file; with --function, use --direction max")
    answer = archive.recommend(direction="max" if maximise else "min", **given(options))
    output.table(answer.table)
    for note in answer.notes:
        log.info("%s", note)
    log.info("%s", f"Stored as {answer.label}." if answer.label else "Not stored, as the archive is read-only.")


@selector.command()
@archive_argument
@own_function
@click.option("--selector", metavar="NAME", help="The trained selector.  [default: the only one]")
@click.option("--budget", metavar="N|Nd", help="[default: the one it was trained for, or 1000d]")
@click.option("--target", type=float, help="Stop at this error, given --optimum.  [default: the selector's]")
@shared("dimensions", "members", "seed")
@prints_table
def minimize(archive: Archive, output: Output, **options: Any) -> None:
    """Run a selector's answer on your function, and print the best point."""
    if options["function"] is None:
        raise click.UsageError("give your --function MODULE:NAME, with its --bounds")
    try:
        found = archive.minimize(**given(options))
    except BaseException as error:
        best = getattr(error, "best_so_far", None)
        if best is not None and best.x is not None:
            _print_point(output, best)
        if best is None or isinstance(error, KodkodError | KeyboardInterrupt):
            raise
        raise KodkodError(best.message) from error
    _print_point(output, found)
    log.info("%s", found.message)


def _print_point(output: Output, found: Any) -> None:
    import pyarrow as pa

    point = {f"x{number}": value for number, value in enumerate(found.x.tolist(), 1)}
    output.table(pa.Table.from_pylist([{"value": found.fun, "evaluations": found.nfev, **point}]))


@click.command("sampling-effects")
@archive_argument
@click.option("--full", is_flag=True, help="The paper's protocol: five sizes, 30 repeats, 2,000 resamples.")
@click.option("--size", metavar="100d,178d", help="Sample sizes.  [default: 100d]")
@click.option("--repeats", type=int, help="Models per fold.  [default: 1]")
@click.option("--resamples", type=int, help="Bootstrap resamples; 0 leaves out Table 5.  [default: 100]")
@_trees
@click.option(
    "--table",
    type=click.Choice(["table3", "table4", "table5", "figure5", "figure6"]),
    default="table3",
    show_default=True,
    help="Which to print; all are stored.",
)
@shared("functions", "dimensions", "instances", "seed", "name", "jobs", "scheduler")
@prints_table
def reproduce_sampling_effects(archive: Archive, output: Output, table: str, **options: Any) -> None:
    """Repeat "Sampling Effects on Algorithm Selection", beside its figures.

    The archive must hold the runs of its six algorithms; samples and features are added as needed.
    """
    if table == "table5" and options["resamples"] == 0:
        raise click.UsageError("Table 5 needs at least one of --resamples")
    output.result(archive.reproduce_sampling_effects(**given(options)), f"sampling_effects_{table}")
