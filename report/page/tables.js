// The tables of `kodkod table`, for the chosen algorithms and problems. Their figures come from Python.

const MARKS = { "+": " +", "=": " =", "-": " −" };

const tally = (outcomes) =>
  Object.keys(MARKS).map((sign) => [...outcomes.values()].filter((own) => own.sign === sign).length);

// The algorithms and problems of the view that a table has, and those of them that there is room for.
function partOf(view, table) {
  const algorithms = view.algorithms.filter((name) => view.problems.some((problem) => table.at(problem, name)));
  const problems = view.problems.filter((problem) => algorithms.some((name) => table.at(problem, name)));
  const [{ shown, note }, [rows, cut]] = [view.featured(algorithms), firstProblems(problems)];
  const shared = problems.filter((problem) => shown.every((name) => table.at(problem, name)));
  const gaps =
    shared.length < problems.length && "A dash means no result, and means are over the functions that all have.";
  return { algorithms, problems, shown, rows, shared, gaps, notes: [note, cut, (note || cut) && "The CSV has all."] };
}

// In bold, the best and whatever is printed the same. `entries` are { text, value }, or missing.
function contest(entries, sign = 1) {
  const known = entries.filter(Boolean);
  const first = ({ text }) => text.split(" ")[0];
  const best = known.length > 1 && first(known.reduce((a, b) => (sign * b.value < sign * a.value ? b : a)));
  return entries.map((entry) => (entry ? { ...entry, bold: first(entry) === best } : NOT_RUN));
}

function meanRankRow(table, { shared, shown }, loss) {
  const ranks = shared.map((problem) => ranksOf(shown.map((name) => loss(table.at(problem, name)))));
  const means = ranks.length ? columnMeans(ranks) : shown.map(() => 0);
  return [cell("Mean rank"), ...contest(means.map((value) => value && cell(value.toFixed(2), { value })))];
}

// As `_writers` in report/function_tables.py: of a row's results and of their deviations.
function writersFor(rows) {
  const raw = rows.filter((row) => row?.quantity === "value" && Number.isFinite(row.mean));
  const means = distinct(raw.map((row) => row.mean)).sort((a, b) => a - b);
  const spreads = raw.map((row) => row.std).filter(Boolean);
  const gap = least(spreads.length ? spreads : means.slice(1).map((mean, place) => mean - means[place]));
  const size = greatest(means.map(Math.abs));
  const digits = Math.min(Math.max(2 + Math.floor(Math.log10(size / gap)) || 0, 3), 12);
  const sizes = raw.flatMap((row) => [row.best, row.worst, row.median, row.mean].filter(Boolean).map(Math.abs));
  if (!(size > 0 && least(sizes) >= 0.01 && greatest(sizes) < 1e6)) {
    return [(value) => scientific(value, digits), scientific];
  }
  const decimals = Math.max(digits - 1 - Math.floor(Math.log10(size)), 2 - Math.floor(Math.log10(least(sizes))), 0);
  const plain = (value) => value.toFixed(decimals).replace("Infinity", "∞");
  return [plain, plain];
}

