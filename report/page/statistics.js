// The statistics that depend on which algorithms and functions the reader chose, so that Python cannot know them.
// They follow analyses/suites/certainty.py and analyses/data/significance.py, and tests hold them to those.

const ALPHA = 0.05;
const FEWEST = 5; // problems or runs for an interval
const MOST_DRAWS = 1.2e7; // in all resamples of a ranking, which keeps a filter quick

// From 1, smallest first; equal values share their mean rank.
function ranksOf(values) {
  const sorted = Float64Array.from(values).sort();
  const ranks = new Float64Array(sorted.length);
  for (let place = 0; place < sorted.length; place++) {
    let [first, beyond] = [0, sorted.length];
    while (first < beyond) {
      const middle = (first + beyond) >> 1;
      if (sorted[middle] < values[place]) first = middle + 1;
      else beyond = middle;
    }
    let last = first;
    for (let step = sorted.length; step >= 1; step >>= 1) while (sorted[last + step] === sorted[first]) last += step;
    ranks[place] = (first + last) / 2 + 1;
  }
  return ranks;
}

const columnMeans = (rows) => range(rows[0].length).map((column) => sum(rows.map((row) => row[column])) / rows.length);

// Twice the normal distribution's tail beyond z: by the series of erf or, far out, by the continued fraction.
function normalP(z) {
  if (!(z > 0)) return 1;
  const density = Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);
  let rest = 0;
  for (let k = 60; k > 0; k--) rest = z > 3 ? k / (z + rest) : ((1 + rest) * z * z) / (2 * k + 1);
  return z > 3 ? (2 * density) / (z + rest) : 1 - 2 * density * z * (1 + rest);
}

// Student's 97.5% point, integrating over the angle atan(t / sqrt(freedom)), in which the density is a cosine's power.
function studentPoint(freedom) {
  const steps = 4000;
  const width = Math.atan(1e6 / freedom ** 4 + 12 / Math.sqrt(freedom)) / steps;
  const heights = range(steps).map((step) => Math.cos((step + 0.5) * width) ** (freedom - 1));
  let [left, step] = [0.95 * sum(heights), 0];
  while (left > heights[step]) left -= heights[step++];
  return Math.sqrt(freedom) * Math.tan((step + left / heights[step]) * width);
}

// `untested` further tests count as having given 1.
function holm(ps, untested = 0) {
  const adjusted = [];
  let highest = 0;
  range(ps.length)
    .sort((a, b) => ps[a] - ps[b])
    .forEach((place, step) => {
      highest = Math.max(highest, ps[place] * (ps.length + untested - step));
      adjusted[place] = Math.min(highest, 1);
    });
  return adjusted;
}

const signOf = (lead, p) => (p >= ALPHA ? "=" : lead > 0 ? "+" : "-");

// The rank-sum test, added up over pairs of samples. A positive `lead` favours the first of each.
function rankSumTest(pairs) {
  let [lead, variance] = [0, 0];
  for (const [ours, theirs] of pairs) {
    const count = ours.length + theirs.length;
    const centred = ranksOf([...ours, ...theirs]).map((rank) => rank - (count + 1) / 2);
    lead += sum(centred.subarray(ours.length));
    variance += (ours.length * theirs.length * sum(centred.map((rank) => rank * rank))) / (count * (count - 1));
  }
  return { lead, p: normalP((Math.abs(lead) - 0.5) / Math.sqrt(variance)) };
}

// By the number of differences: the chance that the ranks of the positive ones add up to each total.
const SIGNED_RANKS = [[1]];
for (let rank = 1; rank <= 50; rank++) {
  const fewer = SIGNED_RANKS.at(-1);
  SIGNED_RANKS.push(range(fewer.length + rank).map((total) => ((fewer[total] ?? 0) + (fewer[total - rank] ?? 0)) / 2));
}

// Wilcoxon's test, exact for up to 50 differences.
function signedRankTest(differences) {
  const gains = differences.filter(Boolean);
  const ranks = ranksOf(gains.map(Math.abs));
  const lead = sum(ranks.map((rank, place) => rank * Math.sign(gains[place])));
  if (!SIGNED_RANKS[gains.length]) return { lead, p: normalP(Math.abs(lead) / Math.hypot(...ranks)) };
  const lesser = Math.ceil((sum(ranks) - Math.abs(lead)) / 2);
  return { lead, p: Math.min(2 * sum(SIGNED_RANKS[gains.length].slice(0, lesser + 1)), 1) };
}

// Gives whole numbers below any count, by a linear congruential generator.
function drawing(seed) {
  let state = seed | 0;
  return (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return Math.floor(((state >>> 0) / 2 ** 32) * count);
  };
}

