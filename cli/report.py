"""The commands `report` and `plot`."""

from pathlib import Path
from typing import Any

import click

from ..api import Archive
from ..progress import log
from ..report.figures import KINDS
from .options import FILTERS, MEASURE, archive_argument, check_usage, choice, given, shared

_FILE = click.Path(dir_okay=False, path_type=Path)
_KINDS = "\b\nKinds:\n" + "\n".join(f"  {name:<12} {kind.title}" for name, kind in KINDS.items())
_filters = shared(*MEASURE, *FILTERS, "seed")


@click.command()
@archive_argument
@click.option("-o", "--output", "path", type=_FILE, default="report.html", show_default=True, help="The file to write.")
@click.option("--title", help="[default: the archive's title, or its name]")
@_filters
@shared("jobs")
def report(archive: Archive, path: Path, **options: Any) -> None:
    """Write one self-contained HTML file of plots and results."""
    check_usage({"archive": archive}, path)
    log.info("Wrote %s.", archive.report(path, **given(options)))


@click.command(epilog=_KINDS)
@archive_argument
@click.argument("kind", type=click.Choice(list(KINDS), case_sensitive=False), metavar="KIND")
@click.option("-o", "--output", "path", type=_FILE, required=True, help="A file ending in .pdf, .svg or .png.")
@click.option("--result", metavar="NAME", help="The stored result to show, if several fit the kind.")
@click.option(
    "--against",
    metavar="ALGORITHM",
    help="ecdf, ert, targets: the reference, as for `table`. attainment: show differences from it.",
)
@shared("targets")
@click.option("--by", type=choice("group", "function"), help="ecdf, attainment: a panel for each.")
@click.option("--xscale", type=choice("log", "linear"), help="convergence, attainment.  [default: log]")
@click.option("--yscale", type=choice("log", "linear"), help="convergence, attainment, box.  [default: by the data]")
@_filters
def plot(archive: Archive, kind: str, path: Path, **options: Any) -> None:
    """Save one plot as PDF, SVG or PNG."""
    check_usage({"archive": archive}, path)
    archive.plot(kind, path, **given(options))
    log.info("Wrote %s.", path)
