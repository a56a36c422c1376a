"""Sorting the logs in a tree of folders into experiments, as COCO's and IOHprofiler's loaders both must."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from ..errors import KodkodError
from ..schema.records import Note, Source
from .files.packs import Pack
from .files.unpack import Member
from .text.decoding import skim

# What loggers and their example scripts write where the user gave no name.
_NO_NAME = re.compile(r"(?i)|alg|algorithm_name|put algorithm name|not-specified|unspecified algorithm")
_BATCH = re.compile(r"_batch\d+(of\d+)?(?=/|$)")  # COCO's parts of one experiment
_STATED_NAME = re.compile(
    r"""(?:algId|algorithm)\s*=\s*['"](.*?)['"]\s*(?:,|$)|"algorithm":\s*\{\s*"name":\s*"(.*?)",""", re.M
)


@dataclass(kw_only=True)
class Listing:
    """Some runs of one algorithm on one problem. `file` is the index that lists them or, failing that, their data.

    `variant` follows the algorithm's name. A `fault` refuses the algorithm, and no other.
    """

    file: str
    algorithm: str
    variant: str = ""
    data_files: list[str] = field(default_factory=list)
    log: list[Note] = field(default_factory=list)
    fault: KodkodError | None = None

    @cached_property
    def folder(self) -> str:
        return folder_of(self.file)


L = TypeVar("L", bound=Listing)


def folder_of(file: str) -> str:
    """The experiment's folder: that of an index, or the one above a data file's."""
    return re.sub(r"(?i)(^|/)data_f\d+[^/]*$", "", posixpath.dirname(file))


def read_indexes(indexes: Iterable[Member], read: Callable[[Member], Iterable[L]]) -> tuple[list[L], list[Listing]]:
    """What the sound indexes list, and a listing with its fault for each damaged one."""
    listings: list[L] = []
    damaged = []
    for member in indexes:
        try:
            listings += list(read(member))
        except KodkodError as error:
            name = _STATED_NAME.search(skim(member.head))
            damaged.append(Listing(file=member.name, algorithm=(name and (name[1] or name[2])) or "", fault=error))
    return listings, damaged


def without_index(files: Iterable[str], listings: Iterable[Listing]) -> list[str]:
    """The data files with no index in any folder above them. Beside an index, an unlisted file is a leftover."""
    folders = {listing.folder for listing in listings}
    above = ((file, file.split("/")) for file in files)
    return [file for file, parts in above if folders.isdisjoint("/".join(parts[:n]) for n in range(len(parts)))]


def _without_copies(pack: Pack, listings: Sequence[L]) -> list[L]:
    """Leave out what another folder has byte for byte. Unnamed solvers may agree on a function, so they need all."""
    units: defaultdict[tuple[str, str], list[L]] = defaultdict(list)
    for listing in listings:
        units[listing.folder, "" if _NO_NAME.fullmatch(listing.algorithm) else listing.file].append(listing)
    if len({folder for folder, _ in units}) < 2:
        return list(listings)
    originals: dict[str, list[L]] = {}
    copies = set()
    for key in sorted(units, key=lambda key: (len(key[0]), key)):
        unit = units[key]
        files = sorted({file for listing in unit for file in (listing.file, *listing.data_files)})
        original = originals.setdefault(f"{pack.digest(files)} {posixpath.basename(unit[0].file)}", unit)
        if original[0].folder != unit[0].folder:
            original[0].log.append(Note("copy", f"not read, being a copy of {original[0].file}", unit[0].file))
            copies.add(key)
    return [listing for key, unit in units.items() if key not in copies for listing in unit]


def _name_by_folder(pack: Pack, listings: Sequence[Listing], stated: str | None) -> None:
    """A logger's default name says nothing, so each folder is an algorithm of its own."""
    unnamed = [listing for listing in listings if _NO_NAME.fullmatch(listing.algorithm)]
    paths = {listing.folder: _BATCH.sub("", f"{pack.stem}/{listing.folder}".rstrip("/")) for listing in unnamed}
    common = posixpath.commonpath(list(paths.values())) if paths else ""
    noted = set()
    for listing in unnamed:
        path = paths[listing.folder]
        listing.algorithm = path.removeprefix(common + "/") if path != common else posixpath.basename(path)
        if not stated and path not in noted:
            noted.add(path)
            message = f"named the algorithm {listing.algorithm} after its folder; --algorithm gives another name"
            listing.log.append(Note("no algorithm", message))


def separate(pack: Pack, listings: Sequence[L], damaged: Sequence[Listing], stated: str | None) -> list[L]:
    """The listings of each experiment once, under its own name, and with the faults of its damaged indexes."""
    kept = _without_copies(pack, listings)
    unnamed = [index for index in damaged if _NO_NAME.fullmatch(index.algorithm)]
    _name_by_folder(pack, [*kept, *unnamed], stated)
    by_name = {index.algorithm: index.fault for index in reversed(damaged)}
    by_folder = {index.folder: index.fault for index in reversed(unnamed)}
    for listing in kept:
        listing.fault = by_name.get(listing.algorithm) or by_folder.get(listing.folder) or listing.fault
    return kept


def sources(
    pack: Pack,
    listings: Sequence[L],
    damaged: Sequence[Listing],
    stated: str | None,
    build: Callable[[str, list[L]], Source],
) -> Iterator[Source | KodkodError]:
    """One source per algorithm, or why it is refused. `stated` joins all under that name."""
    groups: defaultdict[str, list[L]] = defaultdict(list)
    for listing in listings:
        groups[stated or listing.algorithm + listing.variant].append(listing)
    if stated and len(names := {listing.algorithm for listing in listings}) > 1:
        listings[0].log.append(Note("joined algorithms", f"stored the runs of {len(names)} algorithms as {stated}"))
    faults = {index.algorithm: index.fault for index in reversed(damaged) if index.fault}
    refusals = list(faults.values())
    for algorithm, own in groups.items():
        try:
            parts: list[Listing] = [*(damaged if stated else ()), *own]
            if fault := next((listing.fault for listing in parts if listing.fault), None):
                raise fault
            source = build(algorithm, own)
            source.name = pack.name if len(groups) == 1 else f"{pack.name}:{algorithm}"
            yield source
        except KodkodError as error:
            refusals.append(error)
    yield from dict.fromkeys(refusals)


def no_runs(algorithm: str, listings: Sequence[Listing]) -> KodkodError:
    notes = [note for listing in listings for note in listing.log if note.file]
    return KodkodError(f"found no runs of {algorithm}" + "".join(f": {n.file}: {n.message}" for n in notes[:1]))