function errorsCard(view) {
  const measure = [view.measure, ...view.suite.measures].find((own) => own?.errors);
  if (!measure) return absent(view, "runs that recorded their values, within budgets that compare");
  const [table, { runs }] = [measure.errors, measure];
  const part = partOf(view, table);
  if (!part.problems.length) return NOTHING_CHOSEN;
  const ranked = [view.against, ...view.ranking.rows.map((row) => row.algorithm), ...part.shown];
  const control = runs && part.shown.length > 1 && ranked.find((name) => part.shown.includes(name));
  if (control) part.shown = distinct([control, ...part.shown]);
  const testsOf = (name) =>
    control && name !== control ? testsByProblem(runs, part.problems, name, control) : new Map();
  const tests = part.shown.map(testsOf);
  const line = (problem) => {
    const rows = part.shown.map((name) => table.at(problem, name));
    const [write, writeSpread] = writersFor(rows);
    const entries = rows.map(
      (row, place) =>
        row &&
        cell(write(row.mean) + (Number.isNaN(row.std) ? "" : ` ± ${writeSpread(row.std)}`), {
          value: row.mean,
          mark: MARKS[tests[place].get(problem)?.sign],
        }),
    );
    return [cell(view.label(problem)), ...contest(entries, rows.find(Boolean)?.direction === "max" ? -1 : 1)];
  };
  const foot = [
    part.shown.length > 1 && meanRankRow(table, part, (row) => row.rank),
    control && [cell("+ / = / −"), ...tests.map((own) => cell(own.size ? tally(own).join(" / ") : ""))],
  ];
  const records = () =>
    part.algorithms.flatMap((name) => {
      const own = testsOf(name);
      return part.problems.flatMap((problem) =>
        table.records([problem], [name]).map(({ rank, ...row }) => ({ ...row, ...own.get(problem) })),
      );
    });
  const raw = part.rows.filter((problem) => table.rows([problem], part.shown).some((row) => row.quantity === "value"));
  const maximised = raw.filter((problem) => table.rows([problem], part.shown).some((row) => row.direction === "max"));
  return {
    title: capitalised(measure.title),
    caption:
      "Mean ± standard deviation over the runs. Bold is the best of its row, as printed." +
      (control
        ? ` Marks: significantly better (+) or worse (−) than ${control}, or neither (=), by the two-sided rank-sum test ` +
          "at the level 0.05, with Holm's correction over the functions of a dimension."
        : ""),
    control: control && menu("Test against", "against", alphabetical(part.algorithms), control),
    sheet: { header: ["Function", ...part.shown], blocks: [part.rows.map(line), foot.filter(Boolean)], keys: 1 },
    records,
    notes: [
      measure.name === "error" && "Errors up to 10⁻⁸ count as 0.",
      control &&
        tests.every((own) => tally(own)[1] === own.size) &&
        table.rows(part.rows, [control]).every((row) => row.runs < 8) &&
        "With so few runs the tests can hardly find a difference; over fewer functions they need less.",
      measure.runs === undefined && "The page has no room for the tests of so many runs; `kodkod table` makes them.",
      raw.length && `Raw values stand in where the optimum is unknown: ${listing(raw.map((own) => view.label(own)))}.`,
      maximised.length && `Higher is better on ${listing(maximised.map((own) => view.label(own)))}.`,
      measure.losses.rows(part.rows, part.shown).some((row) => row.is_bound) &&
        "Some runs ended earlier, or recorded their result only earlier.",
      part.gaps,
      ...measure.remarks,
      ...part.notes,
    ],
  };
}

function areaCell({ aocc, low, high }) {
  return cell(aocc.toFixed(3) + (Number.isNaN(low) ? "" : ` (${low.toFixed(3)}–${high.toFixed(3)})`), { value: aocc });
}

// With Welch's interval, as in analyses/performance/anytime_table.py.
function meanArea(rows) {
  const parts = rows.map(({ std, runs }) => std ** 2 / runs / rows.length ** 2);
  const freedom = sum(parts) ** 2 / sum(parts.map((part, place) => part ** 2 / (rows[place].runs - 1)));
  const margin = sum(parts) && studentPoint(freedom) * Math.sqrt(sum(parts));
  const aocc = sum(rows.map((row) => row.aocc)) / rows.length;
  return { aocc, low: Math.max(aocc - margin, 0), high: Math.min(aocc + margin, 1) };
}

function anytimeCard(view) {
  const measure = view.suite.measures.find((own) => own.anytime);
  if (!measure) return absent(view, "runs that recorded their values as they went");
  const table = measure.anytime;
  const part = partOf(view, table);
  if (!part.problems.length) return NOTHING_CHOSEN;
  const line = (label, areas) => [
    cell(label),
    ...contest(
      areas.map((area) => area && areaCell(area)),
      -1,
    ),
  ];
  const foot = [
    line(
      "Mean",
      part.shown.map((name) => part.shared.length && meanArea(table.rows(part.shared, [name]))),
    ),
    meanRankRow(table, part, (row) => -row.aocc),
  ];
  const body = part.rows.map((problem) =>
    line(
      view.label(problem),
      part.shown.map((name) => table.at(problem, name)),
    ),
  );
  return {
    title: capitalised(measure.title),
    caption:
      `The area over the convergence curve, from 0 to 1; higher is better. It covers errors from ${measure.bounds}. ` +
      "Mean over the runs, with its 95% confidence interval. Bold is the best of its row, as printed.",
    sheet: { header: ["Function", ...part.shown], blocks: [body, foot.slice(0, part.shown.length)], keys: 1 },
    records: () => table.records(part.problems, part.algorithms),
    notes: [
      measure.losses.rows(part.rows, part.shown).some((row) => row.is_bound) &&
        "Some are lower bounds: runs ended early, or did not record every improvement.",
      part.gaps,
      ...measure.remarks,
      ...part.notes,
    ],
  };
}

