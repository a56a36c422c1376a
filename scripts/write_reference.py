"""Rewrite the reference part of the docs on the CLI, the Python API and the schema, from the source."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import kodkod
from kodkod.api.glossary import MEANINGS
from kodkod.api.kinds import result_tables
from kodkod.cli.main import cli
from kodkod.schema.tables import TABLES

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARK = "<!-- The rest is written by scripts/write_reference.py. -->\n"
_COMMON = {"--format", "-o", "-h"}
_TYPES = {"VARCHAR": "text", "BIGINT": "integer"}


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def commands(command: click.Command, context: click.Context) -> Iterator[str]:
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            child = command.get_command(context, name)
            assert child is not None
            yield from commands(child, click.Context(child, context, name))
        return
    arguments = " ".join(command.collect_usage_pieces(context)[1:])
    yield f"\n### {context.command_path}\n\n`{context.command_path} {arguments}`\n\n"
    yield f"{inspect.cleandoc(command.help or '')}\n"
    records = [
        record
        for option in command.params
        if isinstance(option, click.Option) and (record := option.get_help_record(context))
    ]
    if rows := [(flags, text) for flags, text in records if flags.split()[0].rstrip(",") not in _COMMON]:
        yield "\n| Option | |\n|---|---|\n"
        yield from (f"| `{_cell(flags)}` | {_cell(text)} |\n" for flags, text in rows)


def _entry(name: str, target: Any) -> str:
    signature = inspect.signature(target)
    plain = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    signature = signature.replace(parameters=plain, return_annotation=signature.empty)
    text, _, arguments = (inspect.getdoc(target) or "").split("\n\n>>>")[0].partition("\n\nArgs:")
    meanings = re.findall(r"(?ms)^    (\w+): (.*?)(?=^    \w|\Z)", arguments)
    own = "".join(f"\n- `{key}`: {_cell(meaning)}" for key, meaning in meanings if _cell(meaning) != MEANINGS.get(key))
    return f"\n### {name}\n\n`{name}{signature}`\n\n{text}\n" + (own and f"{own}\n")


def functions() -> Iterator[str]:
    archive = kodkod.open("a.duckdb")
    yield "\n### Shared parameters\n\n| Parameter | Means, unless a method says otherwise |\n|---|---|\n"
    yield from (f"| `{name}` | {_cell(meaning)} |\n" for name, meaning in MEANINGS.items())
    for name in ("open", "Function", "Recorder", "compute_features", "FeatureSet"):
        yield _entry(f"kodkod.{name}", getattr(kodkod, name))
    for name in (name for base in kodkod.Archive.__mro__ for name in vars(base)):
        if not name.startswith("_"):
            yield _entry(f"archive.{name}", getattr(archive, name))


def _type(kind: str) -> str:
    name, bracket, rest = kind.partition("[")
    return _TYPES.get(name, name.lower()) + bracket + rest


def tables() -> Iterator[str]:
    for name, table in TABLES.items():
        yield f"\n### {name}\n\n{table.comment}.\n\n| Column | Type | |\n|---|---|---|\n"
        yield from (f"| `{c.name}` | {_type(c.type)} | {_cell(c.comment)} |\n" for c in table.columns)
    yield "\n## Result tables\n\n| View | Holds | Columns |\n|---|---|---|\n"
    for name, result in sorted(result_tables().items()):
        yield f"| `{name}` | {_cell(result.comment)} | {', '.join(column.name for column in result.columns)} |\n"


def pages() -> dict[Path, str]:
    parts = {
        "cli.md": commands(cli, click.Context(cli, info_name="kodkod")),
        "python.md": functions(),
        "schema.md": tables(),
    }
    return {
        DOCS / name: (DOCS / name).read_text().partition(MARK)[0] + MARK + "".join(text) for name, text in parts.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
