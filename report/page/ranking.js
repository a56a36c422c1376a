// Who is best, how surely, and which pairs differ.

const FEWEST_PROBLEMS = 10; // with fewer, the runs are the sample, as in `kodkod compare`
const MOST_DOTS = 20;

function rank(view) {
  if (!view.measure) return { rows: [] };
  const { losses, runs } = view.measure;
  const block = view.block(losses, view.problems);
  if (!block.problems.length) return { rows: [] };
  const cellsOf = (table) => block.problems.map((problem) => block.algorithms.map((name) => table.at(problem, name)));
  const cells = cellsOf(losses);
  const samples = runs && block.problems.length < FEWEST_PROBLEMS && cellsOf(runs);
  const onRuns = samples && samples.flat().every(Boolean);
  const evidence = onRuns ? overRuns(samples.map((row) => row.map(({ ranks }) => ranks))) : overProblems(cells);
  return { ...block, ...standings(evidence, block.algorithms), cells, onRuns, evidence };
}

function verdictOf(view, { rows, problems, cells }) {
  const [best, ...others] = rows;
  const where = `In ${view.where}, on ${problems.length > 1 ? counted(problems.length, "problem") : problems[0].title}`;
  const by = `by the ${view.measure.title}`;
  if (!others.length) return `${where}, only ${best.algorithm} has a figure ${by}, so there is nothing to rank.`;
  if (!cells.flat().some(({ value }) => Number.isFinite(value))) {
    return `${where}, no algorithm has a finite ${view.measure.title}, so none is best. Choose another measure.`;
  }
  const level = rows.filter((row) => row.mean_rank === best.mean_rank).map((row) => row.algorithm);
  const sure =
    "low" in best
      ? `95% interval ${best.low.toFixed(2)} to ${best.high.toFixed(2)}`
      : "too little data for an interval";
  const lead = level.length > 1 ? `${listing(level, 4)} share the lead` : `${best.algorithm} is ahead`;
  const close = others.filter((row) => row.sign !== "-").map((row) => row.algorithm);
  const subject = level.length > 1 ? best.algorithm : "It";
  const all = others.length > 2 ? `all ${others.length} others` : listing(others.map((row) => row.algorithm));
  const beaten = `${subject} is significantly better than`;
  let tests = `${beaten} ${others.length - close.length} of the ${others.length} others`;
  tests += close.length <= 3 ? `, but not clearly better than ${close.join(" or ")}.` : ".";
  if (!close.length) tests = `${beaten} ${all}.`;
  if (close.length === others.length) tests = "The tests cannot show that it is better than any other.";
  return `${where}, ${lead} ${by}, with the mean rank ${best.mean_rank.toFixed(2)} (${sure}). ${tests}`;
}

// A row for each algorithm, from the top: a dot at its mean rank, and a bar over its interval.
function rankPanel(view, rows) {
  const points = rows.map((row, y) => ({ algorithm: row.algorithm, x: row.mean_rank, y }));
  const ends = rows.map(({ low, high }) => (low ? ` (${low.toFixed(2)} to ${high.toFixed(2)})` : ""));
  const dots = marksOf(view, points, { size: 10 }, "<b>%{text}</b><br>mean rank %{x:.2f}%{customdata}<extra></extra>");
  const bars = {
    x: rows.flatMap(({ low, high }) => [low, high, null]),
    y: rows.flatMap((_, y) => [y, y, null]),
    mode: "lines",
    line: { color: MUTED, width: 1.5 },
    hoverinfo: "skip",
  };
  const names = rows.map((row) => short(row.algorithm, innerWidth < 600 ? 18 : 40));
  const y = { tickvals: range(rows.length), ticktext: names.map(literal), range: [rows.length - 0.5, -0.5] };
  return {
    traces: [bars, { ...dots, customdata: ends }],
    left: 16 + 7 * greatest(names.map((name) => name.length)),
    x: { title: "mean rank (1 is best)" },
    y: { ...y, tickfont: { color: INK }, automargin: true },
  };
}

const rankHeight = (rows) => 56 + (rows.length > 40 ? 14 : 24) * rows.length;

function rankingSheet(view, { rows, algorithms, cells, resamples }) {
  const solved = ({ algorithm }) => cells.filter((row) => row[algorithms.indexOf(algorithm)].value < Infinity).length;
  const outcomes = { "-": "worse", "+": "better", "=": "no clear difference" };
  const columns = [
    ["Algorithm", (row) => nameCell(row.algorithm)],
    ["Mean rank", (row) => cell(row.mean_rank.toFixed(2), { bold: row.mean_rank === rows[0].mean_rank })],
    resamples && ["95% interval", (row) => cell(`${row.low.toFixed(2)} to ${row.high.toFixed(2)}`)],
    resamples && ["First in", (row) => cell(percent(row.first), { value: row.first })],
    view.measure.name === "ert" && ["Solved", (row) => cell(`${solved(row)} of ${cells.length}`)],
    ["Against the leader", (row) => cell(outcomes[row.sign] ?? "")],
    ["Adjusted p", (row) => cell(row.sign ? compact(row.p_adjusted) : "")],
  ].filter(Boolean);
  return {
    header: columns.map(([name]) => name),
    blocks: [rows.map((row) => columns.map(([, own]) => own(row)))],
    keys: 1,
  };
}

