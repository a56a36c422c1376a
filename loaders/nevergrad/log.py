"""Logs of Nevergrad's ParametersLogger: one JSON object per evaluation."""

import dataclasses
import json
import re
from typing import Any

import numpy as np
import pyarrow as pa

from ...progress import listing
from ...schema.records import Problem, Source, content_hash
from ...schema.runs import Points, build_runs, previous
from ...schema.suites import is_cec, is_numbered
from ..files.packs import Pack
from ..files.unpack import Member
from ..options import Options
from ..tables.keys import beats_optimum, file_stem, group, marked, note_similar, texts
from ..tables.problems import function_named, is_unprintable, make_problem
from ..text.json_lines import JsonLines
from ..text.table import MAX_COUNT, MAX_INT32, Labels

OPTIONS = ("suite", "algorithm", "function", "instance", "dimension", "optimum")

CLIPPED = 5e20  # what Nevergrad logs for NaN, infinity and anything larger
_FIELDS = pa.schema({
    "#optimizer": pa.string(), "#parametrization": pa.string(), "#session": pa.string(),
    "#num-tell": pa.float64(), "#loss": pa.float64(), "#losses#1": pa.float64(),
    "#name": pa.string(), "#instrumentation": pa.string(),  # the first two, in early releases
})  # fmt: skip


def recognise(member: Member, options: Options) -> bool:
    return bool(re.search(rb'"#num-tell"\s*:', member.head))


def _tells(log: JsonLines) -> np.ndarray:
    tell = log.numbers("#num-tell")
    log.forbid(~log.absent("#losses#1"), "it has several objectives, and kodkod stores runs with one")
    log.forbid(log.absent("#loss"), "#loss is missing; mend or remove that line")
    whole = (tell >= 0) & (tell < MAX_COUNT) & (np.floor(tell) == tell)
    log.forbid(~whole, "#num-tell must be a whole number from 0; mend or remove that line")
    return tell


def _split(log: JsonLines, tell: np.ndarray, setup: np.ndarray) -> np.ndarray:
    """Each line's run. A session is a logger's life, not a run: a run starts where #num-tell restarts."""
    stream = group(setup, log.labels("#session").codes).of
    order = np.argsort(stream, kind="stable")
    before = previous(stream[order], tell[order], np.inf)
    back = np.zeros(len(tell), bool)
    back[order] = (tell[order] <= before) & (tell[order] > 0) & np.isfinite(before)
    log.forbid(back, "#num-tell goes back without restarting, so runs are interleaved; give each its own log file")
    starts = tell[order] <= before
    first, last = order[starts], order[np.r_[starts[1:], True]]
    # A run that was saved and resumed goes on under a new session.
    run = np.arange(len(first))
    waiting: dict[tuple[int, float], list[int]] = {}
    for part in np.argsort(first):
        earlier = waiting.get((setup[first[part]], tell[first[part]]), [])
        if len(earlier) > 1:
            raise log.refuse("this line resumes one of several earlier runs; give each its own log file", first[part])
        if earlier:
            run[part] = earlier.pop()
        waiting.setdefault((setup[first[part]], tell[last[part]] + 1), []).append(run[part])
    of = np.empty(len(tell), np.int64)
    of[order] = run[np.cumsum(starts) - 1]
    return of


def _count(value: Any) -> int:
    """The size of a number or of an array, as nested lists."""
    size = 1
    while isinstance(value, list) and value:
        size, value = size * len(value), value[0]
    return size


def _size(record: dict[str, Any]) -> int | None:
    """How many values the parameters have. Those that are searched over are logged with a sigma."""
    if "#instrumentation" in record:  # early releases log no sigma
        searched = [value for key, value in record.items() if not key.startswith("#") or key.startswith("#arg")]
    else:
        searched = [value for key, value in record.items() if "#" not in key and f"{key}#sigma" in record]
    return sum(map(_count, searched)) or None


