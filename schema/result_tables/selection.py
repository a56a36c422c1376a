"""Result tables of `portfolio`, `selector` and `reproduce sampling-effects`."""

from typing import Any

import sqlalchemy as sa

from ..columns import (
    BIGINT,
    BIGINTS,
    BOOLEAN,
    DOUBLE,
    DOUBLES,
    INTEGER,
    TEXT,
    algorithm_column,
    column,
    instance_column,
    problem_columns,
    result_table,
)

_MEASURES = {
    "mean_log_ert": "Mean over solved cases of T = log10(evaluations / dimension), any sample included",
    "low": "2.5th percentile of T over solved cases",
    "high": "97.5th percentile of T over solved cases",
    "success_rate": "Share of the cases solved",
    "best_rate": "Share in which the choice is as fast as the best algorithm, not counting the sample",
    "worst_rate": "Share in which it is as slow as the worst",
    "failure_rate": "Share in which it fails although some algorithm succeeds",
    "rho": "success_rate / mean_log_ert, over 0.491 / 3.170 (random choice from the BBLL portfolio on BBOB)",
    "penalised_mean": "Mean of T over all cases, an unsolved one counting as the penalty",
    "mean_relative_ert": "Mean of the evaluations over the best algorithm's ERT, with the same penalty",
    "median_relative_ert": "Median of the same",
    "gap_closed": "Share of the way from the single best's penalised_mean to the oracle's",
}
_RATES = ("success_rate", "best_rate", "worst_rate", "failure_rate")
_TEXTS = {
    "method": "selector, single best (chosen inside each fold), oracle or random",
    "portfolio": "ICARUS or BBLL",
    "split": "What was held out: instance (the paper's HOIO) or problem (HOPO)",
    "measure": "A column of selector_validation",
    "choice": "The chosen algorithm, or a schedule in short",
}
Columns = list[sa.Column[Any]]


def _texts(*names: str) -> Columns:
    return [column(name, TEXT, _TEXTS[name]) for name in names]


def _measures(*names: str) -> Columns:
    return [column(name, DOUBLE, _MEASURES[name]) for name in names or _MEASURES]


def _beside_the_paper(ours: Columns) -> Columns:
    return [both for one in ours for both in (one, column(f"paper_{one.name}", DOUBLE, "The same, as published"))]


def _case() -> Columns:
    return [
        *problem_columns(),
        instance_column(),
        column("sample_repeat", INTEGER, "Which independent sample of the instance; NULL if none is used"),
    ]


def _fold() -> Columns:
    return [
        column("repeat", INTEGER, "Repeat of the validation, from 1; NULL for a trained model"),
        column("fold", INTEGER, "The fold, from 1; NULL for a trained model"),
    ]


def _interval() -> Columns:
    return [
        column("value", DOUBLE, "On the sample itself"),
        column("bias", DOUBLE, "Mean over the resamples, less value"),
        column("low", DOUBLE, "2.5th percentile over the resamples"),
        column("high", DOUBLE, "97.5th percentile over the resamples"),
    ]


def _curve() -> Columns:
    return [
        column("log_ert", DOUBLE, "A cost T = log10(evaluations / dimension), on a grid of 20 a decade"),
        column("success_rate", DOUBLE, "Share of the cases solved at that cost or less, any sample included"),
    ]


def _step() -> Columns:
    return [
        column("step", INTEGER, "Place in the schedule, from 1; after the last step the schedule starts again"),
        algorithm_column(),
        column("run", INTEGER, "Which run of that algorithm, from 1"),
        column("start", BIGINT, "Evaluations that run has had: 0 starts it, more resumes it"),
        column("cutoff", DOUBLE, "Pause the run at this many evaluations of its own; infinite lets it finish"),
        column(
            "score", DOUBLE, "Chance of a hit by the end of the step, on training problems of the nearest dimension"
        ),
    ]


def _best() -> Columns:
    return [
        *problem_columns(),
        column("algorithm", TEXT, "The algorithm of least ERT; NULL if none solves the problem"),
        column("log_ert", DOUBLE, "Its log10(ERT / dimension)"),
    ]


def _trust() -> Columns:
    return [
        column("survival", DOUBLE, "Share of the resamples of the sample on which this is the answer"),
        column(
            "novelty", DOUBLE, "Distance to the nearest training sample, over the most that is usual; NULL if unknown"
        ),
        column("is_unfamiliar", BOOLEAN, "Whether the function or its dimension is unlike all that was trained on"),
    ]


def _variant() -> Columns:
    return [*_texts("portfolio", "split"), column("size", INTEGER, "Sample points per dimension")]


result_table(
    "portfolio",
    "One row per member of a portfolio, the most useful first",
    algorithm_column(),
    column("best_on", INTEGER, "Problems on which it is the fastest member"),
    column("success_rate", DOUBLE, "Share of the problems solved by it or a member above"),
    column("mean_log_ert", DOUBLE, "Mean log10(ERT / dimension) of the best of those members, over solved problems"),
    column("penalised_mean", DOUBLE, "The same over all problems, an unsolved one counting as the penalty"),
)

