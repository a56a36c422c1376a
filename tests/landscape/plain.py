"""The feature definitions written out the slow and obvious way, as a reference for the fast code."""

from itertools import combinations

import numpy as np
from scipy.spatial.distance import pdist, squareform


def entropy(columns):
    points = np.column_stack(columns)
    n, d = points.shape

    def cell(rows, low, high, depth):
        m, column = len(rows), depth % d
        rows = rows[np.lexsort((rows, points[rows, column]))]
        median, lo, hi = np.median(points[rows, column]), low[column], high[column]
        deep = depth >= np.ceil(np.log2(n) / 2)
        if m == 1 or (deep and hi > lo and abs(m**0.5 * (2 * median - lo - hi) / (hi - lo)) < 1.96):
            volume = np.prod(high - low)
            return m / n * np.log(volume * n / m) if volume > 0 else 0.0
        cut = np.arange(d) == column
        left = cell(rows[: m // 2], low, np.where(cut, median, high), depth + 1)
        return left + cell(rows[m // 2 :], np.where(cut, median, low), high, depth + 1)

    return cell(np.arange(n), points.min(axis=0), points.max(axis=0), 0)


def model(terms, y):
    matrix = np.column_stack([np.ones(len(y)), *terms])
    coefficients = np.linalg.lstsq(matrix, y)[0]
    n, p = matrix.shape
    return 1 - np.mean((y - matrix @ coefficients) ** 2) / y.var() * (n - 1) / (n - p), coefficients


def with_products(terms):
    return [*terms, *(a * b for a, b in combinations(terms, 2))]


def core(x, y):
    variables, centred = list(x.T), y - y.mean()
    r2, coefficients = model([*x.T, *x.T**2], y)
    squared, k = np.abs(coefficients[-len(variables) :]), entropy([y])

    def significance(chosen):
        return ((entropy(chosen) + entropy(chosen[::-1])) / 2 + k - entropy([y, *chosen])) / k

    return {
        "core.dimension": len(variables),
        "core.r2_interactions": model(with_products(variables), y)[0],
        "core.r2_quadratic": r2,
        "core.condition": squared.min() / squared.max(),
        "core.significance_all": significance(variables),
        "core.significance_first": np.mean([significance([v]) for v in variables]),
        "core.skewness": np.mean(centred**3) / y.var() ** 1.5,
        "core.kurtosis": np.mean(centred**4) / y.var() ** 2,
        "core.entropy": k,
    }


def disp(x, y):
    result = {}
    for percent in (2, 5, 10, 25):
        for statistic in (np.mean, np.median):
            best, whole = statistic(pdist(x[y <= np.percentile(y, percent)])), statistic(pdist(x))
            result[f"disp.ratio_{statistic.__name__}_{percent:02}"] = best / whole
            result[f"disp.diff_{statistic.__name__}_{percent:02}"] = best - whole
    return result


def ela_meta(x, y):
    linear_r2, linear = model(x.T, y)
    quadratic_r2, quadratic = model([*x.T, *x.T**2], y)
    slopes, squared = np.abs(linear[1:]), np.abs(quadratic[-x.shape[1] :])
    return {
        "ela_meta.lin_simple.adj_r2": linear_r2,
        "ela_meta.lin_simple.intercept": linear[0],
        "ela_meta.lin_simple.coef.min": slopes.min(),
        "ela_meta.lin_simple.coef.max": slopes.max(),
        "ela_meta.lin_simple.coef.max_by_min": slopes.max() / slopes.min(),
        "ela_meta.lin_w_interact.adj_r2": model(with_products(list(x.T)), y)[0],
        "ela_meta.quad_simple.adj_r2": quadratic_r2,
        "ela_meta.quad_simple.cond": squared.max() / squared.min(),
        "ela_meta.quad_w_interact.adj_r2": model(with_products([*x.T, *x.T**2]), y)[0],
    }


def ic(x, y):
    x, same = np.unique(x, axis=0, return_inverse=True)
    y = np.array([y[same == point].mean() for point in range(len(x))])
    distances, path = squareform(pdist(x)), [0]
    while len(path) < len(x):
        path.append(min(set(range(len(x))) - set(path), key=lambda i: (distances[path[-1], i], i)))
    slopes = np.diff(y[path]) / distances[path[:-1], path[1:]]
    epsilons, h, m = np.append(0, np.logspace(-5, 15, 1000)), [], []
    for epsilon in epsilons:
        symbols = np.where(np.abs(slopes) < epsilon, 0, np.sign(slopes))
        pairs = (3 * symbols[:-1] + symbols[1:])[symbols[:-1] != symbols[1:]]
        shares = np.sort(np.unique(pairs, return_counts=True)[1]) / (len(symbols) - 1)
        h.append(-np.sum(shares * np.log(shares)) / np.log(6))
        m.append(np.count_nonzero(np.diff(symbols[symbols != 0])) / (len(symbols) - 1))
    h, m = np.array(h), np.array(m)
    return {
        "ic.h.max": h.max(),
        "ic.eps.s": np.log10(epsilons[h < 0.05].min()),
        "ic.eps.max": np.median(epsilons[h == h.max()]),
        "ic.eps.ratio": np.log10(epsilons[m > m[0] / 2].max()),
        "ic.m0": m[0],
    }


def nbc(x, y):
    n, distances = len(y), squareform(pdist(x))
    near, better, in_degrees = np.empty(n), np.empty(n), np.zeros(n)
    for point in range(n):
        others = np.argsort(distances[point])[1:]
        distant = others[-(-n // 20) - 1 :]
        links = [*others[y[others] < y[point]], *distant[y[distant] == y[point]]][:1]
        near[point], better[point] = distances[point, others[0]], distances[point, [*links, others[0]][0]]
        in_degrees[links] += 1
    return {
        "nbc.nn_nb.sd_ratio": near.std() / better.std(),
        "nbc.nn_nb.mean_ratio": near.mean() / better.mean(),
        "nbc.nn_nb.cor": np.corrcoef(near, better)[0, 1],
        "nbc.dist_ratio.coeff_var": (near / better).std(ddof=1) / (near / better).mean(),
        "nbc.nb_fitness.cor": np.corrcoef(in_degrees, y)[0, 1],
    }


def pca(x, y):
    result = {}
    for data, rows in (("x", x.T), ("init", np.vstack([x.T, y]))):
        for kind, matrix in (("cov", np.cov(rows)), ("cor", np.corrcoef(rows))):
            variances = np.linalg.svd(np.atleast_2d(matrix), compute_uv=False)
            shares = np.cumsum(variances) / variances.sum()
            result[f"pca.expl_var.{kind}_{data}"] = (np.argmax(shares >= 0.9) + 1) / len(shares)
            result[f"pca.expl_var_PC1.{kind}_{data}"] = shares[0]
    return result
