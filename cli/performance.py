"""The command `summarize`."""

from typing import Any

import click

from ..api import Archive
from .options import FILTERS, MEASURE, archive_argument, given, prints_table, shared
from .output import Output


@click.command()
@archive_argument
@shared(*MEASURE, *FILTERS, "name")
@prints_table
def summarize(archive: Archive, output: Output, **options: Any) -> None:
    """One row per algorithm, over the problems that they all have."""
    output.result(archive.summarize(**given(options)))
