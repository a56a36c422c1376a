"""The files in a tar stream: ustar, with GNU's and PAX's long names.

The standard library's tarfile takes a cut or garbled header for the end of the archive, and spends as long on the
headers of a COCO data set as we do on its numbers.
"""

import re
import zlib
from collections.abc import Iterator
from typing import IO

BLOCK = 512
_MAX_NAME_BYTES = 1 << 20
_PAX_PATH = re.compile(rb"(?:^|\n)\d+ path=([^\n]*)\n")


def _text(field: bytes) -> bytes:
    return field.partition(b"\0")[0]


def _octal(field: bytes) -> int:
    digits = _text(field).strip()
    if digits.strip(b"01234567"):
        raise EOFError("its list of files is garbled")
    return int(digits or b"0", 8)


def _byte_sum(half: bytes) -> int:
    """Adler-32 holds the sum of up to 256 bytes, and is ten times as fast as `sum`."""
    return zlib.adler32(half, 0) & 0xFFFF


def read_body(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) + len(stream.read(-size % BLOCK)) < size + -size % BLOCK:
        raise EOFError("it ends in the middle of a file")
    return data


def entries(stream: IO[bytes]) -> Iterator[tuple[str, int, bool]]:
    """Name, size, and whether it is a plain file, for each entry. The caller must `read_body` before the next."""
    long_name = b""
    while (header := stream.read(BLOCK)) != bytes(BLOCK):
        checksum = _byte_sum(header[:148] + b" " * 8 + header[156:256]) + _byte_sum(header[256:])
        if len(header) < BLOCK or _octal(header[148:156]) != checksum:
            raise EOFError("its list of files breaks off")
        kind = header[156:157]
        size = 0 if kind in b"123456" else _octal(header[124:136])  # links, devices and folders have no body
        if kind in (b"L", b"x") and size <= _MAX_NAME_BYTES and not long_name:
            body = read_body(stream, size)
            long_name = (_text(body) if kind == b"L" else b"".join(_PAX_PATH.findall(body)[-1:])) or b"\0"
            continue
        prefix = _text(header[345:500]) if header[257:263] == b"ustar\0" else b""
        name = _text(long_name) or (prefix and prefix + b"/") + _text(header[:100])
        long_name = b""
        yield name.decode("utf-8", "replace"), size, kind in b"0\x007" and not name.endswith(b"/")
    # Reading on makes a decompressor verify its checksum.
    if stream.read(1 << 24).strip(b"\0"):
        raise EOFError("it goes on after the end of its list of files")
