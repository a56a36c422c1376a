"""A chart as SVG to set inside an HTML page."""

import io
import re
import warnings
from collections.abc import Mapping

from markupsafe import Markup
from matplotlib import style

from .charts import SMALL, Chart, fit, lay_out
from .style import RC

PIXELS_PER_INCH = 112


def _rounded(path: re.Match[str]) -> str:
    return re.sub(r"(\.\d)\d+|\s+(?=[A-Za-z\"])|(?<=[A-Za-z]) ", r"\1", path[0])


def _compact(tag: str, prefix: str) -> str:
    """A tag with short coordinates, with ids of its own in the page, and with its algorithm's number as data."""
    tag = re.sub(r'^<g id="a(\d+)"', r'<g data-a="\1"', tag)
    tag = re.sub(r'^<g id="[^"]*"', "<g", tag)
    tag = re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{prefix}", tag)
    return re.sub(r'(?<= d=)"[^"]*"', _rounded, tag)


def inline(chart: Chart, numbers: Mapping[str, int], prefix: str) -> Markup:
    """`numbers` says which algorithm of the page each name is. Matplotlib escapes all text."""
    stream = io.StringIO()
    with style.context(["default", RC, {"svg.fonttype": "none"}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")  # the browser's job
        figure = lay_out(chart, 6)
        if chart.size != SMALL:
            fit(figure)
        for artist in (child for ax in figure.axes for child in ax.get_children()):
            if (name := getattr(artist, "algorithm", "")) in numbers:
                artist.set_gid(f"a{numbers[name]}")
        figure.savefig(stream, format="svg", dpi=200, transparent=True)
    text = stream.getvalue()
    body = re.sub(r"<style.*?</style>", "", text[text.index("</metadata>") + len("</metadata>") :], count=1, flags=re.S)
    body = re.sub(r"\s*(<[^>]*>)", lambda tag: _compact(tag[1], prefix), body)
    width, height = figure.get_size_inches()
    size = f'viewBox="0 0 {width * 72:.1f} {height * 72:.1f}" width="{width * PIXELS_PER_INCH:.0f}"'
    return Markup(f'<svg role="img" {size}>{body}')
