"""Reading compressed files, tar and zip in memory, within stated limits."""

from __future__ import annotations

import bz2
import hashlib
import io
import lzma
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any
from zipfile import ZipFile

from isal import igzip

from ...errors import KodkodError
from . import tar

MAX_FILES = 100_000
MAX_FILE_BYTES = 1 << 30
MAX_UNPACKED_BYTES = 16 << 30
MAX_RATIO, RATIO_FROM_BYTES = 200, 256 << 20  # real results shrink 5 to 50 times
MAX_DEPTH = 3
HEAD_BYTES = 1 << 16

_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": igzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_ZIP = b"PK\x03\x04"
_TAR = b"ustar", 257  # and where it stands
_SIGNATURES = (*_OPENERS, _ZIP)
PACKED_NAME = re.compile(r"\.(tgz|tbz2?|txz|zip|tar(\.(gz|bz2|xz))?)$", re.I)
COMPRESSED_NAME = re.compile(r"\.(gz|bz2|xz)$", re.I)
_CLUTTER = re.compile(r"(?:^|/)(?:\.[^/.]|(?:__MACOSX|desktop\.ini|Thumbs\.db)(?:/|$))")
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


def escaped(name: str) -> str:
    r"""A file's name as text that can be stored: a byte that is not UTF-8 is spelt out, as in M\xe9thode."""
    return name if name.isascii() else name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def is_clutter(name: str) -> bool:
    """What operating systems and version control leave in folders."""
    return bool(_CLUTTER.search(name))


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise KodkodError(f"{name} is larger than the limit of {MAX_FILE_BYTES >> 30} GiB a file; split it")


def check_count(files: int) -> None:
    if files > MAX_FILES:
        raise KodkodError(f"it holds more than the limit of {MAX_FILES:,} files; ingest it in parts")


@dataclass
class Member:
    """One file. `name` is its path within the input, with forward slashes."""

    name: str
    data: bytes = field(repr=False)

    @property
    def head(self) -> bytes:
        return self.data[:HEAD_BYTES]

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def suffix(self) -> str:
        return posixpath.splitext(self.name)[1].lower()


class Walk:
    """One pass over an input, within the limits."""

    def __init__(self, wanted: Callable[[str], bool], packed_bytes: int) -> None:
        self.wanted, self.files, self.bytes = wanted, 0, 0
        self.most = min(MAX_UNPACKED_BYTES, max(RATIO_FROM_BYTES, MAX_RATIO * packed_bytes))

    def count(self, name: str, size: int) -> None:
        self.files, self.bytes = self.files + 1, self.bytes + size
        check_count(self.files)
        _check_size(name, size)
        if self.bytes > self.most:
            raise KodkodError(f"it unpacks to more than the limit of {self.most >> 20:,} MiB; unpack it yourself")

    def needs(self, name: str) -> bool:
        return not is_clutter(name) and bool(PACKED_NAME.search(name) or self.wanted(COMPRESSED_NAME.sub("", name)))

    def file(self, name: str, stream: IO[bytes], depth: int = 0, top: bool = False) -> Iterator[Member]:
        """The file itself or, if it is packed, what it holds."""
        if depth > MAX_DEPTH:
            raise KodkodError(f"{name} is packed more than the limit of {MAX_DEPTH} levels deep")
        folder = "" if top else PACKED_NAME.sub("", name) + "/"
        magic = stream.read(262)
        stream.seek(0)
        opener = next((opener for start, opener in _OPENERS.items() if magic.startswith(start)), None)
        if opener:
            with opener(stream) as plain:
                is_tar = plain.read(262).startswith(*_TAR) or PACKED_NAME.search(name)
                plain.seek(0)
                if is_tar:
                    yield from self._tar(folder, io.BufferedReader(plain, 1 << 20), depth)
                else:
                    data = plain.read(min(MAX_FILE_BYTES, self.most - self.bytes) + 1)
                    self.count(name, len(data))
                    yield from self.file(COMPRESSED_NAME.sub("", name), io.BytesIO(data), depth + 1, top)
        elif magic.startswith(*_TAR):
            yield from self._tar(folder, stream, depth)
        elif magic.startswith(_ZIP) and not _is_workbook(stream):
            yield from self._zip(folder, stream, depth)
        elif PACKED_NAME.search(name):
            what = "a web page" if magic.lstrip()[:1] == b"<" else "something else" if magic else "empty"
            raise KodkodError(f"{name} is named like a packed file but is {what}; download it again")
        else:
            _check_size(name, stream.seek(0, os.SEEK_END))
            stream.seek(0)
            yield Member(name, stream.read())

    def _inner(self, name: str, data: bytes, depth: int) -> Iterator[Member]:
        if data.startswith(_SIGNATURES) or data.startswith(*_TAR) or PACKED_NAME.search(name):
            yield from self.file(name, io.BytesIO(data), depth + 1)
        else:
            yield Member(name, data)

    def _tar(self, folder: str, stream: IO[bytes], depth: int) -> Iterator[Member]:
        for name, data in tar.files(stream, lambda name: self.needs(_path(folder, name)), self.count, self.most):
            yield from self._inner(_path(folder, name), data, depth)

    def _zip(self, folder: str, stream: IO[bytes], depth: int) -> Iterator[Member]:
        with ZipFile(stream) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            for entry in entries:
                self.count(entry.filename, entry.file_size)
                if entry.flag_bits & 1:
                    raise KodkodError(f"{entry.filename} is locked by a password; unpack it yourself")
            for entry in entries:
                if self.needs(name := _path(folder, entry.filename)):
                    yield from self._inner(name, archive.read(entry), depth)


def _path(folder: str, name: str) -> str:
    return posixpath.normpath(folder + escaped(name.replace("\\", "/"))).lstrip("/")


def _is_workbook(stream: IO[bytes]) -> bool:
    with ZipFile(stream) as archive:
        return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())
