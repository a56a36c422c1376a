"""The tables that hold experiments, and the record of analyses.

Owned rows are deleted in the order of these declarations, so `ingest_log` comes after `sources`.
"""

from .declaration import (
    ALGORITHM,
    BIGINT,
    BIGINTS,
    BLOB,
    BOOLEAN,
    DOUBLE,
    DOUBLES,
    INSTANCE,
    INTEGER,
    MATRIX,
    PROBLEM,
    PROBLEM_KEY,
    TEXT,
    TIMESTAMP,
    Column,
    Reference,
    Table,
    refers,
)

FORMATS = ("0001", "0002")  # every format version, oldest first
FACTS = ("runs", "imported_ert", "scores", "samples", "features")  # what sources bring
TABLES: dict[str, Table] = {}


def _declare(
    name: str,
    comment: str,
    *columns: Column,
    key: str | None = None,
    owner: Reference | None = None,
    references: tuple[Reference, ...] = (),
) -> None:
    TABLES[name] = Table(name, comment, columns, key, owner, references)


_SOURCE_ID = Column("source_id", TEXT, "The source that brought the row", required=True)
_RUN_ID = Column("run_id", BIGINT, "The run; derived from content, so equal in every archive", required=True)
_BEST = (
    Column("best_value", DOUBLE, "Best objective value so far; NULL if not recorded"),
    Column("best_error", DOUBLE, "Distance of that value from the optimum; NULL if unknown"),
)
_SAMPLING = (
    Column("design", TEXT, "How the points were drawn"),
    Column("sample_size", INTEGER, "Number of points"),
    Column("repeat", INTEGER, "Which independent draw, from 1"),
)
_BOUNDS = (
    Column("lower", DOUBLES, "Lower bound of each variable; NULL if unknown"),
    Column("upper", DOUBLES, "Upper bound of each variable; NULL if unknown"),
)
_OF_A_FACT = (refers("source_id", "sources"), refers("problem", "problems"))

_declare(
    "about",
    "Title, authors, licence and citations of the archive",
    Column("key", TEXT, "title, author, licence or citation", required=True),
    Column("value", TEXT, "The text", required=True),
)

_declare(
    "sources",
    "One row per data set, competition entry or experiment",
    Column("source_id", TEXT, "Hash of the content and the options", required=True),
    Column("name", TEXT, "Name of the file or folder, without its location", required=True),
    Column("format", TEXT, "The loader or command that made it", required=True),
    Column("sha256", TEXT, "SHA-256 of the file; for a folder, of its files' hashes"),
    Column("options", TEXT, "The options it was read with, as JSON", required=True),
    Column("citation", TEXT, "Whom to credit, or where it was published"),
    Column("records", BIGINT, "Runs, ERT figures, scores, samples and feature values it brought", required=True),
    Column("ingested_at", TIMESTAMP, "When it was read, in UTC", required=True),
    Column("kodkod_version", TEXT, "The release that read it", required=True),
    key="source_id",
    owner=refers("source_id", *FACTS),
)

_declare(
    "ingest_log",
    "Each oddity met in a source, and what was done about it",
    _SOURCE_ID,
    Column("file", TEXT, "File within the source"),
    Column("line", BIGINT, "Line within the file, from 1"),
    Column("kind", TEXT, "Short label shared by oddities of one sort", required=True),
    Column("message", TEXT, "What was found and what was done", required=True),
    owner=refers("source_id", "sources"),
)

_declare(
    "algorithms",
    "What each source says about its algorithms",
    _SOURCE_ID,
    ALGORITHM,
    Column("settings", TEXT, "Settings or description, as JSON", required=True),
    key="source_id, algorithm",
    owner=refers("source_id, algorithm", "runs", "imported_ert", "scores"),
)

_declare(
    "problems",
    "One row per function, variant and dimension",
    *PROBLEM,
    Column("function_name", TEXT, "Name of the function"),
    Column("variant", TEXT, "What tells apart problems of one function and dimension"),
    Column("direction", TEXT, "min or max", required=True),
    *_BOUNDS,
    Column("descriptors", TEXT, "Whatever else identifies the problem, as JSON"),
    Column("function_code", TEXT, "Fingerprint of a user's own function"),
    key="problem",
    owner=refers("problem", *FACTS),
)

