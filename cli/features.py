"""The command `features`."""

from typing import Any

import click

from ..api import Archive
from .options import PROBLEM_FILTERS, archive_argument, given, prints_table, shared
from .output import Output


@click.command()
@archive_argument
@click.option(
    "--set",
    "feature_set",
    metavar="NAME",
    help="core (9 features), flacco (64), their unit-free forms core-unit and flacco-unit, or several with commas."
    "  [default: the set computed before, else core]",
)
@shared(*PROBLEM_FILTERS, "selection", "jobs", "scheduler")
@prints_table
def features(archive: Archive, output: Output, **options: Any) -> None:
    """Compute the landscape features that the samples lack.

    The values go in the table `features`. An interrupted command resumes where it stopped.
    """
    output.table(archive.features(**given(options)))
