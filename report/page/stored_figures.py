"""The numbers behind the figures of stored results. `stored.js` draws each by its `kind`."""

from collections.abc import Iterator

import numpy as np

from ...archive.results import Result
from ..figures import KINDS
from ..instances import (
    MOST_LEAVES,
    MOST_NODES,
    Instances,
    graph_threshold,
    linkage_tree,
    principal_plane,
    read_instances,
    similarity_graph,
)
from ..selector_curves import COLUMNS, has_curves, looks, read_curves
from .packing import Json
from .wording import compared_on, selector_name

MOST_POINTS, MOST_EDGES = 4000, 10_000


def _rounded(values: np.ndarray) -> list:
    """JSON has no NaN."""
    return np.ma.masked_invalid(values.round(5)).tolist()


def _instances(pool: Instances, points: np.ndarray, lines: dict[str, np.ndarray]) -> Json:
    """`lines` has the paths of each colour."""
    columns = zip(pool.names, pool.groups, pool.chosen.tolist(), *_rounded(points.T), strict=True)
    return {
        "kind": "instances",
        "points": [dict(zip(("instance", "group", "chosen", "x", "y"), row, strict=True)) for row in columns],
        "groups": [
            {"name": name, "color": colour, "marker": pool.marker(name)} for name, colour in pool.palette.items()
        ],
        "lines": [{"color": colour, "paths": _rounded(paths)} for colour, paths in lines.items()],
    }


def _of_suite(result: Result) -> Iterator[Json]:
    pool = read_instances(result)
    shown = pool.thinned(MOST_POINTS)
    points, shares = principal_plane(shown.directions)
    yield _instances(shown, points, {}) | {
        "title": f"Where the chosen instances lie among all {len(pool):,}",
        "caption": "Instances that lie close have similar landscape features. The chosen ones are ringed.",
        "notes": pool.remarks(MOST_POINTS),
        "x": f"first principal component ({shares[0]:.0%} of the variance)",
        "y": f"second principal component ({shares[1]:.0%})",
    }
    shown, (threshold, notes) = pool.thinned(MOST_NODES), graph_threshold(result)
    points, edges = similarity_graph(shown, threshold)
    step = 1 + len(edges) // MOST_EDGES
    yield _instances(shown, points, {"#616e7c30": points[edges[::step]]}) | {
        "title": "Which instances are similar",
        "caption": f"A line joins two whose features have a cosine similarity above {threshold:.6g}.",
        "notes": notes + pool.remarks(MOST_NODES) + [f"One line in {step} is drawn."] * (step > 1),
    }
    shown = read_instances(result, by_cluster=True).thinned(MOST_LEAVES)
    tree = linkage_tree(shown)
    lines = {colour: tree.branches[np.array(tree.colours) == colour] for colour in dict.fromkeys(tree.colours)}
    yield _instances(shown, np.c_[tree.leaves, np.zeros(len(shown))], lines) | {
        "title": "How the instances cluster",
        "caption": "Branches join at the greatest distance between their instances (complete linkage).",
        "notes": pool.remarks(MOST_LEAVES),
        "y": "cosine distance",
    }


def _of_comparison(result: Result) -> Json:
    """In the order of the table: what was compared and, for a selection, the full set beside it."""
    standings, tests = result["comparison"].to_pylist(), []
    rows = [{name: row.get(name) for name in ("algorithm", "mean_rank", "low", "high")} for row in standings]
    if "comparison_tests" in result.analysis.tables:
        tests = result["comparison_tests"].to_pylist()
    card: Json = {"kind": "ranks", "title": f"Mean ranks on {compared_on(result)}", "rows": rows}
    card["label"], card["lead"] = compared_on(result), min(float(row["mean_rank"]) for row in rows)
    if tests and tests[-1]["repeat"] and not tests[0]["repeat"]:
        full = {
            row["algorithm"]: row["mean_rank"] for row in result["comparison_ranks"].to_pylist() if not row["repeat"]
        }
        card["rows"] = [row | {"full_set": float(full[row["algorithm"]])} for row in rows]
        card["full"] = f"all {tests[0]['problems']:,} {result.analysis.parameters.get('per', 'problem')}s"
    return card | {"difference": standings[0].get("critical_difference")}


def _of_selector(result: Result) -> Json:
    selector, panels = selector_name(result.analysis), []
    for title, curves in read_curves(result).items():
        own = [
            {"name": selector if method == "selector" else method, "look": look}
            | dict(zip(COLUMNS, _rounded(curves[method].T), strict=True))
            for method, look in looks(curves).items()
        ]
        panels.append({"title": title, "curves": own})
    return {"kind": "selector", "title": f"How much the {selector} solves at each cost", "panels": panels}


def figures(result: Result) -> Iterator[Json]:
    if KINDS["map"].fits(result.analysis):
        yield from _of_suite(result)
    if "comparison" in result.analysis.tables:
        yield _of_comparison(result)
    if has_curves(result):
        yield _of_selector(result)
