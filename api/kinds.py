"""Every kind of analysis. An archive only picks from this table: no name that it holds is ever imported."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from ..errors import KodkodError

if TYPE_CHECKING:
    from ..analyses.jobs import Kind
    from ..schema.declaration import ResultTable

# The module whose KIND each is.
_MODULES = {
    "summary": "analyses.performance.summary",
    "errors-table": "analyses.performance.errors_table",
    "ert-table": "analyses.performance.ert_table",
    "anytime-table": "analyses.performance.anytime_table",
    "score-table": "analyses.performance.score",
    "portfolio": "analyses.selectors.portfolio",
    "validation": "analyses.selectors.validate",
    "assessment": "analyses.selectors.unseen",
    "bootstrap": "analyses.selectors.bootstrap",
    "selector": "analyses.selectors.train",
    "recommendation": "analyses.selectors.answer",
    "suite": "analyses.suites.suite",
    "comparison": "analyses.suites.compare",
    "sampling-effects": "papers.sampling_effects.tables",
    "reproduction": "papers.selector.tables",
}


def kind_named(name: str) -> Kind:
    if name not in _MODULES:
        raise KodkodError(f"this release of kodkod has no analysis of kind {name}")
    kind: Kind = import_module(f"..{_MODULES[name]}", __package__).KIND
    return kind


def result_tables() -> dict[str, ResultTable]:
    """All that any analysis may write, by name."""
    return {table.name: table for name in _MODULES for table in kind_named(name).tables}
