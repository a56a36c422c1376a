"""Downloading files with pooch."""

import os
from pathlib import Path
from typing import IO, Any

import pooch

from ...errors import KodkodError
from .unpack import MAX_UNPACKED_BYTES

TIMEOUT = 30  # seconds without a byte; older releases of pooch would wait for ever


def cache_folder() -> Path:
    folder = Path(os.environ.get("KODKOD_CACHE") or pooch.os_cache("kodkod"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


class _Bounded:
    """A file that refuses to grow past the limit, whatever the server sends."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.flush = stream, stream.flush

    def write(self, data: bytes) -> None:
        if self.stream.tell() + len(data) > MAX_UNPACKED_BYTES:
            raise OSError(f"it is larger than the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
        self.stream.write(data)


def _get(url: str, target: str, owner: Any) -> None:
    with open(target, "wb") as stream:
        pooch.HTTPDownloader(chunk_size=1 << 20, timeout=TIMEOUT)(url, _Bounded(stream), owner)


def download(url: str, target: Path, sha256: str | None = None) -> Path:
    """Put the file at `url` in `target`, unless that already holds it, and verify its hash."""
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, sha256, target.name, target.parent, downloader=_get))
    except OSError as error:  # the errors of requests are among these
        raise KodkodError(f"cannot download {url}: {error}") from error
    except ValueError as error:
        raise KodkodError(f"{url} does not have the hash published for it, so it was discarded") from error
