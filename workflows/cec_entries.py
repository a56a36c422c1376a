"""`export --cec`: runs as the organisers of a CEC competition take them."""

import io
import os
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..archive.connection import registered
from ..archive.scope import Scope
from ..archive.store import Store
from ..errors import KodkodError
from ..files import new_path
from ..progress import listing, log
from ..schema.sql import literal
from ..schema.suites import SOLVED, SUITES, YEARS, Year, suite_named
from .submission import UNFIT, File, fit_runs, write_files

_UNFIT = UNFIT | {
    "marks IS NULL": "are in a dimension that the competition does not have",
    "problem != concat_ws('/', suite, function, switches, dimension)": "are on a variant of the organisers' function",
    "status != 'finished'": "crashed, or break off",
    f"""coalesce(budget != marks[-1], evaluations < marks[-1]) AND best_error > {SOLVED}""": "had another budget",
    f"""resolution != 'improvements' AND NOT coalesce(
        list_has_all(recorded, [m FOR m IN marks IF m < evaluations OR best_error > {SOLVED}]), false)""": (
        "were not recorded at the year's checkpoints"
    ),
}


def _year(store: Store, scope: Scope, stated: str | int | None) -> Year:
    if stated is not None:
        if (name := suite_named(f"cec{str(stated).lower().removeprefix('cec')}")) not in YEARS:
            raise KodkodError(f"there are no rules for --year {stated}; choose from {listing(YEARS, 20)}")
        return YEARS[name]
    suites = [s for s in store.values(f"SELECT DISTINCT suite FROM {scope.runs} ORDER BY 1") if s in YEARS]
    if not suites:
        raise KodkodError(f"{store} has no runs on {listing(YEARS, 20)} that match the options")
    if len(suites) > 1:
        raise KodkodError(f"{store} has runs on {listing(suites)}; choose one with --suite")
    return YEARS[suites[0]]


def _file(
    year: Year, algorithm: str, problem: tuple[int, int, str | None], matrix: np.ndarray, ends: list[int]
) -> File:
    """`matrix` has a row per checkpoint and a column per run, and `ends` says when each was solved or over."""
    function, dimension, switches = problem
    content = io.BytesIO()
    if year.numbering == "renumbered":
        from scipy.io import savemat

        savemat(content, {"Min_EV": matrix})
        path = f"{{}}_F{SUITES[year.suite].scored.index(function) + 1}_Min_EV.mat"
    else:
        if year.last_row_counts:  # that year's rules write a solved run's error as the threshold
            matrix = np.vstack([np.maximum(matrix, SOLVED), ends])
        np.savetxt(content, matrix, "%.17g")
        path = "_".join(["{}", *([f"({switches})"] if switches else []), f"{function}", f"{dimension}.txt"])
    return File(algorithm, path, content.getvalue(), matrix.shape[1])


def _files(store: Store, runs: str, year: Year) -> Iterator[File]:
    odd = []
    for name in store.values(f"SELECT DISTINCT algorithm FROM {runs} ORDER BY 1"):
        cells = store.rows(f"""
            WITH chosen AS MATERIALIZED (FROM {runs} WHERE algorithm = {literal(name)}),
            gains AS (
                SELECT run_id, evaluations AS mark, if(best_error <= {SOLVED}, 0, best_error) AS error
                FROM trajectories SEMI JOIN chosen USING (run_id)),
            curves AS (
                SELECT run_id, list(coalesce(error, 'inf') ORDER BY m.mark) AS curve
                FROM (SELECT run_id, unnest(marks) AS mark FROM chosen) m ASOF LEFT JOIN gains USING (run_id, mark)
                GROUP BY run_id),
            hits AS (SELECT run_id, min(mark) AS hit FROM gains WHERE error = 0 GROUP BY run_id)
            SELECT function, dimension, switches,
                list(curve ORDER BY run_id), list(least(hit, marks[-1]) ORDER BY run_id)
            FROM chosen JOIN curves USING (run_id) LEFT JOIN hits USING (run_id) GROUP BY ALL ORDER BY ALL""")
        for function, dimension, switches, curves, ends in cells:
            yield _file(year, name, (function, dimension, switches), np.transpose(curves), ends)
        if any(len(ends) != year.runs for *_, ends in cells):
            odd.append(name)
    if odd:
        log.warning(
            "%s asks for %d runs on each problem, which %s did not always make.", year.name, year.runs, listing(odd)
        )


def export_cec(store: Store, out: str | os.PathLike[str], scope: Scope, stated: str | int | None) -> pa.Table:
    path = new_path(out)
    with store.hold() as connection:
        year = _year(store, scope, stated)
        is_renumbered = year.numbering == "renumbered"
        scope = replace(scope, scored_only=is_renumbered)
        dimensions = [d for d in store.values("SELECT DISTINCT dimension FROM problems") if d and year.has_dimension(d)]
        # Such a file's name has no dimension.
        dimensions = list(year.dimensions) if is_renumbered else dimensions
        marks = [year.evaluations(year.shares(d), d).tolist() for d in dimensions]
        grids = pa.table(
            {"dimension": pa.array(dimensions, pa.int32()), "marks": pa.array(marks, pa.list_(pa.int64()))}
        )
        switches = r"nullif(regexp_extract(problem, '/([01]{3})/\d+$', 1), '')" if year.variants else "NULL::VARCHAR"
        runs = f"""(
            SELECT r.*, marks, c.evaluations AS recorded, {switches} AS switches
            FROM {scope.runs} r LEFT JOIN _grids USING (dimension)
            LEFT JOIN checkpoints c USING (source_id, algorithm, problem) WHERE suite = {literal(year.suite)})"""
        with registered(connection, _grids=grids):
            return write_files(path, _files(store, fit_runs(store, runs, _UNFIT, year.name), year))
