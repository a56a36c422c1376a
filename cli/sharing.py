"""The commands `export` and `merge`."""

from collections.abc import Callable
from typing import Any

import click

from ..api import Archive
from .options import FILTERS, MEASURE, archive_argument, given, prints_table, shared
from .output import Output

_OWN_OPTIONS = {
    "": ("title", "authors", "licence", "cite"),
    "aslib": (*MEASURE, "feature_set", "sample_size", "design"),
    "coco": (),
    "cec": ("year",),
}


@click.command()
@archive_argument
@click.argument("out", type=click.Path())
@shared(*FILTERS)
@click.option("--title", help="The title of the export.")
@click.option("--author", "authors", multiple=True, help="One of its authors; repeat for more.")
@click.option("--licence", "--license", "licence", help="Its licence, such as CC-BY-4.0.")
@click.option("--cite", multiple=True, metavar="TEXT", help="A work to credit; repeat for more.")
@click.option("--coco", is_flag=True, help="Write runs as COCO's logger does.")
@click.option("--cec", is_flag=True, help="Write runs as entries to a CEC competition.")
@click.option("--year", metavar="YEAR", help="The competition, if it is not the suite's own: 2024 for cec2017.")
@click.option("--aslib", is_flag=True, help="Write an ASlib scenario: features, and losses by a measure.")
@shared(*MEASURE)
@click.option("--set", "feature_set", metavar="NAME", help="The feature set of an ASlib scenario.")
@click.option("--sample-size", metavar="N|Nd", help="The sample size of an ASlib scenario.")
@click.option("--design", help="The sample design of an ASlib scenario.")
@prints_table
def export(archive: Archive, out: str, output: Output, **options: Any) -> None:
    """Write all or part to a new DuckDB file (OUT ends in .duckdb) or Parquet folder, or in another format."""
    chosen = [form for form in ("aslib", "coco", "cec") if options.pop(form)]
    if len(chosen) > 1:
        raise click.UsageError("give one of --aslib, --coco and --cec")
    form, options = "".join(chosen), {name: value for name, value in given(options).items() if value != ()}
    for parameter in click.get_current_context().command.params:
        if parameter.name in options.keys() - {*FILTERS, *_OWN_OPTIONS[form]}:
            raise click.UsageError(f"{parameter.opts[0]} does not apply {f'to --{form}' if form else 'to an archive'}")
    write: dict[str, Callable[..., Any]]
    write = {"": archive.export, "aslib": archive.export_aslib, "coco": archive.export_coco, "cec": archive.export_cec}
    output.table(write[form](out, **options))


@click.command()
@archive_argument
@click.argument("others", metavar="OTHER...", nargs=-1, required=True)
@click.option("--append", is_flag=True, help="Pool runs of one algorithm and problem from different sources.")
@shared("same_code")
@prints_table
def merge(archive: Archive, others: tuple[str, ...], append: bool, same_code: bool, output: Output) -> None:
    """Add other archives: DuckDB files or exported folders, by path or URL, or folders of DuckDB files."""
    output.landed(lambda: archive.merge(*others, append=append, same_code=same_code))
