"""Which sources the archive has already, and which clash with what it has."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from ..errors import KodkodError, distrusting
from ..progress import listing
from ..schema.records import CONSTANTS, Source
from ..schema.sql import one_of
from .connection import Connection, registered
from .edits import HELD

Overlap = Literal["refuse", "append", "replace"]
Key = tuple[Any, ...]


class Fact(NamedTuple):
    """Rows of two sources clash if they agree in the `keys`, of which the first is their owner's name."""

    table: str
    keys: list[str]
    noun: str
    ways: str


_RENAME = "--algorithm NAME to store them under another name"
CLASHING = (
    Fact(
        "runs",
        ["algorithm", "problem"],
        "runs",
        "--algorithm NAME if these are another algorithm's, --append if they are a further batch",
    ),
    Fact("imported_ert", ["algorithm", "problem", "target"], "ERT figures", _RENAME),
    Fact("scores", ["algorithm", "problem", "instance", "score"], "scores", "--score NAME to keep both"),
    Fact("features", ["feature_set", "problem", "instance"], "features", "--set NAME to keep both"),
)


def overlap_rule(append: bool, replace: bool) -> Overlap:
    if append and replace:
        raise KodkodError("give --append or --replace, not both")
    return "append" if append else "replace" if replace else "refuse"


def rows_in(source: Source, fact: Fact) -> pa.Table | None:
    runs = source.runs.table if source.runs else None
    return {"runs": runs, "imported_ert": source.ert, "scores": source.scores, "features": source.features}[fact.table]


def _keys(rows: pa.Table, fact: Fact) -> set[Key]:
    if len(rows) > 1000:
        rows = rows.select(fact.keys).group_by(fact.keys).aggregate([])
    return set(zip(*(rows[key].to_pylist() for key in fact.keys), strict=True))


class _Claims:
    """Who holds each key of one table, as far as some new sources might meet it."""

    def __init__(self, connection: Connection, fact: Fact, sources: Sequence[Source]) -> None:
        self.fact, owner = fact, fact.keys[0]
        self.holders: defaultdict[Key, set[str]] = defaultdict(set)
        self.constants: defaultdict[Key, dict[str, Any]] = defaultdict(dict)
        tables = [rows for source in sources if (rows := rows_in(source, fact)) is not None]
        names = Counter(name for rows in tables for name in rows[owner].unique().to_pylist())
        self.contested = {name for name, count in names.items() if count > 1}
        if not names:
            return
        described = "JOIN algorithms USING (source_id, algorithm)" if fact.table == "runs" else ""
        query = f"""SELECT DISTINCT source_id, {"settings" if described else "'{}'"}, {", ".join(fact.keys)}
            FROM {fact.table} {described} WHERE {owner} IN (FROM _names)"""
        with registered(connection, _names=pa.table({"name": list(names)})):
            for source_id, settings, *key in connection.execute(query).fetchall():
                self.contested.add(key[0])
                with distrusting(f"the description of {key[0]}"):
                    self._hold(tuple(key), source_id, json.loads(settings) if CONSTANTS in settings else {})

    def _hold(self, key: Key, source_id: str, settings: dict[str, Any]) -> None:
        self.holders[key].add(source_id)
        self.constants[key].update(settings.get(CONSTANTS, {}))

    def keys(self, source: Source) -> set[Key]:
        rows = rows_in(source, self.fact) if self.contested else None
        return set() if rows is None else {key for key in _keys(rows, self.fact) if key[0] in self.contested}

    def add(self, source: Source, keys: set[Key]) -> None:
        for key in keys:
            self._hold(key, source.source_id, source.settings.get(key[0], {}))

    def _check_constants(self, source: Source, keys: set[Key]) -> None:
        for key in keys:
            held = self.constants.get(key, {})
            for name, value in source.settings.get(key[0], {}).get(CONSTANTS, {}).items():
                if held.get(name, value) != value:
                    setting, ignore = shlex.join(["--column", f"setting={name}"]), shlex.join(["--ignore", name])
                    raise KodkodError(
                        f"{name} is {value} here, and {held[name]} for other runs of {key[0]} on {key[1]}. If it is a "
                        f"setting, remove the source of those, and ingest both with {setting}; "
                        f"if it does not matter, give {ignore} --append"
                    )

    def check(self, source: Source, keys: set[Key], overlap: Overlap, fresh: Collection[str]) -> None:
        if overlap != "replace":
            self._check_constants(source, keys)
        if overlap == "append" and self.fact.table == "runs":
            return
        found = [
            key
            for key in keys
            if any(
                other != source.source_id and (overlap != "replace" or other in fresh)
                for other in self.holders.get(key, ())
            )
        ]
        if not found:
            return
        owners, problems = (listing(sorted({key[n] for key in found}), 3) for n in (0, 1))
        if overlap == "replace":
            raise KodkodError(
                f"another of these inputs has just brought {self.fact.noun} of {owners} on {problems}, which this one "
                f"would replace. Ingest it afterwards, and use {self.fact.ways}"
            )
        raise KodkodError(
            f"the archive already has {self.fact.noun} of {owners} on {problems}. "
            f"Use {self.fact.ways}, or --replace to put these in their place"
        )


def screen(
    connection: Connection, sources: Sequence[Source], overlap: Overlap, fresh: Collection[str] = ()
) -> list[bool | KodkodError]:
    """Whether each source is new, or why it is refused, as if they came one by one.

    `fresh` are the ids of those that the same command has stored, which nothing may replace.
    """
    listed = one_of("source_id", [source.source_id for source in sources])
    # One may be there in part only: partly replaced, or merged from a filtered export.
    query = f"SELECT source_id FROM sources JOIN (FROM ({HELD}) WHERE {listed}) USING (source_id) WHERE held >= records"
    whole = {key for (key,) in connection.execute(query).fetchall()}
    tables = [_Claims(connection, fact, [s for s in sources if s.source_id not in whole]) for fact in CLASHING]
    stored, verdicts = set(fresh), list[bool | KodkodError]()
    for source in sources:
        if source.source_id in whole:
            verdicts.append(False)
            continue
        claimed = [(claims, claims.keys(source)) for claims in tables]
        try:
            for claims, keys in claimed:
                claims.check(source, keys, overlap, stored)
        except KodkodError as error:
            verdicts.append(error)
            continue
        for claims, keys in claimed:
            claims.add(source, keys)
        whole.add(source.source_id)
        stored.add(source.source_id)
        verdicts.append(True)
    return verdicts
