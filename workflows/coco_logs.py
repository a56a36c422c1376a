"""`export --coco`: runs as COCO's logger writes them, for cocopp and the BBOB workshops."""

import os
import re
from collections.abc import Iterator

import pyarrow as pa

from ..archive.scope import Scope
from ..archive.store import Store
from ..files import new_path
from ..schema.ert import TARGET_LIST
from ..schema.sql import literal
from .submission import UNFIT, File, fit_runs, write_files

_UNFIT = UNFIT | {
    "resolution NOT IN ('improvements', 'targets')": "do not say when they hit each target",
    "instance IS NULL": "do not name their instances",
    "problem != concat_ws('/', suite, function, dimension)": "are on a variant of the function",
}
_HEADER = (
    "% f evaluations | g evaluations | best noise-free fitness - Fopt ({}) + sum g_i+ | measured fitness | "
    "best measured fitness or single-digit g-values"
)
# The logger's counts: twenty to a decade, and 1, 2 and 5 times the dimension in each.
_MARKS = """list_distinct([floor(10 ** (k / 20))::BIGINT FOR k IN range(241)]
    || flatten([[(dimension::BIGINT * m * 10 ** k)::BIGINT FOR m IN [1, 2, 5]] FOR k IN range(10)]))"""


def _blocks(points: str) -> str:
    """SQL for each run's rows. All digits are written, so that rounding moves no hit."""
    return f"""(
        SELECT run_id, string_agg(
            printf('%d 0 %+.16e %+.16e %+.16e\n', spent, error, coalesce(value, error), coalesce(value, error)),
            '' ORDER BY spent) AS block
        FROM ({points}) GROUP BY run_id)"""


def _clear_of_targets(error: str) -> str:
    """cocopp takes an error a hair above a target for a hit, so move it up within the logger's ten digits."""
    nearest = f"{TARGET_LIST}[11 - round(5 * log10(least(greatest({error}, 1e-8), 1e2)))::INTEGER]"
    return f"if({error} > {nearest}, greatest({error}, {nearest} * (1 + 1e-9)), {error})"


def _query(runs: str) -> str:
    ends = "SELECT run_id, evaluations AS spent, best_error AS error, best_value AS value FROM chosen"
    return f"""
    WITH chosen AS MATERIALIZED {runs},
    gains AS MATERIALIZED (
        SELECT run_id, t.evaluations AS spent, t.best_value AS value, {_clear_of_targets("t.best_error")} AS error
        FROM trajectories t SEMI JOIN chosen USING (run_id) WHERE t.best_error NOT NULL),
    marks AS (
        SELECT run_id, unnest([mark FOR mark IN if(resolution = 'targets', c.evaluations, {_MARKS})
            IF mark < chosen.evaluations]) AS spent
        FROM chosen LEFT JOIN checkpoints c USING (source_id, algorithm, problem)),
    timed AS (SELECT run_id, m.spent, error, value FROM marks m ASOF JOIN gains USING (run_id, spent)),
    late AS ({ends} ANTI JOIN gains g ON g.run_id = chosen.run_id AND g.spent = evaluations),
    headed AS (
        SELECT *, format('{_HEADER}\n', coalesce(printf('%.12e', best_value - best_error), '?')) AS header FROM chosen)
    SELECT suite, function, dimension, count(*),
        string_agg(printf('%d:%d|%.1e', instance, evaluations, best_error), ', ' ORDER BY instance, run_id),
        string_agg(header || dat.block, '' ORDER BY instance, run_id),
        string_agg(header || tdat.block, '' ORDER BY instance, run_id)
    FROM headed
    JOIN {_blocks("FROM gains UNION ALL BY NAME FROM late")} dat USING (run_id)
    JOIN {_blocks(f"FROM timed UNION ALL {ends}")} tdat USING (run_id)
    GROUP BY ALL ORDER BY suite, function, dimension"""


def _files(store: Store, runs: str) -> Iterator[File]:
    for name in store.values(f"SELECT DISTINCT algorithm FROM {runs} ORDER BY 1"):
        own = f"(FROM {runs} WHERE algorithm = {literal(name)})"
        identity = re.sub(r"[\x00-\x1f]", " ", name)
        for suite, function, dimension, count, listed, dat, tdat in store.rows(_query(own)):
            folder, data = (
                "" if suite == "bbob" else f"{suite}/",
                f"data_f{function}/bbobexp_f{function}_DIM{dimension}",
            )
            entry = (
                f"suite = '{suite}', funcId = {function}, DIM = {dimension}, Precision = 1.000e-08, "
                f"algId = '{identity}', logger = 'bbob', data_format = 'bbob-new2'\n% \n{data}.dat, {listed}\n"
            )
            yield File(name, f"{folder}bbobexp_f{function}.info", entry.encode(), count)
            yield File(name, f"{folder}{data}.dat", dat.encode())
            yield File(name, f"{folder}{data}.tdat", tdat.encode())


def export_coco(store: Store, out: str | os.PathLike[str], scope: Scope) -> pa.Table:
    path = new_path(out)
    with store.hold():
        runs = f"(FROM {scope.runs} WHERE regexp_full_match(suite, 'bbob(-[a-z]+)?'))"
        return write_files(path, _files(store, fit_runs(store, runs, _UNFIT, "COCO")))
