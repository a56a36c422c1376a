"""The commands under `results`."""

from typing import Any

import click

from ..api import Archive
from ..errors import KodkodError
from ..progress import listing, log
from .options import archive_argument, given, prints_table, shared
from .output import Output

table_option = click.option("--table", help="Another of the result's tables than its main one.")


def _brief(value: Any) -> str:
    return listing(value) if isinstance(value, list) else str(value)


@click.group()
def results() -> None:
    """List, show, compare, replay and drop stored analyses.

    A RESULT is a name (its latest version), name@version, or the start of an id.
    """


@results.command("list")
@archive_argument
@prints_table
def list_results(archive: Archive, output: Output) -> None:
    """Every version of every analysis, and whether its inputs have changed since."""
    output.table(archive.results())


@results.command()
@archive_argument
@click.argument("result", required=False)
@table_option
@prints_table
def show(archive: Archive, result: str | None, table: str | None, output: Output) -> None:
    """A stored result, and how it was made."""
    found = archive.result(result)
    output.result(found, table)
    analysis = found.analysis
    for name, value in given(analysis.parameters | {"seed": analysis.seed}).items():
        log.info("  %s: %s", name, _brief(value)[:200])
    versions = ", ".join(f"{name} {version}" for name, version in analysis.library_versions.items())
    log.info("  made on %s with %s", f"{analysis.created_at:%Y-%m-%d %H:%M} UTC", versions)
    if found.stale:
        log.info("It is stale: its inputs have changed since.")


@results.command()
@archive_argument
@click.argument("result", required=False)
@click.argument("other", required=False)
@table_option
@prints_table
def diff(archive: Archive, result: str | None, other: str | None, table: str | None, output: Output) -> None:
    """The rows that differ between two results, or between one and its previous version."""
    output.table(archive.diff(result, other, table=table))


@results.command()
@archive_argument
@click.argument("names", metavar="[RESULT]...", nargs=-1)
@shared("jobs", "scheduler")
@prints_table
def replay(archive: Archive, names: tuple[str, ...], output: Output, **options: Any) -> None:
    """Recompute results (all by default) and say whether they come out the same."""
    verdicts = archive.replay(*names, **given(options))
    output.table(verdicts)
    if differing := verdicts["same"].to_pylist().count(False):
        raise KodkodError(f"{differing} of {len(verdicts)} results did not replay")


@results.command()
@archive_argument
@click.argument("result")
@click.option("--all", "all_versions", is_flag=True, help="Drop every version under the name.")
def drop(archive: Archive, result: str, all_versions: bool) -> None:
    """Delete a stored result."""
    log.info("Dropped %s.", ", ".join(archive.drop(result, all_versions=all_versions)))
