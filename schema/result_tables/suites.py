"""Result tables of `suite`, `compare` and `reproduce selector`."""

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


def _draw() -> sa.Column[Any]:
    return column("repeat", INTEGER, "Which of the drawn suites, from 1", required=True)


def _cluster() -> sa.Column[Any]:
    return column("cluster", INTEGER, "Its cluster, from 1, largest first; NULL for graph methods")


def _tested() -> sa.Column[Any]:
    return column("repeat", INTEGER, "Which of the selection's suites, from 1; 0 for the full set", required=True)


def _beside_random() -> list[sa.Column[Any]]:
    return [
        column("chosen", DOUBLE, "Mean over the chosen suites"),
        column("random", DOUBLE, "Mean over random suites of the same sizes"),
        column("random_low", DOUBLE, "2.5th percentile over the random suites"),
        column("random_high", DOUBLE, "97.5th percentile over the random suites"),
        column("beats_random", DOUBLE, "Share of random suites that do worse, ties counting half; chance is 0.5"),
    ]


def _pair_counts() -> list[sa.Column[Any]]:
    return [
        column("algorithm_a", TEXT, "One algorithm of the pair", required=True),
        column("algorithm_b", TEXT, "The other", required=True),
        column("suites", INTEGER, "Suites tested; 1 without a selection"),
        column("no_difference", INTEGER, "Suites on which Friedman's or Nemenyi's test finds no difference"),
        column("a_better", INTEGER, "Suites on which algorithm_a is significantly better"),
        column("b_better", INTEGER, "Suites on which algorithm_b is significantly better"),
        column("p_value", DOUBLE, "Nemenyi's p-value; over several suites, the median"),
        column("full_outcome", TEXT, "On the full set: no_difference, a_better or b_better; NULL if not run"),
        column("agreement", DOUBLE, "Share of the suites that give the full set's outcome"),
        column("random_agreement", DOUBLE, "The same for random suites of the same sizes"),
    ]


def _recipe() -> list[sa.Column[Any]]:
    return [
        column(
            "recipe",
            TEXT,
            "paper (unscaled features), kodkod (ranks) or source (whole suites)",
            required=True,
        ),
        column("selection", TEXT, "How the instances were chosen", required=True),
    ]


result_table(
    "suite_members",
    "The chosen instances, one row per drawn suite and instance",
    _draw(),
    *problem_columns(),
    instance_column(),
    _cluster(),
    column("represents", INTEGER, "Instances to which it is the most similar member, itself included"),
)

result_table(
    "suite_draws",
    "One row per drawn suite",
    _draw(),
    column("size", INTEGER, "Number of instances in it"),
    column("threshold", DOUBLE, "The graph joins instances whose similarity exceeds this; NULL for clusters"),
    column("edges", BIGINT, "Number of edges in that graph"),
    column("proven", BOOLEAN, "Whether no smaller dominating set exists; NULL except for the method minimum"),
    column("coverage", DOUBLE, "Mean over all instances of the cosine similarity with the nearest member"),
    column("worst_coverage", DOUBLE, "The least of those similarities"),
    column("redundancy", DOUBLE, "Mean over members of the similarity with the nearest other member"),
)

result_table(
    "suite_quality",
    "The chosen suites in feature space, beside random suites",
    column("measure", TEXT, "coverage, worst_coverage or redundancy, as in suite_draws", required=True),
    *_beside_random(),
)

result_table(
    "suite_sources",
    "What each source suite contributes to the chosen suites",
    column("suite", TEXT, "The source suite", required=True),
    column("instances", INTEGER, "Its instances among those chosen from"),
    column("chosen", DOUBLE, "Mean number of them in a chosen suite"),
    column("random", DOUBLE, "Expected number of them in a random suite of the same size"),
    column("represents", DOUBLE, "Mean share of all instances whose nearest member comes from it"),
    column("clusters", INTEGER, "Clusters in which it has an instance; NULL for graph methods"),
    column("coverage_alone", DOUBLE, "Coverage of all instances by this whole source suite"),
)

result_table(
    "suite_pool",
    "Every instance that the suites were chosen from",
    *problem_columns(),
    instance_column(),
    _cluster(),
    column("component", INTEGER, "Its connected component in the first suite's graph, from 1, largest first"),
    column("degree", INTEGER, "Its number of neighbours in the first suite's graph"),
    column("times_chosen", INTEGER, "Number of drawn suites that hold it"),
    column("similarity", DOUBLE, "Cosine similarity with the nearest member of the first suite"),
    column("vector", DOUBLES, "Its features after scaling, in the order of suite_features"),
)

