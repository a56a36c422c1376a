"""IOHprofiler's logs, in the old format (.info) and the new one (JSON)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...errors import KodkodError
from ...schema.records import Note, Problem, Source
from ...schema.runs import Points, build_runs
from ..files.packs import Pack
from ..files.unpack import Member
from ..options import Options
from ..text.blocks import Blocks, read_logs
from ..text.info import Finder
from .index import Scenario, is_index, read_scenarios

OPTIONS = ("suite", "algorithm", "optimum", "direction")

_OLD_HEADER = re.compile(rb'(\xef\xbb\xbf)?\s*"function evaluation"')
_NEW_HEADER = re.compile(rb"(\xef\xbb\xbf)?\s*evaluations\s+raw_y")
_ROUNDING = 1e-9  # the data files have ten decimals


def recognise(member: Member) -> bool:
    if member.suffix == ".json":
        return is_index(member)
    return member.suffix == ".dat" and bool(_OLD_HEADER.match(member.head) or _NEW_HEADER.match(member.head))


def _values(name: str, header: bytes, rows: np.ndarray) -> np.ndarray:
    """Evaluations and untransformed values: the best so far in the old format, the current in the new."""
    if _OLD_HEADER.match(header):
        return rows[:, [0, 2]]
    if not _NEW_HEADER.match(header):
        raise KodkodError(f"{name} does not start each run with IOHprofiler's header; ingest other formats apart")
    if b"F2" in header.split():
        raise KodkodError(f"{name} holds multi-objective results; kodkod stores single-objective ones only")
    return rows[:, :2]


def _attach_rows(scenarios: list[Scenario], blocks: dict[str, Blocks]) -> None:
    """Several scenarios may name one data file; they take its runs in order."""
    find = Finder(blocks)
    readers: defaultdict[str, list[Scenario]] = defaultdict(list)
    for scenario in scenarios:
        if name := find(scenario.file, scenario.path):
            readers[name].append(scenario)
        else:
            message = f"skipped {len(scenario.runs)} runs, because {scenario.path.rpartition('/')[2]} is missing"
            scenario.log.append(Note("missing file", message, scenario.file))
    for name, sharing in readers.items():
        listed = sum(len(scenario.runs) for scenario in sharing)
        found = iter(blocks[name].runs(listed, name, sharing[0].log))
        sharing[0].log += blocks[name].notes
        for scenario in sharing:
            scenario.data_file = name
            scenario.rows = [_values(name, *block) for _, block in zip(scenario.runs, found, strict=False)]
    scenarios[0].log += [
        Note("unlisted file", "not read, because no .json or .info lists it", name)
        for name in blocks
        if name not in readers
    ]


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
                raise KodkodError(f"{scenario.file} does not say whether it was maximised; give --direction")
            scenario.direction = "max" if seen == {1.0} else "min"
            message = f"the header gives no direction; took {scenario.direction}, as the best values move that way"
            scenario.log.append(Note("direction", message, scenario.file))
        scenario.problem = replace(scenario.problem, direction=scenario.direction or "min")


def _points(scenario: Scenario) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
    """Run, evaluations and value of each point, and whether improvements are missing among them."""
    count = len(scenario.rows)
    run = np.repeat(np.arange(count), [len(rows) for rows in scenario.rows])
    spent, value = np.concatenate(scenario.rows).T
    best_at, best = np.array([(r.best_at, r.best) for r in scenario.runs[:count]], float).T
    known = np.flatnonzero(np.isfinite(best) & (best_at > 0))
    if not len(known):
        return run, spent, value, False
    # The JSON has each run's best in full precision, and rounding must not make another point look better.
    sign = -1 if scenario.problem.direction == "max" else 1
    with np.errstate(invalid="ignore"):
        gap = sign * (value - best[run]) / np.maximum(1, abs(best[run]))
    if (gap < -_ROUNDING).any():
        scenario.log.append(Note("best differs", "has a better value than its JSON gives; kept it", scenario.data_file))
    close = abs(gap) <= _ROUNDING
    rounded = close & ((gap < 0) | (spent == best_at[run]))
    value = np.where(rounded, best[run], value)
    sparse = not np.isin(known, run[gap <= _ROUNDING]).all()
    if sparse:
        message = "lacks some improvements, so its hitting times are upper bounds"
        scenario.log.append(Note("sparse log", message, scenario.data_file))
    extra = np.setdiff1d(known, run[spent == best_at[run]])
    return np.r_[run, extra], np.r_[spent, best_at[extra]], np.r_[value, best[extra]], sparse


def _errors(scenario: Scenario, value: np.ndarray, optimum: float | None) -> tuple[np.ndarray, np.ndarray]:
    """The columns value and error, NaN where unknown."""
    unknown = np.full(len(value), np.nan)
    if optimum is not None:
        error = (value - optimum) * (-1 if scenario.problem.direction == "max" else 1)
        if (error < -1e-8 * max(1, abs(optimum))).any():
            raise KodkodError(f"{scenario.data_file} has values better than --optimum {optimum:g}")
        return value, error
    if not scenario.logs_errors:
        return value, unknown
    if (value < -1e-8).any():
        raise KodkodError(
            f"{scenario.data_file} has negative values, so its function is not BBOB's; name its suite with --suite"
        )
    return unknown, value


def _source(pack: Pack, name: str, algorithm: str, scenarios: list[Scenario], options: Options) -> Source:
    filled = [scenario for scenario in scenarios if scenario.rows]
    if not filled:
        raise KodkodError(
            f"found no runs of {algorithm}" + "".join(f": {n.file}: {n.message}" for n in scenarios[0].log[:1])
        )
    problems: list[Problem] = [scenario.problem for scenario in filled]
    counts = [len(scenario.rows) for scenario in filled]
    parts, resolutions = [], []
    for first, scenario in zip(np.cumsum([0, *counts]), filled, strict=False):
        run, spent, value, sparse = _points(scenario)
        parts.append((run + first, spent, *_errors(scenario, value, options.optimum)))
        resolutions += ["checkpoints" if sparse else "improvements"] * len(scenario.rows)
    listed = [run for scenario in filled for run in scenario.runs[: len(scenario.rows)]]
    runs = build_runs(
        problems,
        np.repeat(np.arange(len(filled)), counts),
        algorithm=algorithm,
        resolution=resolutions,
        points=Points(*map(np.concatenate, zip(*parts, strict=True))),
        instance=[run.instance for run in listed],
        evaluations=np.array([run.evaluations for run in listed], float),
        status=["unfinished" if run.evaluations is None else "finished" for run in listed],
    )
    files = {file for scenario in filled for file in (scenario.file, scenario.data_file)}
    kind = "errors" if runs.table["best_error"].null_count < len(listed) else "raw values"
    return Source(
        name, "ioh", pack.digest(files), problems, runs,
        settings={algorithm: scenarios[0].settings},
        log=[note for scenario in scenarios for note in scenario.log],
        reading=f"IOHprofiler logs of {kind} in {len(files)} files",
    )  # fmt: skip


def _by_algorithm(scenarios: list[Scenario], stated: str | None) -> dict[str, list[Scenario]]:
    """One name under several settings is several algorithms, told apart by the settings that differ."""
    variants: defaultdict[str, list[dict[str, str]]] = defaultdict(list)
    for scenario in scenarios:
        if scenario.settings not in variants[scenario.algorithm]:
            variants[scenario.algorithm].append(scenario.settings)
    groups: defaultdict[str, list[Scenario]] = defaultdict(list)
    for scenario in scenarios:
        others = variants[scenario.algorithm]
        own = [f"{k}={v}" for k, v in scenario.settings.items() if any(other.get(k) != v for other in others)]
        groups[stated or scenario.algorithm + (f" ({', '.join(own)})" if own else "")].append(scenario)
    if stated and len(variants) > 1:
        scenarios[0].log.append(Note("joined algorithms", f"stored the runs of {len(variants)} algorithms as {stated}"))
    return groups


def load(pack: Pack, options: Options) -> Iterator[Source | KodkodError]:
    """One source per algorithm."""
    indexes, blocks = read_logs(pack, (".info", ".json"), (".dat",), b'"e%', needed=2)
    scenarios = [scenario for member in indexes for scenario in read_scenarios(member, options)]
    if not scenarios:
        raise KodkodError("found no .json or .info file that lists runs; give the folder that holds those")
    _attach_rows(scenarios, blocks)
    _settle_directions(scenarios)
    groups = _by_algorithm(scenarios, options.algorithm)
    for algorithm, own in groups.items():
        try:
            yield _source(pack, pack.name if len(groups) == 1 else f"{pack.name}:{algorithm}", algorithm, own, options)
        except KodkodError as error:
            yield error
