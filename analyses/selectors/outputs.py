"""The result tables of `portfolio` and `selector`. Columns about ERT are NULL under other measures."""

from ...schema.declaration import (
    ALGORITHM,
    BIGINT,
    BIGINTS,
    BOOLEAN,
    DOUBLE,
    DOUBLES,
    INSTANCE,
    INTEGER,
    PROBLEM,
    TEXT,
    Column,
    result_table,
)
from ..data.ranges import low_and_high, spread_of

_MEASURES = {
    "mean_log_ert": "Mean over solved cases of T = log10(evaluations / dimension), any sample included",
    **{column.name: column.comment for column in spread_of("T", "solved cases")},
    "success_rate": "Share of the cases solved",
    "best_rate": "Share in which the choice is as fast as the best algorithm, not counting the sample",
    "worst_rate": "Share in which it is as slow as the worst",
    "failure_rate": "Share in which it fails although some algorithm succeeds",
    "rho": "success_rate / mean_log_ert, over 0.491 / 3.170 (random choice from the BBLL portfolio). NULL but on "
    "the problems of that baseline: BBOB's f1-24 in 2, 5, 10 and 20 dimensions, at 1e-8",
    "penalised_mean": "Mean of T, or of another measure's cost, over all cases; unsolved counts as the penalty",
    "mean_relative_ert": "Mean of the evaluations over the best algorithm's ERT, with the same penalty",
    "median_relative_ert": "Median of the same",
    "par10": "Mean of the same over solvable cases, a failure counting ten times the greatest ratio of any algorithm",
    "gap_closed": "Share of the way from the single best's penalised_mean to the oracle's",
}
_TEXTS = {
    "method": "selector, single best (in hindsight), oracle, random or round robin",
    "portfolio": "ICARUS or BBLL",
    "split": "What was held out: instance (the paper's HOIO) or problem (HOPO)",
    "measure": "A column of selector_validation",
    "choice": "The chosen algorithm, or a schedule in short",
}
Columns = list[Column]


def texts(*names: str) -> Columns:
    return [Column(name, TEXT, _TEXTS[name]) for name in names]


def measures(*names: str) -> Columns:
    return [Column(name, DOUBLE, _MEASURES[name]) for name in names or _MEASURES]


def _case() -> Columns:
    return [
        *PROBLEM,
        INSTANCE,
        Column("sample_repeat", INTEGER, "Which independent sample of the instance; NULL if none is used"),
    ]


def _fold() -> Columns:
    return [
        Column("repeat", INTEGER, "Repeat of the validation, from 1; NULL for a trained model"),
        Column("fold", INTEGER, "The fold, from 1; NULL for a trained model"),
    ]


def interval() -> Columns:
    return [
        Column("value", DOUBLE, "On the sample itself"),
        Column("bias", DOUBLE, "Mean over the resamples, less value"),
        *low_and_high("a 95% bootstrap interval of value, over resamples of the sample's points"),
    ]


def curve() -> Columns:
    return [
        Column("log_ert", DOUBLE, "A cost T = log10(evaluations / dimension), on a grid of 20 a decade"),
        Column("success_rate", DOUBLE, "Share of the cases solved at that cost or less, any sample included"),
    ]


def _step() -> Columns:
    return [
        Column("step", INTEGER, "Place in the schedule, from 1; after the last step a schedule starts again"),
        ALGORITHM,
        Column("run", INTEGER, "Which run of that algorithm, from 1"),
        Column("start", BIGINT, "Evaluations that run has had: 0 starts it, more resumes it; NULL in a relay"),
        Column("cutoff", DOUBLE, "Pause the run at this many evaluations of its own"),
        Column("patience", BIGINT, "In a relay, pause it sooner if so many have brought it no improvement"),
        Column(
            "score", DOUBLE, "Chance of a hit by the end of the step, on training problems of the nearest dimension"
        ),
    ]


def best() -> Columns:
    return [
        *PROBLEM,
        Column("algorithm", TEXT, "The algorithm of least loss; NULL if none solves the problem"),
        Column("log_ert", DOUBLE, "Its log10(ERT / dimension)"),
    ]


def _trust() -> Columns:
    return [
        Column(
            "expected",
            DOUBLE,
            "Its loss on the training problems of the nearest dimension, any sample included: the geometric mean of "
            "the evaluations on those that it solves, or of the error; else the mean",
        ),
        Column("survival", DOUBLE, "Share of the resamples of the sample on which this is the answer"),
        Column(
            "novelty", DOUBLE, "Distance to the nearest training sample, over the most that is usual; NULL if unknown"
        ),
        Column("is_unfamiliar", BOOLEAN, "Whether the function or its dimension is unlike all that was trained on"),
    ]


PORTFOLIO = result_table(
    "portfolio",
    "One row per member of a portfolio, the most useful first",
    ALGORITHM,
    Column("best_on", INTEGER, "Problems on which it is the fastest member"),
    Column("success_rate", DOUBLE, "Share of the problems solved by it or a member above"),
    Column("mean_log_ert", DOUBLE, "Mean log10(ERT / dimension) of the best of those members, over solved problems"),
    Column(
        "penalised_mean", DOUBLE, "Their mean cost by the measure over all problems, unsolved counting as the penalty"
    ),
)

SELECTOR_VALIDATION = result_table(
    "selector_validation",
    "A selector on held-out cases, beside its baselines",
    *texts("method"),
    *measures(),
    *low_and_high("a 95% interval of gap_closed, over functions like these", "gap_"),
)

