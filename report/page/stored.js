// The figures of stored results, from the numbers of `stored_figures.py`.

const MOST_LABELS = 30;

function instancesFigure({ points, groups, lines, x, y }) {
  const paths = lines.map(({ color, paths }) => {
    const along = (axis) => paths.flatMap((path) => [...path.map((point) => point[axis]), null]);
    return { x: along(0), y: along(1), mode: "lines", line: { color, width: 1 }, hoverinfo: "skip" };
  });
  const dots = groups.map((look) => {
    const own = points.filter((point) => point.group === look.name);
    const by = (ofChosen, ofOthers) => own.map((point) => (point.chosen ? ofChosen : ofOthers));
    return {
      x: own.map((point) => point.x),
      y: own.map((point) => point.y),
      mode: "markers",
      hoverinfo: "text",
      text: own.map((point) => literal(`${point.instance}, ${point.group}${point.chosen ? ", chosen" : ""}`)),
      marker: { ...markerOf(look, by(12, 7)), opacity: by(1, 0.8), line: { color: INK, width: by(1.5, 0) } },
    };
  });
  const chosen = points.filter((point) => point.chosen);
  const isTree = y && !x;
  const side = isTree ? { textangle: -90, yanchor: "top", yshift: -7 } : { yanchor: "bottom", yshift: 6 };
  const annotations = (chosen.length <= MOST_LABELS && innerWidth >= 600 ? chosen : []).map((point) => ({
    x: point.x,
    y: point.y,
    text: literal(point.instance),
    showarrow: false,
    font: { color: INK, size: 10 },
    ...side,
  }));
  const axis = (title) => ({ title, visible: Boolean(title), showgrid: false, ...(isTree && { rangemode: "tozero" }) });
  const named =
    groups.length > MOST_LABELS ? [] : groups.map((look) => ({ name: look.name, look: { ...look, linewidth: 0 } }));
  const legend = [{ name: `chosen (${chosen.length})`, look: { color: INK, glyph: "◯", linewidth: 0 } }, ...named];
  const panel = { traces: [...paths, ...dots], annotations, x: axis(x), y: axis(y), left: y ? undefined : 8 };
  return { figure: { panels: [panel], legend }, records: points };
}

function ranksFigure({ rows, label, full, lead, difference }) {
  const looks = new Map(DATA.suites.toReversed().flatMap((suite) => [...looksOf(suite, [])]));
  const panel = rankPanel({ look: (name) => looks.get(name) }, rows);
  const hasBars = rows.some((row) => row.low);
  const legend = [
    { name: `on ${label}${hasBars ? ", with a 95% interval" : ""}`, look: { color: MUTED, marker: "o" } },
  ];
  if (full) {
    panel.traces.push({
      x: rows.map((row) => row.full_set),
      y: range(rows.length),
      mode: "markers",
      text: rows.map((row) => literal(row.algorithm)),
      marker: { color: INK, symbol: "line-ns-open", size: 13, line: { width: 2 } },
      hovertemplate: `<b>%{text}</b><br>mean rank %{x:.2f} on ${literal(full)}<extra></extra>`,
    });
    legend.push({ name: `on ${full}`, look: { color: INK, glyph: "┃", linewidth: 0 } });
  }
  if (difference) {
    const band = { type: "rect", x0: lead, x1: Math.min(lead + difference, rows.length), yref: "paper", y0: 0, y1: 1 };
    panel.shapes = [{ ...band, fillcolor: "#eaf1f9", line: { width: 0 }, layer: "below" }];
    legend.push({ name: "within the critical difference of the leader", look: { color: "#eaf1f9", linewidth: 9 } });
  }
  return { figure: { panels: [panel], legend, height: rankHeight(rows) }, records: rows };
}

function selectorFigure({ panels }) {
  const labels = ["evaluations / dimension", "share of cases solved"];
  const panelOf = ({ title, curves }) => {
    const costs = curves.map((curve) => curve.log_ert.map((cost) => 10 ** cost));
    const traces = curves.flatMap(({ name, look, success_rate, low, high }, place) => [
      bandOf(
        look,
        costs[place],
        low.map((end) => end ?? NaN),
        high,
      ),
      lineOf(name, look, costs[place], success_rate, valuesAt(...labels, 3)),
    ]);
    const x = logAxis(labels[0], least(costs.flat()), greatest(costs.flat()), 7);
    return { title, traces, x, y: { title: labels[1], range: [-0.02, 1.02], tickformat: ".0%" } };
  };
  const curves = panels.flatMap((panel) => panel.curves);
  const hasBands = curves.some(({ low, high }) => low.some((end, place) => end < high[place]));
  const records = panels.flatMap(({ title, curves: own }) =>
    own.flatMap((curve) =>
      curve.log_ert.map((log_ert, place) => ({
        ...(title && { panel: title }),
        method: curve.name,
        log_ert,
        success_rate: curve.success_rate[place],
        low: curve.low[place],
        high: curve.high[place],
      })),
    ),
  );
  return {
    caption:
      "The share of held-out cases solved at a given cost or less, any sample included. Higher is better." +
      (hasBands ? " The band is a 95% bootstrap interval." : ""),
    figure: { panels: panels.map(panelOf), legend: [...new Map(curves.map((curve) => [curve.name, curve])).values()] },
    records,
  };
}

const FIGURES = { instances: instancesFigure, ranks: ranksFigure, selector: selectorFigure };

const storedCard = (card) => ({ ...card, ...FIGURES[card.kind]?.(card) });
