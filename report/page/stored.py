"""The sections on stored results: each with a heading, a verdict, figures and tables, and its terms explained."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from ...archive.results import Analysis, Result, read_analyses, stale_ids
from ...archive.store import Store
from ...errors import KodkodError, distrusting
from ..names import in_dimension
from ..typesetting import LAYOUTS, heading, plain
from . import wording
from .cards import MOST_ROWS, sheet_card, table_card
from .packing import Json
from .stored_figures import figures

MOST_ANALYSES = 24
MOST_LAID_OUT = 5000  # rows of a table for papers
MOST_BESIDE = 100  # rows of a table other than the main one
# What a figure shows, or only kodkod needs.
_NOT_SHOWN = (
    *("selector_arrays", "selector_best", "selector_curves", "selector_predictions", "selector_schedules"),
    *("selector_by_function", "selector_feature_intervals", "selector_stability"),
    *("suite_candidates", "suite_draws", "suite_features", "suite_pool", "suite_predictions", "suite_silhouettes"),
    *("comparison_problems", "comparison_ranks", "comparison_tests", "table_errors_totals", "table_anytime_totals"),
)
# These repeat the main table unless their column has several values.
_BREAKDOWNS = dict.fromkeys(("selector_by_dimension", "comparison_dimensions"), "dimension")
_BREAKDOWNS |= dict.fromkeys(("selector_by_suite", "suite_sources"), "suite")


@dataclass(frozen=True)
class Section:
    analysis: Analysis
    stale: bool
    title: str
    covers: str = ""
    verdict: str = ""
    remarks: list[str] = field(default_factory=list)
    terms: dict[str, str] = field(default_factory=dict)
    cards: list[Json] = field(default_factory=list)


def _in_words(result: Result, rows: pa.Table) -> pa.Table:
    """With its selector named by the model, and kodkod's own names in words. As text, a dimension names its row."""
    selector = wording.selector_name(result.analysis)
    writers: dict[str, Callable[[Any], str]] = {
        "method": lambda method: selector if method == "selector" else method,
        "measure": wording.plainly,
        "full_outcome": wording.plainly,
        "dimension": in_dimension,
    }
    for place, name in enumerate(rows.column_names):
        if name in writers:
            texts = [value and writers[name](value) for value in rows[name].to_pylist()]
            rows = rows.set_column(place, name, pa.array(texts, pa.string()))
    return rows


def _table_cards(result: Result, name: str, rows: pa.Table) -> Iterator[Json]:
    store, stored = result.store, [f"result_{name}"]
    query = "SELECT column_name, coalesce(comment, '') FROM duckdb_columns() WHERE table_name = ?"
    comments = {column: wording.plainly(text) for column, text in store.rows(query, stored)}
    comment = next(iter(store.values("SELECT comment FROM duckdb_tables() WHERE table_name = ?", stored)), None)
    if name in LAYOUTS and len(rows) <= MOST_LAID_OUT:
        for sheet in LAYOUTS[name](result):
            title, _, caption = sheet.caption.partition(". ")
            yield sheet_card(title, replace(sheet, caption=caption))
        return
    sheet = plain(_in_words(result, rows[:MOST_ROWS]), [], comments)
    explained = (column for column in rows.column_names if heading(column) in sheet.header)
    terms = {
        heading(column): comments[column]
        for column in explained
        if comments.get(column) and column not in wording.OBVIOUS and f"{heading(column)}:" not in sheet.caption
    }
    yield table_card(wording.table_title(result, name, comment or name), rows, sheet) | {"terms": list(terms.items())}


def _tables(result: Result) -> Iterator[Json]:
    """The main table and the small ones."""
    main, *others = result.analysis.tables
    yield from _table_cards(result, main, result.table)
    for name, rows in ((name, result[name]) for name in others if name not in _NOT_SHOWN):
        is_news = name not in _BREAKDOWNS or len(rows[_BREAKDOWNS[name]].unique()) > 1
        if is_news and 0 < len(rows) <= MOST_BESIDE:
            yield from _table_cards(result, name, rows)


def _section(result: Result, stale: bool) -> Section:
    analysis = result.analysis
    try:
        with distrusting(analysis.label):
            cards, (verdict, remarks) = [*figures(result), *_tables(result)], wording.verdict_and_remarks(result)
            title, covers = wording.title(result), wording.covers(result)
            json.dumps(cards, allow_nan=False)  # or a damaged figure would fail the whole page
    except KodkodError as error:
        why = f"It cannot be shown: {error.message.replace(str(result.store), 'the archive')}."
        return Section(analysis, stale, analysis.name, why)
    terms = wording.terms_in(" ".join([covers, verdict, *remarks, *(str(card.get("sheet", "")) for card in cards)]))
    return Section(analysis, stale, title, covers, verdict, remarks, terms, cards)


def stored_sections(store: Store) -> tuple[list[Section], list[Json]]:
    """The latest version under each name, in the order they were made, and a table of all versions."""
    with store.hold() as connection:
        analyses = read_analyses(connection)
        stale = stale_ids(connection, analyses)
    latest = sorted({a.name: a for a in analyses}.values(), key=lambda a: a.created_at)[-MOST_ANALYSES:]
    sections = [_section(Result(a, store), a.analysis_id in stale) for a in latest]
    if len(analyses) == len(latest):
        return sections, []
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
    return sections, [table_card("All stored results", pa.Table.from_pylist(versions)) | {"caption": caption}]
