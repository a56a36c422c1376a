"""The result tables of `suite` and `compare`."""

from ...schema.declaration import (
    ALGORITHM,
    BIGINT,
    BOOLEAN,
    DOUBLE,
    DOUBLES,
    INSTANCE,
    INTEGER,
    PROBLEM,
    PROBLEM_KEY,
    TEXT,
    Column,
    result_table,
)
from ..data.ranges import low_and_high, spread_of

_DRAW = Column("repeat", INTEGER, "Which of the drawn suites, from 1", required=True)
_CLUSTER = Column("cluster", INTEGER, "Its cluster, from 1, largest first; NULL for graph methods")
_TESTED = Column("repeat", INTEGER, "Which of the selection's suites, from 1; 0 for the full set", required=True)
_BESIDE_RANDOM = [
    Column("chosen", DOUBLE, "Mean over the chosen suites"),
    Column("random", DOUBLE, "Mean over random suites of the same sizes"),
    *spread_of("the measure", "random suites", "random_"),
    Column("beats_random", DOUBLE, "Share of random suites that do worse, ties counting half; chance is 0.5"),
]
PAIR_COUNTS = [
    Column("algorithm_a", TEXT, "One algorithm of the pair", required=True),
    Column("algorithm_b", TEXT, "The other", required=True),
    Column("suites", INTEGER, "Suites tested; 1 without a selection"),
    Column("no_difference", INTEGER, "Suites on which Friedman's or Nemenyi's test finds no difference"),
    Column("a_better", INTEGER, "Suites on which algorithm_a is significantly better"),
    Column("b_better", INTEGER, "Suites on which algorithm_b is significantly better"),
    Column(
        "p_value", DOUBLE, "Nemenyi's p-value, over several suites the median; on runs, the rank-sum test's after Holm"
    ),
    Column("full_outcome", TEXT, "On the full set: no_difference, a_better or b_better; NULL if not run"),
    Column("agreement", DOUBLE, "Share of the suites that give the full set's outcome"),
    Column("random_agreement", DOUBLE, "The same for random suites of the same sizes"),
]

SUITE_MEMBERS = result_table(
    "suite_members",
    "The chosen instances, one row per drawn suite and instance",
    _DRAW,
    *PROBLEM,
    INSTANCE,
    _CLUSTER,
    Column("represents", INTEGER, "Instances to which it is the most similar member, itself included"),
    Column("weight", DOUBLE, "Its weight in a mean over the suite. They add up to 1, and are equal unless predictive"),
)

SUITE_DRAWS = result_table(
    "suite_draws",
    "One row per drawn suite",
    _DRAW,
    Column("size", INTEGER, "Number of instances in it"),
    Column("threshold", DOUBLE, "The graph joins instances whose similarity exceeds this; NULL for clusters"),
    Column("edges", BIGINT, "Number of edges in that graph"),
    Column("proven", BOOLEAN, "Whether no smaller dominating set exists; NULL except for the method minimum"),
    Column("coverage", DOUBLE, "Mean over all instances of the cosine similarity with the nearest member"),
    Column("worst_coverage", DOUBLE, "The least of those similarities"),
    Column("redundancy", DOUBLE, "Mean over members of the similarity with the nearest other member"),
)

SUITE_QUALITY = result_table(
    "suite_quality",
    "The chosen suites in feature space, beside random suites",
    Column("measure", TEXT, "coverage, worst_coverage or redundancy, as in suite_draws; or rank_error", required=True),
    *_BESIDE_RANDOM,
)

SUITE_SOURCES = result_table(
    "suite_sources",
    "What each source suite contributes to the chosen suites",
    Column("suite", TEXT, "The source suite", required=True),
    Column("instances", INTEGER, "Its instances among those chosen from"),
    Column("chosen", DOUBLE, "Mean number of them in a chosen suite"),
    Column("random", DOUBLE, "Expected number of them in a random suite of the same size"),
    Column("represents", DOUBLE, "Mean share of all instances whose nearest member comes from it"),
    Column("clusters", INTEGER, "Clusters in which it has an instance; NULL for graph methods"),
    Column("coverage_alone", DOUBLE, "Coverage of all instances by this whole source suite"),
)

SUITE_POOL = result_table(
    "suite_pool",
    "Every instance that the suites were chosen from",
    *PROBLEM,
    INSTANCE,
    _CLUSTER,
    Column("component", INTEGER, "Its connected component in the first suite's graph, from 1, largest first"),
    Column("degree", INTEGER, "Its number of neighbours in the first suite's graph"),
    Column("times_chosen", INTEGER, "Number of drawn suites that hold it"),
    Column("similarity", DOUBLE, "Cosine similarity with the nearest member of the first suite"),
    Column("vector", DOUBLES, "Its features after scaling, in the order of suite_features"),
)

