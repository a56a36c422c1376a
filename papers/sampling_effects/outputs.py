"""The result tables of `reproduce sampling-effects`."""

from ...analyses.selectors.outputs import Columns, best, curve, interval, measures, texts
from ...schema.declaration import (
    DOUBLE,
    INTEGER,
    TEXT,
    Column,
    result_table,
)
from .published import RATES


def _beside_the_paper(ours: Columns) -> Columns:
    return [both for one in ours for both in (one, Column(f"paper_{one.name}", DOUBLE, "The same, as published"))]


def _variant() -> Columns:
    return [*texts("portfolio", "split"), Column("size", INTEGER, "Sample points per dimension")]


TABLE3 = result_table(
    "sampling_effects_table3",
    "Algorithms, selectors, oracles and random choice, beside Table 3 of the sampling-effects paper",
    Column("method", TEXT, "An algorithm, selector, oracle or random"),
    *_variant(),
    *_beside_the_paper(measures("mean_log_ert", "low", "high", *RATES, "rho")),
)

TABLE4 = result_table(
    "sampling_effects_table4",
    "The selectors by function and by dimension, over all portfolios and sizes, beside the paper's Table 4",
    *texts("split"),
    Column("function", INTEGER, "Number of the function; NULL in a row for a dimension"),
    Column("dimension", INTEGER, "Number of variables; NULL in a row for a function"),
    *_beside_the_paper(measures(*RATES)),
)

TABLE5 = result_table(
    "sampling_effects_table5",
    "Bootstrap intervals of the selectors, beside the paper's Table 5, which gives each bias without its sign",
    *_variant(),
    *texts("measure"),
    *interval()[:1],
    *_beside_the_paper(interval()[1:]),
)

FIGURE5 = result_table(
    "sampling_effects_figure5", "The best member of each portfolio on each problem", *texts("portfolio"), *best()
)

FIGURE6 = result_table(
    "sampling_effects_figure6",
    "Success rate against cost, for each row of sampling_effects_table3",
    Column("method", TEXT, "An algorithm, selector, oracle or random"),
    *_variant(),
    *curve(),
)
