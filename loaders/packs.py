"""A file, folder, tar or zip as a sequence of named files. Nothing is unpacked to disk."""

from __future__ import annotations

import copy
import hashlib
import os
import posixpath
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from ..errors import KodkodError
from ..schema.records import content_hash
from .unpack import COMPRESSED_NAME, DAMAGE, PACKED_NAME, Member, Walk, check_count, is_clutter


def _files_in(folder: Path) -> list[Path]:
    found: list[Path] = []
    seen: set[str] = set()
    for place, folders, names in os.walk(folder, followlinks=True, onerror=_raise):
        real = os.path.realpath(place)
        folders[:] = [] if real in seen else sorted(name for name in folders if not is_clutter(name))
        if real not in seen:
            found += [
                Path(place, name)
                for name in sorted(names)
                if not is_clutter(name) and not name.endswith((".duckdb", ".wal"))
            ]
        seen.add(real)
        check_count(len(found))
    return [path for path in found if path.is_file()]


def _raise(error: OSError) -> None:
    raise error


class Pack:
    """One input: a file, packed or not, or the loose files of a folder.

    `name` is its base name, fit to be stored; `label` is what the user called it, for messages.
    """

    def __init__(self, path: Path, label: str, loose: list[Path] | None = None) -> None:
        self.path, self.label, self.loose = path, label, loose
        self.name = os.path.basename(os.path.abspath(path))
        self.origin: str | None = None  # its path in COCO's archive, if it came from there
        self._hashes: dict[str, str] = {}
        self._hidden: set[str] = set()
        self._single: Member | None = None

    @property
    def stem(self) -> str:
        """The name without the endings of a packed file."""
        return COMPRESSED_NAME.sub("", PACKED_NAME.sub("", self.name))

    def members(self, wanted: Callable[[str], bool] = lambda name: True) -> Iterator[Member]:
        """The files whose names are wanted, one at a time. Each call reads the input anew."""
        try:
            for member in [self._single] if self._single else self._walk(wanted):
                if wanted(member.name) and member.name not in self._hidden:
                    digest = hashlib.sha256(member.data).hexdigest()
                    if self._hashes.setdefault(member.name, digest) != digest:
                        raise KodkodError(f"{member.name} is there twice, or changed while it was read")
                    yield member
        except DAMAGE as error:
            if isinstance(error, OSError) and error.filename:
                raise KodkodError(f"cannot read {Path(error.filename).name}: {error.strerror}") from error
            raise KodkodError(f"it is damaged or cut short ({error}); get a whole copy") from error

    def _walk(self, wanted: Callable[[str], bool]) -> Iterator[Member]:
        for path in [self.path] if self.loose is None else self.loose:
            name = self.name if self.loose is None else path.relative_to(self.path).as_posix()
            size = path.stat().st_size
            walk = Walk(wanted, size)
            if self.loose is None or walk.needs(name):
                with path.open("rb") as stream:
                    yield from walk.file(name, stream, top=self.loose is None)

    def digest(self, names: Iterable[str]) -> str:
        """A hash of these files, already read, that is the same however they are packed."""
        return content_hash(sorted(self._hashes[name] for name in names))

    @cached_property
    def sha256(self) -> str | None:
        """The hash of the file on disk, if the input is one."""
        if self.loose is not None:
            return self._hashes.get(self._single.name) if self._single else None
        with self.path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def only(self, member: Member) -> Pack:
        part = copy.copy(self)
        part._single = member
        if member.name not in (self.name, self.stem):
            part.name, part.label = posixpath.basename(member.name), f"{self.label.rstrip('/')}/{member.name}"
        return part

    def without(self, names: set[str]) -> Pack:
        part = copy.copy(self)
        part._hidden = names
        return part


def open_packs(location: str | os.PathLike[str]) -> list[Pack]:
    """The inputs at a path. Each packed file in a folder is an input of its own."""
    path, label = Path(location).expanduser(), os.fspath(location)
    if path.is_file():
        return [Pack(path, label)]
    if not label or not path.is_dir():
        raise KodkodError("there is no such file or folder")
    try:
        files = _files_in(path)
    except OSError as error:
        raise KodkodError(f"cannot read {error.filename}: {error.strerror}") from error
    packs = [Pack(file, str(file)) for file in files if PACKED_NAME.search(file.name)]
    loose = [file for file in files if not PACKED_NAME.search(file.name)]
    return [*packs, Pack(path, label, loose)] if loose or not packs else packs
