// Starting the page, and keeping it in step with its address, its width and the printer.

// `link` is its name in the menu. A card that `spans` covers every dimension.
const QUESTIONS = [
  { id: "ranking", link: "Who is best", card: rankingCard },
  { id: "ecdf", link: "Runtime distributions", card: ecdfCard },
  { id: "convergence", link: "Convergence", card: convergenceCard },
  { id: "scaling", link: "Against dimension", card: scalingCard, spans: true },
  { id: "best", link: "Best algorithm", card: bestCard, spans: true },
  { id: "pairs", link: "The pairs that differ", card: pairsCard },
  { id: "errors", link: "Errors", card: errorsCard },
  { id: "ert", link: "ERT table", card: ertCard },
  { id: "anytime", link: "Anytime performance", card: anytimeCard },
  { id: "coverage", link: "Coverage", card: coverageCard, spans: true },
];
const shown = { view: undefined, filters: "", showFilters: undefined, width: 0, highlight: null };

function currentView() {
  const chosen = choices();
  const filters = JSON.stringify(
    ["suite", "dimension", "function", "algorithm", "measure"].map((key) => chosen.getAll(key)),
  );
  if (filters !== shown.filters) {
    const view = new View(chosen);
    if (view.suite !== shown.view?.suite) shown.showFilters = buildFilters(view);
    Object.assign(shown, { view, filters });
  }
  shown.view.follow(chosen);
  return shown.view;
}

function refresh() {
  shown.highlight = choices().get("highlight");
  markHighlight();
  if (!DATA.suites.length) return;
  const view = currentView();
  const { suite, picked } = view;
  const covered = (where) => `${suite.name} in ${where}, ${view.functionsInWords}`;
  shown.showFilters(view);
  document.querySelector("#performance h2").textContent = covered(view.where);
  document.querySelector("#performance .lead").textContent = [
    `${picked.length ? `${picked.length} of ` : ""}${counted(suite.algorithms.length, "algorithm")}.`,
    `${capitalised(suite.recorded)}.`,
    ...suite.remarks,
  ].join(" ");
  for (const { id, link, card, spans } of QUESTIONS) {
    const article = document.getElementById(id);
    schedule(article, () =>
      showCard(article, { title: link, ...card(view) }, covered(spans ? "all dimensions" : view.where)),
    );
  }
}

function drawAll() {
  shown.width = document.querySelector("main").clientWidth;
  refresh();
  for (const [id, cards] of Object.entries(DATA.cards)) {
    const context = document.querySelector(`nav [href="#${id}"]`)?.title;
    document
      .querySelectorAll(`#${id} article`)
      .forEach((article, place) => schedule(article, () => showCard(article, storedCard(cards[place]), context)));
  }
  if (!waiting.size) document.body.setAttribute("aria-busy", "false");
}

// The printer does not wait, so all is drawn at once, at a width that fits A4 and Letter.
function setPrinting(isPrinting) {
  document.body.classList.toggle("printing", isPrinting);
  for (const provenance of document.querySelectorAll("details.card")) provenance.open = isPrinting;
  drawAll();
  if (isPrinting) finish("*");
}

// A link within the page must not take the filters out of its address.
function followClick(event) {
  const [link, owned] = ["nav a", "[data-owner]"].map((selector) => event.target.closest(selector));
  if (owned) toggleHighlight(owned.dataset.owner);
  if (!link) return;
  event.preventDefault();
  history.pushState(null, "", location.href);
  finish("article"); // or what is above would still change its height
  document.querySelector(link.getAttribute("href")).scrollIntoView();
}

function listen() {
  addEventListener("click", followClick);
  addEventListener("submit", (event) => event.preventDefault());
  for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, closePickers);
  addEventListener(
    "pointerdown",
    ({ pointerType }) => {
      document.body.dataset.pointer = pointerType;
      if (pointerType !== "mouse") hideValues();
    },
    { capture: true },
  );
  addEventListener("scroll", hideValues);
  addEventListener("popstate", () => choose({ highlight: shown.highlight ?? choices().get("highlight") }));
  addEventListener("resize", () => document.querySelector("main").clientWidth !== shown.width && drawAll());
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
}

async function start() {
  const [library] = await Promise.all([inflated(document.getElementById("library").textContent), unpack(DATA.suites)]);
  document.body.append(html("script", {}, new TextDecoder().decode(library)));
  for (const { id, link } of DATA.suites.length ? QUESTIONS : []) {
    document.getElementById("questions").append(html("a", { href: `#${id}` }, link));
    document.querySelector("#performance .cards").append(html("article", { id, class: "card" }));
  }
  for (const [id, cards] of Object.entries(DATA.cards)) {
    document.querySelector(`#${id} .cards`)?.append(...cards.map(() => html("article", { class: "card" })));
  }
  listen();
  drawAll();
}

start().catch((error) => {
  const why = `The figures cannot be drawn (${error}). They need a browser of 2024 or later.`;
  document.querySelector("header").append(html("p", { class: "verdict" }, why));
  throw error;
});
