"""The commands `summarize` and `table`."""

from typing import Any

import click

from ..api import Archive
from ..api.tables import TABLE_KINDS
from .options import FILTERS, MEASURE, archive_argument, choice, given, prints_table, shared
from .output import Output


@click.command()
@archive_argument
@shared(*MEASURE, *FILTERS, "name")
@prints_table
def summarize(archive: Archive, output: Output, **options: Any) -> None:
    """One row per algorithm, over the problems that they all have."""
    output.result(archive.summarize(**given(options)))


@click.command()
@archive_argument
@click.argument("kind", type=choice(*TABLE_KINDS), metavar="KIND")
@click.option(
    "--against",
    metavar="ALGORITHM",
    help="errors: test the others against it. ert: the reference; also A,B for the best of these, best, or best2009.",
)
@shared(*MEASURE, "targets")
@click.option("--statistics", metavar="LIST", help="errors: of best, worst, median and mean.  [default: mean]")
@click.option(
    "--correction",
    type=choice("functions", "algorithms", "all", "none"),
    help="errors: what Holm's correction runs over.  [default: functions]",
)
@click.option("--alpha", type=float, help="Significance level.  [default: 0.05]")
@click.option("--bounds", metavar="LOW:HIGH", help="anytime: the range of errors or raw values.  [default: 1e-8:1e2]")
@click.option("--xscale", type=choice("linear", "log"), help="anytime: of evaluations.  [default: linear]")
@click.option("--rules", metavar="YEAR", help="score: cec2017, cec2021, cec2022 or cec2024.  [default: by the data]")
@shared(*FILTERS, "seed", "name")
@click.option("--show", type=choice("totals", "problems"), help="Print the totals, or a score's problems.")
@prints_table
def table(archive: Archive, kind: str, output: Output, show: str | None, **options: Any) -> None:
    """A table for a paper: errors, ert, anytime or score.

    errors has statistics and rank-sum tests on each function, ert is COCO's table, anytime the area over the
    convergence curve, and score a CEC competition's ranking. The formats table, markdown and latex are laid out for
    people; the others give tidy rows.
    """
    output.result(archive.table(kind, **given(options)), show and f"table_{kind}_{show}")
