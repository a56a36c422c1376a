// The figures of curves: runtime distributions, loss against dimension, and convergence.

const MOST_BANDS = 6; // algorithms whose quartiles are drawn

function median(values) {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function meanCurve(curves) {
  const mean = new Float64Array(curves[0].length);
  for (const curve of curves)
    for (let place = 0; place < mean.length; place++) mean[place] += curve[place] / curves.length;
  return mean;
}

// The budgets up to the power of ten beyond which no curve visibly rises and no cross stands, or up to the user's.
function budgetsShown({ suite, ecdf: { budgets } }, curves, dimension) {
  const rising = budgets.findLast((_, place) => curves.some(({ y }) => y.at(-1) - y[place] > 0.002));
  const end = 10 ** Math.ceil(Math.log10(1.2 * greatest([rising, 9, ...curves.map(({ limit }) => 1.5 * limit)])));
  const allowed = suite.budgets[dimension] / (dimension || 1);
  return budgets.filter((budget, place) => place < 2 || budget <= 1.001 * Math.min(end, allowed));
}

function distributions(view, { algorithms, problems }) {
  const { ecdf } = view;
  const { dimension } = problems[0];
  const whole = algorithms.map((algorithm) => {
    const rows = ecdf.curves.rows(problems, [algorithm]);
    const limit = median(rows.map((row) => row.longest_failure).filter(Boolean));
    return {
      algorithm,
      y: meanCurve(rows.map((row) => row.shares)),
      limit,
      linestyle: rows.some((row) => row.is_bound) && "--",
    };
  });
  const x = budgetsShown(view, whole, dimension);
  const curves = whole.map((curve) => ({ ...curve, x, y: curve.y.subarray(0, x.length) }));
  const labels = [
    dimension ? "evaluations / dimension" : "evaluations",
    `share of ${ecdf.targets > 1 ? "targets reached" : "problems solved"}`,
  ];
  const crosses = curves
    .filter(({ algorithm, limit }) => view.look(algorithm) && limit >= x[0] && limit <= x.at(-1))
    .map(({ algorithm, limit, y }) => ({ algorithm, x: limit, y: y[x.findLastIndex((budget) => budget <= limit)] }));
  const cross = { symbol: "x-thin-open", size: 10, line: { width: 2 } };
  const held = problems.map((problem) => ecdf.reference[problem.key]);
  const hasReference = held.every(Boolean);
  const traces = [
    hasReference &&
      lineOf(view.suite.reference, REFERENCE, x, meanCurve(held).subarray(0, x.length), valuesAt(...labels, 3)),
    ...linesOf(view, curves, valuesAt(...labels, 3)),
    marksOf(view, crosses, cross, "<b>%{text}</b><br>its failed runs end at about %{x:,.3~r}<extra></extra>"),
  ];
  return {
    title: `${inDimension(dimension)}, ${counted(problems.length, "function")}`,
    traces: traces.filter(Boolean),
    curves,
    dimension,
    hasReference,
    x: logAxis(labels[0], x[0], x.at(-1), innerWidth < 600 || view.dimension === "all" ? 6 : 12),
    y: { title: labels[1], range: [-0.02, 1.02] },
  };
}

const referenceEntry = (view, isDrawn) =>
  isDrawn ? [{ name: `ERT of ${view.suite.reference}`, look: REFERENCE }] : [];

function ecdfCard(view) {
  const { ecdf, suite } = view;
  if (!ecdf) return absent(view, "runs that recorded when they reached their targets");
  const control =
    suite.ecdfs.length > 1 &&
    menu(
      "Targets",
      "targets",
      suite.ecdfs.map(({ title }) => title),
      ecdf.title,
    );
  const parts = view.dimensions.map((own) => view.problems.filter(({ dimension }) => dimension === own));
  const blocks = parts.map((problems) => view.block(ecdf.curves, problems)).filter(({ problems }) => problems.length);
  if (!blocks.length) return { ...NOTHING_CHOSEN, control };
  const panels = blocks.map((block) => distributions(view, block));
  const where = (block) => (blocks.length > 1 ? `(${inDimension(block.problems[0].dimension)}) ` : "");
  const legend = legendOf(
    view,
    blocks.flatMap((block) => block.algorithms),
  );
  return {
    caption:
      "The share of problems and targets reached within a budget, when a run that fails is followed by a restart. " +
      "Higher is better. Right of its cross, a curve rests mostly on simulated restarts.",
    title: `Runtime distributions over ${ecdf.targets > 1 ? "" : "the "}${ecdf.title}`,
    control,
    figure: {
      panels,
      legend: [
        ...legend,
        ...referenceEntry(
          view,
          panels.some((panel) => panel.hasReference),
        ),
      ],
    },
    records: () =>
      panels.flatMap(({ curves, dimension }) =>
        curves.flatMap(({ algorithm, x, y }) =>
          x.map((budget, place) => ({
            dimension: dimension || "",
            algorithm,
            budget,
            share: Number(y[place].toFixed(3)),
          })),
        ),
      ),
    notes: [
      ...blocks.flatMap((block) => block.notes.filter(Boolean).map((note) => where(block) + note)),
      panels.some(({ curves }) => curves.some((curve) => curve.linestyle)) &&
        "Dashed curves are lower bounds: their runs may have reached a target before they recorded it.",
    ],
  };
}

// An axis for losses. ERT's has a band on top for ∞, whose middle is `infinity`.
function lossAxis({ name, label }, values) {
  const finite = values.filter(Number.isFinite);
  const [low, high] = finite.length ? [least(finite), greatest(finite)] : [1, 1];
  if (!["ert", "error"].includes(name) || low <= 0) return { axis: { title: label } };
  const axis = logAxis(label, low, high);
  if (!values.includes(Infinity)) return { axis };
  const [from, to] = axis.range;
  const powers = range(Math.floor(to) - Math.ceil(from) + 1)
    .map((step) => Math.ceil(from) + step)
    .filter((power) => finite.length && power % axis.dtick === 0);
  const [infinity, top] = [10 ** (to + 0.07 * (to - from)), to + 0.14 * (to - from)];
  const ticks = { tickvals: [...powers.map((power) => 10 ** power), infinity], ticktext: [...powers.map(tenTo), "∞"] };
  const band = { type: "rect", xref: "paper", x0: 0, x1: 1, y0: 10 ** to, y1: 10 ** top, layer: "below" };
  return {
    axis: { ...axis, ...ticks, range: [from, top] },
    infinity,
    shapes: [{ ...band, fillcolor: "#f0f2f4", line: { width: 0 } }],
  };
}

function scalingPanel(view, problems) {
  const { losses, name, label } = view.measure;
  const x = problems.map((problem) => problem.dimension);
  const scaled = (value, place) => value / (name === "ert" ? x[place] : 1);
  const curves = view.algorithms
    .map((algorithm) => {
      const rows = problems.map((problem) => losses.at(problem, algorithm));
      return { algorithm, x, rows, y: rows.map((row, place) => (row && !row.is_raw ? scaled(row.value, place) : NaN)) };
    })
    .filter(({ y }) => !y.every(Number.isNaN));
  const held = problems.map((problem, place) => scaled(losses.on(problem).values().next().value?.[0].reference, place));
  const hasReference = held.some(Number.isFinite);
  const { axis, infinity, shapes } = lossAxis(view.measure, [
    ...curves.flatMap(({ y }) => y),
    ...held.filter(Number.isFinite),
  ]);
  const coloured = curves.filter(({ algorithm }) => view.look(algorithm));
  const aside = (place) => Math.exp(Math.min(0.08, 0.34 / coloured.length) * (place - (coloured.length - 1) / 2));
  const failures = coloured.flatMap(({ algorithm, y }, place) =>
    x
      .filter((_, own) => infinity && y[own] === Infinity)
      .map((dimension) => ({ algorithm, x: dimension * aside(place), y: infinity })),
  );
  const hover = valuesAt("dimension", label);
  const lines = linesOf(view, curves, hover);
  for (const trace of name === "ert" ? lines.filter(({ owner }) => owner) : []) {
    const { rows } = curves.find(({ algorithm }) => algorithm === trace.owner);
    trace.customdata = rows.map((row) => (row?.runs ? `<br>${row.successes} of ${row.runs} runs succeeded` : ""));
    trace.hovertemplate = trace.hovertemplate.replace("<extra>", "%{customdata}<extra>");
  }
  const traces = [
    hasReference && lineOf(view.suite.reference, REFERENCE, x, held, hover),
    ...lines,
    failures.length && marksOf(view, failures, { size: 6 }, "<b>%{text}</b><br>no run succeeded<extra></extra>"),
  ];
  const span = [Math.log10(least(x) / 1.3), Math.log10(greatest(x) * 1.3)];
  return {
    title: problems[0].title,
    traces: traces.filter(Boolean),
    shapes,
    curves,
    hasReference,
    hasFailures: failures.length > 0,
    x: { title: "dimension D", type: "log", tickvals: x, range: span, showgrid: false },
    y: axis,
  };
}

function scalingCard(view) {
  const { measure } = view;
  if (!measure || view.dimensions.filter(Boolean).length < 2) return absent(view, "results in several dimensions");
  const sized = view.inAllDimensions.filter((problem) => problem.dimension);
  const [families, cut] = firstProblems([...Map.groupBy(sized, (problem) => problem.family).values()]);
  const panels = families.map((problems) => scalingPanel(view, problems)).filter(({ curves }) => curves.length);
  if (!panels.length) return { absent: "It needs results that compare across dimensions, which raw values do not." };
  const legend = legendOf(view, distinct(panels.flatMap(({ curves }) => curves.map((curve) => curve.algorithm))));
  const bounds = panels.some(({ curves }) => curves.some(({ rows }) => rows.some((row) => row?.is_bound)));
  return {
    title: `${capitalised(measure.title)} against dimension`,
    caption:
      `${measure.name === "ert" ? "Expected evaluations to reach the target, divided by the dimension. " : ""}` +
      "Lower is better. This shows every dimension, whichever is chosen.",
    figure: {
      panels,
      legend: [
        ...legend,
        ...referenceEntry(
          view,
          panels.some((panel) => panel.hasReference),
        ),
      ],
    },
    records: () => measure.losses.records(sized, view.algorithms).map(({ rank, cost, ...shown }) => shown),
    notes: [
      panels.some((panel) => panel.hasFailures) &&
        "A marker at ∞ means that no run succeeded; where an algorithm was not run, it has no marker.",
      bounds && "Some figures are upper bounds: the runs did not record that exact target or budget.",
      ...measure.remarks,
      cut,
    ],
  };
}

function convergencePanel(view, problem, hasBands) {
  const rows = view.suite.convergence.rows([problem], view.algorithms);
  const curves = rows.map(({ algorithm, evaluations, median }) => ({ algorithm, x: evaluations, y: median }));
  const [low, high] = [least(rows.map((row) => least(row.median))), greatest(rows.map((row) => greatest(row.median)))];
  const spent = rows.flatMap(({ evaluations, median }) => [
    evaluations[median.findIndex(Number.isFinite)],
    evaluations.at(-1),
  ]);
  const [label, isRaw] = [`best ${rows[0].quantity}`, rows[0].quantity === "value"];
  const bands = (hasBands ? rows : []).map(({ algorithm, evaluations, lower, upper }) => ({
    ...bandOf(view.look(algorithm) ?? { color: GREY }, evaluations, lower, upper),
    opacity: fading(view, algorithm),
  }));
  return {
    title: view.label(problem),
    traces: [...bands, ...linesOf(view, curves, valuesAt("evaluations", `median ${label}`, isRaw ? 9 : 3))],
    x: { ...logAxis("evaluations", Math.max(least(spent), 1), Math.max(greatest(spent), 1)), showgrid: false },
    y:
      low > 0 && (!isRaw || high > 10 * low)
        ? logAxis(label, low, high)
        : { title: label, automargin: true, exponentformat: "e" },
  };
}

function convergenceCard(view) {
  const table = view.suite.convergence;
  if (!table) return absent(view, "runs that recorded their values");
  const all = view.problems.filter((problem) => view.algorithms.some((name) => table.at(problem, name)));
  if (!all.length) return NOTHING_CHOSEN;
  const [problems, cut] = firstProblems(all);
  const rows = table.rows(problems, view.algorithms);
  const names = distinct(rows.map((row) => row.algorithm));
  const isSpread = ({ lower, upper }) => lower?.filter((low, place) => low < upper[place]).length > 1;
  const hasBands = names.length <= MOST_BANDS && rows.some(isSpread);
  const lacking = view.algorithms.filter((name) =>
    problems.some((own) => view.suite.cells.at(own, name) && !table.at(own, name)),
  );
  const quartiles = ["lower", "median", "upper"].filter((name) => name in table.columns);
  const points = ({ problem, algorithm, quantity, evaluations, ...row }) =>
    [...evaluations].map((spent, place) => ({
      problem,
      algorithm,
      quantity,
      evaluations: spent,
      ...Object.fromEntries(quartiles.map((name) => [name, table.rounded(name, row[name][place])])),
    }));
  return {
    caption:
      `The median over runs of the best result so far${hasBands ? "; bands lie between the quartiles" : ""}.` +
      (rows.some((row) => row.quantity === "error") ? " Errors stop at 10⁻⁸." : ""),
    figure: {
      panels: problems.map((problem) => convergencePanel(view, problem, hasBands)),
      legend: legendOf(view, names),
    },
    records: () => table.rows(all, view.algorithms).flatMap(points),
    notes: [
      lacking.length && `Left out where their data gives no median curve: ${listing(lacking)}.`,
      rows.some((row) => row.is_sparse) &&
        "Results recorded only at checkpoints, or at the end of each budget, are joined by straight lines.",
      cut,
    ],
  };
}
