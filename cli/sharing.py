"""The commands `export` and `merge`."""

from typing import Any

import click

from ..api import Archive
from .options import FILTERS, MEASURE, archive_argument, given, prints_table, shared
from .output import Output

_DESCRIPTION = {"title", "authors", "licence", "cite"}
_ASLIB = {*MEASURE, "feature_set", "sample_size", "design"}


@click.command()
@archive_argument
@click.argument("out", type=click.Path())
@shared(*FILTERS)
@click.option("--title", help="The title of the export.")
@click.option("--author", "authors", multiple=True, help="One of its authors; repeat for more.")
@click.option("--licence", "--license", "licence", help="Its licence, such as CC-BY-4.0.")
@click.option("--cite", multiple=True, metavar="TEXT", help="A work to credit; repeat for more.")
@click.option("--aslib", is_flag=True, help="Write an ASlib scenario: features, and losses by a measure.")
@shared(*MEASURE)
@click.option("--set", "feature_set", metavar="NAME", help="The feature set of an ASlib scenario.")
@click.option("--sample-size", metavar="N|Nd", help="The sample size of an ASlib scenario.")
@click.option("--design", help="The sample design of an ASlib scenario.")
@prints_table
def export(archive: Archive, out: str, aslib: bool, output: Output, **options: Any) -> None:
    """Write all or part to a new DuckDB file (OUT ends in .duckdb) or Parquet folder."""
    options = {name: value for name, value in given(options).items() if value != ()}
    if options.keys() & (_DESCRIPTION if aslib else _ASLIB):
        raise click.UsageError(
            "--aslib takes the options on measures and features, and no title, author, licence or citation"
        )
    output.table((archive.export_aslib if aslib else archive.export)(out, **options))


@click.command()
@archive_argument
@click.argument("others", metavar="OTHER...", nargs=-1, required=True)
@click.option("--append", is_flag=True, help="Pool runs of one algorithm and problem from different sources.")
@shared("same_code")
@prints_table
def merge(archive: Archive, others: tuple[str, ...], append: bool, same_code: bool, output: Output) -> None:
    """Add other archives: DuckDB files or exported folders, by path or URL, or folders of DuckDB files."""
    output.landed(lambda: archive.merge(*others, append=append, same_code=same_code))