SELECTOR_COMPARISONS = result_table(
    "selector_comparisons",
    "A selector against each baseline and each algorithm",
    Column("rival", TEXT, "A method of selector_validation, or an algorithm"),
    Column("is_algorithm", BOOLEAN, "Which of the two"),
    *measures("penalised_mean"),
    Column("lead", DOUBLE, "Its penalised_mean less the selector's: above 0, the selector is ahead"),
    *low_and_high("a 95% interval of lead, over functions like these"),
)

SELECTOR_BY_SUITE = result_table(
    "selector_by_suite",
    "selector_validation for each suite",
    Column("suite", TEXT, "Benchmark suite, in lower case"),
    *texts("method"),
    *measures(),
)

SELECTOR_BY_FUNCTION = result_table(
    "selector_by_function",
    "selector_validation for each function",
    Column("suite", TEXT, "Benchmark suite, in lower case"),
    Column("function", INTEGER, "Number of the function; NULL where the suite only names it"),
    Column("function_name", TEXT, "Name of the function"),
    *texts("method"),
    *measures(),
)

SELECTOR_BY_DIMENSION = result_table(
    "selector_by_dimension",
    "selector_validation for each dimension",
    Column("dimension", INTEGER, "Number of variables"),
    *texts("method"),
    *measures(),
)

SELECTOR_PREDICTIONS = result_table(
    "selector_predictions",
    "What was chosen for each held-out case: a sample, or a problem if no features are used",
    *_fold(),
    *_case(),
    *texts("choice"),
    Column("ert", DOUBLE, "ERT of the choice; infinite if it fails"),
    Column("sample_size", BIGINT, "Evaluations charged for the sample"),
    Column("log_ert", DOUBLE, "log10((ert + sample_size) / dimension)"),
    Column("single_best", TEXT, "The best algorithm on all cases, in hindsight"),
    Column("single_best_log_ert", DOUBLE, "Its log10(ERT / dimension) here"),
    Column("oracle_log_ert", DOUBLE, "The same for the best algorithm here"),
    Column("cost", DOUBLE, "The choice's cost by the measure, any sample included: for ERT it is log_ert"),
)

SELECTOR_CURVES = result_table(
    "selector_curves",
    "Success rate against cost, for each method",
    *texts("method"),
    *curve(),
    *low_and_high("a 95% interval of success_rate as in selector_bootstrap, which only a bootstrapped selector has"),
)

SELECTOR_BEST = result_table("selector_best", "The best of a selector's algorithms on each problem", *best())

SELECTOR_SCHEDULES = result_table(
    "selector_schedules",
    "The steps of each fitted schedule",
    *_fold(),
    Column("dimension", INTEGER, "The dimension that the schedule is for"),
    *_step(),
)

SELECTOR_BOOTSTRAP = result_table(
    "selector_bootstrap",
    "Each measure of a selector, over other functions and samples",
    *texts("measure"),
    *interval()[:2],
    *low_and_high("a 95% interval of value, had there been other functions like these, with other samples"),
    *low_and_high(
        "the middle 95% of value over resamples of the points alone, with the functions and models fixed", "sample_"
    ),
)

SELECTOR_FEATURE_INTERVALS = result_table(
    "selector_feature_intervals",
    "Each feature of each sample, over the resamples on which it is defined",
    *_case(),
    Column("feature", TEXT, "Name of the feature"),
    *interval(),
)

SELECTOR_STABILITY = result_table(
    "selector_stability",
    "How often the choice for each sample survives resampling",
    *_fold(),
    *_case(),
    *texts("choice"),
    Column("survival", DOUBLE, "Share of the resamples that give the same choice"),
    Column("rival", TEXT, "The most frequent other choice; NULL if there is none"),
    Column("rival_rate", DOUBLE, "Share of the resamples that give it"),
)

SELECTOR_MODEL = result_table(
    "selector_model",
    "What a stored selector is, and what it was trained on",
    Column("model", TEXT, "Name of the model"),
    Column("algorithms", INTEGER, "Algorithms it chooses from"),
    Column("problems", INTEGER, "Problems it was trained on"),
    Column("samples", INTEGER, "Samples that it compares a new one with"),
    Column("feature_set", TEXT, "The unit-free features of those samples"),
    Column("target", DOUBLE, "The error to reach"),
    Column("aim", TEXT, "What it minimises, in words"),
)

SELECTOR_ARRAYS = result_table(
    "selector_arrays",
    "The numbers that make up a stored selector",
    Column("name", TEXT, "Name of the array", required=True),
    Column("shape", BIGINTS, "Its shape", required=True),
    Column("numbers", DOUBLES, "Its entries, row by row", required=True),
)

RECOMMENDATION = result_table(
    "recommendation",
    "Algorithms for a user's function, the recommended one first",
    Column("rank", INTEGER, "1 is the recommendation"),
    ALGORITHM,
    Column("score", DOUBLE, "Higher is better: expected wins over the others, or minus the predicted regret in T"),
    *_trust(),
)

RECOMMENDED_SCHEDULE = result_table("recommended_schedule", "The schedule for a user's function", *_step(), *_trust())

OF_VALIDATION = (
    SELECTOR_VALIDATION,
    SELECTOR_COMPARISONS,
    SELECTOR_BY_FUNCTION,
    SELECTOR_BY_DIMENSION,
    SELECTOR_BY_SUITE,
    SELECTOR_PREDICTIONS,
    SELECTOR_CURVES,
    SELECTOR_BEST,
    SELECTOR_SCHEDULES,
)
