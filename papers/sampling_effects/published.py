"""The protocol and the published figures of the paper that `reproduce sampling-effects` repeats.

"Sampling Effects on Algorithm Selection for Continuous Black-Box Optimization". Rates below are percentages, as
printed there; the dictionaries hold fractions.
"""

from collections.abc import Iterator
from typing import Any

TARGET = 1e-8
PENALTY = 8.0  # the paper states none
SIZES = (100, 178, 316, 562, 1000)
REPEATS = 30
RESAMPLES = 2000

# Each algorithm, and its data set in the COCO archive.
SOURCES = {
    "1plus2mirser": "bbob/2010/1plus2mirser_brockhoff",
    "BFGS": "bbob/2009/BFGS_ros",
    "BIPOP-CMA-ES": "bbob/2009/BIPOP-CMA-ES_hansen",
    "LSfminbnd": "bbob/2009/LSfminbnd_posik",
    "LSstep": "bbob/2009/LSstep_posik",
    "NELDERDOERR": "bbob/2009/NELDERDOERR_doerr",
}

_BBLL = ("BFGS", "BIPOP-CMA-ES", "LSfminbnd", "LSstep")
# By portfolio and split. The paper does not list the first one's members; its oracle and random rows imply them.
PORTFOLIOS = {
    ("ICARUS", "instance"): ("BFGS", "BIPOP-CMA-ES", "LSstep"),
    ("ICARUS", "problem"): ("1plus2mirser", "BIPOP-CMA-ES", "LSstep", "NELDERDOERR"),
    ("BBLL", "instance"): _BBLL,
    ("BBLL", "problem"): _BBLL,
}

RATES = ("success_rate", "best_rate", "worst_rate", "failure_rate")
TABLE3_MEASURES = ("mean_log_ert", "low", "high", *RATES, "rho")
TABLE5_MEASURES = ("mean_log_ert", *RATES)

# Method, portfolio, split and size; then TABLE3_MEASURES.
_TABLE3 = """
1plus2mirser - - - 2.852 0.781 5.159 66.7 - - - 1.511
BFGS - - - 2.633 0.349 4.648 43.8 - - - 1.074
BIPOP-CMA-ES - - - 3.397 1.107 6.411 95.8 - - - 1.823
LSfminbnd - - - 3.092 1.105 5.172 27.1 - - - 0.566
LSstep - - - 3.306 2.085 5.169 30.2 - - - 0.591
NELDERDOERR - - - 2.765 0.694 5.455 59.4 - - - 1.388
selector ICARUS instance 100 3.287 2.011 6.409 99.7 98.6 0.5 0.3 1.960
selector ICARUS instance 178 3.341 2.257 6.409 99.6 98.9 0.3 0.3 1.926
selector ICARUS instance 316 3.417 2.503 6.410 99.7 98.9 0.4 0.2 1.885
selector ICARUS instance 562 3.509 2.752 6.410 99.8 99.1 0.3 0.2 1.837
selector ICARUS instance 1000 3.622 3.001 6.410 99.7 99.1 0.4 0.3 1.779
oracle ICARUS instance - 3.092 0.410 6.410 100.0 100.0 0.0 0.0 2.090
random ICARUS instance - 3.178 0.737 5.529 56.5 33.3 33.3 18.5 1.148
selector ICARUS problem 100 3.269 2.025 6.409 93.6 60.6 4.2 2.0 1.851
selector ICARUS problem 178 3.293 2.279 5.529 92.5 55.9 4.3 0.7 1.814
selector ICARUS problem 316 3.371 2.508 5.529 93.8 61.1 4.7 1.9 1.798
selector ICARUS problem 562 3.510 2.755 6.410 95.4 60.9 5.9 1.3 1.756
selector ICARUS problem 1000 3.618 3.020 6.410 92.7 57.4 8.1 2.3 1.656
oracle ICARUS problem - 3.025 0.770 6.410 100.0 100.0 0.0 0.0 2.136
random ICARUS problem - 3.093 0.847 5.468 63.2 25.9 26.2 15.6 1.320
selector BBLL instance 100 3.264 2.011 6.409 99.4 98.3 0.7 0.5 1.968
selector BBLL instance 178 3.321 2.257 6.409 99.5 98.8 0.6 0.4 1.936
selector BBLL instance 316 3.401 2.503 6.410 99.5 98.8 0.5 0.4 1.891
selector BBLL instance 562 3.495 2.752 6.410 99.7 99.1 0.5 0.3 1.843
selector BBLL instance 1000 3.611 3.001 6.410 99.7 99.0 0.5 0.3 1.784
selector BBLL problem 100 3.228 2.052 5.402 87.7 59.7 10.2 6.7 1.755
selector BBLL problem 178 3.310 2.281 5.402 90.0 60.2 9.6 4.7 1.757
selector BBLL problem 316 3.353 2.517 5.176 88.5 59.8 9.6 5.7 1.707
selector BBLL problem 562 3.435 2.759 5.177 88.5 58.6 8.2 5.4 1.665
selector BBLL problem 1000 3.571 3.024 5.436 90.5 61.2 10.5 4.6 1.638
oracle BBLL - - 3.040 0.410 6.410 100.0 100.0 0.0 0.0 2.126
random BBLL - - 3.170 0.737 5.529 49.1 25.0 25.0 14.3 1.000
"""

