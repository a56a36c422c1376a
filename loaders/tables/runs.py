"""Plain tables of runs: hits of set targets, final values, or trajectories."""

import numpy as np

from ...schema.records import Source
from ...schema.runs import Hits, Runs, previous
from ..files.packs import Pack
from ..files.unpack import Member
from ..options import Options
from ..text.dialect import NO, YES
from ..text.table import Table
from .keys import PROBLEM_OPTIONS, group, marked, repeated, targets
from .kinds import has_results, is_study, kind_of
from .rows import RunRows
from .study import read_study
from .unclear import names_steps, refuse_statistics, statistics_in
from .values import value_runs
from .wide import lengthen

OPTIONS = (*PROBLEM_OPTIONS, "algorithm", "instance", "optimum", "target", "layout", "per_step", "run_length")


def recognise(member: Member, options: Options) -> bool:
    return kind_of(member, options) == "runs"


def _has_hits(table: Table) -> bool:
    """Success stands in for a hit only if runs stopped there, which runs of one length did not."""
    header = table.header
    if header.has("hit") or not (header.has("success") and header.has("target")):
        return header.has("hit")
    if table.rows == 1 or table.codes(table.find("evaluations")).any():
        return True
    if header.has("error", "value"):
        return False
    raise table.refuse("it does not say when runs reached the target; add a column hit, with that evaluation")


def _final(table: Table, role: str) -> np.ndarray:
    values = table.numbers(table.find(role))
    return np.where(np.isfinite(values), values, np.nan)


def _hits(table: Table, evaluations: np.ndarray) -> np.ndarray:
    """When each row's target was hit, or NaN."""
    column = table.find("hit")
    if column is not None:
        hit = table.counts(column, 1, never=True)
        table.forbid(hit > evaluations, column, "which is after the run's last evaluation; mend one of the two")
        if table.rows > 1 and (hit == 1).all():
            raise table.refuse(
                "hit is 1 in every row, but must say at which evaluation; name a yes-or-no column success"
            )
        return hit
    column = table.find("success")
    assert column is not None
    said = table.labels(column)
    table.forbid(~marked(said, lambda word: str(word).lower() in (*YES, *NO)), column, "but must be true or false")
    return np.where(marked(said, lambda word: word.lower() in YES), evaluations, np.nan)


def _hit_runs(rows: RunRows) -> tuple[Runs, str]:
    """One row per run and target."""
    table = rows.table
    target = targets(table, rows.options)
    evaluations = table.counts(table.find("length" if table.header.has("length") else "evaluations"))
    hit = _hits(table, evaluations)
    hit[rows.void()] = np.nan
    final = {f"best_{role}": _final(table, role) for role in ("value", "error")}
    rows.check_leftovers(rows.named or rows.cell)
    missed = np.isnan(hit)
    evaluations = np.where(missed & np.isnan(evaluations), rows.budget, evaluations)
    if (unknown := missed & np.isnan(evaluations) & ~rows.failed).any():
        raise table.refuse("a run that missed its target needs its length in a column evaluations", unknown.argmax())
    several = len(group(rows.cell.of, target).first) > len(rows.cell.first)
    runs = rows.named or (rows.cell if several else rows.singly)
    if (row := repeated(group(runs.of, target))) is not None:
        raise table.refuse("this run has this target in an earlier row too; tell runs apart in a column run", row)
    length = np.full(len(runs.first), np.nan)
    np.fmax.at(length, runs.of, np.fmax(evaluations, hit))
    if (short := missed & (evaluations < length[runs.of])).any():
        raise table.refuse("this run lasts longer in another of its rows; give it one length", short.argmax())
    if several:
        order = np.lexsort((-target, runs.of))
        when = np.nan_to_num(hit[order], nan=np.inf)
        if (early := when < previous(runs.of[order], when, 0)).any():
            raise table.refuse("this run hits a target before an easier one; mend its rows", order[early.argmax()])
    # With several rows to a run, a value may be the one at that row's hit.
    ends = final if len(length) == table.rows else {}
    built = rows.build(runs, resolution="target", hits=Hits(runs.of, target, hit), evaluations=length, **ends)
    return built, "hits of set targets"


def load(pack: Pack, options: Options) -> list[Source]:
    (member,) = pack.members()
    table = Table.open(member, has_results, "a column error or value, or the columns target and hit", options)
    if is_study(table.header):
        options = read_study(table, options)
    lengthen(table, options)
    is_single = (
        table.header.has("run", "seed", "hit", "step")
        or options.layout
        or options.per_step
        or names_steps(table.header)
    )
    if not is_single and (statistics := statistics_in(table.header)):
        raise refuse_statistics(table, statistics)
    rows = RunRows(table, options)
    runs, layout = _hit_runs(rows) if _has_hits(table) else value_runs(rows, options)
    table.note_unused()
    return [
        Source(
            pack.name, "runs", pack.digest([member.name]), rows.problems, runs,
            settings=rows.settings, log=table.log, reading=f"a table of {len(runs.table):,} runs, as {layout}",
        )
    ]  # fmt: skip
