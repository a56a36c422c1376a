"""`kodkod demo`: the whole product, as commands that a user can repeat, on logs that ship with it."""

import contextlib
import shlex
import shutil
from itertools import count
from pathlib import Path

import click

from ..files import new_path

LOGS = Path(__file__).with_name("demo_logs.tar.xz")

# What each step shows, and its command.
STEPS = [
    (
        "Load COCO logs of five optimisers on BBOB",
        "ingest demo.duckdb logs.tar.xz",
    ),
    (
        "Ask in SQL: expected running time on Rosenbrock in 5 dimensions",
        'query demo.duckdb "SELECT algorithm, runs, successes, ert FROM ert'
        ' WHERE function = 8 AND dimension = 5 AND target = 1e-8 ORDER BY ert"',
    ),
    ("Summarise each algorithm", "summarize demo.duckdb --target 1e-8"),
    ("Sample the same instances", "sample demo.duckdb --suite bbob --dimensions 2,3,5 --instances 1-5 --size 50d"),
    ("Compute their landscape features", "features demo.duckdb --set core-unit"),
    ("Validate a selector on problems that it has not seen", "selector validate demo.duckdb --target 1e-3"),
    (
        "Bootstrap a selector that uses features, to see how much the sample's luck matters",
        "selector bootstrap demo.duckdb --target 1e-3 --model regression --folds 6 --resamples 100",
    ),
    ("Choose a suite of 15 diverse instances", "suite demo.duckdb --method clusters --size 15 --dimensions 5"),
    ("Compare the algorithms on it", "compare demo.duckdb --selection suite --ranking mean"),
    ("Every analysis is stored, with its version", "results list demo.duckdb"),
    ("Put it all in one page", "report demo.duckdb -o report.html"),
]


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.pass_context
def demo(context: click.Context, folder: Path | None) -> None:
    """Tour kodkod on bundled data, in DIR or a new folder kodkod-demo. It needs no network."""
    names = (Path("kodkod-demo" + f"-{n}" * (n > 1)) for n in count(1))
    folder = folder or next(name for name in names if not name.exists())
    for name in ("demo.duckdb", "report.html", "logs.tar.xz"):
        new_path(folder / name)
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(LOGS, folder / "logs.tar.xz")
    with contextlib.chdir(folder):
        for purpose, command in STEPS:
            click.secho(f"\n# {purpose}", dim=True)
            click.secho(f"$ kodkod {command}", bold=True)
            context.find_root().command.main(shlex.split(command), "kodkod", standalone_mode=False)
    click.echo(f"\nOpen {folder / 'report.html'} in a browser, or go on with {folder / 'demo.duckdb'}.")