# Function and dimension; then RATES with instances held out, and with problems held out.
_TABLE4 = """
1 - 100.0 63.0 9.2 0.0 100.0 45.5 15.0 0.0
2 - 100.0 69.8 13.7 0.0 100.0 55.0 19.5 0.0
3 - 99.8 91.0 0.2 0.2 100.0 86.6 0.1 0.1
4 - 98.0 89.1 1.3 1.0 95.2 82.2 2.4 2.2
5 - 100.0 75.5 11.1 0.0 100.0 67.1 18.4 0.0
6 - 98.7 88.8 0.1 0.1 98.4 86.9 0.2 0.2
7 - 98.7 95.2 0.4 0.4 98.3 92.8 0.9 0.9
8 - 98.6 74.1 1.4 1.4 93.0 59.6 7.0 7.0
9 - 100.0 74.9 0.0 0.0 100.0 66.2 0.0 0.0
10 - 99.5 83.6 0.4 0.4 99.5 76.2 0.4 0.4
11 - 99.0 83.8 0.8 0.8 99.2 76.8 0.8 0.8
12 - 94.0 81.7 2.2 0.0 91.6 76.4 1.8 0.0
13 - 97.1 93.9 1.7 1.7 95.3 90.5 2.8 2.8
14 - 95.7 79.9 4.3 4.3 93.5 70.7 6.5 6.5
15 - 99.7 94.3 1.0 0.0 99.0 92.8 1.2 0.2
16 - 99.1 94.9 0.6 0.6 99.2 95.4 0.5 0.5
17 - 91.8 86.9 1.9 1.9 90.2 83.1 1.5 1.5
18 - 97.3 92.7 2.5 2.5 97.0 91.1 2.8 2.8
19 - 99.7 96.5 0.3 0.3 95.6 91.3 2.5 2.5
20 - 90.0 81.9 3.2 0.0 85.5 74.5 3.2 0.0
21 - 100.0 67.9 0.0 0.0 100.0 50.3 0.0 0.0
22 - 100.0 75.7 0.0 0.0 100.0 67.8 0.0 0.0
23 - 80.8 80.7 9.0 9.0 66.9 66.9 16.4 16.4
24 - 76.2 71.8 9.1 9.1 71.5 68.0 13.9 13.9
- 2 96.2 79.6 5.0 2.0 95.1 73.2 7.0 2.6
- 5 96.0 83.7 2.8 1.2 94.2 77.2 4.2 2.0
- 10 96.6 82.0 3.3 1.4 95.1 74.4 4.6 2.5
- 20 96.8 86.0 1.3 1.0 93.8 77.4 3.8 2.7
"""

