"""The command `ingest`."""

import dataclasses
from collections.abc import Callable
from typing import Any

import click

from ..api import Archive
from ..loaders.formats import FORMATS
from ..loaders.options import Options
from .options import archive_argument, given, prints_table, shared
from .output import Output


def _reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for field in reversed(dataclasses.fields(Options)):
        settings = dict(field.metadata)
        if "choices" in settings:
            settings["type"] = click.Choice(settings.pop("choices"), case_sensitive=False)
        flag = settings.pop("flag", "--" + field.name.replace("_", "-"))
        command = click.option(flag, field.name, default=None, **settings)(command)
    return command


@click.command()
@archive_argument
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--from",
    "format",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="The format.  [default: by content]",
)
@_reading_options
@click.option("--cite", metavar="TEXT", help="Whom to credit for these sources; it goes into exports.")
@click.option("--append", is_flag=True, help="Add runs to those that an algorithm has on the same problems.")
@click.option("--replace", is_flag=True, help="Put them in place of those.")
@click.option("--dry-run", is_flag=True, help="Show what would be read and how; write nothing.")
@shared("jobs")
@prints_table
def ingest(archive: Archive, sources: tuple[str, ...], output: Output, **options: Any) -> None:
    """Load files, folders, packed files or coco:NAME data sets.

    Each source lands whole or not at all; one that is refused does not stop the others.
    """
    output.landed(lambda: archive.ingest(*sources, **given(options)))
