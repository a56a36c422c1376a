"""`kodkod demo`: the whole product, as commands that a user can repeat, on logs that ship with it."""

import contextlib
import shlex
import shutil
from itertools import count
from pathlib import Path

import click

from ..files import new_path

LOGS = Path(__file__).with_name("demo_logs.tar.xz")

# What each step shows, and its commands.
STEPS = {
    "Load COCO logs of five optimisers on BBOB": ["ingest demo.duckdb logs.tar.xz"],
    "Ask in SQL: expected running time on Rosenbrock in 5 dimensions": [
        'query demo.duckdb "SELECT algorithm, runs, successes, ert FROM ert'
        ' WHERE function = 8 AND dimension = 5 AND target = 1e-8 ORDER BY ert"'
    ],
    "Who solves most, who is ahead, and how surely?": [
        "summarize demo.duckdb --target 1e-8",
        "compare demo.duckdb --ranking ert --target 1e-5 --dimensions 5",
    ],
    "A table for a paper, with its tests; -o errors.tex would typeset it": [
        "table demo.duckdb errors --dimensions 5 --functions 1,8,10,15,21 --budget 500d --against CMA-ES"
    ],
    "Choose 15 diverse instances by their landscape features": [
        "sample demo.duckdb --suite bbob --dimensions 2,3,5 --instances 1-5 --size 50d",
        "features demo.duckdb --set core-unit",
        "suite demo.duckdb --size 15 --dimensions 5",
    ],
    "Or six functions that predict the result on all 24; then place a new algorithm by them, in a copy": [
        "suite demo.duckdb --method predictive --dimensions 5 --size 6 --name six",
        "export demo.duckdb mine.duckdb",
        "run mine.duckdb --selection six --algorithms scipy:SLSQP --budget 2000d --instances 1-3",
        "compare mine.duckdb --selection six",
    ],
    "Is a selector worth using, on functions that it has not seen?": [
        "selector validate demo.duckdb --target 1e-3 --folds 8"
    ],
    "Train one on SciPy's four optimisers, and minimise a function with it": [
        "selector train demo.duckdb --target 1e-3 --algorithms BFGS,DE,Nelder-Mead,Powell",
        "selector minimize demo.duckdb --function scipy.optimize:rosen --bounds=-2:2 --dimensions 4 --members"
        " BFGS=scipy:BFGS,DE=scipy:differential_evolution,Nelder-Mead=scipy:Nelder-Mead,Powell=scipy:Powell",
    ],
    "Put it all in one page": ["report demo.duckdb -o report.html"],
}


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.pass_context
def demo(context: click.Context, folder: Path | None) -> None:
    """Tour kodkod on bundled data, in DIR or a new folder kodkod-demo. It needs no network."""
    names = (Path("kodkod-demo" + f"-{n}" * (n > 1)) for n in count(1))
    folder = folder or next(name for name in names if not name.exists())
    for name in ("demo.duckdb", "mine.duckdb", "report.html", "logs.tar.xz"):
        new_path(folder / name)
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(LOGS, folder / "logs.tar.xz")
    with contextlib.chdir(folder):
        for purpose, commands in STEPS.items():
            click.secho(f"\n# {purpose}", dim=True)
            for command in commands:
                click.secho(f"$ kodkod {command}", bold=True)
                context.find_root().command.main(shlex.split(command), "kodkod", standalone_mode=False)
    click.echo(f"\nOpen {folder / 'report.html'} in a browser, or go on with {folder / 'demo.duckdb'}.")