function rankingCard(view) {
  if (!view.measure) return absent(view, "ERT, or results of runs that compare");
  const { ranking, measure } = view;
  const { rows, cells, onRuns, resamples } = ranking;
  if (!rows.length) return NOTHING_CHOSEN;
  const unsolved = cells.filter((row) => row.every(({ value }) => value === Infinity)).length;
  const verdict = verdictOf(view, ranking);
  if (rows.length < 2 || unsolved === cells.length) return { verdict, notes: ranking.notes };
  const shown = rows.filter((row, place) => place < MOST_DOTS || row.algorithm === view.highlight);
  const method = onRuns
    ? "With so few problems, the runs are the sample, so this says nothing of other problems. On each, the " +
      "algorithms are ranked by their runs' mean rank. The tests are rank-sum tests"
    : `The algorithms are ranked on each problem${measure.name === "ert" ? "" : " by their runs' mean"}, and the ` +
      "ranks averaged. The tests are Wilcoxon's signed-rank tests";
  const resampling =
    ` The intervals come from ${counted(resamples, "resample")} of the ${onRuns ? "runs" : "problems"}, ` +
    "and “first in” is the share of those in which an algorithm leads.";
  return {
    verdict,
    caption:
      `${MEANINGS[measure.name] ?? ""} ${method} at the level 0.05, with Holm's correction over all pairs.` +
      (resamples ? resampling : ""),
    figure: { panels: [rankPanel(view, shown)], height: rankHeight(shown) },
    sheet: rankingSheet(view, ranking),
    records: rows,
    notes: [
      shown.length < rows.length && `The figure shows the first ${MOST_DOTS}, and the table all ${rows.length}.`,
      unsolved && `On ${counted(unsolved, "problem")} none succeeded, so all tie there.`,
      cells.flat().some((own) => own.is_bound) &&
        "Some figures are upper bounds: runs ended early, or did not record that exact point.",
      ...ranking.notes,
      ...measure.remarks,
    ],
  };
}

const MEANINGS = {
  ert:
    "ERT, the expected running time, is the evaluations spent per run that reached the target. " +
    "A problem is solved if any run did.",
  error: "The error is the distance from the optimum, or the raw value where that is unknown.",
  anytime: "Anytime performance is the area over the convergence curve (AOCC), from 0 to 1.",
};

// The outcome of each of some ranked algorithms against each ranked below it. The leader's are those of the ranking.
function outcomesAmong({ rows, algorithms, evidence }, names) {
  const places = names.map((name) => algorithms.indexOf(name));
  return places.map((control, row) => {
    const tests = row
      ? testsAgainst(evidence, control, places.slice(row + 1))
      : names.slice(1).map((name) => rows.find(({ algorithm }) => algorithm === name));
    return tests.map(({ p, p_adjusted, sign }, below) => {
      const gaps = evidence.ranks.map((ranks) => ranks[places[row + 1 + below]] - ranks[control]);
      const [ahead, behind] = [1, -1].map((side) => gaps.filter((gap) => side * gap > 0).length);
      const outcome = { "-": "better", "+": "worse", "=": "unclear" }[sign];
      return { algorithm: names[row], against: names[row + 1 + below], outcome, ahead, behind, p, p_adjusted };
    });
  });
}

function pairCell({ outcome, ahead, behind }, isMirrored) {
  const text = isMirrored ? { better: "worse", worse: "better", unclear: "unclear" }[outcome] : outcome;
  const style = { better: "background: #2166ac38", worse: "background: #d1335b24" }[text];
  return cell(text, {
    bold: text === "better",
    mark: isMirrored ? ` ${behind}:${ahead}` : ` ${ahead}:${behind}`,
    style,
  });
}

function pairsCard(view) {
  const { rows } = view.ranking;
  if (rows.length < 2) return { absent: "It needs two algorithms with figures on the chosen functions and dimension." };
  const { shown, note } = view.featured(rows.map((row) => row.algorithm));
  const outcomes = outcomesAmong(view.ranking, shown);
  const entry = (row, column) =>
    row === column ? cell("") : pairCell(outcomes[Math.min(row, column)][Math.abs(row - column) - 1], row > column);
  const [pairs, places] = [outcomes.flat(), range(shown.length)];
  const differing = pairs.filter(({ outcome }) => outcome !== "unclear").length;
  return {
    verdict: `Of ${counted(pairs.length, "pair")} here, the tests tell ${differing || "none"} apart.`,
    caption:
      `Whether the algorithm of a row is significantly better or worse than that of a column ` +
      `by the ${view.measure.title}, with the tests of the ranking. ` +
      "17:3 means that it is ahead on 17 problems and behind on 3.",
    sheet: {
      header: ["Algorithm", ...shown],
      keys: 1,
      isFixed: true,
      blocks: [places.map((row) => [nameCell(shown[row]), ...places.map((column) => entry(row, column))])],
    },
    records: pairs,
    notes: [note, note && "The correction counts the pairs of all of them, so picking fewer makes the tests sharper."],
  };
}
