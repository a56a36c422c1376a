"""A file, folder, tar or zip as a sequence of named files. Nothing is unpacked to disk."""

from __future__ import annotations

import copy
import os
import posixpath
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from lzma import LZMAError
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from isal.igzip_lib import IsalError

from ...errors import KodkodError
from ...files import sha256_of
from ...progress import log
from ...schema.records import content_hash
from .unpack import COMPRESSED_NAME, PACKED_NAME, Member, Walk, check_count, escaped, is_clutter

KEPT_BYTES = 64 << 20
_DAMAGE: Any = (OSError, EOFError, zlib.error, IsalError, LZMAError, BadZipFile, NotImplementedError, UnicodeError)


def _files_in(folder: Path) -> dict[str, str]:
    """Each file's path, by its name within the folder."""
    found: dict[str, str] = {}
    seen = set(map(str, Path(os.path.realpath(folder)).parents))  # a link to one of these is a loop
    for place, folders, names in os.walk(folder, followlinks=True, onerror=_raise):
        real = os.path.realpath(place)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        prefix = "".join(f"{part}/" for part in Path(place).relative_to(folder).parts)
        for name in sorted(names):
            path = os.path.join(place, name)
            if is_clutter(name) or name.endswith((".duckdb", ".wal")):
                continue
            if os.path.isfile(path):
                found[escaped(prefix + name)] = path
            elif os.path.islink(path):
                log.warning("%s: not read, being a link to no file", escaped(path))
        check_count(len(found))
    return found


def _raise(error: OSError) -> None:
    raise error


class Pack:
    """One input: a file, packed or not, or the loose files of a folder.

    `name` is its base name, fit to be stored; `label` is what the user called it, for messages.
    """

    def __init__(self, path: Path, label: str, loose: dict[str, str] | None = None) -> None:
        self.path, self.label, self.loose = path, escaped(label), loose
        self.name = escaped(os.path.basename(os.path.abspath(path)))
        self.origin: str | None = None  # its path in COCO's archive, if it came from there
        self._hashes: dict[str, str] = {}
        self._hidden: set[str] = set()
        self._kept: list[Member] = []

    @property
    def stem(self) -> str:
        """The name without the endings of a packed file."""
        return COMPRESSED_NAME.sub("", PACKED_NAME.sub("", self.name))

    def members(self, wanted: Callable[[str], bool] | None = None) -> Iterator[Member]:
        """The files whose names are wanted, one at a time."""
        try:
            for member in self._kept or self._walk(wanted):
                if (wanted is None or wanted(member.name)) and member.name not in self._hidden:
                    if self._hashes.setdefault(member.name, member.sha256) != member.sha256:
                        raise KodkodError(f"{member.name} is there twice, or changed while it was read")
                    yield member
        except _DAMAGE as error:
            if isinstance(error, OSError) and error.filename:
                raise KodkodError(f"cannot read {Path(error.filename).name}: {error.strerror}") from error
            raise KodkodError(f"it is damaged or cut short ({error}); get a whole copy") from error

    def _walk(self, wanted: Callable[[str], bool] | None) -> Iterator[Member]:
        """Read the input; if that was all of it and it is small, keep it for the next pass."""
        kept: list[Member] = []
        room = KEPT_BYTES if wanted is None else 0
        for name, path in ({self.name: str(self.path)} if self.loose is None else self.loose).items():
            walk = Walk(wanted or (lambda name: True), os.path.getsize(path))
            if self.loose is None or walk.needs(name):
                with open(path, "rb") as stream:
                    for member in walk.file(name, stream, top=self.loose is None):
                        room -= len(member.data)
                        kept.append(member)
                        if room <= 0:
                            kept.clear()
                        yield member
        self._kept = kept

    def digest(self, names: Iterable[str]) -> str:
        """A hash of these files, already read, that is the same however they are packed."""
        return content_hash(sorted(self._hashes[name] for name in names))

    @cached_property
    def sha256(self) -> str | None:
        """The hash of the file on disk, if the input is one."""
        return sha256_of(self.path) if self.loose is None else None

    def only(self, member: Member) -> Pack:
        part = copy.copy(self)
        part._kept, part.sha256 = [member], self.sha256 or member.sha256
        part.loose, part._hashes = {}, {}  # it may be sent to a worker
        if member.name not in (self.name, self.stem):
            part.name, part.label = posixpath.basename(member.name), f"{self.label.rstrip('/')}/{member.name}"
        return part

    def without(self, names: set[str]) -> Pack:
        part = copy.copy(self)
        part._hidden, part.sha256 = names, self.sha256
        return part


def open_packs(location: str | os.PathLike[str]) -> list[Pack]:
    """The inputs at a path. Each packed file in a folder is an input of its own."""
    path, label = Path(os.path.expanduser(location)), os.fspath(location)
    if os.path.isfile(path):
        return [Pack(path, label)]
    if os.path.islink(path) and not os.path.exists(path):
        raise KodkodError("it is a link that leads to no file or folder")
    if not label or not os.path.isdir(path):
        raise KodkodError("there is no such file or folder")
    try:
        files = _files_in(path)
    except OSError as error:
        raise KodkodError(f"cannot read {error.filename}: {error.strerror}") from error
    packs = [Pack(Path(file), file) for name, file in files.items() if PACKED_NAME.search(name)]
    loose = {name: file for name, file in files.items() if not PACKED_NAME.search(name)}
    return [*packs, Pack(path, label, loose)] if loose or not packs else packs