// As in report/ert_table.py.
function ertCell(row, bar, isCrowded, isLast) {
  const hasRatio = Number.isFinite(row.reference_ert);
  const unit = hasRatio ? row.reference_ert : 1;
  const ratio = row.ert / unit;
  const zeros = Math.min(-Math.ceil(Math.log10(Math.max(row.p_adjusted, 1e-10))), 9);
  const marks =
    (row.sign === "+" ? `★${zeros > 1 ? zeros : ""}` : "") +
    (hasRatio && ratio < 1 && row.better_runs > 0.9 * row.runs ? "↓" : "");
  const mark = marks && ` ${marks}`;
  if (row.ert === Infinity) return cell(isLast && row.runs ? `∞ ${compact(row.median_length)}` : "∞", { mark });
  const spread = row.p10 >= 0 ? ` (${compact((row.p90 - row.p10) / 2 / unit, 1)})` : "";
  const bold = row.ert <= bar || (isCrowded && hasRatio && ratio < 3);
  return cell((ratio >= 1 && ratio < 9.95 ? ratio.toFixed(1) : compact(ratio)) + spread, { bold, mark });
}

function ertBlock(view, problem, { algorithms, shown }) {
  const { rows: table, targets } = view.suite.ert;
  const byTarget = Map.groupBy(table.rows([problem], algorithms), (row) => row.target);
  const columns = targets.map((target) => {
    const rows = byTarget.get(target) ?? [];
    const times = Float64Array.from(rows, (row) => row.ert).sort();
    const bar = times.length > 1 ? times[Math.floor(0.14 * times.length)] : 0;
    const entry = (row) => (row ? ertCell(row, bar, times.length > 7, target === targets.at(-1)) : NOT_RUN);
    const reference = cell(rows[0]?.reference_ert >= 0 ? compact(rows[0].reference_ert) : "");
    return { reference, of: (name) => entry(rows.find((row) => row.algorithm === name)) };
  });
  const solved = ({ solved, runs }) => (solved >= 0 ? cell(`${solved}/${runs}`) : NOT_RUN);
  const line = (name) => [nameCell(name), ...columns.map((column) => column.of(name)), solved(table.at(problem, name))];
  const head = [cell(view.label(problem), { bold: true }), ...columns.map((column) => column.reference), cell("")];
  return [head, ...shown.filter((name) => table.at(problem, name)).map(line)];
}

function ertCard(view) {
  const { ert, reference, algorithms } = view.suite;
  if (!ert) return absent(view, "ERT, or runs that recorded when they reached their targets");
  const part = partOf(view, ert.rows);
  if (!part.problems.length) return NOTHING_CHOSEN;
  const rows = ert.rows.rows(part.rows, part.shown);
  const blocks = part.rows.map((problem) => ertBlock(view, problem, part));
  const hasMark = (sign) => blocks.flat(2).some(({ mark }) => mark?.includes(sign));
  const caption = [
    "The evaluations spent per run that reached the target on top. Bold are the least" +
      (reference && part.algorithms.length > 7 ? ", and any ratio below 3." : "."),
    reference && `They are divided by the ERT of ${reference}, given beside the function's name, where that is finite.`,
    rows.some((row) => row.runs) &&
      "In brackets: half the range from the 10th to the 90th percentile of simulated " +
        "restarts. After ∞: the median run length. Solved: runs that reached 10⁻⁸.",
    hasMark("★") &&
      `★: better than each other of all ${algorithms.length} algorithms, by COCO's rank-sum test at the ` +
        `level 0.05 with Bonferroni's correction over all functions; ★k: p is below 1e-k.`,
    hasMark("↓") && "↓: over 90% of the runs took less than the reference's ERT.",
  ];
  return {
    title: "Expected running time (ERT) to each target",
    caption: caption.filter(Boolean).join(" "),
    sheet: {
      header: ["Algorithm", ...ert.targets.map((target) => compact(target, 3)), "Solved"],
      blocks,
      keys: 1,
      isFixed: true,
    },
    records: () => ert.rows.records(part.problems, part.algorithms),
    notes: [
      rows.some((row) => row.is_upper_bound) &&
        "Some figures are upper bounds: runs may have reached a target before they recorded it.",
      ...part.notes,
    ],
  };
}
