"""Imports point down only."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = [
    {"__main__"},
    {"cli"},
    {"api"},
    {"papers"},
    {"workflows"},
    {"report"},
    {"analyses", "experiments"},
    {"archive", "loaders"},
    {"schema"},
    {"batching", "workers"},
    {"files", "interrupts", "progress"},
    {"errors"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imports():
    """Each source file, with the full name of each thing that it imports."""
    for layer in DEPTH:
        for path in [*(ROOT / layer).rglob("*.py"), *ROOT.glob(f"{layer}.py")]:
            package = ".".join(["kodkod", *path.relative_to(ROOT).parts[:-1]])
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.ImportFrom):
                    module = resolve_name("." * node.level + (node.module or ""), package)
                    yield from ((layer, path, f"{module}.{alias.name}") for alias in node.names)
                elif isinstance(node, ast.Import):
                    yield from ((layer, path, alias.name) for alias in node.names)


def test_no_import_points_up_or_sideways():
    edges = {(layer, path.name, name.split(".")[1]) for layer, path, name in imports() if name.startswith("kodkod.")}
    assert len(edges) > 100
    assert not {edge for edge in edges if edge[2] in DEPTH and edge[2] != edge[0] and DEPTH[edge[2]] <= DEPTH[edge[0]]}


def test_loaders_know_no_database_and_only_work_in_transit_is_pickled():
    assert not [(path, name) for layer, path, name in imports() if layer == "loaders" and "duckdb" in name]
    assert {path.name for _, path, name in imports() if "pickle" in name} == {"workers.py"}


def test_no_modules_import_each_other_in_a_circle():
    def module(name):
        parts = name.split(".")[1:]
        found = (ROOT.joinpath(*parts[:n]).with_suffix(".py") for n in range(len(parts), 0, -1))
        return next((path for path in found if path.is_file()), None)

    graph = defaultdict(set)
    for _, path, name in imports():
        if name.startswith("kodkod.") and (target := module(name)):
            graph[path].add(target)
    assert len(list(TopologicalSorter(graph).static_order())) > 150  # it raises CycleError on a circle
