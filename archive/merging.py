"""Adding one archive's rows to another, by natural keys."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import pyarrow as pa

from ..errors import KodkodError
from ..progress import listing, log
from ..schema import snapshot
from .bundles import stream
from .connection import Connection
from .edits import HELD, refresh_ert, sweep
from .problems import merge_problems
from .results import Analysis, next_version, read_analyses
from .store import insert, registered

# Tables that are compared before anything is added, as `their_<name>`.
_STAGED = ("runs", "run_index", "imported_ert", "features", "feature_sets")

_CELL_SOURCES = "SELECT DISTINCT algorithm, problem, source_id FROM {}"
_SECOND_BATCH = f"""
    WITH ours AS ({_CELL_SOURCES.format("runs")}), theirs AS ({_CELL_SOURCES.format("their_runs")})
    SELECT algorithm || ' on ' || problem FROM (FROM ours EXCEPT FROM theirs)
    SEMI JOIN (FROM theirs EXCEPT FROM ours) USING (algorithm, problem)
    SEMI JOIN (FROM their_runs ANTI JOIN runs USING (run_id)) USING (algorithm, problem)"""
_CONFLICTS = {
    "the same run with different results": """
        SELECT t.algorithm || ' on ' || t.problem FROM their_runs t JOIN runs o USING (run_id)
        JOIN their_run_index a USING (run_id) JOIN run_index b USING (run_id)
        WHERE a.digest != b.digest OR t.problem != o.problem OR t.instance IS DISTINCT FROM o.instance
            OR t.evaluations IS DISTINCT FROM o.evaluations""",
    "different imported ERT": """
        SELECT algorithm || ' on ' || problem FROM their_imported_ert t
        JOIN imported_ert o USING (algorithm, problem, target) WHERE t.ert != o.ert""",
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

# Table: the columns by which a row of theirs is one that we have.
_KEYS = {
    "sources": "source_id",
    "algorithms": "source_id, algorithm",
    "ingest_log": "source_id",
    "feature_sets": "feature_set",
    "designs": "design_id",
    "samples": "sample_id",
    "checkpoints": "source_id, algorithm, problem",
    "imported_ert": "algorithm, problem, target",
}


def _conflicts(ours: Connection, analyses: list[Analysis], append: bool) -> Iterator[str]:
    batches = "runs from different sources (`kodkod rename` one algorithm, or pool them with --append)"
    for what, query in (_CONFLICTS | ({} if append else {batches: _SECOND_BATCH})).items():
        if found := ours.execute(f"SELECT DISTINCT * FROM ({query}) ORDER BY 1").fetchall():
            yield f"{what}: {listing((place for (place,) in found), 20)}"
    known = {a.analysis_id: (a.kind, a.parameters, a.input_fingerprint) for a in read_analyses(ours)}
    for a in analyses:
        if known.get(a.analysis_id) not in (None, (a.kind, a.parameters, a.input_fingerprint)):
            yield f"the same analysis with different parameters or inputs: {a.label}"


def _add(ours: Connection, theirs: Connection, table: str, join: str) -> int:
    """Stream in the rows of their table that the join keeps; returns how many."""
    with registered(ours, _theirs=stream(theirs, table)):
        return int(ours.execute(f"INSERT INTO {table} BY NAME SELECT t.* FROM _theirs t {join}").fetchall()[0][0])


def _add_features(ours: Connection) -> int:
    """Computed values go with the sample as we have it, whichever source brought that."""
    computed = ours.execute("""
        INSERT INTO features BY NAME SELECT t.* REPLACE (s.source_id AS source_id) FROM their_features t
        ANTI JOIN features USING (feature_set, sample_id, feature) JOIN samples s USING (sample_id)""").fetchall()
    imported = ours.execute("""
        INSERT INTO features BY NAME FROM their_features t WHERE sample_id IS NULL AND NOT EXISTS (
            FROM features o WHERE o.feature_set = t.feature_set AND o.problem = t.problem
                AND o.instance IS NOT DISTINCT FROM t.instance)""").fetchall()
    return int(computed[0][0] + imported[0][0])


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
    with registered(ours, _new=pa.table({"analysis_id": pa.array([a.analysis_id for a in new], pa.string())})):
        for table in snapshot.result_tables() if new else ():
            _add(ours, theirs, table, "SEMI JOIN _new USING (analysis_id)")
    return len(new)


def merge_into(ours: Connection, theirs: Connection, append: bool) -> dict[str, int]:
    """Add what only `theirs` has, inside the caller's transaction; returns how much of each kind that was."""
    for table in _STAGED:
        with registered(ours, _theirs=stream(theirs, table)):
            ours.execute(f"CREATE TEMP TABLE their_{table} AS FROM _theirs")
    analyses = read_analyses(theirs)
    if conflicts := list(_conflicts(ours, analyses, append)):
        raise KodkodError("nothing was merged, because of these conflicts:" + "".join(f"\n  {c}" for c in conflicts))
    renamed = """SELECT DISTINCT t.algorithm, o.algorithm FROM their_runs t JOIN runs o USING (run_id)
        WHERE t.algorithm != o.algorithm ORDER BY ALL"""
    for their_name, our_name in ours.execute(renamed).fetchall():
        log.info("Their runs of %s are here already, as %s.", their_name, our_name)

    was_empty = not ours.execute("SELECT 1 FROM sources UNION ALL SELECT 1 FROM about").fetchone()
    _add(ours, theirs, "about", "" if was_empty else "ANTI JOIN about USING (key, value) WHERE key = 'citation'")
    merge_problems(ours, stream(theirs, "problems").read_all())
    ours.execute("""
        CREATE TEMP TABLE new_runs AS FROM their_runs ANTI JOIN runs USING (run_id);
        CREATE TEMP TABLE new_cells AS SELECT algorithm, problem FROM new_runs UNION
            SELECT algorithm, problem FROM their_imported_ert
            ANTI JOIN imported_ert USING (algorithm, problem, target)""")
    added = {table: _add(ours, theirs, table, f"ANTI JOIN {table} USING ({key})") for table, key in _KEYS.items()}
    added["runs"] = ours.execute("INSERT INTO runs FROM new_runs").fetchall()[0][0]
    for table in ("run_index", "trajectories", "recorded_hits") if added["runs"] else ():
        _add(ours, theirs, table, "SEMI JOIN new_runs USING (run_id)")
    added["features"], added["analyses"] = _add_features(ours), _add_analyses(ours, theirs, analyses)
    refresh_ert(ours, "new_cells")
    # An experiment that both sides carried on has more records than either knew of.
    ours.execute(
        f"UPDATE sources s SET records = held FROM ({HELD}) h WHERE h.source_id = s.source_id AND held > records"
    )
    sources = ours.execute("SELECT count(*) FROM sources").fetchall()[0][0]
    sweep(ours)
    added["sources"] -= sources - ours.execute("SELECT count(*) FROM sources").fetchall()[0][0]
    for table in (*(f"their_{name}" for name in _STAGED), "new_runs", "new_cells"):
        ours.execute(f"DROP TABLE temp.main.{table}")
    return {kind: added[kind] for kind in ("sources", "runs", "imported_ert", "samples", "features", "analyses")}
