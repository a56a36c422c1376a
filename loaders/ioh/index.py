"""The files in which IOHprofiler lists its runs, and which problem each list is about."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from ...errors import KodkodError
from ...schema.records import Note, Problem
from ...schema.suites import DIRECTIONS, SUITES
from ..files.unpack import Member
from ..options import Options
from ..text.decoding import decode
from ..text.info import read_entries

_BBOB_NAMES = {number: name.lower() for number, name in enumerate(SUITES["bbob"].names, 1)}
_NO_SUITE = ("", "unknown_suite", "no suite", "none", "unknown")
_BARE_WORD = re.compile(r'"(?:[^"\\]|\\.)*"|-?\b(nan|inf)\b')


class Run(NamedTuple):
    instance: int
    evaluations: float | None
    best_at: float | None = None
    best: float | None = None


@dataclass
class Scenario:
    """Some runs of one algorithm on one problem. The loader fills in `rows`, one array per run found."""

    file: str
    path: str
    algorithm: str
    settings: dict[str, str]
    problem: Problem
    direction: Literal["min", "max"] | None
    runs: list[Run]
    data_file: str = ""
    rows: list[np.ndarray] = field(default_factory=list)
    log: list[Note] = field(default_factory=list)

    @property
    def logs_errors(self) -> bool:
        """On BBOB and its relatives, the untransformed value is already the distance from the optimum."""
        return self.problem.suite in ("bbob", "sbox") or "ManyAffine" in (self.problem.function, self.problem.name)


def _problem(stated: str, function: str, name: str, dimension: int, options: Options) -> Problem:
    number = int(function) if re.fullmatch(r"[0-9]{1,9}", function) else None
    suite = options.suite or ("" if stated.lower() in _NO_SUITE else stated.lower())
    if not options.suite and suite in ("", "bbob"):
        expected = _BBOB_NAMES.get(number or 0)
        is_bbob = expected and (re.sub(r"[\W_]", "", name.lower()) == expected if name else suite == "bbob")
        suite = "bbob" if is_bbob else ""
    if suite and number is not None:
        return Problem(suite, number, dimension, name=name or None)
    # Outside a suite, IOHexperimenter hands out numbers as functions are wrapped, so only the name identifies one.
    return Problem(suite or "ioh", name or (function if number is None else number), dimension)


def _direction(maximised: bool | None, problem: Problem, options: Options) -> Any:
    if maximised is not None:
        return "max" if maximised else "min"
    return options.direction or DIRECTIONS.get(problem.suite)


def _settings(info: Any, attributes: Any = ()) -> dict[str, str]:
    settings = {} if info in (None, "", "_", "algorithm_info") else {"info": str(info)}
    return settings | {str(key): str(value) for pair in attributes for key, value in pair.items()}


def _from_info(member: Member, options: Options) -> Iterator[Scenario]:
    for entry in read_entries(member):
        header = entry.header
        if not header.get("funcid") or not header.get("algid"):
            raise entry.refuse("the header above lacks funcId or algId")
        problem = _problem(
            header.get("suite", ""), header["funcid"], header.get("funcname", ""), entry.number("DIM", 1), options
        )
        maximised = header["maximization"].upper()[:1] in "T1" if header.get("maximization") else None
        for path, listed in entry.paths:
            runs = [Run(run.instance, run.evaluations) for run in listed]
            direction = _direction(maximised, problem, options)
            yield Scenario(
                member.name, path, header["algid"], _settings(header.get("alginfo")), problem, direction, runs
            )


def _whole(value: Any, least: int = 0, most: int = 2**53) -> int:
    if type(value) is not int or not least <= value < most:
        raise ValueError(f"{value!r} is out of range")
    return value


def _from_json(member: Member, options: Options) -> Iterator[Scenario]:
    text = decode(member.data, member.name)
    if "nan" in text or "inf," in text or "inf}" in text or "inf]" in text:  # the logger prints them as C does
        text = _BARE_WORD.sub(lambda word: "NaN" if word[1] else word[0], text)
    index = json.loads(text, strict=False)
    algorithm, suite, name = index["algorithm"], str(index.get("suite", "")), str(index.get("function_name", ""))
    settings = _settings(algorithm.get("info"), index.get("experiment_attributes", ()))
    for scenario in index["scenarios"]:
        problem = _problem(suite, str(index["function_id"]), name, _whole(scenario["dimension"], 1, 2**31), options)
        runs = [
            Run(_whole(r["instance"], 0, 2**31), _whole(r["evals"]), _whole(r["best"]["evals"]), float(r["best"]["y"]))
            for r in scenario["runs"]
        ]
        direction = _direction(index.get("maximization"), problem, options)
        path = scenario["path"].replace("\\", "/")
        # A logger that is moved to another function of the same number goes on writing to the same JSON.
        folder = re.match(r"data_f\d+_([^/]+)/", path)
        if folder and name and not name.startswith(folder[1]):
            raise KodkodError(f"{member.name} is about {name}, but lists {path}; log each suite to its own folder")
        yield Scenario(member.name, path, str(algorithm["name"]), settings, problem, direction, runs)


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
