"""Tables of named scores, such as an AUC: figures by which algorithms are judged, and that are not runs."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from ...schema.records import Source
from ..files.packs import Pack
from ..files.unpack import Member
from ..options import Options
from ..text.table import Labels, Table
from .algorithms import configurations
from .keys import PROBLEM_OPTIONS, group, marked, owners, places, problem_keys, repeated, texts
from .kinds import kind_of
from .leftovers import Context, check_leftovers
from .wide import lengthen

OPTIONS = (*PROBLEM_OPTIONS, "algorithm", "instance", "score")

_BUILT_IN = ("ert", "error", "anytime")


def recognise(member: Member, options: Options) -> bool:
    return kind_of(member, options) == "scores"


def _names(table: Table, column: int, options: Options) -> Labels:
    """Each row's score is named by --score, else by its column. kodkod's own measures keep their names."""
    if table.header.has("score_name"):
        said = table.labels(table.find("score_name"))
    else:
        said = Labels(table.codes(None), [options.score or table.header.names[column] or "score"])
    return Labels(said.codes, [f"imported-{name}" if str(name).lower() in _BUILT_IN else name for name in said.names])


def load(pack: Pack, options: Options) -> list[Source]:
    (member,) = pack.members()
    table = Table.open(member, lambda header: header.has("score"), "--column score=NAME", options)
    if not options.direction:
        raise table.refuse("it does not say whether a higher score is better; give --direction max or --direction min")
    lengthen(table, options)
    column, header = table.find("score"), table.header
    assert column is not None
    score, value = _names(table, column, options), table.numbers(column)
    table.forbid(np.isinf(value) & ((value > 0) == (options.direction == "max")), column, "which nothing could beat")
    algorithm, whose = configurations(table, options), owners(table, replace(options, direction=None))
    cell = group(algorithm.codes, whose.problem, whose.instance, score.codes)
    table.used.update(named := header.having("run", "seed"))
    again = repeated(group(cell.of, *map(table.codes, named)))
    # What else is said of a run does not matter, once the rows are told apart without it.
    spared = header.having("value", "error", "evaluations", "length", "hit", "ert") if again is None else ()
    context = Context(whose, group(algorithm.codes, whose.problem).of, algorithm.codes)
    check_leftovers(table, context, options, spared)
    if again is not None and named:
        raise table.refuse("an earlier row has the same algorithm, instance and run; keep one of them", again)
    if (empty := np.isnan(value) | marked(score, lambda name: not name)).any():
        table.note("no figure", f"left out {empty.sum():,} rows with no score, as not run", empty.argmax())
    kept = np.flatnonzero(~empty)
    scores = {
        "algorithm": texts(algorithm, kept),
        "problem": problem_keys(whose, kept),
        "instance": pa.array(whose.instance[kept], pa.int32(), from_pandas=True),
        "repeat": pa.array(places(cell)[kept], pa.int32()),
        "score": texts(score, kept),
        "direction": pa.repeat(options.direction, len(kept)),
        "value": value[kept],
    }
    table.note_unused()
    problems = [whose.problems[n] for n in np.unique(whose.problem[kept])]
    better = "higher" if options.direction == "max" else "lower"
    return [
        Source(
            pack.name, "scores", pack.digest([member.name]), problems, scores=pa.table(scores),
            settings=algorithm.by_name, log=table.log,
            reading=f"a table of {', '.join(map(str, score.names))}, where {better} is better",
        )
    ]  # fmt: skip
