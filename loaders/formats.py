"""The table of input formats, and telling which one an input holds.

A loader is a module with `OPTIONS`, the names of those it takes; `recognise(member) -> bool`, which judges one
file by its content; and `load(pack, options)`, which yields a Source for each data set, or a KodkodError for
one that it refuses.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal

from ..errors import KodkodError
from ..progress import listing, log

if TYPE_CHECKING:
    from .files.packs import Pack


@dataclass(frozen=True)
class Format:
    """`scope` says what the loader is given.

    tree: the whole input, if any one file is recognised. file: each recognised file alone.
    rest: the files that no other format took, if any of them is recognised.
    """

    module: str
    scope: Literal["tree", "file", "rest"]

    @cached_property
    def loader(self) -> ModuleType:
        return import_module(f".{self.module}", __package__)


# In the order in which they are tried.
FORMATS = {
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


def assign(pack: Pack, stated: str | None = None) -> Iterator[tuple[str, Pack]]:
    """Each format found in an input, or the stated one, with the files that its loader is to read."""
    if stated and FORMATS[stated].scope != "file":
        yield stated, pack
        return
    owners = {member.name: stated for member in pack.members()} if stated else _owners(pack)
    if not any(owners.values()):
        found = "it is empty" if not owners else f"found no results in a known format in {listing(owners, 3)}"
        raise KodkodError(f"{found}. To learn what a format lacks there, name it with --from: {', '.join(FORMATS)}")
    alone = {name: owner for name, owner in owners.items() if owner and FORMATS[owner].scope == "file"}
    for member in pack.members(alone.__contains__) if alone else ():
        yield alone[member.name], pack.only(member)
    together = {owner for owner in owners.values() if owner and FORMATS[owner].scope != "file"}
    for owner in together:
        yield owner, pack.without(set(alone))
    if not together and len(alone) < len(owners):
        log.warning("%s: not read, being in no known format: %s", pack.label, listing(sorted(owners.keys() - alone)))