# Portfolio, split and size; then the low end, the high end and the bias of each of TABLE5_MEASURES.
_TABLE5 = """
ICARUS instance 100 3.283 3.302 0.006 98.1 99.2 0.9 94.2 96.8 3.0 0.8 2.2 1.0 0.2 1.2 0.3
ICARUS instance 178 3.350 3.372 0.019 99.5 99.8 0.1 94.5 97.5 2.6 0.6 1.8 0.7 0.3 1.5 0.5
ICARUS instance 316 3.417 3.424 0.003 99.6 100.0 0.1 97.7 98.7 0.7 0.2 0.6 0.0 0.1 0.4 0.0
ICARUS instance 562 3.509 3.512 0.002 99.7 99.9 0.0 98.4 99.0 0.4 0.2 0.4 0.0 0.0 0.2 0.1
ICARUS instance 1000 3.621 3.623 0.000 99.6 99.8 0.0 98.8 99.1 0.1 0.3 0.4 0.0 0.1 0.1 0.2
ICARUS problem 100 3.263 3.278 0.003 93.5 94.5 0.3 59.2 61.2 0.4 2.2 3.3 1.5 0.7 1.5 0.8
ICARUS problem 178 3.260 3.282 0.022 91.7 92.6 0.2 56.3 58.4 1.5 2.5 3.6 1.3 2.0 3.0 1.7
ICARUS problem 316 3.352 3.365 0.012 93.4 94.2 0.0 60.4 61.7 0.0 3.1 4.0 1.1 1.9 2.5 0.3
ICARUS problem 562 3.496 3.511 0.006 95.3 96.0 0.3 60.9 62.3 0.7 4.5 5.4 0.9 3.3 4.1 2.4
ICARUS problem 1000 3.611 3.617 0.004 92.5 93.0 0.0 56.7 57.7 0.2 7.1 7.8 0.6 4.9 5.4 2.9
BBLL instance 100 3.256 3.277 0.002 97.7 98.8 1.0 94.0 96.4 3.0 0.7 1.5 0.4 0.2 0.8 0.1
BBLL instance 178 3.332 3.353 0.020 99.4 99.7 0.0 94.2 97.3 2.8 0.4 1.2 0.2 0.2 0.9 0.0
BBLL instance 316 3.401 3.407 0.003 99.5 99.8 0.2 97.8 98.7 0.5 0.3 0.6 0.1 0.2 0.3 0.2
BBLL instance 562 3.495 3.498 0.002 99.6 99.8 0.1 98.3 99.0 0.4 0.3 0.5 0.1 0.1 0.2 0.2
BBLL instance 1000 3.610 3.612 0.000 99.6 99.8 0.0 98.8 99.1 0.1 0.3 0.5 0.0 0.2 0.2 0.1
BBLL problem 100 3.231 3.256 0.015 87.8 89.2 0.8 58.8 60.8 0.1 8.7 10.0 0.9 2.8 3.6 3.5
BBLL problem 178 3.312 3.334 0.012 90.1 91.2 0.6 60.0 61.8 0.7 8.3 9.4 0.8 3.7 4.6 0.5
BBLL problem 316 3.357 3.371 0.011 89.0 89.8 0.9 59.6 60.7 0.3 8.8 9.7 0.4 3.8 4.3 1.6
BBLL problem 562 3.439 3.447 0.008 88.8 89.5 0.7 58.6 59.4 0.4 7.6 8.1 0.3 2.7 2.9 2.6
BBLL problem 1000 3.572 3.578 0.003 90.9 91.4 0.7 61.6 62.2 0.7 9.7 10.1 0.5 5.4 5.8 1.0
"""


def _rows(text: str, keys: int) -> Iterator[tuple[tuple[Any, ...], list[str]]]:
    for words in map(str.split, text.strip().splitlines()):
        yield tuple(None if w == "-" else int(w) if w.isdigit() else w for w in words[:keys]), words[keys:]


def _figure(measure: str, word: str) -> float | None:
    return None if word == "-" else round(float(word) / (100 if measure in RATES else 1), 6)


TABLE3 = {
    key: {name: _figure(name, word) for name, word in zip(TABLE3_MEASURES, words, strict=True)}
    for key, words in _rows(_TABLE3, 4)
}
TABLE4 = {
    (split, *key): {name: _figure(name, words[start + place]) for place, name in enumerate(RATES)}
    for key, words in _rows(_TABLE4, 2)
    for split, start in (("instance", 0), ("problem", 4))
}
TABLE5 = {
    (*key, name): {part: _figure(name, words[3 * place + n]) for n, part in enumerate(("low", "high", "bias"))}
    for key, words in _rows(_TABLE5, 3)
    for place, name in enumerate(TABLE5_MEASURES)
}