// The problems are the sample. `cells` are rows of losses, by problem and algorithm.
function overProblems(cells) {
  const ranks = cells.map((row) => ranksOf(row.map((cell) => cell.rank)));
  const hasScale = cells.every((row) => row.every((cell) => !cell.is_raw && Number.isFinite(cell.cost)));
  const costs = hasScale ? cells.map((row) => row.map((cell) => cell.cost)) : ranks;
  return {
    ranks,
    draws: ranks.length >= FEWEST ? ranks.length * ranks[0].length : 0,
    resampled: (draw) => ranks.map(() => ranks[draw(ranks.length)]),
    test: (own, control) => signedRankTest(costs.map((row) => row[control] - row[own])),
  };
}

// The runs are the sample, by problem and algorithm. A run's score is its rank among all on its problem.
function overRuns(samples) {
  const scores = samples.map((row) => {
    const pooled = ranksOf(row.flatMap((runs) => [...runs]));
    let end = 0;
    return row.map((runs) => pooled.subarray(end, (end += runs.length)));
  });
  const drawnMean = (runs, draw) => {
    let total = 0;
    for (let run = 0; run < runs.length; run++) total += runs[draw(runs.length)];
    return total / runs.length;
  };
  const counts = scores.flat().map((runs) => runs.length);
  return {
    ranks: scores.map((row) => ranksOf(row.map((runs) => sum(runs) / runs.length))),
    draws: least(counts) >= FEWEST ? sum(counts) + 30 * counts.length : 0, // ranking a mean costs about 30 draws
    resampled: (draw) => scores.map((row) => ranksOf(row.map((runs) => drawnMean(runs, draw)))),
    test: (own, control) => rankSumTest(samples.map((row) => [row[own], row[control]])),
  };
}

// Each algorithm's 95% interval of the mean rank, and the share of the resamples in which it is first.
function bootstrap(evidence, resamples) {
  const [draw, count] = [drawing(DATA.seed), evidence.ranks[0].length];
  const means = range(count).map(() => new Float64Array(resamples));
  const firsts = new Float64Array(count);
  for (let resample = 0; resample < resamples; resample++) {
    const totals = new Float64Array(count);
    for (const ranks of evidence.resampled(draw)) for (let own = 0; own < count; own++) totals[own] += ranks[own];
    const [lowest, leaders] = [least(totals), []];
    for (let own = 0; own < count; own++) {
      means[own][resample] = totals[own] / evidence.ranks.length;
      if (totals[own] === lowest) leaders.push(own);
    }
    for (const own of leaders) firsts[own] += 1 / leaders.length;
  }
  const at = (sorted, share) => sorted[Math.ceil(share * resamples) - 1];
  return means.map((own, place) => ({
    low: at(own.sort(), 0.025),
    high: at(own, 0.975),
    first: firsts[place] / resamples,
  }));
}

// Some algorithms against one. That could have been any, so Holm's correction counts all pairs.
function testsAgainst(evidence, control, others) {
  const [count, tests] = [evidence.ranks[0].length, others.map((own) => evidence.test(own, control))];
  const adjusted = holm(
    tests.map((test) => test.p),
    (count * (count - 1)) / 2 - others.length,
  );
  return tests.map(({ lead, p }, place) => ({ p, p_adjusted: adjusted[place], sign: signOf(lead, adjusted[place]) }));
}

// A row for each algorithm, best first, tested against the best.
function standings(evidence, algorithms) {
  const meanRanks = columnMeans(evidence.ranks);
  const order = range(algorithms.length).sort((a, b) => meanRanks[a] - meanRanks[b]);
  const tests = [{}, ...testsAgainst(evidence, order[0], order.slice(1))];
  const affordable = 50 * Math.round(MOST_DRAWS / evidence.draws / 50);
  const resamples = evidence.draws && Math.min(Math.max(affordable, 200), 2000);
  const intervals = resamples ? bootstrap(evidence, resamples) : [];
  const row = (own, place) => ({
    algorithm: algorithms[own],
    mean_rank: meanRanks[own],
    ...intervals[own],
    ...tests[place],
  });
  return { rows: order.map(row), resamples };
}

// The outcome of one algorithm against another on each problem, with Holm's correction within each dimension.
function testsByProblem(runs, problems, own, control) {
  const both = problems.filter((problem) => runs.at(problem, own) && runs.at(problem, control));
  const outcomes = new Map();
  for (const family of Map.groupBy(both, (problem) => problem.dimension).values()) {
    const tests = family.map((problem) => rankSumTest([[own, control].map((name) => runs.at(problem, name).ranks)]));
    holm(tests.map((test) => test.p)).forEach((adjusted, place) => {
      const { lead, p } = tests[place];
      outcomes.set(family[place], { p, p_adjusted: adjusted, sign: signOf(lead, adjusted) });
    });
  }
  return outcomes;
}
