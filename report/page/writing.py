"""`report`: one self-contained HTML file."""

import base64
import hashlib
import json
import os
from collections import defaultdict
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from ... import __version__
from ...archive.subset import narrowed
from ...errors import KodkodError, distrusting
from ...files import destination, replacing
from ...progress import listing
from ...workers import Workers
from .. import escapes, palette, sheets, tables
from ..subject import Subject
from .inventory import inventory, totals
from .packing import deflated
from .stored import stored_sections
from .suites import read_suites

# They share one scope, and the last starts the page.
SCRIPTS = (
    *("text", "data", "statistics", "view", "controls", "plots", "sheets", "downloads", "cards"),
    *("ranking", "curves", "tables", "overview", "stored", "main"),
)
# What the script must do as Python does.
_CONVENTIONS = {
    "colours": palette.COLOURS,
    "markers": palette.MARKERS,
    "grey": palette.GREY,
    "latex": escapes.LATEX,
    "latexSpecial": escapes.SPECIAL.pattern,
    "latexShrink": sheets.SHRINK,
    "formula": tables.FORMULA,
    "number": tables.NUMBER,
}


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


def _read(subject: Subject, workers: Workers) -> dict[str, Any]:
    """Everything on the page, read over one connection."""
    about = defaultdict(list)
    for key, value in subject.store.rows("SELECT key, value FROM about"):
        about[key].append(value)
    suites, left_out = read_suites(subject, workers)
    # A filtered report, like a filtered export, says nothing of the rest.
    with subject.store.hold() as connection, narrowed(connection, subject.scope):
        sections, versions = stored_sections(subject.store)
        counts, contents = totals(subject), inventory(subject)
    cards = {f"result{place}": section.cards for place, section in enumerate(sections, 1)}
    cards["contents"] = contents + versions
    return {
        "about": about,
        "totals": {name: _headline(total) for name, total in counts.items()},
        "left_out": left_out,
        "sections": sections,
        "data": {"suites": suites, "cards": cards, "conventions": _CONVENTIONS, "seed": subject.seed},
    }


def _allowed(script: bytes) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script).digest()).decode()}'"


def _render(content: dict[str, Any]) -> str:
    own = files(__package__)
    script = "\n".join(own.joinpath(f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    library = files("plotly").joinpath("package_data", "plotly.min.js").read_bytes()
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["brief"] = brief
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False, "ensure_ascii": False}
    return environment.from_string(own.joinpath("page.html").read_text("utf-8")).render(
        content,
        style=own.joinpath("page.css").read_text("utf-8"),
        script=script,
        library=deflated(library),
        library_notice=" ".join(library[: library.index(b"*/")].decode().replace("*", "").split()).removeprefix("/ "),
        allowed=f"{_allowed(script.encode())} {_allowed(library)}",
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
        content = _read(subject, workers)
    content["title"] = title or next(iter(content["about"]["title"]), store.path.stem)
    content["filters"] = {k: v if isinstance(v, str | int) else listing(v, 12) for k, v in filters.items()}
    with distrusting(f"a result in {store}"):
        page = _render(content)
    with replacing(target) as scratch:
        scratch.write_bytes(page.encode(errors="replace"))
    return Path(path).expanduser()
