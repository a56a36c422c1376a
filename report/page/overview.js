// The tables that span all dimensions: the best algorithm on each problem, and the coverage.

// As `read_winners` in report/best.py: the least loss or, where no ERT is finite, the least at the hardest target.
function winnerOn(view, problem) {
  const { losses, name, target } = view.measure;
  const rows = losses.rows([problem], view.algorithms);
  const leading = (rivals, key) => {
    const lowest = least(rivals.map((row) => row[key]));
    return rivals.filter((row) => row[key] === lowest);
  };
  const winner = (best, more) => ({
    algorithms: best.map((row) => row.algorithm).sort(),
    rivals: rows.length,
    ...more,
  });
  if (rows.some((row) => row.value < Infinity)) return winner(leading(rows, "value"));
  const reached = view.suite.cells
    .rows([problem], view.algorithms)
    .filter((row) => name === "ert" && row.hardest > target);
  const best = leading(leading(reached, "hardest"), "ert");
  if (best.length) return winner(best, { easier: best[0].hardest, rivals: Math.max(rows.length, reached.length) });
  return rows.length ? winner([]) : undefined;
}

function winnerCell(view, winner) {
  if (!winner?.algorithms.length) return winner ? cell("none reached") : NOT_RUN;
  const {
    algorithms: [name, ...tied],
    easier,
    rivals,
  } = winner;
  const mark =
    (tied.length ? ` +${tied.length}` : "") +
    (rivals < view.algorithms.length ? "*" : "") +
    (easier ? ` (${compact(easier)})` : "");
  const style = `background: ${view.looks.get(name)?.color ?? GREY}${easier ? "17" : "5c"}`;
  return cell(name, { owner: name, mark, style });
}

function bestCard(view) {
  if (!view.measure) return absent(view, "ERT, or results of runs that compare");
  const winners = new Map(view.inAllDimensions.map((problem) => [problem, winnerOn(view, problem)]));
  const found = [...winners.values()].filter((winner) => winner?.algorithms.length);
  if (!found.length) return { absent: "It needs a target that some algorithm reached." };
  const [families, cut] = firstProblems([...Map.groupBy(view.inAllDimensions, (problem) => problem.family).values()]);
  const line = (problems) => [
    cell(problems[0].title),
    ...view.dimensions.map((own) => winnerCell(view, winners.get(problems.find(({ dimension }) => dimension === own)))),
  ];
  const contested = found.filter(({ easier, rivals }) => !easier && rivals === view.algorithms.length);
  const wins = [
    ...Map.groupBy(
      contested.flatMap((winner) => winner.algorithms),
      (name) => name,
    ),
  ]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, 5)
    .map(([name, own]) => `${name} (${own.length})`);
  const records = () =>
    [...winners].flatMap(([problem, winner]) =>
      (winner?.algorithms ?? []).map((algorithm) => ({
        problem: problem.key,
        algorithm,
        easier_target: winner.easier,
        rivals: winner.rivals,
      })),
    );
  return {
    caption:
      `By the ${view.measure.name === "error" ? "median " : ""}${view.measure.title}. ` +
      "This shows every dimension, whichever is chosen.",
    sheet: {
      header: ["Function", ...view.dimensions.map(inDimension)],
      blocks: [families.map(line)],
      keys: 1,
      hasWords: true,
    },
    records,
    notes: [
      wins.length && `Most wins, on the problems that all have: ${wins.join(", ")}.`,
      found.some(({ easier }) => easier) &&
        "Pale cells: none reached the target, so they show the best at the one in brackets.",
      found.some(({ rivals }) => rivals < view.algorithms.length) &&
        `* Not all ${view.algorithms.length} algorithms have a figure there.`,
      found.some(({ algorithms }) => algorithms.length > 1) && "+n: tied with n others.",
      view.measure.losses.rows(view.inAllDimensions, view.algorithms).some((row) => row.is_bound) &&
        "Some of the figures compared are upper bounds, so close calls may be wrong.",
      cut,
    ],
  };
}

const STATES = ["not run", "no figure", "failed", "succeeded"];
const STATE_COLOURS = ["#ffffff", "#c9993a", "#c9dcee", "#2166ac"];

function coverageCard(view) {
  const { suite, measure } = view;
  const stateOn = (problem, name) => {
    const row = measure?.losses.at(problem, name);
    return row ? (row.value < Infinity ? 3 : 2) : suite.cells.at(problem, name) ? 1 : 0;
  };
  const parts = view.dimensions.map((own) => view.inAllDimensions.filter(({ dimension }) => dimension === own));
  const entry = (problems, name) => {
    const states = problems.map((problem) => stateOn(problem, name));
    const [run, value] = [states.filter(Boolean).length, states.filter((state) => state === 3).length];
    if (!run) return NOT_RUN;
    const stops = states.map((state, place) => `${STATE_COLOURS[state]} 0 ${(100 * (place + 1)) / states.length}%`);
    const strip = `linear-gradient(90deg, ${stops}) no-repeat 100% 90% / calc(100% - 10px) 5px`;
    const style = `background: ${strip}; padding-bottom: 10px`;
    return cell(`${value} of ${run}`, { value, style });
  };
  const line = (name) => [nameCell(name), ...parts.map((problems) => entry(problems, name))];
  const success = measure ? `${measure.name === "ert" ? "a finite" : "a figure for the"} ${measure.title}` : "a figure";
  return {
    caption:
      `Of the functions on which an algorithm was run, how many give it ${success}. ` +
      "The strip has the functions in order: dark where they do, pale where it failed, ochre where its data " +
      "cannot say, and white where it was not run.",
    sheet: { header: ["Algorithm", ...view.dimensions.map(inDimension)], blocks: [view.algorithms.map(line)], keys: 1 },
    records: () =>
      view.inAllDimensions.flatMap((problem) =>
        view.algorithms.map((algorithm) => ({
          problem: problem.key,
          algorithm,
          state: STATES[stateOn(problem, algorithm)],
        })),
      ),
  };
}