_declare(
    "runs",
    "One row per run of an algorithm on an instance",
    _RUN_ID,
    _SOURCE_ID,
    ALGORITHM,
    *PROBLEM,
    INSTANCE,
    Column("evaluations", BIGINT, "Length of the run"),
    *_BEST,
    Column(
        "resolution",
        TEXT,
        "What was recorded: improvements, targets, checkpoints, target or final",
        required=True,
    ),
    Column(
        "status", TEXT, "finished, unfinished (interrupted, or its log breaks off) or failed (crashed)", required=True
    ),
    Column("budget", BIGINT, "Evaluations it was allowed; NULL if not stated"),
    Column("seed", BIGINT, "Its seed; NULL if not stated"),
    Column("message", TEXT, "Why it crashed; exports keep only the type of the exception"),
    Column("best_x", DOUBLES, "The best point, where kodkod made or recorded the run"),
    Column("seconds", DOUBLE, "How long it took, likewise"),
    Column("stop_target", DOUBLE, "The error at which it was to stop; once there, it cannot say how it would go on"),
    Column("outside", TEXT, "Points outside the box were evaluated, reflected or clipped; NULL for a loaded run"),
    Column("algorithm_settings", TEXT, "The settings it was made or recorded with, as JSON"),
    Column("algorithm_code", TEXT, "Fingerprints of the code that made it, as JSON"),
    key="run_id",
    references=(*_OF_A_FACT, refers("source_id, algorithm", "algorithms"), refers("run_id", "run_index")),
)

_declare(
    "trajectories",
    "Each recorded strict improvement of a run",
    _RUN_ID,
    Column("evaluations", BIGINT, "Evaluations spent when it was recorded", required=True),
    *_BEST,
    owner=refers("run_id", "runs"),
)

_declare(
    "run_index",
    "Derived from each run when it is stored, to keep ERT and staleness checks fast",
    _RUN_ID,
    Column("hits", BIGINTS, "First hit of 1e2, 10^1.8, ... as far as the run got", required=True),
    Column("digest", BIGINT, "Checksum of everything the run recorded", required=True),
    key="run_id",
    owner=refers("run_id", "runs"),
)

_declare(
    "recorded_hits",
    "Hits of runs that recorded set targets and no values",
    _RUN_ID,
    Column("target", DOUBLE, "The error to reach", required=True),
    Column("hit", BIGINT, "The evaluation that reached it; NULL if none did"),
    owner=refers("run_id", "runs"),
)

_declare(
    "checkpoints",
    "Evaluation counts at which all of a source's runs on a problem recorded their best",
    _SOURCE_ID,
    ALGORITHM,
    PROBLEM_KEY,
    Column("evaluations", BIGINTS, "The counts, rising", required=True),
    key="source_id, algorithm, problem",
    owner=refers("source_id, algorithm, problem", "runs"),
)

_declare(
    "imported_ert",
    "ERT figures that came without their runs",
    _SOURCE_ID,
    ALGORITHM,
    *PROBLEM,
    Column("target", DOUBLE, "The error to reach", required=True),
    Column("ert", DOUBLE, "Expected running time in evaluations", required=True),
    key="algorithm, problem, target",
    references=(*_OF_A_FACT, refers("source_id, algorithm", "algorithms")),
)

_declare(
    "scores",
    "Named figures, such as an AUC, that came without their runs",
    _SOURCE_ID,
    ALGORITHM,
    *PROBLEM,
    INSTANCE,
    Column("repeat", INTEGER, "Which of the instance's figures, from 1", required=True),
    Column("score", TEXT, "Name of the score, as --measure takes it", required=True),
    Column("direction", TEXT, "max if higher is better, else min", required=True),
    Column("value", DOUBLE, "The figure", required=True),
    key="algorithm, problem, instance, repeat, score",
    references=(*_OF_A_FACT, refers("source_id, algorithm", "algorithms")),
)

