"""The tables that hold experiments, and the record of analyses."""

from typing import Any

import sqlalchemy as sa

from .columns import (
    BIGINT,
    BIGINTS,
    BLOB,
    BOOLEAN,
    DOUBLE,
    DOUBLES,
    INTEGER,
    MATRIX,
    TEXT,
    TIMESTAMP,
    algorithm_column,
    column,
    instance_column,
    problem_columns,
    table,
)


def _source_id(required: bool = True) -> sa.Column[Any]:
    return column("source_id", TEXT, "The source that brought the row", required=required)


def _run_id() -> sa.Column[Any]:
    return column("run_id", BIGINT, "The run; derived from content, so equal in every archive", required=True)


def _best() -> list[sa.Column[Any]]:
    return [
        column("best_value", DOUBLE, "Best objective value so far; NULL if not recorded"),
        column("best_error", DOUBLE, "Distance of that value from the optimum; NULL if unknown"),
    ]


def _sampling() -> list[sa.Column[Any]]:
    return [
        column("design", TEXT, "How the points were drawn"),
        column("sample_size", INTEGER, "Number of points"),
        column("repeat", INTEGER, "Which independent draw, from 1"),
    ]


def _bounds() -> list[sa.Column[Any]]:
    return [
        column("lower", DOUBLES, "Lower bound of each variable; NULL if unknown"),
        column("upper", DOUBLES, "Upper bound of each variable; NULL if unknown"),
    ]


table(
    "about",
    "Title, authors, licence and citations of the archive",
    column("key", TEXT, "title, author, licence or citation", required=True),
    column("value", TEXT, "The text", required=True),
)

table(
    "sources",
    "One row per data set, competition entry or experiment",
    column("source_id", TEXT, "Hash of the content and the options", required=True),
    column("name", TEXT, "Name of the file or folder, without its location", required=True),
    column("format", TEXT, "The loader or command that made it", required=True),
    column("sha256", TEXT, "SHA-256 of the file; for a folder, of its files' hashes"),
    column("options", TEXT, "The options it was read with, as JSON", required=True),
    column("citation", TEXT, "Whom to credit, or where it was published"),
    column("records", BIGINT, "Runs, ERT figures, samples and feature values it brought", required=True),
    column("ingested_at", TIMESTAMP, "When it was read, in UTC", required=True),
    column("kodkod_version", TEXT, "The release that read it", required=True),
)

table(
    "ingest_log",
    "Each oddity met in a source, and what was done about it",
    _source_id(),
    column("file", TEXT, "File within the source"),
    column("line", BIGINT, "Line within the file, from 1"),
    column("kind", TEXT, "Short label shared by oddities of one sort", required=True),
    column("message", TEXT, "What was found and what was done", required=True),
)

table(
    "algorithms",
    "What each source says about its algorithms",
    _source_id(),
    algorithm_column(),
    column("settings", TEXT, "Settings or description, as JSON", required=True),
)

table(
    "problems",
    "One row per function, variant and dimension",
    *problem_columns(),
    column("function_name", TEXT, "Name of the function"),
    column("variant", TEXT, "What tells apart problems of one function and dimension"),
    column("direction", TEXT, "min or max", required=True),
    *_bounds(),
    column("descriptors", TEXT, "Whatever else identifies the problem, as JSON"),
)

table(
    "runs",
    "One row per run of an algorithm on an instance",
    _run_id(),
    _source_id(),
    algorithm_column(),
    *problem_columns(),
    instance_column(),
    column("evaluations", BIGINT, "Length of the run"),
    *_best(),
    column(
        "resolution",
        TEXT,
        "What was recorded: improvements, targets, checkpoints, target or final",
        required=True,
    ),
    column("status", TEXT, "finished, unfinished (its log breaks off) or failed", required=True),
    column("budget", BIGINT, "Evaluations it was allowed; NULL if not stated"),
    column("seed", BIGINT, "Its seed; NULL if not stated"),
    column("message", TEXT, "Why it failed"),
)

table(
    "trajectories",
    "Each recorded strict improvement of a run",
    _run_id(),
    column("evaluations", BIGINT, "Evaluations spent when it was recorded", required=True),
    *_best(),
)

table(
    "run_index",
    "Derived from each run when it is stored, to keep ERT and staleness checks fast",
    _run_id(),
    column("hits", BIGINTS, "First hit of 1e2, 10^1.8, ... as far as the run got", required=True),
    column("digest", BIGINT, "Checksum of everything the run recorded", required=True),
)

