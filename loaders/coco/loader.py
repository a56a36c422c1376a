"""COCO's logs, old and new, of every single-objective suite."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ...errors import KodkodError
from ...schema.records import Note, Problem, Source
from ...schema.runs import build_runs
from ...schema.suites import bbob_suite
from ...schema.targets import FINAL_TARGET
from ..files.packs import Pack
from ..files.unpack import Member
from ..options import Options
from ..text.blocks import Blocks, read_logs
from ..text.decoding import decode
from ..text.info import Entry, Finder, Listed, read_entries
from .points import Run, merge_points

OPTIONS = ("suite", "algorithm")

_DATA_HEADER = re.compile(rb"(\xef\xbb\xbf)?[\s%]*%\s*(function evaluation|f evaluations|instance\s*=|index\s*=)")
_OPTIMUM = re.compile(rb"Fopt \(\s*([+-]?\d+\.?\d*(?:[eE][+-]?\d+)?)\s*\)")
_NO_ROWS = np.empty((0, 3))


def recognise(member: Member) -> bool:
    # IOHprofiler's .info files look like COCO's single-objective ones, so there only the data files tell.
    if member.suffix == ".info":
        return bool(re.search(rb"\bindicator\s*=", member.head))
    return member.suffix in (".dat", ".tdat") and bool(_DATA_HEADER.match(member.head))


@dataclass
class _DataSet:
    """The runs of one algorithm."""

    runs: list[Run] = field(default_factory=list)
    files: set[str] = field(default_factory=set)
    log: list[Note] = field(default_factory=list)
    commented: Entry | None = None  # the first that has a comment


def _read(pack: Pack, log: list[Note]) -> tuple[list[Entry], dict[str, Blocks]]:
    indexes, blocks = read_logs(pack, (".info",), (".dat", ".tdat"), b"%", needed=3)
    entries: list[Entry] = []
    for member in indexes:
        if re.search(rb"(?i)\b(funcId|indicator)\s*=", member.head):
            entries += read_entries(member)
        else:
            log.append(Note("other .info", "not read, because it has no header with funcId", member.name))
    if not entries:
        raise KodkodError("found no .info file that lists runs; give the folder that holds the .info files")
    return entries, blocks


def _problem(entry: Entry, pack: Pack, options: Options) -> Problem:
    function, dimension = entry.number("funcId"), entry.number("DIM", 1)
    stated = entry.header.get("suite", "").lower()
    if stated and options.suite not in (None, stated):
        raise entry.refuse(f"the header names the suite {stated}, not {options.suite}; leave out --suite")
    folder = (pack.origin or "").partition("/")[0]
    suite = stated or options.suite or (folder if folder not in ("", "test") else None)
    if not suite and dimension > 40:
        raise entry.refuse(f"the header names no suite, and {dimension} dimensions are too many for bbob; give --suite")
    return Problem(bbob_suite(function) if suite in (None, "bbob") else suite, function, dimension)


def _pair(
    name: str, listed: list[tuple[Entry, Problem, Listed]], dat: Blocks, tdat: Blocks | None, log: list[Note]
) -> Iterator[tuple[Entry, Run]]:
    """Blocks name no instance, so they pair with the listed runs by position."""
    if any(b"algorithm type = best" in header for header in dat.headers):
        raise KodkodError(f"{name} holds the ERT of a composite reference algorithm, not runs")
    if dat.headers and not any(dat.headers):
        raise KodkodError(f"{name} has no % header lines, so it is damaged or not COCO's; ingest other formats apart")
    crossings, timed = dat.runs(len(listed), name, log), tdat.runs(len(listed), name, []) if tdat else []
    if len(timed) < min(len(crossings), len(listed)):
        log.append(Note("no .tdat", "some runs are in no .tdat file; took their lengths from the .info", name))
    for n, ((entry, problem, run), (header, rows)) in enumerate(zip(listed, crossings, strict=False)):
        _, others = timed[n] if n < len(timed) else (b"", _NO_ROWS)
        if not len(rows):
            log.append(Note("empty run", f"skipped run {n + 1}, which has no rows", name))
            continue
        if run.evaluations is None:
            message = f"instance {run.instance} never finished; kept it, as long as its data"
            log.append(Note("unfinished run", message, entry.file, entry.line))
        optimum = float(stated[1]) if (stated := _OPTIMUM.search(header)) else np.nan
        counts_constraints = entry.header.get("data_format", "").startswith("bbob-new")
        yield entry, Run(name, problem, run.instance, run.evaluations, optimum, counts_constraints, rows, others)


def _settings(entry: Entry | None, log: list[Note]) -> dict[str, str]:
    """A comment is not worth a refusal, least of all in a published data set that the user cannot mend."""
    if entry:
        try:
            return {"comment": decode(entry.comment, entry.file)}
        except KodkodError:
            log.append(Note("comment", "left out the comment above, which is not UTF-8 text", entry.file, entry.line))
    return {}


def _source(pack: Pack, name: str, algorithm: str, data: _DataSet) -> Source:
    problems = list(dict.fromkeys(run.problem for run in data.runs))
    place = {problem: n for n, problem in enumerate(problems)}
    points, lengths = merge_points(data.runs, data.log)
    runs = build_runs(
        problems,
        [place[run.problem] for run in data.runs],
        algorithm=algorithm,
        resolution="targets",
        points=points,
        instance=[run.instance for run in data.runs],
        evaluations=lengths,
        stop_target=FINAL_TARGET,
        status=["unfinished" if run.listed is None else "finished" for run in data.runs],
    )
    suites = ", ".join(sorted({problem.suite for problem in problems}))
    return Source(
        name, "coco", pack.digest(data.files), problems, runs,
        settings={algorithm: _settings(data.commented, data.log)},
        log=data.log,
        reading=f"COCO logs of {suites} in {len(data.files)} files",
    )  # fmt: skip


def load(pack: Pack, options: Options) -> Iterator[Source | KodkodError]:
    """One source per algorithm named in the .info files."""
    unread: list[Note] = []
    entries, blocks = _read(pack, unread)
    find = Finder(blocks)
    sets: defaultdict[str, _DataSet] = defaultdict(_DataSet)
    listings: defaultdict[str, list[tuple[Entry, Problem, Listed]]] = defaultdict(list)

    def owner(entry: Entry) -> _DataSet:
        return sets[options.algorithm or entry.header.get("algid") or pack.stem]

    for entry in entries:
        problem, data = _problem(entry, pack, options), owner(entry)
        data.files.add(entry.file)
        if entry.comment and not data.commented:
            data.commented = entry
        for path, runs in entry.paths:
            if name := find(entry.file, re.sub(r"(?i)\.t?dat$", "", path) + ".dat"):
                listings[name] += [(entry, problem, run) for run in runs]
            else:
                message = f"skipped {len(runs)} runs, because {path.rpartition('/')[2]} is missing"
                data.log.append(Note("missing file", message, entry.file, entry.line))

    for name, listed in listings.items():
        if not listed:
            continue
        first, _, _ = listed[0]
        data, timed = owner(first), find("", re.sub(r"(?i)dat$", "tdat", name))
        for entry, run in _pair(name, listed, blocks[name], blocks.get(timed or ""), data.log):
            owner(entry).runs.append(run)
        for file in filter(None, (name, timed)):
            data.files.add(file)
            data.log += blocks[file].notes

    orphans = sorted(name for name in blocks if name.lower().endswith(".dat") and name not in listings)
    unread += [Note("unlisted file", "not read, because no .info lists it", name) for name in orphans]
    next(iter(sets.values())).log += unread
    names = {entry.header.get("algid") for entry in entries}
    for algorithm, data in sets.items():
        if len(names) > len(sets):
            data.log.append(Note("joined algorithms", f"stored the runs of {len(names)} algorithms as {algorithm}"))
        if data.runs:
            yield _source(pack, pack.name if len(sets) == 1 else f"{pack.name}:{algorithm}", algorithm, data)
        else:
            yield KodkodError(
                f"found no runs of {algorithm}" + "".join(f": {n.file}: {n.message}" for n in data.log[:1])
            )
