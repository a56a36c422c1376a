"""What the report says: its figures and tables, read from the archive but not yet drawn."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from ..analyses.data.fixed_target import Ert
from ..analyses.data.losses import settle
from ..analyses.performance.summary import summary_tables
from ..archive.results import Analysis, Result, read_analyses, stale_ids, typed
from ..archive.store import Store
from ..errors import KodkodError, distrusting
from ..progress import listing
from ..schema.runs import RESOLUTIONS
from .charts import Chart
from .figures import KINDS, Kind
from .names import counted
from .style import power
from .subject import Subject

# The limits that keep a report's time and size bounded. `kodkod plot` and the filter options reach the rest.
MOST_SUITES, MOST_ALGORITHMS, MOST_ANALYSES, MOST_ROWS = 12, 300, 24, 300
BUDGET = 7000  # for each kind of plot over all suites, in units of `Chart.cost`
MOST_VIEWS = 12
# Small tables without which a main table is hard to judge.
ALSO_SHOWN = ("selector_validation", "suite_quality", "comparison_quality")


@dataclass(frozen=True)
class Plot:
    """The views of one kind of plot, the most telling first. `remark` says why some or all are missing."""

    kind: Kind
    charts: list[Chart]
    remark: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    rows: pa.Table
    caption: str = ""
    comments: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Section:
    title: str
    summary: str
    parts: list[Plot | Table]
    analysis: Analysis | None = None
    stale: bool = False


def read_plot(name: str, subject: Subject, budget: float = BUDGET) -> Plot:
    kind = KINDS[name]
    if name == "ert" and not isinstance(subject.measure, Ert):
        caption = f"The {subject.measure.title}. Lower is better. A line breaks where there is no figure."
        kind = kind._replace(
            title="Loss against dimension", caption=caption, needs="one function in several dimensions"
        )
    charts: list[Chart] = []
    for chart in kind.charts(subject):
        budget -= chart.cost
        if charts and (budget < 0 or len(charts) == MOST_VIEWS):
            return Plot(
                kind, charts, f"Further views are left out for size; “kodkod plot ARCHIVE {name}” draws any of them."
            )
        charts.append(chart)
    return Plot(kind, charts, "" if charts else f"needs {kind.needs}")


def _ranking(subject: Subject) -> Iterator[Table]:
    measure = subject.measure
    try:
        settled = settle(subject.store, subject.scope, measure, insist=False)
    except KodkodError:  # the plots say what the data lacks
        return
    declared, rows = next(iter(summary_tables(settled.losses, settled.missing).items()))
    rows = typed(rows, declared)
    unused = [name for name in ("missing", "is_upper_bound") if not any(rows[name].to_pylist())]
    first, title, caption = ["algorithm"], f"By the {measure.title}", []
    if isinstance(measure, Ert):
        first, title = (
            ["algorithm", "success_rate", "solved", "problems"],
            f"Results at the target {power(measure.target)}",
        )
        caption.append(
            "A problem is solved if some run reached the target. Mean log ERT is the mean of log₁₀(ERT / dimension) "
            "over the solved ones. Low and high bound its middle 95%: a spread over problems, not an interval."
        )
    columns = first + [name for name in rows.column_names if name not in first + unused]
    comments = {column.name: column.comment for column in declared.columns}
    yield Table(title, rows.select(columns), " ".join([*caption, *settled.notes]), comments)


def _bounded(subject: Subject) -> tuple[Subject, str]:
    if len(subject.algorithms) <= MOST_ALGORITHMS:
        return subject, ""
    remark = f"Only {MOST_ALGORITHMS} algorithms are shown, the strongest first; choose others with --algorithms."
    return subject.within(replace(subject.scope, algorithms=tuple(subject.algorithms[:MOST_ALGORITHMS]))), remark


def performance_sections(subject: Subject) -> tuple[list[Section], list[Section]]:
    """The overview, and a section for each of the largest suites; neither if there are no runs and no ERT."""
    if not subject.cells:
        return [], []
    sizes = Counter(problem.split("/")[0] for _, problem in subject.cells)
    largest = sorted(subject.suites, key=lambda name: -sizes[name])
    shown, (overview, remark) = largest[:MOST_SUITES], _bounded(subject)
    if shown != largest:
        remark += f" These suites have no section; choose them with --suite: {listing(largest[MOST_SUITES:], 30)}."
    suites = [_suite_section(name, subject.suites[name], BUDGET / len(shown)) for name in shown]
    return [Section("Overview", remark, [read_plot("coverage", overview)])], suites


def _suite_section(name: str, subject: Subject, budget: float) -> Section:
    count, dimensions = len(subject.algorithms), sorted(filter(None, subject.dimensions))
    summary = f"{counted(count, 'algorithm')} on {counted(len(subject.problems), 'problem')}"
    summary += (
        f", in {'dimensions' if len(dimensions) > 1 else 'dimension'} {listing(dimensions, 10)}." if dimensions else "."
    )
    subject, remark = _bounded(subject)
    recorded = subject.recorded
    summary += f" {recorded[0].upper()}{recorded[1:]}. {remark}"
    ecdf, *others = (read_plot(kind, subject, budget) for kind in ("ecdf", "ert", "convergence", "best"))
    return Section(name, summary, [ecdf, *_ranking(subject), *others])


def _stored_table(result: Result, name: str) -> Table:
    """Without its empty columns, and with each column's comment."""
    rows = result[name]
    used = [column for column in rows.column_names if rows[column].null_count < len(rows) or not len(rows)]
    query = "SELECT column_name, coalesce(comment, '') FROM duckdb_columns() WHERE table_name = ?"
    comments = dict(result.store.rows(query, [f"result_{name}"]))
    caption = result.store.values("SELECT comment || '.' FROM duckdb_tables() WHERE table_name = ?", [f"result_{name}"])
    return Table(f"Table {name}", rows.select(used), next(iter(caption), None) or "", comments)


