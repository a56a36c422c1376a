"""What a loader is, the table of built-in ones, and telling which format an input holds."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Literal, Protocol, cast, runtime_checkable

from ..errors import KodkodError
from ..progress import listing, log

if TYPE_CHECKING:
    from ..schema.records import Source
    from .files.packs import Pack
    from .files.unpack import Member
    from .options import Options


@runtime_checkable
class Loader(Protocol):
    """Reads one format. To read your own, give such an object or module to `ingest` as its `format`."""

    @property
    def OPTIONS(self) -> Collection[str]:
        """The fields of `Options` that it takes. The others reach it as None."""

    def load(self, pack: Pack, options: Options) -> Iterable[Source | KodkodError]:
        """Each data set in an input. Yield an error to refuse one of them, or raise it to refuse the rest."""


class BuiltInLoader(Loader, Protocol):
    def recognise(self, member: Member) -> bool:
        """Whether a file has this format, by its content."""


@dataclass(frozen=True)
class Format:
    """`scope` says what the loader is given.

    tree: the whole input, if any one file is recognised. file: each recognised file alone.
    rest: the files that no other format took, if any of them is recognised.
    """

    module: str
    scope: Literal["tree", "file", "rest"]

    @cached_property
    def loader(self) -> BuiltInLoader:
        return cast(BuiltInLoader, import_module(f".{self.module}", __package__))


# In the order in which they are tried.
FORMATS = {
    "coco-reference": Format("coco.reference", "tree"),
    "coco": Format("coco.loader", "tree"),
    "ioh": Format("ioh.loader", "tree"),
    "nevergrad": Format("nevergrad.benchmark", "file"),
    "nevergrad-log": Format("nevergrad.log", "file"),
    "runs": Format("tables.runs", "file"),
    "ert": Format("tables.ert", "file"),
    "sample": Format("tables.samples", "file"),
    "features": Format("tables.features", "file"),
    "cec": Format("cec.loader", "rest"),
}


_LOGS_ONLY = (".info", ".tdat", ".rdat", ".mdat")  # no other loader need be imported for these


def _owners(pack: Pack) -> dict[str, str | None]:
    """The format that recognises each file, up to the first that claims the whole input."""
    owners: dict[str, str | None] = {}
    for member in pack.members():
        asked = (name for name, form in FORMATS.items() if form.scope == "tree" or member.suffix not in _LOGS_ONLY)
        owner = next((name for name in asked if FORMATS[name].loader.recognise(member)), None)
        if owner and FORMATS[owner].scope == "tree":
            return {member.name: owner}
        owners[member.name] = owner
    return owners


def assign(pack: Pack, stated: str | Loader | None = None) -> Iterator[tuple[Loader, Pack]]:
    """The loader of each format found in an input, or the stated one, with the files that it is to read."""
    if isinstance(stated, Loader):
        yield stated, pack
        return
    if stated and FORMATS[stated].scope != "file":
        yield FORMATS[stated].loader, pack
        return
    owners = {member.name: stated for member in pack.members()} if stated else _owners(pack)
    if not any(owners.values()):
        found = "it is empty" if not owners else f"found no results in a known format in {listing(owners, 3)}"
        raise KodkodError(f"{found}. To learn what a format lacks there, name it with --from: {', '.join(FORMATS)}")
    alone = {name: owner for name, owner in owners.items() if owner and FORMATS[owner].scope == "file"}
    for member in pack.members(alone.__contains__) if alone else ():
        yield FORMATS[alone[member.name]].loader, pack.only(member)
    together = {owner for owner in owners.values() if owner and FORMATS[owner].scope != "file"}
    for owner in together:
        yield FORMATS[owner].loader, pack.without(set(alone))
    if not together and len(alone) < len(owners):
        log.warning("%s: not read, being in no known format: %s", pack.label, listing(sorted(owners.keys() - alone)))
