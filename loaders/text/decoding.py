"""From bytes to text, for every format."""

from ...errors import KodkodError
from ..files.unpack import Member


def decode(data: bytes, file: str, line: int = 1) -> str:
    """UTF-8, with or without a byte-order mark. `data` starts on that line of the file."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line += len(error.object[: error.start + 1].splitlines()) - 1
        raise KodkodError(f"{file}, line {line}: this is not UTF-8 text; save the file as UTF-8") from error


def check_utf8(member: Member) -> None:
    """For files that Arrow reads as bytes."""
    if not member.data.isascii():
        decode(member.data, member.name)


def skim(data: bytes) -> str:
    """Text in which to look for a header or for numbers. No name may be stored from it: it blurs other bytes."""
    return data.decode("utf-8-sig", "replace")
