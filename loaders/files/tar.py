"""The files of a tar as they would be once unpacked: `tarfile`, with links followed and damage refused."""

import tarfile
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator
from posixpath import join, normpath
from typing import IO, Any

from ...progress import log

Entries = dict[str, tarfile.TarInfo]
_MAX_STEPS = 200  # along one link; it takes a loop to need more


class _Bounded:
    """A stream that ends at a limit, since tarfile reads a long name whole, whatever length it claims."""

    def __init__(self, stream: IO[bytes], limit: int) -> None:
        self.stream, self.limit, self.position = stream, limit, 0

    def read(self, size: int) -> bytes:
        if not 0 <= size <= self.limit - self.position:
            raise EOFError("its list of files is garbled or too long")
        data = self.stream.read(size)
        self.position += len(data)
        return data

    def seek(self, position: int) -> None:
        if position != self.position:
            self.position = self.stream.seek(position)

    def tell(self) -> int:
        return self.position


def _follow(name: str, entries: Entries) -> str | None:
    """Where a path leads, unless that is in a circle or to the root of some disk."""
    place, parts = ".", name.split("/")
    for _ in range(_MAX_STEPS):
        if not parts:
            return place
        step = normpath(join(place, parts.pop(0)))
        if step not in entries or not entries[step].issym():
            place = step
        elif entries[step].linkname.startswith("/"):
            break
        else:
            parts = entries[step].linkname.split("/") + parts
    return None


def _linked(links: list[str], entries: Entries, needs: Callable[[str], bool]) -> dict[tarfile.TarInfo, list[str]]:
    """The files that links lead to, each with the names of those links."""
    found = defaultdict(list)
    needed = sorted(filter(needs, entries))
    for name in links:
        target = _follow(name, entries) or ""
        place = bisect(needed, f"{target}/")
        is_folder = place < len(needed) and needed[place].startswith(f"{target}/")  # and read under its own name
        if is_folder or not needs(name):
            continue
        if target in entries and entries[target].isfile():
            found[entries[target]].append(name)
        else:
            log.warning("%s: not read, being a link to no file of its tar", name)
    return found


def _content(archive: Any, stream: _Bounded, entry: tarfile.TarInfo) -> bytes:
    if entry.issparse():
        return bytes(archive.extractfile(entry).read())
    stream.seek(entry.offset_data)  # a file object for each entry would cost more than reading it
    if len(data := stream.read(entry.size)) < entry.size:
        raise EOFError("it ends in the middle of a file")
    return data


def files(
    stream: IO[bytes], needs: Callable[[str], bool], count: Callable[[str, int], None], limit: int
) -> Iterator[tuple[str, bytes]]:
    """Name and content of each file that is needed. `count` is told of every name and size beforehand."""
    entries: Entries = {}
    links = []
    bounded: Any = _Bounded(stream, limit)
    try:
        archive: Any = tarfile.open(fileobj=bounded, mode="r:", encoding="utf-8")  # noqa: SIM115
        for entry in archive:
            count(entry.name, entry.size)
            name = normpath(entry.name).lstrip("/")
            entries[name] = entries[normpath(entry.linkname).lstrip("/")] if entry.islnk() else entry
            if entry.islnk() or entry.issym():
                links.append(name)
            elif entry.isfile() and needs(name):
                yield name, _content(archive, bounded, entry)
        # tarfile takes a cut or garbled header for the end. Reading on also makes a decompressor verify its checksum.
        bounded.seek(archive.offset)
        if len(rest := stream.read(1 << 24)) < tarfile.BLOCKSIZE or rest.strip(b"\0"):
            raise EOFError("its list of files breaks off")
        linked = _linked(links, entries, needs) if links else {}
        for entry in sorted(linked, key=lambda entry: entry.offset):  # each step back decompresses from the start
            data = _content(archive, bounded, entry)
            for name in linked[entry]:
                count(name, entry.size)
                yield name, data
    except KeyError as error:
        raise EOFError(f"it has a hard link to {error}, but not that file") from error
    except (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError) as error:
        raise EOFError(error) from error
