"""The command `summarize`."""

from typing import Any

import click

from ..api import Archive
from .options import PROBLEM_FILTERS, archive_argument, given, prints_table, shared
from .output import Output


@click.command()
@archive_argument
@shared("target", "budget", "algorithms", *PROBLEM_FILTERS, "name")
@prints_table
def summarize(archive: Archive, output: Output, **options: Any) -> None:
    """One row per algorithm, at a target or after a budget."""
    output.result(archive.summarize(**given(options)))
