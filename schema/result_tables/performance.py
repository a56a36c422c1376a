"""Result tables of `summarize`."""

from typing import Any

import sqlalchemy as sa

from ..columns import BIGINT, BOOLEAN, DOUBLE, INTEGER, TEXT, algorithm_column, column, result_table


def _coverage() -> list[sa.Column[Any]]:
    return [
        column("problems", INTEGER, "Problems on which the algorithm has a figure"),
        column("missing", INTEGER, "Problems on which only other algorithms have one"),
        column("is_upper_bound", BOOLEAN, "Whether any figure behind the row is an upper bound"),
    ]


result_table(
    "summary",
    "Fixed-target performance, one row per algorithm",
    algorithm_column(),
    column("mean_log_ert", DOUBLE, "Mean of log10(ERT / dimension) over solved problems"),
    column("low", DOUBLE, "2.5th percentile of the same"),
    column("high", DOUBLE, "97.5th percentile of the same"),
    column("success_rate", DOUBLE, "Share of its problems that some run solved"),
    column("solved", INTEGER, "Problems that some run solved"),
    *_coverage(),
)

result_table(
    "budget_summary",
    "Fixed-budget performance, one row per algorithm",
    algorithm_column(),
    column("mean_rank", DOUBLE, "Mean rank by median result, over the problems that all algorithms have"),
    column("mean_log_error", DOUBLE, "Mean over problems of log10 of the median error, clipped at 1e-8"),
    column("success_rate", DOUBLE, "Share of its problems on which some run reached 1e-8"),
    *_coverage(),
)

result_table(
    "budget_problems",
    "Fixed-budget performance, one row per algorithm and problem",
    algorithm_column(),
    column("problem", TEXT, "suite/function[/variant]/dimension"),
    column("runs", BIGINT, "Number of runs"),
    column("mean_error", DOUBLE, "Mean error; NULL if any run has none"),
    column("median_error", DOUBLE, "Median error, a run that failed without a value counting as worst"),
    column("median_value", DOUBLE, "Median objective value, likewise"),
    column("rank", DOUBLE, "Rank by median among the algorithms; ties share the mean rank"),
)