def _analysis_section(result: Result, stale: bool) -> Section:
    analysis, summary = result.analysis, ""
    parts: list[Plot | Table] = []
    try:
        with distrusting(analysis.label):
            parts += [Plot(kind, list(kind.charts(result))) for kind in KINDS.values() if kind.fits(analysis)]
        shown = [name for name in analysis.tables if name in (analysis.tables[0], *ALSO_SHOWN)]
        parts += [_stored_table(result, name) for name in shown]
    except KodkodError as error:
        summary = f"It cannot be shown: {error.message.replace(str(result.store), 'the archive')}."
    return Section(analysis.name, summary, parts, analysis, stale)


def analysis_sections(store: Store) -> tuple[list[Section], list[Table]]:
    """The latest version under each name, in the order they were made, and a table of all versions."""
    with store.hold() as connection:
        analyses = read_analyses(connection)
        stale = stale_ids(connection, analyses)
    latest = sorted({a.name: a for a in analyses}.values(), key=lambda a: a.created_at)[-MOST_ANALYSES:]
    sections = [_analysis_section(Result(a, store), a.analysis_id in stale) for a in latest]
    versions = [
        {
            "result": a.label,
            "kind": a.kind,
            "stale": a.analysis_id in stale,
            "made": f"{a.created_at:%Y-%m-%d %H:%M} UTC",
            "seed": None if a.seed is None else str(a.seed),
            "id": a.analysis_id,
        }
        for a in analyses
    ]
    caption = f"Only the latest versions, of at most {MOST_ANALYSES} names, are shown above."
    has_older = len(analyses) > len(latest)
    return sections, [Table("All stored results", pa.Table.from_pylist(versions), caption)] if has_older else []


def inventory(subject: Subject) -> list[Table]:
    """Tables of what the archive holds."""
    recorded = " ".join(f"WHEN '{key}' THEN '{text}'" for key, text in RESOLUTIONS.items())
    queries = {
        "Algorithms": f"""
            SELECT algorithm, string_agg(DISTINCT suite, ', ' ORDER BY suite) AS suites,
                count(DISTINCT problem) AS problems, count(run_id) AS runs,
                count(*) FILTER (status != 'finished') AS failed_or_unfinished,
                array_to_string(list_sort(list(DISTINCT CASE resolution {recorded} ELSE 'ERT only' END)), '; ')
                    AS recorded
            FROM {subject.scope.records} GROUP BY algorithm ORDER BY lower(algorithm), algorithm""",
        "Landscape features": """
            SELECT feature_set, suite, count(DISTINCT feature) AS features,
                count(DISTINCT (problem, instance)) AS instances, count(value) AS "values",
                count(*) - count(value) AS undefined
            FROM features GROUP BY ALL ORDER BY ALL""",
        "Samples": """
            SELECT suite, design, dimension, sample_size,
                count(DISTINCT (problem, instance)) AS instances, count(*) AS samples
            FROM samples GROUP BY ALL ORDER BY ALL""",
        "Sources": """
            SELECT name, format, records,
                (SELECT count(*) FROM ingest_log l WHERE l.source_id = s.source_id) AS oddities,
                left(sha256, 16) AS "SHA-256" FROM sources s ORDER BY name, source_id""",
    }
    return [Table(title, rows) for title, query in queries.items() if len(rows := subject.store.arrow(query))]


def totals(subject: Subject) -> dict[str, Any]:
    """The headline counts that are not zero."""
    ((runs, evaluations, figures, samples, instances, results),) = subject.store.rows(f"""
        SELECT count(run_id), sum(evaluations), count(ert), (SELECT count(*) FROM samples),
            (SELECT count(DISTINCT (problem, instance)) FROM features), (SELECT count(*) FROM analyses)
        FROM {subject.scope.records}""")
    counts = {
        "algorithms": len(subject.algorithms),
        "problems": len(subject.problems),
        "runs": runs,
        "evaluations": evaluations,
        "imported ERT figures": figures,
        "samples": samples,
        "instances with features": instances,
        "stored results": results,
    }
    return {name: count for name, count in counts.items() if count}