table(
    "recorded_hits",
    "Hits of runs that recorded set targets and no values",
    _run_id(),
    column("target", DOUBLE, "The error to reach", required=True),
    column("hit", BIGINT, "The evaluation that reached it; NULL if none did"),
)

table(
    "checkpoints",
    "Evaluation counts at which all of a source's runs on a problem recorded their best",
    _source_id(),
    algorithm_column(),
    column("problem", TEXT, "suite/function[/variant]/dimension", required=True),
    column("evaluations", BIGINTS, "The counts, rising", required=True),
)

table(
    "imported_ert",
    "ERT figures that came without their runs",
    _source_id(),
    algorithm_column(),
    *problem_columns(),
    column("target", DOUBLE, "The error to reach", required=True),
    column("ert", DOUBLE, "Expected running time in evaluations", required=True),
)

table(
    "ert",
    "Expected running time at the 51 standard targets, and at any that a source names",
    algorithm_column(),
    *problem_columns(),
    column("target", DOUBLE, "The error to reach; a hit is error <= target", required=True),
    column("runs", BIGINT, "Number of runs; NULL for an imported figure"),
    column("successes", BIGINT, "Runs that hit the target; NULL for an imported figure"),
    column("ert", DOUBLE, "Evaluations per success, instances weighted equally; infinite with none"),
    column("origin", TEXT, "runs or imported", required=True),
    column("is_upper_bound", BOOLEAN, "Whether hits may have come before they were recorded", required=True),
)

table(
    "designs",
    "Each matrix of sample points, stored once",
    column("design_id", TEXT, "Hash of the points and bounds", required=True),
    *_bounds(),
    column("x", MATRIX, "The points, one list each", required=True),
)

table(
    "samples",
    "The objective values of one instance on one design",
    column("sample_id", TEXT, "Hash of the instance, the design and the values", required=True),
    _source_id(),
    *problem_columns(),
    instance_column(),
    *_sampling(),
    column("seed", BIGINT, "Seed of the design; NULL if it was imported"),
    column("design_id", TEXT, "The points, in designs", required=True),
    column("y", DOUBLES, "One value per point", required=True),
)

table(
    "feature_sets",
    "What each name in features.feature_set stands for",
    column("feature_set", TEXT, "Name of the set", required=True),
    column("version", INTEGER, "Version of its definition; NULL if imported"),
    column("scaling", TEXT, "What was done to X and y first; NULL if unknown"),
    column("origin", TEXT, "computed or imported", required=True),
)

table(
    "features",
    "One row per sample and landscape feature",
    column("feature_set", TEXT, "The set, in feature_sets", required=True),
    column("sample_id", TEXT, "The sample; NULL for an imported value"),
    _source_id(),
    *problem_columns(),
    instance_column(),
    *_sampling(),
    column("feature", TEXT, "Name of the feature", required=True),
    column("value", DOUBLE, "Its value; NULL where it is undefined"),
    column("reason", TEXT, "Why it is undefined"),
)

table(
    "analyses",
    "One row per version of an analysis; its rows are in the result_ tables",
    column("analysis_id", TEXT, "UUID, equal in every archive", required=True),
    column("kind", TEXT, "Which analysis", required=True),
    column("name", TEXT, "Local label", required=True),
    column("version", INTEGER, "Counts from 1 under each name", required=True),
    column("parameters", TEXT, "Everything it was run with, resolved, as JSON", required=True),
    column("seed", BIGINT, "Seed of its random numbers"),
    column("inputs", TEXT, "Which data it read, as JSON", required=True),
    column("input_fingerprint", TEXT, "Hash of that data when it ran", required=True),
    column("tables", TEXT, "The result tables it wrote, the main one first, as JSON", required=True),
    column("notes", TEXT, "Its remarks, as JSON", required=True),
    column("replayable", BOOLEAN, "False if a time limit shaped the result", required=True),
    column("library_versions", TEXT, "Releases of kodkod and its libraries, as JSON", required=True),
    column("created_at", TIMESTAMP, "When it ran, in UTC", required=True),
)

table(
    "partial_results",
    "Finished parts of an interrupted analysis, deleted when it completes",
    column("work_id", TEXT, "Hash of the analysis and its inputs", required=True),
    column("stage", TEXT, "Which step of the analysis", required=True),
    column("part", BIGINT, "Which task of that step, from 0", required=True),
    column("arrays", BLOB, "Its result, in NumPy's npz format", required=True),
)