def _problem(log: JsonLines, row: int, options: Options) -> Problem:
    record = log.record(row)
    cells: dict[str, Any] = {} if options.dimension else {"dimension": _size(record)}
    described = {"parametrization": record.get("#parametrization") or record.get("#instrumentation")}
    if not options.function:
        cells |= {"function": file_stem(log.member.name), "variant": content_hash(described)[:12]}
        if isinstance(function_named(cells["function"]), int) or is_numbered(options.suite or ""):
            raise log.refuse("the log does not name its function; give --function")
    try:
        problem = make_problem(cells, options)
    except ValueError as error:
        raise log.refuse(re.sub(r"name its column with \S+ \S+, or ", "", str(error))) from None
    return problem if options.function else dataclasses.replace(problem, descriptors=json.dumps(described))


def _algorithms(log: JsonLines, options: Options) -> Labels:
    said = log.labels("#optimizer", "#name")
    log.forbid(marked(said, is_unprintable), "#optimizer has a control character; remove it")
    note_similar(log.note, said.names)
    if not options.algorithm:
        log.forbid(marked(said, lambda name: not name), "#optimizer is missing; mend that line, or give --algorithm")
        return said
    if len(said.names) > 1:
        raise log.refuse(f"--algorithm would join {listing(said.names, 3)} into one; leave it out, and rename later")
    return Labels(said.codes, [options.algorithm])


def _losses(log: JsonLines, options: Options) -> tuple[np.ndarray, np.ndarray | None]:
    loss = log.numbers("#loss")
    if (clipped := np.isnan(loss) | (loss >= CLIPPED)).any():
        message = f"{clipped.sum():,} losses were NaN, infinite or above 5e20; they count as evaluations with no value"
        log.note("no value", message, clipped.argmax())
        loss[clipped] = np.nan
    if options.optimum is None:
        return loss, None
    error = loss - options.optimum
    log.forbid(beats_optimum(error, options.optimum), f"#loss is below --optimum {options.optimum:g}")
    return loss, error


def _settings(record: dict[str, Any]) -> dict[str, str]:
    return {key.removeprefix("#optimizer#"): str(v) for key, v in record.items() if key.startswith("#optimizer#")}


def load(pack: Pack, options: Options) -> list[Source]:
    (member,) = pack.members()
    log = JsonLines(member, _FIELDS)
    tell, algorithm = _tells(log), _algorithms(log, options)
    space = group(log.labels("#parametrization", "#instrumentation").codes)
    runs = group(_split(log, tell, group(algorithm.codes, space.of).of))
    if not 0 <= (options.instance or 0) <= MAX_INT32:
        raise log.refuse(f"--instance must be from 0 to {MAX_INT32:,}")
    problems = [_problem(log, row, options) for row in space.first]
    if not options.function:
        log.note("no function", f"named the function {problems[0].function} after the file; --function names it")
    loss, error = _losses(log, options)
    length = np.zeros(len(runs.first))
    np.maximum.at(length, runs.of, tell + 1)
    if (gaps := np.bincount(runs.of) < length).any():
        message = f"{gaps.sum():,} runs lack some evaluations, so what they reached when is only an upper bound"
        log.note("missing lines", message, runs.first[gaps.argmax()])
    lost = np.bincount(runs.of, ~np.isnan(loss)) == 0
    cut = log.is_cut & (np.arange(len(lost)) == runs.of[-1])
    batch = build_runs(
        problems,
        space.of[runs.first],
        algorithm=texts(algorithm, runs.first),
        resolution=np.where(gaps, "checkpoints", "improvements").tolist(),
        points=Points(runs.of, tell + 1, loss, error),
        instance=1 if options.instance is None and is_cec(problems[0].suite) else options.instance,
        status=np.select([lost, cut], ["failed", "unfinished"], "finished").tolist(),
        message=["no loss is a finite number" if failed else None for failed in lost],
    )
    firsts = group(algorithm.codes).first
    settings = {str(algorithm.names[algorithm.codes[row]]): _settings(log.record(row)) for row in firsts}
    reading = f"a ParametersLogger log of {'raw losses' if error is None else 'errors'}"
    name, digest = pack.name, pack.digest([member.name])
    return [Source(name, "nevergrad-log", digest, problems, batch, settings=settings, log=log.log, reading=reading)]
