"""The result tables that judge a suite by algorithms' results, and that place algorithms by it."""

from ...schema.declaration import (
    ALGORITHM,
    BIGINT,
    BOOLEAN,
    DOUBLE,
    INSTANCE,
    INTEGER,
    PROBLEM,
    TEXT,
    Column,
    result_table,
)
from ..data.ranges import low_and_high

_HOLD_OUT = Column("hold_out", TEXT, "by year, by group, at random, one at a time, or after a year", required=True)

SUITE_VALIDATION = result_table(
    "suite_validation",
    "How often suites of each size misorder held-out algorithms, beside random suites",
    _HOLD_OUT,
    Column("size", DOUBLE, "Number of instances; the mean over the folds and draws"),
    Column("share", DOUBLE, "The share of the full set that they may take: of its cost, or else of its instances"),
    Column("chosen", BOOLEAN, "Whether this is the size of the stored suite"),
    Column("pairs", BIGINT, "Pairs of algorithms judged; those that tie on the full set are not"),
    Column("misordered", DOUBLE, "Share of them that the suite orders unlike the full set, a tie counting half"),
    Column("random", DOUBLE, "The same for random suites of that share, with equal weights"),
    Column("ratio", DOUBLE, "misordered / random"),
    Column("beats_random", DOUBLE, "Share of random suites that misorder more, ties counting half"),
)

SUITE_PREDICTIONS = result_table(
    "suite_predictions",
    "Each held-out algorithm's mean cost on the full set, and its prediction from a suite chosen without it",
    _HOLD_OUT,
    Column("fold", INTEGER, "Those with the same number were held out together"),
    ALGORITHM,
    Column("predicted", DOUBLE, "From its results on the suite; NULL if it lacks one"),
    Column("cost", DOUBLE, "Its mean cost on the full set, with any gaps estimated"),
)

SUITE_CANDIDATES = result_table(
    "suite_candidates",
    "Every instance that a predictive suite was chosen from",
    *PROBLEM,
    INSTANCE,
    Column("algorithms", INTEGER, "How many of the algorithms behind the choice have a result on it"),
    Column("share", DOUBLE, "Its share of the full set's cost; equal without --cost"),
)

COMPARISON_PLACES = result_table(
    "comparison_places",
    "Places on the full set: first of the algorithms that ran only a suite, then of those that ran the full set",
    ALGORITHM,
    Column("predicted", BOOLEAN, "Whether its cost and place are predicted from the suite"),
    Column("suite_cost", DOUBLE, "Its weighted mean cost on the suite; NULL if it lacks a result there"),
    Column("cost", DOUBLE, "Its mean cost on the full set, with any gaps estimated"),
    *low_and_high("a prediction interval of the cost on the full set, at the level 1 - alpha"),
    Column("place", INTEGER, "1 + the number of algorithms that ran the full set at a lower cost"),
    Column("best_place", INTEGER, "The place that low would have"),
    Column("worst_place", INTEGER, "The place that high would have"),
    Column("results", INTEGER, "Instances of the full set on which it has a result"),
)

OF_SUITE = (SUITE_VALIDATION, SUITE_PREDICTIONS, SUITE_CANDIDATES)
