"""Decision trees as plain arrays, and a predictor that walks each tree once for hundreds of rows.

The rows that reach a node are a bit set. With a block of rows sorted by each feature, those at or below a
threshold are a prefix, so a split costs one binary search and a few ANDs. Resamples of one sample lie close
together, so most of a tree is never visited.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numba import njit

from .arrays import Arrays, require

_WORDS = 8
_BLOCK = 64 * _WORDS
_BITS = np.uint64(1) << np.arange(64, dtype=np.uint64)
_DENSE = 12
_INDICES = ("roots", "columns", "feature", "left", "right")


def from_sklearn(forests: Iterable[tuple[Any, int]]) -> Arrays:
    """Join fitted forests, each with the first output column it fills.

    A regressor fills one column per target, and a classifier of two classes one, with the chance of the second.
    At a leaf `feature` is -1, and `left` is its row in `leaves`.
    """
    parts: dict[str, list[Any]] = {name: [] for name in (*_INDICES, "threshold", "leaves")}
    nodes = leaves = 0
    for forest, column in forests:
        for estimator in forest.estimators_:
            tree = estimator.tree_
            is_leaf = tree.children_left < 0
            parts["roots"].append([nodes])
            parts["columns"].append([column])
            parts["feature"].append(np.where(is_leaf, -1, tree.feature))
            parts["left"].append(np.where(is_leaf, leaves + is_leaf.cumsum() - 1, nodes + tree.children_left))
            parts["right"].append(np.where(is_leaf, 0, nodes + tree.children_right))
            parts["threshold"].append(tree.threshold)
            parts["leaves"].append(tree.value[is_leaf, :, -1])
            nodes, leaves = nodes + tree.node_count, leaves + int(is_leaf.sum())
    return {name: np.concatenate(part, dtype=np.int32 if name in _INDICES else float) for name, part in parts.items()}


def check(arrays: Arrays, features: int, outputs: int) -> None:
    """Refuse arrays with which `predict` could read or write out of bounds, or never finish."""
    roots, columns, feature, left, right = (arrays[name] for name in _INDICES)
    leaves, nodes = arrays["leaves"], arrays["threshold"].size
    require(all(a.shape == (nodes,) for a in (feature, left, right, arrays["threshold"])), "nodes")
    require(roots.ndim == 1 and roots.shape == columns.shape and leaves.ndim == 2 and leaves.size > 0, "trees")
    require(np.isfinite(leaves).all() and np.isfinite(arrays["threshold"]).all(), "values")
    require(_within(roots, 0, nodes) and _within(columns, 0, outputs - leaves.shape[1] + 1), "trees")
    require(_within(feature, -1, features) and _within(left[feature < 0], 0, len(leaves)), "leaves")
    inner = np.flatnonzero(feature >= 0)
    require(_within(left[inner], inner + 1, nodes) and _within(right[inner], inner + 1, nodes), "children")


def _within(values: np.ndarray, low: np.ndarray | int, high: int) -> bool:
    return bool(((values >= low) & (values < high) & (values == np.floor(values))).all())


def predict(arrays: Arrays, features: np.ndarray, outputs: int) -> np.ndarray:
    """(rows, outputs): the mean over each column's trees, as scikit-learn gives it. Features must be finite."""
    roots, columns, feature, left, right = (arrays[name].astype(np.int32, copy=False) for name in _INDICES)
    leaves = np.ascontiguousarray(arrays["leaves"])
    values = np.ascontiguousarray(features.T, np.float32)  # scikit-learn compares in single precision
    result = np.empty((len(features), outputs))
    tables = np.empty((len(values), _BLOCK)), np.zeros((len(values), _BLOCK + 1, _WORDS), np.uint64)
    stack = np.empty((_BLOCK + 1, _WORDS), np.uint64), np.empty(_BLOCK + 1, np.int32)
    for start in range(0, len(features), _BLOCK):
        block = values[:, start : start + _BLOCK].copy()
        rows, sums = block.shape[1], np.zeros((outputs, _BLOCK))
        _tabulate(block, np.argsort(block, axis=1), *tables)
        _add_trees(roots, columns, feature, arrays["threshold"], left, right, leaves, rows, *tables, *stack, sums)
        result[start : start + rows] = sums[:, :rows].T
    trees = np.bincount((columns[:, None] + np.arange(leaves.shape[1])).ravel(), minlength=outputs)
    return result / np.maximum(trees, 1)


@njit(cache=True)
def _tabulate(block: np.ndarray, order: np.ndarray, ordered: np.ndarray, prefixes: np.ndarray) -> None:
    """Each feature's values in rising order, and as prefixes[f, k] the set of the k rows with its least values."""
    for f in range(block.shape[0]):
        for k in range(block.shape[1]):
            row = order[f, k]
            ordered[f, k] = block[f, row]
            for w in range(_WORDS):
                prefixes[f, k + 1, w] = prefixes[f, k, w] | (_BITS[row & 63] if w == row >> 6 else np.uint64(0))


@njit(inline="always")
def _add_leaf(leaves: np.ndarray, leaf: int, sets: np.ndarray, top: int, sums: np.ndarray, column: np.uint64) -> None:
    """Add a leaf's values to the rows of a set: 64 at once if most of a word is in it, else one by one."""
    for output in range(leaves.shape[1]):
        value, target = leaves[leaf, output], column + np.uint64(output)
        for w in range(_WORDS if value != 0 else 0):
            bits, first = sets[top, w], np.uint64(64 * w)
            if _count_bits(bits) > _DENSE:
                for bit in range(64):
                    sums[target, first + np.uint64(bit)] += value if bits & _BITS[bit] else 0.0
            else:
                while bits:
                    lowest = _count_bits(~bits & (bits - np.uint64(1)))
                    sums[target, first + lowest] += value
                    bits &= bits - np.uint64(1)


@njit
def _count_bits(word: np.uint64) -> np.uint64:
    """The usual sums of ever wider fields, which LLVM knows and turns into one instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@njit(cache=True)
def _add_trees(
    roots: np.ndarray,
    columns: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    leaves: np.ndarray,
    rows: int,
    ordered: np.ndarray,
    prefixes: np.ndarray,
    sets: np.ndarray,
    nodes: np.ndarray,
    sums: np.ndarray,
) -> None:
    """The stack holds disjoint, non-empty sets of rows, so it is never deeper than the block is long."""
    for tree in range(len(roots)):
        top = 0
        nodes[0] = roots[tree]
        for w in range(_WORDS):
            sets[0, w] = prefixes[0, rows, w]
        while top >= 0:
            node = nodes[top]
            f, limit = feature[node], threshold[node]
            if f < 0:
                _add_leaf(leaves, left[node], sets, top, sums, np.uint64(columns[tree]))
                top -= 1
            elif limit < ordered[f, 0]:
                nodes[top] = right[node]
            elif limit >= ordered[f, rows - 1]:
                nodes[top] = left[node]
            else:
                last, span = np.uint64(0), np.uint64(rows)
                while span > 1:
                    half = span >> np.uint64(1)
                    last += half * np.uint64(ordered[f, last + half] <= limit)
                    span -= half
                any_left = any_right = np.uint64(0)
                for w in range(_WORDS):
                    below = sets[top, w] & prefixes[f, last + np.uint64(1), w]
                    sets[top + 1, w] = below
                    any_left |= below
                    any_right |= sets[top, w] ^ below
                nodes[top] = right[node] if any_right else left[node]
                if any_left and any_right:
                    for w in range(_WORDS):
                        sets[top, w] ^= sets[top + 1, w]
                    top += 1
                    nodes[top] = left[node]
