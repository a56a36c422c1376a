"""The instances behind a stored suite, and where the map, the graph and the dendrogram put them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ..analyses.suites.clusters import linkage
from ..analyses.suites.graph import DEFAULT_THRESHOLDS
from ..analyses.suites.space import Space, directions
from ..archive.results import Result
from ..errors import KodkodError
from .palette import COLOURS, GREY, MARKERS, distinct_colours

MOST_NODES, MOST_LEAVES, MOST_LABELS = 480, 4000, 60


@dataclass(frozen=True)
class Instances:
    """One entry per instance: a unit vector, a name, its suite or cluster, and whether the first suite holds it."""

    directions: np.ndarray
    names: np.ndarray
    groups: np.ndarray
    chosen: np.ndarray
    palette: dict[str, str]  # each group's colour

    def __len__(self) -> int:
        return len(self.names)

    def thinned(self, most: int) -> "Instances":
        """At most so many instances: the chosen ones first, then a fixed random sample."""
        order = np.random.default_rng(0).permutation(len(self))
        kept = np.sort(order[np.argsort(~self.chosen[order], kind="stable")][:most])
        return replace(
            self, **{name: getattr(self, name)[kept] for name in ("directions", "names", "groups", "chosen")}
        )

    def remarks(self, most: int) -> list[str]:
        """On what `thinned` leaves out."""
        return [f"Shown: the chosen instances and a random sample, {most:,} of {len(self):,} in all."] * (
            len(self) > most
        )

    @property
    def colours(self) -> np.ndarray:
        return np.array([self.palette[group] for group in self.groups])

    def marker(self, group: str) -> str:
        """What tells the groups apart in grey."""
        return MARKERS[list(self.palette).index(group) % len(MARKERS)]


def read_instances(result: Result, *, by_cluster: bool = False) -> Instances:
    """Instances are grouped by suite if there are several, else by cluster or dimension."""
    table, members = result["suite_pool"], result["suite_members"].filter(pc.field("repeat") == 1)
    flat = pc.list_flatten(table["vector"]).to_numpy()
    if len(table) < 2 or len(pc.unique(pc.list_value_length(table["vector"]))) != 1 or not np.isfinite(flat).all():
        raise KodkodError(f"the feature vectors of {result.analysis.label} are damaged")
    first = {(row["problem"], row["instance"]) for row in members.to_pylist()}
    rows = table.drop_columns("vector").to_pylist()
    varied = [name for name in ("suite", "cluster", "dimension") if len({row[name] for row in rows}) > 1]
    key = "cluster" if by_cluster and "cluster" in varied else next(iter(varied), "suite")
    keys = sorted({row[key] for row in rows}, key=lambda value: (value is None, value))
    pattern = "{}" if key == "suite" else key + " {}"

    def name(row: dict) -> str:
        function = row["problem"].split("/")[1:2] if row["function"] is None else [f"f{row['function']}"]
        words = [row["suite"]] * ("suite" in varied) + function + [f"{row['dimension']}-D"] * ("dimension" in varied)
        return " ".join(words + [f"i{row['instance']}"] * (row["suite"] in repeated))

    repeated = {row["suite"] for row in rows if row["instance"] not in (None, 1)}
    colours = COLOURS if len(keys) <= len(COLOURS) else distinct_colours(len(keys))
    return Instances(
        directions(flat.reshape(len(rows), -1)),
        np.array([name(row) for row in rows], object),
        np.array([pattern.format(row[key]) for row in rows], object),
        np.array([(row["problem"], row["instance"]) in first for row in rows]),
        dict(zip(map(pattern.format, keys), colours, strict=False)),
    )


def principal_plane(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates on the first two principal components, and their shares of the variance."""
    centred = np.pad(vectors - vectors.mean(axis=0), ((0, 0), (0, 1)))
    variances, axes = np.linalg.eigh(centred.T @ centred)
    axes = axes[:, :-3:-1]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])  # the same way up on every machine
    return centred @ axes, np.maximum(variances[:-3:-1], 0) / (variances.sum() or 1)


def graph_threshold(result: Result) -> tuple[float, list[str]]:
    """That of a stored suite, and a remark if it has none of its own."""
    if (threshold := next(iter(result["suite_draws"]["threshold"].to_pylist()), None)) is not None:
        return threshold, []
    remark = "This suite was not chosen from the graph, so the threshold is the default one."
    return DEFAULT_THRESHOLDS.get(str(result.analysis.parameters.get("scaling")), 0.5), [remark]


def similarity_graph(pool: Instances, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """Spring positions, and edges. A faint spring between all pairs keeps separate components in the picture."""
    import networkx as nx

    edges, springs = Space(pool.directions, "none").edges(threshold), np.full((len(pool), len(pool)), 0.01)
    degrees = np.bincount(edges.ravel(), minlength=len(pool))
    springs[tuple(edges.T)] = springs[tuple(edges.T[::-1])] = 6 / np.sqrt(degrees[edges].prod(axis=1))
    start = principal_plane(pool.directions)[0] + np.random.default_rng(0).normal(0, 0.01, (len(pool), 2))
    places = nx.spring_layout(nx.from_numpy_array(springs), pos=dict(enumerate(start)), iterations=60, seed=0)
    return np.array(list(places.values())), edges


class Tree(NamedTuple):
    """Each instance's place between 0 and 1, and each branch as three points and a colour."""

    leaves: np.ndarray
    branches: np.ndarray
    colours: list[str]


def linkage_tree(pool: Instances) -> Tree:
    """By complete linkage under cosine distance. A branch whose leaves are of one group has its colour."""
    from scipy.cluster.hierarchy import leaves_list

    tree, count = linkage(pool.directions), len(pool)
    x = list((np.argsort(leaves_list(tree)) + 0.5) / count)
    y, colours, branches, children = [0.0] * count, pool.colours.tolist(), [], tree[:, :2].astype(int)
    for (left, right), height in zip(children, tree[:, 2], strict=True):
        x.append((x[left] + x[right]) / 2)
        y.append(height)
        colours.append(colours[left] if colours[left] == colours[right] else GREY)
        branches += [[(x[child], y[child]), (x[child], height), (x[-1], height)] for child in (left, right)]
    return Tree(np.array(x[:count]), np.array(branches), [colours[child] for child in children.ravel()])
