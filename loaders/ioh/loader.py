"""IOHprofiler's logs, in the old format (.info) and the new one (JSON)."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...errors import KodkodError
from ...schema.records import Note, Source
from ..files.packs import Pack
from ..files.unpack import Member
from ..logs import read_indexes, separate, sources, without_index
from ..options import Options
from ..text.blocks import Blocks, Fields, read_logs
from ..text.info import Finder
from .boxed import tell_boxed
from .index import Run, Scenario, from_name, is_index, read_scenarios
from .runs import BEST, ROUNDING, VIOLATION, source_of

OPTIONS = ("suite", "algorithm", "optimum", "direction")

_OLD_HEADER = re.compile(rb'(\xef\xbb\xbf)?\s*"function evaluation"')
_NEW_HEADER = re.compile(rb"(\xef\xbb\xbf)?\s*evaluations\s+raw_y")


def recognise(member: Member, options: Options) -> bool:
    if member.suffix == ".json":
        return is_index(member)
    return member.suffix == ".dat" and bool(_OLD_HEADER.match(member.head) or _NEW_HEADER.match(member.head))


def _place(header: bytes, names: tuple[bytes, ...]) -> int | None:
    words = header.split()
    return next((words.index(name) for name in names if name in words), None)


def _fields(member: Member) -> Fields:
    """Evaluations, the value, and the violation of constraints if that is logged."""
    header = member.head.partition(b"\n")[0]
    return 0, _place(header, BEST) or 1, _place(header, VIOLATION) or 2


def _values(name: str, header: bytes, rows: np.ndarray) -> np.ndarray:
    """Evaluations and untransformed values, NaN where infeasible: the best so far in the old format."""
    if _OLD_HEADER.match(header):
        return rows[:, [0, 2]]
    if not _NEW_HEADER.match(header):
        raise KodkodError(f"{name} does not start each run with IOHprofiler's header; ingest other formats apart")
    if b"F2" in header.split():
        raise KodkodError(f"{name} holds multi-objective results; kodkod stores single-objective ones only")
    if _place(header, VIOLATION):
        return np.c_[rows[:, 0], np.where(rows[:, 2] > 0, np.nan, rows[:, 1])]
    return rows[:, :2]


def _holds_best(rows: np.ndarray, run: Run) -> bool:
    values = rows[rows[:, 0] == run.best_at, 1]
    return bool(np.isclose(values, run.best or 0, ROUNDING, ROUNDING).any())


def _list_all(scenario: Scenario, blocks: list[np.ndarray], name: str) -> None:
    """An interval logger lists a run only if it happened to log an improvement, so find each by its best."""
    waiting, scenario.runs = deque(scenario.runs), []
    for rows in blocks:
        is_next = waiting and _holds_best(rows, waiting[0])
        scenario.runs.append(waiting.popleft() if is_next else Run(None, rows[-1, 0]))
    if waiting:
        raise KodkodError(f"{name} does not hold the runs that {scenario.file} lists; log each to its own folder")
    unlisted = sum(run.instance is None for run in scenario.runs)
    message = f"no JSON lists {unlisted} of its runs; their instances are unknown, and they end at their last rows"
    scenario.log.append(Note("unlisted runs", message, name))


def _read_file(name: str, sharing: list[Scenario], blocks: Blocks) -> None:
    first = sharing[0]
    if len(sharing) == 1 and len(first.runs) < len(blocks.headers) and not first.file.endswith(".info"):
        filled = [rows for _, rows in blocks.filled]
        # Otherwise the further runs are the last ones, which were cut short.
        if len(first.runs) < len(filled) and (first.file == name or any(rows[0, 0] > 1 for rows in filled)):
            _list_all(first, filled, name)
    found = iter(blocks.runs(sum(len(scenario.runs) for scenario in sharing), name, first.log))
    first.log += blocks.notes
    for scenario in sharing:
        scenario.data_files, scenario.header = [name], blocks.headers[0] if blocks.headers else b""
        scenario.rows = [_values(name, *block) for _, block in zip(scenario.runs, found, strict=False)]


def _attach_rows(scenarios: list[Scenario], blocks: dict[str, Blocks]) -> set[str]:
    """Several scenarios may name one data file; they take its runs in order. Returns the files that were named."""
    find = Finder(blocks)
    readers: defaultdict[str, list[Scenario]] = defaultdict(list)
    for scenario in scenarios:
        if name := find(scenario.file, scenario.path):
            readers[name].append(scenario)
        else:
            message = f"skipped {len(scenario.runs)} runs, because {scenario.path.rpartition('/')[2]} is missing"
            scenario.log.append(Note("missing file", message, scenario.file))
    for name, sharing in readers.items():
        try:
            _read_file(name, sharing, blocks[name])
        except KodkodError as error:
            for scenario in sharing:
                scenario.fault = error
    return set(readers)


def _settle_directions(scenarios: list[Scenario]) -> None:
    """Where an old header is silent, the best-so-far column shows which way is better."""
    moves: defaultdict[str, set[float]] = defaultdict(set)
    for scenario in scenarios:
        if scenario.direction is None:
            curves = (best for _, best in map(np.transpose, scenario.rows) if len(best))
            moves[scenario.problem.key] |= {np.sign(best[-1] - best[0]) for best in curves}
    for scenario in scenarios:
        if scenario.direction is None and scenario.rows:
            seen = moves[scenario.problem.key] & {1.0, -1.0}
            if len(seen) != 1:
                fault = KodkodError(f"{scenario.file} does not say whether it was maximised; give --direction")
                scenario.fault = scenario.fault or fault
            scenario.direction = "max" if seen == {1.0} else "min"
            message = f"the header gives no direction; took {scenario.direction}, as the best values move that way"
            scenario.log.append(Note("direction", message, scenario.file))
        scenario.problem = replace(scenario.problem, direction=scenario.direction or "min")


def _name_variants(scenarios: list[Scenario]) -> None:
    """One name under several settings is several algorithms, told apart by the settings that differ."""
    variants: defaultdict[str, list[dict[str, str]]] = defaultdict(list)
    for scenario in scenarios:
        if scenario.settings not in variants[scenario.algorithm]:
            variants[scenario.algorithm].append(scenario.settings)
    for scenario in scenarios:
        others = variants[scenario.algorithm]
        own = [f"{k}={v}" for k, v in scenario.settings.items() if any(other.get(k) != v for other in others)]
        scenario.variant = f" ({', '.join(own)})" if own else ""


def load(pack: Pack, options: Options) -> Iterator[Source | KodkodError]:
    """One source per algorithm."""
    indexes, blocks = read_logs(pack, (".info", ".json"), (".dat",), b'"e%', needed=2, fields=_fields)
    scenarios, damaged = read_indexes(indexes, lambda member: read_scenarios(member, options))
    for name in without_index(sorted(blocks), [*scenarios, *damaged]):
        if blocks[name].filled and (scenario := from_name(name, options)):
            scenarios.append(scenario)
    if not scenarios and not damaged:
        raise KodkodError("found no .json or .info file that lists runs; give the folder that holds those")
    named = _attach_rows(scenarios, blocks)
    scenarios = separate(pack, scenarios, damaged, options.algorithm)
    if scenarios and not damaged:
        message = "not read, because no .json or .info lists it"
        scenarios[0].log += [Note("unlisted file", message, name) for name in blocks if name not in named]
    tell_boxed(scenarios, options)
    _settle_directions(scenarios)
    _name_variants(scenarios)
    yield from sources(pack, scenarios, damaged, options.algorithm, partial(source_of, pack, options))
