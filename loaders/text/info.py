"""The .info files of COCO and old IOHprofiler: a header, a comment, then a data file and its runs."""

import posixpath
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ...errors import KodkodError
from ..files.unpack import Member
from .decoding import decode

# A quoted value ends at the quote that a further key or the line's end follows: it may hold quotes itself.
_PAIR = re.compile(r"""(\w{1,40})\s*=\s*(?:(['"])(.*?)\2(?=\s*(?:,\s*\w+\s*=|,?\s*$))|([^,]*))""")
_HEADER = re.compile(rb"\w+\s*=")
_DATA_LINE = re.compile(rb"(?i)\.t?dat\b|\d:\d+\|")
_RUN = re.compile(r"(\d{1,9})\s*(?::\s*([\d.e+]*)\s*(?:\|\s*\S*)?)?")
MAX_HEADER = 10_000


class Listed(NamedTuple):
    """A run as listed. It has only an instance if it never finished."""

    instance: int
    evaluations: float | None


@dataclass
class Entry:
    """One data line with its header, whose keys are in lower case."""

    file: str
    line: int
    header: dict[str, str]
    comment: bytes  # free text, which old data sets have in any encoding
    paths: list[tuple[str, list[Listed]]]

    def refuse(self, cause: str) -> KodkodError:
        return KodkodError(f"{self.file}, line {self.line}: {cause}")

    def number(self, key: str, least: int = 0) -> int:
        text = self.header.get(key.lower(), "")
        if not re.fullmatch(r"\d{1,9}", text) or int(text) < least:
            raise self.refuse(f"the header above has no valid number for {key}")
        return int(text)


def _paths(entry: Entry, text: str) -> None:
    for field in filter(None, map(str.strip, text.split(","))):
        if entry.paths and (run := _RUN.fullmatch(field)):
            instance, evaluations = run.groups()
            try:
                listed = Listed(int(instance), float(evaluations) if evaluations else None)
            except ValueError:
                listed = None
            if listed is None or (listed.evaluations or 0) >= 2**53:
                raise entry.refuse(f"cannot read the run {field[:40]!r}")
            _, runs = entry.paths[-1]
            runs.append(listed)
        elif field.lower().endswith("dat"):
            entry.paths.append((field.replace("\\", "/"), []))
        else:
            raise entry.refuse(f"expected a data file or instance:evaluations|value, not {field[:40]!r}")


def read_entries(member: Member) -> Iterator[Entry]:
    header: dict[str, str] = {}
    comment = b""
    for number, line in enumerate(member.data.removeprefix(BOM_UTF8).split(b"\n"), 1):
        line = line.strip(b" \t\r\0")
        if line.startswith(b"%"):
            comment = line.lstrip(b"% ")
        elif _HEADER.match(line):
            pairs = _PAIR.findall(decode(line, member.name, number)[:MAX_HEADER])
            header, comment = {key.lower(): (quoted or bare).strip() for key, _, quoted, bare in pairs}, b""
            if "indicator" in header:
                raise KodkodError(f"{member.name} holds bi-objective results; kodkod stores single-objective ones only")
        elif comment and line and not _DATA_LINE.search(line):
            comment += b" " + line  # its author broke the line
        elif line:
            entry = Entry(member.name, number, header, comment, [])
            _paths(entry, decode(line, member.name, number))
            comment = b""
            yield entry


class Finder:
    """Finds the data file that an index file names, relative to that file and in any letter case."""

    def __init__(self, names: Iterable[str]) -> None:
        self.exact = set(names)
        self.folded = {name.lower(): name for name in sorted(self.exact)}

    def __call__(self, index_file: str, path: str) -> str | None:
        # Some loggers write the path from the experiment's working folder: drop its leading folders in turn.
        parts = path.split("/")
        for start in range(len(parts)):
            name = posixpath.normpath(posixpath.join(posixpath.dirname(index_file), *parts[start:]))
            if found := name if name in self.exact else self.folded.get(name.lower()):
                return found
        return None
