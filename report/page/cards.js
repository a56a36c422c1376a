// A card is { title, verdict, caption, control, figure, sheet, records, terms, notes }, or { title, absent }.
// A figure is { panels, legend, height }. Cards and panels are drawn one at a time, those in sight first.

const waiting = new Map(); // each element's job
let isWorking = false;

function inSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return (
    bottom > Math.max(document.getElementById("filters")?.getBoundingClientRect().bottom ?? 0, 0) && top < innerHeight
  );
}

function doJob(element) {
  const job = waiting.get(element);
  waiting.delete(element);
  if (element.isConnected) job();
  element.removeAttribute("aria-busy");
}

// What is in sight is drawn in one go. Between the other jobs, the page answers the reader.
function work() {
  try {
    const urgent = () => [...waiting.keys()].find(inSight);
    for (let next = urgent() ?? waiting.keys().next().value; next; next = urgent()) doJob(next);
  } finally {
    isWorking = waiting.size > 0;
    document.body.setAttribute("aria-busy", isWorking);
    if (isWorking) requestAnimationFrame(() => setTimeout(work));
  }
}

function schedule(element, job) {
  for (const outdated of element.querySelectorAll(".plot")) waiting.delete(outdated);
  waiting.set(element, job);
  for (const busy of [element, document.body]) busy.setAttribute("aria-busy", "true");
  if (!isWorking) setTimeout(work);
  isWorking = true;
}

// A map's loop also reaches the jobs that are added on the way.
function finish(selector) {
  for (const element of waiting.keys()) if (element.matches(selector)) doJob(element);
}

function legendList(entries = []) {
  return html(
    "ul",
    { class: "legend" },
    entries.map(({ name, look, owner }) => html("li", { "data-owner": owner }, swatch(look), html("span", {}, name))),
  );
}

function enlarge(figure, panel, title) {
  const [dialog, plot] = [document.getElementById("enlarged"), html("div", { class: "plot" })];
  const heading = panel.title ? `${panel.title}: ${title}` : title;
  const alone = { figure: { ...figure, panels: [{ ...panel, title: "" }] } };
  const close = html("button", { name: "close", autofocus: true, onclick: () => dialog.close() }, "Close");
  dialog.replaceChildren(
    html("div", { class: "heading" }, html("h3", {}, heading), filled(downloadsOf(alone, heading), {}, [close])),
    legendList(figure.legend?.map(({ name, look }) => ({ name, look }))),
    plot,
    html("p", { class: "note" }, "Drag to zoom, and double-click to see all again."),
  );
  dialog.showModal();
  const watcher = new ResizeObserver(() => drawPanel(plot, panel, plot.clientWidth, plot.clientHeight, true));
  watcher.observe(plot);
  dialog.addEventListener(
    "close",
    () => {
      watcher.disconnect();
      Plotly.purge(plot);
    },
    { once: true },
  );
}

// `spare` has the plots that the card held before: Plotly redraws faster than it starts afresh.
function gridOf(figure, title, spare) {
  const { panels } = figure;
  const height = panels.length > 1 ? 250 : (figure.height ?? (innerWidth < 600 ? 320 : 420));
  return html(
    "div",
    { class: panels.length > 1 ? "panels many" : "panels" },
    panels.map((panel) => {
      const plot = spare.shift() ?? html("div", { class: "plot" });
      plot.style.height = `${height}px`;
      schedule(plot, () => drawPanel(plot, panel, plot.clientWidth, height));
      const button = html("button", { name: "enlarge", onclick: () => enlarge(figure, panel, title) }, "⤢ Enlarge");
      return html("figure", {}, html("figcaption", {}, html("b", { title: panel.title }, panel.title), button), plot);
    }),
  );
}

// `context` says what the card covers, for when it is seen alone.
function showCard(article, card, context) {
  const title = `${card.title} (${context})`;
  const [spare, holder] = [[...article.querySelectorAll(".plot")], html("div", { class: "sheet" })];
  const paragraph = (kind, text) => text && html("p", { class: kind }, text);
  const term = ([name, meaning]) => html("span", {}, html("dfn", {}, `${name}.`), ` ${meaning}. `);
  const parts = [
    html("div", { class: "heading" }, html("h3", {}, card.title), downloadsOf(card, title)),
    paragraph("caption absent", card.absent && `This is not shown. ${card.absent}`),
    paragraph("verdict", card.verdict),
    paragraph("caption", card.caption),
    card.control,
    card.figure && legendList(card.figure.legend),
    card.figure && gridOf(card.figure, title, spare),
    card.sheet && holder,
    paragraph("terms", card.terms?.length && card.terms.map(term)),
    paragraph("note", card.notes?.filter(Boolean).join(" ")),
  ];
  article.replaceChildren(...parts.filter(Boolean));
  for (const plot of spare) Plotly.purge(plot);
  if (card.sheet) showSheet(holder, card.sheet);
  markHighlight();
}
