"""What the archive holds, in counts and tables."""

from typing import Any

from ...schema.runs import RESOLUTIONS
from ..subject import Subject
from .cards import table_card
from .packing import Json


def inventory(subject: Subject) -> list[Json]:
    """Tables of what the archive holds."""
    recorded = " ".join(f"WHEN '{key}' THEN '{text}'" for key, text in RESOLUTIONS.items())
    queries = {
        "Algorithms": f"""
            SELECT algorithm, string_agg(DISTINCT suite, ', ' ORDER BY suite) AS suites,
                count(DISTINCT problem) AS problems, count(run_id) AS runs,
                count(*) FILTER (status != 'finished') AS failed_or_unfinished,
                array_to_string(list_sort(list(DISTINCT CASE resolution {recorded} ELSE 'imported figures' END)), '; ')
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
    return [table_card(title, rows) for title, query in queries.items() if len(rows := subject.store.arrow(query))]


def totals(subject: Subject) -> dict[str, Any]:
    """The headline counts that are not zero."""
    ((runs, evaluations, figures, samples, instances, results),) = subject.store.rows(f"""
        SELECT count(run_id), sum(evaluations), count(ert), (SELECT count(*) FROM samples),
            (SELECT count(DISTINCT (problem, instance)) FROM features), (SELECT count(*) FROM analyses)
        FROM {subject.scope.records}""")
    counts = {
        "algorithms": len({algorithm for algorithm, _ in subject.cells}),
        "problems": len(subject.problems),
        "runs": runs,
        "evaluations": evaluations,
        "imported ERT figures": figures,
        "samples": samples,
        "instances with features": instances,
        "stored results": results,
    }
    return {name: count for name, count in counts.items() if count}