_declare(
    "ert",
    "Expected running time at the 51 standard targets, and at any that a source names",
    ALGORITHM,
    *PROBLEM,
    Column("target", DOUBLE, "The error to reach; a hit is error <= target", required=True),
    Column("runs", BIGINT, "Number of runs; NULL for an imported figure"),
    Column("successes", BIGINT, "Runs that hit the target; NULL for an imported figure"),
    Column("ert", DOUBLE, "Evaluations per success, instances weighted equally; infinite with none"),
    Column("origin", TEXT, "runs or imported", required=True),
    Column("is_upper_bound", BOOLEAN, "Whether hits may have come before they were recorded", required=True),
    key="algorithm, problem, target",
)

_declare(
    "designs",
    "Each matrix of sample points, stored once",
    Column("design_id", TEXT, "Hash of the points and bounds", required=True),
    *_BOUNDS,
    Column("x", MATRIX, "The points, one list each", required=True),
    key="design_id",
    owner=refers("design_id", "samples"),
)

_declare(
    "samples",
    "The objective values of one instance on one design",
    Column("sample_id", TEXT, "Hash of the instance, the design and the values", required=True),
    _SOURCE_ID,
    *PROBLEM,
    INSTANCE,
    *_SAMPLING,
    Column("seed", BIGINT, "Seed of the design; NULL if it was imported"),
    Column("design_id", TEXT, "The points, in designs", required=True),
    Column("y", DOUBLES, "One value per point", required=True),
    key="sample_id",
    references=(*_OF_A_FACT, refers("design_id", "designs")),
)

_declare(
    "feature_sets",
    "What each name in features.feature_set stands for",
    Column("feature_set", TEXT, "Name of the set", required=True),
    Column("version", INTEGER, "Version of its definition; NULL if imported"),
    Column("scaling", TEXT, "What was done to X and y first; NULL if unknown"),
    Column("origin", TEXT, "computed or imported", required=True),
    key="feature_set",
    owner=refers("feature_set", "features"),
)

_declare(
    "features",
    "One row per sample and landscape feature",
    Column("feature_set", TEXT, "The set, in feature_sets", required=True),
    Column("sample_id", TEXT, "The sample; NULL for an imported value"),
    _SOURCE_ID,
    *PROBLEM,
    INSTANCE,
    *_SAMPLING,
    Column("feature", TEXT, "Name of the feature", required=True),
    Column("value", DOUBLE, "Its value; NULL where it is undefined"),
    Column("reason", TEXT, "Why it is undefined"),
    references=(*_OF_A_FACT, refers("feature_set", "feature_sets")),
)

_declare(
    "analyses",
    "One row per version of an analysis; its rows are in the result_ tables",
    Column("analysis_id", TEXT, "UUID, equal in every archive", required=True),
    Column("kind", TEXT, "Which analysis", required=True),
    Column("name", TEXT, "Local label", required=True),
    Column("version", INTEGER, "Counts from 1 under each name", required=True),
    Column("parameters", TEXT, "Everything it was run with, resolved, as JSON", required=True),
    Column("seed", BIGINT, "Seed of its random numbers"),
    Column("inputs", TEXT, "Which data it read, as JSON", required=True),
    Column("input_fingerprint", TEXT, "Hash of that data when it ran", required=True),
    Column("tables", TEXT, "The result tables it wrote, the main one first, as JSON", required=True),
    Column("notes", TEXT, "Its remarks, as JSON", required=True),
    Column("replayable", BOOLEAN, "False if a time limit shaped the result", required=True),
    Column("library_versions", TEXT, "Releases of kodkod and its libraries, as JSON", required=True),
    Column("created_at", TIMESTAMP, "When it ran, in UTC", required=True),
    key="analysis_id",
)

_declare(
    "partial_results",
    "Finished parts of an interrupted analysis or sample, deleted when it completes",
    Column("work_id", TEXT, "Hash of the work and its inputs", required=True),
    Column("stage", TEXT, "Which step of the work", required=True),
    Column("part", BIGINT, "Which task of that step, from 0", required=True),
    Column("arrays", BLOB, "Its result, in NumPy's npz format", required=True),
)
