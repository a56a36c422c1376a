"""COCO's logs, old and new, of every single-objective suite."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ...errors import KodkodError
from ...schema.records import Note, Problem, Source
from ...schema.runs import build_runs
from ...schema.suites import bbob_suite, suite_named
from ...schema.targets import FINAL_TARGET
from ..files.packs import Pack
from ..files.unpack import Member
from ..logs import Listing, no_runs, read_indexes, separate, sources, without_index
from ..options import Options
from ..text.blocks import Blocks, read_logs
from ..text.decoding import decode
from ..text.info import Entry, Finder, Listed, read_entries
from .points import Run, merge_points

OPTIONS = ("suite", "algorithm")

_DATA_HEADER = re.compile(rb"(\xef\xbb\xbf)?[\s%]*%\s*(function evaluation|f evaluations|instance\s*=|index\s*=)")
_OPTIMUM = re.compile(rb"Fopt \(\s*([+-]?\d+\.?\d*(?:[eE][+-]?\d+)?)\s*\)")
_FILE_NAME = re.compile(r"(?i)(?<![a-z])f(\d{1,3})_DIM(\d{1,5})[^/]*$")
_NO_ROWS = np.empty((0, 3))


def recognise(member: Member, options: Options) -> bool:
    # IOHprofiler's .info files look like COCO's single-objective ones, so there only the data files tell.
    if member.suffix == ".info":
        return bool(re.search(rb"\bindicator\s*=", member.head))
    return member.suffix in (".dat", ".tdat") and bool(_DATA_HEADER.match(member.head))


@dataclass(kw_only=True)
class _Listing(Listing):
    """`listed` is None where no .info is left. The loader fills in `runs`."""

    entry: Entry
    problem: Problem
    path: str
    listed: list[Listed] | None
    runs: list[Run] = field(default_factory=list)


def _problem(entry: Entry, pack: Pack, options: Options) -> Problem:
    function, dimension = entry.number("funcId"), entry.number("DIM", 1)
    stated, given = suite_named(entry.header.get("suite", "")), suite_named(options.suite or "")
    if stated and given not in ("", stated):
        raise entry.refuse(f"the header names the suite {stated}, not {options.suite}; leave out --suite")
    folder = (pack.origin or "").partition("/")[0]
    suite = stated or given or (suite_named(folder) if folder != "test" else "")
    if not suite and dimension > 40:
        raise entry.refuse(f"the header names no suite, and {dimension} dimensions are too many for bbob; give --suite")
    return Problem(bbob_suite(function) if suite in ("", "bbob") else suite, function, dimension)


def _listings(member: Member, pack: Pack, options: Options) -> Iterator[_Listing]:
    for entry in read_entries(member):
        problem, algorithm = _problem(entry, pack, options), entry.header.get("algid", "")
        for path, listed in entry.paths:
            yield _Listing(file=entry.file, algorithm=algorithm, entry=entry, problem=problem, path=path, listed=listed)


def _from_name(name: str, dat: Blocks, pack: Pack, options: Options) -> _Listing | None:
    """A data file whose .info is lost: its name gives function and dimension, and nothing gives the instances."""
    named = _FILE_NAME.search(name)
    if not named:
        return None
    is_new = any(b"g evaluations" in header for header in dat.headers)
    header = {"funcid": named[1], "dim": named[2], "data_format": "bbob-new" if is_new else ""}
    entry = Entry(name, 1, header, b"", [])
    prefix = posixpath.basename(name[: named.start()]).strip("_- ")
    algorithm = prefix if re.search(r"[^\W\d_]", prefix) and not prefix.lower().startswith("bbobexp") else ""
    listing = _Listing(
        file=name,
        algorithm=algorithm,
        entry=entry,
        problem=Problem("", 0, None),
        path=posixpath.basename(name),
        listed=None,
    )
    try:
        if is_new and not options.suite:  # the old format had BBOB's functions only
            raise KodkodError(
                f"no .info file lists {name} and names its suite; give --suite bbob, or whichever suite was run"
            )
        listing.problem = _problem(entry, pack, options)
    except KodkodError as error:
        listing.fault = error
    return listing


def _pair(name: str, sharing: list[_Listing], dat: Blocks, tdat: Blocks | None) -> None:
    """Blocks name no instance, so they pair with the listed runs by position."""
    if any(b"algorithm type = best" in header for header in dat.headers):
        raise KodkodError(f"{name} holds the ERT of a composite reference algorithm, not runs")
    if dat.headers and not any(dat.headers):
        raise KodkodError(f"{name} has no % header lines, so it is damaged or not COCO's; ingest other formats apart")
    first, log = sharing[0], sharing[0].log
    listed: list[tuple[_Listing, Listed | None]] = [(own, run) for own in sharing for run in own.listed or ()]
    if first.listed is None:
        listed = [(first, None)] * len(dat.filled)
        log.append(Note("no .info", "is in no .info file, so the instances of its runs are unknown", name))
    crossings, timed = dat.runs(len(listed), name, log), tdat.runs(len(listed), name, []) if tdat else []
    if len(timed) < min(len(crossings), len(listed)):
        if first.listed is not None:
            log.append(Note("no .tdat", "some runs are in no .tdat file; took their lengths from the .info", name))
        elif not first.entry.header["data_format"]:  # only the new logger ends a .dat with the last evaluation
            raise KodkodError(f"{name} does not say how long its runs were; put its .info or .tdat file beside it")
    for n, ((own, run), (header, rows)) in enumerate(zip(listed, crossings, strict=False)):
        _, others = timed[n] if n < len(timed) else (b"", _NO_ROWS)
        if not len(rows):
            log.append(Note("empty run", f"skipped run {n + 1}, which has no rows", name))
            continue
        instance, length = run or (None, None)
        if is_cut := run is not None and length is None:
            message = f"instance {instance} never finished; kept it, as long as its data"
            log.append(Note("unfinished run", message, own.file, own.entry.line))
        optimum = float(stated[1]) if (stated := _OPTIMUM.search(header)) else np.nan
        counts_constraints = own.entry.header.get("data_format", "").startswith("bbob-new")
        own.runs.append(Run(name, own.problem, instance, length, is_cut, optimum, counts_constraints, rows, others))


def _attach_runs(listings: list[_Listing], blocks: dict[str, Blocks]) -> set[str]:
    """Several listings may name one data file; they take its runs in order. Returns the files that were named."""
    find = Finder(blocks)
    readers: defaultdict[str, list[_Listing]] = defaultdict(list)
    for listing in listings:
        if name := find(listing.file, re.sub(r"(?i)\.t?dat$", "", listing.path) + ".dat"):
            readers[name].append(listing)
        else:
            message = f"skipped {len(listing.listed or ())} runs, because {listing.path.rpartition('/')[2]} is missing"
            listing.log.append(Note("missing file", message, listing.file, listing.entry.line))
    for name, sharing in readers.items():
        if all(listing.listed == [] for listing in sharing):
            continue
        timed, first = find("", re.sub(r"(?i)dat$", "tdat", name)), sharing[0]
        try:
            _pair(name, sharing, blocks[name], blocks.get(timed or ""))
        except KodkodError as error:
            for listing in sharing:
                listing.fault = error
        first.data_files = [name, timed] if timed else [name]
        first.log += [note for file in first.data_files for note in blocks[file].notes]
    return set(readers)


def _settings(listings: list[_Listing], log: list[Note]) -> dict[str, str]:
    """A comment is not worth a refusal, least of all in a published data set that the user cannot mend."""
    if entry := next((listing.entry for listing in listings if listing.entry.comment), None):
        try:
            return {"comment": decode(entry.comment, entry.file)}
        except KodkodError:
            log.append(Note("comment", "left out the comment above, which is not UTF-8 text", entry.file, entry.line))
    return {}


def _source(pack: Pack, algorithm: str, listings: list[_Listing]) -> Source:
    found = [run for listing in listings for run in listing.runs]
    if not found:
        raise no_runs(algorithm, listings)
    log = [note for listing in listings for note in listing.log]
    problems = list(dict.fromkeys(run.problem for run in found))
    place = {problem: n for n, problem in enumerate(problems)}
    points, lengths = merge_points(found, log)
    runs = build_runs(
        problems,
        [place[run.problem] for run in found],
        algorithm=algorithm,
        resolution="targets",
        points=points,
        instance=[run.instance for run in found],
        evaluations=lengths,
        stop_target=FINAL_TARGET,
        status=["unfinished" if run.is_cut else "finished" for run in found],
    )
    suites = ", ".join(sorted({problem.suite for problem in problems}))
    files = {file for listing in listings for file in (listing.file, *listing.data_files)}
    return Source(
        pack.name, "coco", pack.digest(files), problems, runs,
        settings={algorithm: _settings(listings, log)},
        log=log,
        reading=f"COCO logs of {suites} in {len(files)} files",
    )  # fmt: skip


def load(pack: Pack, options: Options) -> Iterator[Source | KodkodError]:
    """One source per algorithm."""
    members, blocks = read_logs(pack, (".info",), (".dat", ".tdat"), b"%", needed=3)
    indexes = [member for member in members if re.search(rb"(?i)\b(funcId|indicator)\s*=", member.head)]
    listings, damaged = read_indexes(indexes, lambda member: _listings(member, pack, options))
    dats = sorted(name for name in blocks if name.lower().endswith(".dat"))
    for name in without_index(dats, [*listings, *damaged]):
        if listing := _from_name(name, blocks[name], pack, options):
            listings.append(listing)
    if not listings and not damaged:
        raise KodkodError("found no .info file that lists runs, and no data file named like bbobexp_f1_DIM2.dat")
    named = _attach_runs(listings, blocks)
    listings = separate(pack, listings, damaged, options.algorithm)
    others = sorted({member.name for member in members} - {member.name for member in indexes})
    unread = [Note("other .info", "not read, because it has no header with funcId", name) for name in others]
    orphans = [] if damaged else [name for name in dats if name not in named]
    unread += [Note("unlisted file", "not read, because no .info lists it", name) for name in orphans]
    if listings:
        listings[0].log += unread
    yield from sources(pack, listings, damaged, options.algorithm, partial(_source, pack))
