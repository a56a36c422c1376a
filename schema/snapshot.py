"""The current format as plain SQL, generated from the migrations.

Importing Alembic and SQLAlchemy takes longer than most commands do, so only `upgrade` loads them.
"""

import re
from functools import cache
from pathlib import Path

PATH = Path(__file__).with_name("snapshot.sql")


@cache
def script() -> str:
    return PATH.read_text(encoding="utf-8")


@cache
def revisions() -> list[str]:
    """Every format version that this release knows, oldest first."""
    return re.findall(r"(?m)^-- Running upgrade .*-> (\w+)$", script())


@cache
def table_names() -> list[str]:
    return [name for name in re.findall(r"(?m)^CREATE TABLE (\w+)", script()) if name != "alembic_version"]


def result_tables() -> list[str]:
    return [name for name in table_names() if name.startswith("result_")]
