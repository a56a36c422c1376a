"""Commands on the archive itself: query, info, check, upgrade, remove and rename."""

import sys

import click

from ..api import Archive
from ..errors import KodkodError
from ..progress import log
from .options import archive_argument, prints_table
from .output import Output


@click.command()
@archive_argument
@click.argument("sql")
@click.option("--table", "tables", multiple=True, metavar="NAME=FILE", help="Join your own CSV or Parquet file.")
@prints_table
def query(archive: Archive, sql: str, tables: tuple[str, ...], output: Output) -> None:
    """Run read-only SQL; give - to read it from standard input."""
    files = {name: path for name, _, path in (entry.partition("=") for entry in tables)}
    if len(files) != len(tables) or not all([*files, *files.values()]):
        raise click.UsageError("--table takes NAME=FILE, each name once")
    with archive.relation(sys.stdin.read() if sql == "-" else sql, tables=files) as rows:
        output.relation(rows)


@click.command()
@archive_argument
@prints_table
def info(archive: Archive, output: Output) -> None:
    """Show what the archive holds."""
    output.table(archive.info())


@click.command()
@archive_argument
@prints_table
def check(archive: Archive, output: Output) -> None:
    """Verify the schema, the references and the stored ERT."""
    faults = archive.check()
    if len(faults) or output != Output():
        output.table(faults)
    if len(faults):
        raise KodkodError(f"{archive.path.name} fails {len(faults)} of its checks")
    if archive.query("SELECT 1 FROM sources UNION ALL SELECT 1 FROM analyses LIMIT 1"):
        log.info("%s is sound.", archive.path.name)
    else:
        log.warning("%s is empty. If it was moved after a crash, its .wal file must come with it.", archive.path.name)


@click.command()
@archive_argument
def upgrade(archive: Archive) -> None:
    """Bring the archive to this release's format, and renew its views and macros."""
    old, new = archive.upgrade()
    if old == new:  # a migration speaks for itself
        log.info("%s already has format %s.", archive.path.name, new)


@click.command()
@archive_argument
@click.argument("source")
def remove(archive: Archive, source: str) -> None:
    """Delete a source, by name or id, with all that it brought."""
    log.info("Removed %s.", archive.remove(source))


@click.command()
@archive_argument
@click.argument("old")
@click.argument("new")
def rename(archive: Archive, old: str, new: str) -> None:
    """Rename an algorithm, or join it to another."""
    archive.rename(old, new)
    log.info("%s is now %s.", old, new)
