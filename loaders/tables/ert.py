"""Plain tables of ERT figures that come without their runs."""

import numpy as np
import pyarrow as pa

from ...schema.records import Source
from ..files.packs import Pack
from ..files.unpack import Member
from ..options import Options
from ..text.table import Table
from .algorithms import configurations
from .keys import PROBLEM_OPTIONS, group, marked, owners, problem_keys, repeated, targets, texts
from .kinds import kind_of
from .leftovers import Context, check_leftovers
from .wide import lengthen

OPTIONS = (*PROBLEM_OPTIONS, "algorithm", "target")


def recognise(member: Member, options: Options) -> bool:
    return kind_of(member, options) == "ert"


def _figures(table: Table) -> np.ndarray:
    """ERT per row; NaN where there is no figure, which is not the same as no success."""
    column = table.find("ert")
    assert column is not None
    ert = table.numbers(column)
    table.forbid(ert < 1, column, "but an ERT is at least 1 evaluation; give evaluations, not ratios or logarithms")
    if "successes" in table.header.keys:
        never = table.counts(table.header.keys.index("successes")) == 0
        table.forbid(never & np.isfinite(ert), column, "though there are no successes; write inf")
        ert[never] = np.inf
    if (empty := np.isnan(ert)).any():
        message = f"left out {empty.sum():,} rows with no ERT, as not run; inf is what says that no run succeeded"
        table.note("no figure", message, empty.argmax())
    if "isupperbound" in table.header.keys:
        bound = marked(table.labels(table.header.keys.index("isupperbound")), lambda word: str(word).lower() == "true")
        if bound.any():
            table.note("upper bound", f"left out {bound.sum():,} figures that are only upper bounds", bound.argmax())
            ert[bound] = np.nan
    return ert


def load(pack: Pack, options: Options) -> list[Source]:
    (member,) = pack.members()
    table = Table.open(member, lambda header: header.has("ert"), "the columns target and ert", options)
    lengthen(table, options)
    algorithm, whose, target = configurations(table, options), owners(table, options), targets(table, options)
    ert, cells = _figures(table), group(algorithm.codes, whose.problem, target)
    check_leftovers(table, Context(whose, cells.of, algorithm.codes), options)
    if (row := repeated(cells)) is not None:
        raise table.refuse(
            "an earlier row has the same algorithm, problem and target; keep one figure for each. "
            "Figures per instance cannot be combined without their runs; to keep them as scores, give "
            "--column score=NAME --direction min",
            row,
        )
    kept = np.flatnonzero(~np.isnan(ert))
    figures = {
        "algorithm": texts(algorithm, kept),
        "problem": problem_keys(whose, kept),
        "target": target[kept],
        "ert": ert[kept],
    }
    table.note_unused()
    problems = [whose.problems[n] for n in np.unique(whose.problem[kept])]
    digest, reading = pack.digest([member.name]), f"a table of ERT at {len(np.unique(target))} targets"
    source = Source(pack.name, "ert", digest, problems, ert=pa.table(figures), log=table.log, reading=reading)
    source.settings = algorithm.by_name
    return [source]
