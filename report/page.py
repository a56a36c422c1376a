"""`report`: one self-contained HTML file."""

import base64
import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from .. import __version__
from ..archive.subset import narrowed
from ..errors import KodkodError, distrusting
from ..files import destination, replacing
from ..progress import listing
from ..workers import Workers
from . import sections
from .sections import Plot, Section, Table
from .style import GLYPHS
from .subject import Subject
from .svg import inline


def number(value: Any) -> str:
    """A table cell's text: floats rounded, and thousands apart."""
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if 1e3 <= abs(value) < 1e9:
            return f"{value:,.0f}"
        return f"{value:.3f}" if not value or 0.01 <= abs(value) < 1e3 else f"{value:.3g}".replace("inf", "∞")
    return f"{value:,}" if isinstance(value, int) else brief(value)


def brief(value: Any) -> str:
    """A parameter's text, of bounded length."""
    if isinstance(value, list):
        return listing(map(brief, value[:12]), 12) + (f" and {len(value) - 12:,} more" if len(value) > 12 else "")
    text = value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
    return text if len(text) <= 600 else text[:600] + "…"


def _headline(total: int) -> str:
    for size, word in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if total >= size:
            return f"{total / size:,.1f} {word}"
    return f"{total:,}"


def _read(subject: Subject) -> dict[str, Any]:
    """Everything on the page, read over one connection."""
    about = defaultdict(list)
    for key, value in subject.store.rows("SELECT key, value FROM about"):
        about[key].append(value)
    overview, suites = sections.performance_sections(subject)
    # A filtered report, like a filtered export, says nothing of the rest.
    with subject.store.hold() as connection, narrowed(connection, subject.scope):
        analyses, versions = sections.analysis_sections(subject.store)
        totals, inventory = sections.totals(subject), sections.inventory(subject)
    return {
        "about": about,
        "totals": {name: _headline(total) for name, total in totals.items()},
        "overview": overview,
        "suites": suites,
        "analyses": analyses,
        "tables": [*inventory, *versions],
        "algorithms": sorted(subject.algorithms, key=lambda name: (name.lower(), name)),
    }


def _plots(page: Iterable[Section]) -> list[Plot]:
    return [part for section in page for part in section.parts if isinstance(part, Plot)]


def _render(content: dict[str, Any], workers: Workers) -> str:
    numbers = {name: place for place, name in enumerate(content["algorithms"])}
    charts = [c for plot in _plots(content["overview"] + content["suites"] + content["analyses"]) for c in plot.charts]
    tasks = ((chart, numbers, f"c{n}") for n, chart in enumerate(charts))
    drawn = dict(zip(map(id, charts), workers.map(inline, tasks, len(charts), "Drawing"), strict=True))
    template, style, script = (
        files(__package__).joinpath(f"page.{e}").read_text("utf-8") for e in ("html", "css", "js")
    )
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"number": number, "brief": brief, "svg": lambda chart: drawn[id(chart)]}
    environment.tests["table"] = lambda part: isinstance(part, Table)
    return environment.from_string(template).render(
        content,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        numbers=numbers,
        glyphs=GLYPHS,
        most_rows=sections.MOST_ROWS,
        version=__version__,
    )


def report(
    subject: Subject, path: str | os.PathLike[str], title: str | None, filters: dict[str, Any], workers: Workers
) -> Path:
    """`filters` are the options that chose the subject, as the page is to name them."""
    store = subject.store
    target, filters = destination(path, store), {name: value for name, value in filters.items() if value is not None}
    with store.hold():
        if filters and not subject.cells:
            raise KodkodError(f"{store} has no runs or ERT that match the options; `kodkod info` lists what it has")
        content = _read(subject)
    content["title"] = title or next(iter(content["about"]["title"]), store.path.stem)
    content["filters"] = {k: v if isinstance(v, str | int) else listing(v, 12) for k, v in filters.items()}
    with distrusting(f"a result in {store}"):
        page = _render(content, workers)
    with replacing(target) as scratch:
        scratch.write_bytes(page.encode(errors="replace"))
    return Path(path).expanduser()
