// Taking a card away: its figure as SVG or PNG, its numbers as CSV, and its table as LaTeX.

function save(title, ending, blob) {
  const name = title
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "-")
    .slice(0, 80)
    .replace(/^-|-$/g, "");
  const link = html("a", { href: URL.createObjectURL(blob), download: `${name}.${ending}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// Text that a spreadsheet would take for a formula gets a leading apostrophe, as in report/tables.py.
function csvField(value) {
  if (typeof value === "number") return Number.isNaN(value) ? "" : String(value).replace("Infinity", "inf");
  const { formula, number } = DATA.conventions;
  const text = String(value ?? "");
  const safe = new RegExp(formula).test(text) && !new RegExp(`^(${number}|-inf)$`).test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function csvOf({ records, sheet }) {
  const rows = typeof records === "function" ? records() : records;
  const names = rows ? distinct(rows.flatMap(Object.keys)) : sheet.header;
  const lines =
    rows?.map((row) => names.map((name) => row[name])) ??
    sheet.blocks.flat().map((row) => row.map(({ text, mark }) => text + (mark ?? "")));
  return [names, ...lines].map((line) => `${line.map(csvField).join(",")}\n`).join("");
}

function latexText(text) {
  const { latex, latexSpecial } = DATA.conventions;
  const lowered = (raised) => [...raised].map((sign) => "-0123456789"["⁻⁰¹²³⁴⁵⁶⁷⁸⁹".indexOf(sign)]).join("");
  return oneLine(text)
    .replace(new RegExp(latexSpecial, "g"), (sign) => latex[sign] ?? `{}${sign}`)
    .replace(/[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+/g, (raised) => `$^{${lowered(raised)}}$`);
}

// Floats that need only booktabs. What would not fit a page becomes several.
function latexOf({ caption, sheet }, title) {
  const { header, blocks, keys } = sheet;
  const rows = blocks.flat();
  const widths = header.map(
    (name, column) => 3 + greatest([name, ...rows.map((row) => row[column].text)].map((text) => text.length)),
  );
  const entry = ({ text, bold, mark }) =>
    (bold ? `\\textbf{${latexText(text)}}` : latexText(text)) + latexText(mark ?? "");
  const starts = new Set(blocks.map((block) => block[0]));
  const parts = columnRuns(widths, keys, 110).flatMap((columns) => chunks(rows, 42).map((page) => ({ columns, page })));
  return parts
    .map(({ columns, page }, number) => {
      const line = (row) => `${columns.map((column) => entry(row[column])).join(" & ")} \\\\`;
      return [
        "\\begin{table*}[tp]\n\\centering",
        `\\caption{${latexText(number ? `${title}, continued.` : `${title}. ${caption ?? ""}`)}}\\smallskip`,
        `\\scriptsize\\setlength{\\tabcolsep}{3pt}\n${DATA.conventions.latexShrink}`,
        `\\begin{tabular}{${columns.map((column) => (column < keys ? "l" : "r")).join("")}}\n\\toprule`,
        line(header.map((name) => cell(name))),
        ...page.map((row, place) => (!place || starts.has(row) ? "\\midrule\n" : "") + line(row)),
        "\\bottomrule\n\\end{tabular}%\n}\n\\end{table*}\n",
      ].join("\n");
    })
    .join("");
}

// Plotly's own export decodes entities twice, which would change names that hold them.
function layersOf(panel, width, height) {
  const scratch = document.body.appendChild(html("div", { class: "plot offstage" }));
  drawPanel(scratch, panel, width, height);
  const layers = [...scratch.querySelectorAll(".main-svg")].map((layer) => layer.cloneNode(true));
  Plotly.purge(scratch);
  scratch.remove();
  for (const layer of layers) {
    layer.removeAttribute("style");
    for (const catcher of layer.querySelectorAll(".draglayer")) catcher.remove();
  }
  return layers;
}

// One picture of the title, the legend and the panels, at a size that does not depend on the reader's screen.
function pictureOf({ panels, legend = [], height: fixed }, title) {
  const columns = panels.length > 6 ? 4 : Math.min(panels.length, panels.length === 4 ? 2 : 3);
  const [width, height] = columns === 1 ? [820, fixed ?? 460] : [columns === 2 ? 440 : 300, columns === 2 ? 300 : 220];
  const ruler = html("canvas").getContext("2d");
  ruler.font = `13px ${FONT}`;
  const words = (text, x, y, weight = 400) =>
    svg("text", { x, y, fill: INK, "font-size": 13, "font-weight": weight }, oneLine(text));
  const parts = [words(short(title, Math.floor((columns * width) / 7.5)), 10, 22, 700)];
  let [x, y] = [10, 34];
  for (const { name, look } of legend) {
    const span = 48 + ruler.measureText(short(name, 80)).width;
    if (x > 10 && x + span > columns * width) [x, y] = [10, y + 20];
    parts.push(filled(swatch(look), { x, y }, []), words(short(name, 80), x + 31, y + 12));
    x += span;
  }
  panels.forEach((panel, place) => {
    const [left, top] = [(place % columns) * width, y + 24 + Math.floor(place / columns) * (height + 26)];
    parts.push(svg("g", { transform: `translate(${left} ${top + 22})` }, layersOf(panel, width, height)));
    parts.push(words(short(panel.title ?? "", Math.floor(width / 7.5)), left + 10, top + 16, 600));
  });
  const size = { width: columns * width, height: y + 28 + Math.ceil(panels.length / columns) * (height + 26) };
  const picture = svg(
    "svg",
    { ...size, viewBox: `0 0 ${size.width} ${size.height}`, "font-family": FONT },
    svg("rect", { ...size, fill: "#fff" }),
    parts,
  );
  return new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" });
}

async function rasterised(picture) {
  const image = html("img", { src: URL.createObjectURL(picture) });
  await image.decode();
  const canvas = html("canvas", { width: 2 * image.naturalWidth, height: 2 * image.naturalHeight });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// `title` has to say what the card covers, as the file leaves the filters behind.
function downloadsOf(card, title) {
  const text = (content) => new Blob([content], { type: "text/plain;charset=utf-8" });
  const formats = [
    card.figure && ["SVG", "svg", () => pictureOf(card.figure, title)],
    card.figure && ["PNG", "png", () => rasterised(pictureOf(card.figure, title))],
    (card.records ?? card.sheet) && ["CSV", "csv", () => new Blob([csvOf(card)], { type: "text/csv;charset=utf-8" })],
    card.sheet && ["LaTeX", "tex", () => text(latexOf(card, title))],
  ];
  return html(
    "div",
    { class: "downloads" },
    formats.filter(Boolean).map(([label, ending, make]) => {
      const onclick = async () => save(title, ending, await make());
      return html("button", { name: ending, "aria-label": `Download as ${label}`, onclick }, `↓ ${label}`);
    }),
  );
}