SUITE_FEATURES = result_table(
    "suite_features",
    "The features behind the suites, by name",
    Column("feature", TEXT, "Name of the feature", required=True),
    Column("position", INTEGER, "Its place in suite_pool.vector, from 1; NULL if it was dropped"),
    Column("missing", INTEGER, "Instances that have no finite value of it"),
)

SUITE_SILHOUETTES = result_table(
    "suite_silhouettes",
    "The silhouette of each number of clusters tried, before any split",
    Column("clusters", INTEGER, "Number of clusters", required=True),
    Column("silhouette", DOUBLE, "Mean silhouette under cosine distance"),
)

_STANDING = (
    Column("mean_rank", DOUBLE, "Mean rank over the problems or instances compared; 1 is best"),
    *low_and_high("a 95% bootstrap interval of the mean rank"),
    Column("first", DOUBLE, "Share of the resamples in which it is ahead of all others"),
)
_AGAINST_CONTROL = (
    Column("control", TEXT, "The algorithm that it is tested against"),
    Column("p", DOUBLE, "Of Wilcoxon's signed-rank test over the problems; on runs, of the rank-sum test"),
    Column("p_adjusted", DOUBLE, "The same after Holm's correction"),
    Column("sign", TEXT, "+ if it is significantly better than the control, - if worse, else ="),
)
COMPARISON = result_table(
    "comparison",
    "Statistical comparison, one row per algorithm, best first; over several suites, means",
    ALGORITHM,
    _STANDING[0],
    Column("better_than", DOUBLE, "Number of algorithms that it beats significantly"),
    Column("worse_than", DOUBLE, "Number of algorithms that beat it significantly"),
    Column("critical_difference", DOUBLE, "Mean ranks further apart than this differ, if Friedman's test rejects"),
    *_STANDING[1:],
    *_AGAINST_CONTROL,
)

COMPARISON_DIMENSIONS = result_table(
    "comparison_dimensions",
    "Who is ahead in each dimension, one row per dimension and algorithm, best first",
    Column("dimension", INTEGER, "Number of variables; NULL if unknown"),
    ALGORITHM,
    Column("problems", INTEGER, "Number of problems or instances compared"),
    *_STANDING,
    *_AGAINST_CONTROL,
)

COMPARISON_TESTS = result_table(
    "comparison_tests",
    "Friedman's test on the full set and on each suite of a selection",
    _TESTED,
    Column("problems", INTEGER, "Number of problems or instances compared"),
    Column("statistic", DOUBLE, "Friedman's chi-square, corrected for ties"),
    Column("p_value", DOUBLE, "Its p-value"),
    Column("critical_difference", DOUBLE, "Nemenyi's critical difference in mean rank"),
    Column("different_pairs", INTEGER, "Pairs of algorithms that differ significantly"),
)

COMPARISON_RANKS = result_table(
    "comparison_ranks",
    "Mean ranks on the full set and on each suite of a selection",
    _TESTED,
    ALGORITHM,
    Column("mean_rank", DOUBLE, "Mean rank; 1 is best"),
)

COMPARISON_PAIRS = result_table("comparison_pairs", "The outcomes of each pair of algorithms", *PAIR_COUNTS)

COMPARISON_QUALITY = result_table(
    "comparison_quality",
    "How well a selection's suites give the full set's results, beside random suites",
    Column(
        "measure",
        TEXT,
        "agreement (share of pairs with the full set's outcome), all_agree (1 if every pair has it) "
        "or rank_error (mean distance of the mean ranks from the full set's)",
        required=True,
    ),
    *_BESIDE_RANDOM,
)

COMPARISON_PROBLEMS = result_table(
    "comparison_problems",
    "The rank of each algorithm on each problem or instance",
    PROBLEM_KEY,
    Column("instance", INTEGER, "The instance; NULL where a problem's runs are pooled"),
    ALGORITHM,
    Column("runs", BIGINT, "Number of runs; NULL for an imported ERT"),
    Column("score", DOUBLE, "Mean loss: clipped error, raw value (negated if maximised), ERT or another"),
    Column("rank", DOUBLE, "Its rank; 1 is best"),
    Column("by_means", BOOLEAN, "Whether Deep Statistical Comparison fell back to means here; NULL without it"),
)

OF_SUITE = (SUITE_MEMBERS, SUITE_DRAWS, SUITE_QUALITY, SUITE_SOURCES, SUITE_POOL, SUITE_FEATURES, SUITE_SILHOUETTES)
OF_COMPARE = (
    COMPARISON,
    COMPARISON_TESTS,
    COMPARISON_RANKS,
    COMPARISON_PAIRS,
    COMPARISON_QUALITY,
    COMPARISON_PROBLEMS,
    COMPARISON_DIMENSIONS,
)