result_table(
    "selector_validation", "A selector on held-out cases, beside its baselines", *_texts("method"), *_measures()
)

result_table(
    "selector_by_function",
    "selector_validation for each function",
    column("suite", TEXT, "Benchmark suite, in lower case"),
    column("function", INTEGER, "Number of the function; NULL where the suite only names it"),
    column("function_name", TEXT, "Name of the function"),
    *_texts("method"),
    *_measures(),
)

result_table(
    "selector_by_dimension",
    "selector_validation for each dimension",
    column("dimension", INTEGER, "Number of variables"),
    *_texts("method"),
    *_measures(),
)

result_table(
    "selector_predictions",
    "What was chosen for each held-out case: a sample, or a problem if no features are used",
    *_fold(),
    *_case(),
    *_texts("choice"),
    column("ert", DOUBLE, "ERT of the choice; infinite if it fails"),
    column("sample_size", BIGINT, "Evaluations charged for the sample"),
    column("log_ert", DOUBLE, "log10((ert + sample_size) / dimension)"),
    column("single_best", TEXT, "The best algorithm on the fold's training problems"),
    column("single_best_log_ert", DOUBLE, "Its log10(ERT / dimension) here"),
    column("oracle_log_ert", DOUBLE, "The same for the best algorithm here"),
)

result_table(
    "selector_curves",
    "Success rate against cost, for each method",
    *_texts("method"),
    *_curve(),
    column("low", DOUBLE, "2.5th percentile of success_rate over the resamples; only for a bootstrapped selector"),
    column("high", DOUBLE, "97.5th percentile of the same"),
)

result_table("selector_best", "The best of a selector's algorithms on each problem", *_best())

result_table(
    "selector_schedules",
    "The steps of each fitted schedule",
    *_fold(),
    column("dimension", INTEGER, "The dimension that the schedule is for"),
    *_step(),
)

result_table(
    "selector_bootstrap", "Each measure of a selector, over resamples of the samples", *_texts("measure"), *_interval()
)

result_table(
    "selector_feature_intervals",
    "Each feature of each sample, over the resamples on which it is defined",
    *_case(),
    column("feature", TEXT, "Name of the feature"),
    *_interval(),
)

result_table(
    "selector_stability",
    "How often the choice for each sample survives resampling",
    *_fold(),
    *_case(),
    *_texts("choice"),
    column("survival", DOUBLE, "Share of the resamples that give the same choice"),
    column("rival", TEXT, "The most frequent other choice; NULL if there is none"),
    column("rival_rate", DOUBLE, "Share of the resamples that give it"),
)

result_table(
    "selector_model",
    "What a stored selector is, and what it was trained on",
    column("model", TEXT, "schedule, regression or pairwise-forest"),
    column("algorithms", INTEGER, "Algorithms it chooses from"),
    column("problems", INTEGER, "Problems it was trained on"),
    column("samples", INTEGER, "Samples that it compares a new one with"),
    column("feature_set", TEXT, "The unit-free features of those samples"),
    column("target", DOUBLE, "The error to reach"),
)

result_table(
    "selector_arrays",
    "The numbers that make up a stored selector",
    column("name", TEXT, "Name of the array", required=True),
    column("shape", BIGINTS, "Its shape", required=True),
    column("numbers", DOUBLES, "Its entries, row by row", required=True),
)

result_table(
    "recommendation",
    "Algorithms for a user's function, the recommended one first",
    column("rank", INTEGER, "1 is the recommendation"),
    algorithm_column(),
    column("score", DOUBLE, "Higher is better: expected wins over the others, or minus the predicted regret in T"),
    *_trust(),
)

result_table("recommended_schedule", "The schedule for a user's function", *_step(), *_trust())

result_table(
    "sampling_effects_table3",
    "Algorithms, selectors, oracles and random choice, beside Table 3 of the sampling-effects paper",
    column("method", TEXT, "An algorithm, selector, oracle or random"),
    *_variant(),
    *_beside_the_paper(_measures("mean_log_ert", "low", "high", *_RATES, "rho")),
)

result_table(
    "sampling_effects_table4",
    "The selectors by function and by dimension, over all portfolios and sizes, beside the paper's Table 4",
    *_texts("split"),
    column("function", INTEGER, "Number of the function; NULL in a row for a dimension"),
    column("dimension", INTEGER, "Number of variables; NULL in a row for a function"),
    *_beside_the_paper(_measures(*_RATES)),
)

result_table(
    "sampling_effects_table5",
    "Bootstrap intervals of the selectors, beside the paper's Table 5, which gives each bias without its sign",
    *_variant(),
    *_texts("measure"),
    *_interval()[:1],
    *_beside_the_paper(_interval()[1:]),
)

result_table(
    "sampling_effects_figure5", "The best member of each portfolio on each problem", *_texts("portfolio"), *_best()
)

result_table(
    "sampling_effects_figure6",
    "Success rate against cost, for each row of sampling_effects_table3",
    column("method", TEXT, "An algorithm, selector, oracle or random"),
    *_variant(),
    *_curve(),
)
