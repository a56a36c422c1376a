"""Ties between results that differ only by how they were written, or by floating-point noise."""

import numpy as np

# With fewer significant digits a number is taken to be round, not rounded. With more, rounding is as fine as noise.
FEWEST_DIGITS, MOST_DIGITS = 5, 13
# Relative. An error is a difference, and keeps the noise of the larger value that it was taken from.
RAW_NOISE, ERROR_NOISE = 2e-15, 1e-12
_ROUND = 2.0**-10  # its multiples are whole numbers, halves, quarters and so on


def _last_place(values: np.ndarray, digits: int) -> np.ndarray:
    return 10.0 ** (np.floor(np.log10(np.abs(values))) + 1 - digits)


def _digits(values: np.ndarray, cell: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The significant digits to which each value's cell was rounded; infinite if it was not.

    Files drop trailing zeros, so the longest number of a cell speaks for all.
    """
    leading, digits = values / _last_place(values, 1), np.full(cell.max() + 1, np.inf)
    for count in range(MOST_DIGITS, FEWEST_DIGITS - 2, -1):
        is_longer = np.abs(leading.round(count - 1) - leading) > noise * np.abs(leading)
        digits[np.bincount(cell, is_longer) == 0] = count
    is_round = np.bincount(cell, values % _ROUND > 0) == 0
    return np.where(is_round | (digits < FEWEST_DIGITS), np.inf, digits)[cell]


@np.errstate(all="ignore")  # 0 and infinity have no digits, and stay as they are
def tied(values: np.ndarray, problem: np.ndarray, algorithm: np.ndarray, is_raw: np.ndarray) -> np.ndarray:
    """The runs' results, each replaced by the shortest one on its problem that it rounds to.

    >>> tied(np.array([229.284, 229.28438, 229.2851, 229]), np.zeros(4, int), np.arange(4), np.zeros(4, bool))
    array([229.284 , 229.284 , 229.2851, 229.    ])
    """
    order, places = np.lexsort((values, problem)), np.arange(len(values))
    values, problem, noise = values[order], problem[order], np.where(is_raw[order], RAW_NOISE, ERROR_NOISE)
    digits = _digits(values, problem * (algorithm.max() + 1) + algorithm[order], noise)
    gaps = np.diff(values, prepend=np.nan)
    # Whole numbers carry no noise, however large they are.
    is_noise = (gaps <= noise * np.abs(values)) & (gaps < 1) & (problem == np.roll(problem, 1))
    values = values[np.maximum.accumulate(np.where(is_noise, 0, places))]
    for count in np.unique(digits[np.isfinite(digits)]):
        is_written, reach = digits == count, _last_place(values, count) / 2 + RAW_NOISE * np.abs(values)
        below = np.maximum.accumulate(np.where(is_written, places, 0))
        above = np.minimum.accumulate(np.where(is_written, places, places[-1])[::-1])[::-1]
        for near in (below, above):
            moves = is_written[near] & (problem[near] == problem) & (np.abs(values[near] - values) < reach)
            moves &= digits > count
            values[moves], digits[moves] = values[near[moves]], count
    return values[np.argsort(order)]
