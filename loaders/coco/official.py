"""`coco:NAME`: data sets from COCO's official archive, downloaded once and verified."""

import fnmatch
import os
import re
from pathlib import PurePosixPath
from urllib.parse import quote

from ...errors import KodkodError
from ...files import replacing
from ...progress import log, track
from ...schema.records import content_hash
from ..files.download import cache_folder, download
from ..files.packs import Pack
from ..text.decoding import decode

OFFICIAL_URL = "https://numbbo.github.io/data-archive/data-archive/"
INDEX = "coco_archive_definition.txt"
_ENTRY = re.compile(r"""\(\s*['"]([^'"\n]+)['"]\s*,\s*['"]([0-9a-fA-F]{64})['"]""")


def _base_url() -> str:
    return os.environ.get("KODKOD_COCO_URL", OFFICIAL_URL).rstrip("/") + "/"


def read_index() -> dict[str, str]:
    """Each data set's path and SHA-256: from the server or, if that fails, as last seen."""
    url = _base_url() + INDEX
    saved = cache_folder() / f"index-{content_hash(url)[:16]}.txt"
    try:
        with replacing(saved) as scratch:
            if not _ENTRY.search(decode(download(url, scratch).read_bytes(), url)):
                raise KodkodError(f"{url} is not an index of COCO data sets; check KODKOD_COCO_URL")
    except KodkodError:
        if not saved.exists():
            raise
        log.warning("Cannot get %s; using the copy from last time.", url)
    return dict(_ENTRY.findall(decode(saved.read_bytes(), url)))


def find(name: str, paths: list[str]) -> list[str]:
    """All paths that a glob matches, or the only one that has `name` in it. Letter case does not count."""
    wanted = name.lower()
    if re.search(r"[*?\[]", name):
        found = [path for path in paths if fnmatch.fnmatchcase(path.lower(), f"*{wanted}*")]
    else:
        found = [path for path in paths if wanted in path.lower()]
        found = [path for path in found if re.fullmatch(rf"(.*/)?{re.escape(wanted)}(\.\w+)*", path.lower())] or found
        if len(found) > 1:
            candidates = "\n  ".join(found if len(found) <= 40 else [*found[:40], "..."])
            raise KodkodError(f"{len(found)} data sets match. Name one, or add * to take them all:\n  {candidates}")
    if not found:
        raise KodkodError("COCO's index has no such data set; try a shorter part of its name")
    return found


def _pack(path: str, sha256: str) -> Pack | KodkodError:
    label = f"coco:{path}"
    try:
        # The hash names the folder, so nothing in the index can choose where a file goes.
        name = PurePosixPath(path.replace("\\", "/")).name
        pack = Pack(download(_base_url() + quote(path), cache_folder() / sha256[:16] / name, sha256), label)
    except KodkodError as error:
        return KodkodError(f"{label}: {error.message}")
    pack.origin = path
    return pack


def fetch(name: str) -> list[Pack | KodkodError]:
    index = read_index()
    return [_pack(path, index[path]) for path in track(find(name, list(index)), "Downloading")]
