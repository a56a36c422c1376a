"""Adding one archive's rows to another, by natural keys."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import pyarrow as pa

from ..errors import KodkodError
from ..progress import listing, log
from ..schema.catalog import provide, result_tables
from ..schema.declaration import Table, refers
from ..schema.ert import INTERRUPTED
from ..schema.tables import FACTS, TABLES
from .bundles import stream
from .connection import Connection, changed, insert, registered, streamed
from .edits import HELD, delete_where, refresh_ert, sweep
from .memory import slices
from .pooling import OLD_RULE_IN_WORDS, code_parts, mixed_cells, optima, other_code
from .problems import merge_problems
from .results import Analysis, next_version, read_analyses

KINDS = ("sources", *FACTS, "analyses")  # what a merge counts
# The columns that are compared before anything is added, in tables named `their_<name>`.
_STAGED = {
    "runs": "run_id, source_id, algorithm, problem, instance, evaluations, status, seed, outside, algorithm_code",
    "run_index": "run_id, digest",
    **dict.fromkeys(("imported_ert", "scores", "features", "feature_sets", "sources", "problems"), "*"),
}

_CELL_SOURCES = "SELECT DISTINCT algorithm, problem, source_id FROM {} WHERE NOT " + INTERRUPTED
_SECOND_BATCH = f"""
    WITH ours AS ({_CELL_SOURCES.format("runs")}), theirs AS ({_CELL_SOURCES.format("their_runs")})
    SELECT algorithm || ' on ' || problem FROM (FROM ours EXCEPT FROM theirs)
    SEMI JOIN (FROM theirs EXCEPT FROM ours) USING (algorithm, problem)
    SEMI JOIN new_runs USING (algorithm, problem)"""
_OTHER_FUNCTIONS = """
    SELECT problem FROM their_problems t JOIN problems o USING (problem) WHERE t.function_code != o.function_code"""
_CONFLICTS = {
    f"runs {OLD_RULE_IN_WORDS}, and others (`kodkod rename` one algorithm)": mixed_cells("new_runs"),
    "different optima of one function": f"""
        SELECT problem FROM {optima("new_runs", "their_sources")} t JOIN {optima("runs", "sources")} o USING (problem)
        WHERE t.optimum != o.optimum""",
    "the same run with different results (`kodkod remove` the source of those that should go)": """
        SELECT t.algorithm || ' on ' || t.problem FROM their_runs t JOIN runs o USING (run_id)
        JOIN their_run_index a USING (run_id) JOIN run_index b USING (run_id)
        WHERE a.digest != b.digest OR t.problem != o.problem OR t.instance IS DISTINCT FROM o.instance
            OR t.evaluations IS DISTINCT FROM o.evaluations""",
    "different imported ERT": """
        SELECT algorithm || ' on ' || problem FROM their_imported_ert t
        JOIN imported_ert o USING (algorithm, problem, target) WHERE t.ert != o.ert""",
    "scores from different sources": """
        SELECT algorithm || ' on ' || problem FROM their_scores t JOIN scores o USING (algorithm, problem, score)
        WHERE t.instance IS NOT DISTINCT FROM o.instance AND t.source_id != o.source_id""",
    "one name for different feature sets": """
        SELECT feature_set FROM (FROM their_feature_sets EXCEPT FROM feature_sets)
        SEMI JOIN feature_sets USING (feature_set)""",
    "imported features from different sources": """
        WITH ours AS (SELECT DISTINCT feature_set, problem, instance, source_id FROM features WHERE sample_id IS NULL)
        SELECT feature_set || ' on ' || problem FROM their_features t JOIN ours o USING (feature_set, problem)
        WHERE t.instance IS NOT DISTINCT FROM o.instance AND t.source_id != o.source_id""",
    # Processors differ in the last digits.
    "different features of one sample": """
        SELECT feature_set || ' on ' || t.problem FROM their_features t
        JOIN features o USING (feature_set, sample_id, feature)
        WHERE abs(t.value - o.value) > 1e-6 * greatest(abs(o.value), 1)""",
}

_OTHER_BATCH = {
    "runs from different sources (`kodkod rename` or `remove` one side, or pool them with --append)": _SECOND_BATCH,
    "different runs with one seed (`kodkod rename` one algorithm, or keep both with --append)": """
        SELECT algorithm || ' on ' || problem FROM new_runs t JOIN (FROM runs ANTI JOIN their_runs USING (run_id)) o
        USING (algorithm, problem, instance, seed, source_id) WHERE t.outside IS NOT NULL""",
}
_OF_RUNS = tuple(name for name, table in TABLES.items() if table.owner == refers("run_id", "runs"))
_OWN_WAYS = ("about", "problems", "runs", *_OF_RUNS, "ert", "features", "analyses", "partial_results")
# A row of theirs in any other table is added unless we have one with the same key, or else the same owner.
_MATCHED = tuple(name for name in TABLES if name not in _OWN_WAYS)


def _overtaken(runs: str, others: str) -> str:
    """A condition for the runs that crashed or were interrupted, and that the others have taken further."""
    same = " AND ".join(f"p.{column} = {runs}.{column}" for column in ("source_id", "problem", "instance", "seed"))
    further = f"""p.status = 'finished'
        OR ({runs}.status = 'unfinished' AND (p.status = 'failed' OR p.evaluations > {runs}.evaluations))"""
    return f"outside NOT NULL AND status != 'finished' AND EXISTS (FROM {others} p WHERE {same} AND ({further}))"


def _keep_finished(ours: Connection) -> None:
    """As under `run` and `record`, a finished run takes the place of a broken one, whichever side has it."""
    ours.execute(f"DELETE FROM their_runs WHERE {_overtaken('their_runs', 'runs')}")
    broken = _overtaken("runs", "their_runs")
    if ours.execute(f"SELECT 1 FROM runs WHERE {broken}").fetchall():
        log.info("Runs that had broken off and have now got further: %d.", delete_where(ours, "runs", broken))
        sweep(ours)


def _conflicts(ours: Connection, analyses: list[Analysis], append: bool, same_code: bool) -> Iterator[str]:
    for what, query in (_CONFLICTS if append else _CONFLICTS | _OTHER_BATCH).items():
        if found := ours.execute(f"SELECT DISTINCT * FROM ({query}) ORDER BY 1").fetchall():
            yield f"{what}: {listing((place for (place,) in found), 20)}"
    if not same_code:
        codes, query = defaultdict[str, dict[str, str]](dict), "SELECT DISTINCT algorithm, algorithm_code FROM new_runs"
        for name, text in ours.execute(f"{query} WHERE algorithm_code NOT NULL").fetchall():
            codes[name] |= code_parts(name, text)
        names = {name for name, code in codes.items() if other_code(ours, name, code)}
        names.update(key for (key,) in ours.execute(_OTHER_FUNCTIONS).fetchall())
        if names:
            yield f"different code under one name (unless you vouch with --same-code): {listing(sorted(names), 20)}"
    known = {a.analysis_id: (a.kind, a.parameters, a.input_fingerprint) for a in read_analyses(ours)}
    for a in analyses:
        if known.get(a.analysis_id) not in (None, (a.kind, a.parameters, a.input_fingerprint)):
            yield f"the same analysis with different parameters or inputs: {a.label}"


def _add(ours: Connection, theirs: Connection, table: str, join: str) -> int:
    """Stream in the rows of their table that the join keeps; returns how many."""
    with streamed(ours, _theirs=stream(theirs, table)):
        return changed(ours, f"INSERT INTO {table} BY NAME SELECT t.* FROM _theirs t {join}")


def matched_by(table: Table) -> str:
    """The columns that tell whether an archive has a row already."""
    return table.key or (table.owner.columns if table.owner else "")


def _add_unmatched(ours: Connection, theirs: Connection, table: Table) -> int:
    same = " AND ".join(f"t.{column} IS NOT DISTINCT FROM o.{column}" for column in matched_by(table).split(", "))
    return _add(ours, theirs, table.name, f"ANTI JOIN {table.name} o ON {same}")


def _add_runs(ours: Connection, theirs: Connection) -> int:
    """Their side picks the rows. Ours takes any stream for short, and would hold it whole to join it."""
    new = ours.execute("SELECT run_id FROM new_runs").to_arrow_table()
    with registered(theirs, _new=new):
        for table in ("runs", *_OF_RUNS) if len(new) else ():
            insert(ours, table, stream(theirs, table, "FROM {} WHERE run_id IN (FROM _new)"))
    return len(new)


def _add_features(ours: Connection) -> int:
    """Computed values go with the sample as we have it, whichever source brought that."""
    computed = changed(
        ours,
        """
        INSERT INTO features BY NAME SELECT t.* REPLACE (s.source_id AS source_id) FROM their_features t
        ANTI JOIN features USING (feature_set, sample_id, feature) JOIN samples s USING (sample_id)""",
    )
    imported = changed(
        ours,
        """
        INSERT INTO features BY NAME FROM their_features t WHERE sample_id IS NULL AND NOT EXISTS (
            FROM features o WHERE o.feature_set = t.feature_set AND o.problem = t.problem
                AND o.instance IS NOT DISTINCT FROM t.instance)""",
    )
    return computed + imported


def _add_analyses(ours: Connection, theirs: Connection, analyses: list[Analysis]) -> int:
    """Ids and lineage stay; names and versions are local, and give way to ours."""
    own = read_analyses(ours)
    known, kinds = {a.analysis_id for a in own}, {a.name: a.kind for a in own}
    new = [a for a in analyses if a.analysis_id not in known]
    for analysis in new:
        names = (analysis.name if n == 1 else f"{analysis.name}-{n}" for n in count(1))
        name = next(name for name in names if kinds.setdefault(name, analysis.kind) == analysis.kind)
        stored = replace(analysis, name=name, version=max(analysis.version, next_version(ours, name)))
        if stored.label != analysis.label:
            log.info("Their %s is now %s.", analysis.label, stored.label)
        insert(ours, "analyses", pa.Table.from_pylist([stored.as_row()]))
    written = {name for analysis in new for name in analysis.tables}
    tables = [table for name, table in result_tables(theirs).items() if name in written]
    provide(ours, tables)
    with registered(ours, _new=pa.table({"analysis_id": pa.array([a.analysis_id for a in new], pa.string())})):
        for table in tables:
            _add(ours, theirs, table.stored.name, "SEMI JOIN _new USING (analysis_id)")
    return len(new)


def merge_into(ours: Connection, theirs: Connection, append: bool, same_code: bool) -> dict[str, int]:
    """Add what only `theirs` has, inside the caller's transaction; returns how much of each kind that was."""
    for table, columns in _STAGED.items():
        with streamed(ours, _theirs=stream(theirs, table, f"SELECT {columns} FROM {{}}")):
            ours.execute(f"CREATE TEMP TABLE their_{table} AS FROM _theirs")
    _keep_finished(ours)
    ours.execute("CREATE TEMP TABLE new_runs AS FROM their_runs ANTI JOIN runs USING (run_id)")
    analyses = read_analyses(theirs)
    if conflicts := list(_conflicts(ours, analyses, append, same_code)):
        raise KodkodError("nothing was merged, because of these conflicts:" + "".join(f"\n  {c}" for c in conflicts))
    renamed = """SELECT DISTINCT t.algorithm, o.algorithm FROM their_runs t JOIN runs o USING (run_id)
        WHERE t.algorithm != o.algorithm ORDER BY ALL"""
    for their_name, our_name in ours.execute(renamed).fetchall():
        log.info("Their runs of %s are here already, as %s.", their_name, our_name)

    was_empty = not ours.execute("SELECT 1 FROM sources UNION ALL SELECT 1 FROM about").fetchone()
    _add(ours, theirs, "about", "" if was_empty else "ANTI JOIN about USING (key, value) WHERE key = 'citation'")
    ours.execute(f"UPDATE their_problems SET function_code = NULL WHERE problem IN ({_OTHER_FUNCTIONS})")  # vouched for
    merge_problems(ours, ours.execute("FROM their_problems").to_arrow_table())
    ours.execute("""
        CREATE TEMP TABLE new_cells AS SELECT algorithm, problem FROM new_runs UNION
            SELECT algorithm, problem FROM their_imported_ert
            ANTI JOIN imported_ert USING (algorithm, problem, target)""")
    added = {name: _add_unmatched(ours, theirs, TABLES[name]) for name in _MATCHED}
    added["runs"] = _add_runs(ours, theirs)
    added["features"], added["analyses"] = _add_features(ours), _add_analyses(ours, theirs, analyses)
    _add(
        ours, theirs, "partial_results", "ANTI JOIN partial_results USING (work_id) WHERE starts_with(stage, 'sample ')"
    )
    for part in (parts := slices(ours, "new_runs", "algorithm")):
        refresh_ert(ours, f"(FROM new_cells WHERE {part})", after_many=len(parts) > 1)
    # An experiment that both sides carried on has more records than either knew of.
    ours.execute(
        f"UPDATE sources s SET records = held FROM ({HELD}) h WHERE h.source_id = s.source_id AND held > records"
    )
    sources = ours.execute("SELECT count(*) FROM sources").fetchall()[0][0]
    sweep(ours, sparing=_OF_RUNS)  # these came with their runs
    added["sources"] -= sources - ours.execute("SELECT count(*) FROM sources").fetchall()[0][0]
    for table in (*(f"their_{name}" for name in _STAGED), "new_runs", "new_cells"):
        ours.execute(f"DROP TABLE temp.main.{table}")
    return {kind: added[kind] for kind in KINDS}
