// Drawing with Plotly. A panel is { title, traces, x, y, shapes, annotations }, and a look is a line's properties in
// matplotlib's terms, so that the page and the plots for papers agree.

const [INK, MUTED, RULE] = ["#1f2933", "#616e7c", "#e4e7eb"];
const FONT = 'system-ui, "Segoe UI", Roboto, "Liberation Sans", sans-serif';
const REFERENCE = { color: "#cfd4da", linewidth: 4 };
const SYMBOLS = {
  o: ["circle", "●"],
  s: ["square", "■"],
  "^": ["triangle-up", "▲"],
  D: ["diamond", "◆"],
  P: ["cross", "✚"],
  v: ["triangle-down", "▼"],
  "*": ["star", "★"],
  X: ["x", "✖"],
  "<": ["triangle-left", "◀"],
  ">": ["triangle-right", "▶"],
  d: ["diamond-tall", "⧫"],
  p: ["pentagon", "⬟"],
};
const DASHES = { "--": "7px,4px", ":": "2px,3px", "-.": "8px,3px,2px,3px" };

// Plotly reads tags, templates and formulas in text.
const literal = (text) => oneLine(text).replace(/[&<>%$"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const markerOf = (look, size) => ({ color: look.color, symbol: SYMBOLS[look.marker ?? "o"][0], size });
const widthOf = (look) => 1.4 * (look.linewidth ?? 1.3);
const valuesAt = (x, y, digits = 4) =>
  `<b>%{text}</b><br>${literal(x)}: %{x:,.4~r}<br>${literal(y)}: %{y:,.${digits}~g}<extra></extra>`;

function lineOf(name, look, x, y, hovertemplate) {
  return {
    x,
    y,
    hovertemplate: hovertemplate.replace("%{text}", literal(name)),
    mode: look.marker ? "lines+markers" : "lines",
    line: { color: look.color, width: widthOf(look), dash: DASHES[look.linestyle] ?? "solid" },
    marker: { ...markerOf(look, 7), maxdisplayed: x.length > 8 ? 5 : 0 },
  };
}

function bandOf(look, x, low, high) {
  const known = range(x.length).filter((place) => Number.isFinite(low[place] + high[place]));
  const around = (there, back) => [
    ...known.map((place) => there[place]),
    ...known.map((place) => back[place]).reverse(),
  ];
  return {
    x: around(x, x),
    y: around(low, high),
    mode: "none",
    fill: "toself",
    fillcolor: `${look.color}24`,
    hoverinfo: "skip",
  };
}

const fading = (view, name) => (view.highlight && name !== view.highlight ? 0.3 : 1);

// The lines of algorithms, each { algorithm, x, y } and perhaps a `linestyle`. The grey ones are one trace, for speed.
function linesOf(view, curves, hovertemplate) {
  const grey = {
    hovertemplate,
    opacity: fading(view),
    line: { color: GREY, width: 0.8 },
    marker: { color: GREY, size: 4 },
  };
  const [lines, dots] = ["lines", "markers"].map((mode) => ({ ...grey, mode, x: [], y: [], text: [], owners: [] }));
  for (const { algorithm, x, y } of curves.filter((curve) => !view.look(curve.algorithm))) {
    const text = literal(algorithm);
    for (let place = 0; place <= x.length; place++) {
      const isAlone = Number.isFinite(y[place]) && !Number.isFinite(y[place - 1]) && !Number.isFinite(y[place + 1]);
      const trace = isAlone ? dots : lines;
      trace.x.push(x[place] ?? null);
      trace.y.push(y[place] ?? null);
      trace.text.push(text);
      trace.owners.push(algorithm);
    }
  }
  const coloured = curves.filter((curve) => view.look(curve.algorithm)).reverse();
  const isCrowded = coloured.length < curves.length && curves[0].x.length > 8; // markers would be lost, and are slow
  const traces = coloured.map(({ algorithm, x, y, linestyle }) => {
    const look = { ...view.look(algorithm), ...(linestyle && { linestyle }) };
    if (isCrowded && x.length > 1) delete look.marker;
    if (algorithm === view.highlight) look.linewidth = 2.2;
    return { ...lineOf(algorithm, look, x, y, hovertemplate), owner: algorithm, opacity: fading(view, algorithm) };
  });
  return [lines, dots, ...traces.sort((a, b) => a.opacity - b.opacity)].filter((trace) => trace.x.length);
}

// Single points, each { algorithm, x, y }, in their algorithms' colours.
function marksOf(view, points, marker, hovertemplate) {
  const looks = points.map(({ algorithm }) => view.look(algorithm) ?? { color: GREY });
  const color = looks.map((look) => look.color);
  const symbol = looks.map((look) => markerOf(look).symbol);
  return {
    x: points.map(({ x }) => x),
    y: points.map(({ y }) => y),
    owners: points.map(({ algorithm }) => algorithm),
    text: points.map(({ algorithm }) => literal(algorithm)),
    mode: "markers",
    hovertemplate,
    cliponaxis: false,
    marker: { color, symbol, opacity: points.map(({ algorithm }) => fading(view, algorithm)), ...marker },
  };
}

function legendOf(view, names) {
  const coloured = view.algorithms.filter((name) => names.includes(name) && view.look(name));
  const others = distinct(names).length - coloured.length;
  const entries = coloured.map((name) => ({ name, look: view.look(name), owner: name }));
  return others ? [...entries, { name: counted(others, "other"), look: { color: GREY, linewidth: 0.8 } }] : entries;
}

function swatch(look) {
  const stroke = { stroke: look.color, "stroke-width": widthOf(look), "stroke-dasharray": DASHES[look.linestyle] };
  const glyph = { x: 13, y: 11, fill: look.color, "font-size": 11, "text-anchor": "middle" };
  return svg(
    "svg",
    { width: 26, height: 14, "aria-hidden": "true" },
    look.linewidth !== 0 && svg("path", { d: "M0 7H26", ...stroke }),
    (look.glyph ?? look.marker) && svg("text", glyph, look.glyph ?? SYMBOLS[look.marker][1]),
  );
}

// It has a tick at two powers of ten or more, and at about `most`.
function logAxis(title, low, high, most = 5) {
  let [from, to] = [low, high].map(Math.log10);
  if (Math.floor(to) <= Math.ceil(from)) [from, to] = [Math.floor(from), Math.max(Math.ceil(to), Math.floor(from) + 1)];
  const [margin, dtick] = [0.04 * (to - from), Math.ceil((to - from) / most)];
  return { title, type: "log", range: [from - margin, to + margin], dtick, exponentformat: "power", minexponent: 2 };
}

function axisOf({ title = "", ...axis }, isEnlarged) {
  const look = { gridcolor: RULE, linecolor: "#9aa5b1", showline: true, zeroline: false, ticks: "outside", ticklen: 3 };
  const heading = { text: literal(title), font: { size: isEnlarged ? 14 : 12, color: INK }, standoff: 6 };
  const finer = isEnlarged && axis.dtick ? { dtick: undefined } : {};
  return { ...look, tickcolor: "#9aa5b1", ...structuredClone(axis), ...finer, title: heading, fixedrange: !isEnlarged };
}

// Only an enlarged panel zooms, so that a finger on any other scrolls the page.
function drawPanel(element, panel, width, height, isEnlarged = false) {
  const layout = {
    width,
    height,
    showlegend: false,
    hovermode: "closest",
    hoverdistance: 40,
    dragmode: isEnlarged && "zoom",
    margin: { l: (panel.left ?? 62) * (isEnlarged ? 1.25 : 1), r: 14, t: 8, b: 42 },
    font: { family: FONT, size: isEnlarged ? 13 : 11, color: MUTED },
    xaxis: axisOf(panel.x, isEnlarged),
    yaxis: axisOf(panel.y, isEnlarged),
    shapes: panel.shapes,
    annotations: panel.annotations,
    hoverlabel: { bgcolor: INK, bordercolor: INK, font: { color: "#fff", size: 12, family: FONT }, align: "left" },
  };
  const buttons = [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d"]];
  const config = { displayModeBar: isEnlarged, modeBarButtons: buttons, displaylogo: false, showTips: false };
  const isNew = !element.data;
  Plotly.react(element, panel.traces, layout, config);
  if (isNew && !isEnlarged) element.on("plotly_click", highlightClicked);
}

// A tap asks for a value, and a click for a highlight.
function highlightClicked({ points: [{ data, pointNumber }] }) {
  const name = data.owner ?? data.owners?.[pointNumber];
  if (name && document.body.dataset.pointer === "mouse") toggleHighlight(name);
}

// No pointer leaves a touch screen, so a value would stay there for ever.
function hideValues() {
  for (const label of document.querySelectorAll(".hovertext")) Plotly.Fx.unhover(label.closest(".plot"));
}
