"""The `kodkod` command. Each subcommand's module is imported only when it is needed."""

import gc
import logging
import os
import shlex
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click

from .. import __version__
from ..errors import KodkodError
from ..progress import log, printable

# Command: the module that defines it, and the name it has there if that differs.
COMMANDS = {
    "demo": "demo",
    "ingest": "ingest",
    "query": "store",
    "info": "store",
    "check": "store",
    "upgrade": "store",
    "remove": "store",
    "rename": "store",
    "summarize": "performance",
    "table": "performance",
    "sample": "experiments",
    "features": "features",
    "run": "experiments",
    "portfolio": "selectors",
    "selector": "selectors",
    "suite": "suites",
    "compare": "suites",
    "results": "results",
    "reproduce": "main",
    "report": "report",
    "plot": "report",
    "export": "sharing",
    "merge": "sharing",
}
PAPERS = {"sampling-effects": "selectors:reproduce_sampling_effects", "selector": "suites:reproduce_selector"}

# These may run users' code or Nevergrad, which may need pandas.
_RUN_OTHER_CODE = {"demo", "sample", "run", "selector", "reproduce"}


class LazyGroup(click.Group):
    def __init__(self, *args: Any, modules: Mapping[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return None
        module, _, name = self.modules[cmd_name].partition(":")
        return getattr(import_module(f".{module}", __package__), name or cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta.setdefault("kodkod.words", list(args))
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KodkodError as error:
            command = shlex.join(["kodkod", *ctx.meta["kodkod.words"], *error.advice])
            advice = f"\nIf the first reading is right: {command}" if error.advice else ""
            raise click.ClickException(printable(error.message + advice)) from error
        except BrokenPipeError:
            raise
        except (OSError, MemoryError) as error:
            raise click.ClickException(printable(str(error)) or "out of memory") from error


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if not hasattr(record, "is_in_notes"):  # those are printed below their table
            print(printable(record.getMessage()), file=sys.stderr)


class _Without:
    """Hides a module that DuckDB and Arrow import just because it is there: pandas takes a third of `info`'s time."""

    def __init__(self, module: str) -> None:
        self.module = module

    def find_spec(self, name: str, *args: Any) -> None:
        if name == self.module:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


@click.group(cls=LazyGroup, modules=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="kodkod")
def cli() -> None:
    """One DuckDB file for black-box optimisation experiments and their analyses."""
    log.handlers, log.propagate = [_Remarks()], False
    log.setLevel(logging.INFO)


@click.group(cls=LazyGroup, modules=PAPERS)
def reproduce() -> None:
    """Repeat a paper's analyses."""


def main() -> None:
    if not _RUN_OTHER_CODE.intersection(sys.argv[1:2]):
        sys.meta_path.insert(0, _Without("pandas"))
    if sys.argv[1:2] == ["ingest"]:
        sys.meta_path.insert(0, _Without("pyarrow.dataset"))
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the cores that read
    # Imports make many objects and little garbage, and at the end there is no need to look for any.
    gc.set_threshold(100_000)
    try:
        cli(prog_name="kodkod")
    finally:
        gc.freeze()
