"""The files in which IOHprofiler lists its runs."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from ...errors import KodkodError
from ...schema.records import Problem
from ...schema.suites import DIRECTIONS
from ..files.unpack import Member
from ..logs import Listing
from ..options import Options
from ..text.decoding import decode
from ..text.info import read_entries
from .problems import NICHING, logs_errors, problem_of

_BARE_WORD = re.compile(r'"(?:[^"\\]|\\.)*"|-?\b(nan|inf)\b')


# The logger escapes no quote or backslash, but it keeps to its layout.
_TEXT_LINE = re.compile(
    r'^\t"(algorithm|experiment_attributes|function_name)": (.*?["}\]]), ?\r?\n(?=\t")', re.M | re.S
)
_ALGORITHM = re.compile(r'\{"name": "(?P<name>.*?)", "info": "(?P<info>.*)"\}', re.S)
_ATTRIBUTE = re.compile(r'\{"(.*?)": "(.*?)"\}(?=, ?\{"|\]\Z)', re.S)
_DATA_FILE = re.compile(r"(?:^|/)data_f(\d{1,9})_([^/]+)/IOHprofiler_f\d+_DIM([1-9]\d{0,8})\.dat$")


class Run(NamedTuple):
    """As listed: `best` is the best value, found at `best_at`, at the point `x`."""

    instance: int | None
    evaluations: float | None
    best_at: float | None = None
    best: float | None = None
    x: Sequence[float] = ()


@dataclass(kw_only=True)
class Scenario(Listing):
    """The loader fills in the data file's `header`, and `rows`, one array per run found."""

    path: str
    settings: dict[str, str]
    problem: Problem
    direction: Literal["min", "max"] | None
    runs: list[Run]
    header: bytes = b""
    rows: list[np.ndarray] = field(default_factory=list)

    @property
    def sign(self) -> int:
        """1 where lower logged values are better, else -1."""
        return -1 if self.problem.direction == "max" and not logs_errors(self.problem) else 1


def _problem(file: str, stated: str, function: str, name: str, dimension: int, options: Options) -> Problem:
    try:
        return problem_of(stated, function, name, dimension, options)
    except ValueError as error:
        raise KodkodError(f"{file} {error}") from None


def _direction(maximised: bool | None, problem: Problem, options: Options) -> Any:
    if maximised is not None:
        return "max" if maximised else "min"
    if logs_errors(problem):
        return "max" if problem.suite == NICHING else "min"
    return options.direction or DIRECTIONS.get(problem.suite)


def _settings(info: Any, attributes: Any = ()) -> dict[str, str]:
    settings = {} if info in (None, "", "_", "algorithm_info") else {"info": str(info)}
    return settings | {str(key): str(value) for pair in attributes for key, value in pair.items()}


def _from_info(member: Member, options: Options) -> Iterator[Scenario]:
    for entry in read_entries(member):
        header = entry.header
        if not header.get("funcid") or not header.get("algid"):
            raise entry.refuse("the header above lacks funcId or algId")
        words = header.get("suite", ""), header["funcid"], header.get("funcname", "")
        problem = _problem(member.name, *words, entry.number("DIM", 1), options)
        maximised = header["maximization"].upper()[:1] in "T1" if header.get("maximization") else None
        for path, listed in entry.paths:
            runs = [Run(run.instance, run.evaluations) for run in listed]
            yield Scenario(
                file=member.name, algorithm=header["algid"], path=path, settings=_settings(header.get("alginfo")),
                problem=problem, direction=_direction(maximised, problem, options), runs=runs,
            )  # fmt: skip


def _whole(value: Any, least: int = 0, most: int = 2**53) -> int:
    if type(value) is not int or not least <= value < most:
        raise ValueError(f"{value!r} is out of range")
    return value


def _escaped(line: re.Match[str]) -> str:
    """One of the lines that hold the user's texts, as valid JSON."""
    key, text = line.groups()
    value: Any = text[1:-1]
    if key == "experiment_attributes":
        value = [{name: setting} for name, setting in _ATTRIBUTE.findall(text)]
    elif key == "algorithm":
        value = (found := _ALGORITHM.fullmatch(text)) and found.groupdict()
    return f'\t"{key}": {json.dumps(value)},\n' if value else line[0]


def _run(listed: dict[str, Any]) -> Run:
    best, instance = listed["best"], _whole(listed["instance"], 0, 2**31)
    return Run(instance, _whole(listed["evals"]), _whole(best["evals"]), float(best["y"]), best.get("x", ()))


def _from_json(member: Member, options: Options) -> Iterator[Scenario]:
    text = _TEXT_LINE.sub(_escaped, decode(member.data, member.name), count=3)
    if "nan" in text or "inf," in text or "inf}" in text or "inf]" in text:  # the logger prints them as C does
        text = _BARE_WORD.sub(lambda word: "NaN" if word[1] else word[0], text)
    index = json.loads(text, strict=False)
    algorithm, suite, name = index["algorithm"], str(index.get("suite", "")), str(index.get("function_name", ""))
    settings = _settings(algorithm.get("info"), index.get("experiment_attributes", ()))
    for scenario in index["scenarios"]:
        dimension = _whole(scenario["dimension"], 1, 2**31)
        problem = _problem(member.name, suite, str(index["function_id"]), name, dimension, options)
        runs = [_run(listed) for listed in scenario["runs"]]
        direction = _direction(index.get("maximization"), problem, options)
        path = scenario["path"].replace("\\", "/")
        # A logger that is moved to another function of the same number goes on writing to the same JSON.
        folder = re.match(r"data_f\d+_([^/]+)/", path)
        if folder and name and not name.startswith(folder[1]):
            raise KodkodError(f"{member.name} is about {name}, but lists {path}; log each suite to its own folder")
        yield Scenario(
            file=member.name, algorithm=str(algorithm["name"]), path=path, settings=settings,
            problem=problem, direction=direction, runs=runs,
        )  # fmt: skip


def from_name(file: str, options: Options) -> Scenario | None:
    """A data file that nothing lists. The logger writes no JSON if it is killed, or logs no improvement."""
    named = _DATA_FILE.search(file)
    if not named:
        return None
    problem = _problem(file, "", named[1], named[2], int(named[3]), options)
    direction, path = _direction(None, problem, options), posixpath.basename(file)
    scenario = Scenario(file=file, algorithm="", path=path, settings={}, problem=problem, direction=direction, runs=[])
    if direction is None:
        scenario.fault = KodkodError(f"{file} has no JSON file to say whether it was maximised; give --direction")
    return scenario


def is_index(member: Member) -> bool:
    return b'"function_id"' in member.head and b'"scenarios"' in member.head


def read_scenarios(member: Member, options: Options) -> list[Scenario]:
    """What a .info or .json file lists; nothing for a JSON file that is not IOHprofiler's."""
    if member.suffix == ".info":
        return list(_from_info(member, options))
    if not is_index(member) and "iohprofiler" not in member.name.lower().rpartition("/")[2]:
        return []
    try:
        return list(_from_json(member, options))
    except KeyError as error:
        raise KodkodError(f"{member.name} lacks the field {error}") from error
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise KodkodError(f"{member.name} is not valid IOHprofiler JSON: {error}") from error
