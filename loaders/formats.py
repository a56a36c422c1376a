"""What a loader is, and the table of built-in ones."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Literal, Protocol, cast, runtime_checkable

from ..errors import KodkodError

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
    def recognise(self, member: Member, options: Options) -> bool:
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
    "coco": Format("coco.loader", "tree"),
    "ioh": Format("ioh.loader", "tree"),
    "nevergrad": Format("nevergrad.benchmark", "file"),
    "nevergrad-log": Format("nevergrad.log", "file"),
    "runs": Format("tables.runs", "file"),
    "ert": Format("tables.ert", "file"),
    "scores": Format("tables.scores", "file"),
    "sample": Format("tables.samples", "file"),
    "features": Format("tables.features", "file"),
    "cec": Format("cec.loader", "rest"),
}