result_table(
    "suite_features",
    "The features behind the suites, by name",
    column("feature", TEXT, "Name of the feature", required=True),
    column("position", INTEGER, "Its place in suite_pool.vector, from 1; NULL if it was dropped"),
    column("missing", INTEGER, "Instances that have no finite value of it"),
)

result_table(
    "suite_silhouettes",
    "The silhouette of each number of clusters tried, before any split",
    column("clusters", INTEGER, "Number of clusters", required=True),
    column("silhouette", DOUBLE, "Mean silhouette under cosine distance"),
)

result_table(
    "comparison",
    "Statistical comparison, one row per algorithm, best first; over several suites, means",
    algorithm_column(),
    column("mean_rank", DOUBLE, "Mean rank over the problems or instances compared; 1 is best"),
    column("better_than", DOUBLE, "Number of algorithms that it beats significantly"),
    column("worse_than", DOUBLE, "Number of algorithms that beat it significantly"),
    column("critical_difference", DOUBLE, "Mean ranks further apart than this differ, if Friedman's test rejects"),
)

result_table(
    "comparison_tests",
    "Friedman's test on the full set and on each suite of a selection",
    _tested(),
    column("problems", INTEGER, "Number of problems or instances compared"),
    column("statistic", DOUBLE, "Friedman's chi-square, corrected for ties"),
    column("p_value", DOUBLE, "Its p-value"),
    column("critical_difference", DOUBLE, "Nemenyi's critical difference in mean rank"),
    column("different_pairs", INTEGER, "Pairs of algorithms that differ significantly"),
)

result_table(
    "comparison_ranks",
    "Mean ranks on the full set and on each suite of a selection",
    _tested(),
    algorithm_column(),
    column("mean_rank", DOUBLE, "Mean rank; 1 is best"),
)

result_table("comparison_pairs", "The outcomes of each pair of algorithms", *_pair_counts())

result_table(
    "comparison_quality",
    "How well a selection's suites give the full set's results, beside random suites",
    column(
        "measure",
        TEXT,
        "agreement (share of pairs with the full set's outcome), all_agree (1 if every pair has it) "
        "or rank_error (mean distance of the mean ranks from the full set's)",
        required=True,
    ),
    *_beside_random(),
)

result_table(
    "comparison_problems",
    "The rank of each algorithm on each problem or instance",
    column("problem", TEXT, "suite/function[/variant]/dimension", required=True),
    column("instance", INTEGER, "The instance; NULL where a problem's runs are pooled"),
    algorithm_column(),
    column("runs", BIGINT, "Number of runs; NULL for an imported ERT"),
    column("score", DOUBLE, "Mean clipped error, mean raw value (negated if maximised) or ERT; less is better"),
    column("rank", DOUBLE, "Its rank; 1 is best"),
)

result_table(
    "reproduction_suites",
    "The SELECTOR study, one row per way of choosing instances",
    *_recipe(),
    column("suites", INTEGER, "Number of suites drawn"),
    column("smallest", INTEGER, "Instances in the smallest of them"),
    column("largest", INTEGER, "Instances in the largest"),
    column("edges", BIGINT, "Edges in the first suite's similarity graph"),
    column("coverage", DOUBLE, "Mean coverage, measured on rank-scaled features for every recipe"),
    column("random_coverage", DOUBLE, "The same for random suites of the same sizes"),
    column("tested", INTEGER, "Suites large enough for Friedman's test"),
    column("no_difference", BIGINTS, "Per pair, ordered as in reproduction_outcomes, suites that show no difference"),
    column("agreement", DOUBLE, "Mean share of pairs that have the full set's outcome"),
    column("random_agreement", DOUBLE, "The same for random suites of the same sizes"),
    column("rank_error", DOUBLE, "Mean distance of the mean ranks from the full set's"),
    column("random_rank_error", DOUBLE, "The same for random suites of the same sizes"),
)

result_table(
    "reproduction_outcomes",
    "The SELECTOR study's outcomes for each pair of algorithms",
    *_recipe(),
    *_pair_counts(),
)
