"""Telling which format each file of an input holds."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ..errors import KodkodError
from ..progress import listing, log
from .files.packs import Pack
from .files.unpack import Member
from .formats import FORMATS, Format, Loader
from .options import Options
from .text.header import find_header
from .text.workbooks import is_workbook, sheet_members

Owners = dict[str, list[Format | None]]  # by file: its format, or that of each of its sheets

_UNCLEAR = Format("tables.unclear", "file")  # which says what a table lacks
_LOGS_ONLY = (".info", ".tdat", ".rdat", ".mdat")  # no other loader need be imported for these
# Other programs' files, which must not pass for CEC's matrices or for tables.
_FOREIGN = {
    rb'\s*% # columns="': "a log of pycma; to archive its runs, make them with `kodkod run` or inside archive.record",
    rb"(?is)(\s*%[^\n]*\n)*\s*@relation": "an ARFF file, such as ASlib's; save its rows as CSV under a header",
    rb"(?s)\s*(\\(providecommand|begin\{tabular)|<(!DOCTYPE|html)|%PDF|<\?xml)": "a document, such as cocopp writes; "
    "ingest the logs that it was made from",
}


def _foreign(member: Member) -> str | None:
    return next((what for start, what in _FOREIGN.items() if re.match(start, member.data[:4096])), None)


def _owner(member: Member, options: Options) -> Format | None:
    asked = (form for form in FORMATS.values() if form.scope == "tree" or member.suffix not in _LOGS_ONLY)
    return None if _foreign(member) else next((form for form in asked if form.loader.recognise(member, options)), None)


def _parts(member: Member, options: Options) -> list[Member]:
    """A workbook's sheets; any other file as it is."""
    return sheet_members(member, options.sheet) if is_workbook(member) else [member]


def _table_owners(member: Member, options: Options) -> list[Format | None]:
    """The format of each sheet that holds a table."""
    try:
        owners = [_owner(sheet, options) for sheet in _parts(member, options)]
    except KodkodError:  # the reader of matrices says so
        return []
    return [owner if owner and owner.scope == "file" else None for owner in owners]


def _owners(pack: Pack, options: Options) -> Owners:
    """The format of each file, or of each of its sheets, up to the first that claims the whole input."""
    owners: Owners = {}
    for member in pack.members():
        owner = _owner(member, options)
        if owner and owner.scope == "tree":
            return {member.name: [owner]}
        sheets = _table_owners(member, options) if is_workbook(member) else []
        owners[member.name] = sheets if any(sheets) else [owner]
    return owners


def _unclear_tables(pack: Pack, owners: Owners, options: Options) -> Owners:
    """In an input with nothing else to read, the tables that do not say what they hold."""
    from .tables.unclear import names_whose

    may_be_cec = not options.columns and (options.suite or "").startswith(("cec", "20"))
    found: Owners = {}
    for member in pack.members():
        is_matrix = owners[member.name] == [FORMATS["cec"]]
        try:
            parts = [] if _foreign(member) else _parts(member, options)
        except KodkodError:
            return {}
        if is_matrix and may_be_cec:
            claimed = [find_header(part, names_whose, Options()) is not None for part in parts]
        else:
            claimed = [_UNCLEAR.loader.recognise(part, options) for part in parts]
        if any(claimed):
            found[member.name] = [_UNCLEAR if is_table else None for is_table in claimed]
        elif is_matrix:
            return {}
    return found


def _nothing_known(pack: Pack, names: Collection[str]) -> KodkodError:
    for member in pack.members():
        if what := _foreign(member):
            return KodkodError(f"{member.name} is {what}")
    found = "it is empty" if not names else f"found no results in a known format in {listing(names, 3)}"
    return KodkodError(f"{found}. To learn what a format lacks there, name it with --from: {', '.join(FORMATS)}")


class Assignment(NamedTuple):
    """Each loader with the files that it is to read, and about how many such parts there are."""

    parts: Iterable[tuple[Loader, Pack]]
    size: int = 1


def _recognised(pack: Pack, owners: Owners, options: Options) -> Iterator[tuple[Loader, Pack]]:
    alone = {name for name, own in owners.items() if any(owner and owner.scope == "file" for owner in own)}
    together = {own[0] for name, own in owners.items() if own[0] and name not in alone}
    unread = set() if together else owners.keys() - alone
    for member in pack.members(alone.__contains__) if alone else ():
        for owner, part in zip(owners[member.name], _parts(member, options), strict=True):
            if owner:
                yield owner.loader, pack.only(part)
            else:
                unread.add(part.name)
    for form in together:
        yield form.loader, pack.without(alone)
    if unread:
        log.warning("%s: not read, being in no known format: %s", pack.label, listing(sorted(unread)))


def assign(pack: Pack, stated: str | Loader | None, options: Options) -> Assignment:
    """By the formats found in an input, or by the stated one."""
    if isinstance(stated, Loader):
        return Assignment([(stated, pack)])
    if stated and FORMATS[stated].scope != "file":
        return Assignment([(FORMATS[stated].loader, pack)])
    if stated:
        if pack.loose == {}:
            raise _nothing_known(pack, ())
        members = (part for member in pack.members() for part in _parts(member, options))
        return Assignment(
            ((FORMATS[stated].loader, pack.only(member)) for member in members), len(pack.loose or ()) or 1
        )
    owners = _owners(pack, options)
    if all(owner in (None, FORMATS["cec"]) for own in owners.values() for owner in own):
        owners |= _unclear_tables(pack, owners, options)
    if not any(map(any, owners.values())):
        raise _nothing_known(pack, owners)
    tables = sum(owner.scope == "file" for own in owners.values() for owner in own if owner)
    return Assignment(_recognised(pack, owners, options), max(tables, 1))
